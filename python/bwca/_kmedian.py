"""k-median, and maximum coverage as k-median on costs of 0 and 1."""

import math

from numpy.typing import ArrayLike

from bwca import _checks, _core
from bwca._estimator import CenterEstimator
from bwca._run import RandomState


class KMedian(CenterEstimator):
    """Place centers so that the weighted sum of distance to the `power` is least."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        method: str = "auto",
        direction: str = "to_center",
        power: float = 1,
        swap_size: int = 1,
        max_distance: float | None = None,
        n_outliers: float = 0,
        unreachable: str = "error",
        fixed_centers: ArrayLike | None = None,
        time_limit: float | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.direction = direction
        self.power = power
        self.swap_size = swap_size
        self.max_distance = max_distance
        self.n_outliers = n_outliers
        self.unreachable = unreachable
        self.fixed_centers = fixed_centers
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _solve(self, source: _core.Source, siting: _core.SitingOptions) -> _core.Clustering:
        method = _checks.choice("method", self.method, ("auto", "exact", "swap", "resilient"))
        limit = self.max_distance
        result = _core.median.k_median(
            source,
            siting,
            method,
            _checks.number("power", self.power, least=1),
            _checks.count("swap_size", self.swap_size),
            math.inf if limit is None else _checks.number("max_distance", limit),
        )
        self.inertia_ = result.cost
        return result


class MaxCover(KMedian):
    pass
