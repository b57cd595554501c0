"""Where the sites run. Scheduling, transport and retries are those of Dask and of MPI."""

import os
import pickle
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from itertools import accumulate
from operator import itemgetter
from typing import Any

import numpy as np

from bwca._run import usable_cores
from bwca.distributed._network import Engine, Labelling, answer
from bwca.distributed._parts import Part, Site, pair_up, preloaded


class InProcess:
    """A file is loaded for its turn in a round, and dropped after it."""

    def __init__(self, parts: Sequence[Part | Site]) -> None:
        self._parts, self.n_sites = parts, len(parts)
        self._kept: Sequence[Labelling | None] = ()

    def exchange(self, requests: Sequence[bytes]) -> list[bytes]:
        results = list(map(answer, self._parts, requests))
        self._kept = [kept for _, kept in results]
        return [reply for reply, _ in results]

    def run(self, coordinate: Callable[[], Any]) -> Any:
        return coordinate()

    def labelling(self, sizes: Sequence[int], width: int) -> tuple[Any, Any]:
        kept = [labelling for labelling in self._kept if labelling is not None]
        nothing = np.empty((0, width), np.int64)
        return (
            np.concatenate([nothing, *(site.clusters for site in kept)]),
            np.concatenate([nothing, *(site.distances for site in kept)], dtype=np.float64),
        )


def _load_on_worker(data: Any, weights: Any, read_options: Mapping[str, Any]) -> Part | Site:
    return preloaded(Part(data, weights, read_options))


def _kept(result: tuple[bytes, Labelling], name: str) -> Any:
    return getattr(result[1], name)


class OnDask:
    """Every task can be computed again from its inputs, so Dask survives the loss of a worker."""

    def __init__(
        self, client: Any, parts: Any, weights: Any, read_options: Mapping[str, Any]
    ) -> None:
        from dask.delayed import delayed

        if hasattr(parts, "chunks") and hasattr(parts, "to_delayed"):
            parts, weights = self._blocks(parts, weights)
        elif hasattr(parts, "to_delayed"):
            parts = parts.to_delayed()
        load = delayed(_load_on_worker, pure=False)
        with warnings.catch_warnings():
            # Arrays travel in the graph, because scattered ones would die with their worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            self._sites = client.compute(
                [load(*pair, read_options) for pair in pair_up(parts, weights)]
            )
        self._client, self.n_sites = client, len(self._sites)
        self._results: list[Any] = []

    @staticmethod
    def _blocks(array: Any, weights: Any) -> tuple[list[Any], list[Any] | None]:
        import dask.array as da

        if array.ndim != 2:
            raise ValueError(f"a Dask array of points must be 2-D, but has shape {array.shape}")
        blocks = list(array.rechunk({1: -1}).to_delayed().ravel())
        if weights is None:
            return blocks, None
        return blocks, list(da.asarray(weights).rechunk(array.chunks[:1]).to_delayed())

    def exchange(self, requests: Sequence[bytes]) -> list[bytes]:
        self._results = self._client.map(answer, self._sites, requests, pure=False)
        return list(self._client.gather(self._client.map(itemgetter(0), self._results)))

    def run(self, coordinate: Callable[[], Any]) -> Any:
        return coordinate()

    def labelling(self, sizes: Sequence[int], width: int) -> tuple[Any, Any]:
        import dask.array as da

        def joined(name: str, dtype: type) -> Any:
            futures = self._client.map(_kept, self._results, name=name)
            pairs = zip(futures, sizes, strict=True)
            return da.concatenate([da.from_delayed(f, (size, width), dtype) for f, size in pairs])

        return joined("clusters", np.int64), joined("distances", np.float64)


class OnMpi:
    """Sites are numbered by rank, and a rank may hold several. Rank 0 coordinates."""

    def __init__(self, comm: Any, own_parts: Callable[[], list[Part]]) -> None:
        self._comm = comm
        try:
            self._own = InProcess([preloaded(part) for part in own_parts()])
            report: int | str = self._own.n_sites
        except Exception as error:  # Every rank must hear of it, or the others would wait.
            report = f"rank {comm.rank}: {error}"
        counts = comm.allgather(report)
        if problems := [count for count in counts if isinstance(count, str)]:
            raise ValueError(problems[0])
        self._starts = list(accumulate(counts, initial=0))
        self.n_sites = self._starts[-1]

    def _turn(self, by_rank: list[Sequence[bytes]] | list[None] | None) -> list[list[bytes]] | None:
        """One round on any rank. None in place of requests ends the listening."""
        requests = self._comm.scatter(by_rank)
        return None if requests is None else self._comm.gather(self._own.exchange(requests)) or []

    def exchange(self, requests: Sequence[bytes]) -> list[bytes]:
        ends = zip(self._starts, self._starts[1:], strict=False)
        replies = self._turn([requests[start:end] for start, end in ends]) or []
        return [reply for of_rank in replies for reply in of_rank]

    def run(self, coordinate: Callable[[], Any]) -> Any:
        outcome = None
        with self._own_share_of_cores():
            if self._comm.rank == 0:
                try:
                    outcome = pickle.dumps((coordinate(), None))
                except BaseException as error:
                    outcome = pickle.dumps((None, error))
                self._turn([None] * self._comm.size)
            else:
                while self._turn(None) is not None:
                    pass
        result, failure = pickle.loads(self._comm.bcast(outcome))
        if failure is not None:
            raise failure
        return result

    def _own_share_of_cores(self) -> Any:
        """Ranks on one machine would otherwise each start a thread for every core."""
        from mpi4py import MPI
        from threadpoolctl import threadpool_limits

        machine = self._comm.Split_type(MPI.COMM_TYPE_SHARED)
        share = max(1, min((os.cpu_count() or 1) // machine.size, usable_cores()))
        machine.Free()
        return nullcontext() if "OMP_NUM_THREADS" in os.environ else threadpool_limits(share)

    def labelling(self, sizes: Sequence[int], width: int) -> tuple[Any, Any]:
        return self._own.labelling(sizes, width)


def start(engine: Any, parts: Any, weights: Any, read_options: Mapping[str, Any]) -> Engine:
    def listed() -> list[Part]:
        if hasattr(parts, "to_delayed"):
            raise ValueError("a Dask collection needs a dask.distributed Client as the engine")
        return [Part(*pair, read_options) for pair in pair_up(parts, weights)]

    if engine is None:
        # Frames and lists become arrays once. An array may map a file too large for that.
        return InProcess(
            [p if p.name or isinstance(p.data, np.ndarray) else preloaded(p) for p in listed()]
        )
    if hasattr(engine, "submit") and hasattr(engine, "scheduler"):
        return OnDask(engine, parts, weights, read_options)
    if hasattr(engine, "allgather"):
        return OnMpi(engine, listed)
    raise TypeError(f"engine must be None, a Dask client or an MPI communicator, not {engine!r}")
