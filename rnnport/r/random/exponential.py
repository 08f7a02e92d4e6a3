"""Exponential draws: Ahrens and Dieter (1972), algorithm SA."""

import math
from bisect import bisect_left
from itertools import accumulate

import numpy as np

from rnnport.arrays import Array
from rnnport.r.random.twister import BATCH, Twister

_LN2 = math.log(2)
_MULTIPLES = np.array([0, *accumulate([_LN2] * 33)])  # added up, which rounds as R does
_SERIES = [*accumulate(_LN2**j / math.factorial(j) for j in range(1, 16)), 1]


def exponential(source: Twister) -> float:
    u, whole = 2 * source.uniform(), 0.0
    while u <= 1:
        u, whole = 2 * u, whole + _LN2
    if (excess := u - 1) <= _LN2:
        return whole + excess
    return whole + _LN2 * min([source.uniform() for _ in range(bisect_left(_SERIES, excess) + 1)])


def exponentials(source: Twister, n: int) -> Array:
    if n < 200:
        return np.array([exponential(source) for _ in range(n)])
    return np.concatenate([_batch(source, min(BATCH, n - start)) for start in range(0, n, BATCH)])


def _batch(source: Twister, n: int) -> Array:
    """The same in bulk. A value's first uniform tells how many more it takes the least of."""
    starts: list[int] = []
    steps: list[int] = []
    pieces, at = [], 0
    while missing := at - len(steps) + n - len(starts):
        pieces.append(source.uniforms(missing))
        terms = np.searchsorted(_SERIES, _doubled(pieces[-1])[1])
        steps += np.where(terms, terms + 2, 1).tolist()
        while at < len(steps):
            starts.append(at)
            at += steps[at]
    u, first = np.concatenate(pieces), np.array(starts)
    whole, excess = _doubled(u[first])
    u[first] = 1
    return whole + np.where(excess <= _LN2, excess, _LN2 * np.minimum.reduceat(u, first))


def _doubled(u: Array) -> tuple[Array, Array]:
    """The `whole` and `excess` of `exponential`."""
    fraction, exponent = np.frexp(u)
    exact = fraction == 0.5
    return _MULTIPLES[exact - exponent], np.where(exact, 1, 2 * fraction - 1)
