"""Checks bwca against brute force on random tiny problems."""

import argparse
import logging
import os
import sys

from rich.console import Console
from rich.progress import track

from .families import family_of
from .runner import attempt, report, run
from .script import IMPORTS, log


def show(number):
    """Prints each call before it runs, so a crash leaves its reproduction too."""
    print(f"# Case {number}, of {family_of(number)}. Run it with BWCA_ASSERTIONS=1.\n{IMPORTS}")
    log.addHandler(logging.StreamHandler(sys.stdout))
    log.setLevel(logging.INFO)
    result = attempt(number)
    print("#", " ".join([result.outcome, *result.detail.split()]))
    print("\n# The same with its checks, which need tests/ on the path.")
    print(f"from campaign.families import check_case\n\ncheck_case({number})")


def main():
    parser = argparse.ArgumentParser(prog="python -m campaign", description=__doc__)
    parser.add_argument("--cases", type=int, default=200_000, help="how many to run")
    parser.add_argument("--first", type=int, default=0, help="the number of the first")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="worker processes")
    parser.add_argument("--show", type=int, metavar="NUMBER", help="print a case as a program")
    arguments = parser.parse_args()
    if arguments.show is not None:
        show(arguments.show)
        return 0
    if min(arguments.cases, arguments.jobs) < 1:
        parser.error("--cases and --jobs must be positive")

    os.environ["OMP_NUM_THREADS"] = "1"  # for the workers
    numbers = range(arguments.first, arguments.first + arguments.cases)
    progress = {"total": len(numbers), "console": Console(stderr=True), "transient": True}
    results = list(track(run(numbers, arguments.jobs), "Checking", **progress))
    print(report(results))
    return int(any(result.outcome == "failed" for result in results))


if __name__ == "__main__":
    sys.exit(main())
