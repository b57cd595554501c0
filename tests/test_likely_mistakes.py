"""Square tables that are hardly what was meant get one warning, in every call alike."""

import contextlib

import numpy as np
import pandas as pd
import pytest

import bwca

AT = np.array([0.0, 1, 3, 10, 12, 13])
D = abs(AT[:, None] - AT)

CENTERS = {
    "median": lambda X, metric: bwca.KMedian(1, metric=metric).fit(X),
    "center": lambda X, metric: bwca.KCenter(1, metric=metric).fit(X),
    "cover": lambda X, metric: bwca.MaxCover(1, metric=metric).fit(X),
    "predict": lambda X, metric: bwca.KMedian(2, metric=metric).fit(D[:5]).predict(X),
    "evaluate": lambda X, metric: bwca.evaluate(X, [0], metric=metric),
}
TREES = {
    "linkage": lambda X, metric: bwca.linkage(X, metric=metric),
    "prune": lambda X, metric: bwca.prune(bwca.linkage(AT[:, None]), 2, X, metric=metric),
    "AlphaLinkage": lambda X, metric: bwca.AlphaLinkage(metric=metric).fit(X),
    "tune_linkage": lambda X, metric: bwca.tune_linkage([X], n_clusters=2, metric=metric),
}
TOURS = {
    "tour": bwca.tsp.solve,
    "stability of a tour": lambda X, metric: bwca.tsp.stability(X, metric=metric),
}
CALLS = CENTERS | TREES | TOURS
ON_POINTS = CALLS | {
    "means": lambda X, _: bwca.KMeans(2).fit(X),
    "dispatcher": lambda X, _: bwca.Dispatcher(2).fit(X),
    "distributed": lambda X, _: bwca.distributed.fit(bwca.KMedian(2), [X]),
}


def filled(value):
    return np.where(np.eye(6), value, D)


def warns_once(words, call, *arguments):
    # A tree goes on to refuse a matrix that is not symmetric.
    with pytest.warns(bwca.InputWarning, match=words) as caught, contextlib.suppress(ValueError):
        call(*arguments)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("half", "side"), [(np.triu, "below"), (np.tril, "above")])
def test_a_triangle(name, half, side):
    warns_once(f"zeros {side}", CALLS[name], half(D), "precomputed")


@pytest.mark.parametrize("name", CENTERS | TREES)
@pytest.mark.parametrize("filler", [9999, np.inf])
def test_a_filler_on_the_diagonal(name, filler):
    warns_once(f"{filler} all along", CALLS[name], filled(filler), "precomputed")


@pytest.mark.parametrize("name", ON_POINTS)
def test_distances_as_points(name):
    warns_once('metric="precomputed"', ON_POINTS[name], D, "euclidean")


@pytest.mark.parametrize("call", [bwca.stability, bwca.persistence])
def test_refits_do_not_repeat_the_warning(call):
    with pytest.warns(bwca.InputWarning):
        model = bwca.KMedian(2, metric="precomputed").fit(filled(9999))
    warns_once("all along", call, model, filled(9999))


def test_a_large_matrix():
    at = np.random.default_rng(0).random(500).astype(np.float32)
    large = abs(at[:, None] - at)
    warns_once("zeros below", CALLS["evaluate"], np.triu(large), "precomputed")
    warns_once("as points", CALLS["evaluate"], large, "euclidean")


def test_sound_tables_pass_in_silence():
    assert bwca.tsp.solve(filled(9999), "precomputed").cost == 26
    rng = np.random.default_rng(0)
    for table in (D, filled(0.5), D + 1, np.zeros((6, 6)), np.ones((6, 6)), np.triu(D[:3, :3])):
        bwca.evaluate(table, [0], metric="precomputed")
    bwca.evaluate(np.where(D % 3 == 0, 2.0, 1), [0], metric="precomputed")
    for table in (np.eye(6), np.zeros((6, 6)), rng.random((6, 6)), [[0, 1], [1, 0]]):
        bwca.evaluate(table, [0])


def test_a_column_of_row_numbers_among_costs():
    costs = pd.DataFrame({"customer": [1, 2, 3], "s1": [100, 200, 500], "s2": [500, 400, 100]})
    model = bwca.KMedian(1, metric="precomputed")
    with pytest.warns(bwca.InputWarning, match="'customer' is taken for a site"):
        model.fit(costs)
    assert model.fit(costs.set_index("customer")).cost_ == 800


def test_weights_that_are_a_coordinate_too():
    homes = pd.DataFrame({"x": [0, 1, 5], "people": [9, 1, 1]})
    with pytest.warns(bwca.InputWarning, match="'people' is both"):
        bwca.KMedian(1).fit(homes, sample_weight=homes.people)


def test_a_list_that_could_be_labels_or_positions():
    homes = pd.DataFrame({"x": [0, 1, 5, 9]}, index=[1, 2, 3, 4])
    with pytest.warns(bwca.InputWarning, match="taken as positions"):
        assert bwca.evaluate(homes, [1]).total == 13
    assert bwca.evaluate(homes, np.array([1])).total == 13
    assert bwca.evaluate(homes, ["1"]).total == 15


def test_ids_that_lost_their_leading_zeros_still_match():
    homes = pd.DataFrame({"x": [0, 1, 5]}, index=["01001", "01003", "01005"])
    people = pd.Series([9, 1, 1], index=[1005, 1003, 1001])
    assert bwca.KMedian(1).fit(homes, sample_weight=people).center_names_.tolist() == ["01005"]
