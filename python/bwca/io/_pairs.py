"""Tables with a row for each pair of places: edge lists and long tables of costs."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bwca._errors import keyword
from bwca._memory import require
from bwca.io import _axis_roles, _link_roles
from bwca.io._dataset import Dataset, Reading
from bwca.io._ids import Ids, filled_ids, match, number_ids, one_value_each
from bwca.io._names import end_rank, is_cost_name
from bwca.io._numbers import format_number, is_number
from bwca.io._options import Options
from bwca.io._squares import without_rounding
from bwca.io._table import Indices, Table
from bwca.io._wording import count, fold, quote

_MIN_CHANCE = 0.01
_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def read_edges(table: Table, options: Options) -> Reading:
    from bwca.io._network import build_graph

    allowed = ("header", "source", "target", "cost", "two_way", "one_way")
    options.allow_only(table.file, "an edge list", *allowed)
    cost, two_way, flag = options.cost, options.two_way, table.find_given(options.one_way)
    taken = {flag, None if cost in (None, _link_roles.NO_COST) else table.find(str(cost))}
    free = [column for column in table.columns if column not in taken]
    ends = _link_roles.choose_ends(table, options.source, options.target, free)
    reverses = {c: r for c in table.columns if (r := _reverse_of(table, c)) is not None}
    unfit = set(reverses.values())
    # A cost column that has a reverse column is preferred to all others.
    if made_for := [c for c in reverses if is_cost_name(table.names[c])]:
        unfit = set(table.columns).difference(made_for)
    taken = {*ends, flag, *(unfit if cost is None else ())}
    cost_column = _link_roles.choose_cost(table, cost, taken, of_links=True)
    ids, nodes = number_ids(table, np.column_stack(_end_ids(table, ends)).ravel())
    tails, heads = nodes[0::2], nodes[1::2]

    measure = "the number of links" if cost_column is None else _measure(table, cost_column)
    both: list[int] = []
    if cost_column in reverses:
        both = [cost_column, reverses[cost_column]]
        forth, back = (_open_costs(table, column) for column in both)
        measure += f", and back by {table.titles(both[1:])}"
    else:
        forth = back = np.ones(table.n_rows) if cost_column is None else _costs(table, cost_column)
        # pgRouting's costs also say which way a link is closed, whatever it is measured by.
        if closing := [c for c in made_for if "cost" in fold(table.names[c])]:
            both = [closing[0], reverses[closing[0]]]
            forth, back = (np.where(np.isinf(_open_costs(table, c)), np.inf, back) for c in both)
            measure += f", where {table.titles(both)} leave them open"
    if flag is not None:
        back = np.where(table.flags(flag), np.inf, back)
    elif two_way:
        forth = back = np.minimum(forth, back)
    elif not both:
        back = np.full(table.n_rows, np.inf)
    graph = build_graph(len(ids), np.r_[tails, heads], np.r_[heads, tails], np.r_[forth, back])

    table.note_unused({*ends, *both, cost_column, flag})
    if flag is None and (two_way or not both):
        links = count(table.n_rows, f"{'two' if two_way else 'one'}-way link")
    else:
        n_one_way = np.count_nonzero(np.isinf(forth) != np.isinf(back))
        links = f"{count(table.n_rows, 'link')} ({n_one_way:,} of them one-way)"
    description = (
        f"{count(len(ids), 'node')} and {links} between {table.titles(ends)}; "
        f"shortest paths by {measure}"
    )
    return Reading(Dataset(graph, "graph", ids, description=description, notes=tuple(table.notes)))


def _measure(table: Table, column: int) -> str:
    kind = table.storage_type(column)
    unit = f", in {_UNITS[kind.unit]}" if pa.types.is_duration(kind) else ""
    return table.titles([column]) + unit


def _end_ids(table: Table, ends: list[int]) -> list[Ids]:
    """pandas writes 1.0 for 1 throughout a column that once had a gap."""
    sides = [filled_ids(table, column) for column in ends]
    for side, other in ((0, 1), (1, 0)):
        if sides[other][0].isdecimal() and all(re.fullmatch(r"\d+\.0", c) for c in sides[side]):
            sides[side] = np.array([cell.removesuffix(".0") for cell in sides[side]], object)
    return sides


def _reverse_of(table: Table, column: int) -> int | None:
    """The column with the same cost the other way, as pgRouting's reverse_cost."""
    name = fold(table.names[column])
    words = ("reverse", "rev", "back", "backward")
    names = {*(word + name for word in words), *(name + word for word in words)}
    found = table.search(names | {"rcost"} if name == "cost" else names) if name else []
    return found[0] if len(found) == 1 else None


