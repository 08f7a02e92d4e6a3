"""Data as the passes take it: a block of rows at a time, scaled, in the working precision."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rnnport.arrays import Array

# A block and its activations should stay in one core's cache between the two passes.
BLOCK_BYTES = 2**20
MIN_BLOCK_ROWS = 256


class Scaling(NamedTuple):
    mean: Array
    scale: Array


class Block(NamedTuple):
    X: Array
    labels: Array
    targets: Array  # the labels, one-hot
    weights: Array | None


def block_rows(row_bytes: int) -> int:
    return max(MIN_BLOCK_ROWS, BLOCK_BYTES // row_bytes // 32 * 32)


def spans(n_rows: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def read_features(X: Any, where: slice | Array, dtype: Any, scaling: Scaling | None) -> Array:
    """Some rows of an array, memory map or CSR matrix. X itself is never written to."""
    block = X[where]
    if not isinstance(block, np.ndarray):
        block = block.toarray()
    if scaling is None:
        # BLAS and the tapes need rows or columns that are unbroken, ascending and aligned.
        usable = block.flags.aligned and block.itemsize in block.strides and min(block.strides) > 0
        return block.astype(dtype, copy=not usable)
    own = not isinstance(where, slice) and block.dtype == dtype
    block = np.subtract(block, scaling.mean, block if own else None).astype(dtype, copy=False)
    block *= 1 / scaling.scale
    return block


@dataclass(frozen=True)
class Rows:
    """Labelled data, read in blocks and never copied whole."""

    X: Any
    labels: Array  # from 0
    n_classes: int
    dtype: Any = np.float64
    weights: Array | None = None
    scaling: Scaling | None = None
    subset: Array | None = None  # the rows in use, where some are held out

    def __len__(self) -> int:
        return len(self.labels if self.subset is None else self.subset)

    def total_weight(self) -> float:
        if self.weights is None:
            return len(self)
        return float((self.weights if self.subset is None else self.weights[self.subset]).sum())

    def read(self, where: slice | Array) -> Block:
        if self.subset is not None:
            where = self.subset[where]
        labels = self.labels[where]
        classes = np.arange(self.n_classes, dtype=labels.dtype)
        hot = (classes[:, None] == labels).T  # by column, as the logits are
        return Block(
            read_features(self.X, where, self.dtype, self.scaling),
            labels,
            hot.astype(self.dtype),
            None if self.weights is None else self.weights[where].astype(self.dtype),
        )
