"""A picture of clusters."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from bwca import _checks
from bwca._base import require_fitted
from bwca._drawing.colours import LEFT_OUT, PALETTE, colours
from bwca._drawing.layout import Floats, Layout, cut_at_seam, lay_out
from bwca._drawing.sites import is_left_out, roles, shortened, site_names
from bwca._drawing.streets import GREYS, WIDTHS, Streets, streets
from bwca._drawing.units import Units
from bwca._figures import margin, share
from bwca._proof import pays_for_sites
from bwca._trips import trips_of
from bwca.io._wording import count
from bwca.plot._canvas import axes, label_longitudes, legend_beside, outcome

_MOST_POINTS = 60_000
_MOST_STRESSED = 500
_MOST_NAMED = 40
_MARKERS = {"existing": "s", "new": "o", "closed": "X"}


def clusters(
    model: Any,
    X: Any,
    *,
    coordinates: ArrayLike | None = None,
    names: Iterable[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the points in their clusters' colours, the centers, and the points that are left out.

    Points in many dimensions, a matrix or a graph are projected on a plane, unless `coordinates`
    are given. A cluster's radius is drawn where the picture allows it.

    Parameters
    ----------
    model : estimator
        The fitted estimator.
    X : array, data frame or sparse matrix
        The input that it was fitted to.
    coordinates : array or data frame of shape (n_points, 2), or GeoDataFrame, optional
        Where to draw each point or node. A center that stands on no point is then drawn amid its
        cluster.
    names : sequence, optional
        The names of the centers, as for `bwca.report`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The axes that were used are returned.
    """
    require_fitted(model)
    layout, labels = lay_out(model, X, coordinates), np.asarray(model.labels_)
    titles = site_names(model, names)
    given = getattr(model, "_fit_arguments", {}).get("sample_weight")
    weights, is_out = _checks.weights(given, len(labels)), is_left_out(model)
    ax, tints = axes(ax), to_rgba_array(PALETTE)[colours(layout, labels)]

    label = "not covered" if hasattr(model, "covered_") else "not served"
    _draw_points(ax, layout.points, np.where(is_out, -1, labels), tints)
    _draw_left_out(ax, layout.points, is_out & (weights > 0), label)
    if not layout.is_projected and isinstance(model.metric, str):
        counted = np.where(is_out | (weights == 0), -1, labels)
        _draw_radii(ax, layout, counted, np.asarray(model.distances_), tints)
    _draw_sites(ax, layout, roles(model), titles)
    _draw_streets(ax, streets(model, X, layout), layout)

    ax.set_title(f"{count(model.n_clusters_, 'center')}: {_result(model, X, weights)}", wrap=True)
    is_on_a_line = layout.is_projected and not layout.points[:, 1].any()
    ax.set_aspect("auto" if is_on_a_line else layout.aspect)
    ax.set_xlabel(layout.titles[0], parse_math=False)
    ax.set_ylabel(layout.titles[1], parse_math=False)
    label_longitudes(ax, layout.west)
    legend_beside(ax)
    return ax


def _result(model: Any, X: Any, weights: Floats) -> str:
    """The share that is covered or the length of the trips, and what is proved of the cost."""
    units = Units.of(model.metric)
    if hasattr(model, "covered_"):
        return outcome(model, f" within {units.limit(model.radius)}")
    trips = trips_of(model, X)
    longest = units.length(trips.longest(weights))
    text = f"largest {units.quantity} {longest}"
    is_known = not getattr(model, "_weights_are_elsewhere", False)
    if model._power < math.inf and is_known and not math.isnan(mean := trips.mean(weights)):
        text = f"mean {units.quantity} {units.length(mean)}, largest {longest}"
    if (served := getattr(model, "coverage_", 1)) < 1:
        text += f", {share(served)} served"
    cost = _other_cost(model)
    if model.optimal_:
        return f"{text}\n{cost} optimal" if cost else f"{text}; optimal"
    if not model.lower_bound_:
        return text
    return f"{text}\n{cost or 'cost'} within {margin(model.cost_, model.lower_bound_)} of the best"


def _other_cost(model: Any) -> str:
    """What was minimised, if not the trips of the title, which another plan may then beat."""
    if getattr(model, "radius", None) is not None:
        return "opening cost" if pays_for_sites(model) else "number of centers"
    if pays_for_sites(model):
        return "cost of centers and travel"
    return (
        "" if model._power in (1, math.inf) else f"sum of distances to the power {model._power:g}"
    )


