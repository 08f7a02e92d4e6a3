"""The R functions that a formula may call, each with R's arguments and defaults."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import as_factor, distinct, factor, level_text
from rnnport.r.formula import operators, polynomials
from rnnport.r.formula.arguments import Arguments, Constant, Unsupported, constants, named, numbers
from rnnport.r.formula.syntax import Call, Name, Node, call, deparse, names_in
from rnnport.r.formula.values import TIMES, WORDS, Value, matrix_names
from rnnport.r.matrices import column_center, column_scale
from rnnport.r.times import SECONDS

MAX_POWERS = 100_000
ROUNDED = ("log", "log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tan", "tanh")
EXACT = {
    **{"sqrt": np.sqrt, "abs": np.abs, "sign": np.sign},
    **{"floor": np.floor, "ceiling": np.ceil, "round": np.rint},
}


class Context(NamedTuple):
    value: Callable[[Node], Value]
    learning: bool
    like_r: bool  # round as R does; otherwise be quick, and learn around missing values

    def learn(self, what: str) -> None:
        if not self.learning:
            raise Unsupported(f"it needs {what} of the training rows, which the model did not keep")

    def column(self, node: Node) -> Value:
        if (value := self.value(node)).is_constant:
            raise ValueError(f"{deparse(node)} uses no column")
        return value


def _vector(values: Sequence[Constant]) -> Node:
    return values[0] if len(values) == 1 else Call("c", tuple(values))


def _matrix(rows: Array, names: list[str]) -> Value:
    return Value("number", rows[0] if len(rows) == 1 else rows, names=names)


def _rounded(name: str, x: Array, like_r: bool) -> Array:
    result = np.array(getattr(np, name)(x))
    if like_r:  # NumPy's own versions differ from the C library's in the last bit
        finite = np.isfinite(result) & np.isfinite(x)
        result[finite] = np.fromiter(map(getattr(math, name), np.asarray(x)[finite].data), float)
    return result


def _elementwise(context: Context, args: Arguments) -> Value:
    x, name = context.value(args["x"]), args.function
    if name == "abs" and x.kind == "duration":
        return Value(x.kind, np.abs(x.numbers), unit=x.unit)
    if name in EXACT:
        result = EXACT[name](x.floats())
        return Value("number", result, names=x.names, integer=name == "abs" and x.is_whole)
    return Value("number", _rounded(name, x.floats(), context.like_r), names=x.names)


def _log(context: Context, args: Arguments) -> Value:
    if "base" not in args.given:
        return _elementwise(context, args)
    x, base = context.value(args["x"]), context.value(args["base"])
    top, bottom = (_rounded("log", v.floats(), context.like_r) for v in (x, base))
    result = top / bottom
    for special in (2, 10):  # exact at their powers, which the quotient is not
        if (base.numbers == special).any():
            exact = _rounded(f"log{special}", x.floats(), context.like_r)
            result = np.where(base.numbers == special, exact, result)
    return Value("number", result, names=matrix_names(x, base))


def _identity(context: Context, args: Arguments) -> Value:
    return context.value(args["x" if args.function == "I" else "object"])


def _as_numeric(context: Context, args: Arguments) -> Value:
    x = context.value(args["x"])
    if x.kind == "factor":
        context.learn("the order of levels")
        levels = as_factor(x.series())
        args.learned = call("match", args["x"], _vector(list(levels.categories)))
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


def _difftime(context: Context, args: Arguments) -> Value:
    if "tz" in args.given:
        raise ValueError("difftime's third argument is a time zone; write units = by name")
    end, start = args["time1"], args["time2"]
    gaps = elapsed(context, context.value(end), context.value(start), args.option("units", "auto"))
    args.learned = call("difftime", end, start, units=gaps.unit)
    return gaps


def _match(context: Context, args: Arguments) -> Value:
    x, table = context.column(args["x"]), constants(args["table"])
    if x.kind in TIMES:
        raise ValueError(f"a {x.kind} cannot be matched; compare it with ==")
    codes, found = distinct(x.series())
    if x.kind in WORDS or any(isinstance(item, str) for item in table):
        found, table = (
            list(map(level_text, found)),
            [v if v is None else level_text(v) for v in table],
        )
    places: dict[object, float] = {item: k + 1.0 for k, item in reversed(list(enumerate(table)))}
    result = np.array([places.get(item, np.nan) for item in (*found, None)])[codes]
    if args.function == "%in%":
        return Value("logical", 1.0 - np.isnan(result))
    return Value("number", result, integer=True)


def _is_na(context: Context, args: Arguments) -> Value:
    x = context.column(args["x"])
    missing = x.series().isna().to_numpy() if x.kind in WORDS else np.isnan(x.numbers)
    return Value("logical", missing.astype(float), names=x.names)


def _ifelse(context: Context, args: Arguments) -> Value:
    test, yes, no = context.column(args["test"]), *map(context.value, (args["yes"], args["no"]))
    truth, kinds = test.floats(), {yes.kind, no.kind}
    if kinds & {"factor", *TIMES} or any(v.numbers.ndim > 1 for v in (test, yes, no)):
        raise ValueError("ifelse takes numbers, logicals or text; R strips the class of the rest")
    if "text" in kinds:
        words = np.where(truth != 0, operators.texts(yes), operators.texts(no))
        return Value("text", column=pd.Series(words, dtype=object).mask(np.isnan(truth)))
    result = np.where(np.isnan(truth), np.nan, np.where(truth != 0, yes.numbers, no.numbers))
    kind = "logical" if kinds == {"logical"} else "number"
    return Value(kind, result, names=test.names, integer=yes.is_whole and no.is_whole)


def _extreme(context: Context, args: Arguments) -> Value:
    values = [context.value(node) for _, node in args.dots]
    if not values or any(v.numbers.ndim > 1 for v in values):
        raise ValueError(f"{args.function} takes columns and numbers")
    choices = (np.minimum, np.fmin) if args.function == "pmin" else (np.maximum, np.fmax)
    result = reduce(choices[args.flag("na.rm", False)], [v.floats() for v in values])
    return Value("number", result, names=values[0].names, integer=all(v.is_whole for v in values))


def _factor(context: Context, args: Arguments) -> Value:
    x, name = context.column(args["x"]), args.function
    if "exclude" in args.given:
        raise Unsupported("factor's exclude is not implemented; list the levels to keep")
    was_ordered = x.kind == "factor" and x.series().cat.ordered
    if name.startswith("as.") and x.kind == "factor" and (name == "as.factor" or was_ordered):
        return x
    levels, labels = (
        np.array(constants(args[key]), object) if key in args.given else None
        for key in ("levels", "labels")
    )
    ordered = args.flag("ordered", was_ordered or name.endswith("ordered"))
    if levels is None and labels is not None:
        context.learn("the levels")
        found = _vector(list(factor(x.series()).categories))
        args.learned = call("factor", args["x"], found, args["labels"], ordered=ordered)
    return Value("factor", column=pd.Series(factor(x.series(), levels, labels, ordered=ordered)))


def _relevel(context: Context, args: Arguments) -> Value:
    x, ref = context.column(args["x"]), args.option("ref", None)
    if not context.learning:  # the variable's own levels are in the new order
        return Value("factor", column=pd.Series(as_factor(x.series())))
    if x.kind != "factor" or x.series().cat.ordered:
        raise ValueError("as in R, relevel needs a factor that is not ordered; use factor() first")
    values = as_factor(x.series())
    levels = list(values.categories)
    if not isinstance(ref, str) and ref in range(1, len(levels) + 1):
        ref = levels[int(ref or 0) - 1]
    if ref not in levels:
        raise ValueError(f"ref must be a level, or a level's position from 1; got {deparse(ref)}")
    levels.sort(key=lambda level: level != ref)
    return Value("factor", column=pd.Series(values.reorder_categories(levels)))


def _cbind(context: Context, args: Arguments) -> Value:
    values = [context.value(node) for _, node in args.dots]
    if all(value.is_constant for value in values):
        raise ValueError("it uses no column")
    rows, names = [], []
    for (name, node), value in zip(args.dots, values, strict=True):
        rows += list(value.numbers) if value.numbers.ndim > 1 else [value.floats(times=True)]
        names += value.names or [name or (node.text if isinstance(node, Name) else "")]
    return _matrix(np.array(np.broadcast_arrays(*rows)), names)


def _scale(context: Context, args: Arguments) -> Value:
    x = context.column(args["x"])
    rows = x.rows()
    used: dict[str, Node] = {}
    steps = ("center", column_center, np.subtract), ("scale", column_scale, np.divide)
    for name, estimate, apply in steps:
        given = numbers(args.given.get(name, True))
        if len(given) == 1 and given[0] is False:
            used[name] = False
            continue
        if len(given) == 1 and given[0] is True:
            context.learn("the centre and scale")
            given = [estimate(row) for row in rows]
        if len(given) != len(rows):
            raise ValueError(f"{name} must be TRUE, FALSE or a number for each column")
        rows, used[name] = apply(rows, np.array(given, float)[:, None]), _vector(given)
    args.learned = call("scale", args["x"], **used)
    return _matrix(rows, x.names or [""])


def _poly(context: Context, args: Arguments) -> Value:
    inputs = [args["x"], *(node for _, node in args.dots)]
    degree_node = args.given.get("degree", 1)
    if len(inputs) == 2 and not names_in(inputs[1]):
        degree_node = inputs.pop()
    values = list(map(context.column, inputs))
    rows = [row for value in values for row in value.rows()]
    degree, *others = numbers(degree_node)
    if others or not (degree >= 1 and degree % 1 == 0 and (degree + 1) ** len(rows) <= MAX_POWERS):
        raise ValueError(f"the degree must be 1, 2, 3... and give at most {MAX_POWERS} powers")
    degree = int(degree)
    if args.flag("raw", False):
        bases = [polynomials.powers(row, degree)[1:] for row in rows]
    elif "coefs" in args.given:
        coefs = _coefs(args["coefs"], degree)
        bases = [polynomials.evaluated(*pair) for pair in zip(rows, coefs, strict=True)]
    else:
        context.learn("the constants")
        usable = [row if context.like_r else row[np.isfinite(row)] for row in rows]
        bases, coefs = map(list, zip(*(polynomials.fitted(x, degree) for x in usable), strict=True))
        if not context.like_r:
            bases = list(map(polynomials.evaluated, rows, coefs))
        lists = [call("list", alpha=_vector(c.alpha), norm2=_vector(c.norm2)) for c in coefs]
        written = lists[0] if len(lists) == 1 else call("list", *lists)
        if len(rows) == 1 and values[0].names:  # or R's predict would fail on poly(scale(x))
            inputs = [call("as.numeric", *inputs)]
        args.learned = call("poly", *inputs, degree=float(degree), coefs=written)
    # Every product of one polynomial from each column whose degrees add up to `degree` at most.
    grid = [p[::-1] for p in product(range(degree + 1), repeat=len(rows)) if 0 < sum(p) <= degree]
    columns = [math.prod(b[k - 1] for b, k in zip(bases, p, strict=True) if k) for p in grid]
    return _matrix(np.array(columns), [".".join(map(str, p)) for p in grid])


def _coefs(node: Node, degree: int) -> list[polynomials.Coefs]:
    parts = (
        list(map(named, node.args)) if isinstance(node, Call) and node.function == "list" else []
    )
    if parts and not any(name for name, _ in parts):
        return [coefs for _, part in parts for coefs in _coefs(part, degree)]
    alpha, norm2 = (numbers(dict(parts).get(name)) for name in ("alpha", "norm2"))
    if (len(alpha), len(norm2)) != (degree, degree + 2):
        raise ValueError(f"coefs are not those of degree {degree}")
    return [polynomials.Coefs(alpha, norm2)]


FUNCTIONS: dict[str, tuple[str, Callable[[Context, Arguments], Value]]] = {
    "I": ("x", _identity),
    "offset": ("object", _identity),
    "factor": ("x levels labels exclude ordered", _factor),
    "ordered": ("x levels labels", _factor),
    "as.factor": ("x", _factor),
    "as.ordered": ("x", _factor),
    "relevel": ("x ref", _relevel),
    "scale": ("x center scale", _scale),
    "poly": ("x ... degree coefs raw simple", _poly),
    "cbind": ("...", _cbind),
    **dict.fromkeys((*ROUNDED, *EXACT), ("x", _elementwise)),
    "log": ("x base", _log),
    "pmin": ("... na.rm", _extreme),
    "pmax": ("... na.rm", _extreme),
    "ifelse": ("test yes no", _ifelse),
    "is.na": ("x", _is_na),
    "match": ("x table", _match),
    "%in%": ("x table", _match),
    "as.numeric": ("x units", _as_numeric),
    "as.integer": ("x", _as_numeric),
    "difftime": ("time1 time2 tz units", _difftime),
}
