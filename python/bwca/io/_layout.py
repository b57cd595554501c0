"""Where the table is in a text file: its separator, its header and its first row."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from statistics import median_low

from bwca.io._file import EmptyTableError, File
from bwca.io._ids import is_id_name
from bwca.io._numbers import evident_decimals, is_missing, is_number, mostly_numbers
from bwca.io._wording import fold

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.

SPACES = " "
# A comma is the likeliest of these to occur inside cells, so the others win a tie with it.
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
_SAMPLE_ROWS = 60
_TITLE_ROWS = 4
_SAMPLE_COLUMNS = 50


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]
    first_line: int
    n_title_lines: int
    last_line_above: int  # That of the header or the last title, or 0.
    decimals: str
    first_row: list[str]


def lines_of(text: str) -> Iterator[str]:
    """The lines one by one, without a copy of the whole text."""
    return (match.group() for match in re.finditer(r".*\n|.+", text))


def split_rows(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank."""
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    for record in reader:
        cells = list(map(str.strip, record))
        if any(cells):
            yield line, cells
        line = first_line + reader.line_num


def find_layout(
    file: File, header: bool | None, expected: Collection[str], is_id: Callable[[str], bool] | None
) -> Layout:
    """Judge the layout from the first rows.

    `expected` holds column names that the caller will ask for. A file that may be a bare list of
    ids comes with `is_id`, which tells its first id from a header.
    """
    delimiter, rows = _choose_delimiter(file, may_be_list=is_id is not None)
    width = _usual_width(rows)
    top = _first_table_row([cells for _, cells in rows], width)
    # In a narrow table a title fills its row, so only the header's own names set it apart.
    for row, (_, cells) in enumerate(rows[top : top + _TITLE_ROWS], top):
        if _names_columns(cells, expected, is_id) and (row == top or _is_words(cells)):
            top, header = row, header is not False
            break
        if header is not None or not _is_words(cells) or (is_id and is_id(cells[0])):
            break
    (line, first), below = rows[top], [cells for _, cells in rows[top + 1 :]]
    if header is None:
        header = _is_header(first, below, is_id)
        if header and _could_be_data(first, below):
            _warn(f"line {line} of {file.path} was read as a header; if not, give `header=False`")
        elif not header and _counts_from_zero(first) and len(first) > 3:
            _warn(f"line {line} of {file.path} was read as data; if not, give `header=True`")
    names = [""] * width
    if header:
        if not below:
            raise EmptyTableError(f"{file.path}: the table has a header but no rows of data")
        if len(first) < width and any(any(cells[len(first) :]) for cells in below):
            cause = f"the header has {len(first)} cells, but the rows below it have {width}"
            raise file.error(cause, line)
        names = [first[0].removeprefix("# "), *first[1:], *names[len(first) :]]
    data = rows[top + header :]
    decimals = evident_decimals(cell for _, cells in data for cell in cells[:_SAMPLE_COLUMNS])
    above = rows[top + header - 1][0] if top + header else 0
    return Layout(delimiter, names, data[0][0], top, above, decimals, data[0][1])


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _choose_delimiter(file: File, may_be_list: bool) -> tuple[str, list[Row]]:
    samples = {}
    for delimiter in _DELIMITERS:
        # With the wrong delimiter, a long line is one cell that is too large for the csv module.
        with suppress(csv.Error):
            rows = list(islice(split_rows(lines_of(file.text), delimiter), _SAMPLE_ROWS))
            if rows:
                samples[delimiter] = rows
    # An id such as "Store 1" is one cell.
    if may_be_list and SPACES in samples and not all(map(is_number, samples[SPACES][-1][1])):
        del samples[SPACES]
    if "," not in samples and not any(_usual_width(rows) > 1 for rows in samples.values()):
        raise file.error("no table was found; a quote may be left open")

    def regularity(delimiter: str) -> float:
        widths = [len(cells) for _, cells in samples[delimiter]]
        width = _usual_width(samples[delimiter])
        if width == 1:
            return 0.1 if delimiter == "," else 0.0
        widths = widths[widths.index(width) :]
        # Cells with spaces are common, so spaces separate only where nothing else comes close.
        return widths.count(width) / len(widths) - (0.02 if delimiter == SPACES else 0.0)

    delimiter = max(samples, key=regularity)
    return delimiter, samples[delimiter]


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; on a tie, that of the later rows, which are not titles."""
    return Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]


def _first_table_row(rows: list[list[str]], width: int) -> int:
    """How many rows of titles and comments stand above the table."""

    def filled(cells: list[str]) -> int:  # The corner of a header may be blank.
        return sum(map(bool, cells[1:]))

    def is_caption(cells: list[str]) -> bool:
        if cells[0].startswith("#") and len(cells) != width:
            return True
        return usual > 0 and filled(cells) == 0 and not is_number(cells[0])

    usual = median_low(filled(cells) for cells in rows if len(cells) == width)
    top = next(
        row
        for row, cells in enumerate(rows)
        if filled(cells) >= usual and (len(cells) == width or not is_caption(cells))
    )
    while top + 2 < len(rows) and rows[top][0].startswith("#") and _is_words(rows[top + 1]):
        top += 1
    if not _is_words(rows[top]):
        # No header marks the start, so a row above with a gap in it is data or a header.
        while top > 0 and not is_caption(rows[top - 1]):
            top -= 1
    return top


def _is_words(cells: list[str]) -> bool:
    return not any(map(is_number, cells))


def _counts_from_zero(cells: list[str]) -> bool:
    return cells == [str(position) for position in range(len(cells))]


def _could_be_data(header: list[str], below: list[list[str]]) -> bool:
    if _is_words(header) or _counts_from_zero(header):
        return False
    if header[0]:
        return True
    # Beside a blank corner, numbers are surely names if they count up, or name the rows too.
    names = [name for name in header if name]
    counts_up = _counts_from_zero(names) or _counts_from_zero(["0", *names])
    return not counts_up and not {cells[0] for cells in below} <= set(names)


def _names_columns(
    cells: list[str], expected: Collection[str], is_id: Callable[[str], bool] | None
) -> bool:
    """Whether the row has a name that the caller asks for, or starts with a name such as "id"."""
    wanted = {fold(name) for name in expected if not is_number(name)} - {""}
    if not wanted.isdisjoint(map(fold, cells)):
        return True
    return is_id_name(cells[0]) and not (is_id and is_id(cells[0]))


def _is_header(
    first: list[str], below: list[list[str]], is_id: Callable[[str], bool] | None
) -> bool:
    if is_id is not None and not is_number(first[0]) and is_id(first[0]):
        return False
    numeric = [
        column
        for column in range(min(len(first), _SAMPLE_COLUMNS))
        if mostly_numbers(cells[column] for cells in below if column < len(cells))
    ]
    if not numeric:
        # A mistyped id must be refused later, not lost as a header; ids often hold a digit.
        return _is_words(first) and not (is_id and any(map(str.isdigit, first[0])))
    words = [c for c in numeric if not is_number(first[c]) and not is_missing(first[c])]
    if 2 * len(words) > len(numeric):
        return True
    # Otherwise this is a row of data, perhaps with a dirty cell, or has ids or years as names.
    numbers = [cell for cell in first if is_number(cell)]
    if not all(map(str.isdecimal, numbers)) or len(set(numbers)) < len(numbers):
        return False
    if not first[0]:
        corners = [cells[0] for cells in below]
        return all(first[1:]) and len(set(corners)) == len(corners) and "." not in "".join(corners)
    if words:
        return words == [0] and fold(first[0]).isalpha()
    # pandas numbers the columns of a frame from 0, and writes every float with a point.
    return _counts_from_zero(first) and all("." in cell for cells in below for cell in cells)
