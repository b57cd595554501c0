"""A minute of the campaign, and that its checks catch what they are there for."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import bwca
from campaign import fits
from campaign.checks import Failure
from campaign.families import check_case, family_of
from campaign.runner import report, run


def test_the_first_cases():
    results = list(run(range(20_000), jobs=2))
    assert len(results) == 20_000
    assert all(result.outcome != "failed" for result in results), report(results)


def raise_the_bound(model):
    model.lower_bound_ *= 1.001


def lower_the_cost(model):
    model.cost_ *= 0.99999


def refuse(model):
    raise bwca.LimitError("the limits cannot be met")


def give_up(model):
    raise bwca.UndecidedError("no plan was found")


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (raise_the_bound, "lower_bound_ above the optimum"),
        (lower_the_cost, "wrong cost_"),
        (refuse, "false refusal"),
        (give_up, "gave up"),
    ],
)
@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        (bwca.KCenter, fits.center),
        (bwca.KCenter, fits.limited_center),
        (bwca.KMedian, fits.median),
        (bwca.KMedian, fits.limited_median),
        (bwca.MaxCover, fits.cover),
    ],
)
def test_a_planted_fault_is_caught(monkeypatch, estimator, check, fault, kind):
    fit = estimator.fit

    def faulty_fit(*arguments, **keywords):
        fault(model := fit(*arguments, **keywords))
        return model

    monkeypatch.setattr(estimator, "fit", faulty_fit)
    caught = 0
    for seed in range(20):
        try:
            check(seed)
        except Failure as failure:
            caught += failure.kind == kind
    assert caught >= 5  # many cases have no plan, or one that costs nothing


def test_a_case_is_shown_as_a_program(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    medians = (number for number in range(1000) if family_of(number) == "median")
    number = next(number for number in medians if check_case(number) == "optimal")
    command = [sys.executable, "-m", "campaign", "--show", str(number)]
    names = {}
    exec(subprocess.check_output(command, text=True, timeout=120), names)
    assert isinstance(names["model"], bwca.KMedian)
    assert names["model"].optimal_


@pytest.mark.parametrize(("check", "kind"), [(os._exit, "crash"), (time.sleep, "hang")])
def test_the_run_outlives_its_processes(check, kind):
    results = run(range(60, 62), jobs=1, check=check, patience=1)
    assert [(result.number, result.kind) for result in results] == [(60, kind), (61, kind)]
