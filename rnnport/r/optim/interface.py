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
from rnnport.r.optim.problem import (
    Counts,
    Function,
    Gradient,
    MethodResult,
    OptimProblem,
    Start,
    Vector,
)
lazy from rnnport.r.optim.annealing import anneal
lazy from rnnport.r.optim.lbfgsb import lbfgsb

METHODS = ("Nelder-Mead", "BFGS", "CG", "L-BFGS-B", "SANN", "Brent")

type Hessian = Array | pd.DataFrame


@dataclass(frozen=True)
class OptimResult:
    """What `optim` returns.

    Attributes
    ----------
    par : ndarray or Series
        The parameters found, with the start's shape and names.
    value : float
        The function there.
    counts : Counts
        The calls of the function and of the gradient, without those for differences.
    convergence : int
        0: it converged. 1: `maxit` was reached. 10: Nelder-Mead's simplex collapsed.
        52: L-BFGS-B's line search failed.
    message : str or None
        Why L-BFGS-B stopped.
    hessian : ndarray, DataFrame or None
        With ``hessian=True``, the result of `optimHess` at `par`. It ignores bounds.

    Examples
    --------
    >>> fit = optim({"a": 0, "b": 0}, lambda p: (p["a"] - 1) ** 2 + p["b"] ** 2, method="BFGS")
    >>> print(fit.par["a"].round(6), fit.convergence)
    1.0 0
    """

    par: Vector
    value: float
    counts: Counts
    convergence: int
    message: str | None
    hessian: Hessian | None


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
    """R's ``optim``: minimise ``fn(par, **args)`` by R's steps.

    Parameters
    ----------
    par : number, vector, matrix, dict or Series
        The start. The functions get a flat array of floats, with a matrix read by column. If the
        start has names, both ``p["a"]`` and ``p[0]`` work on it.
    fn : callable
        Returns one number.
    gr : callable, optional
        Returns the gradient, by position. Without it, the methods that need one take central
        differences. For "SANN" it returns the next point to try.
    method : {"Nelder-Mead", "BFGS", "CG", "L-BFGS-B", "SANN", "Brent"}
        The first letters are enough. "SANN" draws from the stream that ``r.set_seed`` seeds.
    control : dict, optional
        R's controls, with ``_`` or ``.`` in their names. An unknown one is ignored with a warning.

        - ``maxit``: the limit on iterations, 100. For Nelder-Mead (500) and SANN (10,000) it
          limits the calls of `fn`.
        - ``fnscale``: `fn` is divided by it, so -1 maximises.
        - ``parscale``: a number for each parameter, by which it is divided.
        - ``ndeps``: each parameter's step for differences, 0.001.
        - ``reltol``: stop when `fn` falls by less than this share of its value, 1.49e-8. For Brent
          it is the tolerance in `par`. L-BFGS-B and SANN ignore it.
        - ``abstol``: stop when `fn` is below this. L-BFGS-B, SANN and Brent ignore it.
        - ``trace``: if positive, print the lines that R prints at level 1.
        - ``REPORT``: the iterations between those lines, 10. For SANN, the temperatures, 100.
        - ``alpha``, ``beta``, ``gamma``: Nelder-Mead's factors of reflection, contraction and
          expansion, 1, 0.5 and 2.
        - ``warn.1d.NelderMead``: warn if Nelder-Mead has only one parameter, as by default.
        - ``type``: CG's update. 1 is Fletcher-Reeves, 2 Polak-Ribiere and 3 Beale-Sorenson.
        - ``lmm``: how many steps L-BFGS-B remembers, 5.
        - ``factr``: L-BFGS-B stops when `fn` falls by a share below 2.2e-16 times this, 1e7.
        - ``pgtol``: L-BFGS-B also stops when no element of the projected gradient exceeds this, 0.
        - ``temp``, ``tmax``: SANN's first temperature, and its trials at each, 10 and 10.
    lower, upper : number or vector
        Bounds, recycled by position. As in R, a finite one turns any method but "Brent" into
        "L-BFGS-B", with a warning. "Brent" needs both.
    hessian : bool
        Also find the second derivatives at the result.
    **args
        Further arguments of `fn` and `gr`, by name.

    Returns
    -------
    OptimResult

    Examples
    --------
    >>> fit = optim([0, 0], lambda x, to: ((x - to) ** 2).sum(), method="BFGS", to=[1, 2])
    >>> fit.par.round(6).tolist(), fit.convergence
    ([1.0, 2.0], 0)
    """
    if not isinstance(single(method), str):  # R hands a fourth argument on to fn
        raise TypeError(f"method must be a string; got {method!r:.80}. Pass fn's arguments by name")
    method = choice(method, "method", METHODS, partial=True)
    hessian = flag(hessian, "hessian")
    if method == "Brent" and np.size(par) == 1:  # type: ignore[arg-type]
        par = 0.0  # Brent ignores the start, and R scripts often give NA
    problem = OptimProblem(par, fn, gr, args)
    n = len(problem.start)
    lower, upper = problem.per_parameter(lower, "lower"), problem.per_parameter(upper, "upper")
    if method not in ("L-BFGS-B", "Brent") and (lower.max() > -math.inf or upper.min() < math.inf):
        warnings.warn(f"{method} takes no bounds, so L-BFGS-B is used, as in R", stacklevel=2)
        method = "L-BFGS-B"
    controls = read_controls(control, method, n)
    scaled = _ScaledProblem(problem, controls)
    with problem:
        solution = _run(method, scaled, controls, lower, upper)
    found = solution.x if method == "Brent" else solution.x * scaled.parscale
    return OptimResult(
        par=problem.as_given(found),
        value=solution.value * controls.fnscale,
        counts=solution.counts,
        convergence=solution.convergence,
        message=solution.message,
        hessian=scaled.hessian(found) if hessian else None,
    )


def optimHess(
    par: Start,
    fn: Function,
    gr: Function | None = None,
    *,
    control: Mapping[str, ArrayLike] | None = None,
    **args: object,
) -> Hessian:
    """The Hessian of ``fn(par, **args)``, from differences of its gradient, as in R.

    Parameters
    ----------
    par, fn, gr, **args
        As for `optim`.
    control : dict, optional
        Of `optim`'s controls, it reads ``fnscale``, ``parscale`` and ``ndeps``.

    Returns
    -------
    ndarray or DataFrame
        A DataFrame if `par` has names.

    Examples
    --------
    >>> optimHess([1, 1], lambda x: x[0] ** 2 * x[1] ** 2).round(6).tolist()
    [[2.0, 4.0], [4.0, 2.0]]
    """
    problem = OptimProblem(par, fn, gr, args)
    controls = read_controls(control, "BFGS", len(problem.start))
    return _ScaledProblem(problem, controls).hessian(problem.start)


class _ScaledProblem:
    """What the methods minimise: fn / fnscale, as a function of x = par / parscale."""

    def __init__(self, problem: OptimProblem, controls: Controls) -> None:
        self.problem = problem
        self.controls = controls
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

    def hessian(self, par: Array) -> Hessian:
        p = self.parscale
        steps = self._each("ndeps", self.controls.ndeps, 1e-3)
        matrix = differences.hessian(self.gradient(), par / p, steps / p, p, self.fnscale)
        if self.problem.names is None:
            return matrix
        return pd.DataFrame(matrix, self.problem.names, self.problem.names)


def _run(
    method: str, scaled: _ScaledProblem, c: Controls, lower: Array, upper: Array
) -> MethodResult:
    value = scaled.value
    x = scaled.start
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
    return MethodResult(np.array([at]), scaled.problem.value(np.array([at])), Counts(None, None), 0)
