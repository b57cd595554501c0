"""Small random problems with ties, gaps, one-way costs and bad scales, in every input form."""

import os
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from oracles import POINT_METRICS, pairwise, random_graph, random_points

# A longer hunt: BWCA_TRIALS=5000 pytest -k oracle
TRIALS = int(os.environ.get("BWCA_TRIALS", "60"))
KINDS = ["points", "lattice", "graph", "decimal graph", "matrix", "tied matrix"]


@dataclass
class Case:
    data: object
    table: np.ndarray
    weights: np.ndarray
    candidates: list
    fixed: list
    n_outliers: float
    options: dict = field(default_factory=dict)
    are_points: bool = False

    def fit(self, estimator, k, **options):
        def sites(indices):
            return self.data[indices] if self.are_points else indices

        if self.n_outliers:
            options["n_outliers"] = self.n_outliers
        everywhere = len(self.candidates) == self.table.shape[1]
        return estimator(
            k,
            fixed_centers=sites(self.fixed) if self.fixed else None,
            random_state=0,
            **self.options,
            **options,
        ).fit(
            self.data,
            sample_weight=self.weights,
            candidates=None if everywhere else sites(self.candidates),
        )

    @property
    def free(self):
        return sorted(set(self.candidates) - set(self.fixed))


def random_distances(rng, kind, n):
    scale = 10.0 ** rng.choice([-9, 0, 0, 9])
    if kind in ("points", "lattice"):
        metric = rng.choice(POINT_METRICS if kind == "points" else POINT_METRICS[:4])
        X = random_points(rng, n, rng.choice([2, 3, 20]), metric)
        if kind == "lattice":
            X = rng.integers(0, 4, (n, 2)) * 2.0 ** rng.choice([-30, 0, 30])
        return X, pairwise(X, X, metric) * (1 - np.eye(n)), {"metric": metric}
    direction = rng.choice(["to_center", "from_center"])
    if kind.endswith("graph"):
        graph, table = random_graph(rng, n, rng.integers(1, 4), connected=rng.random() < 0.5)
        unit = 0.1 * scale if kind == "decimal graph" else 1
        data = sparse.coo_array((graph.data * unit, graph.coords), graph.shape)
        table, metric = table * unit, "graph"
    else:
        shape = (n, rng.choice([n, rng.integers(4, 13)]))
        table = rng.integers(0, 5, shape) if kind == "tied matrix" else rng.lognormal(0, 3, shape)
        data = table = np.where(rng.random(shape) < rng.choice([0, 0.5]), np.inf, table * scale)
        metric = "precomputed"
    table = table.T if direction == "from_center" else table
    return data, table, {"metric": metric, "direction": direction}


def random_case(rng, kind):
    data, table, options = random_distances(rng, kind, rng.integers(5, 14))
    n, m = table.shape
    weights = [np.ones(n), rng.integers(0, 4, n) * 1.0, rng.lognormal(0, 6, n)][rng.integers(3)]
    weights[rng.integers(n)] = 1
    fixed = rng.permutation(m)[: rng.choice([0, 0, 1, 2])].tolist()
    others = np.setdiff1d(np.arange(m), fixed)
    some = np.sort(rng.permutation(others)[: rng.integers(2, m)]).tolist()
    candidates = some if rng.random() < 0.4 else list(range(m))
    n_outliers = rng.choice([0, 0, 1, 2.5, weights[rng.random(n) < 0.3].sum()])
    if weights.sum() <= n_outliers:  # below the count of points, this is refused as a slip
        n_outliers = max(n_outliers, n)
    are_points = kind in ("points", "lattice")
    return Case(data, table, weights, candidates, fixed, n_outliers, options, are_points)


def random_k(rng, case):
    return max(1, len(case.fixed) + rng.integers(0, min(4, len(case.free)) + 1))