def _open_costs(table: Table, column: int) -> NDArray[np.float64]:
    """Beside a reverse cost, one that is negative or missing closes its direction."""
    costs = table.numbers([column], allow_inf=True, missing=np.inf)[:, 0].astype(np.float64)
    return np.where(costs < 0, np.inf, costs)


def _costs(table: Table, column: int, missing: float | None = None) -> NDArray[np.float64]:
    costs = without_rounding(table.numbers([column], allow_inf=True, missing=missing)[:, 0])
    if costs.min() < 0:
        row = int(np.argmin(costs))
        raise table.error(row, column, f"the cost {format_number(costs[row])} is negative")
    return costs.astype(np.float64)


def header_is_link(table: Table, nodes: Ids) -> bool:
    """Whether the row that passed for a header names a node, as a link between two words does."""
    ends, others = table.names[:2], table.names[2:]
    if end_rank(ends[0], "source") or not all(map(is_number, others)):
        return False
    return any(end in nodes for end in ends if end)


def refuse_pairs(table: Table) -> None:
    """A table whose rows are plainly pairs is neither points nor a matrix."""
    ends = [_link_roles.named_ends(table, end, table.columns) for end in ("source", "target")]
    if not all(ends) or _axis_roles.axes(table, table.columns):
        return
    source, target = (table.title(columns[0]) for columns in ends)
    if fold(source) not in ("u", "start", "tail", "init"):  # These may also name coordinates.
        raise table.file.error(
            f"columns {source} and {target} make each row a pair; give {keyword('point', source)} "
            f"{keyword('site', target)} for a long table of costs, "
            f"{keyword('metric', 'graph')} for an edge list, or else {keyword('columns')}"
        )


