"""Sharing the cores between blocks of rows, rather than inside each small matrix product."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Blas:
    """BLAS's thread count is process-wide, so the last caller to leave is the one to restore it."""

    lock = threading.Lock()
    users = 0
    threads = 1
    limit: Any = None


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def has_small_kernels() -> bool:
    kernels = {getattr(library, "architecture", "") for library in _controller().lib_controllers}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})


@cache
def _pool(process: int) -> Any:
    """One for each process, since threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(os.cpu_count(), "rnnport")


@contextmanager
def serial_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number it had, which honours the user's limits."""
    with _Blas.lock:
        if _Blas.users == 0:
            libraries = _controller().lib_controllers
            _Blas.threads = min((library.num_threads for library in libraries), default=1)
            _Blas.limit = _controller().limit(limits=1)
        _Blas.users += 1
    try:
        yield _Blas.threads
    finally:
        with _Blas.lock:
            _Blas.users -= 1
            if _Blas.users == 0:
                _Blas.limit.restore_original_limits()


def in_lanes(work: Callable[[int, Sequence[Item]], Result], items: Sequence[Item]) -> list[Result]:
    """Call work(lane, its run of the items) on each thread.

    The runs are fixed, not dealt as threads fall idle, so that sums are repeatable.
    """
    if len(items) <= 1:
        return [work(0, items)]
    with serial_blas() as threads:
        n = min(threads, len(items))
        runs = [items[len(items) * k // n : len(items) * (k + 1) // n] for k in range(n)]
        others = [_pool(os.getpid()).submit(work, k, runs[k]) for k in range(1, n)]
        try:
            first = work(0, runs[0])
        finally:
            for other in others:
                other.exception()  # no lane may outlive the call, even after an error
        return [first, *(other.result() for other in others)]
