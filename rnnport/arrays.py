"""The array type and the checks that every public edge shares."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

PIECE = 10_000  # OpenBLAS shares out a longer dot product


def whole_number(value: object, name: str, least: int = 1) -> int:
    """Return `value` as an int. 10.0 passes, since R writes whole numbers as doubles."""
    if type(value) is int and value >= least:
        return value
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if number.is_integer() and number >= least:
            return int(number)
    raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")


def inner(a: Array, b: Array) -> float:
    """A dot product, in pieces too short to wake BLAS's threads, which would spin against ours."""
    if len(a) <= PIECE:
        return float(np.vdot(a, b))
    return sum(inner(a[k : k + PIECE], b[k : k + PIECE]) for k in range(0, len(a), PIECE))


def surely_finite(values: Array) -> bool:
    """A quick test by one dot product. It also fails for values whose squares overflow."""
    flat = values.ravel("K")
    return math.isfinite(inner(flat, flat))


def require_finite(
    values: Array, name: str, columns: Sequence[object] | Array | None = None, first_row: int = 0
) -> None:
    """Name the first missing or infinite entry, counting from 1 as R does."""
    if surely_finite(values):
        return
    bad = ~np.isfinite(values)
    if not bad.any():
        return
    at = np.unravel_index(bad.argmax(), bad.shape)
    place = f"position {first_row + at[0] + 1}"
    if len(at) == 2:
        label = "" if columns is None else f" ({columns[int(at[1])]!r})"
        place = f"row {first_row + at[0] + 1}, column {at[1] + 1}{label}"
    what = "a missing value (NA or NaN)" if np.isnan(values[at]) else "an infinite value (inf)"
    raise ValueError(f"{name} has {what} at {place}, counting from 1")
