"""A caret model as a list of steps and a network."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.caret.methods import FinalModel
from rnnport.caret.preprocessor import PreProcessor, steps_of, transformed_columns
from rnnport.r.formula import Encoding, Fault
from rnnport.r.formula.measures import Measure
from rnnport.steps import Step
from rnnport.steps.inputs import read_numbers, take_columns
from rnnport.steps.model_matrix import ModelMatrix
from rnnport.steps.pipeline import StepPipeline


@dataclass(kw_only=True, eq=False, repr=False)
class CaretPipeline(StepPipeline):
    """It adds caret's bounds, and keeps the steps from imputing a cell that is not a gap."""

    encoding: Encoding | None  # of the formula, if train was given one
    bounds: tuple[float, float] = (-math.inf, math.inf)

    def cell_faults(self, frame: pd.DataFrame) -> list[Fault]:
        """What is wrong with the cells before any step. Gaps count only for a formula."""
        if self.encoding:
            return self.encoding.faults(frame)
        frame = take_columns(frame, self.kinds)
        names = [name for name, dtype in frame.dtypes.items() if dtype.kind == "f"]
        return [
            Fault(row, repr(names[column]), "the value is infinite", "infinite")
            for row, column in np.argwhere(np.isinf(read_numbers(frame, names))).tolist()
        ]

    def _unfillable(self, frame: pd.DataFrame) -> list[Fault]:
        return [fault for fault in self.cell_faults(frame) if fault.kind != "missing"]

    def outputs(self, frame: pd.DataFrame) -> Array:
        outputs = super().outputs(frame).clip(*self.bounds)
        outputs[[fault.row for fault in self._unfillable(frame)]] = np.nan
        return outputs

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        faults = self._unfillable(frame)
        explained = {fault.row for fault in faults}
        faults += [fault for fault in super().faults(frame) if fault.row not in explained]
        explained = {fault.row for fault in faults}
        for row in np.flatnonzero(np.isnan(super().outputs(frame)).any(axis=1)).tolist():
            if row not in explained:
                faults.append(Fault(row, "outputs", "the network's output is 0 for every class"))
        return sorted(faults)


def pipeline_of(
    final: FinalModel,
    preprocessor: PreProcessor | None,
    encoding: Encoding | None,
    columns: Sequence[str],
    measures: Mapping[str, Measure],
    bounds: tuple[float, float],
) -> CaretPipeline:
    """`columns` gives the order of the predictors, if train was given x and y."""
    network = final.predictor()
    steps: list[Step] = steps_of(preprocessor) if preprocessor else []
    if encoding:
        steps.insert(0, ModelMatrix(encoding))
        kinds = encoding.inputs
    else:
        kinds = dict(network.kinds)
        if preprocessor:
            kinds = {name: kinds[name] for name in kinds if name not in preprocessor.rotation}
            kinds |= dict.fromkeys(transformed_columns(preprocessor), "number")
        kinds = {name: kinds[name] for name in columns if name in kinds} | kinds
    first_encoding = encoding or getattr(final, "encoding", None)
    return CaretPipeline(
        kinds=kinds,
        levels=(encoding or network).levels,
        steps=steps,
        network=network,
        unchecked=first_encoding.guessed if first_encoding else (),
        measures=measures,
        encoding=encoding,
        bounds=bounds,
    )
