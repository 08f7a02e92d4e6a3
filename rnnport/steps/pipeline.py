"""A list of steps and a network: what a caret model and a tidymodels workflow both are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.prediction.protocol import Predictor
from rnnport.r.formula import Fault
from rnnport.steps import HasSources, Step
from rnnport.steps.columns import listed
from rnnport.steps.inputs import check_kinds, take_columns


@dataclass(eq=False, repr=False)
class StepPipeline:
    """A Predictor that prepares rows by its steps, and hands them to another."""

    kinds: Mapping[str, str]
    levels: Mapping[str, Sequence[str]]
    steps: Sequence[Step]
    network: Predictor  # reads the last step's columns by name
    unchecked: Sequence[str] = ()  # columns whose kind is a guess, or which a step checks
    by_position = False

    @property
    def classes(self) -> Sequence[object] | None:
        return self.network.classes

    @property
    def output_names(self) -> Sequence[str]:
        return self.network.output_names

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame after all steps, with every row in its place."""
        frame = self._inputs(frame)
        for step in self.steps:
            frame = step(frame)
        return frame

    def outputs(self, frame: pd.DataFrame) -> Array:
        return self.network.outputs(self.prepare(frame))

    def choose(self, outputs: Array) -> Array:
        return self.network.choose(outputs)

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """The network's faults, each traced back to the cell or the step that caused it."""
        stages = [self._inputs(frame)]
        for step in self.steps:
            stages.append(step(stages[-1]))
        names = {repr(name): name for name in self.network.kinds}
        rows_by_column: dict[str, list[int]] = {}
        faults = set()
        for fault in self.network.faults(stages[-1]):
            if fault.column in names:
                rows_by_column.setdefault(names[fault.column], []).append(fault.row)
            else:
                faults.add(fault)
        for name, rows in rows_by_column.items():
            faults.update(self._causes(stages, name, np.array(rows)))
        return sorted(faults)

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = take_columns(frame, self.kinds)
        check_kinds(frame, {k: kind for k, kind in self.kinds.items() if k not in self.unchecked})
        return frame

    def _causes(self, stages: list[pd.DataFrame], name: str, rows: Array) -> Iterator[Fault]:
        """Why these rows of the last stage's column `name` are of no use to the network."""
        column = stages[-1][name]
        is_empty = _is_unusable(column, rows)
        for row in rows[~is_empty].tolist():
            yield Fault(row, repr(name), _unseen(column.iloc[row]))
        rows = rows[is_empty]
        if len(stages) == 1:
            for row, is_missing in zip(rows.tolist(), column.iloc[rows].isna(), strict=True):
                cause = "missing (NA or NaN)" if is_missing else "infinite"
                yield Fault(row, repr(name), f"the value is {cause}")
            return
        step, before = self.steps[len(stages) - 2], stages[-2]
        sources = step.sources(name) if isinstance(step, HasSources) else step.columns
        if name in before and not isinstance(step, HasSources):
            sources = [name]
        unexplained = np.ones(len(rows), bool)
        for source in sources:
            inherited = _is_unusable(before[source], rows)
            if inherited.any():
                yield from self._causes(stages[:-1], source, rows[inherited])
            unexplained &= ~inherited
        for row in rows[unexplained].tolist():
            values = [before[source].iloc[row] for source in sources]
            if len(values) == 1 and isinstance(values[0], str):
                cause = _unseen(values[0])
            else:
                cause = f"the step '{step}' gives no finite value for it"
            yield Fault(row, ", ".join(map(repr, sources)), cause)

    def __repr__(self) -> str:
        return describe(self.kinds, self.levels, self.steps)


def _unseen(level: object) -> str:
    return f"the level {str(level)!r} was not seen in training"


def _is_unusable(column: pd.Series, rows: Array) -> Array:
    values = column.iloc[rows]
    if values.dtype.kind == "f":
        return ~np.isfinite(values.to_numpy(float, na_value=np.nan))
    return values.isna().to_numpy()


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
