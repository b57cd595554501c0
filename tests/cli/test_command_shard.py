import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import bwca
from bwca._cli import _shard_files
from bwca.io import _batches

X = np.round(np.random.default_rng(0).exponential(size=(600, 2)), 4)
LINES = [f"r{i:03},{x},{-y}\n" for i, (x, y) in enumerate(X)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(_batches, "BATCH_BYTES", 2000)


def rows_in(folder, pattern="shard-*"):
    return [
        path.read_text().splitlines(keepends=True) for path in sorted(Path(folder).glob(pattern))
    ]


def test_every_row_lands_as_often_as_asked_and_the_router_agrees(shell):
    shell.save(data="id,x,y\n" + "".join(LINES))
    record = shell.json("shard data.csv -k 4 --replicas 2 --out out")
    shards = rows_in("out")
    assert {lines[0] for lines in shards} == {"id,x,y\n"}
    assert Counter(line for lines in shards for line in lines[1:]) == dict.fromkeys(LINES, 2)
    assert record["loads"] == [len(lines) - 1 for lines in shards]
    assert max(record["loads"]) <= 1.1 * 300 + 2
    routes = bwca.Dispatcher.load("out/router.npz").route(X * [1, -1])
    assert np.mean([LINES[i] in shards[j] for i, own in enumerate(routes) for j in own]) > 0.99
    assert "shard-3.csv" in shell.summary("shard data.csv --router out/router.npz --out again")
    assert rows_in("again") == shards


def test_a_fraction_of_a_copy_and_inner_products(shell):
    shell.save(data="id,x,y\n" + "".join(LINES))
    summary = shell.summary("shard data.csv -k 4 --replicas 1.25 --metric inner_product --out out")
    assert "inner product" in summary
    assert "25.0% in one more" in summary
    copies = Counter(line for lines in rows_in("out") for line in lines[1:])
    assert Counter(copies.values()) == {1: 450, 2: 150}


def test_a_table_as_people_save_it(shell):
    body = "".join(LINES).replace(",", ";").replace(".", ",").replace("r300", '\n"r3\n00"')
    text = f"Survey\n\nid;X;Y\n{body}Total;{X[:, 0].sum():.2f};\n".replace(".", ",")
    Path("data.csv.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-16")))
    shell.save(clean="id,x,y\n" + "".join(LINES))
    status, out, err = shell.run("shard data.csv.gz -k 3 --out out")
    assert (status, "a row of totals" in err, "600 rows" in out) == (0, True, True)
    sizes = [len(bwca.io.read(path).data) for path in sorted(Path("out").glob("shard-*"))]
    assert sizes == shell.json("shard clean.csv -k 3 --out clean")["loads"]


def test_a_row_of_totals_is_known_when_it_is_alone_in_the_last_batch(shell, monkeypatch):
    text = "id,x,y\n" + "".join(LINES)
    monkeypatch.setattr(_batches, "BATCH_BYTES", len(text) - 1)
    shell.save(data=f"{text}Total,{X[:, 0].sum()},{-X[:, 1].sum()}\n")
    assert "600 rows" in shell.run("shard data.csv -k 2 --out out")[1]


def test_parquet_keeps_its_types_and_npy_its_rows(shell):
    frame = pl.DataFrame(
        {'a "b"': [f"0{i}" for i in range(600)], "x": X[:, 0].astype("f4"), "y": X[:, 1]}
    )
    frame = frame.with_columns(tags=pl.concat_list("x", "y"))
    frame.write_parquet("data[1].parquet", row_group_size=100)
    shell.summary("shard 'data[1].parquet' -k 3 --columns x,y --out out")
    joined = pl.concat(pl.read_parquet(path) for path in Path("out").glob("shard-*"))
    assert joined.sort('a "b"').equals(frame.sort('a "b"'))
    np.save("data.npy", np.asfortranarray((X * 1e4).astype(np.int32)))
    shell.summary("shard data.npy -k 3 --out arrays")
    rows = np.concatenate([np.load(path) for path in Path("arrays").glob("shard-*")])
    assert (rows.dtype, sorted(rows.tolist())) == (np.int32, sorted(np.load("data.npy").tolist()))


