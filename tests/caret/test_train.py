"""train beside a live R: every table, the weights, the printed text and the stream, to the bit."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnnport import caret, r
from tests.caret.beside_r import (
    Both,
    TrainCall,
    assert_prints_as_r,
    assert_same_table,
    assert_same_values,
    assert_trains_as_r,
    final_weights,
)

ALL = "out ~ ."
FOLDS = {"method": "cv", "number": 3}
ONCE = {"method": "none"}
SCALED = {"preProcess": ["center", "scale"], "tuneLength": 2}
ROC = {"classProbs": True, "summaryFunction": caret.twoClassSummary}
LOG_LOSS = {"classProbs": True, "summaryFunction": caret.mnLogLoss}
# Two BLAS libraries may round a product differently. These fits are stable, and then move by 1e-12.
ROUNDING = 1e-9


def weights(n):
    return Both(np.arange(n) % 3 + 1, f"(1:{n} - 1) %% 3 + 1")


def worst_error(data, lev, model):
    errors = (data["pred"] - data["obs"]).abs() * data["weights"]
    return {"worst": errors.max(), "drawn": r.runif(1)}


WORST_ERROR = Both(
    worst_error,
    """function(data, lev, model)
         c(worst = max(abs(data$pred - data$obs) * data$weights), drawn = runif(1))""",
)
SECOND = Both(lambda x, metric, maximize: 2, "function(x, metric, maximize) 2")

CALLS = {
    "bootstrap": TrainCall("iris", ALL, "nnet", {"number": 6, "savePredictions": "final"}),
    "two classes": TrainCall(
        "pima",
        ALL,
        "nnet",
        {"method": "repeatedcv", "number": 2, "repeats": 2, "savePredictions": True, **ROC},
        {**SCALED, "metric": "ROC"},
    ),
    "factors, x and y": TrainCall(
        "births",
        None,
        "nnet",
        {"method": "LGOCV", "number": 3, "p": 0.6, "selectionFunction": "oneSE"},
        {"preProcess": ["YeoJohnson", "nzv", "scale"], "weights": weights(189), "tuneLength": 2},
    ),
    "leave one out": TrainCall(
        "few", ALL, "multinom", {"method": "LOOCV", **LOG_LOSS}, {"tuneLength": 2}
    ),
    "random search": TrainCall(
        "glass",
        ALL,
        "avNNet",
        {**FOLDS, "search": "random", "returnResamp": "all", **LOG_LOSS},
        {**SCALED, "repeats": 2},
        seed=3,
    ),
    "averaged numbers": TrainCall(
        "cars",
        "out ~ wt * cyl + log(hp)",
        "avNNet",
        {**FOLDS, "predictionBounds": [15, None], "selectionFunction": "tolerance"},
        {"linout": True, "preProcess": "range", "tuneLength": 2},
    ),
    "own grid": TrainCall(
        "boston",
        ALL,
        "nnet",
        {**FOLDS, "savePredictions": "final"},
        {
            "linout": True,
            "preProcess": ["BoxCox", "corr", "spatialSign"],
            "tuneGrid": pd.DataFrame({"decay": [0.5, 0.01, 0.5, 0.5], "size": [3, 3, 2, 3]}),
        },
    ),
    "own functions": TrainCall(
        "cars",
        ALL,
        "nnet",
        {**FOLDS, "summaryFunction": WORST_ERROR, "selectionFunction": SECOND},
        {**SCALED, "linout": True, "weights": weights(32), "metric": "worst", "maximize": False},
    ),
    "imputed": TrainCall(
        "gappy",
        ALL,
        "multinom",
        {**FOLDS, "sampling": "up", "preProcOptions": {"k": 3}},
        {"preProcess": "knnImpute", "na_action": "na.pass"},
    ),
    "dropped": TrainCall(
        "gappy_iris",
        "out ~ . - Sepal.Width",
        "nnet",
        {**FOLDS, "sampling": "down"},
        {"na_action": "na.omit", "subset": list(range(10, 140)), "tuneLength": 1},
    ),
    "excluded": TrainCall("gappy_iris", ALL, "multinom", ONCE, {"na_action": "na.exclude"}),
    "gaps, x and y": TrainCall("gappy", None, "nnet", {**FOLDS, **ROC}, SCALED),
    "some fits fail": TrainCall(
        "iris",
        ALL,
        "nnet",
        {**FOLDS, "savePredictions": True},
        {"tuneGrid": pd.DataFrame({"size": [200, 2], "decay": 0.1})},
    ),
    "own rows and seeds": TrainCall(
        "iris",
        ALL,
        "nnet",
        {
            "index": Both(
                [range(1, 150, 2), range(2, 150, 3)], "list(seq(1L, 149L, 2L), seq(2L, 149L, 3L))"
            ),
            "indexOut": Both([[2, 52, 102], range(1, 151)], "list(c(2L, 52L, 102L), 1:150)"),
            "indexFinal": Both(range(20, 131), "20:130"),
            "seeds": Both([[1, 2, 3, 4], [5, 6, 7, 8], 9], "list(1:4, 5:8, 9L)"),
            "returnData": False,
        },
        {"tuneLength": 2},
    ),
    "one fit": TrainCall("pima", ALL, "nnet", {**ONCE, **ROC}, {"weights": weights(200)}),
    "one fit to numbers": TrainCall("boston", None, "avNNet", ONCE, {"linout": True}),
}
STABLE = {"tuneGrid": pd.DataFrame({"size": [1, 2], "decay": 1}), "maxit": 10}
ROTATED_CALLS = {
    "pca": TrainCall("pima", ALL, "nnet", FOLDS, {**STABLE, "preProcess": "pca"}),
    "pcaNNet": TrainCall("births", None, "pcaNNet", {**FOLDS, **ROC}, STABLE),
    "pcaNNet of numbers": TrainCall("cars", ALL, "pcaNNet", FOLDS, {**STABLE, "linout": True}),
}


@pytest.mark.parametrize("name", CALLS)
def test_train_equals_r_to_the_bit(in_r, name):
    assert_trains_as_r(CALLS[name], in_r(CALLS[name].r_code()))


@pytest.mark.parametrize("name", ROTATED_CALLS)
def test_principal_components_agree_to_rounding(in_r, name):
    assert_trains_as_r(ROTATED_CALLS[name], in_r(ROTATED_CALLS[name].r_code()), ROUNDING)


@pytest.fixture(scope="module")
def r_neuralnet(recorded):
    return recorded(Path(__file__).with_name("caret_neuralnet.R"), needs="neuralnet")


@pytest.mark.parametrize("stepmax", [100, 170])
def test_neuralnet_agrees_with_r_whether_or_not_it_converges(r_neuralnet, recwarn, stepmax):
    theirs = r_neuralnet.tuned(stepmax)
    r.set_seed(2)
    fit = caret.train(
        "I(mpg / 40) ~ wt + hp + qsec",
        r.data("mtcars"),
        "neuralnet",
        ["center", "scale"],
        trControl=caret.trainControl("cv", 3),
        tuneGrid=r.expand_grid(layer1=[1, 3], layer2=[0, 2], layer3=0),
        stepmax=stepmax,
    )
    assert r.runif(1) == theirs["after"]
    assert_same_table(fit.results, theirs["results"], ROUNDING)
    assert_prints_as_r(fit, theirs["text"])
    if stepmax == 170:
        assert_same_values(final_weights(fit), theirs["weights"], ROUNDING)
        assert_same_values(fit.predict(), theirs["predictions"], ROUNDING)
    else:
        assert "4 of 12 fits failed" in str(recwarn.pop(UserWarning).message)
        with pytest.raises(ValueError, match="did not converge"):
            fit.predict()


def test_the_trace_is_that_of_r(in_r, iris, capsys):
    theirs = in_r("""
        set.seed(1)
        capture.output(fit <- train(Species ~ ., iris, "avNNet", repeats = 2, maxit = 12,
            tuneLength = 2, trControl = trainControl("cv", 2, verboseIter = TRUE)))""")
    r.set_seed(1)
    control = caret.trainControl("cv", 2, verboseIter=True)
    caret.train("Species ~ .", iris, "avNNet", repeats=2, maxit=12, tuneLength=2, trControl=control)
    assert capsys.readouterr().out.splitlines() == list(theirs)


def test_folds_made_inside_the_call_are_drawn_late(in_r, iris):
    theirs = in_r("""
        set.seed(1)
        train(Species ~ ., iris, "multinom", trace = FALSE,
              trControl = trainControl(index = createFolds(iris$Species, 3)))$results""")
    r.set_seed(1)
    control = caret.trainControl(index=lambda: caret.createFolds(iris["Species"], 3))
    fit = caret.train("Species ~ .", iris, "multinom", trace=False, trControl=control)
    assert_same_table(fit.results, theirs)


def quick(*data, control=FOLDS, **arguments):
    r.set_seed(1)
    arguments = {"method": "nnet", "tuneLength": 1, "maxit": 30, "trace": False, **arguments}
    return caret.train(*data, trControl=caret.trainControl(**control), **arguments)


def test_a_private_stream_leaves_the_shared_one_alone(iris):
    expected = quick("Species ~ .", iris)
    fit = quick("Species ~ .", iris, rng=r.Stream(1))
    assert r.runif(1) == r.Stream(1).runif(1)
    pd.testing.assert_frame_equal(fit.results, expected.results)


@pytest.mark.parametrize("formula", ["Species ~ .", "I(Petal.Width / 3) ~ ."])
def test_the_default_summary_is_the_same_when_it_is_given_a_table(iris, formula):
    control = {**FOLDS, "summaryFunction": lambda data, lev, model: caret.defaultSummary(data)}
    assert_same_table(quick(formula, iris).resample, quick(formula, iris, control=control).resample)


def test_every_kind_of_table_gives_the_same_fit(iris):
    expected = quick("Species ~ .", iris)
    table = pl.from_pandas(iris)
    for data in [("Species ~ .", table), (table.drop("Species").to_arrow(), table["Species"])]:
        fit = quick(*data)
        pd.testing.assert_frame_equal(fit.results, expected.results)
        assert fit.predict(iris.iloc[0, ::-1]).tolist() == ["setosa"]


@pytest.mark.parametrize("method", ["nnet", "multinom", "avNNet", "pcaNNet"])
def test_a_result_pickles_and_serves_scikit_learn(iris, method):
    fit = quick("Species ~ .", iris, method=method, preProcess=["knnImpute"])
    copy = pickle.loads(pickle.dumps(fit))
    assert repr(copy) == repr(fit)
    rows = iris.assign(**{"Sepal.Width": [None, np.inf, *iris["Sepal.Width"][2:]]})
    chances = copy.to_sklearn().predict_proba(rows)
    expected = fit.predict(rows.drop(2), "prob", "na.pass")
    np.testing.assert_allclose(np.delete(chances, 1, axis=0), expected, 1e-15)  # it rescales them
    assert np.isnan(chances).any(axis=1).tolist() == [False, True] + [False] * 148
    assert [(f.row, f.kind) for f in fit.predictor().faults(rows)] == [(1, "infinite")]


@pytest.mark.parametrize("by_formula", [True, False])
def test_a_new_level_or_an_infinite_value_is_never_imputed(iris, by_formula):
    x, y = iris.drop(columns="Sepal.Length"), iris["Sepal.Length"]
    data = ("Sepal.Length ~ .", iris) if by_formula else (x, y)
    fit = quick(*data, linout=True, preProcess=["BoxCox", "medianImpute"])
    rows = x[:3].assign(Species=["rose", "setosa", "setosa"], **{"Petal.Width": [1, np.inf, None]})
    assert np.isnan(fit.to_sklearn().predict(rows)).tolist() == [True, True, False]
    with pytest.raises(ValueError, match="'rose' was not seen"):
        fit.predict(rows[:1])
    with pytest.raises(ValueError, match=r"row 2, column 'Petal\.Width': the value is infinite"):
        fit.predict(rows[1:])
    assert len(fit.predict(rows[2:])) == (0 if by_formula else 1)


def test_a_class_that_a_resample_lacks_shifts_no_label(iris):
    control = {"index": [range(51, 151)], "indexOut": [[60, 140]], "savePredictions": True}
    with pytest.warns(UserWarning, match="class is absent"):
        fit = quick("Species ~ .", iris, control=control, preProcess="range")
    assert fit.pred["pred"].tolist() == ["versicolor", "virginica"]


def test_yeo_johnson_is_not_skipped_with_a_formula(iris):
    expected = quick(iris.iloc[:, :4], iris["Species"], preProcess="YeoJohnson")
    with pytest.warns(UserWarning, match="R silently skips YeoJohnson"):
        fit = quick("Species ~ .", iris, preProcess="YeoJohnson")
    pd.testing.assert_frame_equal(fit.results, expected.results)


def test_a_column_named_like_the_intercept_is_kept(iris):
    with pytest.warns(UserWarning, match="drops the column 'Interceptions'"):
        fit = quick("Species ~ .", iris.rename(columns={"Petal.Width": "Interceptions"}))
    assert "Interceptions" in fit.finalModel.coefnames


def test_a_regression_without_linout_is_warned_of(iris):
    with pytest.warns(UserWarning, match="linout=True"):
        assert quick("Sepal.Length ~ .", iris).predict().max() <= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "rf"}, "method must be one of .* got 'rf'"),
        ({"method": "neuralnet"}, "has an argument 'maxit'"),
        ({"preProc": "center"}, "did you mean 'preProcess'"),
        ({"size": 3}, "give size, decay in tuneGrid"),
        ({"tuneGrid": {"size": [1]}}, "the columns size, decay"),
        ({"MaxNWts": 3}, "every fit failed.*too many"),
        ({"metric": "RMSE"}, "does not apply"),
        ({"weights": np.ones(150), "control": {"sampling": "up"}}, "cannot go with sampling"),
        ({"control": {"method": "boot632"}}, "got 'boot632'"),
        ({"control": {"sampling": "smote"}}, "got 'smote'"),
        ({"control": {"initialWindow": 5}}, "does not implement initialWindow"),
        ({"control": {"index": [[0, 1, 2]]}}, "positions from 1 to 150"),
        ({"control": {"seeds": [1, 2]}}, "list of 25 vectors"),
        ({"control": ONCE, "tuneLength": 2}, "must have one row"),
        ({"control": {"summaryFunction": caret.mnLogLoss}}, "classProbs=True"),
        ({"subset": range(1, 101)}, "no row has the class 'virginica'"),
        (
            {
                "method": "avNNet",
                "weights": np.ones(150),
                "tuneGrid": {"size": 1, "decay": 0, "bag": True},
            },
            "weights to the wrong rows",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(iris, arguments, message):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=message):
        quick("Species ~ .", iris, **arguments)


def test_the_tuning_curve_shows_the_results_and_keeps_text_as_text(iris, tmp_path):
    name = r"cost in $\oops$"
    summary = lambda data, lev, model: {name: (data["pred"] != data["obs"]).sum()}  # noqa: E731
    control = {**FOLDS, "summaryFunction": summary}
    fit = quick("Species ~ .", iris, control=control, metric=name, tuneLength=2)
    figure = fit.plot()
    figure.savefig(tmp_path / "curve.png")
    drawn = np.column_stack([line.get_ydata() for line in figure.axes[0].lines])
    assert drawn.ravel().tolist() == fit.results[name].tolist()
    assert figure.axes[0].get_ylabel() == name
