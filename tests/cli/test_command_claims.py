"""The sentence about the bound must stay true when it is rounded."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from bwca._figures import DOWN, UP, figure, margin
from bwca._proof import proof


def exactly(text):
    return Fraction(text.replace(",", "").rstrip("%"))


def test_figures_round_the_safe_way_at_any_scale():
    rng = np.random.default_rng(0)
    for bound, excess in 10 ** rng.uniform([-30, -6], [30, 1], (2000, 2)):
        assert bound * (1 - 2e-5) < exactly(figure(bound, DOWN)) <= bound
        assert exactly(figure(bound, UP)) >= bound
        assert excess <= exactly(margin(bound * (1 + excess), bound)) / 100 <= 1.11 * excess


@pytest.mark.parametrize(
    ("objective", "radius", "cost", "bound", "sentence"),
    [
        ("median", None, 34, 33.899999, "No plan beats 33.8999; this one costs at most 0.3% more."),
        ("center", None, 20, 10, "No plan beats 10; this one costs at most 100% more."),
        ("center", None, 20, 0, "No bound above 0 was proved, so a much better plan may exist."),
        ("median", None, 5, 5, "This plan is optimal."),
        ("median", None, 5, 5 - 1e-9, "This plan is optimal, to one part in a million."),
        (
            "median",
            None,
            5,
            None,
            "--method swap gives no bound on how much better a plan could be.",
        ),
        ("center", 2.5, 9, 7.2, "No plan with fewer than 8 centers meets the radius of 2.5."),
        (
            "cover",
            2.5,
            30,
            20,
            "No plan covers more than 80 (80%); this one covers at most 13% less.",
        ),
    ],
)
def test_the_claim_in_plain_words(objective, radius, cost, bound, sentence):
    model = SimpleNamespace(
        method="swap",
        metric="euclidean",
        radius=radius,
        cost_=cost,
        lower_bound_=bound,
        optimal_=bound is not None and cost - bound < 1e-6,
        covered_weight_=70,
        coverage=None,
    )
    assert proof(model, objective).brief == sentence
