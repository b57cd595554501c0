import numpy as np
import pytest

import bwca
from oracles import POINT_METRICS, best_cost, line, pairwise, random_graph, random_points


def plain_farthest_first(D, first, k):
    centers, radii, nearest = [first], [], D[:, first]
    while True:
        radii.append(nearest.max())
        if len(centers) == k:
            return centers, radii
        centers.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, D[:, centers[-1]])


def assert_matches_plain_twin(model, D):
    centers, radii = plain_farthest_first(D, model.center_indices_[0], model.n_clusters)
    assert model.center_indices_.tolist() == centers
    np.testing.assert_allclose(model.radii_, radii, rtol=1e-9)
    np.testing.assert_allclose(model.distances_, D[:, centers].min(axis=1), rtol=1e-9, atol=1e-12)
    np.testing.assert_array_equal(model.labels_, D[:, centers].argmin(axis=1))
    assert (
        model.cost_ == model.radius_ == model.distances_[model.farthest_point_] == model.radii_[-1]
    )
    assert model.lower_bound_ is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("dims", [2, 9, 37])
@pytest.mark.parametrize("metric", POINT_METRICS)
def test_points_match_plain_twin(metric, dims, dtype):
    X = random_points(np.random.default_rng(dims), 1500, dims, metric, dtype)
    model = bwca.KCenter(70, metric=metric, method="greedy", random_state=0).fit(X)
    assert_matches_plain_twin(model, pairwise(X, X, metric))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("dims", [1, 3, 20])
@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "chebyshev"])
def test_ties_and_duplicates_go_to_the_first(metric, dims):
    X = np.random.default_rng(dims).integers(0, max(3, 90 // dims**2), (2000, dims))
    model = bwca.KCenter(60, metric=metric, method="greedy", random_state=1).fit(X)
    assert_matches_plain_twin(model, pairwise(X, X, metric))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("direction", ["to_center", "from_center"])
@pytest.mark.parametrize("seed", range(4))
def test_graphs_and_matrices_match_plain_twin(seed, direction):
    graph, D = random_graph(np.random.default_rng(seed), 700, links_per_node=1)
    for X, metric in [(graph, "graph"), (D, "precomputed"), (np.asfortranarray(D), "precomputed")]:
        model = bwca.KCenter(9, metric=metric, method="greedy", direction=direction, random_state=0)
        assert_matches_plain_twin(model.fit(X), D if direction == "to_center" else D.T)


@pytest.mark.parametrize("seed", range(60))
def test_within_twice_the_optimum_or_thrice_with_candidates(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 12, (11, 2))
    D, weights = pairwise(X, X, "euclidean"), np.r_[1, rng.integers(0, 3, 10)]
    fixed = rng.permutation(11)[: seed % 3]
    model = bwca.KCenter(3, metric="precomputed", method="greedy", fixed_centers=fixed)
    model.set_params(random_state=seed)
    for candidates, ratio in [(None, 2), (rng.permutation(11)[:6], 3)]:
        model.fit(D, sample_weight=weights, candidates=candidates)
        assert len(set(model.center_indices_)) == 3
        assert model.cost_ == D[weights > 0][:, model.center_indices_].min(axis=1).max()
        assert model.cost_ <= ratio * best_cost(D, 3, np.inf, weights, candidates, fixed) + 1e-9


def test_stops_at_the_wanted_radius():
    X = np.random.default_rng(0).random((3000, 3))
    model = bwca.KCenter(None, radius=0.2, method="greedy", random_state=0).fit(X)
    assert model.radii_[-2] > 0.2 >= model.radii_[-1] == model.radius_
    assert model.cost_ == model.n_clusters_ == len(model.radii_)


def test_keeps_placing_useful_centers_once_a_remote_point_fixes_the_radius():
    model = bwca.KCenter(3, method="greedy", fixed_centers=[[30]])
    model.fit(line(0, 10, 100), candidates=line(29, 28, 0, 10))
    assert model.center_indices_.tolist() == [-1, 2, 3]
    assert model.distances_.tolist() == [0, 0, 70]
