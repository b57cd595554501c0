"""What subcommands report alike about their input, and about points served from centers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bwca
from bwca import _checks
from bwca._certificate import ROADS
from bwca._cli._parts import Parts
from bwca._cli._printing import print_clusters, print_lines, print_table
from bwca._cli._problem import Problem
from bwca._cli._site_table import SiteTable
from bwca._cli._sites import TRIP_COLUMNS, Sites
from bwca._cli._writing import Column, is_map, is_parquet, write_table
from bwca._figures import figure, share
from bwca._trips import Trips
from bwca.io import _maps
from bwca.io._dataset import Reading
from bwca.io._ids import Ids
from bwca.io._map_table import MapTable
from bwca.io._parquet import ParquetTable
from bwca.io._table import Floats, Indices
from bwca.io._wording import named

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
    distances: Floats  # Likewise.
    loads: NDArray[np.float64]
    roles: Sequence[str] | None = None  # Of each center, such as "fixed".
    site_table: SiteTable | None = None  # With a row for each center.
    parts: Parts | None = None  # If points may be split.

    @property
    def labels(self) -> Indices:
        return self.clusters[:, 0]

    @property
    def unserved(self) -> NDArray[np.bool_]:
        return (self.labels < 0) & self.problem.has_weight

    @property
    def fullness(self) -> NDArray[np.float64] | None:
        """Each load as a share of the capacity. A site without any room is full."""
        if self.site_table is None or (capacity := self.site_table.capacity) is None:
            return None
        shares = np.divide(self.loads, capacity, out=np.ones(len(capacity)), where=capacity > 0)
        return np.asarray(shares.round(12))

    def trips(self) -> tuple[Floats, Floats]:
        """Each center's mean distance by weight, and its largest; NaN if it serves nobody."""
        trips = Trips.whole(self.clusters, self.distances) if self.parts is None else self.parts
        weights = _checks.weights(self.problem.weights, len(self.clusters))
        return trips[trips.clusters >= 0].by_center(weights, len(self.centers))

    def unserved_remark(self) -> Iterator[str]:
        problem, unserved = self.problem, self.unserved
        if unserved.any():
            weight = ""
            if problem.weights is not None:
                weight = f", of weight {figure(problem.weights[unserved].sum())}"
            yield f"Not served: {named(problem.noun, problem.point_ids[unserved])}{weight}."

    def record(self) -> dict[str, Any]:
        problem, centers = self.problem, self.centers
        record = input_record(problem) | {
            "direction": problem.direction,
            "n_clusters": len(centers),
            "center_ids": centers.ids,
            "center_indices": centers.indices,
            "cluster_centers": centers.coordinates,
            "loads": self.loads,
            "unserved_ids": problem.point_ids[self.unserved],
            "labels": self.labels,
            "distances": self.distances[:, 0],
        }
        if self.clusters.shape[1] > 1:
            record["assignments"] = self.clusters
        if self.parts is not None:
            record["split"] = self.parts.record(problem.point_ids, centers.ids)
        if centers.coordinates is None:
            del record["cluster_centers"]
        return record

    def print_centers(self) -> None:
        """Under the heading, which describes the input."""
        problem, centers = self.problem, self.centers
        k, farthest = len(centers), np.nan_to_num(self.trips()[1])
        columns: list[tuple[str, Iterable[object]]] = [("center", centers.ids)]
        table = self.site_table
        if any(names := site_names(problem, centers, table)):
            columns.append(("name", names))
        if self.roles is not None:
            columns.append(("", self.roles))
        n_left = len(columns)
        if centers.coordinates is not None:
            columns += coordinate_columns(problem.dataset.columns, centers.coordinates)
        if table is not None and table.opening_cost is not None:
            columns.append(("opening cost", map(figure, table.opening_cost)))
        columns.append(("load", map(figure, self.loads)))
        if table is not None and table.capacity is not None and self.fullness is not None:
            columns.append(("capacity", map(figure, table.capacity)))
            columns.append(("full", map(share, self.fullness)))
        columns.append((problem.in_unit("farthest"), map(figure, farthest)))
        print_heading(problem)
        print_clusters(k, columns, n_left)

    def write(self, out: Path | None, more: Iterable[Column] = ()) -> None:
        """The table of --out, if there is one to write, with `more` columns at its end."""
        if out is None:
            return
        center_ids = np.array([*map(str, self.centers.ids), None], object)
        columns = input_columns(self.problem, out)
        clusters, reaches, more = self.clusters.T, self.distances.T, list(more)
        if (parts := self.parts) is not None:
            clusters, reaches = parts.clusters[np.newaxis], parts.distances[np.newaxis]
            columns, more = (
                [replace(own, values=own.values[parts.points]) for own in some]
                for some in (columns, more)
            )
            more.insert(0, Column.of("share", parts.shares))
        places, axes = self.centers.coordinates, self.problem.dataset.columns
        if places is not None and is_map(out, self.problem.reading):
            places, axes = _maps.in_degrees(places, self.problem.dataset) or (places, axes)
        is_elsewhere = any(sites.are_elsewhere for sites in self.problem.sites.values())
        # The names of further replicas get their numbers when the table is written.
        for labels, distances in zip(clusters, reaches, strict=True):
            served = labels >= 0
            columns += [
                Column.of("cluster", labels),
                Column.of("center", center_ids[labels]),
                Column.with_gaps("distance", distances, served),
            ]
            if is_elsewhere and places is not None:  # Their ids alone could pass for the points'.
                columns += [
                    Column.with_gaps(f"center_{name}", places[labels, axis], served)
                    for axis, name in enumerate(axes)
                ]
        write_table(out, [*columns, *more])

    def write_sites(self, out: Path | None, are_new: bool) -> None:
        """The table of --out-sites, if there is one to write. Any `roles` say which are new."""
        if out is None:
            return
        problem, centers, table = self.problem, self.centers, self.site_table
        ids = np.array(list(map(str, centers.ids)), object)
        names = np.array(site_names(problem, centers, table), object)
        columns = [Column("id", ids, True), Column("name", np.where(names == "", ids, names), True)]
        if (places := centers.coordinates) is not None:
            columns += map(Column.of, problem.dataset.columns, places.T)
        roles = self.roles or ["new" if are_new else "fixed"] * len(centers)
        figures = {"load": self.loads} | dict(zip(TRIP_COLUMNS, self.trips(), strict=True))
        columns += [Column.with_gaps(name, own, ~np.isnan(own)) for name, own in figures.items()]
        columns.append(Column("new", np.array(roles) == "new"))
        columns.append(Column.of("cluster", np.arange(len(centers))))
        for name in ("opening_cost", "capacity"):
            if (values := getattr(table, name, None)) is not None:
                columns.append(Column.with_gaps(name, values, np.isfinite(values)))
        if places is not None and is_map(out) | (is_parquet(out) & problem.reading.uses_geometry):
            columns.append(Column.of_points(places, problem.dataset))
        write_table(out, columns)


