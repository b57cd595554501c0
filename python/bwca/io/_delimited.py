"""Tables in text files. The csv module reads any of them; large regular ones take faster routes."""

import csv
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from bwca._memory import require
from bwca.io._file import USE_NPY, File, ReadError
from bwca.io._ids import is_id_name
from bwca.io._layout import SPACES, Layout, find_layout, lines_of, split_rows
from bwca.io._numbers import is_number, parse, swap_marks
from bwca.io._table import ArrayTable, Cells, Floats, Table, read_npy
from bwca.io._wording import count, fold, named

# Below this many characters, starting DuckDB takes longer than reading without it.
_LARGE_TEXT = 1_000_000
# DuckDB has a high fixed cost for each column, so NumPy reads tables that are wider than this.
_WIDE_TABLE = 32
_LEAST_BYTES_PER_ROW, _LEAST_BYTES_PER_CELL = 100, 16  # As Python lists.
_GROUPED = re.compile(r'(?:^|;)[ "]*(-?[1-9]\d{0,2}\.\d{3})[ "]*(?:;|$)', re.MULTILINE)
_TOTAL = re.compile(r"(grand|sub)?(totals?|sum)|summe|gesamt|totale|totaal")


def read_table(
    file: File,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    expected: Collection[str] = (),
    is_id: Callable[[str], bool] | None = None,
) -> Table:
    """Read a table of any format. `expected` and `is_id` are as for `find_layout`."""
    if file.kind == "npy":
        return read_npy(file)
    if file.kind == "parquet":
        from bwca.io._parquet import read_parquet

        return read_parquet(file)

    layout = find_layout(file, header, expected, is_id)
    start = sum(map(len, islice(lines_of(file.text), layout.first_line - 1)))
    # Spreadsheets pad a table with rows of separators, which would close the faster routes.
    end = file.text.find("\n", len(file.text.rstrip(f"{layout.delimiter}\n")))
    body = file.text[start : None if end < 0 else end]
    table = parse_table(file, body, layout, decimal, expected)
    warn_of_grouping(table, body, layout.delimiter)
    _leave_out_blank_margin(table, layout.first_row)
    _note_blank_rows(table, layout)
    last = body.rstrip(f'{layout.delimiter}"\n\t ')
    leave_out_totals(table, last[last.rfind("\n") + 1 :], layout.delimiter, {})
    return table


def parse_table(
    file: File, body: str, layout: Layout, decimal: str | None, expected: Collection[str]
) -> Table:
    """`body` is the text of the rows, from the layout's first line on."""
    decimals = decimal or layout.decimals
    table = _read_quickly(file, body, layout, decimals, expected) or _read_rows(file, body, layout)
    table.decimals = decimals
    if layout.n_title_lines:
        table.notes.append(f"Skipped {count(layout.n_title_lines, 'line')} above the table.")
    return table


def warn_of_grouping(table: Table, text: str, delimiter: str) -> None:
    """Semicolons often go with points between thousands."""
    if delimiter == ";" and not table.decimals and (cell := _GROUPED.search(text, 0, _LARGE_TEXT)):
        message = f"in {table.file.path}, {cell[1]} was read as a fraction"
        warnings.warn(f"{message}; if not, give the `decimal=` mark", stacklevel=2)


def _read_rows(file: File, body: str, layout: Layout) -> Table:
    width = len(layout.names)
    row_bytes = _LEAST_BYTES_PER_ROW + _LEAST_BYTES_PER_CELL * width
    require(body.count("\n") * row_bytes, f"reading {file.path}", USE_NPY)
    lines, rows = [], []
    try:
        for line, cells in split_rows(lines_of(body), layout.delimiter, layout.first_line):
            # Between spaces, a missing cell would shift the others.
            if any(cells[width:]) or (layout.delimiter == SPACES and len(cells) < width):
                raise file.error(
                    f"{count(len(cells), 'cell')}, but the table has {width} columns", line
                )
            lines.append(line)
            rows.append(cells[:width] + [""] * (width - len(cells)))
    except csv.Error:
        line = lines[-1] + 1 if lines else layout.first_line
        raise file.error("a quote is left open, or a cell is too long", line) from None
    # The csv module lets an open quote swallow the rest of the file.
    if any("\n" in cell for cell in rows[-1]) and body.count('"') % 2:
        raise file.error("a quote is left open", lines[-1])
    table = ArrayTable(file, list(layout.names), None, dict(enumerate(np.array(rows, object).T)))
    table.lines = np.array(lines)
    return table


def _read_quickly(
    file: File, body: str, layout: Layout, decimals: str, expected: Collection[str]
) -> Table | None:
    """A large table with one whole row on each line, or None for any other."""
    if len(body) < _LARGE_TEXT:
        return None
    if len(layout.names) > _WIDE_TABLE or layout.delimiter == SPACES:
        table = _read_numbers(file, body, layout, decimals, expected)
    elif f'{layout.delimiter} "' in body:  # DuckDB does not always take this for a quote.
        table = None
    else:
        from bwca.io._sql import read_regular_csv

        table = read_regular_csv(file, body, layout.delimiter, list(layout.names))
    if table is None:
        return None
    filled = np.arange(body.count("\n") + 1)
    if table.n_rows < len(filled):  # Both routes skip empty lines.
        filled = np.flatnonzero(list(map(len, body.split("\n"))))
    if table.n_rows != len(filled):
        return None
    table.lines = layout.first_line + filled
    return table


