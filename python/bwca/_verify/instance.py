"""The problem that a certificate states, on the input at hand."""

import math
from dataclasses import fields, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bwca import _checks
from bwca._certificate import FUNCTION, ROADS, Certificate, CertificateError, Problem
from bwca._errors import InputError, InputTypeError, Mention
from bwca._labels import Labels, labelled
from bwca._metrics import MISMATCHES, ROUNDED, check_metric, exponent_of, name_of, resolved
from bwca._roads import Roads
from bwca._site_list import SiteList
from bwca._sources import DIRECTIONS, as_links, dense, is_sparse
from bwca._verify.graphs import Graph, Places
from bwca._verify.limits import Loads
from bwca._verify.opening import Opening, site_values
from bwca._verify.pairwise import Function, Minkowski, Mismatches, SparseMismatches
from bwca._verify.spaces import (
    EPSILON,
    LARGEST,
    METRICS,
    Floats,
    Indices,
    Matrix,
    Points,
    RoundedPoints,
    Rows,
    Space,
    SparsePoints,
    input_rounding,
)

_TOLERANCE = 1e-6  # between a claim and what is recomputed
# Every estimator has these.
_SEARCH_PARAMETERS = "effort gap_tolerance time_limit random_state n_jobs verbose"
_OWN_SEARCH_PARAMETERS = "method relaxed swap_size init n_init max_iter tol algorithm copy_x bound"


