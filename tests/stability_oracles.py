"""Brute force for `bwca.stability`, and checks of its witnesses.

D[v, c] is the cost of serving point v from site c. A plan is k sites, and a site for each point.
"""

from itertools import combinations, product

import numpy as np
import pytest

from oracles import best_cost, pairwise
from resilience_oracles import grouped_distances


def small_instance(rng, kind):
    """A matrix with at most 8 rows, and k. Most kinds are full of ties."""
    n, k = int(rng.integers(4, 9)), int(rng.integers(2, 4))
    groups = np.r_[:k, rng.integers(0, k, n - k)]
    if kind == "plane":
        X = rng.uniform(0, 8, (k, 2))[groups] + rng.normal(size=(n, 2))
        return pairwise(X, X, "euclidean"), k
    if kind == "grid":  # with duplicates
        X = rng.integers(0, 10, (k, 2))[groups] + rng.integers(0, 3, (n, 2))
        return pairwise(X, X, "manhattan"), k
    if kind == "one-way":
        return grouped_distances(rng, symmetric=False)[0][:n, :n], k
    sites = np.r_[:k, rng.integers(0, k, rng.integers(0, 4))] if kind == "sites" else groups
    near = groups[:, np.newaxis] == sites
    D = rng.integers(2, 9, near.shape) + ~near * rng.integers(0, 14, near.shape) * 1.0
    D[~near & (rng.random(near.shape) < 0.1)] = np.inf
    if kind == "asymmetric":
        np.fill_diagonal(D, 0)
    return D, k


KINDS = ["plane", "grid", "one-way", "asymmetric", "sites"]


def is_symmetric(D):
    return np.array_equal(D, D.T) and not D.diagonal().any()


def plans(D, k, fixed):
    free = [site for site in range(D.shape[1]) if site not in fixed]
    return np.array([[*fixed, *new] for new in combinations(free, k - len(fixed))])


def costs_of(D, sets, weights, power):
    paid = D.T[sets].min(axis=1)[:, weights > 0]
    return paid.max(axis=1) if power == np.inf else paid**power @ weights[weights > 0]


def optimal_assignments(D, k, factor, power, weights, fixed=()):
    """Every assignment that some perturbation makes optimal.

    The one that favours it most grows every distance in full, except those that it uses. For a sum
    those stay. For a radius they grow until they would change the assignment or its radius.
    """
    sets, rows = plans(D, k, fixed), np.flatnonzero(weights)
    totals = costs_of(D, sets, weights, power)
    most = totals.min() * (factor if power == np.inf else factor**power)
    for centers in sets[totals <= most * (1 + 1e-12)]:
        nearest = D[:, centers].min(axis=1)
        for used in product(
            *(centers[D[v, centers] <= factor * nearest[v] * (1 + 1e-12)] for v in rows)
        ):
            used = np.array(used)
            paid = D[rows, used]
            if power == np.inf:
                paid = np.maximum(paid, np.minimum(factor * nearest[rows], paid.max()))
            grown = factor * D
            grown[rows, used] = paid
            if is_symmetric(D):
                grown[used, rows] = paid
            cost = paid.max() if power == np.inf else weights[rows] @ paid**power
            if cost <= costs_of(grown, sets, weights, power).min() * (1 + 1e-12):
                yield used


def difference(inside, used, weights, k):
    """The least weight by which some center's points differ from a cluster."""
    idle = [-1][: k - len(set(used))]
    return min(weights[inside != (used == site)].sum() for site in [*set(used), *idle])


def assert_witness(report, model, D, cluster, weights):
    """It is a perturbation, its plan is optimal by brute force, and that plan lacks the cluster."""
    witness, rows = report.witness(cluster), np.flatnonzero(weights)
    grown, power = witness.distances, getattr(model, "power", np.inf)
    assert witness.factor == report.refuted[cluster]
    assert np.all((D * (1 - 1e-14) <= grown) & (grown <= witness.factor * D * (1 + 1e-14)))
    assert is_symmetric(grown) or not is_symmetric(D)
    assert len(set(witness.centers)) == model.n_clusters
    used = witness.centers[witness.labels[rows]]
    paid = grown[rows, used]
    np.testing.assert_allclose(paid, grown[rows][:, witness.centers].min(axis=1), rtol=1e-11)
    cost = paid.max() if power == np.inf else weights[rows] @ paid**power
    best = best_cost(
        grown, model.n_clusters, power, weights, witness.candidates, witness.fixed_centers
    )
    assert cost == pytest.approx(best, rel=1e-11) == pytest.approx(witness.cost, rel=1e-11)
    inside = model.labels_[rows] == cluster
    assert (
        difference(inside, used, weights[rows], model.n_clusters) > report.epsilon * weights.sum()
    )
