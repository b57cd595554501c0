"""Errors that name the points at fault."""

import numpy as np
from numpy.typing import ArrayLike

_SHOWN = 10


class PointError(ValueError):
    """Bad input that particular points cause: `reason` says what, and `points` which rows."""

    def __init__(self, reason: str, points: ArrayLike) -> None:
        super().__init__(reason, points)
        self.reason = reason
        self.points = np.asarray(points, dtype=np.int64)

    def __str__(self) -> str:
        rows = ", ".join(map(str, self.points[:_SHOWN]))
        hidden = len(self.points) - _SHOWN
        more = f" and {hidden} more" if hidden > 0 else ""
        return f"{self.reason}: row{'s' * (len(self.points) != 1)} {rows}{more}"


class UnreachableError(PointError):
    """Points that cannot be served."""


class UndecidedError(UnreachableError):
    """The search neither served every point nor proved that impossible."""


class LimitError(ValueError):
    """No plan meets the size limits."""


class PackingUndecidedError(LimitError):
    """The search neither met the size limits nor proved that impossible."""
