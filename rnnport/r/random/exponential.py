"""Exponential draws: Ahrens and Dieter (1972), algorithm SA."""

import math
from bisect import bisect_left
from itertools import accumulate

import numpy as np

from rnnport.arrays import Array
from rnnport.r.random.twister import Twister

_LN2 = math.log(2)
_SERIES = [*accumulate(_LN2**j / math.factorial(j) for j in range(1, 16)), 1]


def exponential(source: Twister) -> float:
    u, whole = 2 * source.uniform(), 0.0
    while u <= 1:
        u, whole = 2 * u, whole + _LN2
    if (excess := u - 1) <= _LN2:
        return whole + excess
    return whole + _LN2 * min([source.uniform() for _ in range(bisect_left(_SERIES, excess) + 1)])


def exponentials(source: Twister, n: int) -> Array:
    return np.fromiter((exponential(source) for _ in range(n)), float, n)
