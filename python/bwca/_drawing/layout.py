"""A place in the plane for each point and site."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bwca import _core
from bwca._drawing.sites import closed_sites
from bwca._embedding import embedded
from bwca._errors import InputError
from bwca._geography import is_geographic, pairs
from bwca._geometry import DEGREES, PLANE, has_degrees, is_geoframe
from bwca._labels import Labels, labels_of
from bwca._matching import columns_of
from bwca._run import running
from bwca._sources import as_table, widened

Floats = NDArray[np.floating]

_ROWS_FOR_AXES = 2000
_LANDMARKS = 30


@dataclass(frozen=True)
class Layout:
    points: Floats
    sites: Floats
    """The centers, and then the sites that close. NaN where a site has no place."""
    n_centers: int
    titles: tuple[str, str] = ("", "")
    aspect: float = 1
    is_to_scale: bool = False
    """Whether distances in the picture are the model's."""
    is_projected: bool = False
    west: float | None = None
    """On the Earth, longitudes run from this one to 360 more."""

    @property
    def centers(self) -> Floats:
        return self.sites[: self.n_centers]


def lay_out(model: Any, X: Any, coordinates: ArrayLike | None) -> Layout:
    labels, k, n = labels_of(model), model.n_clusters_, len(model.labels_)
    points, coordinates = labels.again(X), labels.per_point("coordinates", coordinates)
    if not labels.are_points:
        return _lay_out_sites(model, points, coordinates)
    if len(points) != n:
        raise InputError(f"X has {len(points)} points, but the model was fitted to {n}")
    points, closed = widened(points), closed_sites(model)
    closed = points[closed] if closed.ndim == 1 else labels.for_core(closed)
    sites = np.r_[labels.for_core(model.cluster_centers_), closed]
    if coordinates is not None:
        given = _at_coordinates(coordinates, n)
        return replace(given, sites=_among_members(model, points, sites, given.points), n_centers=k)
    if is_geographic(model.metric):
        return _on_earth(points, sites, k)
    if points.shape[1] == 2:
        names = getattr(model, "feature_names_in_", ("", ""))
        return Layout(points, sites, k, (names[0], names[1]), 1, model.metric == "euclidean")
    points, sites = (embedded(places, model.metric) for places in (points, sites))
    return replace(projected(points, sites, "principal axis"), n_centers=k)


def _on_earth(points: Floats, sites: Floats, k: int) -> Layout:
    """From latitude and longitude."""
    west = map_west(np.r_[points[:, 1], sites[:, 1]])
    plane = on_map(points, west), on_map(sites, west)
    return Layout(*plane, k, ("longitude", "latitude"), map_aspect(points), west=west)


def placed(name: str, given: Any) -> Layout:
    """Points alone, in any dimension. A geometry, or the names of two columns, tell the axes."""
    if is_geoframe(given):
        metric, axes = ("haversine", DEGREES) if has_degrees(given) else ("euclidean", PLANE)
        given = Labels(metric, columns=list(axes)).plain(name, given)
    places, columns = as_table(given, name), columns_of(given)
    if columns is not None and len(columns) == 2 and (named := pairs(columns)):
        east, north, in_degrees = named[0]
        places = places[:, [east, north]]
        if in_degrees and (np.abs(places) <= (360, 90)).all():
            return _on_earth(places[:, ::-1], places[:0], 0)
    return Layout(places, places[:0], 0)


def map_west(longitudes: Floats) -> float:
    """A map is cut at the date line, unless its places lie close together on both sides of it."""
    usual, pacific = (np.ptp((longitudes - west) % 360) for west in (-180, 0))
    return 0 if pacific < 180 < usual else -180


