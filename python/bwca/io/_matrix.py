"""Matrices of costs, whole or as a triangle, with or without names for their rows and columns."""

from collections.abc import Collection

import numpy as np

from bwca._errors import InputError, keyword
from bwca._tables import square_form
from bwca.io._dataset import Dataset, Reading
from bwca.io._ids import is_unique, row_numbers, unique_ids
from bwca.io._matrix_roles import ask_about_margins, ask_about_odd_columns, row_names, site_columns
from bwca.io._options import Options
from bwca.io._squares import (
    from_triangle,
    names_of_sides,
    same_places,
    triangle_names,
    without_rounding,
)
from bwca.io._table import Floats, Table
from bwca.io._wording import named


def read_matrix(table: Table, options: Options, reserved: Collection[int]) -> Reading:
    columns, id_name = options.column_names, options.id
    weight_column = table.find_given(options.weight)
    chosen = None if columns is None else table.find_all(columns)
    free = sorted(set(table.columns).difference(reserved, table.partition_columns))
    if id_name is None:
        ask_about_margins(table, free)
    id_column = row_names(table, free, chosen) if id_name is None else table.find(id_name)
    ids = None if id_column is None else unique_ids(table, id_column)
    sites, doubtful = (chosen, []) if chosen else site_columns(table, free, id_column, ids)
    if not sites or (len(table.names) == 1 and table.n_rows > 1):
        raise table.file.error("a matrix needs a row for each point and a column for each site")

    has_header = any(table.names)
    site_ids = np.array([table.names[c] for c in sites], object) if has_header else None
    if site_ids is not None and not is_unique(site_ids):
        raise table.file.error("the header must give each column a name of its own")
    data = table.numbers(sites, allow_inf=True, missing=np.nan)
    description = f" in {table.titles(sites)}" if has_header else ""
    is_aligned = ids is not None and site_ids is not None and np.array_equal(ids, site_ids)
    if (whole := from_triangle(data, is_aligned)) is not None:
        data, description = whole, f" from a triangle{description}"
        ids = site_ids = triangle_names(table, ids, site_ids, len(data))
        if weight_column is not None and len(data) != table.n_rows:
            raise table.file.error("the triangle lacks a row for one point, and so its weight")
    else:
        if columns is None and not has_header:
            _refuse_missing_columns(table, len(sites))
        if id_column is None:
            _refuse_missing_rows(table, len(sites))
        if ids is not None and site_ids is not None and len(ids) == len(sites):
            order = same_places(ids, site_ids)
            if order is not None:  # Put the columns in the order of the rows.
                if (np.diff(order) != 1).any():
                    data, sites = data[:, order], [sites[position] for position in order]
                site_ids = ids
        data = _without_gaps(table, sites, data)
        if columns is None:
            ask_about_odd_columns(table, sites, doubtful, data, ids, site_ids)
        ids, site_ids = names_of_sides(data, ids, site_ids)

    table.note_unused({*sites, *reserved, id_column})
    description = f"a {len(ids):,} x {len(site_ids):,} matrix of costs{description}"
    if id_column is not None:
        description += f"; row names from {table.titles([id_column])}"
    dataset = Dataset(
        without_rounding(data),
        "precomputed",
        ids,
        weights=None if weight_column is None else table.amounts(weight_column, "weight"),
        site_ids=site_ids,
        description=description,
        notes=tuple(table.notes),
    )
    return Reading(dataset, table, id_column)


def read_condensed(table: Table, options: Options) -> Dataset:
    """The distances above the diagonal, row after row, as from SciPy's `pdist`."""
    options.allow_only(table.file, "condensed distances")
    distances = without_rounding(table.numbers([0], allow_inf=True)[:, 0])
    try:
        data = square_form(distances)
    except InputError as error:
        raise table.file.error(error.message) from None
    description = f"a {len(data):,} x {len(data):,} matrix of costs from condensed distances"
    ids = row_numbers(len(data))
    return Dataset(data, "precomputed", ids, site_ids=ids, description=description)


def _without_gaps(table: Table, sites: list[int], data: Floats) -> Floats:
    """Only the diagonal of a square may be empty, and then all of it."""
    if not np.isnan(data.min()):
        return data
    if data.shape[0] == data.shape[1] and np.array_equal(np.isnan(data), np.eye(len(data))):
        return np.where(np.isnan(data), 0, data)
    return table.numbers(sites, allow_inf=True)  # It names the empty cell.


def _refuse_missing_columns(table: Table, n_sites: int) -> None:
    """Separators at the ends of the rows are harmless, unless they would complete a square."""
    if n_sites < table.n_rows <= n_sites + table.n_blank_columns:
        raise table.file.error(
            f"column {len(table.names) + 1} is empty, and the matrix would be square with it; fill "
            f"it in, or if there are only {n_sites:,} sites, name them with {keyword('columns')}"
        )


def _refuse_missing_rows(table: Table, n_sites: int) -> None:
    if table.blank_lines and table.n_rows + len(table.blank_lines) == n_sites:
        raise table.file.error(
            f"the matrix would be square with {named('line', table.blank_lines)}, whose cells are "
            f"empty; fill them in, or if there are only {table.n_rows:,} points, delete them"
        )
