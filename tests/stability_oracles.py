"""Attacks on `bwca.stability`: real perturbations, each solved again by brute force.

D[v, c] is the cost of serving point v from site c. A plan is k sites, and a site for each point.
Nothing here supposes which perturbation is the worst for a plan. A plan counts as optimal only
once brute force has found it so, on a matrix that is checked to be a perturbation.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice, product

import numpy as np
from scipy.optimize import LinearConstraint, milp

import bwca
from oracles import pairwise
from resilience_oracles import as_graph, closure, grouped_distances

TIE = 2e-13  # the rounding of these sums, and less than what the product counts as a tie


@dataclass(frozen=True)
class Problem:
    D: np.ndarray
    k: int
    power: float
    """Infinite for k-center."""
    weights: np.ndarray
    fixed: tuple = ()
    candidates: tuple | None = None
    n_paired: int | None = None
    """Among so many first rows and columns, both ways have one multiplier. By default all, if D
    is symmetric with a diagonal of zeros, and otherwise none."""

    @cached_property
    def rows(self):
        return np.flatnonzero(self.weights)

    @cached_property
    def sets(self):
        sites = range(self.D.shape[1]) if self.candidates is None else self.candidates
        free = combinations(sorted(set(sites) - set(self.fixed)), self.k - len(self.fixed))
        return np.array([[*self.fixed, *new] for new in free])

    @cached_property
    def multiplier_of(self):
        """For each entry, the number of its multiplier. Zeros and infinities share the first."""
        D, n = self.D, self.n_paired
        if n is None:
            n = len(D) * (np.array_equal(D, D.T) and not D.diagonal().any())
        numbers = 1 + np.arange(D.size).reshape(D.shape)
        numbers[:n, :n] = np.minimum(numbers[:n, :n], numbers[:n, :n].T)
        numbers[(D == 0) | (D == np.inf)] = 0
        return np.unique(np.r_[0, numbers.ravel()], return_inverse=True)[1][1:].reshape(D.shape)

    @property
    def n_multipliers(self):
        return self.multiplier_of.max() + 1

    def perturbed(self, multipliers, factor):
        return self.D * np.clip(multipliers, 1, factor)[..., self.multiplier_of]

    def total(self, paid):
        """Of what the points that count pay, along the last axis."""
        if self.power == np.inf:
            return paid.max(axis=-1)
        with np.errstate(over="ignore"):
            return paid**self.power @ self.weights[self.rows]

    def offers(self, D):
        """By set, center and point that counts, for one matrix or a stack of them."""
        return np.swapaxes(D[..., self.rows, :], -1, -2)[..., self.sets, :]

    def costs(self, D):
        return self.total(self.offers(D).min(axis=-2))

    def is_optimal(self, D, centers, used, tie=TIE):
        paid = D[self.rows, used]
        is_nearest = (paid <= D[self.rows][:, centers].min(axis=1) * (1 + tie)).all()
        return is_nearest and self.total(paid) <= self.costs(D).min() * (1 + tie)

    def optimal_labels(self, stack):
        """The labels of every optimal plan of any of the matrices, however ties are broken."""
        offers = self.offers(stack)
        paid = offers.min(axis=2)
        costs = self.total(paid)
        is_best = costs <= costs.min(axis=1, keepdims=True) * (1 + TIE)
        is_nearest = offers[is_best] <= paid[is_best][:, np.newaxis] * (1 + TIE)
        choices = {marks.tobytes(): marks for marks in is_nearest}.values()
        return {labels for marks in choices for labels in product(*map(np.flatnonzero, marks.T))}

    def breaks(self, used, inside, epsilon=0):
        """Whether each center's points differ from a cluster by more than that share."""
        weights, used = self.weights[self.rows], np.asarray(used)
        serving = [*set(used), *[-1][: self.k - len(set(used))]]
        least = min(weights[inside != (used == site)].sum() for site in serving)
        return least > epsilon * weights.sum() * (1 + 1e-9)

    def possible_plans(self, factor):
        """All but those that fail even with their own distances least and all others greatest."""
        costs, growth = self.costs(self.D), factor * (1 + TIE)
        budget = costs.min() * growth ** (1 if self.power == np.inf else self.power)
        for centers in self.sets[np.argsort(costs)[: np.sum(costs <= budget)]]:
            offers = self.D[self.rows][:, centers]
            for used in product(*(centers[row <= growth * row.min()] for row in offers)):
                if self.total(self.D[self.rows, used]) <= budget:
                    yield centers, np.array(used)

    def favouring(self, centers, used, factor):
        """A perturbed matrix on which the plan is optimal, or None if there is none."""
        search = _greatest_within_each_radius if self.power == np.inf else _linear_programme
        for multipliers in search(self, centers, used, factor):
            if self.is_optimal(D := self.perturbed(multipliers, factor), centers, used):
                return D
        return None


