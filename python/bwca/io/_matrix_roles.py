"""The rule for roles, applied to a matrix: its header, the names of its rows, and its sites."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from bwca._errors import keyword
from bwca._geography import stem
from bwca.io import _axis_roles, _roles
from bwca.io._file import ReadError
from bwca.io._ids import Ids, locate
from bwca.io._names import Role, is_common_word, is_id_name
from bwca.io._numbers import is_missing, is_number
from bwca.io._squares import ROUNDING, from_triangle, has_zero_diagonal
from bwca.io._table import Floats, Table
from bwca.io._wording import fold, quote

_ROWS_COMPARED = 50
_MARGIN_ROWS = 3
_MARGIN = re.compile(r"all|sum|(grand)?totals?|capacity|supply|demand|(fixed|opening)costs?")
_PLAIN_NAMES = ("latitude", "longitude", "year", "date", "shapelength")
_HALF_PLACES = ("lat", "lon", "lng")  # Without its twin, each may also be a site.
_STATE_CODE = re.compile(r"(^|[\W_])[A-Z]{2}$")


def first_row_names_sites(table: Table) -> bool:
    """Whether a first row of numbers, which was read as costs, is a header."""
    if any(table.names) or table.file.kind not in ("text", "workbook") or table.n_rows < 2:
        return False
    columns = [c for c in table.columns if c > 0 or not _is_words(table, c)]
    try:
        values = table.numbers(columns, allow_inf=True, missing=np.nan)
    except ReadError:
        return False
    first, n = values[0], len(columns)
    if n < 2 or len(np.unique(first)) < n or (first != np.round(first)).any():
        return False
    if table.n_rows == n and has_zero_diagonal(values):
        return False
    if table.n_rows == n + 1 and has_zero_diagonal(values[1:]):
        return True
    advice = f"give {keyword('header', True)} if so, or else {keyword('header', False)}"
    if first[0] not in (0, 1) or (np.diff(first) != 1).any():
        if columns[0] > 0 and _may_head_names(table.text(0), first):
            raise table.file.error(f"{table.place(0)} may name the columns; {advice}")
        return False
    if table.first_row_is_quoted:
        return True
    if n < 3 or table.blank_lines or (table.n_rows == n and not np.isnan(values).any()):
        return False
    if from_triangle(values) is not None:
        return False
    raise table.file.error(f"{table.place(0)} counts up, and may name the columns; {advice}")


def _may_head_names(names: Ids, first: Floats) -> bool:
    """Whether the first name is unlike those below, as in Store,101,205 above A,5,7."""
    styles = set(map(_style, names[1:_ROWS_COMPARED]))
    if _style(names[0]) in styles or not (0 < first.min() <= first.max() < np.inf):
        return False
    return is_id_name(names[0]) or (len(names) > 2 and bool((np.diff(first) > 0).all()))


def _is_square_of_places(table: Table, columns: list[int]) -> bool:
    if len(columns) == table.n_rows and table.is_numeric(columns[0]):
        with suppress(ReadError):
            return has_zero_diagonal(table.numbers(columns, allow_inf=True, missing=np.nan))
    return False


def _is_words(table: Table, column: int) -> bool:
    """A column of remarks is no site, but one of blanks is a site whose costs are missing."""
    if table.file.kind == "npy" or table.is_numeric(column):
        return False
    return table.is_nested(column) or not all(map(is_missing, table.text(column)))


def ask_about_margins(table: Table, free: list[int]) -> None:
    """Spreadsheets and pivot tables have rows of totals or capacities under the costs."""
    if not free or table.file.kind == "npy" or table.is_nested(free[0]):
        return
    names = table.text(free[0])
    for row in range(table.n_rows)[-_MARGIN_ROWS:]:
        name = names[row]
        if not _MARGIN.fullmatch(fold(name)):
            continue
        own = table.search({fold(name)})
        if not own or not re.fullmatch(r"0([.,]0*)?", table.text(own[0])[row]):
            raise table.file.error(
                f"{table.place(row)}, {quote(name)}, may be a margin and not a point; delete it"
                f"{' and its column' if own else ''}, or keep it with "
                f"{keyword('id', table.title(free[0]))}"
            )


def row_names(table: Table, free: list[int], sites: list[int] | None) -> int | None:
    if len(free) < 2 or table.file.kind == "npy":
        return None
    first, rest = free[0], free[1:]
    others = free if sites is None else sorted(set(free).difference(sites))
    if not others:
        return None
    is_counter = _roles.role(table, first) is Role.COUNTER
    if sites is None and not is_counter and _is_square_of_places(table, free):
        return None  # Then even a column called "depot" is a site.
    likely = [c for c in _roles.id_columns(table, others) if not _is_blank(table, c)]
    distinct = [c for c in likely if table.is_distinct(c) and not _roles.is_packed(table, c)]
    lead = next((c for c in free if _roles.role(table, c) is not Role.COUNTER), first)
    distinct.sort(key=lambda c: (c != lead, _roles.role(table, c) is Role.COUNTER))

    # Names that the header has too come first, and of those the ones that give a zero diagonal.
    header = {table.names[column]: column for column in free}
    possible = dict.fromkeys([*distinct, *(others[:1] if sites is None else others)])
    in_header = [c for c in possible if table.is_distinct(c) and set(table.text(c)) <= set(header)]
    if in_header:
        return max(in_header, key=lambda column: _meets_itself(table, column, header))
    for column in distinct:
        if sites is not None or not _may_be_site(table, column, column in (first, lead), free):
            return column
    if first in others and not likely and len(rest) == table.n_rows > 2:
        # Numbers as row names put the zeros of the diagonal one to the right.
        diagonal = table.numbers(rest, allow_inf=True, missing=np.nan).diagonal()
        if table.is_distinct(first) and (np.abs(diagonal) <= ROUNDING).all():
            return first
    return first if first in likely and not _may_be_site(table, first, True, free) else None


def _meets_itself(table: Table, column: int, header: dict[str, int]) -> bool:
    own = [header[name] for name in table.text(column)[:_ROWS_COMPARED]]
    return has_zero_diagonal(table.numbers(own, allow_inf=True, missing=np.nan)[: len(own)])


def _is_blank(table: Table, column: int) -> bool:
    return not table.is_numeric(column) and not _is_words(table, column)


def _style(name: str) -> tuple[bool, ...]:
    """How a name is spelled, which the sites of one file have in common."""
    return name.islower(), name.isupper(), len(name) == 1, any(map(str.isdigit, name))


def _is_like(table: Table, column: int, others: Collection[int]) -> bool:
    return any(_style(table.names[c]) == _style(table.names[column]) for c in others if c != column)


def _is_state_code(table: Table, column: int, others: Collection[int]) -> bool:
    """Whether "ID" in its name means Idaho, as beside CA and WA, or beside Reno_NV."""
    if not _STATE_CODE.search(table.names[column]):
        return False
    codes = [c for c in others if _STATE_CODE.search(table.names[c])]
    return any(_roles.role(table, c) is None for c in codes) and 2 * len(codes) > len(others)


def _may_be_site(table: Table, column: int, leads: bool, free: list[int]) -> bool:
    """Whether a column that is named like ids, such as "Depot", could hold a site's costs."""
    if not table.is_numeric(column) or column in table.index_columns:
        return False
    if not is_common_word(table.names[column]):
        return not leads and _is_state_code(table, column, free)
    values = _roles.whole_numbers(table, column)
    if not leads or values is None or not table.is_distinct(column):
        return True
    return _is_like(table, column, free) and not _roles.is_run(values)


