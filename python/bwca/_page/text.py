"""The page's figures, sentences and tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bwca._bare import KMeans
from bwca._evaluate import Evaluation
from bwca._figures import UP, figure, share
from bwca._geography import is_geographic
from bwca._labels import labels_of
from bwca._page.findings import Findings
from bwca._proof import pays_for_sites, proof
from bwca._trips import Indices
from bwca.io._wording import count

_MOST_SITES = 2000
_MOST_LEFT_OUT = 10
_NONE = "–"
_MODES = {"car": " by car", "bike": " by bike", "walk": " on foot"}


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    columns: dict[str, Sequence[str]]
    n_left: int
    """So many columns hold words, and the rest numbers."""
    caption: str = ""


def tiles(found: Findings) -> Iterator[Tile]:
    model = found.model
    kinds = {"existing": "existing", "new": "new", "closed": "to close"}
    numbers = {word: int((found.roles == role).sum()) for role, word in kinds.items()}
    remark = ", ".join(f"{number:,} {word}" for word, number in numbers.items() if number)
    yield Tile("Sites", f"{model.n_clusters_:,}", [remark])
    if found.radius is not None or getattr(model, "coverage_", 1) < 1:
        yield _coverage_tile(found)
    yield from _trip_tiles(found)
    if getattr(model, "_opening_costs", None) is not None:
        budget = [] if model.budget is None else [f"of a budget of {figure(model.budget)}"]
        yield Tile("Cost of the sites", figure(model.opening_cost_), budget)


def _coverage_tile(found: Findings) -> Tile:
    model, title, before = found.model, found.served.capitalize(), found.before
    if found.radius is not None:
        title += f" within {found.units.limit(found.radius)}"
    remarks = [f"{figure(model.covered_weight_)} of {figure(found.weights.sum())}"]
    if getattr(model, "full_radius", None) is not None:
        remarks.append(f"cover fades from {found.units.limit(model.full_radius)}")
    elif model.n_replicas > 1:
        remarks.append(f"by {model.n_replicas} sites each")
    elif before is not None and before.share_within is not None and _goes_to_nearest(found):
        remarks.append(f"before: {share(before.share_within)}")
    return Tile(title, share(model.coverage_), remarks)


def _trip_tiles(found: Findings) -> Iterator[Tile]:
    """Today's figure is beside the plan's only if it is of the same people, by the same rule."""
    weights, length, before = found.weights, found.units.length, found.before
    if math.isnan(mean := found.trips.mean(weights)):
        return
    if not (before and _goes_to_nearest(found) and _serves_all_but(found, before.unserved)):
        before = None
    mode = _MODES.get(getattr(found.model.metric, "mode", ""), "")
    whose = [] if _serves_all_but(found, np.arange(0)) else ["of those who have a site"]
    if found.n_replicas > 1:
        whose.append(f"counting all {found.n_replicas} sites of each {found.noun}")
    for title, value, today in (
        (f"Mean trip{mode}", mean, before.mean if before else None),
        ("Longest trip", found.trips.longest(weights), before.max if before else None),
    ):
        earlier = [] if today is None else [f"before: {length(today)}"]
        yield Tile(title, length(value), whose + earlier)


def _serves_all_but(found: Findings, points: Indices) -> bool:
    is_unserved = (np.asarray(found.model.labels_) < 0) & (found.weights > 0)
    return np.array_equal(points, np.flatnonzero(is_unserved))


def _goes_to_nearest(found: Findings) -> bool:
    """Whether the plan's trips are those of the comparison."""
    model, compared = found.model, found.comparison
    if compared is None or model._is_limited or getattr(model, "_capacities", None) is not None:
        return False
    return _serves_all_but(found, compared.after.unserved)


def proof_sentence(found: Findings) -> str:
    model, units = found.model, found.units
    objective = "means" if isinstance(model, KMeans) else "cover" if found.is_cover else "median"
    total = "total weighted" if found.is_weighted else "total"
    cost, unit = f"{total} {units.quantity}", ""
    if model._power == math.inf:
        objective, cost, unit = "center", "longest trip", units.symbol
    elif model._power == 2:
        cost = f"{total} squared {units.quantity}"
    elif model._power != 1:
        cost += f" to the power {figure(model._power)}"
    elif not found.is_weighted:
        unit = units.symbol
    if pays_for_sites(model):
        cost, unit = "total cost of sites" + " and travel" * (objective == "median"), ""
    return proof(model, objective).plain.format(cost=cost, unit=f" {unit}".rstrip())


