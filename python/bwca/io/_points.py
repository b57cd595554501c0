"""Tables with a row for each point."""

import re
import warnings
from collections.abc import Collection, Sequence

import numpy as np

from bwca.io._dataset import Dataset, Reading
from bwca.io._ids import Ids, is_id_name, is_unique, row_numbers, unique_ids
from bwca.io._table import Floats, Table
from bwca.io._wording import count, fold

_LATITUDE = ("lat", "latitude")
_LONGITUDE = ("lon", "lng", "long", "longitude")
_NOT_COORDINATE = re.compile("weights?|pop(ulation)?|demand|class|labels?|target|cluster")
# A shorter run of 1, 2, 3 in a column may well be chance.
_SHORTEST_COUNTER = 5


def read_points(
    table: Table,
    metric: str | None,
    columns: Sequence[str | int] | None,
    id_name: str | None,
    weight_column: int | None,
    reserved: Collection[int],
) -> Reading:
    """`reserved` columns have another use, and so are not coordinates."""
    chosen = None if columns is None else table.find_all(columns)
    free = sorted(set(table.columns).difference(reserved, chosen or ()))
    also_ids = [c for c in reserved if c != weight_column and is_id_name(table.names[c])]
    id_column, ids = _choose_ids(table, id_name, free + sorted(also_ids))
    if chosen is None:
        chosen = _choose_coordinates(table, metric, [c for c in free if c != id_column])
    if metric == "haversine":
        chosen = _latitude_first(table, chosen)
    elif metric is None and set(chosen) == set(geographic_columns(table) or ()):
        message = "degrees are taken as flat coordinates; for kilometres, make `metric=` haversine"
        warnings.warn(message, stacklevel=2)
    metric = metric or "euclidean"
    data = coordinates(table, chosen, metric)
    table.note_unused({*chosen, *reserved, id_column})
    unit = " in kilometres" if metric == "haversine" else ""
    origin = "" if id_column is None else f"; ids from {table.titles([id_column])}"
    dataset = Dataset(
        data,
        metric,
        ids,
        weights=None if weight_column is None else table.amounts(weight_column, "weight"),
        columns=tuple(map(table.title, chosen)),
        description=(
            f"{count(table.n_rows, 'point')}; {metric} distance{unit} on {table.titles(chosen)}"
            f"{origin}"
        ),
        notes=tuple(table.notes),
    )
    numbers = dict(zip(chosen, data.T, strict=True))
    if weight_column is not None and dataset.weights is not None:
        numbers[weight_column] = dataset.weights
    return Reading(dataset, table, id_column, numbers=numbers)


def coordinates(table: Table, columns: Sequence[int], metric: str) -> Floats:
    values = table.numbers(columns)
    if metric == "haversine" and np.abs(values[:, 0]).max() > 90:
        row = int(np.argmax(np.abs(values[:, 0]) > 90))
        cause = f"{values[row, 0]:g} is not a latitude; `columns=` takes latitude, then longitude"
        raise table.error(row, columns[0], cause)
    return values


def guess_ids(table: Table, free: Sequence[int]) -> tuple[int | None, Ids]:
    """The first column of distinct ids, by its name or else by being text; or the row numbers."""
    named = [c for c in free if is_id_name(table.names[c])]
    named.sort(key=lambda column: fold(table.names[column]) == "name")
    if 0 in free and not table.names[0] and any(table.names):  # The index of a data frame.
        named.append(0)
    for column in [*named, *(c for c in free if c not in named)]:
        may_be_ids = column in named or not (table.is_nested(column) or table.is_numeric(column))
        if may_be_ids and is_unique(ids := table.text(column)):
            return column, ids
    return None, row_numbers(table.n_rows)


def _choose_ids(table: Table, name: str | None, free: Sequence[int]) -> tuple[int | None, Ids]:
    if name is None:
        return guess_ids(table, free)
    column = table.find(name)
    return column, unique_ids(table, column)


def geographic_columns(table: Table) -> list[int] | None:
    latitudes, longitudes = table.search(_LATITUDE), table.search(_LONGITUDE)
    return latitudes + longitudes if len(latitudes) == len(longitudes) == 1 else None


def _latitude_first(table: Table, columns: list[int]) -> list[int]:
    if len(columns) != 2:
        raise table.file.error(
            f"haversine takes a latitude and a longitude, not {table.titles(columns)}; "
            "name the two with `columns=`"
        )
    return columns[::-1] if columns[::-1] == geographic_columns(table) else columns


def _choose_coordinates(table: Table, metric: str | None, free: list[int]) -> list[int]:
    geographic = geographic_columns(table)
    if metric == "haversine" and geographic:
        return geographic
    axes = geographic or table.search(("x", "y", "z"))
    # A column that is named as an axis is read, or refused, whatever it holds.
    numeric = [c for c in free if (len(axes) > 1 and c in axes) or table.is_numeric(c)]
    if not numeric:
        raise table.file.error(f"no numbers to use as coordinates in {table.titles(table.columns)}")
    doubtful = [
        column
        for column in numeric
        if column not in axes
        and (
            len(axes) > 1
            or is_id_name(table.names[column])
            or _NOT_COORDINATE.fullmatch(fold(table.names[column]))
            or (column == 0 and _is_counter(table, column))
        )
    ]
    if doubtful and len(numeric) > 1:
        raise table.file.error(
            f"{table.titles(doubtful)} may not belong among the coordinates; name those to use "
            f"with `columns=` (numbers are in {table.titles(numeric)})"
        )
    if metric == "haversine" and [fold(table.names[c]) for c in numeric] == ["x", "y"]:
        raise table.file.error("say which of x and y is the latitude: `columns=` takes it first")
    return numeric


def _is_counter(table: Table, column: int) -> bool:
    if table.file.kind == "npy" or table.n_rows < _SHORTEST_COUNTER:
        return False
    return bool((np.diff(table.numbers([column])[:, 0]) == 1).all())
