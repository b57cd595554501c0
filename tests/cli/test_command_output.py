"""`--out`, and the command as a process."""

import csv
import gzip
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

TOWNS = "evaluate towns.csv --columns x,y --centers open"
BWCA = [sys.executable, "-m", "bwca"]


@pytest.fixture(autouse=True)
def _importable_from_any_folder(monkeypatch):
    import bwca

    paths = [str(Path(bwca.__file__).resolve().parents[1]), os.environ.get("PYTHONPATH", "")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))


def rows_of(name):
    with Path(name).open(newline="") as stream:
        return list(csv.reader(stream))


def test_the_labelled_table_keeps_every_cell(shell):
    shell.summary(f"{TOWNS} --out out.csv")
    rows = rows_of("out.csv")
    assert [row[:5] for row in rows] == rows_of("towns.csv")
    assert [row[5:] for row in rows[:2]] == [["cluster", "center", "distance"], ["0", "03", "2.0"]]


def test_a_table_keeps_the_spelling_of_its_cells(shell):
    shell.save(wide=f"x,y,postal,account,open\n0,0,00501,{2**60 + 1},1\n1,0,1.50,2,0\n")
    shell.summary("evaluate wide.csv --columns x,y --centers open --out out.csv")
    assert [row[1:6] for row in rows_of("out.csv")] == rows_of("wide.csv")


@pytest.mark.parametrize("note", ["a,b", 'a"b', "a\nb", "a\rb"])
def test_cells_that_need_quotes_are_written_whole(shell, note):
    duckdb.execute("COPY (SELECT 1 AS x, 1 AS open, ? AS note) TO 'in.parquet'", [note])
    shell.summary("evaluate in.parquet --centers open --out out.csv")
    shell.summary("evaluate in.parquet --centers open --out out.parquet")
    assert note in rows_of("out.csv")[1]
    assert duckdb.execute("SELECT note FROM 'out.parquet'").fetchall() == [(note,)]


def test_a_labelled_table_can_be_read_and_labelled_again(shell):
    first = shell.json("cluster towns.csv --columns x,y -k 2 --objective center --out a.csv")
    again = shell.json("evaluate a.csv --columns x,y --centers center --out b.csv")
    assert again["distances"] == first["distances"]
    assert rows_of("b.csv")[0][-4:] == ["distance", "cluster_2", "center_2", "distance_2"]


def test_formulas_stay_text_and_still_match_as_ids(shell):
    shell.save(odd="id,=x,note,on\n=1+1,-1.5,@SUM(A1),1\n-2+3,+2,-,0\n")
    shell.summary("evaluate odd.csv --centers on --out out.csv")
    assert [row[:3] + row[5:6] for row in rows_of("out.csv")] == [
        ["id", "'=x", "note", "center"],
        ["'=1+1", "-1.5", "'@SUM(A1)", "'=1+1"],
        ["'-2+3", "+2", "'-", "'=1+1"],
    ]
    line = "evaluate odd.csv --columns =x --centers out.csv:center"
    assert shell.json(line)["center_ids"] == ["=1+1"]


def test_a_network_gives_ids_and_leaves_the_unserved_blank(shell):
    shell.save(plan="id\nb\n")
    line = "evaluate roads.csv --metric graph --centers plan.csv --unreachable skip"
    shell.summary(f"{line} --out out.tsv.gz")
    lines = gzip.decompress(Path("out.tsv.gz").read_bytes()).decode().splitlines()
    assert lines[:2] == ["id\tcluster\tcenter\tdistance", "a\t0\tb\t1.0"]
    assert lines[4] == "sink\t-1\t\t"
    shell.summary(f"{line} --out out.parquet")
    assert duckdb.execute("FROM 'out.parquet'").fetchall()[3] == ("sink", -1, None, None)


def test_parquet_has_numbers_as_numbers_and_ids_as_text(shell):
    shell.summary(f"{TOWNS} --weight people --out a.parquet")
    first = duckdb.execute("FROM 'a.parquet'").fetchall()
    assert first[0] == ("01", 0.0, 0.0, 10.0, "no", 0, "03", 2.0)
    shell.summary("evaluate a.parquet --columns x,y --centers open --out b.parquet")
    assert [row[:8] for row in duckdb.execute("FROM 'b.parquet'").fetchall()] == first


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("towns.csv", "would overwrite an input"),
        ("link.csv", "would overwrite an input"),
        ("people.csv", "would overwrite an input"),
        ("none/out.csv", "not a folder"),
        (".", "is a folder"),
        ("out.xlsx", "not out.xlsx"),
    ],
)
def test_a_bad_target_is_refused_and_nothing_changes(shell, target, message):
    shell.save(people="1\n2\n3\n4\n5\n6\n")
    Path("link.csv").symlink_to("towns.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in shell.refusal(f"{TOWNS} --weight people.csv --out {target}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "flags",
    [
        "matrix.csv --metric precomputed --plot a.png --coordinates places.csv",
        "towns.csv --columns x,y --engine local --fixed places.csv",
    ],
)
def test_files_of_places_are_not_overwritten_either(shell, flags):
    shell.save(places="id,x,y\np,0,0\nq,1,0\nr,0,1\n")
    assert "would overwrite an input" in shell.refusal(f"cluster {flags} -k 3 --out places.csv")


def test_an_interrupted_write_leaves_the_old_file(shell, monkeypatch):
    def fail_halfway(path, columns):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr("bwca._cli._writing._write_text", fail_halfway)
    shell.save(out="old")
    before = sorted(Path().iterdir())
    assert shell.run(f"{TOWNS} --out out.csv") == (130, "", "")
    assert Path("out.csv").read_text() == "old"
    assert sorted(Path().iterdir()) == before


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from bwca._cli import main; main(['cluster', '--help']); "
        "sys.exit(bool({'numpy', 'sklearn', 'duckdb'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "Place centers" in done.stdout


@pytest.mark.parametrize("line", ["--help", "cluster --help", "tree -h"])
def test_help_shows_no_types_of_python(shell, line):
    text = shell.summary(line)
    assert "--help" in text
    assert "bool" not in text.lower()
    assert not re.search(r"<path>|list\[", text)


def test_a_closed_pipe_ends_quietly(shell):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*BWCA, *TOWNS.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""
    assert done.returncode == 1


def test_ctrl_c_ends_quietly(shell):
    os.mkfifo("slow.csv")
    command = [*BWCA, "cluster", "slow.csv", "-k", "1"]
    with (
        subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            # A job in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        with Path("slow.csv").open("w"):  # This returns once the command is reading.
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_run_leaves_no_unfinished_folder(shell, ending):
    code = (
        "import signal; from bwca._cli import main, _shard_files; "
        f"signal.signal({ending}, signal.SIG_DFL); "
        f"_shard_files.ShardFiles.finish = lambda _: signal.raise_signal({ending}); main()"
    )
    before = set(Path().iterdir())
    line = "shard towns.csv --columns x,y -k 2 --out out"
    done = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True)
    assert (done.returncode, done.stderr) == (-ending, b"")
    assert set(Path().iterdir()) == before


def test_input_may_come_from_a_pipe(shell):
    command = [*BWCA, *TOWNS.replace("towns.csv", "/dev/stdin").split()]
    done = subprocess.run(command, input=Path("towns.csv").read_bytes(), capture_output=True)
    assert b"6 points" in done.stdout
