import gzip

import duckdb
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bwca
from bwca.io import ReadError, _delimited

CLEAN = "id,x,y,people\n007,1.5,-2.25,1200\n010.10,3.5,4.75,35\nc,1000.5,6.5,1234567\n"
POINTS = [[1.5, -2.25], [3.5, 4.75], [1000.5, 6.5]]
GERMAN = "id;x;y;people\n007;1,5;-2,25;1.200\n010.10;3,5;4,75;35\nc;1.000,5;6,5;1.234.567\n"


@pytest.fixture(params=["one block", "a block for each line"])
def route(request, monkeypatch):
    """Cut small files into blocks, as large ones are."""
    if request.param != "one block":
        monkeypatch.setattr(_delimited, "_BLOCK_BYTES", 0)
        monkeypatch.setattr(_delimited, "_BLOCK_BYTES_PER_COLUMN", 0)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).replace("35\n", "35\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("35\n", "35\n\n  \n,,,\n") + ",,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "capitals": CLEAN.replace("id,x,y,people", "ID,X,Y,People"),
    "title": "Towns in 2024,,,\n,,,\n" + CLEAN,
    "bare title": "Towns, by size\n" + CLEAN,
    "comments": "# exported today\n# from, a, map\n" + CLEAN,
    "group names": "Place,Position,,\n" + CLEAN,
    "decimal commas": GERMAN,
    "thousands": CLEAN.replace("1200", '"1,200"').replace("1234567", '"1,234,567"'),
    "spaced thousands": CLEAN.replace("1234567", "1\u202f234\u202f567"),
    "minus sign": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, form):
    found = read(SAVED_AS[form], weight="people")
    assert_array_equal(found.data, POINTS)
    assert found.ids.tolist() == ["007", "010.10", "c"]
    assert found.weights.tolist() == [1200, 35, 1234567]
    assert [name.lower() for name in found.columns] == ["x", "y"]


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("n/a", "'n/a' is not a number"),
        ("", "the cell is empty"),
        ("NaN", "'NaN' is not a number"),
        ("4 km", "'4 km' is not a number"),
        ("inf", "the number is infinite"),
        ("1e999", "the number is infinite"),
    ],
)
def test_a_bad_cell_is_refused_with_its_place(read, cell, cause):
    with pytest.raises(ReadError, match=f"line 4, column b: {cause}"):
        read(f"A title\na,b\n1,2\n3,{cell}\n5,6\n7,8\n")


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        (",,\n,,\n", "no table"),
        ("x,y\n", "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: 3 cells"),
        ("a,b\n1,2\n\n3\n6,7\n", "line 4, column b: the cell is empty"),
        ("a,b\n1,2\n\n\n3,x\n6,7\n", "line 5, column b: 'x'"),
        ("a,b\n1,2,3\n4,5,6\n7,8,9\n", "line 1: the header has 2 cells"),
        ('a,b,note\n1,2,"open\n3,4,x\n5,6,y\n', "line 2: a quote is left open"),
        ("1.5,n/a,3\n4,5,6\n7,8,9\n", "line 1, column 2: 'n/a'"),
        ("#DIV/0!,2,3\n4,5,6\n9,8,9\n", "line 1, column 1: '#DIV/0!'"),
        ("about,2.5,3\n4,5,6\n9,8,9\n", "line 1, column 1: 'about'"),
        ("1 2 3\n4 5\n9 8 9\n", "line 2: 2 cells"),
        ("a;b;c\n1,5;2.25;1.200\n", "'1.200' could be"),
        ("1.5,,3\n4,5,6\n7,8,9\n", "line 1, column 2: the cell is empty"),
        ("a,b\nkm,km\n1,2\n3,4\n", "line 2, column a: 'km'"),
        ("a,b\n1 km,2\n3 km,4\n", "line 2, column a: '1 km'"),
        ("a;b\n1,200;2\n3,400;4\n", "'1,200' could be 1200 or 1.2"),
        ("x,y,people\n1,2,3\n", "column people may not belong"),
        ("a,b,class\n1,2,3\n", "column class may not belong"),
        ("a,b,zone_id\n1,2,3\n4,5,3\n", "column zone_id may not belong"),
        ("".join(f"{i},{i * i},0.5\n" for i in range(1, 7)), "column 1 may not belong"),
        ("a,b\nu,v\n", "no numbers"),
        (b"a,b\n1,2\n\xe9,4\n", "line 3: this is not utf-8"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip data is damaged"),
        (b"PK\x03\x04rest", "workbook"),
        (b"PAR1\x15\x00broken", "Parquet data is damaged"),
        (b"\x93NUMPY\x01\x00\x10\x00{'descr': (((   ", "not a whole .npy"),
    ],
)
def test_a_broken_or_unclear_table_is_refused(read, text, message):
    with pytest.raises(ReadError, match=message):
        read(text)


def test_options_settle_what_the_file_leaves_open(read):
    assert read("a;b\n1,200;2\n", decimal=",").data.tolist() == [[1.2, 2]]
    assert read("a;b\n1,200;2\n", decimal=".").data.tolist() == [[1200, 2]]
    assert read("id,a\né,1\n".encode("cp1252"), encoding="cp1252").ids.tolist() == ["é"]
    assert read("2020,2021\n1,2\n", header=True).columns == ("2020", "2021")
    assert read("1,2,3\n4,5,6\n", columns=[3, 1]).data.tolist() == [[3, 1], [6, 4]]
    assert read("a,b,c,d\n1,2,3,4\n", columns=["d", "A:b"]).data.tolist() == [[4, 1, 2]]


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1.5\n2.5,3.5\n",
        "# a,b\n0.5,1.5\n2.5,3.5\n",
        ",a,b\n0,0.5,1.5\n1,2.5,3.5\n",
        ",0,1\n0,0.5,1.5\n1,2.5,3.5\n",
        "0,1\n0.5,1.5\n2.5,3.5\n",
        "p,0.5,1.5\nq,2.5,3.5\n",
        "id,2020,2021\n7,0.5,1.5\n9,2.5,3.5\n",
    ],
)
def test_headers_and_indices_are_told_from_data(read, text):
    assert read(text).data.tolist() == [[0.5, 1.5], [2.5, 3.5]]


