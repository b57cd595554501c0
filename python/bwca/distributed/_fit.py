"""Sites send weighted summaries, the coordinator solves, and sites label their own points."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from bwca import _checks
from bwca.distributed._goal import copy_of
from bwca.distributed._quotas import make_plan, place_split_points
from bwca.distributed._refine import Centers, Refinement
from bwca.distributed._result import Found, Job, run_protocol
from bwca.distributed._serving import label
from bwca.distributed._summary import Union, gather

_POINTS_PER_CENTER = 200
_FEWEST_POINTS = 2000
_STARTS = 12
_NO_LIMITS = {"size_min": None, "size_max": None, "balance": None, "n_replicas": 1}
# Beyond the rounding of any distance.
_LEEWAY = 1e-6


def fit(
    estimator: Any,
    parts: Any,
    engine: Any = None,
    *,
    sample_weight: Any = None,
    summary_size: int | None = None,
    n_rounds: int | None = None,
    read_options: Mapping[str, Any] | None = None,
) -> Any:
    """Fit a copy of a `KCenter`, `KMedian` or `KMeans` to points that lie in many parts.

    Summaries hold real points, so this is no way to keep data private.

    Parameters
    ----------
    parts
        A list of arrays or files. On Dask also a Dask array or frame, or a list of futures. Under
        MPI, this rank's own array or file, or a list of them.
    engine
        None to run in this process, a `dask.distributed.Client`, or an `mpi4py` communicator, on
        which every rank must call this. The centers do not depend on it.
    sample_weight
        Laid out as `parts` is; or for files, the name of a column.
    summary_size
        The points in all the summaries together: by default 200 for each center, and at least
        2,000. Each site sends k or more, and as many more as could be outliers.
    n_rounds
        Of refinement on all the points: by default 3 for `KMedian`, and 8 for the others.
    read_options
        Arguments of `bwca.io.read`, such as `columns`.

    Returns
    -------
    The fitted copy. `cost_` is that of all the points. `labels_` and `distances_` run through the
    parts in order: as NumPy arrays in process, as Dask arrays on Dask, and under MPI for this
    rank's own points. `site_sizes_` counts each part's rows, and `communication_` the messages.
    `site_notes_` says what reading each file left out or assumed.
    """
    protocol = partial(_solve, summary_size=summary_size, n_rounds=n_rounds)
    return run_protocol(protocol, estimator, parts, engine, sample_weight, read_options)


def _solve(job: Job, summary_size: int | None, n_rounds: int | None) -> Found:
    model, goal, network, k = job.model, job.goal, job.network, job.model.n_clusters
    is_radius, has_centroids = goal.power == math.inf, hasattr(model, "n_init")
    if summary_size is None:
        summary_size = max(_POINTS_PER_CENTER * k, _FEWEST_POINTS)
    if n_rounds is None:
        n_rounds = 8 if has_centroids or is_radius else 3
    size = _checks.count("summary_size", summary_size)
    n_rounds = _checks.count("n_rounds", n_rounds, 0)
    if has_centroids and model.n_init == "auto":
        model.n_init = _STARTS  # they are cheap on a summary

    union = gather(network, goal, job.counts, size, k, model.random_state)
    free = copy_of(model, **_NO_LIMITS).fit(union.points, sample_weight=union.weights)
    plan = make_plan(model, goal, union, job.counts, free.distances_) if model._is_limited else None
    fitted = free if plan is None else plan.fitted
    refinement = Refinement(network, goal, job.counts, None if plan is None else plan.quotas)
    if is_radius:
        trial = refinement.add_far_points(fitted, union, n_rounds if plan is None else 0)
    else:
        trial = refinement.move_centers(Centers.of(fitted, union.rows), job.n_fixed, n_rounds)
    orders = trial.orders if plan is None else place_split_points(network, plan, trial.orders)
    extras = {"n_iter_": n_rounds} if has_centroids else {}
    return Found(trial.centers, network.ask(label, orders), _bound(job, union, free), extras)


def _bound(job: Job, union: Union, free: Any) -> float | None:
    """From the bound on the summary, by the triangle inequality. It ignores the size limits."""
    goal, replicas = job.goal, job.model.n_replicas
    is_whole = len(union.rows) == sum(count.n for count in job.counts)
    if free.lower_bound_ is None or not (is_whole or goal.metric not in ("sqeuclidean", "cosine")):
        return None
    bound = float(free.lower_bound_)
    if goal.n_outliers > 0 and not is_whole:
        # Real outliers may take part of a stand-in's weight, though of only one at best.
        lenient = copy_of(free, n_outliers=goal.n_outliers + union.weights.max())
        bound = float(lenient.fit(union.points, sample_weight=union.weights).lower_bound_)
    if goal.power == math.inf:
        moved = union.moved * (1 + _LEEWAY)
        # A stand-in is itself a point, so without outliers only the centers need moving.
        reach = bound / 2 - moved if goal.n_outliers > 0 else bound / 2
        if all(count.n == count.n_weighted for count in job.counts):
            reach = max(reach, bound - moved * (2 if goal.n_outliers > 0 else 1))
        return bound if is_whole else max(0, reach * (1 - _LEEWAY))
    if is_whole:
        return float(replicas * bound)
    # Centers among all the points can beat those among the stand-ins, but by no more than twice.
    root = bound ** (1 / goal.power) / (1 if hasattr(free, "n_init") else 2) * (1 - _LEEWAY)
    return float(
        replicas * max(0, root - union.moved ** (1 / goal.power) * (1 + _LEEWAY)) ** goal.power
    )
