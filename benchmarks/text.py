"""Sparse features, and representatives to train on."""

from collections import defaultdict
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import cluster
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors

import bwca
from benchmarks._data import package_descriptions
from benchmarks._harness import figures, mean, measure, percent, race, suite, verdict

_SEEDS = range(5)


def _fits(kind, X, k):
    fits = [partial(kind(k, random_state=seed).fit, X) for seed in _SEEDS]
    return mean([measure(fit, lambda model: model.inertia_, 0.5) for fit in fits])


def _size(X):
    return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes


def _documents(n, n_words, width, dtype):
    """A TF-IDF of words by Zipf's law. For a third of them, each of 40 topics has its own ranks."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n), np.ceil(n_words * rng.lognormal(0, 0.5, n)).astype(int))
    ranks = (width ** rng.random(len(rows))).astype(int)
    shifts = rng.choice(rng.integers(width, size=40), n)[rows] * (rng.random(len(rows)) < 1 / 3)
    places = rows.astype(np.int32), ((ranks + shifts) % width).astype(np.int32)
    counts = sparse.csr_array((np.ones(len(rows), dtype), places), (n, width))
    return TfidfTransformer().fit_transform(counts)


def _allowance(X, k, run):
    """The memory may be three times the input's, plus that of the dense centers."""
    most = 3 * _size(X) + X.dtype.itemsize * k * X.shape[1]
    is_within = None if run.peak_bytes is None else verdict(run.peak_bytes <= most)
    return {"memory allowed": f"{most / 1e6:,.0f} MB", "within it": is_within}


@suite
def means():
    """k-means on the TF-IDF of short texts, with default settings, as the mean of five seeds."""
    X = package_descriptions()
    bwca.KMeans(2).fit(X[:100])  # so that loading the library is not counted
    for k in 10, 50, 200:
        ours, peer = (_fits(kind, X, k) for kind in (bwca.KMeans, cluster.KMeans))
        job = f"{X.shape[0]:,} × {X.shape[1]:,}, {X.nnz:,} entries, k = {k}"
        yield race(job, ours, "scikit-learn", peer, target=3) | _allowance(X, k, ours)


def _fitted(kind, k, X, **options):
    return kind(k, random_state=0, **options).fit(X)


def _peaks(name, X, n_linked):
    """Linkage has no centers, and takes only the first rows, since it measures every pair."""
    calls = {
        "KMeans": partial(_fitted, bwca.KMeans),
        "KMeans(balance=0.1)": partial(_fitted, bwca.KMeans, balance=0.1),
        "distributed.fit": lambda k, X: bwca.distributed.fit(bwca.KMeans(k, random_state=0), [X]),
        "Dispatcher": partial(_fitted, bwca.Dispatcher),
        "KMedian(swap)": partial(_fitted, bwca.KMedian, method="swap"),
        "KMedian": partial(_fitted, bwca.KMedian),
        "KCenter(greedy)": partial(_fitted, bwca.KCenter, method="greedy"),
        "KCenter": partial(_fitted, bwca.KCenter),
    }
    jobs = [(label, call, k, X) for label, call in calls.items() for k in (16, 50)]
    linked = f"single linkage of {n_linked:,}"
    jobs.append((linked, lambda _, X: bwca.linkage(X, "single"), 0, X[:n_linked]))
    for label, call, k, rows in jobs:
        call(2, X[:50])  # so that loading the library is not counted
        run = measure(partial(call, k, rows), seconds=0)
        gap = getattr(run.result, "gap_", None)
        row = {"input": name, "call": label, "k": k or None, **figures(run)}
        yield row | {"gap": None if gap is None else percent(gap)} | _allowance(rows, k, run)
        del run


@suite
def memory():
    """Every call that takes sparse points, on that TF-IDF and on one of whole documents."""
    yield from _peaks("descriptions", package_descriptions(), 20_000)
    yield from _peaks("documents", _documents(8000, 110, 120_000, np.float64), 2000)


@suite
def memory_float32():
    """The same on long documents in float32."""
    yield from _peaks("long documents", _documents(12_000, 650, 250_000, np.float32), 800)


@suite
def representatives():
    """Logistic regression on a few picked digits, as the mean of five splits."""
    X, y = load_digits(return_X_y=True)
    pickers = {
        "KMedian": partial(bwca.KMedian, method="swap"),
        "farthest-first": partial(bwca.KCenter, method="greedy"),
    }
    for k in 20, 50, 100, 200:
        found = defaultdict(list)
        for seed in _SEEDS:
            pool, new, classes, new_classes = train_test_split(X / 16, y, random_state=seed)
            reach = NearestNeighbors(n_neighbors=10).fit(pool).kneighbors()[0].mean(axis=1)
            picks = {
                name: picker(k, random_state=seed).fit(pool).center_indices_
                for name, picker in pickers.items()
            }
            picks["random"] = np.random.default_rng(seed).choice(len(pool), k, replace=False)
            for name, rows in picks.items():
                model = LogisticRegression(max_iter=1000).fit(pool[rows], classes[rows])
                found[f"{name} accuracy"].append(model.score(new, new_classes))
                found[f"{name} isolated"].append(np.mean(reach[rows] > np.quantile(reach, 0.9)))
        yield {"picks": k} | {name: f"{np.mean(own):.1%}" for name, own in found.items()}
