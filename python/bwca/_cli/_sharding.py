"""What `bwca shard` does: one pass to learn from a sample, and one to write."""

import json
import math
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bwca
from bwca._cli._printing import print_json, print_lines, print_table, working
from bwca._cli._shard import Sharding
from bwca._cli._shard_files import shard_files, shard_paths
from bwca._cli._shard_folder import MANIFEST, ROUTER, publish, replaceable_files
from bwca._cli._writing import check_targets, write_picture
from bwca._dispatch.bare import Dispatcher
from bwca._dispatch.rule import loads_of, rows_by_shard
from bwca._errors import InputError
from bwca._figures import UP, figure
from bwca._run import progress, seed_from
from bwca.io._batches import Batch, Batches
from bwca.io._file import File
from bwca.io._options import Options
from bwca.io._wording import count, named

_SAMPLE_VALUES = 2**25
_SAMPLE_ROWS = 300_000
_ZERO_VECTOR = "is a zero vector, which has no cosine distance"


def run(asked: Sharding) -> None:
    out = asked.out.resolve()
    _check_targets(asked, out)
    dispatcher = _dispatcher(asked)
    balance = None if asked.router else dispatcher._balance()
    metric = "cosine" if dispatcher.metric == "cosine" else "euclidean"
    options = Options.among(vars(asked) | {"metric": metric})
    # The folder gets its name only once it is complete.
    with tempfile.TemporaryDirectory(prefix=".bwca-unfinished-", dir=out.parent) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        batches = Batches(asked.path, options)
        if batches.file.kind == "sparse":
            record = _split_sparse(dispatcher, batches.file, options, draft, not asked.router)
        else:
            if asked.router is None:
                _learn(dispatcher, batches, balance, seed_from(asked.seed or 0))
            record = _write(dispatcher, batches, draft, asked.verbatim)
        dispatcher.save(draft / ROUTER)
        (draft / MANIFEST).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        publish(draft, out, asked.overwrite)
    _warn_if_uneven(record["loads"], balance)
    if asked.plot is not None:
        write_picture(asked.plot, bwca.plot.loads, record["loads"])
    print_json(record) if asked.json else _summarise(asked, record)


def _check_targets(asked: Sharding, out: Path) -> None:
    if Path.cwd().is_relative_to(out) or asked.path.resolve().is_relative_to(out):
        raise InputError(f"--out {asked.out} holds the input or the working folder; name a new one")
    if out.is_relative_to(asked.path.resolve()):
        raise InputError(f"--out {asked.out} would become a part of the input")
    if asked.plot is not None and asked.plot.resolve() == out:
        raise InputError("--out and --plot must name different places")
    replaceable_files(out, asked.overwrite)
    check_targets({"--plot": asked.plot}, [asked.path, asked.router or asked.path])


def _dispatcher(asked: Sharding) -> Dispatcher:
    given = {"n_shards": asked.k, "n_replicas": asked.replicas, "random_state": asked.seed}
    given |= {name: getattr(asked, name) for name in ("balance", "rule", "metric")}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if asked.router is None:
        if asked.k is None:
            raise InputError("say how many shards to make, with -k")
        settings.setdefault("random_state", 0)
        return Dispatcher(**settings, n_jobs=asked.jobs)
    if settings:
        raise InputError(
            "--router already sets the shards, replicas, balance, rule, metric and seed"
        )
    dispatcher = Dispatcher.load(asked.router)
    dispatcher.n_jobs = asked.jobs
    return dispatcher


def _in_progress(batches: Batches, stage: str, metric: str) -> Iterator[Batch]:
    with progress(sys.stderr.isatty()) as show:
        n_rows = 0
        for batch in batches:
            if metric == "cosine" and not (is_filled := batch.points.any(axis=1)).all():
                place = batch.table.place(int(np.argmin(is_filled)))
                raise batches.file.error(f"{place} {_ZERO_VECTOR}")
            yield batch
            n_rows += len(batch.points)
            show(f"{stage}: {n_rows:,} rows", 0)


