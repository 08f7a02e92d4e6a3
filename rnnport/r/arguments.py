"""Arguments as R reads them. R has no scalars, so a vector of length one stands for its value."""

import math
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rnnport.arrays import Array

if TYPE_CHECKING:
    from pandas.api.extensions import ExtensionArray


def single(value: object) -> object:
    """The one item of a vector of length one. Anything else is returned as it is."""
    if isinstance(value, int | float | str) or np.size(array := np.asarray(value)) != 1:
        return value
    return array.item()


def number(value: object, name: str) -> float:
    """A finite number that is not negative."""
    item = single(value)
    if not isinstance(item, numbers.Real) or not 0 <= float(item) < math.inf:
        raise ValueError(f"{name} must be a number of at least 0; got {value!r}")
    return float(item)


def count(value: object, name: str) -> int:
    """R truncates a fractional count: 0.8 * 683 rows are 546."""
    return value if type(value) is int and value >= 0 else int(number(value, name))


def flag(value: object, name: str) -> bool:
    item = single(value)
    if not isinstance(item, int | float) or item not in (0, 1):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(item)


def choice(value: object, choices: Sequence[str], name: str) -> str:
    """One of `choices`, of which the first letters are enough."""
    item = single(value)
    matches = [c for c in choices if isinstance(item, str) and c.startswith(item)]
    if len(matches) != 1:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return matches[0]


def numeric(values: object, name: str) -> Array:
    """Doubles, with NaN where missing. Like R's arithmetic, it refuses factors, text and times."""
    dtypes = getattr(values, "dtypes", None) if hasattr(values, "columns") else None
    if dtypes is not None:
        for column, dtype in dtypes.items():
            if dtype.kind not in "biuf":
                raise TypeError(f"{name} must hold numbers; its column {column!r} is {dtype}")
    else:
        dtype = values.dtype if hasattr(values, "dtype") else np.asarray(values).dtype
        # A list of numbers with None among them has the type object.
        if dtype.kind not in "biuf" and dtype.name != "object":
            raise TypeError(f"{name} must hold numbers; got {dtype.name}")
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    try:
        if hasattr(values, "isna") and hasattr(values, "to_numpy"):
            return values.to_numpy(float, na_value=np.nan)
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold numbers: {error}") from None


def bare(x: object) -> "Array | ExtensionArray":
    """The values of `x` without an index. A factor stays one, and mixed items stay mixed."""
    if hasattr(x, "array") and hasattr(x, "dtype"):  # a Series or an Index
        return np.asarray(x) if isinstance(x.dtype, np.dtype) else x.array
    if hasattr(x, "take") and not isinstance(x, np.generic):
        return x
    if isinstance(x, list | tuple):
        kinds = set(map(type, x))
        if not (all(issubclass(k, numbers.Real) for k in kinds) or kinds <= {str, np.str_}):
            return np.array(x) if kinds == {np.bool_} else np.fromiter(x, object, len(x))
    array = np.asarray(x)
    if array.dtype == object and not array.ndim:
        raise TypeError(f"expected a number or a vector; got a {type(x).__name__}")
    return np.atleast_1d(array)
