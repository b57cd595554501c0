"""NumPy's files: .npy, and .npz with dense arrays or one of SciPy's sparse arrays."""

from typing import TYPE_CHECKING, Any

from bwca.io._file import File

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sparse_links(file: File) -> "csr_array[Any] | None":
    """The array that SciPy saved, or None for any other file."""
    if file.kind != "sparse":
        return None
    from scipy import sparse

    return sparse.csr_array(sparse.load_npz(file.path))
