"""Each generator keeps its promise."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import maximum_flow

import bwca
from bwca import datasets
from oracles import best_cost, pairwise
from resilience_oracles import closure, clusters_of
from stability_oracles import optimal_assignments


def planted(labels):
    return clusters_of(labels) - {frozenset(np.flatnonzero(labels < 0))}


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("n_unstable", [0, 2])
@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_planted_clusters_are_resilient_by_brute_force(power, n_unstable, symmetric):
    objective = "center" if power == np.inf else "median"
    for seed, factor in enumerate([1.2, 2, 3]):
        options = {"symmetric": symmetric, "n_unstable": n_unstable, "random_state": seed}
        D, labels = datasets.make_resilient(10, 3, factor, objective=objective, **options)
        np.testing.assert_allclose(closure(D), D)
        assert np.array_equal(D, D.T) == symmetric
        found = set()
        for used in optimal_assignments(D, 3, factor, power, np.ones(10)):
            found.add(frozenset(clusters_of(used)))
            if len(found) > 20:
                break
        assert set(frozenset.intersection(*found)) == planted(labels)
        assert len(planted(labels)) == 3 - n_unstable


def test_the_gaps_of_k_center_are_little_wider_than_they_must_be():
    D, _ = datasets.make_resilient(60, 4, 2.5, random_state=0)
    report = bwca.stability(bwca.KCenter(4, metric="precomputed").fit(D), D)
    assert report.certified.min() > 2.5
    assert report.refuted.min() < 3.5


@pytest.mark.parametrize(("factor", "epsilon"), [(1.2, 0.1), (2, 0.05), (4, 0.1), (2, 0)])
def test_approximation_stable_points_are_certified(factor, epsilon):
    X, labels = datasets.make_approximation_stable(200, 3, factor, epsilon, random_state=0)
    model = bwca.KMedian(3).fit(X)
    assert epsilon / 5 <= np.mean(labels < 0) <= epsilon
    assert clusters_of(model.labels_[labels >= 0]) == clusters_of(labels[labels >= 0])
    assert bwca.stability(model, X, 1).approximation(factor) <= epsilon


def test_the_dominating_set_is_stable_below_2_and_not_at_2():
    D, labels = datasets.make_dominating_set(16, 3, 0.6, random_state=0)
    assert sum(D[:, list(c)].min(axis=1).max() < 2 for c in combinations(range(16), 3)) == 1
    model = bwca.KCenter(3, metric="precomputed").fit(D)
    report = bwca.stability(model, D)
    assert clusters_of(model.labels_) == clusters_of(labels)
    assert report.certified.min() > 1.999
    assert report.refuted.tolist() == [2, 2, 2]


@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_padding_keeps_the_optimum_and_isolates_its_points(power):
    X = np.random.default_rng(0).random((5, 2))
    core = pairwise(X, X, "euclidean")
    D, k = datasets.make_padded(core, 2, factor=3, epsilon=0.6)
    optimum = best_cost(core, 2, power)
    assert (len(D), k, best_cost(D, k, power)) == (14, 11, optimum)
    for site in range(5, 14):
        others = [other for other in range(14) if other != site]
        assert best_cost(D, k, power, candidates=others) > 3 * optimum


def balanced_cost(D, k, size_min):
    """The least total over k distinct centers that each serve at least `size_min` points."""
    best = np.inf
    for centers in map(list, combinations(range(len(D)), k)):
        nearest = D[:, centers].min(axis=1, keepdims=True)
        extra = np.repeat(D[:, centers] - nearest, size_min, axis=1)
        best = min(best, nearest.sum() + extra[linear_sum_assignment(extra)].sum())
    return best


def test_more_centers_cost_more_on_stars():
    one, two = datasets.make_stars(12)[0], datasets.make_stars(6, 2, gap=100)[0]
    assert [balanced_cost(one, k, 3) for k in (1, 2, 3, 4)] == [12, 13, 14, 15]
    assert [balanced_cost(two, k, 3) for k in (1, 2, 3, 4)] == [706, 12, 13, 14]


def shortfall(near, centers, size_min):
    """How many points the centers lack, to have `size_min` each within one link."""
    kinds, counts = np.unique(near[list(centers)], axis=1, return_counts=True)
    k, m = kinds.shape
    capacity = np.zeros((k + m + 2, k + m + 2), np.int32)
    capacity[0, 2 : 2 + k] = size_min
    capacity[2 : 2 + k, 2 + k :] = kinds * counts
    capacity[2 + k :, 1] = counts
    return k * size_min - maximum_flow(sparse.csr_array(capacity), 0, 1).flow_value


def test_an_odd_number_of_centers_is_a_local_maximum():
    """The total is n − k if everyone is within one link, so two points beyond make a maximum."""
    graph, size_min, ks = datasets.make_local_maxima(1)
    assert list(ks) == [6, 7, 8]
    near = (graph + sparse.eye_array(graph.shape[0]))[:14].toarray() > 0
    for hubs in (range(6), range(6, 14)):
        assert near[hubs].any(axis=0).all()
        assert shortfall(near, hubs, size_min) == 0
    assert np.diff(graph.indptr)[14:].max() + 3 < size_min  # no other point can be a center
    kinds, counts = np.unique(near, axis=1, return_counts=True)
    distinct = combinations(range(14), 7)
    covers = [c for c in distinct if counts[~kinds[list(c)].any(axis=0)].sum() < 2]
    assert len(covers) == 8
    doubled = [(*range(6), hub) for hub in range(6)]
    assert min(shortfall(near, centers, size_min) for centers in covers + doubled) >= 2


def test_two_local_maxima_have_every_mixture_and_no_room_for_another_hub():
    graph, size_min, ks = datasets.make_local_maxima(2)
    sets = np.split(np.arange(sum(ks[::2])), np.cumsum(ks[::2])[:-1])
    n_hubs = sets[-1][-1] + 1
    touched = graph[n_hubs:].indices.reshape(-1, 3)
    mixtures, counts = np.unique(np.sort(touched), axis=0, return_counts=True)
    assert mixtures.tolist() == list(map(list, product(*sets)))
    assert counts.min() >= 2
    near = graph[:n_hubs].toarray() > 0
    # Hall's condition fails on the further hub and the stretches that it meets.
    line = near[:, n_hubs : n_hubs + ks[-1] * size_min]
    for hubs, further in product(sets[:-1], range(n_hubs)):
        crowd = [further, *hubs[(line[hubs] & line[further]).any(axis=1)]]
        assert near[crowd].any(axis=0).sum() + 2 <= len(crowd) * size_min
    assert min(line.sum(axis=1)) >= size_min


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: datasets.make_resilient(5, 2), "n_points .* at least 6"),
        (lambda: datasets.make_resilient(factor=0.1), "factor"),
        (lambda: datasets.make_resilient(n_unstable=1), "n_unstable"),
        (lambda: datasets.make_resilient(objective="means"), "objective"),
        (lambda: datasets.make_approximation_stable(epsilon=5), "epsilon"),
        (lambda: datasets.make_dominating_set(density=2), "density"),
        (lambda: datasets.make_padded(np.ones((2, 3)), 1, 2, 0.5), "square"),
        (lambda: datasets.make_padded(np.eye(3), 1, 2, 0), "epsilon is too small"),
        (lambda: datasets.make_local_maxima(4), "at most 3"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_matrix_beyond_memory_is_refused():
    with pytest.raises(MemoryError, match="fewer points"):
        datasets.make_resilient(2_000_000)
