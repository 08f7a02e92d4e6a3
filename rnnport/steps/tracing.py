"""A network names its own column, such as PC1. This finds the cell or the step behind it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import level_text
from rnnport.r.formula import Fault
from rnnport.steps import HasSources, Step


def traced(faults: list[Fault], steps: Sequence[Step], stages: list[pd.DataFrame]) -> list[Fault]:
    """`stages` are the new rows, and then the frame after each step. `faults` are in the last."""
    names = {repr(name): name for name in stages[-1].columns.tolist()}
    rows_by_column: dict[str, list[int]] = {}
    found = set()
    for fault in faults:
        if fault.column in names and fault.kind != "unseen":
            rows_by_column.setdefault(names[fault.column], []).append(fault.row)
        else:
            found.add(fault)
    for name, rows in rows_by_column.items():
        found.update(_causes(steps, stages, name, np.array(rows)))
    return sorted(found)


def _causes(
    steps: Sequence[Step], stages: list[pd.DataFrame], name: str, rows: Array
) -> Iterator[Fault]:
    """Why the last stage's column `name` is missing or infinite in these rows."""
    pending = [(len(steps), name, rows)]  # not recursion: there may be thousands of steps
    while pending:
        stage, name, rows = pending.pop()
        if stage == 0:
            yield from _in_cells(stages[0][name], rows)
            continue
        step, before = steps[stage - 1], stages[stage - 1]
        sources = _sources(step, before, name)
        unexplained = np.ones(len(rows), bool)
        for source in sources:
            inherited = _is_unusable(before[source], rows)
            if inherited.any():
                pending.append((stage - 1, source, rows[inherited]))
            unexplained &= ~inherited
        if unexplained.any():
            yield from _in_step(step, before[list(sources)], stages[stage][name], rows[unexplained])


def _sources(step: Step, before: pd.DataFrame, name: str) -> Sequence[str]:
    if isinstance(step, HasSources):
        return step.sources(name)
    return [name] if name in before else step.columns


def _is_unusable(column: pd.Series, rows: Array) -> Array:
    values = column.iloc[rows]
    if values.dtype.kind == "f":
        return ~np.isfinite(values.to_numpy(float, na_value=np.nan))
    return values.isna().to_numpy()


def _in_cells(column: pd.Series, rows: Array) -> Iterator[Fault]:
    for row, is_missing in zip(rows.tolist(), column.iloc[rows].isna(), strict=True):
        if is_missing:
            yield Fault(row, repr(column.name), "the value is missing (NA or NaN)", "missing")
        else:
            yield Fault(row, repr(column.name), "the value is infinite", "infinite")


def _in_step(step: Step, sources: pd.DataFrame, result: pd.Series, rows: Array) -> Iterator[Fault]:
    """The faults of rows in which the step had usable values, and gave none."""
    columns = ", ".join(map(repr, sources.columns))
    reads_labels = "O" in (result.dtype.kind, sources.dtypes.iloc[0].kind)
    if sources.shape[1] == 1 and reads_labels:
        for row, label in zip(rows.tolist(), sources.iloc[rows, 0], strict=True):
            cause = f"the level {level_text(label)!r} was not seen in training"
            yield Fault(row, columns, cause, "unseen")
        return
    is_missing = result.iloc[rows].isna()
    for row, has_no_value in zip(rows.tolist(), is_missing, strict=True):
        if has_no_value:
            yield Fault(row, columns, f"the step '{step}' has no value for it", "undefined")
        else:
            yield Fault(row, columns, f"the step '{step}' makes it infinite", "infinite")
