"""Networks and tables that are large enough to be tabulated or sampled, beside plain searches."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

import bwca


def grid(side, seed):
    """Whole times, which give ties, and differ each way."""
    nodes = np.arange(side**2).reshape(side, side)
    tails = np.r_[nodes[:, :-1].ravel(), nodes[:-1].ravel()]
    heads = np.r_[nodes[:, 1:].ravel(), nodes[1:].ravel()]
    times = np.random.default_rng(seed).integers(1, 4, 2 * len(tails)).astype(float)
    return sparse.csr_array((times, (np.r_[tails, heads], np.r_[heads, tails])))


@pytest.mark.parametrize("estimator", [bwca.KCenter, bwca.KMedian])
def test_few_candidates_on_a_network_give_the_best_of_all_plans(estimator):
    roads, rng = grid(400, 0), np.random.default_rng(0)
    fixed, *sites = rng.choice(roads.shape[0], 13, replace=False)
    weights = (rng.random(roads.shape[0]) < 0.9).astype(float)
    model = estimator(3, metric="graph", fixed_centers=[fixed], random_state=0)
    model.fit(roads, sample_weight=weights, candidates=sites)
    paths = sparse.csgraph.dijkstra(roads.T, indices=[fixed, *sites])
    price = np.max if estimator is bwca.KCenter else np.sum
    best = min(price(paths[[0, *pair]].min(0) * weights) for pair in combinations(range(1, 13), 2))
    assert model.lower_bound_ <= best == model.cost_
    nearest = sparse.csgraph.dijkstra(roads.T, indices=model.center_indices_, min_only=True)
    np.testing.assert_array_equal(model.distances_, nearest)


def test_swap_on_a_sample_of_a_network_comes_near_its_plain_medians():
    roads = grid(200, 1)
    model = bwca.KMedian(4, metric="graph", method="swap", random_state=0).fit(roads)
    quarters = [200 * row + column for row in (50, 150) for column in (50, 150)]
    assert model.cost_ == bwca.evaluate(roads, model.center_indices_, metric="graph").total
    assert model.cost_ < 1.01 * bwca.evaluate(roads, quarters, metric="graph").total


def test_no_swap_helps_on_a_tall_table():
    table = np.random.default_rng(0).random((80_000, 8))
    model = bwca.KMedian(3, metric="precomputed", method="swap", random_state=0).fit(table)
    for kept in combinations(model.center_indices_, 2):
        costs = np.minimum(table, table[:, kept].min(axis=1, keepdims=True)).sum(axis=0)
        assert costs.min() >= model.cost_ * (1 - 1e-9)
