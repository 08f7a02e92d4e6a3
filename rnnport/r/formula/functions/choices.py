"""A formula's functions that test values or make factors."""

import numpy as np
import pandas as pd

from rnnport.r.factors import as_factor, distinct, factor, level_text
from rnnport.r.formula import operators
from rnnport.r.formula.arguments import Arguments, Unsupported, constants, written_out
from rnnport.r.formula.functions.context import Context
from rnnport.r.formula.syntax import call, deparse
from rnnport.r.formula.values import TIMES, WORDS, Value


def match_table(context: Context, args: Arguments) -> Value:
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


def is_na(context: Context, args: Arguments) -> Value:
    x = context.column(args["x"])
    missing = x.series().isna().to_numpy() if x.kind in WORDS else np.isnan(x.numbers)
    return Value("logical", missing.astype(float), names=x.names)


def ifelse(context: Context, args: Arguments) -> Value:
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


def make_factor(context: Context, args: Arguments) -> Value:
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
        found = written_out(list(factor(x.series()).categories))
        args.learned = call("factor", args["x"], found, args["labels"], ordered=ordered)
    return Value("factor", column=pd.Series(factor(x.series(), levels, labels, ordered=ordered)))


def relevel(context: Context, args: Arguments) -> Value:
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
