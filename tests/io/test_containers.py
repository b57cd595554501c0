"""The same numbers give the same answer in whatever container they come."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import bwca

POINTS = np.random.default_rng(0).integers(1, 100, (14, 3)).astype(float)
MATRIX = cdist(POINTS, POINTS, "cityblock")
WEIGHTS = np.arange(1.0, 15)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


def in_records(X):
    """Strides that are no multiple of the size of a number."""
    records = np.zeros(X.shape, [("value", "f8"), ("flag", "i4")])
    records["value"] = X
    return records["value"]


def pandas_of(X):
    index = np.arange(len(X))[::-1]
    return pd.Series(X, index) if X.ndim == 1 else pd.DataFrame(X, index)


def polars_of(X):
    return pl.Series(X) if X.ndim == 1 else pl.DataFrame(X, orient="row")


CONTAINERS = {
    "list": np.ndarray.tolist,
    "int64": lambda X: X.astype(np.int64),
    "uint16": lambda X: X.astype(np.uint16),
    "float16": lambda X: X.astype(np.float16),
    "objects": lambda X: X.astype(object),
    "big-endian": lambda X: X.astype(">f8"),
    "read-only": read_only,
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=-1)[..., ::2],
    "reversed": lambda X: np.flip(np.flip(X).copy()),
    "unaligned": unaligned,
    "records": in_records,
    "pandas": pandas_of,
    "pandas nullable": lambda X: pandas_of(X).astype("Int64"),
    "polars": polars_of,
    "polars integers": lambda X: polars_of(X).cast(pl.Int32),
}


def answers(X, metric, weights=WEIGHTS):
    center = bwca.KCenter(3, metric=metric, random_state=0).fit(X)
    median = bwca.KMedian(3, metric=metric, random_state=0).fit(X, sample_weight=weights)
    centers = POINTS[:2] if metric == "manhattan" else [0, 1]
    tree = bwca.linkage(X, "average", metric)
    return {
        "center": center.labels_,
        "median": median.cost_,
        "predict": None if metric == "graph" else median.predict(X),
        "evaluate": bwca.evaluate(X, centers, metric=metric, sample_weight=weights).total,
        "linkage": tree,
        "prune": bwca.prune(tree, 3, X, metric=metric),
        "tour": bwca.tsp.solve(X, metric).tour,
    }


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("metric", ["manhattan", "precomputed"])
def test_dense_containers(container, metric):
    X, pack = POINTS if metric == "manhattan" else MATRIX, CONTAINERS[container]
    np.testing.assert_equal(answers(pack(X), metric, pack(WEIGHTS)), answers(X, metric))


@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
def test_sparse_formats(layout, family):
    links = np.where(MATRIX < 100, MATRIX, 0)
    expected = answers(sparse.csr_array(links), "graph")
    for dtype in (np.float64, np.float32, np.int16):
        graph = getattr(sparse, f"{layout}_{family}")(links.astype(dtype))
        np.testing.assert_equal(answers(graph, "graph"), expected)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_with_text_or_a_hole_names_the_cell(frame):
    with pytest.raises(ValueError, match="row 0, column 1"):
        bwca.KCenter(1).fit(frame({"x": [1.0, 2.0], "name": ["a", "b"]}))
    with pytest.raises(ValueError, match="row 1"):
        bwca.KCenter(1).fit(frame({"x": [1.0, None]}))
