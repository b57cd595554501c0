"""Fitting the estimator that a goal asks for."""

import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import bwca
from bwca import _bare
from bwca._cli._cluster_options import Goal
from bwca._cli._messages import flag_of, with_flags
from bwca._cli._options import Input
from bwca._cli._parts import Parts
from bwca._cli._printing import working
from bwca._cli._problem import Problem, load_problem
from bwca._cli._report import Assignment, site_names
from bwca._cli._site_table import SiteTable, positions_by_index, titles_of
from bwca._cli._sites import Sites
from bwca._cli._writing import check_targets
from bwca._errors import InputError, LimitError, UndecidedError, UnreachableError, message_of
from bwca._estimator import NumberOfCenters
from bwca._sources import is_sparse
from bwca.io._ids import Ids
from bwca.io._table import Indices

_ESTIMATORS = {"center": "KCenter", "median": "KMedian", "means": "KMeans", "cover": "MaxCover"}
# A range of k-means bounds shares the work of so many fits, since each takes seconds.
_FITS_PER_RANGE, _MIN_RANGE_EFFORT = 5, 0.1


@dataclass(frozen=True)
class Plan:
    """A fitted estimator, seen through the user's own ids."""

    problem: Problem
    objective: str
    model: Any

    @property
    def fixed(self) -> Sites | None:
        return self.problem.sites.get("--fixed")

    @property
    def n_fixed(self) -> int:
        return len(self.fixed or ())

    @cached_property
    def centers(self) -> Sites:
        """The fixed centers, then the new ones."""
        places = getattr(self.model, "cluster_centers_", None)
        places = None if is_sparse(places) else places  # Their rows say where they are.
        indices = getattr(self.model, "new_center_indices_", None)
        if indices is None:  # These centers stand on no point.
            ids = np.array(
                [f"mean {j}" for j in range(self.n_fixed, self.model.n_clusters_)], object
            )
            indices = np.full(len(ids), -1)
        else:
            new = self._new_sites(indices)
            ids, indices = new.ids, new.indices
        if self.fixed is not None:
            ids = np.concatenate([self.fixed.ids, ids], dtype=object)
            indices = np.concatenate([self.fixed.indices, indices])
        return Sites(ids, indices, places, "the plan")

    def _new_sites(self, indices: Indices) -> Sites:
        """From their numbers in `new_center_indices_`."""
        candidates = self.problem.sites.get("--candidates")
        if self.problem.dataset.has_coordinates and candidates is not None:
            return candidates.take(indices, "the plan")
        return Sites(self.problem.site_ids[indices], indices, None, "the plan")

    @property
    def titles(self) -> list[str]:
        """Of the centers."""
        return titles_of(self.centers.ids, site_names(self.problem, self.centers, self.site_table))

    @property
    def site_labels(self) -> list[str]:
        """For a map: the name or else the id of each center, and then of each site that closes."""
        ids, names = list(self.centers.ids), site_names(self.problem, self.centers, self.site_table)
        if self.changes is not None:
            ids += list(self.changes["closed"].sites.ids)
            names += list(self.changes["closed"].names)
        return [name or str(own) for own, name in zip(ids, names, strict=True)]

    @property
    def today_on_map(self) -> Indices:
        """Where each of today's sites is among the `site_labels`."""
        n_today = len(self.problem.today or ())
        if self.changes is None:
            return np.arange(n_today)
        at = positions_by_index(self._rows, self._rows_today)
        at[at < 0] = len(self.centers) + np.arange((at < 0).sum())
        return at

    def titles_at(self, indices: Indices) -> list[str]:
        """Of other sites, numbered as in `new_center_indices_`."""
        sites, table = self._new_sites(indices), self.problem.site_table
        if table is not None:
            table = table.take(self._rows_of(sites, self.n_fixed + indices))
        return titles_of(sites.ids, site_names(self.problem, sites, table))

    def _rows_of(self, sites: Sites, positions: Indices) -> Indices:
        """In the problem's table of sites. One with coordinates has them at their `positions`."""
        table = self.problem.site_table
        assert table is not None
        if table.sites.coordinates is None:
            return positions_by_index(table.sites.indices, sites.indices)
        return positions

    @cached_property
    def _rows(self) -> Indices:
        new = self.n_fixed + self.model.new_center_indices_
        return self._rows_of(self.centers, np.r_[np.arange(self.n_fixed), new])

    @cached_property
    def site_table(self) -> SiteTable | None:
        """With a row for each center."""
        table = self.problem.site_table
        if table is None or self.objective == "means":
            return None
        return table.take(self._rows)

    @cached_property
    def _rows_today(self) -> Indices:
        """A table of sites with coordinates starts with them."""
        assert self.problem.today is not None
        return self._rows_of(self.problem.today, np.arange(len(self.problem.today)))

    @cached_property
    def changes(self) -> dict[str, SiteTable] | None:
        """The sites that are "closed", "opened" and "kept", given current centers."""
        table = self.problem.site_table
        if table is None or "--current" not in self.problem.sites:
            return None
        rows = self._rows_today
        stays, is_new = np.isin(rows, self._rows), ~np.isin(self._rows, rows)
        found = {"closed": rows[~stays], "opened": self._rows[is_new], "kept": rows[stays]}
        return {name: table.take(own) for name, own in found.items()}

    @cached_property
    def assignment(self) -> Assignment:
        model, n_new = self.model, len(self.centers) - self.n_fixed
        served = model.assignments_, model.assignment_distances_, model.loads_
        roles = ["fixed"] * self.n_fixed + ["new"] * n_new if self.n_fixed else None
        if self.changes is not None:
            is_kept = np.isin(model.new_center_indices_, model.opened_, invert=True)
            roles = ["fixed"] * self.n_fixed + np.where(is_kept, "kept", "new").tolist()
        parts = None
        if getattr(model, "shares_", None) is not None:
            parts = Parts.of_plan(model, self.problem.dataset.data)
        return Assignment(self.problem, self.centers, *served, roles, self.site_table, parts)

    @cached_property
    def before(self) -> "bwca.Evaluation | None":
        """How the fixed and current centers do, if they reach anyone."""
        today = self.problem.today
        try:
            return None if today is None else self._evaluate(today)
        except bwca.UnreachableError:
            return None

    @cached_property
    def after(self) -> "bwca.Evaluation":
        return self._evaluate(self.centers)

    @cached_property
    def forced(self) -> Ids:
        """The new centers of a network that nothing else could have served."""
        must_serve_all = self.objective != "cover" and not self.model.n_outliers
        must_serve_all &= getattr(self.model, "coverage", None) in (None, 1)
        if self.problem.dataset.metric != "graph" or not must_serve_all:
            return self.problem.site_ids[:0]
        links = self.problem.dataset.data.tocoo()
        ends = links.row if self.problem.direction == "to_center" else links.col
        forced = np.setdiff1d(self.model.new_center_indices_, ends[links.row != links.col])
        return np.asarray(self.problem.site_ids[forced[self.problem.has_weight[forced]]])

    def _evaluate(self, centers: Sites) -> "bwca.Evaluation":
        return self.problem.evaluate(
            centers.for_solver,
            within=getattr(self.model, "radius", None),
            unreachable="skip",
            n_jobs=self.model.n_jobs,
        )


