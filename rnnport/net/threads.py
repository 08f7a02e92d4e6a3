"""Sharing the cores between blocks of rows, rather than inside each small matrix product."""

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
    from concurrent.futures import ThreadPoolExecutor

    with serial_blas() as threads, ThreadPoolExecutor(max(1, threads - 1)) as pool:
        n = min(threads, len(items))
        runs = [items[len(items) * k // n : len(items) * (k + 1) // n] for k in range(n)]
        others = [pool.submit(work, k, runs[k]) for k in range(1, n)]
        return [work(0, runs[0]), *(other.result() for other in others)]


def prefetched(items: Iterator[Item]) -> Iterator[Item]:
    """Make each item on another thread while the one before it is in use."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        item = next(items, None)
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()
