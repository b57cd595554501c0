import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler

import bwca
from oracles import data_file


def test_local_lines_fit_a_curve_that_one_line_cannot():
    X = np.random.default_rng(0).uniform(-3, 3, (2000, 1))
    y = np.sin(3 * X[:, 0])
    model = bwca.DispatchedRegressor(
        LinearRegression(), bwca.Dispatcher(16, random_state=0), n_jobs=2
    )
    assert model.fit(X, y).score(X, y) > 0.98 > 0.2 > LinearRegression().fit(X, y).score(X, y)


def test_shards_that_hold_one_class_or_nothing():
    X = np.repeat([0.0, 10, 20], 20)[:, np.newaxis]
    y = np.repeat(["a", "b", "c"], 20)
    for dispatcher in (bwca.Dispatcher(3, balance=0), bwca.Dispatcher(5, balance=None)):
        model = bwca.DispatchedClassifier(LogisticRegression(), dispatcher).fit(X, y)
        assert model.predict([[1], [9], [30]]).tolist() == ["a", "b", "c"]
        np.testing.assert_array_equal(model.predict_proba([[1], [9], [30]]), np.eye(3))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_letters_are_read_as_well_with_a_shard_down():
    table = np.loadtxt(data_file("uci/letter-recognition.data"), str, delimiter=",")
    X, y = StandardScaler().fit_transform(table[:, 1:].astype(float)), table[:, 0]
    dispatcher = bwca.Dispatcher(16, n_replicas=2, random_state=0)
    model = bwca.DispatchedClassifier(LogisticRegression(max_iter=30), dispatcher).fit(
        X[:16000], y[:16000]
    )
    scores = [np.mean(model.predict(X[16000:], down=down) == y[16000:]) for down in ([], [0], [7])]
    assert scores[0] > 0.85
    assert min(scores) > scores[0] - 0.015
