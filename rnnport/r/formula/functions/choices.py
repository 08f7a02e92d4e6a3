"""A formula's functions that test values, or choose by a test."""

import numpy as np
import pandas as pd

from rnnport.r.factors import distinct, level_text
from rnnport.r.formula import operators
from rnnport.r.formula.functions.context import CallContext
from rnnport.r.formula.matching import MatchedCall, constants
from rnnport.r.formula.values import TIMES, WORDS, Value


def match_table(context: CallContext, args: MatchedCall) -> Value:
    x = context.column(args["x"])
    table = constants(args["table"])
    if x.kind in TIMES:
        raise ValueError(f"a {x.kind} cannot be matched; compare it with ==")
    codes, found = distinct(x.series())
    if x.kind in WORDS or any(isinstance(item, str) for item in table):
        found = [level_text(item) for item in found]
        table = [item if item is None else level_text(item) for item in table]
    positions: dict[object, float] = {}
    for position, item in enumerate(table, 1):
        positions.setdefault(item, position)
    # The code -1, of a missing value, takes the last item.
    result = np.array([positions.get(item, np.nan) for item in (*found, None)], float)[codes]
    if args.function == "%in%":
        return Value("logical", 1.0 - np.isnan(result))
    return Value("number", result, integer=True)


def is_na(context: CallContext, args: MatchedCall) -> Value:
    x = context.column(args["x"])
    return Value("logical", x.missing().astype(float), names=x.names)


def ifelse(context: CallContext, args: MatchedCall) -> Value:
    test = context.column(args["test"])
    yes = context.value(args["yes"])
    no = context.value(args["no"])
    has_class = yes.kind in ("factor", *TIMES) or no.kind in ("factor", *TIMES)
    if has_class or any(value.is_matrix for value in (test, yes, no)):
        raise ValueError("ifelse takes numbers, logicals or text; R strips the class of the rest")
    truth = test.floats()
    is_true = np.abs(truth) > 0
    is_false = truth == 0
    branches = [(is_true, yes), (is_false, no)]
    if context.like_r:  # a branch that no row takes has no say in the type of R's result
        branches = [(rows, value) for rows, value in branches if rows.any()]
    kinds = {value.kind for _, value in branches}
    if "text" in kinds:
        words = np.full(len(truth), None)
        for rows, value in branches:
            np.copyto(words, operators.texts(value), where=rows)
        return Value("text", column=pd.Series(words, dtype=object))
    result = np.full(len(truth), np.nan)
    for rows, value in branches:
        np.copyto(result, value.numbers, where=rows)
    kind = "number" if "number" in kinds else "logical"
    integer = all(value.is_whole for _, value in branches)
    return Value(kind, result, names=test.names, integer=integer)
