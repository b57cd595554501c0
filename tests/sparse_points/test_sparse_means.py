"""k-means on sparse rows, beside the dense fit and the best of all partitions."""

import warnings
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

import bwca
from oracles import pairwise
from processes import assert_interruptible
from sparse_inputs import topics, untidy

each_metric = pytest.mark.parametrize("metric", ["euclidean", "cosine"])
OPTIONS = [
    {},
    {"max_iter": 2},
    {"n_outliers": 12},
    {"balance": 0.05},
    {"size_min": [10, 20, 30, 40, 150]},
    {"n_replicas": 2},
    {"balance": 0.1, "n_outliers": 12},
    {"fixed_centers": [7, 8]},
]


def costs(X, centers, metric):
    return pairwise(X.toarray(), centers, "cosine" if metric == "cosine" else "sqeuclidean")


@each_metric
@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("unit", [1, 1e-120])
def test_from_one_start_it_ends_where_the_dense_fit_does(metric, options, unit):
    X = topics(0, 400) * unit
    start = np.random.default_rng(0).random((5 - len(options.get("fixed_centers", ())), 60)) * unit
    found, expected = (
        bwca.KMeans(5, metric=metric, init=start, tol=0, random_state=0, **options).fit(points)
        for points in (untidy(X), X.toarray())
    )
    np.testing.assert_array_equal(found.assignments_, expected.assignments_)
    noise = 1e-12 * abs(expected.cluster_centers_).max()
    np.testing.assert_allclose(found.cluster_centers_, expected.cluster_centers_, 0, noise)
    assert found.cost_ == pytest.approx(expected.cost_, rel=1e-12, abs=0)


