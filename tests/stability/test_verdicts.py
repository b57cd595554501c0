"""Verdicts beside brute force."""

import os
from collections import Counter

import numpy as np
import pytest

import bwca
from bwca._stability import certify
from oracles import line, pairwise
from resilience_oracles import center_resilience, closure, clusters_of, grouped_distances
from stability_oracles import (
    KINDS,
    Problem,
    assert_report,
    assert_witness,
    check_stability_case,
    is_resilient,
    most_moved,
    small_instance,
)

# Multiplies the number of instances, for a longer hunt.
SCALE = int(os.environ.get("BWCA_TEST_SCALE", "1"))
pytestmark = pytest.mark.filterwarnings("ignore:there are fewer distinct locations")


def fit(D, k, power, weights=None, **options):
    estimator = bwca.KCenter if power == np.inf else bwca.KMedian
    options |= {} if power == np.inf else {"power": power}
    return estimator(k, metric="precomputed", random_state=0, **options).fit(D, None, weights)


def problem_of(model, D, weights):
    power = getattr(model, "power", np.inf)
    return Problem(D, model.n_clusters, power, weights, tuple(model.fixed_centers or ()))


def truth(model, D, factor, weights, epsilon=0):
    problem, verdicts = problem_of(model, D, weights), []
    for cluster in range(model.n_clusters_):
        if (inside := model.labels_[problem.rows] == cluster).any():
            survives = is_resilient(problem, inside, factor, epsilon)
            verdicts.append("certified" if survives else "refuted")
        else:
            verdicts.append("unknown")
    return verdicts


def check(model, D, factor, weights, epsilon=0):
    report = bwca.stability(model, D, factor, sample_weight=weights, epsilon=epsilon)
    for cluster in np.flatnonzero(np.isfinite(report.refuted)):
        assert_witness(report, problem_of(model, D, weights), model.labels_, cluster)
    return report.verdicts(), truth(model, D, factor, weights, epsilon)


def test_no_attack_breaks_a_certificate_under_mixed_options():
    for seed in range(300 * SCALE):
        check_stability_case(seed)


def test_a_rival_gains_by_growing_its_own_distance_to_a_heavy_center():
    X, weights = line(0, 11, 12, 13), np.array([10.0, 5, 2, 10])
    model = bwca.KMedian(2).fit(X, sample_weight=weights)
    report = bwca.stability(model, X)
    assert report.refuted.max() <= 5.5 * (1 + 1e-12)
    np.testing.assert_allclose(report.certified, report.refuted, rtol=1e-4)
    assert bwca.stability(model, X, report.refuted.max() * (1 + 1e-7)).verdicts() == ["refuted"] * 2
    problem = Problem(pairwise(X, X, "euclidean"), 2, 1, weights)
    assert_report(report, problem, model.labels_, np.random.default_rng(0))


@pytest.mark.parametrize("power", [1, 2])
def test_the_limit_is_found_with_unequal_weights_and_symmetric_distances(power):
    rng, closed = np.random.default_rng(8), []
    for _ in range(15 * SCALE):
        X = np.vstack([rng.normal(size=(rng.integers(3, 5), 2)), [[rng.uniform(4, 20), 0]]])
        D, weights = pairwise(X, X, "euclidean"), rng.integers(1, 11, len(X)) * 1.0
        model = fit(D, 2, power, weights)
        report, problem = bwca.stability(model, D), problem_of(model, D, weights)
        for cluster, low in enumerate(report.certified):
            assert low == 1 or is_resilient(problem, model.labels_ == cluster, low * (1 - 1e-9))
            assert_witness(report, problem, model.labels_, cluster)
        just_above = report.refuted.max() * (1 + 1e-7)
        assert "certified" not in bwca.stability(model, D, just_above).verdicts()
        closed.append(np.allclose(report.certified, report.refuted, rtol=1e-4))
    assert np.mean(closed) > 0.9


@pytest.mark.parametrize("no_route", [np.inf, 99_999, 1e9, 3e38])
@pytest.mark.parametrize("unit", [1, 2.0**-40])
def test_a_no_route_number_does_not_make_a_matrix_symmetric(no_route, unit):
    D = np.full((6, 6), no_route, np.float32)
    D[:4, :4] = [[0, 4, 7, 6], [4, 0, 6, 13], [18, 2, 0, 3], [18, 7, 12, 0]]
    np.fill_diagonal(D, 0)
    D *= unit
    assert bwca.stability(fit(D, 4, 1), D).certified.min() == pytest.approx(7 / 6, rel=1e-4)


