"""caret's train objects, saved by a live R, predict as they do there."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.pipeline import make_pipeline

from rnnport import caret, read_model
from rnnport.r.files import read_rds
from tests.caret.beside_r import TABLES, assert_same_table, assert_same_values

TOLERANCE = 1e-12  # a product with the rotation may round otherwise than in R
FORMULA = "out ~ ., d, na.action = na.pass"
X_AND_Y = 'd[names(d) != "out"], d$out'
MODELS = [
    ("births", FORMULA, "nnet", 'c("BoxCox", "YeoJohnson", "knnImpute", "pca")'),
    ("births", X_AND_Y, "nnet", 'c("YeoJohnson", "medianImpute", "range", "nzv")'),
    ("births", X_AND_Y, "multinom", 'c("knnImpute", "spatialSign", "pca")'),
    ("glass", FORMULA, "multinom", 'c("corr", "BoxCox", "center")'),
    ("glass", X_AND_Y, "avNNet", 'c("spatialSign", "medianImpute")'),
    ("births", FORMULA, "avNNet", 'c("zv", "knnImpute")'),
    ("cars", FORMULA, "avNNet, linout = TRUE", 'c("range", "medianImpute")'),
    ("births", FORMULA, "pcaNNet", '"medianImpute"'),
    ("boston", X_AND_Y, "pcaNNet, linout = TRUE", 'c("YeoJohnson", "knnImpute")'),
    ("iris", "as.matrix(d[1:4]), d$out", "nnet", 'c("YeoJohnson", "scale")'),
    ("iris", "out ~ log(Petal.Width) + Sepal.Width, d", "nnet", "NULL"),
]


@pytest.fixture
def saved(R, tmp_path):
    """Train in R. Gives the model as we read it, new rows, and R's predictions for them."""

    def train(table, data, method, steps, setup="", control=""):
        name, _, options = method.partition(",")
        quiet = "threshold = 50" if name == "neuralnet" else "trace = FALSE, maxit = 30"
        R(f"""suppressWarnings(local({{
            suppressMessages(library(caret))
            if (!exists("tables")) evalq({{ {TABLES} }}, globalenv())
            d <- tables${table}
            {setup}
            set.seed(1)
            fit <- train({data}, method = "{name}", preProcess = {steps}, {quiet},
                         {options or "weights = NULL"}, trControl = trainControl("none", {control}))
            saveRDS(fit, "{tmp_path}/fit.rds", compress = FALSE)
            new <- head(d, 60)
            first <- which(sapply(new, is.numeric))[1:2]
            new[1:2, first] <- new[1:2, first] * c(10, 0.01)
            new[3, first[1]] <- new[4, first[2]] <- NA
            answer <- function(...) predict(fit, new, ..., na.action = na.pass)
            saveRDS(list(new = new, raw = unname(c(answer())), n_kept = NROW(predict(fit, new)),
                         prob = if (is.factor(d$out)) answer(type = "prob")), "{tmp_path}/r.rds")
        }}))""")
        return read_model(tmp_path / "fit.rds"), read_rds(tmp_path / "r.rds")

    return train


def assert_predicts_as_r(model, theirs):
    new = theirs["new"]
    assert len(model.predict(new)) == theirs["n_kept"]
    if model.levels:
        assert_same_table(model.predict(new, "prob", "na.pass"), theirs["prob"], TOLERANCE)
        chances = theirs["prob"][sorted(model.levels)]
        np.testing.assert_allclose(model.to_sklearn().predict_proba(new), chances, 0, TOLERANCE)
        is_clear = np.diff(np.sort(chances)[:, -2:]).ravel() > 1e-4  # R breaks ties at random
        ours = model.predict(new, na_action="na.pass")
        assert_same_values(ours[is_clear], theirs["raw"][is_clear])
    else:
        assert_same_values(model.predict(new, na_action="na.pass"), theirs["raw"], TOLERANCE)
        assert_same_values(model.to_sklearn().predict(new), theirs["raw"], TOLERANCE)


@pytest.mark.parametrize(("table", "data", "method", "steps"), MODELS)
def test_each_method_and_step(saved, table, data, method, steps):
    assert_predicts_as_r(*saved(table, data, method, steps))


@pytest.mark.parametrize("data", [FORMULA, X_AND_Y])
def test_neuralnet(saved, r_has, data):
    if not r_has("neuralnet"):
        pytest.skip("this R lacks the package neuralnet")
    assert_predicts_as_r(*saved("boston", data, "neuralnet", 'c("knnImpute", "pca")'))


@pytest.mark.parametrize("method", ["avNNet", "pcaNNet"])
def test_a_factors_column_with_another_predictors_name(saved, method):
    """As in mlbench's Ionosphere, where the level 1 of V1 meets V11."""
    setup = 'names(d)[names(d) == "ftv"] <- "raceother"'
    model, theirs = saved("births", X_AND_Y, method, '"medianImpute"', setup)
    assert_predicts_as_r(model, theirs)
    rows = model.trainingData
    with pytest.raises(ValueError, match="the column 'raceother' twice"):
        caret.train(rows.drop(columns=".outcome"), rows[".outcome"], method, tuneLength=1)


