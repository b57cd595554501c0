"""Data frames beside the points: as sites, as the parts of a distributed fit, and as batches."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import bwca

X = np.random.default_rng(0).integers(0, 50, (40, 2)) * 1.0
FRAMES = {
    "pandas": lambda X: pd.DataFrame(X, np.arange(len(X))[::-1], ["x", "y"]),
    "pandas nullable": lambda X: pd.DataFrame(X, columns=["x", "y"]).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, ["x", "y"], orient="row"),
}
each_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def answers(frame):
    sited = bwca.KMedian(3, fixed_centers=frame(X[:1]), random_state=0)
    sited.fit(frame(X), candidates=frame(X[5:12]))
    spread = bwca.distributed.fit(bwca.KMeans(3, random_state=0), [frame(X[:9]), frame(X[9:])])
    local = bwca.DispatchedRegressor(Ridge(), bwca.Dispatcher(2, random_state=0))
    return [
        sited.assign(frame(X)),
        bwca.stability(sited, frame(X), 1.01).certified,
        bwca.persistence(sited, frame(X), n_trials=2, random_state=0).points,
        spread.predict(frame(X)),
        local.fit(frame(X), X[:, 0]).predict(frame(X), down=[0]).round(6),
    ]


@each_frame
def test_frames_give_the_answers_of_arrays(frame):
    np.testing.assert_equal(answers(frame), answers(np.asarray))


@each_frame
def test_columns_in_another_order_are_matched(frame):
    def results(order):
        points, sites = frame(X), frame(X[:4])[order]
        means = bwca.KMeans(4, init=sites, random_state=0).fit(points)
        local = bwca.DispatchedRegressor(Ridge(), bwca.Dispatcher(2, random_state=0))
        model = bwca.KMedian(2, random_state=0).fit(points, candidates=sites)
        new = points[order]
        return [
            bwca.evaluate(points, sites).total,
            model.cluster_centers_,
            model.predict(new),
            model.assign(new),
            bwca.stability(model, new, candidates=sites).refuted,
            bwca.persistence(means, new, n_trials=2, random_state=0).points,
            means.transform(new),
            means.score(new),
            bwca.Dispatcher(3, random_state=0).fit(points).route(new),
            local.fit(points, X[:, 0]).predict(new),
            bwca.distributed.fit(bwca.KMeans(4, fixed_centers=sites), [points]).predict(new),
        ]

    np.testing.assert_equal(results(["y", "x"]), results(["x", "y"]))
