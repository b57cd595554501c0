"""`shard --overwrite` replaces only what a manifest of bwca lists."""

import json
from pathlib import Path

import pytest

from bwca._cli import _shard_files

SHARD = "shard towns.csv --columns x,y --out out --overwrite -k"


def everything():
    return {
        path: (path.is_symlink(), path.is_file() and path.read_bytes())
        for path in Path().rglob("*")
    }


def list_also(name):
    record = json.loads(Path("out/manifest.json").read_text())
    record["files"].append(name)
    Path("out/manifest.json").write_text(json.dumps(record))


def replace_a_shard_by_a_folder():
    Path("out/shard-0.csv").unlink()
    Path("out/shard-0.csv").mkdir()
    Path("out/shard-0.csv/thesis.tex").write_text("mine")


def replace_a_shard_by_a_link():
    Path("out/shard-0.csv").unlink()
    Path("out/shard-0.csv").symlink_to("../roads.csv")


CHANGES = {
    "an unlisted shard": lambda: Path("out/shard-000001.tar").write_text("mine"),
    "an unlisted shard of the same kind": lambda: Path("out/shard-7.csv").write_text("mine"),
    "no manifest": lambda: Path("out/manifest.json").unlink(),
    "a broken manifest": lambda: Path("out/manifest.json").write_bytes(b"\xff{"),
    "a manifest that is a list": lambda: Path("out/manifest.json").write_text("[1]"),
    "another tool's manifest": lambda: Path("out/manifest.json").write_text(
        '{"files": ["shard-0.csv", "shard-1.csv"], "router": "router.npz"}'
    ),
    "a listed path": lambda: list_also("../roads.csv"),
    "a folder": replace_a_shard_by_a_folder,
    "a link": replace_a_shard_by_a_link,
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_is_not_ours_stays(shell, change):
    shell.summary(f"{SHARD} 2")
    CHANGES[change]()
    before = everything()
    assert "no manifest of bwca" in shell.refusal(f"{SHARD} 3")
    assert everything() == before


@pytest.mark.parametrize("name", ["shard-000001.tar", "manifest.json", "router.npz"])
def test_a_folder_that_was_never_ours_stays(shell, name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    assert name in shell.refusal(f"{SHARD} 2")
    assert Path("out", name).read_text() == "{}"


def test_a_folder_of_the_first_release_is_replaced_and_stays_private(shell):
    Path("out").mkdir(0o700)
    for name in ("shard-0.tsv.gz", "router.npz"):
        Path("out", name).write_text("old")
    Path("out/manifest.json").write_text(
        '{"n_points": 6, "n_shards": 2, "n_replicas": 1, "metric": "euclidean", "rule": "price", '
        '"columns": ["x"], "notes": [], "files": ["shard-0.tsv.gz", "shard-1.tsv.gz"], '
        '"loads": [3, 3], "router": "router.npz"}'
    )
    shell.summary(f"{SHARD} 1")
    assert {p.name for p in Path("out").iterdir()} == {"shard-0.csv", "router.npz", "manifest.json"}
    assert Path("out").stat().st_mode & 0o777 == 0o700
    assert not list(Path().glob(".*"))


def test_the_router_may_come_from_the_folder(shell):
    shell.summary(f"{SHARD} 2")
    before = Path("out/shard-0.csv").read_text()
    shell.summary("shard towns.csv --columns x,y --router out/router.npz --out out --overwrite")
    assert Path("out/shard-0.csv").read_text() == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("step", [0, 1])
def test_a_failure_while_replacing_keeps_the_old_shards(shell, monkeypatch, failure, step):
    shell.summary(f"{SHARD} 2")
    before, rename, steps = everything(), Path.rename, iter(range(99))

    def fail_once(path, target):
        if next(steps) == step:
            raise failure
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", fail_once)
    assert shell.run(f"{SHARD} 3")[0] != 0
    assert everything() == before


def test_a_file_that_arrives_during_the_run_stays(shell, monkeypatch):
    shell.summary(f"{SHARD} 2")
    monkeypatch.setattr(_shard_files.ShardFiles, "finish", lambda _: CHANGES["an unlisted shard"]())
    shell.refusal(f"{SHARD} 3")
    assert Path("out/shard-000001.tar").exists()


def test_a_file_that_arrives_at_the_last_moment_stays(shell, monkeypatch):
    shell.summary(f"{SHARD} 2")
    rename = Path.rename

    def arrive_first(path, target):
        if path.name == "out":
            Path("out/notes.txt").write_text("mine")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", arrive_first)
    shell.summary(f"{SHARD} 3")
    assert Path("out/notes.txt").read_text() == "mine"


def test_the_picture_replaces_neither_the_router_nor_the_folder(shell):
    shell.summary(f"{SHARD} 2")
    Path("out/router.npz").rename("router.png")
    line = "shard towns.csv --columns x,y --router router.png"
    assert "overwrite an input" in shell.refusal(f"{line} --out new --plot router.png")
    assert "different" in shell.refusal(f"{line} --out new.png --plot new.png")
