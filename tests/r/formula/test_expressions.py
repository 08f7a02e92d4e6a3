"""Random expressions beside live R: ours give R's columns or an error, never other numbers."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from rnnport import r

FRAME = """local({
    set.seed(2); n <- 24
    d <- data.frame(
        x = c(1000, 8, 0.001, round(runif(n - 3, 1, 9), 2)), z = round(rnorm(n), 1),
        k = sample(c(2L, 3L, 10L), n, TRUE), l = runif(n) > 0.5, gap = c(NA, rnorm(n - 1)),
        f = factor(sample(c("u", "v", "w"), n, TRUE), c("w", "u", "none", "v")),
        s = sample(c("u", "2", "B"), n, TRUE), o = ordered(sample(3, n, TRUE)),
        d = as.Date("2020-01-01") + sample(40, n), e = as.Date("2020-01-01") + 0:(n - 1),
        t = .POSIXct(1e9 + 86400 * sample(4:40, n), "UTC"), u = .POSIXct(1e9 - 1:n, "UTC"),
        v = .POSIXct(1e9 + 90 * 1:n, "UTC"), h = as.difftime(6 * sample(n), units = "hours"),
        m = as.difftime(30 * sample(n), units = "mins"))
    d$s[4] <- NA; d$l[5] <- NA
    d
})"""

LEAVES = {
    "N": "x; z; k; gap; x; z; C",
    "C": "2; 10; 2L; 0.5; 1e3; -1; 3L; pi; 0x10; TRUE; 0",
    "L": "l; x > 3; gap < 0",
    "F": "f; o; s; factor(k)",
    "T": "d; e; t; u; v; h; m; h; m",
}
GROWN = {
    "N": """(N + N); N - N; N * N; N/N; N^C; -N; C^N; log(N); log(N, C); log(base = C, N); exp(N)
        log(b = C, x = N); log2(N); log10(N); log1p(N); expm1(N); sqrt(N); abs(N); sin(N); cos(N)
        tan(N); tanh(N); sign(N); round(N); floor(N); ceiling(N); (L); pmin(N, N)
        pmax(N, C, na.rm = T); ifelse(L, N, N); ifelse(no = N, L, N); as.numeric(F); as.integer(N)
        as.numeric(T); as.numeric(T, units = "mins"); scale(N); scale(N, FALSE)
        scale(N, scale = FALSE, C); scale(N, C, C); scale(sc = C, N)
        match(F, c("v", "u", 2)); (T)/(T); round(N, 1); ifelse(N > 1e4, N, L)
        cut(N, -1:4, FALSE)""",
    "L": """N > N; N == N; N <= C; !L; L & L; L | N; (T) > (T); (T) >= C; F == "u"; F != 2; is.na(N)
        is.na(F); N == "2"; F == F; F %in% c("u", 2); k %in% 2:3; (T) == "2020-1-2"
        (T) < "2020/01/15"; (L) == "TRUE"; ifelse(L, L, L); log(x, 10) >= 3; log(x, 2) == 3""",
    "F": """factor(F); as.factor(F); ordered(F); as.ordered(F); factor(L); factor(floor(N))
        relevel(F, "u"); relevel(F, ref = 2); relevel(r = "3", F); factor(F, ordered = TRUE)
        factor(F, c("v", "u")); factor(k, 3:2, c("a", "b")); factor(F, labels = "L"); I(F)
        ifelse(L, "yes", "no"); factor(k * 50000L); factor(k * 50000); factor(d)
        cut(N, c(-Inf, 0, 2, Inf)); cut(N, 0:3, right = FALSE, incl = TRUE); cut(N, 3)
        ifelse(N > 1e4, "far", F)""",
    "T": """T - T; T + T; (T - T); T - (T); T + C; C + T; C - T; T * C; (T)/C; abs(T); -T
        difftime(T, T); difftime(T, T, units = "hours")""",
    "V": """I(N); I(N); I(L); F; I(T); I(T); poly(N, 2); poly(N, degree = 3L); poly(N, 2, raw = T)
        poly(N, N, degree = 2); poly(T, 2); poly(N); cbind(N, a = N); scale(cbind(N, N))
        scale(T); log(cbind(x, k)); I(poly(x, 2) * N); poly(z, 2):F; F:cbind(x, N)""",
}


def expression(rng, kind, depth):
    choices = GROWN if depth and kind in GROWN else LEAVES
    form = rng.choice(choices[kind].replace("\n", ";").split(";")).strip()
    return re.sub(
        r"(?<![\w\"])(?<!\w = )[NCLFT](?![\w\"])|(?<== )[NC]\b",
        lambda hole: expression(rng, hole[0], rng.randrange(depth) if depth else 0),
        form,
    )


@pytest.fixture(scope="module")
def frames(R, tmp_path_factory):
    path = tmp_path_factory.mktemp("frame") / "d.rds"
    R["saveRDS"](theirs := R(FRAME), str(path))
    return r.read_rds(path), theirs


def outcome(R, frames, term):
    """ "equal", or who refused."""
    build = R("function(f, d) try(suppressWarnings(model.matrix(as.formula(f), d)), TRUE)")
    expected = build(formula := f"~ {term}", frames[1])
    refused = R["inherits"](expected, "try-error")[0]
    try:
        actual = r.model_matrix(formula, frames[0])
    except ValueError:
        return "both" if refused else "we"
    if refused:
        return "R"
    assert list(actual.columns) == list(R["colnames"](expected)), term
    assert list(actual.index.astype(str)) == list(R["rownames"](expected) or []), term
    values = np.array(expected)
    if "poly" in term or "ordered" in term or re.search(r"\bo\b", term):
        # The last digits follow the BLAS, which R and SciPy need not share.
        np.testing.assert_allclose(actual, values, rtol=1e-9, atol=1e-9, err_msg=term)
    else:
        np.testing.assert_array_equal(actual, values, err_msg=term)
    # What was learned, once stored, gives the same rows from a few of them.
    stored = r.Encoding.from_json(r.Encoding.fit(formula, frames[0]).to_json())
    few = actual.iloc[-3:]
    again = stored.transform(frames[0].loc[few.index])
    np.testing.assert_allclose(again, few, *[1e-7 * ("poly" in term)] * 2, err_msg=term)
    return "equal"


def test_random_expressions(R, frames):
    rng = random.Random(1)
    found = Counter(outcome(R, frames, expression(rng, "V", 4)) for _ in range(600))
    assert found["equal"] > 350, found


@pytest.mark.parametrize(
    "term",
    [
        *("I(t - u)", "I(v - u + m)", "I(h + m)", "I(h > m)", "I(d + h)", "I(d - e)", "I(t - m)"),
        *("I(log(x, 10) >= 3)", 'I(e == "2020-1-2")', "scale(x, scale = FALSE, 5)"),
        *("poly(x, 2)", 'relevel(f, "u")', "I(x^2L)", "I(x^3 + 0.1234567890123456)"),
    ],
)
def test_expression(R, frames, term):
    assert outcome(R, frames, term) == "equal"