def _has_marks_for_costs(table: Table, column: int) -> bool:
    """Whether words stand for costs, as an x for "no route" does, among some real ones."""
    cells = set(() if table.is_nested(column) else table.text(column))
    marks = {cell for cell in cells if not is_number(cell) and not is_missing(cell)}
    return len(marks) <= 2 and any(map(is_number, cells))


def site_columns(
    table: Table, free: list[int], id_column: int | None, ids: Ids | None
) -> tuple[list[int], list[int]]:
    """The columns that may be sites, and those of them whose names raise a doubt."""
    free = [column for column in free if column != id_column]
    sites = [c for c in free if not _is_words(table, c) or _has_marks_for_costs(table, c)]
    if not any(table.names):
        return sites, []
    places = set(() if ids is None else ids)
    odd = _oddly_named(table, [c for c in sites if table.names[c] not in places], sites)
    plain = [column for column in sites if column not in odd]
    if not odd or (ids is None and _is_square_of_places(table, sites)):
        return sites, []
    # Where the rows name the sites, any other column stands outside them.
    is_square = bool(places) and places <= set(table.names)
    dropped, doubtful = set(), []
    for column, is_sure in odd.items():
        is_inside = bool(plain) and plain[0] < column < plain[-1] and not is_square
        if is_sure and not is_inside:
            dropped.add(column)
            continue
        is_unlike = bool(plain) and not is_inside and not _is_like(table, column, plain)
        counts = table.n_rows > 2 and _roles.counts_rows(table, column)
        if is_sure or is_unlike or counts or column < (id_column or 0):
            doubtful.append(column)
    return sorted(set(sites) - dropped), doubtful


