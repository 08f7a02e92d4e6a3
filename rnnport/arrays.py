"""The array type, and a dot product that stays on one thread."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

PIECE = 10_000  # OpenBLAS shares out a longer dot product


def inner(a: Array, b: Array) -> float:
    """A dot product, in pieces too short to wake BLAS's threads, which would spin against ours."""
    if len(a) <= PIECE:
        return float(np.vdot(a, b))
    return sum(inner(a[k : k + PIECE], b[k : k + PIECE]) for k in range(0, len(a), PIECE))
