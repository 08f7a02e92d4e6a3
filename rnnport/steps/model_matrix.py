"""The step that turns columns into those of a formula's model matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnport.arrays import Array
from rnnport.r.factors import recoded
from rnnport.r.formula import BUILT_IN, Encoding
from rnnport.r.formula.syntax import Name, names_in
from rnnport.r.formula.variables import UNSEEN, Variable
from rnnport.steps.columns import listed
from rnnport.steps.evaluation import ColumnEvaluator
from rnnport.steps.table import Column, Columns, LabelColumn, from_matrix, some, to_frame


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    """Gives the matrix's columns alone, without the intercept. An unseen level gives NaN."""

    encoding: Encoding
    passed: Sequence[str] = ()  # columns that stay as they are, beside the matrix's

    @property
    def columns(self) -> list[str]:
        return list(self.encoding.inputs)

    @property
    def names(self) -> list[str]:
        return self.encoding.columns[self.encoding.intercept :]

    def __call__(self, columns: Columns) -> Columns:
        matrix = design(self.encoding, columns)[:, self.encoding.intercept :]
        return from_matrix(self.names, matrix) | some(columns, self.passed)

    def sources(self, name: str) -> Sequence[str]:
        if name in self.passed:
            return [name]
        return inputs_behind(self.encoding, self.names.index(name))

    def __str__(self) -> str:
        return f"make the model matrix of {listed(self.encoding.term_labels)}"


def design(encoding: Encoding, columns: Columns) -> Array:
    """The model matrix with its intercept, and NaN for each fault."""
    matrix = direct_design(encoding, columns)
    if matrix is not None:
        return matrix
    read = [name for name in columns if name in encoding.inputs or name in BUILT_IN]
    return encoding.design(to_frame(some(columns, read or columns)), True, unseen="missing")


def direct_design(encoding: Encoding, columns: Columns) -> Array | None:
    """The same without a DataFrame, or None if there is anything to convert or refuse."""
    values = []
    for variable in encoding.variables:
        if isinstance(variable.node, Name):
            value = _plain_values(variable, columns.get(variable.node.text))
        else:
            value = _computed_values(variable, encoding, columns)
        if value is None:
            return None
        values.append(value)
    if not values:
        return None
    matrix = encoding.layout.matrix(values, values[0].shape[-1])
    return None if np.isinf(matrix).any() else matrix


def _computed_values(variable: Variable, encoding: Encoding, columns: Columns) -> Array | None:
    read = set(names_in(variable.node))
    for name in read:
        column = columns.get(name)
        holds_numbers = isinstance(column, np.ndarray) and column.dtype != bool
        if not (holds_numbers and encoding.inputs.get(name) == "number" and encoding.like_r):
            return None
    values = variable.read(ColumnEvaluator(some(columns, read)).evaluate(variable.node))
    return values if variable.is_usable(values) else None


def _plain_values(variable: Variable, column: Column | None) -> Array | None:
    if isinstance(column, LabelColumn) and variable.levels and variable.kind != "logical":
        codes = recoded(column.codes, column.levels, variable.levels, UNSEEN)
        return None if (codes == UNSEEN).any() else codes
    if not isinstance(column, np.ndarray):
        return None
    if column.dtype == bool:
        return column.astype(int) if variable.kind == "logical" else None
    return column.astype(float, copy=False)[None] if variable.kind == "number" else None


def inputs_behind(encoding: Encoding, position: int) -> list[str]:
    """The columns from which a column of the matrix comes. The intercept has no position."""
    terms = zip(encoding.spans, encoding.term_inputs, strict=True)
    inputs = next(inputs for span, inputs in terms if position < span.stop)
    return [name for name in inputs if name in encoding.inputs]
