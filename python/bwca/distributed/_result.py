"""Running a protocol on an engine, and its result as a fitted estimator."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bwca import _checks, _core
from bwca._bare import KCenter, KMeans, KMedian
from bwca._errors import InputError, InputTypeError, mark
from bwca._labels import Labels, count_sites, is_longitude_first
from bwca._matching import Axis, Indices
from bwca._metrics import name_of, point_metrics, resolved
from bwca._run import progress, seed_from
from bwca._site_terms import refuse_site_options
from bwca._sources import dense, dense_centers, for_caller, is_sparse, stacked
from bwca._suspicion import trusted
from bwca.distributed._engines import start
from bwca.distributed._goal import (
    Count,
    Estimator,
    Floats,
    Goal,
    first_rows,
    rounding_of,
    take_census,
    weight_type,
)
from bwca.distributed._network import BadPartError, Network
from bwca.distributed._parts import Part

# The time to keep back for finishing, in rounds. Those under limits are more, and take longer.
_RESERVED_ROUNDS = 3
_RESERVED_ROUNDS_UNDER_LIMITS = 6


@dataclass(frozen=True)
class Job:
    """What a protocol starts from. The model has a whole number as its seed."""

    model: Estimator
    k: int
    goal: Goal
    network: Network
    counts: list[Count]
    deadline: float
    """By `time.perf_counter`, and infinite without a `time_limit`."""
    labels: Labels
    fixed_rows: Indices | None
    """Where the fixed centers were given as rows. The model has their coordinates."""

    @property
    def has_centroids(self) -> bool:
        return isinstance(self.model, KMeans)

    @property
    def n_fixed(self) -> int:
        return count_sites(self.model.fixed_centers)

    def spare_time(self) -> float:
        """The seconds left, less those of the rounds that finish the plan."""
        n_reserved = _RESERVED_ROUNDS_UNDER_LIMITS if self.model._is_limited else _RESERVED_ROUNDS
        return self.deadline - time.perf_counter() - n_reserved * self.network.last_seconds

    def copy_of(self, model: Estimator, share: float, **changes: Any) -> Any:
        """An unfitted one, whose fit may take this share of the spare time."""
        seconds = None if self.deadline == math.inf else max(0, share * self.spare_time())
        return _copy_of(model, time_limit=seconds, **changes)


@dataclass(frozen=True)
class Centers:
    places: Floats
    """They are sparse if the points are, since each round sends them to every part."""
    rows: Indices | None
    """Through all the parts, and -1 for a fixed one. None for centers that stand anywhere."""

    @classmethod
    def of(cls, fitted: Estimator, points: Floats, rows: Indices) -> "Centers":
        """From a fit to these points, whose candidates have these rows."""
        indices = None if isinstance(fitted, KMeans) else fitted.center_indices_
        found = None if indices is None else np.where(indices < 0, -1, rows[indices])
        return cls(
            stacked([points[:0], fitted.cluster_centers_], fitted.cluster_centers_.dtype), found
        )

    @classmethod
    def taken_from(cls, fitted: Estimator, points: Floats, rows: Indices) -> "Centers":
        """The same, and the fit lets go of dense centroids, which can dwarf sparse points."""
        centers = cls.of(fitted, points, rows)
        if isinstance(fitted, KMeans) and is_sparse(points):
            size, fitted.cluster_centers_ = fitted.cluster_centers_.nbytes, centers.places
            _core.means.release_freed_memory(size)  # The parts' threads would not reuse it.
        return centers


@dataclass(frozen=True)
class Found:
    centers: Centers
    outcomes: list[Any]
    """The replies of the round that labelled the points."""
    lower_bound: float | None
    extras: Mapping[str, Any]


def _copy_of(estimator: Estimator, **changes: Any) -> Any:
    """It shares the parameters' values. That takes a third of the time of a clone."""
    return type(estimator)(**estimator.get_params(deep=False) | changes)


