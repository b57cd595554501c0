"""KMedian and MaxCover against brute force, on awkward inputs and with every mix of options."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

import bwca
from awkward_inputs import KINDS, TRIALS, random_case, random_k

pytestmark = pytest.mark.filterwarnings("ignore:there are fewer distinct locations")

# Only these tables have the very bits of the library's own distances.
EXACT_TABLES = ("graph", "matrix", "tied matrix")


def random_threshold(rng, case, kind):
    """One of the distances, so that ties with it are met."""
    some = np.sort(np.r_[0, case.table[case.table < np.inf]])
    return some[int(len(some) * rng.random() ** 0.5)] * (1 + 1e-7 * (kind not in EXACT_TABLES))


def nearest_by_plan(case, k):
    """Points × plans."""
    plans = [[*case.fixed, *new] for new in combinations(case.free, k - len(case.fixed))]
    return case.table[:, plans].min(axis=2)


def least_cost(case, distances, power, max_distance=np.inf):
    """Over the columns of `distances` and every set of outliers."""
    counted = case.weights > 0
    weights, distances = case.weights[counted], distances[counted]
    choices = product([True, False], repeat=len(weights) if case.n_outliers else 1)
    served = np.array(list(choices)) & np.ones(len(weights), bool)
    served = served[~served @ weights <= case.n_outliers * (1 + 1e-12)]
    too_far = np.isinf(distances) | (distances > max_distance)
    costs = served @ (weights[:, np.newaxis] * np.where(too_far, 0, distances) ** power)
    return costs[~(served @ too_far)].min(initial=np.inf)


def check_cost(case, model, power):
    served = (model.labels_ >= 0) & (case.weights > 0)
    assert case.weights[model.labels_ < 0].sum() <= case.n_outliers * (1 + 1e-11)
    paid = case.weights[served] @ model.distances_[served] ** power
    assert model.cost_ == pytest.approx(paid, rel=1e-11, abs=0)
    if not case.are_points:
        assert set(model.new_center_indices_) <= set(case.free)
        distances = case.table[:, model.center_indices_].min(axis=1)
        np.testing.assert_allclose(model.distances_[served], distances[served], rtol=1e-12)


def check_bound(model, best):
    # Plans this small are optimal, so any bound that was cut down to the cost would pass the first
    # test. One that was proven keeps its margin for rounding.
    assert model.lower_bound_ <= best
    assert model.lower_bound_ <= model.cost_ * (1 - 1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_the_least_cost(kind):
    rng = np.random.default_rng([KINDS.index(kind), TRIALS])
    slack = 1e-12 if kind != "points" else 1e-7  # the oracle's cosines and arcs are the less exact
    for _ in range(TRIALS):
        case = random_case(rng, kind)
        k, power = random_k(rng, case), rng.choice([1, 1, 2, 3.5])
        limit = random_threshold(rng, case, kind) if rng.random() < 0.3 else np.inf
        best = least_cost(case, nearest_by_plan(case, k), power, limit)
        nearest = case.table[case.weights > 0][:, case.fixed + case.free].min()
        for method in ("auto", "exact"):
            options = {
                "method": method,
                "power": power,
                "max_distance": limit if limit < np.inf else None,
            }
            if best == np.inf or nearest == np.inf or nearest > limit:
                with pytest.raises(bwca.UnreachableError):
                    case.fit(bwca.KMedian, k, **options)
                continue
            model = case.fit(bwca.KMedian, k, **options)
            check_cost(case, model, power)
            assert (
                model.distances_[(model.labels_ >= 0) & (case.weights > 0)].max(initial=0) <= limit
            )
            check_bound(model, best * (1 + slack))
            assert best * (1 - slack) <= model.cost_ <= best * 1.05 + 1e-300
            assert model.optimal_ or method == "auto"


@pytest.mark.parametrize("kind", KINDS)
def test_the_least_weight_beyond_a_radius(kind):
    rng = np.random.default_rng([10 + KINDS.index(kind), TRIALS])
    for _ in range(TRIALS):
        case = replace(random_case(rng, kind), n_outliers=0)
        k, radius = random_k(rng, case), random_threshold(rng, case, kind) * rng.choice([0.25, 1])
        if np.isinf(case.table[case.weights > 0][:, case.fixed + case.free]).all():
            continue
        best = (case.weights @ (nearest_by_plan(case, k) > radius)).min()
        for method in ("auto", "exact"):
            model = case.fit(bwca.MaxCover, k, radius=radius, method=method)
            assert model.cost_ == pytest.approx(case.weights[~model.covered_].sum(), rel=1e-12)
            check_bound(model, best * (1 + 1e-12))
            assert best * (1 - 1e-12) <= model.cost_ <= best * 1.05
            assert model.optimal_ or method == "auto"


@pytest.mark.parametrize("swap_size", [1, 2, 3])
@pytest.mark.parametrize("kind", ["graph", "matrix", "tied matrix"])
def test_no_exchange_improves_on_swap_search(kind, swap_size):
    rng = np.random.default_rng([20 + KINDS.index(kind), swap_size, TRIALS])
    for _ in range(TRIALS // 2):
        case = replace(random_case(rng, kind), n_outliers=0)
        k, power = random_k(rng, case), rng.choice([1, 2])
        if least_cost(case, nearest_by_plan(case, k), power) == np.inf:
            continue
        model = case.fit(bwca.KMedian, k, method="swap", power=power, swap_size=swap_size)
        check_cost(case, model, power)
        assert model.lower_bound_ is None
        chosen = set(model.new_center_indices_)
        is_near = [
            len(chosen - set(new)) <= swap_size for new in combinations(case.free, len(chosen))
        ]
        rival = least_cost(case, nearest_by_plan(case, k)[:, is_near], power)
        assert model.cost_ <= rival * (1 + 1e-9)


@pytest.mark.parametrize("swap_size", [1, 2])
def test_swap_search_keeps_its_ratio_on_metrics(swap_size):
    rng = np.random.default_rng(swap_size)
    for _ in range(TRIALS):
        X = rng.integers(0, 6, (14, 2))
        table = np.abs(X[:, np.newaxis] - X).sum(axis=2)
        best = table[:, list(combinations(range(14), 4))].min(axis=2).sum(axis=0).min()
        model = bwca.KMedian(4, metric="manhattan", method="swap", swap_size=swap_size)
        assert best <= model.set_params(random_state=0).fit(X).cost_ <= (3 + 2 / swap_size) * best
