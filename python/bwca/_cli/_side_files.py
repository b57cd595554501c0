"""Weights, labels and places, from a column of the input or from a file that is joined to it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca._cli._options import Input
from bwca._errors import InputError, keyword
from bwca.io import _axis_roles, _roles, _side_roles
from bwca.io._dataset import Reading
from bwca.io._delimited import read_table
from bwca.io._file import File, ReadError
from bwca.io._formats import parquet_parts
from bwca.io._ids import Ids, filled_ids, locate, one_value_each, unique_ids
from bwca.io._joins import Join, Target, choose_key
from bwca.io._map_table import MapTable
from bwca.io._names import Role
from bwca.io._numbers import is_number
from bwca.io._table import Floats, Indices, Table
from bwca.io._wording import count, fold, named

_SUFFIXES = re.compile(
    r"\.(csv|tsv|txt|gz|(geo)?parquet|feather|arrow|np[yz]|xlsx?|ods|(geo)?json|gpkg|shp|zip)(#.*)?"
)


@dataclass(frozen=True)
class Spec:
    """What a flag points to: COLUMN of the input, or FILE[#SHEET][:COLUMN]."""

    flag: str
    path: Path | None
    column: str | None
    sheet: str | None = None

    @classmethod
    def parse(cls, flag: str, text: str) -> "Spec":
        # A file's name may hold : and # too, so try each place where the path could end.
        for end in [len(text), *(i for i, letter in enumerate(text) if letter in ":#" and i)]:
            path = Path(text[:end])
            if path.is_file() or path.is_fifo() or (text and path.is_dir() and parquet_parts(path)):
                sheet, _, column = text[end:].partition(":")
                return cls(flag, path, column or None, sheet[1:] or None)
        path = Path(text.rpartition(":")[0] or text)
        if _SUFFIXES.fullmatch(path.suffix.lower()):
            raise InputError(f"{flag}: there is no file {path}")
        return cls(flag, None, text)

    @property
    def file_name(self) -> str:
        return f"{self.path}{'' if self.sheet is None else f'#{self.sheet}'}"

    @property
    def after_path(self) -> str:
        return (f"#{self.sheet}" if self.sheet else "") + (f":{self.column}" if self.column else "")

    def advice(self, columns: str = "") -> str:
        """For a message: this flag and file, with those columns."""
        return keyword(self.flag[2:], self.file_name + (columns and f":{columns}"))


@dataclass
class SideFiles:
    """Matches what the flags point to against the input, and notes each join and assumption."""

    given: Input
    reading: Reading
    point_ids: Ids
    site_ids: Ids
    notes: list[str]
    joins: list[dict[str, Any]] = field(default_factory=list)
    used_keys: set[str] = field(default_factory=set)

    @cached_property
    def points(self) -> Target:
        return self._target("points", self.point_ids, self.given.point)

    @cached_property
    def sites(self) -> Target:
        if self.given.site is None and self.site_ids is self.point_ids:
            return self.points
        return self._target("sites", self.site_ids, self.given.site)

    def _target(self, noun: str, ids: Ids, long_column: str | None) -> Target:
        table, own = self.reading.table, self.reading.id_column
        if self.reading.dataset.metric == "graph":
            return Target(f"the nodes of {self.given.path}", ids, is_network=True)
        title = f"the {noun} of {self.given.path}"
        if table is not None and long_column is not None:
            return Target(title, ids, table.names[table.find(long_column)])
        if table is None or own is None or not self.are_rows(ids) or len(ids) != table.n_rows:
            return Target(title, ids)
        return Target(title, ids, table.names[own], table)

    def are_rows(self, ids: Ids) -> bool:
        return np.array_equal(self.reading.dataset.ids, ids)

    def read(self, spec: Spec, other_ids: Ids | None = None) -> Table:
        """The file may list `other_ids` as well as the input's."""
        assert spec.path is not None
        keys = [Spec.parse("--key", text).column for text in self.given.key or ()]
        try:
            table = read_table(
                File(
                    spec.path, self.given.encoding, spec.sheet, self.given.decimal, self.given.crs
                ),
                expected=[name for name in (spec.column, *keys) if name],
                is_id=cache(partial(self._is_id, other_ids)),
            )
        except ReadError as error:  # --sheet is for the input; a side file takes FILE#NAME.
            raise ReadError(error.message.replace(keyword("sheet"), f"{spec.path}#NAME")) from None
        self.notes.extend(f"{spec.path}: {note}" for note in table.notes)
        return table

    def _is_id(self, other_ids: Ids | None, cell: str) -> bool:
        known = [self.site_ids, None if self.point_ids is self.site_ids else self.point_ids]
        cells = np.array([cell], object)
        return any(ids is not None and locate(ids, cells)[0] >= 0 for ids in [*known, other_ids])

    def input_column(self, spec: Spec) -> tuple[Table, int]:
        if self.reading.table is None:
            raise InputError(f"{spec.flag}: there is no file {spec.column}")
        return self.reading.table, self.reading.table.find(str(spec.column))

    def given_key(self, table: Table) -> int | None:
        """The column that --key names for this file, or else for any file that has it."""
        keys = {text: Spec.parse("--key", text) for text in self.given.key or ()}
        for text, key in sorted(keys.items(), key=lambda item: item[1].path is None):
            if key.path is None:
                fits = table.search({fold(text)}) or (text.isdecimal() and not any(table.names))
            else:
                fits = key.path.samefile(table.file.path) and key.sheet in (None, table.file.sheet)
            if fits and key.column is not None:
                self.used_keys.add(text)
                return table.find(key.column)
        return None

    def join(self, table: Table, besides: Collection[int | None], needs_all: bool) -> Join:
        """Join a file to the points, by its --key or by a column that is not among `besides`."""
        if (key := self.given_key(table)) is not None:
            return Join.on(table, key, self.points)
        free = [column for column in table.columns if column not in besides]
        return choose_key(table, free, self.points, needs_all)

    def record(self, spec: Spec, join: Join, rows: Indices) -> None:
        table, n_matched = join.table, int(np.count_nonzero(join.found[rows] >= 0))
        by = f", by column {join.against}" if join.against else ""
        self.notes.append(
            f"Joined {table.titles([join.column])} of {spec.file_name} to {join.target.title}{by}: "
            f"{n_matched:,} of {count(len(rows), 'row')} matched."
        )
        self.joins.append(
            {
                "flag": spec.flag,
                "file": spec.file_name,
                "key": table.title(join.column),
                "input_key": join.against or None,
                "n_rows": len(rows),
                "n_matched": n_matched,
            }
        )

    def _owners(self, spec: Spec, join: Join) -> Indices:
        """The point of each row. The join is recorded, and an unknown id is refused."""
        rows = np.arange(join.table.n_rows)
        self.record(spec, join, rows)
        return join.require_known(rows)

    def _is_in_order(self, table: Table, what: str) -> bool:
        """Whether the file is one column, perhaps beside a frame's index that is no id."""
        is_network, n = self.points.is_network, len(self.point_ids)
        if len(table.columns) == 2 and not is_network and table.n_rows == n:
            if table.names[0] or not table.names[1] or self.given_key(table) is not None:
                return False
            index = _roles.whole_numbers(table, 0)
            is_default = index is not None and np.array_equal(index - (index[0] == 1), range(n))
            return is_default and not Join.on(table, 0, self.points).is_complete
        if len(table.columns) == 1 and is_network and what == "weight":
            raise table.file.error("weights on a network need a column of node ids")
        if len(table.columns) == 1 and table.n_rows != n:
            raise table.file.error(
                f"{count(table.n_rows, what)} for {count(n, 'point')}; "
                "give one for each, or add a column of ids"
            )
        return len(table.columns) == 1

    def _holds_only_ids(self, table: Table) -> bool:
        if len(table.columns) > 1:
            return False
        if _roles.role(table, 0) is Role.ID or not table.is_numeric(0):
            return self.points.is_network or Join.on(table, 0, self.points).is_plausible
        return fold(table.names[0]) == fold(self.points.name) != ""

    def weights(self, spec: Spec) -> tuple[NDArray[np.float64], str]:
        """Each point's weight or demand, and where it came from."""
        is_input = spec.path is not None and spec.path.samefile(self.given.path)
        if spec.path is None or (is_input and self.given.point is not None and spec.column):
            return self._weights_in_input(spec)
        table, is_network = self.read(spec).without_geometry(), self.points.is_network
        column = table.find_given(spec.column)
        if column is not None and column == self.given_key(table):
            return self._rows_of_each(spec, self._owners(spec, self.join(table, (), False)))
        is_log = column is None and self._holds_only_ids(table)
        if not is_log and self._is_in_order(table, "weight"):
            weights = table.amounts(table.columns[-1], "weight")
            return weights, f"{spec.file_name}, in the order of the points"

        # The only column that could be the weights is not the key, whatever it matches.
        possible = _side_roles.amount_columns(table, table.columns) if column is None else [column]
        is_last = len(possible) == 1 and (column is not None or possible[0] > 0)
        join = self.join(table, possible if is_last else (), needs_all=not is_network)
        owners = self._owners(spec, join)
        possible = [c for c in possible if c != join.column]
        n_repeats = len(owners) - len(np.unique(owners))
        if column is None and not possible and n_repeats:
            return self._rows_of_each(spec, owners)
        if column is None:
            column = _side_roles.choose_amount(
                table, join.column, possible, spec.flag, spec.file_name
            )
        sums = np.bincount(owners, table.amounts(column, "weight"), len(self.point_ids))
        if n_repeats:
            self.notes.append(f"Added up {count(n_repeats, 'repeated row')} of {spec.file_name}.")
        absent = np.delete(self.point_ids, owners)
        if len(absent) and not is_network:
            raise table.file.error(f"no weight for {named('point', absent)}")
        if len(absent):  # Most junctions of a road network have nobody living at them.
            self.notes.append(f"Weight 0 for {count(len(absent), 'node')} not in {spec.path}.")
        return sums.astype(np.float64), f"{spec.file_name}, {table.titles([column])}"

    def _rows_of_each(self, spec: Spec, owners: Indices) -> tuple[NDArray[np.float64], str]:
        """The weights of a log, which has a row for each event."""
        counts = np.bincount(owners, minlength=len(self.point_ids)).astype(np.float64)
        return counts, f"{spec.file_name}, as the number of rows that each has"

    def _weights_in_input(self, spec: Spec) -> tuple[NDArray[np.float64], str]:
        table, column = self.input_column(spec)
        if not self.are_rows(self.point_ids):
            raise InputError(f"the points are the matrix's columns, so {spec.flag} needs a file")
        if spec.flag == "--weight" and self.reading.dataset.weights is not None:
            return self.reading.dataset.weights, table.titles([column])
        amounts = table.amounts(column, spec.flag.removeprefix("--"))
        if self.given.point is not None:
            owners = locate(self.point_ids, table.text(table.find(self.given.point)))
            amounts = one_value_each(table, column, amounts, owners, self.point_ids)
        return amounts, table.titles([column])

    def classes(self, spec: Spec) -> NDArray[Any]:
        """Each point's class. Numbers count by their value, and other text by its spelling."""
        owners = np.arange(len(self.point_ids))
        if spec.path is None:
            table, column = self.input_column(spec)
            if table.n_rows != len(owners):
                raise InputError(f"{spec.flag}: there is no file {spec.column}")
        elif self._is_in_order(table := self.read(spec).without_geometry(), "label"):
            column = table.columns[-1]
        else:
            asked = table.find_given(spec.column)
            join = self.join(table, [asked], needs_all=True)
            owners = self._owners(spec, join)
            column = _side_roles.choose_label(table, join.column, spec.file_name, asked)
        if not np.array_equal(np.sort(owners), np.arange(len(self.point_ids))):
            raise table.file.error(f"it must label each of the {len(self.point_ids):,} points once")
        classes: NDArray[Any] = filled_ids(table, column).astype(str)
        names = np.unique(classes)
        if all(map(is_number, names)):
            classes = table.numbers([column])[:, 0]
        elif len(np.unique(np.char.lower(names))) < len(names):
            self.notes.append("Labels that differ only in letter case are different classes.")
        origin = table.titles([column]) if spec.path is None else spec.file_name
        self.notes.append(f"Labels from {origin}: {len(np.unique(classes)):,} distinct.")
        return classes[np.argsort(owners)]

    def places(self, spec: Spec) -> Floats:
        """Where to draw each point, or NaN. The file may have other places too."""
        table = self.read(spec)
        if spec.column is not None:
            axes = table.find_all(spec.column.split(","))
        elif table.geometry is not None:
            axes = [table.geometry]
        else:
            pairs = _axis_roles.axes(table, table.columns)
            axes = [pairs[0].east, pairs[0].north] if pairs else []
        layer = table if isinstance(table, MapTable) and axes == [table.geometry] else None
        if len(axes) != 2 and layer is None:
            raise table.file.error(
                f"it needs ids, and columns x and y, or lat and lon; name others as {spec.path}:X,Y"
            )
        join = self.join(table, axes, needs_all=True)
        unique_ids(table, join.column)
        self.record(spec, join, np.arange(table.n_rows))
        places, is_known = np.full((len(self.point_ids), 2), np.nan), join.found >= 0
        listed = table.numbers(axes) if layer is None else layer.own_places
        places[join.found[is_known]] = listed[is_known]
        return places
