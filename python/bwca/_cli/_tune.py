"""`bwca tune`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

import bwca
from bwca._cli._messages import flag_of, naming_instances
from bwca._cli._options import Jobs, Json, Labels, Layout, Plot, Source, panel, written_file
from bwca._errors import InputError

_HELD_OUT_SAMPLES = 100

_goal = panel("Goal")
_sample = panel("Instances from one table")


@dataclass(frozen=True)
class Aim:
    method: Annotated[
        str | None,
        _goal(
            "minmax_mix (default), minmax_power, power_mean, ward_power (default with "
            "--learn-metric), or auto for the best of those and the classic methods.",
            metavar="NAME",
        ),
    ] = None
    learn_metric: Annotated[
        bool, _goal("Also learn the distance, from --labels.", "--learn-metric")
    ] = False
    new_classes: Annotated[
        bool | None,
        _goal(
            "Whether the problems to come have other classes. From one table, --new-classes also "
            "draws the held-out instances from half of its classes.",
            "--new-classes/--no-new-classes",
        ),
    ] = None
    k: Annotated[
        int | None,
        _goal("Clusters in an instance; by default its classes.", "-k", "--clusters", metavar="N"),
    ] = None
    pruning: Annotated[
        str, _goal("How trees are cut: median, center, means, phi or labels.", metavar="NAME")
    ] = "median"
    power: Annotated[float | None, _goal("For median and phi; 1 by default.", metavar="P")] = None
    loss: Annotated[
        str | None, _goal("For --labels: hamming (default) or majority.", metavar="NAME")
    ] = None
    held_out: Annotated[
        int | None,
        _goal(
            "Instances that only score the choice: the last N files (by default all are "
            f"cross-validated), or N more samples ({_HELD_OUT_SAMPLES} by default).",
            metavar="N",
        ),
    ] = None
    tolerance: Annotated[
        float | None,
        _goal("How closely power_mean places a breakpoint; 1e-6 by default.", metavar="T"),
    ] = None
    max_trees: Annotated[
        int | None,
        _goal("The work limit of power_mean on each instance; 4000 by default.", metavar="N"),
    ] = None

    def settings(self, has_labels: bool) -> dict[str, Any]:
        """The given options, as arguments of `tune_linkage`. One without effect is refused."""
        searches = self.method in ("power_mean", "auto"), "--method power_mean or auto"
        needs = {
            "power": (self.pruning in ("median", "phi"), "--pruning median or phi"),
            "loss": (has_labels, "--labels"),
            "tolerance": searches,
            "max_trees": searches,
        }
        given = {name: getattr(self, name) for name in needs if getattr(self, name) is not None}
        for name in given:
            if not needs[name][0]:
                raise InputError(f"{flag_of(name)} goes with {needs[name][1]}")
        return given


@dataclass(frozen=True)
class Sampling:
    instances: Annotated[int | None, _sample("How many to draw; 100 by default.", metavar="N")] = (
        None
    )
    points: Annotated[int | None, _sample("Points in each; 200 by default.", metavar="N")] = None
    classes: Annotated[int | None, _sample("Classes in each; 5 by default.", metavar="N")] = None
    seed: Annotated[
        int | None, _sample("The same seed draws the same instances; 0 by default.", metavar="N")
    ] = None

    @property
    def sizes(self) -> dict[str, Any]:
        """Those that were given, as arguments of `sample_instances`."""
        sizes = {"n_instances": self.instances, "n_points": self.points, "n_classes": self.classes}
        return {name: size for name, size in sizes.items() if size is not None}


def tune(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="One file for each instance, or one labelled table to sample."
        ),
    ],
    aim: Aim,
    sampling: Sampling,
    layout: Layout,
    labels: Labels = None,
    json: Json = False,
    save: Annotated[Path | None, written_file("Write the linkage, for bwca tree --tuned.")] = None,
    plot: Plot = None,
    jobs: Jobs = None,
) -> None:
    """Learn from examples which linkage clusters them best."""
    from bwca._cli._columns import in_columns, names_of
    from bwca._cli._printing import print_json, print_lines
    from bwca._cli._problem import load_points
    from bwca._cli._tune_report import print_tuning, tuning_record
    from bwca._cli._writing import check_targets, write_picture, write_whole

    if labels is None and aim.k is None:
        raise InputError("give the classes with --labels, or -k to tune on the clustering cost")
    is_sampled = len(paths) == 1 and labels is not None
    if (sampling.sizes or sampling.seed is not None) and not is_sampled:
        raise InputError(
            "--seed, --instances, --points and --classes are for one table with --labels"
        )
    if aim.new_classes is not None and not (aim.learn_metric or (aim.new_classes and is_sampled)):
        raise InputError("--new-classes and --no-new-classes go with --learn-metric")
    settings = aim.settings(labels is not None)
    sources = [Source(path=path, **vars(layout)) for path in paths]
    problems = [load_points(source, labels, only_distances=True) for source in sources]
    first, held_out = problems[0], aim.held_out
    for problem in problems[1:]:
        if len(problem.paths) > 1:
            raise InputError("with several files, --labels must name a column of each")
        if problem.dataset.metric != first.dataset.metric:
            raise InputError(f"{first.paths[0]} and {problem.paths[0]} have different metrics")
    check_targets(
        {"--save": save, "--plot": plot}, [path for problem in problems for path in problem.paths]
    )

    columns = names_of(first) if aim.learn_metric else ()
    instances = [in_columns(problem, columns, str(paths[0])) for problem in problems]
    labelings: Any = None if labels is None else [problem.classes for problem in problems]
    notes = [f"{paths[0]}: {first.dataset.description}.", *first.notes]
    notes += [
        f"{p.paths[0]}: {note}" for p in problems[1:] for note in p.notes if note not in notes
    ]
    with naming_instances([] if is_sampled else paths, held_out or 0):
        if is_sampled:
            held_out = _HELD_OUT_SAMPLES if held_out is None else held_out
            instances, labelings = bwca.datasets.sample_instances(
                instances[0],
                labelings[0],
                n_held_out=held_out,
                new_classes=bool(aim.new_classes and held_out),
                metric=first.dataset.metric,
                random_state=sampling.seed or 0,
                **sampling.sizes,
            )
        tuning = bwca.tune_linkage(
            instances,
            labelings,
            aim.method,
            metric=first.dataset.metric,
            n_clusters=aim.k,
            pruning=aim.pruning,
            held_out=held_out,
            learn_metric=aim.learn_metric,
            new_classes=aim.new_classes if aim.learn_metric else None,
            n_jobs=jobs,
            verbose=sys.stderr.isatty(),
            **settings,
        )
    if tuning.distance is not None and columns:
        tuning = replace(tuning, distance=replace(tuning.distance, columns=columns))
    if save is not None:
        write_whole(save, tuning.save)
    if plot is not None:
        write_picture(plot, bwca.plot.loss_curve, tuning)
    counts = {"n_trained": len(instances) - (held_out or 0), "n_held_out": held_out or 0}
    if json:
        print_json(tuning_record(tuning) | counts | {"notes": notes, "joins": first.joins})
    else:
        print_lines([*notes, ""])
        print_tuning(tuning, is_share=labels is not None, saved=save, **counts)
