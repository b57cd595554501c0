"""Small pieces of the sentences in notes and errors."""

import re
from collections.abc import Collection
from itertools import islice

_LONGEST_QUOTE = 40


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Collection[object], limit: int = 8) -> str:
    """The items as "a, b and c", cut short after `limit` of them."""
    words = [str(item) for item in islice(items, limit)]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def named(noun: str, items: Collection[object], limit: int = 8) -> str:
    """The items after their noun, as "node 7" or "nodes 7 and 9"."""
    return f"{noun}{'' if len(items) == 1 else 's'} {listing(items, limit)}"


def quote(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def fold(name: str) -> str:
    """A column name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())
