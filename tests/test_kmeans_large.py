"""The routes of k-means that only larger inputs take."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import bwca

# Thousands of short parallel steps crawl where tests share the cores.
KMeans = partial(bwca.KMeans, random_state=0, n_jobs=1)


def cloud(kind, n, dims):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, dims))
    if kind == "blobs":
        X += 4 * rng.normal(size=(9, dims))[rng.integers(9, size=n)]
    elif kind == "far blobs":
        X += 1e7 * rng.normal(size=(9, dims))[rng.integers(9, size=n)]
    elif kind == "ties":
        X = (X > 1).astype(float)
    elif kind == "duplicates":
        X = X[rng.geometric(0.004, n) % n]
    elif kind == "outliers":
        X[::500] *= 1e9
        X[:, 3] = 5
    return X


KINDS = ["noise", "blobs", "far blobs", "ties", "duplicates", "outliers"]


def own(table, labels):
    return table[np.arange(len(labels)), labels]


@pytest.mark.parametrize(("kind", "max_iter"), [("noise", 12), *((kind, 300) for kind in KINDS)])
def test_points_end_at_their_nearest_center_after_rounds_that_guess(kind, max_iter):
    X = cloud(kind, 12_000, 200)
    weights = np.random.default_rng(1).lognormal(size=len(X))
    model = KMeans(250, max_iter=max_iter, tol=0).fit(X, sample_weight=weights)
    squares = cdist(X[:1500], model.cluster_centers_, "sqeuclidean")
    assert (own(squares, model.labels_[:1500]) <= squares.min(axis=1) * (1 + 1e-12)).all()
    if max_iter == 300:
        for j in np.unique(model.labels_):
            mean = np.average(X[model.labels_ == j], axis=0, weights=weights[model.labels_ == j])
            np.testing.assert_allclose(model.cluster_centers_[j], mean, rtol=1e-9, atol=1e-7)


def assert_optimal_for_its_centers(model, X, lowest, highest):
    """By Floyd and Warshall: no cycle of moves, and no chain that the limits allow, saves."""
    k = model.n_clusters
    sizes = np.bincount(model.labels_, minlength=k)
    assert (sizes >= lowest).all()
    assert (sizes <= highest).all()
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    paid = own(squares, model.labels_)
    np.testing.assert_allclose(model.inertia_, paid.sum(), rtol=1e-9)
    moves = np.full((k + 1, k + 1), np.inf)
    np.minimum.at(moves[:k, :k], model.labels_, squares - paid[:, None] + 1e-11 * paid.sum())
    moves[:k, k] = np.where(sizes < highest, 0, np.inf)
    moves[k, :k] = np.where(sizes > lowest, 0, np.inf)
    for via in range(k + 1):
        moves = np.minimum(moves, moves[:, via, None] + moves[via])
    assert moves.diagonal().min() >= 0


@pytest.mark.parametrize(
    ("kind", "lowest", "highest"),
    [
        *((kind, 37, 42) for kind in KINDS),
        *((kind, 40, 40) for kind in ("noise", "blobs", "duplicates")),
        *((kind, 5, 90) for kind in ("blobs", "ties")),
    ],
)
def test_many_clusters_meet_their_limits_at_least_cost(kind, lowest, highest):
    X = cloud(kind, 8000, 104)
    model = KMeans(200, size_min=lowest, size_max=highest, max_iter=5).fit(X)
    assert model.stats_.route == "lloyd with auctions and flows"
    assert_optimal_for_its_centers(model, X, lowest, highest)


@pytest.mark.parametrize("kind", ["blobs", "duplicates"])
def test_many_small_clusters_are_equal_at_least_cost(kind):
    X = cloud(kind, 4000, 104)
    model = KMeans(400, balance=0, max_iter=5).fit(X)
    assert model.stats_.route == "lloyd with auctions and flows"
    assert_optimal_for_its_centers(model, X, 10, 10)


def test_unequal_weights_among_wild_points_need_no_thorough_search():
    """The costs span so many powers of ten that penalties on the limits settle too slowly."""
    rng = np.random.default_rng(1)
    X, weights = rng.standard_cauchy((4000, 104)), rng.integers(0, 3, 4000)
    model = bwca.KMeans(400, balance=0.2, n_init=1, max_iter=1, random_state=0)
    loads = np.bincount(model.fit(X, sample_weight=weights).labels_, weights, 400)
    assert 0.8 * loads.mean() <= loads.min() <= loads.max() <= 1.2 * loads.mean()
    assert model.stats_.work < 3e8  # what one thorough search is charged


def test_auctions_keep_fixed_centers_and_each_clusters_own_limits():
    X = cloud("blobs", 8000, 104)
    highest = np.tile([30, 60], 100)
    model = KMeans(200, size_max=highest, fixed_centers=X[:3], max_iter=4)
    model.fit(X)
    assert model.stats_.route == "lloyd with auctions and flows"
    assert model.n_iter_ == 4
    np.testing.assert_array_equal(model.cluster_centers_[:3], X[:3])
    assert_optimal_for_its_centers(model, X, 0, highest)


def test_loose_enough_limits_cut_no_blob():
    X = cloud("blobs", 8000, 104)
    model = KMeans(200, balance=0.1).fit(X)
    assert model.inertia_ < X.size  # a center for each of the nine blobs would cost that


@pytest.mark.parametrize("options", [{}, {"balance": 0.05}, {"balance": 0.05, "metric": "cosine"}])
def test_threads_change_no_bit(options):
    X = cloud("noise", 12_000, 200).astype(np.float32)
    one, three = (KMeans(250, max_iter=12, n_jobs=n_jobs, **options).fit(X) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    np.testing.assert_array_equal(one.labels_, three.labels_)
