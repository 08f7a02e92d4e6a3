"""A list of steps and a network: what a caret model and a tidymodels workflow both are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from rnnport.arrays import Array
from rnnport.prediction.protocol import Predictor
from rnnport.r.formula import Fault
from rnnport.r.formula.measures import Measure, conformed
from rnnport.steps import Step, run_steps
from rnnport.steps.columns import listed
from rnnport.steps.inputs import check_kinds, take_columns
from rnnport.steps.table import Columns, to_columns, to_frame
from rnnport.steps.tracing import traced


@dataclass(eq=False, repr=False)
class StepPipeline:
    """A Predictor that prepares rows by its steps, and hands them to another."""

    kinds: Mapping[str, str]
    levels: Mapping[str, Sequence[str]]
    steps: Sequence[Step]
    network: Predictor  # reads the last step's columns by name
    unchecked: Sequence[str] = ()  # columns whose kind is a guess, or which a step checks
    measures: Mapping[str, Measure] = field(default_factory=dict)  # zones and units in training
    by_position = False

    @property
    def classes(self) -> Sequence[object] | None:
        return self.network.classes

    @property
    def output_names(self) -> Sequence[str]:
        return self.network.output_names

    def prepared_columns(self, frame: pd.DataFrame) -> Columns:
        """The columns after all steps, with every row in its place."""
        return run_steps(self.steps, to_columns(self._checked(frame), self._names(frame)))

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The same as a frame."""
        return to_frame(self.prepared_columns(frame), frame.index)

    def outputs(self, frame: pd.DataFrame) -> Array:
        return self.network.outputs(self.prepare(frame))

    def choose(self, outputs: Array) -> Array:
        return self.network.choose(outputs)

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """The network's faults, each traced back to the cell or the step that caused it."""
        stages = [to_columns(self._checked(frame), self._names(frame))]
        for step in self.steps:
            stages.append(run_steps([step], stages[-1]))
        return traced(self.network.faults(to_frame(stages[-1], frame.index)), self.steps, stages)

    def _names(self, frame: pd.DataFrame) -> list[str]:
        """As in R, the pi or T of a formula is a column if the new rows have one so named."""
        optional = [name for name in self.unchecked if name not in self.kinds and name in frame]
        return [*self.kinds, *optional]

    def _checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = conformed(frame, self.measures)
        unchecked = set(self.unchecked)
        kinds = {name: kind for name, kind in self.kinds.items() if name not in unchecked}
        if kinds:
            check_kinds(take_columns(frame, kinds), kinds)
        return frame

    def __repr__(self) -> str:
        return describe(self.kinds, self.levels, self.steps)


def describe(
    kinds: Mapping[str, str], levels: Mapping[str, Sequence[str]], steps: Sequence[object]
) -> str:
    """What a model needs and what it does to it, for printing."""
    width = max(map(len, kinds), default=0)
    lines = ["Columns:"]
    for name, kind in kinds.items():
        known = f": {listed(levels[name], most=30)}" if name in levels else ""
        lines.append(f"  {name:{width}}  {kind}{known}")
    lines.append("Steps:" if steps else "Steps: none")
    lines += [f"  {number}. {step}" for number, step in enumerate(steps, 1)]
    return "\n".join(lines)
