"""A formula's functions of numbers, dates and times."""

import math
from functools import reduce

import numpy as np

from rnnport.arrays import Array
from rnnport.r.factors import as_factor
from rnnport.r.formula import operators
from rnnport.r.formula.arguments import (
    Arguments,
    Constant,
    written_out,
)
from rnnport.r.formula.functions.context import Context
from rnnport.r.formula.syntax import call
from rnnport.r.formula.values import Value, matrix_names
from rnnport.r.times import SECONDS

ROUNDED = ("log", "log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tan", "tanh")
EXACT = {
    **{"sqrt": np.sqrt, "abs": np.abs, "sign": np.sign},
    **{"floor": np.floor, "ceiling": np.ceil, "round": np.rint},
}


def _rounded(name: str, x: Array, like_r: bool) -> Array:
    result = np.array(getattr(np, name)(x))
    if like_r:  # NumPy's own versions differ from the C library's in the last bit
        finite = np.isfinite(result) & np.isfinite(x)
        result[finite] = np.fromiter(map(getattr(math, name), np.asarray(x)[finite].data), float)
    return result


def elementwise(context: Context, args: Arguments) -> Value:
    x, name = context.value(args["x"]), args.function
    if name == "abs" and x.kind == "duration":
        return Value(x.kind, np.abs(x.numbers), unit=x.unit)
    if name in EXACT:
        result = EXACT[name](x.floats())
        return Value("number", result, names=x.names, integer=name == "abs" and x.is_whole)
    return Value("number", _rounded(name, x.floats(), context.like_r), names=x.names)


def log(context: Context, args: Arguments) -> Value:
    if "base" not in args.given:
        return elementwise(context, args)
    x, base = context.value(args["x"]), context.value(args["base"])
    top, bottom = (_rounded("log", v.floats(), context.like_r) for v in (x, base))
    result = top / bottom
    for special in (2, 10):  # exact at their powers, which the quotient is not
        if (base.numbers == special).any():
            exact = _rounded(f"log{special}", x.floats(), context.like_r)
            result = np.where(base.numbers == special, exact, result)
    return Value("number", result, names=matrix_names(x, base))


def identity(context: Context, args: Arguments) -> Value:
    return context.value(args["x" if args.function == "I" else "object"])


def extreme(context: Context, args: Arguments) -> Value:
    values = [context.value(node) for _, node in args.dots]
    if not values or any(v.numbers.ndim > 1 for v in values):
        raise ValueError(f"{args.function} takes columns and numbers")
    choices = (np.minimum, np.fmin) if args.function == "pmin" else (np.maximum, np.fmax)
    result = reduce(choices[args.flag("na.rm", False)], [v.floats() for v in values])
    return Value("number", result, names=values[0].names, integer=all(v.is_whole for v in values))


def as_numeric(context: Context, args: Arguments) -> Value:
    x = context.value(args["x"])
    if x.kind == "factor":
        context.learn("the order of levels")
        levels = as_factor(x.series())
        args.learned = call("match", args["x"], written_out(list(levels.categories)))
        x = Value("number", np.where(levels.codes < 0, np.nan, levels.codes + 1.0))
    if x.numbers.ndim > 1:
        raise ValueError("as.numeric would make one long column of this matrix")
    if "units" not in args.given:
        counts = x.floats(times=True)
    elif x.kind == "duration":
        unit = _unit(args.option("units", None))
        counts = x.numbers * (SECONDS[x.unit or "secs"] / SECONDS[unit])
    else:
        raise ValueError(f"units apply to a duration; got a {x.kind}")
    integer = args.function == "as.integer"
    if integer:
        counts = np.where(np.abs(counts) < 2**31, np.trunc(counts), np.nan)
    return Value("number", counts, integer=integer)


def _unit(name: Constant) -> str:
    if name not in SECONDS:
        raise ValueError(f"units must be one of {', '.join(SECONDS)}; got {name!r}")
    return str(name)


def elapsed(context: Context, end: Value, start: Value, unit: Constant) -> Value:
    """R's ``difftime``. R picks a unit anew for any rows; here the training rows fix it."""
    if not {end.kind, start.kind} <= {"date", "time"}:
        raise ValueError(f"difftime needs dates or times; got {end.kind} and {start.kind}")
    gaps = end.seconds() - start.seconds()
    if unit == "auto":
        context.learn("the unit of time")
        unit = operators.best_unit(gaps)
    return Value("duration", gaps / SECONDS[_unit(unit)], unit=_unit(unit))


def difftime(context: Context, args: Arguments) -> Value:
    if "tz" in args.given:
        raise ValueError("difftime's third argument is a time zone; write units = by name")
    end, start = args["time1"], args["time2"]
    gaps = elapsed(context, context.value(end), context.value(start), args.option("units", "auto"))
    args.learned = call("difftime", end, start, units=gaps.unit)
    return gaps
