import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import dijkstra

from bwca.io import ReadError

INF = np.inf
MATRIX = [[0, 1, 2], [9, 0, INF], [9, 4, 0]]
LONG = {"point": "tract", "site": "store"}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("0,1,2\n9,0,inf\n9,4,0\n", [1, 2, 3]),
        ("0 1 2\n9 0 Inf\n9 4 0\n", [1, 2, 3]),
        ("0,1,2,\n9,0,inf,\n9,4,0,\n,,,\n", [1, 2, 3]),
        ("a,b,c\n0,1,2\n9,0,inf\n9,4,0\n", list("abc")),
        ("a,0,1,2\nb,9,0,inf\nc,9,4,0\n", list("abc")),
        (",a,b,c\na,0,1,2\nb,9,0,inf\nc,9,4,0\n", list("abc")),
        ("Minutes\nfrom,a,b,c\na,0,1,2\nb,9,0,inf\nc,9,4,0\n", list("abc")),
        (",c,a,b\na,2,0,1\nb,inf,9,0\nc,0,9,4\n", list("abc")),
        (",7,8,9\n7,0,1,2\n8,9,0,inf\n9,9,4,0\n", list("789")),
        (",a,b,c,note\na,0,1,2,ok\nb,9,0,inf,ok\nc,9,4,0,\n", list("abc")),
        ("id,7,8,9\n7,0,1,2\n8,9,0,inf\n9,9,4,0\n", list("789")),
        ("7,0,1,2\n8,9,0,inf\n9,9,4,0\n", list("789")),
        (";a;b;c\na;0,0;1,0;2,0\nb;9,0;0,0;inf\nc;9,0;4,0;0,0\n", list("abc")),
    ],
)
def test_a_matrix_reads_with_or_without_names(read, text, ids):
    found = read(text, metric="precomputed")
    assert_array_equal(found.data, MATRIX)
    assert found.ids.tolist() == found.site_ids.tolist() == ids


def test_a_rectangular_matrix_with_weights(read):
    found = read(
        "id,s,t,people\np,1,2,10\nq,3,4,20\nr,5,6,30\n", metric="precomputed", weight="people"
    )
    assert found.data.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert found.site_ids.tolist() == ["s", "t"]
    assert found.weights.tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0,\nb,1,0\n", "line 2, column b: the cell is empty"),
        (",a,a\np,0,1\nq,1,0\n", "a name of its own"),
        (",a,b\np,0,1\np,1,0\n", "line 3, column 1: the id 'p' is also on line 2"),
        ("0,,\n1,0,\n2,,0\n", "line 1, column 2: the cell is empty"),
        ("0,1,\n1,0,\n2,3,\n", "column 3 is empty, and the matrix would be square"),
        ("a,0,1,,\nb,1,0,,\nc,2,3,,\n", "column 4 is empty"),
        (",,\n1,0,3\n2,3,0\n", "square with line 1"),
        ("a,b,c\n0,1,2\n,,\n2,3,0\n", "square with line 3"),
        ("0,1,2\n1,0,3\n,,", "square with line 3"),
        ("1\n2\n3\n", "a column for each site"),
    ],
)
def test_a_broken_matrix_is_refused(read, text, message):
    with pytest.raises(ReadError, match=message):
        read(text, metric="precomputed")


def test_a_blank_margin_of_a_rectangular_matrix_is_left_out_openly(read):
    found = read("0,1,\n1,0,\n2,3,\n", metric="precomputed", columns="1:2")
    assert found.data.shape == (3, 2)
    assert found.notes == ("Skipped 1 empty column at the right.",)
    assert read("s,t,\n0,1,\n1,0,\n2,3,\n", metric="precomputed").data.shape == (3, 2)


def test_a_row_with_an_empty_first_cell_is_a_header_only_with_a_warning(read):
    with pytest.warns(UserWarning, match="line 1 .* as a header"):
        read(",5,7\n1,0,3\n2,3,0\n", metric="precomputed")


