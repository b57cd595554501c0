"""The rule for roles, applied to the weights and the labels in a side file."""

from collections.abc import Collection

from bwca._errors import keyword
from bwca.io._names import Role, is_cost_name, is_weight_name
from bwca.io._roles import AXES, IDS, is_measure, role
from bwca.io._table import Table
from bwca.io._wording import fold


def amount_columns(table: Table, free: Collection[int]) -> list[int]:
    """The columns that could be weights."""
    possible = [c for c in free if role(table, c) not in (*IDS, *AXES, Role.DATE)]
    return [c for c in possible if role(table, c) is Role.WEIGHT or table.is_numeric(c)]


def choose_amount(table: Table, key: int, possible: list[int], flag: str, file_name: str) -> int:
    """Of a side file's possible columns of weights, the only one, or the one named as the flag."""
    named = [c for c in possible if fold(table.names[c]) == fold(flag)]
    is_log = not table.is_distinct(key)  # A log has a row for each event, and other numbers.
    if len(named or possible) == 1:
        (column,) = named or possible
        name = table.names[column]
        if named or is_weight_name(name):
            return column
        is_plain = len(table.columns) == 2 and fold(name) in ("", "value")
        is_other = is_log or role(table, column) is not None or is_cost_name(name)
        if not is_other and (is_plain or is_measure(table, column, [key])):
            return column
    choices = possible or [column for column in table.columns if column != key]
    if not choices:
        raise table.file.error("it has ids, but no column of weights")
    # ArcGIS adds a Join_Count to any spatial join.
    names = table.names
    likely = max(choices, key=lambda c: (is_weight_name(names[c]), fold(names[c]) != "joincount"))
    doubt = f"say which of {table.titles(choices)} to use"
    if len(choices) == 1:
        doubt = f"{table.titles(choices)} may hold no weights; name the column that does"
    name, own = flag.removeprefix("--"), f"{file_name}:{table.title(key)}"
    advice = keyword(name, f"{file_name}:{table.title(likely)}")
    if is_log:
        advice += f"; to count the rows instead, give {keyword(name, own)} {keyword('key', own)}"
    raise table.file.error(f"{doubt}, as with {advice}")


def choose_label(table: Table, key: int, file_name: str, asked: int | None) -> int:
    """Of a side file, the only column beside its key and counters, or the only one named so."""
    others = [column for column in table.columns if column != key]
    possible = [column for column in others if role(table, column) is not Role.COUNTER]
    named = [column for column in possible if role(table, column) is Role.LABEL]
    if asked is not None or len(named or possible) == 1:
        return (named or possible)[0] if asked is None else asked
    advice = keyword("labels", f"{file_name}:{table.title((named or others)[-1])}")
    raise table.file.error(f"say which of {table.titles(others)} to use, as with {advice}")
