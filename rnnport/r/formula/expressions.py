"""Expressions that stand outside a formula, such as a network's activation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.functions import listed_name
from rnnport.r.formula.matching import BUILT_IN, Unsupported
from rnnport.r.formula.operators import ARITHMETIC, COMPARISONS
from rnnport.r.formula.syntax import Call, Node, children, names_in

# The operators, and the calls that only write out a constant.
_NOT_FUNCTIONS = {*ARITHMETIC, *COMPARISONS, *"(=!&|:", "c", "seq", "numeric", "list"}


def require_supported(node: Node) -> None:
    """Refuse, without any rows, an expression that calls a function that formulas lack."""
    if isinstance(node, Call) and node.function not in _NOT_FUNCTIONS:
        listed_name(node.function)
    for child in children(node):
        require_supported(child)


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
