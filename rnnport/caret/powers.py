"""Estimating the power that makes a column most nearly normal."""

import math

import numpy as np

from rnnport.arrays import Array
from rnnport.r.arithmetic import c_library, covariance, total
from rnnport.r.optim.brent import brent
from rnnport.steps.numeric import yeo_johnson

BOX_COX_GRID = -2 + np.arange(41) * 0.1
YEO_JOHNSON_LIMIT = 3
YEO_JOHNSON_MARGIN = 0.001  # an estimate so near to a limit means that there is no maximum
YEO_JOHNSON_TOLERANCE = 1e-4


@np.errstate(all="ignore")
def box_cox_power(values: Array, least_distinct: int) -> float | None:
    """The best power on caret's grid, or None if the column cannot be transformed."""
    if len(np.unique(values)) < least_distinct or (values <= 0).any():
        return None
    logs = np.log(values)
    logs -= logs.mean()  # which divides the values by their geometric mean
    spreads = [np.var(np.expm1(power * logs) / power if power else logs) for power in BOX_COX_GRID]
    return float(BOX_COX_GRID[np.nanargmin(spreads)])


@np.errstate(all="ignore")
def yeo_johnson_power(values: Array, least_distinct: int) -> float | None:
    """The power of greatest likelihood, or None if the column has none."""
    if len(np.unique(values)) < least_distinct:
        return None
    n = len(values)
    log_slope = float(total(np.sign(values) * c_library("log", np.abs(values) + 1)))

    def negative_log_likelihood(power: float) -> float:
        transformed = yeo_johnson(values, power)
        variance = covariance(transformed, transformed) * (n - 1) / n
        log_variance = math.log(variance) if variance else -math.inf
        value = -(-0.5 * n * log_variance + (power - 1) * log_slope)
        return float(np.nan_to_num(value, nan=np.finfo(float).max))

    limit = YEO_JOHNSON_LIMIT
    power = brent(negative_log_likelihood, -limit, limit, YEO_JOHNSON_TOLERANCE)
    return power if limit - abs(power) > YEO_JOHNSON_MARGIN else None
