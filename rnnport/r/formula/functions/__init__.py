"""The R functions that a formula may call, each with R's arguments and defaults.

To add one, write it in a module here and list it in FUNCTIONS. The tests then ask for an example,
which they compare with R, and for its name in docs/formulas.md.
"""

from collections.abc import Callable

from rnnport.r.formula.functions import bases, choices, factors, numeric
from rnnport.r.formula.functions.context import CallContext
from rnnport.r.formula.matching import MatchedCall, Unsupported
from rnnport.r.formula.values import Value

PACKAGES = ("", "base", "stats", "splines")  # that may stand before a function's name

type FormulaFunction = Callable[[CallContext, MatchedCall], Value]

# R's name: its arguments in R's order, and what computes it.
FUNCTIONS: dict[str, tuple[str, FormulaFunction]] = {
    "I": ("x", numeric.identity),
    "offset": ("object", numeric.identity),
    "factor": ("x levels labels exclude ordered", factors.make_factor),
    "ordered": ("x levels labels", factors.make_factor),
    "as.factor": ("x", factors.make_factor),
    "as.ordered": ("x", factors.make_factor),
    "relevel": ("x ref", factors.relevel),
    "cut": ("x breaks labels include.lowest right dig.lab ordered_result", factors.cut),
    "scale": ("x center scale", bases.scaled),
    "poly": ("x ... degree coefs raw simple", bases.poly),
    "ns": ("x df knots intercept Boundary.knots", bases.spline),
    "bs": ("x df knots degree intercept Boundary.knots warn.outside", bases.spline),
    "cbind": ("...", bases.cbind),
    **dict.fromkeys((*numeric.FROM_C_LIBRARY, *numeric.EXACT), ("x", numeric.elementwise)),
    "log": ("x base", numeric.log),
    "round": ("x digits", numeric.round_to),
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


def listed_name(function: str) -> str:
    """A function's key in FUNCTIONS, which lacks its package."""
    package, _, name = function.rpartition("::")
    if package not in PACKAGES or name not in FUNCTIONS:
        raise Unsupported(
            f"{function} is not allowed; add the result as a column. Formulas may use "
            f"arithmetic, comparisons and {', '.join(FUNCTIONS)}"
        )
    return name
