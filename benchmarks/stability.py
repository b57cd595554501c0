"""Stability: how long a full report takes, and how close its two factors come."""

from functools import partial

import numpy as np

import bwca
from benchmarks._data import data_file, san_francisco
from benchmarks._harness import duration, figures, measure, suite, verdict

_CLOSE = 1.01


def _shape(name):
    X = np.loadtxt(data_file(f"labelled-shapes/{name}.data.gz"))
    k = int(np.loadtxt(data_file(f"labelled-shapes/{name}.labels0.gz")).max())
    return name, X, "euclidean", k, None


def _roads(name):
    network = bwca.io.read(data_file(f"tntp-roads/{name}_net.tntp"), through_zones=True)
    return name, network.largest_component().data, "graph", 10, None


def _san_francisco():
    table = san_francisco()
    return "San Francisco", table.data, "precomputed", 4, table.weights


def _span(factors):
    return f"{factors.min():.4f} to {factors.max():.4f}"


def _reports(inputs, seconds=None):
    for name, X, metric, k, weights in inputs:
        for estimator in (bwca.KCenter, bwca.KMedian):
            model = estimator(k, metric=metric, random_state=0).fit(X, sample_weight=weights)
            run = measure(partial(bwca.stability, model, X, sample_weight=weights), seconds=0)
            report = run.result
            yield {
                "input": f"{name}, k = {k}",
                "estimator": estimator.__name__,
                "time": duration(run.seconds),
                "memory": figures(run)["memory"],
                "certified": _span(report.certified),
                "refuted": _span(report.refuted),
                "within 1%": int(np.sum(report.refuted <= _CLOSE * report.certified)),
            } | ({} if seconds is None else {"in time": verdict(run.seconds <= seconds)})


@suite
def small():
    """Full reports that should take at most 10 s."""
    yield from _reports([_san_francisco(), _shape("hepta"), _shape("r15")], seconds=10)


@suite
def large():
    """Full reports that should take at most a minute."""
    yield from _reports([_roads("Winnipeg"), _shape("s1")], seconds=60)


@suite
def others():
    """Full reports on other shapes and roads."""
    yield from _reports([_shape("target"), _shape("a1"), _roads("Barcelona")])


@suite
def persistence():
    """Twenty refits at a factor of 1.1."""
    for name, X, metric, k, weights in [_san_francisco(), _roads("Winnipeg"), _shape("s1")]:
        model = bwca.KMedian(k, metric=metric, random_state=0).fit(X, sample_weight=weights)
        call = partial(bwca.persistence, model, X, sample_weight=weights, random_state=0)
        run = measure(call, seconds=0)
        yield {
            "input": f"{name}, k = {k}",
            "time": duration(run.seconds),
            "points that always stayed": f"{np.mean(run.result.points == 1):.1%}",
            "sites chosen again": f"{run.result.centers.mean():.0%}",
        }
