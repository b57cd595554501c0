"""The sparse source against exact arithmetic, and the input that it takes and refuses."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import bwca
from bwca._verify.spaces import SparsePoints
from oracles import pairwise
from sparse_inputs import METRICS, topics, untidy


def table(X, metric, sites=None):
    sites = np.arange(X.shape[0])[:, None] if sites is None else sites
    return np.array([bwca.evaluate(X, own, metric=metric).distances for own in sites]).T


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("width", [8, 60, 5000])
def test_nearest_centers_match_scipy(metric, width):
    X = topics(0, 700, width)
    centers = topics(1, 37, width).toarray() + (np.arange(37) < 3)[:, None]
    expected = pairwise(X.toarray(), centers, metric)
    for points, given in (X, centers), (X, sparse.coo_array(centers)), (X[:3], centers):
        found, own = bwca.evaluate(points, given, metric=metric), expected[: points.shape[0]]
        np.testing.assert_allclose(found.distances, own.min(axis=1), 1e-12, 1e-14)
        chosen = own[np.arange(len(own)), found.labels]
        np.testing.assert_allclose(chosen, own.min(axis=1), 1e-12, 1e-14)


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("unit", [1, 1e-100, 1e100])
def test_near_rows_keep_their_digits(metric, unit):
    rng = np.random.default_rng(0)
    base = rng.normal(size=30) * (rng.random(30) < 0.5)
    nudges = rng.normal(size=(16, 30)) * (rng.random((16, 30)) < 0.3)
    X = unit * np.r_[base + nudges * 10.0 ** -np.arange(16)[:, None], [base, base]]
    found = table(sparse.csr_array(X), metric)
    exact = [[Fraction(value) for value in row] for row in X]
    for (i, j), distance in np.ndenumerate(found):
        gaps = [abs(a - b) for a, b in zip(exact[i], exact[j], strict=True)]
        truth = {"sqeuclidean": sum(g * g for g in gaps), "manhattan": sum(gaps)}
        assert distance == pytest.approx(float(truth.get(metric, max(gaps))), rel=1e-13, abs=0)
    np.testing.assert_array_equal(found, found.T)


@pytest.mark.parametrize("seed", range(5))
def test_a_short_row_near_a_long_one_keeps_its_digits(seed):
    rng = np.random.default_rng(seed)
    short = rng.normal(size=300) * (rng.random(300) < 0.03)
    long = short + 1e-9 * rng.normal(size=300) * (rng.random(300) < 0.7)
    short[rng.choice([0, 150, 299, *np.flatnonzero(long == 0)], 3)] += 1e-9
    found = table(sparse.csr_array([short, long]), "sqeuclidean")
    truth = sum((Fraction(a) - Fraction(b)) ** 2 for a, b in zip(short, long, strict=True))
    assert found[0, 1] == found[1, 0] == pytest.approx(float(truth), rel=1e-13, abs=0)


@pytest.mark.parametrize("metric", METRICS)
def test_copies_are_at_distance_zero_and_count_as_one_place(metric):
    X = untidy(topics(0, 5, words=20)[np.arange(600) % 5])
    assert bwca.evaluate(X, np.arange(5), metric=metric).max == 0
    with pytest.warns(UserWarning, match="fewer distinct locations"):
        assert bwca.KMedian(6, metric=metric).fit(X).cost_ == 0


@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint8, bool])
def test_formats_and_types(family, layout, dtype):
    counts = np.random.default_rng(0).poisson(0.4, (20, 9)).astype(dtype)
    counts[[0, 7, 19]] = 0
    X = getattr(sparse, f"{layout}_{family}")(counts)
    found = bwca.evaluate(X, [3, 7], metric="manhattan").distances
    np.testing.assert_array_equal(found, pairwise(counts, counts[[3, 7]], "manhattan").min(axis=1))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_how_rows_are_stored_changes_no_bit(metric, index_type, dtype):
    X = topics(0, 12).astype(dtype)
    np.testing.assert_array_equal(table(untidy(X, index_type), metric), table(X, metric))


def test_a_matrix_without_entries():
    X = sparse.csr_array((5, 3))
    assert bwca.KCenter(1).fit(X).cost_ == 0
    np.testing.assert_array_equal(bwca.KMeans(1).fit(X).cluster_centers_, [[0, 0, 0]])


def test_two_billion_columns():
    X = topics(0, 50)
    wide = sparse.csr_array((X.data, X.indices.astype(np.int64) << 25, X.indptr), (50, 2**31 - 1))
    model = bwca.KMedian(3, random_state=0).fit(wide)
    assert model.cost_ == bwca.KMedian(3, random_state=0).fit(X).cost_
    np.testing.assert_array_equal(model.predict(wide), model.labels_)
    assert bwca.verify(model.certificate_, wide) == pytest.approx(model.certificate_.bound)


def with_entry(value, column=1):
    arrays = [1, 2, value, 3], [0, 1, column, 2], [0, 1, 2, 3, 4]
    return sparse.csr_array(arrays, (4, 3))


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        (with_entry(np.nan), "euclidean", "NaN: row 2"),
        (with_entry(-np.inf), "cosine", "infinite.*row 2"),
        (with_entry(1e200), "sqeuclidean", "overflow: row 2"),
        (with_entry(1) * 1e-200, "sqeuclidean", "underflow"),
        (with_entry(0), "cosine", "zero vector.*row 2"),
        (with_entry(1, 3), "euclidean", "outside the columns: row 2"),
        (with_entry(1j), "euclidean", "Complex"),
        (with_entry(1)[:, :2], "haversine", "dense"),
        (with_entry(1), "precomputed", "must be dense"),
        (sparse.csr_array((0, 3)), "euclidean", "0 sample"),
        (sparse.coo_array(np.ones(3)), "euclidean", "2-D"),
        (sparse.csr_array((3, 2**31)), "euclidean", "columns"),
    ],
)
def test_bad_input(X, metric, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bwca.KCenter(2, metric=metric).fit(X)


def test_a_graph_without_its_metric_is_pointed_out():
    path = sparse.diags_array([np.ones(9)] * 2, offsets=[1, -1])
    with pytest.warns(bwca.InputWarning, match='metric="graph"'):
        bwca.KCenter(2).fit(path)
    bwca.KCenter(2).fit(topics(0, 60, 60))


@pytest.mark.parametrize("apart", [1, 0.2, 1e-4, 1e-12, 0])
@pytest.mark.parametrize("small", [1, 1e-100])
def test_the_checkers_products_round_down_and_keep_the_digits_of_near_rows(apart, small):
    X = topics(0, 40).toarray()
    X = np.r_[X, small * X[:20], small * (X[:20] + apart * X[20:])]
    space, rows = SparsePoints(sparse.csr_array(X), [], "euclidean"), np.arange(len(X))
    found = np.full((len(X), len(X)), np.nan)
    for some, columns, table in space.blocks(rows, np.full(len(X), np.inf), rows[::-1]):
        found[np.ix_(some, rows[::-1][columns])] = table
    exact = cdist(X, X)
    assert np.all(found <= exact)
    assert np.all(found >= exact * (1 - space.relative_error))


@pytest.mark.parametrize("metric", ["euclidean", "jaccard", "hamming"])
def test_the_checker_takes_no_memory_for_empty_columns(metric):
    narrow = sparse.csr_array(topics(0, 40))
    X = sparse.csr_array((narrow.data, narrow.indices, narrow.indptr), (40, 2**23))
    certificate = bwca.KMedian(2, metric=metric, random_state=0).fit(X).certificate_
    tracemalloc.start()
    try:
        bwca.verify_plan(certificate, X)
        assert tracemalloc.get_traced_memory()[1] < X.shape[1]
    finally:
        tracemalloc.stop()
