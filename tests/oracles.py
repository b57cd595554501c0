"""Plain twins and brute force, for comparison with the real thing."""

import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

POINT_METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "haversine"]


def data_file(name):
    """A file of the public benchmark data; skips the test without it."""
    if not os.environ.get("BWCA_DATA"):
        pytest.skip("BWCA_DATA is not set")
    return Path(os.environ["BWCA_DATA"]) / name


def line(*values):
    return np.array(values, dtype=float)[:, np.newaxis]


def pairwise(X, Y, metric):
    X, Y = np.asarray(X, dtype=float), np.asarray(Y, dtype=float)
    if metric == "haversine":
        return 6371.0088 * haversine_distances(np.radians(X), np.radians(Y))
    return np.maximum(cdist(X, Y, {"manhattan": "cityblock"}.get(metric, metric)), 0)


def random_points(rng, n, dims, metric="euclidean", dtype=np.float64):
    if metric == "haversine":
        return (rng.uniform(-1, 1, (n, 2)) * [90, 180]).astype(dtype)
    return (rng.normal(size=(n, dims)) + 3 * rng.integers(0, 2, (n, 1))).astype(dtype)


def random_graph(rng, n, links_per_node=3, connected=True):
    """Whole lengths from 0 up, with parallel links; and its table of shortest paths."""
    tails, heads = rng.integers(0, n, (2, n * links_per_node))
    if connected:
        tails, heads = np.r_[tails, :n], np.r_[heads, 1:n, 0]
    lengths = rng.integers(0, 10, len(tails)).astype(float)
    direct = np.full((n, n), np.inf)
    np.minimum.at(direct, (tails, heads), lengths)
    table = shortest_path(sparse.csgraph.csgraph_from_dense(direct, null_value=np.inf))
    return sparse.coo_array((lengths, (tails, heads)), shape=(n, n)), table


def plan_cost(distances, weights, power, n_outliers=0):
    """The least cost over every choice of outliers. An infinite power means the radius."""
    counted = np.flatnonzero(weights > 0)
    most = min(len(counted), int(n_outliers / weights[counted].min() + 1e-9))
    best = np.inf
    for size in range(most + 1):
        for left_out in map(list, combinations(range(len(counted)), size)):
            if weights[counted[left_out]].sum() <= n_outliers * (1 + 1e-12):
                kept = np.delete(counted, left_out)
                if power == np.inf:
                    best = min(best, distances[kept].max(initial=0))
                else:
                    best = min(best, weights[kept] @ distances[kept] ** power)
    return best


def best_cost(D, k, power, weights=None, candidates=None, fixed=(), n_outliers=0):
    """The optimum over all sets of k columns of D."""
    weights = np.ones(len(D)) if weights is None else np.asarray(weights, dtype=float)
    free = sorted(set(range(D.shape[1]) if candidates is None else candidates) - set(fixed))
    return min(
        plan_cost(D[:, [*fixed, *chosen]].min(axis=1), weights, power, n_outliers)
        for chosen in combinations(free, k - len(fixed))
    )
