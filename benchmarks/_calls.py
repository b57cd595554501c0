"""The main calls, ready to be timed on some input with k = 20, and the timers of the sweeps."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

import bwca
from benchmarks._data import MissingDataError
from benchmarks._harness import duration, measure

K = 20

run_program = partial(subprocess.run, check=True, capture_output=True)


def timed(call):
    run = measure(call, seconds=0)
    return measure(call, seconds=0.3) if run.seconds < 0.3 else run


def cell(run):
    gap = getattr(run.result, "gap_", getattr(run.result, "gap", None))
    return duration(run.seconds) + ("" if gap is None else f", {100 * gap:.1f}%")


def seconds_in_cpp(name, points, **arrays):
    """The best time of the call that calls.cpp has under this name."""
    if "BWCA_BUILD_DIR" not in os.environ:
        raise MissingDataError("BWCA_BUILD_DIR is not set")
    program = Path(os.environ["BWCA_BUILD_DIR"]).resolve() / "bwca_calls"
    shape = (*points.shape, 1)[:2]
    if sparse.issparse(points):
        points, arrays["columns"], arrays["starts"] = points.data, points.indices, points.indptr
    with tempfile.TemporaryDirectory() as folder:
        for file, array in (arrays | {"points": points}).items():
            array.tofile(Path(folder, file))
        return float(run_program([program, name, *map(str, shape)], cwd=folder).stdout)


class Call(NamedTuple):
    prepare: Callable
    """Takes the input and any options, does what is not to be timed, and returns the rest."""
    most_points: int
    is_in_cpp: bool = True
    """Whether calls.cpp has it under the same name."""


def _fit(estimator, **usual):
    def prepare(X, k=K, fit=None, **options):
        return partial(estimator(k, random_state=0, **usual | options).fit, X, **(fit or {}))

    return prepare


def _evaluate(X, metric="euclidean", **options):
    centers = np.arange(K) if metric in ("graph", "precomputed") else X[:K]
    return partial(bwca.evaluate, X, centers, metric=metric, **options)


def _link(method):
    return lambda X, **options: partial(bwca.linkage, X, method, **options)


def _prune(objective):
    return lambda X, **options: partial(
        bwca.prune, bwca.linkage(X, "single"), K, X, objective=objective, **options
    )


def _tune(method):
    return lambda X: partial(bwca.tune_linkage, [X], None, method, n_clusters=5)


def _route(X, **options):
    return partial(bwca.Dispatcher(K, random_state=0, **options).fit(X[:10_000]).route, X)


def _distribute(X):
    return partial(bwca.distributed.fit, bwca.KMeans(K, random_state=0), np.array_split(X, 4))


def _stability(X):
    return partial(bwca.stability, bwca.KMedian(K, random_state=0).fit(X), X)


CALLS = {
    "KCenter greedy": Call(_fit(bwca.KCenter, method="greedy"), 10**6),
    "KCenter resilient": Call(_fit(bwca.KCenter, method="resilient"), 10**5),
    "KCenter auto": Call(_fit(bwca.KCenter), 10**5),
    "KMedian swap": Call(_fit(bwca.KMedian, method="swap"), 10**6),
    "KMedian resilient": Call(_fit(bwca.KMedian, method="resilient"), 10**6),
    "KMedian auto": Call(_fit(bwca.KMedian), 10**5),
    "MaxCover auto": Call(_fit(bwca.MaxCover, radius=1.5), 10**5),
    "KMeans": Call(_fit(bwca.KMeans), 10**6),
    "KMeans balanced": Call(_fit(bwca.KMeans, balance=0.05), 10**6),
    "evaluate": Call(_evaluate, 10**6),
    "linkage single": Call(_link("single"), 10**6),
    "linkage ward": Call(_link("ward"), 10**4),
    "linkage average": Call(_link("average"), 10**4),
    "prune means": Call(_prune("means"), 10**6),
    "prune median": Call(_prune("median"), 10**4),
    "tune minmax_mix": Call(_tune("minmax_mix"), 100),
    "tune power_mean": Call(_tune("power_mean"), 100),
    "tour": Call(lambda X, **options: partial(bwca.tsp.solve, X, random_state=0, **options), 10**4),
    "Dispatcher fit": Call(_fit(bwca.Dispatcher), 10**6, is_in_cpp=False),
    "Dispatcher route": Call(_route, 10**6, is_in_cpp=False),
    "distributed KMeans": Call(_distribute, 10**6, is_in_cpp=False),
    "stability": Call(_stability, 100, is_in_cpp=False),
}
