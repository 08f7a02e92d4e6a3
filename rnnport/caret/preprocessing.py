"""``preProcess``: estimating each step from the training rows."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.caret.filters import correlated, nearZeroVar
from rnnport.caret.powers import box_cox_power, yeo_johnson_power
from rnnport.caret.preprocessor import (
    TRANSFORMATIONS,
    PreProcessor,
    preprocessed,
    step_of,
    transformed_columns,
)
from rnnport.checks import choice, flag, number, require_finite, vector, whole_number
from rnnport.frames import TableLike, as_frame
from rnnport.r.arithmetic import covariance, plain_mean, refined_mean
from rnnport.r.formula.measures import measures_of
from rnnport.r.formula.values import kind_of
from rnnport.r.matrices import scale
from rnnport.steps.columns import listed
from rnnport.steps.inputs import read_numbers, take_columns

FILTERS = ("zv", "nzv", "corr")
CONFLICTS = (
    ("range", "center"),
    ("range", "scale"),
    ("range", "BoxCox"),
    ("knnImpute", "medianImpute"),
)


def preProcess(
    x: TableLike,
    method: str | Sequence[str] = ("center", "scale"),
    thresh: float = 0.95,
    pcaComp: int | None = None,
    na_remove: bool = True,
    k: int = 5,
    knnSummary: None = None,
    outcome: ArrayLike | None = None,
    fudge: float = 0.2,
    numUnique: int = 3,
    verbose: bool = False,
    freqCut: float = 95 / 5,
    uniqueCut: float = 10,
    cutoff: float = 0.9,
    rangeBounds: ArrayLike = (0, 1),
) -> PreProcessor:
    """Learn from training rows how to filter, transform and fill their numeric columns.

    Parameters
    ----------
    x : table
        The training rows. Factors, text and logicals are left as they are.
    method : str or sequence of str
        The steps. Whatever order they are given in, they run in this one:

        - "zv", "nzv" and "corr" remove constant, nearly constant and correlated columns.
        - "BoxCox" (for positive columns) and "YeoJohnson" make columns more nearly normal.
        - "center" and "scale" standardise them, or "range" maps them onto `rangeBounds`.
        - "knnImpute" or "medianImpute" fills missing values.
        - "pca" replaces the columns by principal components.
        - "spatialSign" divides each row by its length.

        "knnImpute", "pca" and "spatialSign" add "center" and "scale", unless "range" is given.
    thresh : float
        The share of the variance that the components must capture. At least two are kept.
    pcaComp : int, optional
        The number of components, in place of `thresh`.
    na_remove : bool
        Must be True: missing values are always left out of the estimates.
    k : int
        The number of neighbours for "knnImpute".
    knnSummary : None
        Must be left out: the neighbours are summarised by their mean, as by default in R.
    outcome : vector, optional
        Not used by any of these steps.
    fudge : float
        A Box-Cox power so near to 0 takes the logarithm, and one so near to 1 does nothing.
    numUnique : int
        The fewest distinct values that a column needs for a Box-Cox or Yeo-Johnson power.
    verbose : bool
        Must be False.
    freqCut, uniqueCut : float
        The limits of "nzv", as in `nearZeroVar`.
    cutoff : float
        The absolute correlation above which "corr" removes one of two columns.
    rangeBounds : pair of float
        The ends of the interval for "range".

    Returns
    -------
    PreProcessor
        Its ``predict`` applies the steps to any rows.

    Examples
    --------
    >>> fitted = preProcess({"x": [2, None, 4, 10]}, ["range", "medianImpute"])
    >>> fitted.predict({"x": [None, 6]})["x"].tolist()
    [0.25, 0.5]
    """
    if not flag(na_remove, "na_remove") or flag(verbose, "verbose") or knnSummary is not None:
        raise NotImplementedError("na_remove, knnSummary and verbose can only have R's defaults")
    request = preprocessing_request(
        method,
        thresh=thresh,
        pcaComp=pcaComp,
        k=k,
        fudge=fudge,
        numUnique=numUnique,
        freqCut=freqCut,
        uniqueCut=uniqueCut,
        cutoff=cutoff,
        rangeBounds=rangeBounds,
    )
    frame = as_frame(x, "x").rename(columns=str)
    fitted, remarks = estimate(take_columns(frame, frame.columns.tolist()), request)
    fitted.measures = measures_of(frame, transformed_columns(fitted))
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    return fitted


@dataclass(frozen=True)
class PreprocessingRequest:
    """The arguments of `preProcess`, checked."""

    steps: list[str]
    thresh: float
    pcaComp: int | None
    k: int
    fudge: float
    numUnique: int
    freqCut: float
    uniqueCut: float
    cutoff: float
    rangeBounds: tuple[float, float]


class PreprocessingOptions(TypedDict, total=False):
    """What ``trainControl`` passes on to `preProcess`."""

    thresh: float
    pcaComp: int | None
    k: int
    fudge: float
    numUnique: int
    freqCut: float
    uniqueCut: float
    cutoff: float
    rangeBounds: ArrayLike


def preprocessing_request(
    method: str | Sequence[str],
    *,
    thresh: float = 0.95,
    pcaComp: int | None = None,
    k: int = 5,
    fudge: float = 0.2,
    numUnique: int = 3,
    freqCut: float = 95 / 5,
    uniqueCut: float = 10,
    cutoff: float = 0.9,
    rangeBounds: ArrayLike = (0, 1),
) -> PreprocessingRequest:
    if isinstance(method, dict | set) or not np.iterable(method):
        raise TypeError(f"the steps must be a list such as ['center', 'scale']; got {method!r:.60}")
    names = [method] if isinstance(method, str) else method
    steps = [choice(name, "a preProcess step", [*FILTERS, *TRANSFORMATIONS]) for name in names]
    for first, second in CONFLICTS:
        if first in steps and second in steps:
            raise ValueError(f"as in R, {first!r} cannot be combined with {second!r}")
    bounds = vector(rangeBounds, "rangeBounds").tolist()
    if len(bounds) != 2 or not -math.inf < bounds[0] < bounds[1] < math.inf:
        raise ValueError(f"rangeBounds must be a lower and a higher number; got {rangeBounds!r}")
    if number(thresh, "thresh") > 1:
        raise ValueError(f"thresh must be a share from 0 to 1; got {thresh!r}")
    return PreprocessingRequest(
        list(dict.fromkeys(steps)),
        number(thresh, "thresh"),
        None if pcaComp is None else whole_number(pcaComp, "pcaComp"),
        whole_number(k, "k"),
        number(fudge, "fudge"),
        whole_number(numUnique, "numUnique"),
        number(freqCut, "freqCut"),
        number(uniqueCut, "uniqueCut"),
        number(cutoff, "cutoff"),
        (bounds[0], bounds[1]),
    )


def estimate(frame: pd.DataFrame, request: PreprocessingRequest) -> tuple[PreProcessor, list[str]]:
    """The fitted steps, and what the user should be warned of."""
    if not len(frame):
        raise ValueError("x has no rows to learn from")
    ignored = [name for name, dtype in frame.dtypes.items() if not _is_numeric(frame, name, dtype)]
    numeric = [name for name in frame.columns.tolist() if name not in ignored]
    values = read_numbers(frame, numeric)
    require_finite(np.where(np.isnan(values), 0, values), "x", numeric)
    removed = _filtered_out(values, numeric, request)
    columns = [name for name in numeric if name not in removed]

    method, remarks = _assign_columns(request.steps, columns, ignored)
    is_complete = frame.drop(columns=removed).notna().to_numpy().all(axis=1)
    fitted = PreProcessor(
        method=method | ({"remove": removed} if removed else {}),
        dim=(int(is_complete.sum()), len(columns + ignored)),
        thresh=request.thresh,
        pcaComp=request.pcaComp,
        k=request.k,
        fudge=request.fudge,
        rangeBounds=request.rangeBounds,
    )

    current = take_columns(frame, columns)
    names = [name for name in TRANSFORMATIONS if name in method]
    for name in names:
        rows = current[is_complete] if name in ("knnImpute", "pca") else current
        remarks += _estimate_step(fitted, name, rows, request)
        if not fitted.method[name]:
            del fitted.method[name]
        elif name != names[-1] and name in ("BoxCox", "YeoJohnson", "center", "scale", "range"):
            step = step_of(fitted, name)
            current = preprocessed(current, [step] if step.columns else [])
    return fitted, remarks


def _assign_columns(
    steps: list[str], columns: list[str], ignored: list[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """The columns of each step, in the order in which R lists them, and any remarks."""
    method = {}
    remarks = []
    for name in filter(TRANSFORMATIONS.__contains__, steps):
        if len(columns) >= (2 if name in ("pca", "spatialSign") else 1):
            method[name] = columns
        else:
            remarks.append(f"x has too few numeric columns for {name!r}, so that step is left out")
    method["ignore"] = ignored
    if method.keys() & {"knnImpute", "pca", "spatialSign"} and "range" not in method:
        method |= {"center": columns, "scale": columns}
    return method, remarks


def _is_numeric(frame: pd.DataFrame, name: str, dtype: np.dtype) -> bool:
    return dtype.kind in "iuf" or (dtype == np.dtype(object) and kind_of(frame[name]) == "number")


def _filtered_out(values: Array, names: list[str], request: PreprocessingRequest) -> list[str]:
    if not names or set(FILTERS).isdisjoint(request.steps):
        return []
    frame = pd.DataFrame(values, columns=names)
    removed: list[str] = []
    if {"zv", "nzv"} & set(request.steps):
        metrics = nearZeroVar(frame, request.freqCut, request.uniqueCut, saveMetrics=True)
        assert isinstance(metrics, pd.DataFrame)
        for step, flagged in (("zv", metrics["zeroVar"]), ("nzv", metrics["nzv"])):
            if step in request.steps:
                removed += [name for name in frame.columns[flagged] if name not in removed]
    if "corr" in request.steps:
        rest = frame.drop(columns=removed)
        removed += rest.columns[correlated(rest.to_numpy(), request.cutoff)].tolist()
    return removed


def _estimate_step(
    fitted: PreProcessor, name: str, frame: pd.DataFrame, request: PreprocessingRequest
) -> list[str]:
    """Fill in one step's estimates, from the output of the steps before it. Gives any remarks."""
    match name:
        case "BoxCox":
            fitted.bc = _by_column(frame, lambda x: box_cox_power(x, request.numUnique)).dropna()
            fitted.method[name] = fitted.bc.index.tolist()
        case "YeoJohnson":
            powers = _by_column(frame, lambda x: yeo_johnson_power(x, request.numUnique))
            fitted.yj = powers.dropna()
            fitted.method[name] = fitted.yj.index.tolist()
        case "center":
            are_integers = all(dtype.kind in "iu" for dtype in frame.dtypes)
            fitted.mean = _by_column(frame, plain_mean if are_integers else refined_mean)
        case "scale":
            deviations = _by_column(frame, lambda x: math.sqrt(covariance(x, x)))
            varies = deviations.to_numpy() > 0
            fitted.std = pd.Series(np.where(varies, deviations, 1.0), frame.columns)
            return _remarks(frame.columns[~varies], "do not vary, so are not scaled")
        case "range":
            ranges = pd.DataFrame([frame.min(), frame.max()], dtype=float)
            varies = ranges.iloc[0] < ranges.iloc[1]
            fitted.ranges = ranges.loc[:, varies]
            fitted.method[name] = fitted.ranges.columns.tolist()
            return _remarks(frame.columns[~varies], "do not vary, so are not rescaled")
        case "knnImpute":
            fitted.data = frame
            if len(fitted.data) < request.k:
                raise ValueError(
                    f"knnImpute needs k={request.k} complete rows; x has {len(fitted.data)}"
                )
        case "medianImpute":
            medians = _by_column(frame, _median)
            fitted.median = medians.fillna(0.0)
            return _remarks(frame.columns[medians.isna()], "have no value, so are filled with 0")
        case "pca":
            fitted.rotation = _principal_components(frame, request)
    return []


