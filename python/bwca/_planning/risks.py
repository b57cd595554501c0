"""`sensitivity`: from a fitted model to the risks of its plan."""

import math
import time
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bwca import _checks, _core
from bwca._bare import MaxCover
from bwca._errors import InputError, UndecidedError, option
from bwca._figures import road_unit
from bwca._labels import labels_of
from bwca._planning.failure import after_failures
from bwca._planning.fitted import NO_PLAN, Fitted
from bwca._planning.regret import MAX_TRIPS_TRIED, Regret
from bwca._planning.report import Risk, Sensitivity, Wording
from bwca._planning.trips import cost_of, is_radius, is_set_cover
from bwca._proof import pays_for_sites
from bwca._run import progress, seed_from
from bwca._stability.given import Indices
from bwca._trips import Trips

# The fits without each center share the effort of so many, down to a least share each.
_FULL_FITS, _MIN_SHARE = 8, 0.1
_MAX_WORK = 3e10  # for all of them, in rough nanoseconds at an effort of 1
_KEPT_SHARE = 0.1  # of a fit's effort, where the other centers stay
_SECOND_LOOK = 0.3  # the share of their time that is kept for the sites that look hardest
_TINY_SHARE = 1e-9


class _Failure(NamedTuple):
    cost: float
    longest_trip: float
    lost_weight: float
    lost_points: Indices
    """Those that are left with no center."""
    moves_all: bool
    """Whether every trip has another center, even one without weight."""


def sensitivity(
    model: Any,
    X: Any,
    error: float | str = 0.1,
    *,
    sample_weight: ArrayLike | None = None,
    candidates: ArrayLike | None = None,
    effort: float = 1,
    time_limit: float | None = None,
    verbose: bool | int = False,
) -> Sensitivity:
    """Measure what a plan risks from wrong distances, an unavailable site or a failed center.

    Parameters
    ----------
    model : KMedian, KCenter or MaxCover
        The fitted estimator.
    X : array, data frame or sparse matrix
        The input that it was fitted to.
    error : float or str, default=0.1
        The relative error that each distance may have in either direction, such as 0.1 or "10%".
    sample_weight, candidates : array, optional
        Those of the fit, which the model remembers. Pass a data frame of candidates again to get
        their names in the results.
    effort : float, default=1
        Multiplies the work of the further fits.
    time_limit : float, optional
        The seconds for all those fits together. The default is the model's own limit.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Sensitivity
        The risks. Print it for a summary in words.

    Examples
    --------
    >>> import bwca
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> risks = bwca.sensitivity(bwca.KMedian(2).fit(X), X, 0.1)
    >>> round(risks.max_loss, 3), risks.cost_without, risks.failure_cost
    (0.0, array([5., 5.]), array([32., 32.]))
    """
    fitted = Fitted("sensitivity", model, X, sample_weight, candidates)
    error, effort = checked_error(error), _checks.number("effort", effort)
    seconds = model.time_limit if time_limit is None else _checks.number("time_limit", time_limit)
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    seed = 0 if model.random_state is None else seed_from(model.random_state)
    search: dict[str, Any] = {
        "effort": effort * model.effort,
        "time_limit": None,
        "random_state": seed,
    }
    trips = Trips.of(fitted.model, lambda rows: fitted.table(rows, fitted.centers))
    k = len(fitted.centers)
    with progress(verbose) as show:
        show("Bounding the loss", 0)
        n_fits = MAX_TRIPS_TRIED if is_radius(model) else 1
        own_time = {"time_limit": None if seconds is None else seconds / (3 * n_fits)}
        regret = Regret(fitted, trips, error, search | own_time)
        max_loss, at_risk = regret.bound(), regret.at_risk()
        failures = [_failure(fitted, trips, after) for after in after_failures(fitted, trips)]
        costs, longest, lost_weights = (np.array([own[i] for own in failures]) for i in range(3))

        losses = [Risk(math.nan, _least_without(fitted, j), np.arange(0)) for j in range(k)]
        work = math.inf if fitted.method == "exact" else _MAX_WORK * search["effort"]
        search["effort"] *= min(1, max(_MIN_SHARE, _FULL_FITS / k))
        reserve = 0 if seconds is None else _SECOND_LOOK * max(0, deadline - time.monotonic())
        # Those that matter most come first, since the work may run out.
        for n_done, center in enumerate(np.lexsort((-costs, -lost_weights)).tolist()):
            if (left := deadline - reserve - time.monotonic()) <= 0 or (
                work < 0 and seconds is None
            ):
                break
            show("Doing without each center", n_done / k)
            search["time_limit"] = None if seconds is None else left / (k - n_done) / 2  # two fits
            losses[center], spent = _without(fitted, center, failures[center], search)
            work -= spent
        if seconds is not None:
            _look_again(fitted, losses, failures, search, deadline)
    new = [loss.replacements for loss in losses]
    names = [fitted.sites.names(own) for own in new]
    return Sensitivity(
        error=error,
        cost=float(model.cost_),
        worst_trip=trips.longest(fitted.weights),
        max_loss=max_loss,
        at_risk=at_risk,
        at_risk_weight=float(fitted.weights[at_risk].sum()),
        cost_without=np.array([loss.cost for loss in losses]),
        bound_without=np.array([loss.bound for loss in losses]),
        replacements=tuple(map(fitted.sites.indices, new)),
        failure_cost=costs,
        failure_worst_trip=longest,
        failure_unserved=tuple(own.lost_points for own in failures),
        failure_unserved_weight=lost_weights,
        _wording=Wording(
            _cost_name(model),
            fitted.limit,
            isinstance(model, MaxCover),
            _called(model.center_indices_, model.center_names_),
            [
                _called(fitted.sites.indices(own), name)
                for own, name in zip(new, names, strict=True)
            ],
            labels_of(model).points,
            unit=road_unit(model.metric),
        ),
    )


