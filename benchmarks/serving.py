"""A saved tidymodels workflow, beside R's own predict. The data are modeldata's credit_data."""

from functools import partial
from pathlib import Path

from benchmarks.files import path_of
from benchmarks.work import Work, r_job, repeated
from rnnport import r, read_model

PACKAGES = "suppressMessages({ library(recipes); library(workflows); library(parsnip) })"
CALLS = 20  # in one job on one row
FIT = """
    set.seed(1)
    credit <- modeldata::credit_data
    rows <- credit[sample(nrow(credit), 1e5, replace = TRUE), ]
    rownames(rows) <- NULL
    steps <- recipe(Status ~ ., rows) |>
        step_impute_median(all_numeric_predictors()) |>
        step_unknown(all_nominal_predictors()) |>
        step_other(all_nominal_predictors(), other = "rare") |>
        step_log(Amount, Price) |>
        step_dummy(all_nominal_predictors()) |>
        step_zv(all_predictors()) |>
        step_normalize(all_numeric_predictors())
    network <- mlp("classification", hidden_units = 5, epochs = 10)
    saveRDS(fit(workflow(steps, network), rows), '{workflow}')
    saveRDS(rows, '{rows}')
    0
"""


def save() -> None:
    if not Path(path_of("credit")).exists():
        r_job(PACKAGES, FIT.format(workflow=path_of("workflow"), rows=path_of("credit")))()


def with_rnnport(n_rows: int, calls: int):
    model = read_model(path_of("workflow"))
    new = r.read_rds(path_of("credit")).head(n_rows)
    return repeated(lambda: model.predict(new, type="prob")[".pred_bad"].mean(), calls)


def with_r(n_rows: int, calls: int):
    setup = f"""{PACKAGES}
        model <- readRDS('{path_of("workflow")}')
        new <- head(readRDS('{path_of("credit")}'), {n_rows})"""
    return repeated(r_job(setup, "mean(predict(model, new, type = 'prob')$.pred_bad)"), calls)


def predicting(label: str, n_rows: int, calls: int = 1) -> Work:
    runners = {
        "rnnport": partial(with_rnnport, n_rows, calls),
        "R": partial(with_r, n_rows, calls),
    }
    return Work(f"a workflow's predict, {label}", runners, calls, prepare=save)


def opening() -> Work:
    runners = {
        "rnnport": lambda: lambda: len(read_model(path_of("workflow")).network.wts),
        "R": lambda: r_job(PACKAGES, f"length(readRDS('{path_of('workflow')}')$fit$fit$fit$wts)"),
    }
    return Work("read_model, a workflow of 100,000 rows", runners, prepare=save)


WORKS = [predicting("one row", 1, CALLS), predicting("100,000 rows", 100_000), opening()]
