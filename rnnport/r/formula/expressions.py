"""Expressions that stand outside a formula: a recipe's new column, or a network's activation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.functions import listed_name
from rnnport.r.formula.matching import BUILT_IN, Unsupported
from rnnport.r.formula.operators import ARITHMETIC, COMPARISONS
from rnnport.r.formula.syntax import Call, Node, children, deparse, names_in
from rnnport.r.formula.values import TIMES
from rnnport.r.times import durations, instants, time_zone

# The operators, and the calls that only write out a constant.
_NOT_FUNCTIONS = {*ARITHMETIC, *COMPARISONS, *"(=!&|:", "c", "seq", "numeric", "list"}


def require_supported(node: Node) -> None:
    """Refuse, without any rows, an expression that calls a function that formulas lack."""
    if isinstance(node, Call) and node.function not in _NOT_FUNCTIONS:
        listed_name(node.function)
    for child in children(node):
        require_supported(child)


def computed(node: Node, frame: pd.DataFrame) -> pd.Series:
    """The expression's value in each row. What would depend on the other rows is `Unsupported`.

    >>> from rnnport.r.formula.syntax import parse
    >>> computed(parse("x / 2 > 1"), pd.DataFrame({"x": [1, 4]})).tolist()
    [False, True]
    """
    value = Evaluator(frame, like_r=True, kinds={}).evaluate(node)
    if value.is_matrix:
        raise Unsupported(f"{deparse(node):.80} gives several columns")
    if value.column is not None or value.kind not in TIMES:
        return value.series().set_axis(frame.index)
    if value.kind == "duration":
        return pd.Series(durations(value.numbers, value.unit or "secs"), frame.index)
    zone = time_zone("UTC") if value.kind == "time" else None
    return pd.Series(instants(value.numbers, value.unit, zone), frame.index)


@dataclass(frozen=True)
class CellFunction:
    """An R function of one argument, whose body is one expression that works cell by cell.

    >>> from rnnport.r.formula.syntax import parse
    >>> CellFunction("z", parse("ifelse(z > 0, z, 0)"))(np.array([[-1.0, 2.0]])).tolist()
    [[0.0, 2.0]]
    """

    argument: str
    body: Node

    def __post_init__(self) -> None:
        others = sorted(set(names_in(self.body)) - {self.argument, *BUILT_IN})
        if others:
            raise Unsupported(f"it uses the variable {others[0]}, beside its argument")
        try:
            self(np.array([-1.0, 1.0]))
        except ValueError as error:
            raise Unsupported(error) from None

    def __call__(self, values: Array) -> Array:
        cells = pd.DataFrame({self.argument: values.ravel()}, copy=False)
        result = Evaluator(cells, like_r=True, kinds={}).evaluate(self.body)
        return result.vector().reshape(values.shape).copy()
