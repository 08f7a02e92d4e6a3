"""The steps of a fit that nnet and multinom share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import count, flag, matrix, real, require_finite
from rnnport.r.formula import ModelFrame
from rnnport.r.random import SHARED, Stream
from rnnport.r.random.stream import require_stream
from rnnport.rmodels.new_data import column_names, labelled, row_index
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.nnet.wiring import Wiring
from rnnport.rmodels.training_data import one_for_each
lazy from rnnport.rmodels.nnet.objective import NnetObjective


@dataclass(frozen=True)
class Examples:
    """The training rows, checked."""

    x: Array
    y: Array
    cases: Array  # a weight for each row
    index: pd.Index | None
    frame: ModelFrame | None  # None for a fit to matrices

    @classmethod
    def of(
        cls, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None, frame: ModelFrame | None
    ) -> Self:
        inputs, targets = matrix(x, "x"), matrix(y, "y")
        if len(inputs) != len(targets):
            raise ValueError(f"x has {len(inputs)} rows, but y has {len(targets)}")
        if not targets.size:
            raise ValueError("there is nothing to fit: y has no rows or no columns")
        index = row_index(frame.response if frame else x)
        if frame and index is not None and not np.isfinite(frame.x).all():
            row, column = np.argwhere(~np.isfinite(frame.x))[0]
            name = frame.encoding.columns[column]
            raise ValueError(f"{name} is not finite in row {index[row]} of the data")
        require_finite(inputs, "x", column_names(x))
        require_finite(targets, "the response" if frame else "y", column_names(y))
        cases = np.ones(len(inputs))
        if weights is not None:
            cases = one_for_each(weights, "weights", len(inputs), "row")
            if (cases < 0).any():
                raise ValueError(f"weights must not be negative; got {cases.min()}")
        return cls(inputs, targets, cases, index, frame)


def start(
    wiring: Wiring, Wts: ArrayLike | None, rang: float, MaxNWts: float, rng: Stream = SHARED
) -> Array:
    """The first weights. This is a fit's only use of random numbers."""
    require_stream(rng)
    n = wiring.n_weights
    if wiring.softmax and wiring.n[2] < 2:
        raise ValueError("softmax needs two or more classes, each with a column of y")
    if n > real(MaxNWts, "MaxNWts"):
        raise ValueError(f"too many ({n}) weights; as in R, pass MaxNWts={n} to allow them")
    if Wts is not None:
        return one_for_each(Wts, "Wts", n, "weight")
    return rng.runif(n, -rang, rang) if rang > 0 else np.zeros(n)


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
    free = np.ones(n, bool) if mask is None else one_for_each(mask, "mask", n, "weight") != 0
    is_one_decay = np.size(decay) == 1
    decays = one_for_each(np.full(n, decay) if is_one_decay else decay, "decay", n, "weight")
    maxit = count(maxit, "maxit")
    reltol, abstol = real(reltol, "reltol"), real(abstol, "abstol")
    trace = flag(trace, "trace")
    if trace:
        print(f"# weights:  {n}" + ("" if free.all() else f" ({free.sum()} variable)"))

    objective = NnetObjective(
        fit.wiring, examples.x, examples.y, examples.cases, decays, fit.wts, free
    )
    fit.value, fit.convergence = objective.minimise(maxit, reltol, abstol, trace)
    fit.wts = objective.wts
    fit.decay = float(decays[0]) if is_one_decay else decays
    outputs = objective.outputs()
    fit.fitted_values = labelled(outputs, examples.index, fit.output_names)
    fit.residuals = labelled(examples.y - outputs, examples.index, fit.output_names)
    if examples.frame:
        fit.encoding = examples.frame.encoding
        fit.formula = examples.frame.formula
        fit.omitted = examples.frame.omitted
        fit.response_label = examples.frame.response_label
        fit.response_class = examples.frame.response_class
