"""One fit to one resample. It has its own seed, so it can run anywhere and at any time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnport.arrays import Array
from rnnport.caret.capture import captured_output
from rnnport.caret.methods import Arguments, Method
from rnnport.caret.preprocessing import PreprocessingRequest
from rnnport.caret.rows import LabelledRows, PreparedRows, prepare
from rnnport.r.random import Stream


@dataclass(eq=False)
class ResampleData:
    """The rows of one resample, which all rows of the grid share."""

    training: LabelledRows
    held_out: LabelledRows
    request: PreprocessingRequest | None
    sampling: str | None
    _shared: tuple[PreparedRows, Array] | None = None

    def prepared(self, rng: Stream) -> tuple[PreparedRows, Array]:
        """The training rows and the held-out inputs. Without sampling they are made only once."""
        if self._shared:
            return self._shared
        rows = prepare(self.training, self.request, self.sampling, rng)
        result = rows, rows.inputs_for(self.held_out.x)
        if not self.sampling:
            self._shared = result
        return result


@dataclass(frozen=True, eq=False)
class FitReport:
    """What comes back from a worker: the predictions, but not the model."""

    predicted: Array  # numbers with NaN where missing, or class codes with -1
    probabilities: Array  # (rows, classes), with no column unless they were asked for
    rng_state: Array  # as the fit left it
    trace: str
    remarks: Sequence[str]
    failure: str | None


@dataclass(frozen=True, eq=False)
class FitJob:
    method: Method
    data: ResampleData
    arguments: Arguments
    seed: int
    sample_kind: str
    with_probabilities: bool

    def __call__(self) -> FitReport:
        rng = Stream(self.seed, self.sample_kind)
        n_rows = len(self.data.held_out.y)
        n_classes = len(self.data.training.levels or ())
        predicted = np.full(n_rows, -1 if n_classes else np.nan)
        probabilities = np.full((n_rows, n_classes if self.with_probabilities else 0), np.nan)
        try:
            with captured_output() as trace:
                rows, inputs = self.data.prepared(rng)
                outputs, codes = self.method.held_out_outputs(rows, inputs, self.arguments, rng)
        except ValueError as error:  # as in R, the other fits go on
            return FitReport(predicted, probabilities, rng.state, trace.getvalue(), (), str(error))

        remarks = list(rows.remarks)
        if n_classes:
            predicted = np.append(codes, -1)[self.method.choose(outputs, rng)]
        else:
            predicted = outputs[:, 0]
        if self.with_probabilities:
            probabilities[:, codes] = self.method.probabilities(outputs)
        if len(codes) < n_classes:
            remarks.append(
                "a class is absent from the training rows of a resample. R can then mislabel "
                "that resample's predictions, so its results can differ from these"
            )
        return FitReport(predicted, probabilities, rng.state, trace.getvalue(), remarks, None)
