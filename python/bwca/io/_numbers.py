"""Numbers as people write them: decimal commas, grouped thousands, typeset minus signs."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_MISSING = frozenset(["", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"])
_OTHER_MARK = {".": ",", ",": "."}
_SPELLING = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)([1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+|\d*)"
        rf"(\{mark}\d*)?([eE][+-]?\d+)?|[+-]?(?i:inf|infinity)"
    )
    for mark, other in _OTHER_MARK.items()
}
_TO_PLAIN = {
    mark: str.maketrans(mark, ".", f"{other} '\u2019") for mark, other in _OTHER_MARK.items()
}
_SWAP = bytes.maketrans(b".,", b",.")
_PADDED_ID = re.compile(r"0\d")
_WITH_UNIT = re.compile(r"[^\w\s]{0,2} ?\d[\d.,' ]*[^\d]{0,5}")


def parse(cell: str, decimal: str) -> float:
    """The cell's value under the given decimal mark, or NaN."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u221e", "inf")
    if not _SPELLING[decimal].fullmatch(cell):
        return math.nan
    return float(cell.translate(_TO_PLAIN[decimal]))


def parse_all(cells: Collection[str], decimal: str) -> NDArray[np.float64]:
    joined = ";".join(cells)
    if re.fullmatch(rf"[-+eE0-9;\{decimal}]*", joined) and joined.count(";") == len(cells) - 1:
        with suppress(ValueError):  # The usual case, without a loop in Python.
            return np.array(joined.replace(",", ".").split(";"), np.float64)
    return np.fromiter((parse(cell, decimal) for cell in cells), np.float64)


def swap_marks(text: str) -> str:
    """Exchange points and commas, so that a parser of decimal points reads decimal commas."""
    return text.encode().translate(_SWAP).decode()


def is_number(cell: str) -> bool:
    return any(not math.isnan(parse(cell, mark)) for mark in _SPELLING)


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether the cells are meant as numbers, even if some are dirty or carry a unit."""
    votes = [
        is_number(cell) or bool(_WITH_UNIT.fullmatch(cell))
        for cell in cells
        if not is_missing(cell)
    ]
    return bool(votes) and 2 * sum(votes) >= len(votes)


def evident_decimals(cells: Iterable[str]) -> str:
    """Each decimal mark that is the only one under which some cell is a number."""
    marks = set()
    for cell in cells:
        readable = [mark for mark in _SPELLING if not math.isnan(parse(cell, mark))]
        if len(readable) == 1 and not _PADDED_ID.match(cell):
            marks.add(readable[0])
    return "".join(sorted(marks))


def format_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
