"""R's ``optim(method = "BFGS")``: Nash (1990), Compact Numerical Methods, Algorithm 21."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array, require_finite
from rnnport.r.optim.curvature import DENSE_UP_TO, DenseInverse, PairedInverse
from rnnport.r.optim.problem import (
    Counts,
    Function,
    Problem,
    read_control,
    refuse_bounds,
    starting_point,
)

DEFAULTS = {
    "maxit": 100,
    "reltol": 2**-26,
    "abstol": -math.inf,
    "fnscale": 1.0,
    "parscale": None,
    "ndeps": None,
    "trace": 0,
    "REPORT": 10,
}


@dataclass(frozen=True)
class OptimResult:
    par: Array
    value: float
    counts: Counts
    convergence: int  # 0, or 1 if maxit was reached
    message: None = None


def optim(
    par: ArrayLike,
    fn: Function,
    gr: Function | None = None,
    method: str = "BFGS",
    control: Mapping[str, Any] | None = None,
    *,
    lower: ArrayLike = -math.inf,
    upper: ArrayLike = math.inf,
    hessian: bool = False,
    **args: Any,
) -> OptimResult:
    """Minimise ``fn(par, **args)`` by R's steps. Without `gr`, the gradient is numeric.

    >>> fit = optim([0, 0], lambda x, to: ((x - to) ** 2).sum(), to=[1, 2])
    >>> fit.par.round(6).tolist(), fit.convergence
    ([1.0, 2.0], 0)
    """
    if method != "BFGS":
        raise NotImplementedError(
            f"optim does not implement method={method!r}; use method='BFGS', or "
            "scipy.optimize.minimize, which does not give R's numbers"
        )
    refuse_bounds(lower, upper, "optim")
    if hessian:
        raise NotImplementedError("optim does not implement hessian; use scipy.differentiate")
    start = starting_point(par, "par")
    settings = read_control(control, DEFAULTS, "optim")
    for name in ("maxit", "reltol", "abstol", "fnscale"):
        settings[name] = float(settings[name])
        if math.isnan(settings[name]) or (name == "fnscale" and settings[name] == 0):
            raise ValueError(f"control {name!r} cannot be {settings[name]}")
    fnscale = settings["fnscale"]
    parscale = _per_parameter(settings, "parscale", 1.0, len(start))
    steps = _per_parameter(settings, "ndeps", 1e-3, len(start))
    problem = Problem(fn, gr, args)
    value, gradient = problem.value, problem.gradient
    if fnscale != 1 or (parscale != 1).any():
        value, gradient = _scaled(problem, parscale, fnscale)
    if gr is None:
        gradient = _central_differences(value, steps)
    x, f, counts, convergence = _minimise(value, gradient, start / parscale, settings)
    return OptimResult(x * parscale, f * fnscale, counts, convergence)


def _per_parameter(settings: dict[str, Any], name: str, default: float, n: int) -> Array:
    if settings[name] is None:
        return np.full(n, default)
    values = np.array(settings[name], float, ndmin=1)
    if values.shape != (n,) or not (np.isfinite(values) & (values != 0)).all():
        raise ValueError(f"control {name!r} must hold {n} finite, non-zero numbers; got {values}")
    return values


def _scaled(problem: Problem, parscale: Array, fnscale: float) -> tuple[Function, Function]:
    return (
        lambda x: problem.value(x * parscale) / fnscale,
        lambda x: problem.gradient(x * parscale) * parscale / fnscale,
    )


def _central_differences(value: Function, steps: Array) -> Function:
    def gradient(x: Array) -> Array:
        point, slopes = x.copy(), np.empty(len(x))
        for i, h in enumerate(steps.tolist()):
            point[i] = x[i] + h
            above = value(point)
            point[i] = x[i] - h
            slopes[i] = (above - value(point)) / (2 * h)
            point[i] = x[i]
        require_finite(slopes, "the finite-difference gradient")
        return slopes

    return gradient


def _minimise(
    value: Callable[[Array], float],
    gradient: Callable[[Array], Array],
    x: Array,
    settings: dict[str, Any],
) -> tuple[Array, float, Counts, int]:
    maxit, reltol, abstol = np.trunc(settings["maxit"]), settings["reltol"], settings["abstol"]
    f = latest = value(x)
    if maxit <= 0:
        return x, f, Counts(0, 0), 0
    if not math.isfinite(f):
        raise ValueError(f"the function is {f} at the starting point; it must be finite")
    n = len(x)
    identity = DenseInverse if n <= DENSE_UP_TO else PairedInverse
    g = gradient(x)
    inverse, updates, direction = identity(n), 0, -g
    n_values = n_gradients = 1
    while True:
        slope, stalled = inverse.dot(direction, g), True
        if slope < 0:
            x, step, tried, null = _line_search(value, x, f, direction, slope)
            n_values += len(tried)
            latest = tried[-1] if tried else latest
            significant = latest > abstol and abs(latest - f) > reltol * (abs(f) + reltol)
            stalled = null or not significant
            if not (null and significant):
                f = latest
        rho = 0.0
        if not stalled:  # after a stall R goes on with the old gradient at the new point
            old_g, g = g, gradient(x)
            n_gradients += 1
            y = g - old_g
            rho = inverse.dot(step, y)
        if n_gradients >= maxit or (stalled and updates == 0):
            if not math.isfinite(f):
                raise ValueError(f"the function is {f} at every point tried along the gradient")
            return x, f, Counts(n_values, n_gradients), int(n_gradients >= maxit)
        if rho > 0 and updates < 2 * n:
            direction, updates = inverse.update(step, y, rho, g, direction), updates + 1
        else:
            inverse, updates, direction = identity(n), 0, -g


def _line_search(
    value: Callable[[Array], float], x: Array, f: float, direction: Array, slope: float
) -> tuple[Array, Array, list[float], bool]:
    """Return the last point, its step, the values tried, and whether the step was too small."""
    t, step = 1.0, direction
    tried: list[float] = []
    while True:
        point = x + step
        if 10 + point[0] == 10 + x[0] and np.array_equal(10 + point, 10 + x):
            return point, step, tried, True
        require_finite(point, "the point that optim reached")
        tried.append(value(point))
        if math.isfinite(tried[-1]) and tried[-1] <= f + slope * t * 1e-4:
            return point, step, tried, False
        t *= 0.2
        step = t * direction
