"""The parts of a report that subcommands share: the summary's tables, the JSON and `--out`."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, set_cell_size

import bwca
from bwca._cli._figures import figure, share
from bwca._cli._messages import printable
from bwca._cli._options import Output
from bwca._cli._problem import Problem
from bwca._cli._side_files import Sites
from bwca._cli._writing import Column, is_parquet, write_table
from bwca.io._ids import Ids
from bwca.io._table import Indices
from bwca.io._wording import named

_CENTERS_SHOWN = 100
_COORDINATES_SHOWN = 3
_STATISTICS = {
    "mean": "mean distance",
    "median": "median",
    "p90": "90th percentile",
    "max": "largest",
    "total": "total",
}


@dataclass(frozen=True)
class Assignment:
    problem: Problem
    centers: Sites
    clusters: Indices  # A row for each point, and a column for each replica.
    reaches: NDArray[np.float64]  # Likewise.
    loads: NDArray[np.float64]
    n_fixed: int = 0

    @property
    def labels(self) -> Indices:
        return self.clusters[:, 0]

    @property
    def unserved(self) -> NDArray[np.bool_]:
        weights = self.problem.weights
        return (self.labels < 0) & (True if weights is None else weights > 0)

    def unserved_remark(self) -> Iterator[str]:
        problem, unserved = self.problem, self.unserved
        if unserved.any():
            weight = ""
            if problem.weights is not None:
                weight = f", of weight {figure(problem.weights[unserved].sum())}"
            yield f"Not served: {named(problem.noun, problem.point_ids[unserved])}{weight}."


def report(
    assignment: Assignment,
    output: Output,
    record: Callable[[], dict[str, Any]],
    summarise: Callable[[], None],
) -> None:
    """Give the results as asked. The subcommand adds its own keys, or its own closing lines."""
    problem = assignment.problem
    if output.out is not None:
        write_table(output.out, _labelled_table(assignment, is_parquet(output.out)))
    if output.json:
        print_json(record() | _record(assignment))
        return
    print_heading(problem)
    _print_centers(assignment)
    summarise()


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(_plain(record), allow_nan=False))


def print_heading(problem: Problem) -> None:
    print_lines([f"{problem.paths[0]}: {problem.dataset.description}.", *problem.notes, ""])


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_evaluations(
    columns: "dict[str, bwca.Evaluation | None]", within: float | None, problem: Problem
) -> None:
    """Plans side by side. None stands for one that serves nobody."""

    def row(
        title: str, text: "Callable[[bwca.Evaluation], str]", otherwise: str = "-"
    ) -> list[str]:
        return [title, *(otherwise if plan is None else text(plan) for plan in columns.values())]

    rows = [["", *columns]] if len(columns) > 1 else []
    for name, title in _STATISTICS.items():
        rows.append(row(title, lambda plan, name=name: figure(getattr(plan, name))))  # type: ignore[misc]
    rows.append(row(f"farthest {problem.noun}", lambda p: str(problem.point_ids[p.worst_point])))
    if within is not None:
        rows.append(row(f"within {figure(within)}", lambda p: share(p.share_within or 0), "0%"))
    if any(plan is None or len(plan.unserved) for plan in columns.values()):
        rows.append(row(f"{problem.noun}s not reached", lambda p: f"{len(p.unserved):,}", "all"))
    print_table(rows, n_left=1)


def evaluation_record(evaluation: "bwca.Evaluation", ids: Ids) -> dict[str, Any]:
    names = (*_STATISTICS, "share_within", "worst_point")
    record = {name: getattr(evaluation, name) for name in names}
    record["worst_point_id"] = ids[evaluation.worst_point]
    record["unserved_ids"] = ids[evaluation.unserved]
    return record


def input_record(problem: Problem) -> dict[str, Any]:
    return {
        "metric": problem.dataset.metric,
        "columns": problem.dataset.columns,
        "notes": problem.notes,
        "n_points": len(problem.point_ids),
        "ids": problem.point_ids,
    }


def _record(assignment: Assignment) -> dict[str, Any]:
    problem, centers = assignment.problem, assignment.centers
    record = input_record(problem) | {
        "direction": problem.direction,
        "n_clusters": len(centers),
        "center_ids": centers.ids,
        "center_indices": centers.indices,
        "cluster_centers": centers.coordinates,
        "loads": assignment.loads,
        "unserved_ids": problem.point_ids[assignment.unserved],
        "labels": assignment.labels,
        "distances": assignment.reaches[:, 0],
    }
    if assignment.clusters.shape[1] > 1:
        record["assignments"] = assignment.clusters
    if centers.coordinates is None:
        del record["cluster_centers"]
    return record


def _plain(value: Any) -> Any:
    """Strict JSON has no NumPy types, and null in place of infinity."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        value = np.where(np.isfinite(value), value, np.array(None))
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_centers(assignment: Assignment) -> None:
    problem, centers = assignment.problem, assignment.centers
    k = len(centers)
    counted = assignment.labels >= 0
    if problem.weights is not None:
        counted &= problem.weights > 0
    farthest = np.zeros(k)
    np.maximum.at(farthest, assignment.clusters[counted], assignment.reaches[counted])

    shown = range(min(k, _CENTERS_SHOWN))
    columns = [["cluster", *map(str, shown)], ["center", *(str(centers.ids[c]) for c in shown)]]
    if (names := _place_names(problem, centers)) is not None:
        columns.append(["name", *names[: len(shown)]])
    if assignment.n_fixed:
        columns.append(["", *("fixed" if c < assignment.n_fixed else "new" for c in shown)])
    n_left = len(columns)
    if centers.coordinates is not None and 0 < len(problem.dataset.columns) <= _COORDINATES_SHOWN:
        for name, axis in zip(problem.dataset.columns, centers.coordinates.T, strict=True):
            columns.append([name, *(figure(axis[c], digits=7) for c in shown)])
    columns.append(["load", *(figure(assignment.loads[c]) for c in shown)])
    columns.append(["farthest", *(figure(farthest[c]) for c in shown)])
    print_table(list(zip(*columns, strict=True)), n_left)
    if k > len(shown):
        print(f"{k - len(shown):,} more centers are in --json and --out.\n")


