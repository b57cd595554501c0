"""Distances from points to sites, a block at a time, for each kind of input."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from bwca._embedding import EARTH_RADIUS, embedded
from bwca._errors import InputError
from bwca._sources import is_compact, rows_at
from bwca._sparse_rows import canonical, unit_rows

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Block = tuple[Indices, Indices, Floats]

EPSILON = float(np.finfo(np.float64).eps)
LARGEST = float(np.finfo(np.float64).max)
# Each metric of points is a function of a p-norm of the difference, in some coordinates.
_NORMS = {
    **dict.fromkeys(("euclidean", "sqeuclidean", "cosine", "haversine"), ("euclidean", 2)),
    "correlation": ("euclidean", 2),
    "manhattan": ("cityblock", 1),
    "chebyshev": ("chebyshev", math.inf),
}
_ROUNDINGS: dict[str, Any] = {
    "euclidean_floor": np.floor,
    "euclidean_round": lambda distances: np.floor(distances + 0.5),
    "euclidean_ceil": np.ceil,
}
METRICS = (*_NORMS, *_ROUNDINGS, "minkowski", "hamming", "jaccard", "precomputed", "graph")
_CELLS = 2**16  # of a block, which then stays in cache
_MAX_KEPT_CELLS = 2**21  # of wide points as float64; beyond it, rows are converted when needed
_SITES_IN_A_BLOCK = 128
_SPARSE_SITES_IN_A_BLOCK = 8


def _sample(table: NDArray[Any]) -> NDArray[Any]:
    n_columns = min(table.shape[1], 16)
    counts = min(len(table), 256 // n_columns), n_columns
    return table[np.ix_(*(np.arange(c) * n // c for c, n in zip(counts, table.shape, strict=True)))]


def input_rounding(values: Any) -> float:
    """How far off, relatively, numbers are that are or were held in less than a float64."""
    array = np.asarray(values)
    if array.dtype.kind != "f" or array.size == 0:
        return 0.0
    if array.itemsize < 8:
        epsilon = float(np.finfo(array.dtype).eps)
        is_exact = (array == np.floor(array)) & ((array <= 2 / epsilon) | (array == np.inf))
        return 0.0 if is_exact.all() else epsilon
    # The sign of a widened float32 is a fraction that fills that type's bits, and no more.
    sample = _sample(array if array.ndim == 2 else array.reshape(-1, 1)).astype(np.float64)
    bits = sample[sample != np.floor(sample)].view(np.uint64)
    return 2.0**-23 if np.any((bits % 2**29 == 0) & (bits % 2**35 != 0)) else 0.0


def _was_float32(table: NDArray[Any]) -> bool:
    return table.dtype == np.float32 or (not is_compact(table) and input_rounding(table) > 0)


def chunks(items: Indices, size: int) -> Iterator[Indices]:
    size = max(1, size)
    return (items[first : first + size] for first in range(0, len(items), size))


def grouped(labels: Indices, n_labels: int) -> list[Indices]:
    """The positions of each label."""
    order = np.argsort(labels)
    return np.split(order, np.searchsorted(labels[order], np.arange(1, n_labels)))


class Rows:
    """The sites' coordinates in float64, times 2^shift, without a copy of many wide points."""

    def __init__(self, points: NDArray[Any], extra: Floats, metric: str) -> None:
        self._points, self._extra, self._metric = points, extra, metric
        self._kept: Floats | None = None
        self.shift, sites = 0, np.arange(len(points) + len(extra))
        is_kept = points.shape[1] <= 4 or points.size <= _MAX_KEPT_CELLS
        self.step = len(sites) if is_kept else 1 + _MAX_KEPT_CELLS // 4 // points.shape[1]
        with np.errstate(invalid="ignore"):
            largest = np.max([abs(self[some]).max() for some in chunks(sites, self.step)])
        if not np.isfinite(largest):
            raise InputError(
                "a coordinate is NaN or infinite, or a vector under cosine is zero, "
                "or one under correlation is constant"
            )
        self.exponent = math.frexp(largest)[1]
        # A power of two keeps squares in range, and changes no other bit.
        self.shift = min(480 - self.exponent, 1000)
        self.shape = len(sites), self[sites[:1]].shape[1]
        if is_kept:
            self._kept = self[sites]

    def __getitem__(self, sites: Indices) -> Floats:
        if self._kept is not None:
            return self._kept[sites]
        rows = rows_at(self._points, self._extra, sites)
        return np.asarray(embedded(rows, self._metric) * 2.0**self.shift)

    def each(self, sites: Indices) -> Iterator[Floats]:
        """Their rows, some at a time."""
        return (self[some] for some in chunks(sites, self.step))

    def in_unit_cube(self, sites: Indices) -> Floats:
        """Divided by 2^exponent, so that no coordinate exceeds 1."""
        return np.ldexp(self[sites], -self.shift - self.exponent)


