"""Size limits, replicas and outliers in every mix, against exhaustive search."""

import numpy as np
import pytest

import bwca
from awkward_inputs import KINDS, TRIALS, random_distances
from limit_oracles import best_plan, cheapest_assignment, checked_cost, close
from oracles import pairwise


def random_limits(rng, n, k):
    """The last six arguments of `best_assignment`."""
    weights = rng.integers(0, 4, n) * 1.0 if rng.random() < 0.4 else np.ones(n)
    weights[rng.integers(n)] = 1
    demand = [weights, np.ones(n), rng.integers(0, 5, n) * 1.0][rng.integers(3)]
    replicas = min(k, int(rng.choice([1, 1, 1, 2, 3])))
    even = demand.sum() * replicas / k
    size = k if rng.random() < 0.4 else 1
    lowest = np.floor(even * rng.uniform(0.3, 1.05, size)) * (rng.random() < 0.6)
    highest = np.maximum(lowest, np.ceil(even * rng.uniform(0.9, 1.4, size)))
    limits = [np.broadcast_to(limit, k).tolist() for limit in (lowest, highest)]
    return weights, demand, *limits, replicas, int(rng.choice([0, 0, 1, 2]))


def make(power, k, limits, **options):
    _, _, lowest, highest, replicas, n_outliers = limits
    options |= {"size_min": lowest, "size_max": highest, "n_replicas": replicas}
    options |= {"n_outliers": n_outliers, "random_state": 0}
    return (
        bwca.KCenter(k, **options) if power == np.inf else bwca.KMedian(k, power=power, **options)
    )


@pytest.mark.parametrize("method", ["auto", "exact"])
@pytest.mark.parametrize("power", [1, 2, np.inf])
def test_plans_and_bounds(power, method):
    n_optimal = n_feasible = 0
    for trial in range(TRIALS):
        rng = np.random.default_rng([trial, power == 1, power == 2])
        kind, k = KINDS[trial % len(KINDS)], int(rng.integers(1, 4))
        data, table, options = random_distances(rng, kind, rng.integers(5, 8))
        fixed = rng.permutation(table.shape[1])[: rng.integers(k + 1)].tolist()
        free = rng.permutation(np.setdiff1d(range(table.shape[1]), fixed))[:4].tolist()
        limits = random_limits(rng, len(table), k)
        weights, demand = limits[:2]
        if k - len(fixed) > len(free):
            continue
        # A point without weight need not be served if nothing reaches it, or if it has no demand.
        counts = (weights > 0) | (demand > 0) & np.isfinite(table[:, fixed + free]).any(axis=1)
        kept = weights[counts], demand[counts], *limits[2:]
        best = best_plan(table[counts], k, fixed, free, power, *kept)

        are_points = kind in ("points", "lattice")
        sites = [data[some] if are_points else some for some in (fixed, sorted(free))]
        model = make(power, k, limits, method=method, fixed_centers=sites[0], **options)
        if best == np.inf:
            with pytest.raises((bwca.LimitError, bwca.PointError)):
                model.fit(data, sample_weight=weights, demand=demand, candidates=sites[1])
            continue
        model.fit(data, sample_weight=weights, demand=demand, candidates=sites[1])
        new = model.new_center_indices_
        centers = [*fixed, *(np.sort(free)[new] if are_points else new)]
        assert len(set(centers)) == k
        cost = checked_cost(model.assignments_[counts], table[counts][:, centers], power, *kept)
        noise = 1e-7 * np.max(table, where=np.isfinite(table), initial=0) ** min(power, 2)
        noise *= are_points and options["metric"] in ("cosine", "haversine")
        assert model.cost_ == pytest.approx(cost, rel=1e-6, abs=noise), trial
        assert model.lower_bound_ <= best * (1 + 1e-12) + noise, trial
        is_optimal = cost <= best * (1 + 1e-6)
        assert is_optimal or (method == "auto" and len(fixed) < k), trial
        assert model.optimal_ or method == "auto" or cost <= noise, trial
        n_feasible, n_optimal = n_feasible + 1, n_optimal + is_optimal
    assert n_optimal >= 0.9 * n_feasible > TRIALS / 4


@pytest.mark.parametrize("replicas", [1, 2, 3])
@pytest.mark.parametrize("kind", ["random", "tied", "duplicates", "far groups", "tiny", "huge"])
def test_the_assignment_equals_a_linear_programme(kind, replicas):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        n, k = 240, int(rng.integers(4, 12))
        X = rng.normal(size=(n + k, rng.choice([2, 20])))
        X = {
            "tied": np.round(X),
            "duplicates": X[rng.integers(0, 9, n + k)],
            "far groups": X + 1e5 * (np.arange(n + k) % 2)[:, np.newaxis],
            "tiny": X * 1e-70,
            "huge": X * 1e70,
        }.get(kind, X)
        X, centers = X[:n], X[n:]
        even = n * replicas / k
        lowest, highest = (
            rng.integers(0.7 * even, 0.95 * even, k),
            rng.integers(even + 1, 1.2 * even, k),
        )
        limits = np.ones(n), np.ones(n), lowest, highest, replicas, 7 * (replicas == 1 and seed > 0)
        D = pairwise(X, centers, "euclidean")
        best = cheapest_assignment(D**2, *limits[1:5], n_outliers=limits[5])
        options = dict(
            zip(["size_min", "size_max", "n_replicas", "n_outliers"], limits[2:], strict=True)
        )
        means = bwca.KMeans(k, fixed_centers=centers, **options).fit(X)
        table = make(2, k, limits, metric="precomputed", fixed_centers=range(k)).fit(D)
        for clusters in (means.assignments_, table.assignments_, means.assign(X), table.assign(D)):
            assert checked_cost(clusters, D, 2, *limits) == pytest.approx(best, rel=1e-9, abs=0)
        assert (means.cost_, table.cost_, table.optimal_) == (close(best), close(best), True)

        radius = make(np.inf, k, limits, metric="precomputed", fixed_centers=range(k)).fit(D)
        assert checked_cost(radius.assignments_, D, np.inf, *limits) == radius.cost_
        nearer = np.where(D < radius.cost_, 0, np.inf)
        assert cheapest_assignment(nearer, *limits[1:5], n_outliers=limits[5]) == np.inf


def test_unequal_demands_come_near_the_integer_programme():
    excess = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        D, demand = 1 + rng.random((60, 5)), rng.lognormal(0, 0.7, 60)
        limits = np.ones(60), demand, demand.sum() / 5 * 0.95, demand.sum() / 5 * 1.03, 1, 0
        model = make(1, 5, limits, metric="precomputed").fit(D, demand=demand)
        best = cheapest_assignment(D, *limits[1:5])
        assert model.lower_bound_ <= best
        excess.append(
            checked_cost(model.labels_, D[:, model.center_indices_], 1, *limits) / best - 1
        )
    assert max(excess) < 2e-3
