"""The tables of a result, with R's columns and R's order of rows."""

import math

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.caret.evaluation import Evaluation
from rnnport.caret.plan import TuningPlan
from rnnport.r.arithmetic import covariance, plain_mean


def results_table(plan: TuningPlan, evaluation: Evaluation) -> pd.DataFrame:
    """Indexed by the position in the grid, and sorted upwards by the grid's columns."""
    metrics = evaluation.metrics
    if plan.control.method == "LOOCV":
        grid = plan.grid[list(plan.method.parameters)]
        return pd.concat([grid, metrics], axis=1).sort_values(list(grid.columns))
    means, deviations = {}, {}
    for name, values in metrics.items():
        by_grid_row = values.to_numpy().reshape(-1, len(plan.grid)).T
        known = [row[~np.isnan(row)] for row in by_grid_row]
        means[name] = [plain_mean(row) for row in known]
        deviations[f"{name}SD"] = [math.sqrt(covariance(row, row)) for row in known]
    table = pd.concat([plan.grid, pd.DataFrame(means | deviations)], axis=1)
    return table.sort_values(list(plan.grid.columns))


def resample_table(plan: TuningPlan, evaluation: Evaluation, winner: int) -> pd.DataFrame | None:
    amount = plan.control.returnResamp
    if amount == "none" or plan.control.method == "LOOCV":
        return None
    if amount == "all":
        return _labelled(plan, evaluation.metrics)
    table = _labelled(plan, _rows_of(evaluation.metrics, winner))
    return table.drop(columns=plan.grid.columns)


def prediction_table(plan: TuningPlan, evaluation: Evaluation, winner: int) -> pd.DataFrame | None:
    if evaluation.predictions is None:
        return None
    if plan.control.savePredictions == "final":
        table = _labelled(plan, _rows_of(evaluation.predictions, winner))
        table = table[list(dict.fromkeys([*plan.method.parameters, *table.columns]))]
    else:
        table = _labelled(plan, evaluation.predictions)
    return table.drop(columns="Resample") if plan.control.method == "LOOCV" else table


def _labelled(plan: TuningPlan, table: pd.DataFrame) -> pd.DataFrame:
    """With each row's tuning parameters and resample as columns, and numbered from 1."""
    labels = plan.grid.take(table.index.get_level_values("grid_row"))
    names = np.array(list(plan.index), object)[table.index.get_level_values("resample")]
    index = pd.RangeIndex(1, len(table) + 1)
    parts = [table.set_axis(index), labels.assign(Resample=names).set_axis(index)]
    return pd.concat(parts, axis=1)


def _rows_of(table: pd.DataFrame, grid_row: int) -> pd.DataFrame:
    is_wanted = table.index.get_level_values("grid_row").to_numpy() == grid_row
    return table.take(_merge_order(is_wanted))


def _merge_order(is_wanted: Array) -> Array:
    """The wanted positions in the order that R's ``merge`` leaves them.

    It Shell-sorts all rows by whether they match. Each pass sorts every gap-th row stably, but
    the passes together do not keep the order.
    """
    n = len(is_wanted)
    gap = 1
    while gap <= n // 9:
        gap = 3 * gap + 1
    order = np.arange(n)
    while gap:
        chains = np.arange(n) % gap
        places = chains.argsort(kind="stable")
        order[places] = order[np.lexsort((is_wanted[order], chains))]
        gap //= 3
    return order[is_wanted[order]]
