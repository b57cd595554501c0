"""The input of a subcommand, with the weights and sites that its flags point to."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bwca
from bwca._cli._messages import in_users_terms
from bwca._cli._options import Input, Source
from bwca._cli._printing import working
from bwca._cli._side_files import SideFiles, Sites, Spec
from bwca.io._dataset import Dataset, Reading
from bwca.io._delimited import read_table
from bwca.io._file import File, ReadError
from bwca.io._ids import Ids, locate, unique_ids
from bwca.io._points import geographic_columns
from bwca.io._read import Options, load
from bwca.io._wording import count, listing, named


@dataclass(frozen=True)
class Problem:
    reading: Reading
    direction: str
    point_ids: Ids
    site_ids: Ids
    weights: NDArray[np.float64] | None
    sites: dict[str, Sites]  # By the flag that gave them.
    paths: list[Path]  # Of every file that was read; the input is first.
    notes: list[str]
    classes: NDArray[Any] | None = None
    demand: NDArray[np.float64] | None = None

    @property
    def dataset(self) -> Dataset:
        return self.reading.dataset

    @property
    def noun(self) -> str:
        """What messages call a point."""
        if self.dataset.metric == "graph" or self.reading.table is None:
            return "node"
        if self.point_ids.dtype == object:
            return "point"
        return "row" if self.point_ids is self.dataset.ids else "column"

    @property
    def total_weight(self) -> float:
        return float(len(self.point_ids) if self.weights is None else self.weights.sum())

    def in_users_terms(self) -> AbstractContextManager[None]:
        return in_users_terms(self.noun, self.point_ids)

    def places(self, path: Path, given: Input) -> NDArray[np.floating]:
        """Where to draw each point, from a table of ids and two coordinates."""
        table = read_table(File(path, given.encoding), decimal=given.decimal)
        lon_lat = (geographic_columns(table) or [])[::-1]
        axes = lon_lat or table.search(("x",)) + table.search(("y",))
        if len(axes) != 2 or 0 in axes:
            raise table.file.error("it needs ids first, and columns x and y, or lat and lon")
        rows = locate(unique_ids(table, 0), self.point_ids)
        if (rows < 0).any():
            raise table.file.error(f"no place for {named(self.noun, self.point_ids[rows < 0])}")
        return table.numbers(axes)[rows]

    def evaluate(self, centers: Any, **options: Any) -> "bwca.Evaluation":
        return bwca.evaluate(
            self.dataset.data,
            centers,
            metric=self.dataset.metric,
            direction=self.direction,
            sample_weight=self.weights,
            **options,
        )


def load_problem(
    given: Input, site_flags: dict[str, str | None], labels: str | None = None
) -> Problem:
    """`site_flags` maps flags such as "--fixed" to their values."""
    with working(f"Reading {given.path}"):
        problem = _read_problem(given, site_flags, labels)
        return _largest_component(problem) if given.largest_component else problem


def _read_problem(given: Input, site_flags: dict[str, str | None], labels: str | None) -> Problem:
    flags = {"--weight": given.weight, "--demand": given.demand, "--labels": labels, **site_flags}
    specs = {flag: Spec.parse(flag, text) for flag, text in flags.items() if text is not None}
    reading = _read_input(given, {f: str(s.column) for f, s in specs.items() if s.path is None})
    dataset = reading.dataset
    notes = list(dataset.notes)

    direction = str(given.direction)
    if reading.site_of_row is not None and direction == "from_center":
        notes.append("A long table has one cost for each point and site, whatever the direction.")
        direction = "to_center"
    point_ids, site_ids = dataset.ids, dataset.ids if dataset.site_ids is None else dataset.site_ids
    if direction == "from_center":
        point_ids, site_ids = site_ids, point_ids

    side_files = SideFiles(given, reading, point_ids, site_ids, notes)
    amounts = {}
    for flag, title in (("--weight", "Weights"), ("--demand", "Demands")):
        if flag in specs:
            amounts[flag], origin = side_files.weights(specs[flag])
            notes.append(f"{title} from {origin}.")
    weights, demand = amounts.get("--weight"), amounts.get("--demand")
    sites = {flag: side_files.sites(specs[flag]) for flag in site_flags if flag in specs}
    notes += [f"{flag}: {count(len(s), 'site')} from {s.origin}." for flag, s in sites.items()]
    paths = [given.path, *(spec.path for spec in specs.values() if spec.path)]
    classes = side_files.classes(specs["--labels"]) if "--labels" in specs else None
    return Problem(
        reading, direction, point_ids, site_ids, weights, sites, paths, notes, classes, demand
    )


def load_points(source: Source, labels: str | None, *, only_distances: bool = False) -> Problem:
    """For subcommands that group or order the points, and place no centers among other sites.

    A file that restricts its routes is refused, unless the caller wants `only_distances`.
    """
    problem = load_problem(Input(**vars(source)), {}, labels)
    if (rules := problem.dataset.route_rules) and not only_distances:
        raise ValueError(
            f"{source.path} has {listing(rules)}, so a plain round trip would not solve its problem"
        )
    if not np.array_equal(problem.point_ids, problem.site_ids):
        raise ValueError(f"the rows and the columns of {source.path} must be the same points")
    return problem


def _read_input(given: Input, own_columns: dict[str, str]) -> Reading:
    """`own_columns` maps flags to the columns of the input that they name."""
    if own_columns and given.metric == "graph":
        flag, name = next(iter(own_columns.items()))
        raise ReadError(f"{flag} needs a file of nodes on a network, and there is no file {name}")
    values = {field.name: getattr(given, field.name) for field in fields(Options)}
    values["weight"] = own_columns.get("--weight")
    return load(given.path, Options(**values), list(own_columns.values()))


def _largest_component(problem: Problem) -> Problem:
    whole = problem.dataset
    if whole.metric != "graph":
        raise ValueError("--largest-component needs a network")
    part = whole.largest_component()
    kept = locate(whole.ids, part.ids)
    new_index = np.full(len(whole.ids), -1)
    new_index[kept] = np.arange(len(kept))
    notes = [*problem.notes, *part.notes[len(whole.notes) :]]

    weights = problem.weights
    if weights is not None:
        if lost := weights[new_index < 0].sum():
            notes.append(f"The nodes left out have a weight of {lost:,.10g}.")
        weights = weights[kept]
    sites = {}
    for flag, listed in problem.sites.items():
        indices = new_index[listed.indices]
        inside = indices >= 0
        if not inside.all():
            outside = (
                f"{flag} has {named('node', listed.ids[~inside])} outside the largest component"
            )
            if flag != "--candidates" or not inside.any():
                raise ValueError(outside)
            notes.append(f"{outside}.")
        sites[flag] = replace(listed, ids=listed.ids[inside], indices=indices[inside])
    return replace(
        problem,
        reading=Reading(part),
        point_ids=part.ids,
        site_ids=part.ids,
        weights=weights,
        sites=sites,
        notes=notes,
        classes=None if problem.classes is None else problem.classes[kept],
        demand=None if problem.demand is None else problem.demand[kept],
    )
