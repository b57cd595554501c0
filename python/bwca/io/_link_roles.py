"""The rule for roles, applied to the ends and the cost of a link or a pair."""

import re
from collections.abc import Collection, Sequence

from bwca._errors import keyword
from bwca.io._axis_roles import stated_axes
from bwca.io._names import Role, end_rank, is_cost_name, is_link_id_name
from bwca.io._numbers import is_missing
from bwca.io._roles import AXES, IDS, is_measure, is_run, role, text_starts, whole_numbers
from bwca.io._table import Table
from bwca.io._wording import fold

NO_COST = "none"

_LINKS_COMPARED = 10_000
# A cost as text: 00:05:00, 5 km, PT5M, or NetworkX's attributes.
_WRITTEN_COST = re.compile(r"\d+:\d\d|[\d.,]+ ?(k?m|mi|min|s|sec|h|days?)\b|PT\d|\{.*\d")


def named_ends(table: Table, end: str, free: Collection[int]) -> list[int]:
    """The columns that are most plainly named as the "source" or the "target" of a link."""
    ranks = {column: end_rank(table.names[column], end) for column in free}
    return [column for column, rank in ranks.items() if 0 < rank == max(ranks.values())]


def choose_ends(
    table: Table, source: str | None, target: str | None, free: Sequence[int]
) -> list[int]:
    sources = named_ends(table, "source", free) if source is None else [table.find(source)]
    targets = named_ends(table, "target", free) if target is None else [table.find(target)]
    if len(sources) == len(targets) == 1 and sources != targets:
        return sources + targets

    def may_be_end(column: int) -> bool:
        name, kind = table.names[column], role(table, column)
        return kind in (None, Role.X, Role.Y) or (kind is Role.ID and not is_link_id_name(name))

    rest = list(filter(may_be_end, free))
    if not sources and not targets and len(rest) in (2, 3):
        likely = rest if len(rest) == 2 else _likely_ends(table, rest)
        # A third column can only be the cost, if the table has no other.
        has_cost = any(role(table, column) is Role.COST for column in table.columns)
        is_plain = len(rest) == 2 or (table.is_numeric(rest[2]) and not has_cost)
        if likely == rest[:2] and is_plain:
            return likely
        rest = likely
    first = [*sources, *(c for c in rest if c not in targets), 0][0]
    second = [*(c for c in [*targets, *rest, *table.columns] if c != first), 0][0]
    raise table.file.error(
        f"name the two ends of a link, as with {keyword('source', table.title(first))} "
        f"{keyword('target', table.title(second))}; it has {table.titles(table.columns)}"
    )


def _likely_ends(table: Table, columns: list[int]) -> list[int]:
    """Of three columns the first two, unless another two have nodes in common and those do not."""
    first, second, third = columns
    cells = [table.text(column)[:_LINKS_COMPARED] for column in columns]
    a, b, c = map(set, cells)

    def links_to_third(end: int) -> bool:  # Around one hub, the first two share no node either.
        is_shared = 2 * len((a, b)[end] & c) >= len(c) and not (cells[end] == cells[2]).any()
        return is_shared and len(a) > 1 and a.isdisjoint(b)

    if links_to_third(0):
        return [first, third]
    values = whole_numbers(table, first)
    # A tree may be listed as each node with its parent, so its first column counts too.
    is_connected = 2 * len(a & b) >= len(b) and not (cells[0] == cells[1]).any()
    is_counter = values is not None and len(values) > 1 and is_run(values) and not is_connected
    if (is_counter and not b.isdisjoint(c)) or links_to_third(1):
        return [second, third]
    return [first, second]


def choose_cost(
    table: Table, name: str | None, taken: Collection[int | None], of_links: bool
) -> int | None:
    """The column of costs. Links need none."""
    if name is not None:
        if of_links and name == NO_COST and not table.search((NO_COST,)):
            return None
        column = table.find(name)
        if column in taken:
            raise table.file.error(f"{table.titles([column])} cannot be the cost as well")
        return column
    free = [column for column in table.columns if column not in taken]
    for plain in ("cost", "totalcost", "aggcost"):
        if len(named := [c for c in table.search((plain,)) if c in free]) == 1:
            return named[0]

    def is_named_so(column: int) -> bool:  # To NetworkX, the cost of a link is its weight.
        is_weight = of_links and fold(table.names[column]) in ("weight", "w")
        return is_weight or is_cost_name(table.names[column])

    places = {column for pair in stated_axes(table, free) for column in pair.columns}
    others = places.union(table.partition_columns)

    def may_be_cost(column: int) -> bool:
        kind = role(table, column)
        is_free = is_named_so(column) or not (column in others or kind in IDS)
        return kind is Role.COST or (is_free and _holds_amounts(table, column))

    amounts = list(filter(may_be_cost, free))
    possible = [c for c in amounts if is_named_so(c) or role(table, c) in (None, *AXES)]
    if len(possible) == 1 and (is_named_so(possible[0]) or is_measure(table, possible[0], taken)):
        return possible[0]
    if of_links and not amounts:
        return None
    choices = possible or amounts or free or list(table.columns)
    # ArcGIS adds a Shape_Length to any line, even one that it has not drawn.
    likely = table.title(
        min(choices, key=lambda c: ("shape" in fold(table.names[c]), not is_named_so(c)))
    )
    otherwise = ""
    if of_links and len(possible) < 2:
        otherwise = f", or count links with {keyword('cost', NO_COST)}"
    raise table.file.error(
        f"name the column of costs with {keyword('cost')}; it has {table.titles(choices)}, "
        f"so perhaps {keyword('cost', likely)}{otherwise}"
    )


def _holds_amounts(table: Table, column: int) -> bool:
    if table.is_nested(column):
        return False
    if table.is_numeric(column) or text_starts(table, column, _WRITTEN_COST):
        return True
    return all(map(is_missing, table.text(column)))
