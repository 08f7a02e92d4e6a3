"""``train``: try each row of a grid on each resample, pick one, and fit it to all rows."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.caret import selection, tables
from rnnport.caret.control import TrainControl, prediction_bounds, trainControl
from rnnport.caret.evaluation import Evaluation, evaluate, metric_names
from rnnport.caret.methods import METHODS, FinalModel, FitOption
from rnnport.caret.plan import TuningPlan, make_plan
from rnnport.caret.preprocessing import preprocessing_request
from rnnport.caret.preprocessor import PreProcessor
from rnnport.caret.resampling import read_positions
from rnnport.caret.result import Train
from rnnport.caret.rows import LabelledRows, prepare, rows_of_formula, rows_of_table
from rnnport.caret.train_text import final_fit_line
from rnnport.checks import choice, flag, whole_number
from rnnport.frames import TableLike, as_frame
from rnnport.r.formula import Encoding
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.formula.measures import measures_of
from rnnport.r.random import SHARED, Stream
from rnnport.rmodels.training_data import weighted_frame

SMALLER_IS_BETTER = ("RMSE", "MAE", "logLoss")


def train(
    x: str | TableLike | None = None,
    y: TableLike | ArrayLike | None = None,
    method: str = "rf",
    preProcess: str | Sequence[str] | None = None,
    *,
    weights: str | ArrayLike | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    trControl: TrainControl | None = None,
    tuneGrid: TableLike | None = None,
    tuneLength: int | None = None,
    form: str | None = None,
    data: TableLike | None = None,
    subset: ArrayLike | None = None,
    na_action: str = "na.fail",
    contrasts: Mapping[str, Contrasts] | None = None,
    rng: Stream = SHARED,
    **options: FitOption,
) -> Train:
    """Tune a network by resampling, as ``train(formula, data, ...)`` or ``train(x, y, ...)``.

    After the same ``r.set_seed``, the results are those of R's caret. The fits run in parallel
    where that saves time, or as ``joblib.parallel_config`` or a Dask client says.

    Parameters
    ----------
    x : str or table
        A formula, or the predictors. A formula's dummy columns are preprocessed like any other;
        the factors of a table are encoded after preprocessing.
    y : table or vector
        The data for the formula, or the outcome. A factor or text means classification.
    method : {"nnet", "multinom", "avNNet", "pcaNNet", "neuralnet"}
        It must be given, since R's default is a forest. "avNNet" averages several nnets, and
        "pcaNNet" fits one to principal components. "multinom" is only for classes, and
        "neuralnet" only for numbers.
    preProcess : str or sequence of str, optional
        Steps of `preProcess`, estimated afresh from the training rows of each resample.
    weights : vector or str, optional
        A weight for each row, or with a formula the name of their column. As in R, they weigh
        the fits but not the built-in summaries.
    metric : str, optional
        The metric that picks the winner. By default "Accuracy" or "RMSE".
    maximize : bool, optional
        Whether larger is better. By default it is, but for "RMSE", "MAE" and "logLoss".
    trControl : TrainControl, optional
        From `trainControl`. By default, 25 bootstrap samples.
    tuneGrid : table, optional
        The settings to try, as from ``r.expand_grid``. Its columns are size and decay for "nnet"
        and "pcaNNet"; those and bag for "avNNet"; decay for "multinom"; and layer1, layer2 and
        layer3 for "neuralnet".
    tuneLength : int, optional
        Without `tuneGrid`, the number of values of each parameter, or of random settings. By
        default 3, or 1 without resampling.
    form, data
        The formula and its data, by R's names.
    subset : vector, optional
        With a formula, the rows to use, as a mask or as positions from 1.
    na_action : {"na.fail", "na.omit", "na.exclude", "na.pass"}
        With a formula, whether an incomplete row is an error, is dropped or is kept. Imputing
        needs "na.pass".
    contrasts : dict, optional
        With a formula, the contrasts of some factors, as for `model_matrix`.
    rng : Stream
        The random stream. By default, the one that ``r.set_seed`` seeds.
    **options
        They go to every fit of `nnet`, `multinom` or `neuralnet`, such as ``trace=False``,
        ``maxit=200`` or, for a regression, ``linout=True``. "avNNet" also takes `repeats` (5).

    Returns
    -------
    Train

    Examples
    --------
    >>> from rnnport import r
    >>> r.set_seed(1)
    >>> fit = train("Species ~ .", r.data("iris"), "multinom", preProcess=["center", "scale"],
    ...             trControl=trainControl("cv", 5), trace=False)
    >>> fit.bestTune
        decay
    2  0.0001
    """
    method = choice(method, "method", METHODS)
    control = trainControl() if trControl is None else trControl
    if not isinstance(control, TrainControl):
        raise TypeError(f"trControl must come from trainControl; got {control!r:.60}")
    maximize = None if maximize is None else flag(maximize, "maximize")
    request = None
    if preProcess is not None:
        request = preprocessing_request(preProcess, **control.preProcOptions)

    if isinstance(x, str) and form is None:
        form, x = x, None
    if form is not None and data is None:
        data, y = y, None  # type: ignore[assignment]
    encoding: Encoding | None = None
    if form is not None and data is not None and x is None and y is None:
        if na_action == "na.exclude":  # it differs only in the residuals, which are not kept
            na_action = "na.omit"
        table = as_frame(data)
        frame, cases = weighted_frame(form, table, weights, subset, na_action, contrasts)
        rows, original = rows_of_formula(table, frame, cases)
        encoding = frame.encoding
        if request and "YeoJohnson" in request.steps and not control.sampling:
            _warn_that_r_skips_yeo_johnson()
    elif x is None or y is None or data is not None or isinstance(x, str):
        raise TypeError("call train(formula, data, method=...) or train(x, y, method=...)")
    elif subset is not None or contrasts is not None:
        raise TypeError("subset and contrasts need a formula")
    else:
        rows, original = rows_of_table(x, y, weights)  # type: ignore[arg-type]
    final_rows = _final_rows(rows, control)
    y_limits = None if rows.levels else _widened_range(rows.y)
    bounds = prediction_bounds(control.predictionBounds if y_limits else (), y_limits or ())

    plan = make_plan(method, rows, request, options, control, tuneGrid, tuneLength, rng)
    # R's trial of the summary function matters to the stream only if no seed follows it.
    names = metric_names(plan, rng if plan.final_seed is None else rng.copy())
    metric = _metric(metric, names, rows)
    maximize = metric not in SMALLER_IS_BETTER if maximize is None else maximize

    resample = pred = None
    if control.method == "none":
        winner = 0
        results = pd.DataFrame(columns=[*names, *plan.method.parameters], dtype=float)
        row_name = 1
    else:
        evaluation = evaluate(plan, rng)
        results, winner, row_name = _select(plan, evaluation, metric, maximize)
        resample = tables.resample_table(plan, evaluation, winner)
        pred = tables.prediction_table(plan, evaluation, winner)
    best = plan.grid.loc[[winner], list(plan.method.parameters)].set_axis([row_name])

    if control.verboseIter:
        print(final_fit_line(best))
    final, preprocessor = _final_fit(plan, final_rows, winner, rng)
    return Train(
        method=method,
        levels=rows.levels,
        ordered=isinstance(rows.y, pd.Categorical) and bool(rows.y.ordered),
        results=results,
        bestTune=best,
        finalModel=final,
        preProcess=preprocessor,
        trainingData=original if control.returnData else None,
        encoding=encoding,
        predictors=rows.x.columns.tolist(),
        measures=dict(encoding.measures) if encoding else measures_of(rows.x),
        bounds=bounds,
        resample=resample,
        pred=pred,
        metric=metric,
        maximize=maximize,
        perfNames=names,
        control=plan.control,
        dots=options,
        yLimits=y_limits,
    )


def _warn_that_r_skips_yeo_johnson() -> None:
    warnings.warn(
        "with a formula, R silently skips YeoJohnson. Here it is applied; for R's numbers, "
        "leave it out, or call train(x, y) in both languages",
        stacklevel=3,
    )


def _final_rows(rows: LabelledRows, control: TrainControl) -> LabelledRows:
    if control.indexFinal is None:
        return rows
    return rows.take(read_positions(control.indexFinal, "indexFinal", len(rows.y)) - 1)


def _widened_range(y: Array) -> tuple[float, float]:
    low, high = float(np.min(y)), float(np.max(y))
    margin = 0.05 * (high - low)
    return low - margin, high + margin


def _metric(given: str | None, names: list[str], rows: LabelledRows) -> str:
    metric = given or ("Accuracy" if rows.levels else "RMSE")
    if metric in names:
        return metric
    if metric in (("RMSE", "Rsquared") if rows.levels else ("Accuracy", "Kappa")):
        outcome = "holds classes" if rows.levels else "is numeric; use r.factor for classes"
        raise ValueError(f"the metric {metric!r} does not apply, since the outcome {outcome}")
    warnings.warn(
        f"the summary function gives no metric {metric!r}, so {names[0]} is used", stacklevel=3
    )
    return names[0]


def _select(
    plan: TuningPlan, evaluation: Evaluation, metric: str, maximize: bool
) -> tuple[pd.DataFrame, int, int]:
    """The results, and the winner's position in the grid and its row name among the results."""
    if plan.control.verboseIter:
        print("Aggregating results\nSelecting tuning parameters")
    results = tables.results_table(plan, evaluation)
    grid_rows = results.index
    results = results.set_axis(pd.RangeIndex(1, len(results) + 1))
    if results[metric].isna().all():
        cause = f"; a fit failed in {evaluation.first_failure}" if evaluation.first_failure else ""
        raise ValueError(f"{metric} is missing for every row of the grid{cause}")
    candidates = plan.method.simplest_first(results)

    rule = plan.control.selectionFunction
    if rule in ("oneSE", selection.oneSE):
        position = selection.oneSE(candidates, metric, len(plan.index), maximize)
    else:
        function = getattr(selection, rule) if isinstance(rule, str) else rule
        position = function(candidates.copy(), metric, maximize=maximize)
    position = whole_number(position, "the position that selectionFunction gives")
    if position > len(candidates):
        raise ValueError(f"selectionFunction chose row {position} of {len(candidates)}")
    row_name = int(candidates.index[position - 1])
    return results.sort_values(list(plan.method.parameters)), int(grid_rows[row_name - 1]), row_name


def _final_fit(
    plan: TuningPlan, rows: LabelledRows, winner: int, rng: Stream
) -> tuple[FinalModel, PreProcessor | None]:
    if plan.final_seed is not None:
        rng.set_seed(plan.final_seed)
    prepared = prepare(rows, plan.request, plan.control.sampling, rng)
    for remark in prepared.remarks:
        warnings.warn(remark, stacklevel=3)
    return plan.method.fit(prepared, plan.arguments[winner], rng), prepared.preprocessor
