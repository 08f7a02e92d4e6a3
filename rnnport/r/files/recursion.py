"""Room in the interpreter for R's objects, which are larger and deeper than Python expects."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

MAX_DEPTH = 25_000  # y ~ x1 + ... + xn is n deep, and a dendrogram of n leaves can be
_FRAMES = 5 * MAX_DEPTH  # one level of an object takes up to five calls
_limit_lock = threading.Lock()


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Let functions recurse as deep as an R object may nest. Python's frames use no C stack."""
    _raise_limit(_FRAMES)
    try:
        yield
    finally:
        _raise_limit(-_FRAMES)


def _raise_limit(frames: int) -> None:
    with _limit_lock:
        sys.setrecursionlimit(sys.getrecursionlimit() + frames)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python would search a growing tree for garbage again and again, and find none."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
