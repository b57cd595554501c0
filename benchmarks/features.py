"""A sweep of the further features, each at 100, n and 10 n points and through each interface."""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import bwca
from benchmarks._calls import K, cell, run_program, seconds_in_cpp, timed
from benchmarks._harness import duration, suite
from benchmarks._sample import N_LOTS, Sample

_PATIENCE = 2  # seconds in Python, beyond which the other interfaces add nothing to see
_INPUT_FILE = re.compile(r"\b(?!plan|out)\w+\.(?:csv|npy|npz|osm|xlsx|geojson|gpkg)\b")


class Feature(NamedTuple):
    n: int
    """A size that takes under a second, or little more than 100 points do."""
    prepare: Callable
    """Takes a `Sample`, does what is not to be timed, and returns the rest."""
    line: str | None = None
    """The same job for the command, in which {0} is the sample."""
    cpp_points: str | None = None
    """The sample's array that calls.cpp takes, if it has the feature under the same name."""


def _seeded(estimator, *arguments, **options):
    return estimator(*arguments, random_state=0, **options)


def _fit(points, estimator, k=K, **options):
    return lambda s: partial(_seeded(estimator, k, **options).fit, getattr(s, points))


def _siting(sample, *terms):
    values = {"opening_cost": sample.rent[:N_LOTS], "capacity": sample.space[:N_LOTS]}
    given = {"sample_weight": sample.people, "candidates": np.arange(N_LOTS)}
    return given | {term: values[term] for term in terms}


def _site(n, flags, estimator, k, *terms, **options):
    def prepare(s):
        own = options | ({"budget": s.budget} if "--budget" in flags else {})
        return partial(_seeded(estimator, k, **own).fit, s.town, **_siting(s, *terms))

    return Feature(n, prepare, f"cluster {_TOWN} --candidates lot {flags}", "town")


def _on_plan(function, **options):
    def prepare(s):
        model = _seeded(bwca.KMedian, K).fit(s.town, **_siting(s))
        return partial(function, model, s.town, **options)

    return prepare


def _verify(n, points, flags, estimator, **options):
    def prepare(s):
        X, path = getattr(s, points), s.folder / "plan.npz"
        model = _seeded(estimator, K, gap_tolerance=0.1, effort=0.1, **options)
        model.fit(X, sample_weight=s.people).certificate_.save(path)
        return lambda: bwca.verify_plan(bwca.Certificate.load(path), X, sample_weight=s.people)

    return Feature(n, prepare, flags and f"verify plan.npz {flags}")


def _on_means(method):
    return lambda s: partial(getattr(_seeded(bwca.KMeans, K).fit(s.vectors), method), s.vectors)


def _means(n, points, file, **options):
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    line = f"cluster {file} -k 20 --objective means --no-bound{flags}"
    return Feature(n, _fit(points, bwca.KMeans, **options), line, points)


def _metric(n, points, metric, suffix=".npy"):
    line = f"cluster {points}{suffix} -k 20 --method swap --metric {metric}"
    return Feature(n, _fit(points, bwca.KMedian, method="swap", metric=metric), line, points)


def _learn_metric(s):
    instances = bwca.datasets.sample_instances(
        s.vectors, s.groups, s.n // 50, n_points=50, random_state=0
    )
    return partial(bwca.tune_linkage, *instances, learn_metric=True)


def _shard(n, points, flags, **options):
    def prepare(s):
        return partial(_seeded(bwca.Dispatcher, K, **options).fit_route, getattr(s, points))

    return Feature(n, prepare, f"shard {flags} -k 20 --out shards --overwrite")


def _on_roads(s):
    path = s.file("streets.osm")
    return lambda: _seeded(bwca.KMedian, K, metric=bwca.io.read_roads(path)).fit(
        s.degrees, **_siting(s)
    )


def _verify_on_roads(s):
    return partial(bwca.verify_plan, _on_roads(s)().certificate_, s.degrees, **_siting(s))


def _report(s):
    model = _seeded(bwca.KCenter, K, method="greedy").fit(s.town, sample_weight=s.people)
    return partial(bwca.report, model, s.town, s.folder / "out.html")


