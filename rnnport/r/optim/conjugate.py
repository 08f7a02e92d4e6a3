"""optim's method "CG": conjugate gradients, in the form of Nash (1990), Algorithm 22."""

import math

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.controls import Controls
from rnnport.r.optim.line_search import backtrack
from rnnport.r.optim.problem import Counts, Gradient, MethodResult, Value, require_finite_start

TYPES = {1: "Fletcher Reeves", 2: "Polak Ribiere", 3: "Beale Sorenson"}


def conjugate_gradients(value: Value, gradient: Gradient, x: Array, c: Controls) -> MethodResult:
    if c.type not in TYPES:
        raise ValueError(f"control 'type' must be 1, 2 or 3; got {c.type}")
    f = value(x)
    if c.maxit <= 0:
        return MethodResult(x, f, Counts(0, 0), 0)
    require_finite_start(f)
    n = len(x)
    tolerance = c.reltol * n * math.sqrt(c.reltol)
    if c.trace:
        print("  Conjugate gradients function minimizer")
        print(f"Method: {TYPES[c.type]}\ntolerance used in gradient test={tolerance:g}")
    origin = x
    n_values, n_gradients = 1, 0
    passes = 0
    while True:
        if passes == 0:  # a cycle starts along the gradient, and has at most n passes
            direction = np.zeros(n)
            old_g = np.zeros(n)
            t = 1.0
        if c.trace:
            print(f"{n_gradients} {n_values} {f:f}\nparameters {_in_rows(x)}")
        n_gradients += 1
        if n_gradients > c.maxit:
            # As in R, the point lags one step behind the value.
            return MethodResult(origin, f, Counts(n_values, n_gradients), 1)
        origin = x
        g = gradient(x)
        y = g - old_g
        numerator = _dot(g, g if c.type == 1 else y)
        denominator = _dot(direction, y) if c.type == 3 else _dot(old_g, old_g)
        idle = not numerator > tolerance
        if not idle:
            direction = direction * (numerator / denominator if denominator > 0 else 1.0) - g
            slope = _dot(direction, g)
            x, t, tried, idle = backtrack(value, origin, f, direction, slope, t)
            n_values += len(tried)
            marks = "*" * (len(tried) - (not idle))
            if not idle:
                f = tried[-1]
                if slope * t < 0:
                    halfway = origin + slope * t * t / (2 * (slope * t)) * direction
                    f_halfway = value(halfway)
                    n_values += 1
                    marks += " i< " if f_halfway < f else " i> "
                    if f_halfway < f:
                        x, f = halfway, f_halfway
            if c.trace:
                print(marks, end="")
            t = min(1.0, 1.7 * t)
        if passes == 0 and (idle or (n == 1 and f <= c.abstol)):
            break
        old_g = g
        passes = 0 if idle else (passes + 1) % n
    if c.trace:
        print("Exiting from conjugate gradients minimizer")
        print(f"    {n_values} function evaluations used")
        print(f"    {n_gradients} gradient evaluations used")
    return MethodResult(origin, f, Counts(n_values, n_gradients), 0)


def _dot(a: Array, b: Array) -> float:
    """Summed from left to right, so that rounding is R's."""
    return float((a * b).cumsum()[-1])


def _in_rows(x: Array) -> str:
    return "\n".join("".join(f"{v:10.5f} " for v in x[i : i + 7]) for i in range(0, len(x), 7))
