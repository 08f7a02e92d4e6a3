"""The step that turns columns into those of a formula's model matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

from rnnport.r.formula import Encoding
from rnnport.steps import Columns, Step, listed, to_frame


@dataclass
class ModelMatrix(Step):
    """Gives the matrix's columns alone, without the intercept. An unseen level gives NaN."""

    encoding: Encoding

    @property
    def names(self) -> list[str]:
        return self.encoding.columns[self.encoding.intercept :]

    def apply(self, columns: Columns) -> Columns:
        matrix = self.encoding.design(to_frame(columns), unseen="missing")
        return dict(zip(self.names, matrix.T, strict=True))

    def sources(self, name: str) -> Sequence[str]:
        for span, inputs in zip(self.encoding.spans, self.encoding.term_inputs, strict=True):
            if name in self.names[span]:
                return inputs
        return [name]

    def __str__(self) -> str:
        return f"make the model matrix of {listed(self.encoding.term_labels)}"
