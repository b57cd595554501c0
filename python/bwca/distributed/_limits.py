"""The size limits of all the points together, by the rules of the core's `Quota`."""

import heapq
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bwca import _checks
from bwca._errors import LimitError
from bwca.distributed._goal import Count, Floats, Goal, Indices, rounding_of
from bwca.distributed._units import Unit, common_step

LEEWAY = 1e-10  # by which fractional demands may pass a limit
_HEAVY = 16  # times the mean weight


@dataclass(frozen=True)
class Limits:
    """Loads count in the unit."""

    unit: Unit
    lowest: Floats
    highest: Floats
    n_replicas: int
    spare: float
    """The demand to leave out: as much as may go, and as the lower limits can do without."""
    heavy: float
    """The weight above which a point is too coarse to be left to a quota."""
    narrowest: float | None
    """For unequal demands with balance=0, the spread of loads that is even enough. The limits then
    follow from a packing, and those above say nothing."""


def limits_of(model: Any, goal: Goal, counts: list[Count]) -> Limits:
    """Raises LimitError where counting alone shows that no plan meets them."""
    k, replicas = model.n_clusters, _checks.count("n_replicas", model.n_replicas)
    if replicas > k:
        raise LimitError(
            f"n_replicas={replicas} must be from 1 to n_clusters={k}, "
            "because a point's clusters are distinct"
        )
    counts = [found for found in counts if found.n_weighted]
    weight, n = sum(found.weight for found in counts), sum(found.n_weighted for found in counts)
    heaviest = max(found.heaviest for found in counts)
    step = common_step(np.array([found.step for found in counts]), heaviest, rounding_of(counts))
    unit = Unit(step, True) if weight * replicas < 2**50 * step else Unit(2 * heaviest, False)
    down, up = unit.down, unit.up
    total, may_leave = np.sum([_in_units(found, unit) for found in counts], axis=0)
    spare = float(min(may_leave, down(goal.n_outliers * (1 + 1e-12) / unit.weight)))

    rounding = 0.0
    if step == 0 or step % 1:
        given = model.size_min, model.size_max
        rounding = LEEWAY + max(rounding_of(counts), *map(_checks.rounding_of, given))

    narrowest = None
    if model.balance is None:
        least, most = _sizes(model)
        low, high = least - _leeway(least, rounding), most + _leeway(most, rounding)
        lowest, highest = up(low / unit.weight), down(high / unit.weight)
        _check_each(least, most, lowest > highest, lowest > total, weight)
    else:
        if model.size_min is not None or model.size_max is not None:
            raise ValueError("give balance, or size_min and size_max, but not both")
        balance, even = _checks.share("balance", model.balance), (total - spare) * replicas / k
        if balance > 2 and (1 + balance) * replicas >= k:
            raise ValueError(
                f"balance is a fraction, and {balance:g} sets no limit on n_clusters={k}; "
                f"for {balance:g}% give {balance / 100:g}"
            )
        error = (balance > 0) * (rounding or 1e-13) * (1 + balance) * total * replicas / k
        lowest = np.full(k, min(down(even), up(max(0, (1 - balance) * even - error))))
        highest = np.full(k, max(up(even), down((1 + balance) * even + error)))
        if balance == 0 and (total != n or not unit.is_step):
            lowest, highest = np.zeros(k), np.full(k, math.inf)
            narrowest = float(down(total / n / 200))
    # A point joins a cluster only once, so no load is above the demand that is served.
    served = min(total, max(total - spare, lowest.max(), up(lowest.sum() / replicas)))
    room = np.minimum(highest, served).sum()
    if model.balance is None:
        _check_totals(lowest.sum(), room, served * replicas, unit)
    has_sizes = narrowest is not None or lowest.any() or highest.min() < served
    heavy = _HEAVY * weight / n if has_sizes else math.inf
    highest = np.where(highest < total, highest, math.inf)
    return Limits(unit, lowest, highest, replicas, total - served, heavy, narrowest)


def _in_units(found: Count, unit: Unit) -> Floats:
    """A site's demand, and the part that may leave. Steps count exactly, though rounded."""
    sums = np.array([found.weight, found.may_leave])
    if unit.is_step:
        return np.asarray(np.rint(sums / found.step) * round(found.step / unit.weight))
    return np.asarray(sums / unit.weight)


def _leeway(limits: Floats, rounding: float) -> Floats:
    """How far a load may pass them. Whole weights have no rounding, but a limit may."""
    return rounding * np.nan_to_num(limits) if rounding else np.minimum(1e-12 * limits, 0.01)


def _sizes(model: Any) -> tuple[Floats, Floats]:
    def each(name: str, otherwise: float) -> Floats:
        given, k = _checks.limits(name, getattr(model, name)), model.n_clusters
        if given is not None and not np.all(given >= 0):
            raise ValueError(f"{name} must not be negative or NaN")
        if given is not None and len(given) not in (1, k):
            raise ValueError(f"{name} has {len(given)} values, but n_clusters={k}")
        return np.full(k, otherwise if given is None else given, np.float64)

    return each("size_min", 0), each("size_max", math.inf)


def _check_each(least: Floats, most: Floats, is_empty: Any, is_beyond: Any, weight: float) -> None:
    for j in np.flatnonzero((least > most) | is_empty | is_beyond)[:1]:
        between = f"between size_min={least[j]:.12g} and size_max={most[j]:.12g}"
        if least[j] > most[j]:
            raise LimitError(f"no load lies {between}")
        if is_beyond[j]:
            raise LimitError(
                f"size_min={least[j]:.12g} is more than all the points' load of {weight:.12g}"
            )
        raise LimitError(f"whole points give no load {between}")


def _check_totals(asked: float, room: float, brought: float, unit: Unit) -> None:
    asked, room, brought = (load * unit.weight for load in (asked, room, brought))
    error = 0 if unit.is_step else 1e-13 * brought
    bring = f"but the points bring {brought:.12g}: a shortfall of"
    if room < brought - error:
        raise LimitError(
            f"size_max leaves room for a load of {room:.12g}, {bring} {brought - room:.6g}"
        )
    if asked > brought + error:
        raise LimitError(f"size_min asks for a load of {asked:.12g}, {bring} {asked - brought:.6g}")


def pack_greedily(demands: Floats, loads: Floats, n_replicas: int) -> tuple[Indices, Floats]:
    """Put each point, largest first, in the lightest clusters: its clusters, and the new loads."""
    heap = sorted((load, j) for j, load in enumerate(loads.tolist()))
    clusters = np.empty((len(demands), n_replicas), np.int64)
    for point in np.argsort(-demands, kind="stable"):
        lightest = [heapq.heappop(heap) for _ in range(n_replicas)]
        clusters[point] = [j for _, j in lightest]
        for load, j in lightest:
            heapq.heappush(heap, (load + float(demands[point]), j))
    return clusters, np.array([load for load, _ in sorted(heap, key=lambda entry: entry[1])])


def level(loads: Floats, demand: float, n_replicas: int) -> Floats:
    """The most even loads that come of adding a demand which can be split at will."""
    heights = np.sort(np.r_[loads, loads + demand])
    held = [np.clip(height - loads, 0, demand).sum() for height in heights]
    return np.asarray(np.clip(np.interp(n_replicas * demand, held, heights), loads, loads + demand))
