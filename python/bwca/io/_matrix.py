"""Matrices of costs, with or without names for their rows and columns."""

from collections.abc import Collection, Sequence

import numpy as np

from bwca.io._dataset import Dataset, Reading
from bwca.io._ids import is_id_name, is_unique, locate, row_numbers, unique_ids
from bwca.io._numbers import is_missing
from bwca.io._table import Table
from bwca.io._wording import named


def read_matrix(
    table: Table,
    columns: Sequence[str | int] | None,
    id_name: str | None,
    weight_column: int | None,
    reserved: Collection[int],
) -> Reading:
    free = [column for column in table.columns if column not in reserved]
    id_column = _row_name_column(table, free) if id_name is None else table.find(id_name)
    if columns is None:
        sites = [column for column in free if column != id_column and not _is_words(table, column)]
    else:
        sites = table.find_all(columns)
    if not sites or (len(table.names) == 1 and table.n_rows > 1):
        raise table.file.error("a matrix needs a row for each point and a column for each site")

    has_header = any(table.names)
    if columns is None and not has_header:
        _refuse_missing_columns(table, len(sites))
    if id_column is None:
        _refuse_missing_rows(table, len(sites))
    site_ids = row_numbers(len(sites))
    if has_header:
        site_ids = np.array([table.names[column] for column in sites], object)
        if not is_unique(site_ids):
            raise table.file.error("the header must give each column a name of its own")
    is_square = len(sites) == table.n_rows
    if id_column is None:
        ids = site_ids if is_square else row_numbers(table.n_rows)
    else:
        ids = unique_ids(table, id_column)
        order = locate(site_ids, ids)
        if is_square and not has_header:
            site_ids = ids
        elif is_square and np.array_equal(np.sort(order), np.arange(len(sites))):
            # Rows and columns are the same places, so each must meet itself on the diagonal.
            sites, site_ids = [sites[position] for position in order], ids

    data = table.numbers(sites, allow_inf=True)
    table.note_unused({*sites, *reserved, id_column})
    description = f"a {table.n_rows:,} x {len(sites):,} matrix of costs"
    if has_header:
        description += f" in {table.titles(sites)}"
    if id_column is not None:
        description += f"; row names from {table.titles([id_column])}"
    dataset = Dataset(
        data,
        "precomputed",
        ids,
        weights=None if weight_column is None else table.amounts(weight_column, "weight"),
        site_ids=site_ids,
        description=description,
        notes=tuple(table.notes),
    )
    return Reading(dataset, table, id_column)


def _refuse_missing_columns(table: Table, n_sites: int) -> None:
    """Separators at the ends of the rows are harmless, unless they would complete a square."""
    if n_sites < table.n_rows <= n_sites + table.n_blank_columns:
        raise table.file.error(
            f"column {len(table.names) + 1} is empty, and the matrix would be square with it; fill "
            f"it in, or if there are only {n_sites:,} sites, name them with `columns=`"
        )


def _refuse_missing_rows(table: Table, n_sites: int) -> None:
    if table.blank_lines and table.n_rows + len(table.blank_lines) == n_sites:
        raise table.file.error(
            f"the matrix would be square with {named('line', table.blank_lines)}, whose cells are "
            f"empty; fill them in, or if there are only {table.n_rows:,} points, delete them"
        )


def _is_words(table: Table, column: int) -> bool:
    """A column of remarks is no site, but one of blanks is a site whose costs are missing."""
    if table.file.kind == "npy" or table.is_numeric(column):
        return False
    return not all(map(is_missing, table.text(column)))


def _row_name_column(table: Table, free: list[int]) -> int | None:
    if len(free) < 2 or table.file.kind == "npy":
        return None
    first, last = free[0], free[-1]
    name = table.names[first]
    if not table.is_numeric(first) or (any(table.names) and not name):
        return first
    if not table.is_numeric(last) and is_unique(table.text(last)):
        return last
    if len(free) == table.n_rows + 1:
        if set(table.text(first)) == {table.names[column] for column in free[1:]}:
            return first
        # Without a header, numbers as row names put the zeros of the diagonal one to the right.
        diagonal = table.numbers(free[1:], allow_inf=True).diagonal()
        if table.n_rows > 2 and not diagonal.any():
            return first
    return first if is_id_name(name) and name[-1].isalpha() else None
