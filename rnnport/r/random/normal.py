"""Normal draws by inversion, equal to R's to the last bit: Wichura (1988), algorithm AS 241."""

import math
from functools import partial
from statistics import NormalDist

import numpy as np

from rnnport.arrays import Array
from rnnport.r.random.distribution import Distribution, drawn_where
from rnnport.r.random.twister import BATCH, Twister

_quantile = NormalDist().inv_cdf

STEPS = 2.0**27  # one uniform picks a step of the probability, and a second a place within it
MIDDLE = 0.425  # this near to 1/2, the quantile is the quotient of the polynomials below
NUMERATOR = (
    2509.0809287301226727,
    33430.575583588128105,
    67265.770927008700853,
    45921.953931549871457,
    13731.693765509461125,
    1971.5909503065514427,
    133.14166789178437745,
    3.387132872796366608,
)
DENOMINATOR = (
    5226.495278852854561,
    28729.085735721942674,
    39307.89580009271061,
    21213.794301586595867,
    5394.1960214247511077,
    687.1870074920579083,
    42.313330701600911252,
    1.0,
)


def _one(source: Twister, mean: float, sd: float) -> float:
    if sd == 0:
        return mean
    step = int(source.uniform() * STEPS)
    return mean + sd * _quantile((step + source.uniform()) / STEPS)


def _many(source: Twister, n: int, mean: Array, sd: Array) -> Array:
    return mean + sd * drawn_where(sd != 0, partial(_standard, source), n)


def _standard(source: Twister, n: int) -> Array:
    values = np.empty(n)
    for start in range(0, n, BATCH):
        u = source.uniforms(2 * min(BATCH, n - start))
        values[start : start + BATCH] = _quantiles((np.floor(u[::2] * STEPS) + u[1::2]) / STEPS)
    return values


def _quantiles(p: Array) -> Array:
    q = p - 0.5
    r = 0.180625 - q * q
    values = q * np.polyval(NUMERATOR, r) / np.polyval(DENOMINATOR, r)
    # The tails need the C library's logarithm, from which NumPy's can differ in the last bit.
    tails = np.flatnonzero(np.abs(q) > MIDDLE)
    values[tails] = list(map(_quantile, p[tails].tolist()))
    return values


NORMAL = Distribution(
    ("mean", "sd"),
    lambda mean, sd: (abs(mean) < math.inf) & (sd >= 0) & (sd < math.inf),
    "mean and sd must be finite, and sd must not be negative",
    _one,
    _many,
)
