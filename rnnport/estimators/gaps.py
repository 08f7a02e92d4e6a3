"""Filling the gaps of a dense, sparse or Dask matrix. The matrix itself is never written to."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse

from rnnport.arrays import Array
from rnnport.estimators.inputs import Design, Matrix
from rnnport.training.partitions import is_dask


@dataclass(frozen=True, eq=False)
class GapFiller:
    """A gap becomes its column's mean. Each variable that had gaps gets an input that marks them.

    A variable is one of the encoding's or, without an encoding, a column of the table.
    """

    means: Array  # of the design's columns
    counts: dict[int, int]  # variable: training rows without it
    fills_empty_rows: bool  # whether training had a row with every input missing

    def fill(self, design: Design) -> Matrix:
        """The design with means for NaN, and then a column of 0 and 1 for each of `counts`."""
        X = design.matrix
        if is_dask(X):
            chunks = (X.chunks[0], X.shape[1] + len(self.counts))
            meta = np.empty((0, 0), _float_type(X))
            return X.map_blocks(self._dense, chunks=chunks, meta=meta)
        if not isinstance(X, np.ndarray):
            return self._sparse(X)
        # The least value is NaN if any is, and takes no memory to find.
        return self._dense(X, design.gaps) if self.counts or np.isnan(X.min(initial=0)) else X

    def _dense(self, X: Array, gaps: list[Array] | None = None) -> Array:
        n_rows, width = X.shape
        shape = (n_rows, width + len(self.counts))
        result = np.zeros_like(X, _float_type(X), shape=shape, subok=False)
        is_gap = np.isnan(X)
        result[:, :width] = X
        np.copyto(result[:, :width], self.means, where=is_gap)
        for column, variable in enumerate(self.counts, width):
            rows = is_gap[:, variable] if gaps is None else gaps[variable]
            result[rows, column] = 1
        return result

    def _sparse(self, X: sparse.csr_array) -> sparse.csr_array:
        X = X.astype(_float_type(X))
        is_gap = np.isnan(X.data)
        marks = sparse.csr_array((is_gap, X.indices, X.indptr), X.shape)[:, list(self.counts)]
        marks.eliminate_zeros()
        X.data[is_gap] = self.means[X.indices[is_gap]]
        return sparse.hstack([X, marks], "csr", X.dtype)


def gap_counts(design: Design, column_gaps: Array, weights: Array | None) -> dict[int, int]:
    """How many rows with weight lack each variable. `column_gaps` counts by the design's column."""
    if design.gaps is None:
        counts = column_gaps.tolist()
    elif weights is None:
        counts = [len(rows) for rows in design.gaps]
    else:
        counts = [int(np.count_nonzero(weights[rows])) for rows in design.gaps]
    return {variable: count for variable, count in enumerate(counts) if count}


def _float_type(X: Matrix) -> np.dtype:
    return np.result_type(X.dtype, np.float32)