@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_the_largest_float_stands_for_no_route_as_infinity_does(power):
    D = pairwise(*[line(0, 1, 3, 10, 11, 14, 30)] * 2, "euclidean")
    model = fit(np.where(D > 15, np.inf, D), 3, power)
    found = [bwca.stability(model, np.where(D > 15, far, D)) for far in (np.inf, 1.7e308)]
    np.testing.assert_array_equal(*[[report.certified, report.refuted] for report in found])


@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_certificates_hold_where_the_best_plan_is_poor_and_unproven(power, monkeypatch):
    def poor_plan(solver, centers):
        return solver.table.serve(solver.table.costs, np.arange(len(centers)), 0.0)

    monkeypatch.setattr(certify, "_best_plan", poor_plan)
    rng, n_certified = np.random.default_rng(9), 0
    for trial in range(15 * SCALE):
        D, k = small_instance(rng, KINDS[trial % 2])
        D, weights = D[:6, :6], rng.integers(1, 4, min(len(D), 6)) * 1.0
        model = fit(D, k, power, weights)
        report, problem = bwca.stability(model, D), problem_of(model, D, weights)
        assert_report(report, problem, model.labels_, rng)
        share = report.approximation(1.2)
        assert most_moved(problem, 1.2) <= (1 if share is None else share)
        n_certified += np.sum(report.certified > 1.05)
    assert n_certified > 10


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_verdicts_equal_brute_force(kind, power):
    rng = np.random.default_rng([KINDS.index(kind), int(min(power, 9))])
    seen = Counter()
    for _ in range((20 if power == 2 else 50) * SCALE):
        D, k = small_instance(rng, kind)
        factor = rng.choice([1, 1.125, 1.25, 1.5, 2, 3])
        found, expected = check(fit(D, k, power), D, factor, np.ones(len(D)))
        assert found == expected
        seen.update(found)
    assert min(seen["certified"], seen["refuted"]) >= 5


def test_a_tight_cluster_beside_noise_at_the_edge_of_being_split():
    """Whether it is resilient turns on what one more center would save among the noise."""
    rng = np.random.default_rng(7)
    seen = Counter()
    for _ in range(30 * SCALE):
        X = np.vstack([rng.uniform(0, 10, (5, 2)), 200 + rng.uniform(0.2, 3) * rng.random((3, 2))])
        D, weights = pairwise(X, X, "euclidean"), rng.integers(1, 3, 8) * 1.0
        model = fit(D, 3, 1, weights)
        found, expected = check(model, D, rng.choice([1.5, 2, 3]), weights)
        assert found == expected
        seen[found[model.labels_[-1]]] += 1
    assert min(seen["certified"], seen["refuted"]) >= 4


@pytest.mark.parametrize("power", [np.inf, 1])
def test_weights_fixed_centers_and_a_tolerance(power):
    rng = np.random.default_rng(1)
    seen = Counter()
    for trial in range(100 * SCALE):
        D, k = small_instance(rng, KINDS[trial % len(KINDS)])
        weights = np.r_[1, 1, rng.integers(0, 4, len(D) - 2)] * rng.choice([1, 0.25])
        fixed = [0][: rng.integers(2)] or None
        epsilon = rng.choice([0, 0.125, 0.25])
        model = fit(D, k, power, weights, fixed_centers=fixed)
        found, expected = check(model, D, rng.choice([1, 1.25, 2]), weights, epsilon)
        seen.update(zip(found, expected, strict=True))
    assert seen["certified", "refuted"] == seen["refuted", "certified"] == 0
    assert min(seen["certified", "certified"], seen["refuted", "refuted"]) > 40
    assert seen["unknown", "certified"] + seen["unknown", "refuted"] <= 2 * SCALE


