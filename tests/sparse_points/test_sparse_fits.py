"""Centers among sparse points, trees, shards and distributed fits, beside the dense answers."""

import pickle
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

import bwca
from bwca._sparse_rows import sparse_rows
from extras import GRAPH_RULE
from oracles import pairwise
from processes import in_new_python
from sparse_inputs import METRICS, topics, untidy


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", [bwca.KMedian, bwca.KCenter, bwca.MaxCover])
@pytest.mark.parametrize("seed", range(3))
def test_against_brute_force(metric, kind, seed):
    X = topics(seed, 13, 16)[[*range(13), 0, 1]]
    D, weights = pairwise(X.toarray(), X.toarray(), metric), 1.0 + np.arange(15) % 3
    radius = 1.001 * np.quantile(D, 0.25)
    reaches = np.array([D[:, own].min(axis=1) for own in combinations(range(15), 3)])
    best = {
        bwca.KMedian: reaches @ weights,
        bwca.KCenter: reaches.max(axis=1),
        bwca.MaxCover: (reaches > radius) @ weights,
    }[kind].min()
    X, own = untidy(X), {"radius": radius} if kind is bwca.MaxCover else {}
    model = kind(3, metric=metric, method="exact", **own).fit(X, sample_weight=weights)
    assert model.cost_ == pytest.approx(best)
    assert model.optimal_
    proven = bwca.verify(model.certificate_, X, sample_weight=weights)
    assert model.certificate_.bound * (1 - 1e-6) <= proven <= best * (1 + 1e-12)
    on_dense = bwca.verify(model.certificate_, X.toarray(), sample_weight=weights)
    assert on_dense == pytest.approx(proven, rel=1e-6)


@pytest.mark.parametrize("metric", METRICS)
def test_verify_notices_other_points_and_a_false_bound(metric):
    X = topics(0, 80)
    certificate = bwca.KMedian(4, metric=metric).fit(X).certificate_
    with pytest.raises(bwca.CertificateError):
        bwca.verify(certificate, topics(1, 80))
    with pytest.raises(bwca.CertificateError):
        bwca.verify(replace(certificate, multipliers=certificate.multipliers / 2), X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "terms", [{}, {"size_max": 12}, {"n_outliers": 3}, {"n_replicas": 2}, {"max_moves": 1}]
)
def test_sites_by_coordinates(form, terms):
    X, sites = topics(0, 20), topics(1, 9).toarray()

    def fit(points, form):
        today = {"current_centers": form(sites[[3, 8]])} if "max_moves" in terms else {}
        model = bwca.KMedian(4, fixed_centers=form(sites[:1]), method="exact", **terms, **today)
        arguments = {"candidates": form(sites[:8]), "opening_cost": 0.5}
        bwca.verify(model.fit(points, **arguments).certificate_, points, **arguments)
        return model

    found, expected = fit(untidy(X), form), fit(X.toarray(), np.asarray)
    assert found.cost_ == pytest.approx(expected.cost_)
    np.testing.assert_array_equal(found.center_indices_, expected.center_indices_)
    assert type(found.cluster_centers_) is sparse.csr_array
    np.testing.assert_array_equal(found.cluster_centers_.toarray(), expected.cluster_centers_)


@pytest.mark.parametrize("kind", [bwca.KMedian, bwca.KCenter, bwca.KMeans])
@pytest.mark.parametrize("fitted_on", [untidy, sparse.csr_array.toarray])
@pytest.mark.parametrize("asked_on", [untidy, sparse.csr_array.toarray])
def test_new_points_need_not_be_stored_like_the_old(kind, fitted_on, asked_on):
    model = pickle.loads(pickle.dumps(kind(5).fit(fitted_on(topics(0, 90)))))
    new = topics(1, 300)
    D = pairwise(new.toarray(), sparse.csr_array(model.cluster_centers_).toarray(), "euclidean")
    np.testing.assert_array_equal(model.predict(asked_on(new)), D.argmin(axis=1))
    np.testing.assert_allclose(model.transform(asked_on(new)), D)
    near = D.min(axis=1)
    cost = {bwca.KMedian: near.sum(), bwca.KCenter: near.max(), bwca.KMeans: near @ near}[kind]
    assert model.score(asked_on(new)) == pytest.approx(-cost)
    with pytest.raises(ValueError, match="features"):
        model.predict(new[:, :-1])


@pytest.mark.parametrize("centers", [topics(0, 40)[:3], topics(1, 3), topics(1, 3).toarray()])
def test_a_bound_beside_given_centers(centers):
    X = topics(0, 40)
    found = bwca.evaluate(untidy(X), centers, bound=True)
    given = sparse.csr_array(centers).toarray()
    expected = bwca.evaluate(X.toarray(), given, objective="median")
    assert found.objective == "median"
    assert found.cost == pytest.approx(expected.cost)
    assert found.lower_bound == pytest.approx(expected.lower_bound, rel=1e-4)
    bwca.verify(found.certificate, X, candidates=found.candidates)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_linkage(metric, method):
    # Without a shared column, many cosine distances would tie at 1.
    X = sparse.hstack([topics(0, 300, words=12), np.random.default_rng(0).random((300, 1))], "csr")
    if method == "ward" and metric != "euclidean":
        with pytest.raises(ValueError, match="ward needs the euclidean"):
            bwca.linkage(X, method, metric)
        return
    condensed = squareform(pairwise(X.toarray(), X.toarray(), metric), checks=False)
    Z = bwca.linkage(untidy(X), method, metric)
    if metric == "chebyshev" and method != "single":  # Its many ties allow several trees.
        np.testing.assert_allclose(Z, bwca.linkage(condensed, method))
    else:
        np.testing.assert_allclose(Z[:, 2], hierarchy.linkage(condensed, method)[:, 2], 1e-9)


