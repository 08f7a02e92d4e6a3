"""Collecting what one thread prints, so that the traces of parallel fits can be shown in order.

``contextlib.redirect_stdout`` will not do: it takes every thread's output, and two threads that
overlap leave ``sys.stdout`` redirected for good.
"""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


class _OutputByThread:
    """Stands in for ``sys.stdout`` while any thread is being captured."""

    def __init__(self, original: TextIO) -> None:
        self.original = original
        self.buffers: dict[int, io.StringIO] = {}

    def __getattr__(self, name: str) -> object:
        return getattr(self.buffers.get(threading.get_ident(), self.original), name)


_lock = threading.Lock()


@contextmanager
def captured_output() -> Iterator[io.StringIO]:
    buffer = io.StringIO()
    with _lock:
        router = (
            sys.stdout if isinstance(sys.stdout, _OutputByThread) else _OutputByThread(sys.stdout)
        )
        router.buffers[threading.get_ident()] = buffer
        sys.stdout = router
    try:
        yield buffer
    finally:
        with _lock:
            del router.buffers[threading.get_ident()]
            if not router.buffers and sys.stdout is router:
                sys.stdout = router.original
