"""The rule for roles: which column is an id, a coordinate, a cost or a weight.

A column has a role because the user said so, or because its name or content admits one reading. A
name counts only where the content agrees. The one column left over gets a role only if nothing
speaks against it. Numbers that could be a counter, an index, a date or a coordinate never get a
role by position or by elimination. Anything else is a question: an error that names the columns and
the option that settles it. `_names` has the evidence of names, and this file that of content and
the choice of ids. `_joins` and the other `_roles` files apply the rule.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from bwca.io._file import ReadError
from bwca.io._ids import Ids, row_numbers, unique_ids
from bwca.io._names import Role, is_bookkeeping, is_common_word, named_role
from bwca.io._table import Floats, Table
from bwca.io._wording import fold

AXES = (Role.LATITUDE, Role.LONGITUDE, Role.X, Role.Y, Role.Z)
IDS = (Role.ID, Role.COUNTER)

# The fewest consecutive numbers that count as row numbers. A shorter run may be chance.
_SHORTEST_COUNTER = 5
_SHORTEST_FIRST_COUNTER = 3
_SHORTEST_SHUFFLED_COUNTER = 7
_MIN_SERIAL_NUMBER = 1e8
_ROWS_FIRST_TRIED = 32
_DAYS = (32874, 51136)  # 1990 to 2040 in a spreadsheet, whose fractions are times of day.
_MONTHS = (190001, 210012)
# Also years, YYYYMMDD, and Unix seconds and milliseconds.
_DATES = (_DAYS, _MONTHS, (1900, 2100), (19000101, 21001231), (9e8, 2.2e9), (9e11, 2.2e12))
# Coordinates in one cell of text: WKT, or a list of numbers.
_PACKED = re.compile(
    r"(?i)(srid=\d+;)?(multi)?(point|linestring|polygon)[ zm]*\(|"
    r"(c?\(|\[)\s*-?\d[\d.e+-]*[\s,]+-?\d"
)


def role(table: Table, column: int) -> Role | None:
    """What a column's name, or its place as the index of a frame, says that it is."""
    name = table.names[column]
    if not name and column == 0 and any(table.names):
        return Role.COUNTER
    if name == "X" and "Y" not in table.names and counts_rows(table, column):
        return Role.COUNTER  # R's name for row names that it has read back.
    found = named_role(name)
    if column in table.index_columns and found not in (*AXES, Role.COUNTER, Role.DATE):
        return Role.ID
    if found in IDS and is_common_word(name) and has_fractions(table, column):
        return None
    return found


def has_fractions(table: Table, column: int) -> bool:
    if table.is_numeric(column):
        with suppress(ReadError):
            values = table.numbers([column], allow_inf=True, missing=0)
            return bool((values != np.round(values)).any())
    return False


def text_starts(table: Table, column: int, pattern: re.Pattern[str]) -> bool:
    if table.is_nested(column) or table.is_numeric(column):
        return False
    return any(map(pattern.match, table.text(column)[:_ROWS_FIRST_TRIED]))


def is_packed(table: Table, column: int) -> bool:
    """Whether each cell holds a whole place or vector, which is not read."""
    if fold(table.names[column]) in ("geometry", "geom", "wkt", "wkb"):
        return not (table.is_numeric(column) or table.is_vector(column))
    return text_starts(table, column, _PACKED)


def whole_numbers(table: Table, column: int) -> Floats | None:
    if table.is_numeric(column):
        with suppress(ReadError):
            values = table.numbers([column])[:, 0]
            return values if (values == np.round(values)).all() else None
    return None


def is_run(values: Floats) -> bool:
    """Whether whole numbers count up without a gap, in any order."""
    return bool(np.ptp(values) == len(values) - 1 and len(np.unique(values)) == len(values))


def counts_rows(table: Table, column: int) -> bool:
    """Whether the column holds the numbers from 0 or 1 on, each once."""
    values = whole_numbers(table, column)
    return values is not None and values.min() in (0, 1) and is_run(values)


def _are_dates(values: Floats, span: tuple[float, float]) -> bool:
    if not span[0] <= values.min() <= values.max() <= span[1]:
        return False
    return span != _MONTHS or bool(np.isin(values % 100, range(1, 13)).all())


def _may_count(values: Floats, is_first: bool, n_columns: int) -> bool:
    """Whether whole numbers are more likely row numbers than consecutive by chance."""
    n = len(values)
    if n < _SHORTEST_FIRST_COUNTER or not is_run(values):
        return False
    in_order = bool((np.diff(values) == 1).all())
    if n < _SHORTEST_COUNTER:
        return is_first and in_order and n_columns > 2
    is_plausible = (is_first or n_columns > 2) and (in_order or values.min() in (0, 1))
    return is_plausible or n >= _SHORTEST_SHUFFLED_COUNTER


