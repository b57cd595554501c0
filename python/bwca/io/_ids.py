"""The user's own ids: which column holds them, and how they map to indices."""

import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca.io._numbers import format_number
from bwca.io._table import Cells, Indices, Table
from bwca.io._wording import fold, quote

Ids = NDArray[Any]  # Text from a table; integers from formats that number their nodes.

_ID_WORD = re.compile(
    "(f|o|u|uu|geo|osm|object|geoname|node|point|site|station)?id|index|idx|indexlevel0|unnamed0|"
    "key|code|no|nr|name|node|zip|zipcode|postcode|fips|tract|site|station|point"
)
_ID_ENDING = re.compile(r"(?i:[\W_](id|code|key))$|[a-z](Id|ID)$|^(?i:id)[\W_]")
# A spreadsheet's apostrophe before text or ".0" after a number, a full stop, or a NUL as padding.
_STRAY_MARKS = re.compile(r"^'|(?<=\d)\.0+$|\.$|\x00")


def is_id_name(name: str) -> bool:
    return bool(_ID_WORD.fullmatch(fold(name)) or _ID_ENDING.search(name))


def row_numbers(n: int) -> Ids:
    return np.arange(1, n + 1)


def is_unique(cells: Cells) -> bool:
    distinct = set(cells)
    return len(distinct) == len(cells) and "" not in distinct


def filled_ids(table: Table, column: int) -> Cells:
    cells = table.text(column)
    if not all(cells):
        raise table.error(int(np.argmax(cells == "")), column, "the id is empty")
    return cells


def unique_ids(table: Table, column: int) -> Cells:
    cells = filled_ids(table, column)
    if not is_unique(cells):
        first_row: dict[str, int] = {}
        for row, cell in enumerate(cells):
            if first_row.setdefault(cell, row) != row:
                cause = f"the id {quote(cell)} is also on {table.place(first_row[cell])}"
                raise table.error(row, column, cause)
    return cells


def number_ids(table: Table, cells: Cells) -> tuple[Ids, Indices]:
    """The distinct ids, and each cell's index among them.

    Whole numbers come in rising order, and other ids in the order in which they first appear.
    """
    first_seen: dict[str, int] = {}
    positions = np.fromiter(map(first_seen.setdefault, cells, itertools.count()), np.int64)
    distinct = list(first_seen)
    if all(map(str.isdecimal, distinct)):
        distinct.sort()
        distinct.sort(key=len)
    else:
        _warn_of_lookalikes(table, distinct)
    index_at = np.empty(len(cells), np.int64)
    index_at[list(map(first_seen.__getitem__, distinct))] = np.arange(len(distinct))
    return np.array(distinct, object), index_at[positions]


def locate(ids: Ids, cells: Cells) -> Indices:
    """The index in `ids` of each cell, or -1.

    A cell that matches no id exactly may match one, and only one, as a spreadsheet respells it.
    """
    texts = list(map(str, ids.tolist()))
    index = dict(zip(texts, range(len(texts)), strict=True))
    found = np.array([index.get(cell, -1) for cell in cells], np.int64)
    if (found < 0).any():
        loose: dict[str, int] = {}
        for position, key in enumerate(map(_respelled, texts)):
            loose[key] = -1 if key in loose else position
        found[found < 0] = [loose.get(_respelled(cell), -1) for cell in cells[found < 0]]
    return found


def one_value_each(
    table: Table, column: int, values: NDArray[np.float64], owners: Indices, ids: Ids
) -> NDArray[np.float64]:
    """One value for each id, where the rows of an id repeat it; 0 for an id without rows."""
    distinct, first_rows = np.unique(owners, return_index=True)
    result = np.zeros(len(ids))
    result[distinct] = values[first_rows]
    differs = result[owners] != values
    if differs.any():
        row = int(np.argmax(differs))
        owner = owners[row]
        first = int(np.argmax(owners == owner))
        earlier = f"{format_number(values[first])} on {table.place(first)}"
        cause = f"{quote(ids[owner])} has {format_number(values[row])} here but {earlier}"
        raise table.error(row, column, cause)
    return result


def _respelled(cell: str) -> str:
    if cell.isascii() and cell.isalnum():
        return cell.lower()
    return _STRAY_MARKS.sub("", unicodedata.normalize("NFKC", cell).casefold())


def _warn_of_lookalikes(table: Table, distinct: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for cell in distinct:
        other = seen.setdefault(_respelled(cell), cell)
        if other != cell:
            pair = f"{quote(other)} and {quote(cell)}"
            warnings.warn(f"{pair} in {table.file.path} are two different ids", stacklevel=2)
            return
