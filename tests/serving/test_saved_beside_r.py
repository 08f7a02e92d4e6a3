"""Models that live R saves predict here as they do there, and ours predict the same in R."""

import numpy as np
import pandas as pd
import pytest

from rnnport import multinom, nnet, r, read_model

DATA = """
    library(nnet); set.seed(1)
    d <- setNames(iris, c("a", "b", "x", "z", "y"))[sample(150), ]
    d <- within(d, {
        two <- factor(ifelse(a + rnorm(150) > 5.8, "long", "short"), c("short", "long"))
        f <- factor(sample(c("p q", "r", "Łódź"), 150, TRUE)); k <- sample(3L, 150, TRUE)
        s <- sample(c("b", "A", "a"), 150, TRUE); o <- ordered(sample(5, 150, TRUE))
        l <- runif(150) > 0.5; `odd name` <- rnorm(150); `if` <- factor(sample(2, 150, TRUE))
        T <- runif(150, 1, 2); day <- as.Date("1970-01-01") + sample(9, 150, TRUE)
        one <- scale(rnorm(150)); e <- addNA(sample(c("u", NA), 150, TRUE))
    })
    d$b[7] <- NA; new <- d[101:150, ]; new$a[2] <- NA; new$f[3] <- NA; d <- d[1:100, ]
    nn <- function(...) nnet(..., size = 2, maxit = 20, decay = 0.01, trace = FALSE)
    mn <- function(...) multinom(..., maxit = 20, trace = FALSE)
    strip <- function(fit) {
        fit[c("fitted.values", "residuals", "call", "weights")] <- NULL
        attr(fit$terms, ".Environment") <- globalenv()
        fit
    }
"""

FORMULAS = [
    "y ~ a + b + x + z",
    "y ~ . - day - e",
    "two ~ log(a) * f + I(x^2L) + sqrt(z):s + l - 1",
    "y ~ poly(x, 3) * l + scale(a) + scale(z, scale = FALSE) + poly(z, 2, raw = TRUE)",
    "y ~ poly(x, z, degree = 2) + stats::poly(log(T), 2)",
    "y ~ o * x + factor(k) + relevel(f, 'r') + as.factor(k > 1):z",
    "y ~ `odd name` * `if` + log(T) + I(x * pi) + one + e",
    "y ~ day + as.numeric(day):x + I(day > '1970-01-04')",
    "factor(k) ~ ifelse(l, x, -z) + pmin(a, 6) + I(s == 'a') + I(f %in% c('r', 'p q'))",
    "y ~ factor(k, 3:1, c('c', 'b', 'a')) + cbind(x, w = z) + f/x",
    "y ~ splines::ns(x, 3) + splines::bs(z, df = 4, degree = 2):l",
    "y ~ cut(x, c(0, 2.5, 5, Inf)) + cut(z, c(0, 1, 2), labels = FALSE, right = FALSE)",
]
FITS = [
    *(f"{fit}({formula}, d)" for formula in FORMULAS for fit in ("nn", "mn")),
    "nn(x ~ a + f, d, linout = TRUE, skip = TRUE)",
    "nn(cbind(x, z) ~ a + f, d, linout = TRUE)",
    "nn(l ~ a + f, d, entropy = TRUE)",
    "nnet(d$y ~ a + f, d, weights = k, size = 1, decay = 1, trace = FALSE)",
    "nn(y ~ f * o + l, d, contrasts = list(f = 'contr.sum', o = contr.helmert, l = 'contr.SAS'))",
    "mn(y ~ f, d, contrasts = list(f = cbind(only = c(1, 0, 2))))",
    "mn(cbind(k, 4 - k, T) ~ a + f, d)",
    "mn(s ~ 1, d)",
    "mn(y ~ I(l == F) + scale(x, F) + I(z * T), d)",
    "do.call(multinom, list(y ~ x, d, decay = 1, trace = FALSE))",
    "strip(nn(y ~ poly(x, 2) + f, d))",
    "strip(mn(two ~ scale(x) + f, d))",
    "(function(data, n) nn(y ~ poly(x, n) + poly(z, n, raw = TRUE), data))(d, 2)",
    "(function(data, m) nnet(y ~ I(x - m), data, size = 1, trace = FALSE))(d, 1 + 2)",
    "local({ big <- runif(1e4); g <- function(x) x; nn(y ~ a + f, d) })",
]


