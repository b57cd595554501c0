"""Farthest-first k-center. bwca starts from the peer's first center, so that costs compare."""

import fpsample
import numpy as np

import bwca
from benchmarks import _data
from benchmarks._data import blobs, image_patches
from benchmarks._harness import measure, race, suite
from bwca._embedding import embedded


def _bucket_sampling(X, k):
    return fpsample.bucket_fps_kdline_sampling(X, k, h=7, start_idx=0)


def _plain_sampling(X, k):
    return fpsample.fps_sampling(X, k, start_idx=0)


def _numpy_loop(X, k):
    norms = np.einsum("ij,ij->i", X, X)
    nearest = np.full(len(X), np.inf, dtype=X.dtype)
    centers = [0]
    while len(centers) < k:
        squares = X @ (-2 * X[centers[-1]])
        squares += norms
        squares += norms[centers[-1]]
        np.minimum(nearest, squares, out=nearest)
        centers.append(int(nearest.argmax()))
    return centers


def _race(name, X, k, peer_name, pick, **aim):
    peer = measure(lambda: pick(X, k), lambda centers: bwca.evaluate(X, X[centers]).max)
    first = X[peer.result[:1]]
    ours = measure(
        lambda: bwca.KCenter(k, method="greedy", fixed_centers=first).fit(X),
        lambda model: model.cost_,
    )
    return race(f"{name}, {len(X):,} × {X.shape[1]}, k = {k:,}", ours, peer_name, peer, **aim)


def _on_the_globe():
    return embedded(_data.places(), "haversine")


@suite
def few_dimensions():
    """Point clouds, beside fpsample's bucket method."""
    rng = np.random.default_rng(0)
    for name, make, k in [
        ("uniform", lambda: rng.random((235_000, 3)), 8000),
        ("blobs", lambda: blobs(235_000, 3, 50), 8000),
        ("pixels", lambda: image_patches(235_000, 3), 8000),
        ("blobs", lambda: blobs(1_000_000, 2, 50), 1000),
        ("uniform", lambda: rng.random((20_000, 3)), 1000),
    ]:
        yield _race(name, make().astype(np.float32), k, "fpsample", _bucket_sampling, target=2)


@suite
def places():
    """The places of the world as points of the unit sphere, beside fpsample's bucket method."""
    X = _on_the_globe().astype(np.float32)
    yield _race("places", X, 8000, "fpsample", _bucket_sampling, target=2)


@suite
def many_dimensions():
    """Embeddings, beside a NumPy loop on BLAS in float32."""
    for name, make, k in [
        ("image patches", lambda: image_patches(60_000, 784), 500),
        ("blobs", lambda: blobs(60_000, 784, 100), 500),
        ("one Gaussian", lambda: blobs(60_000, 784, 1), 500),
        ("blobs", lambda: blobs(200_000, 128, 100), 500),
    ]:
        yield _race(name, make(), k, "NumPy loop", _numpy_loop, target=4)


@suite
def small():
    """Calls on 100 points, where the checks and the estimator are most of the time."""
    yield _race("blobs", blobs(100, 3, 5), 10, "fpsample", _plain_sampling, within=3e-4)
    yield _race("blobs", blobs(100, 784, 5), 10, "NumPy loop", _numpy_loop, within=3e-4)
