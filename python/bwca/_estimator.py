"""What the estimators that pick centers among candidates share."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from bwca import _checks, _core
from bwca._errors import UnreachableError
from bwca._run import RandomState, running
from bwca._sources import POINT_METRICS, Posed, as_table, pose

_Self = TypeVar("_Self", bound="CenterEstimator")


class CenterEstimator(ClusterMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Poses the problem, leaves the solving to a subclass, and presents the result."""

    n_clusters: int | None
    metric: str
    method: str
    direction: str
    n_outliers: float
    unreachable: str
    fixed_centers: ArrayLike | None
    time_limit: float | None
    random_state: RandomState
    n_jobs: int | None
    verbose: bool | int

    @abstractmethod
    def _solve(self, source: _core.Source, siting: _core.SitingOptions) -> _core.Clustering:
        """Check the subclass's own parameters, solve, and set its own attributes."""

    def _count_centers(self) -> int:
        return _checks.count("n_clusters", self.n_clusters)

    def fit(
        self: _Self,
        X: Any,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        candidates: ArrayLike | None = None,
        demand: ArrayLike | None = None,
    ) -> _Self:
        """Place the centers.

        Parameters
        ----------
        X : array or sparse matrix
            Points, a matrix of distances or a graph of link lengths, as `metric` says.
        y : ignored
        sample_weight : array of shape (n_points,), optional
            Multiplies each point's cost. A radius counts every point of positive weight alike.
        candidates : array, optional
            Where new centers may stand: coordinates, matrix columns or graph nodes.
        demand : array of shape (n_points,), optional
            What each point adds to `loads_`; by default its weight.
        """
        k = self._count_centers()
        n_outliers = _checks.number("n_outliers", self.n_outliers)
        skip = _checks.choice("unreachable", self.unreachable, ("error", "skip")) == "skip"
        with running(self.n_jobs, self.random_state, self.time_limit, self.verbose) as run:
            posed = pose(X, self.metric, self.direction, run, self.fixed_centers, candidates)
            n_points = posed.source.n_points
            siting = _core.SitingOptions(
                run,
                k,
                _checks.amounts("sample_weight", sample_weight, n_points),
                _checks.amounts("demand", demand, n_points),
                posed.candidates,
                posed.fixed,
                n_outliers,
                skip,
            )
            result = self._solve(posed.source, siting)
            if self.metric == "graph":
                self._node_labels = _core.assign(posed.source, result.centers, None, run).labels
        validate_data(self, X, skip_check_array=True)
        self._present(posed, result)
        return self

    def _present(self, posed: Posed, result: _core.Clustering) -> None:
        centers = result.centers
        self._n_sites = posed.source.n_sites
        self.n_clusters_ = len(centers)
        self.center_indices_ = posed.callers_indices(centers)
        self.new_center_indices_ = self.center_indices_[len(posed.fixed) :]
        self.labels_ = result.labels
        self.distances_ = result.distances
        self.loads_ = result.loads
        self.assignments_ = self.labels_[:, np.newaxis]
        self.cost_ = result.cost
        self.lower_bound_ = result.lower_bound
        self.gap_ = result.gap
        self.optimal_ = result.optimal
        self.__dict__.pop("cluster_centers_", None)
        if (coordinates := posed.coordinates(centers)) is not None:
            self.cluster_centers_ = coordinates
        if result.n_coincident > 0 and result.cost == 0:
            warnings.warn(
                f"there are fewer distinct locations than the {len(centers)} centers, "
                "so some centers coincide",
                ConvergenceWarning,
                stacklevel=3,
            )

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Each point's nearest center, as a position in `center_indices_`.

        X holds new points; or for `precomputed` new rows with the training columns (under
        `from_center`, new columns with the training rows); or for `graph` either a graph on the
        same nodes or a flat list of nodes of the training graph. A point that no center reaches
        raises, or with `unreachable="skip"` gets -1.
        """
        check_is_fitted(self, "labels_")
        if self.metric == "graph" and not sparse.issparse(X):
            nodes = _checks.indices("nodes", X, self._n_sites)
            if np.any((nodes < 0) | (nodes >= self._n_sites)):
                raise ValueError(f"nodes must lie from 0 to {self._n_sites - 1}")
            labels = self._node_labels[nodes]
        else:
            labels = self._nearest(X)
        if self.unreachable == "error" and np.any(labels < 0):
            raise UnreachableError("no center reaches these points", np.flatnonzero(labels < 0))
        return labels

    def _nearest(self, X: Any) -> NDArray[np.int64]:
        are_points = self.metric in POINT_METRICS
        table = X if self.metric == "graph" else as_table(X)
        if are_points or self.direction == "to_center":
            validate_data(self, X, reset=False, skip_check_array=True)
        centers = self.cluster_centers_ if are_points else self.center_indices_
        with running(self.n_jobs, verbose=self.verbose) as run:
            posed = pose(table, self.metric, self.direction, run, centers)
            if not are_points and posed.source.n_sites != self._n_sites:
                raise ValueError(
                    f"X has {posed.source.n_sites} sites, but there were {self._n_sites} in fit"
                )
            return _core.assign(posed.source, posed.fixed, None, run).labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric not in POINT_METRICS
        tags.input_tags.sparse = self.metric == "graph"
        return tags
