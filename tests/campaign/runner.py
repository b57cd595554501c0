"""Runs cases in worker processes, so that one which crashes or hangs is only a failure."""

import multiprocessing
import re
import signal
import time
import warnings
from collections import Counter, defaultdict
from multiprocessing.connection import wait
from typing import NamedTuple

from .checks import Failure
from .families import check_case, family_of


class Result(NamedTuple):
    number: int
    outcome: str  # "failed", or the check's own word
    kind: str = ""
    detail: str = ""
    seconds: float = 0.0  # of CPU


def attempt(number, check=check_case):
    start = time.process_time()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            result = Result(number, check(number) or "passed")
    except Failure as failure:
        result = Result(number, "failed", failure.kind, str(failure))
    except Exception as error:
        detail = f"{type(error).__name__}: {error}"
        kind = re.sub(r"-?\d[-+\d.,e]*", "#", detail.splitlines()[0])[:100]
        result = Result(number, "failed", kind, detail)
    return result._replace(seconds=time.process_time() - start)


def work(numbers, check, patience, connection):
    for number in numbers:
        signal.alarm(patience)  # unhandled, so it ends the process wherever that is stuck
        connection.send(attempt(number, check))


def run(numbers, jobs, check=check_case, patience=120):
    """Yields a Result for each number of a range, in any order."""
    context = multiprocessing.get_context("spawn")
    workers = {}

    def start(todo):
        if todo:
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(
                target=work, args=(todo, check, patience, writer), daemon=True
            )
            process.start()
            writer.close()
            workers[reader] = process, todo

    for job in range(jobs):
        start(numbers[job::jobs])
    while workers:
        for reader in wait(list(workers)):
            process, todo = workers.pop(reader)
            try:
                yield reader.recv()
                workers[reader] = process, todo[1:]
            except EOFError:
                reader.close()
                process.join()
                if todo:
                    kind = "hang" if process.exitcode == -signal.SIGALRM else "crash"
                    yield Result(todo[0], "failed", kind, f"exit code {process.exitcode}")
                    start(todo[1:])


def report(results):
    """Counts by family and outcome, then the failures by kind."""
    families, kinds = defaultdict(list), defaultdict(list)
    for result in sorted(results):
        family = family_of(result.number)
        families[family].append(result)
        if result.outcome == "failed":
            kinds[result.kind].append((family, result))

    lines = [f"{'family':<18}{'cases':>8}{'CPU ms':>8}  outcomes"]
    for family, own in [*sorted(families.items()), ("all", results)]:
        mean = 1000 * sum(result.seconds for result in own) / len(own)
        outcomes = Counter(result.outcome for result in own).most_common()
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes)
        lines.append(f"{family:<18}{len(own):>8,}{mean:>8.1f}  {counts}")
    for kind, failures in sorted(kinds.items(), key=lambda item: -len(item[1])):
        first = failures[0][1]
        lines += ["", f"{len(failures):,} × {kind}"]
        lines.append(f"  in case {first.number}: {' '.join(first.detail.split())[:300]}")
        for family in sorted({family for family, _ in failures}):
            numbers = [str(result.number) for name, result in failures if name == family]
            more = f" and {len(numbers) - 12:,} more" if len(numbers) > 12 else ""
            lines.append(f"  {family}: {' '.join(numbers[:12])}{more}")
    return "\n".join(lines)
