"""What a model was fitted on, seen as a matrix with a row for each point."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bwca import _checks, _core
from bwca._run import quiet_run
from bwca._sources import POINT_METRICS, as_table, pose

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_MOST_COMPARED = 10_000_000  # pairs of a point and a center


def fit_arguments(model: Any, **given: ArrayLike | None) -> dict[str, Any]:
    """The arguments of `fit` besides X: those given, or else those that the model remembers."""
    if getattr(model, "_weights_are_elsewhere", False) and given["sample_weight"] is None:
        raise ValueError(
            "this model was fitted with weights that stayed with the parts of the data; "
            "pass them as sample_weight, one for each row of X"
        )
    remembered = getattr(model, "_fit_arguments", {})
    return {name: remembered.get(name) if value is None else value for name, value in given.items()}


def mismatch() -> ValueError:
    return ValueError(
        "this input does not give the model's distances and cost; "
        "pass the X, sample_weight and candidates that it was fitted on"
    )


def require_fitted_input(model: Any, X: Any) -> None:
    """Refuses an X whose points are not as far from their centers as they were in the fit."""
    run = quiet_run(model.n_jobs)
    if model.metric in POINT_METRICS:
        places = model.cluster_centers_
        if (width := as_table(X).shape[1]) != places.shape[1]:
            raise ValueError(f"X has {width} columns, but the model has {places.shape[1]}")
        posed = pose(X, model.metric, model.direction, run, places)
        source, centers, noise = posed.source, posed.fixed, 1e-12 * abs(places).max()
    else:
        source = pose(X, model.metric, model.direction, run).source
        centers, noise = model.center_indices_, 0.0
    if source.n_points != (n := len(model.labels_)):
        raise ValueError(f"X has {source.n_points} points, but the model was fitted on {n}")
    if model.metric not in POINT_METRICS and source.n_sites != model._n_sites:
        raise ValueError(f"X has {source.n_sites} sites, but there were {model._n_sites} in fit")
    labels = np.asarray(model.labels_)
    rows = np.flatnonzero(labels >= 0)[:: 1 + n * len(centers) // _MOST_COMPARED]
    if len(rows) == 0:
        return
    found = _core.distance_table(source, rows, centers, run)[labels[rows], np.arange(len(rows))]
    fitted = np.asarray(model.distances_)[rows]
    # Loose enough for a copy in float32, or one that was saved with fewer digits.
    if not np.allclose(found, fitted, rtol=1e-3, atol=noise + 1e-3 * np.median(fitted)):
        raise mismatch()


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
        self.is_square = given.metric == "precomputed" and self.n_points == len(self.sites)
        """Whether this is a matrix whose columns stand for its rows."""
        self._has_twins = posed.source.is_symmetric() and not (
            self.is_square and (np.diagonal(as_table(given.X)) > 0).any()
        )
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

        A site's twin is the point that it stands at, if distances are symmetric and each point's
        from itself is 0. A perturbation then gives both ways between two twins one multiplier.
        """
        sites = self.sites[columns]
        distances = _core.distance_table(self._source, rows, sites, self._run).T
        row_at = np.full(self._source.n_sites, -1)
        if self._has_twins:
            row_at[rows] = np.arange(len(rows))
        return distances, row_at[sites]

    def whole(self) -> tuple[Floats, Indices]:
        return self.table(np.arange(self.n_points), np.arange(len(self.sites)))
