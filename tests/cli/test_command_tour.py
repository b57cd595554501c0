from pathlib import Path

import pytest

SQUARE = "name,x,y\nhome,0,0\nfar,3,4\neast,3,0\nnorth,0,4\n"


def test_the_summary_json_table_and_picture_agree(shell):
    shell.save(stops=SQUARE)
    summary = shell.summary("tour stops.csv --out order.csv --plot tour.svg")
    assert "home > east > far > north > home" in summary
    assert "costs 14.\nIt is optimal." in summary
    assert Path("order.csv").read_text().splitlines() == [
        "stop,name,x,y,cost_to_next",
        "1,home,0,0,3.0",
        "2,east,3,0,4.0",
        "3,far,3,4,3.0",
        "4,north,0,4,4.0",
    ]
    assert "4 stops, cost 14, optimal" in Path("tour.svg").read_text()
    record = shell.json("tour stops.csv --stability")
    assert record["tour_ids"] == ["home", "east", "far", "north"]
    assert (record["tour"], record["cost"], record["gap"]) == ([0, 2, 1, 3], 14, 0)
    assert record["status"] == "optimal"
    assert not any(key.startswith("_") for key in record)
    assert shell.json("tour stops.csv --method greedy")["status"] == "feasible"
    assert record["certified"] < record["refuted"] == pytest.approx(10 / 8)


def test_a_one_way_matrix(shell):
    summary = shell.summary("tour matrix.csv --metric precomputed --stability --plot legs.png")
    assert "p > q > r > p" in summary
    assert "costs 12 in this direction" in summary
    assert "factor below 1.24999" in summary


def test_a_tsplib_file_is_rounded_by_its_own_rule(shell):
    head = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    Path("three.tsp").write_text(head + "1 0 0\n2 1 0\n3 0 1\n")
    assert shell.json("tour three.tsp")["cost"] == 3
    assert shell.json("tour three.tsp --metric euclidean")["cost"] == pytest.approx(2 + 2**0.5)


def test_a_network_names_the_nodes_that_no_tour_reaches(shell):
    assert "sink and spring" in shell.refusal("tour roads.csv --metric graph")
    assert shell.json("tour roads.csv --metric graph --largest-component")["cost"] == 6
