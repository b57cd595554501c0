"""The parts send weighted summaries, the coordinator solves, and the parts label their points."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from bwca import _checks
from bwca._bare import KMeans
from bwca._errors import UndecidedError
from bwca.distributed._allocation import make_plan
from bwca.distributed._bound import lower_bound
from bwca.distributed._goal import Estimator, first_rows, weight_type
from bwca.distributed._limits import Limits, limits_of
from bwca.distributed._refine import Refinement
from bwca.distributed._result import Centers, Found, Job, run_protocol
from bwca.distributed._rounding import place_split_points
from bwca.distributed._serving import Order, label, take_labels
from bwca.distributed._summary import Union, can_gather, gather, gather_all

_POINTS_PER_CENTER = 200
_MIN_POINTS = 2000
_STARTS = 12
_FEW_STARTS, _SMALL_CLUSTER = 4, 10  # with fewer points to a center, more starts seldom gain
_NO_LIMITS = {"size_min": None, "size_max": None, "balance": None, "n_replicas": 1}


def fit(
    estimator: Estimator,
    parts: Any,
    engine: Any = None,
    *,
    sample_weight: Any = None,
    summary_size: int | None = None,
    n_rounds: int | None = None,
    read_options: Mapping[str, Any] | None = None,
) -> Any:
    """Fit one clustering to points that lie in many parts: in files, on Dask or on MPI ranks.

    Each part sends a weighted summary of its points to a coordinator, which clusters those. A few
    rounds then refine the centers on all the points. Summaries hold real points, so this does not
    keep the data private.

    Parameters
    ----------
    estimator : bwca.KMeans, bwca.KMedian or bwca.KCenter
        The problem to solve. It is not modified. It may have weights, fixed centers, outliers, size
        limits and replicas.
    parts : list or iterable
        The arrays or files. On Dask, this may also be a Dask array, a Dask data frame or a list of
        futures. Under MPI, it is this rank's own array or file, or a list of them. Without Dask, an
        iterable that can be read repeatedly is read in each round, with one part in memory at a
        time.
    engine : dask.distributed.Client or mpi4py communicator, optional
        Where to run. The default is this process. Under MPI, every rank must make the call. The
        centers do not depend on the engine.
    sample_weight : list, iterable or str, optional
        The weights of the points, laid out as `parts` is. For files and data frames it may be the
        name of a column, which is then not used as a coordinate.
    summary_size : int, optional
        The number of points in all summaries together. The default grows with the number of
        clusters. If there are no more points than this, the coordinator fits them all.
    n_rounds : int, optional
        The number of rounds of refinement. Fewer rounds send fewer messages.
    read_options : dict, optional
        Arguments for `bwca.io.read`, such as `columns`.

    Returns
    -------
    estimator
        A fitted copy, whose `cost_` is that of all the points. It has no `certificate_` or
        `stats_`, and these attributes are new or differ:

        - `labels_` and `distances_` run through the parts in order. On Dask they are Dask arrays,
          and under MPI they cover this rank's own points.
        - `site_sizes_` has the number of rows in each part.
        - `site_notes_` says what reading each file left out or assumed.
        - `communication_` is a `Communication`, which counts the messages.

    Raises
    ------
    SiteError
        If a part is invalid, or a step fails there.
    """
    protocol = partial(_solve, summary_size=summary_size, n_rounds=n_rounds)
    return run_protocol(protocol, estimator, parts, engine, sample_weight, read_options)


def _solve(job: Job, summary_size: int | None, n_rounds: int | None) -> Found:
    model, goal, k = job.model, job.goal, job.k
    if summary_size is None:
        summary_size = max(_POINTS_PER_CENTER * k, _MIN_POINTS)
    if n_rounds is None:
        n_rounds = 8 if job.has_centroids or goal.power == math.inf else 3
    size = _checks.count("summary_size", summary_size)
    n_rounds = _checks.count("n_rounds", n_rounds, 0)
    n, on_summary = sum(count.n for count in job.counts), model
    if isinstance(model, KMeans) and model.n_init == "auto" and np.ndim(model.init) == 0:  # type: ignore[arg-type]
        is_easy = n < _SMALL_CLUSTER * k and not model._is_limited
        on_summary = job.copy_of(model, 1, n_init=_FEW_STARTS if is_easy else _STARTS)

    if n <= size:
        return _from_all_points(job, on_summary, gather_all(job))
    limits = limits_of(model, k, goal, job.counts) if model._is_limited else None
    union = gather(job, size, k, limits)
    if len(union.rows) == n:
        return _from_all_points(job, on_summary, union)
    try:
        return _from_summary(job, on_summary, union, limits, n_rounds)
    except UndecidedError:
        if not can_gather(n, union.points.shape[1]):
            raise
    return _from_all_points(job, model, gather_all(job))


def _from_all_points(job: Job, model: Estimator, union: Union) -> Found:
    """As on one machine, so its bound and its refusals hold as they are."""
    fitted = job.copy_of(model, 1)
    fitted.fit(union.points, sample_weight=union.weights.astype(weight_type(job.counts)))
    centers = Centers.taken_from(fitted, union.points, union.rows)
    by_part = np.split(fitted.assignments_, first_rows(job.counts)[1:])
    orders = [Order(job.goal, centers.places, clusters=own) for own in by_part]
    extras = {"n_iter_": fitted.n_iter_} if job.has_centroids else {}
    return Found(centers, job.network.ask(take_labels, orders), fitted.lower_bound_, extras)


def _from_summary(
    job: Job, model: Estimator, union: Union, limits: Limits | None, n_rounds: int
) -> Found:
    goal, network = job.goal, job.network
    free = job.copy_of(model, 1 / 3, **_NO_LIMITS, n_outliers=goal.n_outliers)
    free.fit(union.points, sample_weight=union.weights)
    bound = lower_bound(job, union, free)
    centers = Centers.taken_from(free, union.points, union.rows)
    plan = None if limits is None else make_plan(job, model, union, limits, free.distances_)
    fitted = free if plan is None else plan.fitted
    if plan is not None:
        centers = Centers.of(fitted, union.points, union.rows)
    refinement = Refinement(job, None if plan is None else plan.local_limits)
    if goal.power == math.inf:
        trial = refinement.add_far_points(fitted, union, n_rounds if plan is None else 0)
    else:
        trial = refinement.move_centers(centers, n_rounds)
    orders = trial.orders if plan is None else place_split_points(job, plan, trial.orders)
    extras = {"n_iter_": refinement.n_moves} if job.has_centroids else {}
    return Found(trial.centers, network.ask(label, orders), bound, extras)
