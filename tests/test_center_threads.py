"""Large k-center fits, whose loops and local search are shared among many tasks."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import bwca


@pytest.mark.parametrize(
    ("dims", "route", "effort", "busiest"),
    [(2, "coreset", 0.3, 9.6e8), (12, "set covers", 0.08, 3.6e8)],
)
def test_a_large_fit_is_shared_and_does_not_depend_on_the_threads(dims, route, effort, busiest):
    # The coreset and the near search stay on one thread, and at this size they are half the work.
    X = np.random.default_rng(0).random((17_000, dims))
    one, three = (
        bwca.KCenter(30, effort=effort, random_state=0, n_jobs=n_jobs).fit(X) for n_jobs in (1, 3)
    )
    assert one.stats_.route == route
    assert one.stats_.work == three.stats_.work
    assert one.stats_.critical_work < min(busiest, 0.65 * one.stats_.work)
    np.testing.assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    np.testing.assert_array_equal(one.certificate_.multipliers, three.certificate_.multipliers)

    # No 30 open balls of the certificate's radius hold all of its multipliers.
    multipliers, bound = one.certificate_.multipliers, one.certificate_.bound
    held = np.flatnonzero(multipliers)
    balls = np.concatenate(
        [(cdist(some, X[held]) < bound) @ multipliers[held] for some in np.array_split(X, 20)]
    )
    assert multipliers.min() >= 0
    assert np.sort(balls)[-30:].sum() < multipliers.sum()
    assert 0.7 * one.cost_ < bound <= one.cost_


def square():
    return np.random.default_rng(0).random((17_000, 2))


def grid():
    path = sparse.eye_array(130, k=1)
    links = sparse.csr_array(sparse.kronsum(path, path))
    links.eliminate_zeros()
    links.data = np.random.default_rng(0).lognormal(0, 0.5, links.nnz)
    return links + links.T


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (square, {"n_clusters": 20, "n_outliers": 170}),
        (square, {"n_clusters": None, "radius": 0.15}),
        (grid, {"n_clusters": 30, "metric": "graph"}),
    ],
    ids=["outliers", "radius", "graph"],
)
def test_other_fits_on_a_coreset_are_shared_too(make, options):
    one, three = (
        bwca.KCenter(**options, effort=0.3, random_state=0, n_jobs=n_jobs).fit(make())
        for n_jobs in (1, 3)
    )
    assert one.stats_.route == "coreset"
    assert one.stats_.critical_work < min(7e8, 0.65 * one.stats_.work)
    assert (one.stats_.work, one.lower_bound_) == (three.stats_.work, three.lower_bound_)
    np.testing.assert_array_equal(one.center_indices_, three.center_indices_)


def test_the_fewest_centers_do_not_depend_on_the_threads():
    # At this effort, searches of the radius follow the search for a cover.
    X = square()
    one, three = (
        bwca.KCenter(None, radius=0.15, effort=0.7, random_state=0, n_jobs=n_jobs).fit(X)
        for n_jobs in (1, 3)
    )
    assert one.stats_.work == three.stats_.work
    np.testing.assert_array_equal(one.center_indices_, three.center_indices_)
    assert cdist(X, one.cluster_centers_).min(axis=1).max() <= 0.15
