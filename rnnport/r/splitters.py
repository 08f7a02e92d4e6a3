"""Splitting rows into training and test sets, as the packages caret and caTools do."""

import math
from typing import Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag, number, numeric, whole_number
from rnnport.frames import is_table, to_pandas
from rnnport.r.arithmetic import quantiles
from rnnport.r.collation import collated
from rnnport.r.factors import as_factor, as_vector, distinct
from rnnport.r.random import SHARED, Stream
from rnnport.r.text import interval_labels


@overload
def createDataPartition(
    y: ArrayLike,
    times: int = ...,
    p: float = ...,
    list: Literal[True] = ...,
    groups: int | None = ...,
    *,
    rng: Stream = ...,
) -> dict[str, Array]: ...
@overload
def createDataPartition(
    y: ArrayLike,
    times: int = ...,
    p: float = ...,
    *,
    list: Literal[False],
    groups: int | None = ...,
    rng: Stream = ...,
) -> Array: ...
@overload
def createDataPartition(
    y: ArrayLike,
    times: int,
    p: float,
    list: Literal[False],
    groups: int | None = ...,
    *,
    rng: Stream = ...,
) -> Array: ...
def createDataPartition(
    y: ArrayLike,
    times: int = 1,
    p: float = 0.5,
    list: bool = True,
    groups: int | None = None,
    *,
    rng: Stream = SHARED,
) -> dict[str, Array] | Array:
    """caret's ``createDataPartition``: training rows that keep the shares of the classes.

    Parameters
    ----------
    y : vector
        Classes or numbers, none missing. Numbers are grouped by their quantiles, so make 0 and 1
        a factor if they are classes.
    times : int
        How many splits to make.
    p : float
        The share of the rows to take.
    list : bool
        Give a dict, and not a matrix.
    groups : int, optional
        At how many quantiles to cut a numeric `y`. The default is 5.
    rng : Stream, optional
        The stream to draw from. By default it is the one that `set_seed` seeds.

    Returns
    -------
    dict or numpy.ndarray
        Positions from 1: under the keys "Resample1" and on, or in a column for each split.

    Examples
    --------
    >>> createDataPartition(["a", "a", "b", "b"], rng=Stream(1))
    {'Resample1': array([1, 4])}
    """
    values = _outcome(y)
    as_list = flag(list, "list")
    share = number(p, "p")
    if share > 1:
        raise ValueError(f"p must be from 0 to 1; got {p!r}")
    breaks = min(5, len(values)) if groups is None else whole_number(groups, "groups")
    members = _groups(values, max(2, breaks))
    if values.dtype.kind not in "iuf" and not all(map(len, members.values())):
        members = {label: members[label] for label in collated(members)}
    splits = []
    for _ in range(whole_number(times, "times")):
        taken = [
            rows if len(rows) < 2 else rng.sample(rows, math.ceil(len(rows) * share))
            for rows in members.values()
        ]
        splits.append(np.sort(np.concatenate(taken)) + 1)
    return _numbered("Resample", splits) if as_list else np.column_stack(splits)