@pytest.fixture(scope="module")
def run(R):
    """Evaluate R code beside the data."""
    scope = R["new.env"]()
    evaluate = R("function(code, scope) suppressWarnings(eval(parse(text = code), scope))")
    evaluate(DATA, scope)
    return lambda code: evaluate(code, scope)


@pytest.fixture(scope="module")
def fetch(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "value.rds"

    def fetch(code, read=r.read_rds):
        run(f"saveRDS({code}, '{path}')")
        return read(path)

    return fetch


def assert_close(ours, theirs):
    theirs = np.asarray(theirs, float)
    np.testing.assert_allclose(np.asarray(ours).reshape(theirs.shape), theirs, rtol=0, atol=1e-12)


def assert_predicts_alike(model, run, fetch):
    """`model` here, and `fit` in R."""
    new = fetch("new")
    kind = "probs" if run("inherits(fit, 'multinom')")[0] else "raw"
    assert_close(model.predict(new, type=kind), fetch(f"predict(fit, new, type = '{kind}')"))
    if model.lev:
        r.set_seed(1)
        ours = model.predict(new, type="class").astype(object).fillna("none")
        theirs = fetch("{ set.seed(1); as.character(predict(fit, new, type = 'class')) }")
        assert list(ours) == list(pd.Series(theirs).fillna("none"))


@pytest.mark.parametrize("code", FITS)
def test_a_saved_fit(run, fetch, code, tmp_path):
    model = fetch(f"fit <- {code}", read_model)
    assert_predicts_alike(model, run, fetch)
    model.to_rds(tmp_path / "again.rds")
    run(f"fit <- readRDS('{tmp_path}/again.rds')")
    assert_predicts_alike(model, run, fetch)


@pytest.mark.parametrize("options", ["", ", softmax = TRUE", ", entropy = TRUE"])
def test_a_fit_to_matrices(fetch, options):
    model = fetch(f"fit <- nn(d[c('x', 'z')], class.ind(d$y){options})", read_model)
    assert_close(model.predict(fetch("new[3:4]")), fetch("predict(fit, new[3:4])"))
    assert model.output_names == ["setosa", "versicolor", "virginica"]


def test_columns_written_with_their_table(fetch):
    model = fetch("fit <- nn(d$y ~ d$x + log(d$a) * d$f)", read_model)
    theirs = fetch("{ kept <- d; d <- new; answer <- predict(fit, d); d <- kept; answer }")
    assert_close(model.predict(fetch("new")), theirs)


@pytest.mark.parametrize("formula", ["two ~ a + offset(z)", "y ~ a + offset(cbind(0, z, x))"])
def test_a_multinom_with_an_offset(fetch, formula):
    """R's predict leaves the offset out and reads beyond its input, so its fitted values judge."""
    model = fetch(f"fit <- mn({formula}, d)", read_model)
    assert_close(model.predict(fetch("d"), type="probs"), fetch("fitted(fit)"))


def test_a_matrix_column(fetch):
    fetch("new$m <- cbind(u = new$x, v = new$z)")
    model = fetch("fit <- nn(y ~ m + a, within(d, m <- cbind(u = x, v = z)))", read_model)
    assert_close(model.predict(fetch("new")), fetch("predict(fit, new)"))
    fetch("new$m <- NULL")


def test_a_column_named_t_is_never_taken_for_true(fetch):
    with pytest.raises(ValueError, match="no column 'T'"):
        fetch("mn(y ~ I(x * T), d)", read_model).predict(fetch("new").drop(columns="T"))


def test_a_column_named_pi_is_read_through_the_steps(fetch):
    model = fetch(
        """fit <- caret::train(y ~ I(x * pi), transform(d, pi = z),
            method = "multinom", trace = FALSE,
            tuneGrid = data.frame(decay = 0.1), trControl = caret::trainControl("none"))""",
        read_model,
    )
    theirs = fetch("predict(fit, transform(new, pi = z), type = 'prob')")
    assert_close(model.predictor().outputs(fetch("transform(new, pi = z)")), theirs)


def test_an_empty_class_does_not_shift_the_labels(fetch):
    model = fetch("nn(y ~ x + z, d[d$y != 'setosa', ])", read_model)
    new = fetch("new[new$y != 'setosa', ]")
    assert (model.predict(new, type="class") == new["y"].astype(str)).mean() > 0.8


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("nn(y ~ rank(x), d)", "rank is not allowed"),
        ("nn(y ~ cut(x, 3), d)", "breaks of the training rows"),
        ("nn(y ~ I(scale(x)^2), d)", "centre and scale of the training rows"),
        ("nn(y ~ factor(k, labels = 'L'), d)", "levels of the training rows"),
        ("{ d2 <- d; nn(y ~ d$x + d2$z, d) }", "reads the tables d and d2"),
        ("nn(y ~ ordered(1:100 %% 25), d)", "over 22 levels"),
        ("caret::train(y ~ x, d, method = 'lda')", "method 'lda'"),
        ("lm(x ~ a, d)", "holds no model .* it holds lm"),
        ("1:3", "holds no model"),
        ("within.list(nn(y ~ x, d), rm(wts))", "lacks 'wts'"),
        ("within.list(nn(y ~ x, d), conn <- rev(conn))", "connections"),
    ],
)
def test_what_cannot_be_reproduced_is_named(fetch, code, message):
    with pytest.raises(ValueError, match=message):
        fetch(code, read_model)


