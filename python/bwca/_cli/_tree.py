"""`bwca tree`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import bwca
from bwca._cli._options import Jobs, Labels, Output, Plot, Source, panel, written_file
from bwca._errors import InputError

if TYPE_CHECKING:
    from bwca._cli._problem import Problem

_tree = panel("Tree")
_cut = panel("Clusters")


@dataclass(frozen=True)
class Shape:
    method: Annotated[
        str | None,
        _tree(
            "single, complete, average (default), weighted, ward, centroid or median; or with "
            "--alpha, minmax_mix, minmax_power, power_mean or ward_power.",
            metavar="NAME",
        ),
    ] = None
    alpha: Annotated[float | None, _tree("The parameter of a family.", metavar="A")] = None
    tuned: Annotated[
        Path | None,
        _tree("The method, distance and cut that bwca tune --save wrote.", metavar="FILE"),
    ] = None
    neighbors: Annotated[
        int | None,
        _tree("Merge only along the links to each point's N nearest: another tree.", metavar="N"),
    ] = None
    connectivity: Annotated[
        Path | None,
        _tree("Merge only along these links: pairs of ids, or a SciPy .npz.", metavar="FILE"),
    ] = None
    k: Annotated[
        int | None, _cut("Cut the tree into this many clusters.", "-k", "--clusters", metavar="N")
    ] = None
    objective: Annotated[
        str | None,
        _cut(
            "What the cut makes small: median (default), center, means or phi; or with --labels, "
            "hamming or majority. Along links, the default for Euclidean points is means.",
            metavar="NAME",
        ),
    ] = None
    power: Annotated[float | None, _cut("For median and phi.", metavar="P")] = None


def tree(
    shape: Shape,
    source: Source,
    output: Output,
    labels: Labels = None,
    merges: Annotated[Path | None, written_file("Write the tree as a linkage matrix.")] = None,
    plot: Plot = None,
    jobs: Jobs = None,
) -> None:
    """Build a hierarchy of clusters, and cut it where that costs least."""
    from bwca._cli._problem import load_points
    from bwca._cli._tree_report import TreeReport
    from bwca._cli._writing import check_targets
    from bwca._hierarchy.saved import load_parameters
    from bwca._metrics import resolved

    _check_cut(shape, labels, output)
    distance = None
    if shape.tuned is not None:
        saved = load_parameters(shape.tuned)
        if resolved(source.metric) not in (None, saved["metric"]):
            raise InputError(f"{shape.tuned} is for --metric {saved['metric']}")
        shape, distance = _with_saved(shape, saved, labels), saved["distance"]
        # Files that state their kind need no metric, and some refuse one.
        if saved["metric"] != "euclidean" and source.roads is None:
            source = replace(source, metric=saved["metric"])
    problem = load_points(source, labels, only_distances=True)
    targets = {"--out": output.out, "--merges": merges, "--plot": plot}
    check_targets(
        targets, [*problem.paths, *filter(None, [shape.tuned, shape.connectivity])], problem.reading
    )

    data, metric, verbose = problem.dataset.data, problem.metric, sys.stderr.isatty()
    if distance is not None:
        from bwca._cli._columns import in_columns

        data = distance.under(metric, in_columns(problem, distance.columns, str(shape.tuned)))
    links = None if shape.connectivity is None else _read_links(shape.connectivity, problem)
    is_full = links is None and shape.neighbors is None
    # Of the objectives, only means takes less than n² time.
    has_means = metric == "euclidean" and problem.dataset.has_coordinates
    usual = "means" if has_means and not is_full else "median"
    method = shape.method or "average"
    objective = shape.objective or ("hamming" if labels else "median" if shape.power else usual)
    pruning = None
    with problem.in_users_terms():
        Z = bwca.linkage(
            data,
            method,
            metric,
            alpha=shape.alpha,
            connectivity=links,
            n_neighbors=shape.neighbors,
            n_jobs=jobs,
            verbose=verbose,
        )
        if shape.k is not None:
            pruning = bwca.prune(
                Z,
                shape.k,
                data,
                objective=objective,
                power=1 if shape.power is None else shape.power,
                metric=metric,
                labels=problem.classes,
                details=True,
                n_jobs=jobs,
                verbose=verbose,
            )
    notes = [f"Distances are those learned in {shape.tuned}."] * (distance is not None)
    notes += ["Clusters merge only along links, so this is not the full tree."] * (not is_full)
    problem = replace(problem, notes=[*problem.notes, *notes])
    if distance is not None and pruning is not None and pruning.centroids is not None:
        from bwca._hierarchy.distance import centroids_of

        pruning = replace(pruning, centroids=centroids_of(problem.dataset.data, pruning.labels))
    TreeReport(problem, method, shape.alpha, Z, objective, pruning).give(output, merges, plot)


def _check_cut(shape: Shape, labels: str | None, output: Output) -> None:
    from bwca._hierarchy.inputs import LABEL_OBJECTIVES, OBJECTIVES

    for_the_cut = {"--objective": shape.objective, "--power": shape.power, "--labels": labels}
    for flag, value in (for_the_cut | {"--out": output.out}).items():
        if shape.k is None and value is not None:
            raise InputError(f"{flag} needs a number of clusters, -k")
    objective = shape.objective or ("median" if labels is None else "hamming")
    if objective not in OBJECTIVES:
        raise InputError(f"--objective must be one of {', '.join(OBJECTIVES)}, not {objective}")
    if (objective in LABEL_OBJECTIVES) != (labels is not None):
        raise InputError("--labels goes with --objective hamming or majority, and they need it")
    if shape.power is not None and objective not in ("median", "phi"):
        raise InputError("--power goes with --objective median or phi")


def _with_saved(shape: Shape, saved: dict[str, Any], labels: str | None) -> Shape:
    """Flags come first. The saved cut is used if it has the labels that it needs, and no others."""
    from bwca._hierarchy.inputs import LABEL_OBJECTIVES

    if shape.method is None:
        alpha = saved["alpha"] if shape.alpha is None else shape.alpha
        shape = replace(shape, method=saved["method"], alpha=alpha)
    fits = (saved["objective"] in LABEL_OBJECTIVES) == (labels is not None)
    if fits and shape.objective is None and shape.power is None:
        shape = replace(shape, objective=saved["objective"], power=saved["power"])
    return shape


def _read_links(path: Path, problem: "Problem") -> Any:
    """A SciPy array goes by position, and an edge list by the input's ids."""
    import numpy as np
    from scipy.sparse import coo_array

    from bwca.io._ids import locate
    from bwca.io._link_roles import NO_COST
    from bwca.io._wording import named

    is_array = path.suffix.lower() == ".npz"
    graph = bwca.io.read(path, metric="graph", cost=None if is_array else NO_COST)
    links = graph.data.tocoo()
    if is_array:
        return links
    rows = locate(problem.point_ids, graph.ids)
    if (rows < 0).any():
        strangers = named("id", graph.ids[rows < 0])
        raise InputError(f"--connectivity: {path} has {strangers}, which the input does not")
    ends = rows[links.row], rows[links.col]
    return coo_array((np.ones(links.nnz, bool), ends), shape=(len(problem.point_ids),) * 2)
