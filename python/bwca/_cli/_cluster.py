"""`bwca cluster`: its options, and the estimator that they ask for."""

import sys
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any

import bwca
from bwca._cli._options import SPEC, Input, Jobs, Output, panel


class Objective(str, Enum):
    CENTER = "center"
    MEDIAN = "median"
    COVER = "cover"


# Each objective's estimator, and the flags that only some objectives take.
_ESTIMATORS = {
    "center": ("KCenter", {"radius", "outliers"}),
    "median": ("KMedian", {"power", "swap_size", "max_distance", "outliers"}),
    "cover": ("MaxCover", {"radius"}),
}

_goal = panel("Goal")
_search = panel("Search")


@dataclass(frozen=True)
class Goal:
    k: Annotated[
        int | None,
        _goal("The number of centers, fixed ones included.", "-k", "--clusters", metavar="N"),
    ] = None
    add: Annotated[
        int | None, _goal("The number of centers besides the fixed ones.", metavar="N")
    ] = None
    objective: Annotated[
        Objective | None,
        _goal(
            "median (default): the least total distance. center: the least largest distance. "
            "cover: the most weight within --radius."
        ),
    ] = None
    fixed: Annotated[str | None, _goal("Centers that already exist.", metavar=SPEC)] = None
    candidates: Annotated[
        str | None, _goal("Where new centers may stand; anywhere by default.", metavar=SPEC)
    ] = None
    radius: Annotated[
        float | None,
        _goal("The radius to cover; without -k, find the fewest centers that do.", metavar="R"),
    ] = None
    max_distance: Annotated[
        float | None, _goal("For median: serve no point from farther away.", metavar="R")
    ] = None
    power: Annotated[
        float | None, _goal("For median: raise each distance to this power.", metavar="P")
    ] = None
    outliers: Annotated[
        float | None, _goal("Points of this total weight may go unserved.", metavar="WEIGHT")
    ] = None
    method: Annotated[
        str,
        _search("auto, exact, greedy (center), swap (median, cover) or resilient.", metavar="NAME"),
    ] = "auto"
    swap_size: Annotated[
        int | None, _search("For median: swap up to this many centers at once.", metavar="N")
    ] = None
    time_limit: Annotated[
        float | None, _search("Stop then, with the best plan and bound so far.", metavar="SECONDS")
    ] = None
    seed: Annotated[int, _search("The same seed gives the same plan.", metavar="N")] = 0


def cluster(goal: Goal, given: Input, output: Output, jobs: Jobs = None) -> None:
    """Place centers, and say how far from the best plan they can be."""
    from bwca._cli._plan import Plan
    from bwca._cli._plan_report import report_plan
    from bwca._cli._problem import load_problem
    from bwca._cli._writing import check_targets

    objective = _objective(goal)
    parameters = _objective_parameters(goal, objective)
    problem = load_problem(given, {"--fixed": goal.fixed, "--candidates": goal.candidates})
    check_targets({"--out": output.out}, problem.paths)
    fixed, candidates = problem.sites.get("--fixed"), problem.sites.get("--candidates")
    k = _count_centers(goal, objective, len(fixed or ()), problem.dataset.n_clusters)
    if objective != "cover":
        parameters["unreachable"] = given.unreachable
    model = getattr(bwca, _ESTIMATORS[objective][0])(
        n_clusters=k,
        metric=problem.dataset.metric,
        method=goal.method,
        direction=problem.direction,
        fixed_centers=None if fixed is None else fixed.for_solver,
        time_limit=goal.time_limit,
        random_state=goal.seed,
        n_jobs=jobs,
        verbose=sys.stderr.isatty(),
        **parameters,
    )
    with problem.in_users_terms():
        model.fit(
            problem.dataset.data,
            sample_weight=problem.weights,
            candidates=None if candidates is None else candidates.for_solver,
        )
    report_plan(Plan(problem, objective, model), output)


def _objective(goal: Goal) -> str:
    if goal.objective is not None:
        return goal.objective
    if goal.radius is None:
        return "median"
    return "center" if goal.k is None and goal.add is None else "cover"


def _objective_parameters(goal: Goal, objective: str) -> dict[str, Any]:
    if objective == "cover" and goal.radius is None:
        raise ValueError("--objective cover needs a --radius")
    parameters = {}
    for name in sorted(set().union(*(names for _, names in _ESTIMATORS.values()))):
        if (value := getattr(goal, name)) is None:
            continue
        if name not in _ESTIMATORS[objective][1]:
            raise ValueError(f"--{name.replace('_', '-')} does not go with --objective {objective}")
        parameters["n_outliers" if name == "outliers" else name] = value
    return parameters


def _count_centers(goal: Goal, objective: str, n_fixed: int, in_file: int | None) -> int | None:
    """The number of centers, or None for as few as will do."""
    if goal.k is not None and goal.add is not None:
        raise ValueError("give -k or --add, not both")
    if goal.add is not None and goal.add < 0:
        raise ValueError(f"--add cannot be negative, but is {goal.add}")
    k = goal.k if goal.add is None else n_fixed + goal.add
    if objective == "center" and goal.radius is not None:
        if k is not None:
            raise ValueError(
                "--objective center takes a number of centers or a --radius; "
                "for both, use --objective cover"
            )
        return None
    k = in_file if k is None else k
    if k is None:
        raise ValueError("say how many centers to place, with -k or --add")
    if 0 < k < n_fixed:
        raise ValueError(f"-k {k} is fewer than the {n_fixed} fixed centers; --add counts new ones")
    return k
