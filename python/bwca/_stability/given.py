"""What a model was fitted on, seen as a matrix with a row for each point."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bwca import _checks, _core
from bwca._sources import POINT_METRICS, pose

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def fit_arguments(model: Any, **given: ArrayLike | None) -> dict[str, Any]:
    """The arguments of `fit` besides X: those given, or else those that the model remembers."""
    remembered = getattr(model, "_fit_arguments", {})
    return {name: remembered.get(name) if value is None else value for name, value in given.items()}


@dataclass(frozen=True)
class Given:
    """The input as the user gave it. It holds nothing of the core, so it can be pickled."""

    X: Any
    metric: str
    direction: str
    fixed_centers: ArrayLike | None
    candidates: ArrayLike | None

    @classmethod
    def of(cls, model: Any, X: Any, candidates: ArrayLike | None) -> "Given":
        return cls(X, model.metric, model.direction, model.fixed_centers, candidates)

    @property
    def is_transposed(self) -> bool:
        return self.metric not in POINT_METRICS and self.direction == "from_center"


class Matrix:
    """Columns count as `center_indices_` does. Fixed centers given by coordinates come last."""

    def __init__(self, given: Given, run: _core.RunOptions) -> None:
        posed = pose(
            given.X, given.metric, given.direction, run, given.fixed_centers, given.candidates
        )
        self._source, self._run = posed.source, run
        self.n_points = posed.source.n_points
        self.sites = np.arange(posed.source.n_sites)
        """The source's site for each column."""
        self.fixed, self.candidates = posed.fixed, posed.candidates
        if posed.points is not None:
            free = np.arange(self.n_points) if posed.candidates is None else posed.candidates
            self.sites = np.concatenate([free, posed.fixed])
            self.fixed, self.candidates = np.arange(len(free), len(self.sites)), None

    @property
    def usable(self) -> Indices:
        """The columns where a center may stand, rising."""
        if self.candidates is None:
            return np.arange(len(self.sites))
        usable = np.union1d(self.candidates, self.fixed)
        if usable[0] < 0 or usable[-1] >= len(self.sites):
            raise ValueError(f"candidates must lie from 0 to {len(self.sites) - 1}")
        return usable

    def weights(self, sample_weight: ArrayLike | None) -> Floats:
        weights = _checks.weights(sample_weight, self.n_points)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ValueError("sample_weight must be finite, not negative, and not all zero")
        return weights

    def table(self, rows: Indices, columns: Indices) -> tuple[Floats, Indices]:
        """Some distances, and each column's twin among the rows, or -1.

        A site has a twin only if distances are symmetric, and it stands at that point. The distance
        between two twins is then one number, which a perturbation changes once.
        """
        sites = self.sites[columns]
        distances = _core.distance_table(self._source, rows, sites, self._run).T
        row_at = np.full(self._source.n_sites, -1)
        if self._source.is_symmetric():
            row_at[rows] = np.arange(len(rows))
        twins = row_at[sites]
        paired = np.flatnonzero(twins >= 0)
        if distances[twins[paired], paired].any():
            twins[:] = -1
        return distances, twins

    def whole(self) -> tuple[Floats, Indices]:
        return self.table(np.arange(self.n_points), np.arange(len(self.sites)))
