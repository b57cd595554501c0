"""`auto` with k = 100 on large inputs, where the aim is the reported gap."""

import numpy as np

import bwca
from benchmarks._data import blobs, image_patches
from benchmarks._harness import figures, measure, percent, suite, verdict


def _row(estimator, name, X):
    run = measure(lambda: estimator(100, random_state=0).fit(X), lambda done: done.cost_, seconds=0)
    gap, most_gap = run.result.gap_, 0.1 if X.shape[1] == 2 else 0.5
    row = {"input": f"{name}, {len(X):,} × {X.shape[1]}", **figures(run), "gap": percent(gap)}
    return row | {"target": percent(most_gap), "met": verdict(gap <= most_gap)}


def _kinds(estimator):
    yield _row(estimator, "uniform", np.random.default_rng(1).random((1_000_000, 2)))
    yield _row(estimator, "blobs", blobs(1_000_000, 2, 50))
    yield _row(estimator, "image patches", image_patches(100_000, 128))
    yield _row(estimator, "blobs", blobs(100_000, 128, 50))


def _sizes(estimator):
    for n in (100_000, 1_000_000, 10_000_000):
        yield _row(estimator, "blobs", blobs(n, 2, 50, seed=1))


@suite
def center():
    """k-center in few and in many dimensions."""
    return _kinds(bwca.KCenter)


@suite
def median():
    """k-median in few and in many dimensions."""
    return _kinds(bwca.KMedian)


@suite
def center_scaling():
    """Ten times the points should take at most 15 times as long."""
    return _sizes(bwca.KCenter)


@suite
def median_scaling():
    """Ten times the points should take at most 15 times as long."""
    return _sizes(bwca.KMedian)
