"""What the page says, on plans that are worked out by hand."""

from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import bwca
from bwca._page.histogram import bin_edges, shares_by_bin
from bwca._proof import proof
from bwca._trips import Trips
from pages import Page

LINE = np.array([[0.0, 0], [1, 0], [2, 0], [10, 0], [11, 0], [13, 0]])
PEOPLE = np.array([1, 4, 1, 1, 3, 1])
NAMED = pd.DataFrame(LINE, list("abcdef"), ["x", "y"])
MATRIX = abs(LINE[:, :1] - LINE[:, 0])


@pytest.fixture
def page_of(tmp_path):
    def page_of(model, X, **options):
        bwca.report(model, X, tmp_path / "plan.html", **options)
        return Page(tmp_path / "plan.html")

    return page_of


def test_the_sites_and_the_comparison_use_the_weights_of_the_fit(page_of):
    model = bwca.KMedian(2, fixed_centers=["a"]).fit(NAMED, sample_weight=PEOPLE)
    page = page_of(model, NAMED[::-1])
    assert page.rows["sites"] == [
        ["Site", "Status", "Load", "Mean trip", "Longest trip"],
        ["a", "existing", "6", "1", "2"],
        ["e", "new", "5", "0.6", "2"],
    ]
    assert page.rows["comparison"][1:] == [
        ["Sites", "1", "2"],
        ["Mean trip", "5.64", "0.818"],  # 62 and 9, over 11 people
        ["Half travel at most", "2", "1"],
        ["Nine in ten travel at most", "11", "2"],
        ["Longest trip", "13", "2"],
    ]
    assert "before: 5.64" in page.texts["tiles"]
    assert "left-out" not in page.rows


@pytest.mark.parametrize(
    ("metric", "X", "today", "names"),
    [
        ("euclidean", NAMED, ["a", "b"], "bea"),
        ("euclidean", NAMED, NAMED[:2], "bea"),
        ("euclidean", LINE, LINE[:2], ["site 0", "site 1", "site 2"]),
        ("precomputed", MATRIX, [0, 1], ["site 1", "site 4", "site 0"]),
        ("graph", sparse.csr_array(MATRIX), [0, 1], ["site 1", "site 4", "site 0"]),
        (
            "precomputed",
            pd.DataFrame(MATRIX, list("abcdef"), list("abcdef")).iloc[:, ::-1],
            ["a", "b"],
            "bea",
        ),
    ],
)
def test_a_site_that_closes_is_listed_and_counts_before(page_of, metric, X, today, names):
    model = bwca.KMedian(2, metric=metric, current_centers=today, max_moves=1)
    page = page_of(model.fit(X, sample_weight=PEOPLE), X)
    listed = {tuple(row[:3]) for row in page.rows["sites"][1:]}
    assert listed == set(zip(names, ["existing", "new", "closed"], "65–", strict=True))
    assert ["Mean trip", "4.73", "0.455"] in page.rows["comparison"]  # 52 and 5, over 11
    assert ("map" in page.texts or "key" in page.texts) == (metric == "euclidean")


def test_those_not_covered_are_listed_by_weight(page_of):
    model = bwca.MaxCover(1, radius=1).fit(NAMED, sample_weight=[1, 4, 1, 1, 3, 0])
    page = page_of(model, NAMED)
    assert page.rows["left-out"][1:] == [["e", "b", "10", "3"], ["d", "b", "9", "1"]]
    assert "2 points of 5 (weight: 4 of 10)." in page.texts["left-out"]
    assert page.texts["tiles"][3:6] == ["Covered within 1", "60%", "6 of 10"]


def test_outliers_are_not_compared_with_everyone_before(page_of, tmp_path):
    page = page_of(bwca.KCenter(2, fixed_centers=["b"], n_outliers=1).fit(NAMED), NAMED)
    assert page.rows["left-out"][1:] == [["f"]]
    assert not any("before" in text for text in page.texts["tiles"])
    assert "If everyone went to the nearest site" in page.texts["comparison"][1]
    assert "before_so_far" not in (tmp_path / "plan.html").read_text(encoding="utf-8")