class _NumberTable(ArrayTable):
    """The matrix has lost how its numbers were spelled, so their text is read again if needed."""

    def __init__(
        self, file: File, body: str, layout: Layout, matrix: Floats, texts: dict[int, Cells]
    ) -> None:
        super().__init__(file, list(layout.names), matrix, texts)
        self._body, self._layout = body, layout

    @cached_property
    def _spelled(self) -> Table:
        return _read_rows(self.file, self._body, self._layout)

    def _cells(self, column: int) -> Cells:
        return self._texts[column] if column in self._texts else self._spelled.text(column)


def _read_numbers(
    file: File, body: str, layout: Layout, decimals: str, expected: Collection[str]
) -> Table | None:
    """Read straight into a matrix, and keep as text only the columns that may hold ids."""
    if len(layout.first_row) != len(layout.names) or len(decimals) > 1:
        return None
    respell: Callable[[str], str] = swap_marks if decimals == "," else str
    wanted = set(map(fold, expected))
    texts: dict[int, list[str]] = {
        column: []
        for column, (name, cell) in enumerate(zip(layout.names, layout.first_row, strict=True))
        if column < 2
        or not is_number(cell)
        or (name and (is_id_name(name) or fold(name) in wanted))
    }

    def keeper(cells: list[str]) -> Callable[[str], float]:
        def keep(cell: str) -> float:
            cells.append(respell(cell).strip())
            return 0.0

        return keep

    try:
        matrix = np.loadtxt(
            map(respell, lines_of(body)),
            delimiter=None if layout.delimiter == SPACES else respell(layout.delimiter),
            quotechar='"',
            comments=None,
            converters={column: keeper(cells) for column, cells in texts.items()},
            ndmin=2,
            encoding=None,
        )
    except ValueError:
        return None
    if not all(map(any, zip(*texts.values(), strict=True))):  # The row may be blank.
        return None
    columns = {column: np.array(cells, object) for column, cells in texts.items()}
    return _NumberTable(file, body, layout, matrix, columns)


def _leave_out_blank_margin(table: Table, first_row: list[str]) -> None:
    """Separators at the end of every row do not make columns."""
    for column in reversed(table.columns):
        if table.names[column] or any(first_row[column:]) or any(table.text(column)):
            break
        table.names.pop()
        table.n_blank_columns += 1
    # Without a header, nothing says that they are not columns whose values are missing.
    if table.n_blank_columns and not any(table.names):
        table.notes.append(f"Skipped {count(table.n_blank_columns, 'empty column')} at the right.")


def _note_blank_rows(table: Table, layout: Layout) -> None:
    text, first = table.file.text, layout.last_line_above + 1
    n_lines = text.count("\n") + (not text.endswith("\n"))
    if n_lines + 1 - first != table.n_rows:
        table.blank_lines = blank_rows(text.split("\n")[first - 1 : n_lines], first, layout, table)
        table.notes += blank_note(table.blank_lines)


def blank_rows(lines: list[str], first: int, layout: Layout, table: Table | None) -> list[int]:
    """Of lines numbered from `first`, those of empty cells that the table has no row for.

    An empty line is no row, unless there is one column.
    """
    if layout.delimiter == SPACES:
        return []
    read = np.empty(0, np.int64) if table is None or table.lines is None else table.lines
    end_of_column = read[-1] if len(layout.names) == 1 and len(read) > 0 else 0
    return [
        line
        for line in np.setdiff1d(np.arange(first, first + len(lines)), read, True).tolist()
        if not lines[line - first].strip(f'{layout.delimiter}" \r\n')
        and (layout.delimiter in lines[line - first] or line < end_of_column)
    ]


def blank_note(lines: list[int]) -> list[str]:
    return [f"Skipped the empty cells of {named('line', lines)}."] if lines else []


def leave_out_totals(
    table: Table, last_line: str, delimiter: str, earlier: Mapping[int, float]
) -> None:
    """Leave out a last row that is labelled as a total and does add up a column.

    `earlier` has the sums of some columns over the batches before this one, if there were any.
    """
    last = next(split_rows([last_line], delimiter), (0, []))[1]
    if table.n_rows < 2 or not any(_TOTAL.fullmatch(fold(cell)) for cell in last):
        return
    table.n_rows -= 1
    for column, cell in zip(table.columns, last, strict=False):
        if not is_number(cell) or (earlier and column not in earlier):
            continue
        with suppress(ReadError):
            total = earlier.get(column, 0) + table.numbers([column], allow_inf=True).sum()
            if np.isclose([parse(cell, mark) for mark in ".,"], total, rtol=1e-3, atol=0).any():
                place = f"{table.place(table.n_rows)} of {table.file.path}"
                warnings.warn(f"left out {place}, a row of totals", stacklevel=2)
                return
    table.n_rows += 1
