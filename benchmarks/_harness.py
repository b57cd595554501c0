"""Declaring suites, timing calls, and the rows that compare them.

A suite is a function with a docstring that yields rows, and a row maps column names to values:

    @suite
    def small():
        "Calls on 100 points."
        ours = measure(lambda: bwca.KMedian(5).fit(X), cost=lambda model: model.cost_)
        yield race("100 × 2", ours, "the peer", measure(...), target=3)
        yield {"input": "100 × 2", **figures(ours), "gap": percent(ours.result.gap_)}
"""

import ctypes
import gc
import re
import time
from dataclasses import dataclass
from pathlib import Path

SUITES = {}

_STATUS = Path("/proc/self/status")
_POOLS_FALL_ASLEEP = 0.2
_COST_ROUNDING = 1e-6


def suite(function):
    SUITES[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


@dataclass(frozen=True)
class Measured:
    seconds: float
    cost: float | None = None
    peak_bytes: int | None = None
    """Resident memory beyond what was held before the call, and so without the input."""
    result: object = None


def _status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", _STATUS.read_text())[1])


def _restart_peak():
    """The resident bytes now, from which the peak then counts; None where that is unknown."""
    try:
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except (AttributeError, OSError, TypeError):
        return None
    return _status_bytes("VmRSS")


def _timed(call):
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def measure(call, cost=None, seconds=1.0):
    """The best time of as many calls as start within `seconds`, and of one at least.

    The peak memory and the result are those of the first call. `cost(result)` is not timed.
    """
    gc.collect()
    if seconds > 0:
        time.sleep(_POOLS_FALL_ASLEEP)  # an earlier call's idle threads spin, and take the cores
    before = _restart_peak()
    first, result = _timed(call)
    peak = None if before is None else max(0, _status_bytes("VmHWM") - before)
    best = spent = first
    while spent < seconds:
        again = _timed(call)[0]
        best, spent = min(best, again), spent + again
    return Measured(best, None if cost is None else float(cost(result)), peak, result)


def total(runs):
    """Several instances as one: times and costs add, and the peak is the largest."""
    costs, peaks = [run.cost for run in runs], [run.peak_bytes for run in runs]
    return Measured(
        sum(run.seconds for run in runs),
        None if None in costs else sum(costs),
        None if None in peaks else max(peaks),
    )


def mean(runs):
    """Several seeds as one."""
    summed = total(runs)
    return Measured(summed.seconds / len(runs), summed.cost / len(runs), summed.peak_bytes)


def duration(seconds):
    return f"{seconds:.3g} s" if abs(seconds) >= 0.1 else f"{1000 * seconds:.3g} ms"


def percent(fraction):
    return f"{100 * fraction:.3f}%"


def verdict(met):
    return "yes" if met else "NO"


def figures(run, prefix=""):
    """The time, cost and memory columns."""
    memory = None if run.peak_bytes is None else f"{run.peak_bytes / 1e6:,.0f} MB"
    return {
        f"{prefix}time": duration(run.seconds),
        f"{prefix}cost": run.cost,
        f"{prefix}memory": memory,
    }


def race(job, ours, peer_name, peer, target=None, within=None):
    """A row that sets bwca beside a peer. A time counts only at an equal or lower cost.

    The aim is either `target`, times the peer's speed, or `within`, seconds beyond its time.
    """
    ratio = peer.seconds / ours.seconds
    row = {"input": job, **figures(ours), "peer": peer_name, **figures(peer, "its ")}
    row["ratio"] = f"{ratio:.3g}×" if ratio < 1000 else f"{ratio:,.0f}×"
    if target is not None:
        row["target"], fast = f"{target:g}×", ratio >= target
    elif within is not None:
        row["target"], fast = f"within {duration(within)}", ours.seconds <= peer.seconds + within
    else:
        return row
    dearer = None not in (ours.cost, peer.cost) and ours.cost > peer.cost * (1 + _COST_ROUNDING)
    return row | {"met": "NO: higher cost" if dearer else verdict(fast)}