def _place_names(problem: Problem, centers: Sites) -> list[str] | None:
    """What a table of points calls the centers, if it has names as well as ids."""
    table = problem.reading.table
    if table is None or centers.coordinates is None:
        return None
    found = [column for column in table.search(("name",)) if column != problem.reading.id_column]
    if not found or (centers.indices < 0).all():
        return None
    names = table.text(found[0])
    return [names[index] if index >= 0 else "" for index in centers.indices]


def print_table(rows: Sequence[Sequence[str]], n_left: int) -> None:
    """Cells are never wrapped or cut, so that an id can be copied or searched for."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            set_cell_size(cell, width) if place < n_left else " " * (width - cell_len(cell)) + cell
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells))
    print()


def input_columns(problem: Problem, typed: bool) -> list[Column]:
    """A table of points keeps all its columns; other input gives an id and a weight.

    Cells stay as they were spelled, unless the output is `typed` and they were read as numbers.
    """
    table = problem.reading.table
    columns = []
    if table is not None and problem.dataset.columns and table.file.kind != "npy":
        for c in table.columns:
            name = table.names[c] or f"column{c + 1}"
            if typed and c in problem.reading.numbers and c not in table.types:
                columns.append(Column.of(name, problem.reading.numbers[c]))
            else:
                columns.append(Column(name, table.text(c), table.types.get(c, "VARCHAR")))
    if not columns or problem.reading.id_column is None:
        name = "row" if columns else "id"
        columns.insert(0, Column.of(name, problem.point_ids))
    if len(columns) == 1 and problem.weights is not None:
        columns.append(Column.of("weight", problem.weights))
    return columns


def _labelled_table(assignment: Assignment, typed: bool) -> list[Column]:
    served = assignment.labels >= 0
    center_ids = np.array([*map(str, assignment.centers.ids), ""], object)
    columns = input_columns(assignment.problem, typed)
    # The names of further replicas get their numbers when the table is written.
    for labels, distances in zip(assignment.clusters.T, assignment.reaches.T, strict=True):
        columns += [
            Column.of("cluster", labels),
            Column.of("center", center_ids[labels]),
            Column("distance", np.where(served, distances, np.array(None)), "DOUBLE"),
        ]
    return columns
