"""k-median beyond brute force: beside the textbook integer programme, and under a time limit."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

import bwca
from bwca import _highs
from oracles import data_file


def textbook_optimum(D, k, weights, n_outliers):
    """A variable for each site, each outlier and each pair."""
    n, m = D.shape
    eye, ones = sparse.eye_array, np.ones
    rows = sparse.block_array(
        [
            [ones((1, m)), None, None],
            [None, weights[np.newaxis], None],
            [None, eye(n), sparse.kron(eye(n), ones((1, m)))],
            [-sparse.kron(ones((n, 1)), eye(m)), None, eye(n * m)],
        ]
    )
    limits = np.r_[k, 0, ones(n), -ones(n * m)], np.r_[k, n_outliers, ones(n), np.zeros(n * m)]
    return milp(
        np.r_[np.zeros(m + n), (weights[:, np.newaxis] * D).ravel()],
        constraints=LinearConstraint(rows, *limits),
        integrality=np.arange(m + n + n * m) < m + n,
        bounds=(0, 1),
        options={"mip_rel_gap": 0},
    ).fun


@pytest.mark.parametrize("seed", range(8))
def test_the_optimum_of_a_table_with_no_structure(seed):
    rng = np.random.default_rng(seed)
    D = rng.integers(1, 100, (40, 25)).astype(float)
    weights, n_outliers, k = rng.integers(1, 6, 40) * 1.0, seed % 2 * 7, 4 + seed // 2
    best = textbook_optimum(D, k, weights, n_outliers)
    for method in ("auto", "exact"):
        model = bwca.KMedian(k, metric="precomputed", method=method, n_outliers=n_outliers)
        model.set_params(random_state=0).fit(D, sample_weight=weights)
        assert model.lower_bound_ <= round(best) <= model.cost_ <= 1.02 * best
    assert model.optimal_


def test_the_programme_closes_what_branching_leaves(monkeypatch):
    # Which whole points to leave out is a knapsack, on which the Lagrangian bound is not tight.
    calls, run = [], _highs._run_interruptibly
    monkeypatch.setattr(_highs, "_run_interruptibly", lambda *args: calls.append(1) or run(*args))
    rng = np.random.default_rng(0)
    weights = rng.integers(20, 60, 70) * 2.0
    D = 100 + rng.integers(0, 3, (70, 4)) * 1.0
    model = bwca.KMedian(2, metric="precomputed", method="exact", n_outliers=1001, random_state=0)
    model.fit(D, sample_weight=weights)
    assert calls
    assert model.optimal_
    assert model.lower_bound_ <= round(textbook_optimum(D, 2, weights, 1001)) == model.cost_


@pytest.mark.parametrize("method", ["auto", "exact", "swap"])
@pytest.mark.parametrize("n", [300, 30_000])
def test_a_plan_is_returned_however_short_the_time(method, n):
    X = np.random.default_rng(0).random((n, 2))
    model = bwca.KMedian(20, method=method, time_limit=1e-6, random_state=0).fit(X)
    assert len(set(model.center_indices_)) == 20
    assert model.cost_ == pytest.approx(bwca.evaluate(X, model.cluster_centers_).mean * n)
    assert not model.optimal_
    assert "interchange" in model.stats_.route


@pytest.mark.parametrize(("name", "k", "optimum"), [("pmed2", 10, 4093), ("pmed6", 5, 7824)])
def test_published_optima_are_proven(name, k, optimum):
    graph = bwca.io.read(data_file(f"orlib-pmed/{name}.txt")).data
    model = bwca.KMedian(k, metric="graph", method="exact", random_state=0).fit(graph)
    assert model.lower_bound_ <= model.cost_ == optimum
    assert model.optimal_


@pytest.mark.parametrize(("dtype", "order"), [(np.float32, "C"), (float, "C"), (float, "F")])
def test_no_swap_helps_on_a_matrix_too_large_to_hold_as_pairs(dtype, order):
    rng = np.random.default_rng(0)
    D = np.asarray(rng.random((3000, 3001)) ** 2, dtype, order)
    weights = rng.integers(1, 4, 3000)
    model = bwca.KMedian(3, metric="precomputed", method="swap", random_state=0)
    centers = model.fit(D, sample_weight=weights).center_indices_
    for kept in combinations(centers, 2):
        costs = weights @ np.minimum(D, D[:, kept].min(axis=1, keepdims=True))
        assert costs.min() >= model.cost_ * (1 - 1e-3)
