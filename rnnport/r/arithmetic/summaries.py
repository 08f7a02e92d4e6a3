"""R's ``sum``, ``mean``, ``var`` and ``sd``.

They give NumPy's scalars, which divide by zero and take roots as R's numbers do.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice, flag, matrix, numeric, real, vector
from rnnport.r.arithmetic.sums import covariance, plain_mean, refined_mean, total
lazy from rnnport.frames import is_table, to_pandas

USES = ("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")


@np.errstate(all="ignore")
def sum(*values: ArrayLike, na_rm: bool = False) -> np.float64:
    """R's ``sum``. A missing value makes the sum missing, where pandas would skip it.

    Parameters
    ----------
    *values : numbers, logicals, vectors, matrices or frames
        All their cells are added, column by column.
    na_rm : bool
        Leave out missing values.

    Returns
    -------
    numpy.float64

    Examples
    --------
    >>> print(sum([0.1, 0.2, 0.3]), sum([1, None]), sum([1, None], na_rm=True))
    0.6 nan 1.0
    """
    result = np.float64(0)
    for part in values:
        result += float(total(_cells(part, na_rm)))
    return result


@np.errstate(all="ignore")
def mean(x: ArrayLike, trim: float = 0, na_rm: bool = False) -> np.float64:
    """R's ``mean``. A missing value makes the mean missing, where pandas would skip it.

    Parameters
    ----------
    x : vector or matrix
        Numbers or logicals. As in R, a data frame has no mean: use ``frame.apply(r.mean)``.
    trim : float
        The share of the values to leave out at each end. From 0.5 up it gives the median.
    na_rm : bool
        Leave out missing values.

    Returns
    -------
    numpy.float64

    Examples
    --------
    >>> print(mean([1, 2, 6]), mean([1, 2, 3, 100], trim=0.25), mean([1, None]))
    3.0 2.5 nan
    """
    values = _cells(_not_a_frame(x, "mean"), na_rm)
    if real(trim, "trim") > 0 and len(values) and not np.isnan(values).any():
        values = _trimmed(values, real(trim, "trim"))
    return np.float64(plain_mean(values) if _holds_integers(x) else refined_mean(values))


@np.errstate(all="ignore")
def var(
    x: ArrayLike, y: ArrayLike | None = None, na_rm: bool = False, use: str | None = None
) -> np.float64 | Array | pd.DataFrame:
    """R's ``var``, which divides by n - 1. NumPy's divides by n.

    Parameters
    ----------
    x : vector, matrix or frame
    y : vector, matrix or frame, optional
        Gives the covariances of the columns of `x` with those of `y`.
    na_rm : bool
        Leave out each row that has a missing value.
    use : str, optional
        R's rule for missing values, in place of `na_rm`: "everything" gives NaN, "all.obs" an
        error, "complete.obs" and "na.or.complete" use the complete rows, and
        "pairwise.complete.obs" the complete pairs.

    Returns
    -------
    numpy.float64, numpy.ndarray or pandas.DataFrame
        A number for vectors, and otherwise a matrix, with names if a frame was given.

    Examples
    --------
    >>> print(var([1, 2, 6]))
    7.0
    >>> var([[1, 2], [2, 4], [6, 3]]).tolist()
    [[7.0, 0.5], [0.5, 1.0]]
    """
    default = "na.or.complete" if flag(na_rm, "na_rm") else "everything"
    use = choice(default if use is None else use, "use", USES, partial=True)
    other = x if y is None else y
    left = matrix(x, "x")
    right = matrix(other, "y")
    if len(left) != len(right):
        raise ValueError(f"x has {len(left)} rows and y has {len(right)}")
    result = _covariances(left, right, use)
    if numeric(x, "x").ndim < 2 and numeric(other, "y").ndim < 2:
        return result[0, 0]
    if is_table(x) or is_table(other):
        return pd.DataFrame(result, _column_names(x), _column_names(other))
    return result


@np.errstate(all="ignore")
def sd(x: ArrayLike, na_rm: bool = False) -> np.float64:
    """R's ``sd``, which divides by n - 1. NumPy's ``std`` divides by n.

    Parameters
    ----------
    x : vector or matrix
        As in R, a matrix counts as one vector. For a frame use ``frame.apply(r.sd)``.
    na_rm : bool
        Leave out missing values.

    Returns
    -------
    numpy.float64
        NaN if a value is missing, or if there are fewer than two.

    Examples
    --------
    >>> print(sd([1, 3, 5]))
    2.0
    """
    values = _cells(_not_a_frame(x, "sd"), na_rm)
    return np.sqrt(covariance(values, values))


def _cells(x: ArrayLike, na_rm: bool) -> Array:
    values = vector(x, "x")
    return values[~np.isnan(values)] if flag(na_rm, "na_rm") else values


def _not_a_frame(x: ArrayLike, function: str) -> ArrayLike:
    if not isinstance(x, np.ndarray) and is_table(x):
        raise TypeError(
            f"R's {function} takes no data frame; use frame.apply(r.{function}) for each column, "
            "or frame.to_numpy() for all cells"
        )
    return x


def _holds_integers(x: ArrayLike) -> bool:
    """A list of Python's integers stands for R's c(1, 2), which holds doubles."""
    return getattr(getattr(x, "dtype", None), "kind", "f") in "biu"


def _column_names(x: ArrayLike) -> pd.Index | None:
    return to_pandas(x).columns if is_table(x) else None


def _covariances(left: Array, right: Array, use: str) -> Array:
    incomplete = np.isnan(left).any(axis=1) | np.isnan(right).any(axis=1)
    if use == "all.obs" and incomplete.any():
        raise ValueError(f"row {incomplete.argmax() + 1} has a missing value, and use is 'all.obs'")
    if use == "complete.obs" and incomplete.all():
        raise ValueError("no row is complete, and use is 'complete.obs'")
    if use in ("complete.obs", "na.or.complete"):
        left = left[~incomplete]
        right = right[~incomplete]
    of_pair: Callable[[Array, Array], float] = covariance
    if use == "pairwise.complete.obs":
        of_pair = _of_complete_pairs
    return np.array([[of_pair(a, b) for b in right.T] for a in left.T])


def _of_complete_pairs(a: Array, b: Array) -> float:
    complete = ~np.isnan(a) & ~np.isnan(b)
    return covariance(a[complete], b[complete], pairwise=True)


def _trimmed(values: Array, trim: float) -> Array:
    """The middle values, in the order that R's partial sort leaves, which decides the last bit."""
    n = len(values)
    if trim >= 0.5:
        return np.sort(values)[(n - 1) // 2 : n // 2 + 1]
    first = math.floor(n * trim)
    last = n - 1 - first
    items = values.tolist()
    _select(items, 0, first)
    if last > first:
        _select(items, first + 1, last)
    return np.array(items[first : last + 1])


def _select(items: list[float], start: int, k: int) -> None:
    """Hoare's FIND on items[start:]: put at `k` what belongs there, with smaller ones before it."""
    low = start
    high = len(items) - 1
    while low < high:
        pivot = items[k]
        i = low
        j = high
        while i <= j:
            while items[i] < pivot:
                i += 1
            while pivot < items[j]:
                j -= 1
            if i <= j:
                items[i], items[j] = items[j], items[i]
                i += 1
                j -= 1
        if j < k:
            low = i
        if k < i:
            high = j