def test_a_doubtful_guess_comes_with_a_warning(read):
    with pytest.warns(UserWarning, match="line 1 .* as a header"):
        assert read("town,7,8\n7,0,1\n8,1,0\n", metric="precomputed").data.shape == (2, 2)
    with pytest.warns(UserWarning, match="line 1 .* as data"):
        assert read("0,1,2,3\n5,5,5,5\n").data.shape == (2, 4)
    with pytest.warns(UserWarning, match="1.200 was read as a fraction"):
        assert read("a;b\n1.200;7\n").data.tolist() == [[1.2, 7]]


def test_what_is_left_out_is_named(read):
    found = read("Survey\nid,a,b,remark\n1,5,6,fine\n2,7,8,fine\n")
    assert found.notes == ("Skipped 1 line above the table.", "Not used: column remark.")
    assert "columns a and b; ids from column id" in found.description


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("1,2,\n7,4,\n", "Skipped 1 empty column at the right."),
        ("a,b\n1,2\n,\n\n3,4\n,\n", "Skipped the empty cells of lines 3 and 6."),
        ("a\n1\n\n3\n\n", "Skipped the empty cells of line 3."),
    ],
)
def test_empty_cells_that_could_be_a_row_or_a_column_are_named(read, text, note):
    assert read(text).notes == (note,)


@pytest.mark.usefixtures("route")
def test_decimal_commas_beside_points(read):
    found = read("id;a;b;c\nSt. Ann, 1;1,5;2;7\nq;2,5;1.200;1,25\n")
    assert found.data.tolist() == [[1.5, 2, 7], [2.5, 1200, 1.25]]
    assert read("id;a;b\nSt. Ann, 1;1,5;2,5\n").ids.tolist() == ["St. Ann, 1"]


@pytest.mark.usefixtures("route")
def test_a_row_of_totals_is_left_out_only_if_it_adds_up(read):
    with pytest.warns(UserWarning, match="line 4 .* a row of totals"):
        found = read("name,a,b\np,1,2\nq,3,4\nTotal,4,6\n")
    assert (found.data.tolist(), found.ids.tolist()) == ([[1, 2], [3, 4]], ["p", "q"])
    assert read("name,a,b\nShell,1,2\nEsso,3,4\nTotal,2,3\n").ids[-1] == "Total"


def test_latitude_and_longitude_are_found_by_name(read):
    text = "Longitude,height,LAT\n100,5,10\n"
    assert read(text, metric="haversine").data.tolist() == [[10, 100]]
    assert read(text, metric="haversine", columns="longitude,lat").data.tolist() == [[10, 100]]
    with pytest.raises(ReadError, match="line 2, column a: 100 is not a latitude"):
        read("a,b\n100,10\n", metric="haversine")
    with pytest.warns(UserWarning, match="haversine"):
        read("lat,lon\n1,2\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["x", "z"]}, "no column 'z'; it has columns id, x, y and w"),
        ({"columns": ["x", "X"]}, "each once"),
        ({"id": "id", "weight": "w"}, "line 3, column id: the id 'a' is also on line 2"),
        ({"weight": "w"}, "line 3, column w: the weight -1 is negative"),
        ({"two_way": True}, "cannot be used with a table of points"),
        ({"metric": "euclid"}, "must be one of"),
        ({"encoding": "klingon"}, "not a known"),
    ],
)
def test_wrong_options_are_refused(read, options, message):
    with pytest.raises(ValueError, match=message):
        read("id,x,y,w\na,1,2,1\na,3,4,-1\n", **options)


def test_npy_is_mapped_and_keeps_its_type(tmp_path):
    points = np.arange(12, dtype=np.float32).reshape(6, 2)
    np.save(tmp_path / "a.npy", points)
    found = bwca.io.read(tmp_path / "a.npy").data
    assert_array_equal(found, points, strict=True)
    assert not found.flags.writeable

    points[4, 1] = np.nan
    np.save(tmp_path / "nan.npy", points)
    with pytest.raises(ReadError, match="row 5, column 2: the value is NaN"):
        bwca.io.read(tmp_path / "nan.npy")


@pytest.mark.parametrize("array", [np.array([{}]), np.ones((2, 2, 2)), np.array([1j]), np.ones(0)])
def test_npy_that_is_no_table_is_refused(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ReadError):
        bwca.io.read(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a*.parquet", "a[b].parquet", 'it\'s "a";.parquet'])
def test_names_of_files_and_columns_are_only_text(tmp_path, name):
    folder = tmp_path / "id=9"
    folder.mkdir()
    rows = """SELECT '007' AS id, {}::FLOAT AS "x""; DROP TABLE t; --", 2.5::FLOAT AS "it's" """
    duckdb.execute(f"COPY ({rows.format(1)}) TO '{folder}/wanted.parquet'")
    duckdb.execute(f"COPY ({rows.format(9)}) TO '{folder}/ab.parquet'")
    found = bwca.io.read((folder / "wanted.parquet").rename(folder / name))
    assert_array_equal(found.data, np.float32([[1, 2.5]]), strict=True)
    assert found.columns == ('x"; DROP TABLE t; --', "it's")
    assert found.ids.tolist() == ["007"]
