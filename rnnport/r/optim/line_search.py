"""How far to go along a direction."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.checks import require_finite
from rnnport.r.optim.problem import Value


def backtrack(
    value: Value, x: Array, f: float, direction: Array, slope: float, t: float = 1.0
) -> tuple[Array, float, list[float], bool]:
    """The search of BFGS and CG: shorten the step t until the function has fallen enough.

    Returns the last point, its t, the values tried, and whether the step became too small.
    """
    tried: list[float] = []
    while True:
        point = x + direction if t == 1 else x + t * direction
        if 10 + point.item(0) == 10 + x.item(0) and np.array_equal(10 + point, 10 + x):
            return point, t, tried, True
        if not tried:  # the later points lie between this one and x
            require_finite(point, "the point that optim reached")
        tried.append(value(point))
        if math.isfinite(tried[-1]) and tried[-1] <= f + slope * t * 1e-4:
            return point, t, tried, False
        t *= 0.2


class LinePoint(NamedTuple):
    t: float
    f: float
    slope: float

    def tilted(self, by: float) -> LinePoint:
        return LinePoint(self.t, self.f - by * self.t, self.slope - by)


def more_thuente(
    along: Callable[[float], tuple[float, float]], f: float, slope: float, t: float, longest: float
) -> float | None:
    """L-BFGS-B's search, of Moré and Thuente (1994). `along` gives the value and slope at a step.

    Returns the step that it tried last, or None if it refused twenty.
    """
    required = slope * 1e-3
    best = other = LinePoint(0.0, f, slope)
    low, high = 0.0, 5 * t
    widths = 2 * longest, longest
    bracketed = slope_has_risen = False

    def exhausted(t: float) -> bool:
        return bracketed and (not low < t < high or high - low <= 0.1 * high)

    for _ in range(20):
        trial = LinePoint(t, *along(t))
        sufficient = trial.f <= f + t * required
        level = abs(trial.slope) <= -0.9 * slope or (t == longest and trial.slope <= required)
        if (sufficient and level) or exhausted(t):
            return t
        slope_has_risen = slope_has_risen or (sufficient and trial.slope >= 0)
        tilt = required if not (slope_has_risen or sufficient) and trial.f <= best.f else 0.0
        a, b, c = (point.tilted(tilt) for point in (best, other, trial))
        t = _next_step(a, b, c, bracketed, low, high)
        if c.f > a.f:
            other = trial
            bracketed = True
        elif c.slope * a.slope < 0:
            best, other = trial, best
            bracketed = True
        else:
            best = trial
        if bracketed:
            low, high = sorted([best.t, other.t])
            if high - low >= 0.66 * widths[0]:
                t = best.t + (other.t - best.t) / 2
            widths = widths[1], high - low
        else:
            low, high = t + 1.1 * (t - best.t), t + 4 * (t - best.t)
        t = min(max(t, 0), longest)
        if exhausted(t):
            t = best.t
    return None


@np.errstate(all="ignore")
def _next_step(
    a: LinePoint, b: LinePoint, c: LinePoint, bracketed: bool, low: float, high: float
) -> float:
    """Interpolate between the best end a, the other end b and the latest trial c."""
    if c.f > a.f:
        cubic = _cubic(a, c)[0]
        parabola = a.t + a.slope / (np.divide(a.f - c.f, c.t - a.t) + a.slope) / 2 * (c.t - a.t)
        return cubic if abs(cubic - a.t) < abs(parabola - a.t) else cubic + (parabola - cubic) / 2
    cubic, beyond = _cubic(c, a)
    secant = c.t + np.divide(c.slope, c.slope - a.slope) * (a.t - c.t)
    if c.slope * a.slope < 0:
        return cubic if abs(cubic - c.t) > abs(secant - c.t) else secant
    end = high if c.t > a.t else low
    if abs(c.slope) >= abs(a.slope):
        return _cubic(c, b)[0] if bracketed else end
    cubic = cubic if beyond else end
    if not bracketed:
        return max(low, min(high, cubic if abs(cubic - c.t) > abs(secant - c.t) else secant))
    nearer = cubic if abs(cubic - c.t) < abs(secant - c.t) else secant
    limit = c.t + 0.66 * (b.t - c.t)
    return min(nearer, limit) if c.t > a.t else max(nearer, limit)


def _cubic(i: LinePoint, j: LinePoint) -> tuple[float, bool]:
    """The minimum of the cubic through two trials, and whether it lies on i's far side from j."""
    zeta = np.divide(3 * (i.f - j.f), j.t - i.t) + i.slope + j.slope
    size = max(abs(zeta), abs(i.slope), abs(j.slope))  # keeps the squares from overflowing
    root = size * np.sqrt(max(0, (zeta / size) ** 2 - i.slope / size * (j.slope / size)))
    omega = math.copysign(root, j.t - i.t)
    share = (omega - i.slope + zeta) / (omega - i.slope + omega + j.slope)
    return i.t + share * (j.t - i.t), share < 0 and omega != 0
