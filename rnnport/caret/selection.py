"""Rules that pick a row from a table of results that is sorted with the simplest model first."""

import math

import numpy as np
import pandas as pd

from rnnport.arrays import Array


def best(x: pd.DataFrame, metric: str, maximize: bool) -> int:
    """Pick the simplest model among those with the best value.

    Parameters
    ----------
    x : DataFrame
        The results, with the simplest model first.
    metric : str
        The column to judge by. Rows in which it is missing are passed over.
    maximize : bool
        Whether larger is better.

    Returns
    -------
    int
        The row's position, from 1.

    Examples
    --------
    >>> best(pd.DataFrame({"RMSE": [3.0, 2.01, 2.0]}), "RMSE", maximize=False)
    3
    """
    return int(np.nanargmax(_merits(x, metric, maximize))) + 1


def oneSE(x: pd.DataFrame, metric: str, num: int, maximize: bool) -> int:
    """Pick the simplest model that is within one standard error of the best.

    Parameters
    ----------
    x : DataFrame
        The results, with the simplest model first.
    metric : str
        The column to judge by. Its standard deviation is in the column with "SD" appended.
    num : int
        The number of resamples.
    maximize : bool
        Whether larger is better.

    Returns
    -------
    int
        The row's position, from 1.

    Examples
    --------
    >>> results = pd.DataFrame({"RMSE": [3.0, 2.1, 2.0], "RMSESD": 0.4})
    >>> oneSE(results, "RMSE", num=4, maximize=False)
    2
    """
    merits = _merits(x, metric, maximize)
    winner = best(x, metric, maximize) - 1
    if f"{metric}SD" not in x or math.isnan(x[f"{metric}SD"].iloc[winner]):
        raise ValueError("oneSE needs a standard error, and so several resamples; LOOCV has none")
    error = x[f"{metric}SD"].iloc[winner] / math.sqrt(num)
    return int(np.argmax(merits >= merits[winner] - error)) + 1


def tolerance(x: pd.DataFrame, metric: str, tol: float = 1.5, *, maximize: bool) -> int:
    """Pick the simplest model that loses less than `tol` percent of the best value.

    Parameters
    ----------
    x : DataFrame
        The results, with the simplest model first.
    metric : str
        The column to judge by.
    tol : float
        The loss allowed, in percent.
    maximize : bool
        Whether larger is better.

    Returns
    -------
    int
        The row's position, from 1.

    Examples
    --------
    >>> tolerance(pd.DataFrame({"RMSE": [3.0, 2.01, 2.0]}), "RMSE", maximize=False)
    2
    """
    merits = _merits(x, metric, maximize)
    winner = best(x, metric, maximize) - 1
    with np.errstate(all="ignore"):
        qualifies = (merits[winner] - merits) / x[metric].iloc[winner] * 100 < tol
    qualifies[winner] = True  # also when the best value is 0
    return int(qualifies.argmax()) + 1


def _merits(x: pd.DataFrame, metric: str, maximize: bool) -> Array:
    values = x[metric].to_numpy(float)
    return values if maximize else -values
