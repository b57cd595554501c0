"""A table of points that may be larger than memory, read a batch at a time."""

import csv
import gzip
import io
import json
import unicodedata
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from bwca.io._dataset import Dataset
from bwca.io._delimited import _TOTAL, _read_quickly, _read_rows
from bwca.io._file import File
from bwca.io._layout import Layout, find_layout, split_rows
from bwca.io._numbers import parse
from bwca.io._points import coordinates, read_points
from bwca.io._read import Options
from bwca.io._table import Floats, Table, array_table, map_npy
from bwca.io._wording import count, fold

BATCH_BYTES = 16_000_000
_LINES_IN_A_CELL = 1000


@dataclass(frozen=True)
class Batch:
    points: Floats
    table: Table
    rows: list[str] | None = None
    """The rows of a text file, as they were written, but each ending in a line feed."""


class Batches:
    """Can be iterated more than once. The first batch decides which columns are coordinates."""

    def __init__(self, path: Path, options: Options, scratch: Path | None = None) -> None:
        self.file = File(path, options.encoding)
        if path.is_fifo():
            raise self.file.error("a pipe can be read only once; save the table as a file")
        options.allow_only(self.file, "a table of points", "header", "columns")
        self._options, self._scratch = options, scratch
        given = options.columns
        self._wanted = given.split(",") if isinstance(given, str) else given
        self._columns: list[int] = []
        self.first: Dataset | None = None
        self.layout: Layout | None = None

    def __iter__(self) -> Iterator[Batch]:
        read = {"npy": self._npy, "parquet": self._parquet, "text": self._text}[self.file.kind]
        return read()

    def _points_of(self, table: Table) -> Floats:
        if self.first is None:
            reading = read_points(table, self._options.metric, self._wanted, None, None, ())
            self.first, self._columns = reading.dataset, list(reading.numbers)
        return coordinates(table, self._columns, self.first.metric)

    def _npy(self) -> Iterator[Batch]:
        array = map_npy(self.file)
        size = 1 + BATCH_BYTES // (8 * max(1, array[:1].size))
        for first in range(0, max(1, len(array)), size):
            table = array_table(self.file, array[first : first + size])
            table.first_row = first
            yield Batch(self._points_of(table), table)

    def _parquet(self) -> Iterator[Batch]:
        from bwca.io._sql import parquet_batches

        for table in parquet_batches(self.file, BATCH_BYTES, self._scratch):
            yield Batch(self._points_of(table), table)

    def _text(self) -> Iterator[Batch]:
        line, totals = 1, np.zeros(())
        blocks = _blocks_of_lines(self.file)
        block = next(blocks, None)
        if block is None:
            raise self.file.error("the file is empty")
        while block is not None:
            if line == 1:
                self.layout = self.layout or self._find_layout(block)
                line, block = self.layout.first_line, block[self.layout.first_line - 1 :]
            following = next(blocks, None)
            table = self._parse(block, line)
            if table is not None:
                batch = self._batch_of(table, block, line, totals, is_last=following is None)
                totals = totals + batch.points.sum(axis=0)
                yield batch
            line, block = line + len(block), following

    def _find_layout(self, lines: list[str]) -> Layout:
        head = File(self.file.path)
        head.text = _plain_text(lines[:_LINES_IN_A_CELL])
        names = [str(name) for name in self._wanted or ()]
        return find_layout(head, self._options.header, names, None)

    def _parse(self, lines: list[str], first_line: int) -> Table | None:
        assert self.layout is not None
        layout = replace(self.layout, first_line=first_line)
        if next(split_rows(lines, layout.delimiter), None) is None:
            return None
        body, decimals = _plain_text(lines).rstrip("\n"), self._options.decimal or layout.decimals
        names = [str(name) for name in self._wanted or ()]
        table = _read_quickly(self.file, body, layout, decimals, names)
        table = table or _read_rows(self.file, body, layout)
        table.decimals = decimals
        if layout.n_title_lines:
            table.notes.append(f"Skipped {count(layout.n_title_lines, 'line')} above the table.")
        return table

    def _batch_of(
        self, table: Table, lines: list[str], first_line: int, totals: Floats, is_last: bool
    ) -> Batch:
        assert table.lines is not None
        assert self.layout is not None
        starts = (table.lines - first_line).tolist()
        rows = [lines[start] for start in starts]
        for row in np.flatnonzero(np.diff(starts, append=len(lines)) > 1).tolist():
            rest = lines[starts[row] : starts[row + 1] if row + 1 < len(starts) else None]
            reader = csv.reader(rest, delimiter=self.layout.delimiter, skipinitialspace=True)
            next(reader)
            rows[row] = "".join(rest[: reader.line_num])
        if "\r" in "".join(rows):
            rows = [row.rstrip("\r\n") + "\n" for row in rows]
        last = next(split_rows([rows[-1]], self.layout.delimiter))[1]
        if is_last and table.n_rows > 1 and any(_TOTAL.fullmatch(fold(cell)) for cell in last):
            table.n_rows -= 1
            sums = totals + self._points_of(table).sum(axis=0)
            given = [[parse(cell, mark) for cell in last] for mark in ".,"]
            if np.isclose(np.array(given)[..., np.newaxis], sums, rtol=1e-3, atol=0).any():
                place = f"{table.place(table.n_rows)} of {self.file.path}"
                warnings.warn(f"left out {place}, a row of totals", stacklevel=2)
            else:
                table.n_rows += 1
        return Batch(self._points_of(table), table, rows[: table.n_rows])


def _plain_text(lines: list[str]) -> str:
    """As `File.text` would give them."""
    return unicodedata.normalize("NFC", "".join(lines).replace("\r\n", "\n").replace("\r", "\n"))


def _blocks_of_lines(file: File) -> Iterator[list[str]]:
    """Whole lines, cut only outside quotes."""
    try:
        with ExitStack() as stack:
            stream = _open_text(file, stack)
            while lines := stream.readlines(BATCH_BYTES):
                quotes = "".join(lines).count('"')
                for line in islice(stream, _LINES_IN_A_CELL * (quotes % 2)):
                    lines.append(line)
                    if line.count('"') % 2:
                        break
                lines[0] = lines[0].removeprefix("\ufeff")
                lines[-1] += "\n" * (not lines[-1].endswith(("\n", "\r")))
                yield lines
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise file.error(f"the gzip data is damaged ({error})") from None
    except UnicodeDecodeError as error:
        cause = f"this is not {error.encoding} text; give its `encoding=`, such as cp1252"
        raise file.error(cause) from None
    except LookupError:
        raise file.error(f"{file.encoding!r} is not a known `encoding=`") from None


def _open_text(file: File, stack: ExitStack) -> TextIO:
    data: Any = stack.enter_context(file.path.open("rb"))
    if data.peek(2).startswith(b"\x1f\x8b"):
        data = stack.enter_context(gzip.open(data))  # noqa: SIM115 - the stack closes it
    encoding = file.encoding or json.detect_encoding(data.peek(4)[:4])
    return stack.enter_context(io.TextIOWrapper(data, encoding, newline=""))
