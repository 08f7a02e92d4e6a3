"""Each function of formulas beside R: on the training rows, on new rows, and back in R."""

import re

import numpy as np
import pandas as pd
import pytest

import rnnport
from rnnport import r
from rnnport.r.formula import Unsupported
from rnnport.r.formula.expressions import CellFunction, require_supported
from rnnport.r.formula.functions import FUNCTIONS, numeric
from rnnport.r.formula.syntax import Call, descendants, parse
from tests.conftest import ROOT

FRAMES = """library(splines); set.seed(3); n <- 40
    d <- data.frame(
        y = rnorm(n), x = round(runif(n, 1, 9), 2), u = runif(n), l = runif(n) > 0.5,
        k = sample(c(2L, 3L, 100000L), n, TRUE), f = gl(4, 1, n, c("p", "q", "r", "s")),
        heaped = c(rep(0, 18), 1:8, rep(9, 14)), day = as.Date("2020-01-01") + sample(99, n),
        start = as.Date("2019-01-01") + 1:n)
    d$y[which.max(d$x)] <- NA; d$u[2] <- NA
    new <- transform(d[3:9, ], x = c(-20, 0.5, 1, 5, NA, 9.5, 60))"""

NEW_FUNCTIONS = [
    *("ns(x, 3)", "ns(x)", "splines::ns(x, df = 4, intercept = TRUE)", "ns(u, 2):f"),
    *("ns(x, knots = c(3, 6))", "ns(x, 3, Boundary.knots = c(2, 8))", "ns(heaped, 5)"),
    *("bs(x)", "bs(x, 6)", "splines::bs(x, df = 3, degree = 1)", "bs(heaped, 7)", "ns(day, 2)"),
    *("cut(x, c(0, 2.5, 5, 1234))", "cut(x, c(Inf, 4, -Inf))", "cut(x, seq(1, 9, by = 2), FALSE)"),
    *("cut(heaped, c(0, 4, 9), include.lowest = TRUE)", "cut(x, c(1, 5.12345, 9), dig.lab = 5)"),
    "cut(heaped, c(0, 4, 9), right = FALSE, include.lowest = TRUE)",
    'cut(x, c(0, 3, 6, 9), c("end", "middle", "end"))',
    "cut(x, 3 : 7, ordered_result = TRUE)",
]
EXAMPLES = [
    *NEW_FUNCTIONS,
    *(f"{name}(x)" for name in (*numeric.FROM_C_LIBRARY, *numeric.EXACT)),
    *("cut(x, 3)", "cut(k, 2, labels = FALSE)", "I(x^2)", "u + offset(x)", "round(x, 1)"),
    *("factor(k)", "ordered(k)", "as.factor(k)", "as.ordered(f)", 'relevel(f, "r")'),
    *("scale(x)", "poly(x, 2)", "cbind(x, u)", "log(x, 3)", "pmin(x, 4)", "pmax(x, k)"),
    *("is.na(u)", "match(k, 2:3)", "I(k %in% 2:3)", "as.numeric(f)", "as.integer(x)"),
    *("difftime(day, start)", "I(x * 0.491)", "I(x * 0.002877)"),
    # The type of ifelse's result is that of the branches that some row takes.
    *("x:ifelse(u > 9, 1, l)", "x:ifelse(u < 9, l, 1)", 'ifelse(u > 9, "far", x)'),
    *("factor(ifelse(u > 9, 0.5, k))", "x:ifelse(u > 0.5, 1, l)"),
]
# R's results for these follow its BLAS in the last digits, which NumPy need not share.
BY_BLAS = re.compile(r"\bns\(|poly|ordered")


