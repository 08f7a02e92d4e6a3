"""R's arithmetic, comparisons and logic on values, with its rules for dates and times."""

import datetime
import re

import numpy as np

from rnnport.arrays import Array
from rnnport.r.factors import distinct, level_text
from rnnport.r.formula.values import TIMES, WORDS, Value, matrix_names
from rnnport.r.times import SECONDS

ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
COMPARISONS = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def logical(truth: Array, missing: Array, *sources: Value) -> Value:
    return Value("logical", np.where(missing, np.nan, truth), names=matrix_names(*sources))


def negate(value: Value) -> Value:
    x = value.floats()
    return logical(x == 0, np.isnan(x), value)


def power(x: Array, y: Array) -> Array:
    """R squares by a product, and otherwise calls the C library's pow, as float_power does."""
    if y.ndim == 0 and y == 2:
        return x * x
    result = np.where(y == 2, x * x, np.float_power(x, y))
    return np.where(np.isneginf(x) & (y % 1 != 0), np.nan, result)


def arithmetic(symbol: str, a: Value, b: Value, like_r: bool) -> Value:
    if a.kind in TIMES or b.kind in TIMES:
        return _on_times(symbol, a, b)
    x, y = a.floats(), b.floats()
    result = power(x, y) if symbol == "^" and like_r else ARITHMETIC[symbol](x, y)
    integer = symbol in "+-*" and a.is_whole and b.is_whole
    return Value("number", result, names=matrix_names(a, b), integer=integer)


def _on_times(symbol: str, a: Value, b: Value) -> Value:
    if a.names or b.names:
        raise ValueError("a matrix cannot be combined with dates or times")
    left, right = (value.kind if value.kind in TIMES else "number" for value in (a, b))
    adds_number = symbol in "+-" and "number" in (left, right)  # which counts in the other's unit
    x = a.numbers if a.kind in TIMES and not adds_number else a.floats(times=True)
    y = b.numbers if b.kind in TIMES and not adds_number else b.floats(times=True)
    apply = ARITHMETIC[symbol]
    match left, symbol, right:
        case "date", "-", "date":
            return Value("duration", (a.seconds() - b.seconds()) / SECONDS["days"], unit="days")
        case "date", "+" | "-", "duration":
            days = np.rint(y if b.unit == "days" else b.seconds() / SECONDS["days"])
            return Value("date", apply(x, days), unit="days")
        case "time", "+" | "-", "duration":
            return Value("time", apply(x, b.seconds()), unit="secs")
        case "duration", "+" | "-", "duration" if a.unit != b.unit:
            unit = "secs" if a.unit and b.unit else ""
            return Value("duration", apply(a.seconds(), b.seconds()), unit=unit)
        case "duration", "/", "duration":
            return Value("number", a.seconds() / b.seconds())
        case (_, "+" | "-", "number") | ("duration", "*" | "/", "number"):
            return Value(a.kind, apply(x, y), unit=a.unit)
        case ("duration", "+" | "-", "duration") | ("number", "+" | "-" | "*", "duration"):
            return Value("duration", apply(x, y), unit=b.unit)
        case "number" | "duration", "+", "date" | "time":
            return _on_times(symbol, b, a)
    raise ValueError(f"R has no sure meaning for {left} {symbol} {right}; use as.numeric()")


def best_unit(gaps: Array) -> str:
    """The unit that R picks for differences of times, given in seconds."""
    least = np.abs(gaps[~np.isnan(gaps)]).min(initial=np.inf)
    fitting = [unit for unit in ("mins", "hours", "days") if SECONDS[unit] <= least < np.inf]
    return fitting[-1] if fitting else "secs"


def texts(value: Value) -> Array:
    """R's ``as.character``, as objects, with None where missing."""
    if value.kind in TIMES:
        raise ValueError(f"a {value.kind} cannot be taken as text")
    codes, found = distinct(value.series())
    return np.array([*map(level_text, found), None], object)[codes]


def compare(symbol: str, a: Value, b: Value) -> Value:
    a, b = _as_compared_with(a, b), _as_compared_with(b, a)
    if a.kind in WORDS or b.kind in WORDS:
        if symbol not in ("==", "!="):
            raise ValueError(f"text and factors can be compared by == and != only; got {symbol}")
        x, y = texts(a), texts(b)
        missing = np.equal(x, np.array(None)) | np.equal(y, np.array(None))
        shape = () if a.is_constant and b.is_constant else -1
        return logical(COMPARISONS[symbol](x, y).reshape(shape), missing.reshape(shape), a, b)
    if a.kind not in TIMES or b.kind not in TIMES:
        x, y = a.floats(times=True), b.floats(times=True)
    elif a.kind == b.kind:
        x, y = a.seconds(), b.seconds()
    else:
        raise ValueError(f"a {a.kind} cannot be compared with a {b.kind}; use as.numeric()")
    return logical(COMPARISONS[symbol](x, y), np.isnan(x) | np.isnan(y), a, b)


def _as_compared_with(value: Value, other: Value) -> Value:
    """Text that is compared with a date is a date."""
    if not (value.kind == "text" and value.is_constant and other.kind in ("date", "time")):
        return value
    if other.kind == "time":
        raise ValueError("R reads that text in the computer's time zone, which is not known here")
    text = value.series().iloc[0]
    found = re.fullmatch(r"(\d{4})([-/])(\d\d?)\2(\d\d?)", text)
    if not found:
        raise ValueError(f"write a date as year-month-day; got {text!r}")
    day = datetime.date(*map(int, found.group(1, 3, 4)))
    return Value("date", np.array(np.datetime64(day), "M8[D]").astype(float), unit="days")


def connect(symbol: str, a: Value, b: Value) -> Value:
    """& and |. One side can settle the answer though the other is missing."""
    x, y = a.floats(), b.floats()
    has_gap = np.isnan(x) | np.isnan(y)
    if symbol == "&":
        is_false = (x == 0) | (y == 0)
        return logical(~is_false, has_gap & ~is_false, a, b)
    is_true = (np.abs(x) > 0) | (np.abs(y) > 0)
    return logical(is_true, has_gap & ~is_true, a, b)