def test_the_fewest_sites_are_shown_with_the_radius_that_they_keep(page_of):
    model = bwca.KCenter(None, radius=2.5, fixed_centers=["b"]).fit(NAMED)
    tiles = page_of(model, NAMED).texts["tiles"]
    assert tiles[3:7] == ["Served within 2.5", "100%", "6 of 6", "before: 50%"]


def test_a_split_point_counts_at_each_site_by_its_share(page_of):
    X = np.array([[0.0], [1], [4]])
    model = bwca.KMedian(2, split_demand=True)
    model.fit(X, sample_weight=[1, 4, 1], candidates=[0, 2], capacity=3, opening_cost=[5, 7])
    assert page_of(model, X).rows["sites"][1:] == [
        ["site 0", "new", "3", "3", "0.667", "1", "5"],
        ["site 1", "new", "3", "3", "2", "3", "7"],
    ]


def test_a_frame_with_longitude_first_gives_places_and_kilometres(page_of):
    frame = pd.DataFrame({"lon": [20.0, 20, 20], "lat": [0.0, 1, 2]})
    page = page_of(bwca.KCenter(1, metric="haversine", fixed_centers=[1]).fit(frame), frame)
    assert page.rows["sites"][1][3:] == ["74.1 km", "111 km", "1.00000", "20.00000"]
    assert ["Longest trip", "111 km", "111 km"] in page.rows["comparison"]


@pytest.mark.parametrize("metric", ["haversine", "euclidean"])
def test_a_geodataframe_has_a_report(page_of, metric):
    geometry = gpd.points_from_xy([500_000] * 3, [0, 1000, 2000], crs="EPSG:32631")
    frame = gpd.GeoDataFrame(geometry=geometry, index=list("abc"))
    page = page_of(bwca.KCenter(1, metric=metric, current_centers=frame[:1]).fit(frame), frame)
    assert [row[:2] for row in page.rows["sites"][1:]] == [["b", "new"], ["a", "closed"]]
    trips = ["2.01 km", "1.01 km"] if metric == "haversine" else ["2,000", "1,000"]
    assert ["Longest trip", *trips] in page.rows["comparison"]


def test_sites_that_reach_nobody_have_no_figures(page_of):
    D = np.array([[np.inf, 1], [np.inf, 2]])
    page = page_of(bwca.KMedian(2, metric="precomputed", fixed_centers=[0]).fit(D), D)
    assert ["Mean trip", "–", "1.5"] in page.rows["comparison"]
    assert page.rows["sites"][1] == ["site 0", "existing", "0", "–", "–"]


@pytest.mark.parametrize(
    ("model", "arguments", "ending"),
    [
        (bwca.KMedian(2), {}, "has a lower total distance."),
        (bwca.KMedian(2, power=2), {"sample_weight": PEOPLE}, "total weighted squared distance."),
        (bwca.KMedian(None), {"opening_cost": 3}, "has a lower total cost of sites and travel."),
        (bwca.KMedian(None, budget=6), {"opening_cost": 3}, "has a lower total distance."),
        (bwca.KCenter(2), {}, "has a lower longest trip."),
        (bwca.KCenter(None, radius=2, coverage="80%"), {}, "has fewer sites."),
        (bwca.KCenter(None, radius=2), {"opening_cost": 3}, "has a lower total cost of sites."),
        (bwca.MaxCover(1, radius=1), {}, "leaves less uncovered."),
        (bwca.KMedian(2, method="swap"), {}, "how much better another plan could be."),
        (bwca.KMeans(2), {}, "No limit was proved on how much better another plan could be."),
    ],
)
def test_the_proof_names_what_was_minimised(page_of, model, arguments, ending):
    assert page_of(model.fit(LINE, **arguments), LINE).proof.endswith(ending)


def test_the_proof_gives_the_bound_of_the_model(page_of):
    model = bwca.KCenter(1, metric="haversine").fit(LINE)
    model.cost_, model.lower_bound_, model.optimal_ = 10.0, 7.9999999, False
    assert page_of(model, LINE).proof == (
        "It is proved that no plan under the same rules has a longest trip below 7.99999 km, "
        "so this plan's 10 km is at most 26% above the best possible."
    )


