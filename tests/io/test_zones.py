"""What is derived from a TNTP network keeps its rule for zones, or is refused."""

import copy
import pickle

import numpy as np
import pytest
from scipy import sparse

import bwca

# Through zone 1, nodes 2 and 3 would be 2 apart and not 10.
LINKS = [(1, 2, 1), (2, 1, 1), (1, 3, 1), (3, 1, 1), (2, 3, 10), (3, 2, 10)]
FORMATS = ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"]
KEEP = {
    "scaled": lambda G: G * 1.0,
    "scaled from the left": lambda G: np.float64(2) * G / 2,
    "added": lambda G: (G + G.T) / 2,
    "added to a plain array": lambda G: sparse.csr_array((3, 3)).asformat(G.format) + G,
    "two-way": lambda G: G.maximum(G.T),
    "masked": lambda G: G.multiply(np.ones((3, 3))),
    "rounded": lambda G: abs(-G).tocsr().ceil() ** 1,
    "single": lambda G: G.astype(np.float32),
    "transposed": lambda G: G.transpose(),
    "copied": lambda G: copy.deepcopy(copy.copy(G.copy())),
    "pickled": lambda G: pickle.loads(pickle.dumps(G)),
}
ORDER = [2, 0, 1]
MOVE = {
    "reordered": lambda G: G[ORDER][:, ORDER],
    "reordered at once": lambda G: G[np.ix_(ORDER, ORDER)].tocoo() * 1.0,
    "reversed": lambda G: G.tocsc()[::-1, ::-1],
    "permuted": lambda G: (P := sparse.csr_array(np.eye(3)[ORDER])) @ G @ P.T,
}


def network(read, first_through=2):
    rows = "".join(f"{i} {j} 1 1 {time} ;\n" for i, j, time in LINKS)
    head = f"<NUMBER OF NODES> 3\n<FIRST THRU NODE> {first_through}\n<NUMBER OF LINKS> 6\n"
    return read(head + rows).data


def farthest(graph, center):
    return bwca.evaluate(graph, [center], metric="graph").max


@pytest.mark.parametrize("layout", FORMATS)
def test_the_rule_survives_whatever_leaves_the_nodes_in_place(read, layout):
    graph = network(read).asformat(layout)
    for name, derive in KEEP.items():
        assert farthest(derive(graph), 2) == 10, name


@pytest.mark.parametrize("name", MOVE)
def test_moved_nodes_are_refused_until_the_zones_are_named(read, name):
    graph = MOVE[name](network(read))
    with pytest.raises(ValueError, match="set its no_through"):
        farthest(graph, 0)
    graph.no_through = [2 if name == "reversed" else 1]
    assert farthest(graph * 1.0, 0) == 10
    assert farthest(MOVE[name](network(read, first_through=1)), 0) == 2


def test_networks_with_different_zones_do_not_mix(read):
    with pytest.raises(ValueError, match="set its no_through"):
        farthest(network(read, first_through=1) + network(read), 0)