def _by_column(frame: pd.DataFrame, statistic: Callable[[Array], float | None]) -> pd.Series:
    """The statistic of each column's values, without the missing ones."""
    columns = frame.to_numpy(float, na_value=np.nan).T
    return pd.Series([statistic(x[~np.isnan(x)]) for x in columns], frame.columns, dtype=float)


def _remarks(columns: pd.Index, what: str) -> list[str]:
    return [f"these columns {what}: {listed(columns.tolist())}"] if len(columns) else []


def _median(values: Array) -> float:
    n = len(values)
    return refined_mean(np.sort(values)[(n - 1) // 2 : n // 2 + 1])


def _principal_components(complete: pd.DataFrame, request: PreprocessingRequest) -> pd.DataFrame:
    if len(complete) < 2:
        raise ValueError(f"pca needs two or more complete rows; x has {len(complete)}")
    x = np.asarray(scale(complete.to_numpy(float)))
    constant = complete.columns[np.isnan(x).any(axis=0)].tolist()
    if constant:
        raise ValueError(f"pca cannot scale a constant column: {listed(constant)}; add 'zv'")
    # The signs are LAPACK's, and decide the fit. This is the routine that R's prcomp calls.
    _, singular_values, components = np.linalg.svd(x, full_matrices=False)
    shares = np.cumsum(singular_values**2) / np.sum(singular_values**2)
    count = request.pcaComp or max(2, 1 + int(shares.searchsorted(request.thresh)))
    kept = components[:count]
    return pd.DataFrame(kept.T, complete.columns, [f"PC{k + 1}" for k in range(len(kept))])
