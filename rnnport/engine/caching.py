"""Compiled functions that are kept on disk between runs."""

# Numba's stubs have gaps.
# mypy: disable-error-code="assignment, attr-defined, call-overload, method-assign"

import threading
from collections.abc import Callable
from contextlib import suppress

from numba import config, njit
from numba.core.dispatcher import Dispatcher
from numba.core.types import Type


def cached[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use. Numba compiles again only when the function's own file changes.

    A cache that is damaged or cannot be written costs a compile, and never raises an error.
    """
    if config.DISABLE_JIT:
        return function
    uncached = _dispatcher(function, cache=False)
    try:
        dispatcher = _dispatcher(function, cache=True)
    except RuntimeError:  # no folder can be written to, not even the user's own
        return uncached
    load_or_compile = dispatcher.compile
    lock = threading.Lock()

    def compile_despite_the_cache(signature: tuple[Type, ...]) -> Callable[P, R]:
        with lock:
            for _ in range(2):
                try:
                    return load_or_compile(signature)
                except Exception:  # a damaged pickle can raise any kind
                    _empty_the_index(function)
            if signature not in dispatcher.overloads:
                uncached.compile(signature)  # a fault in the function itself is raised here
                dispatcher.add_overload(uncached.overloads[signature])
            return dispatcher.overloads[signature].entry_point

    # Guarding the compile, and not the call, costs calls nothing and never runs the function twice.
    dispatcher.compile = compile_despite_the_cache
    return dispatcher


def _dispatcher(function: Callable[..., object], cache: bool) -> Dispatcher:
    return njit(cache=cache, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)


def _empty_the_index(function: Callable[..., object]) -> None:
    """So that the next compile writes new files.

    It is needed after a failed write too. Numba writes the index first, which may then point to
    the code of an older version.
    """
    with suppress(OSError, RuntimeError):
        _dispatcher(function, cache=True).recompile()  # it has no signatures, so none is compiled
