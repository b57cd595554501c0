"""Brute force for perturbation resilience, and instances that often have it.

D[v, c] is the cost of serving point v from center c.
"""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path


def closure(direct):
    return shortest_path(csgraph_from_dense(direct, null_value=np.inf))


def as_graph(D):
    tails, heads = np.nonzero(np.isfinite(D))
    return sparse.coo_array((D[tails, heads], (tails, heads)), shape=D.shape)


def clusters_of(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


def center_resilience(D, k):
    """The optimal radius, the clusters that are 2-resilient, and those that are strongly so.

    A perturbation can make any k centers within twice the radius optimal, and no others. They break
    a cluster if two lie in it, or if one could serve a point across its border.
    """
    plans = np.array(list(combinations(range(len(D)), k)))
    distances = D.T[plans]
    nearest = distances.min(axis=1)
    radii = nearest.max(axis=1)
    radius, rivals = radii.min(), radii <= 2 * radii.min()
    could_serve = distances[rivals] <= 2 * np.minimum(radius, nearest[rivals, np.newaxis])
    resilient = set()
    for cluster in clusters_of(distances[radii.argmin()].argmin(axis=0)):
        inside = np.isin(np.arange(len(D)), list(cluster))
        within = inside[plans[rivals]]
        crosses = could_serve & (within[..., np.newaxis] != inside)
        if within.sum(axis=1).max() == 1 and not crosses.any():
            resilient.add(cluster)
    safe = set().union(*resilient)
    strong = {c for c in resilient if safe >= set(np.nonzero(D[:, list(c)] <= radius)[0])}
    return radius, resilient, strong


def grouped_distances(rng, symmetric):
    """Shortest paths among a few groups, some tight and some not, with a few links between them."""
    k, n = int(rng.integers(2, 5)), int(rng.integers(7, 13))
    groups = np.r_[:k, rng.integers(0, k, n - k)]
    loose = (rng.random(k) < 0.4)[groups]
    same = (groups[:, np.newaxis] == groups) | (loose[:, np.newaxis] & loose)
    direct = np.where(same & (rng.random((n, n)) < 0.5), rng.integers(3, 25, (n, n)), 100.0)
    direct[np.arange(n), groups] = rng.integers(4, 11, n)
    bridges = rng.random((n, n)) < 0.025
    direct[bridges] = rng.integers(5, 30, bridges.sum())
    order = rng.permutation(n)
    direct = direct[order][:, order]
    return closure(np.minimum(direct, direct.T) if symmetric else direct), k


def wild_matrix(rng, symmetric):
    """Ties, zeros, infinities and sometimes a positive diagonal; and weights, some of them 0."""
    n = int(rng.integers(1, 9))
    D = rng.integers(0, 12, (n, n)) ** 2 * 1.0
    D[rng.random((n, n)) < rng.choice([0, 0.3, 0.7])] = np.inf
    if symmetric:
        D = np.triu(D) + np.triu(D, 1).T
    np.fill_diagonal(D, rng.integers(0, 9, n) * (rng.random() < 0.2))
    weights = np.r_[1, rng.integers(rng.integers(0, 2), 3, n - 1)]
    return D, int(rng.integers(1, n + 1)), weights


def far_blobs(rng, sizes, dims=2):
    """Unit cubes so far apart that they are the optimal clusters under any 2-perturbation."""
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.random((len(labels), dims))
    X[:, 0] += 20 * len(labels) * dims * labels
    return X, labels
