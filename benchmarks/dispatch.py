"""Dispatch: the accuracy of local models, the loads of new points, and the speed of routing."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import bwca
from benchmarks._data import blobs, data_file, places
from benchmarks._faiss import faiss
from benchmarks._harness import measure, race, suite, verdict

_TRAINING = 16_000


def _span(loads):
    return f"{np.min(loads):.2f} to {np.max(loads):.2f}"


@suite
def letter():
    """Logistic regression on each of 16 shards, as the mean of five seeds."""
    table = np.loadtxt(data_file("uci/letter-recognition.data"), str, delimiter=",")
    X, y = table[:, 1:].astype(float), table[:, 0]
    X = StandardScaler().fit(X[:_TRAINING]).transform(X)
    settings = [{}, {"rule": "neighbor"}, {"n_replicas": 2}, {"balance": None}]
    for options in [*settings, {"rule": "tree"}, {"rule": "lsh"}, {"rule": "random"}]:
        scores, losses, loads = [], [], []
        for seed in range(5):
            dispatcher = bwca.Dispatcher(16, random_state=seed, **options)
            model = bwca.DispatchedClassifier(LogisticRegression(max_iter=1000), dispatcher)
            model.fit(X[:_TRAINING], y[:_TRAINING])
            each = [model.predict(X[_TRAINING:], down=down) for down in [[], *range(16)]]
            whole, *without = np.mean(np.array(each) == y[_TRAINING:], axis=1)
            scores.append(whole)
            losses.append(whole - min(without))
            loads.append(model.dispatcher_.loads_ / model.dispatcher_.loads_.mean())
        yield {
            "setting": options or "default",
            "accuracy": f"{np.mean(scores):.1%}",
            "training loads": _span(loads),
            "points lost with the worst shard": f"{100 * max(losses):.2f}",
        }


@suite
def new_points():
    """Fitted on half of the places, with the loads of the other half."""
    learned, new = np.array_split(np.random.default_rng(0).permutation(places()), 2)
    for rule in ("price", "neighbor"):
        for k in (16, 64):
            shards = bwca.Dispatcher(k, rule=rule, random_state=0).fit(learned).route(new)
            loads = np.bincount(shards.ravel(), minlength=k) * k / len(new)
            yield {
                "rule": rule,
                "shards": k,
                "loads": _span(loads),
                "met": verdict(np.abs(loads - 1).max() <= 0.2),
            }


@suite
def routing():
    """A million points, beside a flat search of faiss over the same centers."""

    for dims, k, replicas in [(2, 16, 1), (16, 16, 1), (16, 16, 2), (128, 16, 1), (128, 256, 2)]:
        X = blobs(10**6, dims, 300)
        dispatcher = bwca.Dispatcher(k, replicas, random_state=0).fit(X[:10_000])
        index = faiss.IndexFlatL2(dims)
        index.add(dispatcher.cluster_centers_.astype(np.float32))
        ours = measure(lambda d=dispatcher, X=X: d.route(X), seconds=0.5)
        peer = measure(lambda i=index, X=X, r=replicas: i.search(X, r), seconds=0.5)
        yield race(f"{dims} dimensions, {k} shards, {replicas} each", ours, "faiss", peer, target=1)
