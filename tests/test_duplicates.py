"""Points that coincide are solved for once, which must change neither the optimum nor a bound."""

import numpy as np
import pytest

import bwca

MAKERS = [
    bwca.KCenter,
    bwca.KMedian,
    lambda k, **options: bwca.MaxCover(k, radius=0.2, **options),
]


def repeated_places(n_places, n):
    rng = np.random.default_rng(n_places)
    places = rng.random((n_places, 2))
    chosen = rng.integers(n_places, size=n)
    return places, np.bincount(chosen, minlength=n_places), places[chosen]


@pytest.mark.parametrize("make", MAKERS)
def test_copies_count_as_weight(make):
    places, counts, X = repeated_places(40, 20_000)
    model = make(8, random_state=0).fit(X)
    assert model.optimal_
    weighted = make(8, method="exact").fit(places, sample_weight=counts)
    assert model.cost_ == pytest.approx(weighted.cost_)


@pytest.mark.parametrize("make", MAKERS[:2])
def test_outliers_may_be_some_of_the_copies(make):
    *_, X = repeated_places(12, 60)
    table = np.linalg.norm(X[:, np.newaxis] - X, axis=2)
    expected = make(3, metric="precomputed", method="exact", n_outliers=7).fit(table)
    assert make(3, method="exact", n_outliers=7).fit(X).cost_ == pytest.approx(expected.cost_)


def test_many_points_and_few_candidates_have_a_tight_bound():
    rng = np.random.default_rng(0)
    X, sites = rng.random((40_000, 2)), rng.random((600, 2))
    model = bwca.KMedian(10, random_state=0).fit(X, candidates=sites)
    assert 0 <= model.gap_ < 0.02
