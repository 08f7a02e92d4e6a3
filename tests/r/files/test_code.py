"""Files that hold R's code, environments and fitted models."""

import copy
import pickle

import numpy as np
import pytest

from rnnport import r
from rnnport.r import files
from rnnport.r.structure import structure
from tests.r.files.saving import goes_back, in_r, saved

pytestmark = pytest.mark.filterwarnings("error")

CODE = [
    "y ~ a * b - 1 + (c + d)^2 + a:b + a/b + a %in% b + offset(log(`my n`))",
    "~-x | !y & z$a@b",
    "stats::poly(x, 2L, raw = TRUE, `a b` = NULL)[, 1][[2]]",
    'f(1e-05, 1e+05, 0.1, -1, 2i, NA, NA_real_, Inf, "a\\n\\"é\\\\")(x <- y <<- 2)',
    "if (a) b else for (i in 1:n) while (x) repeat break",
    "function(x, y = 2, ...) {\n    x\n    {\n        y\n    }\n}",
    "`+`(1, 2, 3)",
]


@pytest.mark.parametrize("code", CODE)
def test_code_shows_as_r_writes_it(R, code):
    quoted = f"parse(text = r'-({code})-', keep.source = FALSE)[[1]]"
    found = r.read_rds(saved(R, quoted))
    assert str(found).replace("0+2i", "2i") == code
    assert goes_back(R, found, quoted)


@pytest.mark.parametrize(
    "code",
    [
        'call("*", quote(a + b), call("-", quote(c - d)))',
        'call("-", 1, quote(a - b))',
        'call("^", -2, call("^", quote(a^b), 2))',
        "bquote(list(.(pi), .(c(a = 1/3, b = NA)), .(list(n = c(1L, NA), s = character()))))",
        "bquote(list(.(factor('u')), .(diag(2)), .(2:5), .(as.raw(1:2))))",
    ],
)
def test_the_text_of_built_code_has_the_same_value(R, code):
    same = f"identical(eval(str2lang(x), e), eval({code}, e))"
    text = str(r.read_rds(saved(R, code)))
    assert in_r(R, text, f"e <- list(a = 2, b = 3, c = 5, d = 7); {same}")[0]


FITS = {
    "lm(mpg ~ poly(wt, 2) + factor(cyl), mtcars)": "coefficients",
    "glm(am ~ wt, binomial, mtcars)": "fitted.values",
    "nnet::nnet(Species ~ ., iris, size = 2, trace = FALSE)": "wts",
    "rpart::rpart(Species ~ ., iris)": "where",
    "hclust(dist(USArrests))": "height",
    "prcomp(USArrests)": "sdev",
    "t.test(extra ~ group, sleep)": "p.value",
}


@pytest.mark.parametrize(("code", "part"), FITS.items())
def test_a_fit_opens_as_a_dict(R, code, part):
    R(f"fit <- {code}")
    fit = r.read_rds(saved(R, "fit"))
    assert list(fit) == list(R("names(fit)"))
    assert files.classes(fit) == list(R("class(fit)"))
    np.testing.assert_array_equal(fit[part], R(f"fit${part}"))
    assert structure(fit)[0].startswith(f"List of {len(fit)}")
    assert in_r(R, fit, "isTRUE(all.equal(x, fit))")[0]


def test_terms_can_be_walked_and_built(R):
    R("fit <- lm(mpg ~ poly(wt, 2), mtcars)")
    fit = r.read_rds(saved(R, "fit"))
    assert goes_back(R, fit, "fit")
    assert str(fit["call"]) == "lm(formula = mpg ~ poly(wt, 2), data = mtcars)"
    poly = files.attributes(fit["terms"])["predvars"].arguments[1][1]
    assert poly.function.name == "poly"
    assert list(dict(poly.arguments)["coefs"]["alpha"]) == list(
        R("attr(fit$model[[2]], 'coefs')$alpha")
    )
    built = files.call("~", [(None, files.symbol("y")), (None, files.symbol("x"))])
    formula = files.with_attributes(built, {"class": "formula", ".Environment": files.GLOBAL_ENV})
    assert goes_back(R, formula, "as.formula('y ~ x', globalenv())")


