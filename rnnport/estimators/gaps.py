"""Filling the gaps of a dense, sparse or Dask matrix. The matrix itself is never written to."""

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse import csr_array

from rnnport.arrays import Array
from rnnport.training.partitions import is_dask
lazy from rnnport.estimators.features import Matrix


def filled(X: Matrix, means: Array, marked: list[int], gaps: list[Array] | None) -> Matrix:
    """X with `means` for NaN, and then a column of 0 and 1 for each variable in `marked`.

    `gaps` lists the rows that lack each variable. Without it, the variables are X's columns.
    """
    dtype = np.result_type(X.dtype, np.float32)
    if is_dask(X):
        chunks = (X.chunks[0], X.shape[1] + len(marked))
        meta = np.empty((0, 0), dtype)
        return X.map_blocks(_dense, means, marked, None, chunks=chunks, meta=meta)
    if not isinstance(X, np.ndarray):
        return _sparse(X.astype(dtype), means, marked)
    # The least value is NaN if any is, and takes no memory to find.
    return _dense(X, means, marked, gaps) if marked or np.isnan(X.min(initial=0)) else X


def _dense(X: Array, means: Array, marked: list[int], gaps: list[Array] | None) -> Array:
    n_rows, width = X.shape
    dtype = np.result_type(X.dtype, np.float32)
    result = np.zeros_like(X, dtype, shape=(n_rows, width + len(marked)), subok=False)
    holes = np.isnan(X)
    result[:, :width] = X
    np.copyto(result[:, :width], means, where=holes)
    for column, v in enumerate(marked, width):
        result[holes[:, v] if gaps is None else gaps[v], column] = 1
    return result


def _sparse(X: csr_array, means: Array, marked: list[int]) -> csr_array:

    holes = np.isnan(X.data)
    marks = sparse.csr_array((holes, X.indices, X.indptr), X.shape)[:, marked]
    marks.eliminate_zeros()
    X.data[holes] = means[X.indices[holes]]
    return sparse.hstack([X, marks], "csr", X.dtype)
