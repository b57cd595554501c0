"""The `time_limit` of a whole fit, which its rounds and the coordinator's solves draw on."""

import math
import time
from dataclasses import dataclass

from bwca.distributed._network import Network


@dataclass(frozen=True)
class Clock:
    network: Network
    deadline: float
    """By `time.perf_counter`, and infinite without a limit."""
    n_reserved: int
    """Time for so many rounds like the last is kept back, to finish the plan."""

    def spare(self) -> float:
        return self.deadline - time.perf_counter() - self.n_reserved * self.network.last_seconds

    def share(self, fraction: float) -> float | None:
        """The `time_limit` of a solve that may take so much of the spare time."""
        return None if self.deadline == math.inf else max(0, fraction * self.spare())
