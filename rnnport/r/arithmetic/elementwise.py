"""R's ``round``, ``log``, ``log10`` and ``exp``, which work cell by cell."""

import math

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import numeric
from rnnport.r.named import Named, with_names
lazy from rnnport.frames import is_table, to_pandas

type Cells = np.float64 | Array | pd.Series | pd.DataFrame

DOUBLE_DIGITS = 15
LARGEST_POWER = 308  # of ten, in a double


def c_library(name: str, x: Array) -> Array:
    """The C library's function `name`, which R calls. NumPy's own can differ in the last bit."""
    x = np.asarray(x)
    result = np.array(getattr(np, name)(x))
    ordinary = np.isfinite(result) & np.isfinite(x)  # for the others, Python's math would raise
    result[ordinary] = np.fromiter(map(getattr(math, name), x[ordinary].data), float)
    return result


def logarithm(x: Array, base: Array) -> Array:
    result = c_library("log", x) / c_library("log", base)
    for special in (2, 10):  # exact at their powers, which the quotient is not
        if (base == special).any():
            result = np.where(base == special, c_library(f"log{special}", x), result)
    return result


@np.errstate(all="ignore")
def rounded(x: Array, digits: Array) -> Array:
    """Of the two neighbours with so many decimals, the nearer as doubles; on a tie, the even."""
    digits = np.floor(digits + 0.5)
    size = np.abs(x)
    # Past the largest power of ten, the scale needs two factors.
    scale = _scale(np.minimum(digits, LARGEST_POWER))
    further = _scale(np.maximum(digits - LARGEST_POWER, 0))
    scaled = size * scale * further
    down = np.floor(scaled) / scale / further
    up = np.ceil(scaled) / scale / further
    is_even = np.floor(scaled) % 2 == 0
    goes_down = (size - down < up - size) | ((size - down == up - size) & is_even)
    nearest = np.copysign(np.where(goes_down, down, up), x)
    magnitude = (np.frexp(size)[1] - 0.5) * math.log10(2)
    is_kept = ~np.isfinite(x) | (x == 0) | (digits + magnitude > DOUBLE_DIGITS)
    return np.select(
        [np.isnan(digits), digits == 0, is_kept, digits < -LARGEST_POWER],
        [np.nan, np.rint(x), x, 0.0],
        nearest,
    )


def powers_of_ten(exponents: Array, precision: type[np.floating]) -> Array:
    """For whole exponents from 0, by repeated squaring, whose roundings are part of R's results."""
    result = np.ones(np.shape(exponents), precision)
    square = precision(10)
    while exponents.any():
        result = np.where(exponents % 2, result * square, result)
        exponents = exponents // 2
        square *= square
    return result


def _scale(digits: Array) -> Array:
    """10 to the power `digits`, which may be negative."""
    exponents = np.abs(np.nan_to_num(digits).clip(-400, 400)).astype(int)
    powers = powers_of_ten(exponents, np.float64)
    return np.where(digits < 0, 1 / powers, powers)


def round(x: ArrayLike, digits: ArrayLike = 0) -> Cells:
    """R's ``round``. NumPy's and Python's both give other results for some values.

    Parameters
    ----------
    x : number, vector, matrix or frame
    digits : number or vector
        How many decimals to keep. -1 rounds to tens.

    Returns
    -------
    number, array, Series or DataFrame
        Doubles, with the shape and the names of `x`.

    Examples
    --------
    >>> round([0.15, 0.25, 0.35, 0.45], 1).tolist()
    [0.1, 0.2, 0.3, 0.4]
    """
    return _shaped_like(x, rounded(*_recycled(x, digits, "digits")))


@np.errstate(divide="ignore")
def log(x: ArrayLike, base: ArrayLike | None = None) -> Cells:
    """R's ``log``, to the last bit.

    Parameters
    ----------
    x : number, vector, matrix or frame
        As in R, 0 gives minus infinity, and a negative number gives NaN and a warning.
    base : number or vector, optional
        By default, e.

    Returns
    -------
    number, array, Series or DataFrame
        Doubles, with the shape and the names of `x`.

    Examples
    --------
    >>> log([1, 8], base=2).tolist()
    [0.0, 3.0]
    """
    if base is None:
        return _shaped_like(x, c_library("log", numeric(x, "x")))
    return _shaped_like(x, logarithm(*_recycled(x, base, "base")))


@np.errstate(divide="ignore")
def log10(x: ArrayLike) -> Cells:
    """R's ``log10``, to the last bit.

    Parameters
    ----------
    x : number, vector, matrix or frame

    Returns
    -------
    number, array, Series or DataFrame
        Doubles, with the shape and the names of `x`.

    Examples
    --------
    >>> print(log10(1000))
    3.0
    """
    return _shaped_like(x, c_library("log10", numeric(x, "x")))


@np.errstate(over="ignore", under="ignore")
def exp(x: ArrayLike) -> Cells:
    """R's ``exp``, to the last bit.

    Parameters
    ----------
    x : number, vector, matrix or frame

    Returns
    -------
    number, array, Series or DataFrame
        Doubles, with the shape and the names of `x`.

    Examples
    --------
    >>> exp([0, 1]).tolist()
    [1.0, 2.718281828459045]
    """
    return _shaped_like(x, c_library("exp", numeric(x, "x")))


def _recycled(x: ArrayLike, other: ArrayLike, name: str) -> tuple[Array, Array]:
    """R repeats the shorter argument down a matrix's columns. NumPy would go along its rows."""
    values = numeric(x, "x")
    others = numeric(other, name).ravel("F")
    if len(others) == 1:
        return values, others.reshape(())
    if not len(others):
        raise ValueError(f"{name} is empty")
    if len(others) > values.size > 0:
        values = np.resize(values.ravel("F"), len(others))
    return values, np.resize(others, values.size).reshape(values.shape, order="F")


def _shaped_like(x: ArrayLike, values: Array) -> Cells:
    if not values.ndim:
        return np.float64(values)
    if isinstance(x, Named) and x.shape == values.shape:
        return with_names(values, x.names)
    if isinstance(x, np.ndarray | float | int):
        return values
    if isinstance(x, pd.Series) and x.shape == values.shape:
        return pd.Series(values, x.index, name=x.name, copy=False)
    if is_table(x) and values.ndim == 2:
        frame = to_pandas(x)
        return pd.DataFrame(values, frame.index, frame.columns, copy=False)
    return values
