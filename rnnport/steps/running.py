"""Run steps one after another, without making a DataFrame between them."""

from collections.abc import Iterable, Sequence

import numpy as np

from rnnport.arrays import Array
from rnnport.steps import Step
from rnnport.steps.columns import DropColumns
from rnnport.steps.numeric import NumericStep, Rotate
from rnnport.steps.table import Columns, ColumnStep, numbers_of, to_columns, to_frame


@np.errstate(all="ignore")  # as in R, a value out of range becomes NaN or infinite
def run_steps(steps: Iterable[Step], columns: Columns) -> Columns:
    for step in steps:
        columns = _applied(step, columns)
    return columns


def _applied(step: Step, columns: Columns) -> Columns:
    match step:
        case ColumnStep():
            return step.apply(columns)
        case DropColumns():
            return _without(columns, step.columns)
        case NumericStep() if step.columns:
            values = step.compute(_matrix(columns, step.columns))
            return columns | dict(zip(step.columns, values.T, strict=True))
        case Rotate():
            values = step.compute(_matrix(columns, step.columns))
            others = columns if step.keep_inputs else _without(columns, step.columns)
            return others | dict(zip(step.names, values.T, strict=True))
    frame = step(to_frame(columns))
    return to_columns(frame, frame.columns.tolist())


def _matrix(columns: Columns, names: Sequence[str]) -> Array:
    return np.array([numbers_of(columns[name]) for name in names]).T


def _without(columns: Columns, names: Sequence[str]) -> Columns:
    unwanted = set(names)
    return {name: column for name, column in columns.items() if name not in unwanted}
