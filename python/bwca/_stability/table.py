"""The problem of a fitted model as a table of costs, and solving tables of its shape."""

import time
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from bwca import _core, _memory
from bwca._kcenter import KCenter
from bwca._kmedian import KMedian
from bwca._stability.given import Floats, Indices, Matrix

MOST_PAIRS = 200_000_000
_BYTES_PER_PAIR = 32  # the table, a perturbed copy, and the search's lists
_INSTEAD = "use fewer candidates or a sample of the points, or bwca.persistence"
ROUNDING = 1e-12
"""Costs that differ by this share are a tie, so that rounding cannot make a certificate."""


@dataclass(frozen=True)
class Solved:
    centers: Indices
    """Columns of the table, the fixed ones first."""
    labels: Indices
    cost: float
    bound: float

    def beats(self, cost: float) -> bool:
        return self.cost < cost * (1 - 2 * ROUNDING)

    def proves(self, cost: float) -> bool:
        """Whether a plan of this cost is optimal."""
        return not self.beats(cost) and cost * (1 - _core.OPTIMAL_GAP) <= self.bound


@dataclass(frozen=True)
class Table:
    """Rows are the points that count, and columns the sites where a center may stand.

    Costs are distances in the `unit`, to the `power`. So that ties stay ties, factors too
    are raised to the power inside the package, and their root is taken only for the report.
    """

    costs: Floats
    weights: Floats
    k: int
    fixed: Indices
    is_radius: bool
    power: float
    unit: float
    twins: Indices
    rows: Indices
    """Of the `Matrix`, like `columns`."""
    columns: Indices

    def total(self, paid: Floats) -> float:
        return float(paid.max() if self.is_radius else np.sum(self.weights * paid))

    def serve(self, costs: Floats, centers: Indices, bound: float) -> Solved:
        """The plan that these centers give, with each point at its first nearest."""
        offers = costs[:, centers]
        return Solved(centers, offers.argmin(axis=1), self.total(offers.min(axis=1)), bound)

    def fixed_first(self, centers: ArrayLike) -> Indices:
        return np.concatenate([self.fixed, np.setdiff1d(centers, self.fixed)])

    @cached_property
    def nearest_rows(self) -> Indices:
        return np.asarray(self.costs.argmin(axis=0))

    def search(self, best: Solved, run: _core.RunOptions) -> _core.stability.RivalSearch:
        regions = best.labels[self.nearest_rows]
        regions[best.centers] = np.arange(self.k)
        return _core.stability.RivalSearch(
            self.costs,
            self.weights,
            self.is_radius,
            best.centers,
            len(self.fixed),
            best.cost,
            best.labels,
            regions,
            run,
        )


@dataclass(frozen=True)
class Solver:
    """Solves with the estimators: in their fixed amount of work, or exactly until a deadline."""

    table: Table
    deadline: float | None
    n_jobs: int | None

    @property
    def seconds_left(self) -> float:
        return np.inf if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def solve(
        self, costs: Floats, k: int, columns: Indices | None = None, *, to_prove: bool = True
    ) -> Solved:
        """`costs` stand for some rising `columns` of the table, or for all."""
        table = self.table
        columns = np.arange(costs.shape[1]) if columns is None else columns
        fixed = np.searchsorted(columns, table.fixed)
        estimator = KCenter if table.is_radius else KMedian
        model = estimator(
            k, metric="precomputed", fixed_centers=fixed, random_state=0, n_jobs=self.n_jobs
        )
        if self.deadline is not None:
            # Half, so that one hard problem leaves time for the certificates.
            model.set_params(method="exact", time_limit=self.seconds_left / (2 if to_prove else 20))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # centers may coincide
            model.fit(costs, sample_weight=table.weights)
        plan = table.serve(costs, model.center_indices_, model.lower_bound_ or 0.0)
        return replace(plan, centers=columns[plan.centers])


def tabulate(model: Any, matrix: Matrix, weights: Floats) -> tuple[Table, Indices]:
    """The table, and the model's centers as its columns. Refuses input that is not the model's."""
    if matrix.n_points != len(model.labels_):
        raise ValueError(
            f"X has {matrix.n_points} points, but the model was fitted on {len(model.labels_)}"
        )
    rows, columns = np.flatnonzero((weights > 0) & (model.labels_ >= 0)), matrix.usable
    size = f"{len(rows):,} points × {len(columns):,} sites"
    if len(rows) * len(columns) > MOST_PAIRS:
        raise ValueError(f"stability takes up to {MOST_PAIRS:,} pairs, not {size}; {_INSTEAD}")
    _memory.require(_BYTES_PER_PAIR * len(rows) * len(columns), f"stability on {size}", _INSTEAD)

    centers = np.concatenate([matrix.fixed, model.new_center_indices_])
    if not np.isin(centers, columns).all():
        raise _mismatch()
    centers = np.searchsorted(columns, centers)
    costs, twins = matrix.table(rows, columns)
    is_radius = isinstance(model, KCenter)
    power = 1.0 if is_radius else float(model.power)
    paid = costs[np.arange(len(rows)), centers[model.labels_[rows]]]
    cost = paid.max() if is_radius else np.sum(weights[rows] * paid**power)
    if not np.isclose(cost, model.cost_, rtol=1e-6, atol=0):
        raise _mismatch()
    unit = 1.0 if power == 1 else 2.0 ** int(np.frexp(paid.max())[1])  # which divides exactly
    if power != 1:
        _raise_to(costs, power, unit)
    fixed = centers[: len(matrix.fixed)]
    k = int(model.n_clusters)
    table = Table(costs, weights[rows], k, fixed, is_radius, power, unit, twins, rows, columns)
    return table, centers


def _mismatch() -> ValueError:
    return ValueError(
        "this input does not give the model's cost; "
        "pass the X, sample_weight and candidates that it was fitted on"
    )


def _raise_to(costs: Floats, power: float, unit: float) -> None:
    n_ordinary = np.count_nonzero(costs) - np.isinf(costs).sum()
    with np.errstate(over="ignore", under="ignore"):
        costs /= unit
        costs **= power
    if np.count_nonzero(costs > 1e-290) - np.count_nonzero(costs > 1e290) != n_ordinary:
        raise ValueError(f"with power={power:g}, these distances span too many orders of magnitude")
