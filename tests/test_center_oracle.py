"""KCenter against brute force, on small awkward inputs and in every combination of options."""

import os
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

import bwca
from oracles import POINT_METRICS, pairwise, random_graph, random_points

# A longer hunt: BWCA_TRIALS=5000 pytest tests/test_center_oracle.py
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

    def fit(self, k, **options):
        def sites(indices):
            return self.data[indices] if self.are_points else indices

        everywhere = len(self.candidates) == self.table.shape[1]
        return bwca.KCenter(
            k,
            fixed_centers=sites(self.fixed) if self.fixed else None,
            n_outliers=self.n_outliers,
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

    def least_radius(self, k):
        """Over every plan, the distance at which the weight from there up passes the outliers'."""
        plans = [[*self.fixed, *new] for new in combinations(self.free, k - len(self.fixed))]
        distances = self.table[:, plans].min(axis=2)
        order = np.argsort(-distances, axis=0)
        must_serve = np.cumsum(self.weights[order], axis=0) > self.n_outliers * (1 + 1e-12)
        return np.where(must_serve, np.take_along_axis(distances, order, 0), 0).max(axis=0).min()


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
    are_points = kind in ("points", "lattice")
    return Case(data, table, weights, candidates, fixed, n_outliers, options, are_points)


def check_service(case, model):
    """The labels, the radius and the farthest point follow from the centers."""
    counted = (model.labels_ >= 0) & (case.weights > 0)
    assert case.weights[model.labels_ < 0].sum() <= case.n_outliers * (1 + 1e-11)
    assert model.radius_ == model.distances_[counted].max(initial=0)
    if counted.any():
        assert model.distances_[model.farthest_point_] == model.radius_
    new = model.new_center_indices_
    assert len(set(new)) == len(new)
    if not case.are_points:
        assert set(new) <= set(case.free)
        distances = case.table[:, model.center_indices_].min(axis=1)
        np.testing.assert_allclose(model.distances_[counted], distances[counted], rtol=1e-12)


pytestmark = pytest.mark.filterwarnings("ignore:there are fewer distinct locations")


@pytest.mark.parametrize("kind", KINDS)
def test_the_least_radius(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    for _ in range(TRIALS):
        case = random_case(rng, kind)
        k = max(1, len(case.fixed) + rng.integers(0, min(4, len(case.free)) + 1))
        best = case.least_radius(k)
        if (
            best == np.inf
            or np.isinf(case.table[case.weights > 0][:, case.fixed + case.free]).all()
        ):
            for method in ("auto", "exact"):
                with pytest.raises(bwca.UnreachableError) as raised:
                    case.fit(k, method=method)
                assert raised.type is bwca.UnreachableError
            continue
        for method in ("auto", "exact"):
            model = case.fit(k, method=method)
            check_service(case, model)
            assert model.n_clusters_ == k
            assert model.cost_ == pytest.approx(best, rel=3e-7 if case.are_points else 1e-12, abs=0)
            assert model.lower_bound_ <= best * (1 + 1e-12 * case.are_points)
            assert model.optimal_


@pytest.mark.parametrize("kind", KINDS)
def test_the_fewest_centers(kind):
    rng = np.random.default_rng(10 + KINDS.index(kind))
    for _ in range(TRIALS):
        case = random_case(rng, kind)
        radius = rng.choice(np.r_[0, case.table[case.table < np.inf]])
        # Only these tables have the very bits of the library's own distances.
        radius *= 1 + 1e-7 * (kind in ("points", "lattice", "decimal graph"))
        counts = range(max(1, len(case.fixed)), len(case.fixed) + len(case.free) + 1)
        fewest = next((k for k in counts if case.least_radius(k) <= radius), None)
        nearest = case.table[case.weights > 0][:, case.fixed + case.free].min()
        for method in ("auto", "exact"):
            if fewest is None or nearest > radius:
                with pytest.raises(bwca.UnreachableError):
                    case.fit(None, radius=radius, method=method)
                continue
            model = case.fit(None, radius=radius, method=method)
            check_service(case, model)
            assert model.radius_ <= radius
            assert model.cost_ == model.lower_bound_ == model.n_clusters_ == fewest
