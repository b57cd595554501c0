"""Choosing the factors at which to test one cluster."""

import math
from dataclasses import dataclass, field

CLOSE = 2e-5  # well beyond what HiGHS can tell apart
_MOST_DOUBTS = 5


@dataclass
class Bracket:
    """Bisects between the factor that is certified and the one that is refuted.

    Every second test is just below the refuted factor, which ends the search if that is the least.
    Once a test is left undecided, the gaps below and above the undecided ones take turns.
    """

    growth: float
    """The step while nothing is refuted."""
    ceiling: float
    certified: float | None = None
    """The cluster is resilient at this factor itself."""
    doubts: list[float] = field(default_factory=list)
    _turn: int = 0

    def next_factor(self, refuted: float) -> float | None:
        self._turn += 1
        low = self.certified or 1.0
        doubts = [factor for factor in self.doubts if low <= factor < refuted]
        if refuted <= low * (1 + 2 * CLOSE) and (self.certified or refuted == 1):
            return None
        if not doubts:
            if self.certified is None:
                return 1.0
            is_challenge = self._turn % 2 == 1 and refuted < math.inf
            return refuted * (1 - CLOSE) if is_challenge else self._between(low, refuted, 0)
        if len(self.doubts) >= _MOST_DOUBTS:
            return None
        below = self._between(low, min(doubts), 0.05)
        above = self._between(max(doubts), refuted, 0.2)
        return (above or below) if self._turn % 3 == 0 else (below or above)

    def _between(self, low: float, high: float, resolution: float) -> float | None:
        if high == math.inf:
            return min(low * self.growth, self.ceiling) if low < self.ceiling else None
        if high - low <= resolution * (high - 1) + (1e-4 if resolution else 0):
            return None
        return min(math.sqrt(low) * math.sqrt(high), low * self.growth)
