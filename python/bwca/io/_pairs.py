"""Tables with a row for each pair of places: edge lists and long tables of costs."""

from collections.abc import Collection

import numpy as np

from bwca._memory import require
from bwca.io._dataset import Dataset, Reading
from bwca.io._ids import Ids, filled_ids, number_ids, one_value_each
from bwca.io._numbers import format_number, is_number
from bwca.io._table import Table
from bwca.io._wording import count, fold, quote

_SOURCES = ("from", "source", "src", "origin", "start", "tail", "u", "init")
_TARGETS = ("to", "target", "dst", "dest", "destination", "end", "head", "v", "term")


def read_edges(
    table: Table,
    source: str | None,
    target: str | None,
    cost: str | None,
    two_way: bool,
    one_way: str | None,
) -> Reading:
    from bwca.io._network import build_graph

    flag = None if one_way is None else table.find(one_way)
    taken = {flag, None if cost is None else table.find(cost)}
    ends = _end_columns(table, source, target, taken)
    cost_column = None
    if cost is not None or set(table.columns) - {*ends, flag}:
        cost_column = _cost_column(table, cost, {*ends, flag})
    if cost_column is None:
        costs = np.ones(table.n_rows)
    else:
        costs = table.amounts(cost_column, "cost", allow_inf=True)
    ids, nodes = number_ids(table, np.column_stack([filled_ids(table, c) for c in ends]).ravel())
    tails, heads = nodes[0::2], nodes[1::2]

    back = np.full(table.n_rows, two_way) if flag is None else ~table.flags(flag)
    tails, heads = np.append(tails, heads[back]), np.append(heads, tails[back])
    graph = build_graph(len(ids), tails, heads, np.append(costs, costs[back]))

    table.note_unused({*ends, cost_column, flag})
    ways = "two-way" if two_way else "one-way"
    links = count(table.n_rows, f"{ways} link" if flag is None else "link")
    if flag is not None:
        links += f" ({np.count_nonzero(~back):,} of them one-way)"
    measure = "the number of links" if cost_column is None else table.titles([cost_column])
    description = (
        f"{count(len(ids), 'node')} and {links} between {table.titles(ends)}; "
        f"shortest paths by {measure}"
    )
    return Reading(Dataset(graph, "graph", ids, description=description, notes=tuple(table.notes)))


def header_is_link(table: Table, nodes: Ids) -> bool:
    """Whether the row that passed for a header names a node, as a link between two words does."""
    ends, others = table.names[:2], table.names[2:]
    if fold(ends[0]) in _SOURCES or not all(map(is_number, others)):
        return False
    return any(end in nodes for end in ends if end)


def read_costs(
    table: Table,
    point: str,
    site: str,
    cost: str | None,
    weight_column: int | None,
    reserved: Collection[int],
) -> Reading:
    point_column, site_column = table.find(point), table.find(site)
    if point_column == site_column:
        raise table.file.error("`point=` and `site=` must be different columns")
    cost_column = _cost_column(table, cost, {point_column, site_column, *reserved})
    costs = table.amounts(cost_column, "cost", allow_inf=True)
    ids, points = number_ids(table, filled_ids(table, point_column))
    site_ids, sites = number_ids(table, filled_ids(table, site_column))

    shape = f"{count(len(ids), 'point')} and {count(len(site_ids), 'site')}"
    size = len(ids) * len(site_ids)
    require(9 * size, f"a matrix of {shape}", "read the table as the edge list of a graph")
    matrix = np.full((len(ids), len(site_ids)), np.inf)
    matrix[points, sites] = costs
    differs = matrix[points, sites] != costs
    if differs.any():
        row = int(np.argmax(differs))
        pair = f"{quote(ids[points[row]])} and {quote(site_ids[sites[row]])}"
        other = format_number(matrix[points[row], sites[row]])
        raise table.error(row, cost_column, f"{pair} also have a row with the cost {other}")

    weights = None
    if weight_column is not None:
        amounts = table.amounts(weight_column, "weight")
        weights = one_value_each(table, weight_column, amounts, points, ids)
    table.note_unused({point_column, site_column, cost_column, *reserved})
    if missing := int(np.count_nonzero(np.isinf(matrix))):
        table.notes.append(f"Taken as unreachable: {count(missing, 'pair')} without a finite cost.")
    description = (
        f"{shape} from {table.titles([point_column, site_column])}; "
        f"costs from {table.titles([cost_column])}"
    )
    dataset = Dataset(
        matrix,
        "precomputed",
        ids,
        weights=weights,
        site_ids=site_ids,
        description=description,
        notes=tuple(table.notes),
    )
    return Reading(dataset, table, site_column, sites)


def _end_columns(
    table: Table, source: str | None, target: str | None, taken: Collection[int | None]
) -> list[int]:
    def matches(name: str | None, words: tuple[str, ...]) -> list[int]:
        if name is not None:
            return [table.find(name)]
        names = {word + ending for word in words for ending in ("", "id", "node", "nodeid")}
        return [column for column in table.search(names) if column not in taken]

    sources, targets = matches(source, _SOURCES), matches(target, _TARGETS)
    if len(sources) == len(targets) == 1 and sources != targets:
        return sources + targets
    free = [column for column in table.columns if column not in taken]
    is_plain = len(free) == 2 or (len(free) == 3 and table.is_numeric(free[2]))
    if is_plain and not sources and not targets:
        return free[:2]
    raise table.file.error(
        "name the two ends of a link with `source=` and `target=`; "
        f"it has {table.titles(table.columns)}"
    )


def _cost_column(table: Table, name: str | None, taken: Collection[int | None]) -> int:
    if name is not None:
        column = table.find(name)
        if column in taken:
            raise table.file.error(f"{table.titles([column])} cannot be the cost as well")
        return column
    free = [column for column in table.columns if column not in taken]
    named = [column for column in table.search(("cost",)) if column in free]
    found = named or (free if len(free) == 1 else list(filter(table.is_numeric, free)))
    if len(found) != 1:
        choices = table.titles(found or table.columns)
        raise table.file.error(f"name the column of costs with `cost=`; it has {choices}")
    return found[0]
