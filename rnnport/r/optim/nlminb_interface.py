"""R's ``nlminb``: its arguments and controls."""

import math
import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from rnnport.r.optim.controls import control_items, control_number
from rnnport.r.optim.dogleg import DoglegSearch, NlminbResult
from rnnport.r.optim.problem import EPS, Function, OptimProblem, Start

TINY = 2.0**-1022

# name: (default, least, most)
CONTROLS = {
    "iter.max": (150, 0, math.inf),
    "eval.max": (200, 0, math.inf),
    "rel.tol": (1e-10, EPS, 0.1),
    "sing.tol": (1e-10, 0, 1),
    "x.tol": (2**-26, 0, 1),
    "xf.tol": (100 * EPS, 0, 1),
    "abs.tol": (0, 0, math.inf),
    "step.min": (1, TINY, math.inf),
    "step.max": (1, TINY, math.inf),
    "diff.g": (1000 * EPS, EPS, 1),
    "scale.init": (-1, -10, math.inf),  # if positive, it replaces scale
    "trace": (0, 0, math.inf),
}


def nlminb(
    start: Start,
    objective: Function,
    gradient: Function | None = None,
    control: Mapping[str, ArrayLike] | None = None,
    *,
    hessian: None = None,
    scale: ArrayLike = 1,
    lower: ArrayLike = -math.inf,
    upper: ArrayLike = math.inf,
    **args: object,
) -> NlminbResult:
    """R's ``nlminb``, without bounds: minimise ``objective(par, **args)`` by R's steps.

    Parameters
    ----------
    start : number, vector, dict or Series
        The first parameters. The functions get them as `optim`'s do.
    objective : callable
        Returns one number.
    gradient : callable, optional
        Returns the gradient, by position. By default it comes from differences.
    control : dict, optional
        R's controls, whose first letters are enough.

        - ``iter.max``: the limit on steps, 150. As in R, ``maxit`` and ``maxiter`` mean this.
        - ``eval.max``: the limit on calls of the objective, 200.
        - ``rel.tol``: stop when the objective can fall by only this share, 1e-10.
        - ``abs.tol``: stop when the objective is this near to 0, by default 0.
        - ``x.tol``: a relative step below this means convergence, 1.49e-8.
        - ``xf.tol``: a poor relative step below this means false convergence, 2.2e-14.
        - ``step.min``: despite its name, the longest first step, 1.
        - ``sing.tol``, ``step.max``: stop with singular convergence when a step of length
          ``step.max`` (1) promises a fall of only the share ``sing.tol`` (1e-10).
        - ``diff.g``: the objective's relative error, which sizes the differences, 2.2e-13.
        - ``scale.init``: if positive, it replaces `scale`.
        - ``trace``: print the objective and the parameters every so many iterations.
    hessian, lower, upper
        Not implemented: in R they select other algorithms.
    scale : number or vector
        Each parameter's weight in the length of a step.
    **args
        Further arguments of `objective` and `gradient`, by name.

    Returns
    -------
    NlminbResult

    Examples
    --------
    >>> fit = nlminb([0, 0], lambda x: ((x - 3) ** 2).sum() + 1)
    >>> fit.par.round(6).tolist(), fit.convergence
    ([3.0, 3.0], 0)
    """
    if hessian is not None or callable(control):  # R's fourth argument is the Hessian
        raise NotImplementedError("nlminb does not implement hessian; pass the gradient alone")
    for name, value in args.items():
        if gradient is None and "gradient".startswith(name) and callable(value):
            raise TypeError(f"R reads {name}= as gradient=; write the name in full")
    problem = OptimProblem(start, objective, gradient, args, "start")
    lower, upper = problem.per_parameter(lower, "lower"), problem.per_parameter(upper, "upper")
    if lower.max() > -math.inf or upper.min() < math.inf:
        raise NotImplementedError(
            "nlminb does not implement bounds; use r.optim with method='L-BFGS-B', "
            "which takes other steps than R's nlminb"
        )
    settings = _read_control(control)
    scales = problem.per_parameter(scale, "scale")
    if settings["scale.init"] >= 0:
        scales[:] = settings["scale.init"]
    if not (np.isfinite(scales) & (scales > 0)).all():
        raise ValueError(f"scale must hold positive numbers; got {scales}")
    with problem:
        return DoglegSearch(problem, scales, settings).run()


def _read_control(control: Mapping[str, ArrayLike] | None) -> dict[str, float]:
    """As in R, a name may be cut short, and maxiter (so maxit too) means iter.max."""
    settings = {name: float(default) for name, (default, _, _) in CONTROLS.items()}
    for given, value in control_items(control):
        names = [
            name for name in (*CONTROLS, "maxiter") if name.startswith(given.replace("_", "."))
        ]
        if len(names) != 1:
            warnings.warn(f"the unknown control {given!r} is ignored, as in R", stacklevel=3)
            continue
        name = names[0].replace("maxiter", "iter.max")
        settings[name] = control_number(given, value)
        _, least, most = CONTROLS[name]
        if not least <= settings[name] <= most:
            raise ValueError(f"control {name!r} must be from {least:g} to {most:g}; got {value!r}")
    return settings