@each_metric
@pytest.mark.parametrize("options", [*OPTIONS, {"init": "random", "n_init": 20}], ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_seeded_fit_is_true_to_its_centers_and_about_as_good(metric, options, dtype):
    X, weights = topics(1, 400).astype(dtype), np.arange(400) % 4
    model = bwca.KMeans(5, metric=metric, random_state=0, **options)
    expected = model.fit(X.toarray(), sample_weight=weights).cost_
    model.fit(untidy(X), sample_weight=weights)
    assert model.cluster_centers_.dtype == dtype
    D = costs(X, model.cluster_centers_, metric)
    paid = np.take_along_axis(D, model.assignments_, 1) * (model.assignments_ >= 0)
    assert model.cost_ == pytest.approx(weights @ paid.sum(axis=1), rel=1e-11)
    assert model.cost_ <= 1.03 * expected
    np.testing.assert_array_equal(model.predict(X), D.argmin(axis=1))
    assert np.all(model.loads_ >= options.get("size_min", 0))
    assert model.score(X, sample_weight=weights) == pytest.approx(-weights @ D.min(axis=1))
    distances = D if metric == "cosine" else np.sqrt(D)
    np.testing.assert_allclose(model.transform(X), distances, 1e-6, 1e-12)


@each_metric
@pytest.mark.parametrize("seed", range(6))
def test_small_inputs_reach_the_best_partition(metric, seed):
    X, weights = topics(seed, 8, 12, words=3), 1.0 + np.arange(8) % 3
    points = normalize(X.toarray()) if metric == "cosine" else X.toarray()
    members = np.eye(3)[list(product(range(3), repeat=8))] * weights[:, None]
    squares = np.square(np.einsum("pik,id->pkd", members, points)).sum(axis=2)
    scores = np.sqrt(squares) if metric == "cosine" else squares / members.sum(axis=1).clip(1)
    best = weights @ np.square(points).sum(axis=1) - scores.sum(axis=1).max()
    model = bwca.KMeans(3, metric=metric, random_state=0).fit(X, sample_weight=weights)
    assert model.cost_ == pytest.approx(best)


@each_metric
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_how_the_entries_are_stored_changes_no_bit(metric, dtype):
    rng = np.random.default_rng(0)
    for share, first in (0.7, np.asarray), (0.5, sparse.csr_array):
        X = (rng.normal(size=(200, 30)) * (rng.random((200, 30)) < share)).astype(dtype)
        model = bwca.KMeans(7, metric=metric, random_state=0)
        expected = model.fit(first(X)).cluster_centers_
        for stored in sparse.csc_matrix(X), untidy(sparse.csr_array(X)):
            np.testing.assert_array_equal(model.fit(stored).cluster_centers_, expected, strict=True)


def test_it_is_better_than_scikit_learn_on_short_texts():
    X = normalize(abs(topics(0, 6000, 3000, 100)))
    peer = min(cluster.KMeans(30, random_state=seed).fit(X).inertia_ for seed in range(3))
    assert bwca.KMeans(30, random_state=0).fit(X).cost_ < peer


@each_metric
@pytest.mark.parametrize("options", [{}, {"balance": 0.1, "max_iter": 3}], ids=str)
def test_threads_change_no_bit(metric, options):
    X = topics(0, 12_000, 2000, 40, 12)
    one, many = (
        bwca.KMeans(21, metric=metric, random_state=0, n_jobs=n, **options).fit(X) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.cluster_centers_, many.cluster_centers_)
    np.testing.assert_array_equal(one.labels_, many.labels_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_copies_cost_exactly_nothing(init):
    X, weights = topics(0, 4)[np.arange(60) % 4], np.random.default_rng(0).random(60)
    assert bwca.KMeans(4, init=init).fit(X, sample_weight=weights).cost_ == 0
    with pytest.warns(ConvergenceWarning, match="fewer distinct"):
        assert bwca.KMeans(6, init=init).fit(X, sample_weight=weights).cost_ == 0


def test_a_column_far_from_the_origin_changes_little():
    X = topics(0, 300)
    far = sparse.hstack([X, np.full((300, 1), 1e9)])
    found, expected = (bwca.KMeans(4, random_state=0).fit(own).cost_ for own in (far, X))
    assert found == pytest.approx(expected, rel=0.02)


def test_an_empty_cluster_gets_a_point():
    X = topics(0, 100)
    start = np.r_[X[:2].toarray(), np.full((1, 60), 1e3)]
    assert bwca.KMeans(3, init=sparse.csr_array(start)).fit(X).loads_.min() > 0


def test_the_best_of_a_callable_s_starts_is_kept():
    X = topics(0, 200)
    starts = [X[first : first + 6] for first in range(0, 24, 6)]
    each = [bwca.KMeans(6, init=start).fit(X).cost_ for start in starts]
    left = [starts[at] for at in np.argsort(each)[[3, 1, 0, 2]]]
    model = bwca.KMeans(6, init=lambda X, k, random_state: left.pop(), n_init=4)
    assert model.fit(X).cost_ == min(each) < max(each)


def test_more_effort_or_time_gives_more_starts():
    X = topics(0, 3000, 400, 30)
    plain, *longer = (
        bwca.KMeans(20, random_state=0, **options).fit(X)
        for options in ({}, {"effort": 8}, {"time_limit": 0.3})
    )
    assert longer[0].cost_ < plain.cost_
    assert longer[1].stats_.work != plain.stats_.work


def test_what_cannot_be_done_is_refused():
    with pytest.raises(ValueError, match=r"bound.? needs dense points"):
        bwca.KMeans(2, bound=True).fit(topics(0, 9))
    with pytest.raises(MemoryError, match="dense centers"):
        bwca.KMeans(5000).fit(sparse.eye_array(5000, 2**31 - 1))
    certificate = bwca.KMeans(2, bound=True, effort=0.01).fit(topics(0, 9).toarray()).certificate_
    with pytest.raises(TypeError, match="dense points"):
        bwca.verify(certificate, topics(0, 9))


def test_it_can_be_interrupted():
    X = topics(0, 50_000, 5000, 100, 20)
    assert_interruptible(lambda: bwca.KMeans(200, n_init=500).fit(X))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_round_on_many_long_rows_gives_their_means(dtype):
    """The means then come in batches, and their index is a large one."""
    rng, k = np.random.default_rng(0), 21
    shape = 420, 100_000
    X = sparse.random_array(shape, density=0.03, format="csr", dtype=dtype, random_state=rng)
    labels = pairwise_distances_argmin(X.astype(float), X[:k].astype(float))
    model = bwca.KMeans(k, init=X[:k].toarray(), max_iter=1).fit(X)
    means = np.array([X[labels == j].astype(float).mean(axis=0) for j in range(k)])
    np.testing.assert_allclose(model.cluster_centers_, means, rtol=1e-6)
    centers = model.cluster_centers_.astype(float)
    scores = (centers**2).sum(axis=1) - 2 * (X @ centers.T)
    np.testing.assert_array_equal(model.labels_, scores.argmin(axis=1))


@pytest.mark.parametrize("form", [sparse.csr_array, np.asarray])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_cosine_ends_where_there_are_more_clusters_than_directions(form, dtype):
    for seed in range(10):
        X = form(topics(seed, 4, 30).toarray()[np.arange(40) % 4].astype(dtype))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*distinct")
            model = bwca.KMeans(6, metric="cosine", random_state=0).fit(X)
        assert model.n_iter_ <= 3
        assert model.inertia_ < 1e-12
        np.testing.assert_array_equal(model.predict(X), model.labels_)
