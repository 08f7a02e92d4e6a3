"""What optim and nlminb share: their controls, and the calls to the user's functions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array, require_finite

Function = Callable[..., Any]


class Counts(NamedTuple):
    function: int
    gradient: int


class Problem:
    """A function and its gradient, with the extra arguments bound.

    A function may carry ``binder = (itself, bind)``, where ``bind(gradient, args)`` returns such a
    pair or None. It can then check the arguments once and share work between the two.
    """

    fn: Function
    gr: Function | None

    def __init__(self, fn: Function, gr: Function | None, args: dict[str, Any]) -> None:
        for function in (fn, gr or fn):
            if not callable(function):
                raise TypeError(f"expected a function of the parameters; got {function!r}")
        owner, bind = getattr(fn, "__dict__", {}).get("binder", (None, None))
        bound = bind(gr, args) if owner is fn else None
        self.fn, self.gr = bound or (partial(fn, **args), gr and partial(gr, **args))

    # The functions get copies and their results are copied, as they may reuse their arrays.
    def value(self, x: Array) -> float:
        value = self.fn(x.copy())
        if isinstance(value, float):
            return float(value)
        if isinstance(value, tuple) or value is None or np.size(value) != 1:
            raise ValueError(f"the function must return one number; got {value!r:.80}")
        return float(np.asarray(value).item())

    def gradient(self, x: Array) -> Array:
        assert self.gr is not None
        gradient = np.array(self.gr(x.copy()), float).ravel("F")
        if gradient.size != x.size:
            raise ValueError(f"the gradient has {gradient.size} values for {x.size} parameters")
        require_finite(gradient, "the gradient")
        return gradient


def starting_point(par: ArrayLike, name: str) -> Array:
    x = np.array(par, float, ndmin=1)
    if x.ndim != 1 or x.size == 0:
        raise ValueError(f"{name} must be a flat vector of numbers; got shape {x.shape}")
    require_finite(x, name)
    return x


def read_control(
    control: Mapping[str, Any] | None, defaults: dict[str, Any], caller: str
) -> dict[str, Any]:
    settings = {**defaults, **(control or {})}
    for name in settings.keys() - defaults.keys():
        raise NotImplementedError(
            f"{caller} does not implement the control {name!r}; use {', '.join(defaults)}"
        )
    if settings["trace"]:
        raise NotImplementedError(f"{caller} does not implement trace; print from your function")
    return settings


def refuse_bounds(lower: Any, upper: Any, caller: str) -> None:
    if not (np.isneginf(lower).all() and np.isposinf(upper).all()):
        raise NotImplementedError(
            f"{caller} does not implement bounds; use scipy.optimize.minimize with "
            "method='L-BFGS-B', which does not give R's numbers"
        )
