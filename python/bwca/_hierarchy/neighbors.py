"""Each point's nearest neighbours, from scikit-learn or faiss, as the links of a graph."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bwca import _core, _memory, _suspicion
from bwca._embedding import embedded
from bwca._metrics import resolved
from bwca._run import Show
from bwca._sources import is_sparse, widened

Rows = NDArray[np.int64]
Search = Callable[[slice], Rows]

# An exact search takes n² time, but for a tree in few dimensions.
MOST_EXACT = 30_000  # points
_FEW_DIMENSIONS = 8
_NORMS = {
    "euclidean": "l2",
    "sqeuclidean": "l2",
    "cosine": "l2",
    "correlation": "l2",
    "haversine": "l2",
    "manhattan": "l1",
    "chebyshev": "chebyshev",
}
_LEAST_SURE_DISTANCE = 1e-3  # from matrix products, as a share of the point's norm
_BATCH = 512  # queries
_CELLS_AT_ONCE = 2**21
# The hierarchical navigable small world (HNSW) index: its links for a point, and its search width.
_HNSW_LINKS, _HNSW_WIDTH = 16, 48


def nearest_neighbors(
    data: Any, metric: Any, source: _core.Source, count: int, threads: int, show: Show
) -> tuple[Rows, Rows]:
    """The two ends of the links from each point to `count` others, or to all if there are fewer."""
    n, metric = source.n_points, resolved(metric)
    wanted = min(count + 1, n)  # a point finds itself too
    _memory.require(48 * n * wanted, f"{count} neighbours of {n} points", "ask for fewer")
    if isinstance(metric, str) and metric in _NORMS and not is_sparse(data) and data.ndim == 2:
        search, batch = _in_space(data, metric, wanted, threads, show), _BATCH
    else:
        search, batch = _in_table(source, wanted), 1 + _CELLS_AT_ONCE // n
    found = np.empty((n, wanted), np.int64)
    parts = [slice(first, min(first + batch, n)) for first in range(0, n, batch)]
    # Each batch has one thread, so that ties fall the same way on any number of them.
    pool = _pool(threads, 1)
    with threadpool_limits(1, "blas"):
        try:
            for part, rows in zip(parts, pool.map(search, parts), strict=True):
                show("Finding neighbours", part.start / n)
                found[part] = rows
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C may come while they are being queued.
    # Among many copies a point may miss itself, and faiss marks a lack of neighbours with −1.
    is_link = found != np.arange(n)[:, np.newaxis]
    is_link[is_link.all(axis=1), -1] = False
    is_link &= found >= 0
    return np.repeat(np.arange(n), is_link.sum(axis=1)), found[is_link]


def _pool(n_workers: int, threads_each: int) -> ThreadPoolExecutor:
    limit = (threads_each, "openmp")
    return ThreadPoolExecutor(n_workers, initializer=threadpool_limits, initargs=limit)


def _in_table(source: _core.Source, count: int) -> Search:
    everyone, run = np.arange(source.n_points), _core.RunOptions(0, 1, None, None)

    def search(part: slice) -> Rows:
        table = _core.distance_table(source, everyone, everyone[part], run)
        least = np.argpartition(table, count - 1)[:, :count]
        return np.take_along_axis(least, np.take_along_axis(table, least, 1).argsort(), 1)

    return search


def _in_space(data: NDArray[Any], metric: str, count: int, threads: int, show: Show) -> Search:
    from sklearn.neighbors import NearestNeighbors

    data = widened(data)  # in their own type, differences would round or wrap
    _memory.require(3 * data.nbytes, "an index of the points", "pass float32, or a connectivity")
    points = _placed(data, metric)
    has_tree = points.shape[1] <= _FEW_DIMENSIONS
    if len(points) > MOST_EXACT and not has_tree:
        try:
            return _approximate(points, _NORMS[metric], count, threads, show)
        except ModuleNotFoundError:
            _suspicion.warn(
                f"an exact search for the neighbours of {len(points)} points is slow; "
                "for a fast one, pip install 'bwca[neighbors]'"
            )
    algorithm = "kd_tree" if has_tree else "brute"
    index = NearestNeighbors(n_neighbors=count, algorithm=algorithm, metric=_NORMS[metric])
    index.fit(points)
    if has_tree or _NORMS[metric] != "l2":
        return lambda part: index.kneighbors(points[part], return_distance=False)
    # Only under this name does scikit-learn search by matrix products.
    by_products = NearestNeighbors(n_neighbors=count, algorithm="brute", metric="euclidean")
    by_products.fit(points)

    def search(part: slice) -> Rows:
        """Products cancel where neighbours are far closer to a point than the origin is."""
        queries = points[part]
        distances, found = by_products.kneighbors(queries)
        is_unsure = distances[:, -1] < _LEAST_SURE_DISTANCE * np.linalg.norm(queries, axis=1)
        if is_unsure.any():
            found[is_unsure] = index.kneighbors(queries[is_unsure], return_distance=False)
        return np.asarray(found)

    return search


def _placed(data: NDArray[Any], metric: str) -> NDArray[Any]:
    """Points that a norm ranks as the metric does, near 0 and of size 1, as the libraries need."""
    data = embedded(data, metric)
    points = np.subtract(data, np.median(data[:: 1 + len(data) // 1000], axis=0), order="C")
    np.ldexp(points, -np.frexp(max(points.max(), -points.min()))[1], out=points)
    return np.asarray(points)


def _approximate(points: NDArray[Any], norm: str, count: int, threads: int, show: Show) -> Search:
    import faiss

    norms = {"l2": faiss.METRIC_L2, "l1": faiss.METRIC_L1, "chebyshev": faiss.METRIC_Linf}
    index = faiss.IndexHNSWFlat(points.shape[1], _HNSW_LINKS, norms[norm])
    index.hnsw.efSearch = max(_HNSW_WIDTH, 2 * count)
    step = 1 + _CELLS_AT_ONCE // (points.shape[1] + 200)
    # OpenMP keeps a team for the calling thread, which a forked child would wait for in vain.
    with _pool(1, threads) as pool:
        for first in range(0, len(points), step):
            show("Indexing the points", first / len(points))
            pool.submit(index.add, points[first : first + step]).result()
    return lambda part: np.asarray(index.search(points[part], count)[1])
