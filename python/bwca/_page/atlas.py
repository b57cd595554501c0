"""The map. Its layers start empty, and `map.js` fills them with what is in view."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.core.properties import value
from bokeh.models import (
    ColumnDataSource,
    DataRange1d,
    HoverTool,
    LinearColorMapper,
    PanTool,
    PlainText,
    Plot,
    ResetTool,
    WheelZoomTool,
    ZoomInTool,
    ZoomOutTool,
)
from bokeh.models.annotations.dimensional import MetricLength
from bokeh.models.annotations.legends import ScaleBar
from bokeh.plotting import figure
from bokeh.transform import transform
from numpy.typing import NDArray

from bwca._drawing.colours import LEFT_OUT, PALETTE, colours
from bwca._drawing.layout import Floats, Layout, cut_at_seam, lay_out
from bwca._drawing.sites import shortened
from bwca._drawing.streets import GREYS, WIDTHS, streets
from bwca._labels import labels_of
from bwca._page.findings import Findings

_MOST_POINTS = 120_000
_KM_IN_A_DEGREE = 111.195
_DEGREES_WITH_A_SCALE = 8
_PALE = "#b9bec4"
_INK = "#1d2630"
_MARKERS = {"existing": "square", "new": "star", "closed": "square_x"}
_SIZES = {"existing": 15, "new": 25, "closed": 15}


@dataclass(frozen=True)
class Atlas:
    plot: Plot
    stores: list[ColumnDataSource]
    """Everything that could be shown."""
    colours: list[str]
    """Of the sites."""
    caption: str
    credit: str


def atlas(found: Findings) -> Atlas | None:
    """None for a matrix or a graph without coordinates."""
    model = found.model
    if found.coordinates is None and not labels_of(model).are_points:
        return None
    layout = lay_out(model, found.X, found.coordinates)
    labels, roads = np.asarray(model.labels_), streets(model, found.X, layout)
    tints = np.full(len(layout.sites), len(PALETTE))  # A site that closes is pale.
    tints[: layout.n_centers] = colours(layout, labels)
    palette = [*PALETTE, _PALE]
    shown = np.random.default_rng(0).permutation(len(labels))[:_MOST_POINTS]

    plot = _frame(layout)
    stores = [
        _store("points", _plane(layout.points[shown], layout), **_point_columns(found, shown)),
        _ids(found.point_ids[shown]),
        _store(
            "sites",
            _plane(layout.sites, layout),
            name_in_full=found.titles,
            label=list(map(shortened, found.titles)),
            role=found.roles.tolist(),
            tint=tints.astype(np.uint8),
            marker=[_MARKERS[role] for role in found.roles],
            size=[_SIZES[role] for role in found.roles],
        ),
    ]
    for rank, line in roads.lines.items():
        whole = cut_at_seam(line, layout.west)
        stores.append(_store(f"roads {rank}", _plane(whole, layout)))
        style: dict[str, Any] = {
            "color": GREYS[rank],
            "line_width": WIDTHS[rank],
            "line_join": "bevel",
        }
        plot.line("x", "y", source=_layer(f"roads {rank}"), name=f"line {rank}", **style)
    _add_places(
        plot, found, transform("tint", LinearColorMapper(palette=palette, low=0, high=len(palette)))
    )

    caption = ""
    if layout.is_projected:
        caption = "The points are flattened onto a plane, so distances here are not to scale. "
    if len(shown) < len(labels):
        caption += f"The map shows a random {len(shown):,} of the {len(labels):,} {found.noun}s."
    return Atlas(plot, stores, [palette[tint] for tint in tints], caption, roads.credit)


def _plane(places: Floats, layout: Layout) -> Floats:
    """The Earth is drawn in kilometres from the first point, which float32 holds well."""
    if layout.west is None:
        return places.astype(np.float64)
    kilometres = (places - layout.points[0]) * [1 / layout.aspect, 1] * _KM_IN_A_DEGREE
    return np.asarray(kilometres, np.float32)


def _store(name: str, places: Floats, **columns: Any) -> ColumnDataSource:
    x, y = np.ascontiguousarray(places.T)
    return ColumnDataSource({"x": x, "y": y, **columns}, name=f"all {name}")


def _ids(ids: NDArray[Any]) -> ColumnDataSource:
    """As lines of UTF-8, because Bokeh compresses numbers but not text."""
    lines = "\n".join(shortened(str(own), 40) for own in ids.tolist()).encode(errors="replace")
    return ColumnDataSource({"bytes": np.frombuffer(lines, np.uint8)}, name="all ids")


def _layer(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in ("x", "y", *columns)}, name=name)


def _point_columns(found: Findings, shown: NDArray[np.int64]) -> dict[str, Any]:
    model, weights = found.model, found.weights
    views = {"after": (model.labels_, model.distances_, found.left_out)}
    if (compared := found.comparison) is not None and (before := compared.before) is not None:
        is_out = before.labels < 0
        if found.radius is not None:
            is_out |= before.distances > found.radius
        sites = np.append(compared.sites, -1)[before.labels]
        views["before"] = sites, before.distances, is_out & (weights > 0)
    columns: dict[str, Any] = {"weight": weights[shown]}
    for view, arrays in views.items():
        kinds = {"site": np.int32, "trip": np.float32, "is_out": np.uint8}
        for (name, kind), values in zip(kinds.items(), arrays, strict=True):
            columns[f"{name} {view}"] = np.asarray(values)[shown].astype(kind)
    return columns


def _frame(layout: Layout) -> figure:
    wheel = WheelZoomTool(zoom_on_axis=False, maintain_focus=False)
    plot = figure(
        name="map",
        sizing_mode="stretch_both",
        match_aspect=True,
        tools=[PanTool(), wheel, ZoomInTool(factor=0.5), ZoomOutTool(factor=0.5), ResetTool()],
        active_scroll=wheel,
        toolbar_location="right",
        lod_threshold=None,
        min_border=0,
        background_fill_color="#fbfbf9",
    )
    plot.toolbar.logo = None
    plot.grid.visible = False
    places = _plane(np.r_[layout.points, layout.sites], layout)
    corners = np.array([np.nanmin(places, axis=0), np.nanmax(places, axis=0)])
    corners += np.array([[-0.04], [0.04]]) * (np.ptp(corners, axis=0).max() or 25)
    extent: list[Any] = [plot.scatter(*corners.T, alpha=0)]
    plot.x_range, plot.y_range = (DataRange1d(renderers=extent, range_padding=0) for _ in "xy")
    plot.axis.visible = layout.west is None and any(layout.titles)
    # As a string, a title in dollar signs would be read as TeX.
    plot.xaxis.axis_label, plot.yaxis.axis_label = (PlainText(text=own) for own in layout.titles)
    if layout.west is not None and np.ptp(layout.points[:, 1]) < _DEGREES_WITH_A_SCALE:
        bar = ScaleBar(
            range=plot.x_range,
            unit="km",
            dimensional=MetricLength(include=["m", "km"]),
            location="bottom_left",
            bar_length=0.12,
            border_line_color=None,
            background_fill_alpha=0.7,
        )
        plot.add_layout(bar)
    return plot


def _add_places(plot: Any, found: Findings, colour: Any) -> None:
    """Bokeh escapes the fields of a tooltip, and draws labels as they are."""
    columns = "size", "tint", "id", "weight", "site", "trip"
    served = plot.scatter(
        size="size", fill_color=colour, fill_alpha=0.85, line_color=None, **_on("points", *columns)
    )
    left_out = plot.scatter(
        size="size", marker="x", color=LEFT_OUT, line_width=1.5, **_on("left out", *columns)
    )
    marks = {"size": "size", "marker": "marker", "line_join": "round"}
    marks |= _on("sites", "size", "marker", "tint", "name_in_full", "role")
    plot.scatter(color="white", line_width=8, **marks)
    sites = plot.scatter(fill_color=colour, line_color=_INK, line_width=2, **marks)
    plot.text(
        text="label",
        x_offset="dx",
        y_offset="dy",
        anchor="center",
        padding=(3, 1),
        border_radius=3,
        text_font=value("sans-serif"),
        text_font_size="12px",
        text_font_style="bold",
        text_color=_INK,
        background_fill_color="white",
        background_fill_alpha=0.85,
        **_on("labels", "label", "dx", "dy"),
    )
    about = [(found.noun, "@id"), ("site", "@site"), ("trip", f"@trip {found.units.symbol}")]
    about[1:1] = [(found.weight_name, "@weight")] * found.is_weighted
    for renderers, tooltips in (
        ([served, left_out], about),
        ([sites], [("site", "@name_in_full"), ("status", "@role")]),
    ):
        plot.add_tools(HoverTool(renderers=renderers, tooltips=tooltips, visible=False, limit=1))


def _on(layer: str, *columns: str) -> dict[str, Any]:
    return {"x": "x", "y": "y", "source": _layer(layer, *columns)}
