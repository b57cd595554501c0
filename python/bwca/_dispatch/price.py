"""The price rule: the nearest centers, once each has added its price."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bwca import _core
from bwca._clusterer import clusters_of
from bwca._dispatch.rule import Indices, Limits, Points, Rule, Setting, draw_rows, k_means
from bwca._dispatch.spread import deal, tally


def _names_of_ties(routes: _core.Routes) -> Indices:
    """A number for each tied point, which is the same where the same shards are tied."""
    marks = routes.tied_labels.astype(np.uint64) + np.uint64(1)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        marks *= np.uint64(factor)
        marks ^= marks >> np.uint64(29)
    return np.add.reduceat(marks, routes.starts[:-1]).view(np.int64)


@dataclass(frozen=True)
class PriceRule(Rule):
    centers: NDArray[np.float64]
    prices: NDArray[np.float64]
    tolerance: NDArray[np.float64]
    """Priced costs that differ by no more are tied."""
    deals: Indices
    """How the training points were dealt out among each set of tied shards."""

    @classmethod
    def learn(
        cls,
        points: Points,
        setting: Setting,
        limits: Limits,
        sample_size: int,
        rng: np.random.Generator,
    ) -> "PriceRule":
        k, replicas = setting.n_shards, setting.n_replicas

        def fit(some: Points, centers: Points | None) -> _core.means.MeansClustering:
            service = _core.ServiceOptions(
                setting.run, sizes=limits.for_points(len(some), replicas)
            )
            return k_means(setting.pose(some, centers), service, k)

        sample = draw_rows(points, sample_size, rng)
        found = fit(sample, None)
        centers = found.centers.reshape(k, -1)
        if len(sample) < len(points):  # Prices are cheap enough to fit to every point.
            found = fit(points, centers)
        if 0 < found.distances.max() < 1e-140:
            raise ValueError("the distances are too small for prices; scale the points up")
        prices = found.prices
        tolerance = 1e-11 * (found.cost / len(points) + np.ptp(prices))
        if setting.metric == "cosine":  # Directions are themselves rounded.
            tolerance += 1e-14 * (np.sqrt(found.cost / len(points)) + 1e-14)
        routes = setting.route(setting.pose(points, centers), prices, replicas, tolerance)
        shards = clusters_of(found)[routes.tied_points]
        deals = tally(np.repeat(_names_of_ties(routes), replicas), shards.ravel())
        return cls(centers, prices, np.array(tolerance), deals)

    def place(self, points: Points, setting: Setting, turn: int) -> Indices:
        posed = setting.pose(points, self.centers)
        routes = setting.route(posed, self.prices, setting.n_replicas, float(self.tolerance))
        placed, tied = routes.labels.reshape(len(points), -1), routes.tied_points
        if len(tied):
            placed[tied] = deal(self.deals, _names_of_ties(routes), placed[tied], turn)
        return placed

    def rank(self, points: Points, setting: Setting, placed: Indices, count: int) -> Indices:
        routes = setting.route(setting.pose(points, self.centers), self.prices, count)
        return routes.labels.reshape(len(points), count)
