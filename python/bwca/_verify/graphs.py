"""Distances along shortest paths, from searches on only the part of the graph that each needs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from bwca._errors import InputError
from bwca._verify.spaces import (
    EPSILON,
    LARGEST,
    Block,
    Floats,
    Indices,
    Space,
    chunks,
    grouped,
    input_rounding,
)

_CELLS = 2**17  # of the searches' rows, with which a region is not worth dividing
_FEW_SEARCHES = 12  # likewise
_PARTS = 4  # of a region


class _Region(NamedTuple):
    """Searches on a subgraph. One needs the nodes within its own limit plus the node's slack."""

    arcs: Any
    slacks: Floats
    origins: Indices
    """Positions among the points or the sites. The next two have an entry for each."""
    starts: Indices
    limits: Floats
    targets: Indices
    """Positions on the other side, whose nodes are the `ends`."""
    ends: Indices

    @property
    def is_small(self) -> bool:
        return len(self.starts) <= max(_FEW_SEARCHES, _CELLS // len(self.slacks))

    def neighbourhoods(self, rng: np.random.Generator) -> Iterator[Indices]:
        """The origins by the nearest of a few of them, in groups that are all smaller."""
        seeds = np.unique(rng.choice(self.starts, _PARTS))
        search: Any = dijkstra(self.arcs, False, seeds, return_predecessors=True, min_only=True)
        found, cells = np.unique(search[2][self.starts], return_inverse=True)
        most = len(self.starts) - len(self.starts) // 16 - 1  # so that the division ends
        for cell in grouped(cells, len(found)):
            yield from chunks(cell, most)

    def around(self, some: Indices) -> "_Region":
        """For these origins. It keeps every node of the shortest paths that they need."""
        starts, limits = self.starts[some], self.limits[some]
        reach = limits.max() + self.slacks
        found = dijkstra(self.arcs, indices=starts, limit=max(reach.max(), 0), min_only=True)
        is_kept = (found <= reach) & (found < np.inf)
        is_kept[starts] = True
        kept, renamed, stays = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1, is_kept[self.ends]
        origins = self.origins[some], renamed[starts], limits
        targets = self.targets[stays], renamed[self.ends[stays]]
        return _Region(self.arcs[kept][:, kept], self.slacks[kept], *origins, *targets)

    def blocks(self) -> Iterator[Block]:
        """Origins, targets, and their distances."""
        rng = np.random.default_rng(0)
        waiting: list[tuple[_Region, Indices]] = [(self, np.arange(len(self.starts)))]
        while waiting:
            parent, origins = waiting.pop()
            region = parent.around(origins)
            if not region.is_small:
                waiting += [(region, part) for part in region.neighbourhoods(rng)]
                continue
            for some in chunks(np.argsort(region.limits), 16 * _CELLS // len(region.slacks)):
                limit = max(region.limits[some].max() + region.slacks.max(), 0)
                table = dijkstra(region.arcs, indices=region.starts[some], limit=limit)
                yield region.origins[some], region.targets, table[:, region.ends]


class Graph(Space):
    """Shortest paths from points to sites, over links from `tails` to `heads`."""

    def __init__(
        self, n: int, tails: Indices, heads: Indices, lengths: NDArray[Any], no_through: Indices
    ) -> None:
        if not np.all(lengths >= 0):
            raise InputError("a link's length is NaN or negative")
        if np.any((no_through < 0) | (no_through >= n)):
            raise InputError("no_through names a node that is not in the graph")
        self.n_points = self.n_sites = n
        self.relative_error = n * EPSILON
        self._length_rounding = input_rounding(lengths)
        # Links leave a node that paths may not pass from a copy of it, where they can only start.
        zones = np.unique(no_through)
        self._starts = np.arange(n)
        self._starts[zones] = n + np.arange(len(zones))
        self._forward = self._arcs(tails, heads, lengths.astype(np.float64))
        self._backward = self._arcs(heads, tails, lengths.astype(np.float64))

    def _arcs(self, tails: Indices, heads: Indices, lengths: Floats) -> Any:
        """With the shortest of parallel links, which SciPy would add up."""
        n = self._starts.max() + 1
        zones = np.flatnonzero(self._starts >= self.n_points)
        keys = self._starts[np.r_[tails, zones]] * n + np.r_[heads, zones]
        lengths = np.r_[lengths, np.zeros(len(zones))]
        order = np.argsort(lengths)[: np.count_nonzero(lengths < np.inf)]
        keys, shortest = np.unique(keys[order], return_index=True)
        ends = (keys // n).astype(np.int32), (keys % n).astype(np.int32)
        return csr_array((lengths[order[shortest]], ends), shape=(n, n))

    def reach(self, limit: float) -> float:
        return float(self.above(limit * (1 + self._length_rounding)))

    def nearest(self, points: Indices, sites: Indices) -> Floats:
        found = dijkstra(self._backward, indices=self._starts[sites], min_only=True)
        return np.asarray(found[points])

    def assigned(self, points: Indices, sites: Indices, clusters: Indices) -> Floats:
        """A point's own site is seldom far beyond its nearest, so short searches go first."""
        found = self.nearest(points, sites)
        for start, own in zip(self._starts[sites], grouped(clusters, len(sites)), strict=True):
            for limit in 1.5 * float(found[own].max(initial=0)), np.inf:
                found[own] = dijkstra(self._backward, indices=start, limit=limit)[points[own]]
                if found[own].max(initial=0) < np.inf:
                    break
        return found

    def blocks(self, points: Indices, radii: Floats, sites: Indices) -> Iterator[Block]:
        """It searches from the points or from the sites, whichever are fewer."""
        rows, columns = np.arange(len(points)), np.arange(len(sites))
        shrink = 1 - self.relative_error
        if len(points) > len(sites):
            origins = columns, self._starts[sites], np.zeros(len(sites))
            region = _Region(self._backward, self._slacks(points, radii), *origins, rows, points)
            yield from ((i, j, table.T * shrink) for j, i, table in region.blocks())
        elif len(points):
            origins, slacks = (rows, self._starts[points], radii), np.zeros(self._forward.shape[0])
            region = _Region(self._forward, slacks, *origins, columns, sites)
            yield from ((i, j, table * shrink) for i, j, table in region.blocks())

    def _slacks(self, points: Indices, radii: Floats) -> Floats:
        """For each node, at least the most that any point's radius exceeds its distance from there.

        That is one search, from a new node with a link to each point.
        """
        radii = np.minimum(radii, LARGEST)
        largest, arcs, n = radii.max(), self._backward.tocoo(), self._backward.shape[0]
        ends = np.r_[arcs.col, np.full(len(points), n)], np.r_[arcs.row, points]
        entries = np.r_[arcs.data, largest - radii], tuple(own.astype(np.int32) for own in ends)
        found = dijkstra(csr_array(entries, shape=(n + 1, n + 1)), indices=n)[:n]
        return np.asarray(largest - found + 4 * self.relative_error * largest)


class Places(Graph):
    """A graph whose first nodes are the points and `n_extra` more sites, on a connected map."""

    all_finite = True

    def __init__(
        self, n: int, tails: Indices, heads: Indices, costs: Floats, n_points: int, n_extra: int
    ) -> None:
        super().__init__(n, tails, heads, costs, np.arange(0))
        self.n_points, self.n_sites = n_points, n_points + n_extra
        self._length_rounding = 0