@pytest.mark.parametrize(
    "save", ["save(p, q, d, nn, file = '{}')", "saveRDS(list(p = p, q = q), '{}')"]
)
def test_one_model_among_several(run, tmp_path, save):
    path = tmp_path / "several"
    run("p <- nn(y ~ x, d); q <- mn(y ~ x, d); " + save.format(path))
    assert [read_model(path, name).n for name in "pq"] == [(1, 2, 3), (2, 0, 3)]
    with pytest.raises(ValueError, match="name one of p, q"):
        read_model(path)


@pytest.mark.parametrize("fit", [nnet, multinom])
@pytest.mark.parametrize(
    "formula",
    [
        *FORMULAS,
        "y ~ poly(scale(x), 2) + poly(cbind(x, z), degree = 2)",
        "two ~ as.numeric(f) + I(scale(x)^2) + factor(k, labels = 'L') + I(day - day + x)",
    ],
)
def test_our_fit_in_r(run, fetch, tmp_path, fit, formula):
    r.set_seed(1)
    model = fit(formula, fetch("d"), maxit=20, trace=False, **({"size": 2} if fit is nnet else {}))
    model.to_rds(path := tmp_path / "fit.rds")
    run(f"fit <- readRDS('{path}')")
    assert_predicts_alike(model, run, fetch)
    assert_close(model.predict(type="raw" if fit is nnet else "probs"), fetch("fitted(fit)"))
    assert_close(model.coef(), fetch("coef(fit)"))
    assert run("length(capture.output(print(fit), summary(fit)))")[0] > 8
    if fit is nnet:
        assert list(run("capture.output(print(fit))")) == repr(model).split("\n")
    np.testing.assert_array_equal(
        read_model(path).outputs(fetch("new")), model.outputs(fetch("new"))
    )


def test_our_matrix_fit_and_standard_errors_in_r(run, fetch, tmp_path):
    d = fetch("d")
    r.set_seed(1)
    model = nnet(d[["x", "z"]], r.class_ind(d["y"]), size=2, softmax=True, trace=False)
    model.to_rds(path := tmp_path / "fit.rds")
    assert_close(model.predict(d[["x", "z"]]), fetch(f"predict(readRDS('{path}'), d[3:4])"))
    (model := multinom("two ~ a + f", d, trace=False)).to_rds(path)
    theirs = fetch(f"summary(readRDS('{path}'))$standard.errors")
    np.testing.assert_allclose(model.standard_errors(), theirs, rtol=1e-9)  # two pseudo-inverses