def _sample(n: int) -> tuple[NDArray[np.int64], float]:
    """The points to draw, and the size of their marks."""
    shown = np.random.default_rng(0).permutation(n)[:_MOST_POINTS]
    return shown, float(np.clip(12000 / n, 0.6, 25))


def _draw_points(ax: Axes, points: Floats, labels: NDArray[np.int64], tints: Floats) -> None:
    shown, size = _sample(len(points))
    shown = shown[labels[shown] >= 0]
    x, y = points[shown].T
    ax.scatter(x, y, s=size, c=tints[labels[shown]], linewidths=0, rasterized=True)


def _draw_left_out(ax: Axes, points: Floats, is_out: NDArray[np.bool_], label: str) -> None:
    """A few stand out. Many are drawn like the other points, so as not to seem more."""
    shown, size = np.flatnonzero(is_out), 18.0
    if len(shown) > _MOST_STRESSED:
        shown, size = _sample(len(points))
        shown = shown[is_out[shown]]
    if len(shown):
        x, y = points[shown].T
        width = 0.2 * math.sqrt(size)
        ax.scatter(x, y, size, LEFT_OUT, marker="x", linewidths=width, label=label, rasterized=True)


def _draw_radii(
    ax: Axes, layout: Layout, labels: NDArray[np.int64], distances: Floats, tints: Floats
) -> None:
    order = np.lexsort((-distances, labels))
    served, firsts = np.unique(labels[order], return_index=True)
    for cluster, point in zip(served[served >= 0], order[firsts[served >= 0]], strict=True):
        center, colour = tuple(layout.centers[cluster]), tuple(tints[cluster])
        line = cut_at_seam(np.array([center, layout.points[point]]), layout.west)
        ax.plot(*line.T, c=colour, linewidth=0.8)
        if layout.is_to_scale:
            ax.add_patch(Circle(center, distances[point], fill=False, color=colour, linewidth=0.6))


def _draw_streets(ax: Axes, roads: Streets, layout: Layout) -> None:
    """They do not widen the view."""
    if roads.lines:
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    for rank, line in roads.lines.items():
        style: dict[str, Any] = {"color": GREYS[rank], "linewidth": 0.55 * WIDTHS[rank]}
        ax.plot(*cut_at_seam(line, layout.west).T, zorder=0, rasterized=True, **style)
    if roads.credit:
        box = {"facecolor": "white", "linewidth": 0, "alpha": 0.8, "pad": 1}
        corner: dict[str, Any] = {"ha": "right", "va": "bottom", "transform": ax.transAxes}
        ax.text(0.99, 0.01, roads.credit, size=6.5, bbox=box, parse_math=False, **corner)


def _draw_sites(ax: Axes, layout: Layout, kinds: NDArray[np.str_], names: list[str]) -> None:
    sites, are_named = layout.sites, len(layout.sites) <= _MOST_NAMED
    for kind, marker in _MARKERS.items():
        if len(some := sites[kinds == kind]):
            label = "center" if (kinds == "new").all() else f"{kind} center"
            x, y = some.T
            size = 130 if are_named else 14
            ax.scatter(x, y, size, "white", edgecolors="k", marker=marker, zorder=3, label=label)
    drawn = np.flatnonzero(~np.isnan(sites[:, 0]) & are_named)
    for site in drawn:
        x, y = sites[site]
        if site < layout.n_centers:
            ax.text(x, y, str(site), ha="center", va="center_baseline", size=7, zorder=4)
        if names[site]:
            # The name goes on the side away from the nearest other site.
            steps = (sites[drawn[drawn != site]] - sites[site]) * [1, layout.aspect]
            is_below = len(steps) > 0 and steps[np.hypot(*(steps * [1, 3]).T).argmin(), 1] > 0
            ax.annotate(
                shortened(names[site]),
                (x, y),
                (0, -12 if is_below else 12),
                textcoords="offset points",
                ha="center",
                va="center",
                size=8,
                weight="bold",
                zorder=5,
                parse_math=False,
                path_effects=[withStroke(linewidth=2.5, foreground="white")],
            )
