"""The bound from a summary, against the optimum of all the points."""

from itertools import combinations, product

import numpy as np
import pytest

import bwca
from bwca.distributed import _fit, fit, fit_stable
from limit_oracles import best_plan
from oracles import best_cost, line, pairwise, random_points

METRICS = ["euclidean", "manhattan", "chebyshev", "haversine"]


@pytest.fixture
def bounds(monkeypatch):
    """Those of the fits, before they meet any plan's cost."""
    found, lower_bound = [], _fit.lower_bound

    def spy(job, union, free):
        assert len(union.rows) < sum(count.n for count in job.counts)
        found.append(lower_bound(job, union, free))
        return found[-1]

    monkeypatch.setattr(_fit, "lower_bound", spy)
    return found


def huddles(rng, n, metric):
    """Tight groups, so that a few stand-ins lose little and the bound is not 0."""
    places = 3 * random_points(rng, 6, 2)
    X = places[rng.integers(6, size=n)] + rng.choice([0.01, 0.3]) * rng.normal(size=(n, 2))
    return np.round(X, 1) if metric == "manhattan" else X


@pytest.mark.parametrize("power", [1, 2.5, np.inf])
def test_no_plan_beats_the_bound(bounds, power):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        metric, n_new, n_fixed, n = METRICS[seed % 4], 1 + seed % 2, seed % 3 // 2, 20
        X, fixed = huddles(rng, n, metric), 4 * rng.normal(size=(n_fixed, 2))
        weights = [np.ones(n), rng.uniform(0.5, 2, n), rng.integers(0, 3, n) * 1.0][seed % 5 % 3]
        z = rng.choice([0, 1, 1.5])
        options = {"metric": metric, "fixed_centers": fixed, "n_outliers": z, "random_state": seed}
        model = bwca.KCenter(method="greedy" if z == 0 else "auto")
        model = model if power == np.inf else bwca.KMedian(power=power)
        model.set_params(n_clusters=n_new + n_fixed, **options)
        fit(model, np.split(X, 2), sample_weight=np.split(weights, 2), summary_size=10, n_rounds=0)
        D = pairwise(X, np.r_[X, fixed], metric)
        best = best_cost(D, n_new + n_fixed, power, weights, range(n), range(n, n + n_fixed), z)
        assert (bounds[-1] or 0) <= best, seed
    assert np.count_nonzero(bounds) > 20


@pytest.mark.parametrize("power", [1, np.inf])
def test_no_plan_with_replicas_and_limits_beats_the_bound(bounds, power):
    for seed in range(6):
        X, ones, z = huddles(np.random.default_rng(seed), 9, "euclidean"), np.ones(9), seed % 2
        make = bwca.KMedian if power == 1 else bwca.KCenter
        model = make(3, n_replicas=2, size_max=6, n_outliers=z, random_state=0)
        fit(model, [X], summary_size=7, n_rounds=0)
        problem = power, ones, ones, [0] * 3, [6] * 3, 2, z
        assert bounds[-1] <= best_plan(pairwise(X, X, "euclidean"), 3, [], range(9), *problem)
    assert np.count_nonzero(bounds) > 2


def test_no_partition_beats_the_bound_of_k_means(bounds):
    def scatter(points, weights):
        mean = np.average(points, 0, weights) if len(points) else 0
        return weights @ np.square(points - mean).sum(axis=1)

    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, weights, z = np.sort(huddles(rng, 16, "")[:, :1], 0), rng.uniform(1, 1.9, 16), seed % 2
        model = bwca.KMeans(2, bound=True, n_outliers=1.9 * z, max_iter=1, random_state=0)
        fit(model, [X], sample_weight=[weights], summary_size=9, n_rounds=0)
        # On a line, the best clusters are intervals.
        kept = (
            np.split(list(rows), [cut])
            for rows in combinations(range(16), 16 - z)
            for cut in range(16)
        )
        assert bounds[-1] <= min(sum(scatter(X[own], weights[own]) for own in two) for two in kept)
    assert np.count_nonzero(bounds) > 6


def corners_and_middle():
    """Each corner is 2 from every other, and 1 from the middle, which has no weight."""
    X = np.r_[list(product([-1.0, 1], repeat=11)), np.zeros((9, 11))]
    return bwca.KMedian(1, metric="chebyshev"), X, np.abs(X[:, 0]), 2048, 2048


ENDS = line(*[-1, 1] * 20)
TIGHT = {
    "median": corners_and_middle(),
    "means": (
        bwca.KMeans(1, bound=True),
        ENDS + 1e-6 * line(*range(40)),
        None,
        20,
        40 * (1 + 2e-6),
    ),
    "center, halved": (bwca.KCenter(1), np.r_[ENDS, [[0]]], np.r_[[1] * 40, 0], 2, 1),
    "center, moved": (bwca.KCenter(1), np.r_[ENDS, [[0.4]]], None, 2, 1.4),
    "center, outliers": (bwca.KCenter(1, n_outliers=1), np.r_[ENDS, [[9]]], None, 2, 2),
}


@pytest.mark.parametrize(("model", "X", "weights", "size", "best"), TIGHT.values(), ids=TIGHT)
def test_the_bound_can_be_all_but_tight(bounds, model, X, weights, size, best):
    fit(model.set_params(random_state=0), X, sample_weight=weights, summary_size=size, n_rounds=0)
    assert best * (1 - 6e-4) < bounds[-1] <= best


def test_a_bound_above_the_cost_is_an_error(monkeypatch):
    monkeypatch.setattr(_fit, "lower_bound", lambda *_: 2.002)
    with pytest.raises(AssertionError, match="above the cost"):
        fit(bwca.KCenter(1), ENDS, summary_size=2)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine"])
def test_without_the_triangle_inequality_only_all_the_points_give_a_bound(metric):
    X = random_points(np.random.default_rng(0), 20, 2)
    few, whole = (fit(bwca.KMedian(2, metric=metric), X, summary_size=size) for size in (19, 20))
    assert (few.lower_bound_, few.status_, whole.status_) == (None, "feasible", "optimal")
    assert whole.lower_bound_ == pytest.approx(best_cost(pairwise(X, X, metric), 2, 1))


def test_the_status_is_not_that_of_an_earlier_fit():
    X = random_points(np.random.default_rng(0), 60, 2)
    model = bwca.KMedian(2, random_state=0).fit(X[:8])
    assert model.status_ == "optimal"
    assert fit(model, X, summary_size=20).status_ == fit_stable(model, X).status_ == "feasible"


def test_a_cost_that_underflows_gets_no_bound():
    with pytest.raises(ValueError, match="underflows"):
        fit(bwca.KMeans(2, bound=True), 1e-170 * line(*range(9)), summary_size=2)
