"""Networks as SciPy sparse arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from bwca.io._table import Indices
from bwca.io._zones import Graph, ZonedNetwork, with_zones

__all__ = ["ZonedNetwork", "build_graph", "largest_strong_component"]  # Old pickles name the first.


def build_graph(n: int, tails: Indices, heads: Indices, costs: NDArray[np.float64]) -> Graph:
    """Keep the cheapest of parallel links and those of cost 0, and leave out those of cost inf."""
    is_open = np.isfinite(costs)
    keys, costs = (tails * n + heads)[is_open], costs[is_open]
    order = np.argsort(keys)
    keys, costs = keys[order], costs[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, costs = keys[starts], np.minimum.reduceat(costs, starts)
    # Older releases of SciPy's graph routines take only 32-bit indices.
    index: Any = np.int32 if max(n, len(keys)) < 2**31 else np.int64
    offsets = np.searchsorted(keys, np.arange(n + 1) * n)
    return csr_array((costs, (keys % n).astype(index), offsets.astype(index)), shape=(n, n))


def largest_strong_component(graph: Graph) -> tuple[Graph, Indices]:
    """The part and its nodes. Of equal parts, the one with the first node is taken."""
    _, parts = connected_components(graph, connection="strong")
    nodes = np.flatnonzero(parts == parts[np.argmax(np.bincount(parts)[parts])])
    part = csr_array(graph)[nodes][:, nodes]
    if isinstance(graph, ZonedNetwork):
        return with_zones(part, np.flatnonzero(np.isin(nodes, graph.no_through))), nodes
    return part, nodes
