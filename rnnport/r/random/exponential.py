"""Exponential draws: Ahrens and Dieter (1972), algorithm SA."""

import math
from itertools import accumulate

import numpy as np

from rnnport.arrays import Array
from rnnport.r.random.twister import BATCH, Twister

_LN2 = math.log(2)
_MULTIPLES = np.array([0, *accumulate([_LN2] * 33)])  # added up, which rounds as R does
_SERIES = np.array([*accumulate(_LN2**j / math.factorial(j) for j in range(1, 16)), 1])


def exponentials(source: Twister, n: int) -> Array:
    sizes = [min(BATCH, n - start) for start in range(0, n, BATCH)]
    return np.concatenate([np.empty(0), *(_batch(source, size) for size in sizes)])


def _batch(source: Twister, n: int) -> Array:
    """A value starts with one uniform, which tells how many more it takes the least of."""
    starts: list[int] = []
    steps: list[int] = []
    pieces, at = [], 0
    while missing := at - len(steps) + n - len(starts):
        pieces.append(source.uniforms(missing))
        terms = _SERIES.searchsorted(_doubled(pieces[-1])[1])
        steps += np.where(terms, terms + 2, 1).tolist()
        while at < len(steps):
            starts.append(at)
            at += steps[at]
    u = np.concatenate(pieces)
    doublings, excess = _doubled(u[starts])
    u[starts] = 1
    least = np.minimum.reduceat(u, starts)
    return _MULTIPLES[doublings] + np.where(excess <= _LN2, excess, least * _LN2)


def _doubled(u: Array) -> tuple[Array, Array]:
    """How often u can double and stay within 1, and by how much one more doubling exceeds 1."""
    fraction, exponent = np.frexp(u)
    exact = fraction == 0.5
    return exact - exponent, np.where(exact, 1, 2 * fraction - 1)
