"""How well held-out predictions agree with the truth.

`train` compares these numbers exactly, so each keeps R's order of arithmetic.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import vector
from rnnport.frames import TableLike, as_frame, to_series
from rnnport.r.arithmetic import c_library, refined_mean, total
from rnnport.r.factors import as_factor, as_vector, recoded

SMALLEST_PROBABILITY = 1e-15


def postResample(pred: ArrayLike, obs: ArrayLike) -> pd.Series:
    """Compare predictions with the truth, position by position.

    Parameters
    ----------
    pred : vector
        Predicted numbers or classes. Missing ones are left out.
    obs : vector
        The true numbers or classes.

    Returns
    -------
    Series
        RMSE, Rsquared (the squared correlation) and MAE for numbers. Accuracy and Kappa for
        classes.

    Examples
    --------
    >>> postResample(["a", "b", "b", "b"], ["a", "a", "b", "b"]).to_dict()
    {'Accuracy': 0.75, 'Kappa': 0.5}
    """
    predicted = as_vector(to_series(pred))
    observed = as_vector(to_series(obs))
    if len(predicted) != len(observed):
        raise ValueError(f"pred has {len(predicted)} values, but obs has {len(observed)}")
    if observed.dtype.kind in "iuf":
        return pd.Series(default_metrics(vector(predicted, "pred"), vector(observed, "obs")))
    classes = as_factor(observed)
    codes = _codes_among(as_factor(predicted), classes)
    return pd.Series(default_metrics(codes, classes.codes, len(classes.categories)))


def default_metrics(predicted: Array, observed: Array, n_classes: int = 0) -> dict[str, float]:
    """`postResample` of numbers or, if there are classes, of their codes."""
    if not n_classes:
        return dict(zip(("RMSE", "Rsquared", "MAE"), _errors(predicted, observed), strict=True))
    accuracy, kappa = agreement(_count_codes(predicted, observed, n_classes))
    return {"Accuracy": accuracy, "Kappa": kappa}


def defaultSummary(
    data: TableLike, lev: Sequence[str] | None = None, model: str | None = None
) -> pd.Series:
    """`postResample`, in the form of a summary function for `trainControl`.

    Parameters
    ----------
    data : table
        Has the columns "pred" and "obs".
    lev, model
        Not used. `train` passes the classes and its method's name to every summary function.

    Returns
    -------
    Series
        RMSE, Rsquared and MAE, or Accuracy and Kappa.

    Examples
    --------
    >>> print(defaultSummary({"pred": [1, 2, 4], "obs": [1, 3, 2]})["MAE"])
    1.0
    """
    frame = as_frame(data)
    return postResample(frame["pred"], frame["obs"])


def twoClassSummary(
    data: TableLike, lev: Sequence[str] | None = None, model: str | None = None
) -> pd.Series:
    """The area under the ROC curve, sensitivity and specificity. The first class is the event.

    Parameters
    ----------
    data : table
        Has the columns "pred" and "obs", and one of probabilities named by the first class.
        In `train`, that takes ``classProbs=True``.
    lev : sequence of str, optional
        The two classes. By default, the levels of "obs".
    model
        Not used.

    Returns
    -------
    Series
        ROC, Sens and Spec.

    Examples
    --------
    >>> rows = {"obs": ["a", "a", "b"], "pred": ["a", "b", "b"], "a": [0.9, 0.4, 0.3]}
    >>> twoClassSummary(rows).to_dict()
    {'ROC': 1.0, 'Sens': 0.5, 'Spec': 1.0}
    """
    frame = as_frame(data)
    observed = _classes(frame, lev)
    if len(observed.categories) != 2:
        raise ValueError(f"twoClassSummary needs two classes; got {len(observed.categories)}")
    chances = _probabilities(frame, observed.categories[0])
    known = ~np.isnan(chances) & (observed.codes >= 0)
    counts = cross_counts(as_factor(frame["pred"]), observed)
    with np.errstate(invalid="ignore"):
        sensitivity, specificity = counts.diagonal() / counts.sum(axis=0)
    area = _area_under_curve(chances[known], observed.codes[known] == 0)
    return pd.Series({"ROC": area, "Sens": sensitivity, "Spec": specificity})


def mnLogLoss(
    data: TableLike, lev: Sequence[str] | None = None, model: str | None = None
) -> pd.Series:
    """The mean negative logarithm of the probability given to the true class.

    Parameters
    ----------
    data : table
        Has the column "obs", and one of probabilities named by each class. In `train`, that
        takes ``classProbs=True``. Incomplete rows are left out.
    lev : sequence of str, optional
        The classes. By default, the levels of "obs".
    model
        Not used.

    Returns
    -------
    Series
        logLoss.

    Examples
    --------
    >>> mnLogLoss({"obs": ["a", "b"], "a": [0.5, 0.5], "b": [0.5, 0.5]}).round(4).to_dict()
    {'logLoss': 0.6931}
    """
    frame = as_frame(data)
    observed = _classes(frame, lev)
    chances = np.column_stack([_probabilities(frame, level) for level in observed.categories])
    rows = np.flatnonzero(~np.isnan(chances).any(axis=1) & (observed.codes >= 0))
    if not len(rows):
        return pd.Series({"logLoss": math.nan})
    rows = rows[observed.codes[rows].argsort(kind="stable")]  # R adds class by class, in doubles
    given = chances[rows, observed.codes[rows]].clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return pd.Series({"logLoss": -1 / len(rows) * c_library("log", given).cumsum()[-1]})


def cross_counts(predicted: pd.Categorical, observed: pd.Categorical) -> Array:
    """Predictions in rows and the truth in columns, both over the levels of `observed`."""
    codes = _codes_among(predicted, observed)
    return _count_codes(codes, observed.codes, len(observed.categories))


def _codes_among(predicted: pd.Categorical, observed: pd.Categorical) -> Array:
    return recoded(predicted.codes, predicted.categories.tolist(), observed.categories.tolist())


def _count_codes(predicted: Array, observed: Array, n_classes: int) -> Array:
    known = (predicted >= 0) & (observed >= 0)
    cells = predicted[known].astype(np.intp) * n_classes + observed[known]
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def agreement(counts: Array) -> tuple[float, float]:
    """The accuracy and Cohen's kappa of a table of counts."""
    n = float(counts.sum())
    if not n:
        return math.nan, math.nan
    accuracy = float(counts.trace()) / n
    by_chance = float(total((counts.sum(axis=1) / n) * (counts.sum(axis=0) / n)))
    return accuracy, (accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else math.nan


@np.errstate(all="ignore")
def _errors(predicted: Array, observed: Array) -> tuple[float, float, float]:
    known = ~np.isnan(predicted)
    errors = predicted[known] - observed[known]
    known &= ~np.isnan(observed)
    correlation = _correlation(predicted[known], observed[known])
    root_mean_square = math.sqrt(refined_mean(errors * errors))
    return root_mean_square, correlation * correlation, refined_mean(np.abs(errors))


def _correlation(x: Array, y: Array) -> float:
    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return math.nan
    x = x - total(x) / len(x)
    y = y - total(y) / len(y)
    freedom = len(x) - 1
    spreads = np.sqrt(total(x * x) / freedom) * np.sqrt(total(y * y) / freedom)
    return float(np.clip(total(x * y) / freedom / spreads, -1, 1))


def _area_under_curve(chances: Array, is_event: Array) -> float:
    """By trapezoids, stepping down through the distinct probabilities."""
    events = np.sort(chances[is_event])
    others = np.sort(chances[~is_event])
    if not len(events) or not len(others):
        return math.nan
    cuts = np.unique(chances)[::-1]
    sensitivity = np.append(0, (len(events) - events.searchsorted(cuts)) / len(events))
    specificity = np.append(1, others.searchsorted(cuts) / len(others))
    return float(total((specificity[:-1] + specificity[1:]) / 2 * np.diff(sensitivity)))


def _classes(frame: pd.DataFrame, lev: Sequence[str] | None) -> pd.Categorical:
    observed = as_factor(frame["obs"])
    if lev is None or list(lev) == observed.categories.tolist():
        return observed
    return observed.set_categories(list(lev))


def _probabilities(frame: pd.DataFrame, level: str) -> Array:
    if level not in frame.columns:
        raise ValueError(
            f"this summary needs the probabilities of {level!r}; in trainControl, "
            "set classProbs=True"
        )
    return vector(frame[level], f"the probabilities of {level!r}")