def on_map(lat_lon: Floats, west: float) -> Floats:
    """As x and y, where x is a longitude from `west` on."""
    places = lat_lon[:, ::-1].astype(np.float64)
    places[:, 0] -= 360 * ((places[:, 0] - west) // 360)
    return places


def map_aspect(lat_lon: Floats) -> float:
    return float(1 / max(np.cos(np.radians(lat_lon[:, 0].mean())), 0.1))


def cut_at_seam(line: Floats, west: float | None) -> Floats:
    """A step across the map's edge leaves by one side, and after a NaN comes back by the other."""
    if west is None:
        return line
    steps = np.flatnonzero(np.abs(np.diff(line[:, 0])) > 180)
    start, end = line[steps], line[steps + 1]
    is_eastward = start[:, 0] > end[:, 0]
    leaves, returns = west + 360 * is_eastward, west + 360 * ~is_eastward
    before, after = np.abs(leaves - start[:, 0]), np.abs(end[:, 0] - returns)
    part = np.divide(before, before + after, out=np.zeros(len(steps)), where=before > 0)
    y = start[:, 1] + part * (end[:, 1] - start[:, 1])
    pieces = np.stack([np.c_[leaves, y], start * np.nan, np.c_[returns, y]], axis=1)
    return np.insert(line, np.repeat(steps + 1, 3), pieces.reshape(-1, 2), axis=0)


def _at_coordinates(coordinates: ArrayLike, n: int) -> Layout:
    given = placed("coordinates", coordinates)
    if given.points.shape != (n, 2) or not np.isfinite(given.points).all():
        raise InputError(f"coordinates must be a finite x and y for each of the {n} points")
    return given


def _among_members(model: Any, points: Floats, sites: Floats, places: Floats) -> Floats:
    """Each site at the point that it stands on, or else amid its members; NaN without any."""
    labels, k = np.asarray(model.labels_), model.n_clusters_
    sums = [np.bincount(labels + 1, values, len(sites) + 1)[1:] for values in (*places.T, None)]
    found = np.column_stack(sums[:2]) / np.where(sums[2] > 0, sums[2], np.nan)[:, np.newaxis]
    beneath = np.flatnonzero((labels >= 0) & (np.asarray(model.distances_) == 0))
    found[labels[beneath]] = places[beneath]
    for cluster, row in enumerate(getattr(model, "center_indices_", ())):
        # The index may be that of a candidate.
        if 0 <= row < len(points) and np.array_equal(points[row], sites[cluster]):
            found[cluster] = places[row]
    for closed in range(k, len(sites)):
        if len(rows := np.flatnonzero((points == sites[closed]).all(axis=1))):
            found[closed] = places[rows[0]]
    return found


def projected(points: Floats, centers: Floats, title: str) -> Layout:
    sample = points[:: 1 + len(points) // _ROWS_FOR_AXES].astype(np.float64)
    mean = sample.mean(axis=0)
    directions = np.zeros((2, points.shape[1]))
    found = np.linalg.svd(sample - mean, full_matrices=False).Vh[:2]
    directions[: len(found)] = found
    plane = [places @ directions.T - mean @ directions.T for places in (points, centers)]
    titles = f"first {title}", f"second {title}"
    return Layout(plane[0], plane[1], len(centers), titles, is_projected=True)


def _lay_out_sites(model: Any, X: Any, coordinates: ArrayLike | None) -> Layout:
    k, n = model.n_clusters_, len(model.labels_)
    with running(model.n_jobs) as run:
        posed = labels_of(model).pose(X, run, np.r_[model.center_indices_, closed_sites(model)])
        source, sites = posed.source, posed.fixed
        if coordinates is not None:
            if source.n_sites != n:
                raise InputError("coordinates need a matrix whose points are also its sites")
            given = _at_coordinates(coordinates, n)
            return replace(given, sites=given.points[sites], n_centers=k)
        others = np.linspace(0, source.n_sites - 1, _LANDMARKS).astype(np.int64)
        table = _core.distance_table(source, np.arange(n), np.r_[sites, others], run).T
    nearest = table[:, : len(sites)].argmin(axis=0)
    table = np.minimum(table, np.max(table, where=np.isfinite(table), initial=0))[:, -_LANDMARKS:]
    return replace(projected(table, table[nearest], "axis of the distances"), n_centers=k)
