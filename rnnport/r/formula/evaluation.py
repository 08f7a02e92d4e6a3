"""The value of an expression such as I(x^2) or scale(x). Only what is listed can run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnport.r.formula import operators
from rnnport.r.formula.functions import FUNCTIONS, listed_name
from rnnport.r.formula.functions.context import CallContext
from rnnport.r.formula.functions.numeric import elapsed
from rnnport.r.formula.inputs import InputColumns
from rnnport.r.formula.matching import BUILT_IN, MatchedCall, Unsupported
from rnnport.r.formula.syntax import Call, Name, Node, Sum, call, deparse, rebuilt
from rnnport.r.formula.values import Value


class Evaluator:
    """Computes expressions on a frame's columns.

    Without the `kinds` that the columns had in training, these are the training rows. `settled`
    then gives an expression with whatever depended on them, such as the centre of scale(x),
    written in as constants. `like_r` asks for R's rounding and types, and not for speed.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        like_r: bool,
        kinds: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        self.inputs = InputColumns(frame, like_r, kinds, units)
        self.like_r = like_r
        self.learning = kinds is None
        self._for_new_rows: dict[int, Node] = {}  # by id, since the nodes 1, 1.0 and TRUE are equal
        self._steps_with_nan = 0  # such as log(-1)

    def evaluate(self, node: Node) -> Value:
        if isinstance(node, Name):
            return self.inputs.read(node.text)
        try:
            with np.errstate(all="ignore", invalid="call", call=self._count_nan):
                value = self._computed(node)
            if value.is_constant:
                raise ValueError("it uses no column")
        except ValueError as error:
            same_type = Unsupported if isinstance(error, Unsupported) else ValueError
            raise same_type(f"{deparse(node):.80} in the formula: {error}") from None
        return value

    def settled(self, node: Node) -> Node:
        """The expression for new rows, as R's ``predvars``. It must have been evaluated."""
        return rebuilt(self._for_new_rows.get(id(node), node), self.settled)

    def _count_nan(self, _error: str, _flags: int) -> None:
        self._steps_with_nan += 1

    def _context(self) -> CallContext:
        return CallContext(self._value, self.learning, self.like_r)

    def _value(self, node: Node) -> Value:
        """The value of a part of an expression."""
        before = self._steps_with_nan
        value = self._computed(node)
        value.undefined = self.learning and self.like_r and self._steps_with_nan > before
        return value

    def _computed(self, node: Node) -> Value:
        match node:
            case Name(text) if text in BUILT_IN and text not in self.inputs:
                self._for_new_rows[id(node)] = BUILT_IN[text]
                return Value.of_constant(BUILT_IN[text])
            case Name(text):
                return self.inputs.read(text)
            case Sum():
                return self._sum(node)
            case Call("(", (inner,)):
                return self._value(inner)
            case Call("+" | "-" as sign, (only,)):
                factor = Value.of_constant(1 if sign == "+" else -1)
                return operators.arithmetic("*", factor, self._value(only), self.like_r)
            case Call("!", (only,)):
                return operators.negate(self._value(only))
            case Call("&" | "|" as symbol, (a, b)):
                return operators.connect(symbol, self._value(a), self._value(b))
            case Call(symbol, (a, b)) if symbol in operators.COMPARISONS:
                return operators.compare(symbol, self._value(a), self._value(b))
            case Call(symbol, (a, b)) if symbol in operators.ARITHMETIC:
                return operators.arithmetic(symbol, self._value(a), self._value(b), self.like_r)
            case Call():
                return self._function(node)
        return Value.of_constant(node)

    def _function(self, node: Call) -> Value:
        name = listed_name(node.function)
        formals, function = FUNCTIONS[name]
        context = self._context()
        value = function(context, MatchedCall(name, formals, node.args))
        if context.for_new_rows is not None:
            self._for_new_rows[id(node)] = context.for_new_rows
        elif context.has_learned:
            raise AssertionError(f"{name} learned from the rows, and must set for_new_rows")
        return value

    def _sum(self, node: Sum) -> Value:
        first, *rest = node.parts
        total = self._value(first[1])
        written = [first]
        for sign, part in rest:
            value = self._value(part)
            if (total.kind, sign, value.kind) == ("time", "-", "time"):  # whose unit is learned
                total = elapsed(self._context(), total, value, "auto")
                so_far = Sum(tuple(written)) if len(written) > 1 else written[0][1]
                written = [("+", call("difftime", so_far, part, units=total.unit))]
            else:
                total = operators.arithmetic(sign, total, value, self.like_r)
                written.append((sign, part))
        if len(written) < len(node.parts):
            self._for_new_rows[id(node)] = Sum(tuple(written))
        return total