def load_for(
    goal: Goal, given: Input, targets: dict[str, Path | None], coordinates: str | None = None
) -> Problem:
    """`targets` maps flags to the files that they will write, which are checked first."""
    _objective_parameters(goal, _objective(goal))  # Bad flags need not wait for a large file.
    flags = {"--candidates": goal.candidates, "--fixed": goal.fixed, "--coordinates": coordinates}
    problem = load_problem(given, flags, goal)
    check_targets(targets, problem.paths, None if goal.is_range else problem.reading)
    _check_site_options(goal, problem)
    return problem


def fit_plans(goal: Goal, given: Input, problem: Problem, jobs: int | None) -> Iterator[Plan]:
    """One for each number of centers. A range skips those that the sites' own limits rule out."""
    n_fixed = len(problem.sites.get("--fixed") or ())
    numbers = count_centers(goal, n_fixed, problem)
    if _objective(goal) == "means" and goal.bound is None and problem.dataset.has_sparse_points:
        goal = replace(goal, bound=False)
        problem.notes.append("Sparse points imply --no-bound.")
    has_own_work = goal.effort is not None or goal.time_limit is not None
    proves = goal.bound is not False and problem.metric == "euclidean"
    if _objective(goal) == "means" and proves and not has_own_work:
        effort = max(_MIN_RANGE_EFFORT, round(_FITS_PER_RANGE / len(numbers), 2))
        goal = replace(goal, effort=min(1, effort))
    n_refused = 0
    for k in numbers:
        try:
            yield Plan(problem, _objective(goal), _fit(goal, given, problem, jobs, k))
        except (LimitError, UnreachableError) as error:
            n_refused += 1
            if problem.site_table is None or n_refused == len(numbers):
                raise
            problem.notes.append(f"No plan with -k {k}: {with_flags(message_of(error))}.")


