"""optim's method "SANN": simulated annealing, after Bélisle (1992)."""

import math
from collections.abc import Callable

from rnnport.arrays import Array
from rnnport.r.optim.controls import Controls
from rnnport.r.optim.problem import Counts, MethodResult, Value, big_if_not_finite
from rnnport.r.random import SHARED, Stream


def anneal(
    value: Value, propose: Callable[[Array], Array] | None, x: Array, c: Controls
) -> MethodResult:
    if c.tmax < 1 or not c.temp > 0:
        raise ValueError(f"controls 'temp' and 'tmax' must be positive; got {c.temp} and {c.tmax}")
    value = big_if_not_finite(value)
    f = value(x)
    best, lowest = x, f
    if c.trace:
        print(f"sann objective function values\ninitial       value {f:f}")
    draws = _Draws()
    for trial in range(1, c.maxit):
        temperature = c.temp / math.log(1 + c.tmax * ((trial - 1) // c.tmax) + 1.7182818)
        spread = 1 / c.temp * temperature
        point = propose(x) if propose else x + draws.stream().rnorm(len(x), 0, spread)
        f_point = value(point)
        if f_point <= f or draws.stream().runif(1)[0] < math.exp((f - f_point) / temperature):
            x, f = point, f_point
            if f <= lowest:
                best, lowest = x, f
        cools = trial % c.tmax == 0 or trial == c.maxit - 1
        if c.trace and cools and math.ceil(trial / c.tmax) % c.REPORT == 0:
            print(f"iter {trial:8d} value {lowest:f}")
    SHARED.assign(draws.stream())
    if c.trace:
        print(f"final         value {lowest:f}")
        print(f"sann stopped after {max(c.maxit - 1, 0)} iterations")
    return MethodResult(best, lowest, Counts(c.maxit, None), 0)


class _Draws:
    """SANN draws from a copy of the shared stream, as R does.

    Whenever the user's functions draw, the copy goes back to where they left the original.
    """

    def __init__(self) -> None:
        self.copy = SHARED.copy()

    def stream(self) -> Stream:
        if SHARED.was_used():
            self.copy.assign(SHARED)
        return self.copy
