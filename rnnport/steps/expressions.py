"""Steps that compute columns by R expressions. The formula evaluator does it, so no code runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rnnport.r.formula import Encoding
from rnnport.r.formula.syntax import Node
from rnnport.steps.columns import listed
from rnnport.steps.evaluation import ColumnEvaluator
from rnnport.steps.model_matrix import design, inputs_behind
from rnnport.steps.table import Columns, some


@dataclass(frozen=True, eq=False)
class Mutate:
    """Set the column `name` to the value of an expression."""

    name: str
    expression: Node
    columns: Sequence[str]
    code: str  # as its author wrote it

    def __call__(self, columns: Columns) -> Columns:
        evaluator = ColumnEvaluator(some(columns, self.columns))
        n_rows = max(map(len, columns.values()), default=0)
        return columns | {self.name: evaluator.column(self.expression, n_rows)}

    def sources(self, name: str) -> Sequence[str]:
        return self.columns if name == self.name else [name]

    def __str__(self) -> str:
        return f"compute {self.name} = {self.code:.80}"


class Products(NamedTuple):
    """Some columns of a model matrix."""

    encoding: Encoding
    positions: Mapping[str, int]  # of each, by its new name, in the matrix with its intercept


@dataclass(frozen=True, eq=False)
class Interact:
    """Add the products of columns."""

    products: Sequence[Products]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.products for name in each.encoding.inputs))

    def __call__(self, columns: Columns) -> Columns:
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
