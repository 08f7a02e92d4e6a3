"""The value of an expression such as I(x^2) or scale(x). Only what is listed here can run."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import as_factor, factor, level_text
from rnnport.r.formula.syntax import Call, Name, Node, Sum, deparse
from rnnport.r.times import counted

ELEMENTWISE = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
}
FUNCTIONS = ("I", "factor", "as.factor", "ordered", "scale", *ELEMENTWISE)
ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
COMPARISONS = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def kind_of(values: pd.Series) -> str:
    """One of number, logical, text, factor, date, time and duration."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "factor"
    if values.dtype.kind == "M":
        naive = values.dt.tz is None
        return "date" if naive and values.equals(values.dt.normalize()) else "time"
    found = pd.api.types.infer_dtype(values, skipna=True)
    kinds = {
        "number": ("integer", "floating", "mixed-integer-float", "decimal", "empty"),
        "logical": ("boolean",),
        "text": ("string",),
        "date": ("date",),
        "time": ("datetime",),
        "duration": ("timedelta64", "timedelta"),
    }
    for kind, names in kinds.items():
        if found in names:
            return kind
    raise TypeError(
        f"column {values.name!r} holds {found} values; it must hold only numbers, "
        "only logicals, only text or only dates"
    )


def as_numbers(values: pd.Series, label: str, unit: str = "secs") -> Array:
    """Floats, with NaN where missing. Dates and times count in `unit` from 1970."""
    kind = kind_of(values)
    if kind in ("factor", "text") and values.notna().any():
        raise TypeError(f"{label} must hold numbers; got text such as {values.dropna().iloc[0]!r}")
    if kind in ("date", "time"):
        return counted(pd.to_datetime(values, utc=True).dt.tz_convert(None).to_numpy(), unit)
    if kind == "duration":
        return counted(pd.to_timedelta(values).to_numpy(), unit)
    return values.to_numpy() if values.dtype == float else values.to_numpy(float, na_value=np.nan)


class Evaluator:
    """Evaluates on `columns`. `scales` remembers each scale() from the rows first seen."""

    def __init__(
        self, columns: Mapping[str, pd.Series], units: Mapping[str, str], scales: dict[str, Any]
    ) -> None:
        self.columns, self.units, self.scales = columns, units, scales

    @np.errstate(all="ignore")
    def series(self, node: Node) -> pd.Series:
        if isinstance(node, Name):
            return self.columns[node.text]
        value = self.value(node)
        if np.ndim(value) == 0:
            raise ValueError(f"{deparse(node)} uses no column")
        return pd.Series(value.array if isinstance(value, pd.Series) else value, copy=False)

    def numbers(self, node: Node) -> Any:
        if isinstance(node, float | bool):
            return np.float64(node)
        value = self.value(node)
        if isinstance(value, np.ndarray | np.floating):
            return value
        label = deparse(node)
        unit = self.units.get(node.text if isinstance(node, Name) else "", "secs")
        return as_numbers(pd.Series(value, copy=False), label, unit)

    def truth(self, node: Node) -> Any:
        numbers = np.atleast_1d(self.numbers(node))
        return pd.arrays.BooleanArray(numbers != 0, np.isnan(numbers))

    def value(self, node: Node) -> Any:
        match node:
            case Name(text):
                return self.columns[text]
            case Sum(((_, first), *rest)):
                total = self.numbers(first)
                for sign, part in rest:
                    total = ARITHMETIC[sign](total, self.numbers(part))
                return total
            case Call("I" | "(", (inner,)):
                return self.numbers(inner) if self._is_time(inner) else self.value(inner)
            case Call("+" | "-" as sign, (only,)):
                return ARITHMETIC[sign](0.0, self.numbers(only))
            case Call(symbol, (left, right)) if symbol in ARITHMETIC:
                return ARITHMETIC[symbol](self.numbers(left), self.numbers(right))
            case Call(symbol, (left, right)) if symbol in COMPARISONS:
                return self._compare(symbol, left, right)
            case Call("!", (only,)):
                return ~self.truth(only)
            case Call("&" | "|" as symbol, (left, right)):
                a, b = self.truth(left), self.truth(right)
                return a & b if symbol == "&" else a | b
            case Call("log", (x, Call("=", (Name("base"), base)) | base)):
                return np.log(self.numbers(x)) / np.log(self.numbers(base))
            case Call(function, (x,)) if function in ELEMENTWISE:
                return ELEMENTWISE[function](self.numbers(x))
            case Call("factor" | "ordered" as function, (x,)):
                return factor(self.series(x), ordered=function == "ordered" or None)
            case Call("as.factor", (x,)):
                return as_factor(self.series(x))
            case Call("scale", (x, *options)):
                return self._scale(node, self.numbers(x), options)
            case Call():
                raise ValueError(
                    f"{deparse(node):.80} is not allowed in a formula, which may use arithmetic, "
                    f"comparisons and {', '.join(FUNCTIONS)}; add the result as a column instead"
                )
        return node

    def _is_time(self, node: Node) -> bool:
        return isinstance(node, Name) and node.text in self.units

    def _compare(self, symbol: str, left: Node, right: Node) -> Any:
        sides = [self.value(left), self.value(right)]
        if not any(isinstance(side, str) for side in sides):
            a, b = np.atleast_1d(self.numbers(left), self.numbers(right))
            return pd.arrays.BooleanArray(COMPARISONS[symbol](a, b), np.isnan(a) | np.isnan(b))
        if symbol not in ("==", "!="):
            raise ValueError(f"text in a formula can be compared by == and != only; got {symbol}")
        word, values = sides if isinstance(sides[0], str) else sides[::-1]
        levels = as_factor(values)
        equal = np.append(levels.categories == level_text(word), False)[levels.codes]
        return pd.arrays.BooleanArray(equal == (symbol == "=="), levels.codes < 0)

    def _scale(self, node: Node, x: Array, options: list[Node]) -> Array:
        label = deparse(node)
        if label not in self.scales:
            settings: dict[str, Any] = {"center": True, "scale": True}
            for position, option in zip(settings, options[:2], strict=False):
                match option:
                    case Call("=", (Name("center" | "scale" as name), Name("T" | "F" as flag))):
                        settings[name] = flag == "T"
                    case Call("=", (Name("center" | "scale" as name), value)):
                        settings[name] = self.value(value)
                    case _:
                        settings[position] = self.value(option)
            if len(options) > 2 or not all(isinstance(v, float | bool) for v in settings.values()):
                raise ValueError(f"{label}: center and scale must be TRUE, FALSE or a number")
            seen = x[~np.isnan(x)].astype(np.longdouble)  # R sums in extended precision
            center, spread = settings.values()
            center = float(seen.sum() / len(seen) if center is True else center)
            if spread is True:
                spread = np.sqrt(((seen - center) ** 2).sum() / max(1, len(seen) - 1))
            self.scales[label] = [center, 1.0 if spread is False else float(spread)]
        center, spread = self.scales[label]
        return (x - center) / spread
