"""R's order of arithmetic for sums and means, on flat arrays of doubles. No input is checked.

R adds from first to last in extended precision, where NumPy adds doubles in pairs.
"""

import math

import numpy as np

from rnnport.arrays import Array


def total(values: Array) -> np.longdouble:
    """The sum, before R rounds it to a double."""
    return values.cumsum(dtype=np.longdouble)[-1] if len(values) else np.longdouble(0)


def plain_mean(values: Array) -> float:
    """The mean as ``colMeans`` takes it, and ``mean`` for integers."""
    return float(total(values) / len(values)) if len(values) else math.nan


def refined_mean(values: Array) -> float:
    """R's ``mean`` of doubles, which corrects a first estimate by the mean deviation from it."""
    if not len(values):
        return math.nan
    estimate = total(values) / len(values)
    if np.isfinite(estimate):
        estimate += total(values - estimate) / len(values)
    return float(estimate)


def covariance(x: Array, y: Array, pairwise: bool = False) -> float:
    """R's ``var(x, y)``. With `pairwise`, R does not refine or round the means."""
    if len(x) < 2:
        return math.nan
    if pairwise:
        x_center = total(x) / len(x)
        y_center = total(y) / len(y)
    else:
        x_center = np.longdouble(refined_mean(x))
        y_center = x_center if y is x else np.longdouble(refined_mean(y))
    return float(total((x - x_center) * (y - y_center)) / (len(x) - 1))


def quantiles(values: Array, probabilities: Array) -> Array:
    """R's default, type 7. np.quantile rounds otherwise, which can move a row across an edge."""
    ordered = np.sort(values)
    place = 1 + (len(values) - 1) * probabilities
    low = ordered[np.floor(place).astype(int) - 1]
    high = ordered[np.ceil(place).astype(int) - 1]
    fraction = place % 1
    with np.errstate(invalid="ignore"):
        return np.where(low == high, low, (1 - fraction) * low + fraction * high)
