"""What a rule of dispatch is."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from bwca import _core
from bwca._sources import Posed, pose

Points = NDArray[np.floating]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Setting:
    """What all the rules of one dispatcher share during one call."""

    n_shards: int
    n_replicas: float
    metric: str
    run: _core.RunOptions

    @property
    def most_copies(self) -> int:
        return math.ceil(self.n_replicas)

    @property
    def has_dummy(self) -> bool:
        """A point with fewer than the most copies goes to a dummy, whose number is `n_shards`."""
        return self.most_copies != self.n_replicas

    def one_copy(self) -> "Setting":
        return replace(self, n_replicas=1)

    def shard_options(self, n_centers: int | None = None) -> _core.ShardOptions:
        """For shards with so many centers in all. By default each center stands alone."""
        power = 1 if self.metric == "cosine" else 2
        if n_centers is None:
            return _core.ShardOptions(power)
        return _core.ShardOptions(power, n_centers // self.n_shards, self.has_dummy)

    def pose(self, points: Points, sites: Points | None = None) -> Posed:
        return pose(points, self.metric, "to_center", self.run, sites)

    def route(
        self, posed: Posed, prices: NDArray[np.float64], count: int, tolerance: float = 0
    ) -> _core.Routes:
        shards = self.shard_options(len(posed.fixed))
        return _core.route(posed.source, posed.fixed, shards, prices, count, tolerance, self.run)

    def nearest(self, points: Points, sites: Points, count: int = 1) -> Indices:
        posed, free, plain = self.pose(points, sites), np.zeros(len(sites)), self.shard_options()
        found = _core.route(posed.source, posed.fixed, plain, free, count, 0, self.run)
        return found.labels.reshape(len(points), count)

    def fit_prices(
        self, posed: Posed, sizes: _core.SizeOptions, weights: Indices | None = None
    ) -> _core.Prices:
        amounts = np.empty(0) if weights is None else weights.astype(np.float64)
        shards = self.shard_options(len(posed.fixed))
        return _core.fit_prices(posed.source, posed.fixed, shards, sizes, amounts, self.run)


@dataclass(frozen=True)
class Limits:
    """On the load of each shard."""

    balance: float | None
    share_min: NDArray[np.float64] | None
    share_max: NDArray[np.float64] | None

    def _sizes(self, n: int, copies: int, divisible: bool = False) -> _core.SizeOptions:
        if self.share_min is None and self.share_max is None:
            return _core.SizeOptions(None, None, self.balance, copies, divisible)
        # Shares are widened to whole points, so that exactly even ones can be met.
        size_min = None if self.share_min is None else np.floor(n * self.share_min + 1e-9)
        size_max = None if self.share_max is None else np.ceil(n * self.share_max - 1e-9)
        return _core.SizeOptions(size_min, size_max, None, copies, divisible)

    def loads(self, n: int, setting: Setting) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The lowest and highest for each shard, when there are n points."""
        total = round(n * setting.n_replicas)
        service = _core.ServiceOptions(setting.run, sizes=self._sizes(n, 1))
        lowest, highest, *_ = _core.load_limits(
            service, setting.n_shards, total, total, 0, 1, True, 0
        )
        return lowest, np.minimum(highest, n)

    def for_points(self, n: int, setting: Setting, divisible: bool = False) -> _core.SizeOptions:
        copies = setting.most_copies
        if not setting.has_dummy:
            return self._sizes(n, copies, divisible)
        unmade = n * copies - round(n * setting.n_replicas)
        lowest, highest = (np.r_[limit, unmade] for limit in self.loads(n, setting))
        return _core.SizeOptions(lowest, highest, None, copies, divisible)


@dataclass(frozen=True)
class Training:
    """What a rule learns from."""

    points: Points
    setting: Setting
    limits: Limits
    sample_size: int
    rng: np.random.Generator

    def draw(self, size: int) -> Points:
        """So many of the points, or all."""
        n = len(self.points)
        return self.points if size >= n else self.points[np.sort(self.rng.choice(n, size, False))]

    def one_copy_limits(self) -> Limits:
        """The same proportions for one copy of each point."""
        shares = self.limits.share_min, self.limits.share_max
        parts = (None if own is None else own / self.setting.n_replicas for own in shares)
        return Limits(self.limits.balance, *parts)

    def cluster(
        self, sample: Points, weights: Indices | None = None
    ) -> _core.means.MeansClustering:
        """The size-limited k-means of one copy, whose centers then serve for all copies.

        Centers that are fitted to several copies merge into twins. Twins hold the same points, and
        so a second probe of a search would find nothing new.
        """
        n = len(sample) if weights is None else int(weights.sum())
        sizes = self.one_copy_limits().for_points(n, self.setting.one_copy(), weights is not None)
        amounts = None if weights is None else weights.astype(np.float64)
        service = _core.ServiceOptions(self.setting.run, amounts, sizes=sizes)
        posed = replace(self.setting.pose(sample), points=None)
        del sample  # The core has its own copy of sparse rows.
        return k_means(posed, service, self.setting.n_shards)


class Rule(ABC):
    """A dataclass of arrays, which are all that is saved."""

    takes_limits: ClassVar[bool] = True
    takes_sparse: ClassVar[bool] = False

    @staticmethod
    def usual_sample_size(n_shards: int) -> int:
        return max(50_000, 200 * n_shards)

    @classmethod
    @abstractmethod
    def learn(cls, training: Training) -> "Rule": ...

    @abstractmethod
    def place(self, points: Points, setting: Setting, turn: int) -> Indices:
        """The distinct shards of each point, dummy included. `turn` varies any free choice."""

    @abstractmethod
    def rank(self, points: Points, setting: Setting, placed: Indices, count: int) -> Indices:
        """Distinct shards for each point, the likeliest to hold its neighbours first."""

    def finished(self) -> "Rule":
        """As it is kept, once it has placed the training points."""
        return self

    def router(self, setting: Setting) -> _core.Router | None:
        """What routes single points in microseconds, if the rule has that."""
        return None


def loads_of(shards: Indices, n_shards: int) -> Indices:
    """Here and below, -1 is no shard."""
    return np.bincount(shards.ravel() + 1, minlength=n_shards + 1)[1:]


def rows_by_shard(shards: Indices, n_shards: int) -> list[Indices]:
    # NumPy sorts integers of up to 16 bits in linear time.
    order = np.argsort((shards.ravel() + 1).astype(np.min_scalar_type(n_shards)), kind="stable")
    ends = np.cumsum(loads_of(shards, n_shards))
    return np.split(order[len(order) - ends[-1] :] // shards.shape[1], ends[:-1])


def k_means(
    posed: Posed, service: _core.ServiceOptions, k: int, max_rounds: int = 300
) -> _core.means.MeansClustering:
    """With the posed sites as fixed centers, if there are any."""
    fixed = posed.fixed
    return _core.means.k_means(
        posed.source, service, k, fixed, fixed[:0], True, 0, max_rounds, 1e-4, False
    )