class Space(ABC):
    """Points and sites, by number. A computed distance is off by at most the two errors."""

    n_points: int
    n_sites: int
    relative_error = 0.0
    absolute_error = 0.0
    all_finite = False

    def below(self, distance: Any) -> Any:
        return np.maximum(distance * (1 - self.relative_error) - self.absolute_error, 0)

    def above(self, distance: Any) -> Any:
        return distance * (1 + self.relative_error) + self.absolute_error

    @abstractmethod
    def reach(self, limit: float) -> float:
        """The largest distance that counts as within a limit: see Rounding in docs/python.md."""

    @abstractmethod
    def nearest(self, points: Indices, sites: Indices) -> Floats:
        """Each point's distance from the nearest of the sites."""

    def assigned(self, points: Indices, sites: Indices, clusters: Indices) -> Floats:
        """Each point's distance from the site at the position that `clusters` gives."""
        found = np.empty(len(points))
        for j, own in enumerate(grouped(clusters, len(sites))):
            found[own] = self.nearest(points[own], sites[j : j + 1])
        return found

    @abstractmethod
    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        """Positions among the points, positions among the sites, and a new table of distances.

        The distances are rounded down. No pair comes twice, and one beyond its point's radius may
        be missing or too long.
        """


class Points(Space):
    """The sites are the points, and then the `extra` ones."""

    all_finite = True

    def __init__(self, points: NDArray[Any], extra: list[NDArray[Any]], metric: str) -> None:
        further = np.concatenate([points[:0], *extra], dtype=np.float64)
        self.n_points, dimensions = points.shape
        self.n_sites = len(points) + len(further)
        self._metric = "cosine" if metric == "correlation" else metric  # of centered rows
        self._was_float32 = _was_float32(points) or _was_float32(further)
        self._norm, self._p = _NORMS[metric]
        magnitudes = abs(np.vstack([points.min(axis=0), points.max(axis=0), further])).max(axis=0)
        if metric == "haversine" and (dimensions != 2 or np.any(magnitudes > (90, 360))):
            raise InputError("haversine takes two columns, latitude and longitude, in degrees")
        self._magnitude = float(magnitudes.max())
        self._places = Rows(points, further, metric)
        self._shift = self._places.shift
        error = self._norm_error = (dimensions + 8) * EPSILON
        # Unit vectors are themselves rounded, and a chord says little about an arc near 180°.
        errors = {"haversine": (3e-8, 2e-11), "cosine": (1e-7, 1e7 * error**2)}
        self.relative_error, self.absolute_error = errors.get(self._metric, (error, 0))

    @property
    def rows(self) -> Rows:
        return self._places

    def _distances(self, norms: Any, error: float = 0) -> Any:
        """From the norms of differences of the scaled places, less their `error`."""
        norms *= 2.0**-self._shift * (1 - error)
        if self._metric in ("haversine", "cosine"):
            norms = np.maximum(norms - error, 0)
        if self._metric == "haversine":
            return 2 * EARTH_RADIUS * np.arcsin(np.minimum(norms / 2, 1))
        if self._metric == "cosine":
            return norms**2 / 2
        return np.minimum(norms**2, LARGEST) if self._metric == "sqeuclidean" else norms

    def reach(self, limit: float, p: float = 1) -> float:
        """A `p` below 1 is that of a Minkowski distance between these points."""
        epsilon, max_share = (2.0**-23, 1e-4) if self._was_float32 else (EPSILON, 1e-7)
        last_place, dimensions = epsilon * self._magnitude, self._places.shape[1]
        error = {
            "euclidean": last_place * math.sqrt(dimensions),
            "sqeuclidean": last_place * math.sqrt(dimensions) * 2 * math.sqrt(limit),
            "haversine": last_place * math.sqrt(dimensions) * EARTH_RADIUS / 57,
            "cosine": 2 * epsilon * math.sqrt(limit),
            "chebyshev": last_place,
        }.get(self._metric, last_place * dimensions)
        if p < 1 and 0 < limit < math.inf:  # only the p-th powers obey the triangle inequality
            growth = math.log1p(dimensions * (last_place / limit) ** p) / p
            error = limit * math.expm1(min(growth, 1))
        return float(self.above(limit) + min(error, max_share * limit))

    def nearest(self, points: Indices, sites: Indices) -> Floats:
        norms = np.full(len(points), np.inf)
        for tree in map(cKDTree, self._places.each(sites)):
            found = [tree.query(here, p=self._p)[0] for here in self._places.each(points)]
            norms = np.minimum(norms, np.concatenate([norms[:0], *found]))
        return np.asarray(self._distances(norms))

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        """Halves the sites by place, and keeps for each part the points that may reach its ball."""
        norms: Any = partial(cdist, metric=self._norm)
        places = self._places
        parts = [(np.arange(len(points)), np.arange(len(sites)))] if len(points) else []
        while parts:
            rows, columns = parts.pop()
            own = sites[columns]
            ends = np.vstack([(some.min(axis=0), some.max(axis=0)) for some in places.each(own)])
            low, high = ends.min(axis=0), ends.max(axis=0)
            middle = (low + high)[None] / 2
            radius = max(norms(middle, some).max() for some in places.each(own))
            away = np.concatenate([norms(middle, some)[0] for some in places.each(points[rows])])
            gaps = away * (1 - 1e-9) - radius * (1 + 1e-9)
            rows = rows[self._distances(np.maximum(gaps, 0)) <= radii[rows]]
            if len(columns) <= _SITES_IN_A_BLOCK:
                there = places[own]
                for some in chunks(rows, min(_CELLS // len(columns), places.step)):
                    table = norms(places[points[some]], there)
                    yield some, columns, self._distances(table, self._norm_error)
            elif len(rows):
                axis = np.argmax(high - low)
                along = np.concatenate([some[:, axis].copy() for some in places.each(own)])
                parts += [(rows, half) for half in np.array_split(columns[np.argsort(along)], 2)]


class RoundedPoints(Space):
    """Whole numbers with no error, since their definition fixes the order of the operations."""

    all_finite = True

    def __init__(self, points: NDArray[Any], extra: list[NDArray[Any]], metric: str) -> None:
        self._exact, self._rounded = Points(points, extra, "euclidean"), _ROUNDINGS[metric]
        self.n_points, self.n_sites = self._exact.n_points, self._exact.n_sites

    def reach(self, limit: float) -> float:
        return limit

    def nearest(self, points: Indices, sites: Indices) -> Floats:
        found = np.full(len(points), np.inf)
        for some, _, distances in self.blocks(points, self._exact.nearest(points, sites), sites):
            found[some] = np.minimum(found[some], distances.min(axis=1))
        return found

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        places = self._exact.rows
        for some, columns, _ in self._exact.blocks(points, radii + 1, sites):
            axes = zip(places[points[some]].T, places[sites[columns]].T, strict=True)
            squares = sum(np.subtract.outer(here, there) ** 2 for here, there in axes)
            yield some, columns, self._rounded(np.sqrt(squares) * 2.0**-places.shift)


class SparsePoints(Points):
    """Takes differences on the columns that a few sites use. The other columns count as one."""

    def __init__(self, points: Any, extra: list[Any], metric: str) -> None:
        places: Any = vstack([canonical(rows) for rows in (points, *extra)], "csr")
        self.n_points, self.n_sites = points.shape[0], places.shape[0]
        self._metric, (self._norm, self._p) = metric, _NORMS[metric]
        further = places.data[places.indptr[self.n_points] :]
        self._was_float32 = _was_float32(points.data) or _was_float32(further)
        self._magnitude = float(abs(places.data).max(initial=0))
        counts = np.diff(places.indptr)
        if not math.isfinite(self._magnitude) or (metric == "cosine" and counts.min() == 0):
            raise InputError("a coordinate is NaN or infinite, or a vector under cosine is zero")
        if metric == "cosine":
            places = unit_rows(places)
        self._shift = min(480 - math.frexp(abs(places.data).max(initial=0))[1], 1000)
        np.ldexp(places.data, self._shift, out=places.data)
        self._places = places
        error = (int(counts.max()) + 8) * EPSILON
        self._norm_error = 2 * error
        self.relative_error = 32 * error  # A fit uses products where they cancel but little.
        if metric == "cosine":
            self.relative_error, self.absolute_error = 1e-7 + 32 * error, 1e7 * error**2

    def _norms(self, points: Indices, sites: Indices) -> Iterator[Block]:
        places: Any = self._places
        here, norms = places[points], partial(cdist, metric=self._norm)
        owners = np.repeat(np.arange(len(points)), np.diff(here.indptr))
        seen, ranks = np.unique(here.indices, return_inverse=True)
        for columns in chunks(np.arange(len(sites)), _SPARSE_SITES_IN_A_BLOCK):
            there = places[sites[columns]].tocoo()
            used, own_slots = np.unique(there.col, return_inverse=True)
            far = np.zeros((len(columns), len(used) + 1))
            far[there.row, own_slots] = there.data
            slots = np.where(np.isin(seen, used), np.searchsorted(used, seen), len(used))[ranks]
            rest = _row_norms(owners, here.data * (slots == len(used)), len(points), self._p)
            for some in chunks(np.arange(len(points)), 4 * _CELLS // far.shape[1]):
                entries = slice(here.indptr[some[0]], here.indptr[some[-1] + 1])
                near = np.zeros((len(some), far.shape[1]))
                near[owners[entries] - some[0], slots[entries]] = here.data[entries]
                near[:, -1] = rest[some]
                yield some, columns, norms(near, far)

    def nearest(self, points: Indices, sites: Indices) -> Floats:
        found = np.full(len(points), np.inf)
        for some, _, norms in self._norms(points, sites):
            found[some] = np.minimum(found[some], norms.min(axis=1))
        return np.asarray(self._distances(found))

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        tables = self._norms_by_products if self._p == 2 else self._norms
        for some, columns, norms in tables(points, sites):
            yield some, columns, self._distances(norms, self._norm_error)

    def _norms_by_products(self, points: Indices, sites: Indices) -> Iterator[Block]:
        """√(‖a‖² + ‖b‖² − 2ab), rounded down. Where that would cancel, the rows are subtracted."""
        places: Any = self._places
        used, slots = np.unique(places.indices, return_inverse=True)
        rows: Any = csr_array((places.data, slots, places.indptr), (self.n_sites, len(used) + 1))
        squares, longest = _row_squares(rows), 1 + np.diff(rows.indptr).max()
        for columns in chunks(np.arange(len(sites)), 8 * _SITES_IN_A_BLOCK):
            own = sites[columns]
            there = rows[own].T.tocsr()
            for some in chunks(np.arange(len(points)), 2 * _CELLS // len(columns)):
                sizes = squares[points[some], None] + squares[own]
                table = (rows[points[some]] @ there).toarray() * -2
                table += sizes * (1 - self._norm_error / 2)
                is_near = table <= sizes / 12 + 1e-280  # or so small that products underflow
                for cells in chunks(np.flatnonzero(is_near), 8 * _CELLS // longest):
                    i, j = np.divmod(cells, len(own))
                    table[i, j] = _row_squares(rows[points[some[i]]] - rows[own[j]])
                yield some, columns, np.sqrt(table, out=table)


def _row_squares(rows: Any) -> Floats:
    return np.asarray(rows.multiply(rows).sum(axis=1))


def _row_norms(rows: Indices, values: Floats, n_rows: int, p: float) -> Floats:
    if p < math.inf:
        return np.asarray(np.bincount(rows, abs(values) ** p, n_rows) ** (1 / p))
    largest = np.zeros(n_rows)
    np.maximum.at(largest, rows, abs(values))
    return largest


class Matrix(Space):
    """A row for each point, and a column for each site."""

    def __init__(self, table: NDArray[Any]) -> None:
        self._table = table
        self.n_points, self.n_sites = table.shape
        sample = _sample(table)
        typical = np.quantile(np.r_[0, sample[(sample > 0) & (sample < np.inf)]], 0.75)
        if not table.min() >= -1e-4 * typical:  # A fit takes a value that near to 0 for rounding.
            raise InputError("a distance is NaN or negative")

    def reach(self, limit: float) -> float:
        fits = _was_float32(self._table) and limit <= float(np.finfo(np.float32).max)
        return max(limit, float(np.float32(limit))) if fits else limit

    def nearest(self, points: Indices, sites: Indices) -> Floats:
        found = np.empty(len(points))
        for some, _, distances in self.blocks(points, found, sites):
            found[some] = distances.min(axis=1)
        return found

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        for some in chunks(np.arange(len(points)), _CELLS // len(sites)):
            cells = self._table[np.ix_(points[some], sites)]
            yield some, np.arange(len(sites)), np.maximum(cells, 0, dtype=np.float64)
