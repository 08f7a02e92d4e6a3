"""A vector's values alone, whatever its attributes say that they mean."""

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files.nodes import NA_INTEGER, Node, is_na, require_read

type Values = Array | pd.api.extensions.ExtensionArray

TEXT = pd.StringDtype(na_value=np.nan)
_SIGN_BIT = np.uint64(1 << 63)
_QUIET_BIT = np.uint64(1 << 51)
_NEGATIVE_NAN = np.uint64(0xFFF8 << 48)
_ONE_STRING = pd.array([""], pd.StringDtype("python", np.nan))


class RawArray(np.ndarray):
    """A matrix or array of R's type raw. Other arrays of bytes go to R as integers."""


def atomic(node: Node) -> Values:
    if node.type == "character":
        return _text(node)
    if node.type in ("double", "complex"):
        return _numbers(node.values)
    if node.type in ("integer", "logical"):
        return _integers(node)
    require_read(node)
    if node.type != "raw":
        raise ValueError(f"it has a {node.type} where a vector should be")
    return node.values


def _numbers(values: Array) -> Array:
    """pandas has one missing value, so the sign bit keeps R's NaN apart from its NA."""
    parts = values.view(float)
    gaps = np.isnan(parts)
    if not np.count_nonzero(gaps):
        return values
    bits = parts.view(np.uint64).copy()
    # NA keeps its other bits, where haven puts Stata's .a to .z, but is made a quiet NaN.
    quiet_na = bits[gaps] & ~_SIGN_BIT | _QUIET_BIT
    bits[gaps] = np.where(is_na(parts[gaps]), quiet_na, _NEGATIVE_NAN)
    return bits.view(values.dtype)


def _integers(node: Node) -> Values:
    # 64 bits, because NumPy's 32-bit arithmetic overflows in silence where R's gives NA.
    values = node.values.astype(np.int64 if node.type == "integer" else bool)
    gaps = node.values == NA_INTEGER
    if not np.count_nonzero(gaps):
        return values
    nullable = pd.arrays.IntegerArray if node.type == "integer" else pd.arrays.BooleanArray
    return nullable(values, gaps)


def _text(node: Node) -> Values:
    if len(node.words) == 1 and type(node.words[0]) is str:
        one = _ONE_STRING.copy()  # a tenth of the time that pandas takes to make one
        np.asarray(one)[0] = node.words[0]
        return one
    values = np.fromiter(node.words, object, len(node.words))
    if pd.api.types.infer_dtype(values) not in ("string", "empty") and bytes in map(type, values):
        return values
    return pd.array(values, TEXT, copy=False)


@np.errstate(invalid="ignore")
def floats(node: Node) -> Array:
    if node.type == "double":
        return node.values + 0.0
    if node.type not in ("integer", "logical"):
        raise ValueError(f"it has a {node.type} where numbers should be")
    return np.where(node.values == NA_INTEGER, np.nan, node.values)