def _start_job(estimator: Estimator, network: Network, index: Axis, started: float) -> Job:
    kinds = KCenter, KMedian, KMeans
    if not isinstance(estimator, kinds) or estimator.get_params().get("radius") is not None:
        raise InputTypeError(
            "the estimator must be a KCenter with n_clusters, a KMedian or a KMeans"
        )
    refuse_site_options(estimator, "a distributed fit", {})
    model = _copy_of(estimator, random_state=seed_from(estimator.random_state), verbose=False)
    metric = resolved(model.metric, model.metric_params)
    _checks.choice("metric", name_of(metric), point_metrics())
    method = getattr(model, "method", "auto")
    _checks.choice("method", method, ("auto", "exact", "greedy", "swap"))
    if model._is_limited and method not in ("auto", "exact"):
        raise InputError(
            mark(f'`method="{method}"` takes no size limits or replicas; use `method="auto"`')
        )
    if model._max_distance < math.inf:
        raise InputError(mark("a distributed fit does not take `max_distance`"))
    goal = Goal(metric, model._power, _checks.number("n_outliers", model.n_outliers), model.n_jobs)
    k = _checks.count("n_clusters", model.n_clusters)
    limit = math.inf if model.time_limit is None else _checks.number("time_limit", model.time_limit)
    counts = take_census(network, goal, k - count_sites(model.fixed_centers))
    labels = _labels(metric, counts, index)
    shape = sum(count.n for count in counts), max(count.width for count in counts)
    fixed, rows = labels.chosen_sites("fixed_centers", model.fixed_centers, shape), None
    if fixed is not None and fixed.ndim == 1 and len(fixed):
        rows, model.fixed_centers = fixed, _places_of(fixed, network, counts)
    else:
        model.fixed_centers = labels.sites_for_core(fixed)
    if isinstance(model, KMeans) and np.ndim(model.init) == 2:  # type: ignore[arg-type]
        model.set_params(init=labels.chosen_sites("init", model.init, shape))
    rounding = max(rounding_of(counts), _checks.rounding_of(model.n_outliers))
    goal = replace(goal, n_outliers=goal.n_outliers * (1 + rounding))
    # A summary would show the core too few points for this.
    n_weighted, weight = sum(c.n_weighted for c in counts), sum(c.weight for c in counts)
    _core.check_weights(n_weighted, weight, goal.outlier_budget)
    return Job(model, k, goal, network, counts, started + limit, labels, rows)


def _labels(metric: str, counts: list[Count], index: Axis) -> Labels:
    """A file is read with latitude first, and the parts have put their frames in that order."""
    columns = list(_columns(counts)) or None
    is_swapped = is_longitude_first(metric, _columns(count for count in counts if not count.name))
    for part, count in enumerate(counts):
        if is_swapped and count.n and not count.columns:
            raise BadPartError(part, "it has no names of columns, but others have longitude first")
    return Labels(metric, "to_center", index, index, columns, is_swapped)


def points_at(part: Part, rows: Indices) -> Floats:
    return part.points[rows]


def _places_of(rows: Indices, network: Network, counts: list[Count]) -> Any:
    if len(np.unique(rows)) < len(rows):
        raise InputError("fixed_centers lists a row twice")
    starts = first_rows(counts)
    owners = np.searchsorted(starts, rows, side="right") - 1
    replies = network.ask(points_at, [rows[owners == s] - first for s, first in enumerate(starts)])
    by_part = dense(stacked([reply for reply in replies if len(reply)]))
    return by_part[np.argsort(np.argsort(owners, kind="stable"))]


def _columns(counts: Iterable[Count]) -> tuple[str, ...]:
    return next((count.columns for count in counts if count.columns), ())


def _checked(bound: float, cost: float, job: Job, found: Found) -> float:
    """A cost that has lost its digits must not pass for optimal."""
    least_exact = sys.float_info.min * max(1, sum(count.weight for count in job.counts))
    if cost < least_exact and any(outcome.farthest[0] > 0 for outcome in found.outcomes):
        raise InputError("the cost underflows; use larger units")
    return _core.checked_bound(bound, cost)


