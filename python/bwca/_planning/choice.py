"""`alternatives`: good plans that differ."""

import warnings
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bwca import _checks, _core
from bwca._errors import UndecidedError
from bwca._estimator import CenterEstimator
from bwca._geometry import is_geoframe
from bwca._labels import labels_of
from bwca._planning.fitted import NO_PLAN, Fitted, without_warnings
from bwca._run import progress
from bwca._site_list import sparse_keys
from bwca._site_terms import Group
from bwca._sources import is_sparse

_Model = TypeVar("_Model", bound=CenterEstimator)
_PLAN = ("centers", "assignments", "cost", "share_points", "share_clusters", "shares")


def alternatives(
    model: _Model,
    X: Any,
    n: int = 5,
    min_changes: int = 2,
    *,
    sample_weight: ArrayLike | None = None,
    candidates: ArrayLike | None = None,
    verbose: bool | int = False,
) -> list[_Model]:
    """Find several good solutions that use different sites.

    The model's own solution is one of them. Each further one comes from a fit that must differ from
    all before it, so under `method="exact"` it is the best one left. Their bounds, gaps and
    certificates refer to the original problem.

    Parameters
    ----------
    model : KMedian, KCenter or MaxCover
        The fitted estimator. Each further fit has its `effort` and `time_limit`.
    X : array, data frame or sparse matrix
        The input that it was fitted to.
    n : int, default=5
        The number of solutions. Fewer are returned if no more exist, or with a warning if a search
        gave up.
    min_changes : int, default=2
        Each solution lacks at least this many of the new centers of every other.
    sample_weight, candidates : array, optional
        Those of the fit, which the model remembers. Pass a data frame of candidates again to get
        their names in the results.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    list of estimators
        Fitted copies of the model, the best first.

    Examples
    --------
    >>> import bwca
    >>> X = [[0], [1], [3], [10], [11], [14]]
    >>> [plan.cost_ for plan in bwca.alternatives(bwca.KMedian(2).fit(X), X, 3)]
    [7.0, 9.0, 12.0]
    """
    fitted = Fitted("alternatives", model, X, sample_weight, candidates)
    n, min_changes = _checks.count("n", n), _checks.count("min_changes", min_changes)
    X = _in_fitted_order(model, X)
    plans, groups = [deepcopy(model)], list[Group]()
    with progress(verbose) as show:
        while len(plans) < n and (rules := _rules_to_differ(fitted, plans[-1], min_changes)):
            show("Seeking another plan", len(plans) / n)
            plan = fitted.copy()
            plan._groups = groups = [*groups, *rules]
            try:
                with without_warnings(plan):
                    plan.fit(X, **fitted.arguments)
            except NO_PLAN:
                break
            except UndecidedError:
                message = f"the search gave up after {len(plans)} of {n} plans, but more may exist"
                warnings.warn(message, model._warning, stacklevel=2)
                break
            plans.append(_as_plan_of(model, plan, fitted))
    return sorted(plans, key=lambda plan: plan.cost_)


def _in_fitted_order(model: Any, X: Any) -> Any:
    """The remembered arguments go by position, and a frame may have been sorted since."""
    labels = labels_of(model)
    if model.metric == "precomputed" and model.direction == "from_center" and hasattr(X, "iloc"):
        return labels.in_order(labels.per_point("X", X.T).T)
    X = labels.per_point("X", X)
    if is_geoframe(X):  # It stays one, so that the sites can be brought to its system.
        return X if labels.crs is None else X.to_crs(labels.crs)
    return labels.in_order(X)


def _rules_to_differ(fitted: Fitted, plan: Any, min_changes: int) -> list[Group]:
    """Empty if the count of sites shows that no plan differs so much."""
    sites, free = fitted.sites, fitted.free
    own = sites.sites_at(plan.new_center_indices_)
    is_taken = np.isin(free, own)
    are_alike = all(
        values is None or np.ptp(values[free % len(values)]) == 0
        for values in fitted.per_site.values()
    )
    if are_alike and (places := fitted.posed.coordinates(free)) is not None:
        # To move to a duplicate of a point is no change.
        place_of = _numbered_by_place(places)
        is_taken = np.isin(place_of, place_of[is_taken])
    if min(len(own), int(np.sum(~is_taken))) < min_changes:
        return []
    rules: list[Group] = [(sites.indices(free[is_taken]), 0, len(own) - min_changes)]
    least, most = _checks.count_range(plan.n_clusters)
    if least < most:  # Or else to close some sites would do.
        rules.append((sites.indices(free[~is_taken]), min_changes, None))
    return rules


def _numbered_by_place(rows: Any) -> NDArray[np.int64]:
    if not is_sparse(rows):
        return np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in sparse_keys(rows)])


def _as_plan_of(model: Any, plan: Any, fitted: Fitted) -> Any:
    """Without the further rules. The model's bound holds for every plan, so for this one."""
    del plan._groups
    plan.set_params(**deepcopy(model.get_params()))
    plan.lower_bound_ = plan.gap_ = None
    if model.lower_bound_ is not None:
        plan.lower_bound_ = bound = _core.checked_bound(model.lower_bound_, plan.cost_)
        plan.gap_ = (plan.cost_ - bound) / plan.cost_ if plan.cost_ > 0 else 0.0
    plan.optimal_ = plan.gap_ is not None and plan.gap_ <= _core.OPTIMAL_GAP
    plan._present_coverage(fitted.weights)
    found, plan.certificate_ = plan.certificate_, None
    if model.certificate_ is not None:
        own = {name: getattr(found, name) for name in _PLAN}
        plan.certificate_ = replace(model.certificate_, **own)
    return plan
