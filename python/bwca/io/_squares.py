"""A square matrix of costs: its diagonal, its triangles, and the names that its sides share."""

import re

import numpy as np

from bwca.io._ids import Ids, locate, row_numbers
from bwca.io._table import Floats, Table

ROUNDING = 1e-6  # A few steps of float32 near 1, which is the error of a cosine distance.


def without_rounding(costs: Floats) -> Floats:
    """A cost that is below 0 only by rounding is 0."""
    lowest = costs.min()
    if -ROUNDING <= lowest < 0 and costs.max() > -1000 * lowest:
        return np.maximum(costs, 0)
    return costs


def has_zero_diagonal(values: Floats) -> bool:
    return values.shape[0] == values.shape[1] and not (np.abs(values.diagonal()) > ROUNDING).any()


def same_places(ids: Ids, site_ids: Ids) -> list[int] | None:
    """The column of each row's place, if the header names the same places, perhaps as R does."""
    as_in_r = [re.sub(r"^(?=[\d_])", "X", re.sub(r"[^\w.]", ".", name)) for name in ids]
    for names in (ids, np.array(as_in_r, object)):
        order = locate(site_ids, names)
        if np.array_equal(np.sort(order), np.arange(len(site_ids))):
            return list(order)
    return None


def _are_default(names: Ids) -> bool:
    """Whether the names only count, as R's V1, V2 or pandas' 0, 1 do."""
    start = re.fullmatch(r"(V|X|col|column|column_|)([01])", str(names[0]))
    return start is not None and all(
        name == f"{start[1]}{number}" for number, name in enumerate(names, int(start[2]))
    )


def names_of_sides(data: Floats, ids: Ids | None, site_ids: Ids | None) -> tuple[Ids, Ids]:
    """One side of a square lends its names to the other, if that has none of its own."""
    n_rows, n_sites = data.shape
    if n_rows == n_sites and ids is not None and site_ids is not None:
        if has_zero_diagonal(data) and _are_default(site_ids):
            return ids, ids
        if has_zero_diagonal(data) and _are_default(ids):
            return site_ids, site_ids
    elif n_rows == n_sites:
        ids = site_ids = site_ids if ids is None else ids
    return (
        row_numbers(n_rows) if ids is None else ids,
        row_numbers(n_sites) if site_ids is None else site_ids,
    )


def from_triangle(data: Floats, is_aligned: bool = False) -> Floats | None:
    """The symmetric matrix, if the filled cells are a triangle, with or without the diagonal.

    Zeros show the diagonal, unless names do: with `is_aligned`, row i is the place of column i.
    """
    if abs(data.shape[0] - data.shape[1]) > 1 or not np.isnan(data.min()):
        return None
    is_filled = ~np.isnan(data)
    rows, columns = np.flatnonzero(is_filled.any(axis=1)), np.flatnonzero(is_filled.any(axis=0))
    m = len(rows)
    if m != len(columns) or m < 2 or max(data.shape) > m + 1:
        return None
    cells, is_filled = data[np.ix_(rows, columns)], is_filled[np.ix_(rows, columns)]
    lower = np.tri(m, dtype=bool)
    if np.array_equal(is_filled, lower):
        edge = cells.diagonal()
    elif np.array_equal(is_filled, lower.T):
        edge, lower = cells.diagonal(), lower.T
    elif np.array_equal(is_filled, lower[::-1]):  # An upper one, with its rows pushed to the left.
        edge, lower = cells[:, 0], lower.T
    else:
        return None
    has_diagonal = data.shape == (m, m) and (is_aligned or (np.abs(edge) <= ROUNDING).all())
    if m == 2 and has_diagonal:  # One empty cell is a gap.
        return None
    whole = np.zeros((m + (not has_diagonal),) * 2, data.dtype)
    corner = whole[-m:, :m] if lower[-1, 0] else whole[:m, -m:]
    corner[lower] = cells[is_filled]
    return np.asarray(whole + np.triu(whole, 1).T + np.tril(whole, -1).T)


def triangle_names(table: Table, ids: Ids | None, site_ids: Ids | None, n: int) -> Ids:
    """A triangle without its diagonal may lack one place in the rows, and one in the header."""
    sides = [side for side in (ids, site_ids) if side is not None]
    whole = [side for side in sides if len(side) == n]
    if len(whole) == 2:
        order = same_places(*whole)
        if order is not None and order != list(range(n)):
            raise table.file.error("a triangle needs its rows and its columns in the same order")
        return whole[1] if _are_default(whole[0]) and not _are_default(whole[1]) else whole[0]
    if whole or not sides:
        return whole[0] if whole else row_numbers(n)
    for early, late in (sides, sides[::-1]) if len(sides) == 2 else ():
        if np.array_equal(early[1:], late[:-1]):
            return np.append(early, late[-1:])
    raise table.file.error(
        f"a triangle without zeros on its diagonal has {n:,} places, but {n - 1:,} are named"
    )
