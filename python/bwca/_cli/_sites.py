"""Lists of sites: ids or marks that pick among the input's sites, or coordinates of their own."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca._cli._side_files import SideFiles, Spec
from bwca._errors import InputError, keyword
from bwca._sources import widened
from bwca.io import _axis_roles, _maps, _roles
from bwca.io._ids import Ids, is_unique, locate
from bwca.io._joins import Join, Target, choose_key
from bwca.io._map_table import MapTable
from bwca.io._names import is_id_name
from bwca.io._points import coordinates_beside, same_coordinates
from bwca.io._table import Floats, Indices, Table
from bwca.io._wording import count, fold, quote

Rows = NDArray[np.bool_]

TRIP_COLUMNS = ("mean_trip", "worst_trip")  # They mark a table that --out-sites wrote.
_LONG_ID = 7  # digits
_GEOMETRIES = ("wkt", "wktgeom", "geometry", "geom", "thegeom")
# WKT, GeoJSON, or two numbers in one cell.
_PLACE = re.compile(
    r"(SRID=\d+;)?(MULTI)?(POINT|POLYGON|LINESTRING)[ ZM]*\(|\{.*coordinates|"
    r"c?[(\[]? *-?\d[\d.]*( *[,;] *| +)-?\d[\d.]*(, *-?[\d.]+)? *[)\]]?$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Listing:
    """The file that listed some sites, whose other columns may say more about them."""

    table: Table
    found: Indices  # The site of each row, or -1.
    among: str | None  # The flag whose sites `found` counts, or None for the input's.
    key_name: str = ""


@dataclass(frozen=True)
class Sites:
    """Some places where centers stand or may stand."""

    ids: Ids
    indices: Indices  # Among the input's sites; -1 where only coordinates are known.
    coordinates: Floats | None
    origin: str
    listing: Listing | None = None
    names: dict[tuple[object, ...], str] = field(default_factory=dict)  # By their `keys`.

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def for_solver(self) -> Floats | Indices:
        return self.indices if self.coordinates is None else self.coordinates

    @property
    def are_elsewhere(self) -> bool:
        """Whether some have ids of their own, which are not the input's."""
        return bool((self.indices < 0).any())

    @property
    def keys(self) -> list[tuple[object, ...]]:
        """What tells a site from those of any other list."""
        places = [()] * len(self) if self.coordinates is None else self.coordinates.tolist()
        return [(str(own), *place) for own, place in zip(self.ids, places, strict=True)]

    def named_by(self, table: Table, rows: Indices) -> "Sites":
        """With the names in these rows, one for each site, if the table has any."""
        found = table.search(("name",))
        if not found:
            return self
        return replace(self, names=dict(zip(self.keys, table.text(found[0])[rows], strict=True)))

    def take(self, positions: Indices, origin: str) -> "Sites":
        places = None if self.coordinates is None else widened(self.coordinates[positions])
        return Sites(self.ids[positions], self.indices[positions], places, origin)

    def followed_by(self, more: "Sites") -> "Sites":
        ids = np.concatenate([self.ids, more.ids], dtype=object)
        places = self.coordinates
        if places is not None and more.coordinates is not None:
            places = np.concatenate([places, more.coordinates])
        return Sites(ids, np.concatenate([self.indices, more.indices]), places, self.origin)


