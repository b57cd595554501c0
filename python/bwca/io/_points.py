"""Tables with a row for each point."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from bwca._errors import keyword
from bwca._geography import axis_of
from bwca._geometry import DEGREES, title_of
from bwca._sources import dense
from bwca._suspicion import warn
from bwca.io import _axis_roles, _maps, _roles
from bwca.io._dataset import Dataset, Reading
from bwca.io._map_table import MapTable
from bwca.io._names import Role
from bwca.io._options import Options
from bwca.io._table import Floats, Table
from bwca.io._wording import count, fold

_DEGREES = {Role.LATITUDE, Role.LONGITUDE}
_MAX_MAP_COLUMNS = 3  # Maps and pictures compute with their coordinates, and so need floats.


def read_points(table: Table, options: Options, reserved: Collection[int] = ()) -> Reading:
    """`reserved` columns, the weights among them, have another use and are not coordinates."""
    metric, columns = options.metric, options.column_names
    weight_column = table.find_given(options.weight)
    chosen = None if columns is None else table.find_all(columns)
    free = sorted(set(table.columns).difference(reserved, chosen or ()))
    also_ids = [c for c in reserved if c != weight_column and _roles.role(table, c) in _roles.IDS]
    id_column, ids = _roles.choose_ids(table, options.id, free + sorted(also_ids))
    if chosen is None and table.geometry is not None:
        chosen = [table.geometry]
    elif chosen is None:
        chosen = _axis_roles.choose_coordinates(table, metric, [c for c in free if c != id_column])
    layer = table if isinstance(table, MapTable) and chosen == [table.geometry] else None
    plane = _plane_of(table, chosen, metric) if layer is None else None
    if layer is not None:
        metric = metric or "haversine"
    elif metric == "haversine":
        chosen = _in_degrees(table, chosen, columns, plane)
    elif metric is None and {_roles.role(table, c) for c in chosen} == _DEGREES:
        advice = f"for kilometres, make {keyword('metric')} haversine"
        warn(f"degrees are taken as flat coordinates; {advice}")
    metric = metric or "euclidean"
    data = (
        _coordinates(table, chosen, metric, plane)
        if layer is None
        else _maps.own_points(layer, metric)
    )
    crs = _maps.plane_of(table, layer, metric, data.shape[1])
    table.note_unused({*chosen, *reserved, id_column})

    names, where = tuple(map(table.title, chosen)), f"on {table.titles(chosen)}"
    numbers: dict[int, Floats] = {}
    if layer is not None:
        names, where = _maps.describe(layer, metric)
        table.notes += layer.remarks()
    elif table.is_vector(chosen[0]):
        where = f"on the {count(data.shape[1], 'number')} of {table.titles(chosen)}"
        names = tuple(f"{names[0]}[{item}]" for item in range(data.shape[1]))
        numbers = {chosen[0]: data}
    elif plane:
        numbers = dict(zip(chosen, table.numbers(chosen).T, strict=True))
        names, where = DEGREES, f"in kilometres {where}, from {title_of(plane)}"
    else:
        numbers = dict(zip(chosen, data.T, strict=True))
    if metric == "haversine" and layer is None and not plane:
        is_plain = _roles.role(table, chosen[0]) is Role.LATITUDE
        taken = "" if is_plain else f", with {table.titles(chosen[:1])} as the latitude"
        where = f"in kilometres {where}{taken}"
    origin = "" if id_column is None else f"; ids from {table.titles([id_column])}"
    dataset = Dataset(
        data,
        metric,
        ids,
        weights=None if weight_column is None else table.amounts(weight_column, "weight"),
        columns=names,
        description=f"{count(table.n_rows, 'point')}; {metric} distance {where}{origin}",
        notes=tuple(table.notes),
        crs=crs,
    )
    if weight_column is not None and dataset.weights is not None:
        numbers[weight_column] = dataset.weights
    return Reading(dataset, table, id_column, numbers=numbers, axes=tuple(chosen))


def coordinates(table: Table, columns: Sequence[int], metric: str) -> Floats:
    return _coordinates(table, columns, metric, _plane_of(table, columns, metric))


def _coordinates(table: Table, columns: Sequence[int], metric: str, plane: Any) -> Floats:
    if len(columns) == 1 and table.is_vector(columns[0]):
        return table.vectors(columns[0])
    values = table.numbers(columns, allow_compact=len(columns) > _MAX_MAP_COLUMNS)
    if plane:
        return _maps.degrees_from(plane, table, columns, values)
    if metric == "haversine" and np.abs(values[:, 0]).max() > 90:
        row = int(np.argmax(np.abs(values[:, 0]) > 90))
        advice = f"{keyword('columns')} takes latitude, then longitude"
        if np.abs(values).max() > 360:
            advice = f"if these are coordinates on a map, name their system with {keyword('crs')}"
        raise table.error(row, columns[0], f"{values[row, 0]:g} is not a latitude; {advice}")
    return values


def _plane_of(table: Table, columns: Sequence[int], metric: str | None) -> Any:
    """The system from which a y and an x are brought to degrees, or None if they need not be."""
    if metric != "haversine" or any(_roles.role(table, c) in _DEGREES for c in columns):
        return None
    return _maps.stated_plane(table)


def coordinates_beside(table: Table, columns: Sequence[int], points: Dataset) -> Floats:
    """Those of another table, where a geometry is brought to the system of the `points`."""
    if isinstance(table, MapTable) and list(columns) == [table.geometry]:
        return _maps.points_beside(table, points)
    return dense(coordinates(table, columns, points.metric))


def _in_degrees(
    table: Table, chosen: list[int], asked: Sequence[str] | None, plane: Any
) -> list[int]:
    """On a map x is the longitude, but someone who asks for x, then y may mean the opposite."""
    if plane:  # Flat coordinates without names put x first.
        return _axis_roles.latitude_first(table, chosen[::-1])
    if asked is None or [fold(table.names[column]) for column in chosen] != ["x", "y"]:
        return _axis_roles.latitude_first(table, chosen)
    if all(name.isdecimal() for name in asked):
        return chosen
    x, y = np.abs(table.numbers(chosen)).max(axis=0)
    if max(x, y) > 90:
        return chosen[::-1] if x > 90 else chosen
    for_y = keyword("columns", _roles.name_list(table, chosen[::-1]))
    for_x = keyword("columns", f"{chosen[0] + 1},{chosen[1] + 1}")
    raise table.file.error(
        f"say which of x and y is the latitude: {for_y} for y, as on a map, or {for_x} for x"
    )


def same_coordinates(table: Table, points: Reading) -> list[int]:
    """Another table's columns for the coordinates of the points, or none if it lacks any.

    Its geometry comes before any columns, if the points are known to lie on a map.
    """
    dataset = points.dataset
    if not dataset.has_coordinates:
        return []
    geometry = [] if table.geometry is None or dataset.data.shape[1] != 2 else [table.geometry]
    if geometry and (points.uses_geometry or _maps.system_of(dataset) is not None):
        return geometry
    return _same_columns(table, points) or geometry


def _same_columns(table: Table, points: Reading) -> list[int]:
    dataset, source = points.dataset, None if points.uses_geometry else points.table
    width = dataset.data.shape[1]
    if not any(table.names):
        is_whole = len(table.columns) == width > 1 and all(map(table.is_numeric, table.columns))
        # As in the input's file, whose longitude may have been moved behind its latitude.
        is_turned = dataset.metric == "haversine" and list(points.axes) > sorted(points.axes)
        return list(table.columns)[:: -1 if is_turned else 1] if is_whole else []
    if source is not None and source.is_vector(points.axes[0]):
        vectors = list(filter(table.is_vector, table.columns))
        return vectors if len(vectors) == 1 else table.search({fold(source.names[points.axes[0]])})
    by_name: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        by_name.setdefault(fold(name), []).append(column)
    found = [by_name.get(fold(name), []) for name in dataset.columns]
    if len(found) == width and all(len(columns) == 1 for columns in found):
        return [columns[0] for columns in found]

    # By the axis that each name stands for, as POINT_X for x.
    is_named = points.uses_geometry or (source is not None and any(source.names))
    ways: Sequence[str | None] = ["east", "north", "up"][:width]
    in_degrees = dataset.metric == "haversine"
    if in_degrees:
        ways = ["north", "east"]
    elif source is not None and is_named:
        roles = [_roles.role(source, column) for column in points.axes]
        names = [source.names[column] for column in points.axes]
        ways = ["up" if r is Role.Z else axis_of(n) for r, n in zip(roles, names, strict=True)]
        in_degrees = Role.LATITUDE in roles
    pairs = _axis_roles.axes(table, table.columns)
    for pair in sorted(pairs, key=lambda p: p.in_degrees != in_degrees):
        by_way = {"east": pair.east, "north": pair.north, "up": pair.up}
        columns = [c for way in ways if way and (c := by_way[way]) is not None]
        if not (is_named or in_degrees) and (pair.in_degrees or columns != sorted(columns)):
            continue  # The input does not say which of its columns is which.
        if len(set(columns)) == width > 1:
            # An x and a y may be metres on a map, which do not mix with degrees.
            plain = dataset.data if pair.in_degrees else table.numbers(columns)
            is_converted = _plane_of(table, columns, dataset.metric) is not None
            if pair.in_degrees == in_degrees or is_converted or np.abs(plain).max() <= 180:
                return columns
    return []
