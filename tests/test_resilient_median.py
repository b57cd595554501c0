from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

import bwca
from oracles import best_cost, line, pairwise, random_points
from resilience_oracles import as_graph, clusters_of, far_blobs, wild_matrix


def fit(X, k, metric="euclidean", weights=None, **options):
    model = bwca.KMedian(k, metric=metric, method="resilient", random_state=0, **options)
    return model.fit(X, sample_weight=weights)


def cost_of_parts(costs, labels):
    return sum(costs[labels == label].sum(axis=0).min() for label in set(labels))


def best_cut(D, costs, k):
    tails, heads = minimum_spanning_tree(D).nonzero()
    best = np.inf
    for kept in map(list, combinations(range(len(tails)), len(D) - k)):
        forest = sparse.coo_array((np.ones(len(kept)), (tails[kept], heads[kept])), shape=D.shape)
        best = min(best, cost_of_parts(costs, connected_components(forest, directed=False)[1]))
    return best


@pytest.mark.parametrize("seed", range(24))
def test_no_cut_of_the_spanning_tree_is_cheaper(seed):
    rng = np.random.default_rng(seed)
    metric, power, k = ["euclidean", "cosine"][seed % 2], [1, 2, 2.5][seed % 3], 1 + seed // 6
    X, weights = random_points(rng, 10, 3, metric), rng.uniform(0.1, 5, 10)
    D = pairwise(X, X, metric)
    costs = weights[:, np.newaxis] * D**power
    model = fit(X, k, metric, weights, power=power)
    assert model.cost_ == pytest.approx(costs[:, model.center_indices_].min(axis=1).sum())
    assert model.cost_ <= best_cut(D, costs, k) * (1 + 1e-9)
    assert model.lower_bound_ is None


def is_resilient(D, weights, k, power):
    """A sufficient test: the optimal clusters stay cheapest even if only their distances double."""
    plans = np.array(list(combinations(range(len(D)), k)))
    costs = (weights * D.T**power)[plans]
    totals = costs.min(axis=1).sum(axis=1)
    labels = costs[totals.argmin()].argmin(axis=0)
    rivals = totals <= 2**power * totals.min()
    distances, own = D.T[plans[rivals]], labels[plans[rivals], np.newaxis] == labels
    strays = distances <= 2 * distances.min(axis=1, keepdims=True)
    return (own.sum(axis=1) == 1).all() and not (strays & ~own).any()


def test_optimal_on_resilient_instances():
    rng = np.random.default_rng(0)
    met = 0
    for _ in range(400):
        k, power = int(rng.integers(2, 5)), rng.choice([1, 2, 3])
        X = rng.uniform(0, 25, (k, 2))[np.arange(11) % k] + rng.random((11, 2)) * 2
        D, weights = pairwise(X, X, "euclidean"), rng.integers(1, 4, 11)
        if not is_resilient(D, weights, k, power):
            continue
        met += 1
        best = best_cost(D, k, power, weights)
        for data, metric in [(X, "euclidean"), (D, "precomputed"), (as_graph(D), "graph")]:
            assert fit(data, k, metric, weights, power=power).cost_ == pytest.approx(best)
    assert met > 100


def test_a_remote_pair_is_split_before_two_groups_are_joined():
    model = fit(line(0, 1, 2, 3, 100, 101, 102, 103, 10000, 10150), 3)
    assert model.labels_.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 2, 2]
    assert model.cost_ == 158


@pytest.mark.parametrize("power", [1, 2])
def test_far_blobs_get_their_best_centers(power):
    rng = np.random.default_rng(power)
    X, labels = far_blobs(rng, [700, 300, 1, 40, 2, 150], dims=3)
    weights = rng.uniform(0.5, 2, len(X))
    costs = weights[:, np.newaxis] * pairwise(X, X, "euclidean") ** power
    first, *others = (fit(X, 6, weights=weights, power=power, n_jobs=jobs) for jobs in (1, 2, 4))
    assert first.cost_ == pytest.approx(cost_of_parts(costs, labels), rel=1e-12)
    for model in others:
        np.testing.assert_array_equal(model.center_indices_, first.center_indices_)


def test_a_long_chain_is_cut_evenly():
    model = fit(line(*range(5005)), 5)
    assert model.center_indices_.tolist() == [500, 1501, 2502, 3503, 4504]


@pytest.mark.parametrize(
    ("power", "scale"), [(1, 1e-300), (1, 1e300), (2, 1e-200), (400, 1), (400, 1e-9), (5000, 0.4)]
)
def test_extreme_powers_and_units(power, scale):
    X = line(0, 1, 2, 1e3, 1e3 + 2, 1e3 + 4, 1e6)
    D = pairwise(X, X, "manhattan") * scale
    assert fit(D, 3, "precomputed", power=power).center_indices_.tolist() == [1, 4, 6]


@pytest.mark.filterwarnings("ignore:there are fewer distinct locations")
def test_any_symmetric_matrix_gets_a_plan_or_cannot_be_served():
    rng = np.random.default_rng(1)
    refused = 0
    for _ in range(700):
        D, k, weights = wild_matrix(rng, symmetric=True)
        if best_cost(D, k, 1, weights) == np.inf:
            refused += 1
            with pytest.raises(bwca.UnreachableError):
                fit(D, k, "precomputed", weights)
            continue
        model, counted = fit(D, k, "precomputed", weights), weights > 0
        assert len(set(model.center_indices_)) == model.n_clusters_ <= k
        assert model.cost_ == weights[counted] @ D[counted][:, model.center_indices_].min(axis=1)
    assert refused > 30


def test_a_weightless_point_costs_nothing_but_may_be_a_center():
    star = 2 - 2 * np.eye(5)
    star[0, 1:] = star[1:, 0] = 1
    assert fit(star, 1, "precomputed", [0, 1, 1, 1, 1]).center_indices_.tolist() == [0]
    assert fit(line(0, 1, 2, 1e9), 1, weights=[1, 1, 1, 0]).center_indices_.tolist() == [1]


@pytest.mark.parametrize(("n", "options"), [(30_000, {}), (3000, {"time_limit": 0})])
def test_a_sample_finds_far_blobs_however_small(n, options):
    X, labels = far_blobs(np.random.default_rng(2), [n // 2, n // 2, 1, 3])
    model = fit(X, 4, power=2, **options)
    assert clusters_of(model.labels_) == clusters_of(labels)
    around_means = sum(X[labels == i].var(axis=0).sum() * (labels == i).sum() for i in range(4))
    assert model.cost_ <= around_means * (1.05 if options else 1.001)


def test_an_ample_time_limit_changes_nothing():
    X = np.random.default_rng(3).random((900, 2))
    assert fit(X, 7, time_limit=1e6).cost_ == fit(X, 7).cost_


@pytest.mark.parametrize(
    ("D", "options", "cause"),
    [
        ([[0, 1], [2, 0]], {}, "resilient.*asymmetric"),
        ([[0, 1], [1, 0], [1, 1]], {}, "resilient.*rectangular"),
        ([[0, 1], [1, 0]], {"swap_size": 2}, "swap_size"),
        ([[0, 1], [1, 0]], {"max_distance": 5}, "resilient.*max_distance"),
    ],
)
def test_refusals_name_the_cause(D, options, cause):
    with pytest.raises(ValueError, match=cause):
        fit(D, 1, "precomputed", **options)
