"""Compiled functions that are kept on disk between runs."""

from collections.abc import Callable
from functools import partial

from numba import njit


def cached[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use. Numba compiles again only when the function's own file changes."""
    compiler = partial(njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # no folder can be written to, not even the user's own
        return compiler()(function)
