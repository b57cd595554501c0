"""The readers against published files and values."""

import csv

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

import bwca
from oracles import data_file


def test_published_tours_have_their_published_lengths():
    folder = data_file("tsplib")
    with (folder / "reference.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["problem"] == "tsp"]
    lengths = {}
    for path in folder.glob("*.opt.tour"):
        name, tour = path.name.removesuffix(".opt.tour"), bwca.io.read_tour(path)
        if len(tour) < 5000:
            matrix = bwca.io.read_tsplib(folder / f"{name}.tsp", metric="precomputed").data
            lengths[name] = matrix[tour, np.roll(tour, -1)].sum()
    assert len(lengths) > 30
    assert lengths == {r["instance"]: float(r["value"]) for r in rows if r["instance"] in lengths}


def test_every_tsplib_file_has_the_size_in_its_name():
    paths = [*data_file("tsplib").glob("*.tsp"), *data_file("tsplib-atsp").glob("*.atsp")]
    assert len(paths) == 130
    for path in paths:
        size = int("".join(filter(str.isdigit, path.stem)))
        size = {"kro124p": 100}.get(path.stem, size + path.stem.startswith("ftv"))
        found = bwca.io.read(path)
        assert found.data.shape == (size, size if found.metric == "precomputed" else 2)


def test_the_optimal_medians_of_pmed1_cost_the_published_value():
    found = bwca.io.read_orlib(data_file("orlib-pmed/pmed1.txt"))
    medians = np.array([7, 13, 65, 91, 99]) - 1
    assert found.n_clusters == len(medians)
    assert dijkstra(found.data, indices=medians, min_only=True).sum() == 5819


@pytest.mark.parametrize(("name", "size", "zones"), [("Winnipeg", 1040, 147), ("Austin", 7381, 0)])
def test_the_largest_parts_of_road_networks(name, size, zones):
    part = bwca.io.read_tntp(data_file(f"tntp-roads/{name}_net.tntp")).largest_component()
    assert part.data.shape == (size, size)
    assert len(part.data.no_through) == zones


def test_the_san_francisco_table():
    path = data_file("san-francisco/distances.csv")
    found = bwca.io.read(path, point="DestinationName", site="name", weight="demand")
    assert found.data.shape == (205, 16)
    assert (found.ids[0], found.site_ids[0], found.weights[0]) == ("060750479.01", "Store_1", 6540)