def fit_before_range(goal: Goal, given: Input, first: Plan, jobs: int | None) -> Any:
    """A model with one center fewer than the first plan, which may then be the elbow too."""
    k = first.model.n_clusters_ - 1
    if k < max(1, first.n_fixed):
        return None
    try:
        return _fit(replace(goal, effort=first.model.effort), given, first.problem, jobs, k)
    except (InputError, UndecidedError):  # So few cannot serve everyone, or keep the limits.
        return None


def _fit(goal: Goal, given: Input, problem: Problem, jobs: int | None, k: NumberOfCenters) -> Any:
    dataset, arguments = problem.dataset, problem.fit_arguments
    model = make_model(goal, k, problem.metric, None, jobs).set_params(**problem.site_parameters)
    if _objective(goal) == "means":
        arguments = {name: arguments[name] for name in ("sample_weight", "demand")}
    else:
        model.direction = problem.direction
        model.unreachable = given.unreachable or model.unreachable
    # Each fit of a range may end before its own bar would appear.
    model.verbose &= not goal.is_range
    spinner = working(f"Trying -k {k}") if goal.is_range else nullcontext()
    with problem.in_users_terms(), spinner:
        return model.fit(dataset.data, **arguments)


def make_model(goal: Goal, k: NumberOfCenters, metric: Any, fixed: Any, jobs: int | None) -> Any:
    objective = _objective(goal)
    parameters = _objective_parameters(goal, objective)
    if objective == "means":
        if metric not in ("euclidean", "cosine") or goal.candidates is not None:
            raise InputError(
                "--objective means needs euclidean points or --metric cosine, "
                "and takes no --candidates"
            )
        parameters.setdefault("bound", metric == "euclidean")
    return getattr(_bare, _ESTIMATORS[objective])(
        n_clusters=k,
        metric=metric,
        fixed_centers=fixed,
        n_jobs=jobs,
        verbose=sys.stderr.isatty(),
        **parameters,
    )


def require_certificate(goal: Goal, metric: str | None, is_dense: bool = True) -> None:
    if _objective(goal) == "means" and not is_dense:
        raise InputError("--objective means gives no --certificate for sparse points")
    if _objective(goal) == "means" and metric == "cosine":
        raise InputError("--objective means gives no --certificate under --metric cosine")
    if goal.bound is False:
        raise InputError("--no-bound gives no --certificate")
    if goal.method not in (None, "auto", "exact"):
        raise InputError(f"--method {goal.method} gives no --certificate; auto and exact do")


def _objective(goal: Goal) -> str:
    if goal.objective is not None:
        return goal.objective
    if goal.radius is None:
        return "median"
    if goal.k is not None or goal.add is not None or goal.full_radius is not None:
        return "cover"
    must_serve = goal.coverage is not None or goal.n_outliers is not None
    return "cover" if goal.budget is not None and not must_serve else "center"


def _check_site_options(goal: Goal, problem: Problem) -> None:
    """Refuse those that would have no effect, since a plan would seem to allow for them."""
    objective = _objective(goal)
    if objective == "means" and problem.has_capacities:
        raise InputError("--objective means takes no capacities; give --ignore-capacity")
    if goal.budget is not None and not problem.has_opening_costs:
        raise InputError("--budget needs an --opening-cost")
    pays = objective == "median" or (objective == "center" and goal.radius is not None)
    if problem.has_opening_costs and goal.budget is None and not pays:
        others = ", or a --radius in place of -k" * (objective == "center")
        raise InputError(f"with opening costs, --objective {objective} needs a --budget{others}")
    has_limits = any(own is not None for own in (goal.size_min, goal.size_max, goal.balance))
    if goal.split_demand and not (problem.has_capacities or has_limits):
        raise InputError("--split-demand needs a --capacity or size limits")


