"""Exponential draws: Ahrens and Dieter (1972), algorithm SA."""

import math
import sys
from bisect import bisect_left
from functools import partial
from itertools import accumulate

import numpy as np

from rnnport.arrays import Array
from rnnport.r.random.distribution import Distribution, drawn_where
from rnnport.r.random.twister import BATCH, Twister

_LN2 = math.log(2)
_MULTIPLES = np.array([0, *accumulate([_LN2] * 33)])  # added up, which rounds as R does
_SERIES = [*accumulate(_LN2**j / math.factorial(j) for j in range(1, 16)), 1]
_SMALLEST_BATCH = 200


def _one(source: Twister, rate: float) -> float:
    return 0.0 if rate == math.inf else 1 / rate * _one_standard(source)


def _one_standard(source: Twister) -> float:
    u = 2 * source.uniform()
    whole = 0.0
    while u <= 1:
        u *= 2
        whole += _LN2
    excess = u - 1
    if excess <= _LN2:
        return whole + excess
    n_more = bisect_left(_SERIES, excess) + 1
    return whole + _LN2 * min(source.uniform() for _ in range(n_more))


def _many(source: Twister, n: int, rate: Array) -> Array:
    return 1 / rate * drawn_where(rate != math.inf, partial(_many_standard, source), n)


def _many_standard(source: Twister, n: int) -> Array:
    pieces = []
    while n >= _SMALLEST_BATCH:
        pieces.append(_batch(source, min(n, BATCH)))
        n -= len(pieces[-1])
    return np.concatenate([*pieces, [_one_standard(source) for _ in range(n)]])


def _batch(source: Twister, n: int) -> Array:
    """The values that begin within the next `n` uniforms.

    A value's first uniform tells how many more it takes the least of, and so where the next begins.
    """
    u = source.uniforms(n)
    whole, part = _doubled(u)
    long = np.flatnonzero(part > _LN2)
    more = np.zeros(n, np.intp)
    more[long] = np.searchsorted(_SERIES, part[long]) + 1
    following = np.arange(1, n + 1) + more
    first = _path(following)
    u = np.concatenate([u, source.uniforms(following[first[-1]] - n)])
    long = first.compress(more[first] > 0)
    least = np.minimum(u[long + 1], u[long + 2])
    for k in range(3, more.max() + 1):
        going = np.flatnonzero(more[long] >= k)
        least[going] = np.minimum(least[going], u[long[going] + k])
    part[long] = _LN2 * least
    return whole[first] + part[first]


def _path(following: Array) -> Array:
    """0, following[0], following[following[0]] and so on, until it passes the end."""
    end = len(following)
    step = leap = np.minimum(np.append(following, end), end)
    for _ in range(4):  # Python walks in leaps of 16 steps, and NumPy fills in between
        leap = leap[leap]
    landings = [0]
    while leap[landings[-1]] < end:
        landings.append(leap.item(landings[-1]))
    rows = [np.array(landings)]
    for _ in range(15):
        rows.append(step[rows[-1]])
    path = np.transpose(rows).ravel()
    return path[path < end]


def _doubled(u: Array) -> tuple[Array, Array]:
    """The `whole` and `excess` of `_one_standard`."""
    fraction, exponent = np.frexp(u)
    exact = fraction == 0.5
    return _MULTIPLES.take(exact - exponent), 2 * fraction - 1 + exact


EXPONENTIAL = Distribution(
    ("rate",), lambda rate: rate >= sys.float_info.min, "rate must be above 0", _one, _many
)
