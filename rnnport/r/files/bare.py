"""A vector's values alone, whatever its attributes say that they mean."""

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files.nodes import NA_INTEGER, Node, require_read

type Values = Array | pd.api.extensions.ExtensionArray

TEXT = pd.StringDtype(na_value=np.nan)
_ONE_STRING = pd.array([""], pd.StringDtype("python", np.nan))


def atomic(node: Node) -> Values:
    kind, values = node.type, node.values
    if kind == "character":
        return _text(node)
    if kind in ("double", "complex"):
        parts = values if kind == "double" else values.view(float)
        if parts[0] == parts[0] if len(parts) == 1 else not np.isnan(parts).any():
            return values
        # pandas has one missing value, so the sign bit keeps R's NaN apart from its NA.
        # NA keeps its other bits, where haven puts Stata's .a to .z, but is made a quiet NaN.
        gaps, bits = np.isnan(parts), parts.view(np.uint64).copy()
        is_na = bits[gaps] & 0xFFFFFFFF == 1954
        quiet = bits[gaps] & 0x7FFFFFFFFFFFFFFF | 1 << 51
        bits[gaps] = np.where(is_na, quiet, np.uint64(0xFFF8 << 48))
        return bits.view(values.dtype)
    if kind in ("integer", "logical"):
        # 64 bits, because NumPy's 32-bit arithmetic overflows in silence where R's gives NA.
        wide = values.astype(np.int64 if kind == "integer" else bool)
        if values.item() != NA_INTEGER if len(values) == 1 else NA_INTEGER not in values:
            return wide
        nullable = pd.arrays.IntegerArray if kind == "integer" else pd.arrays.BooleanArray
        return nullable(wide, values == NA_INTEGER)
    require_read(node)
    if kind != "raw":
        raise ValueError(f"it has a {kind} where a vector should be")
    return values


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