def _file(n, name, out):
    def prepare(s):
        return partial(bwca.io.read, s.file(name), metric="haversine", weight="people")

    return Feature(n, prepare, f"cluster {name} --metric haversine --weight people {_QUICK} {out}")


_TOWN = "town.csv --columns x,y --weight people"
_QUICK = "-k 20 --objective center --method greedy"
_RENT, _SPACE = "--opening-cost rent", "--opening-cost rent --capacity space"
_BOTH = "opening_cost", "capacity"

PARTS = {
    "sites": {
        "opening costs": _site(10**4, _RENT, bwca.KMedian, None, "opening_cost"),
        "capacities": _site(200, _SPACE, bwca.KMedian, None, *_BOTH),
        "split demand": _site(
            200, f"{_SPACE} --split-demand", bwca.KMedian, None, *_BOTH, split_demand=True
        ),
        "budget": _site(1000, _RENT + " --budget {0.budget}", bwca.KMedian, None, "opening_cost"),
        "coverage": _site(
            1000, "--radius 10 --coverage 80%", bwca.KCenter, None, radius=10, coverage=0.8
        ),
        "max_moves": _site(
            1000,
            "--current today --max-moves 3",
            bwca.KMedian,
            K,
            current_centers=np.arange(K),
            max_moves=3,
        ),
        "full_radius": _site(
            1000, "-k 20 --radius 6 --full-radius 2", bwca.MaxCover, K, radius=6, full_radius=2
        ),
        "replicas with a radius": _site(
            300, "-k 20 --radius 6 --replicas 2", bwca.MaxCover, K, radius=6, n_replicas=2
        ),
        "alternatives": Feature(500, _on_plan(bwca.alternatives)),
        "sensitivity": Feature(1000, _on_plan(bwca.sensitivity)),
    },
    "proofs": {
        "verify KMedian": _verify(5000, "town", _TOWN, bwca.KMedian),
        "verify KCenter": _verify(10**4, "town", _TOWN, bwca.KCenter),
        "verify KMeans": _verify(1000, "town", _TOWN, bwca.KMeans, bound=True),
        "verify sparse KMedian": _verify(500, "texts", None, bwca.KMedian, metric="cosine"),
        "KMeans bound, 2 dimensions": Feature(
            1000,
            _fit("town", bwca.KMeans, bound=True),
            "cluster town.npy -k 20 --objective means",
            "town",
        ),
        "KMeans bound, 64 dimensions": Feature(
            200,
            _fit("vectors", bwca.KMeans, bound=True),
            "cluster vectors.npy -k 20 --objective means",
            "vectors",
        ),
    },
    "vectors": {
        "KMeans float32": _means(20_000, "vectors", "vectors.npy"),
        "KMeans float16": _means(20_000, "halves", "halves.npy"),
        "KMeans int8": _means(20_000, "codes", "codes.npy"),
        "KMeans cosine": _means(20_000, "vectors", "vectors.npy", metric="cosine"),
        "KMeans sparse": _means(20_000, "texts", "texts.npz", metric="cosine"),
        "transform": Feature(20_000, _on_means("transform")),
        "score": Feature(20_000, _on_means("score")),
        "KMedoids": Feature(1000, _fit("vectors", bwca.KMedoids, metric="euclidean")),
    },
    "metrics": {
        "swap euclidean": _metric(1000, "vectors", "euclidean"),
        "swap sparse cosine": _metric(1000, "texts", "cosine", ".npz"),
        "swap hamming": _metric(1000, "bits", "hamming"),
        "swap jaccard": _metric(1000, "bits", "jaccard"),
        "swap correlation": _metric(1000, "vectors", "correlation"),
        "swap minkowski": _metric(1000, "vectors", "minkowski:3"),
        "swap condensed": _metric(500, "condensed", "precomputed"),
        "swap callable": Feature(
            200, _fit("vectors", bwca.KMedian, method="swap", metric=lambda a, b: abs(a[0] - b[0]))
        ),
    },
    "hierarchies": {
        "AgglomerativeClustering": Feature(
            2000, lambda s: partial(bwca.AgglomerativeClustering(K).fit, s.vectors)
        ),
        "linkage along a graph": Feature(
            10**4,
            lambda s: partial(bwca.linkage, s.town, "ward", connectivity=s.links),
            "tree town.npy --method ward --connectivity links.npz",
            "town",
        ),
        "linkage along neighbours": Feature(
            2500,
            lambda s: partial(bwca.linkage, s.vectors, "average", n_neighbors=10),
            "tree vectors.npy --neighbors 10",
        ),
        "learn_metric": Feature(500, _learn_metric),
    },
    "shards": {
        "Dispatcher, 1.3 replicas": _shard(
            10**4, "vectors", "vectors.npy --replicas 1.3", n_replicas=1.3
        ),
        "Dispatcher, graph rule": _shard(2000, "vectors", "vectors.npy --rule graph", rule="graph"),
        "Dispatcher, sparse": _shard(5000, "texts", "texts.npz --metric cosine", metric="cosine"),
    },
    "maps": {
        "KMedian on roads": Feature(
            5000,
            _on_roads,
            "cluster town.csv --columns lat,lon --weight people --candidates lot -k 20 "
            "--roads streets.osm",
        ),
        "verify on roads": Feature(5000, _verify_on_roads),
        "report": Feature(10**4, _report, f"cluster {_TOWN} {_QUICK} --report out.html"),
        "GeoJSON": _file(10**4, "town.geojson", "--out out.geojson"),
        "GeoPackage": _file(10**4, "town.gpkg", "--out out.gpkg"),
        "Excel": _file(5000, "town.xlsx", "--out out.csv"),
    },
}


