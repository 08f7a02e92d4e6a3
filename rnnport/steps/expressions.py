"""Steps that compute columns by R expressions. The formula evaluator does it, so no code runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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


class Products(NamedTuple):
    """Some columns of a model matrix."""

    encoding: Encoding
    positions: Mapping[str, int]  # of each, by its new name, in the matrix with its intercept


@dataclass(frozen=True, eq=False)
class Interact(ColumnStep):
    """Add the products of columns."""

    products: Sequence[Products]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.products for name in each.encoding.inputs))

    def apply(self, columns: Columns) -> Columns:
        added = dict(columns)
        for encoding, positions in self.products:
            matrix = design(encoding, columns)
            # Copies, or each would keep the whole matrix in memory.
            added |= {name: matrix[:, position].copy() for name, position in positions.items()}
        return added

    def sources(self, name: str) -> Sequence[str]:
        for encoding, positions in self.products:
            if name in positions:
                return inputs_behind(encoding, positions[name] - encoding.intercept)
        return [name]

    def __str__(self) -> str:
        names = [name for each in self.products for name in each.positions]
        return f"multiply columns to get {listed(names)}"
