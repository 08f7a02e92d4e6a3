"""Run steps one after another, without making a DataFrame between them."""

from collections.abc import Iterable

import numpy as np

from rnnport.steps import Step
from rnnport.steps.columns import DropColumns
from rnnport.steps.numeric import NumericStep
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
            return {name: column for name, column in columns.items() if name not in step.columns}
        case NumericStep() if step.columns:
            x = np.array([numbers_of(columns[name]) for name in step.columns]).T
            return columns | dict(zip(step.columns, step.compute(x).T, strict=True))
    frame = step(to_frame(columns))
    return to_columns(frame, frame.columns.tolist())
