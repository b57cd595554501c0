"""What `bwca cluster` prints."""

import math
from collections.abc import Iterator
from typing import Any

from bwca import _checks
from bwca._cli._fit import Plan
from bwca._cli._options import Output
from bwca._cli._printing import print_json, print_lines
from bwca._cli._report import evaluation_record, print_evaluations
from bwca._cli._roads import remote_sites_note
from bwca._cli._site_report import site_lines, site_record
from bwca._figures import DOWN, figure, is_lower, share
from bwca._proof import most_covered, pays_for_sites, proof, total_name
from bwca._trips import trips_of
from bwca.io._wording import count, named

_RESULTS = (
    "cost",
    "lower_bound",
    "gap",
    "optimal",
    "radius",
    "radii",
    "covered_weight",
    "coverage",
    "coverage_bound",
    "lp_bound",
)


def report_plan(plan: Plan, output: Output) -> None:
    model = plan.model
    plan.assignment.write(output.out)
    if output.json:
        print_json(_record(plan) | site_record(plan) | plan.assignment.record())
        return
    plan.assignment.print_centers()
    if plan.problem.today is not None:
        columns = {"before": plan.before, "after": plan.after}
        if model._is_limited or plan.problem.has_capacities:
            print_lines(["Before and after, if everyone went to the nearest center:"])
        elif model.n_outliers or model.coverage is not None:
            print_lines(["Before and after, outliers included:"])
        print_evaluations(columns, getattr(model, "radius", None), plan.problem)
    print_lines(sentences(plan))


def sentences(plan: Plan) -> list[str]:
    claim = proof(plan.model, plan.objective).brief
    return [*_outcome(plan), claim, *_checkable(plan), *site_lines(plan), *_remarks(plan)]


def _record(plan: Plan) -> dict[str, Any]:
    model, ids = plan.model, plan.problem.point_ids
    record = {"objective": plan.objective, "method": getattr(model, "method", "auto")}
    for name in _RESULTS:
        if hasattr(model, f"{name}_"):
            record[name] = getattr(model, f"{name}_")
    record["checkable_bound"] = model.certificate_ and model.certificate_.bound
    # Without the clock, the same seed prints the same.
    record["stats"] = {
        name: own for name, own in vars(model.stats_).items() if "seconds" not in name
    }
    if plan.objective == "center":
        record["farthest_point"] = model.farthest_point_
        record["farthest_point_id"] = ids[model.farthest_point_]
    record["new_center_ids"] = plan.centers.ids[plan.n_fixed :]
    record["new_center_indices"] = plan.centers.indices[plan.n_fixed :]
    record["forced_center_ids"] = plan.forced
    if plan.problem.today is not None:
        record["before"] = plan.before and evaluation_record(plan.before, ids)
        record["after"] = evaluation_record(plan.after, ids)
    return record


def _outcome(plan: Plan) -> Iterator[str]:
    model, problem = plan.model, plan.problem
    centers = count(model.n_clusters_, "center")
    if plan.objective == "center":
        farthest = f"{problem.noun} {problem.point_ids[model.farthest_point_]}"
        largest = problem.length(model.radius_)
        yield f"With {centers}, the largest distance is {largest}, set by {farthest}."
    elif plan.objective == "cover":
        whole = problem.total_weight
        covered = f"{figure(model.covered_weight_)} of {figure(whole)}"
        reach = f"{'served ' * problem.has_capacities}within {problem.length(model.radius)}"
        reach += f" of {model.n_replicas} of them" * (model.n_replicas > 1)
        if model.full_radius is not None:
            reach = f"covered, as cover fades from {figure(model.full_radius)} to "
            reach += problem.length(model.radius)
        yield f"With {centers}, {covered} ({share(model.coverage_)}) are {reach}."
    else:
        exponent = model._power
        total = total_name(problem.weights is not None, exponent)
        total += f" over {model.n_replicas} replicas" * (model.n_replicas > 1)
        if pays_for_sites(model):
            yield (
                f"With {centers}, the cost is {figure(model.cost_)}: {figure(model.opening_cost_)} "
                f"for the sites and {figure(model.inertia_)} for travel."
            )
            yield f"Travel is the {total}{_spread(plan)}."
        else:
            cost = figure(model.cost_) + problem.unit * (exponent == 1 and problem.weights is None)
            yield f"With {centers}, the {total} is {cost}{_spread(plan)}."
    if model.coverage is not None:
        served = f"{figure(model.covered_weight_)} of {figure(problem.total_weight)}"
        yield f"That serves {served} ({share(model.coverage_)})."


def _spread(plan: Plan) -> str:
    trips = trips_of(plan.model, plan.problem.dataset.data)
    weights = _checks.weights(plan.problem.weights, len(plan.problem.point_ids))
    if math.isnan(mean := trips.mean(weights)):
        return ""
    length = plan.problem.length
    return f" (mean distance {length(mean)}, largest {length(trips.longest(weights))})"


def _checkable(plan: Plan) -> Iterator[str]:
    """The part of the claim that `bwca verify` can confirm, if that is not all of it."""
    model = plan.model
    bound = model.certificate_ and model.certificate_.bound
    if bound is None or not is_lower(bound, model.lower_bound_):
        return
    if plan.objective == "cover":
        shown = f"covers more than {most_covered(model, bound)}"
    elif plan.objective == "center" and model.radius is not None and not pays_for_sites(model):
        shown = f"has fewer than {count(math.ceil(bound), 'center')}"
    else:
        shown = f"beats {figure(bound, DOWN)}"
    yield f"The certificate (--certificate) proves less: that no plan {shown}."


def _remarks(plan: Plan) -> Iterator[str]:
    if len(plan.forced):
        lack = "exit" if plan.problem.direction == "to_center" else "entrance"
        have, role = ("has", "a center") if len(plan.forced) == 1 else ("have", "centers")
        nodes = named("Node", plan.forced, limit=20)
        yield f"{nodes}, which {have} no {lack}, had to be {role}."
    if (roads := plan.problem.roads) and "--candidates" not in plan.problem.sites:
        yield from remote_sites_note(roads, plan.model.cluster_centers_[plan.n_fixed :])
    if plan.objective != "cover":
        yield from plan.assignment.unserved_remark()
