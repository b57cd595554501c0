import numpy as np
import pytest

import bwca
from oracles import POINT_METRICS, best_cost, data_file, line, pairwise, random_graph, random_points
from resilience_oracles import (
    as_graph,
    center_resilience,
    closure,
    clusters_of,
    far_blobs,
    grouped_distances,
    wild_matrix,
)


def fit(X, k, metric="precomputed", weights=None, **options):
    options = {"random_state": 0, "method": "resilient"} | options
    return bwca.KCenter(k, metric=metric, **options).fit(X, sample_weight=weights)


def assert_consistent(model, D, weights=None):
    counted = np.flatnonzero(np.ones(len(D)) if weights is None else weights)
    centers = model.center_indices_
    assert len(set(centers)) == len(centers) == model.n_clusters_ <= model.n_clusters
    assert model.labels_[counted].min() >= 0
    distances = D[counted, centers[model.labels_[counted]]]
    np.testing.assert_allclose(model.distances_[counted], distances, rtol=1e-7, atol=1e-9)
    assert model.lower_bound_ <= model.cost_ == model.distances_[counted].max()


def assert_two_hop_conditions(model, D, slack=0.0):
    """At the proven radius each point shares a site with its center, and no merge keeps that."""
    near = (D <= model.lower_bound_ * (1 + slack)) * 1.0
    linked = near @ near.T > 0
    assert linked[np.arange(len(D)), model.center_indices_[model.labels_]].all()
    could_serve = linked & (D <= model.cost_)
    hosted = sum(could_serve[list(cluster)].all(axis=0) for cluster in clusters_of(model.labels_))
    assert hosted.max() <= 1


def test_symmetric_input_gives_every_resilient_cluster_within_twice_the_radius():
    rng = np.random.default_rng(0)
    met = among_unstable = wholly_stable = 0
    for seed in range(800):
        D, k = grouped_distances(rng, symmetric=True)
        radius, resilient, _ = center_resilience(D, k)
        model = fit(D, k, random_state=seed)
        assert_consistent(model, D)
        assert_two_hop_conditions(model, D)
        assert model.cost_ / 2 <= model.lower_bound_ <= radius
        assert resilient <= clusters_of(model.labels_)
        met += len(resilient)
        if len(resilient) == k:
            wholly_stable += 1
            assert model.cost_ == radius
            assert model.optimal_
        else:
            among_unstable += len(resilient)
    assert met > 400
    assert min(among_unstable, wholly_stable) > 80


def test_asymmetric_input_gives_every_strongly_resilient_cluster():
    rng = np.random.default_rng(1)
    met = among_unstable = wholly_stable = 0
    for _ in range(1000):
        D, k = grouped_distances(rng, symmetric=False)
        radius, resilient, strong = center_resilience(D, k)
        model = fit(D, k)
        assert_consistent(model, D)
        # Twelve points never need a second round of set cover.
        assert model.cost_ / 10 <= radius
        assert model.lower_bound_ <= radius
        assert strong <= clusters_of(model.labels_)
        met += len(strong)
        if len(resilient) == k:
            wholly_stable += 1
            assert model.cost_ == radius
        else:
            among_unstable += len(strong)
    assert met > 400
    assert min(among_unstable, wholly_stable) > 80


SWALLOWED = {(0, 1): 10, (1, 0): 10, (2, 3): 2, (3, 2): 2, (2, 4): 10, (2, 5): 10, (0, 3): 10}
SPLIT_BELOW_THE_OPTIMUM = {(0, 1): 9, (1, 2): 9, (2, 3): 9, (4, 5): 10, (5, 4): 10, (4, 3): 21}


@pytest.mark.parametrize("metric", ["precomputed", "graph"])
@pytest.mark.parametrize("direction", ["to_center", "from_center"])
@pytest.mark.parametrize(
    ("arcs", "k", "expected"),
    [(SWALLOWED, 2, [{0, 1}, {2, 3, 4, 5}]), (SPLIT_BELOW_THE_OPTIMUM, 3, [{4, 5}])],
)
def test_clusters_that_simpler_rules_lose(arcs, k, expected, direction, metric):
    direct = np.full((6, 6), 100.0)
    direct[tuple(zip(*arcs, strict=True))] = list(arcs.values())
    outward = closure(direct)
    expected = set(map(frozenset, expected))
    assert expected <= center_resilience(outward.T, k)[2]
    D = outward if direction == "from_center" else outward.T
    model = fit(as_graph(D) if metric == "graph" else D, k, metric, direction=direction)
    assert expected <= clusters_of(model.labels_)


