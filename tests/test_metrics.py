"""The forms of `metric`: their values, and that every call takes them.

The campaign checks their bounds against brute force, with the other options mixed in.
"""

import math
import pickle
from decimal import Decimal
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

import bwca
from bwca import _core, _metrics
from bwca._cli import main
from manual import ROOT

NAMED = ["hamming", "jaccard", "correlation", "minkowski:3", "minkowski:0.5", "minkowski:1.3"]


def lopsided(a, b, uphill=3):
    """Asymmetric, above 0 from a point to itself, and far from a metric."""
    return (uphill * np.maximum(b - a, 0).sum() + np.maximum(a - b, 0).sum()) ** 2 + a[0]


def counts(n, width=6, seed=0):
    """With ties and duplicates, and no constant row."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (n, width))[rng.integers(0, n, n)]
    X[np.ptp(X, axis=1) == 0, 0] += 1
    return X.astype(float)


def expected(A, B, metric):
    if callable(metric):
        return cdist(A, B, metric)
    name, _, p = metric.partition(":")
    if name == "jaccard":  # as SciPy does by itself from 1.15 on
        A, B = A != 0, B != 0
    return cdist(A, B, name, **({"p": float(p)} if p else {}))


def table(X, sites, metric):
    model = bwca.KCenter(sites.shape[0], metric=metric, fixed_centers=sites, method="greedy")
    return model.fit(X).transform(X)


def best(D, k, total):
    return min(total(D[:, sites].min(axis=1)) for sites in combinations(range(D.shape[1]), k))


@pytest.mark.parametrize("metric", [*NAMED, "minkowski:4.5", "minkowski:40"])
@pytest.mark.parametrize("width", [2, 17, 64, 130])
def test_values_equal_scipy(metric, width):
    X = counts(90, width)
    for values in X, X - 1, X / 3, np.random.default_rng(0).normal(size=X.shape):
        found = table(values, values[:70], metric)
        np.testing.assert_allclose(found, expected(values, values[:70], metric), 1e-12, 1e-14)
        np.testing.assert_array_equal(found[:70], found[:70].T)


@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("dtype", [bool, np.int8, float])
def test_counted_distances_are_exact_with_zero_rows(metric, form, dtype):
    X = np.random.default_rng(0).choice([0, 0, 0, 1, 2, -1], (300, 70)).astype(dtype)
    X[:2] = 0
    sites = np.r_[X[:20], np.full((1, 70), 2)].astype(dtype)
    np.testing.assert_array_equal(table(form(X), sites, metric), expected(X, sites, metric))
    model = bwca.KMedian(3, metric=metric, random_state=0).fit(form(X[:60]))
    for given in X[:60], form(X[:60]):
        assert bwca.verify_plan(model.certificate_, given).cost == pytest.approx(model.cost_)


def test_hamming_tells_all_values_apart():
    values = np.array([[0, -0.0, 1, -1, 2, 0.5, 5e-324, 1e-323, 2**30, 2**30 + 1, 1e100]]).T
    np.testing.assert_array_equal(table(values, values, "hamming"), values != values.T)


@pytest.mark.parametrize("p", [0.05, 3, 7.3, 2000])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_minkowski_neither_overflows_nor_vanishes(p, unit):
    X = unit * np.array([[0, 0, 0], [1, 1, 0], [1e-30, 0, 3e-30], [1, 2, -2]])
    exact = [
        sum(abs(Decimal(x / unit)) ** Decimal(p) for x in row) ** (1 / Decimal(p)) for row in X
    ]
    found = table(X, X[:1], f"minkowski:{p}")[:, 0]
    np.testing.assert_allclose(found, unit * np.array(exact, float), 1e-12)


def test_a_radius_allows_for_float32_where_p_is_below_one():
    """As typed, the points are the radius apart. Below 1, p magnifies the error of a short side."""
    typed = np.array([[0, 1], [1, 1.0001]])
    radius = (1 + 0.0001**0.4) ** 2.5
    X = typed.astype(np.float32)
    assert 1 + 1e-6 < table(X, X[:1], "minkowski:0.4")[1, 0] / radius < 1 + 1e-4
    model = bwca.KCenter(None, radius=radius, metric="minkowski:0.4").fit(X)
    assert model.n_clusters_ == 1
    assert bwca.verify(model.certificate_, X) <= 1


def test_correlation_keeps_its_digits_far_from_zero():
    X = counts(30)
    found = table(X + 2.0**50, X[:5] * 1e-100, "correlation")
    np.testing.assert_allclose(found, cdist(X, X[:5], "correlation"), 0, 1e-14)


@pytest.mark.parametrize(
    ("given", "params", "name"),
    [
        *[(alias, None, name) for alias, name in _metrics.ALIASES.items() if alias != "p"],
        ("p", {"p": 3}, "minkowski:3"),
        ("minkowski", None, "euclidean"),
        ("minkowski", {"p": 1, "w": None}, "manhattan"),
        ("minkowski", {"p": math.inf}, "chebyshev"),
        ("minkowski", {"p": np.float32(2.5)}, "minkowski:2.5"),
    ],
)
def test_aliases_and_parameters(given, params, name):
    X = counts(20)
    model = bwca.KMedian(2, metric=given, metric_params=params).fit(X)
    assert model.certificate_.problem.metric == name
    checked = bwca.verify_plan(model.certificate_, X, **model.get_params())
    assert checked.cost == pytest.approx(model.cost_)
    found = bwca.evaluate(X, model.center_indices_, metric=given, metric_params=params)
    assert found.total == pytest.approx(model.cost_)


@pytest.mark.parametrize("metric", [*NAMED, lopsided])
def test_estimators(metric, tmp_path):
    X, new = counts(14), counts(9, seed=1)
    for candidates in None, new, np.arange(3, 11):
        sites = X if candidates is None else new if candidates is new else X[candidates]
        D = expected(X, sites, metric)
        radius = np.mean(np.unique(D.round(9))[2:4])
        for model, total in (
            (bwca.KMedian(3), np.sum),
            (bwca.KCenter(3), np.max),
            (bwca.MaxCover(3, radius), lambda nearest, radius=radius: np.sum(nearest > radius)),
        ):
            model.set_params(metric=metric, method="exact").fit(X, candidates=candidates)
            assert model.cost_ == pytest.approx(best(D, 3, total), abs=1e-12)
            model.certificate_.save(tmp_path / "proof")
            proof = bwca.Certificate.load(tmp_path / "proof")
            assert bwca.verify_plan(proof, X, candidates=candidates, metric=metric).bound <= (
                model.cost_ + 1e-12
            )
            fresh = expected(new, model.cluster_centers_, metric)
            model = pickle.loads(pickle.dumps(model))
            np.testing.assert_allclose(model.transform(new), fresh, atol=1e-12)
            np.testing.assert_allclose(fresh[range(9), model.predict(new)], fresh.min(1), 0, 1e-12)
            assert model.score(new) == pytest.approx(-total(fresh.min(axis=1)))


@pytest.mark.parametrize("metric", [*NAMED, lopsided, "condensed"])
def test_other_calls_agree_with_the_matrix(metric):
    X = np.random.default_rng(1).integers(0, 3, (7, 200)).astype(float)
    if metric == "condensed":
        X, metric = pdist(X) ** 3, "precomputed"
        D = squareform(X)
    else:
        D = expected(X, X, metric).round(13)
    ours = bwca.KMedian(2, metric=metric, method="exact").fit(X)
    theirs = bwca.KMedian(2, metric="precomputed", method="exact").fit(D)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    found, other = bwca.stability(ours, X), bwca.stability(theirs, D)
    np.testing.assert_allclose(found.certified, other.certified, 1e-4)
    np.testing.assert_allclose(found.refuted, other.refuted, 1e-4)
    bwca.persistence(ours, X, n_trials=2)
    bwca.sensitivity(ours, X)
    assert all(own.cost_ >= ours.cost_ - 1e-9 for own in bwca.alternatives(ours, X, n=2))
    found = bwca.evaluate(X, [0, 1], metric=metric, bound=True)
    assert found.lower_bound <= theirs.cost_ + 1e-9 <= found.total + 2e-9
    tours = np.array([(0, *rest) for rest in permutations(range(1, len(D)))])
    shortest = D[tours, np.roll(tours, -1, axis=1)].sum(axis=1).min()
    assert bwca.tsp.solve(X, metric, method="exact").cost == pytest.approx(shortest)
    resilient = bwca.KCenter(2, metric=metric, method="resilient").fit(X)
    own_centers = resilient.center_indices_[resilient.labels_]
    assert resilient.cost_ == pytest.approx(D[range(len(D)), own_centers].max())
    assert (resilient.lower_bound_ or 0) <= best(D, 2, np.max) + 1e-9


@pytest.mark.parametrize("metric", NAMED)
def test_single_linkage_has_the_heights_of_scipy(metric):
    X = counts(300, 20)
    heights = hierarchy.linkage(squareform(expected(X, X, metric), checks=False))[:, 2]
    np.testing.assert_allclose(bwca.linkage(X, metric=metric)[:, 2], heights, atol=1e-12)
    with pytest.raises(bwca.InputError, match="uclidean"):
        bwca.linkage(X, "ward", metric)


@pytest.mark.parametrize("metric", NAMED)
@pytest.mark.parametrize("kind", [bwca.KMedian, bwca.KCenter])
def test_distributed_bounds_need_a_metric(metric, kind):
    X = counts(240, 12)
    model = bwca.distributed.fit(kind(2, metric=metric), np.split(X, 3), summary_size=30)
    D, total = expected(X, X, metric), np.sum if kind is bwca.KMedian else np.max
    assert model.cost_ == pytest.approx(total(D[:, model.center_indices_].min(axis=1)))
    if metric in ("correlation", "minkowski:0.5"):
        assert model.lower_bound_ is None
    else:
        optimum = min(total(np.minimum(D, own[:, None]), axis=0).min() for own in D.T)
        assert model.lower_bound_ <= optimum + 1e-9


def test_a_condensed_vector_stands_for_its_matrix():
    y = pdist(counts(25)).astype(np.float32)
    ours, theirs = (bwca.KMedian(3, metric="precomputed", random_state=0) for _ in "ab")
    np.testing.assert_array_equal(ours.fit_transform(y), theirs.fit_transform(squareform(y)))
    np.testing.assert_array_equal(ours.predict(squareform(y)[:4]), ours.labels_[:4])
    assert bwca.verify_plan(ours.certificate_, list(y)).cost == pytest.approx(theirs.cost_)
    assert bwca.KMedoids(3, "precomputed", random_state=0).fit(y).inertia_ == theirs.cost_
    with pytest.raises(bwca.InputError, match="must be 2-D"):
        theirs.predict(y)


def test_a_function_gets_its_keywords_its_direction_and_no_needless_call():
    X, calls = counts(40), []

    def counted(a, b, **keywords):
        calls.append(a.flags.writeable or b.flags.writeable)
        return lopsided(a, b, **keywords)

    model = bwca.KMedian(2, metric=counted, metric_params={"uphill": 9}, direction="from_center")
    model.fit(X, candidates=[1, 5, 7]).predict(X[:10])
    assert calls == [False] * (40 * 3 + 10 * 2)
    assert model.cost_ == best(cdist(X[[1, 5, 7]], X, lopsided, uphill=9).T, 2, np.sum)
    bwca.persistence(model, X, n_trials=2)


def test_a_certificate_holds_for_its_own_metric_alone(tmp_path):
    X = counts(30)
    proof = bwca.KMedian(2, metric="minkowski:3").fit(X).certificate_
    with pytest.raises(bwca.CertificateError, match="minkowski:4"):
        bwca.verify(proof, X, metric_params={"p": 4})
    bwca.KMedian(2, metric=lopsided).fit(X).certificate_.save(tmp_path / "proof")
    proof = bwca.Certificate.load(tmp_path / "proof")
    with pytest.raises(bwca.CertificateError, match="give the same one"):
        bwca.verify(proof, X)
    with pytest.raises(bwca.CertificateError):
        bwca.verify(proof, X, metric=lopsided, metric_params={"uphill": 1})


@pytest.mark.parametrize(
    ("metric", "params", "X", "message"),
    [
        ("minkowski", {"p": 0}, None, "above 0"),
        ("minkowski:x", None, None, "above 0, not 'x'"),
        ("minkowski:nan", None, None, "above 0"),
        ("minkowski:3", {"p": 3}, None, "both"),
        ("minkowski", {"w": [1, 2]}, None, "only p"),
        ("minkowski:1e-4", None, None, "overflow"),
        ("cosine", {"p": 3}, None, "taken only by"),
        ("minkowski", 3, None, "must be a dict"),
        ("minkowski:3", None, sparse.eye_array(4, 3), "for sparse points"),
        ("correlation", None, sparse.eye_array(4, 3), "for sparse points"),
        (lopsided, None, sparse.eye_array(4, 3), "for sparse points"),
        ("correlation", None, [[1, 2], [0.1, 0.1], [3, 1]], "constant row"),
        ("hamming", None, [[1, 2], [np.nan, 3], [3, 1]], "NaN"),
        (lopsided, None, [[1, 2], [np.nan, 3], [3, 1]], "NaN"),
        (lambda a, b: -1, None, None, "negative"),
        (lambda a, b: math.nan, None, None, "NaN"),
        (lambda a, b: a - b, None, None, "one number"),
        (lopsided, None, np.zeros((10**6, 1)), "values of the metric"),
        ("precomputed", None, [1, 2, 3, 4], "condensed"),
        ("euclidean", None, [1, 2, 3], "Reshape"),
    ],
)
def test_refusals(metric, params, X, message):
    with pytest.raises((bwca.InputError, TypeError, MemoryError), match=message):
        bwca.KMedian(2, metric=metric, metric_params=params).fit(counts(5) if X is None else X)


@pytest.mark.parametrize("metric", ["jaccard", "minkowski:3", "infinity"])
def test_the_command(metric, tmp_path):
    X, path, proof = counts(30), str(tmp_path / "points.csv"), str(tmp_path / "proof.npz")
    np.savetxt(path, X, "%d", ",", header="a,b,c,d,e,f", comments="")
    flags = ["-k", "2", "--objective", "median", "--metric", metric, "--certificate", proof]
    assert main(["cluster", path, *flags]) == 0
    assert main(["verify", proof, path]) == 0
    D = expected(X, X, metric.replace("infinity", "chebyshev"))
    assert bwca.Certificate.load(proof).cost == pytest.approx(best(D, 2, np.sum))


def test_the_manual_has_the_table_of_the_code():
    rows = [line.split("|") for line in (ROOT / "docs/distances.md").read_text().splitlines()]
    cells = {row[1].strip(" `"): [cell.strip() for cell in row] for row in rows if len(row) == 7}
    for name, info in _core.METRICS.items():
        claims = tuple(info.obeys_triangle_inequality(p) for p in (0.999, 1))
        words = {(True, True): "yes", (False, True): "if p ≥ 1", (False, False): "no"}
        assert cells[name][4] == words[claims]
        assert (cells[name][5] == "yes") == info.takes_sparse
    for alias, name in _metrics.ALIASES.items():
        assert f"`{alias}`" in cells[name][2]
