"""Every estimator that picks centers among candidates, under each of its methods."""

import numpy as np
import pytest

import bwca

METHODS = {
    "KCenter": ["auto", "exact", "greedy", "resilient"],
    "KMedian": ["auto", "exact", "swap", "resilient"],
    "MaxCover": ["auto", "exact", "swap"],
}


def maker(name, method):
    def make(n_clusters, **options):
        return getattr(bwca, name)(n_clusters, **{"method": method, "random_state": 0} | options)

    return make


def each(*methods, without=()):
    """Runs a test with `make(n_clusters, **options)` for each estimator and the given methods."""
    return pytest.mark.parametrize(
        "make",
        [
            pytest.param(maker(name, method), id=f"{name}-{method}")
            for name, offered in METHODS.items()
            for method in offered
            if (method in methods or not methods) and not {name, method} & set(without)
        ],
    )


def assert_same_plan(first, second):
    for name in ("center_indices_", "labels_", "loads_"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
