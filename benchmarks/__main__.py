"""Runs the named suites, or all of them, and prints a table for each."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from threadpoolctl import threadpool_info

from benchmarks._data import MissingDataError
from benchmarks._harness import SUITES

_WIDE_ENOUGH = 400


def _load_modules(names):
    """Only the modules that are asked for, so that the others' peers need not be installed."""
    wanted = {name.partition(".")[0] for name in names}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_") and (not names or module.name in wanted):
            import_module(f"benchmarks.{module.name}")


def _table(rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table = Table(*columns, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(Text(_cell(row.get(column))) for column in columns))
    return table


def _cell(value):
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value)


def _blas_kernels():
    """What each BLAS that is loaded runs on, since that can halve a peer's speed."""
    return [
        {
            "BLAS": "/".join(Path(found["filepath"]).parts[-2:]),
            "version": found["version"],
            "kernel": found.get("architecture"),
            "threads": found["num_threads"],
        }
        for found in threadpool_info()
        if found["user_api"] == "blas"
    ]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help="a module (greedy) or a suite (greedy.small)")
    parser.add_argument("--list", action="store_true", help="name the suites without running them")
    arguments = parser.parse_args()
    _load_modules(arguments.suites)

    chosen = {} if arguments.suites else SUITES
    for name in arguments.suites:
        found = {key: run for key, run in SUITES.items() if f"{key}.".startswith(f"{name}.")}
        if not found:
            parser.error(f"there is no suite {name}; --list names them")
        chosen |= found

    console = Console(width=_WIDE_ENOUGH, highlight=False, markup=False)
    for name, run in chosen.items():
        console.print(f"{name}: {run.__doc__.splitlines()[0]}")
        if not arguments.list:
            try:
                console.print(_table(list(run())))
            except MissingDataError as error:
                console.print(f"skipped: {error}\n")
    if not arguments.list:
        console.print(_table(_blas_kernels()))


if __name__ == "__main__":
    main()
