"""Size limits across sites: the coordinator's plan, as a quota for each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from bwca import _checks, _core
from bwca._clusterer import clusters_of, with_packing
from bwca._errors import LimitError
from bwca.distributed._goal import Count, Floats, Goal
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
        least, most = np.array([max(0, 1 - balance) * even]), np.array([(1 + balance) * even])
        if step:
            least = np.minimum(least, np.floor(even / step + 1e-9) * step)
            most = np.maximum(most, np.ceil(even / step - 1e-9) * step)
    least, most = (
        np.zeros(1) if least is None else least,
        np.full(1, load) if most is None else most,
    )
    if len(least) not in (1, k) or len(most) not in (1, k):
        raise ValueError(f"size_min and size_max must have 1 or n_clusters={k} values")
    if step:
        least, most = np.ceil(least / step - 1e-9) * step, np.floor(most / step + 1e-9) * step
    return np.broadcast_to(least, k), np.broadcast_to(np.minimum(most, np.maximum(load, least)), k)


def make_plan(model: Any, goal: Goal, union: Union, counts: list[Count], distances: Floats) -> Plan:
    """Leave out the weight that is farthest without limits, and place the rest within them.

    The plan gives each site a load for each cluster. What room the limits leave is shared out too.
    """
    unit, replicas = _unit(counts), _checks.count("n_replicas", model.n_replicas)
    step = 0 if unit >= _FRACTIONAL else unit
    weights = np.rint(union.weights / step) * step if step else union.weights
    needed = (
        0 if model.size_min is None else _limits(model, weights.sum(), step)[0].sum() / replicas
    )
    spare = max(0, min(goal.n_outliers, weights.sum() - max(needed, weights.sum() * 1e-9)))
    spare = np.floor(spare / step + 1e-9) * step if step else spare
    order = np.argsort(-distances, kind="stable")
    dropped = np.empty(len(weights))
    dropped[order] = np.diff(np.minimum(np.cumsum(weights[order]), spare), prepend=0)
    kept = np.maximum(weights - dropped, 0)
    lowest, highest = _limits(model, kept.sum() * replicas, step)

    def scaled(amounts: Floats) -> Floats:
        return np.rint(amounts / unit) if step else amounts / unit

    fitted = clone(model).set_params(balance=None, n_outliers=0, size_min=lowest, size_max=highest)
    fitted._divisible = True
    fitted.fit(union.points, sample_weight=kept)
    posed = goal.pose(union.points, fitted.cluster_centers_)
    demand, sizes = (
        scaled(kept),
        _core.SizeOptions(scaled(lowest), scaled(highest), None, replicas, True),
    )
    found = _core.assign(
        posed.source,
        posed.fixed,
        _core.ServiceOptions(goal.run(), kept, demand, 0, sizes),
        goal.power,
    )

    loads = np.zeros((len(counts), len(lowest)))
    demand[found.share_points] = 0
    np.add.at(loads, (union.sites[:, np.newaxis], clusters_of(found)), demand[:, np.newaxis])
    np.add.at(loads, (union.sites[found.share_points], found.share_clusters), found.share_demands)
    totals = loads.sum(axis=0)
    shares = np.divide(loads, totals, where=totals > 0, out=np.zeros_like(loads))
    low = np.minimum(loads, np.maximum(0, loads - shares * (totals - scaled(lowest))))
    high = np.maximum(loads, loads + shares * (scaled(highest) - totals))
    if step:
        low, high = np.ceil(low - 1e-9), np.floor(high + 1e-9)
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
        found = with_packing(
            lambda: _core.assign(posed.source, posed.fixed, service, goal.power),
            posed.source,
            posed.fixed,
            service,
        )
    except ValueError as error:
        raise LimitError(
            "whole points of these weights were not placed within the size limits; loosen those"
        ) from error
    by_site = np.split(clusters_of(found), np.cumsum([len(some.rows) for some in loose])[:-1])
    return [
        replace(order, rows=some.rows, clusters=clusters)
        for order, some, clusters in zip(orders, loose, by_site, strict=True)
    ]