def suspects(table: Table, columns: Sequence[int], values: Floats) -> list[int]:
    """Of the columns with these values, those that could be a counter, an index or a date."""
    if table.file.kind == "npy":
        return []
    head = values[:_ROWS_FIRST_TRIED]
    is_whole, lows, highs = (head == np.round(head)).all(axis=0), head.min(axis=0), head.max(axis=0)
    found: set[int] = set()
    for first, last in _DATES:
        # Where most columns have such numbers, they are what the table measures.
        if 2 * np.count_nonzero((lows <= last) & (highs >= first)) <= len(columns):
            may_be = (lows >= first) & (highs <= last) & (is_whole | ((first, last) == _DAYS))
            positions = np.flatnonzero(may_be).tolist()
            found.update(p for p in positions if _are_dates(values[:, p], (first, last)))
    n, is_first = len(values), columns[0] == 0 and len(columns) > 1
    if is_whole.any():
        spans_rows = values.max(axis=0) == values.min(axis=0) + (n - 1)
        for p in np.flatnonzero(spans_rows & is_whole & np.isfinite(highs)).tolist():
            leads = is_first and p == 0 and bool(table.names[0] or values[:, 0].min() in (0, 1))
            if _may_count(values[:, p], leads, len(columns)):
                found.add(p)
    # An index, from which rows were filtered out.
    is_index = is_first and n >= _SHORTEST_COUNTER and is_whole[0] and not is_whole[1:].any()
    if is_index and (values[1:, 0] > values[:-1, 0]).all():
        found.add(0)
    series = numbered_series(table, columns) if found else ()
    return [columns[p] for p in sorted(found) if columns[p] not in series]


def bookkeeping(table: Table, columns: Sequence[int]) -> list[int]:
    """The columns that are named as costs or references, unless all are."""
    found = [column for column in columns if is_bookkeeping(table.names[column])]
    return found if len(found) < len(columns) else []


def numbered_series(table: Table, columns: Sequence[int]) -> set[int]:
    """The columns whose names differ from another's only in a number, as x1 and x2 do."""
    stems = {c: re.sub(r"\d+", "0", table.names[c]) for c in columns if table.names[c]}
    counts = Counter(stems.values())
    return {column for column, stem in stems.items() if counts[stem] > 1}


def name_list(table: Table, columns: Sequence[int]) -> str:
    """The columns as `columns=` takes them."""
    words = []
    for run in np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1):
        names = [str(c + 1) if {",", ":"} & set(table.title(c)) else table.title(c) for c in run]
        words += names if len(names) <= 4 else [f"{names[0]}:{names[-1]}"]
    return ",".join(words)


def id_columns(table: Table, free: Collection[int]) -> list[int]:
    """The columns that could name the rows, likeliest first. They may still hold repeats."""

    def rank(column: int) -> int:
        if role(table, column) is Role.ID:
            return 2 if fold(table.names[column]) == "name" else 0
        if role(table, column) is Role.COUNTER:
            return 1 if table.names[column] else 3
        return 4

    def is_text(column: int) -> bool:
        return not (table.is_nested(column) or table.is_numeric(column))

    return sorted((c for c in free if role(table, c) in IDS or is_text(c)), key=rank)


def choose_ids(table: Table, name: str | None, free: Collection[int]) -> tuple[int | None, Ids]:
    """The column of ids and its cells, or else the row numbers."""
    if name is not None:
        column = table.find(name)
        return column, unique_ids(table, column)
    for column in id_columns(table, free):
        if not is_packed(table, column) and table.is_distinct(column):
            return column, table.text(column)
    return None, row_numbers(table.n_rows)


def is_measure(table: Table, column: int, keys: Collection[int | None]) -> bool:
    """Whether numbers without a telling name could be no counter, id, mark or date."""
    values, name = whole_numbers(table, column), fold(table.names[column])
    is_bare = all(c in keys for c in table.columns[:-1]) and (len(name) < 2 or name == "value")
    if values is None or is_bare:
        return True
    comes_first = all(key is None or column < key for key in keys)
    if len(values) >= (2 if comes_first else _SHORTEST_COUNTER) and is_run(values):
        return False
    is_mark = values.min() == 0 and values.max() <= 1
    if is_mark or name.endswith("id") or values.min() >= _MIN_SERIAL_NUMBER:
        return False
    return not any(_are_dates(values, span) for span in _DATES)
