"""The price rule: the nearest centers, once each has added its price."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bwca import _core
from bwca._dispatch.rule import Indices, Points, Rule, Setting, Training
from bwca._dispatch.spread import deal, tally
from bwca._errors import InputError
from bwca._sources import dense_centers, is_sparse, stacked


def check_scale(largest_distance: float) -> None:
    if 0 < largest_distance < 1e-140:
        raise InputError("the distances are too small for prices; scale the points up")


def _names_of_ties(routes: _core.Routes, n_shards: int) -> Indices:
    """A number for each tied point, which is the same where the same shards are tied."""
    marks = np.arange(1, n_shards + 1, dtype=np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        marks *= np.uint64(factor)
        marks ^= marks >> np.uint64(29)
    return np.add.reduceat(marks[routes.tied_labels], routes.starts[:-1]).view(np.int64)


@dataclass(frozen=True)
class PriceRule(Rule):
    takes_sparse = True

    centers: NDArray[np.float64]
    """As many for each shard, in the order of the shards. Those of sparse points are sparse until
    the rule is finished."""
    prices: NDArray[np.float64]
    """For each shard, and then for any dummy."""
    tolerance: NDArray[np.float64]
    """Priced costs that differ by no more are tied."""
    deals: Indices
    """How the training points were dealt out among each set of tied shards."""

    @classmethod
    def find_centers(cls, training: Training) -> NDArray[np.float64]:
        found = training.cluster(training.draw(training.sample_size))
        check_scale(found.distances.max())
        return found.centers.reshape(training.setting.n_shards, -1)

    @classmethod
    def learn(cls, training: Training) -> "PriceRule":
        setting, n, centers = training.setting, len(training.points), cls.find_centers(training)
        if is_sparse(training.points):
            centers = stacked([training.points[:0], centers], np.float64)
            _core.means.release_freed_memory(12 * training.points.size)  # for the sorted copy
        posed, copies = setting.pose(training.points, centers), setting.most_copies
        # Prices are cheap enough to fit to every point.
        found = setting.fit_prices(posed, training.limits.for_points(n, setting))
        prices = found.prices.copy()
        tolerance = 1e-11 * (found.cost / n + np.ptp(prices))
        if setting.metric == "cosine":  # Directions are themselves rounded.
            tolerance += 1e-14 * (np.sqrt(found.cost / n) + 1e-14)
        routes = setting.route(posed, prices, copies, tolerance)
        shards = found.labels.reshape(n, copies)[routes.tied_points]
        deals = tally(np.repeat(_names_of_ties(routes, len(prices)), copies), shards.ravel())
        return cls(centers, prices, np.array(tolerance), deals)

    def finished(self) -> "PriceRule":
        return replace(self, centers=dense_centers(self.centers))

    def place(self, points: Points, setting: Setting, turn: int) -> Indices:
        posed = setting.pose(points, self.centers)
        routes = setting.route(posed, self.prices, setting.most_copies, float(self.tolerance))
        placed, tied = routes.labels.reshape(len(points), -1), routes.tied_points
        if len(tied):
            names = _names_of_ties(routes, len(self.prices))
            placed[tied] = deal(self.deals, names, placed[tied], turn)
        return placed

    def rank(self, points: Points, setting: Setting, placed: Indices, count: int) -> Indices:
        posed, prices = setting.pose(points, self.centers), self.prices[: setting.n_shards]
        return setting.one_copy().route(posed, prices, count).labels.reshape(len(points), count)

    def router(self, setting: Setting) -> _core.Router | None:
        shards = setting.shard_options(len(self.centers))
        terms = self.prices, setting.most_copies, float(self.tolerance)
        try:
            return _core.Router(self.centers, setting.metric == "cosine", shards, *terms)
        except InputError:  # The centers are too large or too small for it.
            return None
