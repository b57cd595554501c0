"""Which negative values and asymmetries in a matrix count as rounding."""

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances

import bwca


def mostly_no_route(n, share, far, dtype, seed=0):
    """Symmetric, with a real distance between the first two points."""
    rng = np.random.default_rng(seed)
    D = rng.uniform(10, 20, (n, n))
    D = np.where(rng.random((n, n)) < share, far(rng, (n, n)), D)
    D[0, 1] = 10
    D = np.triu(D, 1)
    return (D + D.T).astype(dtype)


NO_ROUTE = {
    "99999": lambda rng, shape: 99_999,
    "1e9": lambda rng, shape: 1e9,
    "1e30": lambda rng, shape: 1e30,
    "sums": lambda rng, shape: 1e15 * rng.integers(1, 4, shape) + rng.uniform(0, 99, shape),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "share"), [(3, 1), (6, 0.6), (40, 0.9), (300, 1)])
@pytest.mark.parametrize("far", NO_ROUTE)
def test_no_route_numbers_excuse_nothing(far, n, share, dtype):
    D = mostly_no_route(n, share, NO_ROUTE[far], dtype)
    bwca.linkage(D, "single", "precomputed")
    D[0, 1] = 10.5
    with pytest.raises(ValueError, match="not symmetric"):
        bwca.linkage(D, "single", "precomputed")
    D[0, 1] = D[1, 0] = -0.5
    with pytest.raises(ValueError, match="negative"):
        bwca.KMedian(2, metric="precomputed").fit(D)
    with pytest.raises(ValueError, match="negative"):
        bwca.linkage(squareform(D), "single")


def test_a_no_route_number_need_be_neither_whole_nor_far_above_the_distances():
    D = np.full((7, 7), 999_999.9, np.float32)
    D[:4, :4] = [[0, 4, 7, 6], [4, 0, 6, 13], [18, 2, 0, 3], [18, 7, 12, 0]]
    D[4, 5] = D[5, 4] = 200
    np.fill_diagonal(D, 0)
    with pytest.raises(ValueError, match="not symmetric"):
        bwca.linkage(D, "single", "precomputed")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "n_distinct"), [(2, 2), (3, 3), (8, 2), (60, 30), (200, 200)])
def test_matrices_from_inner_products_are_accepted(n, n_distinct, dtype):
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(n_distinct, 30)).astype(dtype)
        X = X[np.arange(n) % n_distinct]
        unit, squares = X / np.linalg.norm(X, axis=1, keepdims=True), np.sum(X * X, axis=1)
        for D in (
            pairwise_distances(X),
            pairwise_distances(X, metric="cosine"),
            1 - unit @ unit.copy().T,
            squares[:, np.newaxis] - 2 * X @ X.T + squares,
        ):
            bwca.KMedian(1, metric="precomputed", method="resilient").fit(D)  # needs symmetry
