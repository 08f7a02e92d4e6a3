"""confusionMatrix, the summaries, varImp and the samplers, beside R."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnnport import caret, r
from tests.caret.beside_r import (
    TrainCall,
    assert_prints_as_r,
    assert_same_table,
    assert_same_values,
    r_arguments,
)

# The beta and chi-squared functions are SciPy's, which differ from R's by up to 3e-13.
TOLERANCE = 1e-12


@pytest.mark.parametrize("seed", range(24))
def test_confusion_matrix_equals_r(in_r, seed):
    n_classes = [2, 2, 3, 9][seed % 4]
    options = {"mode": ["sens_spec", "prec_recall", "everything"][seed % 3]}
    if n_classes == 2 and seed % 8 < 4:
        options |= {"positive": "class2", "prevalence": 0.3}
    theirs = in_r(f"""
        set.seed({seed})
        classes <- paste0("class", 1:{n_classes})
        n <- sample(c(5, 23, 151, 2003), 1)
        truth <- factor(sample(classes, n, TRUE, prob = runif({n_classes})), classes)
        guess <- replace(truth, runif(n) < runif(1), NA)
        guess[is.na(guess)] <- sample(classes, sum(is.na(guess)), TRUE)
        result <- confusionMatrix(guess, truth, {r_arguments(options)})
        list(guess = guess, truth = truth, overall = result$overall, byClass = result$byClass,
             text = capture.output(print(result)))""")
    ours = caret.confusionMatrix(theirs["guess"], theirs["truth"], **options)
    assert list(ours.overall.index) == list(theirs["overall"].index)
    assert_same_values(ours.overall, theirs["overall"], TOLERANCE)
    assert_same_table(pd.DataFrame(ours.byClass), pd.DataFrame(theirs["byClass"]), TOLERANCE)
    assert_prints_as_r(ours, theirs["text"])


def test_a_table_of_counts_gives_the_same_statistics():
    guess, truth = ["a", "b", "b", "a", None], ["a", "a", "b", "a", "b"]
    from_table = caret.confusionMatrix(r.table(guess, truth), positive="b")
    from_columns = caret.confusionMatrix(pl.Series(guess), pl.Series(truth), "b")
    pd.testing.assert_series_equal(from_table.overall, from_columns.overall)
    pd.testing.assert_series_equal(from_table.byClass, from_columns.byClass)


def test_classes_are_matched_by_label():
    truth = r.factor(["a", "b", "b"], levels=["b", "a"])
    with pytest.warns(UserWarning, match="other levels"):
        result = caret.confusionMatrix(r.factor(["a", "b", "b"]), truth)
    assert (result.positive, result.overall["Accuracy"]) == ("b", 1)
    with pytest.raises(ValueError, match="class 'c', which is no level"):
        caret.confusionMatrix(["a", "b", "c"], truth)
    with pytest.raises(ValueError, match="2 values, but reference has 3"):
        caret.confusionMatrix(["a", "b"], truth)


def test_summaries_equal_r_with_gaps_and_ties(in_r):
    theirs = in_r("""
        set.seed(1)
        d <- data.frame(obs = factor(sample(c("no", "yes"), 90, TRUE)), no = round(runif(90), 1))
        d <- transform(d, yes = 1 - no, pred = factor(ifelse(no > 0.5, "no", "yes")))
        d[c(3, 40), -1] <- NA
        numbers <- data.frame(obs = rnorm(50), pred = c(NA, rnorm(49)))
        lev <- levels(d$obs)
        list(d = d, numbers = numbers, values = c(defaultSummary(d), twoClassSummary(d, lev),
             mnLogLoss(d, lev), defaultSummary(numbers), postResample(rep(1, 50), numbers$obs)))""")
    data, numbers = theirs["d"], theirs["numbers"]
    ours = [
        summary(data) for summary in (caret.defaultSummary, caret.twoClassSummary, caret.mnLogLoss)
    ]
    ours += [caret.defaultSummary(numbers), caret.postResample(np.ones(50), numbers["obs"])]
    assert list(pd.concat(ours).index) == list(theirs["values"].index)
    assert_same_values(pd.concat(ours), theirs["values"])


@pytest.mark.parametrize(
    ("table", "method"), [("births", "nnet"), ("glass", "nnet"), ("glass", "multinom")]
)
def test_importance_equals_r(in_r, table, method):
    call = TrainCall(
        table, "out ~ .", method, {"method": "cv", "number": 2}, {"preProcess": "scale"}
    )
    theirs = in_r(f"""{call.r_code()}
        list(data = d, scaled = varImp(fit)$importance, own = varImp(fit$finalModel),
             text = capture.output(print(varImp(fit, scale = FALSE))))""")
    fit = call.run(theirs["data"])
    # R multiplies by the output weights and divides by them again, which leaves 1e-13.
    assert_same_table(caret.varImp(fit).importance, theirs["scaled"], 1e-11)
    assert_same_table(caret.varImp(fit.finalModel), theirs["own"], 1e-11)
    assert_prints_as_r(caret.varImp(fit, scale=False), theirs["text"])


def test_printing_tied_importances_draws_as_r_does(in_r):
    theirs = in_r("""
        d <- cbind(iris, a = 0, b = 0, c = 0)
        fit <- train(Species ~ ., d, "multinom", trControl = trainControl("none"), trace = FALSE)
        set.seed(4)
        list(data = d, text = capture.output(print(varImp(fit))), after = runif(1))""")
    once = caret.trainControl("none")
    fit = caret.train("Species ~ .", theirs["data"], "multinom", trControl=once, trace=False)
    r.set_seed(4)
    repr(caret.varImp(fit))  # which must not draw
    assert_prints_as_r(caret.varImp(fit), theirs["text"])
    assert r.runif(1) == theirs["after"]


def test_samplers_equal_r(in_r):
    theirs = in_r("""
        d <- tables$glass
        set.seed(1)
        list(data = d, down = downSample(d[1:2], d$out),
             up = upSample(d[1:2], d$out, yname = "kind"), boot = createResample(d$out, 10),
             folds = createMultiFolds(d$RI, 10, 2), after = runif(1))""")
    data = theirs["data"]
    r.set_seed(1)
    assert_same_table(caret.downSample(data.iloc[:, :2], data["out"]), theirs["down"])
    assert_same_table(caret.upSample(data.iloc[:, :2], data["out"], yname="kind"), theirs["up"])
    samples = caret.createResample(data["out"], 10) | caret.createMultiFolds(data["RI"], 10, 2)
    np.testing.assert_equal(samples, {**theirs["boot"], **theirs["folds"]})
    assert r.runif(1) == theirs["after"]


def test_a_predictor_named_y_stays_a_predictor():
    with pytest.warns(UserWarning, match="predictor named y"):
        sampled = caret.upSample({"y": [1, 2, 3]}, ["a", "a", "b"])
    assert sampled.to_dict("list") == {"y": [1, 2, 3, 3], "Class": ["a", "a", "b", "b"]}
