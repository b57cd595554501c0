import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import bwca
from oracles import line, random_graph
from planning_oracles import KINDS, Case


def differ(first, second, min_changes):
    return min(len(first - second), len(second - first)) >= min_changes


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "min_changes"), [(0, 1), (1, 2)])
def test_each_is_the_best_one_left(kind, seed, min_changes):
    case = Case.drawn(kind, seed)
    model = case.fit()
    plans = bwca.alternatives(model, case.D, 4, min_changes)
    left = [sites for sites in case.plans() if case.cost(sites) < np.inf]
    for plan in plans:
        sites = set(plan.center_indices_.tolist())
        assert sites in left
        assert plan.cost_ == pytest.approx(case.cost(sites))
        assert plan.cost_ == pytest.approx(min(map(case.cost, left)))
        left = [other for other in left if differ(other, sites, min_changes)]

        assert plan.lower_bound_ == pytest.approx(model.lower_bound_)
        assert plan.gap_ * plan.cost_ == pytest.approx(plan.cost_ - model.lower_bound_, abs=1e-9)
        assert plan.optimal_ == (plan.cost_ == pytest.approx(model.cost_))
        given = {"sample_weight": case.weights, **case.arguments, **model.get_params()}
        checked = bwca.verify_plan(plan.certificate_, case.D, **given)
        assert checked.cost == pytest.approx(plan.cost_)
        assert checked.bound == bwca.verify(model.certificate_, case.D, **given)
    assert len(plans) == 4 or not left


def test_the_copies_are_ordinary_models():
    graph, table = random_graph(np.random.default_rng(0), 30)
    model = bwca.MaxCover(3, 5, metric="graph", random_state=0).fit(graph)
    first, *_, last = bwca.alternatives(model, graph, 3)
    assert first is not model
    assert np.array_equal(first.center_indices_, model.center_indices_)
    assert last.get_params() == model.get_params()
    assert last.coverage_ == (table[:, last.center_indices_].min(axis=1) <= 5).mean()
    assert last.coverage_bound_ == pytest.approx(model.coverage_bound_)
    assert np.array_equal(last.fit(graph).center_indices_, model.center_indices_)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_duplicate_of_a_point_is_no_other_site(form):
    X = form(line(0, 0, 1, 1, 3, 3, 3))
    plans = bwca.alternatives(bwca.KMedian(1).fit(X), X, min_changes=1)
    assert [plan.cluster_centers_[0, 0] for plan in plans] == [1, 3, 0]


def test_frames_keep_their_names_in_any_order():
    homes = pd.DataFrame({"x": [0.0, 4, 10]}, index=list("abc"))
    lots = pd.DataFrame({"x": [1.0, 5, 9]}, index=["west", "middle", "east"])
    rent = pd.Series({"east": 0, "west": 1, "middle": 2})
    model = bwca.KMedian(1).fit(homes, sample_weight=[1, 1, 5], candidates=lots, opening_cost=rent)
    plans = bwca.alternatives(model, homes[::-1], min_changes=1, candidates=lots)
    found = [(plan.center_names_.item(), plan.cost_) for plan in plans]
    assert found == [("east", 19), ("middle", 33), ("west", 50)]


def test_a_method_without_a_bound_gives_none():
    X = line(0, 1, 3, 10, 11, 14)
    plans = bwca.alternatives(bwca.KMedian(2, method="swap").fit(X), X)
    assert [plan.cost_ for plan in plans] == [7, 9, 12]
    assert {(p.method, p.lower_bound_, p.certificate_) for p in plans} == {("swap", None, None)}


def test_a_search_that_gives_up_says_so(monkeypatch):
    def give_up(*arguments):
        raise bwca.UndecidedError("no plan")

    X = line(0, 1, 3, 10)
    model = bwca.KMedian(2).fit(X)
    monkeypatch.setattr(bwca.KMedian, "_solve", give_up)
    with pytest.warns(ConvergenceWarning, match="gave up after 1 of 5"):
        assert len(bwca.alternatives(model, X)) == 1


@pytest.mark.parametrize("call", [bwca.alternatives, bwca.sensitivity])
def test_bad_input_is_named(call):
    X = line(0, 1, 3, 10)
    model = bwca.KMedian(2).fit(X)
    with pytest.raises(TypeError, match=r"KMedian, KCenter or MaxCover.*not KMeans"):
        call(bwca.KMeans(2).fit(X), X)
    with pytest.raises(NotFittedError):
        call(clone(model), X)
    for wrong in ({"X": 2 * X}, {"sample_weight": [1, 2, 3, 4]}, {"candidates": [0, 2]}):
        with pytest.raises(bwca.InputError, match="that it was fitted on"):
            call(model, **{"X": X} | wrong)
    with pytest.raises(bwca.InputError, match=r"^(n|error) must be"):
        call(model, X, 1.5)