@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_the_limit_of_each_cluster_is_found(power):
    rng = np.random.default_rng(2)
    closed = []
    for trial in range(10 * SCALE):
        D, k = small_instance(rng, KINDS[trial % len(KINDS)])
        model, weights = fit(D, k, power), np.ones(len(D))
        report = bwca.stability(model, D)
        for cluster, (low, high) in enumerate(zip(report.certified, report.refuted, strict=True)):
            assert 1 <= low <= high
            if low > 1:
                just_below = max(1, min(low * (1 - 1e-9), 4))
                assert truth(model, D, just_below, weights)[cluster] == "certified"
            if high < np.inf:
                assert_witness(report, problem_of(model, D, weights), model.labels_, cluster)
                closed.append(high / low < 1 + 1e-4)
    assert np.mean(closed) > 0.9


@pytest.mark.parametrize("symmetric", [True, False])
def test_strong_resilience_equals_brute_force(symmetric):
    rng = np.random.default_rng(3)
    n_strong = 0
    for _ in range(150 * SCALE):
        D, k = grouped_distances(rng, symmetric)
        _, resilient, strong = center_resilience(D, k)
        model = fit(D, k, np.inf)
        report = bwca.stability(model, D, 2)
        assert "unknown" not in report.verdicts()
        for factors, expected in [(report.certified, resilient), (report.strong, strong)]:
            labels = np.where(factors[model.labels_] > 2, model.labels_, -1)
            assert clusters_of(labels) - {frozenset(np.flatnonzero(labels < 0))} == expected
        n_strong += len(strong)
    assert n_strong > 40


def test_a_resilient_cluster_that_reaches_an_unstable_one_is_not_strong():
    """Point 1 could serve point 3, but is never a center, since it could not serve point 0."""
    direct = np.full((7, 7), 100.0)
    for center, point, cost in [
        (0, 1, 10),
        (1, 3, 10),
        (2, 3, 1),
        (2, 4, 10),
        (5, 6, 10),
        (5, 4, 11),
    ]:
        direct[point, center] = cost
    D = closure(direct)
    model = fit(D, 3, np.inf)
    report = bwca.stability(model, D, 1.5)
    assert report.certified[model.labels_[0]] > 1.5
    assert report.strong[model.labels_[0]] == 1


@pytest.mark.parametrize(
    ("power", "method"), [(np.inf, "greedy"), (np.inf, "resilient"), (1, "swap"), (1, "resilient")]
)
def test_a_model_that_is_not_optimal_gets_no_false_verdict(power, method):
    rng = np.random.default_rng(4)
    for _ in range(25 * SCALE):
        D, k = small_instance(rng, "plane")
        model = fit(D, k, power, method=method)
        # It may even claim to be optimal.
        model.optimal_, model.lower_bound_ = True, model.cost_
        found, expected = check(model, D, rng.choice([1, 1.25, 2]), np.ones(len(D)))
        assert found == expected


@pytest.mark.parametrize("power", [np.inf, 1])
def test_running_out_of_time_is_not_a_verdict(power):
    rng = np.random.default_rng(5)
    n_unknown = 0
    for trial in range(25 * SCALE):
        D, k = small_instance(rng, KINDS[trial % len(KINDS)])
        model = fit(D, k, power)
        found = bwca.stability(model, D, 1.25, time_limit=0).verdicts()
        expected = truth(model, D, 1.25, np.ones(len(D)))
        assert all(ours in (right, "unknown") for ours, right in zip(found, expected, strict=True))
        n_unknown += found.count("unknown")
    assert n_unknown > 10


@pytest.mark.parametrize("power", [np.inf, 1, 2])
def test_the_approximation_bound_holds_for_every_assignment(power):
    rng = np.random.default_rng(6)
    n_bounds = n_tight = n_positive = 0
    for trial in range(60 * SCALE):
        D, k = small_instance(rng, KINDS[trial % len(KINDS)])
        D, factor = D[:7], rng.choice([1.1, 1.5, 2])
        weights = rng.integers(1, 3, len(D)) * 1.0
        model = fit(D, k, power, weights)
        bound = bwca.stability(model, D, 1, sample_weight=weights).approximation(factor)
        if bound is None:
            continue
        worst = most_moved(problem_of(model, D, weights), factor)
        assert worst <= bound
        n_bounds += 1
        n_tight += worst == bound
        n_positive += worst > 0
    assert n_tight > 0.7 * n_bounds > 15
    assert n_positive > 2
