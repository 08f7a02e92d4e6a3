"""A formula's functions that make factors."""

from itertools import pairwise

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import as_factor, factor, from_codes, level_text, recoded
from rnnport.r.formula.functions.context import CallContext
from rnnport.r.formula.matching import (
    MAX_SEQUENCE,
    MatchedCall,
    Unsupported,
    constants,
    numbers,
    written_out,
)
from rnnport.r.formula.syntax import call, deparse
from rnnport.r.formula.values import Value
from rnnport.r.sequences import seq
from rnnport.r.text import interval_labels

MAX_DIGITS = 50  # as in R's formatC


def _value(values: pd.Categorical) -> Value:
    return Value("factor", column=pd.Series(values))


def make_factor(context: CallContext, args: MatchedCall) -> Value:
    x = context.column(args["x"])
    if "exclude" in args:
        raise Unsupported("factor's exclude is not implemented; list the levels to keep")
    if args.function == "as.factor" and x.kind == "factor":
        return x
    if args.function == "as.ordered" and x.is_ordered:
        return x
    levels = np.array(constants(args["levels"]), object) if "levels" in args else None
    labels = np.array(constants(args["labels"]), object) if "labels" in args else None
    ordered = args.flag("ordered", x.is_ordered or args.function.endswith("ordered"))
    if levels is None and labels is not None:
        context.learn("the levels")
        found = written_out(list(factor(x.series()).categories))
        context.for_new_rows = call("factor", args["x"], found, args["labels"], ordered=ordered)
    return _value(factor(x.series(), levels, labels, ordered=ordered))


def relevel(context: CallContext, args: MatchedCall) -> Value:
    x = context.column(args["x"])
    ref = args.option("ref", None)
    if not context.learning:  # the variable's own levels are in the new order
        return _value(as_factor(x.series()))
    if x.kind != "factor" or x.is_ordered:
        raise ValueError("as in R, relevel needs a factor that is not ordered; use factor() first")
    values = as_factor(x.series())
    levels = list(values.categories)
    if isinstance(ref, float | int) and ref in range(1, len(levels) + 1):
        ref = levels[int(ref) - 1]
    if ref not in levels:
        raise ValueError(f"ref must be a level, or a level's position from 1; got {deparse(ref)}")
    levels.sort(key=lambda level: level != ref)
    return _value(values.reorder_categories(levels))


def cut(context: CallContext, args: MatchedCall) -> Value:
    breaks = sorted(numbers(args["breaks"]))
    x = context.column(args["x"]).vector()
    if len(breaks) == 1:
        context.learn("the breaks")
        breaks = _even_breaks(x, breaks[0])
        settled = args.given | {"breaks": written_out(breaks)}
        context.for_new_rows = call("cut", **settled)
    if not all(low < high for low, high in pairwise(breaks)):
        raise Unsupported("its breaks must all differ, and none may be NaN")
    right = args.flag("right", True)
    include_lowest = args.flag("include.lowest", False)
    codes = _intervals(x, breaks, right, include_lowest)
    if "labels" not in args:
        digits = args.number("dig.lab", 3)
        if not 1 <= digits <= MAX_DIGITS:
            raise Unsupported(f"dig.lab must be from 1 to {MAX_DIGITS}")
        labels = interval_labels(breaks, include_lowest, right, int(digits))
    else:
        given = constants(args["labels"])
        if len(given) == 1 and given[0] is False:
            return Value("number", np.where(codes < 0, np.nan, codes + 1.0), integer=True)
        if len(given) != len(breaks) - 1 or None in given:
            raise Unsupported(f"it needs a label for each of its {len(breaks) - 1} intervals")
        labels = [level_text(label) for label in given]
    levels = list(dict.fromkeys(labels))
    ordered = args.flag("ordered_result", False)
    return _value(from_codes(recoded(codes, labels, levels), levels, ordered))


def _even_breaks(x: Array, n_intervals: float) -> list[float]:
    """Equal intervals over the range, whose two ends move out by a thousandth of it."""
    if not 2 <= n_intervals <= MAX_SEQUENCE:
        raise Unsupported(f"the number of intervals must be from 2 to {MAX_SEQUENCE}")
    known = x[~np.isnan(x)]
    if not (len(known) and np.isfinite(known).all()):
        raise ValueError("a number of intervals needs finite values")
    low, high = float(known.min()), float(known.max())
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return seq(low - margin, high + margin, length_out=int(n_intervals) + 1).tolist()
    inner = seq(low, high, length_out=int(n_intervals) + 1)[1:-1]
    return [low - margin, *inner.astype(float).tolist(), high + margin]


def _intervals(x: Array, breaks: list[float], right: bool, include_lowest: bool) -> Array:
    """The interval of each value, from 0, or -1 if it is in none."""
    last = len(breaks) - 2
    codes = np.searchsorted(breaks, x, side="left" if right else "right") - 1
    codes[codes > last] = -1  # NaN too, which sorts last
    if include_lowest and right:
        codes[x == breaks[0]] = 0
    elif include_lowest:
        codes[x == breaks[-1]] = last
    return codes
