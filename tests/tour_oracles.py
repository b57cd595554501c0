"""Brute force for `bwca.tsp`, and attacks on its certificates with real perturbations."""

import math
from fractions import Fraction
from functools import cache
from itertools import permutations

import numpy as np

import bwca
from bwca.tsp import solve, stability
from oracles import pairwise
from resilience_oracles import as_graph, closure


@cache
def all_tours(n):
    return np.array([(0, *rest) for rest in permutations(range(1, n))])


def lengths(D, tours):
    """On one matrix, or on each of a stack."""
    return D[..., tours, np.roll(tours, -1, axis=-1)].sum(axis=-1)


def assert_is_a_tour(found, D):
    assert found.tour[0] == 0
    assert sorted(found.tour) == list(range(len(D)))
    legs = D[found.tour, np.roll(found.tour, -1)]
    assert np.allclose(found.legs, legs, rtol=1e-12, atol=0)
    assert math.isclose(found.cost, found.legs.sum(), rel_tol=1e-12)


def _lead(D, tour, rival):
    """How much longer the rival is, without rounding."""
    return math.fsum(np.r_[D[rival, np.roll(rival, -1)], -D[tour, np.roll(tour, -1)]])


def _savings(D, tour, rivals, symmetric):
    """For each rival and each multiplier, how much more that adds to the tour than to the rival."""

    def costs(tours):
        spent, ends = np.zeros((len(tours), *D.shape)), (tours, np.roll(tours, -1, axis=1))
        spent[(np.arange(len(tours))[:, np.newaxis], *ends)] = D[ends]
        return np.triu(spent + spent.transpose(0, 2, 1)) if symmetric else spent

    return (costs(tour[np.newaxis]) - costs(rivals)).reshape(len(rivals), D.size)


def rivals_of(tour, symmetric):
    tours = all_tours(len(tour))
    is_same = (tours == tour).all(axis=1) | symmetric & (tours == np.roll(tour[::-1], 1)).all(
        axis=1
    )
    return tours[~is_same]


def true_factor(D, tour, symmetric):
    """A rival's lead is linear in the multipliers, so each is best at one end of its range."""
    savings = _savings(D, tour, rivals_of(tour, symmetric), symmetric)
    added, saved = -savings.clip(max=0).sum(axis=1), savings.clip(min=0).sum(axis=1)
    with np.errstate(all="ignore"):
        return np.where(added <= saved, 1, added / saved).min(initial=np.inf)


def assert_stability(found, D, symmetric, rng):
    tour, n = found.tour, len(D)
    assert 1 <= found.certified <= found.refuted
    assert found.certified <= true_factor(D, tour, symmetric) * (1 + 1e-12)
    if found.certified > 1 and len(rivals := rivals_of(tour, symmetric)):
        factor = max(1, min(found.certified * (1 - 1e-9), 1000))
        exponents = np.r_[rng.random((24, n, n)) < 0.5, rng.random((8, n, n))]
        if symmetric:
            exponents = np.triu(exponents) + np.triu(exponents, 1).transpose(0, 2, 1)
        stack = D * factor**exponents
        for grown, best in zip(stack, lengths(stack, rivals).argmin(axis=1), strict=True):
            assert _lead(grown, tour, rivals[best]) > 0, "a rival wins below the certified factor"
    assert (found.rival is None) == (found.refuted == np.inf)
    if found.rival is not None:
        assert list(found.rival) in rivals_of(tour, symmetric).tolist()
        is_own = np.zeros((n, n), bool)
        is_own[tour, np.roll(tour, -1)] = True
        is_own |= symmetric & is_own.T
        factor = Fraction(found.refuted * (1 + 1e-12))
        rival_cost, own_cost = (
            sum(
                Fraction(D[leg]) * (factor if is_own[leg] else 1)
                for leg in zip(stops, np.roll(stops, -1), strict=True)
            )
            for stops in (found.rival, tour)
        )
        assert rival_cost <= own_cost, "the rival is not as short"


def _one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_tour_input(rng, most=7):
    """X, its metric, and the costs that it stands for."""
    n, dtype = int(rng.integers(2, most + 1)), _one_of(rng, np.float64, np.float32)
    if rng.random() < 0.2:
        X = _one_of(rng, rng.random((n, 2)), rng.integers(3, size=(n, 2)) / 10).astype(dtype)
        metric = _one_of(rng, "euclidean", "sqeuclidean", "manhattan", "chebyshev")
        return X, metric, pairwise(X, X, metric)
    D = _one_of(
        rng,
        rng.random((n, n)),
        rng.integers(3, size=(n, n)) * 1.0,
        rng.integers(1, 30, (n, n)) / 10,
        10 ** rng.uniform(-12, 12, (n, n)),
        1e7 + rng.integers(4, size=(n, n)),
    )
    huge = [1e9, 1e18, 1e30 if dtype is np.float32 else 1e300]
    is_barred = rng.random((n, n)) < _one_of(rng, 0, 0.2, 0.5)
    D[is_barred] = rng.choice(_one_of(rng, [np.inf], [1e9], huge[2:], [*huge, np.inf]), (n, n))[
        is_barred
    ]
    D = _one_of(rng, D, np.minimum(D, D.T), np.maximum(D, D.T)).astype(dtype)
    if rng.random() < 0.2:
        return as_graph(D), "graph", closure(D.astype(float))
    if rng.random() < 0.2:  # symmetric but for rounding, if it was symmetric
        is_off = (rng.random((n, n)) < 0.5) & (0 < D) & (D < np.inf)
        D = np.where(is_off, np.nextafter(D, dtype(0)), D)
    return D, "precomputed", D.astype(float)


def check_tour_case(seed):
    """Raises AssertionError if a tour, a bound, a refusal or a certificate is false on one random
    problem, or if `exact` ends unproven."""
    rng = np.random.default_rng([seed, 0x7053])
    X, metric, D = random_tour_input(rng)
    costs = lengths(D, all_tours(len(D)))
    best = costs.min()
    for method in (_one_of(rng, "greedy", "auto", "auto"), "exact"):
        try:
            found = solve(X, metric, method=method, random_state=seed, n_jobs=1)
        except bwca.UnreachableError:
            assert best == np.inf, "there is a tour"
            return
        except bwca.UndecidedError:
            assert method != "exact", "exact gave up"
            continue
        assert_is_a_tour(found, D)
        assert (found.lower_bound or 0) <= best * (1 + 1e-15)
        assert found.status == ("optimal" if found.optimal else "feasible")
        assert not found.optimal or found.cost <= best * (1 + 1.000002e-6)
    assert found.optimal, "exact ended unproven"
    others = ~np.eye(len(D), dtype=bool)
    if found.symmetric:
        assert np.allclose(D[others], D.T[others], rtol=5e-7, atol=0)
    else:
        assert not np.array_equal(D, D.T)

    tour = _one_of(rng, found.tour, found.tour, all_tours(len(D))[np.argsort(costs)[:3][-1]])
    if lengths(D, tour) < np.inf:
        assert_stability(stability(X, tour, metric=metric, n_jobs=1), D, found.symmetric, rng)
