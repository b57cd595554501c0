"""The steps in which a site serves its points from given centers."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from bwca import _core
from bwca._assignment import clusters_of
from bwca._embedding import embedded
from bwca.distributed._goal import Floats, Goal, Indices
from bwca.distributed._network import Labelling
from bwca.distributed._parts import Site
from bwca.distributed._summary import farthest_first

_NEIGHBOURS_OF_A_SPLIT = 12
_FAR_PER_SENT = 4


@dataclass(frozen=True)
class Quota:
    """One site's part of the size limits."""

    lowest: Floats
    highest: Floats
    n_outliers: float
    n_replicas: int
    unit: float
    """The weight that the limits count as 1."""


@dataclass(frozen=True)
class Order:
    goal: Goal
    centers: Floats
    quota: Quota | None = None
    rows: Indices = field(default_factory=lambda: np.arange(0))
    """Rows that the coordinator has placed itself."""
    clusters: Indices = field(default_factory=lambda: np.arange(0))


@dataclass(frozen=True)
class Points:
    """Some of a site's points, for the coordinator to decide on."""

    rows: Indices
    points: Floats
    weights: Floats

    @classmethod
    def of(cls, site: Site, rows: Indices, width: int) -> "Points":
        return cls(rows, site.points[rows].reshape(len(rows), width), site.weights[rows])


def _serve(site: Site, order: Order) -> tuple[Indices, Floats, Indices]:
    """Each point's clusters and their distances, and the rows that a quota splits."""
    goal, quota, n = order.goal, order.quota, len(site.points)
    if n == 0:
        width = 1 if quota is None else quota.n_replicas
        return np.empty((0, width), np.int64), np.empty((0, width)), np.arange(0)
    posed = goal.pose(site.points, order.centers)
    service = _core.ServiceOptions(goal.run())
    if quota is not None and site.weights.any():
        sizes = _core.SizeOptions(quota.lowest, quota.highest, None, quota.n_replicas, True)
        demand = site.weights / quota.unit
        service = _core.ServiceOptions(goal.run(), site.weights, demand, quota.n_outliers, sizes)
    elif quota is not None:
        service = _core.ServiceOptions(
            goal.run(), sizes=_core.SizeOptions(None, None, None, quota.n_replicas, False)
        )
    found = _core.assign(posed.source, posed.fixed, service, goal.power)
    clusters = clusters_of(found)
    distances = found.replica_distances if clusters.shape[1] > 1 else found.distances
    is_partly_out = (clusters[:, -1] < 0) & (clusters[:, 0] >= 0)
    split = np.union1d(found.share_points, np.flatnonzero(is_partly_out))
    return clusters, distances.reshape(clusters.shape), split


def _farthest(rows: Indices, distances: Floats, count: int) -> Indices:
    """Up to so many of the rows, by falling distance."""
    if count < len(rows):
        rows = rows[distances[rows] >= np.partition(distances[rows], -count)[-count]]
    return rows[np.argsort(-distances[rows], kind="stable")[:count]]


def pulls(points: Floats, weights: Floats, clusters: Indices, order: Order) -> Floats:
    """For each center: its points' pull, the sum of their strengths, and the weight right on it.

    A point pulls along its offset with a strength of weight times distance to the power less 2.
    """
    goal, k = order.goal, len(order.centers)
    power = 2 * goal.power if goal.metric in ("sqeuclidean", "cosine") else goal.power
    centers = embedded(order.centers, goal.metric)
    found = np.zeros((k, centers.shape[1] + 2))
    step = 1 + 2**17 // centers.shape[1]
    for first in range(0, len(points), step):
        block = slice(first, first + step)
        places, own = embedded(points[block], goal.metric), weights[block]
        for labels in clusters[block].T:
            offsets, strengths = places - centers[labels], np.where(labels >= 0, own, 0)
            if power != 2:
                lengths = np.linalg.norm(offsets, axis=1)
                found[:, -1] += np.bincount(labels % k, strengths * (lengths == 0), k)
                strengths *= np.power(lengths, power - 2, where=lengths > 0, out=np.zeros(len(own)))
            members = sparse.csc_array(
                (strengths, labels % k, np.arange(len(own) + 1)), (k, len(own))
            )
            found[:, :-2] += members @ offsets
            found[:, -2] += np.bincount(labels % k, strengths, k)
    return found


