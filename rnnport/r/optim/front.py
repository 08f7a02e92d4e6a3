"""R's ``optim`` and ``optimHess``: their arguments, scaling and results."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice, flag, single, vector
from rnnport.r.optim import differences
from rnnport.r.optim.bfgs import bfgs
from rnnport.r.optim.brent import brent
from rnnport.r.optim.conjugate import conjugate_gradients
from rnnport.r.optim.controls import Controls, read_controls
from rnnport.r.optim.nelder_mead import nelder_mead
from rnnport.r.optim.problem import Counts, Function, Gradient, Outcome, Problem, Start, Vector
lazy from rnnport.r.optim.annealing import anneal
lazy from rnnport.r.optim.lbfgsb import lbfgsb

METHODS = ("Nelder-Mead", "BFGS", "CG", "L-BFGS-B", "SANN", "Brent")


@dataclass(frozen=True)
class OptimResult:
    par: Vector
    value: float
    counts: Counts
    convergence: int  # 0 success, 1 maxit was reached, 10 and 52 a failure of the method
    message: str | None
    hessian: Array | pd.DataFrame | None


def optim(
    par: Start,
    fn: Function,
    gr: Function | None = None,
    method: str = "Nelder-Mead",
    control: Mapping[str, ArrayLike] | None = None,
    *,
    lower: ArrayLike = -math.inf,
    upper: ArrayLike = math.inf,
    hessian: bool = False,
    **args: object,
) -> OptimResult:
    """Minimise ``fn(par, **args)`` by R's steps.

    >>> fit = optim([0, 0], lambda x, to: ((x - to) ** 2).sum(), method="BFGS", to=[1, 2])
    >>> fit.par.round(6).tolist(), fit.convergence
    ([1.0, 2.0], 0)
    """
    if not isinstance(single(method), str):  # R hands a fourth argument on to fn
        raise TypeError(f"method must be a string; got {method!r:.80}. Pass fn's arguments by name")
    method, hessian = choice(method, "method", METHODS, partial=True), flag(hessian, "hessian")
    if method == "Brent" and np.size(par) == 1:  # type: ignore[arg-type]
        par = 0.0  # Brent ignores the start, and R scripts often give NA
    problem = Problem(par, fn, gr, args)
    n = len(problem.start)
    lower, upper = problem.per_parameter(lower, "lower"), problem.per_parameter(upper, "upper")
    if method not in ("L-BFGS-B", "Brent") and (lower.max() > -math.inf or upper.min() < math.inf):
        warnings.warn(f"{method} takes no bounds, so L-BFGS-B is used, as in R", stacklevel=2)
        method = "L-BFGS-B"
    controls = read_controls(control, method, n)
    scaled = _Scaled(problem, controls)
    with problem:
        x, value, counts, convergence, message = _run(method, scaled, controls, lower, upper)
    found = x if method == "Brent" else x * scaled.parscale
    curvature = scaled.hessian(found) if hessian else None
    value *= controls.fnscale
    return OptimResult(problem.as_given(found), value, counts, convergence, message, curvature)


def optimHess(
    par: Start,
    fn: Function,
    gr: Function | None = None,
    *,
    control: Mapping[str, ArrayLike] | None = None,
    **args: object,
) -> Array | pd.DataFrame:
    """The Hessian of ``fn(par, **args)``, from differences of its gradient.

    >>> optimHess([1, 1], lambda x: x[0] ** 2 * x[1] ** 2).round(6).tolist()
    [[2.0, 4.0], [4.0, 2.0]]
    """
    problem = Problem(par, fn, gr, args)
    controls = read_controls(control, "BFGS", len(problem.start))
    return _Scaled(problem, controls).hessian(problem.start)


class _Scaled:
    """What the methods minimise: fn / fnscale, as a function of x = par / parscale."""

    def __init__(self, problem: Problem, controls: Controls) -> None:
        self.problem, self.controls = problem, controls
        self.parscale = self._each("parscale", controls.parscale, 1.0)
        self.fnscale = problem.fnscale = controls.fnscale
        self.start = problem.start / self.parscale
        self.value = problem.value if controls.parscale is None else self._value

    def _each(self, name: str, given: ArrayLike | None, default: float) -> Array:
        n = len(self.problem.start)
        values = np.full(n, default) if given is None else vector(given, f"control {name!r}")
        if len(values) != n or not (np.isfinite(values) & (values != 0)).all():
            raise ValueError(
                f"control {name!r} must hold {n} finite, non-zero numbers; got {values}"
            )
        return values

    def _value(self, x: Array) -> float:
        return self.problem.value(x * self.parscale)

    def gradient(self, bounds: tuple[Array, Array] | None = None) -> Gradient:
        if self.problem.gr is None:
            steps = self._each("ndeps", self.controls.ndeps, 1e-3)
            return lambda x: differences.central(self.value, x, steps, bounds)
        if self.controls.parscale is None and self.fnscale == 1:
            return self.problem.gradient
        return lambda x: self.problem.gradient(x * self.parscale) * self.parscale / self.fnscale

    def candidate(self, x: Array) -> Array:
        """For SANN, `gr` gives the next point to try."""
        return self.problem.gradient(x * self.parscale, "the point from gr") / self.parscale

    def hessian(self, par: Array) -> Array | pd.DataFrame:
        p, steps = self.parscale, self._each("ndeps", self.controls.ndeps, 1e-3)
        matrix = differences.hessian(self.gradient(), par / p, steps / p, p, self.fnscale)
        if self.problem.names is None:
            return matrix

        return pd.DataFrame(matrix, self.problem.names, self.problem.names)


def _run(method: str, scaled: _Scaled, c: Controls, lower: Array, upper: Array) -> Outcome:
    value, x = scaled.value, scaled.start
    if method == "Nelder-Mead":
        return nelder_mead(value, x, c)
    if method == "BFGS":
        return bfgs(value, scaled.gradient(), x, c.maxit, c.reltol, c.abstol, c.report)
    if method == "CG":
        return conjugate_gradients(value, scaled.gradient(), x, c)
    if method == "SANN":
        return anneal(value, scaled.candidate if scaled.problem.gr else None, x, c)
    if method == "L-BFGS-B":
        bounds = lower / scaled.parscale, upper / scaled.parscale
        return lbfgsb(value, scaled.gradient(bounds), x, *bounds, c)
    if len(x) != 1:
        raise ValueError(f"Brent minimises over one parameter; got {len(x)}")
    at = brent(lambda x: scaled.problem.value(np.array([x])), lower[0], upper[0], c.reltol)
    return Outcome(np.array([at]), scaled.problem.value(np.array([at])), Counts(None, None), 0)
