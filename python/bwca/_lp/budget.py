"""Integer programmes that keep the outliers' budget exactly, and not only within a tolerance."""

import math
import time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from bwca._lp._highs import MilpResult, solve_milp

# Beyond the solver's tolerances, so that its rounding refuses no solution.
_LEEWAY = 1e-6


def solve_within_budget(
    cost: ArrayLike,
    matrix: Any,
    row_lower: ArrayLike,
    row_upper: ArrayLike,
    *,
    integer: ArrayLike,
    weights: NDArray[np.float64],
    budget: float,
    seconds: float,
) -> MilpResult:
    """As `solve_milp`, and with weights @ x <= budget.

    A variable that has weight must be an integer.
    """
    deadline, bound = time.monotonic() + seconds, -math.inf
    limits, most = [weights / (budget or 1)], [1 + _LEEWAY]
    while True:
        found = solve_milp(
            cost,
            sparse.vstack([matrix, *(sparse.csr_array(row[np.newaxis]) for row in limits)]),
            np.r_[row_lower, np.zeros(len(most))],
            np.r_[row_upper, most],
            integer=integer,
            time_limit=deadline - time.monotonic(),
        )
        bound = max(bound, found.bound)
        if found.x is None or weights[taken := (found.x > 0.5) & (weights > 0)].sum() <= budget:
            return MilpResult(found.x, bound, found.proven)
        # These fit only within the leeway. No other choice of as many, from among them and all
        # that are as heavy as the heaviest, fits any better.
        limits.append(1.0 * (taken | (weights >= weights[taken].max())))
        most.append(taken.sum() - 1)
