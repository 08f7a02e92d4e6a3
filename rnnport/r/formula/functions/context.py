"""What a formula's function is given beside its arguments."""

from collections.abc import Callable
from dataclasses import dataclass

from rnnport.r.formula.matching import Unsupported
from rnnport.r.formula.syntax import Node, deparse
from rnnport.r.formula.values import Value


@dataclass
class CallContext:
    """The rows on which one call is computed.

    A function whose result for a row depends on the other rows, as that of scale(x) does, first
    calls `learn`. It then sets `for_new_rows` to a call that has what it learned as constants.
    """

    value: Callable[[Node], Value]  # computes an argument
    learning: bool  # whether these are the training rows
    like_r: bool  # round as R does; otherwise be quick, and learn around missing values
    has_learned: bool = False
    for_new_rows: Node = None

    def learn(self, what: str) -> None:
        if not self.learning:
            raise Unsupported(f"it needs {what} of the training rows, which the model did not keep")
        self.has_learned = True

    def column(self, node: Node) -> Value:
        """As `value`, for an argument that may not be a constant."""
        value = self.value(node)
        if value.is_constant:
            raise ValueError(f"{deparse(node)} uses no column")
        return value
