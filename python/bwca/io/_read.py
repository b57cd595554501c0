"""The public readers, and the choice among formats."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bwca._errors import keyword
from bwca.io._arrays import ArrayTable
from bwca.io._dataset import Dataset, Reading
from bwca.io._delimited import read_table
from bwca.io._facility import (
    has_two_counts,
    looks_like_medians,
    looks_like_warehouses,
    parse_medians,
    parse_warehouses,
)
from bwca.io._file import File, PathLike, text_suffix
from bwca.io._matrix import read_condensed, read_matrix
from bwca.io._matrix_roles import first_row_names_sites
from bwca.io._options import Options
from bwca.io._orlib import looks_like_orlib, parse_orlib
from bwca.io._pairs import header_is_link, read_costs, read_edges, refuse_pairs
from bwca.io._phylip import try_phylip
from bwca.io._points import read_points
from bwca.io._table import Indices, Table
from bwca.io._tntp import looks_like_tntp, parse_tntp
from bwca.io._tsplib import looks_like_tsplib, parse_tour, parse_tsplib
from bwca.io._wording import fold

_SUFFIXES = {".tsp": "tsplib", ".atsp": "tsplib", ".tntp": "tntp", ".phylip": "phylip"}
_FOR_ROWS = ("header", "columns", "id", "weight")  # The options of points and of matrices.


def read(
    path: PathLike,
    *,
    format: str | None = None,  # noqa: A002
    metric: str | None = None,
    columns: Sequence[str | int] | None = None,
    id: str | None = None,  # noqa: A002
    weight: str | None = None,
    point: str | None = None,
    site: str | None = None,
    cost: str | None = None,
    pairs: str | None = None,
    source: str | None = None,
    target: str | None = None,
    two_way: bool = False,
    one_way: str | None = None,
    through_zones: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    crs: str | None = None,
) -> Dataset:
    """Read points, a matrix of costs or a network from a file.

    Tables may be CSV, TSV or other delimited text, workbooks, Parquet, Feather, .npy or .npz. Text
    may be gzipped. GeoJSON, GeoPackage, Shapefile and GeoParquet are tables whose geometry gives
    the points. Columns are given by name, in any letter case, or by position from 1.

    Parameters
    ----------
    path : str or path
        A local file.
    format : {"table", "tsplib", "tntp", "orlib", "phylip"}, optional
        The kind of file. By default its name and contents decide.
    metric : str, optional
        "precomputed" reads a table as a matrix, and "graph" as an edge list. Any other metric reads
        it as points. The default is "euclidean", or "haversine" for a geometry. For TSPLIB
        coordinates, "precomputed" gives the matrix under the file's own rounding rule.
    columns : list, optional
        The coordinates, or the columns of a matrix. "first:last" is a range. The default is the
        columns that are named like axes, or a column of lists, or all columns of numbers if none
        could be something else.
    id, weight : str, optional
        The column of ids, and the column of weights.
    point, site : str, optional
        The two columns of ids in a long table, which has a row for each pair. Pairs that it lacks
        are unreachable.
    cost : str, optional
        The column of costs in a long table or an edge list. With "none", every link costs 1.
    pairs : {"separate", "directed", "symmetric"}, optional
        How to read a long table that is ambiguous. "separate" means that points and sites are
        different places, "directed" that one id is one place, and "symmetric" that each row also
        holds in reverse.
    source, target : str, optional
        The columns of an edge list at which a link starts and ends.
    two_way : bool, default=False
        Every link runs both ways. By default links are one-way.
    one_way : str, optional
        A column that marks the one-way links. The others then run both ways.
    through_zones : bool, default=False
        Let paths pass through the zones of a TNTP network, which that format forbids.
    header : bool, optional
        Whether the first row of a text table holds names. By default this is detected.
    decimal, encoding : str, optional
        The decimal mark and the encoding of a text table, if the file does not show them.
    sheet : str, optional
        The sheet of a workbook, the array of an .npz file, the layer of a GIS file, or the problem
        of an OR-Library list, if there are several.
    crs : str, optional
        The reference system, such as "EPSG:25832", of columns x and y or of a geometry that states
        none.

    Returns
    -------
    Dataset
        The data, with its metric, ids and weights.

    Raises
    ------
    ReadError
        If the file is broken or ambiguous.
    """
    arguments = locals() | {"two_way": bool(two_way), "through_zones": bool(through_zones)}
    return load(Path(path), Options.among(arguments)).dataset


def read_tsplib(path: PathLike, *, metric: str | None = None) -> Dataset:
    """Read a TSPLIB .tsp or .atsp file as a `Dataset`.

    Parameters
    ----------
    path : str or path
        A local file.
    metric : str, optional
        "precomputed" gives the matrix under the file's own rounding rule, which published tour
        lengths assume.
    """
    return read(path, format="tsplib", metric=metric)


def read_tntp(path: PathLike, *, through_zones: bool = False) -> Dataset:
    """Read a TNTP road network as a `Dataset`, with free-flow times as the costs.

    Parameters
    ----------
    path : str or path
        A local file.
    through_zones : bool, default=False
        Let paths pass through the zones, which the format forbids.
    """
    return read(path, format="tntp", through_zones=through_zones)


def read_orlib(path: PathLike, *, problem: int | None = None, metric: str | None = None) -> Dataset:
    """Read an OR-Library p-median, warehouse location or capacitated p-median file as a `Dataset`.

    Parameters
    ----------
    path : str or path
        A local file.
    problem : int, optional
        Which problem to read from a capacitated p-median file, which lists several.
    metric : str, optional
        For such a file, "precomputed" rounds the distances down, as the published values assume.
    """
    return read(
        path, format="orlib", metric=metric, sheet=None if problem is None else str(problem)
    )


def read_tour(path: PathLike) -> Indices:
    """Read the first tour of a TSPLIB .tour file, as an array of row numbers from 0.

    Parameters
    ----------
    path : str or path
        A local file.
    """
    return parse_tour(File(Path(path)))


def load(
    path: Path, options: Options, reserved: Sequence[str] = (), optional: Sequence[str] = ()
) -> Reading:
    """As `read`, with the table.

    `reserved` names columns that the caller has its own use for, and `optional` more such that the
    table need not have.
    """
    file = File(
        path, options.encoding, options.sheet, options.decimal, options.crs, may_list_problems=True
    )
    kind = options.format or _detect_format(file, options)
    if kind == "orlib" and file.kind == "text" and looks_like_medians(file):
        options.allow_only(file, "an OR-Library problem")
        return Reading(parse_medians(file, options.metric))
    if file.kind == "text":
        file.refuse_sheet()
    if kind == "table" and file.kind != "sparse":
        return _load_table(file, options, reserved, optional)
    if kind == "tsplib":
        options.allow_only(file, "a TSPLIB file")
        return Reading(parse_tsplib(file, options.metric))
    if kind == "phylip":
        options.allow_only(file, "a PHYLIP matrix")
        options.require_precomputed(file, "a PHYLIP matrix")
        if (matrix := try_phylip(file)) is None:
            cause = "a PHYLIP matrix has a count, then a square or a triangle with row names"
            raise file.error(cause)
        return Reading(matrix)
    if file.kind == "sparse":
        from bwca.io._network import read_sparse

        return Reading(read_sparse(file, options))
    if kind == "orlib" and has_two_counts(file):
        options.allow_only(file, "an OR-Library problem")
        options.require_precomputed(file, "an OR-Library warehouse problem")
        return Reading(parse_warehouses(file))
    if options.metric not in (None, "graph"):
        raise file.error(
            f"this is a network, so its {keyword('metric')} is graph, not {options.metric}"
        )
    if kind == "tntp":
        options.allow_only(file, "a TNTP network", "through_zones")
        return Reading(parse_tntp(file, options.through_zones))
    options.allow_only(file, "an OR-Library graph")
    return Reading(parse_orlib(file))


def _detect_format(file: File, options: Options) -> str:
    if file.kind != "text" or file.is_for_gdal:
        return "table"
    suffix = text_suffix(file.path)
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if looks_like_tntp(file):
        return "tntp"
    if looks_like_tsplib(file):
        return "tsplib"
    if options.columns is None and (looks_like_medians(file) or looks_like_warehouses(file)):
        return "orlib"
    may_be_graph = options.metric in (None, "graph") and options.columns is None
    return "orlib" if may_be_graph and looks_like_orlib(file) else "table"


def _read_table(file: File, options: Options, expected: list[str]) -> Table:
    read = partial(read_table, file, expected=expected)
    if options.header is not None or options.metric != "precomputed" or options.point is not None:
        return read(header=options.header)
    with warnings.catch_warnings():  # Whether row 1 is a header is decided below.
        warnings.filterwarnings("ignore", ".* was read as data")
        table = read()
    return read(header=True) if first_row_names_sites(table) else table


def _load_table(
    file: File, options: Options, reserved: Sequence[str], optional: Sequence[str]
) -> Reading:
    # With no columns named, the text may be a PHYLIP matrix or a ragged triangle.
    is_bare = file.kind == "text" and replace(options, encoding=None, metric=None) == Options()
    may_be_matrix = is_bare and not file.is_for_gdal and options.metric in (None, "precomputed")
    if may_be_matrix and (matrix := try_phylip(file, is_matrix=options.metric is not None)):
        return Reading(matrix)
    names = [options.id, options.weight, options.point, options.site, options.cost]
    names += [options.source, options.target, options.one_way, *reserved]
    expected = [str(name) for name in [*names, *(options.column_names or ())] if name]
    table = _read_table(file, options, expected)

    if options.metric == "graph":
        reading = read_edges(table, options)
        is_guess = options.header is None and set(expected).isdisjoint(table.names)
        if is_guess and header_is_link(table, reading.dataset.ids):
            return _load_table(file, replace(options, header=False), reserved, optional)
        return reading
    taken = {table.find(name) for name in (options.weight, *reserved) if name is not None}
    taken.update(table.search(set(map(fold, optional))))
    if options.point is not None or options.site is not None:
        return read_costs(table, options, taken)
    is_matrix = options.metric == "precomputed"
    if is_matrix and isinstance(table, ArrayTable) and table.is_flat:
        return Reading(read_condensed(table, options))
    points = f"a table of points; an edge list needs the {keyword('metric')} graph"
    allowed = _FOR_ROWS if is_matrix else (*_FOR_ROWS, "crs")
    options.allow_only(file, "a matrix" if is_matrix else points, *allowed)
    if options.columns is None and table.geometry is None:
        refuse_pairs(table)
    return (read_matrix if is_matrix else read_points)(table, options, taken)
