"""The symmetric matrix that a triangle of costs stands for."""

import numpy as np

from bwca.io._table import Floats

ROUNDING = 1e-6  # A few steps of float32 near 1, which is the error of a cosine distance.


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
