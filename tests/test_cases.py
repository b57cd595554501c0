"""Inputs on which other tools fail their users."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import bwca
from estimators import each
from oracles import best_cost, line, pairwise
from resilience_oracles import clusters_of

TWO_GROUPS = line(0, 10, 1, 11, 2, 12)


def with_radius(model, radius):
    return model.set_params(radius=radius) if isinstance(model, bwca.MaxCover) else model


@each()
@pytest.mark.parametrize("scale", [1e-200, 1e-5, 1e7, 1e200])
def test_costs_are_not_rounded_at_any_scale(make, scale):
    model = with_radius(make(2), 1.5 * scale).fit(TWO_GROUPS * scale)
    assert clusters_of(model.labels_) == {frozenset({0, 2, 4}), frozenset({1, 3, 5})}


@each(without=["KCenter", "MaxCover"])
def test_unreachable_pairs(make):
    D = pairwise(TWO_GROUPS, TWO_GROUPS, "euclidean")
    D[D > 5] = np.inf
    for seed in range(10):
        assert make(2, metric="precomputed", random_state=seed).fit(D).cost_ == 4


@each(without=["MaxCover"])
def test_too_few_centers_name_the_points_left_out(make):
    D = pairwise(TWO_GROUPS, TWO_GROUPS, "euclidean")
    with pytest.raises(bwca.UnreachableError, match=r"rows (0, 2, 4|1, 3, 5)$"):
        make(1, metric="precomputed").fit(np.where(D > 5, np.inf, D))


@each(without=["resilient"])
def test_a_point_that_no_candidate_reaches(make):
    D = np.array([[1, 2], [np.inf, np.inf], [2, 1]])
    model = make(1, metric="precomputed", unreachable="error")
    with pytest.raises(bwca.UnreachableError, match=r"row 1$"):
        model.fit(D)
    assert model.fit(D, sample_weight=[1, 0, 1]).labels_.tolist() == [0, -1, 0]
    assert model.set_params(unreachable="skip").fit(D).labels_.tolist() == [0, -1, 0]


@each()
@pytest.mark.parametrize("dims", [1, 40])
def test_float32_does_not_cancel(make, dims):
    X = np.float32([[-10000], [10000], [10001]]).repeat(dims, axis=1)
    model = with_radius(make(3), 0.5).fit(X)
    assert (model.cost_, len(set(model.labels_))) == (0, 3)


@each()
def test_rounding_is_not_bad_input(make):
    X = np.random.default_rng(0).normal(size=(40, 30))
    correlation = 1 - np.corrcoef(X)
    unit = (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32)
    cosine = 1 - unit @ unit.T
    assert (correlation != correlation.T).any()
    assert cosine.min() < 0
    for D in (correlation, cosine):
        assert make(3, metric="precomputed").fit(D).distances_.min() >= 0


@each()
def test_the_shorter_of_parallel_links_counts(make):
    links = sparse.coo_array(([5, 3, 3, 5], ([0, 0, 1, 1], [1, 1, 0, 0])))
    assert make(1, metric="graph").fit(links).distances_.max() == 3


@each(without=["resilient"])
def test_fewer_locations_than_centers(make):
    with pytest.warns(ConvergenceWarning, match="fewer distinct locations"):
        model = make(4).fit(line(0, 0, 0, 5, 5, 5))
    assert model.labels_[model.center_indices_].tolist() == [0, 1, 2, 3]


@each(without=["resilient", "KMedian", "MaxCover"])
def test_a_fixed_center_is_returned_first(make):
    model = make(2, fixed_centers=[[0]]).fit(line(0, 10, 11))
    assert (model.center_indices_[0], model.cluster_centers_[0, 0], model.radius_) == (-1, 0, 1)
    assert model.method != "greedy" or model.new_center_indices_.tolist() == [2]


@each(without=["resilient", "KCenter", "MaxCover"])
@pytest.mark.parametrize(("direction", "center"), [("to_center", 2), ("from_center", 0)])
def test_direction(make, direction, center):
    D = np.array([[0, 1, 2], [9, 0, 2], [9, 4, 0]])
    model = make(1, metric="precomputed", direction=direction).fit(D)
    assert model.center_indices_.tolist() == [center]
    np.testing.assert_array_equal(model.predict(D), model.labels_)


@each(without=["KCenter"])
def test_weights_count(make):
    model = with_radius(make(1), 0.5)
    assert model.fit(line(0, 1, 2), sample_weight=[10, 1, 1]).center_indices_.tolist() == [0]


@each()
def test_a_far_point_of_weight_zero_changes_no_cost(make):
    alone = make(2).fit(line(0, 1, 50))
    assert make(2).fit(line(0, 1, 50, 1e9), sample_weight=[1, 1, 1, 0]).cost_ == alone.cost_


@each("exact", without=["MaxCover"])
def test_a_matrix_is_not_taken_for_points(make):
    D = np.array([[0, 1], [1, 0]])
    assert make(1, metric="precomputed").fit(D).cost_ == best_cost(D, 1, 1) == 1
    assert make(1).fit(D).cost_ == pytest.approx(2**0.5)


@each("auto")
def test_demand_fills_the_loads_but_not_the_cost(make):
    plain, loaded = make(2).fit(TWO_GROUPS), make(2).fit(TWO_GROUPS, demand=[1, 0, 2, 0, 4, 9])
    assert (sorted(loaded.loads_), loaded.cost_) == ([7, 9], plain.cost_)


@each("auto")
def test_predict_takes_any_batch_of_each_kind_of_input(make):
    D = pairwise(TWO_GROUPS, TWO_GROUPS, "euclidean")
    for metric, X, one, seven in [
        ("euclidean", TWO_GROUPS, [[9.0]], TWO_GROUPS[[0, 1, 2, 3, 4, 5, 0]]),
        ("precomputed", D, D[1:2], D[[0, 1, 2, 3, 4, 5, 0]]),
        ("graph", sparse.csr_array(D), [1], [0, 1, 2, 3, 4, 5, 0]),
    ]:
        model = make(2, metric=metric)
        labels = model.fit_predict(X).tolist()
        assert model.predict(one).tolist() == labels[1:2]
        assert model.predict(seven).tolist() == labels + labels[:1]
