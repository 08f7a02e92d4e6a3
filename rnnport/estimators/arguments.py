"""An estimator's X and y, in the forms that a Model takes."""

from collections.abc import Collection
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from rnnport.checks import numeric
from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.inputs import Inputs
from rnnport.frames import TableLike, frame_or_none, is_table, to_pandas, to_series
from rnnport.training.partitions import by_rows, is_dask
lazy from rnnport.r.files.labels import labelled

type RowsLike = TableLike | ArrayLike | sparse.sparray | sparse.spmatrix


def as_inputs(estimator: BaseEstimator, X: RowsLike, columns: Collection[str] = ()) -> Inputs:
    """`columns` are those that a fitted model reads, which tell a row's Series from a column."""
    if is_dask(X):
        lazy_rows = by_rows(X)
        check_array(np.zeros([min(n, 2) for n in lazy_rows.shape], X.dtype), estimator=estimator)
        return lazy_rows
    if hasattr(X, "to_dask_array"):
        raise TypeError(
            "a Dask DataFrame cannot be encoded; pass X.compute(), or "
            "X.to_dask_array(lengths=True) if it holds only numbers"
        )
    frame = None if sparse.issparse(X) else frame_or_none(X, columns)
    if frame is not None:
        if len(frame) == 0:
            raise ValueError("X has no rows")
        return frame
    values = numeric(X, "X") if isinstance(X, np.ma.MaskedArray) else X
    matrix = check_array(values, accept_sparse="csr", ensure_all_finite=False, estimator=estimator)
    return numeric(matrix, "X") if matrix.dtype == object else matrix


def as_in_training(
    estimator: BaseEstimator, X: RowsLike, encoder: ColumnEncoder, has_formula: bool
) -> Inputs:
    """New rows, checked by scikit-learn's rule unless their columns are picked by name."""
    if type(X) is np.ndarray and encoder.by_position:
        is_sound = X.dtype.kind == "f" and X.shape[1:] == (encoder.n_columns,) and len(X)
        if is_sound:
            return X  # scikit-learn's checks take far longer than one row does
    rows = as_inputs(estimator, X, () if encoder.by_position else encoder.kinds)
    if not isinstance(rows, pd.DataFrame):
        if encoder.encoding is None:  # otherwise the encoder says that it needs a frame
            validate_data(estimator, rows, reset=False, skip_check_array=True)
        return rows
    is_pandas = isinstance(X, pd.DataFrame)
    if has_formula or encoder.left_out or not (is_pandas or encoder.by_position):
        return rows
    checked = rows
    if not all(isinstance(label, str) for label in rows.columns):
        # scikit-learn refuses a mix of text and other names, which fit takes.
        checked = rows.set_axis(range(rows.shape[1]), axis=1)
    validate_data(estimator, checked, reset=False, skip_check_array=True)
    return rows


def as_target(estimator: BaseEstimator, y: ArrayLike | None) -> ArrayLike:
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    if hasattr(y, "to_dask_array"):
        return np.asarray(y)
    return to_pandas(y) if is_table(y) else cast(ArrayLike, to_series(y))


def as_class_target(estimator: BaseEstimator, y: ArrayLike | None) -> ArrayLike:
    y = as_target(estimator, y)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        column_or_1d(y, warn=True)
        y = y.iloc[:, 0]
    elif isinstance(y, np.ndarray) and y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if isinstance(y, pd.Series) and y.attrs:
        return labelled(y)  # codes from SPSS or Stata become their labels
    return y
