"""A table whose columns are read whole, as text or as numbers, or refused at a named cell."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca._memory import require
from bwca.io._file import EmptyTableError, File, ReadError
from bwca.io._numbers import format_number, is_missing, mostly_numbers, parse_all, swap_marks
from bwca.io._wording import fold, listing, named, quote

Cells = NDArray[np.object_]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.int64]

_SAMPLE_ROWS = 200
_LONGEST_LISTED_RUN = 12
_YES = frozenset(["1", "1.0", "true", "t", "yes", "y", "x"])
_NO = frozenset(["0", "0.0", "false", "f", "no", "n", ""])


class Table(ABC):
    def __init__(self, file: File, names: list[str], n_rows: int) -> None:
        if n_rows == 0 or not names:
            raise EmptyTableError(f"{file.path}: the table has no rows of data")
        self.file = file
        self.names = names  # Empty where a column has no name.
        self.n_rows = n_rows
        self.lines: Indices | None = None  # The line of each row, in a text file.
        self.first_row = 0  # Among all the rows of the file, if this is one batch of them.
        self.decimals = ""  # The decimal marks that the file is known to use.
        self.notes: list[str] = []
        self.n_blank_columns = 0  # Left out at the right.
        self.blank_lines: list[int] = []  # Of the rows of empty cells, which are left out.
        self.index_columns: list[int] = []  # Those that pandas stored as a frame's index.
        self.first_row_is_quoted = False  # Whether all its cells are, header or not.

    @abstractmethod
    def _cells(self, column: int) -> Cells:
        """The column as text without outer spaces."""

    @abstractmethod
    def _floats(self, columns: Sequence[int]) -> Floats:
        """The columns side by side, with NaN for each cell that is not a plain number.

        That has a decimal comma if `decimals` is just a comma, and otherwise a point.
        """

    @property
    def columns(self) -> range:
        return range(len(self.names))

    @property
    def _sample_step(self) -> int:
        return max(1, self.n_rows // _SAMPLE_ROWS)

    def title(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def titles(self, columns: Sequence[int]) -> str:
        if len(columns) > _LONGEST_LISTED_RUN and (np.diff(columns) == 1).all():
            first, last = self.title(columns[0]), self.title(columns[-1])
            return f"the {len(columns):,} columns {first} to {last}"
        return named("column", [self.title(column) for column in columns], limit=12)

    def place(self, row: int) -> str:
        return (
            f"row {self.first_row + row + 1}" if self.lines is None else f"line {self.lines[row]}"
        )

    def error(self, row: int, column: int, cause: str) -> ReadError:
        return ReadError(
            f"{self.file.path}, {self.place(row)}, column {self.title(column)}: {cause}"
        )

    def search(self, folded_names: Collection[str]) -> list[int]:
        """The columns that have any of these names."""
        return [column for column in self.columns if fold(self.names[column]) in folded_names]

    def find(self, name: str | int) -> int:
        """The column with this name, in any letter case, or else at this position from 1."""
        name = str(name).strip()
        found = [column for column in self.columns if self.names[column] == name]
        found = found or self.search({fold(name)} - {""})
        if len(found) > 1:
            raise self.file.error(f"{len(found)} columns are called {quote(name)}")
        if found:
            return found[0]
        if name.isdecimal() and int(name) - 1 in self.columns:
            return int(name) - 1
        raise self.file.error(f"no column {quote(name)}; it has {self.titles(self.columns)}")

    def find_all(self, names: Iterable[str | int]) -> list[int]:
        """Several columns, where "first:last" stands for those two and all between them."""
        columns: list[int] = []
        for name in map(str, names):
            first, colon, last = name.partition(":")
            if colon and name not in self.names:
                ends = sorted(map(self.find, (first, last)))
                columns += range(ends[0], ends[1] + 1)
            else:
                columns.append(self.find(name))
        if not columns or len(set(columns)) < len(columns):
            raise self.file.error("`columns=` must name one or more columns, each once")
        return columns

    def note_unused(self, used: Collection[int | None]) -> None:
        unused = sorted(set(self.columns).difference(used))
        if unused:
            self.notes.append(f"Not used: {self.titles(unused)}.")

    def text(self, column: int) -> Cells:
        return self._cells(column)[: self.n_rows]

    def spelled(self, column: int) -> Cells:
        """The column as text, with the outer spaces that belong to its values."""
        return self.text(column)

    def is_nested(self, column: int) -> bool:
        """Whether its cells are lists, records or maps."""
        return False

    def is_vector(self, column: int) -> bool:
        """Whether its cells are lists of numbers."""
        return False

    def vectors(self, column: int) -> Floats:
        """The lists of such a column, as the rows of a matrix."""
        raise self.file.error(f"{self.titles([column])} does not hold lists of numbers")

    def is_numeric(self, column: int) -> bool:
        if 2 * np.count_nonzero(np.isnan(self._floats([column]))) < self.n_rows:
            return True
        return mostly_numbers(self.text(column)[:: self._sample_step])

    def numbers(
        self, columns: Sequence[int], *, allow_inf: bool = False, missing: float | None = None
    ) -> Floats:
        """The columns as a matrix, which is a view of the file where its format allows.

        A cell that is empty, NULL, NA or NaN is refused, unless it is to be read as `missing`.
        """
        values = self._floats(columns)[: self.n_rows]
        lowest = values.min(axis=0)  # NaN wherever a column holds one, without an n × n mask.
        unread = np.flatnonzero(np.isnan(lowest) | (len(self.decimals) > 1)).tolist()
        if unread and missing is not None and values.base is not None:
            values = values.copy()
        for position in unread:
            values[:, position] = self._spelled_numbers(columns[position], missing is not None)
        if (
            not allow_inf
            and np.isinf([np.nanmin(values, initial=0), np.nanmax(values, initial=0)]).any()
        ):
            row, position = np.argwhere(np.isinf(values))[0]
            raise self.error(row, columns[position], "the number is infinite or too large")
        for position in unread if missing is not None else ():
            values[np.isnan(values[:, position]), position] = missing
        return values

    def amounts(
        self, column: int, what: str, *, allow_inf: bool = False, missing: float | None = None
    ) -> NDArray[np.float64]:
        """A column of costs or weights, which cannot be negative."""
        values = self.numbers([column], allow_inf=allow_inf, missing=missing)[:, 0].astype(
            np.float64
        )
        if (values < 0).any():
            row = int(np.argmax(values < 0))
            raise self.error(row, column, f"the {what} {format_number(values[row])} is negative")
        return values

    def is_flag(self, column: int) -> bool:
        return {cell.casefold() for cell in set(self.text(column))} <= _YES | _NO

    def flags(self, column: int) -> NDArray[np.bool_]:
        cells = self.text(column)
        spellings = dict.fromkeys(cells)
        for cell in spellings:
            if cell.casefold() not in _YES | _NO:
                row = int(np.argmax(cells == cell))
                raise self.error(row, column, f"{quote(cell)} is not yes, no, 1 or 0")
        meaning = {cell: cell.casefold() in _YES for cell in spellings}
        return np.fromiter(map(meaning.__getitem__, cells), np.bool_)

    def _spelled_numbers(self, column: int, allow_missing: bool) -> NDArray[np.float64]:
        """Read a column under whichever one decimal mark fits all of it."""
        cells = self.text(column)
        if allow_missing:
            is_gap = np.fromiter(map(is_missing, cells), np.bool_)
            return np.where(
                is_gap, np.nan, self._parse_column(column, np.where(is_gap, "0", cells))
            )
        return self._parse_column(column, cells)

    def _parse_column(self, column: int, cells: Cells) -> NDArray[np.float64]:
        readings = {}
        for mark in sorted(".,", key=lambda mark: mark != self.decimals):
            readings[mark] = parse_all(cells, mark)
            if mark == self.decimals and not np.isnan(readings[mark]).any():
                return readings[mark]
        best, other = sorted(readings.values(), key=lambda values: np.isnan(values).sum())
        if np.isnan(best).any():
            row = int(np.argmax(np.isnan(best)))
            cell = cells[row]
            cause = f"{quote(cell)} is not a number" if cell else "the cell is empty"
            if is_missing(cell) and cell and self.lines is None:
                cause = "the value is NaN"
            raise self.error(row, column, cause)
        if not np.isnan(other).any() and (best != other).any():
            row = int(np.argmax(best != other))
            meanings = " or ".join(format_number(values[row]) for values in (best, other))
            cause = f"{quote(cells[row])} could be {meanings}; give the `decimal=` mark"
            raise self.error(row, column, cause)
        return best


class ArrayTable(Table):
    """A table in NumPy arrays: a matrix of numbers, columns of text, or both."""

    def __init__(
        self, file: File, names: list[str], matrix: Floats | None, texts: dict[int, Cells]
    ) -> None:
        super().__init__(file, names, len(texts[0] if matrix is None else matrix))
        self._matrix = matrix
        self._texts = texts

    def _cells(self, column: int) -> Cells:
        if self._matrix is None or column in self._texts:
            return self._texts[column]
        return np.array([format_number(value) for value in self._matrix[:, column]], object)

    def _floats(self, columns: Sequence[int]) -> Floats:
        if self._matrix is None:
            values: Floats = np.empty((len(self._texts[0]), len(columns)))
        elif self._texts.keys().isdisjoint(columns) and (np.diff(columns) == 1).all():
            return self._matrix[:, columns[0] : columns[-1] + 1]
        else:
            values = self._matrix.take(columns, axis=1)
        for position, column in enumerate(columns):
            if column in self._texts:
                values[:, position] = np.nan
                cells = self._texts[column]
                with suppress(ValueError):
                    plain = map(swap_marks, cells) if self.decimals == "," else cells
                    values[:, position] = np.fromiter(map(float, plain), np.float64, len(cells))
        return values


def map_npy(file: File) -> NDArray[Any]:
    try:
        array = np.asarray(np.lib.format.open_memmap(file.path, mode="r"))
    except Exception as error:  # A damaged header fails in NumPy, `ast` or `tokenize`.
        raise file.error(f"this is not a whole .npy array of numbers ({error})") from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        shape = listing([f"shape {array.shape}", f"type {array.dtype}"])
        raise file.error(f"the array has {shape}; a table of real numbers is needed")
    return array


def read_npy(file: File) -> Table:
    return array_table(file, map_npy(file))


def array_table(file: File, array: NDArray[Any]) -> Table:
    if array.dtype not in (np.float32, np.float64):
        require(8 * array.size, f"{file.path} as float64", "save it as float32")
        array = array.astype(np.float64)
    matrix = array if array.ndim == 2 else array[:, np.newaxis]
    return ArrayTable(file, [""] * (matrix.shape[1] if matrix.size else 0), matrix, {})
