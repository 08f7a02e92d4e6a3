"""What R's scripts do to a matrix around a fit: scale it, and turn classes to columns and back."""

import numpy as np
import pandas as pd
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import choice, matrix, numeric, single, vector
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


def scale(
    x: ArrayLike, center: bool | ArrayLike = True, scale: bool | ArrayLike = True
) -> pd.DataFrame | pd.Series | Scaled:
    """R's ``scale``. The result has the shape of `x`, and what was used in its `attrs`.

    >>> z = scale([[1, 10], [2, 30], [3, 50]])
    >>> scale([[4, 0]], z.attrs["scaled:center"], z.attrs["scaled:scale"]).tolist()
    [[2.0, -1.5]]
    """
    values = np.array(numeric(x, "x"), order="F", ndmin=1)
    columns, attrs = matrix(values, "x").T, {}
    steps = (
        ("center", center, _center, np.subtract),
        ("scale", scale, _spread, np.divide),
    )
    with np.errstate(all="ignore"):  # a constant column is NaN, as in R
        for name, given, estimate, apply in steps:
            if single(given) is False:
                continue
            if single(given) is True:
                used = np.array([estimate(column) for column in columns])
            elif len(used := vector(given, name)) != len(columns):
                raise ValueError(
                    f"{name} must be True, False or a number for each of {len(columns)} columns; "
                    f"got {len(used)}"
                )
            apply(columns, used[:, None], out=columns)
            attrs[f"scaled:{name}"] = Numbers(used.tolist())  # type: ignore[abstract]
    if isinstance(x, pd.DataFrame):
        result = pd.DataFrame(values, x.index, x.columns, copy=False)
    elif isinstance(x, pd.Series):
        result = pd.Series(values, x.index, name=x.name, copy=False)
    else:
        result = values.view(Scaled)
    result.attrs = attrs
    return result


def max_col(m: ArrayLike, ties_method: str = "random", *, rng: Stream = SHARED) -> Array:
    """R's ``max.col``: each row's largest column, from 1.

    Random ties draw from the stream. A row with a missing value gives NaN, and so doubles.

    >>> max_col([[0.1, 0.7, 0.2], [0.5, 0.0, 0.5]], "first").tolist()
    [2, 1]
    """
    method = choice(ties_method, "ties_method", ("random", "first", "last"), partial=True)
    values = matrix(m, "m")
    if not values.shape[1]:
        raise ValueError("m has no columns")
    if np.isnan(values).any():
        result, whole = np.full(len(values), np.nan), ~np.isnan(values).any(axis=1)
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
    best, tied = columns[0], np.ones(columns.shape[1])
    wins, rivals = np.ones(columns.shape, bool), np.zeros(columns.shape)
    for j, column in enumerate(columns[1:], 1):
        wins[j] = column > best + tolerance
        ties = ~wins[j] & (column >= best - tolerance)
        best, tied = np.where(wins[j], column, best), np.where(wins[j], 1, tied + ties)
        rivals[j] = tied * ties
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
    """nnet's ``class.ind``: a column of 0 and 1 for each level. A missing class has only zeros."""
    classes = as_factor(y)
    ones = classes.codes[:, None] == np.arange(len(classes.categories))
    index = y.index if isinstance(y, pd.Series) else pd.RangeIndex(1, len(ones) + 1)
    return pd.DataFrame(ones.astype(float), index, classes.categories, copy=False)