@dataclass(frozen=True)
class Report:
    """The cost and pulls leave out the `tail`, which holds the points that may be outliers."""

    cost: float
    tail: Points
    pulls: Floats | None


def report(site: Site, order: Order) -> Report:
    goal, weights = order.goal, site.weights.copy()
    clusters, distances, _ = _serve(site, order)
    tail = np.arange(0)
    if goal.n_outliers > 0 and order.quota is None:
        light = np.flatnonzero((weights > 0) & (weights <= goal.n_outliers))
        # One more than fit, and another for rounding.
        most = min(len(light), goal.n_outliers / weights[light].min(initial=math.inf)) + 2
        light = _farthest(light, distances[:, 0], int(most))
        tail = light[: 1 + np.searchsorted(np.cumsum(weights[light]), goal.n_outliers, "right")]
    weights[tail] = weights[clusters[:, -1] < 0] = 0
    moves = None if goal.power == math.inf else pulls(site.points, weights, clusters, order)
    return Report(
        goal.cost(distances, weights), Points.of(site, tail, order.centers.shape[1]), moves
    )


def snap(site: Site, order: Order) -> tuple[Points, Floats]:
    """The site's nearest point to each of the centers, and how far that is."""
    if len(site.points) == 0:
        return Points.of(site, np.arange(0), order.centers.shape[1]), np.arange(0.0)
    rows, distances = order.goal.nearest(order.centers, site.points)
    return Points.of(site, rows, order.centers.shape[1]), distances


def far_points(site: Site, message: tuple[Order, int]) -> Points:
    """So many of the points that are farthest from their centers, well spread out."""
    order, size = message
    distances, rows = _serve(site, order)[1][:, 0], np.flatnonzero(site.weights > 0)
    rows = _farthest(rows, distances, _FAR_PER_SENT * size)
    if len(rows) > size:
        rows = rows[farthest_first(site.points[rows], size, order.goal, 0).centers]
    return Points.of(site, rows, order.centers.shape[1])


def _loads(clusters: Indices, weights: Floats, k: int) -> Floats:
    """The outliers' weight comes last."""
    spread = np.repeat(weights, clusters.shape[1])
    loads = np.bincount(clusters.ravel() % (k + 1), spread, k + 1).astype(np.float64)
    return np.append(loads[:k], loads[k] / clusters.shape[1])


def loosen(site: Site, order: Order) -> tuple[Points, Floats]:
    """The points that the quota splits and some to trade with them, and the others' loads."""
    k, width = order.centers.shape
    clusters, _, loose = _serve(site, order)
    if len(loose):
        near = order.goal.few_nearest(site.points[loose], site.points, _NEIGHBOURS_OF_A_SPLIT)
        spread = np.linspace(0, len(clusters) - 1, 4 * k).astype(np.int64)
        loose = np.unique(np.r_[loose, near, spread])
    weights = site.weights.copy()
    weights[loose] = 0
    return Points.of(site, loose, width), _loads(clusters, weights, k)


@dataclass(frozen=True)
class Outcome:
    cost: float
    loads: Floats
    farthest: tuple[float, int]
    """The largest distance of a served point, and its row."""


def conclude(site: Site, order: Order, clusters: Indices, distances: Floats) -> Labelling:
    weights = np.where(clusters[:, 0] >= 0, site.weights, 0)
    reaches = np.append(np.where(weights > 0, distances[:, -1], -1), -1)
    loads = _loads(clusters, site.weights, len(order.centers))[:-1]
    farthest = float(reaches.max()), int(reaches.argmax())
    return Labelling(
        clusters, distances, Outcome(order.goal.cost(distances, weights), loads, farthest)
    )


def label(site: Site, order: Order) -> Labelling:
    clusters, distances, _ = _serve(site, order)
    if len(order.rows):
        table = order.goal.table(site.points[order.rows], order.centers).T
        clusters[order.rows] = order.clusters
        own = np.take_along_axis(table, order.clusters, axis=1)
        distances[order.rows] = np.where(order.clusters >= 0, own, table.min(axis=1, keepdims=True))
    return conclude(site, order, clusters, distances)
