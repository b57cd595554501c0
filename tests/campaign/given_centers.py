"""Families in which the centers are given: `assign` and `evaluate`."""

from dataclasses import replace

import numpy as np

from . import spaces
from .brute import optimum
from .cases import Case
from .checks import (
    REFUSALS,
    center_sites,
    check_assignments,
    check_fit,
    check_refusal,
    cost_noise,
    distances_to_means,
    needs_packing,
    require,
    require_close,
    unscaled,
)
from .fits import RADIUS_EXPONENT, draw_size, means_case, with_limits
from .script import Script, keywords, source
from .spaces import chance, pick


def assign(seed):
    """Fits, and then assigns the same points with their weights and demands shuffled."""
    rng = np.random.default_rng([seed, 1])
    estimator = pick(rng, "KCenter", "KMedian", "KMeans")
    if estimator == "KMeans":
        case = means_case(seed, limited=True)
    else:
        case = with_limits(seed, estimator, radius_share=0)
    script = Script()
    outcome, model = check_fit(case, lambda: case.fit(script))
    if model is None:
        return f"fit {outcome}"

    batch = shuffled(rng, at_centers(case, model))
    try:
        assignments = script.let("labels", f"model.assign(X, {keywords(batch.arguments)})")
    except REFUSALS as error:
        return check_refusal(batch, error)
    problem = batch.problem()
    cost, _ = check_assignments(problem, problem.costs, assignments.reshape(case.n, -1), batch)
    if needs_packing(batch, problem):
        return "feasible"
    best = optimum(problem)
    require_close("cost of assign", cost, best, case.tolerance, cost_noise(batch))
    return "optimal"


def at_centers(case, model):
    """The case with all the model's centers fixed."""
    if case.estimator == "KMeans":
        space = replace(case.space, distances=distances_to_means(case, model))
        options = case.options | {"power": 2}
        case = replace(case, estimator="KMedian", space=space, options=options)
        return replace(case, fixed=np.arange(case.k), candidates=np.arange(0))
    return replace(case, fixed=center_sites(case, model), candidates=np.arange(0))


def shuffled(rng, case):
    order = rng.permutation(case.n)
    weights = replace(case.weights, whole=case.weights.whole[order])
    demands = case.demands and replace(case.demands, whole=case.demands.whole[order])
    arguments = {
        name: given[order] for name, given in case.arguments.items() if name != "candidates"
    }
    return replace(case, weights=weights, demands=demands, arguments=arguments)


def evaluate(seed):
    rng = np.random.default_rng(seed)
    space = spaces.any_space(rng, draw_size(rng, 30), RADIUS_EXPONENT)
    case = Case.draw(rng, "KMedian", space, 4, unreachable=pick(rng, "error", "skip"))
    case.add_fixed(rng)
    case = replace(case, k=len(case.fixed), candidates=np.arange(0))
    if chance(rng, 0.6):
        case.add_weights(rng, limited=False)
    radius, within = space.draw_radius(rng)
    arguments = space.options | case.arguments
    arguments |= {
        "within": np.ldexp(radius, space.exponent),
        "unreachable": case.options["unreachable"],
        "n_jobs": 1,
    }

    script = Script()
    script.let("X", source(space.X))
    script.let("centers", source(space.sites[case.fixed]))
    try:
        result = script.let("result", f"bwca.evaluate(X, centers, {keywords(arguments)})")
    except REFUSALS as error:
        return check_refusal(case, error)
    require(optimum(case.problem()) < np.inf, "a point is out of reach")
    check_figures(case, result, within[:, case.fixed].any(axis=1))
    return "passed"


def check_figures(case, result, within):
    space, table = case.space, case.space.distances[:, case.fixed]
    nearest = table.min(axis=1)
    served = np.isfinite(nearest) & (case.weights.whole > 0)
    distances, weights = nearest[served], case.weights.given.astype(float)[served]
    total = weights.sum()

    def require_distance(name, got, expected, noise=space.noise):
        require_close(name, unscaled(got, space.exponent), expected, space.tolerance, noise)

    require_distance("total", result.total, weights @ distances, space.noise * total)
    require_distance("mean", result.mean, weights @ distances / total)
    require_distance("max", result.max, distances.max())
    require_distance("worst_point", result.max, nearest[result.worst_point])
    share = np.average(within, weights=case.weights.given.astype(float))  # of the unserved too
    require_close("share_within", result.share_within, share, 1e-9)
    for name, share in ("median", 0.5), ("p90", 0.9):
        value = unscaled(getattr(result, name), space.exponent)
        margin = value * space.tolerance + space.noise
        below, above = (
            weights @ side for side in (distances < value - margin, distances > value + margin)
        )
        slack = total * case.weights.tolerance
        require(below <= share * total + slack, f"{name} is too high", got=value)
        require(above <= (1 - share) * total + slack, f"{name} is too low", got=value)
    if space.exact:
        loads = np.bincount(table.argmin(axis=1)[served], weights, case.k)
        require_close("loads", result.loads, loads, 1e-9)
    require_close("sum of loads", result.loads.sum(), total, 1e-9)
