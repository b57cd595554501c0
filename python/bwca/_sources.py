"""From the caller's points, matrix or graph to a distance source of the core.

`verify` reads its input here too, so the core is loaded only once a source is made.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bwca import _checks, _memory
from bwca._errors import InputError, InputTypeError
from bwca._geography import is_geographic
from bwca._geometry import is_geoframe
from bwca._metrics import (
    ROUNDED,
    Metric,
    check_metric,
    exponent_of,
    info_of,
    name_of,
    point_metrics,
)
from bwca._metrics import takes_points as takes_points
from bwca._metrics import takes_sparse as takes_sparse
from bwca._roads import Roads
from bwca._tables import tabulated

if TYPE_CHECKING:
    from bwca import _core

DIRECTIONS = ("to_center", "from_center")
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_COMPACT = (np.dtype(np.float16), np.dtype(np.int8), np.dtype(np.uint8))
_POINT_TYPES = _FLOATS + _COMPACT
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Posed:
    """A source, with the caller's fixed centers and candidates as its sites."""

    source: _core.Source
    fixed: NDArray[np.int64]
    candidates: NDArray[np.int64] | None
    points: NDArray[np.floating] | None = None
    extra_sites: NDArray[np.float64] | None = None

    def coordinates(self, centers: NDArray[np.int64]) -> Any:
        """They are sparse if the points are, and None if the input has no coordinates."""
        if self.points is None or self.extra_sites is None:
            return None
        if len(self.extra_sites) == 0:
            return for_caller(widened(self.points[centers]))
        return for_caller(rows_at(self.points, self.extra_sites, centers))


def is_sparse(X: Any) -> bool:
    """Without importing SciPy, which takes longer than many calls."""
    return hasattr(type(X), "tocoo")


def is_compact(rows: Any) -> bool:
    """Of a type that the core reads in place, but in which NumPy's arithmetic rounds or wraps."""
    return isinstance(rows, np.ndarray) and rows.dtype in _COMPACT


def booleans_as_bytes(array: NDArray[Any]) -> NDArray[Any]:
    """A view in uint8, unless some True is stored as another byte than 1. Others stay the same."""
    is_plain = array.dtype == bool and array.view(np.uint8).max(initial=0) <= 1
    return array.view(np.uint8) if is_plain else array


def widened(rows: Any, name: str = "X") -> Any:
    """Compact rows as float64, and any others as they are."""
    if not is_compact(rows):
        return rows
    _memory.require(8 * rows.size, f"{name} as float64", "pass float32")
    return converted(rows, np.float64)


def dense(rows: Any) -> NDArray[Any]:
    """For centers and other short lists of rows."""
    if not is_sparse(rows):
        return np.asarray(widened(rows))
    n, width = rows.shape
    _memory.require(8 * n * width, f"{n} dense rows of {width} columns", "name them by row number")
    return np.asarray(rows.toarray())


def dense_centers(rows: Any) -> NDArray[Any]:
    """At the end of a fit, so that they take the place of the memory that it has freed."""
    from bwca import _core

    if is_sparse(rows):
        _core.means.release_freed_memory(rows.shape[0] * rows.shape[1] * rows.dtype.itemsize)
    return dense(rows)


def for_caller(rows: Any) -> Any:
    """Sparse rows as a plain CSR array."""
    if not is_sparse(rows):
        return rows
    from scipy.sparse import csr_array

    return csr_array(rows)


def stacked(tables: Sequence[Any], dtype: DTypeLike | None = None) -> Any:
    """The rows of all, which are sparse if any are."""
    if not any(map(is_sparse, tables)):
        return np.concatenate(tables, dtype=np.float64 if any(map(is_compact, tables)) else dtype)
    from scipy.sparse import vstack

    from bwca._sparse_rows import sparse_rows

    return sparse_rows(vstack([for_caller(sparse_rows(table)) for table in tables], "csr"))


def rows_at(points: Any, extra: Any, sites: NDArray[np.int64]) -> Any:
    """A copy from the points, followed by the extra sites. Dense rows are float64."""
    is_extra = sites >= len(points)
    if not (is_sparse(points) or is_sparse(extra)):
        rows = points[np.where(is_extra, 0, sites)].astype(np.float64, copy=False)
        rows[is_extra] = extra[sites[is_extra] - len(points)]
        return rows
    found = stacked([points[sites[~is_extra]], extra[sites[is_extra] - len(points)]])
    return found[np.argsort(np.argsort(is_extra, kind="stable"))]


def converted(
    array: NDArray[Any], dtype: DTypeLike, order: Literal["C", "K"] = "K"
) -> NDArray[Any]:
    """A copy that is made some rows at a time, so that Ctrl-C is heard between them."""
    copy = np.empty_like(array, dtype, order, subok=False)
    step = 1 + _CELLS_AT_ONCE * len(array) // max(1, array.size)
    for first in range(0, len(array), step):
        copy[first : first + step] = array[first : first + step]
    return copy


