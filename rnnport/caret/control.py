"""``trainControl``: how ``train`` resamples, summarises and selects."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport import checks
from rnnport.arrays import Array
from rnnport.caret.preprocessing import PreprocessingOptions
from rnnport.caret.resampling import (
    LeaveOneOut,
    RowSets,
    createMultiFolds,
    createResample,
)
from rnnport.caret.summaries import defaultSummary
from rnnport.checks import choice, flag, whole_number
from rnnport.r.random import Stream
from rnnport.r.splitters import createDataPartition, createFolds

SCHEMES = ("boot", "cv", "repeatedcv", "LOOCV", "LGOCV", "none")

type SummaryFunction = Callable[
    [pd.DataFrame, list[str] | None, str], pd.Series | Mapping[str, float]
]
type SelectionFunction = Callable[..., int]


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainControl:
    """What `trainControl` returns: its arguments, checked, as attributes of the same names.

    In the `control` of a result of `train`, `index`, `indexOut` and `seeds` are filled in.

    Examples
    --------
    >>> trainControl("cv").number
    10
    """

    method: str
    number: int
    repeats: int | None
    p: float
    search: str
    verboseIter: bool
    returnData: bool
    returnResamp: str
    savePredictions: str
    classProbs: bool
    summaryFunction: SummaryFunction
    selectionFunction: str | SelectionFunction
    preProcOptions: PreprocessingOptions
    sampling: str | None
    index: RowSets | Callable[[], RowSets] | None
    indexOut: RowSets | None
    indexFinal: ArrayLike | None
    predictionBounds: Sequence[bool | float | None]
    seeds: Sequence[ArrayLike] | None
    allowParallel: bool


def trainControl(
    method: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    p: float = 0.75,
    search: str = "grid",
    initialWindow: None = None,
    horizon: int = 1,
    fixedWindow: bool = True,
    skip: int = 0,
    verboseIter: bool = False,
    returnData: bool = True,
    returnResamp: str = "final",
    savePredictions: bool | str = False,
    classProbs: bool = False,
    summaryFunction: SummaryFunction = defaultSummary,
    selectionFunction: str | SelectionFunction = "best",
    preProcOptions: Mapping[str, object] | None = None,
    sampling: str | None = None,
    index: RowSets | Callable[[], RowSets] | None = None,
    indexOut: RowSets | None = None,
    indexFinal: ArrayLike | None = None,
    timingSamps: int = 0,
    predictionBounds: Sequence[bool | float | None] = (False, False),
    seeds: Sequence[ArrayLike] | None = None,
    adaptive: None = None,
    trim: bool = False,
    allowParallel: bool = True,
) -> TrainControl:
    """Say how `train` is to resample, summarise and select.

    Parameters
    ----------
    method : {"boot", "cv", "repeatedcv", "LOOCV", "LGOCV", "none"}
        The bootstrap, k-fold cross-validation once or repeated, leaving out one row at a time,
        repeated random splits, or one fit without resampling.
    number : int, optional
        The number of folds (10), or of samples or splits (25).
    repeats : int, optional
        How often "repeatedcv" is repeated (1).
    p : float
        The share of the rows that "LGOCV" trains on.
    search : {"grid", "random"}
        How `train` makes its grid if it is given none.
    initialWindow, horizon, fixedWindow, skip, adaptive
        They belong to R's time slices and adaptive resampling, which are refused.
    verboseIter : bool
        Print a line before and after each fit.
    returnData : bool
        Keep the training rows in the result.
    returnResamp : {"final", "all", "none"}
        Keep each resample's metrics for the winning row of the grid, for all rows or for none.
    savePredictions : bool or {"final", "all", "none"}
        The same, for the held-out predictions.
    classProbs : bool
        Predict each class's probability too. The levels must then be valid R names.
    summaryFunction : callable
        ``f(data, lev, model)`` gives a Series or dict of metrics. `data` is a DataFrame with
        pred, obs, any weights, any probabilities and rowIndex. `lev` is the list of classes or
        None, and `model` the method's name. It runs in the calling process, in R's order.
    selectionFunction : {"best", "oneSE", "tolerance"} or callable
        ``f(x, metric, maximize)`` gives the winner's position, from 1, in the results `x`, which
        are sorted with the simplest model first.
    preProcOptions : dict, optional
        Other arguments for `preProcess`, such as ``{"thresh": 0.8}``.
    sampling : {"down", "up"}, optional
        Balance the classes of the training rows in each fit, before preprocessing.
    index : list or dict of vectors, optional
        Each resample's training rows, as positions from 1. If R's code makes them inside the
        call of ``train``, R draws them late; pass ``lambda: createFolds(...)`` to do the same.
    indexOut : list or dict of vectors, optional
        Each resample's held-out rows. By default, all the others.
    indexFinal : vector, optional
        The rows of the final fit. By default, all.
    timingSamps, trim
        Must keep their defaults.
    predictionBounds : pair
        Clip numeric predictions below and above: by a number, by True for the outcome's range
        widened by 5%, or by None or False for no limit. As in R, resampling ignores them.
    seeds : list, optional
        For each resample a vector with a seed for each row of the grid, and then one seed for
        the final fit. By default they are drawn.
    allowParallel : bool
        Use several workers where that saves time. The results are the same.

    Returns
    -------
    TrainControl

    Examples
    --------
    >>> control = trainControl("repeatedcv", number=5, repeats=3)
    >>> control.number * control.repeats
    15
    """
    unsupported = {
        "initialWindow": initialWindow is not None,
        "horizon": horizon != 1,
        "fixedWindow": not fixedWindow,
        "skip": skip != 0,
        "timingSamps": timingSamps != 0,
        "adaptive": adaptive is not None,
        "trim": flag(trim, "trim"),
    }
    for name in filter(unsupported.get, unsupported):
        raise NotImplementedError(f"trainControl does not implement {name}; leave it out")
    scheme = _scheme(method)
    if number is None:
        number = 10 if "cv" in method else 25  # so that, as in R, "CV" gets 25
    if repeats is not None and scheme != "repeatedcv":
        warnings.warn(f"repeats has no meaning for the method {method!r}", stacklevel=2)
    if not 0 < checks.number(p, "p") < 1:
        raise ValueError(f"p must lie between 0 and 1; got {p!r}")
    if isinstance(savePredictions, bool):
        savePredictions = "all" if savePredictions else "none"
    if not callable(summaryFunction):
        raise TypeError(f"summaryFunction must be a function; got {summaryFunction!r:.60}")
    if not callable(selectionFunction):
        choice(selectionFunction, "selectionFunction", ("best", "oneSE", "tolerance"))
    if not np.iterable(predictionBounds) or len(predictionBounds) != 2:
        raise ValueError(f"predictionBounds must be a pair; got {predictionBounds!r:.60}")
    amounts = ("final", "all", "none")
    return TrainControl(
        method=scheme,
        number=whole_number(number, "number", 2 if scheme in ("cv", "repeatedcv") else 1),
        repeats=whole_number(1 if repeats is None else repeats, "repeats")
        if scheme == "repeatedcv"
        else None,
        p=checks.number(p, "p"),
        search=choice(search, "search", ("grid", "random")),
        verboseIter=flag(verboseIter, "verboseIter"),
        returnData=flag(returnData, "returnData"),
        returnResamp=choice(returnResamp, "returnResamp", amounts),
        savePredictions=choice(savePredictions, "savePredictions", amounts),
        classProbs=flag(classProbs, "classProbs"),
        summaryFunction=summaryFunction,
        selectionFunction=selectionFunction,
        preProcOptions=_preprocessing_options(preProcOptions or {}),
        sampling=None if sampling is None else choice(sampling, "sampling", ("down", "up")),
        index=index,
        indexOut=indexOut,
        indexFinal=indexFinal,
        predictionBounds=tuple(predictionBounds),
        seeds=seeds,
        allowParallel=flag(allowParallel, "allowParallel"),
    )


def _scheme(method: str) -> str:
    """R ignores the case of these names, but for LOOCV."""
    spellings = {name.lower(): name for name in SCHEMES if name not in ("LOOCV", "none")}
    return choice(spellings.get(str(method).lower(), method), "method", SCHEMES)


def _preprocessing_options(given: Mapping[str, object]) -> PreprocessingOptions:
    """The names are checked here, and the values when the steps are known."""
    allowed = list(PreprocessingOptions.__annotations__)
    # ICAcomp is among R's defaults, which scripts often write out.
    options = {name: value for name, value in given.items() if name != "ICAcomp"}
    for name in options:
        choice(name, "an item of preProcOptions", allowed)
    return cast(PreprocessingOptions, options)


def training_rows(control: TrainControl, y: ArrayLike, rng: Stream) -> Mapping[str, Array]:
    """The positions, from 1, that each resample of the scheme trains on."""
    index: Mapping[str, Array] | Array
    match control.method:
        case "boot":
            index = createResample(y, control.number, rng=rng)
        case "cv":
            index = createFolds(y, control.number, returnTrain=True, rng=rng)
        case "repeatedcv":
            index = createMultiFolds(y, control.number, control.repeats or 1, rng=rng)
        case "LGOCV":
            index = createDataPartition(y, control.number, control.p, rng=rng)
        case _:
            index = LeaveOneOut(np.size(y))
    assert isinstance(index, Mapping)
    return index


def prediction_bounds(given: Sequence[object], y_limits: Sequence[float]) -> tuple[float, float]:
    """The interval to which numeric predictions are clipped."""
    bounds = [-math.inf, math.inf]
    for end, bound in enumerate(given):
        if isinstance(bound, bool | np.bool_):
            bound = y_limits[end] if bound else None
        if not pd.isna(bound):
            bounds[end] = checks.real(bound, "predictionBounds")
    return bounds[0], bounds[1]
