"""Weights, labels and lists of sites, from a column of the input or from FILE[:COLUMN]."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca._cli._options import Input
from bwca.io._dataset import Dataset, Reading
from bwca.io._delimited import read_table
from bwca.io._file import File
from bwca.io._ids import Ids, filled_ids, is_id_name, is_unique, locate, one_value_each
from bwca.io._numbers import is_number
from bwca.io._points import coordinates, geographic_columns, guess_ids
from bwca.io._table import Floats, Indices, Table
from bwca.io._wording import count, fold, named, quote


@dataclass(frozen=True)
class Spec:
    """What a flag points to. Without a path, it is a column of the input."""

    flag: str
    path: Path | None
    column: str | None

    @classmethod
    def parse(cls, flag: str, text: str) -> "Spec":
        # A column's name may hold a colon too, so try each place where the path could end.
        for end in [len(text), *(i for i, letter in enumerate(text) if letter == ":")]:
            path = Path(text[:end])
            if path.is_file() or path.is_fifo():
                return cls(flag, path, text[end + 1 :] or None)
        path = Path(text.rpartition(":")[0] or text)
        if path.suffix.lower() in (".csv", ".tsv", ".txt", ".gz", ".parquet", ".npy"):
            raise ValueError(f"{flag}: there is no file {path}")
        return cls(flag, None, text)


@dataclass(frozen=True)
class Sites:
    """Some places where centers stand or may stand."""

    ids: Ids
    indices: Indices  # Among the input's sites; -1 where only coordinates are known.
    coordinates: Floats | None
    origin: str

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def for_solver(self) -> Floats | Indices:
        return self.indices if self.coordinates is None else self.coordinates


@dataclass(frozen=True)
class SideFiles:
    """Matches what the flags point to against the input, and notes what it assumes."""

    given: Input
    reading: Reading
    point_ids: Ids
    site_ids: Ids
    notes: list[str]

    @property
    def _dataset(self) -> Dataset:
        return self.reading.dataset

    def weights(self, spec: Spec) -> tuple[NDArray[np.float64], str]:
        """Each point's weight or demand, and where it came from."""
        if spec.path is None:
            return self._weights_in_input(spec)
        table = self._read(spec)
        column = None if spec.column is None else table.find(spec.column)
        if len(table.columns) == 1:
            if self._dataset.metric == "graph":
                raise table.file.error("weights on a network need a column of node ids")
            if table.n_rows != len(self.point_ids):
                raise table.file.error(
                    f"{count(table.n_rows, 'weight')} for {count(len(self.point_ids), 'point')}; "
                    "give one for each, or add a column of ids"
                )
            return table.amounts(0, "weight"), f"{spec.path}, in the order of the points"
        id_column = self._id_column(table, self.point_ids, besides=column)
        if column is None:
            others = [c for c in table.columns if c != id_column]
            numeric = others if len(others) == 1 else list(filter(table.is_numeric, others))
            if len(numeric) != 1:
                choices = table.titles(numeric or others)
                raise table.file.error(f"say which of {choices} to use, as {spec.flag} FILE:COLUMN")
            column = numeric[0]
        owners = self._locate(table, id_column, self.point_ids)
        amounts = table.amounts(column, "weight")
        weights = one_value_each(table, column, amounts, owners, self.point_ids)
        absent = np.delete(self.point_ids, owners)
        if repeats := len(owners) + len(absent) - len(self.point_ids):
            self.notes.append(f"{count(repeats, 'repeated weight')} in {spec.path} counted once.")
        if len(absent) and self._dataset.metric != "graph":
            raise table.file.error(f"no weight for {named('point', absent)}")
        if len(absent):  # Most junctions of a road network have nobody living at them.
            self.notes.append(f"Weight 0 for {count(len(absent), 'node')} not in {spec.path}.")
        return weights, f"{spec.path}, {table.titles([column])}"

    def _weights_in_input(self, spec: Spec) -> tuple[NDArray[np.float64], str]:
        table = self.reading.table
        if table is None:
            raise ValueError(f"{spec.flag}: there is no file {spec.column}")
        if not self._rows_are(self.point_ids):
            raise ValueError(f"the points are the matrix's columns, so {spec.flag} needs a file")
        column = table.find(str(spec.column))
        if spec.flag == "--weight" and self._dataset.weights is not None:
            return self._dataset.weights, table.titles([column])
        amounts = table.amounts(column, spec.flag.removeprefix("--"))
        if self.given.point is not None:
            owners = self._locate(table, table.find(self.given.point), self.point_ids)
            amounts = one_value_each(table, column, amounts, owners, self.point_ids)
        return amounts, table.titles([column])

    def classes(self, spec: Spec) -> NDArray[Any]:
        """Each point's class. Numbers count by their value, and other text by its spelling."""
        table = self.reading.table if spec.path is None else self._read(spec)
        if table is None or (spec.path is None and table.n_rows != len(self.point_ids)):
            raise ValueError(f"{spec.flag}: there is no file {spec.column}")
        column = None if spec.column is None else table.find(spec.column)
        owners = np.arange(table.n_rows)
        if spec.path is not None and len(table.columns) > 1:
            id_column = self._id_column(table, self.point_ids, besides=column)
            owners = self._locate(table, id_column, self.point_ids)
            others = [c for c in table.columns if c != id_column]
            if column is None and len(others) > 1:
                choices = table.titles(others)
                raise table.file.error(f"say which of {choices} to use, as --labels FILE:COLUMN")
            column = others[0] if column is None else column
        if not np.array_equal(np.sort(owners), np.arange(len(self.point_ids))):
            raise table.file.error(f"it must label each of the {len(self.point_ids):,} points once")
        column = column or 0
        classes: NDArray[Any] = filled_ids(table, column).astype(str)
        names = np.unique(classes)
        if all(map(is_number, names)):
            classes = table.numbers([column])[:, 0]
        elif len(np.unique(np.char.lower(names))) < len(names):
            self.notes.append("Labels that differ only in letter case are different classes.")
        origin = table.titles([column]) if spec.path is None else spec.path
        self.notes.append(f"Labels from {origin}: {len(np.unique(classes)):,} distinct.")
        return classes[np.argsort(owners)]

    def sites(self, spec: Spec) -> Sites:
        if spec.path is None:
            return self._sites_in_input(spec)
        table = self._read(spec)
        column = None if spec.column is None else table.find(spec.column)
        marks = None
        if column is not None and len(table.columns) > 1 and self._holds_marks(table, column):
            marks, column = column, None
        rows = np.ones(table.n_rows, bool) if marks is None else self._marked(table, marks)
        if column is None and (axes := self._coordinate_columns(table)):
            return self._sites_at(spec, table, axes, rows)
        if column is None:
            column = self._id_column(table, self.site_ids, besides=marks)
        origin = f"{spec.path}, {table.titles([column if marks is None else marks])}"
        if len(table.columns) > 1:  # A blank among other cells names no site.
            rows &= table.text(column) != ""
        elif 2 < table.n_rows == len(self.site_ids) and table.is_flag(column):
            raise table.file.error(
                f"these look like marks, and not ids; list the ids of the sites, or add a column "
                f"of ids and give {spec.flag} FILE:COLUMN"
            )
        return self._sites_among(self._locate(table, column, self.site_ids, rows), origin)

    def _sites_in_input(self, spec: Spec) -> Sites:
        table = self.reading.table
        if table is None:
            raise ValueError(f"{spec.flag}: there is no file {spec.column}")
        column = table.find(str(spec.column))
        origin = table.titles([column])
        if not table.is_flag(column):
            rows = table.text(column) != ""
            return self._sites_among(self._locate(table, column, self.site_ids, rows), origin)
        marked = self._marked(table, column)
        if self.reading.site_of_row is not None:
            return self._sites_among(self.reading.site_of_row[marked], origin)
        if not self._rows_are(self.site_ids):
            raise ValueError(f"the sites are the matrix's columns, so {spec.flag} needs a file")
        return self._sites_among(np.flatnonzero(marked), origin)

    def _sites_among(self, indices: Indices, origin: str) -> Sites:
        indices = indices[self._first_rows(indices, origin)]
        if len(indices) == 0:
            raise ValueError(f"{origin} names no site")
        places = self._dataset.data[indices] if self._dataset.has_coordinates else None
        return Sites(self.site_ids[indices], indices, places, origin)

    def _first_rows(self, keys: NDArray[Any], origin: str) -> Indices:
        firsts = np.sort(np.unique(keys, return_index=True, axis=0)[1])
        if len(firsts) < len(keys) and self.reading.site_of_row is None:
            self.notes.append(
                f"{count(len(keys) - len(firsts), 'repeated site')} in {origin} counted once."
            )
        return firsts

    def _sites_at(
        self, spec: Spec, table: Table, axes: list[int], rows: NDArray[np.bool_]
    ) -> Sites:
        others = [c for c in table.columns if c not in axes]
        id_column, ids = guess_ids(table, others)
        places = coordinates(table, axes, self._dataset.metric)[rows]
        origin, kept = f"{spec.path}, {table.titles(axes)}", np.arange(len(places))
        if id_column is None:  # Bare row numbers would pass for those of the input.
            ids = np.array([f"{table.file.path.name}#{number}" for number in ids], object)
            if named_ids := [c for c in others if is_id_name(table.names[c])]:
                cells = table.text(named_ids[0])
                numbers = np.unique(np.where(cells == "", ids, cells)[rows], return_inverse=True)[1]
                kept = self._first_rows(np.c_[numbers, places], origin)
                ids = cells if is_unique(cells[rows][kept]) else ids
        return Sites(ids[rows][kept], np.full(len(kept), -1), places[kept], origin)

    def _read(self, spec: Spec) -> Table:
        assert spec.path is not None
        table = read_table(
            File(spec.path, self.given.encoding),
            decimal=self.given.decimal,
            expected=[spec.column] if spec.column else (),
            is_id=cache(self._is_id),
        )
        self.notes.extend(f"{spec.path}: {note}" for note in table.notes)
        return table

    def _rows_are(self, ids: Ids) -> bool:
        return np.array_equal(self._dataset.ids, ids)

    def _coordinate_columns(self, table: Table) -> list[int]:
        """The table's columns for the input's coordinates, or none if it lacks any."""
        if not self._dataset.has_coordinates:
            return []
        width = self._dataset.data.shape[1]
        if not any(table.names):
            return list(table.columns) if len(table.columns) == width > 1 else []
        found = [table.search({fold(name)}) for name in self._dataset.columns or "xyz"[:width]]
        if len(found) == width and all(len(columns) == 1 for columns in found):
            return [columns[0] for columns in found]
        return (geographic_columns(table) or []) if self._dataset.metric == "haversine" else []

    def _id_column(self, table: Table, ids: Ids, besides: int | None) -> int:
        """Of the columns that are named like ids, the one that matches most; or else the first."""
        free = [column for column in table.columns if column != besides]
        names = {fold(name) for name in self._input_id_names()}
        likely = [c for c in free if fold(table.names[c]) in names]
        likely += [c for c in free if is_id_name(table.names[c])]
        if (
            not likely
            and self._dataset.has_coordinates
            and self.reading.id_column is None
            and len(free) > 1
        ):
            wanted = named("column", self._dataset.columns or ["x", "y"])
            raise table.file.error(f"it needs a column of ids, or the input's {wanted}")
        likely = list(dict.fromkeys(likely)) or free[:1]
        if len(likely) == 1:
            return likely[0]
        return max(likely, key=lambda c: int(np.count_nonzero(locate(ids, table.text(c)) >= 0)))

    def _input_id_names(self) -> Sequence[str]:
        table, column = self.reading.table, self.reading.id_column
        own = None if table is None or column is None else table.names[column]
        return [name for name in (own, self.given.point) if name]

    def _is_id(self, cell: str) -> bool:
        cells = np.array([cell], object)
        if locate(self.site_ids, cells)[0] >= 0:
            return True
        return self.point_ids is not self.site_ids and locate(self.point_ids, cells)[0] >= 0

    def _locate(
        self, table: Table, column: int, ids: Ids, rows: NDArray[np.bool_] | None = None
    ) -> Indices:
        cells = filled_ids(table, column) if rows is None else table.text(column)
        chosen = np.arange(table.n_rows) if rows is None else np.flatnonzero(rows)
        found = locate(ids, cells[chosen])
        unknown = chosen[found < 0]
        if len(unknown):
            more = f" (one of {len(unknown):,} such)" if len(unknown) > 1 else ""
            cause = (
                f"{quote(cells[unknown[0]])} is not an id in {self.given.path}{more}; "
                f"its ids look like {quote(ids[0])}"
            )
            raise table.error(unknown[0], column, cause)
        return found

    @staticmethod
    def _holds_marks(table: Table, column: int) -> bool:
        name = table.names[column]
        return table.is_flag(column) and not is_id_name(name) and fold(name) != "center"

    @staticmethod
    def _marked(table: Table, column: int) -> NDArray[np.bool_]:
        marked = table.flags(column)
        if not marked.any():
            raise table.file.error(f"{table.titles([column])} marks no row")
        return marked
