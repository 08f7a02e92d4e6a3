"""Data as the passes take it: a block of rows at a time, scaled, in the working precision."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
lazy from scipy.sparse import csr_array

from rnnport.arrays import Array
from rnnport.checks import require_finite, surely_finite

# A dataclass reads its annotations, and an alias keeps SciPy unloaded.
type SparseMatrix = csr_array
type FeatureMatrix = Array | SparseMatrix

# A block and its activations should stay in one core's cache between the two passes.
BLOCK_BYTES = 2**20
MIN_BLOCK_ROWS = 256


class Scaling(NamedTuple):
    mean: Array
    scale: Array


@dataclass(frozen=True)
class Centred:
    """`sparse - outer(left, right)`, which is dense and so is never formed."""

    sparse: SparseMatrix
    left: Array
    right: Array

    @property
    def T(self) -> Centred:
        return Centred(self.sparse.T, self.right, self.left)

    def dot(self, other: Array) -> Array:
        return self.sparse @ other - np.outer(self.left, self.right @ other)


def block_rows(row_bytes: int) -> int:
    return max(MIN_BLOCK_ROWS, BLOCK_BYTES // row_bytes // 32 * 32)


def spans(n_rows: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def row_values(X: FeatureMatrix) -> int:
    """How many values a row stores, on average."""
    return X.shape[1] if isinstance(X, np.ndarray) else X.nnz // max(1, X.shape[0]) + 1


def stored_values(block: FeatureMatrix | Centred) -> Array:
    if isinstance(block, Centred):
        return block.sparse.data
    return block if isinstance(block, np.ndarray) else block.data


def read_features(
    X: FeatureMatrix, where: slice | Array, dtype: DTypeLike, scaling: Scaling | None
) -> FeatureMatrix:
    """Some rows of an array, memory map or CSR matrix. X itself is never written to."""
    block = X[where]
    if not isinstance(block, np.ndarray):
        return _read_sparse(block, dtype, scaling)
    if scaling is None:
        return block.astype(dtype, copy=False)
    block = (block - scaling.mean).astype(dtype, copy=False)
    block *= 1 / scaling.scale
    return block


def _read_sparse(block: csr_array, dtype: DTypeLike, scaling: Scaling | None) -> FeatureMatrix:
    values = block.data if scaling is None else block.data / scaling.scale[block.indices]
    block = type(block)(
        (values.astype(dtype, copy=False), block.indices, block.indptr), block.shape
    )
    if scaling is None or not scaling.mean.any():
        return block
    shift = (scaling.mean / scaling.scale).astype(dtype)
    return Centred(block, np.ones(block.shape[0], dtype), shift)


def require_finite_rows(X: FeatureMatrix, first_row: int = 0, columns: Array | None = None) -> None:
    if X.dtype.kind != "f":
        return
    if isinstance(X, np.ndarray):
        for span in spans(len(X), block_rows(X.shape[1] * X.itemsize)):
            require_finite(X[span], "X", columns, first_row + span.start)
    elif not surely_finite(X.data):
        row = int(np.searchsorted(X.indptr, np.isfinite(X.data).argmin(), "right")) - 1
        require_finite(X[row : row + 1].toarray(), "X", columns, first_row + row)


@dataclass(frozen=True)
class Rows:
    """Data with their answers, read in blocks and never copied whole."""

    X: FeatureMatrix
    y: Array  # classes from 0, or a (rows, outputs) matrix of numbers
    n_outputs: int
    dtype: DTypeLike = np.float64
    weights: Array | None = None
    scaling: Scaling | None = None
    subset: Array | None = None  # the rows in use, where some are held out

    def __len__(self) -> int:
        return len(self.y if self.subset is None else self.subset)

    def total_weight(self) -> float:
        if self.weights is None:
            return len(self)
        return float(self.weights[self.locate(slice(None))].sum())

    def locate(self, where: slice | Array) -> slice | Array:
        """From positions among the rows in use to positions in X."""
        return where if self.subset is None else self.subset[where]

    def features(self, where: slice | Array, scaling: tuple[Array, Array] | None) -> FeatureMatrix:
        """The rows at these positions in X, under any scaling."""
        return read_features(self.X, where, self.dtype, scaling and Scaling(*scaling))

    @cached_property
    def row_values(self) -> int:
        return row_values(self.X)