@pytest.mark.parametrize("bounds", ["c(15, NA)", "c(TRUE, TRUE)"])
def test_prediction_bounds(saved, bounds):
    method = "nnet, linout = TRUE, skip = TRUE"
    model, theirs = saved("cars", FORMULA, method, "NULL", control=f"predictionBounds = {bounds}")
    assert_predicts_as_r(model, theirs)
    assert np.isin(theirs["raw"], model.bounds).any()


def test_a_column_that_caret_dropped_for_its_name(saved):
    assert_predicts_as_r(*saved("iris", FORMULA, "nnet", "NULL", 'names(d)[3] <- "Interceptions"'))


@pytest.mark.parametrize(
    ("method", "steps", "control", "message"),
    [
        ("nnet", '"expoTrans"', "", "step 'expoTrans' cannot be reproduced"),
        ("nnet", '"knnImpute"', "preProcOptions = list(knnSummary = max)", "knnSummary"),
    ],
)
def test_other_steps_are_refused_by_name(saved, method, steps, control, message):
    with pytest.raises(ValueError, match=message):
        saved("iris", X_AND_Y, method, steps, control=control)


@pytest.mark.filterwarnings("ignore:.*R class 'units'")
@pytest.mark.parametrize("by_formula", [True, False])
def test_new_rows_are_read_in_the_units_of_training(R, tmp_path, by_formula):
    data = "y ~ ., d" if by_formula else "d[1:2], d$y"
    R(f"""local({{
        d <- data.frame(time = as.difftime(1:20, units = "days"),
                        way = units::set_units(sin(1:20), "km"), y = (1:20) / 20)
        fit <- caret::train({data}, method = "nnet", trace = FALSE,
                            trControl = caret::trainControl("none"))
        hours <- metres <- d
        units(hours$time) <- "hours"
        units(metres$way) <- "m"
        saveRDS(list(fit = fit), "{tmp_path}/fit.rds")
        saveRDS(list(d = d, hours = hours, metres = metres, raw = unname(predict(fit, d))),
                "{tmp_path}/rows.rds")
    }})""")
    rows = read_rds(tmp_path / "rows.rds")
    d = rows["d"]
    saved = read_model(tmp_path / "fit.rds")
    assert_same_values(saved.predict(rows["hours"]), rows["raw"], TOLERANCE)
    given = ("y ~ .", d) if by_formula else (d[["time", "way"]], d["y"])
    new = caret.train(*given, "nnet", "scale", trControl=caret.trainControl("cv", 2), trace=False)
    assert_same_values(new.predict(rows["hours"]), new.predict(d), TOLERANCE)
    for fitted in (saved, new, caret.preProcess(d)):
        with pytest.raises(ValueError, match="in km in training, and is now in m"):
            fitted.predict(rows["metres"])


def test_it_prints_what_it_needs_and_works_in_scikit_learn(saved):
    model, theirs = saved("births", FORMULA, "avNNet", '"knnImpute"')
    for text in ("race   factor: white, black, other", "fill from the nearest", "with 5 Repeats"):
        assert text in repr(model)
    rows = model.trainingData
    X, y = rows.drop(columns=".outcome").astype({"age": float}), rows[".outcome"]
    estimator = pickle.loads(pickle.dumps(model.to_sklearn()))
    expected = model.predict(X, "prob").to_numpy()
    np.testing.assert_allclose(make_pipeline(estimator).predict_proba(X), expected, 0, TOLERANCE)
    assert permutation_importance(estimator, X, y, n_repeats=1).importances.shape == (8, 1)
    assert partial_dependence(estimator, X, ["age"], grid_resolution=3).average.shape == (1, 3)
    calibrated = CalibratedClassifierCV(FrozenEstimator(estimator)).fit(X, y)
    assert calibrated.predict_proba(X).shape == expected.shape
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(estimator.predict_proba, [theirs["new"]] * 8))
    np.testing.assert_allclose(answers, [theirs["prob"]] * 8, 0, TOLERANCE)


def test_times_are_not_taken_for_the_dates_of_training(saved):
    setup = 'd$day <- as.Date("2020-01-01") + seq_len(nrow(d))'
    model, theirs = saved("iris", FORMULA, "multinom", '"center"', setup)
    assert_same_table(model.predict(theirs["new"], "prob", "na.pass"), theirs["prob"], TOLERANCE)
    with pytest.raises(ValueError, match="had no time zone in training"):
        model.predict(theirs["new"].assign(day=theirs["new"]["day"].dt.tz_localize("UTC")))


@pytest.mark.filterwarnings("ignore:.*R class 'units'")
def test_a_plain_neuralnet_knows_its_logicals_and_units(R, r_has, tmp_path):
    if not r_has("neuralnet"):
        pytest.skip("this R lacks the package neuralnet")
    R(f"""local({{
        d <- data.frame(way = units::set_units(sin(1:9), "km"), far = 1:9 > 4, y = 1:9 / 9)
        saveRDS(neuralnet::neuralnet(y ~ way + far, d, threshold = 9), "{tmp_path}/fit.rds")
        units(d$way) <- "m"
        saveRDS(d, "{tmp_path}/metres.rds")
    }})""")
    model = read_model(tmp_path / "fit.rds")
    assert model.predictor().kinds == {"way": "number", "far": "logical"}
    with pytest.raises(ValueError, match="in km in training, and is now in m"):
        model.predict(read_rds(tmp_path / "metres.rds"))
