"""What `--out` and `shard` carry over from each kind of file."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bwca.io import _batches

X = np.round(np.random.default_rng(0).random((40, 2)), 3)
FRAME = pd.DataFrame({"name": [f"0{i:02}" for i in range(40)], "x": X[:, 0], "y": X[:, 1]})
QUOTED = 'x,y,note\n0,0," a "\n1,0,""\n2,0,\n3,0, b \n'
excel = pytest.mark.skipif(sys.version_info < (3, 11), reason="python-calamine needs Python 3.11")


def save_parts(name):
    Path(name).mkdir()
    FRAME[:25].to_parquet(f"{name}/part-0.parquet", index=False)
    FRAME[25:].to_parquet(f"{name}/part-1.parquet", index=False)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("in.feather", FRAME.to_feather),
        ("parts", save_parts),
        pytest.param("in.xlsx", lambda name: FRAME.to_excel(name, index=False), marks=excel),
    ],
)
def test_every_column_is_carried(shell, monkeypatch, name, save):
    monkeypatch.setattr(_batches, "BATCH_BYTES", 200)
    save(name)
    shell.summary(f"cluster {name} -k 2 --objective center --out out.parquet")
    assert pd.read_parquet("out.parquet")[list(FRAME)].to_dict("list") == FRAME.to_dict("list")
    files = [f"out/{file}" for file in shell.json(f"shard {name} -k 2 --out out")["files"]]
    shards = [
        pd.read_csv(file, dtype={"name": str}) if file.endswith("csv") else pd.read_parquet(file)
        for file in files
    ]
    assert pd.concat(shards).sort_values("name").to_dict("list") == FRAME.to_dict("list")


def test_shards_of_npz_are_npy(shell):
    np.savez("in.npz", y=X[:, 0], X=X)
    assert "--sheet" in shell.refusal("shard in.npz -k 1 --out out")
    shell.summary("shard in.npz --sheet X -k 1 --out out")
    assert np.load("out/shard-0.npy").tolist() == X.tolist()


def test_shards_of_embeddings_keep_their_lists(shell, monkeypatch):
    monkeypatch.setattr(_batches, "BATCH_BYTES", 200)
    frame = pl.DataFrame({"n_tokens": range(100, 900, 20), "embedding": X.tolist()})
    frame.write_ipc("in.arrow", compression="zstd")
    assert shell.json("shard in.arrow -k 2 --out out")["notes"] == ["Not used: column n_tokens."]
    assert pl.read_parquet("out/*.parquet").sort("n_tokens").equals(frame)


@excel
def test_side_files_may_be_any_table(shell):
    FRAME.to_csv("in.csv", index=False)
    Path("parts").mkdir()
    FRAME[["name"]].assign(people=2).to_parquet("parts/0.parquet")
    FRAME[["name"]][3:5].to_excel("open.xlsx", index=False)
    record = shell.json("evaluate in.csv --weight parts:people --centers open.xlsx")
    assert (record["center_ids"], sum(record["loads"])) == (["003", "004"], 80)


def test_output_does_not_become_a_part_of_the_input(shell):
    save_parts("parts")
    assert "a part of" in shell.refusal("shard parts -k 2 --out parts/shards")
    assert "a part of" in shell.refusal(
        "cluster parts -k 2 --objective center --out parts/a.parquet"
    )


def test_quoted_spaces_and_empty_text_are_carried(shell):
    shell.save(data=QUOTED)
    for name, read in (("out.csv", pl.read_csv), ("out.parquet", pl.read_parquet)):
        shell.summary(f"cluster data.csv -k 2 --objective center --out {name}")
        assert read(name)["note"].to_list() == [" a ", "", None, "b"]
    shell.summary("shard data.csv -k 1 --out out")
    assert Path("out/shard-0.csv").read_text() == QUOTED


def test_a_guarded_formula_leaves_the_other_cells_alone(shell):
    shell.save(data='x,y,f,a,b,c\n0,0,=1," a ","",\n1,0,2,b,c,d\n')
    assert "apostrophe" in shell.run("shard data.csv -k 1 --columns x,y --out out")[2]
    assert Path("out/shard-0.csv").read_text().splitlines()[1] == '0,0,\'=1," a ","",'


def test_shards_of_an_r_table_have_its_header(shell):
    shell.save(data=(text := 'x y\n"a" 0.5 1\n"b" 2.5 3\n'))
    shell.summary("shard data.csv -k 1 --out out")
    assert Path("out/shard-0.csv").read_text() == text