@pytest.mark.parametrize(
    ("objective", "stated", "words"),
    [
        ("cover", {}, "covers more than 80 (80%), so this one covers at most 13% less"),
        ("center", {"radius": 2, "lower_bound_": 27.2}, "fewer than 28 sites, and this one has 30"),
        ("median", {"lower_bound_": 0}, "No limit was proved"),
        ("median", {"relaxed": True, "lp_bound_": 33}, "33{unit}, but this plan was allowed"),
        ("median", {"lower_bound_": 30 - 1e-9, "optimal_": True}, "to one part in a million"),
    ],
)
def test_a_proof_claims_no_more_than_its_bound(objective, stated, words):
    fit = {"cost_": 30, "lower_bound_": 20, "optimal_": False, "covered_weight_": 70}
    model = SimpleNamespace(coverage=None, metric="euclidean", **fit | stated)
    assert words in proof(model, objective).plain


def test_trips_are_counted_by_weight_and_a_bin_holds_its_upper_edge():
    trips = Trips.whole([[0], [0], [0], [-1], [0]], [[0], [0.1], [3], [9], [50]])
    weights = np.array([1.0, 2, 5, 7, 0])
    edges = bin_edges(trips.longest(weights))
    shares, so_far = shares_by_bin(trips, weights, edges)
    assert (edges[1], edges[-1]) == (0.1, 3)
    assert (shares[0], shares[-1], so_far[-2]) == (3 / 8, 5 / 8, 3 / 8)


@pytest.mark.parametrize("longest", [0, 1e-100, 0.3, 4, 39.99, 40.01, 2e100])
def test_the_bins_hold_the_longest_trip(longest):
    edges = bin_edges(longest)
    assert edges[-2] < longest <= edges[-1] or longest == 0
    assert np.allclose(np.diff(edges), edges[1], atol=0)


def test_a_distributed_fit_has_a_report(page_of):
    model = bwca.distributed.fit(bwca.KMedian(2), [LINE[:3], LINE[3:]])
    assert sorted(row[2:] for row in page_of(model, LINE).rows["sites"][1:]) == [
        ["3", "0.667", "1"],
        ["3", "1", "2"],
    ]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"model": bwca.KMedian(2)}, NotFittedError, "not fitted"),
        ({"model": bwca.AlphaLinkage()}, TypeError, "not AlphaLinkage"),
        ({"X": LINE[1:]}, ValueError, "X has 5 points"),
        ({"X": 2 * LINE}, ValueError, "does not give the model's distances"),
        ({"sample_weight": PEOPLE}, ValueError, "does not give the model's distances"),
        ({"names": ["one"]}, ValueError, "there are 2 centers"),
        ({"names": "ab"}, ValueError, "not one text"),
        ({"coordinates": LINE[1:]}, ValueError, "each of the 6 points"),
        ({"path": "plan.pdf"}, ValueError, "writes .html, not plan.pdf"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, monkeypatch, change, error, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=words):
        bwca.report(**{"model": bwca.KMedian(2).fit(LINE), "X": LINE, "path": "a.html"} | change)
    assert not list(tmp_path.iterdir())


def test_trips_to_several_sites_are_called_so_and_not_drawn_beside_todays(page_of, tmp_path):
    page = page_of(bwca.KMedian(2, fixed_centers=[1], n_replicas=2).fit(LINE), LINE)
    assert page.texts["tiles"].count("counting all 2 sites of each point") == 2
    assert page.texts["sites"][1].endswith("A point counts at each of its 2 sites.")
    assert "before_so_far" not in (tmp_path / "plan.html").read_text(encoding="utf-8")
    page_of(bwca.KMedian(2, fixed_centers=[1]).fit(LINE), LINE)
    assert "before_so_far" in (tmp_path / "plan.html").read_text(encoding="utf-8")


def test_a_capacity_with_room_to_spare_is_not_said_to_divert_anyone(page_of):
    page = page_of(bwca.KMedian(2, fixed_centers=[1]).fit(LINE, capacity=5), LINE)
    assert page.texts["comparison"][1].endswith("its own figures may differ.")


def test_the_noise_of_a_sum_is_not_rounded_up(page_of):
    D = np.array([[1.1 + 2.2], [3.301]])
    model = bwca.MaxCover(1, radius=1, metric="precomputed").fit(D)
    assert [row[2] for row in page_of(model, D).rows["left-out"][1:]] == ["3.31", "3.3"]
