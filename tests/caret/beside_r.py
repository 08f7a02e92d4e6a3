"""One call of train, written for both languages, and the comparison of what comes back."""

import difflib
import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rnnport import caret, r

# R code for the tables. The outcome of each is its column "out".
TABLES = """
named <- function(d, outcome) { names(d)[names(d) == outcome] <- "out"; d }
with_gaps <- function(d) {
  for (j in which(names(d) != "out")) d[seq(j + 2, nrow(d), by = 23 + j), j] <- NA
  d
}
births <- transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")),
                    smoke = smoke == 1, low = factor(low, labels = c("no", "yes")))
tables <- list(
  iris = named(iris, "Species"),
  few = named(iris[seq(1, 150, by = 7), ], "Species"),
  pima = named(MASS::Pima.tr, "type"),
  births = named(births[names(births) != "bwt"], "low"),
  cars = named(transform(mtcars, cyl = factor(cyl)), "mpg"),
  boston = named(MASS::Boston[seq(1, 506, by = 3), ], "medv"),
  glass = named(MASS::fgl, "type")
)
tables$gappy <- with_gaps(tables$births)
tables$gappy_iris <- with_gaps(tables$iris)
"""


@dataclass(frozen=True)
class Both:
    """An argument that is written differently in the two languages."""

    python: object
    r: str


def r_text(value):
    if isinstance(value, Both):
        return value.r
    if callable(value):
        return value.__name__
    if isinstance(value, pd.DataFrame):
        return f"data.frame({r_arguments(value.to_dict('list'))})"
    if isinstance(value, dict):
        return f"list({r_arguments(value)})"
    if isinstance(value, list):
        return f"c({', '.join(map(r_text, value))})"
    if isinstance(value, bool):
        return str(value).upper()
    return "NA" if value is None else repr(value)


def r_arguments(arguments):
    return ", ".join(f"{k.replace('_', '.')} = {r_text(v)}" for k, v in arguments.items())


def python_arguments(arguments):
    return {k: v.python if isinstance(v, Both) else v for k, v in arguments.items()}


@dataclass
class TrainCall:
    table: str
    formula: str | None  # None for train(x, y)
    method: str
    control: dict = field(default_factory=dict)
    arguments: dict = field(default_factory=dict)
    seed: int = 1

    def all_arguments(self):
        quiet = {} if self.method == "neuralnet" else {"trace": False, "maxit": 25}
        return {"method": self.method, **quiet, **self.arguments}

    def r_code(self):
        data = f"{self.formula}, d" if self.formula else 'd[names(d) != "out"], d$out'
        return f"""
          d <- tables${self.table}
          control <- trainControl({r_arguments(self.control)})
          set.seed({self.seed})
          fit <- suppressWarnings(train({data}, trControl = control,
                                        {r_arguments(self.all_arguments())}))
          after_train <- runif(1)
          new <- d[complete.cases(d), ]
          final <- fit$finalModel
          networks <- switch(fit$method, avNNet = final$model, pcaNNet = list(final$model),
                             list(final))
          list(
            data = d, results = fit$results, bestTune = fit$bestTune, resample = fit$resample,
            pred = fit$pred, text = capture.output(print(fit)), after_train = after_train,
            weights = unlist(lapply(networks, `[[`, if (fit$method == "neuralnet") "weights"
                                                    else "wts")),
            raw = unname(c(predict(fit, new))), after_predict = runif(1),
            prob = if (is.factor(d$out)) predict(fit, new, type = "prob")
          )"""

    def run(self, data):
        given = (self.formula, data) if self.formula else (data.drop(columns="out"), data["out"])
        control = caret.trainControl(**python_arguments(self.control))
        r.set_seed(self.seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return caret.train(*given, trControl=control, **python_arguments(self.all_arguments()))


def final_weights(fit):
    final = fit.finalModel
    if fit.method == "neuralnet":
        return np.concatenate([layer.ravel("F") for layer in final.weights[0]])
    networks = getattr(final, "model", final)
    return np.concatenate([network.wts for network in np.atleast_1d(networks)])


def assert_same_values(ours, theirs, tolerance=0, name=""):
    ours, theirs = pd.Series(ours), pd.Series(theirs)
    if ours.dtype.kind in "iuf":
        numbers = theirs.to_numpy(float, na_value=np.nan)
        np.testing.assert_allclose(ours, numbers, tolerance, tolerance, err_msg=name)
    else:
        assert _labels(ours) == _labels(theirs), name


def _labels(values):
    return [None if pd.isna(value) else value for value in values]


def assert_same_table(ours, theirs, tolerance=0, name=""):
    assert (ours is None) == (theirs is None), name
    if ours is not None:
        assert list(ours.columns) == list(theirs.columns), (name, ours.columns, theirs.columns)
        for column in ours:
            assert_same_values(ours[column], theirs[column], tolerance, f"{name}: {column}")


def assert_prints_as_r(ours, lines):
    differences = list(
        difflib.unified_diff(list(lines), f"{ours}\n".splitlines(), n=0, lineterm="")
    )
    assert not differences, "|\n".join(differences)


def assert_trains_as_r(call, theirs, tolerance=0):
    """`theirs` is the value of the call's R code."""
    fit = call.run(theirs["data"])
    after_train = r.runif(1)
    for name in ("results", "bestTune", "resample", "pred"):
        assert_same_table(getattr(fit, name), theirs[name], tolerance, name)
    for name in ("results", "bestTune"):
        assert list(map(str, getattr(fit, name).index)) == list(map(str, theirs[name].index))
    assert_same_values(final_weights(fit), theirs["weights"], tolerance, "weights")
    assert after_train == theirs["after_train"]
    assert_prints_as_r(fit, theirs["text"])
    new = theirs["data"].dropna()
    assert_same_values(fit.predict(new), theirs["raw"], tolerance, "predictions")
    assert r.runif(1) == theirs["after_predict"]
    if fit.levels:
        assert_same_table(fit.predict(new, "prob"), theirs["prob"], tolerance, "probabilities")
