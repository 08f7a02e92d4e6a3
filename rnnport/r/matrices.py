"""What R's scripts do to a matrix around a fit: scale it, and turn classes to columns and back."""

from collections.abc import Callable
from typing import overload

import numpy as np
import pandas as pd
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import choice, matrix, numeric, single, vector
from rnnport.frames import TableLike, is_table, to_pandas, to_series
from rnnport.r.arithmetic import plain_mean, total
from rnnport.r.factors import as_factor
from rnnport.r.random import SHARED, Stream


class Numbers(NDArrayOperatorsMixin, list[float]):  # type: ignore[misc]
    """A list with an array's arithmetic. pandas cannot compare or save `attrs` that hold arrays."""

    __eq__, __ne__ = list.__eq__, list.__ne__


class Scaled(np.ndarray):
    """An array that has `attrs`, as a DataFrame does."""

    attrs: dict[str, Numbers]

    def __array_wrap__(  # type: ignore[override]
        self, array: Array, context: object = None, return_scalar: bool = False
    ) -> Array:
        """Arithmetic gives plain arrays and numbers."""
        return array[()] if return_scalar else np.asarray(array)


def _center(column: Array) -> float:
    """The mean of the values that are not NaN, to R's last bit."""
    return plain_mean(column[~np.isnan(column)])


def _spread(centered: Array) -> float:
    """The root of the sum of squares over n - 1, without NaN, to R's last bit."""
    seen = centered[~np.isnan(centered)]
    return float(np.sqrt(float(total(seen * seen)) / max(1, len(seen) - 1)))


# Without pandas' stubs, mypy takes a frame for anything, and the first form for the only one.
@overload
def scale[Labelled: (pd.DataFrame, pd.Series)](
    x: Labelled, center: bool | ArrayLike = ..., scale: bool | ArrayLike = ...
) -> Labelled: ...
@overload
def scale(  # type: ignore[overload-cannot-match]
    x: ArrayLike, center: bool | ArrayLike = ..., scale: bool | ArrayLike = ...
) -> Scaled: ...
@overload
def scale(  # type: ignore[overload-cannot-match]
    x: TableLike, center: bool | ArrayLike = ..., scale: bool | ArrayLike = ...
) -> pd.DataFrame: ...
def scale(
    x: ArrayLike | TableLike, center: bool | ArrayLike = True, scale: bool | ArrayLike = True
) -> pd.DataFrame | pd.Series | Scaled:
    """R's ``scale``: centre and scale each column, to R's last bit.

    Parameters
    ----------
    x : frame, matrix or vector
        Numbers. Missing ones stay missing, and do not count towards the mean.
    center : bool or vector
        What to subtract: the means, nothing, or a number for each column.
    scale : bool or vector
        What to divide by: the standard deviations, nothing, or a number for each column.

    Returns
    -------
    DataFrame, Series or array
        It has the shape of `x`. Its ``attrs["scaled:center"]`` and ``attrs["scaled:scale"]`` hold
        what was used, in the order of the columns, for scaling new rows.

    Examples
    --------
    >>> z = scale([[1, 10], [2, 30], [3, 50]])
    >>> scale([[4, 0]], z.attrs["scaled:center"], z.attrs["scaled:scale"]).tolist()
    [[2.0, -1.5]]
    """
    given = to_pandas(x) if is_table(x) else to_series(x)
    values = np.array(numeric(given, "x"), order="F", ndmin=1)
    columns = matrix(values, "x").T  # a view, so `values` changes with it
    attrs = {}
    with np.errstate(all="ignore"):  # a constant column is NaN, as in R
        if single(center) is not False:
            means = _constants(center, "center", columns, _center)
            columns -= means[:, None]
            attrs["scaled:center"] = Numbers(means.tolist())  # type: ignore[abstract]
        if single(scale) is not False:
            spreads = _constants(scale, "scale", columns, _spread)
            columns /= spreads[:, None]
            attrs["scaled:scale"] = Numbers(spreads.tolist())  # type: ignore[abstract]
    if isinstance(given, pd.DataFrame):
        result = pd.DataFrame(values, given.index, given.columns, copy=False)
    elif isinstance(given, pd.Series):
        result = pd.Series(values, given.index, name=given.name, copy=False)
    else:
        result = values.view(Scaled)
    result.attrs = attrs
    return result