def _greatest_within_each_radius(problem, centers, used, factor):
    """Of the perturbations that keep the assignment, within a given radius, one is the greatest in
    every distance, and so the worst for all other plans. This finds it for each radius."""
    D, rows, numbers = problem.D, problem.rows, problem.multiplier_of
    paid = D[rows, used]
    radii = np.unique(np.r_[paid.max(), D[rows].ravel(), factor * D[rows].ravel()])
    radii = radii[(paid.max() <= radii) & (radii <= factor * paid.max())]
    multipliers = np.full((len(radii), problem.n_multipliers), float(factor))
    for _ in range(2):
        for v, site in zip(rows[paid > 0], used[paid > 0], strict=True):
            nearest = (D[v, centers] * multipliers[:, numbers[v, centers]]).min(axis=1)
            most = np.minimum(nearest, radii) / D[v, site]
            multipliers[:, numbers[v, site]] = np.minimum(multipliers[:, numbers[v, site]], most)
    return multipliers


def _linear_programme(problem, centers, used, factor):
    """Over all the multipliers, raised to the power, and what each point pays each other set. It
    starts from a guess, and each set that wins joins the programme."""
    rows, numbers, m = problem.rows, problem.multiplier_of[problem.rows], problem.n_multipliers
    n, growth = len(rows), factor**problem.power
    with np.errstate(over="ignore"):
        costs = problem.weights[rows, np.newaxis] * problem.D[rows] ** problem.power
    paid = costs[np.arange(n), used]
    costs = np.minimum(costs, 2 * growth * paid.sum()) / (paid.sum() or 1)
    own = np.bincount(numbers[np.arange(n), used], costs[np.arange(n), used], m)
    multipliers, winners = np.where(own > 0, 1.0, factor), []
    while True:
        yield multipliers
        winner = problem.costs(problem.perturbed(multipliers, factor)).argmin()
        if winner in winners:
            return
        winners.append(winner)
        sets = np.array([centers, *problem.sets[winners]])
        t, c, v = np.indices((*sets.shape, n)).reshape(3, -1)
        # No point pays a set more than one of its centers asks. No set costs less than the plan.
        pays = np.zeros((len(t), m + len(sets) * n))
        pays[np.arange(len(t)), m + t * n + v] = -1
        pays[np.arange(len(t)), numbers[v, sets[t, c]]] = costs[v, sets[t, c]]
        totals = np.c_[np.tile(-own, (len(sets), 1)), np.kron(np.eye(len(sets)), np.ones(n))]
        least, most = (
            np.r_[np.full(m, a), np.full(len(sets) * n, b)] for a, b in [(1, 0), (growth, np.inf)]
        )
        found = milp(
            0 * least, constraints=LinearConstraint(np.r_[pays, totals], 0), bounds=(least, most)
        )
        if found.x is None:
            return
        multipliers = found.x[:m].clip(1) ** (1 / problem.power)


def optimal_assignments(D, k, factor, power, weights, fixed=()):
    """Every assignment that some perturbation makes optimal."""
    problem = Problem(D, k, power, weights, tuple(fixed))
    for centers, used in problem.possible_plans(factor):
        if problem.favouring(centers, used, factor) is not None:
            yield used


def is_resilient(problem, inside, factor, epsilon=0, most_plans=None):
    """Exactly, unless only so many of the plans that would break the cluster are tried."""
    plans = islice(problem.possible_plans(factor), most_plans and 50 * most_plans)
    breaking = (plan for plan in plans if problem.breaks(plan[1], inside, epsilon))
    return all(problem.favouring(*plan, factor) is None for plan in islice(breaking, most_plans))