def _attributes(job: Job, found: Found) -> dict[str, Any]:
    cost = job.goal.total([outcome.cost for outcome in found.outcomes])
    bound = None if found.lower_bound is None else _checked(found.lower_bound, cost, job, found)
    gap = None if bound is None else (cost - bound) / cost if cost > 0 else 0.0
    sizes = np.array([count.n for count in job.counts])
    places = found.centers.places
    places = dense_centers(places) if job.has_centroids else for_caller(places)
    attributes = {
        "cluster_centers_": job.labels.callers_coordinates(places),
        "n_clusters_": len(found.centers.places),
        "n_features_in_": found.centers.places.shape[1],
        "loads_": np.sum([outcome.loads for outcome in found.outcomes], axis=0),
        "cost_": cost,
        "lower_bound_": bound,
        "gap_": gap,
        "optimal_": gap is not None and gap <= _core.OPTIMAL_GAP,
        "site_sizes_": sizes,
        "site_notes_": [count.notes for count in job.counts],
        "columns_": _columns(job.counts),
        "communication_": job.network.communication(),
        **found.extras,
    }
    # `predict` checks a frame's columns against those of the frames, and takes arrays after files.
    names = _columns(count for count in job.counts if not count.name)
    if len(names) == attributes["n_features_in_"]:
        attributes["feature_names_in_"] = np.array(names, object)
    if (rows := found.centers.rows) is not None:
        if job.fixed_rows is not None:
            rows = np.r_[job.fixed_rows, rows[job.n_fixed :]]
        attributes |= {"center_indices_": rows, "new_center_indices_": rows[job.n_fixed :]}
    if job.goal.power < math.inf:
        return attributes | {"inertia_": cost}
    part = int(np.argmax([outcome.farthest[0] for outcome in found.outcomes]))
    farthest = int(sizes[:part].sum()) + found.outcomes[part].farthest[1]
    return attributes | {"radius_": cost, "farthest_point_": farthest, "radii_": None}


def run_protocol(
    protocol: Callable[[Job], Found],
    estimator: Estimator,
    parts: Any,
    engine: Any,
    sample_weight: Any,
    read_options: Mapping[str, Any] | None,
) -> Any:
    started = time.perf_counter()
    running = start(engine, parts, sample_weight, getattr(estimator, "metric", None), read_options)

    def coordinate() -> tuple[dict[str, Any], Labels, np.dtype[Any] | None]:
        with progress(getattr(estimator, "verbose", False)) as show, trusted():
            job = _start_job(estimator, Network(running, show), running.index, started)
            is_weighted = any(c.n and (c.weight, c.heaviest) != (c.n, 1) for c in job.counts)
            precision = weight_type(job.counts) if is_weighted else None
            return _attributes(job, protocol(job)), job.labels, precision

    attributes, labels, precision = running.run(coordinate)
    model = estimator._unfitted()
    vars(model).update(attributes)
    if not isinstance(model, KMeans):
        new = model.new_center_indices_
        shape = int(model.site_sizes_.sum()), model.n_features_in_
        fixed = labels.chosen_sites("fixed_centers", model.fixed_centers, shape)
        model._name_centers(
            None if fixed is None else labels.site_names(model.fixed_centers, fixed),
            labels.site_names(None, None, new),
        )
    weights = None if precision is None else running.weights(model.site_sizes_.tolist())
    model._remember(labels, sample_weight=None if weights is None else weights.astype(precision))
    model._weights_are_elsewhere = precision is not None and weights is None
    clusters, distances = running.labelling(model.site_sizes_.tolist(), model.n_replicas)
    model.assignments_, model.assignment_distances_ = clusters, distances
    model.labels_, model.distances_ = clusters[:, 0], distances[:, 0]
    return model
