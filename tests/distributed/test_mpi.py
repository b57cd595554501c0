"""MPI ranks that differ: either all succeed or all exit, and they share the cores."""

import math
import os
import signal
import time

import numpy as np
import pytest

from bwca.distributed import _mpi
from engine_jobs import X, finish, launch

PATIENCE = 60


@pytest.fixture
def command(tmp_path):
    """The arguments of one rank, which first runs some code."""
    paths = [tmp_path / f"{i}.npy" for i in range(2)]
    for path, part in zip(paths, np.split(X[:40], 2), strict=True):
        np.save(path, part)

    def arguments(*flags, before="pass"):
        code = f"import os, sys, time, bwca._cli\n{before}\nsys.exit(bwca._cli.main())"
        return ["-c", code, "cluster", *paths, "-k", "2", "--engine", "mpi", *flags]

    return arguments


def patch(module, name, body):
    return f"import {module}\ndef patched(*_, **__): {body}\n{module}.{name} = patched"


def test_only_rank_0_needs_the_folder_and_the_fixed_centers(command, tmp_path):
    (folder := tmp_path / "first" / "results").mkdir(parents=True)
    np.save(folder / "fixed.npy", X[:1])
    flags = "--out", "results/out.csv", "--fixed", "results/fixed.npy"
    ranks = (command(*flags, before=f"os.chdir({str(at)!r})") for at in (folder.parent, tmp_path))
    done = finish(launch(*ranks), PATIENCE)
    assert (done.returncode, done.stderr) == (0, "")
    assert len((folder / "out.csv").read_text().splitlines()) == 41


FAULTS = {
    "a flag": (1, ["--two-way"], "pass", "--two-way does not go"),
    "an unknown flag": (1, ["--unknown"], "pass", "--unknown"),
    "a range": (0, ["-k", "2:3"], "pass", "need one file"),
    "no folder": (0, ["--out", "nowhere/out.csv"], "pass", "not a folder"),
    "before the fit": (1, [], patch("bwca.distributed", "fit", "1 / 0"), "ZeroDivision"),
    "in a round": (1, [], patch("bwca.distributed._engines", "answer", "1 / 0"), "ZeroDivision"),
    "in a round of rank 0": (0, [], patch("bwca.distributed._engines", "answer", "1 / 0"), "Zero"),
    "writing": (0, [], patch("bwca._cli._cluster_parts", "_record", "open('/no/f')"), "/no/f"),
}


@pytest.mark.parametrize(("rank", "flags", "before", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_failure_on_one_rank_ends_all(command, rank, flags, before, cause):
    ranks = [command(), command()]
    ranks[rank] = command(*flags, before=before)
    done = finish(launch(*ranks), PATIENCE)
    assert done.returncode != 0
    assert cause in done.stderr


def test_an_error_of_every_rank_is_told_once_with_its_status(command):
    before = patch("bwca.distributed._fit", "_solve", "raise bwca.UndecidedError('gave up')")
    done = finish(launch(*[command(before=before)] * 2), PATIENCE)
    assert (done.returncode, done.stderr) == (3, "bwca: gave up\n")


def test_a_script_ends_when_its_error_cannot_be_sent():
    code = patch("bwca.distributed._fit", "_solve", "raise ValueError(lambda: 0)")
    code += "\nfrom mpi4py import MPI\nbwca.distributed.fit(bwca.KMeans(1), [[0]], MPI.COMM_WORLD)"
    assert finish(launch(*[["-c", code]] * 2), PATIENCE).returncode != 0


def test_a_waiting_rank_hears_sigterm(command, tmp_path):
    mark, pid = tmp_path / "solving", tmp_path / "pid"
    stuck = patch("bwca.distributed._fit", "_solve", f"open({str(mark)!r}, 'w'); time.sleep(999)")
    told = f"open({str(pid)!r}, 'w').write(str(os.getpid()))"
    launcher = launch(command(before=stuck), command(before=told))
    deadline = time.monotonic() + PATIENCE
    while not mark.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    os.kill(int(pid.read_text()), signal.SIGTERM)
    assert finish(launcher, PATIENCE).returncode != 0


@pytest.mark.parametrize(
    ("core_sets", "quota", "shares"),
    [
        ([range(8)] * 2, math.inf, [4, 4]),
        ([range(3)] * 4, math.inf, [1] * 4),
        ([range(6), range(6), range(6), range(6, 12)], math.inf, [2, 2, 2, 6]),
        ([range(64)] * 2, 6, [3, 3]),
        ([range(8), range(8, 16)], 8, [4, 4]),
    ],
)
def test_cores_and_quotas_are_split_among_those_who_share_them(core_sets, quota, shares):
    sets, quotas = list(map(set, core_sets)), [quota] * len(shares)
    assert [_mpi.fair_share(rank, sets, quotas) for rank in range(len(sets))] == shares


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
def test_ranks_in_a_cpuset_of_a_large_machine_take_their_share():
    code = f"""
import os
os.environ.pop("OMP_NUM_THREADS", None)
os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[:2]})
os.cpu_count = lambda: 64
import bwca.distributed._engines as engines, threadpoolctl
from mpi4py import MPI
threads = engines.OnMpi(MPI.COMM_WORLD, list).run(threadpoolctl.threadpool_info)
assert {{pool["num_threads"] for pool in threads}} == {{1}}, threads
"""
    done = finish(launch(*[["-c", code]] * 2), PATIENCE)
    assert done.returncode == 0, done.stderr
