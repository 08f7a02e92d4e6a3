"""A fit of nnet, multinom or neuralnet as a `Predictor`, for the command and for scikit-learn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.frames import as_frame
from rnnport.r.formula import Encoding, Fault
from rnnport.r.formula.measures import Measure, conformed
from rnnport.rmodels.new_data import columns_named


@dataclass(frozen=True)
class FormulaInputs:
    """The inputs of a network that was fitted by a formula."""

    encoding: Encoding
    is_multinom: bool  # whose network also takes the intercept and the offsets

    @property
    def kinds(self) -> Mapping[str, str]:
        return self.encoding.inputs

    @property
    def levels(self) -> Mapping[str, Sequence[str]]:
        return self.encoding.levels

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        return self.encoding.faults(frame)

    def matrix(self, frame: pd.DataFrame, strict: bool = False) -> Array:
        """If `strict`, a new level or an infinite value is an error. Otherwise its row has NaN."""
        x = self.encoding.design(frame, self.is_multinom, "error" if strict else "missing")
        offset = self.encoding.offset(frame) if self.is_multinom else None
        return x if offset is None else np.hstack([x, offset])


@dataclass(frozen=True)
class PlainInputs:
    """Inputs that are columns of numbers, taken as they are."""

    names: Sequence[str]
    measures: Mapping[str, Measure]
    logicals: Sequence[str] = ()  # those that count as 0 and 1

    @property
    def kinds(self) -> Mapping[str, str]:
        return dict.fromkeys(self.names, "number") | dict.fromkeys(self.logicals, "logical")

    @property
    def levels(self) -> Mapping[str, Sequence[str]]:
        return {}

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        x = self.matrix(frame)
        faults = []
        for row, column in np.argwhere(~np.isfinite(x)).tolist():
            name = repr(self.names[column])
            if np.isnan(x[row, column]):
                faults.append(Fault(row, name, "the value is missing (NA or NaN)", "missing"))
            else:
                faults.append(Fault(row, name, "the value is infinite", "infinite"))
        return faults

    def matrix(self, frame: pd.DataFrame) -> Array:
        return columns_named(conformed(as_frame(frame), self.measures), self.names)


@dataclass(frozen=True, eq=False)
class NetworkPredictor:
    """`rnnport.prediction.protocol.Predictor` describes each member."""

    inputs: FormulaInputs | PlainInputs
    network: Callable[[Array], Array]  # gives NaN for a row that is not finite
    output_names: Sequence[str]
    classes: Sequence[str] | None = None
    by_position: bool = False

    @property
    def kinds(self) -> Mapping[str, str]:
        return self.inputs.kinds

    @property
    def levels(self) -> Mapping[str, Sequence[str]]:
        return self.inputs.levels

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        return self.inputs.faults(frame)

    def outputs(self, frame: pd.DataFrame) -> Array:
        outputs = self.network(self.inputs.matrix(frame))
        return outputs if self.classes is None else class_columns(outputs)

    def choose(self, outputs: Array) -> Array:
        return outputs.argmax(axis=1)


def class_columns(outputs: Array) -> Array:
    """A column for each class. With two classes, the one output is the second's probability."""
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs
