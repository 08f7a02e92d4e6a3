"""A formula's functions of numbers, dates and times."""

from functools import reduce

import numpy as np

from rnnport.arrays import Array
from rnnport.r.arithmetic import c_library, logarithm, rounded
from rnnport.r.factors import as_factor
from rnnport.r.formula import operators
from rnnport.r.formula.functions.context import CallContext
from rnnport.r.formula.matching import Constant, MatchedCall, written_out
from rnnport.r.formula.syntax import call
from rnnport.r.formula.values import Value, matrix_names
from rnnport.r.times import SECONDS

# Functions of one number. The last bit of these depends on the library that computes them...
FROM_C_LIBRARY = ("log", "log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tan", "tanh")
# ...and of these it does not.
EXACT = {"sqrt": np.sqrt, "abs": np.abs, "sign": np.sign, "floor": np.floor, "ceiling": np.ceil}


def elementwise(context: CallContext, args: MatchedCall) -> Value:
    x = context.value(args["x"])
    name = args.function
    if name == "abs" and x.kind == "duration":
        return Value(x.kind, np.abs(x.numbers), unit=x.unit)
    if name in EXACT:
        result = EXACT[name](x.floats())
    elif context.like_r:
        result = c_library(name, x.floats())
    else:
        result = getattr(np, name)(x.floats())
    return Value("number", result, names=x.names, integer=name == "abs" and x.is_whole)


def log(context: CallContext, args: MatchedCall) -> Value:
    if "base" not in args:
        return elementwise(context, args)
    x = context.value(args["x"])
    base = context.value(args["base"])
    return Value("number", logarithm(x.floats(), base.floats()), names=matrix_names(x, base))


def round_to(context: CallContext, args: MatchedCall) -> Value:
    x = context.value(args["x"])
    result = rounded(x.floats(), np.array(args.number("digits", 0), float))
    return Value("number", result, names=x.names, integer=x.is_whole)


def identity(context: CallContext, args: MatchedCall) -> Value:
    return context.value(args["x" if args.function == "I" else "object"])


def extreme(context: CallContext, args: MatchedCall) -> Value:
    """R's ``pmin`` and ``pmax``."""
    values = [context.value(node) for _, node in args.dots]
    if not values or any(value.is_matrix for value in values):
        raise ValueError(f"{args.function} takes columns and numbers")
    choose: np.ufunc
    if args.flag("na.rm", False):
        choose = np.fmin if args.function == "pmin" else np.fmax
    else:
        choose = np.minimum if args.function == "pmin" else np.maximum
    result = reduce(choose, [value.floats() for value in values])
    integer = all(value.is_whole for value in values)
    return Value("number", result, names=values[0].names, integer=integer)


def as_numeric(context: CallContext, args: MatchedCall) -> Value:
    """R's ``as.numeric`` and ``as.integer``."""
    x = context.value(args["x"])
    if x.kind == "factor":
        context.learn("the order of levels")
        levels = as_factor(x.series())
        context.for_new_rows = call("match", args["x"], written_out(list(levels.categories)))
        x = Value("number", np.where(levels.codes < 0, np.nan, levels.codes + 1.0))
    if x.is_matrix:
        raise ValueError("as.numeric would make one long column of this matrix")
    counts = _in_unit(x, args.option("units", None)) if "units" in args else x.floats(times=True)
    if args.function == "as.numeric":
        return Value("number", counts)
    return Value("number", np.where(np.abs(counts) < 2**31, np.trunc(counts), np.nan), integer=True)


def _in_unit(x: Value, unit: Constant) -> Array:
    if x.kind != "duration":
        raise ValueError(f"units apply to a duration; got a {x.kind}")
    return x.numbers * (SECONDS[x.unit or "secs"] / SECONDS[_unit(unit)])


def _unit(name: Constant) -> str:
    if name not in SECONDS:
        raise ValueError(f"units must be one of {', '.join(SECONDS)}; got {name!r}")
    return str(name)


def elapsed(context: CallContext, end: Value, start: Value, unit: Constant) -> Value:
    """R's ``difftime``. R picks a unit anew for any rows; here the training rows fix it."""
    if not {end.kind, start.kind} <= {"date", "time"}:
        raise ValueError(f"difftime needs dates or times; got {end.kind} and {start.kind}")
    seconds = end.seconds() - start.seconds()
    if unit == "auto":
        context.learn("the unit of time")
        unit = operators.best_unit(seconds)
    return Value("duration", seconds / SECONDS[_unit(unit)], unit=_unit(unit))


def difftime(context: CallContext, args: MatchedCall) -> Value:
    if "tz" in args:
        raise ValueError("difftime's third argument is a time zone; write units = by name")
    end = context.value(args["time1"])
    start = context.value(args["time2"])
    result = elapsed(context, end, start, args.option("units", "auto"))
    context.for_new_rows = call("difftime", args["time1"], args["time2"], units=result.unit)
    return result
