"""What every call promises: repeatable, free of units, frugal, and at ease in its process."""

import resource
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import bwca
from estimators import assert_same_plan, each
from linkage_oracles import chain
from oracles import pairwise, random_graph
from processes import assert_interruptible, forks, in_child, linux_only, peak_growth, status_bytes


def three_kinds(n):
    """Symmetric input of each form, with typical distances of a few units."""
    rng = np.random.default_rng(n)
    X, links = 10 * rng.random((n, 2)), random_graph(rng, n)[0]
    return {
        "euclidean": X,
        "precomputed": pairwise(X, X, "manhattan").astype(np.float32),
        "graph": sparse.csr_array(links + links.T),
    }


def assert_same_on_any_threads(model, X):
    first, *others = (clone(model).set_params(n_jobs=jobs).fit(X) for jobs in (1, 2, 4))
    for other in others:
        assert_same_plan(other, first)
        assert (other.cost_, other.lower_bound_) == (first.cost_, first.lower_bound_)
        np.testing.assert_array_equal(other.distances_, first.distances_)


@each(without=["exact"])
def test_threads_change_no_bit_on_many_points(make):
    assert_same_on_any_threads(make(4), 20 * np.random.default_rng(0).random((10_000, 2)))


@each(without=["exact"])
def test_threads_change_no_bit_on_other_input(make):
    wide = np.random.default_rng(0).normal(size=(400, 40))
    for metric, X in (three_kinds(400) | {"cosine": wide}).items():
        assert_same_on_any_threads(make(2, metric=metric), X)


@each()
@pytest.mark.parametrize("scale", [2.0**-60, 2.0**70])
def test_a_power_of_two_changes_only_the_cost(make, scale):
    for metric, X in three_kinds(120).items():
        plain, scaled, unit = make(6, metric=metric).fit(X), make(6, metric=metric), scale
        if isinstance(scaled, bwca.MaxCover):
            scaled.radius, unit = scale, 1
        assert_same_plan(scaled.fit(X * scale), plain)
        assert (scaled.cost_, scaled.gap_) == (plain.cost_ * unit, plain.gap_)


@each()
@pytest.mark.parametrize("dims", [2, 30])
def test_an_offset_that_the_dtype_holds_changes_no_distance(make, dims):
    X = np.random.default_rng(0).integers(0, 64, (80, dims)).astype(np.float32)
    model = make(4).fit(X + 2**23)
    assert model.distances_ == pytest.approx(
        np.linalg.norm(X - X[model.center_indices_[model.labels_]].astype(float), axis=1), rel=1e-14
    )


@each()
def test_inputs_are_not_modified(make):
    for metric, X in three_kinds(60).items():
        weights = np.arange(60.0)
        arrays = [weights, *([X.data, X.indices, X.indptr] if metric == "graph" else [X])]
        copies = [array.copy() for array in arrays]
        model = make(3, metric=metric).fit(X, sample_weight=weights)
        getattr(model, "cluster_centers_", model.loads_)[:] = -1
        assert all(map(np.array_equal, arrays, copies))


@each("auto")
def test_float64_and_large_integers_are_not_downcast(make):
    for X in (np.array([[1], [1 + 2.0**-50]]), np.array([[2**40], [2**40 + 1]])):
        assert make(1).fit(X).distances_.max() == np.ptp(X)


@linux_only
@forks
@each("greedy", "swap")
def test_points_need_no_square_table(make):
    X = 10 * np.random.default_rng(0).random((100_000, 2))
    assert peak_growth(lambda: make(10).fit(X)) < 300e6


@linux_only
@forks
@each("greedy", "swap")
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_mapped_matrix_is_not_copied(make, order, tmp_path):
    n = 6000
    places = 40 * np.random.default_rng(0).random(n, dtype=np.float32)
    np.abs(places - places[:, np.newaxis]).tofile(tmp_path / "matrix")
    D = np.memmap(tmp_path / "matrix", np.float32, "r", shape=(n, n), order=order)
    # Reading the file makes its pages resident once.
    assert peak_growth(lambda: make(10, metric="precomputed").fit(D)) < 1.75 * D.nbytes


