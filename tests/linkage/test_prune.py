import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import bwca
from linkage_oracles import (
    KINDS,
    all_prunings,
    chain,
    distance_cost,
    groups_of,
    instance,
    label_loss,
    members,
)

OBJECTIVES = [
    *(("center", 1), ("median", 1), ("median", 2), ("median", 3.5), ("means", 1)),
    *(("phi", 1), ("phi", 2), ("phi", 5), ("phi", np.inf)),
]


def check_against_enumeration(Z, cost, **options):
    ways = all_prunings(Z)
    n = len(Z) + 1
    least = [min(cost(way) for way in ways if len(way) == k) for k in range(1, n + 1)]
    for k in range(1, n + 1):
        found = bwca.prune(Z, k, details=True, **options)
        clusters = groups_of(found.labels)
        assert clusters == sorted(clusters) == [members(Z)[node] for node in found.nodes]
        assert_allclose(found.costs, least[:k], atol=1e-12)
        assert_allclose([found.cost, cost(clusters)], least[k - 1], atol=1e-12)


@pytest.mark.parametrize(("objective", "power"), OBJECTIVES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:the input is taken as points")  # a matrix, under "means"
def test_pruning_by_distances_equals_enumeration(kind, objective, power):
    rng = np.random.default_rng(2)
    for method in ("single", "complete", "average"):
        X, metric, D = instance(kind, 11, rng)
        if objective == "means":
            metric, D = "euclidean", squareform(pdist(X))
        check_against_enumeration(
            bwca.linkage(squareform(D), method),
            lambda clusters, D=D: distance_cost(clusters, D, objective, power),
            X=X,
            metric=metric,
            objective=objective,
            power=power,
        )


@pytest.mark.parametrize("objective", ["hamming", "majority"])
@pytest.mark.parametrize("n_classes", [1, 2, 3, 5, 8])
def test_pruning_by_labels_equals_enumeration(objective, n_classes):
    rng = np.random.default_rng(n_classes)
    for method in ("single", "complete", "ward") * 3:
        classes = rng.integers(n_classes, size=12)
        check_against_enumeration(
            bwca.linkage(rng.random((12, 2)), method),
            lambda clusters, classes=classes: label_loss(clusters, classes, objective),
            labels=classes,
            objective=objective,
        )


def test_centers_give_the_cost_on_a_larger_input():
    X = np.random.default_rng(0).standard_normal((700, 20)) + 100
    Z = hierarchy.linkage(X, "ward")
    for data in (X, pdist(X)):
        for objective, total in (("median", np.sum), ("center", np.max)):
            found = bwca.prune(Z, 9, data, objective=objective, details=True)
            assert_array_equal(found.labels[found.center_indices], range(9))
            distances = np.linalg.norm(X - X[found.center_indices[found.labels]], axis=1)
            assert_allclose(found.cost, total(distances))
    found = bwca.prune(Z, 9, X, objective="means", details=True)
    assert_allclose(found.centroids, [X[rows].mean(axis=0) for rows in groups_of(found.labels)])
    squares = ((X - found.centroids[found.labels]) ** 2).sum(axis=1)
    assert_allclose(found.cost, squares.sum())
    assert_array_equal(
        found.center_indices, [rows[squares[rows].argmin()] for rows in groups_of(found.labels)]
    )


def test_tied_heights_still_give_exactly_k_clusters():
    X = [[0], [1], [2], [3]]
    assert len(set(bwca.prune(bwca.linkage(X), 2, X))) == 2


def test_a_chain_does_not_overflow_the_stack():
    n = 300_000
    Z = chain(n)
    labels = bwca.prune(Z, 3, np.arange(n)[:, np.newaxis], objective="means")
    assert np.bincount(labels).tolist() == [n - 2, 1, 1]
    assert bwca.prune(Z, 2, np.arange(n) // (n - 1), objective="hamming", details=True).cost == 0


def test_steep_powers_and_odd_units_keep_the_pruning():
    X = np.random.default_rng(0).random((60, 2))
    Z = bwca.linkage(X, "average")
    for options in ({"objective": "phi", "power": 400}, {"objective": "center"}, {"power": 3}):
        expected = bwca.prune(Z, 5, X, **options)
        for unit in (2.0**-300, 2.0**300):
            assert_array_equal(bwca.prune(Z, 5, X * unit, **options), expected)


def test_the_estimator_is_linkage_then_prune():
    rng = np.random.default_rng(0)
    X, names = rng.random((50, 2)), rng.choice(["ash", "elm", "oak"], 50)
    Z = bwca.linkage(X, "power_mean", alpha=-2)
    model = bwca.AlphaLinkage(4, method="power_mean", alpha=-2, objective="center").fit(X)
    expected = bwca.prune(Z, 4, X, objective="center", details=True)
    assert_array_equal(model.linkage_matrix_, Z)
    assert_array_equal(model.labels_, expected.labels)
    assert_array_equal(model.costs_, expected.costs)
    assert_array_equal(model.cluster_centers_, X[expected.center_indices])

    model.set_params(metric="precomputed", objective="hamming")
    labels = model.fit_predict(squareform(pdist(X)), names)
    assert_array_equal(labels, bwca.prune(Z, 4, names, objective="hamming"))
    assert not hasattr(model, "cluster_centers_")


_LINE = np.arange(14.0)[:, np.newaxis]
_TREE = hierarchy.linkage(_LINE)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_clusters": 15}, "from 1 to the number of points"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"X": None}, "needs the data"),
        ({"X": _LINE[:5]}, "14 points, but there are 5"),
        ({"Z": _TREE[:, :3]}, "4 columns"),
        ({"Z": _TREE + 0.5}, "row 0"),
        ({"Z": _TREE[::-1]}, "not yet made"),
        ({"Z": _TREE * 0}, "already merged"),
        ({"objective": "mode"}, "objective must be one of"),
        ({"objective": "hamming"}, "needs labels"),
        ({"objective": "hamming", "labels": range(14)}, "at most 12 classes"),
        ({"objective": "majority", "labels": [1, 2]}, "there are 2 labels"),
        *(
            ({"objective": "majority", "labels": ["ash", gap] * 7}, "row 1 is missing")
            for gap in (None, np.nan, pd.NA)
        ),
        ({"labels": range(14)}, "only hamming and majority"),
        ({"objective": "means", "metric": "cityblock"}, "euclidean"),
        ({"objective": "center", "power": 2}, "power is only for"),
        ({"power": 0.5}, "at least 1"),
        ({"X": _LINE * 1e200, "power": 2}, "overflows"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        bwca.prune(**{"Z": _TREE, "n_clusters": 2, "X": _LINE} | changes)
