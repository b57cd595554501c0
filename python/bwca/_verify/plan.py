"""Whether a certificate's plan is feasible, and what it costs."""

from typing import NamedTuple

import numpy as np

from bwca._certificate import Certificate, CertificateError
from bwca._errors import Mention
from bwca._verify.instance import Instance, finite_array
from bwca._verify.means import center_distances
from bwca._verify.spaces import Floats, Indices

_SHARE_ROUNDING = 1e-9  # of a sum of shares


class _Parts(NamedTuple):
    """Each center's share of each point that it serves. A whole point has shares of 1."""

    rows: Indices
    """Positions among the points that take part."""
    clusters: Indices
    shares: Floats
    unserved: Floats
    """The share of each row that no center serves."""


def checked_cost(certificate: Certificate, instance: Instance) -> float:
    claim = instance.claimed_cost
    k = instance.k or np.size(certificate.centers)  # type: ignore[arg-type]
    if instance.problem.objective == "means":
        centers, clusters = None, _clusters(certificate, instance, k)
        parts = _parts(certificate, instance, clusters, k)
        distances = center_distances(certificate, instance, clusters)[clusters >= 0]
    else:
        centers = _centers(certificate, instance, k)
        parts = _parts(certificate, instance, _clusters(certificate, instance, k), k)
        points, sites = instance.points[parts.rows], instance.sites[centers]
        distances = instance.space.assigned(points, sites, parts.clusters)
    is_cover, is_beyond = instance.problem.objective == "cover", distances > instance.reach
    if not is_cover or instance.loads is not None:
        _refuse(instance, parts.rows[is_beyond], "serves {} from beyond its reach")
    if not is_cover:
        _check_unserved(instance, parts.unserved)
    _check_loads(instance, parts, k, centers)
    cost = _service_cost(instance, parts, distances)
    cost += 0 if centers is None else instance.opening.costs[centers].sum()
    rounding = _SHARE_ROUNDING * instance.weights.sum() * (is_cover and instance.is_split)
    if (
        claim < 0
        or instance.is_below(cost + rounding, claim)
        or instance.is_below(claim + rounding, cost)
    ):
        raise CertificateError(f"on this input the plan costs {cost:.9g}, not {claim:.9g}")
    return float(cost)


def _service_cost(instance: Instance, parts: _Parts, distances: Floats) -> float:
    if instance.problem.objective == "cover":
        missed = np.where(distances > instance.reach, 1, instance.missed(distances))
        by_row = parts.unserved + np.bincount(
            parts.rows, parts.shares * missed, len(parts.unserved)
        )
        return float(instance.weights @ np.minimum(by_row, 1))  # One replica too far loses all.
    weights = instance.weights[parts.rows] * parts.shares
    pays = weights > 0
    if not instance.is_sum:
        return 0.0 if instance.problem.counts_centers else float(distances[pays].max(initial=0))
    with np.errstate(over="ignore"):
        roots = weights[pays] ** (1 / instance.power)  # so that no power overflows
        return float(np.sum((roots * distances[pays]) ** instance.power))


def _check_unserved(instance: Instance, unserved: Floats) -> None:
    weights = instance.weights
    is_dropped = (unserved > 0) & (weights == 0)
    _refuse(instance, np.flatnonzero(is_dropped), "leaves the demand of {} unserved")
    left_out = (weights * unserved)[unserved > 0].sum()
    if left_out > instance.outlier_budget + _SHARE_ROUNDING * instance.is_split * weights.sum():
        option = "n_outliers" if instance.problem.coverage is None else "coverage"
        raise CertificateError(
            f"the plan leaves a weight of {left_out:.9g} unserved, more than {option} allows"
        )


def _refuse(instance: Instance, wrong_rows: Indices, fault: str) -> None:
    if len(wrong_rows):
        row = str(instance.points[wrong_rows.min()])
        raise CertificateError("the plan " + fault.format(Mention(f"row {row}", "row", row)))


def _centers(certificate: Certificate, instance: Instance, k: int) -> Indices:
    """As positions among the instance's sites."""
    given = _whole_numbers("centers", certificate.centers, (k,))
    fixed, free = np.split(instance.sites, [instance.n_fixed])
    if not np.array_equal(given[: len(fixed)], instance.site_list.indices(fixed)):
        raise CertificateError("the plan does not start with the fixed centers")
    new = instance.site_list.sites_at(given[len(fixed) :])
    if not (is_allowed := np.isin(new, free)).all():
        center = given[len(fixed) + is_allowed.argmin()]
        raise CertificateError(f"the plan's center {center} is no candidate")
    if len(np.unique(new)) < len(new):
        raise CertificateError("the plan opens a site twice")
    centers = np.r_[np.arange(len(fixed)), len(fixed) + np.searchsorted(free, new)]
    instance.opening.check(np.isin(np.arange(len(instance.sites)), centers))
    return np.asarray(centers)


