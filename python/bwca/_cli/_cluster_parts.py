"""`bwca cluster` on many files, each of which is one part."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bwca
from bwca._cli._cluster_options import Goal, Spread
from bwca._cli._engines import dask_client, mpi_world, share_files
from bwca._cli._fit import count_centers, make_model
from bwca._cli._messages import flag_of
from bwca._cli._options import Input, Output
from bwca._cli._printing import print_clusters, print_json, print_lines
from bwca._cli._report import coordinate_columns
from bwca._cli._writing import Column, check_targets, write_table
from bwca._errors import InputError
from bwca._figures import figure
from bwca._metrics import resolved
from bwca._proof import of_cost
from bwca._sources import is_sparse
from bwca.distributed._mpi import meet
from bwca.io._dataset import Reading
from bwca.io._file import ReadError
from bwca.io._options import Options
from bwca.io._points import coordinates_beside, same_coordinates
from bwca.io._read import load
from bwca.io._wording import count, named

_Matcher = Callable[[list[Path]], Any]

_READ = ("columns", "id", "format", "header", "decimal", "encoding", "sheet", "crs")


def _read_options(given: Input) -> dict[str, Any]:
    for field in fields(given):
        is_taken = field.name in (*_READ, "path", "metric", "weight")
        if not is_taken and getattr(given, field.name) != field.default:
            raise InputError(f"{flag_of(field.name)} does not go with several files or an --engine")
    metric = {} if given.metric is None else {"metric": resolved(given.metric)}
    return {name: getattr(given, name) for name in _READ} | metric


def _fixed_centers(path: Path, parts: list[Path], given: Input) -> tuple[Any, _Matcher | None]:
    """Their coordinates, in the order of the parts' columns.

    If no part is on this machine they keep their own order, and come with a function that matches
    them where one is.
    """
    options = Options.among({"metric": "euclidean"} | _read_options(given))
    fixed = load(path, options)
    match = partial(_matched, fixed, replace(options, weight=given.weight))
    return (fixed.dataset.data, match) if (found := match(parts)) is None else (found, None)


def _matched(fixed: Reading, options: Options, parts: list[Path]) -> Any:
    """None if no part can be read here."""
    for part in filter(Path.exists, parts):
        try:
            points = load(part, options)
        except ReadError:  # Its site reports what is wrong with a part.
            continue
        if fixed.table is not None and (axes := same_coordinates(fixed.table, points)):
            return coordinates_beside(fixed.table, axes, points.dataset)
        return fixed.dataset.data
    return None


def _first_match(found: Iterable[Any], otherwise: Any) -> Any:
    return next((centers for centers in found if centers is not None), otherwise)


def cluster_parts(
    goal: Goal, given: Input, spread: Spread, output: Output, jobs: int | None
) -> None:
    with mpi_world() if spread.engine == "mpi" else nullcontext() as comm:
        _cluster(goal, given, spread, output, jobs, comm)


def _cluster(
    goal: Goal, given: Input, spread: Spread, output: Output, jobs: int | None, comm: Any
) -> None:
    """Under MPI only rank 0 reads `--fixed` and writes, so those files need be nowhere else."""
    paths, engine = [given.path, *(spread.more or ())], spread.engine or "local"
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a file is listed twice")
    options: dict[str, Any] = {"sample_weight": given.weight, "read_options": _read_options(given)}
    fixed, match, is_written = None, None, output.out is not None
    if comm is None or comm.rank == 0:
        inputs = paths if goal.fixed is None else [*paths, Path(goal.fixed)]
        check_targets({"--out": output.out}, [path for path in inputs if path.exists()])
        if goal.fixed is not None:
            fixed, match = _fixed_centers(Path(goal.fixed), paths, given)
    if comm is not None:
        meet(comm)
        fixed, match, is_written = comm.bcast((fixed, match, is_written))
        if match is not None:
            own = match(paths)
            meet(comm)
            fixed = _first_match(comm.allgather(own), fixed)
    (k,) = count_centers(goal, 0 if fixed is None else len(fixed), None)
    model = make_model(goal, k, resolved(given.metric or "euclidean"), fixed, jobs)

    def fit(parts: list[Path], on: Any) -> tuple[Any, Any]:
        """The model, and the clusters and distances if they are to be written."""
        fitted = bwca.distributed.fit(model, parts, on, **options)
        kept = fitted.assignments_, fitted.assignment_distances_
        return fitted, tuple(map(np.asarray, kept)) if is_written else None

    if engine == "dask":
        with dask_client(spread.scheduler, len(paths), jobs) as client:
            model.n_jobs = None  # Each worker has one core.
            parts = [path.absolute() for path in paths]
            if match is not None:
                # If no worker has joined yet, a task waits for one, as those of the fit would.
                found = client.run(match, parts).values() or [client.submit(match, parts).result()]
                model.fixed_centers = _first_match(found, fixed)
            fitted, labelling = fit(parts, client)
    elif engine == "mpi":
        shares = share_files(comm, paths)
        paths = [path for share in shares for path in share]
        fitted, labelling = fit(shares[comm.rank], comm)
        meet(comm)
        by_rank = comm.gather(labelling)
        if comm.rank > 0:
            return
        labelling = labelling and tuple(map(np.concatenate, zip(*by_rank, strict=True)))
    else:
        fitted, labelling = fit(paths, None)
    if output.out is not None:
        write_table(output.out, _labelled_table(paths, fitted.site_sizes_, *labelling))
    record = _record(fitted, paths, engine)
    print_json(record) if output.json else _summarise(fitted, record)


def _labelled_table(paths: list[Path], sizes: Any, clusters: Any, distances: Any) -> list[Column]:
    names = [str(path).encode(errors="backslashreplace").decode() for path in paths]
    columns = [
        Column.of("file", np.repeat(np.array(names, object), sizes)),
        Column.of("row", np.concatenate([np.arange(1, size + 1) for size in sizes])),
    ]
    for labels, reaches in zip(clusters.T, distances.T, strict=True):
        columns.append(Column.of("cluster", labels))
        columns.append(Column.with_gaps("distance", reaches, labels >= 0))
    return columns


def _notes(site_notes: list[tuple[str, ...]], paths: list[Path]) -> list[str]:
    """Each note once, with the files that it is about."""
    files: dict[str, list[str]] = {}
    for notes, path in zip(site_notes, paths, strict=True):
        for note in notes:
            files.setdefault(note, []).append(str(path))
    return [
        f"{'Every file' if len(names) == len(paths) else named('File', names)}: {note}"
        for note, names in files.items()
    ]


def _record(model: Any, paths: list[Path], engine: str) -> dict[str, Any]:
    names = "cost", "lower_bound", "gap", "optimal", "n_clusters", "cluster_centers", "loads"
    record = {name: getattr(model, f"{name}_") for name in (*names, "columns", "site_sizes")}
    record |= {"engine": engine, "metric": model.metric, "files": list(map(str, paths))}
    if is_sparse(model.cluster_centers_):  # Their rows say where they are.
        del record["cluster_centers"]
    record["notes"] = _notes(model.site_notes_, paths)
    record["n_points"] = model.site_sizes_.sum()
    if hasattr(model, "center_indices_"):
        starts = np.cumsum([0, *model.site_sizes_])
        sites = np.searchsorted(starts, model.center_indices_, "right") - 1
        record["center_indices"] = model.center_indices_
        record["center_ids"] = [
            "fixed" if row < 0 else f"{paths[site]}#{row - starts[site] + 1}"
            for row, site in zip(model.center_indices_, sites, strict=True)
        ]
    messages = ("bytes", "rounds", "bytes_per_site", "rounds_per_site", "bytes_per_round")
    record["communication"] = {name: getattr(model.communication_, name) for name in messages}
    return record


def _summarise(model: Any, record: dict[str, Any]) -> None:
    columns, k = record["columns"], model.n_clusters_
    size = f"{count(record['n_points'], 'point')} in {count(len(record['files']), 'file')}"
    used = named("column", columns, limit=12) if columns else count(model.n_features_in_, "column")
    heading = f"{size}; {model.metric} distance on {used}."
    print_lines([heading, *record["notes"], ""])
    ids = record.get("center_ids", [f"mean {j}" for j in range(k)])
    places = coordinate_columns(columns, model.cluster_centers_)
    print_clusters(k, [("center", ids), *places, ("load", map(figure, model.loads_))], n_left=1)
    talk = model.communication_
    print_lines(
        [
            f"With {count(k, 'center')}, the cost over all files is {figure(model.cost_)}.",
            "No bound was proved." if model.lower_bound_ is None else of_cost(model).brief,
            f"Communication took {talk.bytes:,} bytes in {count(talk.rounds, 'round')}.",
        ]
    )
