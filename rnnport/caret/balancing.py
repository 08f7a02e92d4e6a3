"""Sampling rows so that every class has as many."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag
from rnnport.frames import TableLike, frame_or_none, to_series
from rnnport.r.factors import as_factor, as_vector
from rnnport.r.random import SHARED, Stream

type Balanced = pd.DataFrame | dict[str, pd.DataFrame | pd.Series]


def downSample(
    x: TableLike | ArrayLike,
    y: ArrayLike,
    list: bool = False,
    yname: str = "Class",
    *,
    rng: Stream = SHARED,
) -> Balanced:
    """Take as many rows of each class, at random, as the smallest class has.

    Parameters
    ----------
    x : table or matrix
        The predictors.
    y : factor or text
        The class of each row.
    list : bool
        Give a dict with the items "x" and "y", in place of one frame.
    yname : str
        The name of the column of classes.
    rng : Stream
        The random stream. By default, the one that ``r.set_seed`` seeds.

    Returns
    -------
    DataFrame or dict
        The rows taken, class by class and numbered afresh.

    Examples
    --------
    >>> downSample({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"], rng=Stream(1))
       x Class
    1  1     a
    2  4     b
    """
    return _balanced("down", x, y, flag(list, "list"), yname, rng)


def upSample(
    x: TableLike | ArrayLike,
    y: ArrayLike,
    list: bool = False,
    yname: str = "Class",
    *,
    rng: Stream = SHARED,
) -> Balanced:
    """Repeat rows of each class, at random, until it has as many as the largest class.

    Parameters
    ----------
    x : table or matrix
        The predictors.
    y : factor or text
        The class of each row.
    list : bool
        Give a dict with the items "x" and "y", in place of one frame.
    yname : str
        The name of the column of classes.
    rng : Stream
        The random stream. By default, the one that ``r.set_seed`` seeds.

    Returns
    -------
    DataFrame or dict
        Each class's rows and then its repeats, numbered afresh.

    Examples
    --------
    >>> upSample({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"], rng=Stream(1))["x"].tolist()
    [1, 2, 3, 4, 4, 4]
    """
    return _balanced("up", x, y, flag(list, "list"), yname, rng)


def balanced_rows(direction: str, classes: pd.Categorical, rng: Stream) -> Array:
    """The positions, from 0, that "down" or "up" sampling takes."""
    members = [np.flatnonzero(classes.codes == code) for code in range(len(classes.categories))]
    sizes = [len(rows) for rows in members]
    if direction == "down" and not min(sizes):
        empty = classes.categories[sizes.index(0)]
        raise ValueError(f"no row has the class {empty!r}, so down-sampling would leave none")
    taken = []
    for rows in filter(len, members):
        if direction == "down":
            taken.append(rows[rng.sample(len(rows), min(sizes)) - 1])
        else:
            repeats = rng.sample(len(rows), max(sizes) - len(rows), replace=True)
            taken += [rows, rows[repeats - 1]]
    return np.concatenate(taken)


def warn_of_column_y(x: pd.DataFrame) -> None:
    if "y" in x.columns:
        warnings.warn(
            "R's sampling takes a predictor named y for the classes. Here it stays a predictor; "
            "rename it in R to get the same rows",
            stacklevel=4,
        )


def _balanced(
    direction: str, x: TableLike | ArrayLike, y: ArrayLike, as_list: bool, yname: str, rng: Stream
) -> Balanced:
    frame = frame_or_none(x)
    if frame is None:
        frame = pd.DataFrame(to_series(x))
    labels = as_vector(to_series(y))
    if labels.dtype.kind in "biuf":
        raise TypeError(f"y must hold classes; got {labels.dtype}, so write r.factor(y)")
    if len(labels) != len(frame):
        raise ValueError(f"x has {len(frame)} rows, but y has {len(labels)}")
    if labels.isna().any():
        raise ValueError("y has missing values; drop those rows first")
    warn_of_column_y(frame)
    classes = as_factor(labels)
    rows = balanced_rows(direction, classes, rng)
    index = pd.RangeIndex(1, len(rows) + 1)
    sampled = frame.take(rows).set_axis(index)
    outcome = pd.Series(classes[rows], index, name=yname)
    if as_list:
        return {"x": sampled, "y": outcome}
    if yname in sampled.columns:
        raise ValueError(f"x already has a column {yname!r}; leave it out, or give another yname")
    return pd.concat([sampled, outcome], axis=1)