def test_a_pruned_tree():
    X = topics(0, 60)
    found, expected = (bwca.AlphaLinkage(4).fit(points) for points in (X, X.toarray()))
    assert found.cost_ == pytest.approx(expected.cost_)
    assert (found.cluster_centers_ != X[found.center_indices_]).nnz == 0
    with pytest.raises(ValueError, match="dense"):
        bwca.AlphaLinkage(4, objective="means").fit(X)
    with pytest.raises(TypeError, match="for sparse points, metric must be"):
        bwca.linkage(X, "average", "canberra")


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "inner_product"])
@pytest.mark.parametrize("replicas", [1, 1.5, 2])
def test_a_dispatcher(metric, replicas, tmp_path):
    X, new = topics(0, 1200), topics(1, 200)
    model = bwca.Dispatcher(6, replicas, 0.05, metric=metric, sample_size=500, random_state=0)
    shards = model.fit_route(untidy(X))
    assert abs(np.bincount(shards[shards >= 0]) - 200 * replicas).max() <= 10 * replicas
    model.save(tmp_path / "saved.npz")
    loaded = bwca.Dispatcher.load(tmp_path / "saved.npz")
    for options in {}, {"n_probes": 3}, {"down": [2]}:
        expected = model.route(new.toarray(), **options)
        np.testing.assert_array_equal(loaded.route(untidy(new), **options), expected)
        for one in new[[7]], new[[7]].toarray():
            np.testing.assert_array_equal(loaded.route(one, **options), expected[[7]])


@pytest.mark.parametrize("rule", [GRAPH_RULE, "neighbor", "tree", "lsh"])
def test_rules_that_need_dense_points(rule):
    X, model = topics(0, 50), bwca.Dispatcher(2, rule=rule)
    for call in model.fit, model.fit(X.toarray()).route:
        with pytest.raises(TypeError, match=f"the rule {rule} needs dense points"):
            call(X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "inner_product"])
@pytest.mark.parametrize("form", [untidy, sparse.coo_matrix, sparse.csr_array.toarray])
def test_tuning_for_recall(metric, form):
    X, queries = topics(0, 400, 16, words=12), topics(1, 50, 16, words=12)
    options = {"n_shards": bwca.Dispatcher(4, metric=metric), "balances": [0.1], "replicas": [1.5]}
    options |= {"n_neighbors": 3, "cost": lambda row: row.error, "random_state": 0}
    tuning = bwca.tune_dispatch("recall", untidy(X), queries=form(queries), **options)
    stored, held = train_test_split(X, random_state=0)
    stores = tuning.dispatcher.fit_route(stored)
    for found, asked in (tuning, queries), (bwca.tune_dispatch("recall", X, **options), held):
        pair = asked.toarray(), stored.toarray()
        costs = -pair[0] @ pair[1].T if metric == "inner_product" else pairwise(*pair, metric)
        probes = tuning.dispatcher.route(asked, n_probes=1)
        hits = (stores[costs.argsort(axis=1)[:, :3]] == probes[:, None]).any(axis=2)
        assert found.best.error == pytest.approx(1 - hits.mean())


def test_a_model_on_each_shard():
    X, y = topics(0, 300), np.random.default_rng(0).normal(size=300)
    local = Ridge(tol=1e-13)  # Its solver for sparse points is iterative.
    model = bwca.DispatchedRegressor(local, bwca.Dispatcher(3, random_state=0)).fit(untidy(X), y)
    own = model.dispatcher_.route(X)[:, 0] == 1
    np.testing.assert_allclose(model.predict(X)[own], local.fit(X[own], y[own]).predict(X[own]))
    tuning = bwca.tune_dispatch(Ridge(), X, y, 3, balances=[0.1], replicas=[2])
    assert tuning[0].storage == 2


