"""What a formula's function is given beside its arguments."""

from collections.abc import Callable
from typing import NamedTuple

from rnnport.r.formula.arguments import (
    Unsupported,
)
from rnnport.r.formula.syntax import Node, deparse
from rnnport.r.formula.values import Value


class Context(NamedTuple):
    value: Callable[[Node], Value]
    learning: bool
    like_r: bool  # round as R does; otherwise be quick, and learn around missing values

    def learn(self, what: str) -> None:
        if not self.learning:
            raise Unsupported(f"it needs {what} of the training rows, which the model did not keep")

    def column(self, node: Node) -> Value:
        if (value := self.value(node)).is_constant:
            raise ValueError(f"{deparse(node)} uses no column")
        return value
