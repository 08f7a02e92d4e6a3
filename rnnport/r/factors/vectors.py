"""Whatever stands for an R vector, as a Series, and its distinct values."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from rnnport.arrays import Array
from rnnport.checks import unwrapped
from rnnport.frames import is_table, to_pandas, to_series
from rnnport.r.factors.long_text import LONG, by_checksum, by_identity


def as_vector(values: object) -> pd.Series:
    """One column of values, from a list, an array, a Series or a table of one column."""
    values = to_series(values)
    if is_table(values) and not isinstance(values, dict):
        values = to_pandas(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    shape = getattr(values, "shape", ())
    if len(shape) > 1:
        raise ValueError(f"expected one column of values; got shape {shape}")
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, list | tuple) and values and isinstance(values[0], str):
        return pd.Series(np.fromiter(values, object, len(values)), dtype=object, copy=False)
    values = unwrapped(values)
    vector = pd.Series(values, copy=False)
    # A missing value turns integers into doubles, which R writes otherwise: 1e+05.
    if vector.dtype.kind == "f" and isinstance(values, list) and infer_dtype(values) == "integer":
        return pd.Series(values, dtype=object)
    return vector


def flattened(x: object) -> pd.Series | Array:
    """As in R, a matrix is read column by column."""
    if isinstance(x, np.ndarray) and not isinstance(x, np.ma.MaskedArray):
        return np.asarray(x).ravel("F")
    if isinstance(x, pd.DataFrame) and x.shape[1] > 1 and x.dtypes.nunique() == 1:
        return x.to_numpy().ravel("F")
    return as_vector(x)


def distinct(given: object) -> tuple[Array, list[object]]:
    """Codes (-1 where missing) and the values that they stand for, in no special order."""
    if isinstance(given, np.ndarray) and given.dtype.kind == "U" and given.ndim == 1:
        groups = by_checksum(given) if len(given) > LONG else None
        if groups:
            codes, examples = groups
            return codes, given[examples].tolist()
    values = as_vector(given)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array.codes, list(values.array.categories)
    if values.dtype == object or getattr(values.dtype, "storage", None) == "python":
        objects = np.ascontiguousarray(values.array)
        groups = by_identity(objects) if len(objects) > LONG else None
        if groups:
            object_codes, examples = groups
            codes, found = _by_value(values.take(examples))
            return object_codes if len(found) == len(examples) else codes.take(object_codes), found
        values = pd.Series(objects, dtype=object, name=values.name, copy=False)  # quicker than str
    return _by_value(values)


def _by_value(values: pd.Series) -> tuple[Array, list[object]]:
    try:
        codes, found = pd.factorize(values, size_hint=min(len(values), LONG))
    except TypeError:
        raise TypeError(f"{values.name or 'a factor'} cannot hold lists or arrays") from None
    return codes, list(found.to_numpy()) if values.dtype == np.float32 else found.tolist()
