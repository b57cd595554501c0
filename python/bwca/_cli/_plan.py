"""A fitted estimator, seen through the user's own ids."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import bwca
from bwca._cli._problem import Problem
from bwca._cli._report import Assignment
from bwca._cli._sites import Sites
from bwca.io._ids import Ids


@dataclass(frozen=True)
class Plan:
    problem: Problem
    objective: str
    model: Any

    @property
    def fixed(self) -> Sites | None:
        return self.problem.sites.get("--fixed")

    @property
    def n_fixed(self) -> int:
        return len(self.fixed or ())

    @cached_property
    def centers(self) -> Sites:
        """The fixed centers, then the new ones."""
        places = getattr(self.model, "cluster_centers_", None)
        indices = getattr(self.model, "new_center_indices_", None)
        candidates = self.problem.sites.get("--candidates")
        if indices is None:  # These centers stand on no point.
            ids = np.array(
                [f"mean {j}" for j in range(self.n_fixed, self.model.n_clusters_)], object
            )
            indices = np.full(len(ids), -1)
        elif places is not None and candidates is not None:
            ids, indices = candidates.ids[indices], candidates.indices[indices]
        else:
            ids = self.problem.site_ids[indices]
        if self.fixed is not None:
            ids = np.concatenate([self.fixed.ids, ids], dtype=object)
            indices = np.concatenate([self.fixed.indices, indices])
        return Sites(ids, indices, places, "the plan")

    @property
    def assignment(self) -> Assignment:
        served = self.model.assignments_, self.model.assignment_distances_, self.model.loads_
        return Assignment(self.problem, self.centers, *served, self.n_fixed)

    @cached_property
    def before(self) -> "bwca.Evaluation | None":
        """How the fixed centers do alone, if they reach anyone."""
        try:
            return None if self.fixed is None else self._evaluate(self.fixed)
        except bwca.UnreachableError:
            return None

    @cached_property
    def after(self) -> "bwca.Evaluation":
        return self._evaluate(self.centers)

    @cached_property
    def forced(self) -> Ids:
        """The new centers of a network that nothing else could have served."""
        must_serve_all = self.objective != "cover" and not self.model.n_outliers
        if self.problem.dataset.metric != "graph" or not must_serve_all:
            return self.problem.site_ids[:0]
        links = self.problem.dataset.data.tocoo()
        ends = links.row if self.problem.direction == "to_center" else links.col
        forced = np.setdiff1d(self.model.new_center_indices_, ends[links.row != links.col])
        if self.problem.weights is not None:
            forced = forced[self.problem.weights[forced] > 0]
        return np.asarray(self.problem.site_ids[forced])

    def _evaluate(self, centers: Sites) -> "bwca.Evaluation":
        return self.problem.evaluate(
            centers.for_solver,
            within=getattr(self.model, "radius", None),
            unreachable="skip",
            n_jobs=self.model.n_jobs,
        )
