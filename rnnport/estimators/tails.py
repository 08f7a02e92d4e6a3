"""Compressing a classifier's outliers, so that one wild cell cannot drive an unbounded ReLU.

A regressor must follow a trend, so it does without. Only those saved in format 2 have `Tails`.
"""

from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.estimators.inputs import Matrix
from rnnport.training.partitions import is_dask

# The root mean square of the distances from the median, over their mean. A normal column has 1.25.
HEAVY = 1.35
RANGE_SHARE = 0.25


class Tails(NamedTuple):
    """Past `low` or `high`, a distance d becomes unit * asinh(d / unit), which grows as log d."""

    columns: Array  # positions among the inputs; the other fields have one value for each
    low: Array
    high: Array
    unit: Array

    @np.errstate(all="ignore")
    def compress(self, X: Matrix) -> Matrix:
        """A dense copy of X. An infinite value stays so, to be refused later."""
        dtype = np.result_type(X.dtype, np.float32)
        if is_dask(X):
            return X.map_blocks(self.compress, meta=np.empty((0, 0), dtype))
        dense = X if isinstance(X, np.ndarray) else X.toarray()
        values = dense[:, self.columns]
        inner = values.clip(self.low, self.high)
        result = dense.astype(dtype)
        result[:, self.columns] = inner + self.unit * np.arcsinh((values - inner) / self.unit)
        return result


@np.errstate(all="ignore")
def learn(X: Array, weights: Array | None, leave: Array) -> Tails | None:
    """For the columns that `leave` does not mark, and that have more than two values. NaN is a gap.

    Tails start where the training values end, and their unit is a share of the range. Heavy ones
    start at the median, and their unit is the mean distance from it.
    """
    weights = np.ones(len(X)) if weights is None else weights
    found = []
    for column in np.flatnonzero(~leave[: X.shape[1]]):
        known = (weights > 0) & ~np.isnan(X[:, column])
        x = X[known, column].astype(float)
        w = weights[known].astype(float)
        low, high = x.min(initial=np.inf), x.max(initial=-np.inf)
        if not ((low < x) & (x < high)).any():
            continue
        unit = RANGE_SHARE * (high - low)
        median = np.quantile(x, 0.5, weights=w, method="inverted_cdf")
        distance = np.average(np.abs(x - median), weights=w)
        if np.average(((x - median) / distance) ** 2, weights=w) > HEAVY**2:
            low = high = median
            unit = distance
        if 0 < unit < np.inf:
            found.append((column, low, high, unit))
    return Tails(*map(np.array, zip(*found, strict=True))) if found else None
