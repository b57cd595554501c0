"""Running a protocol on an engine, and its result as a fitted estimator."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bwca import _checks, _core
from bwca._run import progress, seed_from
from bwca._sources import POINT_METRICS, check_column_order
from bwca.distributed._engines import start
from bwca.distributed._goal import Count, Goal, copy_of, take_census
from bwca.distributed._network import Network
from bwca.distributed._refine import Centers


@dataclass(frozen=True)
class Job:
    """What a protocol starts from. The model has a whole number as its seed."""

    model: Any
    goal: Goal
    network: Network
    counts: list[Count]

    @property
    def n_fixed(self) -> int:
        return 0 if self.model.fixed_centers is None else len(self.model.fixed_centers)


@dataclass(frozen=True)
class Found:
    centers: Centers
    outcomes: list[Any]
    """The replies of the round that labelled the points."""
    lower_bound: float | None
    extras: Mapping[str, Any]


def _start_job(estimator: Any, network: Network) -> Job:
    if not hasattr(estimator, "_divisible") or estimator.get_params().get("radius") is not None:
        raise TypeError("the estimator must be a KCenter with n_clusters, a KMedian or a KMeans")
    model = copy_of(estimator, random_state=seed_from(estimator.random_state), verbose=False)
    metric = _checks.choice("metric", model.metric, POINT_METRICS)
    _checks.choice("method", getattr(model, "method", "auto"), ("auto", "exact", "greedy", "swap"))
    if model._max_distance < math.inf:
        raise ValueError("a distributed fit does not take max_distance")
    goal = Goal(metric, model._power, _checks.number("n_outliers", model.n_outliers), model.n_jobs)
    n_fixed = 0 if model.fixed_centers is None else len(model.fixed_centers)
    k = _checks.count("n_clusters", model.n_clusters)
    counts = take_census(network, goal, k - n_fixed)
    check_column_order("fixed_centers", model.fixed_centers, _columns(counts))
    return Job(model, goal, network, counts)


def _columns(counts: Iterable[Count]) -> tuple[str, ...]:
    return next((count.columns for count in counts if count.columns), ())


def _attributes(job: Job, found: Found) -> dict[str, Any]:
    cost = job.goal.total([outcome.cost for outcome in found.outcomes])
    bound = None if found.lower_bound is None else min(found.lower_bound, cost)
    gap = None if bound is None else (cost - bound) / cost if cost > 0 else 0.0
    sizes = np.array([count.n for count in job.counts])
    attributes = {
        "cluster_centers_": found.centers.places,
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
        attributes |= {"center_indices_": rows, "new_center_indices_": rows[job.n_fixed :]}
    if job.goal.power < math.inf:
        return attributes | {"inertia_": cost, "_n_features_out": len(found.centers.places)}
    site = int(np.argmax([outcome.farthest[0] for outcome in found.outcomes]))
    farthest = int(sizes[:site].sum()) + found.outcomes[site].farthest[1]
    return attributes | {"radius_": cost, "farthest_point_": farthest, "radii_": None}


def run_protocol(
    protocol: Callable[[Job], Found],
    estimator: Any,
    parts: Any,
    engine: Any,
    sample_weight: Any,
    read_options: Mapping[str, Any] | None,
) -> Any:
    metric = getattr(estimator, "metric", None)
    options = {"metric": metric if metric != "euclidean" else None, **(read_options or {})}
    sites = start(engine, parts, sample_weight, options)

    def coordinate() -> dict[str, Any]:
        with progress(getattr(estimator, "verbose", False)) as show:
            job = _start_job(estimator, Network(sites, show))
            return _attributes(job, protocol(job))

    attributes = sites.run(coordinate)
    model = copy_of(estimator)
    vars(model).update(attributes)
    clusters, distances = sites.labelling(model.site_sizes_.tolist(), model.n_replicas)
    model.assignments_, model.assignment_distances_ = clusters, distances
    model.labels_, model.distances_ = clusters[:, 0], distances[:, 0]
    return model
