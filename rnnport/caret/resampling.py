"""Which rows each resample trains on, and which it holds out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag, vector, whole_number
from rnnport.frames import to_series
from rnnport.r.factors import as_vector
from rnnport.r.random import SHARED, Stream
from rnnport.r.splitters import createFolds

# Positions from 1, for each resample.
type RowSets = Mapping[str, ArrayLike] | Sequence[ArrayLike]


def createResample(
    y: ArrayLike, times: int = 10, list: bool = True, *, rng: Stream = SHARED
) -> dict[str, Array] | Array:
    """Draw bootstrap samples of the rows.

    Parameters
    ----------
    y : vector
        The outcome. Only its length matters.
    times : int
        How many samples to draw.
    list : bool
        Give a dict. Otherwise the samples are the columns of a matrix.
    rng : Stream
        The random stream. By default, the one that ``r.set_seed`` seeds.

    Returns
    -------
    dict of ndarray, or ndarray
        Each sample's positions, from 1 and sorted.

    Examples
    --------
    >>> createResample([5, 6, 7, 8], times=2, rng=Stream(1))
    {'Resample1': array([1, 1, 3, 4]), 'Resample2': array([1, 2, 3, 3])}
    """
    n_rows = len(as_vector(to_series(y)))
    times = whole_number(times, "times")
    samples = [np.sort(rng.sample(n_rows, n_rows, replace=True)) for _ in range(times)]
    if not flag(list, "list"):
        return np.column_stack(samples)
    return dict(zip(numbered("Resample", times), samples, strict=True))


def createMultiFolds(
    y: ArrayLike, k: int = 10, times: int = 5, *, rng: Stream = SHARED
) -> dict[str, Array]:
    """Make the training rows of a repeated cross-validation.

    Parameters
    ----------
    y : vector
        The outcome. Its classes, or its ranges, are spread evenly over the folds.
    k : int
        The number of folds.
    times : int
        The number of repetitions.
    rng : Stream
        The random stream. By default, the one that ``r.set_seed`` seeds.

    Returns
    -------
    dict of ndarray
        The positions, from 1, of the rows that each fold trains on.

    Examples
    --------
    >>> [*createMultiFolds(range(20), k=2, times=2, rng=Stream(1))]
    ['Fold1.Rep1', 'Fold2.Rep1', 'Fold1.Rep2', 'Fold2.Rep2']
    """
    index: dict[str, Array] = {}
    for repetition in numbered("Rep", whole_number(times, "times")):
        folds = createFolds(y, k, returnTrain=True, rng=rng)
        index |= {f"{fold}.{repetition}": rows for fold, rows in folds.items()}
    return index


def numbered(prefix: str, count: int) -> list[str]:
    """Names such as Fold01 to Fold10."""
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


class LeaveOneOut(Mapping[str, Array]):
    """For each row, all the other rows. Stored, they would take the square of their number."""

    def __init__(self, n_rows: int) -> None:
        self.left_out = {name: row for row, name in enumerate(numbered("Fold", n_rows))}

    def __getitem__(self, name: str) -> Array:
        return np.delete(np.arange(1, len(self) + 1), self.left_out[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.left_out)

    def __len__(self) -> int:
        return len(self.left_out)


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut(Mapping[str, Array]):
    """For each resample of `index`, the rows that it does not train on."""

    index: Mapping[str, Array]
    n_rows: int

    def __getitem__(self, name: str) -> Array:
        is_held_out = np.ones(self.n_rows, bool)
        is_held_out[self.index[name] - 1] = False
        return np.flatnonzero(is_held_out) + 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.index)

    def __len__(self) -> int:
        return len(self.index)


def read_row_sets(given: RowSets, name: str, n_rows: int) -> dict[str, Array]:
    """The user's `index` or `indexOut`, checked, and with a name for each resample."""
    if isinstance(given, list | tuple):
        given = dict(zip(numbered("Resample", len(given)), given, strict=True))
    if not isinstance(given, Mapping) or not given:
        raise TypeError(f"{name} must be a list or a dict with the rows of each resample")
    return {
        str(key): read_positions(rows, f"{name}[{key!r}]", n_rows) for key, rows in given.items()
    }


def read_positions(given: ArrayLike, name: str, n_rows: int) -> Array:
    rows = vector(given, name)
    is_mask = np.asarray(given).dtype == bool
    if is_mask or not len(rows) or not ((rows >= 1) & (rows <= n_rows) & (rows % 1 == 0)).all():
        raise ValueError(f"{name} must hold positions from 1 to {n_rows}, as in R")
    return rows.astype(int)
