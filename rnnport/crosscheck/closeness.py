"""Which values of two arrays of one shape count as equal."""

from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array

ROUNDING = 1e-12  # of a long sum, at most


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
        """A value near 0 has the rounding errors of the larger terms that it was summed from.

        So it may also differ by rounding of the array's median size. The largest size would hide a
        wrong small value beside a huge one, and so would a loose `rtol` applied to the median.
        """
        if not is_numeric(in_r):
            return np.zeros(in_r.shape)
        size = np.where(np.isfinite(in_r), np.abs(in_r * 1.0), 0)
        typical = np.quantile(size[size > 0], 0.5, method="lower") if size.any() else 0
        return self.atol + np.maximum(self.rtol * size, min(self.rtol, ROUNDING) * typical)

    def exceeded(self, in_r: Array, in_python: Array) -> Array:
        return gaps(in_r, in_python) > self.allowed(in_r)

    def holds(self, in_r: Array, in_python: Array) -> bool:
        same_shape = in_r.shape == in_python.shape and in_r.size > 0
        return same_shape and not self.exceeded(in_r, in_python).any()
