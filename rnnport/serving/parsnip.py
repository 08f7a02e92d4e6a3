"""What parsnip and a workflow's post-processor make of a network's outputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.prediction.protocol import Predictor
from rnnport.r.formula import Fault
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.predictor import class_columns
from rnnport.steps.labels import LevelSet

# What R's predict does to the network's probabilities. "unknown" is a function without exp().
type Rescaling = Literal["none", "softmax", "unknown"]


def softmax(values: Array) -> Array:
    powers = np.exp(values)
    return powers / powers.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class ParsnipPredictor:
    """A Predictor for the prepared rows."""

    fit: NnetFit
    outcomes: Sequence[str]  # the names of a regression's outputs
    class_levels: LevelSet | None = None
    rescaling: Rescaling = "none"
    gives_own: bool = False  # the network's probabilities, whatever R does to them
    threshold: float | None = None  # of the first class's probability, as R gives it
    bounds: tuple[float, float] = (-math.inf, math.inf)
    by_position = False

    @cached_property
    def _network(self) -> Predictor:
        return self.fit.predictor()

    @property
    def kinds(self) -> Mapping[str, str]:
        return self._network.kinds

    @property
    def levels(self) -> Mapping[str, Sequence[str]]:
        return self._network.levels

    @property
    def classes(self) -> list[str] | None:
        return self.fit.lev if self.class_levels else None

    @property
    def output_names(self) -> Sequence[str]:
        return self.classes or self.outcomes

    @property
    def gives_second_softmax(self) -> bool:
        return self.rescaling == "softmax" and not self.gives_own

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        return self._network.faults(frame)

    def outputs(self, frame: pd.DataFrame) -> Array:
        return self.finished(self._network.outputs(frame))

    def finished(self, outputs: Array) -> Array:
        """The numbers that R reports for the network's outputs."""
        if self.class_levels is None:
            return outputs.clip(*self.bounds)
        probabilities = class_columns(outputs)
        return softmax(probabilities) if self.gives_second_softmax else probabilities

    def choose(self, outputs: Array) -> Array:
        if self.threshold is None:
            return outputs.argmax(axis=1)
        if self.rescaling == "softmax" and self.gives_own:
            outputs = softmax(outputs)  # the threshold was set for R's numbers
        return np.where(outputs[:, 0] >= self.threshold, 0, 1)
