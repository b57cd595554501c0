"""The shortest tour on the legs that a search has not ruled out, by HiGHS with subtour cuts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from bwca import _core, _memory
from bwca._lp._highs import solve_milp

# Costs are scaled so that the known tour's is about 2^20. The leeway is then far beyond the
# solver's absolute tolerances, and a billionth of that cost.
_SCALE_BITS = 20
_LEEWAY = 1e-3
_BYTES_PER_LEG = 800  # here and in HiGHS
_SECONDS_PER_ENTRY = 1e-6  # HiGHS takes up to this to load a programme, whatever its time limit


@dataclass(frozen=True)
class Verdict:
    stops: NDArray[np.int64] | None
    """The best tour of the remainder's points, if the search for it did not end sooner."""
    bound: float
    """No tour of the remainder costs less."""


class _Programme:
    """A variable for each leg, and rows that are added as solutions break them."""

    def __init__(self, rest: _core.tour.Remainder) -> None:
        self.rest = rest
        self.n, self.tails, self.heads = len(rest.points), rest.tails, rest.heads
        m = len(self.tails)
        _memory.require(_BYTES_PER_LEG * m, f"a programme of {m:,} legs", 'use method="auto"')
        leaving, entering = (
            sparse.csr_array((np.ones(m), (ends, np.arange(m))), (self.n, m))
            for ends in (self.tails, self.heads)
        )
        self.rows = [leaving + entering] if rest.symmetric else [leaving, entering]
        self.degrees = np.full(self.n * len(self.rows), 2.0 if rest.symmetric else 1.0)
        self.limits: list[int] = []
        ahead = (self.heads - self.tails) % self.n
        self.is_known = (ahead == 1) | (rest.symmetric & (ahead == self.n - 1))

    def limit(self, legs: NDArray[np.bool_], most: int) -> None:
        self.rows.append(sparse.csr_array(np.atleast_2d(legs).astype(np.float64)))
        self.limits.append(most)

    def forbid_subtours(self, sets: list[list[int]], search: _core.tour.Search) -> None:
        """A set and the other stops give the same cut, and the smaller has fewer legs."""
        sides = {}
        for stops in sets:
            inside = np.isin(np.arange(self.n), stops, invert=2 * len(stops) > self.n)
            sides[inside.tobytes()] = inside
        for inside in sides.values():
            if search.seconds_left <= 0:
                break
            self.limit(inside[self.tails] & inside[self.heads], int(inside.sum()) - 1)

    def tour(self, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        ends = self.tails[chosen], self.heads[chosen]
        legs = sparse.csr_array((np.ones(self.n), ends), (self.n, self.n))
        return self.rest.points[depth_first_order(legs, 0, not self.rest.symmetric)[0]]


def close_gap(search: _core.tour.Search) -> None:
    """Find the optimum or prove that it is known, unless time runs out."""

    def is_enough(bound: float) -> bool:
        search.raise_bound(bound)
        return search.is_closed

    # The bound is as fine as the known tour is cheap, so one with a huge leg takes another round.
    while not search.is_closed and search.seconds_left > 0:
        programme, known = _Programme(search.remainder()), search.cost
        if programme.n <= (3 if programme.rest.symmetric else 2):
            break  # there is one tour, whose bound lacks only the rounding of its costs
        start = programme.is_known if known < math.inf else None
        verdict = _cut_and_solve(search, programme, is_enough, start)
        search.raise_bound(verdict.bound)
        if verdict.stops is not None:
            search.accept(verdict.stops)
        if search.cost == known:
            break


def best_rival(search: _core.tour.Search) -> Verdict:
    """The best tour but the known one, or a bound that shows all others to cost more."""
    programme = _Programme(search.remainder())
    programme.limit(programme.is_known, programme.n - 2)
    return _cut_and_solve(search, programme, lambda bound: bound > search.cost)


def _cut_and_solve(
    search: _core.tour.Search,
    programme: _Programme,
    is_enough: Callable[[float], bool],
    start: NDArray[np.bool_] | None = None,
) -> Verdict:
    """Cut the relaxation until it has no subtour, and then the integer programme likewise."""
    costs = programme.rest.costs
    if len(costs) == 0:
        return Verdict(None, math.inf)
    exponent = _SCALE_BITS - math.frexp(search.cost if search.cost < math.inf else costs.max())[1]
    bound, integer = 0.0, False
    while search.seconds_left > _SECONDS_PER_ENTRY * sum(row.nnz for row in programme.rows):
        found = solve_milp(
            np.ldexp(costs, exponent),
            sparse.vstack(programme.rows),
            np.r_[programme.degrees, np.full(len(programme.limits), -np.inf)],
            np.r_[programme.degrees, programme.limits],
            integer=integer,
            start=start if integer else None,
            time_limit=search.seconds_left,
        )
        bound = max(bound, math.ldexp(found.bound - _LEEWAY, -exponent))
        if found.x is None or is_enough(bound):
            break
        search.report(bound / search.cost if search.cost else 1)
        amounts = np.round(found.x) if integer else found.x
        if sets := _core.tour.subtours(programme.rest, amounts):
            programme.forbid_subtours(sets, search)
        elif integer:
            return Verdict(programme.tour(amounts > 0.5), bound)
        else:
            integer = True
    return Verdict(None, bound)
