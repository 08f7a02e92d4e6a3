"""One shape for every kind of R model, as ``rnnport predict`` needs it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula import Encoding
from rnnport.r.formula.arguments import BUILT_IN
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.serving.caret import Train, probabilities

RModel = NnetFit | NeuralnetFit | Train


class Served:
    """`columns` are the table's. A model fitted to a matrix takes them by position."""

    def __init__(self, model: RModel, columns: Sequence[str] | None = None) -> None:
        self.model = model
        self.classes: list[str] | None
        if isinstance(model, NeuralnetFit):
            self.outputs, variables = model.model_list
            self.encoding, self.classes = (
                _numbers(variables),
                self.outputs if model.classes else None,
            )
            return
        network = model.finalModel if isinstance(model, Train) else model
        p, _, q = network.n
        if model.encoding is None and (columns is None or len(columns) != p):
            raise ValueError(
                f"this model was fitted to a matrix and takes {p} columns by position; "
                f"the table has {len(columns or ())}"
            )
        encoding = model.encoding or _numbers(columns or ())
        optional = {
            name: "number"
            for name in encoding.guessed
            if name in BUILT_IN and name in (columns or ())
        }
        self.encoding = replace(encoding, inputs=encoding.inputs | optional)
        self.classes = model.levels if isinstance(model, Train) else model.lev
        numbered = ["prediction"] if q == 1 else [str(k + 1) for k in range(q)]
        names = network.output_names or []
        self.outputs = self.classes or (names if len(set(names) - {""}) == q else numbered)

    def answer(self, frame: pd.DataFrame) -> tuple[Array | None, Array]:
        """The classes, if any, and the numbers. A tie goes to the first class, not to chance."""
        plain = isinstance(self.model, NeuralnetFit) or self.model.encoding is None
        numbers = self.model.outputs(frame[list(self.encoding.inputs)] if plain else frame)
        if self.classes is None:
            return None, numbers
        numbers = probabilities(numbers)
        return np.array(self.classes, object)[numbers.argmax(axis=1)], numbers


def _numbers(columns: Sequence[str]) -> Encoding:
    return Encoding.fit("~ . - 1", pd.DataFrame(columns=list(columns), dtype=float))
