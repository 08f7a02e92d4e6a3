"""Arguments as R reads them. R has no scalars, so a vector of length one stands for its value."""

import math
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from rnnport.arrays import Array

if TYPE_CHECKING:
    from pandas.api.extensions import ExtensionArray


def single(value: object) -> object:
    """The one item of a vector of length one. Anything else is returned as it is."""
    if isinstance(value, int | float | str) or (isinstance(value, list | tuple) and value[1:]):
        return value
    return array.item() if (array := np.asarray(value)).size == 1 else value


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


def unwrapped(values: object) -> object:
    """A list such as [k, 1], for R's ``c(k, 1)``, with each vector of length one as its value."""
    if not _holds_vectors(values):
        return values
    return [np.ravel(v)[0] if _is_vector(type(v)) and np.size(v) == 1 else v for v in values]


def require_joined(values: object, name: str) -> None:
    """[a, b] may mean R's ``c(a, b)`` or a matrix, which is read in another order."""
    if _holds_vectors(unwrapped(values)):
        raise TypeError(
            f"{name} is a list of vectors; write np.r_[a, b] for R's c(a, b), "
            "or np.array([a, b]) for a matrix"
        )


def _holds_vectors(values: object) -> TypeGuard[Sequence[Array]]:
    return isinstance(values, list | tuple) and any(map(_is_vector, set(map(type, values))))


def _is_vector(kind: type) -> bool:
    return kind is range or (hasattr(kind, "__array__") and not issubclass(kind, np.generic))


def vector(values: object, name: str) -> Array:
    """Doubles in one row. As in R, a matrix is read column by column."""
    require_joined(values, name)
    return numeric(values, name).ravel("F")


def numeric(values: object, name: str) -> Array:
    """Doubles, with NaN where missing. Like R's arithmetic, it refuses factors, text and times."""
    if not hasattr(values, "dtype") and not hasattr(values, "dtypes"):
        try:
            values = np.asarray(unwrapped(values))
        except ValueError:
            raise ValueError(
                f"{name} must be a vector or a matrix; its parts differ in length"
            ) from None
    if hasattr(values, "columns") and hasattr(values, "dtypes"):
        for column, dtype in values.dtypes.items():
            if dtype.kind not in "biuf":
                raise TypeError(f"{name} must hold numbers; its column {column!r} is {dtype}")
    # A list of numbers with None among them has the type object.
    elif hasattr(values, "dtype") and values.dtype.kind not in "biuf" and values.dtype != object:
        raise TypeError(f"{name} must hold numbers; got {values.dtype.name}")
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
    if isinstance(x := unwrapped(x), list | tuple):
        kinds = set(map(type, x))
        if not (all(issubclass(k, numbers.Real) for k in kinds) or kinds <= {str, np.str_}):
            return np.array(x) if kinds == {np.bool_} else np.fromiter(x, object, len(x))
    array = np.asarray(x)
    if array.dtype == object and not array.ndim:
        raise TypeError(f"expected a number or a vector; got a {type(x).__name__}")
    return np.atleast_1d(array)