def _objective_parameters(goal: Goal, objective: str) -> dict[str, Any]:
    """The estimator's own signature says which flags it takes."""
    if objective == "cover" and goal.radius is None:
        raise InputError("--objective cover needs a --radius")
    if goal.full_radius is not None and goal.radius is None:
        raise InputError("--full-radius needs a --radius, at which the cover ends")
    if goal.max_moves is not None and goal.current is None:
        raise InputError("--max-moves needs today's centers, as --current")
    refused = [name for name in goal.site_options if name != "ignore_capacity"]
    if objective == "means" and refused:
        raise InputError(f"{flag_of(refused[0])} does not go with --objective means")
    if objective == "cover" and goal.coverage is not None:
        raise InputError(
            "--coverage with --radius finds the number of centers, so it takes no -k, --add or "
            "--objective cover"
        )
    taken = inspect.signature(getattr(_bare, _ESTIMATORS[objective])).parameters
    parameters = goal.parameters
    for name, value in parameters.items():
        if name not in taken:
            flag = "--no-bound" if name == "bound" and not value else flag_of(name)
            raise InputError(f"{flag} does not go with --objective {objective}")
        if name in ("size_min", "size_max"):
            parameters[name] = _loads(flag_of(name), value)
    return parameters


def _loads(flag: str, text: str) -> list[float]:
    if re.fullmatch(r"[1-9]\d{0,2}(,0\d\d)+", text):
        raise InputError(f"in {flag}, commas separate clusters; write {text.replace(',', '')}")
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{flag} takes a number, or one for each cluster, not {text!r}") from None


def count_centers(goal: Goal, n_fixed: int, problem: Problem | None) -> Sequence[NumberOfCenters]:
    """The `n_clusters` of each fit."""
    n_today = n_fixed if problem is None else len(problem.today or ())
    in_file = None if problem is None else problem.dataset.n_clusters
    if goal.k is not None and goal.add is not None:
        raise InputError("give -k or --add, not both")
    asked = goal.k if goal.add is None else goal.add
    if goal.min_k is not None or goal.max_k is not None:
        if asked is not None:
            raise InputError("--min-k and --max-k stand in place of -k or --add")
        return [_allowed_numbers(goal, n_fixed)]
    if _objective(goal) == "center" and goal.radius is not None:
        if asked is not None:
            raise InputError(
                "--objective center takes a number of centers or a --radius; "
                "for both, use --objective cover"
            )
        return [None]
    if asked is None and problem is not None and problem.has_opening_costs:
        return [None]
    if asked is None and goal.current is not None:
        return [n_today]
    if asked is None and in_file is None:
        others = ", or let a --radius or an --opening-cost decide" * bool(goal.site_options)
        raise InputError(f"say how many centers to place, with -k or --add{others}")
    if goal.add is not None:
        added = _numbers("--add", goal.add)
        if added.start < 0:
            raise InputError(f"--add cannot be negative, but is {goal.add}")
        return range(n_today + added.start, n_today + added.stop)
    numbers = _numbers("-k (--clusters)", str(in_file) if asked is None else asked)
    if 0 < (k := numbers.start) < n_fixed:
        raise InputError(f"-k {k} is fewer than the {n_fixed} fixed centers; --add counts new ones")
    return numbers


def _numbers(flag: str, text: str) -> range:
    ends = re.fullmatch(r"(-?\d+)(?::(\d+))?", text)
    if ends is None or int(ends[1]) > int(ends[2] or ends[1]):
        raise InputError(
            f"{flag} takes a whole number, or a rising range such as 2:20, not {text!r}"
        )
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1)


def _allowed_numbers(goal: Goal, n_fixed: int) -> tuple[int, int | None]:
    for flag, number in (("--min-k", goal.min_k), ("--max-k", goal.max_k)):
        if number is not None and number < 1:
            raise InputError(f"{flag} must be at least 1, not {number}")
    least, most = goal.min_k or 1, goal.max_k
    if most is not None and most < least:
        raise InputError(f"--max-k {most} is below --min-k {least}")
    if most is not None and most < n_fixed:
        raise InputError(f"--max-k {most} is fewer than the {n_fixed} fixed centers")
    return least, most
