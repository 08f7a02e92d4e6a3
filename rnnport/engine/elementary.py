"""NumPy's functions for SIMD vectors, from arithmetic. Each is right to a few rounding units."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

type Vector = Any  # a `Register` of `vectors`, which imports this file

# log(2) in two parts, the first so short that its whole multiples are exact.
LOG_2_HEAD, LOG_2_TAIL = 0.693359375, -2.121944400546905827679e-4


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """A long one has its even and odd terms apart, so that neither waits for the other."""
    first, *rest = coefficients
    if len(rest) < 5:  # further powers of a small x would be denormal, and slow
        return first + x * _polynomial(x, rest) if rest else first
    return _polynomial(x * x, coefficients[::2]) + x * _polynomial(x * x, coefficients[1::2])


def _reduced(x: Vector) -> tuple[Vector, Vector]:
    """n and exp(r) - 1, where x = n log(2) + r and |r| <= log(2) / 2."""
    top = np.finfo(x.dtype).maxexp
    x = x.clip((1 - top) * math.log(2), top * math.log(2))
    n = np.rint(x * (1 / math.log(2)))
    r = x - n * LOG_2_HEAD - n * LOG_2_TAIL
    terms = 7 if x.dtype == np.float32 else 13
    return n, r * _polynomial(r, [1 / math.factorial(k + 1) for k in range(terms)])


def exp(x: Vector) -> Vector:
    n, rest = _reduced(x)
    return (1 + rest) * n.power_of_two()


def expm1(x: Vector) -> Vector:
    n, rest = _reduced(x)
    return np.where(n == 0, rest, (1 + rest) * n.power_of_two() - 1)


def tanh(x: Vector) -> Vector:
    grown = expm1(2 * np.minimum(x, 20))
    return grown / (grown + 2)


def log(x: Vector) -> Vector:
    """x = 2^n m with m near 1, and log(m) = 2 atanh((m - 1) / (m + 1))."""
    n = (x * math.sqrt(2)).exponent()
    m = x * (-n).power_of_two()
    s = (m - 1) / (m + 1)
    terms = 5 if x.dtype == np.float32 else 11
    found = n * math.log(2) + s * _polynomial(s * s, [2 / (2 * k + 1) for k in range(terms)])
    return np.where(x > 0, np.where(x < np.inf, found, x), np.where(x == 0, -np.inf, np.nan))


def log1p(x: Vector) -> Vector:
    """The second term restores what was lost in rounding 1 + x."""
    u = 1 + x
    return log(u) + np.where((u > 0) & (u < 2), (x - (u - 1)) / u, 0)


COMPOSED: dict[Callable, Callable[..., Vector]] = {
    np.exp: exp,
    np.expm1: expm1,
    np.tanh: tanh,
    np.log: log,
    np.log1p: log1p,
    np.square: lambda x: x * x,
    np.negative: lambda x: x * -1,
    np.positive: lambda x: x * 1,
    np.clip: lambda x, *bounds, **named: x.clip(*bounds, **named),
    np.ones_like: lambda x: x.code.zeros + 1,
    np.zeros_like: lambda x: x.code.zeros * 1,
}
