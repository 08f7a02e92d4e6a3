"""optim's method "L-BFGS-B": version 2.3 of Byrd, Lu, Nocedal and Zhu (1995).

SciPy has version 3.0, which takes other steps once a bound is in the way.
"""

import math

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.controls import Controls
from rnnport.r.optim.limited_memory import CompactHessian
from rnnport.r.optim.line_search import more_thuente
from rnnport.r.optim.problem import EPS, Counts, Gradient, MethodResult, Value, trace_end

FLAT = 0, "CONVERGENCE: NORM OF PROJECTED GRADIENT <= PGTOL"
STALLED = 0, "CONVERGENCE: REL_REDUCTION_OF_F <= FACTR*EPSMCH"
CUT_OFF = 1, "NEW_X"
FAILED = 52, "ERROR: ABNORMAL_TERMINATION_IN_LNSRCH"


def lbfgsb(
    value: Value, gradient: Gradient, x: Array, lower: Array, upper: Array, c: Controls
) -> MethodResult:
    crossed = lower > upper
    if crossed.any():
        raise ValueError(f"lower exceeds upper for parameter {crossed.argmax() + 1}")
    if c.lmm < 1 or c.factr < 0:
        raise ValueError(f"lmm must be at least 1, and factr at least 0; got {c.lmm}, {c.factr}")
    search = _BoxSearch(value, gradient, x.clip(lower, upper), lower, upper, c.lmm)
    iterations = 0
    stop = FLAT if search.steepness() <= c.pgtol else None
    while not stop:
        before = search.f
        if not search.advance(first=iterations == 0):
            stop = None if search.memory.size else FAILED
            search.memory.forget()
            continue
        iterations += 1
        if c.trace and iterations % c.REPORT == 0:
            print(f"iter {iterations:4d} value {search.f:f}")
        if iterations > c.maxit:
            stop = CUT_OFF
        elif search.steepness() <= c.pgtol:
            stop = FLAT
        elif before - search.f <= c.factr * EPS * max(abs(before), abs(search.f), 1):
            stop = STALLED
    if c.trace:
        trace_end(search.f, iterations, stop[0] == 0 and iterations < c.maxit)
    return MethodResult(search.x, search.f, Counts(search.count, search.count), *stop)


class _BoxSearch:
    """The current point x, with its value f and its gradient g."""

    def __init__(
        self, value: Value, gradient: Gradient, x: Array, lower: Array, upper: Array, lmm: int
    ) -> None:
        self.value, self.gradient = value, gradient
        self.lower, self.upper = lower, upper
        finite = np.isfinite([lower, upper])
        self.bounded = finite.any()
        self.boxed = finite.all()
        self.memory = CompactHessian(len(x), lmm)
        self.count = 0
        self.x = x
        self.f, self.g = self.evaluate(x)

    def evaluate(self, x: Array) -> tuple[float, Array]:
        self.count += 1
        f = self.value(x)
        if not math.isfinite(f):
            raise ValueError(f"L-BFGS-B needs finite values, but the function gave {f}")
        return f, self.gradient(x)

    def steepness(self) -> float:
        """The largest element of the gradient, each cut to the distance to its bound."""
        g = self.g.clip(self.x - self.upper, self.x - self.lower) if self.bounded else self.g
        return float(abs(g).max())

    def advance(self, first: bool) -> bool:
        """Step toward the model's minimum. False if there is none, or the line search fails."""
        try:
            target = self.model_minimum()
        except np.linalg.LinAlgError:
            return False
        d = target - self.x
        slope = d.dot(self.g)
        if not slope < 0:
            return False
        longest = 1e10
        if self.bounded:
            longest = 1.0 if first else min(longest, self.breakpoints(self.x, d).min())
        t = min(1 / math.sqrt(d.dot(d)), longest) if first and not self.boxed else 1.0
        x, f, g = self.x, self.f, self.g

        def along(t: float) -> tuple[float, float]:
            nonlocal x, f, g
            x = target if t == 1 else self.x + t * d
            f, g = self.evaluate(x)
            return f, g.dot(d)

        found = more_thuente(along, self.f, slope, t, longest)
        if found is None:
            return False
        rho = (g.dot(d) - slope) * found
        self.memory.learn(found * d, g - self.g, rho, useful=rho > -EPS * slope * found)
        self.x, self.f, self.g = x, f, g
        return True

    def bounds_ahead(self, d: Array) -> Array:
        return np.where(d > 0, self.upper, self.lower)

    def breakpoints(self, x: Array, d: Array) -> Array:
        """For each parameter, the multiple of `d` that takes it to a bound."""
        breakpoints = np.divide(
            self.bounds_ahead(d) - x, d, out=np.full(len(x), math.inf), where=d != 0
        )
        return np.maximum(breakpoints, 0)

    def model_minimum(self) -> Array:
        """The Cauchy point, and from there a Newton step in the parameters that are still free."""
        x, g = self.x, self.g
        memory = self.memory
        if not self.bounded:
            return x + memory.newton(-g, None) if memory.size else x - g
        z, free = self.cauchy_point()
        if not (memory.size and free.any()):
            memory.free = free
            return z
        p = memory.newton(-(g + memory.times(z - x)), free)
        breakpoints = self.breakpoints(z, p)
        limiting = breakpoints.argmin()
        z += min(1, breakpoints[limiting]) * p
        if breakpoints[limiting] < 1:
            z[limiting] = self.bounds_ahead(p)[limiting]
        return z

    def cauchy_point(self) -> tuple[Array, Array]:
        """The model's first minimum down the gradient, on a path that bends at each bound.

        Also returns which parameters no bound holds there.
        """
        x, g = self.x, self.g
        free = ~(((x <= self.lower) & (g >= 0)) | ((x >= self.upper) & (g <= 0)))
        d = np.where(free, -g, 0)
        breakpoints = self.breakpoints(x, d)
        slope = d.dot(d)
        curvature = d.dot(self.memory.times(d))
        if not slope:
            return x.copy(), free
        if curvature > 0 and slope / curvature < breakpoints.min():  # before the first bend
            return x + slope / curvature * d, free
        moving = d.nonzero()[0]
        moving = moving[breakpoints[moving].argsort(kind="stable")]
        passed, t = self.memory.descend(moving, d[moving], breakpoints[moving])
        held = moving[:passed]
        z = x + t * d
        z[held] = self.bounds_ahead(d)[held]
        free[held] = False
        return z, free
