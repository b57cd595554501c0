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
def test_columns_in_another_order_are_refused(frame):
    points, swapped = frame(X), frame(X[:2])[["y", "x"]]
    for call in (
        lambda: bwca.evaluate(points, swapped),
        lambda: bwca.KMedian(2).fit(points, candidates=swapped),
        lambda: bwca.distributed.fit(bwca.KMeans(3, fixed_centers=swapped), [points]),
        lambda: bwca.distributed.fit(bwca.KMeans(3), [points]).predict(swapped),
    ):
        with pytest.raises(ValueError, match=r"are y, x, but|same order"):
            call()
