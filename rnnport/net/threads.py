"""Sharing the cores between blocks of rows, rather than inside each small matrix product."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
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


def read_ahead(read: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """map(read, items), with each result made on another thread while the last is in use."""
    pool, ready = _pool(os.getpid()), None
    for item in items:
        coming = pool.submit(read, item)
        if ready is not None:
            yield ready.result()
        ready = coming
    if ready is not None:
        yield ready.result()


def read_together(
    read: Callable[[Item], Result], items: Iterator[Item], n: int
) -> Iterator[Result]:
    """map(read, items), `n` at a time on as many threads, for when no core is spare."""
    while group := list(islice(items, n)):
        for results in in_lanes(lambda _, run: [*map(read, run)], group):
            yield from results