def _oddly_named(table: Table, columns: list[int], sites: list[int]) -> dict[int, bool]:
    """The columns whose name and content fit another role; True for those that are no site."""
    found: dict[int, bool] = {}
    for pair in _axis_roles.stated_axes(table, columns):
        east, north = table.names[pair.east], table.names[pair.north]
        # Sites may be called X and Y, East and North, or Long Beach and Lat Krabang.
        is_twin = stem(east) == stem(north) or fold(east) == "coordsx1"
        found |= dict.fromkeys(pair.columns, is_twin and fold(east) not in ("x", "east"))
    for column in columns:
        name, kind = table.names[column], _roles.role(table, column)
        is_plain = kind in (Role.WEIGHT, Role.ATTRIBUTE) or fold(name) in _PLAIN_NAMES
        if is_plain or column in table.index_columns:
            found[column] = True
        elif kind in (*_roles.IDS, Role.LABEL, Role.DATE):
            is_id = kind in _roles.IDS and not is_common_word(name)
            is_whole = not _roles.has_fractions(table, column)
            if (is_id or is_whole) and not _is_state_code(table, column, sites):
                found[column] = is_id and is_whole and (name != "ID" or table.is_distinct(column))
    return found


def _may_name_rows(table: Table, sites: list[int], data: Floats) -> bool:
    """Whether a first column of distinct whole numbers is unlike the others."""
    head = data[:_ROWS_COMPARED]
    is_whole = (head == np.round(head)).all(axis=0)
    if len(sites) < 3 or not is_whole[0] or not table.is_distinct(sites[0]):
        return False
    if not is_whole[1:].any():
        return True
    name = table.names[sites[0]]
    if not name:
        return False
    is_apart = len(head) > 2 and 2 * head[:, 0].max() < head[:, 1:].min()
    increases = len(head) > 4 and bool((head[1:, 0] > head[:-1, 0]).all())
    is_spelled_apart = name.islower() and not any(table.names[c].islower() for c in sites[1:])
    return is_apart or increases or is_spelled_apart or _roles.role(table, sites[0]) in _roles.IDS


def ask_about_odd_columns(
    table: Table,
    sites: list[int],
    doubtful: list[int],
    data: Floats,
    ids: Ids | None,
    site_ids: Ids | None,
) -> None:
    if has_zero_diagonal(data) or (ids is not None and site_ids is ids):
        return
    odd = {*doubtful, *_roles.suspects(table, sites, data)}
    # A name with a space, such as "Dist Center", was not added by a program.
    odd.update(c for c in _roles.bookkeeping(table, sites) if " " not in table.names[c])
    odd.update(c for c in sites if fold(table.names[c]) in _HALF_PLACES)
    series = _roles.numbered_series(table, sites)
    if 2 * len(series) >= len(sites):  # Such as a last "remark" beside s1, s2 and s3.
        kinds = {table.names[c].partition(" ")[0] for c in series}  # But "Station X" belongs.
        others = [c for c in sites if table.names[c].partition(" ")[0] not in kinds]
        odd.update(c for c in others if not re.search(r"\d", table.names[c]))
    if ids is None and sites[0] not in series and _may_name_rows(table, sites, data):
        odd.add(sites[0])
    if ids is not None and site_ids is not None and len(ids) < len(sites):
        own = locate(site_ids, ids)
        if (own >= 0).all():
            odd.update(sites[position] for position in _not_distances(data, own))
            odd.difference_update(sites[position] for position in own)
    if odd:
        rest = [column for column in sites if column not in odd] or sites
        raise table.file.error(
            f"{table.titles(sorted(odd))} may hold no costs; name the sites, as with "
            f"{keyword('columns', _roles.name_list(table, rest))}"
        )


def _not_distances(data: Floats, own: Sequence[int] | np.ndarray) -> list[int]:
    """The other columns that grossly break the triangle inequality with the square at `own`."""
    square = data[:_ROWS_COMPARED, own[:_ROWS_COMPARED]]
    apart = np.maximum(square, square.T)
    found = []
    for position in np.setdiff1d(np.arange(data.shape[1]), own):
        costs = data[:_ROWS_COMPARED, position, np.newaxis]
        is_broken = (costs > 2 * apart + costs.T) | (2 * (costs + costs.T) < square)
        if (is_broken & np.isfinite(costs + square)).any():
            found.append(int(position))
    return found
