"""The step that turns columns into those of a formula's model matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rnnport.r.formula import Encoding
from rnnport.steps.columns import listed


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    """Gives the matrix's columns alone, without the intercept. An unseen level gives NaN."""

    encoding: Encoding

    @property
    def columns(self) -> list[str]:
        return list(self.encoding.inputs)

    @property
    def names(self) -> list[str]:
        return self.encoding.columns[self.encoding.intercept :]

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        matrix = self.encoding.design(frame, unseen="missing")
        return pd.DataFrame(matrix, frame.index, self.names, copy=False)

    def sources(self, name: str) -> Sequence[str]:
        for span, inputs in zip(self.encoding.spans, self.encoding.term_inputs, strict=True):
            if name in self.names[span]:
                return inputs
        return [name]

    def __str__(self) -> str:
        return f"make the model matrix of {listed(self.encoding.term_labels)}"
