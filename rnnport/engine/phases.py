"""Threads that share a table of tasks in compiled code. One that must wait sleeps, without the GIL.

They sleep on the plain locks of Python's C API, which are the same on every system.
"""

# Numba's stubs have gaps.
# mypy: disable-error-code="call-overload, return-value"

import math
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
from rnnport.engine.operations import compiled, inlined
from rnnport.engine.threads import CORES, run_tasks

_new_lock = PYFUNCTYPE(c_ssize_t)(("PyThread_allocate_lock", pythonapi))
_hold = PYFUNCTYPE(c_int, c_ssize_t, c_int)(("PyThread_acquire_lock", pythonapi))
_free = PYFUNCTYPE(None, c_ssize_t)(("PyThread_free_lock", pythonapi))
_sleep = types.ExternalFunction("PyThread_acquire_lock", types.intc(types.intp, types.intc))
_wake = types.ExternalFunction("PyThread_release_lock", types.void(types.intp))


class Phases(NamedTuple):
    """Every task of a phase ends before any of the next begins."""

    tasks: Array  # (phases, threads, the fields of a task)
    progress: Array  # for each phase: whether each task is taken, and last how many are done
    threads: Array  # for each thread: whether it is ASLEEP, and its LOCK


ASLEEP, LOCK = range(2)


def _atomic(operation: str) -> Callable[[Array, int, int], int]:
    """A function that changes array[k] by a value in one indivisible step, and returns the old."""

    def call(typing: object, kind: types.Array, k: types.Type, value: types.Type) -> tuple:
        def emit(context: BaseContext, builder: ir.IRBuilder, _: object, given: list) -> ir.Value:
            data = context.make_array(kind)(context, builder, given[0]).data
            return builder.atomic_rmw(operation, builder.gep(data, [given[1]]), given[2], "seq_cst")

        return types.int64(kind, types.int64, types.int64), emit

    return intrinsic(call)


_add = _atomic("add")
_swap = _atomic("xchg")


@inlined
def claim(phases: Phases, phase: int, column: int) -> bool:
    """Take a task, unless another thread has."""
    return _add(phases.progress[phase], column, 1) == 0


@inlined
def finish(phases: Phases, phase: int) -> None:
    _add(phases.progress[phase], len(phases.threads), 1)


@compiled
def barrier(phases: Phases, phase: int, thread: int) -> None:
    """Sleep until a phase's tasks are all done, and then wake the others."""
    progress = phases.progress[phase]
    own = phases.threads[thread]
    n = len(phases.threads)
    while _add(progress, n, 0) < n:
        _swap(own, ASLEEP, 1)
        # Look again, or a call to wake could be missed. One that has been made must be taken.
        if _add(progress, n, 0) < n or not _swap(own, ASLEEP, 0):
            _sleep(own[LOCK], 1)
    for other in range(n):
        if _swap(phases.threads[other], ASLEEP, 0):
            _wake(phases.threads[other, LOCK])


def run_phases(run: Callable[[Phases, int], None], tasks: Array) -> None:
    """Call run(phases, k) on each thread, where column k of the table has its own tasks."""
    n_phases, n, _ = tasks.shape
    phases = Phases(tasks, np.zeros((n_phases, n + 1), np.int64), np.zeros((n, 2), np.int64))
    if n == 1:
        run(phases, 0)
        return

    def serve(thread: int) -> None:
        try:
            run(phases, thread)
        except MemoryError:  # that task will never be done, so give up the rest and wake the others
            phases.progress[:] = n
            run(phases, thread)
            raise

    threads = range(0, n, math.ceil(n / CORES))
    for thread in threads:
        lock = _new_lock()
        _hold(lock, 1)
        phases.threads[thread, LOCK] = lock
    try:
        run_tasks([partial(serve, thread) for thread in threads])
    finally:
        for thread in threads:
            _free(int(phases.threads[thread, LOCK]))