def heading(problem: Problem) -> list[str]:
    return [f"{problem.paths[0]}: {problem.dataset.description}.", *problem.notes]


def print_heading(problem: Problem) -> None:
    print_lines([*heading(problem), ""])


def print_evaluations(
    columns: "dict[str, bwca.Evaluation | None]", within: float | None, problem: Problem
) -> None:
    """Plans side by side. None stands for one that serves nobody."""

    def row(title: str, text: Callable[[Any], str], otherwise: str = "-") -> list[str]:
        return [title, *(otherwise if plan is None else text(plan) for plan in columns.values())]

    rows = [["", *columns]] if len(columns) > 1 else []
    for name, title in _STATISTICS.items():
        cells = (figure(getattr(p, name)) if p else "-" for p in columns.values())
        is_length = name != "total" or problem.weights is None
        rows.append([problem.in_unit(title) if is_length else title, *cells])
    rows.append(row(f"farthest {problem.noun}", lambda p: str(problem.point_ids[p.worst_point])))
    if within is not None:
        title = f"within {problem.length(within)}"
        rows.append(row(title, lambda p: share(p.share_within or 0), "0%"))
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
    on_roads = {}
    if (roads := problem.roads) is not None:
        on_roads = {"metric": ROADS, "mode": roads.mode, "unit": roads.unit}
    return {
        "metric": problem.dataset.metric,
        **on_roads,
        **({} if problem.snapping is None else {"snapping": problem.snapping}),
        "columns": problem.dataset.columns,
        "notes": problem.notes,
        "joins": problem.joins,
        "n_points": len(problem.point_ids),
        "ids": problem.point_ids,
    }