def blind_attacks(problem, factor, rng, size=256):
    """Perturbed matrices: all corners or many, inner points, and a climb towards other plans."""
    m = problem.n_multipliers
    corners = np.indices([2] * m).reshape(m, -1).T if 2**m <= size else rng.random((size, m)) < 0.5
    multipliers = factor ** np.r_[corners, rng.random((size // 4, m))]
    stacks = [problem.perturbed(multipliers, factor)]
    # Each of the sets that came nearest to winning changes the one multiplier that helps it most.
    with np.errstate(all="ignore"):
        costs = problem.costs(stacks[0])
        lags = np.nan_to_num(costs / costs.min(axis=1, keepdims=True), nan=1)
        for chosen in np.argsort(lags.min(axis=0))[:3] if costs.shape[1] > 1 else []:
            current = multipliers[lags[:, chosen].argmin()]
            for _ in range(3):
                steps = np.tile(current, (3 * m, 1))
                values = np.r_[np.zeros(m), np.ones(m), rng.random(m)]
                steps[np.arange(3 * m), np.arange(3 * m) % m] = factor**values
                stacks.append(problem.perturbed(steps, factor))
                costs = problem.costs(stacks[-1])
                best_other = np.delete(costs, chosen, axis=1).min(axis=1)
                current = steps[np.nan_to_num(costs[:, chosen] / best_other, nan=1).argmin()]
    return np.concatenate(stacks)


def assert_witness(report, problem, labels, cluster, is_transposed=False, gap=1e-11):
    """It is a perturbation, its plan is optimal by brute force, and that plan lacks the cluster."""
    witness, D, rows = report.witness(cluster), problem.D, problem.rows
    grown = witness.distances.T if is_transposed else witness.distances
    assert witness.factor == report.refuted[cluster]
    assert np.all((D * (1 - 1e-13) <= grown) & (grown <= witness.factor * D * (1 + 1e-13)))
    numbers = problem.multiplier_of
    multipliers = grown[numbers > 0] / D[numbers > 0]
    shared = np.zeros(problem.n_multipliers)
    shared[numbers[numbers > 0]] = multipliers
    assert np.allclose(shared[numbers[numbers > 0]], multipliers, rtol=1e-6, atol=0), "two ways"

    assert sorted(witness.centers) in np.sort(problem.sets).tolist()
    offers = grown[:, witness.centers]
    paid = offers[np.arange(len(D)), witness.labels]
    assert np.all(paid <= offers.min(axis=1) * (1 + 1e-11)), "a center is not the nearest"
    cost = problem.total(paid[rows])
    assert abs(cost - witness.cost) <= 1e-11 * cost
    assert cost <= problem.costs(grown).min() * (1 + gap), "the witness's plan is not optimal"
    assert problem.breaks(witness.labels[rows], labels[rows] == cluster, report.epsilon)


def most_moved(problem, factor):
    """The largest share of the weight by which a clustering within the factor of the optimal cost
    differs from the nearest optimal one."""
    n, k, weights = len(problem.rows), problem.k, problem.weights[problem.rows]
    labelings = np.indices([k] * n).reshape(n, -1).T
    costs = problem.total(problem.offers(problem.D)[:, labelings, np.arange(n)]).min(axis=0)
    rivals = labelings[costs <= factor * costs.min()]
    renamings = np.array([order for order in product(range(k), repeat=k) if len(set(order)) == k])
    best = renamings[:, labelings[costs <= costs.min() * (1 + 1e-6)]].reshape(-1, n)
    moved = np.full(len(rivals), np.inf)
    for labels in np.unique(best, axis=0):
        moved = np.minimum(moved, (rivals != labels) @ weights)
    return moved.max() / weights.sum()


def small_instance(rng, kind):
    """A matrix with at most 8 rows, and k. Most kinds are full of ties."""
    n, k = int(rng.integers(4, 9)), int(rng.integers(2, 4))
    groups = np.r_[:k, rng.integers(0, k, n - k)]
    if kind == "plane":
        X = rng.uniform(0, 8, (k, 2))[groups] + rng.normal(size=(n, 2))
        return pairwise(X, X, "euclidean"), k
    if kind == "grid":  # with duplicates
        X = rng.integers(0, 10, (k, 2))[groups] + rng.integers(0, 3, (n, 2))
        return pairwise(X, X, "manhattan"), k
    if kind == "one-way":
        return grouped_distances(rng, symmetric=False)[0][:n, :n], k
    sites = np.r_[:k, rng.integers(0, k, rng.integers(0, 4))] if kind == "sites" else groups
    near = groups[:, np.newaxis] == sites
    D = rng.integers(2, 9, near.shape) + ~near * rng.integers(0, 14, near.shape) * 1.0
    D[~near & (rng.random(near.shape) < 0.1)] = np.inf
    if kind == "asymmetric":
        np.fill_diagonal(D, 0)
    return D, k


KINDS = ["plane", "grid", "one-way", "asymmetric", "sites"]


@dataclass(frozen=True)
class Case:
    """A problem, and the way in which it is given to the product."""

    problem: Problem
    X: object
    parameters: dict
    arguments: dict = field(default_factory=dict)

    def fit(self):
        problem = self.problem
        if problem.power == np.inf:
            model = bwca.KCenter(problem.k, **self.parameters)
        else:
            model = bwca.KMedian(problem.k, power=problem.power, **self.parameters)
        model.set_params(random_state=0, n_jobs=1)
        return model.fit(self.X, sample_weight=problem.weights, **self.arguments)


def _one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def _random_weights(rng, n):
    weights = _one_of(
        rng,
        np.ones(n),
        rng.integers(1, 11, n) * 1.0,
        rng.integers(1, 11, n) / 10,
        rng.lognormal(0, 1.5, n),
        10.0 ** rng.integers(-6, 7, n),
        rng.integers(1, 11, n) * 2.0 ** _one_of(rng, -200, 200),
    )
    weights[2:][rng.random(n - 2) < _one_of(rng, 0, 0, 0.3)] = 0
    return weights


def _random_places(rng, n, k):
    dims, groups = rng.integers(1, 3), rng.permutation(np.r_[:k, rng.integers(0, k, n - k)])
    if rng.random() < 0.5:
        return (rng.integers(0, 16, (k, dims))[groups] + rng.integers(0, 4, (n, dims))) * 1.0
    return rng.uniform(0, 15, (k, dims))[groups] + rng.normal(size=(n, dims))


def _case_of_points(rng, base):
    n, dtype = len(base.weights), _one_of(rng, np.float64, np.float32)
    metric = _one_of(rng, "euclidean", "manhattan", "sqeuclidean", "chebyshev")
    places = _random_places(rng, n + 5, base.k).astype(dtype)
    X, fixed = places[:n], places[n : n + _one_of(rng, 0, 0, 1)]
    sites = _one_of(rng, None, None, None, places[n + 1 :])
    D = pairwise(X, np.r_[X if sites is None else sites, fixed], metric)
    columns = tuple(range(D.shape[1] - len(fixed), D.shape[1]))
    problem = replace(base, D=D, fixed=columns, n_paired=n * (sites is None))
    parameters = {"metric": metric, "fixed_centers": fixed if len(fixed) else None}
    return Case(problem, X, parameters, {"candidates": sites})


def _case_of_costs(rng, base):
    n, is_graph, is_symmetric = len(base.weights), rng.random() < 0.25, rng.random() < 0.6
    places = _random_places(rng, n + 1, base.k)
    m = n if is_graph or is_symmetric else _one_of(rng, n, n, n + 1, max(n - 1, base.k))
    D = pairwise(places[:n], places[:m], "manhattan")
    D = _one_of(rng, D, D * rng.integers(1, 4, D.shape), np.ceil(D * rng.uniform(1, 2, D.shape)))
    is_barred = (rng.random(D.shape) < _one_of(rng, 0, 0.2, 0.7)) & (D > np.median(D) / 2)
    dtype = _one_of(rng, np.float64, np.float32)
    D[is_barred] = _one_of(rng, np.inf, 1e9, 1e9, 1e30 if dtype is np.float32 else 1e100)
    D = (np.minimum(D, D.T) if is_symmetric else D).astype(dtype)
    if dtype is np.float64 and base.power <= 1:
        D *= _one_of(rng, 1, 1, 1, 2.0**-300, 2.0**300)
    if is_graph:
        X, D = as_graph(D), closure(D.astype(float))
        is_symmetric = np.array_equal(X.toarray(), X.T.toarray()) and np.allclose(D, D.T, 1e-12, 0)
    else:
        is_symmetric = np.array_equal(D, D.T)
        if is_symmetric and rng.random() < 0.3:  # but for rounding
            is_off = (rng.random(D.shape) < 0.5) & (0 < D) & (D < np.inf)
            D = np.where(is_off, np.nextafter(D, dtype(0)), D)
        X = D
    direction = _one_of(rng, "to_center", "from_center")
    sites = rng.permutation(m).tolist()
    fixed = tuple(sites[: _one_of(rng, 0, 0, 1)])
    candidates = _one_of(rng, None, None, tuple(sites[len(fixed) : max(m - 1, base.k)]))
    options = {"fixed": fixed, "candidates": candidates, "n_paired": n * is_symmetric}
    parameters = {
        "metric": "graph" if is_graph else "precomputed",
        "direction": direction,
        "fixed_centers": list(fixed) or None,
    }
    problem = replace(base, D=D.astype(float), **options)
    return Case(
        problem, X.T if direction == "from_center" else X, parameters, {"candidates": candidates}
    )


def random_case(rng):
    """Up to six points with mixed options, which some plan serves at a finite cost."""
    while True:
        n = int(rng.integers(3, 7))
        k, power = min(_one_of(rng, 2, 2, 3), n - 1), _one_of(rng, np.inf, np.inf, 1, 1, 1, 2, 1.5)
        base = Problem(None, k, power, _random_weights(rng, n))
        case = _one_of(rng, _case_of_points, _case_of_costs)(rng, base)
        if case.problem.costs(case.problem.D).min() < np.inf:
            return case


def assert_report(report, problem, labels, rng, is_transposed=False):
    """No attack breaks a cluster below its certified factor, and every witness holds."""
    insides = [labels[problem.rows] == cluster for cluster in range(len(report.certified))]
    assert np.all((1 <= report.certified) & (report.certified <= report.refuted))
    for certified in set(report.certified) - {1}:
        factor = max(1, min(certified * (1 - 1e-10), 1000))
        found = problem.optimal_labels(blind_attacks(problem, factor, rng))
        for cluster in np.flatnonzero(report.certified == certified):
            inside, claim = insides[cluster], f"cluster {cluster} is certified to {certified}"
            assert not any(problem.breaks(used, inside, report.epsilon) for used in found), claim
            assert is_resilient(problem, inside, factor, report.epsilon, most_plans=6), claim
    for cluster in np.flatnonzero(report.refuted < np.inf):
        assert_witness(report, problem, labels, cluster, is_transposed, gap=1e-6)
    for cluster in np.flatnonzero(report.strong > 1) if report.strong is not None else []:
        assert report.strong[cluster] <= report.certified[cluster]
        if problem.D.shape[0] == problem.D.shape[1] and problem.n_paired:
            sites = np.intersect1d(problem.rows[insides[cluster]], problem.sets)
            reached = (problem.D[problem.rows][:, sites] <= problem.costs(problem.D).min()).any(1)
            assert np.all(report.strong[cluster] <= report.certified[labels[problem.rows][reached]])


def check_stability_case(seed):
    """Raises AssertionError if the report on one random problem makes a false claim. Returns it."""
    rng = np.random.default_rng([seed, 0x57AB])
    case = random_case(rng)
    factor = None if rng.random() < 0.1 else _one_of(rng, 1, 1.125, 1.5, 2, 1 + rng.exponential(3))
    epsilon = _one_of(rng, 0, 0, 0, 0.125, rng.uniform(0, 0.3))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "there are fewer distinct locations")
        model = case.fit()
    report = bwca.stability(model, case.X, factor, epsilon=epsilon, n_jobs=1)
    is_transposed = case.parameters.get("direction") == "from_center"
    assert_report(report, case.problem, model.labels_, rng, is_transposed)
    ratio = _one_of(rng, 1, 1.1, 1.5, 3)
    if rng.random() < 0.3 and (share := report.approximation(ratio)) is not None:
        assert most_moved(case.problem, ratio) <= share * (1 + 1e-12), "approximation"
    return report