def _as_array(X: Any, name: str) -> NDArray[Any]:
    # pandas gives nullable columns, and booleans among numbers, as objects unless asked for floats.
    types = set(X.dtypes) if hasattr(X, "iloc") and X.ndim == 2 else set()
    are_numbers = all(own.kind in "biuf" for own in types)
    has_objects = any(
        (own.kind == "b" and len(types) > 1) or not isinstance(own, np.dtype) for own in types
    )
    if are_numbers and has_objects and not X.isna().any(axis=None):
        _memory.require(8 * X.size, f"{name} as float64", "pass float32")
        return np.asarray(X.to_numpy(np.float64))
    return np.asarray(X)


def column_names(X: Any) -> tuple[str, ...]:
    """Those of a data frame, as far as they are text."""
    return tuple(name for name in getattr(X, "columns", ()) if isinstance(name, str))


def as_table(X: Any, name: str = "X") -> NDArray[np.floating]:
    """A 2-D array of float32 or float64, which is X itself if X is one."""
    return _as_one_of(_FLOATS, X, name)


def _as_one_of(types: tuple[np.dtype[Any], ...], X: Any, name: str) -> NDArray[Any]:
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in types and X.size and X.flags.aligned:
        return X
    if is_sparse(X):
        raise InputTypeError(
            f'{name} is sparse, but must be dense here; sparse link lengths take metric="graph"'
        )
    if is_geoframe(X):
        raise InputTypeError(f"{name} cannot have a geometry here; pass its coordinates")
    array = _as_array(X, name)
    if np.ma.is_masked(X):
        raise InputError(f"{name} has masked values; fill them in first")
    _check_table(array, name)
    if np.dtype(np.uint8) in types:
        array = booleans_as_bytes(array)
    if array.dtype not in types or not array.flags.aligned:
        _memory.require(8 * array.size, f"{name} as float64", "pass float32")
        try:
            return converted(array, np.float64)
        except (TypeError, ValueError, OverflowError):
            _name_the_bad_cell(array, name)
            raise
    return array


def _check_table(array: Any, name: str) -> None:
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported in {name}")
    if array.dtype.kind in "mM" or (array.dtype.kind == "f" and array.dtype.itemsize > 8):
        raise InputError(f"{name} holds {array.dtype}; convert it to float64 first")
    if array.ndim != 2:
        raise InputError(
            f"{name} must be 2-D, but has shape {array.shape}. Reshape your data, for instance "
            "with reshape(-1, 1) for points on a line"
        )
    if 0 in array.shape:
        what = "sample" if array.shape[0] == 0 else "feature"
        raise InputError(
            f"{name} has 0 {what}(s) (shape={array.shape}) while a minimum of 1 is required."
        )


def as_features(X: Any, name: str = "X") -> Any:
    """As `as_table`, but compact rows stay so, booleans are uint8, and sparse ones `SparseRows`."""
    if not is_sparse(X):
        return _as_one_of(_POINT_TYPES, X, name)
    from bwca._sparse_rows import sparse_rows

    _check_table(X, name)
    return sparse_rows(X)


def _name_the_bad_cell(array: NDArray[Any], name: str) -> None:
    for (row, column), value in np.ndenumerate(array):
        try:
            float(np.nan if value is None else value)
        except (TypeError, ValueError, OverflowError) as error:
            kind = InputTypeError if isinstance(error, TypeError) else InputError
            raise kind(f"{name} has no number at row {row}, column {column}: {error}") from None


def as_points(X: Any) -> NDArray[np.floating]:
    points: NDArray[np.floating] = as_features(X)
    if not is_sparse(points) and points.shape[1] > 16 and points.strides[1] != points.itemsize:
        # Long rows are read many times, so they are worth making contiguous.
        _memory.require(points.nbytes, "a row-major copy of X", "pass X in C order")
        return converted(points, points.dtype, "C")
    return points


def _pose_points(
    X: Any,
    metric: Metric,
    from_center: bool,
    fixed: NDArray[Any] | None,
    candidates: NDArray[Any] | None,
    used: NDArray[np.int64] | None,
    run: _core.RunOptions,
) -> Posed:
    from bwca import _core

    points = as_points(X)
    n, width = points.shape
    as_rows: Any = dense
    if is_sparse(points):
        from bwca._sparse_rows import sparse_rows as as_rows

        check_sparse(metric)
    extra = as_rows(np.empty((0, width)))

    def sites(given: NDArray[Any]) -> NDArray[np.int64]:
        nonlocal extra
        if given.ndim == 1:
            return given
        rows = as_rows(given)
        # Sparse centroids can be nearly as large as the points, and the core copies them anyway.
        is_ready = is_sparse(rows) and rows.dtype == np.float64 and len(extra) == 0
        extra = rows if is_ready else stacked([extra, rows], np.float64)
        return np.arange(n + len(extra) - given.shape[0], n + len(extra))

    fixed_sites = np.arange(0) if fixed is None else sites(fixed)
    free_sites = None if candidates is None else sites(candidates)
    if isinstance(metric, Roads):
        _memory.require_for_points("joining to the roads", n + len(extra), 800)
        links = metric.links(points, extra)
        source = _core.road_source(*links, n, n + len(extra), from_center, run)
    elif callable(metric):
        used = None if used is None else np.union1d(used, fixed_sites)
        source = _function_source(metric, points, extra, used, from_center, run)
    else:
        source = _named_source(metric, points, extra, run)
    return Posed(source, fixed_sites, free_sites, points, extra)