@pytest.mark.parametrize(
    "model",
    [
        bwca.KMeans(4),
        bwca.KMeans(4, metric="cosine"),
        bwca.KMeans(4, balance=0.05),
        bwca.KMeans(4, n_outliers=5, fixed_centers=[700]),
        bwca.KMedian(4),
        bwca.KMedian(4, metric="cosine"),
        bwca.KMedian(4, metric="manhattan", balance=0.2),
        bwca.KCenter(4),
    ],
    ids=repr,
)
def test_a_distributed_fit(model):
    X, weights = topics(0, 1500), 1.0 + np.arange(1500) % 3
    cuts = [slice(0, 600), slice(600, 600), slice(600, 1400), slice(1400, 1500)]
    parts = [untidy(X[cuts[0]]), X[cuts[1]], X[cuts[2]].tocsc(), X[cuts[3]].toarray()]
    options = {"sample_weight": [weights[cut] for cut in cuts], "summary_size": 150}
    model.set_params(random_state=0)
    found = bwca.distributed.fit(model, parts, **options)
    expected = bwca.distributed.fit(model, [X[cut].toarray() for cut in cuts], **options)
    assert found.cost_ <= 1.02 * expected.cost_
    assert (found.lower_bound_ or 0) <= expected.cost_
    D = pairwise(X.toarray(), sparse.csr_array(found.cluster_centers_).toarray(), model.metric)
    assert sparse.issparse(found.cluster_centers_) != isinstance(model, bwca.KMeans)
    served = np.flatnonzero(found.labels_ >= 0)
    np.testing.assert_allclose(found.distances_[served], D[served, found.labels_[served]], 0, 1e-9)


@pytest.mark.parametrize("model", [bwca.KMeans(4), bwca.KMedian(4), bwca.KCenter(4)], ids=repr)
def test_no_message_holds_a_dense_row(model):
    X = topics(0, 400, 200_000)
    found = bwca.distributed.fit(model, [X[:150], X[150:]], summary_size=50)
    assert found.communication_.bytes_per_round.max() < X.shape[1]


PEAK_OF_A_FIT = """
import sys
sys.path.insert(0, sys.argv[1])
import bwca
from processes import peak_growth
from sparse_inputs import topics

kind, k, dtype = sys.argv[2], int(sys.argv[3]), sys.argv[4]
X = topics(0, 60_000, 40_000, 50, 24)
size = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes  # The core widens float32 entries.
X = X.astype(dtype)
means = bwca.KMeans(k, n_init=1, max_iter=3, random_state=0, n_jobs=2)
fit = {
    "means": means.fit,
    "distributed": lambda X: bwca.distributed.fit(means, [X], n_rounds=1),
    "dispatcher": bwca.Dispatcher(k, sample_size=2000, random_state=0, n_jobs=2).fit,
    "center": bwca.KCenter(k, method="greedy", random_state=0).fit,
}[kind]
fit(X[:100])
print(peak_growth(lambda: fit(X)), size)
"""


@pytest.mark.parametrize(
    ("kind", "k", "dtype"),
    [
        ("means", 20, "float64"),
        ("means", 100, "float32"),
        ("distributed", 100, "float64"),
        ("dispatcher", 40, "float64"),
        ("center", 20, "float64"),
    ],
)
def test_memory_follows_the_entries(kind, k, dtype):
    """In a new process, since the heap that earlier tests leave adds to the peak."""
    output = in_new_python(PEAK_OF_A_FIT, Path(__file__).parents[1], kind, str(k), dtype)
    peak, size = map(int, output.split())
    centers = 0 if kind == "center" else np.dtype(dtype).itemsize * k * 40_000
    assert peak <= 3 * size + centers


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_batch_too_large_for_a_table_is_placed_at_the_cost_of_its_dense_form(metric):
    X = topics(0, 3000, 60)
    model = bwca.KMedian(25, metric=metric, method="swap", random_state=0).fit(X[:200])
    model.set_params(balance=0.1)
    D = pairwise(X.toarray(), model.cluster_centers_.toarray(), metric)
    ours, theirs = (D[np.arange(3000), model.assign(form)].sum() for form in (X, X.toarray()))
    assert ours == pytest.approx(theirs, rel=1e-9)
    assert ours > D.min(axis=1).sum()


@pytest.mark.parametrize("model", [bwca.KMeans(5, n_init=1), bwca.KCenter(5)], ids=repr)
def test_a_large_part_is_served_in_blocks(model, monkeypatch):
    X = topics(0, 401, 60)
    model.set_params(random_state=0)
    whole = bwca.distributed.fit(model, [X], summary_size=20, n_rounds=1)
    monkeypatch.setattr("bwca.distributed._goal._LEAST_BLOCK", 1)
    blocks = bwca.distributed.fit(model, [X], summary_size=20, n_rounds=1)
    np.testing.assert_array_equal(blocks.labels_, whole.labels_)
    np.testing.assert_array_equal(blocks.distances_, whole.distances_)


def test_dense_rows_are_made_sparse_in_blocks():
    table = topics(0, 23, 40_000).toarray()
    np.testing.assert_array_equal(sparse_rows(table).toarray(), table)


def test_a_repeated_true_is_true():
    """As when a row lists the words of a text."""
    X = sparse.csr_array((np.ones(5, bool), [0, 1, 0, 0, 1], [0, 3, 5]), (2, 4))
    assert bwca.KMedian(1, metric="hamming").fit(X).cost_ == 0
    assert X.nnz == 5


def test_persistence_cannot_move_sparse_points():
    X = topics(0, 30)
    with pytest.raises(TypeError, match="persistence moves these points"):
        bwca.persistence(bwca.KMeans(2).fit(X), X)
