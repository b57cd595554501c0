"""The rule for roles, applied to coordinates."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from bwca import _geography
from bwca._errors import keyword
from bwca.io._file import ReadError
from bwca.io._names import Role, is_common_word, named_role
from bwca.io._roles import AXES, IDS, bookkeeping, is_packed, name_list, role, suspects
from bwca.io._table import Table
from bwca.io._wording import fold


@dataclass(frozen=True)
class Axes:
    """The columns that are named as the coordinates of a place."""

    east: int
    north: int
    up: int | None
    in_degrees: bool

    @property
    def columns(self) -> list[int]:
        return sorted(c for c in (self.east, self.north, self.up) if c is not None)


def all_axes(table: Table, columns: Collection[int]) -> list[Axes]:
    """The pairs of axes among the columns, with degrees first."""
    own = [c for c in columns if table.names[c] != "X" or role(table, c) is not Role.COUNTER]
    ups = [c for c in own if named_role(table.names[c]) is Role.Z]
    up = ups[0] if len(ups) == 1 else None
    return [
        Axes(own[east], own[north], None if in_degrees else up, in_degrees)
        for east, north, in_degrees in _geography.pairs(table.names[c] for c in own)
    ]


def axes(table: Table, columns: Collection[int]) -> list[Axes]:
    """As `all_axes`, without degrees or flat axes if there are several pairs of that kind."""
    pairs = all_axes(table, columns)
    counts = Counter(pair.in_degrees for pair in pairs)
    return [pair for pair in pairs if counts[pair.in_degrees] == 1]


def stated_axes(table: Table, columns: Collection[int]) -> list[Axes]:
    """As `all_axes`, without such names as x1 and y1, or E and N, which anything may have."""
    return [pair for pair in all_axes(table, columns) if role(table, pair.east) in AXES]


def choose_coordinates(table: Table, metric: str | None, free: Sequence[int]) -> list[int]:
    """Named axes, or a column of lists, or else all the numbers, if none could be another thing."""
    free = sorted(set(free).difference(table.partition_columns))
    pairs = axes(table, free)
    if metric == "haversine" and pairs and pairs[0] == all_axes(table, free)[0]:
        return [pairs[0].north, pairs[0].east]
    pairs = stated_axes(table, free)
    named = pairs[0].columns if pairs else []
    # A column that is named as an axis is read, or refused, whatever it holds.
    numeric = [column for column in free if column in named or table.is_numeric(column)]
    numeric = [column for column in numeric if not _only_names_rows(table, column)]
    lists = [column for column in free if table.is_vector(column)]
    vectors = [column for column in lists if _is_embedding(table, column)]
    if vectors := vectors or ([] if numeric else lists):
        if len(vectors) > 1 or named:
            raise _which_coordinates(table, vectors[1:] + named, vectors[:1], vectors + named)
        return vectors
    if not named and (packed := [column for column in free if is_packed(table, column)]):
        otherwise = (
            f", or use the other numbers with {keyword('columns', name_list(table, numeric))}"
        )
        raise table.file.error(
            f"{table.titles(packed)} may hold the coordinates, in a form that is not read; save "
            f"them as columns of numbers{otherwise if numeric else ''}"
        )
    if not numeric:
        raise table.file.error(f"no numbers to use as coordinates in {table.titles(table.columns)}")
    if named and not _are_readings(table, pairs, numeric):
        others = [c for c in numeric if c not in named and role(table, c) not in (*IDS, Role.DATE)]
        if others:
            raise _which_coordinates(table, others, named, numeric)
        return named
    if lists:
        raise _which_coordinates(table, lists, numeric, sorted(numeric + lists))
    if len(numeric) == 1 and (len(table.columns) == 1 or role(table, numeric[0]) not in IDS):
        return numeric
    doubtful = [c for c in numeric if role(table, c) in (*IDS, Role.DATE, Role.WEIGHT, Role.LABEL)]
    doubtful += bookkeeping(table, numeric)
    values = table.numbers(numeric, allow_compact=True)
    doubtful = sorted({*doubtful, *suspects(table, numeric, values)})
    if doubtful:
        rest = [column for column in numeric if column not in doubtful]
        raise _which_coordinates(table, doubtful, rest or numeric, numeric)
    return numeric


def _is_embedding(table: Table, column: int) -> bool:
    """Lists of whole numbers may be tags or tokens."""
    is_named_so = re.search("emb|vec|feature|coord", fold(table.names[column]))
    return bool(is_named_so) or not pa.types.is_integer(table.storage_type(column).value_type)


def _are_readings(table: Table, pairs: list[Axes], numeric: list[int]) -> bool:
    """Whether several pairs are measures, such as acc_x and gyro_x, and none is a place."""
    stems = {word for pair in pairs for word in _geography.stem(table.names[pair.east]) or [""]}
    is_place = pairs[0].in_degrees or not stems.isdisjoint(["", "point", "near", "centroid"])
    return len(pairs) > 1 and not is_place and all(role(table, c) in AXES for c in numeric)


def _only_names_rows(table: Table, column: int) -> bool:
    kind = role(table, column)
    if kind is Role.COUNTER and not is_common_word(table.names[column]):
        return True
    return kind in IDS and table.is_distinct(column)


def _which_coordinates(
    table: Table, doubtful: list[int], likely: list[int], numeric: list[int]
) -> ReadError:
    return table.file.error(
        f"{table.titles(doubtful)} may not belong among the coordinates (numbers are in "
        f"{table.titles(numeric)}); name those to use with "
        f"{keyword('columns', name_list(table, likely))}"
    )


def latitude_first(table: Table, columns: list[int]) -> list[int]:
    """Names decide, and without them the first is the latitude."""
    if len(columns) != 2:
        raise table.file.error(
            f"haversine takes a latitude and a longitude, not {table.titles(columns)}; "
            f"name the two with {keyword('columns')}"
        )
    order = _geography.latitude_and_longitude(table.names[column] for column in columns)
    return columns[::-1] if order == (1, 0) else columns


def possible_coordinates(table: Table, free: Collection[int]) -> list[int]:
    """Named axes, or else the numbers whose names say nothing."""
    if pairs := axes(table, free):
        return pairs[0].columns
    return [c for c in free if role(table, c) in (None, *AXES) and table.is_numeric(c)]
