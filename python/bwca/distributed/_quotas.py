"""Size limits across sites: the coordinator's plan, as a quota for each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bwca import _checks, _core
from bwca._assignment import assign, clusters_of
from bwca._errors import LimitError
from bwca.distributed._goal import Count, Floats, Goal, copy_of
from bwca.distributed._network import Network
from bwca.distributed._serving import Order, Quota, loosen
from bwca.distributed._summary import Union

# Weights in this unit are never whole numbers, so no site rounds its quota to those.
_FRACTIONAL = 2.0**60


@dataclass(frozen=True)
class Plan:
    fitted: Any
    lowest: Floats
    highest: Floats
    quotas: list[Quota]


def _unit(counts: list[Count]) -> float:
    heaviest = max(found.heaviest for found in counts)
    if heaviest == min(found.lightest for found in counts):
        return heaviest
    return 1 if all(found.are_whole for found in counts) else _FRACTIONAL * max(1, heaviest)


def _limits(model: Any, load: float, step: float) -> tuple[Floats, Floats]:
    """For a total load, as multiples of `step` unless that is 0."""
    k = model.n_clusters
    least, most = (_checks.limits(name, getattr(model, name)) for name in ("size_min", "size_max"))
    if model.balance is not None:
        if least is not None or most is not None:
            raise ValueError("give balance, or size_min and size_max, but not both")
        even, balance = load / k, _checks.number("balance", model.balance)
        least = np.array([min(max(0, 1 - balance) * even, _down(even, step))])
        most = np.array([max((1 + balance) * even, _up(even, step))])
    least = _up(np.zeros(1) if least is None else least, step)
    most = _down(np.full(1, load) if most is None else most, step)
    if len(least) not in (1, k) or len(most) not in (1, k):
        raise ValueError(f"size_min and size_max must have 1 or n_clusters={k} values")
    return np.broadcast_to(least, k), np.broadcast_to(np.minimum(most, np.maximum(load, least)), k)


def _down(amounts: Any, step: float) -> Any:
    return np.floor(amounts / step + 1e-9) * step if step else amounts


def _up(amounts: Any, step: float) -> Any:
    return np.ceil(amounts / step - 1e-9) * step if step else amounts


def _left_out(model: Any, weights: Floats, distances: Floats, step: float) -> Floats:
    """The farthest weight, as much as may go and the lower limits can do without."""
    total = weights.sum()
    needed = (
        0 if model.size_min is None else _limits(model, total, step)[0].sum() / model.n_replicas
    )
    spare = _down(max(0, min(model.n_outliers, total - max(needed, total * 1e-9))), step)
    order = np.argsort(-distances, kind="stable")
    dropped = np.empty(len(weights))
    dropped[order] = np.diff(np.minimum(np.cumsum(weights[order]), spare), prepend=0)
    return dropped


def _site_loads(union: Union, found: _core.Assignment, demand: Floats, n_sites: int) -> Floats:
    """A row for each site, and a column for each cluster."""
    loads, whole = np.zeros((n_sites, len(found.loads))), demand.copy()
    whole[found.share_points] = 0
    np.add.at(loads, (union.sites[:, np.newaxis], clusters_of(found)), whole[:, np.newaxis])
    np.add.at(loads, (union.sites[found.share_points], found.share_clusters), found.share_demands)
    return loads


def make_plan(model: Any, goal: Goal, union: Union, counts: list[Count], distances: Floats) -> Plan:
    """Leave out the weight that is farthest without limits, and place the rest within them.

    The plan gives each site a load for each cluster. What room the limits leave is shared out too.
    """
    unit, replicas = _unit(counts), _checks.count("n_replicas", model.n_replicas)
    step = 0 if unit >= _FRACTIONAL else unit
    weights = np.rint(union.weights / step) * step if step else union.weights
    dropped = _left_out(model, weights, distances, step)
    kept = np.maximum(weights - dropped, 0)
    lowest, highest = _limits(model, kept.sum() * replicas, step)

    def scaled(amounts: Floats) -> Floats:
        return np.rint(amounts / unit) if step else amounts / unit

    fitted = copy_of(model, balance=None, n_outliers=0, size_min=lowest, size_max=highest)
    fitted._divisible = True
    fitted.fit(union.points, sample_weight=kept)
    posed = goal.pose(union.points, fitted.cluster_centers_)
    sizes = _core.SizeOptions(scaled(lowest), scaled(highest), None, replicas, True)
    service = _core.ServiceOptions(goal.run(), kept, scaled(kept), 0, sizes)
    found = _core.assign(posed.source, posed.fixed, service, goal.power)

    loads = _site_loads(union, found, scaled(kept), len(counts))
    totals = loads.sum(axis=0)
    shares = np.divide(loads, totals, where=totals > 0, out=np.zeros_like(loads))
    low = np.minimum(loads, np.maximum(0, loads - shares * (totals - scaled(lowest))))
    high = np.maximum(loads, loads + shares * (scaled(highest) - totals))
    if step:
        low, high = _up(low, 1), _down(high, 1)
    outliers = np.bincount(union.sites, dropped, len(counts)) * (1 + 1e-11)
    quotas = [Quota(*own, replicas, unit) for own in zip(low, high, outliers, strict=True)]
    return Plan(fitted, lowest, highest, quotas)


def place_split_points(network: Network, plan: Plan, orders: list[Order]) -> list[Order]:
    """Exact quotas split a few points of unequal weight. Those are placed here, all together."""
    loose, loads = zip(*network.ask(loosen, orders), strict=True)
    weights = np.concatenate([some.weights for some in loose])
    if not weights.any():
        return orders
    goal, centers, taken = orders[0].goal, orders[0].centers, np.sum(loads, axis=0)
    posed = goal.pose(np.concatenate([some.points for some in loose]), centers)
    lowest, highest = (np.maximum(limit - taken[:-1], 0) for limit in (plan.lowest, plan.highest))
    sizes = _core.SizeOptions(lowest, highest, None, plan.quotas[0].n_replicas, False)
    service = _core.ServiceOptions(
        goal.run(), weights, None, max(0, goal.n_outliers - taken[-1]), sizes
    )
    try:
        found = assign(posed.source, posed.fixed, service, goal.power)
    except ValueError as error:
        raise LimitError(
            "whole points of these weights were not placed within the size limits; loosen those"
        ) from error
    by_site = np.split(clusters_of(found), np.cumsum([len(some.rows) for some in loose])[:-1])
    return [
        replace(order, rows=some.rows, clusters=clusters)
        for order, some, clusters in zip(orders, loose, by_site, strict=True)
    ]
