"""Fitting the estimator that a goal asks for."""

import sys
from pathlib import Path

import bwca
from bwca._cli._cluster import _ESTIMATORS, Goal, _count_centers, _objective, _objective_parameters
from bwca._cli._options import Input
from bwca._cli._plan import Plan
from bwca._cli._problem import load_problem
from bwca._cli._writing import check_targets


def fit_plan(goal: Goal, given: Input, targets: dict[str, Path | None], jobs: int | None) -> Plan:
    """`targets` maps flags to the files that they will write, which are checked first."""
    objective = _objective(goal)
    parameters = _objective_parameters(goal, objective)
    problem = load_problem(given, {"--fixed": goal.fixed, "--candidates": goal.candidates})
    check_targets(targets, problem.paths)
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
    return Plan(problem, objective, model)
