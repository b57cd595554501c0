"""What pictures share: axes, colours, and a place in the plane for each point."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from bwca import _core
from bwca._embedding import embedded
from bwca._run import running
from bwca._sources import POINT_METRICS, as_table, pose

CLUSTER_COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9")  # C7 is grey
_ROWS_FOR_AXES = 2000
_LANDMARKS = 30


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def legend_beside(ax: Axes) -> None:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def cost_title(cost: float, gap: float | None, is_optimal: bool) -> str:
    proof = "" if gap is None else ", optimal" if is_optimal else f", gap {gap:.2%}"
    return f"cost {cost:,.7g}{proof}"


@dataclass(frozen=True)
class Layout:
    points: NDArray[np.floating]
    centers: NDArray[np.floating]
    titles: tuple[str, str]
    aspect: float = 1
    is_to_scale: bool = False
    """Whether distances in the picture are the model's."""


def lay_out(model: Any, X: Any, coordinates: ArrayLike | None) -> Layout:
    if model.metric not in POINT_METRICS:
        return _lay_out_sites(model, X, coordinates)
    points, centers = as_table(X), model.cluster_centers_
    if model.metric == "haversine":
        return Layout(
            points[:, ::-1], centers[:, ::-1], ("longitude", "latitude"), map_aspect(points)
        )
    if points.shape[1] == 2:
        names = getattr(model, "feature_names_in_", ("", ""))
        return Layout(points, centers, (names[0], names[1]), 1, model.metric == "euclidean")
    points, centers = (embedded(places, model.metric) for places in (points, centers))
    return projected(points, centers, "principal axis")


def map_aspect(lat_lon: NDArray[np.floating]) -> float:
    return float(1 / max(np.cos(np.radians(lat_lon[:, 0].mean())), 0.1))


def projected(points: NDArray[np.floating], centers: NDArray[np.floating], title: str) -> Layout:
    sample = points[:: 1 + len(points) // _ROWS_FOR_AXES].astype(np.float64)
    mean = sample.mean(axis=0)
    directions = np.zeros((2, points.shape[1]))
    found = np.linalg.svd(sample - mean, full_matrices=False).Vh[:2]
    directions[: len(found)] = found
    plane = [places @ directions.T - mean @ directions.T for places in (points, centers)]
    return Layout(plane[0], plane[1], (f"first {title}", f"second {title}"))


def _lay_out_sites(model: Any, X: Any, coordinates: ArrayLike | None) -> Layout:
    centers, n = model.center_indices_, len(model.labels_)
    with running(model.n_jobs) as run:
        source = pose(X, model.metric, model.direction, run).source
        if coordinates is not None:
            places = as_table(coordinates, "coordinates")
            if places.shape != (n, 2) or source.n_sites != n:
                raise ValueError(
                    f"coordinates must be x and y for each of {n} points that are sites"
                )
            return Layout(places, places[centers], ("", ""))
        others = np.linspace(0, source.n_sites - 1, _LANDMARKS).astype(np.int64)
        table = _core.distance_table(source, np.arange(n), np.r_[centers, others], run).T
    nearest = table[:, : len(centers)].argmin(axis=0)
    table = np.minimum(table, np.max(table, where=np.isfinite(table), initial=0))[:, -_LANDMARKS:]
    return projected(table, table[nearest], "axis of the distances")
