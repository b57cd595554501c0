"""Dask and MPI on hosts with no shared folder give what one process gives."""

import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest

import bwca
from bwca._cli import main
from hosts import ADDRESSES, NAMES, separate_hosts

PARTS = np.split(np.random.default_rng(0).exponential(size=(3000, 3)), 6)
FILES = [f"{at}.npy" for at in range(6)]
SCHEDULER = f"tcp://{ADDRESSES['login']}:8786"
MODEL = bwca.KMeans(4, balance=0.1, random_state=0)
FLAGS = ["-k", "4", "--objective", "center", "--json"]


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """Each has two of the files, and something else under one name."""
    with separate_hosts(tmp_path_factory.mktemp("hosts")) as hosts:
        for at, name in enumerate(NAMES):
            for own in (2 * at, 2 * at + 1):
                np.save(hosts.disks[name] / FILES[own], PARTS[own])
            np.save(hosts.disks[name] / "own.npy", PARTS[at])
        for disk in hosts.disks.values():
            (disk / "model").write_bytes(pickle.dumps(MODEL))
        yield hosts


@pytest.fixture(scope="module")
def expected():
    return bwca.distributed.fit(MODEL, PARTS)


@pytest.fixture
def assert_as_in_process(tmp_path, monkeypatch, capsys):
    """Of a finished command, whose `--out` is taken from the one disk that may have it."""
    monkeypatch.chdir(tmp_path)
    for name, part in zip(FILES, PARTS, strict=True):
        np.save(name, part)

    def check(hosts, done, writer):
        assert main(["cluster", *FILES, *FLAGS, "--out", "out.csv"]) == 0
        assert done.returncode == 0, done.stderr
        found, expected = json.loads(done.stdout), json.loads(capsys.readouterr().out)
        for name in ("cost", "lower_bound", "center_ids", "files"):
            assert found[name] == expected[name]
        assert [name for name, at in hosts.disks.items() if (at / "out.csv").exists()] == [writer]
        written = (hosts.disks[writer] / "out.csv").rename("found.csv")
        assert written.read_text() == (tmp_path / "out.csv").read_text()

    return check


def on_ranks(hosts, *command):
    launch = ["-launcher", "rsh", "-launcher-exec", hosts.remote_shell, "-hosts", ",".join(NAMES)]
    return hosts.run("login", "mpiexec", *launch, "-n", "3", *command)


RANK = """
import glob, pickle, bwca
from mpi4py.MPI import COMM_WORLD
model = pickle.load(open("model", "rb"))
fitted = bwca.distributed.fit(model, sorted(glob.glob("?.npy")), COMM_WORLD)
pickle.dump(fitted, open("fitted", "wb"))
"""


def test_mpi_from_python(hosts, expected):
    before = hosts.bytes_sent("host2")
    done = on_ranks(hosts, "python", "-c", RANK)
    assert done.returncode == 0, done.stderr
    for name, labels in zip(NAMES, np.split(expected.labels_, 3), strict=True):
        fitted = pickle.loads((hosts.disks[name] / "fitted").read_bytes())
        assert fitted.cost_ == expected.cost_
        np.testing.assert_array_equal(fitted.labels_, labels)
    assert hosts.bytes_sent("host2") - before > fitted.communication_.sent[:, 4:].sum()


def test_mpi_from_the_command(hosts, assert_as_in_process):
    """Each host's shell lists the files that it has."""
    done = on_ranks(
        hosts, "sh", "-c", f"bwca cluster ?.npy {' '.join(FLAGS)} --engine=mpi --out=out.csv"
    )
    assert_as_in_process(hosts, done, "host0")


def test_mpi_sends_each_file_to_a_rank_that_has_it(hosts):
    done = on_ranks(hosts, "bwca", "cluster", "5.npy", "4.npy", "0.npy", *FLAGS, "--engine=mpi")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["files"] == ["0.npy", "5.npy", "4.npy"]


@pytest.fixture(scope="module")
def cluster(hosts):
    """The scheduler and the clients are on the host that has no part."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    dask = "python", "-m", "dask"
    hosts.start("login", *dask, "scheduler", "--host", SCHEDULER, "--no-dashboard", **quiet)
    for name in NAMES:
        options = ["--host", ADDRESSES[name], "--nthreads=1", "--no-nanny", "--no-dashboard"]
        hosts.start(name, *dask, "worker", SCHEDULER, *options, **quiet)
    code = f"import distributed; distributed.Client({SCHEDULER!r}, timeout=99).wait_for_workers(3)"
    assert hosts.run("login", "python", "-c", code).returncode == 0
    return hosts


def test_dask_from_the_command(cluster, assert_as_in_process):
    flags = "--engine=dask", "--scheduler", SCHEDULER, "--out=out.csv"
    done = cluster.run("login", "bwca", "cluster", *FILES, *FLAGS, *flags)
    assert_as_in_process(cluster, done, "login")


@pytest.mark.parametrize(("engine", "reader"), [("dask", "login"), ("mpi", "host0")])
def test_fixed_centers_go_by_name_though_their_reader_has_no_part(cluster, engine, reader):
    pd.DataFrame(PARTS[0], columns=["a", "b", "c"]).to_csv(
        cluster.disks["host2"] / "named.csv", index=False
    )
    pd.DataFrame({"c": [3.0], "a": [1.0], "b": [2.0]}).to_parquet(
        cluster.disks[reader] / "fixed.parquet"
    )
    command = "bwca", "cluster", "named.csv", *FLAGS, "--fixed=fixed.parquet", f"--engine={engine}"
    if engine == "dask":
        done = cluster.run("login", *command, "--scheduler", SCHEDULER)
    else:
        done = on_ranks(cluster, *command)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["cluster_centers"][0] == [1, 2, 3]


CLIENT = f"""
import pickle, bwca, distributed
model = pickle.load(open("model", "rb"))
with distributed.Client({SCHEDULER!r}) as client:
    fitted = bwca.distributed.fit(model, {FILES}, client)
    pickle.dump((fitted.cost_, fitted.labels_.compute()), open("fitted", "wb"))

    def complain_of(name):
        try:
            bwca.distributed.fit(model, ["0.npy", name], client)
        except ValueError as error:
            print(error)

    def submit_and_lose_the_worker(*arguments, workers, submit=client.submit, **options):
        if "5.npy" in arguments:
            del client.submit
            client.retire_workers(workers, close_workers=True)
        return submit(*arguments, workers=workers, **options)

    complain_of("own.npy")
    complain_of("nowhere.npy")
    client.submit = submit_and_lose_the_worker
    complain_of("5.npy")
"""


def test_dask_from_python(cluster, expected):
    """It comes last, since the cluster loses a worker."""
    done = cluster.run("login", "python", "-c", CLIENT)
    assert done.returncode == 0, done.stderr
    cost, labels = pickle.loads((cluster.disks["login"] / "fitted").read_bytes())
    assert cost == expected.cost_
    np.testing.assert_array_equal(labels, expected.labels_)
    ambiguous, missing, lost = done.stdout.splitlines()
    assert ambiguous.startswith("own.npy is not the same file on")
    assert missing == "part 1: [Errno 2] No such file or directory: 'nowhere.npy'"
    assert lost == "part 1: [Errno 2] No such file or directory: '5.npy'"
