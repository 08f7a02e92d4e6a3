"""A list of steps and a network: what a caret model and a tidymodels workflow both are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.prediction.protocol import Predictor
from rnnport.r.formula import Fault
from rnnport.steps import Column, Columns, Step, apply_steps, listed, to_frame
from rnnport.steps.inputs import read_inputs


@dataclass(eq=False, repr=False)
class StepPipeline:
    """A Predictor that prepares rows by its steps, and hands them to another."""

    kinds: Mapping[str, str]
    levels: Mapping[str, Sequence[str]]
    steps: Sequence[Step]
    network: Predictor  # reads the last step's columns by name
    guessed: Sequence[str] = field(default_factory=list)  # columns whose kind R did not record
    by_position = False

    @property
    def classes(self) -> Sequence[object] | None:
        return self.network.classes

    @property
    def output_names(self) -> Sequence[str]:
        return self.network.output_names

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that the network reads, with every row in its place."""
        return self._for_network(apply_steps(self.steps, self._inputs(frame)), frame.index)

    def outputs(self, frame: pd.DataFrame) -> Array:
        return self.network.outputs(self.prepare(frame))

    def choose(self, outputs: Array) -> Array:
        return self.network.choose(outputs)

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """The network's faults, each traced back to the cell or the step that caused it."""
        stages = [self._inputs(frame)]
        for step in self.steps:
            stages.append(apply_steps([step], stages[-1]))
        names = {repr(name): name for name in self.network.kinds}
        faults = set()
        for fault in self.network.faults(self._for_network(stages[-1], frame.index)):
            name = names.get(fault.column)
            if name is not None and _is_unusable(stages[-1][name], fault.row):
                faults.update(self._causes(stages, len(self.steps), name, fault.row))
            else:
                faults.add(fault)
        return sorted(faults)

    def _inputs(self, frame: pd.DataFrame) -> Columns:
        kinds = {name: None if name in self.guessed else kind for name, kind in self.kinds.items()}
        return read_inputs(frame, kinds)

    def _for_network(self, columns: Columns, index: pd.Index) -> pd.DataFrame:
        return to_frame({name: columns[name] for name in self.network.kinds}, index)

    def _causes(self, stages: list[Columns], stage: int, name: str, row: int) -> Iterator[Fault]:
        """Why a cell is missing or infinite after the first `stage` steps."""
        if stage == 0:
            is_missing = pd.isna(stages[0][name][row])
            cause = "missing (NA or NaN)" if is_missing else "infinite"
            yield Fault(row, repr(name), f"the value is {cause}")
            return
        step, before = self.steps[stage - 1], stages[stage - 1]
        sources = [source for source in step.sources(name) if source in before]
        unusable = [source for source in sources if _is_unusable(before[source], row)]
        for source in unusable:
            yield from self._causes(stages, stage - 1, source, row)
        if unusable:
            return
        if len(sources) == 1 and isinstance(before[sources[0]][row], str):
            cause = f"the level {before[sources[0]][row]!r} was not seen in training"
        else:
            cause = f"step {stage} ({step}) gives no finite value for it"
        yield Fault(row, ", ".join(map(repr, sources or [name])), cause)

    def __repr__(self) -> str:
        return describe(self.kinds, self.levels, self.steps)


def _is_unusable(column: Column, row: int) -> bool:
    value = column[row]
    return bool(pd.isna(value) or (isinstance(value, float) and np.isinf(value)))


def describe(
    kinds: Mapping[str, str], levels: Mapping[str, Sequence[str]], steps: Sequence[object]
) -> str:
    """What a model needs and what it does to it, for printing."""
    width = max(map(len, kinds), default=0)
    lines = ["Columns:"]
    for name, kind in kinds.items():
        known = f": {listed(levels[name])}" if name in levels else ""
        lines.append(f"  {name:{width}}  {kind}{known}")
    lines.append("Steps:" if steps else "Steps: none")
    lines += [f"  {number}. {step}" for number, step in enumerate(steps, 1)]
    return "\n".join(lines)
