"""One set of centers, and the factors at which its assignments could be optimal."""

import numpy as np

from bwca._stability.given import Floats, Indices
from bwca._stability.table import ROUNDING, Table
from bwca._stability.witness import Perturbation


def _ratios(costs: Floats, bases: Floats | float) -> Floats:
    """The least factors, from 1 up, that take the bases to the costs."""
    with np.errstate(all="ignore"):
        return np.where(costs <= bases, 1.0, costs / bases)


class Rival:
    """The perturbation that favours an assignment most grows every distance that it does not use.

    For a sum, those that it uses stay as they are. For a radius they grow too, as far as they can
    without changing the assignment or its radius.
    """

    def __init__(self, table: Table, centers: Indices, optimum: float) -> None:
        self.table, self.centers = table, centers
        self.offers = table.costs[:, centers]
        self.nearest = self.offers.argmin(axis=1)
        self._bases = self.offers.min(axis=1)
        if table.is_radius:
            self._bases = np.minimum(self._bases, optimum)
        self.others: list[Indices] = []
        """Sets of centers that it must not lose to. They matter for a sum alone."""

    def paid(self, labels: Indices) -> Floats:
        return self.offers[np.arange(len(labels)), labels]

    def factors(self, at_most: float) -> Floats:
        """The least at which each point may go to each center, or infinity beyond `at_most`."""
        bases = self._bases[:, np.newaxis]
        allowed = (self.offers <= at_most * (1 + ROUNDING) * bases) & np.isfinite(self.offers)
        return np.where(allowed, _ratios(self.offers, bases), np.inf)

    def perturbation(self, labels: Indices, factor: float) -> Perturbation:
        radius = self.paid(labels).max() if self.table.is_radius else 0
        caps = np.minimum(factor * self.paid(self.nearest), radius)
        return Perturbation(factor, np.arange(len(labels)), self.centers[labels], caps)

    def least_factor(self, labels: Indices, at_most: float) -> float | None:
        """The least, up to `at_most`, that allows the assignment and at which no other beats it."""
        paid, weights = self.paid(labels), self.table.weights
        total = self.table.total(paid)
        threats = [self._threat(labels, other) for other in self.others]

        def holds(factor: float) -> bool:
            return bool(np.all(paid <= factor * (1 + ROUNDING) * self._bases)) and all(
                weights @ np.minimum(kept, factor * grown) >= total * (1 - ROUNDING)
                for kept, grown in threats
            )

        if total == np.inf or not holds(at_most):
            return None
        factor = float(_ratios(paid, self._bases).max())
        for kept, grown in threats:
            # The other's cost is concave in the factor, so Newton's steps never overshoot.
            while (slope := float(weights @ np.where(factor * grown < kept, grown, 0))) > 0:
                short = total - float(weights @ np.minimum(kept, factor * grown))
                if short <= total * ROUNDING / 2:
                    break
                factor += short / slope
        return next(filter(holds, sorted([1.0, factor, at_most])))

    def _threat(self, labels: Indices, other: Indices) -> tuple[Floats, Floats]:
        """What each point pays the other centers over distances that stay, and that grow."""
        costs, twins, used = self.table.costs, self.table.twins, self.centers[labels]
        kept = np.where(np.isin(self.centers, other)[labels], self.paid(labels), np.inf)
        paired = other[twins[other] >= 0]
        served_by = twins[used[twins[paired]]]
        paired, served_by = paired[served_by >= 0], served_by[served_by >= 0]
        np.minimum.at(kept, served_by, costs[served_by, paired])
        return kept, costs[:, other].min(axis=1)

    def cut(self, other: Indices, labels: Indices, factor: float) -> Floats:
        """A term for each point and center. An assignment whose terms sum to over 0 loses to the
        other centers; for `labels`, the converse holds too."""
        costs, twins, weights = self.table.costs, self.table.twins, self.table.weights
        grown = factor * costs[:, other].min(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            terms = self.offers - grown
        shared = np.isin(self.centers, other)
        terms[:, shared] = np.fmax(terms[:, shared], 0)
        terms *= weights[:, np.newaxis]
        # A center that closes can reach a new one that it served over a distance that stayed.
        paired = other[twins[other] >= 0]
        for c in np.flatnonzero((twins[self.centers] >= 0) & ~shared):
            row, served = twins[self.centers[c]], paired[labels[twins[paired]] == c]
            if len(served) > 0:
                site = served[costs[row, served].argmin()]
                terms[twins[site], c] += weights[row] * max(0, grown[row, 0] - costs[row, site])
        return np.asarray(terms)

    def swaps(self, labels: Indices, sites: Indices) -> list[Indices]:
        """The sets that move one center to the best of the sites for its points."""
        table, moved = self.table, []
        for c in range(len(table.fixed), table.k):
            members = np.flatnonzero(labels == c)
            site = sites[
                (table.weights[members] @ table.costs.T[np.ix_(sites, members)].T).argmin()
            ]
            if site not in self.centers:
                moved.append(np.where(np.arange(table.k) == c, site, self.centers))
        return moved
