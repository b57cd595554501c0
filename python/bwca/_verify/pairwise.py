"""Points under the distances that have no index of their own, and are measured pair by pair."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.spatial.distance import cdist

from bwca._errors import InputError
from bwca._sources import rows_at
from bwca._sparse_rows import canonical
from bwca._tables import tabulated
from bwca._verify.spaces import EPSILON, Block, Floats, Indices, Matrix, Points, Space, chunks

_CELLS = 2**18
_SITES_IN_A_BLOCK = 256


class Pairwise(Space):
    _pair_cells = 1  # that `_table` holds for each pair
    _point_cells = 0  # and for each point

    @abstractmethod
    def _table(self, points: Indices, sites: Indices) -> Floats:
        """A new one, with a row for each point."""

    def _tables(self, points: Indices, sites: Indices) -> Iterator[Block]:
        for columns in chunks(np.arange(len(sites)), _SITES_IN_A_BLOCK):
            step = _CELLS // (len(columns) * self._pair_cells + self._point_cells)
            for some in chunks(np.arange(len(points)), step):
                yield some, columns, self._table(points[some], sites[columns])

    def nearest(self, points: Indices, sites: Indices) -> Floats:
        found = np.full(len(points), np.inf)
        for some, _, table in self._tables(points, sites):
            found[some] = np.minimum(found[some], table.min(axis=1))
        return found

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        for some, columns, table in self._tables(points, sites):
            yield some, columns, self.below(table)


class Minkowski(Pairwise):
    all_finite = True

    def __init__(self, points: NDArray[Any], extra: list[NDArray[Any]], p: float) -> None:
        self._plain = Points(points, extra, "manhattan")  # which checks them
        self._euclidean = Points(points, extra, "euclidean")
        self._rows = partial(
            rows_at, points, np.concatenate([points[:0], *extra], dtype=np.float64)
        )
        self.n_points, self.n_sites, self._p = len(points), self._plain.n_sites, p
        self._pair_cells = self._point_cells = points.shape[1]
        self._stretch = points.shape[1] ** max(0, 1 / 2 - 1 / p)
        self.relative_error = 8 * (points.shape[1] + 8) * EPSILON / min(p, 1)

    def reach(self, limit: float) -> float:
        return float(self.above(self._plain.reach(limit, self._p)))

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        """Powers are slow, so it skips far pairs by ‖x‖₂ ≤ max(1, d^(1/2 − 1/p)) ‖x‖ₚ."""
        wider = radii * (self._stretch * (1 + 1e-9))
        for some, columns, lower in self._euclidean.blocks(points, wider, sites):
            here, there = self._rows(points[some]), self._rows(sites[columns])
            table = np.full(lower.shape, np.inf)
            near = np.flatnonzero(lower <= wider[some, None])
            for cells in chunks(near, _CELLS // 8 // self._pair_cells):
                i, j = np.divmod(cells, len(columns))
                table[i, j] = self._norms(here[i] - there[j])
            yield some, columns, self.below(table)

    def _table(self, points: Indices, sites: Indices) -> Floats:
        return self._norms(self._rows(points)[:, None] - self._rows(sites))

    def _norms(self, differences: Floats) -> Floats:
        """In units of each pair's largest difference, so that no power overflows."""
        gaps = abs(differences)
        largest = gaps.max(axis=-1, keepdims=True)
        gaps /= np.where(largest > 0, largest, 1)
        with np.errstate(over="ignore"):
            norms = largest[..., 0] * np.sum(gaps**self._p, axis=-1) ** (1 / self._p)
        if not norms.max() < math.inf:
            raise InputError("a minkowski distance overflows")
        return np.asarray(norms)


class Mismatches(Pairwise):
    """Hamming and Jaccard."""

    all_finite = True
    relative_error = 8 * EPSILON

    def __init__(self, points: NDArray[Any], extra: list[NDArray[Any]], metric: str) -> None:
        further = np.concatenate([points[:0], *extra], dtype=np.float64)
        _check_finite(points, further)
        self._rows, self._metric = partial(rows_at, points, further), metric
        self.n_points, self._point_cells = points.shape
        self.n_sites = len(points) + len(further)

    def reach(self, limit: float) -> float:
        return float(self.above(limit))

    def _table(self, points: Indices, sites: Indices) -> Floats:
        here, there = self._rows(points), self._rows(sites)
        if self._metric == "jaccard":
            here, there = 1.0 * (here != 0), 1.0 * (there != 0)
            both = here @ there.T
            return _jaccard(both, here.sum(axis=1)[:, None] + there.sum(axis=1) - both)
        return cdist(here, there, "hamming")


class SparseMismatches(Mismatches):
    """They are counted by products of rows of ones."""

    def __init__(self, points: Any, extra: list[Any], metric: str) -> None:
        places: Any = vstack([canonical(rows) for rows in (points, *extra)], "csr")
        _check_finite(places.data)
        self.n_points, (self.n_sites, self._dimensions) = points.shape[0], places.shape
        self._metric, self._sizes = metric, np.diff(places.indptr)

        def ones_by(keys: NDArray[Any]) -> Any:
            """With a column for each distinct key, since a product takes memory for each column."""
            entries = np.ones(places.nnz), np.unique(keys, return_inverse=True)[1], places.indptr
            return csr_array(entries, (self.n_sites, places.nnz + 1))

        self._columns = ones_by(places.indices)
        self._entries = ones_by(places.indices + 1j * places.data)

    def _table(self, points: Indices, sites: Indices) -> Floats:
        def shared(rows: Any) -> Any:
            return (rows[points] @ rows[sites].T).toarray()

        both = shared(self._columns)
        either = self._sizes[points, None] + self._sizes[sites] - both
        if self._metric == "jaccard":
            return _jaccard(both, either)
        return np.asarray((either - shared(self._entries)) / self._dimensions)


def _jaccard(both: Floats, either: Floats) -> Floats:
    return np.asarray((either - both) / np.maximum(either, 1))


def _check_finite(*tables: NDArray[Any]) -> None:
    if not np.isfinite([(own.min(initial=0), own.max(initial=0)) for own in tables]).all():
        raise InputError("a coordinate is NaN or infinite")


class Function(Matrix):
    """A function's values at the `sites`, which alone may be asked for."""

    def __init__(
        self,
        function: Callable[..., float],
        places: NDArray[Any],
        n_points: int,
        sites: Indices,
        from_center: bool,
    ) -> None:
        self._sites = np.unique(sites)
        super().__init__(tabulated(function, places[:n_points], places[self._sites], from_center))
        self.n_sites = len(places)

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        assert np.isin(sites, self._sites).all()
        return super().blocks(points, radii, np.searchsorted(self._sites, sites))
