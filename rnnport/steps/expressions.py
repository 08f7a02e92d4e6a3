"""Steps that compute columns by R expressions. The formula evaluator does it, so no code runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from rnnport.r.formula import Encoding
from rnnport.r.formula.expressions import computed
from rnnport.r.formula.syntax import Node
from rnnport.steps.columns import listed, with_numbers
from rnnport.steps.inputs import with_columns
from rnnport.steps.model_matrix import inputs_behind


@dataclass(frozen=True, eq=False)
class Mutate:
    """Set the column `name` to the value of an expression."""

    name: str
    expression: Node
    columns: Sequence[str]
    code: str  # as its author wrote it

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        return with_columns(frame, {self.name: computed(self.expression, frame).array})

    def sources(self, name: str) -> Sequence[str]:
        return self.columns if name == self.name else [name]

    def __str__(self) -> str:
        return f"compute {self.name} = {self.code:.80}"


@dataclass(frozen=True, eq=False)
class Interact:
    """Add the columns of a model matrix that are products."""

    encoding: Encoding
    positions: Mapping[str, int]  # of each new column, in the matrix with its intercept

    @property
    def columns(self) -> list[str]:
        return list(self.encoding.inputs)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        matrix = self.encoding.design(frame, intercept=True, unseen="missing")
        return with_numbers(frame, list(self.positions), matrix[:, list(self.positions.values())])

    def sources(self, name: str) -> Sequence[str]:
        if name not in self.positions:
            return [name]
        return inputs_behind(self.encoding, self.positions[name] - self.encoding.intercept)

    def __str__(self) -> str:
        return f"multiply to get {listed(list(self.positions))}"
