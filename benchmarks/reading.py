"""Reading CSV files, beside bare calls that check nothing."""

import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

import bwca
from benchmarks._harness import duration, measure, race, suite, verdict


def _cpu_seconds(call):
    def once():
        started = time.process_time()
        call()
        return time.process_time() - started

    return min(once() for _ in range(5))


def _race(job, ours, peer_name, peer, most=None):
    """The target is in CPU time, since bwca reads on one core and DuckDB on all."""
    row = race(job, measure(ours), peer_name, measure(peer))
    own, other = _cpu_seconds(ours), _cpu_seconds(peer)
    row |= {"CPU": duration(own), "its CPU": duration(other), "CPU ratio": f"{own / other:.2f}"}
    return row if most is None else row | {"at most": most, "met": verdict(own <= most * other)}


@suite
def points():
    """A million rows of four columns, which should take at most 1.5 times DuckDB's CPU time."""
    X = 1000 * np.random.default_rng(0).random((1_000_000, 4))
    X_with_ids = np.c_[np.arange(len(X)), X[:, 1:]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.csv")
        for job, values, first, spelling in [
            ("four coordinates", X, "a", "%.7f"),
            ("a whole-number id and three coordinates", X_with_ids, "id", "%d"),
            ("a text id and three coordinates", X_with_ids, "id", "p%d"),
        ]:
            np.savetxt(path, values, spelling + ",%.7f" * 3, header=f"{first},b,c,d", comments="")
            yield _race(
                f"1,000,000 rows: {job}",
                lambda: bwca.io.read(path),
                "DuckDB",
                lambda: duckdb.read_csv(str(path)).fetchnumpy(),
                most=1.5,
            )


@suite
def matrix():
    """A 5,000 × 5,000 matrix, beside NumPy's loadtxt, since DuckDB is slow on so many columns."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.csv")
        costs = 1000 * np.random.default_rng(0).random((5000, 5000))
        np.fill_diagonal(costs, 0)
        np.savetxt(path, costs, "%.2f", ",")
        yield _race(
            "5,000 × 5,000",
            lambda: bwca.io.read(path, metric="precomputed"),
            "loadtxt",
            lambda: np.loadtxt(path, delimiter=","),
        )