class SiteReader:
    """Ids name the input's sites, or else `candidates` that have their own."""

    def __init__(self, files: SideFiles, spec: Spec, candidates: Sites | None) -> None:
        self._files, self._spec, self._dataset = files, spec, files.reading.dataset
        self._candidates = candidates if candidates and candidates.are_elsewhere else None

    def read(self) -> Sites:
        return self._in_input() if self._spec.path is None else self._in_file()

    def _in_input(self) -> Sites:
        files, (table, column) = self._files, self._files.input_column(self._spec)
        origin = table.titles([column])
        if not self._holds_marks(table, column):
            return self._named_in(table, column, np.ones(table.n_rows, bool), origin)
        marked = self._marked(table, column)
        if files.reading.site_of_row is not None:
            return self._among_input(np.unique(files.reading.site_of_row[marked]), origin)
        if not files.are_rows(files.site_ids):
            flag = self._spec.flag
            raise InputError(f"the sites are the matrix's columns, so {flag} needs a file")
        return self._among_input(np.flatnonzero(marked), origin)

    def _in_file(self) -> Sites:
        table = self._files.read(self._spec, self._candidates.ids if self._candidates else None)
        rows, key, marks = np.ones(table.n_rows, bool), self._files.given_key(table), None
        spec = self._spec = replace(self._spec, column=self._spec.column or self._plan(table, key))
        if spec.column is not None and spec.column not in table.names and "," in spec.column:
            return self._at(table, self._asked_coordinates(table, spec.column), rows)
        column = table.find_given(spec.column)
        if column is not None and column == table.geometry and self._dataset.has_coordinates:
            return self._at(table, [column], rows)
        if column is not None and len(table.columns) > 1 and self._holds_marks(table, column):
            rows, marks, column = self._marked(table, column), column, None
        axes = same_coordinates(table, self._files.reading)
        if column is None and key is None:
            if axes:
                return self._at(table, axes, rows)
            column = self._key(table, marks)
        elif key is None and axes and column == _roles.choose_ids(table, None, table.columns)[0]:
            self._refuse_other_places(table, axes)
        column = key if column is None else column
        assert column is not None
        is_one_for_each = len(table.columns) == 1 and 2 < table.n_rows == len(self._files.site_ids)
        if is_one_for_each and table.is_flag(column):
            raise table.file.error(
                "these look like marks, and not ids; list the ids of the sites, or add a column "
                f"of ids and give {spec.flag} FILE:COLUMN"
            )
        origin = f"{spec.file_name}, {table.titles([column if marks is None else marks])}"
        return self._named_in(table, column, rows, origin)

    def _plan(self, table: Table, key: int | None) -> str | None:
        """The column of centers, if --out wrote this file. Its rows are points, and not sites."""
        plans = [column for column in table.columns if _is_plan(table, column)]
        if not plans:
            return None
        choices = list(dict.fromkeys(plans if key is None else [*plans, key]))
        if len(choices) > 1:
            advice = " or ".join(self._spec.advice(table.title(column)) for column in choices)
            raise table.file.error(f"this is a plan; say which column has the sites, with {advice}")
        return table.names[plans[0]]

    @property
    def _is_longitude_first(self) -> bool:
        """Whether --columns, or else the input file, has the longitude before the latitude."""
        reading, asked = self._files.reading, self._files.given.columns
        if self._dataset.metric != "haversine" or reading.table is None:
            return False
        order = reading.table.find_all(asked.split(",")) if asked else sorted(reading.axes)
        return order[0] != reading.axes[0]

    def _asked_coordinates(self, table: Table, names: str) -> list[int]:
        axes = table.find_all(names.split(","))
        if not self._dataset.has_coordinates or len(axes) != self._dataset.data.shape[1]:
            raise table.file.error(f"{table.titles(axes)} do not match the input's coordinates")
        if self._dataset.metric != "haversine":
            return axes
        return _axis_roles.latitude_first(table, axes[::-1] if self._is_longitude_first else axes)

    def _key(self, table: Table, marks: int | None) -> int:
        """The column of ids, unless the sites could as well be places of their own."""
        if {"id", *TRIP_COLUMNS} <= set(table.names):
            return table.find("id")
        free = [column for column in table.columns if column != marks]
        target = self._files.sites
        if self._candidates is not None:
            ids = np.union1d(target.ids.astype(str), self._candidates.ids.astype(str))
            target = Target(f"{target.title} or the candidates", ids.astype(object), target.name)
        if len(free) > 1 and (self._dataset.has_coordinates or target.is_network):
            self._refuse_own_places(table, free, target)
        return choose_key(table, free, target, needs_all=False).column

    def _refuse_own_places(self, table: Table, free: list[int], target: Target) -> None:
        """In a file with coordinates, numbers may be its own ids, which match only by chance."""
        spec, places = self._spec, [column for column in free if _holds_places(table, column)]
        width = self._dataset.data.shape[1]
        if target.is_network:
            places += [column for pair in _axis_roles.axes(table, free) for column in pair.columns]
            spare = [c for c in _axis_roles.possible_coordinates(table, free) if _is_fine(table, c)]
            places = places or (spare if len(spare) > 1 else [])
            advice = "add a column node_id with the node at which each site stands"
        elif len(spare := _axis_roles.possible_coordinates(table, free)) >= width:
            places, names = spare, map(table.title, spare[-width:])
            advice = f"give {spec.advice(','.join(names))} if these match the input's, in its order"
        elif all(table.is_numeric(c) and _roles.has_fractions(table, c) for c in free):
            places = free
            advice = f"there are {len(free)}, but the input has {width}"
        else:
            advice = "give each coordinate a column of its own, named as in the input"
        joins = [Join.on(table, c, target) for c in free if places and not table.is_nested(c)]
        if not places or any(j.is_text or (target.is_network and _names_nodes(j)) for j in joins):
            return
        keys = [j.advice for j in joins if j.is_plausible]
        if keys:
            advice += (
                f"; only if that column has the ids of {target.title}, give {' or '.join(keys)}"
            )
        raise table.file.error(f"{table.titles(places)} may be coordinates; {advice}")

    def _refuse_other_places(self, table: Table, axes: list[int]) -> None:
        """A file's own ids are not the input's, if its coordinates say otherwise."""
        spec = self._spec
        join = Join.on(table, table.find(str(spec.column)), self._files.sites)
        places, known = coordinates_beside(table, axes, self._dataset), join.found >= 0
        data = self._dataset.data
        tolerance = 1e-3 * np.subtract(data.max(axis=0), data.min(axis=0), dtype=np.float64).max()
        if not np.allclose(places[known], data[join.found[known]], 0, tolerance):
            raise table.file.error(
                f"its coordinates are not those that its ids have in the input; give "
                f"{spec.advice()} for sites at these coordinates, or "
                f"{keyword('key', f'{spec.path}:{spec.column}')} for {join.target.title}"
            )

    def _named_in(self, table: Table, column: int, rows: Rows, origin: str) -> Sites:
        cells = table.text(column)
        if len(table.columns) > 1:  # A blank among other cells names no site.
            rows = rows & (cells != "")
        chosen = np.flatnonzero(rows)
        if len(chosen) == 0:
            raise InputError(f"{origin} names no site")
        if (saved := self._saved_plan(table, column, chosen, origin)) is not None:
            return saved
        join, candidates = Join.on(table, column, self._files.sites), self._candidates
        if candidates is not None and self._means_candidates(join, candidates, chosen):
            join = Join.on(table, column, Target("the candidates", candidates.ids))
        else:
            candidates = None
            self._refuse_plan_of_other_sites(join)
        found = join.require_known(chosen)
        listing, among = None, None if candidates is None else "--candidates"
        if self._spec.path is not None:
            self._files.record(self._spec, join, chosen)
            if not _is_plan(table, column):
                listing = Listing(table, join.found, among, table.names[column])
        kept = self._first_rows(found, origin)
        if candidates is None:
            sites = self._among_input(found[kept], origin)
        else:
            sites = candidates.take(found[kept], origin)
        if listing is None:
            return sites
        return replace(sites, listing=listing).named_by(table, chosen[kept])

    def _means_candidates(self, join: Join, candidates: Sites, rows: Indices) -> bool:
        asked = self._files.given.ids_of
        if asked is not None or self._spec.flag == "--centers":
            return asked != "input"
        found, own = locate(candidates.ids, join.table.text(join.column)[rows]), join.found[rows]
        if (found < 0).any() or (own < 0).any() or self._spec.path is None:
            return self._spec.path is not None and (found >= 0).sum() > (own >= 0).sum()
        assert candidates.coordinates is not None
        if np.array_equal(candidates.coordinates[found], self._dataset.data[own]):
            return False
        raise join.table.file.error(
            f"{join.table.titles([join.column])} has ids of both the input and the candidates; "
            "give --ids-of candidates or --ids-of input"
        )

    def _saved_plan(self, table: Table, column: int, rows: Indices, origin: str) -> Sites | None:
        """The centers that --out wrote with their coordinates, which follow the distance."""
        names = [fold(f"center {name}") for name in self._dataset.columns]
        axes = list(table.columns[column + 2 : column + 2 + len(names)])
        starts = [fold(table.names[c]).startswith(n) for c, n in zip(axes, names, strict=False)]
        # A map has them in degrees, under names that a Shapefile may have cut.
        in_degrees = [fold(table.names[c])[:8] for c in axes] == ["centerla", "centerlo"]
        in_degrees &= _maps.system_of(self._dataset) is not None
        if not (_is_plan(table, column) and names and (in_degrees or sum(starts) == len(names))):
            return None
        ids, places = table.text(column)[rows], table.numbers(axes, missing=np.nan)[rows]
        if in_degrees:
            places = _maps.from_degrees(places, self._dataset, table)
        kept = self._first_rows(np.c_[np.unique(ids, return_inverse=True)[1], places], origin)
        return Sites(ids[kept], np.full(len(kept), -1), places[kept], origin)

    def _refuse_plan_of_other_sites(self, join: Join) -> None:
        """A point that is its own center is at distance 0, unless a site shares its id."""
        table, column = join.table, join.column
        is_whole = self._dataset.has_coordinates and table.n_rows == len(join.found) == len(
            join.ids
        )
        has_distances = _is_plan(table, column) and column + 1 in table.columns
        has_distances &= column + 1 != table.geometry
        if not (is_whole and has_distances) or self._files.given.ids_of is not None:
            return
        distances = table.numbers([column + 1], allow_inf=True, missing=0)[:, 0]
        is_odd = (join.found == np.arange(table.n_rows)) & (distances > 1e-6 * distances.max())
        if is_odd.any():
            row = int(np.argmax(is_odd))
            cause = (
                f"the center {quote(join.ids[row])} is not the point of that id; give the plan's "
                "--candidates, or --ids-of input"
            )
            raise table.error(row, column, cause)

    def _among_input(self, indices: Indices, origin: str) -> Sites:
        indices = indices[self._first_rows(indices, origin)]
        places = widened(self._dataset.data[indices]) if self._dataset.has_coordinates else None
        return Sites(self._files.site_ids[indices], indices, places, origin)

    def _first_rows(self, keys: NDArray[Any], origin: str) -> Indices:
        firsts = np.sort(np.unique(keys, return_index=True, axis=0)[1])
        if n_repeats := len(keys) - len(firsts):
            note = f"{count(n_repeats, 'repeated site')} in {origin} counted once."
            self._files.notes.append(note)
        return firsts

    def _at(self, table: Table, axes: list[int], rows: Rows) -> Sites:
        others = [column for column in table.columns if column not in axes]
        id_column, ids = _roles.choose_ids(table, None, others)
        places = coordinates_beside(table, axes, self._dataset)[rows]
        if isinstance(table, MapTable) and axes == [table.geometry]:
            self._files.notes.extend(f"{self._spec.path}: {note}" for note in table.remarks())
        origin, kept = f"{self._spec.file_name}, {table.titles(axes)}", np.arange(len(places))
        owners = kept
        if id_column is None:  # Bare row numbers would pass for those of the input.
            ids = np.array([f"{table.file.path.name}#{number}" for number in ids], object)
            if named_ids := [c for c in others if is_id_name(table.names[c])]:
                cells = table.text(named_ids[0])
                numbers = np.unique(np.where(cells == "", ids, cells)[rows], return_inverse=True)[1]
                kept = self._first_rows(keys := np.c_[numbers, places], origin)
                groups = np.unique(keys, return_inverse=True, axis=0)[1].ravel()
                owners = np.argsort(groups[kept])[groups]
                ids = cells if is_unique(cells[rows][kept]) else ids
        found = np.full(table.n_rows, -1)
        found[rows] = owners
        key_name = "" if id_column is None else table.names[id_column]
        listing = Listing(table, found, self._spec.flag, key_name)
        sites = Sites(ids[rows][kept], np.full(len(kept), -1), places[kept], origin, listing)
        return sites.named_by(table, np.flatnonzero(rows)[kept])

    @staticmethod
    def _holds_marks(table: Table, column: int) -> bool:
        name = table.names[column]
        if not table.is_flag(column) or fold(name) == "center" or _is_plan(table, column):
            return False
        # A column called "depot" or "store" marks the rows that have one.
        return not is_id_name(name) or not table.is_distinct(column)

    @staticmethod
    def _marked(table: Table, column: int) -> Rows:
        marked = table.flags(column)
        if not marked.any():
            raise table.file.error(f"{table.titles([column])} marks no row")
        return marked


def _is_plan(table: Table, column: int) -> bool:
    """Whether this is the column of centers that --out writes."""
    end = column + (1 if column + 1 == table.geometry == table.columns[-1] else 2)
    names = [fold(name).rstrip("0123456789") for name in table.names[column - 1 : end]]
    return names in (["cluster", "center", "distance"], ["cluster", "center"])  # Or of a tree.


def _names_nodes(join: Join) -> bool:
    """Whether the key is named as nodes, or has ids too long to match by chance."""
    shortest = min(map(len, join.table.text(join.column)))
    return join.is_named or (join.is_plausible and shortest >= _LONG_ID)


def _is_fine(table: Table, column: int) -> bool:
    """Whether numbers have fractions, or are as large as metres on a map, unlike a count."""
    values = _roles.whole_numbers(table, column)
    return _roles.has_fractions(table, column) or (values is not None and abs(values).max() >= 1e3)


def _holds_places(table: Table, column: int) -> bool:
    if (
        column == table.geometry
        or fold(table.names[column]) in _GEOMETRIES
        or table.is_vector(column)
    ):
        return True
    return not table.is_numeric(column) and any(map(_PLACE.match, table.text(column)[:10]))
