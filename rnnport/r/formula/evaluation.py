"""The value of an expression such as I(x^2) or scale(x). Only what is listed here can run."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula import operators
from rnnport.r.formula.arguments import BUILT_IN, Arguments, Unsupported
from rnnport.r.formula.functions import FUNCTIONS
from rnnport.r.formula.functions.context import Context
from rnnport.r.formula.functions.numeric import elapsed
from rnnport.r.formula.syntax import Call, Name, Node, Sum, call, deparse, rebuilt
from rnnport.r.formula.values import TIMES, WORDS, Value, kind_of
from rnnport.r.text import suggestion

SMALL_CELLS = 2**18


def _float_columns(frame: pd.DataFrame) -> dict[str, Array]:
    """All at once, since pandas takes longer to hand over a short column than to copy it."""
    places = np.flatnonzero(frame.dtypes.to_numpy() == np.dtype(float))
    floats = frame if len(places) == frame.shape[1] else frame.take(places, axis=1)
    return dict(zip(map(str, floats.columns.tolist()), floats.to_numpy().T, strict=True))


class Evaluator:
    """Evaluates on a frame, and notes the kind of each column that it reads.

    Without `kinds` it is learning: `settled` then gives an expression that holds whatever
    depended on these rows, such as the centre of scale(x), as constants.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        like_r: bool,
        kinds: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"expected a DataFrame; got a {type(frame).__name__}")
        self.context = Context(self._value, learning=kinds is None, like_r=like_r)
        self.kinds, self.units = dict(kinds or {}), dict(units or {})
        self._notes = frame.attrs.get("r_columns", {})
        # Without attrs, which pandas copies for each column.
        self._frame = pd.DataFrame(frame, copy=False) if frame.attrs else frame
        self._labels: dict[str, list[object]] = {}
        for label in frame.columns.tolist():
            self._labels.setdefault(str(label), []).append(label)
        self._floats = _float_columns(self._frame) if frame.size <= SMALL_CELLS else {}
        self._learned: dict[int, Node] = {}  # by id, since the nodes 1, 1.0 and TRUE are equal
        self._invalid: list[str] = []  # an entry for each step that has made a NaN

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._labels)

    def attribute(self, column: str, name: str) -> object:
        """An attribute that the column had in R."""
        return self._notes.get(column, {}).get("attributes", {}).get(name)

    def evaluate(self, node: Node) -> Value:
        if isinstance(node, Name):
            return self._column(node.text)
        try:
            with np.errstate(all="ignore", invalid="call", call=self._note_invalid):
                value = self._computed(node)
            if value.is_constant:
                raise ValueError("it uses no column")
        except ValueError as error:
            same = Unsupported if isinstance(error, Unsupported) else ValueError
            raise same(f"{deparse(node):.80} in the formula: {error}") from None
        return value

    def settled(self, node: Node) -> Node:
        if not self._learned:
            return node
        return rebuilt(self._learned.get(id(node), node), self.settled)

    def _column(self, name: str) -> Value:
        labels = self._labels.get(name, [])
        if not labels:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, self._labels)}")
        if len(labels) > 1:
            raise ValueError(f"the data have {len(labels)} columns named {name!r}")
        if name in self._floats and self.kinds.setdefault(name, "number") == "number":
            return Value("number", self._floats[name])
        column = self._frame[labels[0]]
        kind = kind_of(column)
        trained = self.kinds.setdefault(name, kind)
        if kind in TIMES:
            if {kind, trained} == {"date", "time"}:  # a few rows may all fall at midnight
                kind = trained
            if trained in WORDS:  # its levels are dates as text
                return Value("text", column=column)
            if kind != trained:
                raise ValueError(f"column {name!r} held a {trained} in training; got a {kind}")
            if name not in self.units:
                self.units[name] = self._unit(name, kind, column)
        elif trained in TIMES and column.isna().all():
            return Value(trained, np.full(len(column), np.nan), column, self.units[name])
        elif trained in TIMES and kind in ("number", "logical"):  # R would count as they stand
            return replace(Value.of_column(column, kind), kind=trained, unit=self.units[name])
        return Value.of_column(column, kind, self.units.get(name, ""))

    def _unit(self, name: str, kind: str, column: pd.Series) -> str:
        match kind, self.attribute(name, "units"):
            case "duration", [str(unit)]:
                return unit
            case "duration", _ if self.context.like_r:
                return ""
            case "time", _ if not (self.context.learning or getattr(column.dtype, "tz", None)):
                raise ValueError(f"column {name!r} has no time zone, and the model kept none")
        return "days" if kind == "date" else "secs"

    def _note_invalid(self, error: str, _: int) -> None:
        self._invalid.append(error)

    def _value(self, node: Node) -> Value:
        """The value of a part of an expression."""
        before, value = len(self._invalid), self._computed(node)
        value.undefined = (
            len(self._invalid) > before and self.context.learning and self.context.like_r
        )
        return value

    def _computed(self, node: Node) -> Value:
        match node:
            case Name(text) if text in BUILT_IN and text not in self._labels | self.kinds:
                self._learned[id(node)] = BUILT_IN[text]
                return Value.of_constant(BUILT_IN[text])
            case Name(text):
                return self._column(text)
            case Sum(parts):
                return self._sum(node, parts)
            case Call("(", (inner,)):
                return self._value(inner)
            case Call("+" | "-" as sign, (only,)):
                factor = Value.of_constant(1 if sign == "+" else -1)
                return operators.arithmetic("*", factor, self._value(only), self.context.like_r)
            case Call("!", (only,)):
                value = self._value(only)
                return operators.logical(value.floats() == 0, np.isnan(value.floats()), value)
            case Call("&" | "|" as symbol, (a, b)):
                return operators.connect(symbol, self._value(a), self._value(b))
            case Call(symbol, (a, b)) if symbol in operators.COMPARISONS:
                return operators.compare(symbol, self._value(a), self._value(b))
            case Call(symbol, (a, b)) if symbol in operators.ARITHMETIC:
                return operators.arithmetic(
                    symbol, self._value(a), self._value(b), self.context.like_r
                )
            case Call(function, args):
                name = function.removeprefix("base::").removeprefix("stats::")
                if name not in FUNCTIONS:
                    raise Unsupported(
                        f"{function} is not allowed; add the result as a column. Formulas may use "
                        f"arithmetic, comparisons and {', '.join(FUNCTIONS)}"
                    )
                formals, apply = FUNCTIONS[name]
                arguments = Arguments(name, formals, args)
                value = apply(self.context, arguments)
                if arguments.learned is not None:
                    self._learned[id(node)] = arguments.learned
                return value
        return Value.of_constant(node)

    def _sum(self, node: Node, parts: tuple[tuple[str, Node], ...]) -> Value:
        total, written = self._value(parts[0][1]), [parts[0]]
        for sign, part in parts[1:]:
            value = self._value(part)
            if (total.kind, sign, value.kind) == ("time", "-", "time"):
                total = elapsed(self.context, total, value, "auto")
                first = Sum(tuple(written)) if written[1:] else written[0][1]
                written = [("+", call("difftime", first, part, units=total.unit))]
            else:
                total = operators.arithmetic(sign, total, value, self.context.like_r)
                written.append((sign, part))
        if len(written) < len(parts):
            self._learned[id(node)] = Sum(tuple(written))
        return total