def read_costs(table: Table, options: Options, reserved: Collection[int]) -> Reading:
    both = f"{keyword('point')} and {keyword('site')}"
    if options.point is None or options.site is None:
        raise table.file.error(f"a long table of costs needs both {both}")
    options.require_precomputed(table.file, "a long table of costs")
    allowed = ("header", "point", "site", "cost", "pairs", "weight")
    options.allow_only(table.file, "a long table", *allowed)
    ends = [table.find(options.point), table.find(options.site)]
    if ends[0] == ends[1]:
        raise table.file.error(f"{both} must be different columns")
    cost_column = _link_roles.choose_cost(table, options.cost, {*ends, *reserved}, of_links=False)
    assert cost_column is not None
    costs = _costs(table, cost_column, missing=np.inf)
    (ids, points), (site_ids, sites) = (number_ids(table, side) for side in _end_ids(table, ends))

    own = match(ids.tolist(), site_ids.tolist())  # For each site, the point with its id, or -1.
    pairs = options.pairs or _kind_of_pairs(table, ends, ids, own, points, sites, costs)
    if pairs == "symmetric" or (len(ids) == len(site_ids) and (own >= 0).all()):
        # Rows and columns get one order, so that a place's cost to itself is on the diagonal.
        ids, places = number_ids(table, np.concatenate([ids, site_ids]))
        points, sites = places[points], places[len(places) - len(site_ids) + sites]
        site_ids, own = ids, np.arange(len(ids))

    shape = f"{count(len(ids), 'point')} and {count(len(site_ids), 'site')}"
    size = len(ids) * len(site_ids)
    require(9 * size, f"a matrix of {shape}", "read the table as the edge list of a graph")
    matrix = np.full((len(ids), len(site_ids)), np.inf)
    if pairs != "separate":
        matrix[own[own >= 0], own >= 0] = 0
        if n_added := int(np.count_nonzero(own >= 0)) - len(np.unique(sites[own[sites] == points])):
            table.notes.append(f"Cost 0 for {count(n_added, 'place')} without a row to itself.")
    if pairs == "symmetric":
        matrix[sites, points] = costs
        table.notes.append("A pair with one row has that cost both ways.")
    matrix[points, sites] = costs
    differs = matrix[points, sites] != costs
    if differs.any():
        row = int(np.argmax(differs))
        pair = f"{quote(ids[points[row]])} and {quote(site_ids[sites[row]])}"
        other = format_number(matrix[points[row], sites[row]])
        raise table.error(row, cost_column, f"{pair} also have a row with the cost {other}")

    weights = None
    if (weight_column := table.find_given(options.weight)) is not None:
        amounts = table.amounts(weight_column, "weight")
        weights = one_value_each(table, weight_column, amounts, points, ids)
    table.note_unused({*ends, cost_column, *reserved})
    if missing := int(np.count_nonzero(np.isinf(matrix))):
        table.notes.append(f"Taken as unreachable: {count(missing, 'pair')} without a finite cost.")
    measure = _measure(table, cost_column)
    dataset = Dataset(
        matrix,
        "precomputed",
        ids,
        weights=weights,
        site_ids=site_ids,
        description=f"{shape} from {table.titles(ends)}; costs from {measure}",
        notes=tuple(table.notes),
    )
    return Reading(dataset, table, ends[1], sites)


def _n_distinct(keys: Indices) -> int:
    """Sorting is much faster than the hashing in `np.unique`."""
    return int(np.count_nonzero(np.diff(np.sort(keys), prepend=-1)))


def _kind_of_pairs(
    table: Table,
    ends: list[int],
    ids: Ids,
    own: Indices,
    points: Indices,
    sites: Indices,
    costs: NDArray[np.float64],
) -> str:
    """Whether a point and a site with one id are one place, and whether a row holds both ways."""
    n, n_shared, is_loop = len(ids), np.count_nonzero(own >= 0), own[sites] == points
    if n_shared == 0 or (np.isfinite(costs) & (costs > 0))[is_loop].any():
        return "separate"
    n_places = n + len(own) - n_shared
    places = np.where(own >= 0, own, n + np.cumsum(own < 0) - 1)
    tails, heads = points[~is_loop], places[sites[~is_loop]]
    n_pairs = _n_distinct(tails * n_places + heads)
    n_unordered = _n_distinct(np.minimum(tails, heads) * n_places + np.maximum(tails, heads))
    if n_places > 2 and n_pairs == n_unordered == n_places * (n_places - 1) // 2:
        return "symmetric"

    choice = None
    if not is_loop.any() and all(map(is_number, ids[own[own >= 0]])):
        # Two files may both count from 1, but then some of these pairs would have a row.
        chance = (1 - n_pairs / (n * len(own) - n_shared)) ** n_shared
        if chance > _MIN_CHANCE:
            choice = "no row leads from an id to itself"
    if n_pairs == n_unordered and np.count_nonzero(np.isin(tails, own) & (heads < n)) > 2:
        choice = "no pair has a row each way"
    if choice is not None:
        raise table.file.error(
            f"{table.titles(ends)} share ids, but {choice}; give {keyword('pairs', 'symmetric')} "
            f"if they are the same places and a row holds both ways, {keyword('pairs', 'directed')}"
            f" if it holds one way, or {keyword('pairs', 'separate')} "
            "if points and sites are different places"
        )
    return "directed"
