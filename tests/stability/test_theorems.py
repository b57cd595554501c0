"""The promises of the algorithms for stable data, on planted and on certified instances."""

from itertools import combinations

import numpy as np
import pytest

import bwca
from bwca.datasets import make_resilient
from oracles import pairwise
from resilience_oracles import center_resilience, closure, clusters_of, grouped_distances


def fit(estimator, D, k, seed=0, **options):
    return estimator(k, metric="precomputed", random_state=seed, **options).fit(D)


def clusters_where(model, chosen):
    return {frozenset(np.flatnonzero(model.labels_ == c)) for c in np.flatnonzero(chosen)}


@pytest.mark.parametrize(
    ("estimator", "options", "symmetric"),
    [
        (bwca.KCenter, {}, True),
        (bwca.KCenter, {}, False),
        (bwca.KMedian, {}, True),
        (bwca.KMedian, {"power": 2}, True),
    ],
)
def test_planted_instances_are_solved(estimator, options, symmetric):
    objective = "center" if estimator is bwca.KCenter else "median"
    for seed, k in enumerate([2, 5, 12]):
        D, labels = make_resilient(
            150, k, objective=objective, symmetric=symmetric, random_state=seed
        )
        model = fit(estimator, D, k, seed, method="resilient", **options)
        assert clusters_of(model.labels_) == clusters_of(labels)
        assert model.cost_ == pytest.approx(fit(estimator, D, k, method="exact", **options).cost_)


@pytest.mark.parametrize("symmetric", [True, False])
def test_strongly_resilient_clusters_are_found_beside_unstable_ones(symmetric):
    for seed in range(6):
        D, labels = make_resilient(120, 8, symmetric=symmetric, n_unstable=5, random_state=seed)
        best = fit(bwca.KCenter, D, 8, seed)
        assert best.optimal_  # so the algorithm runs at the true radius
        strong = clusters_where(best, bwca.stability(best, D, 2).strong > 2)
        assert strong == {frozenset(np.flatnonzero(labels == c)) for c in range(3)}
        assert strong <= clusters_of(fit(bwca.KCenter, D, 8, seed, method="resilient").labels_)


def bridged_stars(rng, k, size):
    """Stars of radius about 10, with a few links between leaves of different ones."""
    n = k * size
    direct = np.full((n, n), 100.0)
    direct[np.arange(n), np.arange(n) % k] = rng.integers(8, 11, n)
    ends = rng.choice(np.arange(k, n), (2, 2), replace=False)
    direct[ends[0], ends[1]] = rng.integers(11, 26, 2)
    return closure(np.minimum(direct, direct.T))


def test_clusters_that_are_resilient_but_for_a_few_points_are_returned_exactly():
    """With three (3, ε)-resilient clusters, and all larger than 2εn, the strong ones are found."""
    rng = np.random.default_rng(0)
    met = not_2_resilient = 0
    for seed in range(25):
        k = int(rng.integers(4, 6))
        D = bridged_stars(rng, k, size=5)
        best = fit(bwca.KCenter, D, k, method="exact")
        report = bwca.stability(best, D, 3, epsilon=2 / len(D))
        if best.loads_.min() <= 4 or np.sum(report.certified > 3) < 3:
            continue
        strong = clusters_where(best, report.strong > 3)
        assert strong <= clusters_of(fit(bwca.KCenter, D, k, seed, method="resilient").labels_)
        met += len(strong)
        not_2_resilient += len(strong - center_resilience(D, k)[1])
    assert met > 40
    assert not_2_resilient > 10


@pytest.mark.parametrize("symmetric", [True, False])
def test_every_2_approximation_has_the_2_resilient_clusters(symmetric):
    rng = np.random.default_rng(1)
    met = 0
    for _ in range(60):
        D, k = grouped_distances(rng, symmetric)
        radius, resilient, _ = center_resilience(D, k)
        for centers in map(list, combinations(range(len(D)), k) if resilient else []):
            if D[:, centers].min(axis=1).max() <= 2 * radius:
                assert resilient <= clusters_of(D[:, centers].argmin(axis=1))
                met += 1
    assert met > 100


def local_optima(D, k, swap_size):
    sets = np.array(list(combinations(range(len(D)), k)))
    totals = D.T[sets].min(axis=1).sum(axis=1)
    is_open = np.eye(len(D))[sets].sum(axis=1)
    within_reach = is_open @ is_open.T >= k - swap_size
    return sets[totals <= np.where(within_reach, totals, np.inf).min(axis=1)]


@pytest.mark.parametrize("swap_size", [1, 2])
def test_local_search_has_the_clusters_that_are_resilient_at_its_ratio(swap_size):
    rng, ratio = np.random.default_rng(swap_size), 3 + 2 / swap_size
    met = among_unstable = 0
    for seed in range(25):
        X = np.vstack([rng.uniform(0, 12, (7, 2)), rng.uniform(15, 90, 2) + rng.random((3, 2)) / 4])
        D, k = pairwise(X, X, "euclidean"), int(rng.integers(3, 5))
        best = fit(bwca.KMedian, D, k)
        resilient = clusters_where(best, bwca.stability(best, D, ratio).certified > ratio)
        found = fit(bwca.KMedian, D, k, seed, method="swap", swap_size=swap_size)
        assert resilient <= clusters_of(found.labels_)
        for centers in local_optima(D, k, swap_size):
            assert resilient <= clusters_of(D[:, centers].argmin(axis=1))
        met, among_unstable = met + len(resilient), among_unstable + (0 < len(resilient) < k)
    assert min(met, among_unstable) > 5

    D, labels = make_resilient(200, 8, ratio, objective="median", n_unstable=4, random_state=0)
    found = clusters_of(fit(bwca.KMedian, D, 8, method="swap", swap_size=swap_size).labels_)
    assert {frozenset(np.flatnonzero(labels == c)) for c in range(4)} <= found
