"""Lines of numbers in the benchmark formats, read so that every fault has a line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bwca.io._file import File
from bwca.io._numbers import format_number
from bwca.io._table import Indices
from bwca.io._wording import quote

# Node numbers pass through float64, which holds whole numbers exactly up to here.
_LARGEST_COUNT = 2**53


def whole_number(file: File, text: str, what: str, line: int | None = None) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 20 and int(text) < _LARGEST_COUNT):
        raise file.error(f"{what} must be a whole number below 2^53, not {quote(text)}", line)
    return int(text)


@dataclass(frozen=True)
class Records:
    """Lines that are not blank, each with its number in the file."""

    file: File
    lines: Sequence[tuple[int, str]]

    def stream(self) -> NDArray[np.float64]:
        """Every number in order, wherever the lines break."""
        return np.concatenate([np.empty(0), *(self._parse(n, s.split()) for n, s in self.lines)])

    def table(self, width: int, meaning: str, *, allow_more: bool = False) -> NDArray[np.float64]:
        """The first `width` numbers of each line."""
        rows = [text.split(None, width) for _, text in self.lines]
        for (line, text), fields in zip(self.lines, rows, strict=True):
            if len(fields) < width or (len(fields) > width and not allow_more):
                raise self.file.error(f"expected {meaning}, not {quote(text.strip())}", line)
            del fields[width:]
        try:
            values = np.array(rows, np.float64).reshape(len(rows), width)
        except ValueError:
            values = np.full((len(rows), width), np.nan)
        is_odd = ["_" in "".join(fields) for fields in rows]  # Python reads 1_0 as 10.
        for row in np.flatnonzero(
            ~np.isfinite(values).all(axis=1) | np.array(is_odd, bool)
        ).tolist():
            values[row] = self._parse(self.lines[row][0], rows[row])
        return values

    def nodes(self, values: NDArray[np.float64], n: int) -> Indices:
        """Columns of node numbers, which run from 1 to n."""
        self._refuse(
            values, (values < 1) | (values > n) | (values % 1 != 0), f"a node from 1 to {n}"
        )
        return values.astype(np.int64)

    def costs(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        self._refuse(values, values < 0, "a cost: it is negative")
        return values

    def _refuse(self, values: NDArray[np.float64], wrong: NDArray[np.bool_], what: str) -> None:
        if wrong.any():
            place = tuple(np.argwhere(wrong)[0])
            cause = f"{format_number(values[place])} is not {what}"
            raise self.file.error(cause, self.lines[place[0]][0])

    def _parse(self, line: int, fields: list[str]) -> NDArray[np.float64]:
        try:
            values = np.array(fields, np.float64)
            if np.isfinite(values).all() and "_" not in "".join(fields):
                return values
        except ValueError:
            pass
        if len(fields) > 1:
            for field in fields:
                self._parse(line, [field])
        raise self.file.error(f"{quote(fields[0])} is not a finite number", line)


def numbered_lines(file: File) -> list[tuple[int, str]]:
    lines = enumerate(map(str.strip, file.text.split("\n")), 1)
    return [(number, text) for number, text in lines if text]
