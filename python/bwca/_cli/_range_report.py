"""What `bwca cluster -k A:B` prints: each number's cost and bound, and the elbow."""

import math
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

import bwca
from bwca._bare import MaxCover
from bwca._cli._options import Output
from bwca._cli._printing import print_json, print_lines, print_table
from bwca._cli._problem import Problem
from bwca._cli._report import input_record, print_heading
from bwca._cli._writing import Column, write_picture, write_table
from bwca._elbow import MIN_LATER, MIN_RATIO, Elbow, elbow
from bwca._figures import DOWN, UP, figure, share
from bwca._proof import pays_for_sites


def report_range(
    problem: Problem, before: Any, models: list[Any], output: Output, plot: Path | None
) -> None:
    """`before` has one center fewer than the first of the models, or is None."""
    names = "n_clusters", "cost", "lower_bound", "gap"
    columns = {name: [getattr(model, f"{name}_") for model in models] for name in names}
    is_cover = isinstance(models[0], MaxCover)
    if is_cover:
        for name in ("covered_weight", "coverage", "coverage_bound"):
            columns[name] = [getattr(model, f"{name}_") for model in models]
    if problem.has_opening_costs:
        columns["opening_cost"] = [model.opening_cost_ for model in models]
    fitted = {model.n_clusters_: model for model in [before, *models] if model is not None}
    if pays := pays_for_sites(models[0]):
        columns["travel_cost"] = [model.inertia_ for model in models]
        found = Elbow(min(models, key=lambda model: model.cost_).n_clusters_, None, range(0))
        advice = (
            f"Suggested: -k {found.k}, the cheapest here. Without -k, one fit finds the number."
        )
    else:
        found = elbow(map(fitted.get, takewhile(fitted.__contains__, count(min(fitted)))))
        advice = _advice(found, "weight left uncovered" if is_cover else "cost")
    if output.out is not None:
        figures = {name: np.ma.masked_invalid(np.array(columns[name], float)) for name in columns}
        figures["n_clusters"] = np.ma.array(columns["n_clusters"])
        write_table(output.out, [Column.of(name, figures[name]) for name in columns])
    if plot is not None:
        write_picture(plot, bwca.plot.cost_curve, models, suggested=found.k)
    if output.json:
        record = input_record(problem) | columns | {"optimal": [m.optimal_ for m in models]}
        del record["ids"]
        record |= {"effort": models[0].effort, "suggested_k": found.k, "elbow_ratio": found.ratio}
        print_json(record | {"suggestion": advice})
        return
    print_heading(problem)
    rows = []
    for model in models:
        row = {"centers": str(model.n_clusters_)}
        if problem.has_opening_costs:
            row["for sites"] = figure(model.opening_cost_)
        if pays:
            row["for travel"] = figure(model.inertia_)
        fewer = fitted.get(model.n_clusters_ - 1)
        rows.append(row | (_cover_cells if is_cover else _cost_cells)(model, fewer))
    titles = list(rows[0])
    if models[0]._power == math.inf:
        titles[titles.index("cost")] = problem.in_unit("cost")
    print_table([titles, *(list(row.values()) for row in rows)], n_left=0)
    if (effort := models[0].effort) < 1 and any(
        model.gap_ and not model.optimal_ for model in models
    ):
        print_lines([f"Each fit ran with --effort {effort:g}. A higher one may narrow the gaps."])
    print_lines([advice])


def _cost_cells(model: Any, fewer: Any) -> dict[str, str]:
    saved = f"{1 - model.cost_ / fewer.cost_:.1%}" if fewer and fewer.cost_ else ""
    bound, gap = _proof(model)
    cells = {"cost": figure(model.cost_), "saved by the last center": saved}
    return cells | {"no plan beats": bound, "gap": gap}


def _cover_cells(model: Any, fewer: Any) -> dict[str, str]:
    most = "-" if model.coverage_bound_ is None else share(model.coverage_bound_, UP)
    return {
        "covered": figure(model.covered_weight_),
        "share": share(model.coverage_),
        "added by the last center": f"{model.coverage_ - fewer.coverage_:.1%}" if fewer else "",
        "no plan covers more than": "optimal" if model.optimal_ else most,
    }


def _proof(model: Any) -> list[str]:
    if model.gap_ is None:
        return ["-", "-"]
    gap = "optimal" if model.optimal_ else f"{figure(100 * model.gap_, UP, 2)}%"
    return [figure(model.lower_bound_, DOWN), gap]


def _advice(found: Elbow, measure: str) -> str:
    if found.ratio is None:
        return f"The range is too short to suggest a k: an elbow needs {MIN_LATER} more after it."
    if found.k is None:
        first, last = found.considered[0], found.considered[-1]
        where = f"at {first}" if first == last else f"from {first} to {last}"
        return (
            f"No clear elbow {where}: no added center lowers the {measure} {MIN_RATIO} times as "
            "much as every later one, on a log scale."
        )
    if found.ratio == math.inf:
        return f"Suggested: -k {found.k}, the first at which the {measure} is 0."
    return (
        f"Suggested: -k {found.k}, the elbow. The step to {found.k} centers lowers the {measure} "
        f"{figure(found.ratio, DOWN, 2)} times as much as any later step, on a log scale."
    )
