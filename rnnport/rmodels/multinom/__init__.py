"""R's ``multinom``: multinomial logistic regression, as an nnet with no hidden layer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.r.factors import as_factor
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.text import number_text
from rnnport.rmodels import arguments
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.nnet.fitting import Examples, start, train
from rnnport.rmodels.nnet.wiring import Mode, Wiring
from rnnport.rmodels.printing import call_text

__all__ = ["MultinomFit", "multinom"]

RANK_TOLERANCE = 1e-7  # that of R's qr


def multinom(
    formula: str,
    data: pd.DataFrame,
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
    """Fit classes, or a matrix of counts, by R's steps. No random number is drawn.

    >>> from rnnport import r
    >>> round(multinom("Species ~ .", r.data("iris"), trace=False).AIC, 3)
    31.9
    """
    arguments.require_switches(Hess=Hess, censored=censored, model=model, trace=trace)
    if summ != 0:
        raise NotImplementedError("multinom does not implement summ, which only merges equal rows")
    frame, cases = arguments.weighted_frame(formula, data, weights, subset, na_action, contrasts)
    y, lev = _targets(frame.response, MaxNWts)
    mode: Mode = "entropy" if y.shape[1] == 1 else "censored" if censored else "softmax"
    if mode == "softmax" and isinstance(frame.response, pd.DataFrame):
        totals = y.sum(1, dtype=np.longdouble).astype(float)  # as R's rowSums
        for row in frame.response.index[(totals == 0) | (y < 0).any(1)][:1]:
            raise ValueError(f"the counts in row {row} of the data are all 0, or one is negative")
        y, cases = y / totals[:, None], totals if cases is None else cases * totals

    (n_columns, q), offset = (frame.x.shape[1], y.shape[1]), frame.offset
    if offset is not None and offset.shape[1] != q:
        raise ValueError(f"the offset must have {q} columns; got {offset.shape[1]}")
    x = frame.x if offset is None else np.hstack([frame.x, offset])
    examples = Examples.of(x, y, cases, frame)
    wiring = Wiring((x.shape[1], 0, q), True, mode)
    # The intercept is an input, so no bias is fitted. Of several outputs the first is the baseline.
    mask = np.zeros((q, 1 + x.shape[1]), bool)
    mask[q > 1 :, 1 : 1 + n_columns] = True
    wts = start(wiring, Wts, 0, MaxNWts)
    if offset is not None:
        wts.reshape(q, -1)[:, -q:] = np.eye(q)

    fit = MultinomFit(
        wiring=wiring,
        wts=wts,
        lev=lev,
        output_names=lev if q > 1 else None,
        rank=_rank(frame.x),
        weights=examples.cases,
        x=frame.x,
    )
    train(fit, examples, mask.ravel(), decay, maxit, trace, abstol, reltol)
    shown = number_text(fit.decay) if isinstance(fit.decay, float) and fit.decay else None
    fit.call = call_text("multinom", formula=formula, decay=shown)
    if Hess:
        fit.Hessian = fit.information
    return fit


def _targets(response: pd.Series | pd.DataFrame, MaxNWts: float) -> tuple[Array, list[str]]:
    """One column for two classes, and otherwise one for each class; and the classes."""
    if response.ndim == 2 and response.shape[1] > 1:
        return response.to_numpy(), [name or str(k + 1) for k, name in enumerate(response.columns)]
    y, lev = arguments.indicators(as_factor(response), MaxNWts)
    if len(lev) < 2:
        raise ValueError(f"multinom needs two or more classes; every row is {lev[0]!r}")
    return y[:, 1:] if len(lev) == 2 else y, lev


def _rank(x: Array) -> int:
    """How many columns keep a part of their length once those before them are projected out."""
    columns = np.transpose(np.linalg.qr(x, "r"))
    least = RANK_TOLERANCE * np.linalg.norm(columns, axis=1)
    if len(x) >= len(columns) and (np.abs(columns.diagonal()) > least).all():
        return len(columns)
    rank = 0
    for k, column in enumerate(columns):
        if (length := np.linalg.norm(column)) > least[k]:
            columns[k + 1 :] -= np.outer(columns[k + 1 :] @ column / length**2, column)
            rank += 1
    return rank
