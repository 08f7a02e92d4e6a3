"""The steps of a fit that nnet and multinom share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import count, matrix, real, require_finite
from rnnport.r.formula import ModelFrame
from rnnport.r.random import runif
from rnnport.rmodels.arguments import column_names, vector
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.nnet.wiring import Wiring
lazy from rnnport.rmodels.nnet.objective import Objective


@dataclass(frozen=True)
class Examples:
    x: Array
    y: Array
    cases: Array  # a weight for each row
    index: pd.Index | None
    frame: ModelFrame | None

    @classmethod
    def of(
        cls, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None, frame: ModelFrame | None
    ) -> Examples:
        inputs, targets = matrix(x, "x"), matrix(y, "y")
        if len(inputs) != len(targets):
            raise ValueError(f"x has {len(inputs)} rows, but y has {len(targets)}")
        if not targets.size:
            raise ValueError("there is nothing to fit: y has no rows or no columns")
        labelled = frame.response if frame else x
        index = labelled.index if isinstance(labelled, pd.DataFrame | pd.Series) else None
        if not np.isfinite(inputs).all():
            if frame and index is not None:
                for row, column in np.argwhere(~np.isfinite(frame.x)):
                    name = frame.encoding.columns[column]
                    raise ValueError(f"{name} is not finite in row {index[row]} of the data")
            require_finite(inputs, "x", column_names(x))
        require_finite(targets, "the response" if frame else "y", column_names(y))
        cases = np.ones(len(inputs))
        if weights is not None:
            cases = vector(weights, len(inputs), "weights", "row")
            if (cases < 0).any():
                raise ValueError(f"weights must not be negative; got {cases.min()}")
        return cls(inputs, targets, cases, index, frame)


def start(wiring: Wiring, Wts: ArrayLike | None, rang: float, MaxNWts: float) -> Array:
    n = wiring.n_weights
    if wiring.softmax and wiring.n[2] < 2:
        raise ValueError("softmax needs two or more classes, each with a column of y")
    if n > real(MaxNWts, "MaxNWts"):
        raise ValueError(f"too many ({n}) weights; as in R, pass MaxNWts={n} to allow them")
    if Wts is not None:
        return vector(Wts, n, "Wts", "weight")
    return runif(n, -rang, rang) if rang > 0 else np.zeros(n)


def train(
    fit: NnetFit,
    examples: Examples,
    mask: ArrayLike | None,
    decay: ArrayLike,
    maxit: int,
    trace: bool,
    abstol: float,
    reltol: float,
) -> None:
    """Move the fit's weights from their start, and fill in the fields that training decides."""

    n = len(fit.wts)
    free = np.ones(n, bool) if mask is None else vector(mask, n, "mask", "weight") != 0
    shared = np.size(decay) == 1
    decays = vector(np.full(n, decay) if shared else decay, n, "decay", "weight")
    limits = count(maxit, "maxit"), real(reltol, "reltol"), real(abstol, "abstol")
    if trace:
        print(f"# weights:  {n}" + ("" if free.all() else f" ({free.sum()} variable)"))
    objective = Objective(fit.wiring, examples.x, examples.y, examples.cases, decays, fit.wts, free)
    fit.value, fit.convergence = objective.minimise(*limits, trace)
    fit.wts, fit.decay = objective.wts, float(decays[0]) if shared else decays
    outputs = objective.outputs()
    fit.fitted_values = pd.DataFrame(outputs, examples.index, fit.output_names, copy=False)
    fit.residuals = pd.DataFrame(examples.y - outputs, *fit.fitted_values.axes, copy=False)
    if frame := examples.frame:
        fit.encoding, fit.formula, fit.omitted = frame.encoding, frame.formula, frame.omitted
        fit.response_label, fit.response_class = frame.response_label, frame.response_class
