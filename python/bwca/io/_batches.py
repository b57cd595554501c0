"""A table of points that may be larger than memory, read a batch at a time."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from bwca.io._dataset import Dataset
from bwca.io._delimited import (
    blank_note,
    blank_rows,
    leave_out_totals,
    parse_table,
    warn_of_grouping,
)
from bwca.io._file import File, plain_text
from bwca.io._layout import Layout, find_layout, split_rows
from bwca.io._points import coordinates, read_points
from bwca.io._read import Options
from bwca.io._table import Floats, Table, array_table, map_npy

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

    def __init__(self, path: Path, options: Options) -> None:
        self.file = File(path, options.encoding)
        if path.is_fifo():
            raise self.file.error("a pipe can be read only once; save the table as a file")
        options.allow_only(self.file, "a table of points", "header", "columns")
        self._options = options
        self._wanted = options.column_names
        self._columns: list[int] = []
        self.first: Dataset | None = None
        self.layout: Layout | None = None
        self._blank_lines: list[int] = []

    @property
    def notes(self) -> list[str]:
        """What the last pass left out or assumed."""
        return [*(self.first.notes if self.first else ()), *blank_note(self._blank_lines)]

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
        from bwca.io._parquet import parquet_batches

        for table in parquet_batches(self.file, BATCH_BYTES):
            yield Batch(self._points_of(table), table)

    def _text(self) -> Iterator[Batch]:
        blocks = _blocks_of_lines(self.file)
        block = next(blocks, [])
        self.layout = layout = self.layout or self._find_layout(block)
        above = block[layout.last_line_above : layout.first_line - 1]
        self._blank_lines = blank_rows(above, layout.last_line_above + 1, layout, None)
        line, block = layout.first_line, block[layout.first_line - 1 :]
        sums: dict[int, float] = {}
        while block:
            following = next(blocks, [])
            if len(following) == 1:  # A row of totals is known only beside other rows.
                block, following = block + following, next(blocks, [])
            table = None
            if any(split_rows(block, layout.delimiter)):
                table, rows = self._parse(block, replace(layout, first_line=line))
                if not following:
                    leave_out_totals(table, rows[-1], layout.delimiter, sums)
                points = self._points_of(table)
                for column, total in zip(self._columns, points.sum(axis=0), strict=True):
                    sums[column] = sums.get(column, 0) + total
                yield Batch(points, table, rows[: table.n_rows])
            self._blank_lines += blank_rows(block, line, layout, table)
            line, block = line + len(block), following

    def _find_layout(self, lines: list[str]) -> Layout:
        if not lines:
            raise self.file.error("the file is empty")
        head = File(self.file.path)
        head.text = plain_text("".join(lines[:_LINES_IN_A_CELL]))
        return find_layout(head, self._options.header, self._wanted or (), None)

    def _parse(self, lines: list[str], layout: Layout) -> tuple[Table, list[str]]:
        """The table, and the text of each of its rows."""
        body = plain_text("".join(lines)).rstrip("\n")
        table = parse_table(self.file, body, layout, self._options.decimal, self._wanted or ())
        if self.first is None:
            warn_of_grouping(table, body, layout.delimiter)
        assert table.lines is not None
        starts = (table.lines - layout.first_line).tolist()
        rows = [lines[start] for start in starts]
        for row in np.flatnonzero(np.diff(starts, append=len(lines)) > 1).tolist():
            rest = lines[starts[row] : starts[row + 1] if row + 1 < len(starts) else None]
            reader = csv.reader(rest, delimiter=layout.delimiter, skipinitialspace=True)
            next(reader)
            rows[row] = "".join(rest[: reader.line_num])
        if "\r" in "".join(rows):
            rows = [row.rstrip("\r\n") + "\n" for row in rows]
        return table, rows


def _blocks_of_lines(file: File) -> Iterator[list[str]]:
    """Whole lines, cut only outside quotes."""
    with file.unzipped() as data:
        encoding = file.encoding or json.detect_encoding(data.peek(4)[:4])
        with io.TextIOWrapper(data, encoding, newline="") as stream:
            while lines := stream.readlines(BATCH_BYTES):
                quotes = "".join(lines).count('"')
                for line in islice(stream, _LINES_IN_A_CELL * (quotes % 2)):
                    lines.append(line)
                    if line.count('"') % 2:
                        break
                lines[0] = lines[0].removeprefix("\ufeff")
                lines[-1] += "\n" * (not lines[-1].endswith(("\n", "\r")))
                yield lines
