"""A sweep for slow corners: each call by size, kind of input and interface."""

import sys
import tempfile
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks._calls import CALLS, cell, run_program, seconds_in_cpp, timed
from benchmarks._data import blobs, road_grid
from benchmarks._harness import duration, measure, suite

_SIZES = (100, 10**4, 10**5, 10**6)


def _points(n, dims=2):
    return blobs(n, dims, 30, seed=5, dtype=np.float64)


def _cell_of(name, X, **options):
    return cell(timed(CALLS[name].prepare(X, **options)))


@cache
def _on_blobs(name):
    call = CALLS[name]
    return {n: timed(call.prepare(_points(n))) for n in _SIZES if n <= call.most_points}


@suite
def sizes():
    """Blobs in the plane with k = 20: the time, any gap, and the memory at the largest two."""
    for name in CALLS:
        runs = _on_blobs(name)
        peaks = [f"{runs[n].peak_bytes / 1e6:.0f}" for n in runs if n > 100][-2:]
        yield {"call": name, "MB": " → ".join(peaks)} | {f"{n:,}": cell(runs[n]) for n in runs}


@suite
def languages():
    """The same calls from C++: the time at 100 points, and beyond that its share of Python's."""
    for name in (name for name, call in CALLS.items() if call.is_in_cpp):
        row = {"call": name}
        for n, run in _on_blobs(name).items():
            seconds = seconds_in_cpp(name, _points(n))
            row[f"{n:,}"] = duration(seconds) if n == 100 else f"{seconds / run.seconds:.1f}"
        yield row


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
        yield {"input": kind} | {name: _cell_of(name, data, **options) for name in names}


@suite
def networks():
    """Grids of roads, whose links differ each way. Linkage gets the sum of the two."""
    for n, n_sites in [(100, None), (10**4, None), (10**5, None), (10**5, 200), (10**6, None)]:
        roads = road_grid(n)
        sites = n_sites and np.linspace(0, roads.shape[0] - 1, n_sites).astype(int)
        names = ["KCenter greedy", "KMedian swap"]
        names += ["KCenter auto", "KMedian auto"] * (n <= 10**5)
        row = {"nodes": f"{n:,}" + (f", {n_sites} candidates" if n_sites else "")}
        row |= {
            name: _cell_of(name, roads, metric="graph", fit={"candidates": sites}) for name in names
        }
        if not n_sites:
            row["evaluate"] = _cell_of("evaluate", roads, metric="graph")
            row["linkage single"] = _cell_of("linkage single", roads + roads.T, metric="graph")
        yield row


@suite
def matrices():
    """Tables of float32 distances among blobs."""
    for n, m in [(100, 100), (10**4, 10**4), (10**5, 100), (10**6, 100)]:
        table = cdist(_points(n), _points(n)[:m]).astype(np.float32)
        names = ["KCenter greedy", "KMedian swap", "KCenter auto", "KMedian auto", "evaluate"]
        names += ["linkage single"] * (n == m)
        yield {"shape": f"{n:,} × {m:,}"} | {
            name: _cell_of(name, table, metric="precomputed") for name in names
        }


@suite
def options():
    """`auto`, and k-means, on 1,000 points under each option that they take."""
    X = _points(1000)
    rng = np.random.default_rng(0)
    center, median, cover, means = every = "KCenter auto", "KMedian auto", "MaxCover auto", "KMeans"
    cases = {
        "none": (every, {}),
        "k = 300": (every, {"k": 300}),
        "10 fixed centers": (every, {"fixed_centers": X[:10] + 0.1}),
        "weights": (every, {"fit": {"sample_weight": rng.lognormal(size=len(X))}}),
        "30 places": (every, {"X": X[rng.integers(30, size=len(X))]}),
        "100 candidates": ((center, median, cover), {"fit": {"candidates": X[:100] + 0.1}}),
        "10 outliers": ((center, median, means), {"n_outliers": 10}),
        "balance 0.05": ((center, median, means), {"balance": 0.05}),
        "2 replicas": ((center, median, means), {"n_replicas": 2}),
        "radius 2.5": ((center,), {"k": None, "radius": 2.5}),
        "max_distance 2.5": ((median,), {"max_distance": 2.5}),
    }
    for case, (names, given) in cases.items():
        yield {"option": case} | {name: _cell_of(name, **({"X": X} | given)) for name in names}


@suite
def threads():
    """One thread's best time over that of two, in up to four turns."""
    for name, n, dims in [
        ("KCenter greedy", 10**6, 2),
        ("KCenter greedy", 10**6, 32),
        ("KCenter auto", 10**5, 2),
        ("KMedian swap", 10**6, 2),
        ("KMedian auto", 10**5, 2),
        ("KMeans", 10**6, 32),
        ("KMeans balanced", 10**6, 32),
        ("Dispatcher route", 10**6, 32),
        ("evaluate", 10**6, 32),
        ("linkage single", 10**6, 2),
        ("linkage ward", 20_000, 32),
        ("prune median", 30_000, 2),
        ("tour", 10**4, 2),
    ]:
        X = _points(n, dims)
        calls = [CALLS[name].prepare(X, n_jobs=jobs) for jobs in (1, 2)]
        turns = []
        while len(turns) < 4 and np.sum(turns) < 15:
            turns.append([measure(call, seconds=0.5).seconds for call in calls])
        one, two = np.min(turns, axis=0)
        yield {"call": name, "input": f"{n:,} × {dims}", "gain": f"{one / two:.1f}×"}


@suite
def commands():
    """From a CSV file, with the start of Python."""
    lines = {
        "cluster -k 20 --objective center --method greedy": 10**6,
        "cluster -k 20 --objective median --method swap": 10**6,
        "cluster -k 20 --objective means --balance 0.05 --no-bound": 10**6,
        "evaluate --centers centers.csv": 10**6,
        "tree -k 20 --method single --objective means": 10**6,
        "tune --labels side --points 50": 10**6,
        "shard -k 20 --out shards --overwrite": 10**6,
        "stability -k 20": 100,
        "tour": 10**4,
    }
    files = {"centers": 20} | {f"{n:,}": n for n in (100, 10**4, 10**6)}
    with tempfile.TemporaryDirectory() as folder:
        for name, n in files.items():
            table = np.c_[_points(n), _points(n)[:, 0] > 0]
            np.savetxt(
                f"{folder}/{name}.csv", table, "%.6f,%.6f,%d", header="x,y,side", comments=""
            )
        for line, most in lines.items():
            start = [sys.executable, "-m", "bwca", *line.split(), "--columns", "x,y"]
            yield {"command": line} | {
                name: cell(timed(partial(run_program, [*start, f"{name}.csv"], cwd=folder)))
                for name, n in files.items()
                if 100 <= n <= most
            }
