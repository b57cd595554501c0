"""Sparse features, in the one form that the package passes around."""

from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from bwca._errors import InputTypeError
from bwca._sources import is_sparse, widened

_CELLS_AT_ONCE = 2**18


class SparseRows(sparse.csr_array):
    """Rows of floats that can be counted and picked like those of an array.

    They may share memory with the caller's matrix. SciPy sorts and merges entries in place in
    `astype`, `max` and arithmetic, so those are only for a copy.
    """

    def __len__(self) -> int:
        return int(self.shape[0])

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise InputTypeError("this needs dense points, but they are sparse; pass X.toarray()")


def _from_dense(table: Any) -> Any:
    """Some rows at a time, since SciPy takes three times the room of its result."""
    step = 1 + _CELLS_AT_ONCE // max(1, table.shape[1])
    if len(table) <= step:
        return sparse.csr_array(table)
    blocks = [sparse.csr_array(table[first : first + step]) for first in range(0, len(table), step)]
    return sparse.vstack(blocks, "csr")


def sparse_rows(X: Any) -> SparseRows:
    """From any 2-D format, with the arrays of a CSR matrix of floats shared."""
    rows = X.tocsr() if is_sparse(X) else _from_dense(widened(X))
    if rows.dtype == bool:  # True twice is True, and not 2.
        rows = rows.copy()
        rows.sum_duplicates()
    values = rows.data if rows.dtype == np.float32 else rows.data.astype(np.float64, copy=False)
    return SparseRows((values, rows.indices, rows.indptr), rows.shape)


def canonical(X: Any) -> Any:
    """A copy in float64 with sorted columns, and neither repeated entries nor zeros."""
    rows = sparse_rows(X)
    copy = sparse.csr_array((rows.data, rows.indices, rows.indptr), rows.shape, np.float64, True)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy


def unit_rows(X: Any) -> SparseRows:
    """The rows' directions, as a `canonical` copy. No row may be all zeros."""
    rows = canonical(X)
    starts, counts = rows.indptr[:-1], np.diff(rows.indptr)
    largest = np.maximum.reduceat(abs(rows.data), starts)
    rows.data /= np.repeat(largest, counts)  # which keeps the squares in range
    rows.data /= np.repeat(np.sqrt(np.add.reduceat(rows.data**2, starts)), counts)
    return sparse_rows(rows)


def scaled_rows(factors: Any, X: Any) -> Any:
    """Each row times its factor, as a new array."""
    return sparse.diags_array(factors, format="csr") @ sparse.csr_array(X)
