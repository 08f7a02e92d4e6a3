"""Running a plan's fits, and summarising their held-out predictions."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
lazy from tqdm.auto import tqdm

from rnnport.arrays import Array
from rnnport.caret.jobs import FitReport
from rnnport.caret.plan import TuningPlan
from rnnport.caret.summaries import default_metrics, defaultSummary
from rnnport.caret.train_text import grid_labels
from rnnport.caret.workers import results_in_order
from rnnport.checks import vector
from rnnport.r.named import Named
from rnnport.r.random import Stream

BAR_DELAY_SECONDS = 1


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Both tables are in the order of the fits. `grid_row` and `resample` count from 0."""

    metrics: pd.DataFrame  # indexed by grid_row and resample; for LOOCV, by grid_row alone
    predictions: pd.DataFrame | None  # indexed by grid_row and resample
    first_failure: str | None


def evaluate(plan: TuningPlan, rng: Stream) -> Evaluation:
    is_pooled = plan.control.method == "LOOCV"
    keeps_predictions = is_pooled or plan.control.savePredictions != "none"
    labels = grid_labels(plan.grid)
    metrics = []
    kept: list[tuple[Array, Array, Array]] = []
    remarks: dict[str, None] = {}
    n_failed = 0
    first_failure = None
    for name, grid_row, report in _reports(plan, labels, rng.sample_kind):
        positions = plan.held_out[name]
        if keeps_predictions:
            kept.append((positions, report.predicted, report.probabilities))
        if not is_pooled:
            metrics.append(_summary_of_fit(plan, positions, report, rng))
        remarks |= dict.fromkeys(report.remarks)
        if report.failure is not None:
            n_failed += 1
            first_failure = first_failure or f"{name} ({labels[grid_row]}): {report.failure}"

    n_fits = len(plan.index) * len(plan.grid)
    if n_failed == n_fits:
        raise ValueError(f"every fit failed, first in {first_failure}")
    if n_failed:
        count = f"{n_failed} of {n_fits} fits failed"
        remarks[f"{count}, and as in R the results leave them out; first in {first_failure}"] = None
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)

    resamples, grid_rows = np.divmod(np.arange(n_fits), len(plan.grid))
    fits = pd.MultiIndex.from_arrays([grid_rows, resamples], names=["grid_row", "resample"])
    table = None
    if kept:
        table = _prediction_table(plan, *map(np.concatenate, zip(*kept, strict=True)))
        table.index = fits.repeat([len(rows) for rows, _, _ in kept])
    if table is not None and is_pooled:
        pooled = (part.reset_index(drop=True) for _, part in table.groupby("grid_row"))
        summaries = pd.DataFrame([_summary(plan, part) for part in pooled]).rename_axis("grid_row")
    else:
        summaries = pd.DataFrame(metrics, fits)
    return Evaluation(summaries, table, first_failure)


def _reports(
    plan: TuningPlan, labels: list[str], sample_kind: str
) -> Iterator[tuple[str, int, FitReport]]:
    """Each fit's resample, row of the grid and report, in R's order. It shows their progress."""
    fits = product(plan.index, range(len(plan.grid)))
    n_fits = len(plan.index) * len(plan.grid)
    jobs = plan.jobs(sample_kind)
    # With disable=None there is a bar only on a terminal.
    with (
        tqdm(total=n_fits, unit="fit", delay=BAR_DELAY_SECONDS, leave=False, disable=None) as bar,
        results_in_order(jobs, plan.seconds(), plan.control.allowParallel) as reports,
    ):
        for (name, grid_row), report in zip(fits, reports, strict=True):
            text = report.trace
            if plan.control.verboseIter:
                text = f"+ {name}: {labels[grid_row]} \n{text}- {name}: {labels[grid_row]} \n"
            if text:
                bar.write(text, end="")
            bar.update()
            yield name, grid_row, report


def _prediction_table(
    plan: TuningPlan, positions: Array, predicted: Array, probabilities: Array
) -> pd.DataFrame:
    """What a summary function is given. `positions` count from 1."""
    rows = plan.rows
    columns = {"pred": predicted, "obs": rows.y[positions - 1]}
    if isinstance(rows.y, pd.Categorical):
        columns["pred"] = pd.Categorical.from_codes(predicted, dtype=rows.y.dtype, validate=False)
    if rows.weights is not None:
        columns["weights"] = rows.weights[positions - 1]
    chances = list(zip(rows.levels or (), probabilities.T, strict=False))
    if plan.name == "nnet" and len(chances) == 2:
        chances.reverse()  # as in R
    return pd.DataFrame(columns | dict(chances) | {"rowIndex": positions})


def _summary_of_fit(
    plan: TuningPlan, positions: Array, report: FitReport, rng: Stream
) -> dict[str, float]:
    if plan.control.summaryFunction is defaultSummary:
        # It needs no DataFrame, and making one would add a quarter to the time of a small fit.
        y = plan.rows.y
        observed = y.codes if isinstance(y, pd.Categorical) else y
        n_classes = len(plan.rows.levels or ())
        return default_metrics(report.predicted, observed[positions - 1], n_classes)
    rng.state = report.rng_state  # for a summary function that draws
    table = _prediction_table(plan, positions, report.predicted, report.probabilities)
    return _summary(plan, table)


def _summary(plan: TuningPlan, table: pd.DataFrame) -> dict[str, float]:
    result = plan.control.summaryFunction(table, plan.rows.levels, plan.name)
    if isinstance(result, Named) and result.names:
        result = pd.Series(np.asarray(result), list(result.names))
    if not isinstance(result, pd.Series | Mapping) or not len(result):
        raise TypeError(
            f"summaryFunction must give a dict or Series of metrics; got {result!r:.60}"
        )
    metrics = dict(result.items())
    values = vector(list(metrics.values()), "the result of summaryFunction").tolist()
    return dict(zip(map(str, metrics), values, strict=True))


def metric_names(plan: TuningPlan, rng: Stream) -> list[str]:
    """Try the summary function on made-up rows, with the draws that R makes for them."""
    rows = plan.rows
    n_rows = len(rows.y)
    size = min(10, n_rows)
    n_classes = len(rows.levels or ())
    if n_classes:
        codes = np.arange(size) % n_classes
        predicted = codes[rng.sample(size, size) - 1]
        observed = pd.Categorical.from_codes(codes[rng.sample(size, size) - 1], rows.levels)
    else:
        predicted = rows.y[rng.sample(n_rows, size) - 1]
        observed = rows.y[rng.sample(n_rows, size) - 1]
    chances = rng.runif(size * n_classes * plan.control.classProbs).reshape(-1, size).T
    if rows.weights is not None:
        rng.sample(n_rows, size)
    positions = rng.sample(n_rows, size)
    table = _prediction_table(plan, positions, predicted, chances / chances.sum(1, keepdims=True))
    return list(_summary(plan, table.assign(obs=observed)))
