"""Trees along a graph, against a replay of their merges on the whole matrix."""

import sys
import threading
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import is_valid_linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist
from scipy.stats import pmean

import bwca
from bwca._hierarchy import neighbors

RULES = [
    ("single", None),
    ("complete", None),
    ("average", None),
    ("weighted", None),
    ("ward", None),
    ("minmax_mix", 0.3),
    ("minmax_power", 2.5),
    ("minmax_power", -1.5),
    ("power_mean", 3),
    ("power_mean", -2),
]


def power_mean(values, alpha, weights=None):
    return 0.0 if alpha < 0 and min(values) == 0 else pmean(values, alpha, weights=weights)


def assert_greedy(Z, X, linked, method, alpha):
    """Each merge is of a linked pair of least value, at that height."""
    n, D = len(X), cdist(X, X)
    members = {i: [i] for i in range(n)}
    values = {frozenset(p): D[p] for p in combinations(range(n), 2) if linked[p] or linked.T[p]}

    def value(a, b, node, other):
        A, B = members[node], members[other]
        lengths = D[np.ix_(A, B)][(linked | linked.T)[np.ix_(A, B)]]
        if method == "ward":
            gap = np.linalg.norm(X[A].mean(axis=0) - X[B].mean(axis=0))
            return gap * np.sqrt(2 * len(A) * len(B) / (len(A) + len(B)))
        if method == "minmax_power":
            return power_mean([lengths.min(), lengths.max()], alpha)
        if method in ("single", "complete", "minmax_mix"):
            share = {"single": 1, "complete": 0}.get(method, alpha)
            return share * lengths.min() + (1 - share) * lengths.max()
        parts = [part for part in (a, b) if frozenset((part, other)) in values]
        sizes = None if method == "weighted" else [len(members[part]) for part in parts]
        old = np.array([values[frozenset((part, other))] for part in parts])
        return old[0] if len(old) == 1 else power_mean(old, alpha or 1, sizes)

    assert is_valid_linkage(Z)
    for node, (a, b, height, size) in enumerate(Z, n):
        a, b = int(a), int(b)
        assert a < b
        assert height == pytest.approx(min(values.values()), rel=1e-9, abs=1e-12)
        assert height == pytest.approx(values.pop(frozenset((a, b))), rel=1e-9, abs=1e-12)
        members[node] = members[a] + members[b]
        assert size == len(members[node])
        others = {end for pair in values if pair & {a, b} for end in pair} - {a, b}
        new = {frozenset((node, other)): value(a, b, node, other) for other in others}
        values = {pair: own for pair, own in values.items() if not pair & {a, b}} | new


def nearest_mask(X, count, metric="euclidean"):
    D = cdist(X, X, metric)
    np.fill_diagonal(D, np.inf)
    return D <= np.sort(D)[:, [count - 1]]


@pytest.mark.parametrize(("method", "alpha"), RULES)
def test_every_merge_is_the_closest_linked_pair(method, alpha):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        n, dims = rng.integers(2, 28), rng.choice([1, 2, 19])
        X = rng.integers(3, size=(n, dims)) * 1.0 if seed % 2 else rng.normal(size=(n, dims))
        linked = rng.random((n, n)) < rng.choice([0, 0.05, 0.3])
        linked[np.arange(1, n), rng.integers(np.arange(1, n))] = True
        Z = bwca.linkage(X, method, alpha=alpha, connectivity=sparse.csr_array(linked))
        assert_greedy(Z, X, linked, method, alpha)


@pytest.mark.parametrize(("method", "alpha"), RULES)
def test_all_links_give_the_full_tree(method, alpha):
    X = np.random.default_rng(0).normal(size=(150, 3))
    full = bwca.linkage(X, method, alpha=alpha)
    for graph in ({"connectivity": np.ones((150, 150))}, {"n_neighbors": 1000}):
        np.testing.assert_allclose(bwca.linkage(X, method, alpha=alpha, **graph), full, 1e-10)


