"""The optimum of a tiny problem, by enumeration. A set of points is a bit mask."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np


@dataclass
class Problem:
    """Weights, demands and their limits are integers, so that every comparison is exact."""

    costs: np.ndarray  # points × sites, fixed sites first; inf where a pair is not allowed
    combine: np.ufunc  # np.add or np.maximum
    k: int | None  # None asks for the fewest centers at a finite cost
    n_fixed: int
    n_replicas: int
    weights: np.ndarray
    outlier_weight: int
    demands: np.ndarray
    limits: tuple | None  # least and greatest load: each one number, or one for each cluster
    # For k-means, whose new centers are means: the points' weights and squared distances.
    means: tuple | None = None


def optimum(problem):
    """The least cost, or inf if there is no plan."""
    if problem.k is None:
        counts = range(max(problem.n_fixed, problem.n_replicas), problem.costs.shape[1] + 1)
        return next((k for k in counts if optimum(replace(problem, k=k)) < np.inf), np.inf)
    if problem.limits is None and problem.means is None:
        return over_centers(problem)
    return over_assignments(problem)


@cache
def members(n):
    """Which of n points each set holds."""
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)


def over_sets(combine, values):
    """The sum or maximum of the rows of `values`, for each set of rows."""
    table = np.zeros((1, *values.shape[1:]), values.dtype)
    for row in values:
        table = np.concatenate([table, combine(table, row)])
    return table


@cache
def center_sets(n_sites, n_fixed, k):
    free = combinations(range(n_fixed, n_sites), k - n_fixed)
    return np.array([(*range(n_fixed), *sites) for sites in free])


def over_centers(p):
    """Tries all sets of centers and of outliers. Without limits, a point takes its nearest."""
    costs = np.sort(p.costs[:, center_sets(p.costs.shape[1], p.n_fixed, p.k)], axis=2)
    paid = p.combine.reduce(costs[:, :, : p.n_replicas], axis=2)
    if not p.outlier_weight:
        return p.combine.reduce(paid, axis=0).min()
    allowed = over_sets(np.add, p.weights) <= p.outlier_weight
    return over_sets(p.combine, paid)[allowed[::-1]].min()  # reversed, each set is its complement


@cache
def assignments(n, k, n_replicas, outliers):
    """Every assignment, as a column: the set in each of k clusters, then the set of outliers."""
    choices = [*combinations(range(k), n_replicas), *[(k,)] * outliers]
    joins = np.array([[cluster in choice for choice in choices] for cluster in range(k + 1)])
    sets = np.zeros((k + 1, 1), int)
    for point in range(n):
        sets = (sets[:, :, None] + joins[:, None] * 2**point).reshape(k + 1, -1)
    return sets


def over_assignments(p):
    """Tries all assignments, and gives the clusters of each their best distinct sites."""
    sets = assignments(len(p.costs), p.k, p.n_replicas, p.outlier_weight > 0)
    allowed = over_sets(np.add, p.weights)[sets[-1]] <= p.outlier_weight
    if p.limits is not None:
        loads = over_sets(np.add, p.demands)[sets[:-1]]
        least, greatest = (np.reshape(limit, (-1, 1)) for limit in p.limits)
        allowed &= ((least <= loads) & (loads <= greatest)).all(axis=0)
    sets = sets[:-1, allowed]

    at_site = over_sets(p.combine, p.costs).T
    fixed = np.zeros(sets.shape[1])
    for cluster in range(p.n_fixed):
        fixed = p.combine(fixed, at_site[cluster, sets[cluster]])
    free = sets[p.n_fixed :]
    if p.means is not None:
        return (fixed + scatter(*p.means)[free].sum(axis=0)).min(initial=np.inf)

    # best[placed] is the least cost with that set of clusters on the sites seen so far.
    best = np.full((2 ** len(free), len(fixed)), np.inf)
    best[0] = fixed
    for site in at_site[p.n_fixed :]:
        before = best.copy()
        for cluster, costs in enumerate(site[free]):
            placed = np.flatnonzero(members(len(free))[:, cluster])
            best[placed] = np.minimum(best[placed], p.combine(before[placed - 2**cluster], costs))
    return best[-1].min(initial=np.inf)


def scatter(weights, squares):
    """Each set's cost about its mean. Summed over pairs, so that nothing cancels."""
    W = members(len(weights)) * weights
    totals = W.sum(axis=1)
    return (W @ squares * W).sum(axis=1) / (2 * np.where(totals > 0, totals, 1))