def test_s4_objects_give_their_class_and_slots(R):
    R("fit <- lme4::lmer(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)")
    fit = r.read_rds(saved(R, "fit"))
    assert files.classes(fit) == ["lmerMod"]
    assert list(fit["beta"]) == list(R("fit@beta"))
    assert fit["frame"].shape == (180, 3)
    assert fit["pp"][".xData"][".->Zt"].shape == (36, 180)
    assert in_r(R, fit, "identical(predict(x), predict(fit))")[0]
    R("setClass('Box', list(a = 'ANY', n = 'numeric')); box <- new('Box', a = NULL, n = 1)")
    box = r.read_rds(saved(R, "box"))
    assert box == {"a": None, "n": [1]}
    assert goes_back(R, box, "box")


def test_a_tibble_of_fits(R):
    code = "tibble::tibble(fit = lapply(split(mtcars, mtcars$am), function(d) lm(mpg ~ wt, d)))"
    fits = r.read_rds(saved(R, code))["fit"]
    assert [len(fit["residuals"]) for fit in fits] == [19, 13]


def test_a_workspace_opens_whole_and_nothing_runs(R, tmp_path):
    path = tmp_path / "all.RData"
    R("""function(path) {
        for (i in 1:2000) assign(paste0("v", i), i)
        f <- compiler::cmpfun(function(x = 1) { if (x) stop("ran"); sapply(x, function(y) y + x) })
        form <- y ~ x
        delayedAssign("trap", stop("ran"))
        loop <- new.env(parent = emptyenv()); loop$self <- loop; loop$n <- 3
        pointer <- new("externalptr"); builtin <- sum; space <- asNamespace("stats")
        bad <- structure(5L, levels = "a", class = "factor"); huge <- 1:2e9
        save(list = ls(), file = path, eval.promises = FALSE)
    }""")(str(path))
    with pytest.warns(UserWarning, match="(bad|huge) cannot be read") as caught:
        found = r.load(path)
    assert len(caught) == 2
    assert found["v2000"] == [2000]
    assert str(found["f"]).startswith('function(x = 1) {\n    if (x) stop("ran")')
    assert {name: repr(found[name]) for name in ("form", "trap", "pointer", "space")} == {
        "form": "<R call: y ~ x>",
        "trap": '<promise: stop("ran")>',
        "pointer": "<pointer>",
        "space": "<environment: namespace:stats>",
    }
    loop = pickle.loads(pickle.dumps(copy.deepcopy(found["loop"])))
    assert (loop.names, loop["self"]["self"]["n"]) == (["n", "self"], [3])
    assert in_r(R, loop, "identical(x$self, x) && x$n == 3")[0]
    with pytest.raises(ValueError, match="limit is 200,000,000"):
        r.load(path, ["huge"])
    with pytest.raises(ValueError, match=r"r\.load"):
        r.read_rds(path)


def test_functions_work_again_in_r(R):
    assert goes_back(
        R, r.read_rds(saved(R, "list(stats::lm, sum, `if`)")), "list(stats::lm, sum, `if`)"
    )
    assert in_r(R, r.read_rds(saved(R, "ecdf(1:4)")), "x(3)")[0] == 0.75
    active = "local({ makeActiveBinding('a', function() 7, environment()); environment() })"
    assert in_r(R, r.read_rds(saved(R, active)), "x$a")[0] == 7


def test_deep_models_open(R):
    names = [f"x{i + 1}" for i in range(4000)]
    formula = r.read_rds(saved(R, "reformulate(paste0('x', 1:4000), 'y', env = globalenv())"))
    assert str(formula) == f"y ~ {' + '.join(names)}"
    R("tree <- as.dendrogram(hclust(dist((1:1200)^2), 'single'))")
    tree = r.read_rds(saved(R, "tree"))
    assert goes_back(R, tree, "tree")
    assert len(structure(tree)) < 100


def test_a_column_that_cannot_be_read_does_not_cost_the_frame(R):
    code = "structure(list(a = 1:2, f = sum), class = 'data.frame', row.names = 1:2)"
    with pytest.warns(UserWarning, match=r"\$f cannot be read"):
        frame = r.read_rds(saved(R, code))
    assert list(frame["a"]) == [1, 2]
    assert goes_back(R, frame, code)
    with pytest.raises(ValueError, match="its rows cannot change"):
        files.serialize(frame.iloc[::-1])
