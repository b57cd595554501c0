"""`--out` and `shard` carry each value of a Parquet file in its own type."""

import csv
import datetime as dt
import resource
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from bwca.io import _batches

POINTS = "--columns x --id id"
CARRIED = {
    "text": pa.array([" a ", "", None, "e\u0301\r\n\x00"]),
    "long": pa.array(["x" * 3_000_000, "", "y", None], pa.large_string()),
    "blob": pa.array([b"\x00\xff'", b"", None, b" \\x41 "]),
    "duration": pa.array([1, None, -5, 2**62], pa.duration("ns")),
    "wide": pa.array([Decimal(f"{'7' * 60}.123456"), None, 0, -1], pa.decimal256(70, 6)),
    "zoned": pa.array([1, None, 2**60, -1], pa.timestamp("ns", "Asia/Kolkata")),
    "clock": pa.array([1, 2, None, 86_399_999_999_999], pa.time64("ns")),
    "count": pa.array([2**64 - 1, None, 0, 1], pa.uint64()),
    "list": pa.array([[" a", None, ""], [], None, ["b, c"]]),
    "record": pa.array([{"a": "NULL", "b": [1.5]}, None, {"a": None, "b": None}, {"a": "}"}]),
    "map": pa.array([[("k", 1)], [], None, [("=", None)]], pa.map_(pa.string(), pa.int8())),
    "vector": pa.array([[1, 2], [3, 4], [5, 6], [7, 8]], pa.list_(pa.float32(), 2)),
    "kind": pa.array(["u", None, "v", "u"]).dictionary_encode(),
    "view": pa.array([b" ", None, b"", b"b" * 20], pa.binary_view()),
    "nothing": pa.nulls(4),
    " Stop ": pa.array([True, False, None, True]),
    "stop": pa.array(np.float16([1, 2, 3, 4])),
    "Cluster": pa.array([1, 2, 3, 4], pa.int16()),
    "cluster": pa.array([5, 6, 7, 8], pa.int16()),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(_batches, "BATCH_BYTES", 10)


def save(columns, **options):
    table = pa.table({"id": list("abcd"), "x": [0.0, 11.0, 1.0, 10.0], **columns})
    parquet.write_table(table, "in.parquet", row_group_size=3, **options)


def written_by(shell, command):
    """The files that a command makes of in.parquet."""
    if command == "shard":
        shell.summary("shard in.parquet --columns x -k 2 --out out")
        return sorted(map(str, Path("out").glob("shard-*")))
    shell.summary(f"{command} in.parquet {POINTS} --out out.parquet")
    return ["out.parquet"]


both_ways = pytest.mark.parametrize("command", ["shard", "cluster -k 2"])


@pytest.mark.parametrize(
    "command", ["shard", "cluster -k 2", "tree -k 2", "tour", "stability -k 2"]
)
def test_every_value_type_and_name_is_carried(shell, command):
    save(CARRIED)
    given = parquet.ParquetFile("in.parquet").read()
    parts = [parquet.ParquetFile(path).read() for path in written_by(shell, command)]
    found = pa.concat_tables(parts).select(given.column_names)
    assert found.schema == given.schema
    for row, name in enumerate(found["id"].to_pylist()):
        assert found.slice(row, 1).to_pylist() == given.slice("abcd".index(name), 1).to_pylist()
    assert sorted(found["id"].to_pylist()) == list("abcd")


@both_ways
def test_the_types_of_duckdb_are_carried(shell, command):
    duckdb.execute(
        "COPY (SELECT 'p' || i AS id, i AS x, md5(i::VARCHAR)::UUID AS u, '{\"a\": 1}'::JSON AS j, "
        "INTERVAL (i) MONTH + INTERVAL 1500 MILLISECOND AS wait, [INTERVAL (i) DAY] AS waits, "
        "TIMESTAMPTZ '2020-01-01 10:00:00+02' AS t, 1.5::DECIMAL(38, 20) AS d, "
        "'a'::ENUM('a', 'b') AS e FROM range(4) AS r(i)) TO 'in.parquet' "
        "(FORMAT parquet, FIELD_IDS {wait: 7})"
    )
    rows = "SELECT id, x, u, j, wait, waits, t, d, e FROM read_parquet(?) ORDER BY x"
    paths = written_by(shell, command)
    query = "SELECT typeof(COLUMNS(*)), COLUMNS(*)::VARCHAR FROM ({})"
    given, found = (
        duckdb.execute(query.format(rows), [p]).fetchall() for p in ("in.parquet", paths)
    )
    assert found == given
    shell.summary(f"cluster in.parquet {POINTS} -k 2 --out out.csv")
    assert "P3M0DT1.5S" in Path("out.csv").read_text()


@both_ways
def test_the_types_of_polars_and_pandas_are_carried(shell, command):
    frame = pl.DataFrame(
        {"id": list("abcd"), "x": [0, 11, 1, 10], "tags": [["a"], [], None, ["b", "a"]]},
        schema_overrides={"tags": pl.List(pl.Categorical)},
    ).with_columns(
        level=pl.col("id").cast(pl.Enum(list("dcbaz"))), raw=pl.col("id").cast(pl.Binary)
    )
    frame.write_parquet("in.parquet", row_group_size=2)
    found = pl.concat(map(pl.read_parquet, written_by(shell, command)))
    assert found.select(frame.columns).schema == frame.schema
    assert found.select(frame.columns).sort("id").rows() == frame.rows()


@both_ways
def test_a_frame_of_pandas_keeps_its_index_and_nullable_numbers(shell, command):
    frame = pd.DataFrame(
        {"id": list("abcd"), "x": [0, 11, 1, 10], "n": pd.array([2**60 + 1, None, 1, 2], "Int64")},
        pd.Index([7, 9, 10, 20], name="key"),
    )
    frame.to_parquet("in.parquet")
    found = pd.concat(map(pd.read_parquet, written_by(shell, command))).sort_index()
    pd.testing.assert_frame_equal(found[frame.columns], frame)


@both_ways
@pytest.mark.parametrize(
    ("unit", "times"),
    [
        ("us", [dt.datetime.min, dt.datetime.max, None, dt.datetime(2020, 1, 1)]),
        ("ns", [1, 2, 3, 4]),
    ],
)
def test_the_timestamps_of_spark_are_carried(shell, command, unit, times):
    times = pa.array(times, pa.timestamp(unit))
    save({"t": times}, use_deprecated_int96_timestamps=True, store_schema=False)
    files = [
        parquet.ParquetFile(p, coerce_int96_timestamp_unit=unit) for p in written_by(shell, command)
    ]
    assert {file.schema.column(2).physical_type for file in files} == {"INT96"}
    assert (
        pa.concat_tables(f.read() for f in files).sort_by("id")["t"].equals(pa.chunked_array(times))
    )


def test_text_output_has_each_value_whole(shell):
    save({name: CARRIED[name] for name in ("text", "wide", "count", "kind", "blob")})
    shell.summary(f"cluster in.parquet {POINTS} -k 2 --out out.csv")
    with Path("out.csv").open(newline="") as stream:
        row = next(csv.DictReader(line.replace("\0", "") for line in stream))
    assert list(row.values())[:6] == ["a", "0.0", " a ", f"{'7' * 60}.123456", str(2**64 - 1), "u"]


def test_an_empty_cell_of_text_stays_text(shell):
    shell.save(notes='id,x,note\na,0,""\nb,1,NULL\n')
    shell.summary("cluster notes.csv --columns x -k 1 --out out.parquet")
    assert pl.read_parquet("out.parquet")["note"].to_list() == ["", "NULL"]


def test_an_empty_shard_has_the_columns(shell):
    parquet.write_table(pa.table({"x": [1.0] * 4, "wait": CARRIED["duration"]}), "in.parquet")
    loads = shell.json("shard in.parquet --columns x -k 3 --rule lsh --out out")["loads"]
    empty = parquet.read_table(f"out/shard-{loads.index(0)}.parquet")
    assert (empty.num_rows, empty.schema) == (0, parquet.read_schema("in.parquet"))


def test_a_file_of_several_real_batches_and_more_shards_than_open_files(shell, monkeypatch):
    monkeypatch.setattr(_batches, "BATCH_BYTES", 16_000_000)
    rng, n = np.random.default_rng(0), 4000
    table = pa.table({"x": np.arange(n, dtype=float), "load": [rng.bytes(5000) for _ in range(n)]})
    parquet.write_table(table, "in.parquet")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        shell.summary("shard in.parquet --columns x -k 250 --rule random --out out")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    parts = [parquet.ParquetFile(path).read() for path in Path("out").glob("shard-*")]
    assert pa.concat_tables(parts).sort_by("x").equals(table)
