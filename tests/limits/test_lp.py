"""`method="lp"` has the linear programme's bound and keeps the theorem, and `exact` ends."""

import math

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import bwca
from limit_oracles import best_plan, close
from oracles import pairwise

RATIOS = {1: 11, 2: 95, np.inf: 5}


def whole_programme(costs, k, lowest, highest, p):
    """With every pair at once. An infinite cost forbids its pair."""
    n, one = len(costs), sparse.eye(len(costs))
    loads, finite = sparse.kron(np.ones((1, n)), one), np.isfinite(costs).ravel()
    blocks = [[sparse.eye(n * n), -loads.T], [loads, -highest * one], [-loads, lowest * one]]
    found = linprog(
        np.r_[np.where(finite, costs.ravel(), 0), np.zeros(n)],
        sparse.block_array([*blocks, [None, sparse.coo_array(np.ones((1, n)))]]),
        np.r_[np.zeros(n * n + 2 * n), k],
        sparse.hstack([sparse.kron(one, np.ones((1, n))), sparse.coo_array((n, n))]),
        np.full(n, p),
        np.c_[np.zeros(n * n + n), np.r_[finite, np.ones(n)]],
    )
    return found.fun if found.status == 0 else np.inf


@pytest.mark.parametrize("power", RATIOS)
@pytest.mark.parametrize("seed", range(8))
def test_the_bound_the_ratio_and_the_capacity(power, seed):
    rng = np.random.default_rng(seed)
    n, p = int(rng.integers(10, 22)), 2 + seed % 3
    k = p + int(rng.integers(0, 4))
    X = rng.integers(0, 5, (n, 2)) * 1.0 if seed % 2 else rng.exponential(size=(n, 2)) ** 2
    D = pairwise(X, X, "euclidean")
    lowest, highest = int(rng.integers(0, p * n // k + 1)), math.ceil(p * n / k) + seed % 2
    options = {"size_min": lowest, "size_max": highest, "n_replicas": p, "method": "lp"}
    kind = bwca.KCenter if power == np.inf else lambda k, **o: bwca.KMedian(k, power=power, **o)
    strict, relaxed = (kind(k, relaxed=flag, **options).fit(X) for flag in (False, True))

    bound = strict.lower_bound_
    if power == np.inf:
        near, far = (np.where(D <= bound * f, 0, np.inf) for f in (1 - 1e-9, 1 + 1e-9))
        assert whole_programme(far, k, lowest, highest, p) == 0
        assert bound == 0 or whole_programme(near, k, lowest, highest, p) == np.inf
    else:
        best = whole_programme(D**power, k, lowest, highest, p)
        assert best * (1 - 1e-5) <= bound <= best * (1 + 1e-9)
    assert relaxed.cost_ <= RATIOS[power] * relaxed.lp_bound_

    factor = (p + 1) / p if power == np.inf else (p + 2) / p if p % 2 == 0 else (p + 1) / (p - 1)
    for model, most, copies in ((strict, highest, 1), (relaxed, math.ceil(factor * highest), 2)):
        loads = np.bincount(model.assignments_.ravel(), minlength=model.n_clusters_)
        assert model.n_clusters_ <= k
        assert lowest <= loads.min() <= loads.max() <= most
        assert max(np.bincount(own).max() for own in model.assignments_) <= copies
        paid = np.take_along_axis(D[:, model.center_indices_], model.assignments_, 1)
        assert model.cost_ == pytest.approx(paid.max() if power == np.inf else (paid**power).sum())


def test_fewer_clusters_open_where_the_lower_limit_asks_for_that():
    X = np.random.default_rng(0).random((12, 2))
    assert bwca.KMedian(6, method="lp", n_replicas=2, size_min=8).fit(X).n_clusters_ <= 3


@pytest.mark.parametrize(
    ("options", "given", "name"),
    [
        ({"n_replicas": 1}, {}, "n_replicas"),
        ({"n_outliers": 1}, {}, "n_outliers"),
        ({"size_max": [5, 6, 7]}, {}, "each cluster"),
        ({"fixed_centers": [[0, 0]]}, {}, "fixed_centers"),
        ({}, {"sample_weight": np.arange(6)}, "sample_weight"),
    ],
)
def test_other_options_are_refused_by_name(options, given, name):
    with pytest.raises(ValueError, match=name):
        bwca.KMedian(3, method="lp", **{"n_replicas": 2} | options).fit(np.eye(6, 2), **given)


@pytest.mark.parametrize(("estimator", "power"), [(bwca.KMedian, 1), (bwca.KCenter, np.inf)])
@pytest.mark.parametrize("seed", range(3))
def test_exact_takes_no_outliers_that_pass_the_budget_by_a_trace(estimator, power, seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.exponential(size=(8, 2)) ** 2, 1 + 1e-7 * rng.integers(0, 2, 8)
    model = estimator(2, method="exact", n_outliers=2, size_max=4, random_state=0)
    model.fit(X, sample_weight=weights, demand=np.ones(8))
    limits = weights, np.ones(8), [0, 0], [4, 4], 1, 2
    assert model.optimal_
    assert model.cost_ == close(
        best_plan(pairwise(X, X, "euclidean"), 2, [], range(8), power, *limits)
    )
