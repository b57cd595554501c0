"""What it takes to break a cluster."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bwca._stability.given import Floats, Indices


@dataclass(frozen=True)
class Cluster:
    """It is broken when every center's points differ from it by more weight than the allowance."""

    inside: NDArray[np.bool_]
    weights: Floats
    allowance: float

    @classmethod
    def of(cls, inside: NDArray[np.bool_], weights: Floats, epsilon: float) -> "Cluster":
        if epsilon == 0:
            return cls(inside, np.ones(len(inside)), 0.0)
        return cls(inside, weights, epsilon * weights.sum() * (1 + 1e-9))

    @property
    def least_breaking_weight(self) -> float:
        """No less is more than the allowance."""
        is_whole = np.array_equal(self.weights, np.round(self.weights))
        return np.floor(self.allowance) + 1 if is_whole else self.allowance

    def differences(self, labels: Indices, k: int) -> Floats:
        """For each center, the weight that it or the cluster has, but not both."""
        kept = np.bincount(labels[self.inside], self.weights[self.inside], k)
        gained = np.bincount(labels[~self.inside], self.weights[~self.inside], k)
        return np.asarray(kept.sum() - kept + gained)

    def is_broken_by(self, labels: Indices, k: int) -> bool:
        return bool(self.inside.any() and self.differences(labels, k).min() > self.allowance)

    def cheapest_break(self, factors: Floats, nearest: Indices) -> Indices | None:
        """An assignment that moves the easiest points across the border, if that breaks it.

        `factors[v, c]` is the least at which point v may go to center c, or infinite.
        """
        k = factors.shape[1]
        differences = self.differences(nearest, k)
        host = differences.argmin()
        if differences[host] > self.allowance:
            return nearest
        elsewhere = np.where(np.arange(k) == host, np.inf, factors)
        goals = np.where(self.inside, elsewhere.argmin(axis=1), host)
        needed = np.where(self.inside, elsewhere.min(axis=1), factors[:, host])
        movers = np.flatnonzero(((nearest == host) == self.inside) & np.isfinite(needed))
        movers = movers[np.argsort(needed[movers], kind="stable")]
        harm = differences[host] + np.cumsum(self.weights[movers])
        movers = movers[: np.searchsorted(harm, self.allowance, side="right") + 1]
        labels = nearest.copy()
        labels[movers] = goals[movers]
        return labels if self.is_broken_by(labels, k) else None
