"""Which values of two arrays of one shape count as equal."""

from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array

EPSILON = float(np.finfo(float).eps)
# What rounding can leave of terms of size 1: in a long sum, and in a few subtractions.
SUM_ROUNDING = 1e-12
SUBTRACTION_ROUNDING = 32 * EPSILON
# Doubles of size 1 lie EPSILON apart, so what is left when they cancel is 0 or not far below that.
LEAST_REMAINDER = 1e-18
HALF_THE_DIGITS = 1e-8


def is_numeric(values: Array) -> bool:
    return values.dtype.kind != "O"


def largest(values: Array) -> float:
    """The largest finite magnitude."""
    return float(np.abs(values * 1.0).max(initial=0, where=np.isfinite(values)))


@np.errstate(invalid="ignore", over="ignore")
def gaps(in_r: Array, in_python: Array) -> Array:
    """|R - Python|. It is 0 between missing values, and infinite between any that are unlike."""
    same = (in_r == in_python) | (_missing(in_r) & _missing(in_python))
    if not (is_numeric(in_r) and is_numeric(in_python)):
        return np.where(same, 0, np.inf)
    wide = np.result_type(in_r, in_python, np.int64)
    gap = np.abs(in_r.astype(wide) - in_python.astype(wide)).astype(float)
    return np.where(same, 0, np.where(np.isnan(gap), np.inf, gap))


def _missing(values: Array) -> Array:
    return np.isnan(values) if is_numeric(values) else values == np.array(None)


class Tolerance(NamedTuple):
    rtol: float = 0
    atol: float = 0

    def allowed(self, in_r: Array) -> Array:
        """How far each value may be from R's. A stricter `rtol` tightens the rounding too."""
        if not is_numeric(in_r):
            return np.zeros(in_r.shape)
        values = np.where(np.isfinite(in_r), in_r.astype(np.result_type(in_r, float)), 0)
        rounding = _lost_to_cancellation(values) * min(self.rtol / SUM_ROUNDING, 1)
        return self.atol + np.maximum(self.rtol * np.abs(values), rounding)

    def exceeded(self, in_r: Array, in_python: Array) -> Array:
        return gaps(in_r, in_python) > self.allowed(in_r)

    def holds(self, in_r: Array, in_python: Array) -> bool:
        same_shape = in_r.shape == in_python.shape and in_r.size > 0
        return same_shape and not self.exceeded(in_r, in_python).any()


@np.errstate(all="ignore")
def _lost_to_cancellation(values: Array) -> Array:
    """The rounding error that each of R's values may have kept from larger terms that cancelled.

    The terms are not known, so the median size stands for theirs: the largest would hide a wrong
    small value beside a huge one. A value that shows no sign of cancellation, such as a tail
    probability, is small in its own right and gets nothing.
    """
    size = np.abs(values)
    if not size.any():
        return np.zeros(values.shape)
    typical = np.quantile(size[size > 0], 0.5, method="lower")

    # Values of both signs come from terms of both signs.
    if _has_both_signs(values, axis=None):
        error = np.full(values.shape, SUM_ROUNDING * typical)
        if values.ndim > 1 and len(values) > 1:
            # A column of one sign may be another quantity, such as p-values beside estimates.
            cautious = np.minimum(error, HALF_THE_DIGITS * size)
            error = np.where(_has_both_signs(values, axis=0) | (size == 0), error, cautious)
        error[(size > 0) & (size < LEAST_REMAINDER * typical)] = 0
    else:
        error = np.zeros(values.shape)

    # A difference of larger terms has no digits below their last one: 0.1 + 0.2 - 0.3 is 2^-54.
    last_digit = np.spacing(typical) / 16
    is_difference = size % last_digit == 0
    return np.maximum(error, is_difference * SUBTRACTION_ROUNDING * typical)


def _has_both_signs(values: Array, axis: int | None) -> Array:
    parts = np.stack([values.real, values.imag], axis=-1)
    axes = None if axis is None else (axis, -1)
    return np.asarray((parts > 0).any(axes) & (parts < 0).any(axes))