@pytest.mark.parametrize("method", ["ward", "single", "average"])
def test_each_two_components_are_linked_by_their_closest_points(method):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(30, 2))
    linked = rng.random((30, 30)) < 0.025
    count, parts = connected_components(linked, directed=False)
    with pytest.warns(bwca.InputWarning, match=f"components .* is {count}"):
        Z = bwca.linkage(X, method, connectivity=linked)
    for a, b in combinations(range(count), 2):
        D = np.where(np.outer(parts == a, parts == b), cdist(X, X), np.inf)
        linked.flat[D.argmin()] = True
    assert_greedy(Z, X, linked, method, None)


@pytest.mark.filterwarnings("ignore:the number of connected components")
@pytest.mark.parametrize("dims", [2, 20])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "chebyshev", "canberra"])
def test_neighbours_are_the_nearest(metric, dims):
    X = np.random.default_rng(2).normal(size=(700, dims))
    X = X + (1e9 if metric == "euclidean" else 0.5)
    graph = nearest_mask(X, 12, metric)
    metric = metric.replace("cityblock", "manhattan")
    expected = bwca.linkage(X, "average", metric, connectivity=graph)
    np.testing.assert_array_equal(bwca.linkage(X, "average", metric, n_neighbors=12), expected)


@pytest.mark.parametrize(("n_groups", "spread"), [(3, 1e9), (12, 1e8)])
def test_tight_groups_far_apart_have_their_true_neighbours(n_groups, spread):
    rng = np.random.default_rng(2)
    X = spread * rng.normal(size=(n_groups, 20))[np.arange(240) % n_groups]
    X += rng.normal(size=X.shape)
    X[:40] = spread * rng.normal(size=(40, 20))  # For these, matrix products are good enough.
    source = bwca._hierarchy.inputs.source_of(X, "euclidean", bwca._run.quiet_run(1))
    tails, heads = neighbors.nearest_neighbors(X, "euclidean", source, 5, 1, lambda *_: None)
    D = cdist(X, X)
    np.testing.assert_allclose(np.sort(D[tails, heads].reshape(-1, 5)), np.sort(D)[:, 1:6], 1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize("dtype", [np.float16, np.int8])
def test_compact_points_have_the_neighbours_of_their_values(dtype, metric):
    X = np.random.default_rng(8).uniform(-128, 127, size=(600, 20))
    X = (500 * X if dtype == np.float16 else X).astype(dtype)
    graph = nearest_mask(X.astype(float), 8, metric)
    expected = bwca.linkage(X.astype(float), "average", metric, connectivity=graph)
    np.testing.assert_array_equal(bwca.linkage(X, "average", metric, n_neighbors=8), expected)


@pytest.mark.parametrize("metric", ["l2", "cityblock", "minkowski", "correlation"])
def test_these_metrics_are_searched_in_an_index(monkeypatch, metric):
    monkeypatch.delattr(neighbors, "_in_table")
    X = np.random.default_rng(9).normal(size=(100, 5))
    graph = nearest_mask(X, 10, metric.replace("l2", "euclidean"))
    expected = bwca.linkage(X, "average", metric, connectivity=graph)
    np.testing.assert_array_equal(bwca.linkage(X, "average", metric, n_neighbors=10), expected)


def test_every_form_of_input_has_the_same_neighbours():
    X = np.random.default_rng(3).uniform(-80, 80, size=(200, 2)) * [1, 2]
    expected = bwca.linkage(X, "average", n_neighbors=5)
    forms = (
        (pdist(X), "euclidean"),
        (cdist(X, X), "precomputed"),
        (sparse.csr_array(X), "euclidean"),
    )
    for data, metric in forms:
        np.testing.assert_allclose(bwca.linkage(data, "average", metric, n_neighbors=5), expected)
    arcs = bwca.KMedian(200, metric="haversine").fit(X)
    table = arcs.transform(X)[:, np.argsort(arcs.center_indices_)]
    np.testing.assert_allclose(
        bwca.linkage(X, "average", "haversine", n_neighbors=5),
        bwca.linkage(table, "average", "precomputed", n_neighbors=5),
    )


@pytest.mark.parametrize("most_exact", [100, 10_000])
def test_threads_change_nothing(monkeypatch, most_exact):
    monkeypatch.setattr(neighbors, "MOST_EXACT", most_exact)
    X = np.random.default_rng(4).integers(2, size=(2500, 12)).astype(np.float32)
    one, three = (bwca.linkage(X, "ward", n_neighbors=6, n_jobs=jobs) for jobs in (1, 3))
    np.testing.assert_array_equal(one, three)
    # In any tree, Ward's merges add up to the whole sum of squares.
    assert (one[:, 2] ** 2).sum() / 2 == pytest.approx(len(X) * X.var(axis=0, dtype=float).sum())


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_approximate_neighbours_are_nearly_all_right(monkeypatch, metric):
    monkeypatch.setattr(neighbors, "MOST_EXACT", 100)
    X = 1e30 * np.random.default_rng(5).normal(size=(1500, 12))
    source = bwca._hierarchy.inputs.source_of(X, metric, bwca._run.quiet_run(1))
    tails, heads = neighbors.nearest_neighbors(X, metric, source, 8, 1, lambda *_: None)
    assert len(tails) == 8 * len(X)
    assert nearest_mask(X, 8, metric.replace("manhattan", "cityblock"))[tails, heads].mean() > 0.97


def test_ctrl_c_drops_the_searches_that_are_queued(monkeypatch):
    queued, is_over = [], threading.Event()

    class InterruptedPool(neighbors.ThreadPoolExecutor):
        def submit(self, search, part):
            if len(queued) == 2:
                queued[1].add_done_callback(lambda _: is_over.set())
                raise KeyboardInterrupt
            queued.append(super().submit(is_over.wait, 2))
            return queued[-1]

    monkeypatch.setattr(neighbors, "ThreadPoolExecutor", InterruptedPool)
    with pytest.raises(KeyboardInterrupt):
        bwca.linkage(np.arange(1500.0)[:, np.newaxis], n_neighbors=2, n_jobs=1)
    assert queued[1].cancelled()


def test_without_faiss_the_search_is_exact(monkeypatch):
    X = np.random.default_rng(6).normal(size=(200, 12))
    expected = bwca.linkage(X, "ward", n_neighbors=4)
    monkeypatch.setattr(neighbors, "MOST_EXACT", 100)
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.warns(bwca.InputWarning, match=r"bwca\[neighbors\]"):
        np.testing.assert_array_equal(bwca.linkage(X, "ward", n_neighbors=4), expected)


@pytest.mark.parametrize("dims", [3, 300])
def test_ward_is_exact_where_rounded_centroids_tell_nothing_or_barely(dims):
    for far in (1e2, 1e3, 1e9):
        X = np.random.default_rng(7).normal(size=(25, dims))
        X[3] *= far
        linked = nearest_mask(X, 5)
        assert_greedy(bwca.linkage(X, "ward", connectivity=linked), X, linked, "ward", None)


def test_one_point_has_no_merges():
    assert bwca.linkage([[1.0, 2.0]], "ward", n_neighbors=3).shape == (0, 4)
    assert bwca.linkage([[1.0, 2.0]], "average", connectivity=[[0]]).shape == (0, 4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"connectivity": np.ones((4, 4))}, "each of the 5 points"),
        ({"connectivity": np.full((5, 5), np.nan)}, "NaN"),
        ({"connectivity": np.isfinite}, "not a function"),
        ({"connectivity": np.ones((5, 5)), "n_neighbors": 2}, "either"),
        ({"n_neighbors": 0}, "n_neighbors must be a whole number"),
        ({"n_neighbors": 2, "method": "ward", "metric": "cosine"}, "euclidean"),
        ({"n_neighbors": 2, "method": "ward_power", "alpha": 1}, "along a graph"),
        ({"n_neighbors": 2, "method": "median"}, "along a graph"),
    ],
)
def test_bad_graphs_are_refused(options, words):
    with pytest.raises(bwca.InputError, match=words):
        bwca.linkage(np.random.default_rng(0).random((5, 2)), **options)
