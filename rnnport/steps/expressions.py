"""Steps that compute columns by R expressions. The formula evaluator does it, so no code runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rnnport.r.formula import Encoding
from rnnport.r.formula.expressions import computed
from rnnport.r.formula.syntax import Node
from rnnport.steps.columns import listed
from rnnport.steps.model_matrix import design, inputs_behind
from rnnport.steps.table import Columns, ColumnStep, column_of, some, to_frame


@dataclass(frozen=True, eq=False)
class Mutate(ColumnStep):
    """Set the column `name` to the value of an expression."""

    name: str
    expression: Node
    columns: Sequence[str]
    code: str  # as its author wrote it

    def apply(self, columns: Columns) -> Columns:
        value = computed(self.expression, to_frame(some(columns, self.columns)))
        return columns | {self.name: column_of(value)}

    def sources(self, name: str) -> Sequence[str]:
        return self.columns if name == self.name else [name]

    def __str__(self) -> str:
        return f"compute {self.name} = {self.code:.80}"


@dataclass(frozen=True, eq=False)
class Interact(ColumnStep):
    """Add the columns of a model matrix that are products."""

    encoding: Encoding
    positions: Mapping[str, int]  # of each new column, in the matrix with its intercept

    @property
    def columns(self) -> list[str]:
        return list(self.encoding.inputs)

    def apply(self, columns: Columns) -> Columns:
        matrix = design(self.encoding, columns)
        # Copies, or each would keep the whole matrix in memory.
        return columns | {name: matrix[:, k].copy() for name, k in self.positions.items()}

    def sources(self, name: str) -> Sequence[str]:
        if name not in self.positions:
            return [name]
        return inputs_behind(self.encoding, self.positions[name] - self.encoding.intercept)

    def __str__(self) -> str:
        return f"multiply to get {listed(list(self.positions))}"