def _learn(dispatcher: Dispatcher, batches: Batches, balance: float | None, seed: int) -> None:
    """Fit to a uniform sample: each row draws a random number, and the lowest are kept."""
    rng = np.random.default_rng(seed)
    parts: list[NDArray[np.floating]] = []
    draws, n_rows = np.empty(0), 0
    for batch in _in_progress(batches, "Sampling", dispatcher.metric):
        size = min(_SAMPLE_ROWS, _SAMPLE_VALUES // batch.points.shape[1])
        size = max(size, 100 * dispatcher.n_shards)
        drawn = rng.random(len(batch.points))
        n_rows += len(drawn)
        limit = min(1.0, size / n_rows)
        parts.append(batch.points[drawn < limit])
        draws = np.r_[draws, drawn[drawn < limit]]
        if len(draws) > 1.5 * size:
            parts, draws = [np.concatenate(parts)[draws < limit]], draws[draws < limit]
    sample = np.concatenate(parts)[draws < limit]
    if len(sample) < n_rows and balance:
        # The loads of all rows differ from the sample's, by up to three standard errors or so.
        error = 3.5 * math.sqrt(dispatcher.n_shards / dispatcher.n_replicas / len(sample))
        dispatcher.balance = max(0, balance - error)
    with working("Learning the shards"):
        dispatcher.fit(sample)


def _write(
    dispatcher: Dispatcher, batches: Batches, folder: Path, verbatim: bool
) -> dict[str, Any]:
    k, n_rows = dispatcher.n_shards, 0
    files, loads = shard_files(batches, folder, k, verbatim), np.zeros(k, np.int64)
    for batch in _in_progress(batches, "Writing", dispatcher.metric):
        _check_width(dispatcher, batches.file, batch.points.shape[1])
        shards = dispatcher.route(batch.points, first_row=n_rows)
        files.append(batch, rows_by_shard(shards, k))
        loads += loads_of(shards, k)
        n_rows += len(shards)
    with working("Completing the files"):
        files.finish()
    if files.n_guarded:
        warnings.warn(
            f"in {count(files.n_guarded, 'row')}, text that a spreadsheet would run as a formula "
            "got a leading apostrophe; --verbatim copies it unchanged",
            stacklevel=2,
        )
    assert batches.first is not None
    return _record(dispatcher, n_rows, files.paths, loads, batches.first.columns, batches.notes)


def _split_sparse(
    dispatcher: Dispatcher, file: File, options: Options, folder: Path, learns: bool
) -> dict[str, Any]:
    """SciPy's file can only be read whole, so all its rows are learned from."""
    from scipy.sparse import save_npz

    from bwca.io._network import read_sparse

    points: Any = read_sparse(file, options).data
    if dispatcher.metric == "cosine" and not (sizes := (points != 0).sum(axis=1)).all():
        raise file.error(f"row {np.argmin(sizes) + 1} {_ZERO_VECTOR}")
    if learns:
        with working("Learning the shards"):
            dispatcher.fit(points)
    _check_width(dispatcher, file, points.shape[1])
    k, shards = dispatcher.n_shards, dispatcher.route(points)
    paths = shard_paths(folder, k, ".npz")
    for path, rows in zip(paths, rows_by_shard(shards, k), strict=True):
        save_npz(path, points[rows], compressed=False)
    return _record(dispatcher, len(shards), paths, loads_of(shards, k))


def _check_width(dispatcher: Dispatcher, file: File, width: int) -> None:
    if width != dispatcher.n_features_in_:
        raise file.error(
            f"it has {count(width, 'coordinate')}, but the router takes {dispatcher.n_features_in_}"
        )


def _record(
    dispatcher: Dispatcher,
    n_rows: int,
    paths: list[Path],
    loads: NDArray[np.int64],
    columns: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> dict[str, Any]:
    return {
        "n_points": n_rows,
        "n_shards": dispatcher.n_shards,
        "n_replicas": dispatcher._replicas(),
        "metric": dispatcher._metric(),
        "rule": dispatcher.rule,
        "columns": columns,
        "notes": notes,
        "files": [path.name for path in paths],
        "loads": loads.tolist(),
        "router": ROUTER,
    }


def _warn_if_uneven(loads: list[int], balance: float | None) -> None:
    """A router that balances a sample need not balance all the rows."""
    even = sum(loads) / len(loads)
    off = max(abs(load - even) for load in loads)
    if balance is not None and off > max(balance * even * (1 + 1e-12), 1):
        warnings.warn(
            f"a shard is {figure(100 * off / even, UP, 3)}% from even, which is beyond --balance; "
            "a router learned from a sample cannot be closer than its sampling error",
            stacklevel=2,
        )


def _summarise(asked: Sharding, record: dict[str, Any]) -> None:
    columns = record["columns"]
    if len(columns) > 12:
        used = f"columns {columns[0]} to {columns[-1]}"
    else:
        used = named("column", columns, limit=12) if columns else "sparse rows"
    metric = record["metric"]
    measure = "inner product" if metric == "inner_product" else f"{metric} distance"
    heading = f"{asked.path}: {count(record['n_points'], 'row')}; {measure} on {used}."
    print_lines([heading, *record["notes"], ""])
    even = np.mean(record["loads"])
    rows = zip(record["files"], record["loads"], strict=True)
    table = [[name, f"{load:,}", f"{load / even - 1:+.1%}"] for name, load in rows]
    print_table([["file", "rows", "vs. equal shards"], *table], n_left=1)
    fewest, part = divmod(record["n_replicas"], 1)
    copies = count(int(fewest), "shard")
    if part:
        copies += f", and {sum(record['loads']) / record['n_points'] - fewest:.1%} in one more"
    where = f"The folder {asked.out} holds the shards, and {ROUTER} for routing new rows."
    print_lines([f"Each row is in {copies}.", where])