def command(feature, sample):
    for name in _INPUT_FILE.findall(feature.line):
        sample.file(name)
    words = feature.line.format(sample).split()
    return partial(run_program, [sys.executable, "-m", "bwca", *words], cwd=sample.folder)


def cpp_arrays(feature, sample):
    arrays = {name: getattr(sample, name) for name in ("people", "rent", "space")}
    if "--connectivity" in feature.line:
        arrays["from"], arrays["to"] = np.array(sample.links.nonzero(), np.int64)
    return arrays | {"points": getattr(sample, feature.cpp_points)}


def _rows(part):
    for name, feature in PARTS[part].items():
        sizes = {"100": 100, "n": feature.n, "10 n": 10 * feature.n}
        row = {"feature": name, "n": f"{feature.n:,}"}
        row |= {f"{way}, {size}": None for way in ("Python", "C++", "command") for size in sizes}
        for size, n in sizes.items():
            with tempfile.TemporaryDirectory() as folder:
                sample = Sample(n, Path(folder))
                run = timed(feature.prepare(sample))
                row[f"Python, {size}"] = cell(run)
                if run.seconds > _PATIENCE and size == "10 n":
                    continue
                if feature.cpp_points:
                    seconds = seconds_in_cpp(name, **cpp_arrays(feature, sample))
                    row[f"C++, {size}"] = duration(seconds)
                if feature.line:
                    row[f"command, {size}"] = cell(timed(command(feature, sample)))
        yield row


@suite
def sites():
    """Facility location in the plane, with 100 candidates."""
    return _rows("sites")


@suite
def proofs():
    """Loading and checking a certificate, and the bound of k-means."""
    return _rows("proofs")


@suite
def vectors():
    """k-means and the drop-in classes, in 64 dimensions or on sparse rows."""
    return _rows("vectors")


@suite
def metrics():
    """k-median by swaps under each distance, in 64 dimensions or on sparse rows."""
    return _rows("metrics")


@suite
def hierarchies():
    """The drop-in class, merging along links, and learning a distance from instances of 50."""
    return _rows("hierarchies")


@suite
def shards():
    """Fitting 20 shards and routing the same points."""
    return _rows("shards")


@suite
def maps():
    """Roads with as many crossings as points, the report, and files, which Python only reads."""
    return _rows("maps")
