"""The TSPLIB, TNTP and OR-Library readers, on generated files and on damaged ones."""

import copy
import gzip
import pickle
import random
import re
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import dijkstra

import bwca
from bwca.io import ReadError

SEEDS = range(12)
LAYOUTS = {
    "FULL_MATRIX": lambda outer, inner: True,
    "UPPER_ROW": lambda outer, inner: inner > outer,
    "LOWER_ROW": lambda outer, inner: inner < outer,
    "UPPER_DIAG_ROW": lambda outer, inner: inner >= outer,
    "LOWER_DIAG_ROW": lambda outer, inner: inner <= outer,
    "UPPER_COL": lambda outer, inner: inner < outer,
    "LOWER_COL": lambda outer, inner: inner > outer,
    "UPPER_DIAG_COL": lambda outer, inner: inner <= outer,
    "LOWER_DIAG_COL": lambda outer, inner: inner >= outer,
}


def tsplib(n, kind, section, layout="FUNCTION"):
    name = "EDGE_WEIGHT_SECTION" if kind == "EXPLICIT" else "NODE_COORD_SECTION"
    return (
        f"NAME: test\nTYPE : TSP (a remark)\nDIMENSION:{n}\nEDGE_WEIGHT_TYPE : {kind}\n"
        f"EDGE_WEIGHT_FORMAT: {layout} \n{name}\n{section}\n"
    )


def tntp(n, links, first_through=1):
    rows = "".join(f"\t{i}\t{j}\t900\t7.5\t{time}\t0.15\t4\t;\n" for i, j, time in links)
    return (
        f"<NUMBER OF NODES>\t{n}\n<FIRST THRU NODE> {first_through}\n"
        f"<NUMBER OF LINKS> {len(links)}\t\n<END OF METADATA>\n\n~\ta comment\t;\n{rows}"
    )


def orlib(n, links, k=1):
    return f" {n} {len(links)} {k} \n" + "".join(f" {i} {j} {cost} \n" for i, j, cost in links)


def random_links(seed):
    rng = random.Random(seed)
    n = rng.randint(2, 7)
    return n, [(rng.randint(1, n), rng.randint(1, n), rng.randint(0, 4)) for _ in range(2 * n)]


def floyd_warshall(costs):
    np.fill_diagonal(costs, 0)
    for via in range(len(costs)):
        costs = np.minimum(costs, costs[:, [via]] + costs[via])
    return costs


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_tsplib_layout_gives_the_matrix(read, layout):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        n = rng.integers(2, 8)
        matrix = rng.integers(0, 20, (n, n))
        matrix = matrix if layout == "FULL_MATRIX" else matrix + matrix.T
        np.fill_diagonal(matrix, 9999)
        listed = [matrix[i, j] for i in range(n) for j in range(n) if LAYOUTS[layout](i, j)]
        section = "".join(f"{value}{rng.choice([' ', '  ', chr(10)])}" for value in listed)
        found = read(tsplib(n, "EXPLICIT", section, layout) + "EOF" * (seed % 2), "any name")
        np.fill_diagonal(matrix, 0)
        assert found.metric == "precomputed"
        assert_array_equal(found.data, matrix)


@pytest.mark.parametrize(
    ("kind", "far", "metric", "rounded"),
    [
        ("EUC_2D", "1.5 2", "euclidean", 3),
        ("EUC_3D", "1 1 1", "euclidean", 2),
        ("CEIL_2D", "1 1", "euclidean", 2),
        ("MAN_2D", "1.3 -1.3", "manhattan", 3),
        ("MAX_2D", "1.3 -2.6", "chebyshev", 3),
        ("ATT", "10 0", "euclidean", 4),
        ("GEO", "-0.30 0", "haversine", 56),  # Half a degree is 55.7 km.
    ],
)
def test_tsplib_coordinates_give_a_metric_or_the_rounded_matrix(read, kind, far, metric, rounded):
    text = tsplib(2, kind, f"2 {far}\n1 {' '.join('0' for _ in far.split())}")
    assert read(text, metric="precomputed").data.tolist() == [[0, rounded], [rounded, 0]]
    points = read(text)
    assert points.metric == metric
    assert kind in points.description
    assert not points.data[0].any()
    assert_allclose(bwca.evaluate(points.data, points.data[:1], metric=metric).max, rounded, atol=1)


def test_a_tour_must_visit_each_node_once(tmp_path):
    path = tmp_path / "a.tour"
    path.write_text("TYPE : TOUR\nTOUR_SECTION\n2 3\n1\n-1\nEOF\n")
    assert bwca.io.read_tour(path).tolist() == [1, 2, 0]
    path.write_text("TOUR_SECTION\n2 2 1 -1\n")
    with pytest.raises(ReadError, match="each node from 1 to 3 once"):
        bwca.io.read_tour(path)


@pytest.mark.parametrize("seed", SEEDS)
def test_tntp_keeps_the_fastest_of_parallel_links(read, seed):
    n, links = random_links(seed)
    costs = np.full((n, n), np.inf)
    for i, j, time in links:
        costs[i - 1, j - 1] = min(costs[i - 1, j - 1], time)
    found = read(gzip.compress(tntp(n, links).encode()), "roads.gz")
    assert found.ids.tolist() == sorted({node for link in links for node in link[:2]})
    used = found.ids - 1
    assert_array_equal(dijkstra(found.data), floyd_warshall(costs)[np.ix_(used, used)])


