"""Each column's mean and scale, from weighted sums that add up over blocks of rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rnnport.arrays import Array
from rnnport.training.partitions import Data, Partitions
from rnnport.training.rows import (
    FeatureMatrix,
    Rows,
    Scaling,
    block_rows,
    require_finite_rows,
    spans,
)

# Left as it is, a column of 0 and 1 would spread half as far as a standardised one, at best.
CODED_SCALE = 2 / 3

# From a block of rows, their weights and the number of the first.
type BlockSums = Callable[[FeatureMatrix, Array, int], Array]


def _total(data: Data, sums: BlockSums) -> Array:
    add = partial(_add_blocks, sums)
    return data.total(add) if isinstance(data, Partitions) else add(data, 0)


@np.errstate(all="ignore")
def _add_blocks(sums: BlockSums, rows: Rows, first_row: int) -> Array:
    total = np.zeros(())
    # Each block gives a sum for every column, so a sparse block should hold as many values.
    values = max(1, rows.row_values)
    step = max(block_rows(8 * values), rows.X.shape[1] // values)
    for span in spans(len(rows), step):
        weights = np.ones(span.stop - span.start) if rows.weights is None else rows.weights[span]
        total = total + sums(rows.X[span], weights, first_row + span.start)
    return total


def _mapped(block: FeatureMatrix, function: Callable[[Array], Array]) -> FeatureMatrix:
    """`function` of every stored value. It must turn 0 into 0."""
    if isinstance(block, np.ndarray):
        return function(block)
    return type(block)((function(block.data), block.indices, block.indptr), block.shape)


def _known_sums(
    names: list[str] | None, block: FeatureMatrix, weights: Array, first_row: int
) -> Array:
    """By column: the sum and the weight of known values; the gaps in training rows, and in all."""
    sums = np.zeros((4, block.shape[1]))
    sums[0] = weights.astype(np.result_type(block.dtype, np.float32)) @ block
    sums[1] = weights.sum()
    if not np.isfinite(sums[0]).all():
        known = _mapped(block, lambda x: np.where(np.isnan(x), 0, x))
        require_finite_rows(known, first_row, None if names is None else np.array(names, object))
        gaps = _mapped(block, np.isnan)
        sums[0] = weights @ known
        sums[1] = weights @ ~gaps if isinstance(gaps, np.ndarray) else sums[1] - weights @ gaps
        sums[2] = (weights > 0).astype(float) @ gaps
        sums[3] = np.ones(len(weights)) @ gaps
    return sums


def means(data: Data, names: list[str] | None = None) -> tuple[Array, Array, bool]:
    """Each column's mean and its count of gaps, in rows with weight; and whether any row has one.

    A column with no known value has the mean 0. An infinite value is an error.
    """
    total, weight, gaps, all_gaps = _total(data, partial(_known_sums, names))
    _require_moderate(total)
    return total / np.where(weight > 0, weight, 1), gaps.astype(int), bool(all_gaps.any())


def _spread_sums(
    origin: Array | None, count: bool, block: FeatureMatrix, weights: Array, _: int
) -> Array:
    """By column: the sums of x - origin and of its square; the weights of x != 0 and of x == 1."""
    sums = np.zeros((4, block.shape[1]))
    offsets = block.astype(float) if origin is None else block - origin
    sums[0] = weights @ offsets
    sums[1] = weights @ _mapped(offsets, np.square)
    if count:
        sums[2] = weights @ _mapped(block, lambda x: (x != 0).astype(float))
        sums[3] = weights @ _mapped(block, lambda x: (x == 1).astype(float))
    return sums


@np.errstate(all="ignore")
def scaling(data: Data, origin: Array, coded: Array | None = None) -> tuple[Scaling, Array]:
    """How to standardise rows without gaps, and which columns are constant.

    `origin` is near the mean, which saves digits.

    Without `coded`, every column gets a standard deviation of 1. That would blow up a rare
    column; so with it, those marked and those of 0 and 1 get a fixed scale, and one that is mostly
    0 is measured by its other values. Sparse columns are all measured so, and only ever shrunk.
    """
    dense = isinstance(data, Partitions) or isinstance(data.X, np.ndarray)
    sums = partial(_spread_sums, origin if dense else None, coded is not None or not dense)
    shift, square, nonzero, ones = _total(data, sums) / data.total_weight()
    if dense:
        mean = origin + shift
        variance = np.maximum(square - shift**2, 0)
        scale = np.sqrt(variance)
        # A column that varies only by rounding is a constant.
        precision = np.finfo(data.dtype)
        constant = scale <= np.maximum(4 * precision.eps * np.abs(mean), precision.tiny)
        if coded is not None:
            scale = np.where(nonzero < 0.5, np.sqrt((variance + mean**2) / nonzero), scale)
            scale[coded | (ones == nonzero)] = CODED_SCALE
        scale[constant] = 1
    else:
        mean = np.zeros_like(shift)
        scale = np.fmax(1, np.sqrt(square / nonzero))
        constant = nonzero == 0
    _require_moderate(scale.astype(data.dtype))
    return Scaling(mean.astype(data.dtype), scale.astype(data.dtype)), constant


def _require_moderate(values: Array) -> None:
    fine = np.isfinite(values)
    if not fine.all():
        raise ValueError(f"column {fine.argmin() + 1} holds numbers too large to add up")
