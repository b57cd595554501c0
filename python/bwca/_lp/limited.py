"""Integer programmes under size limits, for what the core's search leaves open."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bwca import _core
from bwca._lp.budget import Cut, extended_cover, solve_within_budget

# What `auto` spends on finding any plan without a time limit. It is counted, so it repeats.
_MOST_PAIRS = 200_000
_NODES_TIMES_PAIRS = 20_000_000
# Larger coefficients would drown a load of 1 in the solver's tolerances.
_LARGEST_DEMAND = 100_000


def finish(search: _core.limited.Search, exactly: bool) -> _core.center.CenterClustering:
    """Ask once for any plan if there is none, or go on until the plan is proven optimal."""
    while (exactly or not search.has_plan) and (rest := search.remainder()) is not None:
        max_nodes = None
        if not exactly and search.seconds_left == math.inf:
            if len(rest.rows) > _MOST_PAIRS:
                break
            max_nodes = _NODES_TIMES_PAIRS // (len(rest.rows) + 1000)
        if not search.accept(*solve_remainder(rest, search.seconds_left, max_nodes)):
            break
    return search.result()


def find_packing(
    source: _core.Source,
    centers: NDArray[np.int64],
    service: _core.ServiceOptions,
    max_distance: float,
) -> _core.Assignment:
    siting = _core.SitingOptions(service, len(centers), centers[:0], centers, False)
    options = _core.median.MedianOptions(siting, "auto", 1, 1, max_distance)
    return finish(_core.limited.Search(source, options, True), exactly=False)


def solve_remainder(
    rest: _core.limited.Remainder, seconds: float, max_nodes: int | None = None
) -> tuple[_core.limited.Answer | None, float]:
    """The best solution found, and a bound.

    Clusters with the same limits are one kind, so that the solver need not tell them apart. There
    is a variable for each pair, for each opening of a column as a kind, and for each outlier.
    """
    rows, columns, demands, weights = rest.rows, rest.columns, rest.demands, rest.weights
    n, m, n_pairs, n_fixed = len(demands), rest.n_columns, len(rows), rest.n_fixed
    owners = np.minimum(np.arange(len(rest.lowest)), n_fixed)  # each fixed cluster is a kind
    kinds, kind_of, counts = np.unique(
        np.c_[owners, rest.lowest, rest.highest], axis=0, return_inverse=True, return_counts=True
    )
    opened, kind = np.nonzero(np.minimum(np.arange(m), n_fixed)[:, np.newaxis] == kinds[:, 0])
    leaving = np.flatnonzero(weights <= rest.outliers)

    def entries(values: object, at_rows: NDArray[np.int64], height: int) -> sparse.csr_array:
        """One entry in each variable's column."""
        size = len(at_rows)
        data = np.broadcast_to(np.asarray(values, np.float64), size)
        return sparse.csr_array((data, (at_rows, np.arange(size))), (height, size))

    def load_cuts(x: NDArray[np.bool_]) -> Iterator[Cut]:
        """Against a set of rows that is too heavy or too light for its kind, at any column."""
        for opening in np.flatnonzero(x[n_pairs : n_pairs + len(opened)]):
            own = np.isin(np.arange(n), rows[x[:n_pairs] & (columns == opened[opening])])
            _, least, most = kinds[kind[opening]]
            too_heavy = extended_cover(demands, own, most)
            too_light = extended_cover(demands, ~own, demands.sum() - least)
            for cover, sign in (too_heavy, 1), (too_light, -1):
                if cover is None:
                    continue
                members, n_fitting = cover
                size = int(members.sum())
                blocks = [
                    entries(sign * members[rows], columns, m),
                    entries((size - n_fitting) * (kind == kind[opening]), opened, m),
                    sparse.csr_array((m, len(leaving))),
                ]
                yield sparse.hstack(blocks), size if sign > 0 else 0

    # Large demands are rounded, each way, so that every true solution remains.
    unit = max(1, -(-int(demands.max()) // _LARGEST_DEMAND))
    loads_down, loads_up = (
        entries(d[rows], columns, m) for d in (demands // unit, -(-demands // unit))
    )
    lowest, highest = -(-kinds[kind, 1] // unit), kinds[kind, 2] // unit
    is_open = entries(1, opened, m)
    constraints: list[Any] = [
        ([entries(1, rows, n), None, entries(rest.replicas, leaving, n)], *[rest.replicas] * 2),
        ([sparse.eye_array(n_pairs), -is_open[columns], None], -np.inf, 0),
        ([loads_up, entries(-lowest, opened, m), None], 0, np.inf),
        ([loads_down, entries(-highest, opened, m), None], -np.inf, 0),
        ([None, is_open, None], 0, 1),
        ([None, entries(1, kind, len(kinds)), None], counts, counts),
    ]
    heights = [n, n_pairs, m, m, m, len(kinds)]
    lower, upper = (
        np.concatenate(
            [np.broadcast_to(c[end], h) for c, h in zip(constraints, heights, strict=True)]
        )
        for end in (1, 2)
    )
    # Once the columns are chosen, a flow places equal points whole.
    is_flow = np.ptp(demands) == 0 and len(leaving) == 0
    n_others = len(opened) + len(leaving)
    found = solve_within_budget(
        np.r_[rest.costs, np.zeros(n_others)],
        sparse.block_array([blocks for blocks, *_ in constraints]),
        lower,
        upper,
        integer=np.r_[np.full(n_pairs, not is_flow), np.ones(n_others, bool)],
        weights=np.r_[np.zeros(n_pairs + len(opened)), weights[leaving]],
        budget=rest.outliers,
        seconds=seconds,
        max_nodes=max_nodes,
        further_cuts=(lambda x: ()) if is_flow else load_cuts,
    )
    if found.x is None:
        return None, found.bound
    taken, chosen = np.split(found.x[: n_pairs + len(opened)] > 0.5, [n_pairs])
    centers = np.empty(len(kind_of), np.int64)
    centers[np.argsort(kind_of.ravel(), kind="stable")] = opened[chosen][np.argsort(kind[chosen])]
    cluster_at = np.full(m, -1)
    cluster_at[centers] = np.arange(len(centers))
    clusters = np.full((n, rest.replicas), -1)
    if not is_flow:
        order = np.argsort(rows[taken], kind="stable")
        clusters[np.unique(rows[taken])] = cluster_at[columns[taken][order]].reshape(
            -1, rest.replicas
        )
    return _core.limited.Answer(centers.tolist(), clusters.ravel().tolist()), found.bound
