"""From a caller's X to a matrix of numbers. Arrays and memory maps pass through uncopied."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from rnnport.arrays import Array
from rnnport.lab.arguments import as_floats
from rnnport.net.inference import Predictor
from rnnport.net.partitions import by_rows, is_dask

ENCODED_CELLS = 2**22  # of a frame's design matrix, held at a time while predicting


def learn_encoding(X: Any, formula: str | None) -> Any:
    """An r.Encoding if X needs one, and otherwise None."""
    is_frame = isinstance(X, pd.DataFrame)
    if formula is None and (not is_frame or all(dtype.kind in "fiub" for dtype in X.dtypes)):
        return None
    if not is_frame:
        raise TypeError(f"a formula needs X to be a DataFrame; got a {type(X).__name__}")
    from rnnport.r.formula import Encoding

    if formula is not None and not str(formula).lstrip().startswith("~"):
        raise ValueError(f"formula must be one-sided, like '~ a + log(b)'; got {formula!r}")
    # A fold of a cross-validation may well hold one level only.
    encoding = Encoding.fit(formula or "~ .", X, strict=False)
    if len(encoding.columns) == encoding.intercept:
        raise ValueError("X gives no feature to learn from")
    return encoding


def check_names(model: Any, X: Any, reset: bool) -> None:
    """scikit-learn's rule: the same columns in the same order. A formula picks its own by name."""
    if reset or not (model.formula and model.encoding_):
        validate_data(model, X, reset=reset, skip_check_array=True)


def as_matrix(model: Any, X: Any, reset: bool = False) -> Any:
    """Values are not yet checked to be finite: that is done a block at a time."""
    if model.encoding_ is not None:
        require_frame(model, X, reset)
        matrix = model.encoding_.matrix(X)
        single = {dtype for dtype in X.dtypes if dtype.kind in "fiu"} == {np.dtype(np.float32)}
        return matrix.astype(np.float32) if single else matrix
    if is_dask(X):
        matrix = by_rows(X)
        check_array(np.zeros([min(n, 2) for n in matrix.shape], matrix.dtype), estimator=model)
        check_names(model, matrix, reset)
        return matrix
    values = X
    if isinstance(X, pd.DataFrame):
        check_names(model, X, reset)
        plain = all(isinstance(t, np.dtype) and t.kind in "fiu" for t in X.dtypes)
        values = X.to_numpy() if plain else as_floats(X, "X")
    elif isinstance(X, np.ma.MaskedArray):
        values = as_floats(X, "X")
    matrix = check_array(values, accept_sparse="csr", ensure_all_finite=False, estimator=model)
    if not isinstance(X, pd.DataFrame):
        check_names(model, X if hasattr(X, "columns") else matrix, reset)
    return matrix if matrix.dtype != object else as_floats(matrix, "X")


def require_frame(model: Any, X: Any, reset: bool = False) -> None:
    if not isinstance(X, pd.DataFrame):
        raise TypeError(
            "this model was fitted on a DataFrame with the columns "
            f"{list(model.encoding_.inputs)}, and needs one; got a {type(X).__name__}"
        )
    if len(X) == 0:
        raise ValueError("X has no rows")
    check_names(model, X, reset)


def apply(model: Any, predictor: Predictor, X: Any, answer: Callable[[Array], Array]) -> Any:
    """answer(logits) for every row of X."""
    if (
        type(X) is np.ndarray
        and X.shape[1:] == (model.n_features_in_,)
        and X.dtype.kind == "f"
        and len(X)
        and model.encoding_ is None
        and "feature_names_in_" not in model.__dict__
    ):
        return predictor(X, answer)  # scikit-learn's checks take far longer than one row does
    if model.encoding_ is not None:
        require_frame(model, X)
        step = max(1, ENCODED_CELLS // model.network_.sizes[0])
        parts = (model.encoding_.matrix(X.iloc[k : k + step], k) for k in range(0, len(X), step))
        return np.concatenate([predictor(part, answer) for part in parts])
    matrix = as_matrix(model, X)
    if not is_dask(matrix):
        return predictor(matrix, answer)
    sample = predictor(np.zeros((1, matrix.shape[1])), answer)
    chunks = (matrix.chunks[0], *sample.shape[1:])
    return matrix.map_blocks(
        predictor, answer, chunks=chunks, drop_axis=[1] * (2 - sample.ndim), meta=sample[:0]
    )
