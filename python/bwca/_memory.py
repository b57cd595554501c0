"""Refusing a job before it allocates more than there is."""

from bwca import _core


def require(n_bytes: float, what: str, alternative: str) -> None:
    """Raise a MemoryError that names the job and an alternative, unless the bytes are available."""
    _core.require_memory(float(n_bytes), what, alternative)
