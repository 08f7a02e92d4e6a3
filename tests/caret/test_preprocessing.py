"""preProcess, nearZeroVar and dummyVars, beside R."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnnport import caret
from tests.caret.beside_r import assert_prints_as_r, assert_same_table, r_arguments

pytestmark = pytest.mark.filterwarnings("ignore:these columns")

# Another BLAS or LAPACK moves components by up to 3e-14, and R's own product differs for gaps.
PCA_TOLERANCE = 1e-12
TABLES = [
    "tables$gappy",
    "tables$boston",
    "cbind(tables$gappy_iris, constant = 1, twin = tables$gappy_iris$Sepal.Width)",
    "with_gaps(MASS::biopsy[1:250, -1])",  # whole numbers from 1 to 10, so most neighbours tie
]
STEPS = [
    (["center", "scale"], {}),
    (["scale"], {}),
    (["range", "medianImpute"], {"rangeBounds": [-1, 2]}),
    (["BoxCox", "zv"], {"fudge": 0.15}),
    (["YeoJohnson", "center", "BoxCox"], {}),
    (["knnImpute"], {"k": 3}),
    (["knnImpute", "range", "zv"], {}),
    (["spatialSign"], {}),
    (["corr", "nzv"], {"cutoff": 0.6, "freqCut": 5}),
    (["pca", "zv"], {"thresh": 0.8}),
    (["pca", "spatialSign", "nzv", "medianImpute"], {"pcaComp": 3}),
]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("steps", "options"), STEPS, ids=str)
def test_preprocess_equals_r(in_r, table, steps, options):
    theirs = in_r(f"""
        d <- {table}
        fitted <- preProcess(d[c(TRUE, TRUE, FALSE), ], {r_arguments({"method": steps, **options})})
        list(data = d, method = fitted$method, rows = predict(fitted, d),
             text = capture.output(print(fitted)))""")
    data = theirs["data"]
    fitted = caret.preProcess(data[np.arange(len(data)) % 3 < 2], steps, **options)
    assert fitted.method == {step: list(names) for step, names in theirs["method"].items()}
    copy = pickle.loads(pickle.dumps(fitted))
    assert_same_table(copy.predict(data), theirs["rows"], PCA_TOLERANCE * ("pca" in steps))
    assert_prints_as_r(fitted, theirs["text"])


@pytest.mark.parametrize("n_columns", [30, 120])
def test_corr_removes_the_columns_that_r_removes(in_r, n_columns):
    theirs = in_r(f"""
        set.seed(1)
        x <- matrix(rnorm(40 * 4), 40) %*% matrix(rnorm(4 * {n_columns}), 4)
        x <- as.data.frame(x + rnorm(length(x), sd = 0.3))
        x$copy <- x$V3
        list(x = x, removed = preProcess(x, "corr")$method$remove)""")
    assert caret.preProcess(theirs["x"], "corr").method["remove"] == list(theirs["removed"])


def test_near_zero_variance_equals_r(in_r):
    theirs = in_r("""
        d <- cbind(tables$gappy, none = NA, one = "a", rare = rep(0:1, c(185, 4)))
        list(data = d, at = nearZeroVar(d, 5), metrics = nearZeroVar(d, saveMetrics = TRUE))""")
    assert caret.nearZeroVar(theirs["data"], 5).tolist() == theirs["at"].tolist()
    assert_same_table(caret.nearZeroVar(theirs["data"], saveMetrics=True), theirs["metrics"])


@pytest.mark.parametrize("formula", ["~ .", "out ~ race * age + smoke", "~ race:out + factor(ht)"])
@pytest.mark.parametrize("options", [{}, {"fullRank": True}, {"sep": "_"}, {"levelsOnly": True}])
def test_dummies_equal_r(in_r, formula, options):
    theirs = in_r(f"""
        d <- cbind(tables$gappy, word = c("u", "v", "w"))
        formula <- as.formula("{formula}", env = globalenv())
        fitted <- dummyVars(formula, d, {r_arguments(options)})
        list(data = d, rows = predict(fitted, d), text = capture.output(print(fitted)))""")
    fitted = caret.dummyVars(formula, theirs["data"], **options)
    assert_same_table(fitted.predict(theirs["data"]), theirs["rows"])
    assert_prints_as_r(fitted, theirs["text"])


def test_dummies_of_text_keep_the_levels_of_training():
    fitted = caret.dummyVars("~ g", {"g": ["u", "v", "w"]})
    assert fitted.predict({"g": ["w"]}).to_dict("list") == {"gu": [0], "gv": [0], "gw": [1]}
    with pytest.raises(ValueError, match="'z' was not seen"):
        fitted.predict({"g": ["z"]})


def test_any_kind_of_table_is_read_by_name():
    columns = {"a": [1.0, 2.0, 6.0], "g": ["u", "v", "u"], "b": [3, None, 5]}
    expected = caret.preProcess(pd.DataFrame(columns)).predict(pd.DataFrame(columns))
    fitted = caret.preProcess(pl.DataFrame(columns))
    reordered = pl.DataFrame(columns).select("b", "a", "g")
    pd.testing.assert_frame_equal(fitted.predict(reordered.to_arrow())[["a", "g", "b"]], expected)
    assert fitted.predict(pd.Series({"b": 4, "a": 3})).to_dict("list") == {"b": [0], "a": [0]}


def test_a_row_with_nothing_to_go_by_is_not_imputed():
    fitted = caret.preProcess({"a": [1, 2, 3], "b": [2, 4, 9]}, "knnImpute", k=2)
    filled = fitted.predict({"a": [None, np.inf, 1], "b": [None] * 3})
    assert filled["b"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "ica"}, "got 'ica'"),
        ({"method": ["range", "center"]}, "cannot be combined"),
        ({"method": {"center": ["a"]}}, "must be a list"),
        ({"method": "pca"}, "constant column: k; add 'zv'"),
        ({"method": "knnImpute"}, "needs k=5 complete rows"),
        ({"method": "range", "rangeBounds": [1, 0]}, "rangeBounds"),
        ({"knnSummary": np.median}, "knnSummary"),
    ],
)
def test_what_cannot_be_done_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=message):
        caret.preProcess({"a": [1, 2, 4], "k": [1, 1, 1]}, **arguments)


def test_new_rows_must_have_the_numeric_columns():
    fitted = caret.preProcess({"a": [1, 2, 4]})
    with pytest.raises(ValueError, match="no column 'a'"):
        fitted.predict({"b": [1]})
    with pytest.raises(ValueError, match="held a number"):
        fitted.predict({"a": ["1 cm"]})
