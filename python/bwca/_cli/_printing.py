"""What reaches the terminal: lines, tables, JSON, and a sign of work in progress."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from rich.cells import cell_len, set_cell_size

from bwca._cli._messages import printable

_CLUSTERS_SHOWN = 100


def working(stage: str) -> AbstractContextManager[object]:
    """A spinner on a terminal, for a step that has no progress bar of its own."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.text import Text

    return Console(stderr=True).status(Text(printable(stage)))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_table(rows: Sequence[Sequence[str]], n_left: int) -> None:
    """Cells are never wrapped or cut, so that an id can be copied or searched for."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            set_cell_size(cell, width) if place < n_left else " " * (width - cell_len(cell)) + cell
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells))
    print()


def print_clusters(k: int, columns: Sequence[tuple[str, Iterable[object]]], n_left: int) -> None:
    """A numbered row for each of the first clusters, from columns with their titles."""
    titles, cells = zip(*columns, strict=True)
    rows = zip(range(min(k, _CLUSTERS_SHOWN)), *cells, strict=False)
    print_table([["cluster", *titles], *(list(map(str, row)) for row in rows)], 1 + n_left)
    if k > _CLUSTERS_SHOWN:
        print(f"{k - _CLUSTERS_SHOWN:,} more clusters are in --json and --out.\n")


def print_json(record: dict[str, Any]) -> None:
    """Beside `optimal` goes the `status` that it means."""
    if "optimal" in record:
        record = record | {"status": np.where(record["optimal"], "optimal", "feasible")}
    print(json.dumps(_plain(record), allow_nan=False))


def _plain(value: Any) -> Any:
    """Strict JSON has no NumPy types, and null in place of infinity."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        value = np.where(np.isfinite(value), value, np.array(None))
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return None if isinstance(value, float) and not math.isfinite(value) else value
