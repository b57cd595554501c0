import numpy as np
import pytest
from scipy import sparse

import bwca
from oracles import POINT_METRICS, line, pairwise, random_graph, random_points


def assert_describes(found, table, weights, within):
    """Whole weights are so many copies of a point."""
    nearest = table.min(axis=1)
    copies = np.sort(np.repeat(nearest, weights))
    np.testing.assert_array_equal(found.labels, table.argmin(axis=1))
    np.testing.assert_array_equal(found.loads, np.bincount(found.labels, weights, table.shape[1]))
    assert found.distances == pytest.approx(nearest)
    assert (found.mean, found.total) == pytest.approx((copies.mean(), copies.sum()))
    assert found.median == pytest.approx(copies[(len(copies) - 1) // 2])
    assert found.p90 == pytest.approx(copies[(9 * len(copies) - 1) // 10])
    assert (found.max, nearest[found.worst_point]) == pytest.approx((copies[-1], copies[-1]))
    assert found.share_within == pytest.approx(np.mean(copies <= within))


@pytest.mark.parametrize("metric", POINT_METRICS)
def test_points(metric):
    rng = np.random.default_rng(0)
    X, centers = random_points(rng, 200, 4, metric), random_points(rng, 5, 4, metric)
    table, weights = pairwise(X, centers, metric), rng.integers(0, 4, 200)
    within = table.min(axis=1).mean()
    found = bwca.evaluate(X, centers, metric=metric, sample_weight=weights, within=within)
    assert_describes(found, table, weights, within)


@pytest.mark.parametrize("direction", ["to_center", "from_center"])
def test_graphs_and_matrices(direction):
    rng = np.random.default_rng(1)
    (graph, D), weights = random_graph(rng, 80), rng.integers(0, 4, 80)
    table = (D if direction == "to_center" else D.T)[:, [7, 3, 50]]
    for X, metric in [(graph, "graph"), (D, "precomputed")]:
        options = {"metric": metric, "direction": direction, "sample_weight": weights}
        assert_describes(bwca.evaluate(X, [7, 3, 50], within=6, **options), table, weights, 6)


def test_unreached_points_raise_or_count_against_the_share():
    D = [[0, 1], [np.inf, 0], [2, 2], [np.inf, 5]]
    options = {"metric": "precomputed", "sample_weight": [1, 2, 1, 0], "within": 9}
    with pytest.raises(bwca.UnreachableError, match=r"row 1$"):
        bwca.evaluate(D, [0], **options)
    found = bwca.evaluate(D, [0], unreachable="skip", **options)
    assert (found.labels.tolist(), found.unserved.tolist()) == ([0, -1, 0, -1], [1])
    assert (found.mean, found.max, found.share_within) == (1, 2, 0.5)


@pytest.mark.parametrize(
    ("centers", "options", "cause"),
    [
        ([], {}, "no centers"),
        ([0.5, 1], {}, "rows of 1 coordinates"),
        ([[0]], {"within": -1}, "within"),
        ([[0]], {"sample_weight": [0, 0]}, "zero"),
        ([[0]], {"sample_weight": [1, -1]}, "negative.*row 1"),
        ([[0]], {"sample_weight": [1, 1e308]}, "overflows"),
        ([1], {"metric": "precomputed"}, "from 0 to 0"),
    ],
)
def test_bad_input(centers, options, cause):
    with pytest.raises(ValueError, match=cause):
        bwca.evaluate(line(0, 10), centers, **options)


def test_the_share_within_allows_for_rounding_as_max_cover_does():
    graph = sparse.csr_array(([0.1, 0.2], ([0, 1], [1, 2])), (3, 3))
    assert bwca.MaxCover(1, 0.3, metric="graph", fixed_centers=[2]).fit(graph).covered_.all()
    assert bwca.evaluate(graph, [2], metric="graph", within=0.3).share_within == 1


@pytest.mark.parametrize("n", [1, 2, 9, 10, 70])
def test_without_weights(n):
    X = np.random.default_rng(n).random((n, 1))
    assert_describes(bwca.evaluate(X, [[0]], within=0.5), X, np.ones(n, int), 0.5)