def check_sparse(metric: object) -> None:
    if is_geographic(metric):
        raise InputTypeError("latitudes and longitudes must be a dense array, not sparse")
    if not takes_sparse(metric):
        names = ", ".join(repr(name) for name in point_metrics() if info_of(name).takes_sparse)
        raise InputTypeError(
            f"for sparse points, metric must be one of {names}, not {metric!r}; or pass X.toarray()"
        )


def _named_source(metric: str, points: Any, extra: Any, run: _core.RunOptions) -> _core.Source:
    from bwca import _core

    make: Any = _core.sparse_source if is_sparse(points) else _core.point_source
    is_derived = info_of(metric).is_derived
    plain = "euclidean" if metric in ROUNDED else "manhattan" if is_derived else metric
    rows: _core.Source = make(points, plain, extra, run)
    if not is_derived:
        return rows
    return _core.derived_source(rows, name_of(metric), exponent_of(metric), run)


def _function_source(
    function: Callable[..., float],
    points: NDArray[Any],
    extra: NDArray[Any],
    used: NDArray[np.int64] | None,
    from_center: bool,
    run: _core.RunOptions,
) -> _core.Source:
    from bwca import _core

    every = np.arange(len(points) + len(extra))
    sites = every if used is None else every[np.isin(every, used)]  # The core refuses stray ones.
    sites = sites if len(sites) else every[:1]
    table = tabulated(function, points, rows_at(points, extra, sites), from_center)
    source = _core.matrix_source(table, False, run)
    return source if len(sites) == len(every) else _core.listed_sites(source, sites, len(every))


def check_graph(X: Any) -> None:
    if not is_sparse(X):
        raise InputTypeError(
            'metric="graph" takes a SciPy sparse matrix of link lengths; '
            'for a full table of distances use metric="precomputed"'
        )
    if X.ndim != 2 or X.shape[0] != X.shape[1]:
        raise InputError(f"a graph's matrix must be square, but has shape {X.shape}")
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported in X")
    if X.dtype.itemsize > 8:  # A length beyond float64 would become a closed road.
        raise InputError(f"X holds {X.dtype}; convert it to float64 first")


def as_links(X: Any) -> Any:
    """A graph's matrix in the coordinate format."""
    check_graph(X)
    links = X.tocoo()  # which, unlike tocsr, does not add up parallel links
    if X.format == "bsr":
        links = links.copy()
        links.eliminate_zeros()  # these only pad the blocks
    return links


def _graph_source(X: Any, from_center: bool, run: _core.RunOptions) -> _core.Source:
    from bwca import _core

    links = as_links(X)
    n = X.shape[0]
    _memory.require(
        128 * n + 96 * links.nnz,
        f"a graph of {n} nodes and {links.nnz} links",
        "number the nodes without gaps, or use fewer links",
    )
    tails, heads = (converted(ends, np.int64) for ends in (links.row, links.col))
    lengths = np.ascontiguousarray(links.data, np.float64)
    no_through = np.asarray(getattr(X, "no_through", ()), dtype=np.int64)
    rounding = _checks.rounding_of(links.data)
    return _core.graph_source(n, tails, heads, lengths, from_center, no_through, rounding, run)


def pose(
    X: Any,
    metric: Metric,
    direction: str,
    run: _core.RunOptions,
    fixed: NDArray[Any] | None = None,
    candidates: NDArray[Any] | None = None,
    used: NDArray[np.int64] | None = None,
) -> Posed:
    """Check the input and wrap it, without a copy where the core reads its type.

    Sites are positions, or for points also rows of coordinates. Labels are not looked at. If
    `used` is given, only those sites and the fixed ones may be asked for, which saves a function
    the other calls.
    """
    from bwca import _core

    from_center = _checks.choice("direction", direction, DIRECTIONS) == "from_center"
    if takes_points(metric := check_metric(metric)):
        return _pose_points(X, metric, from_center, fixed, candidates, used, run)
    if metric == "graph":
        source = _graph_source(X, from_center, run)
    else:
        source = _core.matrix_source(as_table(X), from_center, run)
    return Posed(source, np.arange(0) if fixed is None else fixed, candidates)


def all_distances(source: _core.Source, run: _core.RunOptions) -> NDArray[np.float64]:
    """With a row for each site."""
    from bwca import _core

    points = np.arange(source.n_points)
    return _core.distance_table(source, points, points, run)
