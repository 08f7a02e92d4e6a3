import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport import r
from rnnport.r.formula import model_frame
from rnnport.r.formula.contrasts import KNOWN
from rnnport.r.text import number_text, quoted_name, valid_names
from tests.r.datasets.frames import PACKAGES, data_frames

FRAME = """local({
    set.seed(1); n <- 40
    d <- data.frame(
        y = rnorm(n), x = runif(n, 1, 9), z = rnorm(n), k = sample(c(2L, 10L, 100000L), n, TRUE),
        f = factor(sample(c("u", "v", "w"), n, TRUE), c("w", "u", "unused", "v")),
        g = factor(rep(c("p", "q"), n / 2)), o = ordered(sample(6, n, TRUE)),
        s = sample(c("b", "A", "a", "B"), n, TRUE), l = runif(n) > 0.5, a.b = 1:n,
        d = as.Date("2020-01-01") + 1:n, t = .POSIXct(1e9 + 1:n, "UTC"),
        h = C(gl(4, 1, n), contr.helmert), u = C(gl(3, 2, n), sum), e = addNA(c("a", NA)),
        "a b" = rnorm(n), "class" = rnorm(n), "if" = rnorm(n), check.names = FALSE)
    d$y[3] <- NA; d$z[5] <- NA; d$f[7] <- NA; d$l[9] <- NA; d$s[c(3, 11)] <- c("gone", NA)
    d
})"""

FORMULAS = """y ~ .; ~ .
    y ~ . - z - 1; log(x) ~ .; y ~ 1; y ~ x + y; y ~ f * g; y ~ g:f; y ~ f:g - 1
    y ~ x:f; y ~ x + x:f; y ~ f + x:f; y ~ 0 + x + f + g; y ~ -1 + o * l; y ~ x:z + f:x - 1; ~ s * o
    y ~ f:x + g + x; y ~ (x + f + g)^2; y ~ (x + f + g + l)^3 - f:g; y ~ (x + z) * (f + g)
    y ~ f / x; y ~ (f + g) / o; y ~ f + x %in% f; y ~ f:g:l + f:g; y ~ x - 1 + 1; y ~ x + 0 - 0
    y ~ f:g + f:l; y ~ x:z:g + x:z:f; y ~ x * -1; y ~ `a b` * a.b + `if` + class
    y ~ log(`a b` + 9)
    y ~ I(x^2) + I(-x^2/3 + 1e-3*z) + I((x + z)*2); y ~ log(z) + sqrt(x) + log(x, base = 2)
    y ~ factor(k) * scale(z); y ~ scale(x, scale = F) + scale(log(x)) + scale(z, FALSE)
    y ~ factor(f) + ordered(k) + as.factor(s); y ~ I(x > 5) + I(s == "a" | !l):z; y ~ I(l * 2)
    y ~ factor(x > 3); y ~ d + t + I(d); y ~ h * u; y ~ e; y ~ I(2^-x) + exp(z):abs(z)
    y ~ (. - o - s - d - t - h - u)^2; y~x*f-f; y ~ x - (x - 1)
    y ~ poly(x, 2) * relevel(f, "v") + I(x^2L); y ~ poly(x, a.b, degree = 3):g - 1L
    y ~ x + offset(z); cbind(y, z) ~ . - d; y ~ stats::poly(x, deg = 2); y ~ I(h) + factor(u)
    y ~ I(s == "a\\tb" | x > 5)"""


@pytest.fixture(scope="module")
def matches(R):
    build = R("function(f, d) suppressWarnings(model.matrix(as.formula(f), d))")

    def check(formula, ours, theirs):
        actual, expected = r.model_matrix(formula, ours), build(formula, theirs)
        assert list(actual.columns) == list(R["colnames"](expected))
        assert [str(name) for name in actual.index] == list(R["rownames"](expected))
        values = np.array(expected)
        # To 1e-12 of each column's size, since a contrast that is 0 here is 1e-17 in R.
        size = np.abs(values).max(axis=0, initial=1)
        np.testing.assert_allclose(actual / size, values / size, rtol=0, atol=1e-12)

    return check


@pytest.fixture(scope="module")
def frames(R, tmp_path_factory):
    path = tmp_path_factory.mktemp("frame") / "d.rds"
    R["saveRDS"](theirs := R(FRAME), str(path))
    return r.read_rds(path), theirs


