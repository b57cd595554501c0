"""The one place that talks to HiGHS."""

import atexit
import math
import threading
from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

_Status = highspy.HighsModelStatus
_SECONDS_TO_STOP = 0.5


class MilpResult(NamedTuple):
    x: NDArray[np.float64] | None
    """The best solution found, if any."""
    bound: float
    """No solution costs less, within the solver's tolerances; infinite if there is none."""


def _new_solver() -> Any:
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)  # its thread pool would hang a forked child
    return highs


def _filled(values: ArrayLike, size: int, dtype: type = np.float64) -> NDArray[Any]:
    return np.array(np.broadcast_to(values, size), dtype=dtype)


def _run_interruptibly(highs: Any, seconds: float = math.inf) -> bool:
    """Solve on another thread, so that this one sees Ctrl-C at once. Says whether it ended.

    HiGHS can go many seconds without reading its clock, and is then left to stop by itself.
    """
    stop, done = threading.Event(), threading.Event()
    failures: list[Exception] = []

    def interrupt_if_asked(event: Any) -> None:
        if stop.is_set():
            event.interrupt()

    def run() -> None:
        try:
            highs.run()
        except Exception as error:
            failures.append(error)
        finally:
            done.set()

    interrupts = highs.cbMipInterrupt, highs.cbSimplexInterrupt, highs.cbIpmInterrupt
    for interrupt in interrupts:
        interrupt.subscribe(interrupt_if_asked)
    solver = threading.Thread(target=run, daemon=True)
    solver.start()
    try:
        if not done.wait(min(seconds + _SECONDS_TO_STOP, threading.TIMEOUT_MAX)):
            stop.set()
            atexit.register(solver.join)  # it must not call back into a dying interpreter
            return False
    except BaseException:
        stop.set()
        done.wait(1)
        raise
    for interrupt in interrupts:
        interrupt.unsubscribe(interrupt_if_asked)
    if failures:
        raise failures[0]
    return True


def solve_milp(
    cost: ArrayLike,
    matrix: Any,
    row_lower: ArrayLike,
    row_upper: ArrayLike,
    *,
    integer: ArrayLike,
    start: NDArray[np.float64] | None = None,
    time_limit: float = math.inf,
    max_nodes: int | None = None,
    gap: float = 0,
) -> MilpResult:
    """Minimise cost @ x, with row_lower <= matrix @ x <= row_upper and 0 <= x <= 1.

    `max_nodes` limits the search by a count, so that its result repeats. This is the core's
    `mip_solver`: see bindings/run.cpp.
    """
    n_rows, n_columns = np.size(row_lower), np.size(cost)
    rows = sparse.csr_array(matrix, (n_rows, n_columns), np.float64)
    seconds = max(float(time_limit), 0.0)

    highs = _new_solver()
    highs.setOptionValue("mip_rel_gap", float(gap))
    highs.setOptionValue("time_limit", seconds)
    if max_nodes is not None:
        highs.setOptionValue("mip_max_nodes", max_nodes)
    highs.passModel(
        n_columns,
        n_rows,
        rows.nnz,
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
        _filled(cost, n_columns),
        np.zeros(n_columns),
        np.ones(n_columns),
        _filled(row_lower, n_rows),
        _filled(row_upper, n_rows),
        rows.indptr,
        rows.indices,
        rows.data,
        _filled(integer, n_columns, np.int32),
    )
    if start is not None and len(start):
        highs.setSolution(n_columns, np.arange(n_columns), start)
    best: list[NDArray[np.float64] | None] = [None]

    def keep(event: Any) -> None:
        best[0] = np.array(event.data_out.mip_solution)

    if seconds < math.inf:
        highs.cbMipImprovingSolution.subscribe(keep)
    if not _run_interruptibly(highs, seconds):
        return MilpResult(best[0], -math.inf)

    status, info = highs.getModelStatus(), highs.getInfo()
    if status == _Status.kInfeasible:
        return MilpResult(None, math.inf)
    if status not in (_Status.kOptimal, _Status.kTimeLimit, _Status.kSolutionLimit):
        raise RuntimeError(f"HiGHS stopped with status: {highs.modelStatusToString(status)}")
    found = info.primal_solution_status == int(highspy.kSolutionStatusFeasible)
    if np.any(integer):
        bound = info.mip_dual_bound if info.mip_dual_bound < math.inf else -math.inf
    else:
        bound = info.objective_function_value if status == _Status.kOptimal else -math.inf
    return MilpResult(np.array(highs.getSolution().col_value) if found else None, bound)


class GrowingLp:
    """A linear programme over x >= 0 that gains rows and columns between warm-started solves."""

    def __init__(self) -> None:
        self._highs = _new_solver()

    def add_rows(self, lower: ArrayLike, upper: ArrayLike, matrix: Any) -> None:
        rows = sparse.csr_array(matrix, dtype=np.float64)
        size = rows.shape[0]
        bounds = _filled(lower, size), _filled(upper, size)
        self._highs.addRows(size, *bounds, rows.nnz, rows.indptr[:-1], rows.indices, rows.data)

    def add_columns(self, cost: ArrayLike, upper: ArrayLike, matrix: Any) -> None:
        columns = sparse.csc_array(matrix, dtype=np.float64)
        size = columns.shape[1]
        entries = columns.nnz, columns.indptr[:-1], columns.indices, columns.data
        self._highs.addCols(
            size, _filled(cost, size), np.zeros(size), _filled(upper, size), *entries
        )

    def solve(self) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
        """The least cost, a solution, and the duals of the rows. There must be an optimum."""
        highs = self._highs
        _run_interruptibly(highs)
        if (status := highs.getModelStatus()) != _Status.kOptimal:
            raise RuntimeError(f"HiGHS stopped with status: {highs.modelStatusToString(status)}")
        solution = highs.getSolution()
        return highs.getObjectiveValue(), np.array(solution.col_value), np.array(solution.row_dual)
