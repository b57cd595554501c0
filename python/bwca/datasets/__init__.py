"""Instances with known properties: stable ones, hard ones, and ones to tune a linkage on."""

from bwca.datasets._balanced import make_local_maxima, make_stars
from bwca.datasets._hard import make_dominating_set, make_padded
from bwca.datasets._linkage import make_narrow_alpha, sample_instances
from bwca.datasets._planted import make_approximation_stable, make_resilient
from bwca.tsp import make_stable_tour

__all__ = [
    "make_approximation_stable",
    "make_dominating_set",
    "make_local_maxima",
    "make_narrow_alpha",
    "make_padded",
    "make_resilient",
    "make_stable_tour",
    "make_stars",
    "sample_instances",
]