def checked_error(given: float | str) -> float:
    if (error := _checks.share("error", given)) >= 1:
        raise InputError(f"{option('error')} must be below 1, as in 0.1 for 10%, not {error:g}")
    return error


def _failure(fitted: Fitted, today: Trips, after: Trips) -> _Failure:
    weights = fitted.weights
    was, now = (np.minimum(1, own.reaching(len(weights), fitted.limit)) for own in (today, after))
    points = np.flatnonzero((was - now > _TINY_SHARE) & (weights > 0))
    lost = float(weights[points] @ (was - now)[points])
    moves_all = bool(after.shares.sum() > today.shares.sum() - _TINY_SHARE)
    return _Failure(cost_of(after, fitted, today), after.longest(weights), lost, points, moves_all)


def _least_without(fitted: Fitted, center: int) -> float:
    """To lose a candidate cannot help. To be rid of a fixed center can."""
    return 0.0 if center < len(fitted.sites.fixed) else float(fitted.model.lower_bound_ or 0)


def _without(
    fitted: Fitted, center: int, failure: _Failure, search: dict[str, Any]
) -> tuple[Risk, float]:
    """The best plan that lacks a center's site, and the work that it took."""
    model, bound, none = fitted.model, _least_without(fitted, center), np.arange(0)
    if len(fitted.usable) <= max(_checks.count_range(model.n_clusters)[0], model.n_replicas):
        return Risk(math.inf, math.inf, none), 0
    plans: list[tuple[float, Indices]] = []
    try:
        found, sites = fitted.solve(without=center, **search)
    except NO_PLAN:
        return Risk(math.inf, math.inf, none), 0
    except UndecidedError:
        work = model.stats_.work if model.stats_ else 0
    else:
        plans.append((found.cost_, sites))
        bound, work = max(bound, found.lower_bound_), found.stats_.work
    # A short search from nothing can end far above a small change to today's plan.
    if not plans or bound < plans[0][0] * (1 - _core.OPTIMAL_GAP):
        with suppress(UndecidedError, *NO_PLAN):
            brief = search | {"effort": _KEPT_SHARE * search["effort"]}
            found, sites = fitted.solve(without=center, keep_others=True, **brief)
            plans.append((found.cost_, sites))
            work += found.stats_.work
    if _may_just_close(fitted, center, failure):
        plans.append((max(0.0, failure.cost - _price(fitted, center)), none))
    if not plans:
        return Risk(math.nan, bound, none), work
    cost, sites = min(plans, key=lambda plan: plan[0])
    return Risk(cost, min(cost, bound), sites[~np.isin(sites, fitted.centers)]), work


def _look_again(
    fitted: Fitted,
    losses: list[Risk],
    failures: list[_Failure],
    search: dict[str, Any],
    deadline: float,
) -> None:
    """A site may look hardest only because its fits were cut short, so it gets longer ones."""
    seen = set[int]()
    while (left := deadline - time.monotonic()) > 0:
        center = int(np.argmax([own.cost if math.isfinite(own.cost) else -1 for own in losses]))
        old = losses[center]
        if center in seen or not old.bound < old.cost * (1 - _core.OPTIMAL_GAP):
            return
        seen.add(center)
        new, _ = _without(fitted, center, failures[center], search | {"time_limit": left / 4})
        best = new if new.cost < old.cost else old
        losses[center] = best._replace(bound=min(best.cost, max(old.bound, new.bound)))


def _may_just_close(fitted: Fitted, center: int, failure: _Failure) -> bool:
    """Whether what is left after the center's failure is a plan."""
    model = fitted.model
    if len(fitted.centers) <= _checks.count_range(model.n_clusters)[0] or model.n_replicas > 1:
        return False
    n_moves = len(np.setdiff1d(fitted.sites.current, np.delete(fitted.centers, center)))
    if model.max_moves is not None and n_moves > model.max_moves:
        return False
    return isinstance(model, MaxCover) or (failure.moves_all and failure.lost_weight == 0)


def _price(fitted: Fitted, center: int) -> float:
    """What to have the center open adds to the model's cost."""
    prices = fitted.per_site["opening_cost"]
    if prices is None or fitted.model.budget is not None:
        return float(is_set_cover(fitted.model))
    return float(prices[fitted.centers[center] % len(prices)])


def _cost_name(model: Any) -> str:
    if isinstance(model, MaxCover):
        return "uncovered weight"
    if is_set_cover(model):
        return "opening cost" if pays_for_sites(model) else "number of centers"
    return "longest trip" if is_radius(model) else "cost"


def _called(indices: Indices, names: Any) -> list[str]:
    """A fixed center that was given by its coordinates has no index."""
    given = [None] * len(indices) if names is None else names
    return [
        str(name if name is not None else index if index >= 0 else f"fixed {at}")
        for at, (index, name) in enumerate(zip(indices, given, strict=True))
    ]
