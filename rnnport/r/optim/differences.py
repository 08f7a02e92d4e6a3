"""Derivatives from finite differences, with R's steps."""

import math

import numpy as np

from rnnport.arrays import Array
from rnnport.checks import require_finite
from rnnport.r.optim.problem import EPS, Gradient, Value


def central(value: Value, x: Array, steps: Array, bounds: tuple[Array, Array] | None) -> Array:
    """optim's gradient. A point that would leave the bounds stays on them."""
    above, below = x + steps, x - steps
    widths = 2 * steps
    if bounds:
        lower, upper = bounds
        up = np.where(above > upper, upper - x, steps)
        widths = up + np.where(below < lower, x - lower, steps)
        above, below = np.minimum(above, upper), np.maximum(below, lower)
        if not widths.all():
            raise ValueError("a parameter whose lower and upper bounds are equal needs gr")
    point = x.copy()
    rises = []
    for i, (high, low, middle) in enumerate(np.column_stack([above, below, x]).tolist()):
        point[i] = high
        top = value(point)
        point[i] = low
        rises.append(top - value(point))
        point[i] = middle
    slopes = rises / widths
    require_finite(slopes, "the finite-difference gradient")
    return slopes


def hessian(gradient: Gradient, x: Array, steps: Array, parscale: Array, fnscale: float) -> Array:
    """optimHess: differences of the scaled gradient, scaled back."""
    rows = np.empty((len(x), len(x)))
    for i, h in enumerate(steps):
        x[i] += h
        above = gradient(x)
        x[i] -= 2 * h
        rows[i] = fnscale * (above - gradient(x)) / (2 * h * parscale[i] * parscale)
        x[i] += h  # not always the x[i] it was, and R goes on from there
    return 0.5 * (rows + rows.T)


def stewart(
    value: Value, x: Array, f: float, old_g: Array, curvature: Array, scale: Array, noise: float
) -> tuple[Array, int]:
    """nlminb's gradient and how many values it took, with the steps of Stewart (1967).

    Each step balances the relative `noise` in f against the error that the `curvature`, the
    Hessian's diagonal, would cause. Where one side is too inexact, both are used.
    """
    point = x.copy()
    slopes = np.empty(len(x))
    calls = len(x)
    for i, (at, g, a, d) in enumerate(np.column_stack([x, old_g, curvature, scale]).tolist()):
        c = abs(g)
        size = max(abs(at), 1 / d)
        error = max(noise * abs(f), c * abs(at) * EPS)
        h = 2**-26 * size
        two_sided = False
        if c and f:
            best = 2 * math.sqrt(error / a)
            best = max(best * (1 - a * best / (3 * a * best + 4 * c)), 50 * EPS * size)
            two_sided = not (c * c > error * a and a * best <= 0.002 * c)
            if two_sided:
                h = max(2000 * error / (c + math.sqrt(c * c + 2000 * a * error)), 50 * EPS * size)
                h = h if h < 0.02 * size else 2 ** (-52 / 3) * size
            else:
                h = math.copysign(best if best < 0.02 * size else h, g)
        point[i] = at + h
        top = value(point)
        point[i] = at - h
        slopes[i] = (top - value(point)) / (2 * h) if two_sided else (top - f) / h
        point[i] = at
        calls += two_sided
    require_finite(slopes, "the finite-difference gradient")
    return slopes, calls
