"""Real Dask worker processes and real MPI ranks, beside the engine in process."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time

import cloudpickle
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from threadpoolctl import threadpool_info

import bwca
import distributed
import engine_jobs
from bwca._cli._engines import private_dask_client
from bwca.distributed import SiteError, _engines, fit
from engine_jobs import MODELS, PARTS, SPECTRAL, WEIGHTS, X, fit_all, mpiexec, spoiled, widened
from oracles import pairwise

# Dask leaves sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
FAULTS = {"nan": r"part 3: a coordinate is NaN: rows? \d", "width": "part 3: it has 2 columns"}


@pytest.fixture(scope="module")
def expected():
    return fit_all(PARTS, WEIGHTS, None)


@pytest.fixture(scope="module")
def client():
    with private_dask_client(2) as client:
        yield client


def assert_same(model, other, labels=None):
    np.testing.assert_array_equal(model.cluster_centers_, other.cluster_centers_)
    np.testing.assert_array_equal(
        model.assignments_ if labels is None else labels, other.assignments_
    )
    assert model.communication_.bytes == pytest.approx(other.communication_.bytes, rel=0.05)
    assert (model.cost_, model.lower_bound_) == (other.cost_, other.lower_bound_)


def test_dask_agrees_and_keeps_the_labels_on_the_workers(client, expected):
    for model, other in zip(fit_all(PARTS, WEIGHTS, client), expected, strict=True):
        assert isinstance(model.labels_, da.Array)
        assert_same(model, other)


def test_a_dask_frame_gives_its_own_column_as_weights(client):
    table = pd.DataFrame(
        {"lon": [2.35, 13.4, 9, 8], "lat": [48.9, 52.5, 50, 51], "n": [9, 1, 1, 2]}
    )
    model = bwca.KMedian(1, metric="haversine")
    expected = clone(model).fit(table[["lat", "lon"]], sample_weight=table.n).cost_
    frame = dd.from_pandas(table, npartitions=2)
    for parts, weights in ((frame, "n"), (frame[["lon", "lat"]], frame.n)):
        found = bwca.distributed.fit(model, parts, client, sample_weight=weights)
        assert found.cost_ == pytest.approx(expected)
        assert found.cluster_centers_.tolist() == [[2.35, 48.9]]
    with pytest.raises(ValueError, match="2 partitions, but sample_weight has 1"):
        bwca.distributed.fit(model, frame, client, sample_weight=frame.n.repartition(npartitions=1))


def test_dask_takes_an_array_futures_and_files(client, expected, tmp_path):
    chunks = tuple(map(len, PARTS))
    paths = [tmp_path / f"{i}.npy" for i in range(len(PARTS))]
    for path, part in zip(paths, PARTS, strict=True):
        np.save(path, part)
    for parts, weights in [
        (da.from_array(X, (chunks, 2)), np.concatenate(WEIGHTS)),
        (client.scatter(PARTS, hash=False), WEIGHTS),
        (paths, WEIGHTS),
    ]:
        model = fit(MODELS[1], parts, client, sample_weight=weights, summary_size=200)
        np.testing.assert_array_equal(model.cluster_centers_, expected[2].cluster_centers_)
        np.testing.assert_array_equal(model.labels_, expected[2].labels_)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_site_is_named(client, fault):
    for engine in (None, client):
        with pytest.raises(SiteError, match=FAULTS[fault]):
            fit(MODELS[1], spoiled(fault), engine)


def test_many_small_jobs_run_through_joblib_on_one_thread_each(client):
    def solve(seed):
        model = bwca.KMedian(3, random_state=0).fit(X[50 * seed : 50 * seed + 50])
        return model.cost_, os.getpid(), max(pool["num_threads"] for pool in threadpool_info())

    instances = [
        bwca.datasets.make_narrow_alpha(0.3, 0.4, n_points=20, random_state=s) for s in range(4)
    ]
    with joblib.parallel_config(backend="dask"):
        costs, processes, threads = zip(
            *joblib.Parallel(-1)(map(joblib.delayed(solve), range(12))), strict=True
        )
        tunings = joblib.Parallel(-1)(
            joblib.delayed(bwca.tune_linkage)([D], [y], metric="precomputed", pruning="labels")
            for D, y in instances
        )
    assert costs == tuple(solve(seed)[0] for seed in range(12))
    assert (set(threads), os.getpid() in processes) == ({1}, False)
    assert all(0.3 < tuning.alpha < 0.4 for tuning in tunings)


def test_the_command_on_dask(client, tmp_path, capsys):
    from bwca._cli import main

    for i, part in enumerate(PARTS):
        np.save(tmp_path / f"{i}.npy", part)
    command = [
        "cluster",
        *map(str, sorted(tmp_path.iterdir())),
        "-k",
        "4",
        "--objective",
        "means",
        "--json",
    ]
    records = []
    for flags in ([], ["--engine", "dask", "--scheduler", client.scheduler.address]):
        assert main(command + flags) == 0
        records.append(json.loads(capsys.readouterr().out))
    for done in (
        subprocess.run(
            [sys.executable, "-m", "bwca", *command, "--engine", "dask"],
            capture_output=True,
            text=True,
        ),
        mpiexec("-m", "bwca", *command, "--engine", "mpi", "--out", tmp_path / "out.csv"),
    ):
        assert (done.returncode, done.stderr) == (0, "")
        records.append(json.loads(done.stdout))
    assert all(record["cluster_centers"] == records[0]["cluster_centers"] for record in records)
    labels = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=2, dtype=int)
    np.testing.assert_array_equal(
        labels, pairwise(X, records[0]["cluster_centers"], "euclidean").argmin(1)
    )


@pytest.mark.parametrize("form", ["futures", "array"])
def test_an_idle_worker_takes_no_points_from_a_busy_one(client, form):
    def received(dask_worker):
        return sum(entry["total"] for entry in dask_worker.transfer_incoming_log)

    busy = min(client.nthreads())
    parts = client.scatter(np.split(X, 4), workers=[busy], hash=False)
    if form == "array":
        parts = da.concatenate([da.from_delayed(p, (750, 3), float) for p in parts])
        distributed.wait(parts := client.persist(parts, workers=[busy]))
    before = client.run(received)
    blocker = client.submit(time.sleep, 1.5, workers=[busy], pure=False)
    model = fit(bwca.KMeans(3, random_state=0), parts, client, summary_size=200, n_rounds=1)
    assert (blocker.done(), client.run(received)) == (True, before)
    assert model.cost_ == pytest.approx(np.square(model.distances_.compute()).sum())


def test_weights_on_the_workers_are_said_to_be_elsewhere(client):
    for weights in (WEIGHTS, None):
        model = fit(MODELS[0], PARTS, client, sample_weight=weights, summary_size=50, n_rounds=0)
        assert model._weights_are_elsewhere == (weights is not None)


def kill_holder(client, futures):
    holder = client.who_has(futures).popitem()[1][0]
    os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)


def test_a_killed_worker_changes_nothing(client, expected, monkeypatch):
    exchange, rounds = _engines.OnDask.exchange, []

    def kill_then_exchange(engine, requests):
        rounds.append(None)
        if len(rounds) == 4:
            kill_holder(client, engine._parts[:1])
        return exchange(engine, requests)

    monkeypatch.setattr(_engines.OnDask, "exchange", kill_then_exchange)
    model = fit(MODELS[2], PARTS, client, sample_weight=WEIGHTS, summary_size=200)
    assert len(rounds) > 4
    assert_same(model, expected[3])
    kill_holder(client, distributed.futures_of(model.labels_)[:1])
    assert_same(model, expected[3])


def test_the_factors_of_a_killed_worker_are_computed_again(client, expected, monkeypatch):
    exchange, rounds = _engines.OnDask.exchange, []

    def kill_then_exchange(engine, requests):
        rounds.append(engine._are_paused[0])
        if rounds[-1] and sum(rounds) == 4:
            kill_holder(client, engine._results[:1])
        return exchange(engine, requests)

    monkeypatch.setattr(_engines.OnDask, "exchange", kill_then_exchange)
    model = fit(SPECTRAL, widened(PARTS), client, sample_weight=WEIGHTS, summary_size=200)
    assert sum(rounds) > 4
    assert_same(model, expected[-1])


def test_a_worker_that_dies_in_a_round_is_not_waited_for(client, tmp_path):
    def die_once(site, _):
        if not (mark := tmp_path / "died").exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return len(site.points)

    client.wait_for_workers(2)
    engine = _engines.OnDask(client, PARTS, None, {})
    replies = engine.exchange([cloudpickle.dumps((die_once, None))] * len(PARTS))
    assert list(map(pickle.loads, replies)) == list(map(len, PARTS))


def test_mpi_agrees_and_no_rank_hangs_on_an_error(expected, tmp_path):
    done = mpiexec(engine_jobs.__file__, tmp_path)
    assert done.returncode == 0, done.stderr
    ranks = [pickle.loads((tmp_path / f"{rank}.pickle").read_bytes()) for rank in range(3)]
    for at, other in enumerate(expected):
        labels = np.concatenate([models[at].assignments_ for models, _ in ranks])
        for models, _ in ranks:
            assert_same(models[at], other, labels)
    for _, errors in ranks:
        causes = [*FAULTS.values(), "shortfall", "rank 1: there are 0 parts"]
        assert all(re.search(cause, error) for cause, error in zip(causes, errors, strict=True))


def test_fixed_centers_go_by_name_though_the_workers_come_late(tmp_path, capsys):
    from bwca._cli import main

    part, fixed = tmp_path / "part.csv", tmp_path / "fixed.csv"
    fixed.write_text("c,a,b\n3,1,2\n")

    def join_when_there_is_work():
        while not cluster.scheduler.tasks and not has_ended.wait(0.05):
            pass
        part.write_text("a,b,c\n0,1,2\n5,4,3\n7,9,8\n")  # as if only the worker had it
        cluster.scale(1)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=0, **local) as cluster:
        has_ended, joining = threading.Event(), threading.Thread(target=join_when_there_is_work)
        joining.start()
        flags = f"--fixed={fixed}", "--engine=dask", f"--scheduler={cluster.scheduler_address}"
        try:
            assert main(["cluster", str(part), "-k2", "--json", *flags]) == 0
        finally:
            has_ended.set()
            joining.join()
    assert json.loads(capsys.readouterr().out)["cluster_centers"][0] == [1, 2, 3]