@pytest.mark.parametrize("dims", [2, 20])
@pytest.mark.parametrize("metric", POINT_METRICS)
def test_points_meet_the_two_hop_conditions(metric, dims):
    X = random_points(np.random.default_rng(dims), 500, dims, metric)
    D = pairwise(X, X, metric)
    for k in [1, 7, 90]:
        model = fit(X, k, metric)
        assert_consistent(model, D)
        assert_two_hop_conditions(model, D, slack=1e-6)
        ratio = 4 if metric in ("sqeuclidean", "cosine") else 2
        assert model.cost_ <= ratio * model.lower_bound_ * (1 + 1e-6)


def test_clusters_that_fit_under_one_center_are_merged():
    rng = np.random.default_rng(2)
    merged = 0
    for seed in range(300):
        X = rng.integers(0, 25, (40, 2))
        D, model = pairwise(X, X, "manhattan"), fit(X, 12, "manhattan", random_state=seed)
        assert_consistent(model, D)
        assert_two_hop_conditions(model, D, slack=1e-9)
        merged += model.n_clusters_ < 12
    assert merged > 30


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.filterwarnings("ignore:there are fewer distinct locations")
def test_any_matrix_gets_a_valid_plan_and_bound_or_cannot_be_served(symmetric):
    rng = np.random.default_rng(3)
    refused = 0
    for _ in range(700):
        D, k, weights = wild_matrix(rng, symmetric)
        best = best_cost(D, k, np.inf, weights)
        if best == np.inf:
            refused += 1
            with pytest.raises(bwca.UnreachableError):
                fit(D, k, weights=weights)
            continue
        model = fit(D, k, weights=weights)
        assert_consistent(model, D, weights)
        assert model.lower_bound_ <= best <= model.cost_
    assert refused > 30


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.filterwarnings("ignore:there are fewer distinct locations")
def test_graphs_in_pieces_with_weightless_nodes(symmetric):
    rng = np.random.default_rng(4)
    for _ in range(200):
        D = random_graph(rng, 9, links_per_node=1, connected=False)[1] / 10
        D = closure(np.minimum(D, D.T)) if symmetric else D
        k, weights = int(rng.integers(1, 6)), np.r_[1, rng.integers(0, 3, 8)]
        best = best_cost(D, k, np.inf, weights)
        if best == np.inf:
            with pytest.raises(bwca.UnreachableError):
                fit(as_graph(D), k, "graph", weights)
            continue
        model = fit(as_graph(D), k, "graph", weights)
        assert_consistent(model, D, weights)
        assert model.lower_bound_ <= best
        assert model.cost_ <= (2 if symmetric else 10) * best + 1e-9


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_far_blobs_are_solved_and_proven(scale):
    X, labels = far_blobs(np.random.default_rng(5), [2500, 300, 1, 40])
    model = fit(X * scale, 4, "euclidean")
    assert clusters_of(model.labels_) == clusters_of(labels)
    assert model.optimal_
    widths = [pairwise(X[labels == i], X[labels == i], "euclidean").max(0).min() for i in range(4)]
    assert model.cost_ / scale == pytest.approx(max(widths))


def test_duplicates_share_a_cluster():
    model = fit(line(0, 5, 0, 5, 0, 5), 4, "euclidean")
    assert clusters_of(model.labels_) == {frozenset({0, 2, 4}), frozenset({1, 3, 5})}
    assert model.cost_ == 0


def test_threads_do_not_change_the_answer():
    rng = np.random.default_rng(6)
    for X, metric in [(rng.random((5000, 3)), "euclidean"), (random_graph(rng, 700)[0], "graph")]:
        first, *others = (fit(X, 9, metric, n_jobs=jobs) for jobs in (1, 2, 4))
        for model in others:
            np.testing.assert_array_equal(model.center_indices_, first.center_indices_)
            np.testing.assert_array_equal(model.labels_, first.labels_)
            assert model.lower_bound_ == first.lower_bound_


def test_no_time_still_gives_an_answer():
    graph, D = random_graph(np.random.default_rng(7), 400)
    assert_consistent(fit(graph, 5, "graph", time_limit=0), D)


def test_one_way_roads():
    roads = bwca.io.read(data_file("tntp-roads/Winnipeg_net.tntp"))
    model = fit(roads.data, 20, "graph")
    assert model.labels_.min() == 0
    assert model.lower_bound_ <= model.cost_ <= 10 * model.lower_bound_


def test_a_rectangular_matrix_is_refused():
    with pytest.raises(ValueError, match=r"resilient.*rectangular"):
        fit(np.ones((4, 3)), 2)
