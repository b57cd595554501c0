"""What a fit's lower bound proves, in the words of the summary and in those of the report."""

import math
from dataclasses import dataclass
from typing import Any

from bwca import _checks
from bwca._figures import DOWN, UP, figure, margin, road_unit, share
from bwca.io._wording import count

_RIVAL = "no plan under the same rules"
_UNPROVED = "No limit was proved on how much better another plan could be."


@dataclass(frozen=True)
class Proof:
    brief: str
    """It follows a sentence that gives the cost."""
    plain: str
    """One sentence that stands alone. `{cost}` is for the cost's name, and `{unit}` its unit."""


def pays_for_sites(model: Any) -> bool:
    """Whether opening costs are a part of the model's cost."""
    return getattr(model, "_opening_costs", None) is not None and model.budget is None


def total_name(is_weighted: bool, power: float) -> str:
    """What a summary calls the cost of k-median and k-means."""
    total = "total weighted" if is_weighted else "total"
    if power == 2:
        return f"{total} squared distance"
    return f"{total} distance" + f" to the power {figure(power)}" * (power != 1)


def proof(model: Any, objective: str) -> Proof:
    bound = model.lower_bound_
    if bound is None and objective == "means":
        why = "--metric cosine" if model.metric == "cosine" else "--no-bound"
        return Proof(f"With {why}, there is no lower bound on the cost.", _UNPROVED)
    if getattr(model, "relaxed", False):
        least = figure(model.lp_bound_, DOWN)
        return Proof(
            f"No plan within the limits beats {least}; this one may break them.",
            f"It is proved that no plan within the limits has a {{cost}} below {least}{{unit}}, "
            "but this plan was allowed to break them.",
        )
    if bound is None:
        brief = f"--method {model.method} gives no bound on how much better a plan could be."
        return Proof(brief, _UNPROVED)
    if objective == "center" and model.radius is not None:
        return _of_reaching(model)
    if objective == "cover":
        return _of_cover(model)
    return of_cost(model)


def of_cost(model: Any) -> Proof:
    cost, bound = model.cost_, model.lower_bound_
    if model.optimal_:
        return _optimal(model, "has a lower {cost}")
    if bound <= 0:
        return Proof("No bound above 0 was proved, so a much better plan may exist.", _UNPROVED)
    least, gap = figure(bound, DOWN), margin(cost, bound)
    return Proof(
        f"No plan beats {least}; this one costs at most {gap} more.",
        f"It is proved that {_RIVAL} has a {{cost}} below {least}{{unit}}, so this plan's "
        f"{figure(cost)}{{unit}} is at most {gap} above the best possible.",
    )


def _optimal(model: Any, beats: str) -> Proof:
    closely = "" if model.lower_bound_ >= model.cost_ else ", to one part in a million"
    return Proof(
        f"This plan is optimal{closely}.",
        f"This plan is proved to be the best possible{closely}: {_RIVAL} {beats}.",
    )


def _of_reaching(model: Any) -> Proof:
    radius = figure(model.radius) + road_unit(model.metric)
    goal = f"meets the radius of {radius}"
    if model.coverage is not None:
        percent = figure(100 * _checks.share("coverage", model.coverage), digits=12)
        goal = f"has {percent}% within {radius}"
    if pays_for_sites(model):
        own = of_cost(model)
        return Proof(f"Its sites cost {figure(model.cost_)}, and it {goal}. {own.brief}", own.plain)
    least = math.ceil(model.lower_bound_)
    brief = f"No plan with fewer than {count(least, 'center')} {goal}"
    if model.optimal_:
        brief = brief if least > 1 else f"A single center {goal}"
        return Proof(f"{brief}, so this one is optimal.", _optimal(model, "has fewer sites").plain)
    return Proof(
        f"{brief}.",
        f"It is proved that {_RIVAL} has fewer than {count(least, 'site')}, and this one has "
        f"{figure(model.cost_)}.",
    )


def _of_cover(model: Any) -> Proof:
    if model.optimal_:
        return _optimal(model, "leaves less uncovered")
    most = most_covered(model, model.lower_bound_)
    gap = margin(model.covered_weight_, model.covered_weight_ + (model.cost_ - model.lower_bound_))
    return Proof(
        f"No plan covers more than {most}; this one covers at most {gap} less.",
        f"It is proved that {_RIVAL} covers more than {most}, so this one covers at most {gap} "
        "less than the best possible.",
    )


def most_covered(model: Any, bound: float) -> str:
    """From a lower bound on the weight that is left."""
    whole = model.covered_weight_ + model.cost_
    most = model.covered_weight_ + (model.cost_ - bound)
    return f"{figure(most, UP)} ({share(most / whole, UP)})"
