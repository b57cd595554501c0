"""`verify` reaches the bound of the linear programme, and never passes the optimum."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import bwca
from bwca._certificate import Problem
from campaign import brute, spaces
from campaign.certificates import tampered, verified
from certificate_oracles import FAMILIES, ceiling, lp_certificate, solvable_cases


@pytest.mark.parametrize("family", FAMILIES)
def test_the_duals_of_the_lp_verify_and_no_tampering_passes_the_optimum(family):
    n_positive = 0
    for case, problem, best in solvable_cases(family, range(200)):
        if (certificate := lp_certificate(case, problem, best)) is None:
            continue
        limit, rng = ceiling(case, best), np.random.default_rng(case.seed)
        bound = verified(case, certificate)
        assert bound is not None, case.seed
        assert bound <= limit, case.seed
        n_positive += certificate.bound > 0
        for _ in range(6):
            bound = verified(case, tampered(rng, certificate, case, limit))
            assert (bound or 0) <= limit, case.seed
    assert n_positive > 50


@pytest.mark.parametrize("is_limited", [False, True])
@pytest.mark.parametrize("estimator", [bwca.KMedian, bwca.KCenter])
def test_no_change_of_the_input_passes_the_optimum(estimator, is_limited):
    n_refused = n_accepted = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        D, weights = rng.integers(1, 30, (7, 6)), rng.integers(1, 4, 7)
        size_max = int(weights.sum()) * 2 // 3 if is_limited else None
        model = estimator(2, metric="precomputed", n_outliers=seed % 3, size_max=size_max)
        certificate = model.fit(D, sample_weight=weights, candidates=np.arange(4)).certificate_
        demands, n_sites = weights.copy(), 4
        match seed % 4:
            case 0:
                D[rng.random(D.shape) < 0.15] //= 3
            case 1:
                weights[rng.integers(7)] = 0
            case 2:
                demands[rng.integers(7)] = 0
            case 3:
                n_sites = 6
        is_median = estimator is bwca.KMedian
        costs = (weights if is_median else 1.0 * (weights > 0))[:, None] * D[:, :n_sites] * 1.0
        limits = (0, size_max) if is_limited else None
        combine = np.add if is_median else np.maximum
        best = brute.optimum(
            brute.Problem(costs, combine, 2, 0, 1, weights, seed % 3, demands, limits)
        )
        arguments = {"sample_weight": weights, "demand": demands, "candidates": np.arange(n_sites)}
        if is_median:
            unclaimed = replace(certificate, bound=0, size_min=None, size_max=None)
            assert bwca.verify(unclaimed, D, **arguments) <= best
        try:
            assert bwca.verify(certificate, D, **arguments) <= best
            n_accepted += 1
        except bwca.CertificateError:
            n_refused += 1
    assert min(n_refused, n_accepted) >= 8


@pytest.mark.parametrize("kind", ["whole", "backup", "capacity", "halves", "fading", "split"])
def test_the_bound_of_a_cover_rounds_up_only_if_every_cost_is_whole(kind):
    options = {"backup": {"n_replicas": 2}, "fading": {"full_radius": 1}}.get(kind, {})
    is_whole, n_fractions = kind in ("whole", "backup", "capacity"), 0
    for seed in range(15):
        rng = np.random.default_rng(seed)
        D = rng.integers(0, 10, (7, 5))
        weights = rng.integers(1, 6, 7) / (2 if kind == "halves" else 1)
        given = {"sample_weight": weights}
        if kind in ("capacity", "split"):
            given |= {"demand": np.full(7, 2), "capacity": 5}
        model = bwca.MaxCover(2, 4, metric="precomputed", split_demand=kind == "split", **options)
        certificate = model.set_params(method="exact").fit(D, **given).certificate_
        bound = bwca.verify(certificate, D, **given)
        assert bound == pytest.approx(certificate.bound, rel=1e-6, abs=1e-9)
        for scale in (1, 0.93, 0.6):  # Any multipliers give a bound.
            weaker = replace(certificate, bound=0, multipliers=scale * certificate.multipliers)
            bound = bwca.verify(weaker, D, **given)
            assert bound <= model.cost_
            n_fractions += bound % 1 > 0
    assert (n_fractions == 0) == is_whole


def dense_value(D, weights, lam, mu, k, power, size_max):
    terms = lam[:, None] - weights[:, None] * D**power - np.outer(weights, mu)
    rho = np.maximum(terms, 0).sum(axis=0) + np.maximum(mu, 0) * size_max
    return lam.sum() - np.sort(rho)[-k:].sum()


def check_blocks(X, D, **options):
    rng, (n, m) = np.random.default_rng(1), D.shape
    weights = rng.integers(1, 4, n)
    for k, power, spread in (3, 1, 0), (8, 2, 0), (5, 1, 0.3):
        scale = np.quantile(D, 0.02) ** power
        lam, mu = scale * weights * rng.uniform(-0.1, 2, n), scale * rng.normal(0, spread, m) / 10
        problem = Problem("median", k, power=power, size_max=n, **options)
        certificate = bwca.Certificate("lagrangian", 0, problem, lam, mu)
        expected = dense_value(D, weights, lam, mu, k, power, n)
        assert expected > 0
        assert bwca.verify(certificate, X, sample_weight=weights) == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize("metric", sorted(set(spaces.POINT_METRICS)))
def test_blocks_of_points_miss_no_pair(metric):
    X = np.random.default_rng(0).integers(1, 40, (1100, 2)).astype(float)
    if metric == "correlation":  # No row may be constant.
        X = np.c_[X, np.zeros(len(X))]
    if metric == "jaccard":  # Without zeros, all rows would be the same set.
        X = np.unpackbits(X.astype(np.uint8), axis=1).astype(float)
    check_blocks(X, spaces.point_distances(X, X, metric), metric=metric)


@pytest.mark.parametrize("p", [0.5, 1.5, 3, 20])
def test_minkowski_skips_no_pair_even_along_a_diagonal(p):
    """There the Euclidean distance is the most beside a Minkowski distance with p > 2."""
    rng = np.random.default_rng(0)
    X = rng.integers(300, size=(300, 1)) + 1.0 * (rng.random((300, 9)) < 0.02)
    check_blocks(X, cdist(X, X, "minkowski", p=p), metric=f"minkowski:{p}")


@pytest.mark.parametrize("direction", ["to_center", "from_center"])
def test_blocks_of_a_matrix_miss_no_pair(direction):
    D = np.random.default_rng(0).random((700, 300), np.float32)
    X = D if direction == "to_center" else D.T
    check_blocks(X, D.astype(float), metric="precomputed", direction=direction)


@pytest.mark.parametrize("direction", ["to_center", "from_center"])
def test_paths_take_the_shortest_of_parallel_links_and_avoid_zones(direction, monkeypatch):
    monkeypatch.setattr("bwca._verify.graphs._CELLS", 256)
    rng, n = np.random.default_rng(0), 300
    ring, zones = np.arange(20, n), np.arange(20)
    tails = np.r_[ring, zones, zones + 20, rng.integers(0, n, 300)]
    heads = np.r_[np.roll(ring, 1), zones + 20, zones, rng.integers(0, n, 300)]
    tails, heads = np.r_[tails, tails[::3]], np.r_[heads, heads[::3]]
    lengths = rng.integers(0, 9, len(tails)).astype(float)
    D = np.full((n, n), np.inf)
    np.minimum.at(D, (tails, heads), lengths)
    np.fill_diagonal(D, 0)
    for via in ring:
        D = np.minimum(D, D[:, via, None] + D[via])
    X = sparse.coo_array((lengths, (tails, heads)), shape=(n, n))
    X.no_through = zones
    check_blocks(X, D if direction == "to_center" else D.T, metric="graph", direction=direction)
    model = bwca.KMedian(6, metric="graph", direction=direction, random_state=0).fit(X)
    assert bwca.verify_plan(model.certificate_, X).cost == model.cost_


LINE = np.array([[0.0], [1], [2], [10], [11], [12]])


@pytest.mark.parametrize("huge", [2.0**53, 1e17, 1e300, 1.7e308])
def test_huge_multipliers_that_cancel_prove_nothing(huge):
    """With one center, the two sums differ by its cost, which their rounding would swamp."""
    for seed in range(50):
        lam = huge * np.random.default_rng(seed).uniform(0.5, 1, 6)
        assert bwca.verify(bwca.Certificate("lagrangian", 0, Problem("median", 1), lam), LINE) <= 30
        with pytest.raises(bwca.CertificateError):
            bwca.verify(bwca.Certificate("cover", 13, Problem("center", 1), lam), LINE)


def test_weightless_and_skipped_points_add_nothing():
    D = np.array([[0, 5], [5, 0], [np.inf, np.inf], [7, 7]])
    problem = Problem("median", 1, "precomputed", unreachable="skip")
    certificate = bwca.Certificate("lagrangian", 5, problem, np.array([5, 5, 1e3, 1e3]))
    assert bwca.verify(certificate, D, sample_weight=[1, 1, 1, 0]) == pytest.approx(5)


def test_a_distance_that_rounding_puts_beyond_the_radius_is_within_it():
    D = np.array([[0, 0.1], [0.1, 0]])
    certificate = bwca.Certificate(
        "set_cover", 2, Problem("center", None, "precomputed", radius=0.1), [1, 1]
    )
    assert bwca.verify(certificate, np.nextafter(D, 1) * (D > 0)) == 2
    for X in D, D.astype(np.float32), D.astype(np.float32).astype(float):
        with pytest.raises(bwca.CertificateError, match="2 centers are needed"):
            bwca.verify(certificate, X)


@pytest.mark.parametrize("limits", [{"size_max": 4}, {"balance": 0.4}, {"size_min": 2}])
def test_limits_that_are_tighter_than_stated_are_refused(limits):
    X = np.array([[0.0], [1], [2], [3], [50], [51]])
    strict = bwca.KMedian(2, balance=0).fit(X).certificate_
    assert strict.bound > bwca.KMedian(2, **limits).fit(X).cost_
    forged = replace(strict, problem=Problem("median", 2, **limits))
    with pytest.raises(bwca.CertificateError, match="tighter"):
        bwca.verify(forged, X)
    with pytest.raises(bwca.CertificateError, match="do not prove"):
        bwca.verify(replace(forged, size_min=None, size_max=None), X)


@pytest.mark.parametrize("n_outliers", [0, 2])
def test_the_limits_of_a_packing_are_not_taken_on_trust(n_outliers):
    rng = np.random.default_rng(0)
    X, demand = rng.random((30, 2)) ** 3, rng.uniform(1, 2, 30)
    model = bwca.KMedian(3, balance=0, n_outliers=n_outliers, random_state=0).fit(X, demand=demand)
    free = bwca.KMedian(3, n_outliers=n_outliers, random_state=0).fit(X)
    assert free.cost_ < bwca.verify(model.certificate_, X, demand=demand) <= model.cost_
    forged = replace(
        model.certificate_,
        bound=0,
        size_min=np.zeros(3),
        size_max=np.ones(3),
        multipliers=1000 * demand,
        capacity_multipliers=np.full(30, 1000.0),
    )
    assert bwca.verify(forged, X, demand=demand) <= model.cost_


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bound": 4.001}, "a bound of 4.001, but only"),
        ({"bound": np.nan}, "NaN or an infinity in its bound"),
        ({"multipliers": None}, "no multipliers"),
        ({"multipliers": np.ones(5)}, r"shape \(5,\), but this input needs \(6,\)"),
        ({"multipliers": np.full(6, np.inf)}, "NaN or an infinity"),
        ({"kind": "cover"}, "proves nothing about this problem"),
        ({"kind": "other"}, "proves nothing about this problem"),
        ({"problem": Problem("median", 7)}, "no plan has 7 centers"),
        ({"problem": Problem("median", 0)}, "no valid problem: n_clusters"),
        ({"problem": Problem("median", 2, "taxi")}, "no valid problem: metric"),
        ({"problem": Problem("median", 2, power=0.5)}, "no valid problem: power"),
        ({"problem": Problem("median", 2, radius=1)}, "cannot have radius"),
        ({"problem": Problem("median", 2, size_max=[3, 3, 3])}, "not those of 2 clusters"),
        ({"problem": Problem("median", 2, fixed_centers=np.array([1, 1]))}, "not distinct"),
        ({"problem": Problem("median", 2, fixed_centers=np.array([9]))}, "does not fit"),
    ],
)
def test_a_faulty_certificate_is_refused_with_its_cause(change, words):
    certificate = bwca.KMedian(2).fit(LINE).certificate_
    with pytest.raises(bwca.CertificateError, match=words):
        bwca.verify(replace(certificate, **change), LINE)


@pytest.mark.parametrize(
    ("metric", "X", "arguments", "words"),
    [
        ("euclidean", [[0], [np.nan]], {}, "NaN"),
        ("cosine", [[0], [1]], {}, "zero"),
        ("haversine", [[91, 0], [0, 0]], {}, "latitude"),
        ("precomputed", [[0, np.nan], [1, 0]], {}, "NaN"),
        ("precomputed", [[0, -1], [1, 0]], {}, "negative"),
        ("graph", sparse.coo_array([[0, -1.0], [1, 0]]), {}, "negative"),
        ("euclidean", [[0], [1]], {"sample_weight": [1, -1]}, "negative"),
        ("euclidean", [[0], [1]], {"demand": [1]}, "there are 2 points"),
        ("precomputed", [[0, 1], [1, 0]], {"candidates": [-1]}, "from 0 to 1"),
    ],
)
def test_bad_input_is_refused_as_such(metric, X, arguments, words):
    certificate = bwca.Certificate("lagrangian", 0, Problem("median", 1, metric), np.ones(2))
    with pytest.raises(ValueError, match=words) as caught:
        bwca.verify(certificate, X, **arguments)
    assert not isinstance(caught.value, bwca.CertificateError)
