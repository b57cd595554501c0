"""Closing the gap of a k-median search with an integer programme."""

import numpy as np
from scipy import sparse

from bwca import _core
from bwca._lp.budget import solve_within_budget


def close_gap(search: _core.median.Search, max_nodes: int | None = None) -> _core.Clustering:
    """Solve what the search could not rule out, again whenever that shows a cap to be too low."""
    while (rest := search.remainder()) is not None:
        if not search.accept(*solve_remainder(rest, search.seconds_left, max_nodes)):
            break
    return search.result()


def solve_remainder(
    rest: _core.median.Remainder, seconds: float, max_nodes: int | None = None
) -> tuple[list[int] | None, float]:
    """The best columns found, and a bound.

    A row's distinct costs, 0 and its cap are the levels of a ladder. The step above each level has
    a variable that is 1 if the row must climb it: it climbed the last one, or is at the foot and no
    outlier, and no column at this level is open. This is Elloumi's form, with one entry per pair.
    """
    caps, m = rest.caps, rest.n_columns
    paying = np.flatnonzero(caps > 0)
    rows = np.concatenate([paying, rest.rows])
    costs = np.concatenate([np.zeros(len(paying)), rest.costs])
    levels, level_of = np.unique(np.rec.fromarrays([rows, costs]), return_inverse=True)
    owner, height = levels["f0"], levels["f1"]
    n_levels = len(levels)
    is_foot = height == 0
    rise = np.where(np.roll(is_foot, -1), caps[owner], np.roll(height, -1)) - height

    def ones(at_levels: np.ndarray, columns: np.ndarray, width: int) -> sparse.coo_array:
        return sparse.coo_array((np.ones(len(columns)), (at_levels, columns)), (n_levels, width))

    above = np.flatnonzero(~is_foot)
    may_leave = np.flatnonzero(is_foot & (rest.weights[owner] <= rest.outliers))
    n_leaving = len(may_leave)
    matrix = sparse.block_array(
        [
            [
                ones(level_of[len(paying) :], rest.columns, m),
                ones(may_leave, np.arange(n_leaving), n_leaving),
                sparse.eye_array(n_levels) - ones(above, above - 1, n_levels),
            ],
            [sparse.coo_array(np.ones((1, m))), None, None],
        ]
    )
    found = solve_within_budget(
        np.r_[np.zeros(m + n_leaving), rise],
        matrix,
        np.r_[is_foot, rest.k],
        np.r_[np.full(n_levels, np.inf), rest.k],
        integer=np.arange(m + n_leaving + n_levels) < m + n_leaving,
        weights=np.r_[np.zeros(m), rest.weights[owner[may_leave]], np.zeros(n_levels)],
        budget=rest.outliers,
        seconds=seconds,
        max_nodes=max_nodes,
    )
    return None if found.x is None else np.flatnonzero(found.x[:m] > 0.5).tolist(), found.bound
