"""A lower bound beside centers that came from anywhere.

The bound is that of an ordinary fit with as many centers. It holds for every plan, so for theirs.
"""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bwca import _core
from bwca._bare import KCenter, KMeans, KMedian
from bwca._errors import FitWarning, InputWarning, PointError, UnreachableError, mark
from bwca._sources import is_sparse, stacked

if TYPE_CHECKING:
    from bwca._evaluate import Evaluation
    from bwca._labels import Labels

Sites = NDArray[Any]  # positions, or rows of coordinates


def with_bound(
    found: "Evaluation",
    objective: str,
    X: Any,
    labels: "Labels",
    points: NDArray[np.floating] | None,
    weights: NDArray[np.float64],
    centers: Sites,
    candidates: Sites | None,
    **search: Any,
) -> "Evaluation":
    """`points` are the coordinates of X, if it has any. All is in the caller's terms."""
    if len(found.unserved):
        reason = mark("`bound` needs centers that reach every point, but none reaches these")
        raise UnreachableError(reason, found.unserved)
    k, cost = len(centers), _cost(found, objective, weights)
    model: Any
    if objective == "means":
        plan = np.array(_places(centers, points), np.float64)
        model, arguments = KMeans(k, bound=True, **search), {}
    else:
        plan, candidates = _among_candidates(centers, candidates, points, found)
        estimator = KMedian if objective == "median" else KCenter
        model = estimator(k, metric=labels.metric, direction=labels.direction, **search)
        arguments = {"candidates": candidates}
    found = replace(found, objective=objective, cost=cost, candidates=candidates)
    if cost == 0 or (objective == "means" and k >= np.count_nonzero(weights)):
        return replace(found, lower_bound=0.0, best_cost=0.0)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)  # It is about the centers of this fit.
        warnings.simplefilter("ignore", InputWarning)  # It has been given.
        model.fit(X, sample_weight=weights, **arguments)
    bound = _core.checked_bound(model.lower_bound_, cost)
    certificate = model.certificate_ and replace(
        model.certificate_,
        bound=min(model.certificate_.bound, bound),
        lower_bound=bound,
        centers=plan,
        assignments=found.labels[:, None],
        cost=cost,
    )
    best_cost = min(cost, model.cost_)
    return replace(found, lower_bound=bound, best_cost=best_cost, certificate=certificate)


def _cost(found: "Evaluation", objective: str, weights: NDArray[np.float64]) -> float:
    if objective != "means":
        return found.total if objective == "median" else found.max
    if found.max == 0:
        return 0.0
    counts = weights > 0
    cost = (
        float(weights[counts] @ (found.distances[counts] / found.max) ** 2) * found.max * found.max
    )
    if cost == np.inf:
        raise PointError("the cost overflows; use smaller units", [found.worst_point])
    if cost < np.finfo(float).tiny:
        raise PointError("the cost underflows; use larger units", [found.worst_point])
    return cost


def _places(sites: Sites, points: NDArray[np.floating] | None) -> Sites:
    assert points is not None
    return sites if sites.ndim == 2 else points[sites]


def _are_equal(rows: Sites, others: Sites) -> bool:
    if not (is_sparse(rows) or is_sparse(others)):
        return np.array_equal(rows, others)
    from bwca._sparse_rows import canonical

    return bool((canonical(rows) != canonical(others)).nnz == 0)


def _among_candidates(
    centers: Sites,
    candidates: Sites | None,
    points: NDArray[np.floating] | None,
    found: "Evaluation",
) -> tuple[Sites, Sites | None]:
    """The centers as a fit would number them, and candidates that include them.

    A bound for centers among the points alone could lie above the cost of centers between them.
    """
    if centers.ndim == 2:
        rows, beneath = np.zeros(len(centers), np.int64), np.flatnonzero(found.distances == 0)
        rows[found.labels[beneath]] = beneath
        if _are_equal(_places(rows, points), centers) and len(set(rows)) == len(rows):
            centers = rows
    if centers.ndim == 1 and (candidates is None or candidates.ndim == 1):
        return centers.copy(), None if candidates is None else np.union1d(candidates, centers)
    pool = points if candidates is None else _places(candidates, points)
    assert pool is not None
    return len(pool) + np.arange(len(centers)), stacked([pool, _places(centers, points)])
