"""Uniform draws between two bounds."""

import math

from rnnport.arrays import Array
from rnnport.r.random.distribution import Distribution, drawn_where
from rnnport.r.random.twister import Twister


def _one(source: Twister, low: float, high: float) -> float:
    return low if low == high else low + (high - low) * source.uniform()


def _many(source: Twister, n: int, low: Array, high: Array) -> Array:
    return low + (high - low) * drawn_where(low != high, source.uniforms, n)


UNIFORM = Distribution(
    ("min", "max"),
    lambda low, high: (-math.inf < low) & (low <= high) & (high < math.inf),
    "min and max must be finite, and min must not exceed max",
    _one,
    _many,
)
