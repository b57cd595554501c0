"""A sweep for slow corners: each call at each size, on each kind of input, and on two threads."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import bwca
from benchmarks._data import blobs
from benchmarks._harness import duration, measure, suite

K = 20


def _points(n, dims=2):
    return blobs(n, dims, 30, seed=5, dtype=np.float64)


def _cell(call):
    run = measure(call, seconds=0)
    if run.seconds < 0.05:
        run = measure(call, seconds=0.05)
    gap = getattr(run.result, "gap_", None)
    return duration(run.seconds) + ("" if gap is None else f", {100 * gap:.1f}%")


def _fit(estimator, method="auto"):
    def prepare(X, k=K, fit=None, **options):
        model = estimator(k, method=method, random_state=0, **options)
        return partial(model.fit, X, **(fit or {}))

    return prepare


def _link(method):
    return lambda X, **options: partial(bwca.linkage, X, method, **options)


def _prune(objective):
    return lambda X, **options: partial(
        bwca.prune, bwca.linkage(X, "single"), K, X, objective=objective, **options
    )


def _evaluate(X, **options):
    return partial(bwca.evaluate, X, X[:K], **options)


def _tune(method):
    return lambda X: partial(bwca.tune_linkage, [X], None, method, n_clusters=5)


# Each prepares a call on some points, and has the most points that the sweep gives it.
_CALLS = {
    "KCenter greedy": (_fit(bwca.KCenter, "greedy"), 10**6),
    "KCenter resilient": (_fit(bwca.KCenter, "resilient"), 10**5),
    "KCenter auto": (_fit(bwca.KCenter), 10**4),
    "KMedian swap": (_fit(bwca.KMedian, "swap"), 10**6),
    "KMedian resilient": (_fit(bwca.KMedian, "resilient"), 10**5),
    "KMedian auto": (_fit(bwca.KMedian), 10**5),
    "MaxCover auto": (_fit(partial(bwca.MaxCover, radius=1.5)), 10**4),
    "evaluate": (_evaluate, 10**6),
    "linkage single": (_link("single"), 10**6),
    "linkage ward": (_link("ward"), 10**4),
    "linkage average": (_link("average"), 10**4),
    "prune means": (_prune("means"), 10**6),
    "prune median": (_prune("median"), 10**4),
    "tune minmax_mix": (_tune("minmax_mix"), 100),
    "tune power_mean": (_tune("power_mean"), 100),
}


@suite
def sizes():
    """Blobs in the plane with k = 20: the time, and the gap where there is one."""
    for name, (prepare, most) in _CALLS.items():
        counts = [n for n in (100, 10**4, 10**5, 10**6) if n <= most]
        yield {"call": name} | {f"{n:,}": _cell(prepare(_points(n))) for n in counts}


@suite
def inputs():
    """The quick methods on 100,000 points of each kind."""
    X = _points(10**5)
    rng = np.random.default_rng(0)
    kinds = {
        "float32": (X.astype(np.float32), {}),
        **{
            metric: (X, {"metric": metric})
            for metric in ("manhattan", "chebyshev", "sqeuclidean", "cosine", "haversine")
        },
        "6 dimensions": (_points(len(X), 6), {}),
        "heavy tails": (X * rng.lognormal(0, 2, (len(X), 1)), {}),
        "two decimals": (X.round(2), {}),
        "1,000 places": (X[rng.integers(1000, size=len(X))], {}),
    }
    names = ("KCenter greedy", "KMedian swap", "evaluate", "linkage single")
    for kind, (data, options) in kinds.items():
        yield {"input": kind} | {name: _cell(_CALLS[name][0](data, **options)) for name in names}


@suite
def options():
    """`auto` on 1,000 points under each option."""
    X = _points(1000)
    rng = np.random.default_rng(0)
    cases = {
        "none": {},
        "k = 300": {"k": 300},
        "10 outliers": {"n_outliers": 10},
        "10 fixed centers": {"fixed_centers": X[:10] + 0.1},
        "100 candidates": {"fit": {"candidates": X[:100] + 0.1}},
        "weights": {"fit": {"sample_weight": rng.lognormal(size=len(X))}},
        "30 places": {"X": X[rng.integers(30, size=len(X))]},
    }
    for case, given in cases.items():
        names = ["KCenter auto", "KMedian auto", "MaxCover auto"][: 3 - ("n_outliers" in given)]
        yield {"option": case} | {
            name: _cell(_CALLS[name][0](**({"X": X} | given))) for name in names
        }


@suite
def threads():
    """One thread's time over that of two."""
    for name, n, dims in [
        ("KCenter greedy", 10**6, 32),
        ("KCenter auto", 2000, 2),
        ("KMedian swap", 10**6, 2),
        ("KMedian auto", 10**5, 2),
        ("evaluate", 10**6, 32),
        ("linkage single", 10**6, 2),
        ("linkage ward", 20_000, 32),
        ("prune median", 30_000, 2),
    ]:
        X = _points(n, dims)
        one, two = (measure(_CALLS[name][0](X, n_jobs=jobs), seconds=0.5) for jobs in (1, 2))
        yield {
            "call": name,
            "input": f"{n:,} × {dims}",
            "gain": f"{one.seconds / two.seconds:.1f}×",
        }


@suite
def commands():
    """From a CSV file, with the start of Python."""
    lines = [
        "cluster -k 20 --objective center --method greedy",
        "cluster -k 20 --objective median --method swap",
        "tree -k 20 --method single --objective means",
    ]
    with tempfile.TemporaryDirectory() as folder:
        paths = {n: Path(folder) / f"{n}.csv" for n in (100, 10**4, 10**6)}
        for n, path in paths.items():
            np.savetxt(path, _points(n), "%.6f", ",", header="x,y", comments="")
        for line in lines:
            start = [sys.executable, "-m", "bwca", *line.split()]
            run = partial(subprocess.run, check=True, capture_output=True)
            yield {"command": line} | {
                f"{n:,}": _cell(partial(run, [*start, str(path)])) for n, path in paths.items()
            }
