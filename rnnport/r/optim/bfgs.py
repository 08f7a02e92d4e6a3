"""R's ``optim(method = "BFGS")``: Nash (1990), Compact Numerical Methods, Algorithm 21."""

import math

from rnnport.arrays import Array
from rnnport.r.optim.curvature import DENSE_UP_TO, DenseInverse, PairedInverse
from rnnport.r.optim.line_search import backtrack
from rnnport.r.optim.problem import (
    Counts,
    Gradient,
    MethodResult,
    Value,
    require_finite_start,
    trace_end,
)


def bfgs(
    value: Value,
    gradient: Gradient,
    x: Array,
    maxit: int = 100,
    reltol: float = 2**-26,
    abstol: float = -math.inf,
    report: int = 0,
    storage: type[DenseInverse] | None = None,
) -> MethodResult:
    """Minimise from `x`. With `report`, print R's trace at every such number of iterations.

    `storage` holds the inverse Hessian. By default the number of parameters decides how.
    """
    f = latest = value(x)
    if maxit <= 0:
        return MethodResult(x, f, Counts(0, 0), 0)
    require_finite_start(f)
    if report:
        print(f"initial  value {f:f} ")
    n = len(x)
    default_storage = DenseInverse if n <= DENSE_UP_TO else PairedInverse
    inverse = (storage or default_storage)(n)
    g = gradient(x)
    direction = -g
    updates = 0
    n_values = n_gradients = 1
    while True:
        slope = inverse.dot(direction, g)
        stalled = True
        if slope < 0:
            x, t, tried, vanished = backtrack(value, x, f, direction, slope)
            n_values += len(tried)
            latest = tried[-1] if tried else latest
            significant = latest > abstol and abs(latest - f) > reltol * (abs(f) + reltol)
            stalled = vanished or not significant
            if not (vanished and significant):
                f = latest
        rho = 0.0
        if not stalled:  # after a stall R goes on with the old gradient at the new point
            old_g = g
            g = gradient(x)
            n_gradients += 1
            step = t * direction
            y = g - old_g
            rho = inverse.dot(step, y)
        if report and n_gradients % report == 0:
            print(f"iter{n_gradients:4d} value {latest:f}")
        if n_gradients >= maxit or (stalled and updates == 0):
            if not math.isfinite(f):
                raise ValueError(f"the function is {f} at every point tried along the gradient")
            if report:
                trace_end(f, n_gradients, n_gradients < maxit)
            return MethodResult(x, f, Counts(n_values, n_gradients), int(n_gradients >= maxit))
        if rho > 0 and updates < 2 * n:
            direction = inverse.update(step, y, rho, g, direction)
            updates += 1
        else:
            inverse.reset()
            direction = -g
            updates = 0
