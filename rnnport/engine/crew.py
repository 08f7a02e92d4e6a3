"""Threads that share a table of tasks in compiled code. One that must wait sleeps, without the GIL.

They sleep on the plain locks of Python's C API, which are the same on every system.
"""

# Numba's stubs have gaps.
# mypy: disable-error-code="call-overload, return-value"

from collections.abc import Callable
from ctypes import PYFUNCTYPE, c_int, c_ssize_t, pythonapi
from functools import partial
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.extending import intrinsic

from rnnport.arrays import Array
from rnnport.engine.operations import compiled
from rnnport.engine.threads import CORES, run_tasks

_new_lock = PYFUNCTYPE(c_ssize_t)(("PyThread_allocate_lock", pythonapi))
_hold = PYFUNCTYPE(c_int, c_ssize_t, c_int)(("PyThread_acquire_lock", pythonapi))
_free = PYFUNCTYPE(None, c_ssize_t)(("PyThread_free_lock", pythonapi))
_sleep = types.ExternalFunction("PyThread_acquire_lock", types.intc(types.intp, types.intc))
_wake = types.ExternalFunction("PyThread_release_lock", types.void(types.intp))


class Crew(NamedTuple):
    """Every task of a phase ends before any of the next begins."""

    tasks: Array  # (phases, threads, the numbers of a task)
    board: Array  # for each phase: whether each task is taken, and last how many are done
    beds: Array  # for each thread: whether it is asleep, and its lock


def _atomic(operation: str) -> Callable[[Array, int, int], int]:
    """A function that changes array[k] by a value in one indivisible step, and returns the old."""

    def call(typing: object, kind: types.Array, k: types.Type, value: types.Type) -> tuple:
        def emit(context: BaseContext, builder: ir.IRBuilder, _: object, given: list) -> ir.Value:
            data = context.make_array(kind)(context, builder, given[0]).data
            return builder.atomic_rmw(operation, builder.gep(data, [given[1]]), given[2], "seq_cst")

        return types.int64(kind, types.int64, types.int64), emit

    return intrinsic(call)


add, swap = _atomic("add"), _atomic("xchg")


@compiled
def meet(marks: Array, beds: Array, me: int) -> None:
    """Sleep until a phase's tasks are all done, and then wake the others."""
    n = len(beds)
    while add(marks, n, 0) < n:
        swap(beds[me], 0, 1)
        # Look again, or a call to wake could be missed. One that has been made must be taken.
        if add(marks, n, 0) < n or not swap(beds[me], 0, 0):
            _sleep(beds[me, 1], 1)
    for other in range(n):
        if swap(beds[other], 0, 0):
            _wake(beds[other, 1])


def perform(run: Callable[[Crew, int], None], tasks: Array) -> None:
    """Call run(crew, k) on each thread, where column k of the table has its own tasks."""
    phases, n, _ = tasks.shape
    crew = Crew(tasks, np.zeros((phases, n + 1), np.int64), np.zeros((n, 2), np.int64))
    if n == 1:
        run(crew, 0)
        return

    def serve(me: int) -> None:
        try:
            run(crew, me)
        except MemoryError:  # that task will never be done, so give up the rest and wake the others
            crew.board[:] = n
            run(crew, me)
            raise

    columns = range(0, n, -(-n // CORES))
    for me in columns:
        crew.beds[me, 1] = lock = _new_lock()
        _hold(lock, 1)
    try:
        run_tasks([partial(serve, me) for me in columns])
    finally:
        for me in columns:
            _free(int(crew.beds[me, 1]))
