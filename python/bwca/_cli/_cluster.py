"""`bwca cluster`: its options, and the estimator that they ask for."""

import re
import sys
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any

import bwca
from bwca._cli._options import SPEC, Input, Jobs, Output, panel


class Objective(str, Enum):
    CENTER = "center"
    MEDIAN = "median"
    MEANS = "means"
    COVER = "cover"


# Each objective's estimator, and the flags that only some objectives take.
_LIMITS = {"outliers", "size_min", "size_max", "balance", "replicas"}
_ESTIMATORS = {
    "center": ("KCenter", {"method", "radius", "relaxed", *_LIMITS}),
    "median": ("KMedian", {"method", "power", "swap_size", "max_distance", "relaxed", *_LIMITS}),
    "means": ("KMeans", {"bound", *_LIMITS}),
    "cover": ("MaxCover", {"method", "radius"}),
}
_PARAMETERS = {"outliers": "n_outliers", "replicas": "n_replicas"}

_limits = panel("Size limits")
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
            "means: the least squared distance, with centers anywhere. cover: the most weight within --radius."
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
    size_min: Annotated[
        str | None, _limits("The least load of a cluster, or of each in turn.", metavar="A[,B,...]")
    ] = None
    size_max: Annotated[
        str | None, _limits("The most load of a cluster, or of each in turn.", metavar="A[,B,...]")
    ] = None
    balance: Annotated[
        float | None, _limits("How far a load may be from even; 0.05 is 5%.", metavar="FRACTION")
    ] = None
    replicas: Annotated[
        int | None, _limits("Each point joins this many distinct clusters.", metavar="N")
    ] = None
    relaxed: Annotated[
        bool | None,
        _limits("For --method lp: let it break limits as its theorem does.", "--relaxed"),
    ] = None
    method: Annotated[
        str | None,
        _search(
            "auto (default), exact, greedy (center), swap (median, cover), resilient or lp.",
            metavar="NAME",
        ),
    ] = None
    bound: Annotated[bool | None, _search("For means: also prove a bound.", "--bound")] = None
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
    fit_options: dict[str, Any] = {"sample_weight": problem.weights, "demand": problem.demand}
    if objective == "means":
        if problem.dataset.metric != "euclidean" or candidates is not None:
            raise ValueError("--objective means needs euclidean points, and takes no --candidates")
    else:
        parameters |= {"metric": problem.dataset.metric, "direction": problem.direction}
        fit_options["candidates"] = None if candidates is None else candidates.for_solver
    if objective in ("center", "median"):
        parameters["unreachable"] = given.unreachable
    model = getattr(bwca, _ESTIMATORS[objective][0])(
        n_clusters=k,
        fixed_centers=None if fixed is None else fixed.for_solver,
        time_limit=goal.time_limit,
        random_state=goal.seed,
        n_jobs=jobs,
        verbose=sys.stderr.isatty(),
        **parameters,
    )
    with problem.in_users_terms():
        model.fit(problem.dataset.data, **fit_options)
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
        is_list = name in ("size_min", "size_max")
        parameters[_PARAMETERS.get(name, name)] = _loads(name, value) if is_list else value
    return parameters


def _loads(name: str, text: str) -> list[float]:
    flag = f"--{name.replace('_', '-')}"
    if re.fullmatch(r"[1-9]\d{0,2}(,0\d\d)+", text):
        raise ValueError(f"in {flag}, commas separate clusters; write {text.replace(',', '')}")
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"{flag} takes a number, or one for each cluster, not {text!r}") from None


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