def _constants(
    given: bool | ArrayLike, name: str, columns: Array, estimate: Callable[[Array], float]
) -> Array:
    if single(given) is True:
        return np.array([estimate(column) for column in columns])
    constants = vector(given, name)
    if len(constants) != len(columns):
        raise ValueError(
            f"{name} must be True, False or a number for each of {len(columns)} columns; "
            f"got {len(constants)}"
        )
    return constants


def max_col(m: ArrayLike, ties_method: str = "random", *, rng: Stream = SHARED) -> Array:
    """R's ``max.col``: the column of each row's largest value.

    Parameters
    ----------
    m : matrix or frame
    ties_method : {"random", "first", "last"}
        With "random", values tie if they differ by at most 1e-5 times the row's largest magnitude,
        and ties draw from the stream. The other two compare exactly, and draw nothing.
    rng : Stream, optional
        The stream to draw from. By default it is the one that `set_seed` seeds.

    Returns
    -------
    numpy.ndarray
        Columns, from 1. A row with a missing value gives NaN, which makes the array one of doubles.

    Examples
    --------
    >>> max_col([[0.1, 0.7, 0.2], [0.5, 0.0, 0.5]], "first").tolist()
    [2, 1]
    """
    method = choice(ties_method, "ties_method", ("random", "first", "last"), partial=True)
    values = matrix(to_pandas(m) if is_table(m) else m, "m")
    if not values.shape[1]:
        raise ValueError("m has no columns")
    if np.isnan(values).any():
        result = np.full(len(values), np.nan)
        whole = ~np.isnan(values).any(axis=1)
        result[whole] = max_col(values[whole], method, rng=rng)
        return result
    if method == "first":
        return values.argmax(axis=1) + 1
    if method == "last":
        return values.shape[1] - values[:, ::-1].argmax(axis=1)
    return _random_max(np.ascontiguousarray(values.T), rng)


def _random_max(columns: Array, rng: Stream) -> Array:
    """Going along a row, the k-th value that ties with the best so far wins with chance 1 / k."""
    tolerance = 1e-5 * np.abs(np.where(np.isinf(columns), 0, columns)).max(axis=0)
    best = columns[0]
    n_tied = np.ones(columns.shape[1])
    wins = np.ones(columns.shape, bool)
    rivals = np.zeros(columns.shape)  # k, where a value is the k-th to tie
    for j, column in enumerate(columns[1:], 1):
        wins[j] = column > best + tolerance
        ties = ~wins[j] & (column >= best - tolerance)
        best = np.where(wins[j], column, best)
        n_tied = np.where(wins[j], 1, n_tied + ties)
        rivals[j] = n_tied * ties
    drawn = rivals.T > 0  # R draws row by row
    wins.T[drawn] = rivals.T[drawn] * rng.runif(int(drawn.sum())) < 1
    return len(columns) - wins[::-1].argmax(axis=0)


def which_is_max(x: ArrayLike, *, rng: Stream = SHARED) -> int:
    """nnet's ``which.is.max``: the position of the largest value, with ties broken at random.

    Parameters
    ----------
    x : vector
        Numbers, none of them missing.
    rng : Stream, optional
        The stream from which an exact tie draws. By default it is the one that `set_seed` seeds.

    Returns
    -------
    int
        The position, from 1. ``np.argmax`` counts from 0, and always takes the first of a tie.

    Examples
    --------
    >>> which_is_max([0.2, 0.7, 0.1])
    2
    """
    values = vector(x, "x")
    if not len(values) or np.isnan(values).any():
        raise ValueError("x has no largest value: it is empty, or has a missing value")
    largest = np.flatnonzero(values == values.max()) + 1
    return int(largest[0] if len(largest) == 1 else rng.sample(largest, 1)[0])


def class_ind(y: ArrayLike) -> pd.DataFrame:
    """nnet's ``class.ind``: a column of 0 and 1 for each class.

    Parameters
    ----------
    y : vector
        A factor, or values to make one of.

    Returns
    -------
    pandas.DataFrame
        Its columns are the levels. A row whose class is missing has only zeros.

    Examples
    --------
    >>> class_ind(["b", "a"])
         a    b
    1  0.0  1.0
    2  1.0  0.0
    """
    classes = as_factor(y)
    ones = classes.codes[:, None] == np.arange(len(classes.categories))
    index = y.index if isinstance(y, pd.Series) else pd.RangeIndex(1, len(ones) + 1)
    return pd.DataFrame(ones.astype(float), index, classes.categories, copy=False)