def coordinate_columns(names: Sequence[str], places: Floats) -> list[tuple[str, Iterable[object]]]:
    """For `print_clusters`; none if there are many."""
    if len(names) > _COORDINATES_SHOWN:
        return []
    cell = partial(figure, digits=7)
    return [(name, map(cell, places[:, axis])) for axis, name in enumerate(names)]


def site_names(problem: Problem, centers: Sites, own: SiteTable | None) -> list[str]:
    """From their `own` table, or else from the file that listed them, or a table of points."""
    if own is not None:
        return list(own.names)
    lists = [sites.names for sites in problem.sites.values() if sites.names]
    names = _names_in_input(problem, centers)
    for at, key in enumerate(centers.keys if lists else ()):
        listed = next((known[key] for known in lists if known.get(key)), key[0])
        names[at] = names[at] if listed == key[0] else str(listed)
    return names


def _names_in_input(problem: Problem, centers: Sites) -> list[str]:
    table = problem.reading.table
    if table is None or not problem.dataset.has_coordinates:
        return [""] * len(centers)
    found = [column for column in table.search(("name",)) if column != problem.reading.id_column]
    if not found or (centers.indices < 0).all():
        return [""] * len(centers)
    names = table.text(found[0])
    return [names[index] if index >= 0 else "" for index in centers.indices]


def input_columns(problem: Problem, out: Path) -> list[Column]:
    """A table of points keeps all its columns; other input gives an id and a weight.

    Unless `out` is text, stored types are kept, and text that was read as numbers becomes numbers.
    A map gets the input's geometry or else points, and text the point that stood for a geometry.
    """
    reading, dataset = problem.reading, problem.dataset
    table, typed = reading.table, is_parquet(out) or is_map(out)
    columns = []
    if table is not None and problem.dataset.columns and table.file.kind != "npy":
        numbers, rows = problem.reading.numbers if typed else {}, np.arange(table.n_rows)
        for c in table.columns:
            if isinstance(table, MapTable) and c == table.geometry:
                columns += _geometry_columns(reading, table, out)
            elif typed and isinstance(table, ParquetTable):
                columns.append(Column(table.stored.field(c).name, rows, True, (table, c)))
            else:
                values = numbers[c] if c in numbers else table.spelled(c)
                columns.append(Column(table.names[c] or f"column{c + 1}", values, True))
    if not columns or problem.reading.id_column is None:
        name = "row" if columns else "id"
        columns.insert(0, Column.of(name, problem.point_ids))
    if len(columns) == 1 and problem.weights is not None:
        columns.append(Column.of("weight", problem.weights))
    if is_map(out) and not (isinstance(table, MapTable) and dataset.columns):
        columns.append(Column.of_points(dataset.data, dataset))
    return columns


def _geometry_columns(reading: Reading, table: MapTable, out: Path) -> list[Column]:
    column, dataset = table.geometry, reading.dataset
    name = table.stored.field(column).name
    if is_parquet(out) and table.file.kind == "parquet":
        return [Column(name, np.arange(table.n_rows), True, (table, column))]
    if is_map(out, reading):
        return [Column(name, table.shapes, True, is_geometry=True, crs=table.crs)]
    if reading.uses_geometry:
        return list(map(Column.of, dataset.columns, dataset.data.T))
    return [Column(name, table.spelled(column), True)]