def comparison(found: Findings) -> Table | None:
    if (compared := found.comparison) is None:
        return None
    length = found.units.length
    rows: dict[str, Callable[[Evaluation], str]] = {
        "Sites": lambda plan: f"{len(plan.loads):,}",
        "Mean trip": lambda plan: length(plan.mean),
        "Half travel at most": lambda plan: length(plan.median, UP),
        "Nine in ten travel at most": lambda plan: length(plan.p90, UP),
        "Longest trip": lambda plan: length(plan.max),
    }
    if found.radius is not None:
        rows[f"Within {found.units.limit(found.radius)}"] = lambda p: share(p.share_within or 0)
    before, after = compared.before, compared.after
    caption = ""
    if not _goes_to_nearest(found):
        caption = "If everyone went to the nearest site, and to no other. "
        caption += "The plan has further rules, so its own figures may differ. "
    if before is None or len(before.unserved) or len(after.unserved):
        rows[f"{found.noun.capitalize()}s not reached"] = lambda plan: f"{len(plan.unserved):,}"
        caption += "The trips are of those who are reached. "
    caption += "The sites of today reach nobody." * (before is None)
    columns: dict[str, Sequence[str]] = {"": list(rows)}
    for title, plan in (("Before", before), ("After", after)):
        columns[title] = [_NONE if plan is None else text(plan) for text in rows.values()]
    return Table(columns, 1, caption.strip())


def sites(found: Findings) -> Table:
    model, n = found.model, min(len(found.roles), _MOST_SITES)

    def cells(values: Any, text: Callable[[float], str] = figure) -> list[str]:
        known = [_NONE if math.isnan(value) else text(value) for value in values[:n].tolist()]
        return known + [_NONE] * (n - len(known))

    columns: dict[str, Sequence[str]] = {
        "Site": found.titles[:n],
        "Status": found.roles[:n].tolist(),
        "Load": cells(model.loads_),
    }
    if (capacities := getattr(model, "_capacities", None)) is not None:
        columns["Capacity"] = cells(np.where(np.isinf(capacities), np.nan, capacities))
    means, longest = found.trips.by_center(found.weights, model.n_clusters_)
    columns["Mean trip"] = cells(means, found.units.length)
    columns["Longest trip"] = cells(longest, found.units.length)
    if (prices := getattr(model, "_opening_costs", None)) is not None:
        columns["Cost"] = cells(prices)
    if is_geographic(model.metric):
        north, east = labels_of(model).for_core(model.cluster_centers_).T
        degrees = "{:.5f}".format
        columns |= {"Latitude": cells(north, degrees), "Longitude": cells(east, degrees)}
    what = f"the total {found.weight_name} of the" if found.is_weighted else "the number of"
    if model._fit_arguments.get("demand") is not None:
        what = "the total demand of the"
    caption = f"A site's load is {what} {found.noun}s that go to it"
    caption += ", covered or not." if found.is_cover and capacities is None else "."
    if found.n_replicas > 1:
        caption += f" A {found.noun} counts at each of its {found.n_replicas} sites."
    if n < len(found.roles):
        caption += f" These are the first {n:,} of {len(found.roles):,} sites."
    return Table(columns, 2, caption)


def left_out(found: Findings) -> Table | None:
    """The heaviest, and among equals the farthest."""
    if not len(points := np.flatnonzero(found.left_out)):
        return None
    model, weights = found.model, found.weights
    caption = f"{count(len(points), found.noun)} of {np.count_nonzero(weights):,}"
    if found.is_weighted:
        caption += f" ({found.weight_name}: {figure(weights[points].sum())} of "
        caption += f"{figure(weights.sum())})"
    caption += "."
    if found.is_cover and model.n_replicas > 1:
        caption += f" It takes {model.n_replicas} sites within reach to cover a {found.noun}."
    if getattr(model, "shares_", None) is not None:
        caption += f" A {found.noun} that is split counts whole, as its largest part does."
    if getattr(model, "full_radius", None) is not None:
        caption += f" A {found.noun} whose cover only fades is not counted."
    if len(points) > _MOST_LEFT_OUT:
        which = "largest" if found.is_weighted else "farthest" if found.is_cover else "first"
        caption += f" These are the {which} {_MOST_LEFT_OUT}."
    labels, distances = np.asarray(model.labels_), np.asarray(model.distances_)
    reach = np.where(labels < 0, np.inf, distances)[points]
    points = points[np.lexsort((-reach, -weights[points]))[:_MOST_LEFT_OUT]]
    columns: dict[str, Sequence[str]] = {
        found.noun.capitalize(): list(map(str, found.point_ids[points]))
    }
    if has_sites := bool((labels[points] >= 0).any()):
        columns["Nearest site"] = [_NONE if at < 0 else found.titles[at] for at in labels[points]]
        columns["Trip"] = [
            _NONE if labels[at] < 0 else found.units.length(distances[at], UP) for at in points
        ]
    if found.is_weighted:
        # The space keeps the user's name for it apart from the other titles.
        title = f"{found.weight_name[:1].upper()}{found.weight_name[1:]} "
        columns[title] = list(map(figure, weights[points]))
    return Table(columns, 1 + has_sites, caption)
