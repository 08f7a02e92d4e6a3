"""Splitting rows into training and test sets, as the packages caret and caTools do."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag, number, numeric, whole_number
from rnnport.r.arithmetic import quantiles
from rnnport.r.collation import collated
from rnnport.r.factors import as_factor, as_vector, distinct
from rnnport.r.random import SHARED, Stream
from rnnport.r.text import interval_labels


def createDataPartition(
    y: ArrayLike,
    times: int = 1,
    p: float = 0.5,
    list: bool = True,
    groups: int | None = None,
    *,
    rng: Stream = SHARED,
) -> dict[str, Array] | Array:
    """The positions, from 1, of a share `p` of each class or each range of `y`.

    They come in a dict with an item for each of `times` splits or, with ``list=False``, in a
    matrix with a column for each. A numeric `y` is cut at `groups` quantiles.
    """
    values, as_list = _outcome(y), flag(list, "list")
    if not 0 <= (share := number(p, "p")) <= 1:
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


def createFolds(
    y: ArrayLike, k: int = 10, list: bool = True, returnTrain: bool = False, *, rng: Stream = SHARED
) -> dict[str, Array] | Array:
    """Deal each class or each range of `y` out to `k` folds.

    The result is a dict of each fold's positions, from 1, or with `returnTrain` of all the other
    positions. With ``list=False`` it is each row's fold.
    """
    values, k = _outcome(y), whole_number(k, "k")
    as_list, training = flag(list, "list"), flag(returnTrain, "returnTrain")
    folds = np.arange(1, len(values) + 1)
    if k < len(values):
        members = _groups(values, min(5, max(2, len(values) // k)))
        for rows in filter(len, map(members.__getitem__, collated(members))):
            rounds, spare = divmod(len(rows), k)
            dealt = np.concatenate([np.tile(np.arange(1, k + 1), rounds), rng.sample(k, spare)])
            folds[rows] = rng.sample(dealt) if rounds else dealt
    if not as_list:
        return folds
    held = [np.flatnonzero((folds == fold) != training) + 1 for fold in np.unique(folds)]
    return _numbered("Fold", held)


def sample_split(y: ArrayLike, SplitRatio: float = 2 / 3, *, rng: Stream = SHARED) -> Array:
    """A mask of the training rows: a share of each value of `y` or, from 1 up, a number of rows."""
    if isinstance(y, pd.DataFrame) and y.shape[1] > 1:
        y = np.arange(y.shape[1])  # R takes the columns for the values, and scripts rely on it
    codes, found = distinct(_outcome(y))
    n, ratio = len(codes), number(SplitRatio, "SplitRatio")
    if ratio >= n:
        raise ValueError(f"SplitRatio must be below the number of rows, {n}; got {SplitRatio!r}")
    wanted = int(ratio)
    share = ratio / n if wanted else ratio
    members = sorted(filter(len, _positions(codes, len(found))), key=lambda rows: rows[0])
    marked = np.zeros(n, bool)

    def mark(rows: Array, size: int) -> None:
        marked[rows[rng.runif(len(rows)).argsort(kind="stable")[: max(1, size)]]] = True

    if len(members) == 1 or 2 * len(members) > n:
        mark(np.arange(n), wanted or int(n * share))
    else:
        for rows in members:
            mark(rows, round(len(rows) * share))
    if wanted and (excess := int(marked.sum()) - wanted):
        flipped = rng.sample(np.flatnonzero(marked == (excess > 0)) + 1, abs(excess))
        marked[flipped - 1] = excess < 0
    return marked


def _outcome(y: ArrayLike) -> pd.Series:
    values = as_vector(y)
    if len(values) < 2:
        raise ValueError(f"y must have at least 2 values; got {len(values)}")
    if (missing := values.isna().to_numpy()).any():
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
        codes, labels = classes.codes, list(classes.categories)
    else:
        numbers = numeric(values, "y")
        edges = np.unique(quantiles(numbers, np.linspace(0, 1, breaks)))
        if len(edges) < 2 or not np.isfinite(edges).all():
            raise ValueError("a numeric y must be finite and have at least two different values")
        codes, labels = (
            edges[1:-1].searchsorted(numbers),
            interval_labels(edges.tolist(), include_lowest=True),
        )
    return dict(zip(labels, _positions(codes, len(labels)), strict=True))


def _positions(codes: Array, levels: int) -> list[Array]:
    return np.split(
        codes.argsort(kind="stable"), np.bincount(codes, minlength=levels).cumsum()[:-1]
    )


def _numbered(prefix: str, items: list[Array]) -> dict[str, Array]:
    return {f"{prefix}{i:0{len(str(len(items)))}}": item for i, item in enumerate(items, 1)}
