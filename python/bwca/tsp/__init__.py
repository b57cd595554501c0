"""Round trips through all points: short ones, bounds on the shortest, and their stability."""

from bwca.tsp._generator import make_stable_tour
from bwca.tsp._solve import Tour, solve
from bwca.tsp._stability import TourStability, stability

__all__ = ["Tour", "TourStability", "make_stable_tour", "solve", "stability"]
