"""Errors that tell bad input, a proof that there is no plan, and a search that gave up apart."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SHOWN = 10


class NamingPoints(Exception):  # noqa: N818 - a base, which is never raised itself
    """`reason` says what went wrong, `points` at which rows, and `names` their labels, if any."""

    names: NDArray[np.object_] | None = None

    def __init__(self, reason: str, points: ArrayLike = ()) -> None:
        super().__init__(reason, points)
        self.reason = reason
        self.points = np.asarray(points, dtype=np.int64)

    def __str__(self) -> str:
        if len(self.points) == 0:
            return self.reason
        shown = list(map(str, self.points[:_SHOWN]))
        if self.names is not None:
            shown = [f"{row} ({name!r})" for row, name in zip(shown, self.names, strict=False)]
        rows = ", ".join(shown)
        hidden = len(self.points) - _SHOWN
        more = f" and {hidden} more" if hidden > 0 else ""
        return f"{self.reason}: row{'s' * (len(self.points) != 1)} {rows}{more}"


class PointError(NamingPoints, ValueError):
    """Bad input that particular points cause: `reason` says what, and `points` which rows."""


class UnreachableError(PointError):
    """It is proven that some points cannot be served."""


class LimitError(ValueError):
    """It is proven that no plan meets the size limits."""


class UndecidedError(NamingPoints, RuntimeError):
    """No plan was found, and none was ruled out. `points` lists any that the search left out."""


class PackingUndecidedError(UndecidedError):
    """The same where the difficulty is to pack unequal demands within the size limits."""


class InputWarning(UserWarning):
    """The input can be solved as it stands, but looks like a mistake."""


class InternalError(AssertionError):
    """A fault in bwca itself, such as a bound above the cost of a plan."""
