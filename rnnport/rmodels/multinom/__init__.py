"""R's ``multinom``: multinomial logistic regression, as an nnet with no hidden layer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag
from rnnport.frames import TableLike
from rnnport.r.factors import as_factor
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.text import number_text
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.nnet.fitting import Examples, start, train
from rnnport.rmodels.nnet.wiring import Mode, Wiring
from rnnport.rmodels.printing import call_text
from rnnport.rmodels.training_data import indicators, weighted_frame

__all__ = ["MultinomFit", "multinom"]

RANK_TOLERANCE = 1e-7  # that of R's qr


def multinom(
    formula: str,
    data: TableLike,
    weights: str | ArrayLike | None = None,
    subset: ArrayLike | None = None,
    na_action: str = "na.omit",
    contrasts: Mapping[str, Contrasts] | None = None,
    Hess: bool = False,
    summ: int = 0,
    censored: bool = False,
    model: bool = False,
    *,
    Wts: ArrayLike | None = None,
    decay: ArrayLike = 0,
    maxit: int = 100,
    trace: bool = True,
    MaxNWts: float = 1000,
    abstol: float = 1e-4,
    reltol: float = 1e-8,
) -> MultinomFit:
    """Fit a multinomial logistic regression, and reach R's coefficients. It draws no random number.

    Parameters
    ----------
    formula : str
        The response is a column of classes of any type, or counts such as ``cbind(yes, no)``.
    data : table
        The columns that the formula names.
    weights : array or str, optional
        A weight for each row, or a column's name.
    subset : array, optional
        The rows to fit: positions from 1, negative ones to leave out, or a mask.
    na_action : {"na.omit", "na.fail"}
        Drop incomplete rows, or refuse them.
    contrasts : dict, optional
        How to code each factor, such as ``{"race": "contr.sum"}``.
    Hess : bool
        Keep Fisher's information, as `Hessian`. Standard errors do not need it.
    summ : int
        Only 0 is implemented. R's other values merge equal rows.
    censored : bool
        The 1s in a row of the response matrix mark the classes that it may belong to.
    model : bool
        It has no effect. R keeps the model frame.
    Wts : array, optional
        The starting weights, in the order of `wts`. By default they are 0.
    decay : float or array
        Add `decay` times each squared coefficient to the loss, intercepts included.
    maxit : int
        The limit on iterations of BFGS.
    trace : bool
        Print R's lines of progress.
    MaxNWts : int
        The most weights allowed.
    abstol : float
        Stop when the loss falls below this.
    reltol : float
        Stop when a step lowers the loss by less than this fraction.

    Returns
    -------
    MultinomFit

    Examples
    --------
    >>> from rnnport import r
    >>> round(multinom("Species ~ .", r.data("iris"), trace=False).AIC, 3)
    31.9
    """
    Hess, censored = flag(Hess, "Hess"), flag(censored, "censored")
    flag(model, "model")
    if summ != 0:
        raise NotImplementedError("multinom does not implement summ, which only merges equal rows")
    frame, cases = weighted_frame(formula, data, weights, subset, na_action, contrasts)
    y, lev = _targets(frame.response, MaxNWts)
    if isinstance(frame.response, pd.DataFrame) and y.shape[1] > 1 and not censored:
        totals = _totals(y, frame.response.index)
        y = y / totals[:, None]
        cases = totals if cases is None else cases * totals
    x = frame.x
    if frame.offset is not None:
        if frame.offset.shape[1] != y.shape[1]:
            raise ValueError(
                f"the offset must have {y.shape[1]} columns; got {frame.offset.shape[1]}"
            )
        x = np.hstack([x, frame.offset])

    fit = fit_multinom(
        Examples.of(x, y, cases, frame),
        lev,
        censored=censored,
        Wts=Wts,
        decay=decay,
        maxit=maxit,
        trace=trace,
        MaxNWts=MaxNWts,
        abstol=abstol,
        reltol=reltol,
    )
    shown = number_text(fit.decay) if isinstance(fit.decay, float) and fit.decay else None
    fit.call = call_text("multinom", formula=formula, decay=shown)
    if Hess:
        fit.Hessian = fit.information
    return fit


def fit_multinom(
    examples: Examples,
    lev: list[str],
    *,
    censored: bool = False,
    Wts: ArrayLike | None = None,
    decay: ArrayLike = 0,
    maxit: int = 100,
    trace: bool = True,
    MaxNWts: float = 1000,
    abstol: float = 1e-4,
    reltol: float = 1e-8,
) -> MultinomFit:
    """`multinom`, once the rows are encoded. The inputs are the model matrix, then any offsets."""
    design = examples.frame.x if examples.frame else examples.x
    n_inputs, n_outputs = examples.x.shape[1], examples.y.shape[1]
    mode: Mode = "entropy"
    if n_outputs > 1:
        mode = "censored" if censored else "softmax"
    wiring = Wiring((n_inputs, 0, n_outputs), True, mode)

    # The intercept is an input, so no bias is fitted. Of several outputs the first is the baseline.
    first_fitted = 1 if n_outputs > 1 else 0
    mask = np.zeros((n_outputs, 1 + n_inputs), bool)
    mask[first_fitted:, 1 : 1 + design.shape[1]] = True
    wts = start(wiring, Wts, 0, MaxNWts)
    if n_inputs > design.shape[1]:  # each offset goes to its own output, with the weight 1
        wts.reshape(n_outputs, -1)[:, -n_outputs:] = np.eye(n_outputs)

    fit = MultinomFit(
        wiring=wiring,
        wts=wts,
        lev=lev,
        output_names=lev if n_outputs > 1 else None,
        rank=_rank(design),
        weights=examples.cases,
        x=design,
    )
    train(fit, examples, mask.ravel(), decay, maxit, trace, abstol, reltol)
    return fit


def _totals(counts: Array, index: pd.Index) -> Array:
    totals = counts.sum(axis=1, dtype=np.longdouble).astype(float)  # as R's rowSums
    invalid = (totals == 0) | (counts < 0).any(axis=1)
    if invalid.any():
        row = index[invalid.argmax()]
        raise ValueError(f"the counts in row {row} of the data are all 0, or one is negative")
    return totals


def _targets(response: pd.Series | pd.DataFrame, MaxNWts: float) -> tuple[Array, list[str]]:
    """One column for two classes, and otherwise one for each class; and the classes."""
    if response.ndim == 2 and response.shape[1] > 1:
        return response.to_numpy(), [name or str(k + 1) for k, name in enumerate(response.columns)]
    y, lev = indicators(as_factor(response), MaxNWts)
    if len(lev) < 2:
        raise ValueError(f"multinom needs two or more classes; every row is {lev[0]!r}")
    return (y[:, 1:] if len(lev) == 2 else y), lev


def _rank(x: Array) -> int:
    """How many columns keep a part of their length once those before them are projected out."""
    columns = np.transpose(np.linalg.qr(x, "r"))
    least = RANK_TOLERANCE * np.linalg.norm(columns, axis=1)
    if len(x) >= len(columns) and (np.abs(columns.diagonal()) > least).all():
        return len(columns)
    rank = 0
    for k, column in enumerate(columns):
        length = np.linalg.norm(column)
        if length > least[k]:
            columns[k + 1 :] -= np.outer(columns[k + 1 :] @ column / length**2, column)
            rank += 1
    return rank
