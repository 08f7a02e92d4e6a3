"""R's ``optimize``, which is also optim's method "Brent": Brent (1973), chapter 5."""

import math
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from rnnport.checks import flag, numeric
from rnnport.r.optim.problem import Function, one_number

GOLDEN = (3 - math.sqrt(5)) / 2


@dataclass(frozen=True)
class Minimum:
    """What `optimize` returns.

    Attributes
    ----------
    minimum : float
        Where the function is least.
    objective : float
        Its value there.

    Examples
    --------
    >>> optimize(lambda x: (x - 2) ** 2, [0, 5]).minimum
    2.0
    """

    minimum: float
    objective: float


@dataclass(frozen=True)
class Maximum:
    """What `optimize` returns with ``maximum=True``.

    Attributes
    ----------
    maximum : float
        Where the function is greatest.
    objective : float
        Its value there.

    Examples
    --------
    >>> optimize(lambda x: -(x - 2) ** 2, [0, 5], maximum=True).maximum
    2.0
    """

    maximum: float
    objective: float


@overload
def optimize(
    f: Function,
    interval: ArrayLike | None = None,
    *args: object,
    lower: float | None = None,
    upper: float | None = None,
    maximum: Literal[False] = False,
    tol: float = 2**-13,
    **named: object,
) -> Minimum: ...
@overload
def optimize(
    f: Function,
    interval: ArrayLike | None = None,
    *args: object,
    lower: float | None = None,
    upper: float | None = None,
    maximum: Literal[True],
    tol: float = 2**-13,
    **named: object,
) -> Maximum: ...
@overload
def optimize(
    f: Function,
    interval: ArrayLike | None = None,
    *args: object,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool,
    tol: float = 2**-13,
    **named: object,
) -> Minimum | Maximum: ...
def optimize(
    f: Function,
    interval: ArrayLike | None = None,
    *args: object,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool = False,
    tol: float = 2**-13,
    **named: object,
) -> Minimum | Maximum:
    """R's ``optimize``: search an interval for the least value of ``f(x, *args, **named)``.

    Parameters
    ----------
    f : callable
        Takes one number, and returns one.
    interval : pair of float, optional
        The two ends.
    *args, **named
        Further arguments of `f`.
    lower, upper : float, optional
        The ends, in place of those of `interval`.
    maximum : bool
        Search for the greatest value.
    tol : float
        The accuracy wanted in x.

    Returns
    -------
    Minimum or Maximum

    Examples
    --------
    >>> optimize(lambda x: (x - 2) ** 2 + 1, [0, 5])
    Minimum(minimum=2.0, objective=1.0)
    """
    if interval is None and (lower is None or upper is None):
        raise TypeError("optimize needs an interval, or both lower and upper")
    ends = numeric(interval, "interval")
    maximum = flag(maximum, "maximum")
    if lower is None and upper is None and ends.size < 2:
        raise ValueError(f"interval must hold both ends, as in [0, 1]; got {interval!r}")

    def value(x: float) -> float:
        # A NumPy number gives Inf and NaN where R does; Python's would raise or turn complex.
        return one_number(f(np.float64(x), *args, **named))

    a = ends.min() if lower is None else lower
    b = ends.max() if upper is None else upper
    x = brent((lambda x: -value(x)) if maximum else value, a, b, tol)
    return Maximum(x, value(x)) if maximum else Minimum(x, value(x))


def brent(function: Callable[[float], float], a: float, b: float, tol: float) -> float:
    """Where `function` is least between `a` and `b`. x1, x2 and x3 are the best points so far."""
    a, b, tol = one_number(a), one_number(b), one_number(tol)
    if not -math.inf < a < b < math.inf:
        raise ValueError(f"lower and upper must be finite, with lower < upper; got {a} and {b}")
    if not 0 < tol < math.inf:
        raise ValueError(f"the tolerance must be positive; got {tol}")

    def value(x: float) -> float:
        f = function(x)
        if math.isfinite(f):
            return f
        warnings.warn(f"the value {f} is replaced by a huge one", RuntimeWarning, stacklevel=4)
        return -sys.float_info.max if f < 0 else sys.float_info.max

    x1 = x2 = x3 = a + GOLDEN * (b - a)
    f1 = f2 = f3 = value(x1)
    step = earlier = 0.0
    while True:
        middle = (a + b) / 2
        least = 2**-26 * abs(x1) + tol / 3
        if abs(x1 - middle) <= 2 * least - (b - a) / 2:
            return x1
        # The parabola through the three points turns at x1 + p / q.
        A, B = (x1 - x2) * (f1 - f3), (x1 - x3) * (f1 - f2)
        p = (x1 - x3) * B - (x1 - x2) * A
        q = abs(2 * (B - A))
        p = -p if B - A > 0 else p
        wild = abs(p) >= abs(q * earlier / 2) or p <= q * (a - x1) or p >= q * (b - x1)
        if wild or not abs(earlier) > least:
            earlier = (b if x1 < middle else a) - x1
            step = GOLDEN * earlier
        else:
            earlier = step
            step = p / q if q else math.nan
            if x1 + step - a < 2 * least or b - (x1 + step) < 2 * least:
                step = least if x1 < middle else -least
        shortest = least if step > 0 else -least
        x = x1 + (step if abs(step) >= least else shortest)
        f = value(x)
        if f <= f1:
            a, b = (a, x1) if x < x1 else (x1, b)
            x1, x2, x3 = x, x1, x2
            f1, f2, f3 = f, f1, f2
        else:
            a, b = (x, b) if x < x1 else (a, x)
            if f <= f2 or x2 == x1:
                x2, x3 = x, x2
                f2, f3 = f, f2
            elif f <= f3 or x3 in (x1, x2):
                x3, f3 = x, f
