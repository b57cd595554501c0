"""Plans of middling size beside the textbook greedy and an integer programme."""

from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.spatial.distance import cdist

import bwca


def towns(seed, n):
    rng = np.random.default_rng(seed)
    X = 10 * rng.random((6, 2))[rng.integers(6, size=n)] + rng.standard_normal((n, 2))
    return X, np.ceil(rng.lognormal(2, 1, n))


def filling_greedy(is_near, people, capacity, count):
    """The people whom so many sites serve, if each takes the largest free points that fit."""

    def packed(site):
        rows = []
        for row in sorted(np.flatnonzero(is_near[:, site] & is_free), key=lambda i: -people[i]):
            if people[rows].sum() + people[row] <= capacity:
                rows.append(row)
        return rows

    is_free, closed = np.ones(len(people), bool), set(range(is_near.shape[1]))
    for _ in range(count):
        site = max(closed, key=lambda own: people[packed(own)].sum())
        closed.remove(site)
        is_free[packed(site)] = False
    return people[~is_free].sum()


@pytest.mark.parametrize("seed", range(3))
def test_a_capacitated_cover_starts_near_the_greedy_and_ends_no_worse(seed):
    X, people = towns(seed, 400)
    served = filling_greedy(cdist(X, X[:40]) <= 1.5, people, 300, 10)
    given = {"sample_weight": people, "candidates": np.arange(40), "capacity": 300}
    assert bwca.MaxCover(10, 1.5, time_limit=0).fit(X, **given).covered_weight_ >= 0.98 * served
    assert bwca.MaxCover(10, 1.5, effort=0.02).fit(X, **given).covered_weight_ >= served


def test_a_point_that_fits_nowhere_is_left_out_and_the_bound_knows_it():
    X, people = towns(0, 300)
    people[0] = 0.06 * people.sum()
    given = {"sample_weight": people, "candidates": np.arange(40), "capacity": 0.9 * people[0]}
    model = bwca.KMedian(None, coverage=0.9, effort=0.02, random_state=0)
    model.fit(X, opening_cost=100, **given)
    assert model.labels_[0] == -1
    found = bwca.verify_plan(model.certificate_, X, opening_cost=100, **given)
    assert found.bound > 0.95 * model.cost_


def least_split_cost(costs, people, k, capacity):
    n, m = costs.shape
    each_site = sparse.kron(np.ones((n, 1)), sparse.eye(m))
    rows = [
        (sparse.hstack([sparse.kron(sparse.eye(n), np.ones((1, m))), np.zeros((n, m))]), 1, 1),
        (sparse.hstack([sparse.eye(n * m), -each_site]), -np.inf, 0),
        (
            sparse.hstack([sparse.kron(people[None], sparse.eye(m)), -capacity * sparse.eye(m)]),
            -np.inf,
            0,
        ),
        (np.r_[np.zeros(n * m), np.ones(m)][None], k, k),
    ]
    return optimize.milp(
        np.r_[(people[:, None] * costs).ravel(), np.zeros(m)],
        constraints=[optimize.LinearConstraint(*own) for own in rows],
        integrality=np.r_[np.zeros(n * m), np.ones(m)],
        bounds=optimize.Bounds(0, 1),
        options={"mip_rel_gap": 1e-9},
    ).fun


@pytest.mark.parametrize("seed", range(4))
def test_large_clusters_under_tight_capacities_are_solved_and_bounded(seed):
    X, people = towns(seed, 130)
    capacity = 1.02 * people.sum() / 3
    best = least_split_cost(cdist(X, X[:16]), people, 3, capacity)
    model = bwca.KMedian(3, split_demand=True, effort=0.1, random_state=0)
    model.fit(X, sample_weight=people, candidates=np.arange(16), capacity=capacity)
    assert model.cost_ == pytest.approx(best)
    assert 0.999 * best <= model.lower_bound_ <= best * (1 + 1e-9)


@pytest.mark.parametrize("n_replicas", [1, 2])
def test_a_remote_point_proves_a_balanced_radius(n_replicas):
    X = np.r_[towns(0, 4500)[0], [[30, 30]]]  # too many for the table of all pairs
    model = bwca.KCenter(10, balance=0.05, n_replicas=n_replicas, effort=0.05, random_state=0).fit(
        X
    )
    assert model.gap_ < 0.1
    assert bwca.verify(model.certificate_, X) == pytest.approx(model.lower_bound_)


@pytest.mark.parametrize("seed", range(3))
def test_a_search_that_ends_early_on_few_sites_finds_the_best_backup_cover(seed):
    X, people = towns(seed, 400)
    is_near = cdist(X, X[:15]) <= 2
    best = min(people @ (is_near[:, own].sum(axis=1) < 2) for own in combinations(range(15), 6))
    model = bwca.MaxCover(6, radius=2, n_replicas=2, random_state=0)
    assert model.fit(X, sample_weight=people, candidates=np.arange(15)).cost_ == best
    assert model.optimal_


def test_many_small_clusters_are_improved_part_by_part():
    X, people = towns(1, 500)
    size_max = max(people.max(), 1.1 * people.sum() / 50)
    model = bwca.KMedian(50, size_max=size_max, effort=0.05, random_state=0).fit(X, demand=people)
    as_a_list = bwca.KMedian(50, size_max=[size_max] * 50, effort=0.05, random_state=0)
    assert model.cost_ < as_a_list.fit(X, demand=people).cost_
    assert bwca.verify_plan(model.certificate_, X, demand=people).cost == pytest.approx(model.cost_)