@pytest.mark.parametrize("formula", [f.strip() for f in FORMULAS.replace("\n", ";").split(";")])
def test_formula(matches, frames, formula):
    matches(formula, *frames)


@pytest.mark.parametrize("name", [*KNOWN, "matrix"])
def test_chosen_contrasts(R, frames, name):
    theirs = "cbind(a = 1:4, b = c(0, 1, 0, 2))" if name == "matrix" else repr(name)
    ours = pd.DataFrame({"a": [1, 2, 3, 4], "b": [0, 1, 0, 2]}) if name == "matrix" else name
    expected = R(f"function(d) model.matrix(y ~ f * x, d, list(f = {theirs}))")(frames[1])
    actual = r.model_matrix("y ~ f * x", frames[0], {"f": ours})
    assert list(actual.columns) == list(R["colnames"](expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-14)  # contr.poly follows the BLAS


@pytest.mark.parametrize("n", range(2, 23))
def test_ordered_factors_of_every_size(R, n):
    frame = pd.DataFrame({"o": r.factor(range(n), ordered=True)})
    # R's own contrasts are up to 5e-10 from the exact ones, by an amount that follows the BLAS.
    actual = r.model_matrix("~ o", frame).iloc[:, 1:]
    np.testing.assert_allclose(actual, R["contr.poly"](n), rtol=0, atol=1e-12 if n < 15 else 1e-9)


def test_model_frame(R, frames):
    formula = "cbind(y, w = x) ~ scale(z) + s + offset(log(x)) + offset(a.b)"
    ours = model_frame(formula, frames[0], rows=np.array([9, 2, 0, 0, 4, *range(12, 30)]))
    theirs = R(f"function(d) model.frame({formula}, d, c(10, 3, 1, 1, 5, 13:30))")(frames[1])
    np.testing.assert_array_equal(ours.x, R("function(m) model.matrix(terms(m), m)")(theirs))
    np.testing.assert_array_equal(ours.response, R["model.response"](theirs))
    np.testing.assert_array_equal(ours.offset[:, 0], R["model.offset"](theirs))
    assert (list(ours.response), ours.response_class) == (["y", "w"], "nmatrix.2")
    assert ours.omitted.tolist() == [2, 4]


def joined(children):
    pairs = st.tuples(children, st.sampled_from("++-:*/"), children)
    return pairs.map(lambda p: f"({' '.join(p)})") | children.map(lambda c: f"({c})^2")


@given(
    right=st.recursive(st.sampled_from("xzfgls"), joined, max_leaves=7),
    end=st.sampled_from(["", " - 1"]),
)
def test_random_formulas(matches, frames, right, end):
    matches(f"y ~ a.b + {right}{end}", *frames)


@pytest.mark.parametrize("package", PACKAGES)
def test_every_frame(R, matches, package):
    refuses = R("function(f, d) inherits(try(model.matrix(as.formula(f), d), TRUE), 'try-error')")
    frames = data_frames(R, package)
    assert len(frames) > 15
    frames.pop("ChickWeight", None)  # 50 ordered levels, where R's own contr.poly has lost rank
    for name, theirs in frames.items():
        ours = r.data(name, package)
        names = [quoted_name(column) for column in ours.columns]
        formulas = [f"{names[-1]} ~ .", f"{names[0]} ~ ."]
        formulas += [f"{names[-1]} ~ {names[0]} * {names[1]}"] if len(names) > 2 else []
        for formula in formulas:
            if refuses(formula, theirs)[0]:
                with pytest.raises(ValueError, match="has 1 level"):
                    r.model_matrix(formula, ours)
            else:
                matches(formula, ours, theirs)


@given(st.lists(st.text("aAbB zZ_-.,10éÉßñ<>+%中", max_size=4), min_size=1, max_size=30))
def test_levels_and_names(R, words):
    from rpy2.robjects import StrVector

    assert list(r.factor(words).categories) == list(
        R("function(w) levels(factor(w))")(StrVector(words))
    )
    words = [word for word in words if word.isascii()]
    assert valid_names(words) == list(R["make.names"](StrVector(words), unique=True))


@given(st.integers(-(10**9), 10**9), st.integers(-20, 5))
def test_numbers_as_text(R, digits, power):
    x = float(f"{digits}e{power}")
    assert number_text(x) == R["as.character"](x)[0]