@pytest.mark.parametrize("seed", SEEDS)
def test_orlib_takes_the_last_cost_of_an_edge(read, seed):
    n, links = random_links(seed)
    costs = np.full((n, n), np.inf)
    for i, j, cost in links:
        costs[i - 1, j - 1] = costs[j - 1, i - 1] = cost
    found = read(orlib(n, links, k=2), "graph.txt")
    assert found.n_clusters == 2
    assert_array_equal(dijkstra(found.data), floyd_warshall(costs))


def test_three_columns_of_whole_numbers_are_not_taken_for_orlib(read):
    assert read("74 85 12\n73 84 122\n72 83 121\n", "pixels.txt").data.shape == (3, 3)


def test_the_rule_for_zones_survives_and_is_honoured(read):
    ring = [(3, 2, 1), (2, 4, 1), (3, 4, 10), (4, 3, 10)]
    text = tntp(9, [(1, 3, 1), *ring], first_through=3)
    whole = read(text)
    assert whole.data.no_through.tolist() == [0, 1]
    assert "not pass through" in whole.notes[-1]
    part = whole.largest_component().data
    for kept in (part, part.copy(), copy.deepcopy(part), pickle.loads(pickle.dumps(part))):
        assert kept.no_through.tolist() == [0]
        assert bwca.evaluate(kept, [2], metric="graph").distances.tolist() == [1, 10, 0]
    free = read(text, through_zones=True).largest_component().data
    assert bwca.evaluate(free, [2], metric="graph").distances.tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tsplib(10**12, "EUC_2D", "1 0 0"), "DIMENSION is 1,000,000,000,000, but 1"),
        (tsplib(10**12, "EXPLICIT", "1 2 3", "UPPER_ROW"), "numbers, not 3"),
        (tsplib(2, "EUC_2D", "1 0 0\n1 3 4"), "line 8: node 1 is listed twice"),
        (tsplib(2, "EUC_2D", "1 0 0\n2 3 nan"), "line 8: 'nan' is not a finite number"),
        (tsplib(2, "EUC_2D", "1 0 0\n2 3"), "line 8: expected a node and 2 coordinates"),
        (tsplib(2, "XRAY1", "1 0 0"), "EDGE_WEIGHT_TYPE is 'XRAY1'"),
        (tsplib(2, "EXPLICIT", "-4", "UPPER_ROW"), "-4 from node 1 to node 2 is negative"),
        (tntp(2, [(1, 3, 1)]), "line 7: 3 is not a node from 1 to 2"),
        (tntp(2, [(1, 2, -1)]), "line 7: -1 is not a cost"),
        (tntp(2, [(1, 2, 1)]).replace("LINKS> 1", "LINKS> 2"), "is 2, and the file has 1"),
        (orlib(10**12, [(1, 2, 1)]), "1 edge cannot join 1,000,000,000,000 nodes"),
        ("3 3 1\n1 2 5\n2 3 5\n", "graph of 3 edges has 2"),
        ("3 3 1\n1 2 5\n2 3 5\n1 3", "line 4: expected two nodes and a cost"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ReadError, match=message):
        read(text, "input")


def test_tntp_allocates_for_its_links_and_not_for_its_header(read):
    found = read(tntp(10**12, [(1, 10**12, 5)]))
    assert found.ids.tolist() == [1, 10**12]
    assert found.notes == ("Left out 999,999,999,998 node numbers that no link uses.",)


SAMPLES = {
    "coordinates": ("tsplib", tsplib(3, "GEO", "1 0 0\n2 3 4\n3 5 5")),
    "matrix": ("tsplib", tsplib(3, "EXPLICIT", "1 2\n3", "UPPER_ROW")),
    "tntp": ("tntp", tntp(*random_links(1), first_through=2)),
    "orlib": ("orlib", orlib(*random_links(1))),
}
JUNK = [
    "",
    "\n",
    "-1",
    "0",
    "1.5",
    "1e400",
    "1e300",
    "nan",
    "9" * 13,
    "9" * 5000,
    "²",
    "\0",
    "EOF",
    ":",
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_gives_sound_data_or_a_read_error(read, sample):
    kind, text = SAMPLES[sample]
    rng = random.Random(0)
    n_read = 0
    for _ in range(300):
        pieces = re.split(r"(\s+|:)", text)
        if rng.random() < 0.2:
            pieces = text.splitlines(keepends=True)  # so that whole lines go missing or repeat
        for _ in range(rng.randint(1, 3)):
            pieces[rng.randrange(len(pieces))] = rng.choice(JUNK + pieces)
        damaged = "".join(pieces)[: rng.choice([None, None, rng.randrange(len(text))])]
        with suppress(ReadError):
            found = read(damaged, format=kind, metric="precomputed" if kind == "tsplib" else None)
            costs = found.data if kind == "tsplib" else found.data.data
            assert found.data.shape == (len(found.ids),) * 2
            assert np.isfinite(costs).all()
            assert (costs >= 0).all()
            n_read += 1
    assert 0 < n_read < 300