def test_a_long_table_counts_each_weight_once_and_leaves_gaps_unreachable(read):
    text = "metres,store,tract,people\n5,s,01.10,7\n6,t,01.10,7\n0,t,01.1,3\n0,t,01.1,3\n"
    found = read(text, **LONG, weight="people")
    assert_array_equal(found.data, [[5, 6], [INF, 0]])
    assert found.ids.tolist() == ["01.10", "01.1"]
    assert found.site_ids.tolist() == ["s", "t"]
    assert found.weights.tolist() == [7, 3]
    assert found.notes == ("Taken as unreachable: 1 pair without a finite cost.",)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p,s,1,7\np,t,2,8\n", "line 3, column people: 'p' has 8 here but 7 on line 2"),
        ("p,s,1,7\np,s,2,7\n", "line 2, column km: 'p' and 's' also have a row with the cost 2"),
        ("p,s,1,7\np,t,-2,7\n", "line 3, column km: the cost -2 is negative"),
        ("p,s,1,7\n,t,2,7\n", "line 3, column tract: the id is empty"),
    ],
)
def test_a_long_table_that_contradicts_itself_is_refused(read, rows, message):
    with pytest.raises(ReadError, match=message):
        read("tract,store,km,people\n" + rows, **LONG, weight="people")


def test_a_long_table_too_sparse_for_a_matrix_is_refused(read):
    rows = "".join(f"{i},{i},1\n" for i in range(300_000))
    with pytest.raises(MemoryError, match="300,000 points"):
        read("tract,store,km\n" + rows, **LONG)


def test_scipy_finds_the_right_paths_in_an_edge_list(read):
    found = read("min,To,From\n5,b,a\n3,b,a\n4,b,a\n0,c,b\ninf,a,c\n", metric="graph")
    assert found.ids.tolist() == ["a", "b", "c"]
    assert_array_equal(dijkstra(found.data), [[0, 3, 3], [INF, 0, 0], [INF, INF, 0]])


def test_two_way_links(read):
    text = "u,v,km,oneway\n10,9,1,yes\n9,100,2,no\n"
    both = read(text, metric="graph", two_way=True)
    assert both.ids.tolist() == ["9", "10", "100"]
    assert both.data.toarray().tolist() == [[0, 1, 2], [1, 0, 0], [2, 0, 0]]
    some = read(text, metric="graph", one_way="oneway")
    assert some.data.toarray().tolist() == [[0, 0, 2], [1, 0, 0], [2, 0, 0]]


@pytest.mark.parametrize("text", ["a b 2\nb c 3\n", "here,there,km\na,b,2\nb,c,3\n"])
def test_three_plain_columns_are_from_to_and_cost(read, text):
    assert dijkstra(read(text, "edges.txt", metric="graph").data)[0].tolist() == [0, 2, 5]


@pytest.mark.parametrize("text", ["a,b\nb,c\n", "site b 1\nb c 1\n", "one,other\na,b\nb,c\n"])
def test_a_first_link_between_words_is_not_lost_as_a_header(read, text):
    assert dijkstra(read(text, metric="graph").data)[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("odd", ["07", "9" * 19, "9" * 30, "\u0667", "7 8"])
def test_ids_that_are_almost_plain_numbers_keep_their_spelling(read, odd):
    found = read(f"from,to\n7,10\n10,{odd}\n", metric="graph")
    assert sorted(found.ids) == sorted(["7", "10", odd])


def test_an_unclear_edge_list_asks_for_its_columns(read):
    with pytest.raises(ReadError, match=r"`cost=`; it has columns km and min"):
        read("from,to,km,min\na,b,1,2\n", metric="graph")
    with pytest.raises(ReadError, match="two ends of a link"):
        read("p,q,r,s\n1,2,3,4\n", metric="graph")
    named = read("p,q,r,s\n1,2,3,4\n", metric="graph", source="q", target="p", cost="s")
    assert named.data.toarray().tolist() == [[0, 0], [4, 0]]
    assert named.notes == ("Not used: column r.",)


@pytest.mark.parametrize("twin", ["A", "7.0"])
def test_ids_that_look_alike_stay_apart_with_a_warning(read, twin):
    with pytest.warns(UserWarning, match="two different ids"):
        assert len(read(f"from,to,km\na,7,1\n{twin},a,1\n", metric="graph").ids) == 3


def test_the_largest_component_keeps_zero_costs_and_names_what_it_drops(read):
    whole = read("from,to,km\nout,a,1\na,b,0\nb,c,2\nc,a,3\nc,end,1\n", metric="graph")
    part = pickle.loads(pickle.dumps(whole.largest_component()))
    assert part.ids.tolist() == ["a", "b", "c"]
    assert dijkstra(part.data)[0].tolist() == [0, 0, 2]
    assert part.notes[-1].endswith("left out nodes out and end.")
    with pytest.raises(ValueError, match="only a network"):
        read("1,2\n3,4\n").largest_component()