@linux_only
@forks
@pytest.mark.parametrize(
    ("model", "make_input"),
    [
        (bwca.KCenter(2, metric="graph"), lambda: sparse.coo_array((10**9, 10**9))),
        (bwca.KMeans(2), lambda: np.broadcast_to(1, (10**9, 1))),
        (bwca.KMedian(2, metric="precomputed"), lambda: np.broadcast_to(1, (10**5, 10**5))),
        (
            bwca.KCenter(2, metric="graph", method="resilient"),
            lambda: sparse.eye_array(10**6, k=1),
        ),
    ],
)
def test_a_job_too_large_is_refused_with_its_size(model, make_input):
    def fit_under_a_limit():
        limit = status_bytes("VmSize") + 2**31
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        model.fit(make_input())

    with pytest.raises(MemoryError, match=r"needs [\d.]+ GB .* available; \w+"):
        in_child(fit_under_a_limit)


@forks
@each()
def test_a_fit_works_after_fork(make):
    X = three_kinds(300)["euclidean"]
    wide = np.ones((20_000, 100))  # large enough to start the threads

    def fit():
        bwca.evaluate(wide, wide[:2], n_jobs=2)
        return make(3, n_jobs=2).fit(X)

    assert_same_plan(fit(), in_child(fit))


@each("auto")
def test_calls_from_several_threads_do_not_meet(make):
    X = three_kinds(200)["euclidean"]
    with ThreadPoolExecutor(4) as pool:
        for model in pool.map(lambda _: make(4).fit(X), range(4)):
            assert_same_plan(model, make(4).fit(X))


POINTS = np.random.default_rng(0).exponential(size=(20_000, 8))
OTHER_CALLS = {
    "means": lambda: bwca.KMeans(9, max_iter=5, random_state=0).fit(POINTS).labels_,
    "balanced": lambda: bwca.KMeans(9, balance=0, max_iter=5, random_state=0).fit(POINTS).labels_,
    "limited": lambda: bwca.KMedian(3, balance=0, random_state=0).fit(POINTS[:30]).labels_,
    "lp": lambda: (
        bwca.KMedian(3, method="lp", n_replicas=2, random_state=0).fit(POINTS[:30]).labels_
    ),
    "dispatch": lambda: bwca.Dispatcher(4, 2, sample_size=900, random_state=0).fit_route(POINTS),
    "distributed": lambda: (
        bwca.distributed.fit(bwca.KMeans(3, random_state=0), np.split(POINTS, 2)).labels_
    ),
}


@forks
@pytest.mark.parametrize("call", OTHER_CALLS.values(), ids=OTHER_CALLS)
def test_other_calls_repeat_after_fork_on_one_thread_and_side_by_side(call):
    expected = call()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: call(), range(3)))
    with threadpool_limits(1):
        results.append(call())
    for result in [*results, in_child(call)]:
        np.testing.assert_array_equal(result, expected)


@forks
@each()
def test_ctrl_c_stops_a_long_fit(make):
    X = np.random.default_rng(0).random((500_000, 50), dtype=np.float32)
    model = make(200_000, metric="manhattan")
    if isinstance(model, bwca.MaxCover):
        model.radius = 11

    assert_interruptible(lambda: model.fit(X))


@forks
@pytest.mark.parametrize(
    "model",
    [
        bwca.KMeans(20_000),
        bwca.KMeans(2000, init="random", tol=0),
        bwca.KMeans(2000, init="random", balance=0),
        bwca.Dispatcher(2000),
    ],
    ids=str,
)
def test_ctrl_c_stops_long_k_means(model):
    X = np.random.default_rng(0).random((500_000, 50), dtype=np.float32)
    assert_interruptible(lambda: model.fit(X))


@forks
@pytest.mark.parametrize("kind", [bwca.KCenter, bwca.KMedian])
@pytest.mark.parametrize("method", ["exact", "lp"])
def test_ctrl_c_stops_a_long_fit_under_limits(kind, method):
    X = np.random.default_rng(0).random((2500, 5))
    assert_interruptible(lambda: kind(30, method=method, balance=0, n_replicas=2).fit(X))


@forks
@pytest.mark.parametrize(
    "call",
    [
        lambda X: bwca.linkage(X, "single"),
        lambda X: bwca.linkage(X, "ward"),
        lambda X: bwca.linkage(X[:20_000].repeat(20, axis=1), "power_mean", alpha=2),
        lambda X: bwca.prune(chain(len(X)), 2, X),
        lambda X: bwca.tune_linkage([X[:1500]] * 50, n_clusters=5),
        lambda X: bwca.tune_linkage([X[:1500]] * 50, None, "power_mean", n_clusters=5),
    ],
    ids=["single", "ward", "rows", "prune", "sweep", "bisection"],
)
def test_ctrl_c_stops_a_long_hierarchy(call):
    X = np.random.default_rng(0).random((300_000, 50), dtype=np.float32)
    assert_interruptible(lambda: call(X))
