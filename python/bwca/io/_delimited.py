"""Tables in text files. The csv module reads any of them; large regular ones take faster routes."""

import csv
import re
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import islice

import numpy as np

from bwca.io._file import File, ReadError
from bwca.io._ids import is_id_name
from bwca.io._layout import SPACES, Layout, find_layout, lines_of, split_rows
from bwca.io._numbers import is_number, parse
from bwca.io._table import ArrayTable, Table, read_npy
from bwca.io._wording import count, fold

# Below this many characters, starting DuckDB takes longer than reading without it.
_LARGE_TEXT = 1_000_000
# DuckDB has a high fixed cost for each column, so NumPy reads tables that are wider than this.
_WIDE_TABLE = 32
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
        from bwca.io._sql import read_parquet

        return read_parquet(file)

    layout = find_layout(file, header, expected, is_id)
    start = sum(map(len, islice(lines_of(file.text), layout.first_line - 1)))
    body = file.text[start:].rstrip("\n")
    decimals = decimal or layout.decimals
    table = _read_quickly(file, body, layout, decimals, expected) or _read_rows(file, body, layout)
    table.decimals = decimals
    # Semicolons often go with points between thousands.
    if layout.delimiter == ";" and not decimals and (cell := _GROUPED.search(body, 0, _LARGE_TEXT)):
        message = (
            f"in {file.path}, {cell[1]} was read as a fraction; if not, give the `decimal=` mark"
        )
        warnings.warn(message, stacklevel=2)
    if layout.n_title_lines:
        table.notes.append(f"Skipped {count(layout.n_title_lines, 'line')} above the table.")
    _leave_out_blank_margin(table, layout.first_row)
    _leave_out_totals(table, body, layout.delimiter)
    return table


def _read_rows(file: File, body: str, layout: Layout) -> Table:
    width = len(layout.names)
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
        table = None if "," in decimals else _read_numbers(file, body, layout, expected)
    elif f'{layout.delimiter} "' in body:  # DuckDB does not always take this for a quote.
        table = None
    else:
        from bwca.io._sql import read_regular_csv

        table = read_regular_csv(file, body, layout.delimiter, list(layout.names))
    if "\n\n" in body:  # Both routes skip empty lines.
        filled = np.flatnonzero(list(map(len, body.split("\n"))))
    else:
        filled = np.arange(body.count("\n") + 1)
    if table is None or table.n_rows != len(filled):
        return None
    table.lines = layout.first_line + filled
    return table


def _read_numbers(file: File, body: str, layout: Layout, expected: Collection[str]) -> Table | None:
    """Read straight into a matrix, and keep as text only the columns that may hold ids."""
    if len(layout.first_row) != len(layout.names):
        return None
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
            cells.append(cell.strip())
            return 0.0

        return keep

    try:
        matrix = np.loadtxt(
            lines_of(body),
            delimiter=None if layout.delimiter == SPACES else layout.delimiter,
            quotechar='"',
            comments=None,
            converters={column: keeper(cells) for column, cells in texts.items()},
            ndmin=2,
            encoding=None,
        )
    except ValueError:
        return None
    columns = {column: np.array(cells, object) for column, cells in texts.items()}
    return ArrayTable(file, list(layout.names), matrix, columns)


def _leave_out_blank_margin(table: Table, first_row: list[str]) -> None:
    """Separators at the end of every row do not make columns."""
    for column in reversed(table.columns):
        if table.names[column] or any(first_row[column:]) or any(table.text(column)):
            return
        table.names.pop()


def _leave_out_totals(table: Table, body: str, delimiter: str) -> None:
    """Leave out a last row that is labelled as a total and does add up a column."""
    end = body.rstrip(f'{delimiter}"\n\t ')
    last = next(split_rows([end[end.rfind("\n") + 1 :]], delimiter), (0, []))[1]
    if table.n_rows < 2 or not any(_TOTAL.fullmatch(fold(cell)) for cell in last):
        return
    table.n_rows -= 1
    for column, cell in zip(table.columns, last, strict=False):
        with suppress(ReadError):
            total = table.numbers([column], allow_inf=True).sum()
            if np.isclose([parse(cell, mark) for mark in ".,"], total, rtol=1e-3, atol=0).any():
                place = f"{table.place(table.n_rows)} of {table.file.path}"
                warnings.warn(f"left out {place}, a row of totals", stacklevel=2)
                return
    table.n_rows += 1
