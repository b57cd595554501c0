"""What the estimators that pick centers among candidates share."""

import warnings
from abc import abstractmethod
from typing import Any, TypeVar

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from bwca import _checks, _core
from bwca._clusterer import Clusterer
from bwca._run import Stopwatch, running
from bwca._sources import POINT_METRICS, Posed, pose

_Self = TypeVar("_Self", bound="CenterEstimator")


class CenterEstimator(Clusterer):
    """Poses the problem, leaves the solving to a subclass, and presents the result."""

    n_clusters: int | None
    method: str
    relaxed: bool

    # The peak that a fit was measured to take.
    _bytes_per_point = 170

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
            What each point adds to its cluster's load; by default its weight.
        """
        k = self._count_centers()
        if self.relaxed and self.method != "lp":
            raise ValueError('relaxed is taken only by method="lp"')
        self.__dict__.pop("lp_bound_", None)
        skip = _checks.choice("unreachable", self.unreachable, ("error", "skip")) == "skip"
        watch = Stopwatch()
        with running(self.n_jobs, self.random_state, self.time_limit, self.verbose) as run:
            posed = pose(X, self.metric, self.direction, run, self.fixed_centers, candidates)
            self._require_memory(posed.source.n_points, self._bytes_per_point, under_limits=120)
            service = self._service(run, posed.source.n_points, sample_weight, demand)
            siting = _core.SitingOptions(service, k, posed.candidates, posed.fixed, skip)
            watch.charge(siting)
            result = self._solve(posed.source, siting)
            if self.metric == "graph":
                nearest = _core.assign(posed.source, result.centers, _core.ServiceOptions(run))
                self._node_labels = nearest.labels
        validate_data(self, X, skip_check_array=True)
        self._present(posed, result)
        self._remember(sample_weight=sample_weight, candidates=candidates, demand=demand)
        return self

    def _solve_within_limits(
        self, source: _core.Source, options: _core.median.MedianOptions | _core.center.Options
    ) -> _core.center.CenterClustering:
        exactly = self.method == "exact"
        search = _core.limited.Search(source, options, exactly)
        if search.has_plan and not exactly:
            return search.result()
        from bwca._lp.limited import finish  # HiGHS is slow to load, and seldom needed

        return finish(search, exactly)

    def _round_programme(
        self, source: _core.Source, siting: _core.SitingOptions
    ) -> _core.center.CenterClustering:
        from bwca._lp.rounding import solve_and_round

        result, self.lp_bound_ = solve_and_round(
            source, siting, self._power, self.n_replicas, bool(self.relaxed)
        )
        return result

    def _present(self, posed: Posed, result: _core.Clustering) -> None:
        centers = result.centers
        self._n_sites = posed.source.n_sites
        self.center_indices_ = posed.callers_indices(centers)
        self.new_center_indices_ = self.center_indices_[len(posed.fixed) :]
        self._present_solution(result)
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric not in POINT_METRICS
        tags.input_tags.sparse = self.metric == "graph"
        return tags
