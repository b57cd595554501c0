"""Sharing the work among the clusters, and testing each at one factor after another."""

import contextlib
import math

import numpy as np

from bwca._errors import UndecidedError, UnreachableError
from bwca._run import Show
from bwca._stability.bracket import CLOSE, Bracket
from bwca._stability.judge import Judge, Outcome

_LARGEST_FACTOR = 1000.0


class Sweep:
    """Tests get little work at first, and four times as much in each later pass."""

    def __init__(self, judge: Judge, factor: float | None, show: Show) -> None:
        self._judge, self._search, self._factor, self._show = judge, judge.search, factor, show
        table = self._table = judge.table
        self._ceiling = factor or math.exp(min(math.log(_LARGEST_FACTOR) * table.power, 200))
        growth = min(2.0 ** min(table.power, 200), self._ceiling)
        self.brackets = [Bracket(growth, self._ceiling) for _ in judge.clusters]
        fixed_work = float(np.clip(max(1.8e4 * table.costs.size, 3e8 * table.k), 4e9, 3e10))
        self._most_work = fixed_work if judge.solver.deadline is None else math.inf
        self._seconds = judge.solver.seconds_left
        judge.solving_left = self._most_work / 2
        self._share = max(fixed_work / (100 * table.k), 4.0 * table.costs.size)

    @property
    def _work(self) -> float:
        return self._search.work + self._judge.work

    @property
    def _is_spent(self) -> bool:
        return self._work > self._most_work or self._judge.solver.seconds_left == 0

    @property
    def _share_done(self) -> float:
        if 0 < self._seconds < math.inf:
            return 1 - self._judge.solver.seconds_left / self._seconds
        return min(self._work / self._most_work, 1)

    def run(self) -> None:
        waiting = [i for i, cluster in enumerate(self._judge.clusters) if cluster.inside.any()]
        self._try_obvious_rivals(waiting)
        while waiting and not self._is_spent:
            waiting = self._pass(waiting)
            self._share *= 4

    def _try_obvious_rivals(self, indices: list[int]) -> None:
        """The best centers themselves, and the best k − 1 with a further one in the cluster."""
        judge, table = self._judge, self._table
        self._show("Trying obvious rivals", 0)
        fewer = None
        if table.k - 1 > len(table.fixed) and any(judge.refuted(i) > 1 for i in indices):
            with contextlib.suppress(UnreachableError, UndecidedError):
                fewer = judge.solver.solve(table.costs, table.k - 1, to_prove=False).centers
        for index in indices:
            rivals = [judge.best.centers]
            if fewer is not None:
                inside = judge.clusters[index].inside
                paid = table.costs[:, fewer][inside].min(axis=1, keepdims=True)
                totals = table.weights[inside] @ np.minimum(table.costs[inside], paid)
                totals[fewer] = np.inf
                rivals.append(np.append(fewer, totals.argmin()))
            for centers in rivals:
                factor = min(self._ceiling, judge.refuted(index) * (1 - CLOSE))
                is_settled = self._factor is not None and judge.refuted(index) <= self._factor
                if (
                    factor >= 1
                    and not is_settled
                    and not self._is_spent
                    and judge.work < self._most_work / 3
                ):
                    judge.weigh(centers, index, factor)

    def _pass(self, indices: list[int]) -> list[int]:
        """Takes the clusters in turn until none has a test left. Returns those short of work."""
        starved: set[int] = set()
        for index in indices:
            self.brackets[index].start_pass()
        while indices:
            tests = [(index, self._next_factor(index)) for index in indices]
            indices = [index for index, factor in tests if factor is not None]
            for index, factor in tests:
                if self._is_spent:
                    return []
                if factor is not None and not self._test(index, factor):
                    starved.add(index)
        return sorted(starved)

    def _next_factor(self, index: int) -> float | None:
        bracket, refuted = self.brackets[index], self._judge.refuted(index)
        if self._factor is None:
            return bracket.next_factor(refuted)
        is_tried = bracket.certified or bracket.doubts or refuted <= self._factor
        return None if is_tried else self._factor

    def _test(self, index: int, factor: float) -> bool:
        """Certifies, refutes or leaves a doubt. Says whether it had enough work."""
        judge, search, bracket = self._judge, self._search, self.brackets[index]
        if judge.refuted(index) <= factor:
            return True
        self._show("Testing clusters", self._share_done)
        cluster = judge.clusters[index]
        search.begin(np.flatnonzero(cluster.inside), cluster.allowance, factor)
        until = self._work + self._share
        is_certain = True
        while self._work <= until and (centers := search.next(until - judge.work)) is not None:
            outcome = judge.weigh(centers, index, factor)
            if outcome is Outcome.REFUTES:
                return True
            is_certain &= outcome is Outcome.HARMLESS
            if not is_certain and judge.solving_left < 0:
                break
        if search.has_ended and is_certain:
            bracket.certified = factor
        else:
            bracket.doubts.append(factor)
        return search.has_ended