def _clusters(certificate: Certificate, instance: Instance, k: int) -> Indices:
    """Those of each point that takes part, sorted."""
    shape = instance.space.n_points, instance.n_replicas
    assignments = _whole_numbers("assignments", certificate.assignments, shape)
    clusters = np.sort(assignments[instance.points], axis=1)
    first, last = clusters[:, 0], clusters[:, -1]
    is_stray = (first < -1) | (last >= k)
    _refuse(instance, np.flatnonzero(is_stray), "puts {} in a cluster that it does not have")
    is_short = (last >= 0) & ((first < 0) | ~np.diff(clusters, axis=1).all(axis=1))
    _refuse(
        instance, np.flatnonzero(is_short), "puts {} in fewer than n_replicas distinct clusters"
    )
    return clusters


def _parts(certificate: Certificate, instance: Instance, clusters: Indices, k: int) -> _Parts:
    is_whole, unserved = clusters >= 0, (clusters[:, 0] < 0).astype(np.float64)
    split = _Parts(np.arange(0), np.arange(0), np.zeros(0), unserved)
    if certificate.shares is not None and np.size(certificate.shares):
        split = _split_parts(certificate, instance, k)
        is_whole[split.rows] = False
        unserved[split.rows] = split.unserved[split.rows]
    is_served = (split.clusters >= 0) & (split.shares > 0)
    return _Parts(
        np.r_[np.nonzero(is_whole)[0], split.rows[is_served]],
        np.r_[clusters[is_whole], split.clusters[is_served]],
        np.r_[np.ones(is_whole.sum()), split.shares[is_served]],
        unserved,
    )


def _split_parts(certificate: Certificate, instance: Instance, k: int) -> _Parts:
    """Those that the certificate lists, the unserved ones included."""
    if not instance.is_split:
        raise CertificateError("the plan splits points, which its problem does not allow")
    shape, n, r = (np.size(certificate.shares),), len(instance.points), instance.n_replicas  # type: ignore[arg-type]
    shares = finite_array("shares", certificate.shares, shape)
    points = _whole_numbers("share_points", certificate.share_points, shape)
    clusters = _whole_numbers("share_clusters", certificate.share_clusters, shape)
    if not (takes_part := np.isin(points, instance.points)).all():
        raise CertificateError(
            f"the plan splits row {points[takes_part.argmin()]}, which it cannot serve"
        )
    rows = np.searchsorted(instance.points, points)
    _refuse(
        instance,
        rows[(clusters < -1) | (clusters >= k)],
        "puts {} in a cluster that it does not have",
    )
    _, pairs = np.unique(rows * (k + 1) + clusters + 1, return_inverse=True)
    is_wrong = (shares < 0) | (np.bincount(pairs, shares)[pairs] > 1 + _SHARE_ROUNDING)
    is_wrong |= abs(np.bincount(rows, shares)[rows] - r) > _SHARE_ROUNDING
    is_wrong |= (clusters < 0) & (r > 1)
    _refuse(instance, rows[is_wrong], "has shares of {} that do not make it whole")
    return _Parts(
        rows, clusters, shares, np.bincount(rows, shares * (clusters < 0), n).astype(np.float64)
    )


def _whole_numbers(name: str, values: object, shape: tuple[int, ...]) -> Indices:
    array = finite_array(name, values, shape)
    if np.any((array != np.floor(array)) | (abs(array) > 2**53)):
        raise CertificateError(f"the certificate's {name} are not indices")
    return array.astype(np.int64)


def _check_loads(instance: Instance, parts: _Parts, k: int, centers: Indices | None) -> None:
    if (loads := instance.loads) is None:
        return
    low, high = (limits[:k] for limits in instance.cluster_limits)
    if centers is not None:
        high = np.minimum(high, instance.capacities[centers])
    counts: Indices | Floats = np.zeros(k, np.int64)
    if instance.is_split:
        counts = np.bincount(parts.clusters, loads.counts[parts.rows] * parts.shares, k)
    else:
        np.add.at(counts, parts.clusters, loads.counts[parts.rows])
    leeway = _SHARE_ROUNDING * instance.is_split
    if len(
        broken := np.flatnonzero((counts < low * (1 - leeway)) | (counts > high * (1 + leeway)))
    ):
        j = broken[0]
        raise CertificateError(
            f"the plan's cluster {j} has a load of {counts[j] * loads.step:.9g}, outside its "
            f"limits of {low[j] * loads.step:.9g} to {high[j] * loads.step:.9g}"
        )
