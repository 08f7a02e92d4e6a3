"""The step that turns columns into those of a formula's model matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rnnport.r.formula import Encoding
from rnnport.steps.columns import listed
from rnnport.steps.inputs import with_columns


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

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        matrix = self.encoding.design(frame, unseen="missing")
        encoded = pd.DataFrame(matrix, frame.index, self.names, copy=False)
        return with_columns(encoded, {name: frame[name].array for name in self.passed})

    def sources(self, name: str) -> Sequence[str]:
        if name in self.passed:
            return [name]
        return inputs_behind(self.encoding, self.names.index(name))

    def __str__(self) -> str:
        return f"make the model matrix of {listed(self.encoding.term_labels)}"


def inputs_behind(encoding: Encoding, position: int) -> list[str]:
    """The columns from which a column of the matrix comes. The intercept has no position."""
    terms = zip(encoding.spans, encoding.term_inputs, strict=True)
    inputs = next(inputs for span, inputs in terms if position < span.stop)
    return [name for name in dict.fromkeys(inputs) if name in encoding.inputs]
