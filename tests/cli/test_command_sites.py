"""Files of sites and of weights mean what their authors meant, or lead to a question."""

from pathlib import Path

import pytest

HOMES = "id,x,y\n1,0,0\n2,1,0\n3,2,0\n"
NETWORK = "path.csv --metric graph --two-way"


@pytest.fixture(autouse=True)
def files(shell):
    shell.save(
        homes=HOMES,
        far="id,POINT_X,POINT_Y\n1,100,0\n2,200,0\n",
        path="from,to\n1,2\n2,3\n3,4\n4,5\n",
        cities="name,lon,lat\nParis,2.35,48.86\nBerlin,13.4,52.52\n",
    )


@pytest.mark.parametrize("plan", ["plan.csv", "plan.parquet"])
def test_a_plan_is_read_back_as_its_centers(shell, plan):
    shell.summary(f"cluster homes.csv --candidates far.csv -k 1 --out {plan}")
    assert shell.json(f"evaluate homes.csv --centers {plan}")["total"] == 297
    assert shell.json(f"cluster homes.csv --candidates {plan} -k 1")["cost"] == 297
    assert shell.json(f"cluster homes.csv --fixed {plan} --add 1")["before"]["total"] == 297
    assert f"{plan}:center" in shell.refusal(f"evaluate homes.csv --centers {plan} --key id")


@pytest.mark.parametrize(("problem", "total"), [("homes.csv", 2), (NETWORK, 6)])
def test_a_plan_of_the_inputs_own_sites_is_read_back(shell, problem, total):
    shell.summary(f"cluster {problem} -k 1 --out plan.csv")
    assert shell.json(f"evaluate {problem} --centers plan.csv")["total"] == total


def test_of_two_plans_in_a_file_one_must_be_named(shell):
    shell.summary("cluster homes.csv -k 1 --out one.csv")
    shell.summary("cluster one.csv --columns x,y -k 2 --out two.csv")
    assert "two.csv:center_2" in shell.refusal("evaluate homes.csv --centers two.csv")


@pytest.mark.parametrize(
    "sites",
    ["station_id,x,y\n2,0.5,0.5\n4,1.5,1.5\n", "id,WKT\n2,POINT (1 0)\n4,POINT (2 0)\n"],
)
def test_sites_with_places_of_their_own_are_not_nodes(shell, sites):
    shell.save(sites=sites, nodes="node_id,x,y\n2,0.5,0.5\n4,1.5,1.5\n")
    assert "add a column node_id" in shell.refusal(f"evaluate {NETWORK} --centers sites.csv")
    for given in ("nodes.csv", "sites.csv --key sites.csv:1"):
        assert shell.json(f"evaluate {NETWORK} --centers {given}")["total"] == 3


@pytest.mark.parametrize("row", ['2,"(100, 0)"', "1,POINT (100 0)", "2,100.5 0", '9,"[1,0]"'])
def test_sites_with_a_place_in_one_cell_are_not_points(shell, row):
    shell.save(sites=f"id,location\n{row}\n")
    assert "a column of its own" in shell.refusal("evaluate homes.csv --centers sites.csv")


@pytest.mark.parametrize(
    "given",
    [
        "--centers sites.csv:a,b",
        "--centers sites.csv:a,b --columns lon,lat",
        "--centers sites.csv:b,a --columns lat,lon",
        "--centers named.csv:lat,lon",
        "--centers bare.csv:1,2",
        "--centers bare.csv",
    ],
)
def test_degrees_come_in_the_inputs_order(shell, given):
    shell.save(sites="a,b\n2.35,48.86\n", named="lat,lon\n48.86,2.35\n", bare="2.35,48.86\n")
    found = shell.json(f"evaluate cities.csv --metric haversine {given}")
    assert found["total"] == pytest.approx(877, abs=2)


@pytest.mark.parametrize(
    ("weights", "total"), [("id\n1\n1\n3\n", 2), ("id\n3\n3\n", 4), ("calls\n1\n1\n3\n", 7)]
)
def test_a_column_of_ids_is_a_log_of_calls(shell, weights, total):
    shell.save(w=weights, first="x,y\n0,0\n")
    assert shell.json("evaluate homes.csv --centers first.csv --weight w.csv")["total"] == total


def test_a_list_of_candidates_may_start_with_a_depot(shell):
    shell.save(named="name,x,y\nDepot,0,0\nStore,2,0\nMill,9,0\n", open="Depot\nStore\n")
    found = shell.json("evaluate homes.csv --candidates named.csv --centers open.csv")
    assert found["center_ids"] == ["Depot", "Store"]


@pytest.mark.parametrize("cell", ["\t=1+1", " =1+1", " -A1"])
def test_a_formula_after_spaces_gets_an_apostrophe(shell, cell):
    shell.save(notes=f'x,note\n0.5,"{cell}"\n1.5," -1"\n')
    shell.summary("cluster notes.csv --columns x -k 1 --out out.csv")
    shell.run("shard notes.csv --columns x -k 1 --out out")
    for path in ("out.csv", "out/shard-0.csv"):
        text = Path(path).read_text()
        assert (f"'{cell}" in text, text.count("'")) == (True, 1)


def test_long_ids_of_nodes_do_not_match_by_chance(shell):
    shell.save(osm="u,v\n240109189,26862397\n", sites="id,x,y\n26862397,0.5,0.5\n")
    assert shell.json("evaluate osm.csv --metric graph --centers sites.csv")["total"] == 1
