"""Plain solvers for size limits, and a check of everything that a plan promises."""

from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp


def cheapest_assignment(costs, demand, lowest, highest, replicas=1, weights=None, n_outliers=0):
    """The least total of `costs` by an integer programme, or infinity if there is no way."""
    n, k = costs.shape
    finite = np.isfinite(costs)
    unit = np.quantile(costs[finite & (costs > 0)], 0.1) if np.any(finite & (costs > 0)) else 1
    weights = np.ones(n) if weights is None else weights
    serve = sparse.hstack([sparse.kron(sparse.eye(n), np.ones((1, k))), replicas * sparse.eye(n)])
    load = sparse.hstack([sparse.kron([demand], sparse.eye(k)), sparse.coo_array((k, n))])
    found = milp(
        np.r_[np.where(finite, costs / unit, 0).ravel(), np.zeros(n)],
        integrality=1,
        bounds=Bounds(0, np.r_[finite.ravel(), (weights > 0) & (weights <= n_outliers)]),
        constraints=[
            LinearConstraint(serve, replicas, replicas),
            LinearConstraint(load, lowest, highest),
            LinearConstraint(np.r_[np.zeros(n * k), weights], 0, n_outliers),
        ],
        options={"mip_rel_gap": 0},
    )
    return np.inf if found.x is None else costs.ravel()[found.x[: n * k] > 0.5].sum()


def best_assignment(D, power, weights, demand, lowest, highest, replicas, n_outliers):
    """By dynamic programming over the loads and the outliers' weight, which are whole numbers."""
    n, k = D.shape
    states = {((0,) * k, 0): 0.0}
    for i in range(n):
        choices = [(None, 0.0)] if 0 < weights[i] <= n_outliers else []
        for own in map(list, combinations(range(k), replicas)):
            if np.isfinite(D[i, own]).all():
                paid = (
                    D[i, own].max() if power == np.inf else weights[i] * (D[i, own] ** power).sum()
                )
                choices.append((own, paid * (weights[i] > 0)))
        before, states = states, {}
        for (loads, spent), cost in before.items():
            for own, paid in choices:
                new = tuple(load + demand[i] * (j in (own or ())) for j, load in enumerate(loads))
                key = new, spent + weights[i] * (own is None)
                if key[1] <= n_outliers and all(map(float.__le__, map(float, new), highest)):
                    total = max(cost, paid) if power == np.inf else cost + paid
                    states[key] = min(states.get(key, np.inf), total)
    feasible = [c for (loads, _), c in states.items() if all(np.greater_equal(loads, lowest))]
    return min(feasible, default=np.inf)


def best_plan(D, k, fixed, free, *problem):
    """The optimum over every choice and order of centers. `problem` is as for `best_assignment`."""
    lowest, highest = problem[3:5]
    orders = combinations if len(set(zip(lowest, highest, strict=True))) == 1 else permutations
    return min(
        best_assignment(D[:, [*fixed, *new]], *problem) for new in orders(free, k - len(fixed))
    )


def checked_cost(clusters, D, power, weights, demand, lowest, highest, replicas, n_outliers):
    """The cost of each point's clusters, once they are seen to keep every limit."""
    clusters = np.reshape(clusters, (len(D), replicas))
    served = clusters[:, 0] >= 0
    assert ((clusters >= 0) == served[:, np.newaxis]).all()
    assert all(len(set(own)) == replicas for own in clusters[served])
    assert weights[~served].sum() <= n_outliers * (1 + 1e-9)
    loads = np.bincount(clusters[served].ravel(), np.repeat(demand[served], replicas), D.shape[1])
    assert (loads >= np.multiply(lowest, 1 - 1e-9)).all()
    assert (loads <= np.multiply(highest, 1 + 1e-9)).all()
    distances = np.take_along_axis(D, clusters, axis=1)
    assert np.isfinite(distances[served]).all()
    paying = served & (weights > 0)
    if power == np.inf:
        return distances[paying].max(initial=0)
    return weights[paying] @ (distances[paying] ** power).sum(axis=1)


def close(value):
    return pytest.approx(value, rel=1e-6, abs=0)
