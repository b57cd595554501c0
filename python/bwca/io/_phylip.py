"""PHYLIP distance matrices, and triangles in the same style: rows of unequal length, no header."""

import re

import numpy as np

from bwca._memory import require
from bwca.io._dataset import Dataset
from bwca.io._file import File
from bwca.io._ids import is_unique, row_numbers
from bwca.io._numbers import is_number, parse_all
from bwca.io._squares import without_rounding

_FIRST_LINES = re.compile(rb"\s*(.+)\n\s*(.+)\n\s*(.+)\n")
_NAME_WIDTH = 10
_SHAPES = ("square", "lower", "upper", "strictly lower", "strictly upper")


def try_phylip(file: File, is_matrix: bool = True) -> Dataset | None:
    """The matrix, or None if the text has another layout.

    `is_matrix` says that the user asked for a matrix. If not, the file must start with the number
    of places and have a zero diagonal.
    """
    if (start := _FIRST_LINES.match(file.data)) is None:
        return None
    top = [line.decode() for line in start.groups()]
    separator = next((mark for mark in ";," if mark in "".join(top)), None)
    rows = [_cells(line, separator) for line in top]
    is_ragged = separator is None or len({line.count(separator) for line in top}) == 3
    has_names = all(row and not is_number(row[0]) for row in rows)
    is_counted = top[0].strip().isdecimal() and max(map(len, rows)) > 1
    is_triangle = set(np.diff(list(map(len, rows)))) in ({1}, {-1}) and (is_ragged or has_names)
    if not is_counted and not (is_triangle and is_matrix):
        return None
    lines = list(filter(str.strip, file.text.split("\n")))
    found = _with_count(file, int(lines[0]), lines[1:], separator) if is_counted else None
    if not is_matrix:
        return None if found is None or found.data.diagonal().any() else found
    if found is None and is_triangle:
        found = _without_count(file, [_cells(line, separator) for line in lines], has_names)
    return found


def _cells(line: str, separator: str | None) -> list[str]:
    cells = (line.replace(",", ".") if separator == ";" else line).split(separator)
    return list(filter(None, (cell.strip(' \t"') for cell in cells)))


def _with_count(file: File, n: int, lines: list[str], separator: str | None) -> Dataset | None:
    if len(lines) > n and separator is None:  # A row goes on in lines that start with a distance.
        starts = [i for i, line in enumerate(lines) if not re.match(r"\s+[\d.]|\d*\.\d", line)]
        lines = [" ".join(lines[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=False)]
    rows = [_cells(line, separator) for line in lines]
    if len(rows) == n - 1 > 1:
        return _strict_without_names(file, rows)
    if len(rows) != n or n < 2:
        return None
    # The strict form gives a name ten letters, and needs no space after them.
    cut = [[line[:_NAME_WIDTH].strip(), *line[_NAME_WIDTH:].split()] for line in lines]
    return _first_fit(file, _SHAPES, rows, cut)


def _without_count(file: File, rows: list[list[str]], has_names: bool) -> Dataset | None:
    found = _first_fit(file, _SHAPES[1:] if has_names else _SHAPES[1:3], rows)
    if found is not None or has_names:
        return found
    if [row[:1] for row in rows] == [[str(number)] for number in row_numbers(len(rows))]:
        raise file.error(
            "the first column counts up, and may hold names or distances; "
            "put the number of places on a line above the triangle"
        )
    return _strict_without_names(file, rows)


def _strict_without_names(file: File, rows: list[list[str]]) -> Dataset | None:
    """A triangle without its diagonal has no cells for the first or the last place."""
    return _read_as(file, [[], *rows], _SHAPES[3]) or _read_as(file, [*rows, []], _SHAPES[4])


def _first_fit(file: File, shapes: tuple[str, ...], *splits: list[list[str]]) -> Dataset | None:
    readings = (_read_as(file, rows, shape) for shape in shapes for rows in splits)
    return next(filter(None, readings), None)


def _is_name(words: list[str]) -> bool:
    """A name may end in a whole number, as "Sample 1" does. Other numbers are distances."""
    numbers = list(filter(is_number, words))
    return len(words) < 2 or not numbers or (numbers == words[-1:] and numbers[0].isdecimal())


def _read_as(file: File, rows: list[list[str]], shape: str) -> Dataset | None:
    n, skip = len(rows), int(shape.startswith("strictly"))
    starts = np.arange(n) + skip if shape.endswith("upper") else np.zeros(n, int)
    ends = np.arange(n) + 1 - skip if shape.endswith("lower") else np.full(n, n)
    n_words = np.array(list(map(len, rows))) - (ends - starts)
    if n_words.min() < 0 or n_words.min() == 0 < n_words.max():
        return None
    require(16 * n * n, f"the matrix of {file.path}", "use fewer places")
    matrix, names = np.zeros((n, n)), np.empty(n, object)
    for i, cells in enumerate(rows):
        words = cells[: n_words[i]]
        names[i] = " ".join(words)
        matrix[i, starts[i] : ends[i]] = parse_all(cells[n_words[i] :], ".")
        is_diagonal_wrong = shape != "square" and matrix[i, i] != 0
        if not _is_name(words) or np.isnan(matrix[i]).any() or is_diagonal_wrong:
            return None
    if n_words.any() and not is_unique(names):
        raise file.error("each row must have a name of its own")
    ids = names if n_words.any() else row_numbers(n)
    costs = without_rounding(matrix if shape == "square" else matrix + matrix.T)
    origin = "" if shape == "square" else " from a triangle"
    description = f"a {n:,} x {n:,} matrix of costs{origin}"
    return Dataset(costs, "precomputed", ids, site_ids=ids, description=description)
