"""The R functions that a formula may call, each with R's arguments and defaults."""

from collections.abc import Callable

from rnnport.r.formula.arguments import Arguments
from rnnport.r.formula.functions import choices, columns, numeric
from rnnport.r.formula.functions.context import Context
from rnnport.r.formula.values import Value

# R's name: its arguments in R's order, and what computes it.
FUNCTIONS: dict[str, tuple[str, Callable[[Context, Arguments], Value]]] = {
    "I": ("x", numeric.identity),
    "offset": ("object", numeric.identity),
    "factor": ("x levels labels exclude ordered", choices.make_factor),
    "ordered": ("x levels labels", choices.make_factor),
    "as.factor": ("x", choices.make_factor),
    "as.ordered": ("x", choices.make_factor),
    "relevel": ("x ref", choices.relevel),
    "scale": ("x center scale", columns.scaled),
    "poly": ("x ... degree coefs raw simple", columns.poly),
    "cbind": ("...", columns.cbind),
    **dict.fromkeys((*numeric.ROUNDED, *numeric.EXACT), ("x", numeric.elementwise)),
    "log": ("x base", numeric.log),
    "pmin": ("... na.rm", numeric.extreme),
    "pmax": ("... na.rm", numeric.extreme),
    "ifelse": ("test yes no", choices.ifelse),
    "is.na": ("x", choices.is_na),
    "match": ("x table", choices.match_table),
    "%in%": ("x table", choices.match_table),
    "as.numeric": ("x units", numeric.as_numeric),
    "as.integer": ("x", numeric.as_numeric),
    "difftime": ("time1 time2 tz units", numeric.difftime),
}
