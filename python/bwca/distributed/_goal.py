"""What a fit minimises, and the census of the sites that it starts with."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca import _core
from bwca._run import quiet_run
from bwca._sources import Posed, pose
from bwca.distributed._network import Network, SiteError
from bwca.distributed._parts import Site

Floats = NDArray[Any]  # of either precision
Indices = NDArray[np.int64]


def copy_of(estimator: Any, **changes: Any) -> Any:
    """An unfitted one."""
    from sklearn.base import clone  # slow to load, and no site needs it

    return clone(estimator).set_params(**changes)


@dataclass(frozen=True)
class Goal:
    metric: str
    power: float
    """Infinite for the largest distance."""
    n_outliers: float
    n_jobs: int | None

    def run(self, seed: int = 0) -> _core.RunOptions:
        return quiet_run(self.n_jobs, seed)

    def pose(self, points: Floats, centers: Floats | None = None) -> Posed:
        return pose(points, self.metric, "to_center", self.run(), centers)

    def nearest(self, points: Floats, centers: Floats) -> tuple[Indices, Floats]:
        posed = self.pose(points, centers)
        found = _core.assign(posed.source, posed.fixed, _core.ServiceOptions(self.run()))
        return found.labels, found.distances

    def few_nearest(self, points: Floats, others: Floats, count: int) -> Indices:
        """For each point in turn, the positions of up to `count` of the others."""
        posed, prices = self.pose(points, others), np.zeros(len(others))
        count = min(count, len(others))
        return _core.route(posed.source, posed.fixed, 1, prices, count, 0, self.run()).labels

    def table(self, points: Floats, centers: Floats) -> Floats:
        """With a row for each center."""
        posed = self.pose(points, centers)
        return _core.distance_table(posed.source, np.arange(len(points)), posed.fixed, self.run())

    def cost(self, distances: Floats, weights: Floats) -> float:
        """Distances may have a column for each replica."""
        if not weights.all():
            distances, weights = distances[weights > 0], weights[weights > 0]
        if self.power == math.inf:
            return float(distances.max(initial=0))
        with np.errstate(over="ignore"):
            return self.total([np.sum(distances.T**self.power * weights)])

    def total(self, costs: list[float]) -> float:
        total = float(max(costs) if self.power == math.inf else sum(costs))
        if total == math.inf:
            raise ValueError("the cost overflows; use smaller units")
        return total


@dataclass(frozen=True)
class Count:
    n: int
    width: int = 0
    columns: tuple[str, ...] = ()
    name: str = ""
    notes: tuple[str, ...] = ()
    n_weighted: int = 0
    lightest: float = math.inf
    heaviest: float = 0
    are_whole: bool = True


def count(site: Site, goal: Goal) -> Count:
    points, weights = site.points, site.weights
    if len(points) == 0:
        return Count(0, notes=site.notes)
    posed = goal.pose(points)
    if not np.all((weights >= 0) & (weights < math.inf)):  # The core words the error.
        _core.assign(posed.source, np.arange(1), _core.ServiceOptions(goal.run(), weights))
    positive = weights[weights > 0]
    extremes = float(positive.min(initial=math.inf)), float(positive.max(initial=0))
    are_whole = bool(np.all(positive % 1 == 0))
    about = site.columns, site.name, site.notes
    return Count(len(points), points.shape[1], *about, len(positive), *extremes, are_whole)


def first_rows(counts: list[Count]) -> Indices:
    """Where each site begins, if rows count through all the parts."""
    return np.cumsum([0, *(found.n for found in counts[:-1])])


def take_census(network: Network, goal: Goal, k: int) -> list[Count]:
    """Check every site, and that they agree."""
    counts = network.tell(count, goal)
    filled = {site: found for site, found in enumerate(counts) if found.n > 0}
    if (n := sum(found.n for found in counts)) < max(k, 1):
        raise ValueError(f"n_clusters={k} is more than there are points (n_samples={n})")
    if (n := sum(found.n_weighted for found in counts)) == 0:
        raise ValueError("all weights are zero")
    if n < k:
        raise ValueError(f"only {n} points have weight, and so can stand as the {k} new centers")
    width = Counter(found.width for found in filled.values()).most_common(1)[0][0]
    named = Counter(_folded(found) for found in filled.values() if found.columns)
    for site, found in filled.items():
        if found.width != width:
            raise SiteError(
                site, f"it has {found.width} columns, but others have {width}", found.name
            )
        if found.columns and _folded(found) != (usual := named.most_common(1)[0][0]):
            cause = (
                f"its columns are {', '.join(found.columns)}, but others have {', '.join(usual)}"
            )
            raise SiteError(site, cause, found.name)
    return counts


def _folded(found: Count) -> tuple[str, ...]:
    return tuple(name.casefold() for name in found.columns)
