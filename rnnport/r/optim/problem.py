"""What the optimisers share: the calls to the user's functions, and what a method returns."""

import math
import warnings
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import NamedTuple, Self, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import numeric, require_finite, require_joined, single
from rnnport.r.named import with_names

type Function = Callable[..., ArrayLike]
type Value = Callable[[Array], float]
type Gradient = Callable[[Array], Array]
type Start = ArrayLike | Mapping[str, float]
type Vector = Array | pd.Series

EPS = 2.0**-52

_caveats: ContextVar[list[str]] = ContextVar("caveats")


class Counts(NamedTuple):
    """How often an optimiser called each function.

    Attributes
    ----------
    function, gradient : int or None
        None is R's NA.

    Examples
    --------
    >>> from rnnport import r
    >>> r.optim([1, 1], lambda x: (x**2).sum(), method="SANN").counts
    Counts(function=10000, gradient=None)
    """

    function: int | None
    gradient: int | None


class MethodResult(NamedTuple):
    """Where a method stopped."""

    x: Array
    value: float
    counts: Counts
    convergence: int
    message: str | None = None


def caveat(reason: str) -> None:
    """For a function to call while it is evaluated, at a point that deserves a warning.

    If the point is the best so far, the optimiser warns, once in a run. Outside an optimiser
    nothing happens.
    """
    _caveats.get([]).append(reason)


class OptimProblem:
    """The user's start, function and gradient, as functions of a flat array. Use it in `with`."""

    def __init__(
        self,
        start: Start,
        fn: Function,
        gr: Function | None,
        args: Mapping[str, object],
        name: str = "par",
    ) -> None:
        for function in (fn, fn if gr is None else gr):
            if not callable(function):
                raise TypeError(
                    f"expected a function of the parameters; got {function!r:.80}. "
                    "Pass further arguments by name"
                )
        self.fn = partial(fn, **args)
        self.gr = None if gr is None else partial(gr, **args)
        self.names = _names(start)
        self.labels = () if self.names is None else tuple(self.names)
        given = _numbers(start, name)
        self.start = given.ravel("F")
        self.shape = given.shape
        if not self.start.size:
            raise ValueError(f"{name} must hold at least one number")
        require_finite(self.start, name)
        self.fnscale = 1.0
        self.lowest = math.inf
        self.caveats: list[str] = []

    def __enter__(self) -> Self:
        self._token = _caveats.set(self.caveats)
        return self

    def __exit__(self, *error: object) -> None:
        _caveats.reset(self._token)

    def named(self, x: Array) -> Vector:
        if self.names is None:
            return x
        return pd.Series(x.ravel(), self.names, copy=False)

    def argument(self, x: Array) -> Array:
        """A copy of `x` for the user's functions, which may change or keep it."""
        return with_names(x.copy(), self.labels) if self.labels else x.copy()

    def as_given(self, x: Array) -> Vector:
        """`x` with the start's shape and names."""
        return self.named(x.reshape(self.shape, order="F"))

    def per_parameter(self, values: Start, name: str) -> Array:
        """`values` recycled, by position as in R."""
        given = _numbers(values, name).ravel("F")
        if not given.size or np.isnan(given).any():
            raise ValueError(f"{name} must hold numbers; got {values!r:.80}")
        return given[np.arange(len(self.start)) % len(given)]  # np.resize is far slower

    def value(self, x: Array) -> float:
        """The function over `fnscale`."""
        self.caveats.clear()
        value = one_number(self.fn(self.argument(x))) / self.fnscale
        if value < self.lowest:
            self.lowest = value
            if self.caveats:
                warnings.warn(self.caveats[0], RuntimeWarning, stacklevel=2)
                self.lowest = -math.inf
        return value

    def gradient(self, x: Array, name: str = "the gradient") -> Array:
        """What `gr` returns, not scaled. It is a copy, since `gr` may reuse its array."""
        assert self.gr is not None
        gradient = _numbers(self.gr(self.argument(x)), name).ravel("F")
        if gradient.size != x.size:
            raise ValueError(f"{name} has {gradient.size} values for {x.size} parameters")
        require_finite(gradient, name)
        return gradient


def one_number(value: object) -> float:
    if isinstance(value, float):
        return float(value)
    item = None if isinstance(value, tuple) else single(value)
    if not isinstance(item, SupportsFloat) or hasattr(item, "__len__"):
        raise ValueError(
            f"the function must return one number, or np.nan for NA; got {value!r:.80}"
        )
    return float(item)


def big_if_not_finite(value: Value) -> Value:
    """The function as Nelder-Mead and SANN see it."""

    def bounded(x: Array) -> float:
        f = value(x)
        return f if math.isfinite(f) else 1e35

    return bounded


def require_finite_start(f: float) -> None:
    if not math.isfinite(f):
        raise ValueError(f"the function is {f} at the starting point; it must be finite")


def trace_end(f: float, iterations: int, converged: bool) -> None:
    """The last lines of BFGS's and L-BFGS-B's trace."""
    print(f"final  value {f:f} ")
    print("converged" if converged else f"stopped after {iterations} iterations")


def _numbers(values: object, name: str) -> Array:
    if type(values) is np.ndarray and values.dtype == np.float64:
        return np.array(values, ndmin=1)
    given = list(values.values()) if isinstance(values, Mapping) else values
    require_joined(given, name)
    return np.array(numeric(given, name), ndmin=1)


def _names(start: Start) -> pd.Index | None:
    """The keys of a dict, or the index of a Series."""
    if not hasattr(start, "items"):
        return None
    if any(np.size(value) != 1 for _, value in start.items()):
        raise ValueError(f"each name must stand for one number; got {start!r:.80}")
    return pd.Index([name for name, _ in start.items()])
