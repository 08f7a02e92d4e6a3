"""Finding predictors that say little: nearly constant ones, and highly correlated ones."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag, number
from rnnport.frames import TableLike, frame_or_none, to_series
from rnnport.r.arithmetic import refined_mean

# From so many columns on, caret compares the columns' mean correlations once, not pair by pair.
MANY_COLUMNS = 100


def nearZeroVar(
    x: TableLike | ArrayLike,
    freqCut: float = 95 / 5,
    uniqueCut: float = 10,
    saveMetrics: bool = False,
    names: bool = False,
    foreach: bool = False,
    allowParallel: bool = True,
) -> Array | list[str] | pd.DataFrame:
    """Find the columns that are constant, or nearly so.

    A column is nearly constant if it passes both limits below. Missing values are not counted.

    Parameters
    ----------
    x : table, matrix or vector
    freqCut : float
        The most frequent value must be more than so many times as frequent as the second.
    uniqueCut : float
        The number of distinct values must be at most this percentage of the rows.
    saveMetrics : bool
        Give the measures of every column.
    names : bool
        Give names in place of positions.
    foreach, allowParallel : bool
        Without effect, as on R's result.

    Returns
    -------
    ndarray, list of str or DataFrame
        The columns' positions from 1, or their names. With `saveMetrics`, a row for each column,
        with freqRatio, percentUnique, zeroVar and nzv.

    Examples
    --------
    >>> nearZeroVar({"rare": [0] * 99 + [1], "varied": range(100)}, names=True)
    ['rare']
    """
    frame = frame_or_none(x)
    if frame is None:
        frame = pd.DataFrame(to_series(x))
    if not len(frame):
        raise ValueError("x has no rows")
    counts = [_counts(column) for _, column in frame.items()]
    ratios = np.array([count[0] / count[1] if len(count) > 1 else 0.0 for count in counts])
    n_distinct = np.array([len(count) for count in counts])
    percents = 100 * n_distinct / len(frame)
    is_constant = n_distinct <= 1
    is_lopsided = ratios > number(freqCut, "freqCut")
    is_flagged = is_constant | (is_lopsided & (percents <= number(uniqueCut, "uniqueCut")))
    if flag(saveMetrics, "saveMetrics"):
        metrics = {
            "freqRatio": ratios,
            "percentUnique": percents,
            "zeroVar": is_constant,
            "nzv": is_flagged,
        }
        return pd.DataFrame(metrics, frame.columns)
    if flag(names, "names"):
        return frame.columns[is_flagged].tolist()
    return np.flatnonzero(is_flagged) + 1


def _counts(column: pd.Series) -> Array:
    """How often each value occurs, the most frequent first."""
    codes, _ = pd.factorize(column)
    return np.sort(np.bincount(codes[codes >= 0]))[::-1]


def correlated(x: Array, cutoff: float) -> list[int]:
    """The positions, from 0, of the columns that caret's step "corr" removes."""
    sizes = np.abs(_correlations(x))
    if len(sizes) >= MANY_COLUMNS:
        return _losers_of_all_pairs(sizes, cutoff)
    np.fill_diagonal(sizes, np.nan)
    order = np.argsort([-_mean(row) for row in sizes], kind="stable")
    sizes = sizes[np.ix_(order, order)]
    removed = []
    for i, j in np.argwhere(np.triu(sizes > cutoff)):
        if np.isnan(sizes[i, j]):  # one of the two has gone
            continue
        # caret compares column i with the whole matrix but row j, not with column j.
        loser = i if _mean(sizes[i]) > _mean(np.delete(sizes, j, axis=0).ravel("F")) else j
        sizes[loser, :] = sizes[:, loser] = np.nan
        removed.append(loser)
    return order[sorted(removed)].tolist()


def _losers_of_all_pairs(sizes: Array, cutoff: float) -> list[int]:
    means = np.array([_mean(row) for row in sizes])
    later, earlier = np.nonzero(np.tril(sizes > cutoff, -1))
    later_loses = means[later] > means[earlier]
    return pd.unique(np.append(later[later_loses], earlier[~later_loses])).tolist()


def _mean(values: Array) -> float:
    return refined_mean(values[~np.isnan(values)])


@np.errstate(all="ignore")
def _correlations(x: Array) -> Array:
    """Over pairwise complete rows. Extended precision keeps the ties that equal columns have."""
    present = ~np.isnan(x)
    centers = np.nansum(x, axis=0, dtype=np.longdouble) / present.sum(axis=0)
    centered = np.where(present, x - centers, 0)
    counts = present.T.astype(float) @ present
    sums = centered.T @ present  # of column i, over the rows that column j has
    squares = (centered * centered).T @ present - sums * sums / counts
    products = centered.T @ centered - sums * sums.T / counts
    return (products / np.sqrt(squares * squares.T)).astype(float).clip(-1, 1)
