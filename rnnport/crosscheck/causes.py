"""The usual reasons why a port's array is not R's. Each check gives a sentence, or None."""

import math
from fractions import Fraction

import numpy as np

from rnnport.arrays import Array
from rnnport.crosscheck.closeness import Tolerance, gaps, is_numeric, largest

# Far above the rounding of doubles, and far below that of singles.
PATTERN = Tolerance(rtol=1e-10)


def likely_cause(in_r: Array, in_python: Array, tolerance: Tolerance) -> str | None:
    """The first known mistake that explains the whole difference."""
    checks = [_transposed, _row_major, _shifted, _reordered, _extra_row_or_column]
    if in_r.shape == in_python.shape and is_numeric(in_r) and is_numeric(in_python):
        checks = [_rounding, *checks, _plus_one, _factor, _single_precision, _one_row_or_column]
    if not in_r.size or not in_python.size:
        return None
    return next(filter(None, (check(in_r, in_python, tolerance) for check in checks)), None)


def _fits(in_r: Array, guess: Array, tolerance: Tolerance) -> bool:
    return tolerance.holds(in_r, guess) or PATTERN.holds(in_r, guess)


def _transposed(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    if ours.ndim > 1 and _fits(in_r, ours.T, tolerance):
        return "Python's result is transposed."
    return None


def _row_major(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    if in_r.size != ours.size:
        return None
    if in_r.ndim == ours.ndim == 1:  # a matrix unrolled, whose shape is not known
        small = [k for k in range(2, math.isqrt(ours.size) + 1) if ours.size % k == 0]
        shapes = (ours.reshape(k, -1).T for n in small for k in (n, ours.size // n))
        likely = (m for m in shapes if _fits(in_r[:8], m.flat[:8], tolerance))
        found = any(_fits(in_r, m.ravel(), tolerance) for m in likely)
        found = found or _first_by_row(in_r, ours, tolerance)
    elif _fits(in_r.ravel("F"), ours.ravel("F"), tolerance):
        return "the values are R's, in another shape."
    else:
        # Transposing turns the order of columns into that of rows.
        guesses = [(in_r.T, ours), (in_r, ours.T), (in_r, ours)]
        found = any(_fits(a.ravel(), b.ravel(), tolerance) for a, b in guesses)
    if found:
        return (
            "row-major order. R fills and unrolls a matrix column by column; "
            'give reshape and ravel order="F".'
        )
    return None


@np.errstate(all="ignore")
def _first_by_row(in_r: Array, ours: Array, tolerance: Tolerance) -> bool:
    """Whether several matrices were unrolled into one vector, the first of them by row."""
    if len(ours) < 6 or not (is_numeric(in_r) and is_numeric(ours)):
        return False
    # Each side's second value stands on the other side after one whole column, or row.
    rows = 1 + int(gaps(in_r[1:], ours[1:2]).argmin())
    columns = 1 + int(gaps(ours[1:], in_r[1:2]).argmin())
    size = rows * columns
    return (
        6 <= size < len(ours)
        and min(rows, columns) > 1
        and _fits(in_r[:size], ours[:size].reshape(rows, columns).ravel("F"), tolerance)
        and _fits(_sorted(in_r), _sorted(ours), tolerance)
    )


def _reordered(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    if in_r.size == ours.size and _fits(_sorted(in_r), _sorted(ours), tolerance):
        advice = "" if is_numeric(in_r) else " R sorts text as a, A, b, B; so does r.factor."
        return f"the same values in another order.{advice}"
    return None


def _sorted(values: Array) -> Array:
    if is_numeric(values):
        return np.sort(values, None)
    return np.array(sorted(values.flat, key=str), object)


def _shifted(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    if in_r.ndim == ours.ndim == 1 and len(in_r) != len(ours):
        overlaps = [(in_r[1:], ours), (in_r[:-1], ours), (in_r, ours[1:]), (in_r, ours[:-1])]
    elif in_r.shape == ours.shape:
        ways = [(a, b) for a, b in ((in_r, ours), (in_r.T, ours.T)) if len(a) > 2]
        overlaps = [pair for a, b in ways for pair in ((a[1:], b[:-1]), (a[:-1], b[1:]))]
        # Equal values match at any shift.
        overlaps = [(a, b) for a, b in overlaps if (a != a[0]).any()]
    else:
        return None
    if not any(_fits(a, b, tolerance) for a, b in overlaps):
        return None
    text = "positions are off by one. R counts from 1, and its a:b includes b."
    if _reordered(in_r, ours, tolerance):
        return f"the same values in another order: {text}"
    return text


def _axes(matrix: Array) -> list[tuple[str, int]]:
    return [("column", 1), ("row", 0)] if matrix.ndim == 2 else []


def _extra_row_or_column(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    for side, more, fewer in (("R", in_r, ours), ("Python", ours, in_r)):
        for line, axis in _axes(more):
            for end, at in (("first", 0), ("last", -1)):
                if _fits(np.delete(more, at, axis), fewer, tolerance):
                    return f"one {line} only: {side} has a {end} {line} more, such as the bias."
    return None


def _rounding(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    # Of values as small as this, R's own may be noise.
    if gaps(in_r, ours).max() <= 1e-14 * largest(in_r):
        return (
            "rounding, as no difference is over 1e-14 of the largest value. If R's small values "
            "are only noise, give atol. If they matter, as a tail probability does, compute them "
            "without a subtraction such as 1 - p."
        )
    return None


def _plus_one(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    for step, word in ((1, "less"), (-1, "more")):
        if _fits(in_r, ours * 1.0 + step, tolerance):
            return f"off by one: Python's values are 1 {word}. R counts from 1, and Python from 0."
    return None


@np.errstate(all="ignore")
def _factor(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    at = np.where(np.isfinite(in_r), np.abs(in_r * 1.0), 0).argmax()
    ratio = float(np.real(ours.flat[at] * 1.0 / in_r.flat[at]))
    if not 0 < abs(ratio) < math.inf or not _fits(in_r, ours / ratio, tolerance):
        return None
    known = _known_ratio(ratio)
    # Any two numbers have a ratio, so one value alone needs a ratio that means something.
    sizes = np.abs(in_r[np.isfinite(in_r) & (in_r != 0)] * 1.0)
    if known or len(np.unique(sizes)) > 1:
        return f"a constant factor: Python's values are {ratio:.10g} times R's{known}."
    return None


def _known_ratio(ratio: float) -> str:
    for power, root in ((1, ""), (2, "the root of ")):
        value = ratio**power if abs(ratio) < 1e100 else math.inf
        if 0.5 < value < 2 and value != 1:
            below_1 = min(value, 1 / value)
            n = round(1 / (1 - below_1))
            # These fractions lie 1 / n^2 apart, so a match must be far closer than that.
            if n < 3e6 and abs(below_1 - (n - 1) / n) < min(1e-12, 0.01 / n**2):
                fraction = f"{n - 1}/{n}" if value < 1 else f"{n}/{n - 1}"
                return (
                    f", which is {root}{fraction}: n against n - 1. "
                    "R's var and sd divide by n - 1, as NumPy's do with ddof=1"
                )
    below_1 = min(abs(ratio), 1 / abs(ratio))
    simple = Fraction(below_1).limit_denominator(10**4)
    if simple and math.isclose(simple, below_1, rel_tol=1e-12):
        sign = "-" if ratio < 0 else ""
        return f", which is {sign}{simple if abs(ratio) < 1 else 1 / simple}"
    return ""


def _single_precision(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    # A single holds 6e-8 of its value, and some steps of arithmetic lose up to fifty times that.
    size = gaps(in_r, ours).max() / (largest(in_r) or math.nan)
    everywhere = tolerance.exceeded(in_r, ours).sum() >= np.count_nonzero(in_r) / 2
    if (size < 1e-4 and ours.dtype == np.float32) or (1e-10 < size < 3e-6 and everywhere):
        return "single precision. R computes in doubles; use float64 throughout."
    return None


def _one_row_or_column(in_r: Array, ours: Array, tolerance: Tolerance) -> str | None:
    wrong = tolerance.exceeded(in_r, ours)
    for line, axis in _axes(in_r):
        hit = np.flatnonzero(wrong.any(1 - axis))
        if len(hit) == 1 and wrong.sum() > 1 and in_r.shape[axis] > 1:
            is_outer = hit[0] in (0, in_r.shape[axis] - 1)
            bias = ", where the bias usually is" if is_outer else ""
            return f"one {line} only: all differences are in {line} {hit[0] + 1}{bias}."
    if in_r.ndim == 1 and wrong[0] and not wrong[-1] and wrong.mean() <= 0.5:
        edges = np.flatnonzero(np.diff(wrong, prepend=False)).reshape(-1, 2)
        if len(edges) == 1 or (len(edges) <= 5 and edges[0, 1] > 1):
            runs = " and ".join(f"{a + 1} to {b}" if b > a + 1 else str(b) for a, b in edges)
            return (
                f"one column only: all differences are at {runs}. In weights unrolled "
                "by column, each layer starts with its bias."
            )
    return None
