"""How every public function reads a number, a choice, a vector or a matrix.

Each function takes the value and then the argument's name, for the error message. R has no scalars,
so a vector of length one stands for its value. Nothing here changes its argument.
"""

import math
import numbers
from collections.abc import Collection, Sequence
from typing import TypeGuard

import numpy as np
lazy import pandas as pd
lazy from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array, inner
lazy from rnnport.frames import is_table, to_pandas


def single(value: object) -> object:
    """The one item of a vector of length one. Anything else is returned as it is."""
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, list | tuple) and len(value) > 1:
        return value
    array = np.asarray(value)
    return array.item() if array.size == 1 else value


def real(value: object, name: str) -> float:
    """Any number but NaN."""
    item = single(value)
    if not isinstance(item, numbers.Real) or math.isnan(item):
        raise ValueError(f"{name} must be a number; got {value!r:.60}")
    return float(item)


def number(value: object, name: str) -> float:
    """A finite number that is not negative."""
    item = single(value)
    if not isinstance(item, numbers.Real) or not 0 <= float(item) < math.inf:
        raise ValueError(f"{name} must be a number of at least 0; got {value!r:.60}")
    return float(item)


def count(value: object, name: str) -> int:
    """A size, whose fraction R cuts off: 0.8 * 683 rows are 546."""
    return int(number(value, name))


def whole_number(value: object, name: str, least: int = 1) -> int:
    """A size that must be exact. 10.0 passes, since R writes whole numbers as doubles."""
    item = single(value)
    if isinstance(item, int | numbers.Real) and not isinstance(item, bool):
        is_whole = float(item).is_integer()
        if is_whole and float(item) >= least:
            return int(float(item))
    raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r:.60}")


def flag(value: object, name: str) -> bool:
    """True or False. Text is refused, since in Python "FALSE" would be true."""
    item = single(value)
    if not isinstance(item, int | float) or item not in (0, 1):
        raise ValueError(f"{name} must be True or False; got {value!r:.60}")
    return bool(item)


def choice(value: object, name: str, allowed: Collection[str], *, partial: bool = False) -> str:
    """One of `allowed`. If `partial`, its first letters are enough, as for R's ``match.arg``."""
    item = single(value)
    if isinstance(item, str) and item in allowed:
        return item
    if isinstance(item, str) and partial:
        matches = [option for option in allowed if option.startswith(item)]
        if len(matches) == 1:
            return matches[0]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r:.60}")


def numeric(values: object, name: str, advice: str = "") -> Array:
    """Doubles of any shape, with NaN where missing.

    Like R's arithmetic, it refuses factors, text and times. `advice` ends that message.
    """
    if type(values) is np.ndarray and values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    array = _as_array(values, name, advice)
    if array.dtype == object:
        cells = [_cell(value, name, advice) for value in array.flat]
        return np.array(cells, float).reshape(array.shape)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers; got {array.dtype.name}{advice}")
    return array.astype(float, copy=False)


def _as_array(values: object, name: str, advice: str) -> Array:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    if not isinstance(values, np.ndarray | np.generic | numbers.Number | list | tuple | range):
        if isinstance(values, pd.DataFrame):
            array = values.to_numpy()
            if array.dtype.kind in "biuf" and not _hides_factors(values, array):
                return array
        if is_table(values) and not isinstance(values, dict):
            return _from_pandas(to_pandas(values), name, advice)
        if isinstance(values, pd.Series | pd.Index | ExtensionArray):
            return _from_pandas(pd.Series(values), name, advice)
    try:
        return np.asarray(unwrapped(values))
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length{advice}") from None


def _hides_factors(frame: pd.DataFrame, array: Array) -> bool:
    """Whether some of the numbers in the frame's `array` are the levels of a Categorical."""
    # pandas gives a read-only view if the columns are stored together, which factors never are.
    # Asking for the types would make training on the lab's frame half as long again.
    if array.shape[1] > 1 and not array.flags.writeable:
        return False
    return any(isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes.tolist())


def _from_pandas(values: pd.DataFrame | pd.Series, name: str, advice: str) -> Array:
    is_frame = isinstance(values, pd.DataFrame)
    types = list(values.dtypes.items()) if is_frame else [(None, values.dtype)]
    for column, dtype in types:
        if dtype.kind not in "biuf" and dtype != np.dtype(object):
            culprit = f"its column {column!r} is" if is_frame else "got"
            raise TypeError(f"{name} must hold numbers; {culprit} {dtype.name}{advice}")
    if any(dtype.kind == "O" for _, dtype in types):
        return values.to_numpy()
    return values.to_numpy(float, na_value=np.nan)


def _cell(value: object, name: str, advice: str) -> float:
    if isinstance(value, numbers.Number | np.bool_) and not isinstance(value, complex):
        return float(value)  # type: ignore[arg-type]
    if value is None or value is pd.NA:
        return math.nan
    raise TypeError(f"{name} must hold numbers; got {value!r:.60}{advice}")


def vector(values: object, name: str) -> Array:
    """Doubles in one row. As in R, a matrix is read column by column."""
    require_joined(values, name)
    return numeric(values, name).ravel("F")


def matrix(values: object, name: str) -> Array:
    """Doubles in rows and columns. As in R, a vector is one column."""
    array = numeric(values, name)
    if array.ndim > 2:
        raise ValueError(f"{name} must be a vector or a matrix; got shape {array.shape}")
    return array if array.ndim == 2 else array.reshape(-1, 1)


def bare(x: object) -> Array | ExtensionArray:
    """The values of `x` without an index. A factor stays one, and mixed items stay mixed."""
    if hasattr(x, "array") and hasattr(x, "dtype"):  # a Series or an Index
        return np.asarray(x) if isinstance(x.dtype, np.dtype) else x.array
    if hasattr(x, "take") and not isinstance(x, np.generic):
        return x
    x = unwrapped(x)
    if isinstance(x, list | tuple):
        kinds = set(map(type, x))
        all_numbers = all(issubclass(kind, numbers.Real) for kind in kinds)
        if not (all_numbers or kinds <= {str, np.str_} or kinds == {np.bool_}):
            return np.fromiter(x, object, len(x))
    array = np.asarray(x)
    if array.dtype == object and not array.ndim:
        raise TypeError(f"expected a number or a vector; got a {type(x).__name__}")
    return np.atleast_1d(array)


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


def surely_finite(values: Array) -> bool:
    """A quick test by one dot product. It also fails for values whose squares overflow."""
    flat = values.ravel("K")
    return math.isfinite(inner(flat, flat))


def require_finite(
    values: Array, name: str, columns: Sequence[object] | Array | None = None, first_row: int = 0
) -> None:
    """Name the first missing or infinite entry, counting from 1 as R does."""
    if surely_finite(values):
        return
    bad = ~np.isfinite(values)
    if not bad.any():
        return
    at = np.unravel_index(bad.argmax(), bad.shape)
    place = f"position {first_row + at[0] + 1}"
    if len(at) == 2:
        label = "" if columns is None else f" ({columns[int(at[1])]!r})"
        place = f"row {first_row + at[0] + 1}, column {at[1] + 1}{label}"
    what = "a missing value (NA or NaN)" if np.isnan(values[at]) else "an infinite value (inf)"
    raise ValueError(f"{name} has {what} at {place}, counting from 1")