@pytest.fixture(scope="module")
def frames(R, tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "frames.rds"
    R(f"{FRAMES}; saveRDS(list(d = d, new = new), '{path.as_posix()}')")
    return r.read_rds(path)


def test_every_function_has_an_example_and_is_in_the_manual():
    nodes = [node for term in EXAMPLES for node in descendants(parse(term))]
    assert FUNCTIONS.keys() - {node.function for node in nodes if isinstance(node, Call)} == set()
    manual = (ROOT / "docs" / "formulas.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if not re.search(f"`{re.escape(name)}[(`]", manual)] == []


@pytest.mark.parametrize("term", EXAMPLES)
def test_training_rows(R, frames, term):
    R(f"expected <- suppressWarnings(model.matrix(y ~ {term}, d))")
    actual = r.model_matrix(f"y ~ {term}", frames["d"])
    assert list(actual.columns) == list(R("colnames(expected)"))
    assert list(map(str, actual.index)) == list(R("rownames(expected)"))
    np.testing.assert_allclose(actual, R("expected"), 0, 1e-14 if BY_BLAS.search(term) else 0)


@pytest.mark.parametrize("term", EXAMPLES)
def test_a_row_alone_is_encoded_as_in_training(frames, term):
    stored = r.Encoding.from_json(r.Encoding.fit(f"y ~ {term}", frames["d"]).to_json())
    training = r.model_matrix(f"y ~ {term}", frames["d"]).iloc[:6]
    alone = pd.concat(stored.transform(frames["d"].loc[[row]]) for row in training.index)
    np.testing.assert_allclose(alone, training, 0, 1e-14 if BY_BLAS.search(term) else 0)


def test_a_function_that_learns_must_say_what_new_rows_get(monkeypatch):
    def forgetful(context, args):
        context.learn("the mean")
        return context.column(args["x"])

    monkeypatch.setitem(FUNCTIONS, "centre", ("x", forgetful))
    with pytest.raises(AssertionError, match="for_new_rows"):
        r.model_matrix("~ centre(x)", {"x": [1, 2]})


def assert_same_predictions(ours, theirs):
    # The far rows of bs are sums that cancel, with inputs of up to 1e5.
    np.testing.assert_allclose(np.ravel(ours), np.ravel(theirs), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("term", NEW_FUNCTIONS)
def test_a_model_saved_by_r(R, frames, term, tmp_path):
    path = (tmp_path / "fit.rds").as_posix()
    R(f"""fit <- suppressWarnings(nnet::nnet(y ~ {term}, d, size = 2, linout = TRUE, maxit = 3,
        trace = FALSE)); saveRDS(fit, '{path}')""")
    ours = rnnport.read_model(path).predict(frames["new"])
    assert_same_predictions(ours, R("suppressWarnings(predict(fit, new))"))


@pytest.mark.parametrize("right", [*NEW_FUNCTIONS, "cut(x, 3)", "train$x + log(train$u) + train$f"])
def test_a_new_fit_goes_back_to_r(R, frames, right, tmp_path):
    r.set_seed(1)
    fit = rnnport.nnet(f"y ~ {right}", frames["d"], size=2, linout=True, maxit=3, trace=False)
    fit.to_rds(path := tmp_path / "fit.rds")
    R("loadNamespace('nnet')")
    theirs = R(f"suppressWarnings(predict(readRDS('{path.as_posix()}'), new))")
    assert_same_predictions(fit.predict(frames["new"]), theirs)
    assert_same_predictions(rnnport.read_model(path).predict(frames["new"]), theirs)


@pytest.mark.parametrize("formula", ["d$y ~ .", "d$y ~ d$x * d$f + log(d$u) + ns(d$x, 2)"])
def test_columns_named_with_their_table(R, frames, formula):
    expected = R(f"model.matrix({formula}, d)")
    actual = r.model_matrix(formula, frames["d"])
    assert list(actual.columns) == list(R["colnames"](expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-14)


def test_a_saved_cut_by_a_count_is_refused(R, frames, tmp_path):
    path = (tmp_path / "fit.rds").as_posix()
    R(f"saveRDS(nnet::nnet(u ~ cut(x, 3), d, size = 1, trace = FALSE), '{path}')")
    with pytest.raises(ValueError, match="needs the breaks of the training rows"):
        rnnport.read_model(path)


def test_an_expression_is_checked_without_rows():
    require_supported(parse("!(x %in% c(1, 2)) & log(x, base = 2) > -1"))
    with pytest.raises(Unsupported, match="lag is not allowed"):
        require_supported(parse("1 + log(lag(x))"))


@pytest.mark.parametrize("body", ["log(1 + exp(z))", "ifelse(z > 0, z, 0)", "pmax(z, 0)", "z"])
def test_a_function_of_cells(R, body):
    cells = np.linspace(-3, 3, 6).reshape(2, 3)
    expected = R(f"(function(z) {body})(matrix(c({str(cells.T.ravel().tolist())[1:-1]}), 2))")
    np.testing.assert_array_equal(CellFunction("z", parse(body))(cells), expected)


@pytest.mark.parametrize("body", ["max(0, z)", "z * slope", "scale(z)", "factor(z)", "1"])
def test_a_function_that_is_not_of_cells(body):
    with pytest.raises(Unsupported):
        CellFunction("z", parse(body))
