"""The parts of points that several centers share."""

from typing import Any

import numpy as np

from bwca._trips import Trips, trips_of
from bwca.io._ids import Ids
from bwca.io._table import Indices

_ROUNDING = 1e-12


class Parts(Trips):
    """By point, the largest first. A whole point is one part, and cluster -1 an unserved one."""

    @classmethod
    def of_plan(cls, model: Any, data: Any) -> "Parts":
        left = 1 - model.shares_.sum(axis=1) / model.n_replicas
        short = np.flatnonzero(left > _ROUNDING)
        unserved = Trips(short, np.full(len(short), -1), left[short], np.zeros(len(short)))
        parts = trips_of(model, data) + unserved
        order = np.lexsort((-parts.shares, parts.clusters < 0, parts.points))
        return cls(**vars(parts[order]))

    @property
    def split_points(self) -> Indices:
        return np.unique(self.points[self.shares < 1 - _ROUNDING])

    def record(self, point_ids: Ids, center_ids: Ids) -> list[dict[str, Any]]:
        """Only the parts of split points."""
        return [
            {
                "id": point_ids[self.points[at]],
                "cluster": self.clusters[at],
                "center_id": center_ids[self.clusters[at]] if self.clusters[at] >= 0 else None,
                "share": self.shares[at],
                "distance": self.distances[at] if self.clusters[at] >= 0 else None,
            }
            for at in np.flatnonzero(np.isin(self.points, self.split_points))
        ]