@overload
def createFolds(
    y: ArrayLike,
    k: int = ...,
    list: Literal[True] = ...,
    returnTrain: bool = ...,
    *,
    rng: Stream = ...,
) -> dict[str, Array]: ...
@overload
def createFolds(
    y: ArrayLike, k: int = ..., *, list: Literal[False], returnTrain: bool = ..., rng: Stream = ...
) -> Array: ...
@overload
def createFolds(
    y: ArrayLike, k: int, list: Literal[False], returnTrain: bool = ..., *, rng: Stream = ...
) -> Array: ...
def createFolds(
    y: ArrayLike, k: int = 10, list: bool = True, returnTrain: bool = False, *, rng: Stream = SHARED
) -> dict[str, Array] | Array:
    """caret's ``createFolds``: folds that each keep the shares of the classes.

    Parameters
    ----------
    y : vector
        Classes or numbers, none missing. Numbers are grouped by their quantiles, so make 0 and 1
        a factor if they are classes.
    k : int
        How many folds to make.
    list : bool
        Give a dict of positions, and not each row's fold.
    returnTrain : bool
        Give the positions outside each fold, and not those in it.
    rng : Stream, optional
        The stream to draw from. By default it is the one that `set_seed` seeds.

    Returns
    -------
    dict or numpy.ndarray
        Positions from 1 under the keys "Fold1" and on, or the number of each row's fold.

    Examples
    --------
    >>> createFolds(["a", "a", "b", "b"], k=2, rng=Stream(1))
    {'Fold1': array([1, 3]), 'Fold2': array([2, 4])}
    """
    values = _outcome(y)
    k = whole_number(k, "k")
    as_list = flag(list, "list")
    training = flag(returnTrain, "returnTrain")
    folds = np.arange(1, len(values) + 1)
    if k < len(values):
        members = _groups(values, min(5, max(2, len(values) // k)))
        for label in collated(members):
            rows = members[label]
            if not len(rows):
                continue
            rounds, spare = divmod(len(rows), k)
            numbers = np.concatenate([np.tile(np.arange(1, k + 1), rounds), rng.sample(k, spare)])
            folds[rows] = rng.sample(numbers) if rounds else numbers
    if not as_list:
        return folds
    held = [np.flatnonzero((folds == fold) != training) + 1 for fold in np.unique(folds)]
    return _numbered("Fold", held)


def sample_split(y: ArrayLike, SplitRatio: float = 2 / 3, *, rng: Stream = SHARED) -> Array:
    """caTools' ``sample.split``: training rows that keep the shares of the values of `y`.

    Parameters
    ----------
    y : vector
        Given a whole frame, R makes a mask as long as its number of columns, and so does this.
        `rows` repeats such a mask, as R's brackets do.
    SplitRatio : float
        The share of the rows to take or, from 1 up, their number.
    rng : Stream, optional
        The stream to draw from. By default it is the one that `set_seed` seeds.

    Returns
    -------
    numpy.ndarray
        A mask that is true for the training rows.

    Examples
    --------
    >>> sample_split(["a", "a", "b", "b"], 0.5, rng=Stream(1)).tolist()
    [True, False, True, False]
    """
    n_columns = to_pandas(y).shape[1] if is_table(y) else 1
    if n_columns > 1:
        y = np.arange(n_columns)  # R takes the columns for the values, and scripts rely on it
    codes, found = distinct(_outcome(y))
    n = len(codes)
    ratio = number(SplitRatio, "SplitRatio")
    if ratio >= n:
        raise ValueError(f"SplitRatio must be below the number of rows, {n}; got {SplitRatio!r}")
    wanted = int(ratio)
    share = ratio / n if wanted else ratio
    members = sorted(filter(len, _positions(codes, len(found))), key=lambda rows: rows[0])
    marked = np.zeros(n, bool)

    def mark(rows: Array, size: int) -> None:
        shuffled = rows[rng.runif(len(rows)).argsort(kind="stable")]
        marked[shuffled[: max(1, size)]] = True

    if len(members) == 1 or 2 * len(members) > n:
        mark(np.arange(n), wanted or int(n * share))
    else:
        for rows in members:
            mark(rows, round(len(rows) * share))
    excess = int(marked.sum()) - wanted
    if wanted and excess:
        flipped = rng.sample(np.flatnonzero(marked == (excess > 0)) + 1, abs(excess))
        marked[flipped - 1] = excess < 0
    return marked


def _outcome(y: ArrayLike) -> pd.Series:
    values = as_vector(y)
    if len(values) < 2:
        raise ValueError(f"y must have at least 2 values; got {len(values)}")
    missing = values.isna().to_numpy()
    if missing.any():
        raise ValueError(
            f"y has a missing value at position {missing.argmax() + 1}; drop such rows"
        )
    return values


def _groups(values: pd.Series, breaks: int) -> dict[str, Array]:
    """The positions of each class, or between each two quantiles, by R's label for the group."""
    if values.dtype.kind in "mM":
        raise TypeError(f"y must hold numbers or classes; got {values.dtype}")
    if values.dtype.kind not in "iuf":
        classes = as_factor(values)
        codes = classes.codes
        labels = list(classes.categories)
    else:
        numbers = numeric(values, "y")
        edges = np.unique(quantiles(numbers, np.linspace(0, 1, breaks)))
        if len(edges) < 2 or not np.isfinite(edges).all():
            raise ValueError("a numeric y must be finite and have at least two different values")
        codes = edges[1:-1].searchsorted(numbers)
        labels = interval_labels(edges.tolist(), include_lowest=True)
    return dict(zip(labels, _positions(codes, len(labels)), strict=True))


def _positions(codes: Array, levels: int) -> list[Array]:
    ends = np.bincount(codes, minlength=levels).cumsum()
    return np.split(codes.argsort(kind="stable"), ends[:-1])


def _numbered(prefix: str, items: list[Array]) -> dict[str, Array]:
    return {f"{prefix}{i:0{len(str(len(items)))}}": item for i, item in enumerate(items, 1)}
