"""`bwca cluster -k A:B`: the cost and its bound for each number of centers."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bwca
from bwca._cli._figures import DOWN, UP, figure
from bwca._cli._options import Output
from bwca._cli._printing import print_json, print_table
from bwca._cli._problem import Problem
from bwca._cli._report import input_record, print_heading
from bwca._cli._writing import Column, write_picture, write_table


def report_range(problem: Problem, models: list[Any], output: Output, plot: Path | None) -> None:
    names = "n_clusters", "cost", "lower_bound", "gap"
    columns = {name: [getattr(model, f"{name}_") for model in models] for name in names}
    if output.out is not None:
        figures = {name: np.ma.masked_invalid(np.array(columns[name], float)) for name in names}
        figures["n_clusters"] = np.ma.array(columns["n_clusters"])
        write_table(output.out, [Column.of(name, figures[name]) for name in names])
    if plot is not None:
        write_picture(plot, partial(bwca.plot.cost_curve, models))
    if output.json:
        record = input_record(problem)
        del record["ids"]
        print_json(record | columns | {"optimal": [model.optimal_ for model in models]})
        return
    print_heading(problem)
    rows = [["centers", "cost", "saved by the last", "no plan beats", "gap"]]
    for before, model in zip([None, *models], models, strict=False):
        saved = (
            "" if before is None or before.cost_ == 0 else f"{1 - model.cost_ / before.cost_:.1%}"
        )
        rows.append([str(model.n_clusters_), figure(model.cost_), saved, *_proof(model)])
    print_table(rows, n_left=0)


def _proof(model: Any) -> list[str]:
    if model.gap_ is None:
        return ["-", "-"]
    gap = "optimal" if model.optimal_ else f"{figure(100 * model.gap_, UP, 2)}%"
    return [figure(model.lower_bound_, DOWN), gap]
