"""Reading CSV files, beside bare calls that check nothing."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np

import bwca
from benchmarks._harness import measure, race, suite


@suite
def points():
    """A million rows of four columns, which should take at most 1.5 times DuckDB's time."""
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
            yield race(
                f"1,000,000 rows: {job}",
                measure(lambda: bwca.io.read(path), seconds=3),
                "DuckDB",
                measure(lambda: duckdb.read_csv(str(path)).fetchnumpy(), seconds=3),
                target=1 / 1.5,
            )


@suite
def matrix():
    """A 5,000 × 5,000 matrix, beside NumPy's loadtxt, since DuckDB is slow on so many columns."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.csv")
        costs = 1000 * np.random.default_rng(0).random((5000, 5000))
        np.fill_diagonal(costs, 0)
        np.savetxt(path, costs, "%.2f", ",")
        yield race(
            "5,000 × 5,000",
            measure(lambda: bwca.io.read(path, metric="precomputed"), seconds=3),
            "loadtxt",
            measure(lambda: np.loadtxt(path, delimiter=","), seconds=3),
        )
