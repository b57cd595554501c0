"""Tours beside the published optima, and on inputs that have none."""

import numpy as np
from scipy.spatial.distance import cdist

import bwca
from benchmarks._data import blobs, data_file, references
from benchmarks._harness import duration, figures, measure, percent, suite, verdict


def _published(kind, most, least=1):
    """The name, matrix and optimum of each instance of `least` to `most` nodes."""
    folder = "tsplib" if kind == "tsp" else "tsplib-atsp"
    for row in references(folder, problem=kind):
        path = data_file(folder) / f"{row['instance']}.{kind}"  # some rows are only other names
        if path.exists() and least <= len(bwca.io.read(path).ids) <= most:
            yield row["instance"], bwca.io.read(path, metric="precomputed").data, row["value"]


def _solve(X, metric, **options):
    return measure(lambda: bwca.tsp.solve(X, metric, **options), lambda found: found.cost, 0)


def _beside_the_optima(instances):
    runs = [(name, _solve(D, "precomputed"), best) for name, D, best in instances]
    above = [run.cost / best - 1 for _, run, best in runs]
    below = [1 - run.result.lower_bound / best for _, run, best in runs]
    for title, values, show in [
        ("tour above the optimum", above, percent),
        ("bound below the optimum", below, percent),
        ("time", [run.seconds for _, run, _ in runs], duration),
    ]:
        yield {
            f"{len(runs)} instances": title,
            "least": show(min(values)),
            "mean": show(np.mean(values)),
            "most": show(max(values)),
            "most on": runs[np.argmax(values)][0],
        }


@suite
def tsplib():
    """TSPLIB's symmetric instances of up to 1,000 nodes."""
    yield from _beside_the_optima(_published("tsp", 1000))


@suite
def larger():
    """TSPLIB's symmetric instances of 1,001 to 2,500 nodes."""
    yield from _beside_the_optima(_published("tsp", 2500, least=1001))


@suite
def atsp():
    """TSPLIB's asymmetric instances."""
    yield from _beside_the_optima(_published("atsp", 1000))


@suite
def exact():
    """Proofs for the instances of up to 100 nodes."""
    for kind in ("tsp", "atsp"):
        for name, D, best in _published(kind, 100):
            run = _solve(D, "precomputed", method="exact")
            proved = run.result.lower_bound == run.cost == best
            yield {"input": name, "time": duration(run.seconds), "proved": verdict(proved)}


@suite
def stability():
    """The stability factors of optimal tours."""
    inputs = {name: D for kind in ("tsp", "atsp") for name, D, _ in _published(kind, 100)}
    inputs["make_stable_tour(1000)"] = bwca.tsp.make_stable_tour(1000, random_state=0)[0]
    for name in ("ulysses22", "berlin52", "ftv55", "kroA100", "make_stable_tour(1000)"):
        run = measure(lambda D=inputs[name]: bwca.tsp.stability(D, metric="precomputed"), None, 0)
        factors = {key: f"{getattr(run.result, key):.6f}" for key in ("certified", "refuted")}
        yield {"input": name, "time": duration(run.seconds), **factors}


@suite
def other():
    """Inputs with no published optimum, where the gap is all that is known."""
    rng = np.random.default_rng(7)
    plane = rng.random((20_000, 2))
    detours = cdist(plane[:1000], plane[:1000]) * rng.uniform(1, 1.3, (1000, 1000))
    roads = bwca.io.read(data_file("tntp-roads/Winnipeg_net.tntp"), through_zones=True)
    for name, X, metric in [
        ("100 uniform points", plane[:100], "euclidean"),
        ("1,000 points in 30 blobs, 64 dimensions", blobs(1000, 64, 30), "euclidean"),
        ("1,000 points, each direction up to 30% longer", detours, "precomputed"),
        ("Winnipeg's one-way roads, 1,040 nodes", roads.largest_component().data, "graph"),
        ("5,000 uniform points", plane[:5000], "euclidean"),
        ("20,000 uniform points", plane, "euclidean"),
    ]:
        run = _solve(X, metric)
        yield {"input": name, **figures(run), "gap": percent(run.result.gap)}
