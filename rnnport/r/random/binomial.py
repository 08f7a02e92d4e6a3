"""Binomial draws: by inversion for small means, else Kachitvichyanukul and Schmeiser (1988)."""

import math
from collections.abc import Iterator
from itertools import groupby, islice

import numpy as np

from rnnport.arrays import Array
from rnnport.r.random.distribution import Distribution
from rnnport.r.random.twister import BATCH, Twister

LARGEST_SIZE = 2**31 - 2
_INVERT_BELOW = 30
_LONGEST_SEARCH = 110
_SURE_UP_TO = 10**5  # rounding cannot yet make a search fail, so each value takes one uniform


def _one(source: Twister, size: float, prob: float) -> int:
    p = min(prob, 1 - prob)
    rarer = next(_draws(source, int(size), p)) if size > 0 and p > 0 else 0
    return int(size) - rarer if prob > 0.5 else rarer


def _many(source: Twister, n: int, size: Array, prob: Array) -> Array:
    size = size.astype(np.int64)
    p = np.minimum(prob, 1 - prob)
    varies = (size > 0) & (p > 0)  # R draws nothing for the others
    if varies.all():
        rarer = _counts(source, n, size, p)
    else:
        varies = np.broadcast_to(varies, n)
        trials, chances = (np.broadcast_to(values, n)[varies] for values in (size, p))
        rarer = np.zeros(n, np.int64)
        rarer[varies] = _counts(source, len(trials), trials, chances)
    return np.where(prob > 0.5, size - rarer, rarer)


def _counts(source: Twister, n: int, size: Array, p: Array) -> Array:
    if ((size * p < _INVERT_BELOW) & (size <= _SURE_UP_TO)).all():
        counts = np.empty(n, np.int64)
        for start in range(0, n, BATCH):
            part = slice(start, start + BATCH)
            trials, chances = (values[part] if len(values) > 1 else values for values in (size, p))
            counts[part] = _invert_all(source.uniforms(min(BATCH, n - start)), trials, chances)
        return counts
    drawn: list[int] = []
    pairs = zip(np.full(n, size).tolist(), np.full(n, p).tolist(), strict=True)
    for (trials, chance), run in groupby(pairs):
        drawn += islice(_draws(source, trials, chance), len(list(run)))
    return np.array(drawn, np.int64)


def _draws(source: Twister, n: int, p: float) -> Iterator[int]:
    """One value after another, for p up to 1/2."""
    return (_by_inversion if n * p < _INVERT_BELOW else _by_rejection)(source, n, p)


def _invert_all(u: Array, n: Array, p: Array) -> Array:
    counts = np.zeros(len(u), np.uint8)
    going = np.ones(len(u), bool)
    odds = p / (1 - p)
    mass = (1 - p) ** n
    top = odds * (n + 1)
    for y in range(1, _LONGEST_SEARCH + 1):
        going &= u >= mass
        if not going.any():
            break
        counts += going
        u -= mass
        mass *= top / y - odds
    return counts


def _by_inversion(source: Twister, n: int, p: float) -> Iterator[int]:
    odds = p / (1 - p)
    while True:
        u = source.uniform()
        mass = (1 - p) ** n
        for y in range(_LONGEST_SEARCH + 2):
            if u < mass:
                yield y
                break
            u -= mass
            mass *= odds * (n + 1) / (y + 1) - odds


def _by_rejection(source: Twister, n: int, p: float) -> Iterator[int]:
    """Candidates come from a triangle, two parallelograms and two exponential tails."""
    q = 1 - p
    peak = n * p + p
    mode = int(peak)
    half = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    middle = mode + 0.5
    c = 0.134 + 20.5 / (15.3 + mode)
    left, right = middle - half, middle + half
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = (z * (1 + z / 2) for z in slopes)
    body = half * (1 + 2 * c)
    with_left = body + c / left_rate
    while True:
        u = source.uniform() * (with_left + c / right_rate)
        v = source.uniform()
        if u <= half:
            yield int(middle - half * v + u)
            continue
        if u <= body:
            z = left + (u - half) / c
            y = int(z)
            height = v * c + 1 - abs(middle - z) / half
            if not 0 < height <= 1:
                continue
        elif u <= with_left:
            y = int(left + math.log(v) / left_rate)
            height = v * (u - body) * left_rate
        else:
            y = int(right - math.log(v) / right_rate)
            height = v * (u - with_left) * right_rate
        if 0 <= y <= n and _is_under_curve(y, height, n, p, mode):
            yield y


def _is_under_curve(y: int, height: float, n: int, p: float, mode: int) -> bool:
    """Whether height <= P(y) / P(mode), with R's two flaws, since its draws depend on them."""
    q = 1 - p
    k = abs(y - mode)
    variance = n * p * q
    if k <= 20 or k >= variance / 2 - 1:
        low, high = sorted((y, mode))
        ratio = math.prod(p / q * (n + 1) / i - p / q for i in range(low + 1, high + 1))
        return height <= ratio if y > mode else height * ratio <= 1
    wrapped = (2**31 - k * k) % 2**32 - 2**31  # first flaw: -k² as a 32-bit integer
    gap = math.log(height) - wrapped / (2 * variance)
    if abs(gap) > k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5):
        return gap < 0
    a, b = mode + 1, y + 1
    c, d = n + 1 - mode, n + 1 - y
    return math.log(height) <= (
        (mode + 0.5) * math.log(a / b)
        + (n - mode + 0.5) * math.log(c / d)
        + (y - mode) * math.log(d * p / (b * q))
        + sum(map(_stirling, (a, b, c, d)))  # second flaw: two of these should be subtracted
    )


def _stirling(z: float) -> float:
    return 1 / (12 * z) - 1 / (360 * z**3) + 1 / (1260 * z**5) - 1 / (1680 * z**7) + z**-9 / 1188


def _is_valid(size: Array, prob: Array) -> Array:
    is_count = (size >= 0) & (size <= LARGEST_SIZE) & (size % 1 == 0)
    return is_count & (prob >= 0) & (prob <= 1)


BINOMIAL = Distribution(
    ("size", "prob"),
    _is_valid,
    f"size must hold whole numbers from 0 to {LARGEST_SIZE:,}, and prob must be from 0 to 1",
    _one,
    _many,
    np.int64,
)