def finite_array(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    if values is None:
        raise CertificateError(f"the certificate has no {name}")
    array = np.asarray(values, np.float64)
    if array.shape != shape:
        raise CertificateError(
            f"the certificate has {name} of shape {array.shape}, but this input needs {shape}"
        )
    if not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():  # with no large mask
        raise CertificateError(f"the certificate has NaN or an infinity in its {name}")
    return array


class Arguments(NamedTuple):
    """Those of `fit`."""

    sample_weight: Any
    candidates: Any
    demand: Any
    opening_cost: Any
    capacity: Any


class Instance:
    """Arrays over points have an entry for each of `points`, and those over sites for `sites`."""

    space: Space
    points: Indices
    """Those that take part."""
    sites: Indices
    """The fixed centers, and then the other candidates."""
    reach: float
    """The radius or `max_distance` with its allowance for rounding, or else the largest float."""
    k: int | None
    """The number of centers, unless it is free or a range."""
    loads: Loads | None = None
    cluster_limits: tuple[Floats, Floats]
    """Beside `loads`, and in its steps."""
    capacities: Floats
    """Likewise, for each site."""

    def __init__(
        self, certificate: Certificate, X: Any, arguments: Arguments, parameters: dict[str, Any]
    ) -> None:
        if not isinstance(certificate, Certificate):
            raise InputTypeError(
                f"expected a Certificate, not {type(certificate).__name__}; a fit with a bound has "
                "one as certificate_, and Certificate.load reads one from a file"
            )
        parameters = _with_resolved_metric(parameters, certificate.problem)
        problem = self.problem = _with_given_metric(certificate.problem, parameters.get("metric"))
        self.claimed_cost = float(finite_array("cost", certificate.cost or 0, ()))
        self._has_limits = problem.has_size_limits or arguments.capacity is not None
        try:
            self._read_problem()
        except ValueError as error:
            raise CertificateError(f"the certificate states no valid problem: {error}") from None
        problem = self.problem
        data, self.labels = labelled(X, problem.metric, problem.direction, METRICS)
        _compare(problem, parameters, self.labels, data.shape)
        self._read_sites(data, arguments)
        self.opening = Opening(problem, self.site_list, self.sites, arguments.opening_cost)
        self.reach = LARGEST if self._limit is None else min(self.space.reach(self._limit), LARGEST)
        weights, demands = (
            self.labels.per_point(name, getattr(arguments, name))
            for name in ("sample_weight", "demand")
        )
        demands = weights if demands is None else demands
        self._read_points(weights, demands)
        self.capacity_multipliers = self.site_min = self.site_max = np.zeros(len(self.sites))
        if self._has_limits:
            self._read_limits(certificate, input_rounding(demands), arguments.capacity)

    def _read_problem(self) -> None:
        problem = self.problem
        _checks.choice("objective", problem.objective, ("median", "center", "cover", "means"))
        problem = self.problem = replace(problem, metric=check_metric(problem.metric, METRICS))
        _checks.choice("direction", problem.direction, DIRECTIONS)
        _checks.choice("unreachable", problem.unreachable, ("error", "skip"))
        is_cover, is_means = problem.objective == "cover", problem.objective == "means"
        self.is_sum = is_means or problem.objective == "median"
        counts_centers = problem.counts_centers
        least, _ = _checks.count_range(problem.n_clusters)
        is_free = problem.n_clusters is None or _checks.is_range(problem.n_clusters)
        self.k = None if is_free else least
        self.n_replicas = _checks.count("n_replicas", problem.n_replicas)
        self.power = _checks.number("power", problem.power, least=1)
        self._is_limited = self._has_limits or self.n_replicas > 1
        self.is_split = _checks.flag("split_demand", problem.split_demand) and self._has_limits
        self._limit = None
        if counts_centers or is_cover:
            self._limit = _checks.number("radius", problem.radius)
        elif problem.max_distance is not None:
            self._limit = _checks.number("max_distance", problem.max_distance)
        for name in ("balance", "budget", "full_radius"):
            if (value := getattr(problem, name)) is not None:
                _checks.number(name, value)
        if problem.max_moves is not None:
            _checks.count("max_moves", problem.max_moves, least=0)
        self._unserved_share = None
        if problem.coverage is not None:
            self._unserved_share = _checks.unserved_share(problem.coverage, problem.n_outliers)
        self.fade = 0.0  # the distance over which cover falls from all to none
        if problem.full_radius is not None:
            self.fade = (self._limit or 0) - float(problem.full_radius)
        is_stray = {
            "n_outliers": _checks.number("n_outliers", problem.n_outliers) > 0 and is_cover,
            "coverage": problem.coverage is not None and (is_cover or is_means),
            "radius": problem.radius is not None and not (is_cover or (counts_centers and is_free)),
            "this full_radius": problem.full_radius is not None
            and (not is_cover or self.n_replicas > 1 or self.fade < 0),
            "k-means with a free number of centers, or with terms for sites": is_means
            and (
                is_free
                or problem.split_demand
                or problem.budget is not None
                or problem.max_moves is not None
                or problem.group_limits is not None
                or self._has_limits != problem.has_size_limits
            ),
            "balance without one number of centers": problem.balance is not None
            and len({*_checks.count_range(problem.n_clusters)}) > 1,
            "power or max_distance": not self.is_sum
            and (self.power != 1 or problem.max_distance is not None),
            "k-means with another cost than the squared Euclidean distance": is_means
            and (problem.metric, self.power, problem.max_distance) != ("euclidean", 2, None),
            "size limits": problem.has_size_limits and is_cover,
            "size limits beside balance": problem.balance is not None
            and (problem.size_min is not None or problem.size_max is not None),
        }
        if stray := [name for name, holds in is_stray.items() if holds]:
            raise InputError(f"it cannot have {stray[0]}")

    def _read_sites(self, data: Any, arguments: Arguments) -> None:
        labels, problem = self.labels, self.problem
        n = data.shape[labels.site_axis]
        for name in ("fixed_centers", "current_centers"):
            try:
                own = labels.chosen_sites(name, getattr(problem, name), data.shape)
            except ValueError as error:
                raise CertificateError(
                    f"the certificate does not fit this input: {error}"
                ) from None
            if (
                own is not None
                and own.ndim == 1
                and len(np.unique(own[(own >= 0) & (own < n)])) < len(own)
            ):
                raise CertificateError(
                    f"the certificate's {name.replace('_', ' ')} are not distinct sites of X"
                )
        given = problem.fixed_centers, arguments.candidates, problem.current_centers
        per_site = arguments.opening_cost, arguments.capacity
        listed = self.site_list = SiteList(labels, data, *given, per_site)
        free = np.arange(n) if listed.candidates is None else listed.candidates
        if np.any((free < 0) | (free >= listed.n_sites)):
            raise InputError(f"candidates must lie from 0 to {n - 1}")
        self.n_fixed = len(listed.fixed)
        self.sites = np.r_[listed.fixed, np.setdiff1d(free, listed.fixed)]
        self.space = _space(data, listed.extra_sites, self.sites, problem)

    def _read_points(self, sample_weight: Any, demand: Any) -> None:
        n, problem = self.space.n_points, self.problem
        weights, demands = (
            _amounts("sample_weight", sample_weight, n),
            _amounts("demand", demand, n),
        )
        rounding = max(input_rounding(sample_weight), input_rounding(problem.n_outliers))
        share = self._unserved_share
        budget = float(problem.n_outliers if share is None else share * weights.sum())
        budget *= (1 + rounding) * (1 + 1e-12) * (1 + n * EPSILON / 2)
        is_cover = problem.objective == "cover"
        points = np.flatnonzero(
            (weights > 0) | ((self._is_limited and not is_cover) & (demands > 0))
        )
        if self._has_limits if is_cover else not (self.space.all_finite and self._limit is None):
            is_lost = self.space.nearest(points, self.sites) > self.reach
            if is_cover:  # They cost their weight, and have no say in the demands' step.
                demands = demands.copy()
                demands[points[is_lost]] = 0
            else:
                if (
                    problem.unreachable == "error" or share is not None
                ):  # They can only be outliers.
                    budget -= weights[points[is_lost]].sum()
                points = points[~is_lost]
        if budget < 0 or not weights[points].any():
            raise CertificateError("this input has no plan: too few points can be served")
        self.points, self.weights, self.demands = points, weights[points], demands[points]
        self.outlier_budget = budget

    def _read_limits(self, certificate: Certificate, demand_rounding: float, capacity: Any) -> None:
        problem, k = self.problem, self.opening.max_open
        loads = self.loads = Loads(
            self.demands, problem, max(demand_rounding, input_rounding(capacity))
        )
        given = _limits(certificate, k)
        if problem.balance is None:
            low, high = loads.between(*_limits(problem, k))
        else:
            rule = loads.around_packings if loads.are_packed else loads.balanced
            low, high = (np.full(k, x) for x in rule(k, self.weights, self.outlier_budget))
        self.cluster_limits = low, high
        if loads.are_packed:  # The plan must keep the packing's too, but no bound rests on those.
            packed = loads.between(*given)
            self.cluster_limits = np.maximum(low, packed[0]), np.minimum(high, packed[1])
        low, high = low * loads.step, high * loads.step
        self.demands = loads.counts.astype(np.float64) * loads.step
        if np.any(low > high):
            raise CertificateError("this input has no plan: no load lies within the size limits")
        is_tighter = (given[0] > low + _TOLERANCE * high) | (given[1] < high * (1 - _TOLERANCE))
        if is_tighter.any() and not loads.are_packed:
            raise CertificateError(
                "the certificate's size limits are tighter than its problem has on this input"
            )
        # A candidate may stand for any of the new clusters, so it gets the loosest of their limits.
        n_fixed, n_free = self.n_fixed, len(self.sites) - self.n_fixed
        self.site_min = np.r_[low[:n_fixed], np.full(n_free, min(low[n_fixed:], default=0))]
        self.site_max = np.r_[high[:n_fixed], np.full(n_free, max(high[n_fixed:], default=0))]
        stated = site_values("capacity", capacity, self.site_list, self.sites)
        self.capacities = np.full(len(self.sites), math.inf)
        if stated is not None:
            self.capacities = loads.between(np.zeros(len(stated)), stated)[1]
            self.site_max = np.minimum(self.site_max, self.capacities * loads.step)
            self.site_min = np.minimum(self.site_min, self.site_max)  # A lower one is valid too.
        if (mu := certificate.capacity_multipliers) is not None:
            mu = finite_array("capacity_multipliers", mu, (self.space.n_sites,))
            self.capacity_multipliers = mu[self.labels.callers_sites(self.sites)]

    def coordinates(self) -> Rows:
        assert isinstance(self.space, Points)
        return self.space.rows

    def missed(self, distances: Floats) -> Floats:
        """The share of a point that is not covered, for distances within the radius."""
        if self.fade == 0:
            return np.zeros(distances.shape)
        with np.errstate(over="ignore"):
            return np.clip((distances - float(self.problem.full_radius or 0)) / self.fade, 0, 1)

    def is_below(self, cost: float, other: float) -> bool:
        """Whether by more than the tolerance and the errors of the distances explain."""
        root, space = 1 / self.power, self.space
        weight = self.n_replicas * self.weights.sum() if self.is_sum else 1
        slack = 4 * weight**root * space.absolute_error
        if self.problem.objective == "cover":
            error = space.absolute_error + space.relative_error * self.reach
            slack = 4 * self.weights.sum() * error / self.fade if self.fade else 0
        factor = 1 + _TOLERANCE * root + 4 * space.relative_error
        return bool(max(cost, 0) ** root * factor + slack < max(other, 0) ** root)


def _with_resolved_metric(parameters: dict[str, Any], problem: Problem) -> dict[str, Any]:
    rest = dict(parameters)
    if (params := rest.pop("metric_params", None)) or "metric" in rest:
        rest["metric"] = resolved(rest.get("metric", name_of(problem.metric)), params)
    return rest


def _with_given_metric(problem: Problem, metric: Any) -> Problem:
    """A map or a function is input, so the caller's stands in place of the certificate's."""
    name = problem.metric_name
    if (name == ROADS and isinstance(metric, Roads)) or (name == FUNCTION and callable(metric)):
        return replace(problem, metric=metric)
    if problem.metric == FUNCTION:
        raise CertificateError(
            "the certificate is for a function as its metric, which its file does not hold; "
            "give the same one, as metric= in Python"
        )
    if problem.metric == ROADS:
        raise CertificateError(
            "the certificate is for a road map, which its file does not hold; "
            "give the same one, as metric= in Python or as --roads"
        )
    return problem


def _space(data: Any, extra: list[NDArray[Any]], sites: Indices, problem: Problem) -> Space:
    is_reversed, metric = problem.direction == "from_center", problem.metric
    if metric == "precomputed":
        return Matrix(data.T if is_reversed else data)
    if is_sparse(data) and problem.objective == "means":
        raise InputTypeError("a k-means certificate is checked on dense points; pass X.toarray()")
    if isinstance(metric, Roads):
        places = np.concatenate([data[:0], *extra], dtype=np.float64)
        n, tails, heads, costs = metric.links(data, places)
        tails, heads = (heads, tails) if is_reversed else (tails, heads)
        return Places(n, tails, heads, costs, len(data), len(places))
    if metric != "graph":
        return _point_space(data, extra, sites, metric, is_reversed)
    links = as_links(data)
    tails, heads = (links.col, links.row) if is_reversed else (links.row, links.col)
    no_through = np.asarray(getattr(data, "no_through", ()), np.int64)
    return Graph(data.shape[0], tails, heads, links.data, no_through)


def _point_space(
    data: Any, extra: list[Any], sites: Indices, metric: Any, is_reversed: bool
) -> Space:
    if not is_sparse(data):
        extra = [dense(rows) for rows in extra]
    elif callable(metric) or name_of(metric) in ("minkowski", "correlation", "haversine", *ROUNDED):
        raise InputTypeError(f"metric={metric!r} takes a dense array")
    if callable(metric):
        return Function(metric, np.concatenate([data, *extra]), len(data), sites, is_reversed)
    if metric in MISMATCHES:
        return (SparseMismatches if is_sparse(data) else Mismatches)(data, extra, metric)
    if metric in ROUNDED:
        return RoundedPoints(data, extra, metric)
    if name_of(metric) == "minkowski":
        return Minkowski(data, extra, exponent_of(metric))
    return (SparsePoints if is_sparse(data) else Points)(data, extra, metric)


def _amounts(name: str, values: Any, n: int) -> Floats:
    amounts = _checks.amounts(name, values, n)
    if amounts is None:
        return np.ones(n)
    if not (amounts.min() >= 0 and amounts.max() < math.inf):
        raise InputError(f"{name} has a value that is negative, NaN or infinite")
    return amounts


def _limits(owner: Certificate | Problem, k: int) -> tuple[Floats, Floats]:
    """Its `size_min` and `size_max` for each cluster."""
    low = np.asarray(0 if owner.size_min is None else owner.size_min, np.float64)
    high = np.asarray(math.inf if owner.size_max is None else owner.size_max, np.float64)
    if not {low.shape, high.shape} <= {(), (1,), (k,)}:
        raise CertificateError(f"the certificate's size limits are not those of {k} clusters")
    if not (low.min() >= 0 and high.min() >= 0 and low.max() < math.inf):
        raise CertificateError("the certificate has a size limit that is negative or NaN")
    return np.resize(low, k), np.resize(high, k)


def _compare(
    problem: Problem, parameters: dict[str, Any], labels: Labels, shape: tuple[int, ...]
) -> None:
    """Raises unless the problem has these parameters, in any form that an estimator takes."""

    def normal(name: str, value: Any) -> Any:
        if name == "n_clusters" and _checks.is_range(value):
            return _checks.count_range(value)
        if name in ("fixed_centers", "current_centers"):
            return labels.chosen_sites(name, () if value is None else value, shape)
        if name in ("size_min", "size_max") and value is not None and np.size(value) == 1:
            return np.resize(
                value, problem.n_clusters if isinstance(problem.n_clusters, Integral) else 1
            )
        if name in ("balance", "coverage") and value is not None:
            return _checks.share(name, value)
        return value

    for name, value in (_implied_objective(parameters) | parameters).items():
        if name in f"{_SEARCH_PARAMETERS} {_OWN_SEARCH_PARAMETERS}".split():
            continue
        if name not in (own.name for own in fields(problem)):
            raise InputTypeError(
                f"{name!r} is no argument of fit, and no parameter of an estimator"
            )
        if not np.array_equal(normal(name, stated := getattr(problem, name)), normal(name, value)):
            stated, given = (
                x.tolist() if isinstance(x, np.ndarray) else x for x in (stated, value)
            )
            difference = Mention(f"{name}={stated!r}, not {given!r}", name)
            raise CertificateError(f"the certificate is for {difference}")


def _implied_objective(parameters: dict[str, Any]) -> dict[str, Any]:
    """`get_params` names no objective, but its names tell the estimators apart."""
    if not parameters.keys() >= set(_SEARCH_PARAMETERS.split()):
        return {}
    if "radius" not in parameters:
        return {"objective": "means" if "n_init" in parameters else "median"}
    return {"objective": "center" if "n_outliers" in parameters else "cover"}