def test_sparse_rows_stay_sparse_and_go_where_the_router_says(shell):
    dense = np.random.default_rng(0).integers(1, 9, (200, 30), np.int32)
    dense[:, 1:][dense[:, 1:] > 2] = 0
    sparse.save_npz("texts.npz", sparse.coo_matrix(dense))
    record = shell.json("shard texts.npz -k 4 --replicas 2 --metric cosine --out out")
    assert "on sparse rows" in shell.summary("shard texts.npz --router out/router.npz --out again")
    routes = bwca.Dispatcher.load("out/router.npz").route(dense)
    assert (sum(record["loads"]), max(record["loads"]) <= 110) == (400, True)
    for folder in ("out", "again"):
        for shard, name in enumerate(record["files"]):
            rows = sparse.load_npz(Path(folder, name)).toarray()
            assert rows.dtype == np.int32
            assert np.array_equal(rows, dense[(routes == shard).any(axis=1)])
    line = "shard texts.npz --router out/router.npz --out refused"
    sparse.save_npz("texts.npz", sparse.csr_array(dense[:, :5]))
    assert "5 coordinates, but the router takes 30" in shell.refusal(line)
    dense[6] = 0
    sparse.save_npz("texts.npz", sparse.csr_array(dense))
    assert "row 7 is a zero vector" in shell.refusal(line)
    assert "needs dense points" in shell.refusal("shard texts.npz -k 2 --rule tree --out refused")


def test_a_sparse_row_with_the_least_integer_is_no_zero_vector(shell):
    rows = np.array([[-128, 127, 1], [1, 2, 0], [0, 3, 4]], np.int8)
    sparse.save_npz("codes.npz", sparse.csr_array(rows))
    assert shell.json("shard codes.npz -k 1 --metric cosine --out out")["loads"] == [3]


def test_formulas_stay_text(shell):
    shell.save(data="id,x,y\n=1+1,-1e-3,0\n-a,1,1\nb-c,2,2\n")
    assert "in 2 rows, text" in shell.run("shard data.csv -k 1 --out out")[2]
    shell.summary("shard data.csv -k 1 --out same --verbatim")
    assert Path("same/shard-0.csv").read_bytes() == Path("data.csv").read_bytes()
    assert rows_in("out")[0][1:] == ["'=1+1,-1e-3,0\n", "'-a,1,1\n", "b-c,2,2\n"]


def test_stray_quotes_and_odd_characters_are_copied_once(shell):
    rows = ['5" disk,1,2\n', "\n", '"a\r\nb",2,2\n', "e\u0301\u2126,3,5\n", '3" disk,9,2\n']
    Path("data.csv").write_bytes("".join(["name,x,y\n", *rows]).encode())
    shell.summary("shard data.csv -k 1 --out out")
    assert Path("out/shard-0.csv").read_bytes().decode() == "".join(
        ["name,x,y\n", rows[0], *rows[2:]]
    )


def test_nothing_is_overwritten_unasked(shell):
    shell.summary("shard towns.csv -k 3 --columns x,y --out out")
    assert "--overwrite" in shell.refusal("shard towns.csv -k 2 --columns x,y --out out")
    shell.summary("shard towns.csv -k 2 --columns x,y --out out --overwrite")
    assert len(rows_in("out")) == 2
    assert "holds the input" in shell.refusal("shard out/shard-0.csv -k 2 --out out --overwrite")
    Path("out/notes.txt").write_text("mine")
    assert "notes.txt" in shell.refusal("shard towns.csv -k 2 --columns x,y --out out --overwrite")


def test_a_failed_run_leaves_nothing(shell, monkeypatch):
    shell.save(data="id,x,y\n" + "".join(LINES), bad="id,x,y\n" + "".join(LINES) + "last,1,n/a\n")
    before = set(Path().iterdir())
    assert "line 602, column y" in shell.refusal("shard bad.csv -k 2 --out out")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_shard_files.ShardFiles, "finish", interrupt)
    assert shell.run("shard data.csv -k 2 --out out")[0] == 130
    assert set(Path().iterdir()) == before


def test_rows_of_empty_cells_are_noted_in_any_batch(shell):
    rows = [",,\n", *LINES[:300], ",,\n", "\n", *LINES[300:], ",,\n"]
    shell.save(data="id,x,y\n" + "".join(rows))
    notes = shell.json("shard data.csv -k 2 --out out")["notes"]
    assert "Skipped the empty cells of lines 2, 303 and 605." in notes
    assert sum(len(shard) - 1 for shard in rows_in("out")) == len(LINES)


def test_an_alias_of_the_metric(shell):
    found = shell.json("shard towns.csv --columns x,y -k 2 --metric l2 --out out")
    assert (found["metric"], found["loads"]) == ("euclidean", [3, 3])
    assert bwca.Dispatcher.load("out/router.npz").metric == "euclidean"
