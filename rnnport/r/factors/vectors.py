"""Whatever stands for an R vector, as a Series, and its distinct values."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from rnnport.arrays import Array
from rnnport.checks import unwrapped

_LONG = 1000  # from here the short cuts pay


def as_vector(values: object) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if len(shape := getattr(values, "shape", ())) > 1:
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
    if isinstance(given, np.ndarray) and given.dtype.kind == "U" and given.shape > (_LONG,):
        # A checksum of the letters spares making a Python string of each item.
        letters = np.ascontiguousarray(given).view(np.uint32).reshape(len(given), -1)
        odd = np.random.default_rng(0).integers(2**32, size=letters.shape[1], dtype=np.uint32) | 1
        codes, places = _grouped(np.einsum("ij,j->i", letters, odd))
        if given.ndim == 1 and (letters[places].take(codes, axis=0) == letters).all():
            return codes, given[places].tolist()
    values = as_vector(given)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array.codes, list(values.array.categories)
    if values.dtype == object or getattr(values.dtype, "storage", None) == "python":
        # Equal texts are mostly one object, and addresses are far quicker to compare.
        objects = np.ascontiguousarray(values.array)
        if len(objects) > _LONG and len(set(map(id, objects[:_LONG]))) < 0.9 * _LONG:
            shared, places = _grouped(np.frombuffer(objects.tobytes(), np.intp))
            codes, found = _by_value(values.take(places))
            return shared if len(found) == len(places) else codes.take(shared), found
        values = pd.Series(objects, dtype=object, name=values.name, copy=False)  # quicker than str
    return _by_value(values)


def _by_value(values: pd.Series) -> tuple[Array, list[object]]:
    try:
        codes, found = pd.factorize(values, size_hint=min(len(values), _LONG))
    except TypeError:
        raise TypeError(f"{values.name or 'a factor'} cannot hold lists or arrays") from None
    return codes, list(found.to_numpy()) if values.dtype == np.float32 else found.tolist()


def _grouped(keys: Array) -> tuple[Array, Array]:
    """Codes for the keys, in order of appearance, and a position at which each code stands."""
    codes, found = pd.factorize(keys, size_hint=_LONG)
    early = codes[: 100 * len(found)]
    seen = early if early.max() == len(found) - 1 else codes
    places = np.empty(len(found), np.intp)
    places[seen] = np.arange(len(seen))
    return codes, places
