"""A network names its own column, such as PC1. This finds the cell or the step behind it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula import Fault
from rnnport.steps import HasSources, Step
from rnnport.steps.table import (
    Column,
    Columns,
    LabelColumn,
    labels_of,
    missing_rows,
    numbers_of,
    some,
)


def traced(faults: list[Fault], steps: Sequence[Step], stages: list[Columns]) -> list[Fault]:
    """`stages` are the new rows, and then the columns after each step. `faults` are in the last."""
    names = {repr(name): name for name in stages[-1]}
    rows_by_column: dict[str, list[int]] = {}
    found = set()
    for fault in faults:
        if fault.column in names and fault.kind != "unseen":
            rows_by_column.setdefault(names[fault.column], []).append(fault.row)
        else:
            found.add(fault)
    pending = {name: np.array(rows) for name, rows in rows_by_column.items()}
    for step, (before, after) in reversed(list(zip(steps, pairwise(stages), strict=True))):
        pending, own_faults = _one_step_back(step, before, after, pending)
        found.update(own_faults)
    for name, rows in pending.items():
        found.update(_in_cells(name, stages[0][name], rows))
    return sorted(found)


def _one_step_back(
    step: Step, before: Columns, after: Columns, unusable: dict[str, Array]
) -> tuple[dict[str, Array], list[Fault]]:
    """From the unusable rows of each column after a step: those before it, and its own faults."""
    inherited: dict[str, Array] = {}
    faults: list[Fault] = []
    for name, rows in unusable.items():
        sources = _sources(step, before, name)
        unexplained = np.ones(len(rows), bool)
        for source in sources:
            was_unusable = _is_unusable(before[source])[rows]
            unexplained &= ~was_unusable
            if was_unusable.any():
                inherited[source] = np.union1d(inherited.get(source, rows[:0]), rows[was_unusable])
        if unexplained.any():
            faults += _in_step(step, some(before, sources), after[name], rows[unexplained])
    return inherited, faults


def _sources(step: Step, before: Columns, name: str) -> Sequence[str]:
    if isinstance(step, HasSources):
        return step.sources(name)
    return [name] if name in before else step.columns


def _holds_labels(column: Column) -> bool:
    return isinstance(column, LabelColumn) or column.dtype.kind == "O"


def _is_unusable(column: Column) -> Array:
    if not isinstance(column, LabelColumn) and column.dtype.kind == "f":
        return ~np.isfinite(numbers_of(column))
    return missing_rows(column)


def _in_cells(name: str, column: Column, rows: Array) -> Iterator[Fault]:
    for row, is_missing in zip(rows.tolist(), missing_rows(column)[rows], strict=True):
        if is_missing:
            yield Fault(row, repr(name), "the value is missing (NA or NaN)", "missing")
        else:
            yield Fault(row, repr(name), "the value is infinite", "infinite")


def _in_step(step: Step, sources: Columns, result: Column, rows: Array) -> Iterator[Fault]:
    """The faults of rows in which the step had usable values, and gave none."""
    names = ", ".join(map(repr, sources))
    if len(sources) == 1 and any(map(_holds_labels, [*sources.values(), result])):
        labels = labels_of(*sources.values())
        for row, code in zip(rows.tolist(), labels.codes[rows], strict=True):
            cause = f"the level {labels.levels[code]!r} was not seen in training"
            yield Fault(row, names, cause, "unseen")
        return
    for row, is_missing in zip(rows.tolist(), missing_rows(result)[rows], strict=True):
        if is_missing:
            yield Fault(row, names, f"the step '{step}' has no value for it", "undefined")
        else:
            yield Fault(row, names, f"the step '{step}' makes it infinite", "infinite")
