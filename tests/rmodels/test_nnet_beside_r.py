"""nnet and multinom beside a live R. Each call is written once, in text that both can read."""

import re

import numpy as np
import pytest

from rnnport import multinom, nnet, r

DATA = """
library(nnet)
data(BreastCancer, Glass, Sonar, Vehicle, package = "mlbench")
set.seed(42)
cancer <- BreastCancer[-1]
cancer[1:5] <- lapply(cancer[1:5], factor, ordered = FALSE)
births <- transform(MASS::birthwt, race = factor(race), text = c("b", "a", "C")[race])
classes <- class.ind(iris$Species)
inputs <- list(
  flowers = iris, cancer = cancer, births = births, infert = infert, glass = Glass, sonar = Sonar,
  vehicle = Vehicle, boston = data.frame(scale(MASS::Boston)), raw_boston = MASS::Boston,
  pima = MASS::Pima.tr, air = airquality, housing = MASS::housing, fgl = MASS::fgl,
  esoph = transform(esoph, agegp = factor(agegp, ordered = FALSE), alcgp = as.integer(alcgp)),
  ordered_cancer = BreastCancer[-1], ordered_esoph = esoph,
  x = iris[1:4], classes = classes, shares = 0.1 + 0.7 * classes,
  counts = classes * 3 + rbinom(450, 2, 0.3), maybe = pmax(classes, rbinom(450, 1, 0.2)),
  vague = data.frame(iris[1:4], y = pmax(classes, rbinom(450, 1, 0.2))),
  w = c(0, runif(149, 0, 3)), gappy = c(NA, runif(149)), half = sample(150, 75),
  some = runif(19) < 0.7, none = logical(19), start = rnorm(19), decays = runif(19, 0, 0.2)
)
"""
NNET = [
    '"Species ~ .", flowers, size=2',
    '"Species ~ .", data=flowers, size=3, skip=TRUE, decay=5e-4, maxit=200',
    '"Species ~ .", flowers, size=0, skip=TRUE',
    '"Species ~ .", flowers, size=2, maxit=0',
    '"Species ~ .", flowers, size=2, maxit=1, rang=0',
    '"Species ~ .", flowers, size=2, linout=TRUE, subset=half, weights=w',
    '"Species ~ .", flowers, size=2, weights=gappy, abstol=20',
    '"Species ~ .", flowers, size=2, mask=some, decay=decays, reltol=1e-3',
    '"Species ~ .", flowers, size=2, mask=none',
    '"Species ~ .", flowers, size=2, Wts=start, maxit=1000',
    '"Class ~ .", cancer, size=10, decay=0.5, maxit=30',
    '"Class ~ .", sonar, size=18, MaxNWts=2000, maxit=20',
    '"Class ~ .", vehicle, size=6, rang=0.01, decay=0.1',
    '"Type ~ .", glass, size=5',
    '"type ~ log(glu) + bmi * ped + I(age^2)", pima, size=3, rang=0.05, skip=TRUE',
    '"medv ~ .", boston, size=5, linout=TRUE',
    '"medv ~ .", raw_boston, size=4, linout=TRUE, skip=TRUE, decay=0.01',
    '"cbind(medv, crim) ~ rm + lstat", boston, size=3, linout=TRUE',
    '"case ~ age + parity + induced + spontaneous", infert, size=3',
    '"case ~ education + induced - 1", infert, size=2, entropy=TRUE',
    '"I(bwt > 3000) ~ scale(lwt) + race + text + smoke", births, size=2',
    '"Ozone ~ .", air, size=2, linout=TRUE, rang=0.01',
    '"Sat ~ Infl + Type + Cont", housing, weights="Freq", size=2, decay=0.01',
    "x, classes, size=2, rang=0.1, decay=5e-4, maxit=200",
    "x, classes, w, 2, softmax=TRUE",
    "x, shares, size=2, entropy=TRUE, weights=w",
    "x, counts, size=3, softmax=TRUE, skip=TRUE, weights=w",
    "x, maybe, size=2, censored=TRUE, decay=0.01, weights=w",
    "x, classes, size=2, softmax=TRUE, skip=TRUE, rang=200",
    "x, maybe, size=2, censored=TRUE, skip=TRUE, rang=200",
]
MULTINOM = [
    '"Species ~ .", flowers',
    '"Species ~ .", flowers, weights=w, decay=0.1, subset=half',
    '"Species ~ 1", flowers, weights=w',
    '"Sat ~ Infl + Type + Cont", housing, weights="Freq"',
    '"Sat ~ Infl * Type + Cont - 1", housing, weights="Freq", maxit=500',
    '"cbind(ncases, ncontrols) ~ agegp + alcgp", esoph',
    '"cbind(y.setosa, y.versicolor, y.virginica) ~ Sepal.Width", vague, weights=w',
    '"cbind(y.setosa, y.versicolor, y.virginica) ~ Sepal.Width", vague, censored=TRUE',
    '"low ~ age + lwt + race * smoke + ptl + ht + ui", births',
    '"text ~ age + lwt + I(age + lwt)", births',
    '"race ~ age + text", births, decay=1',
    '"Class ~ .", cancer, decay=0.1',
    '"Class ~ .", vehicle, maxit=300',
    '"type ~ .", fgl, decay=0.01',
    '"Month ~ .", air',
]
OFFSETS = [
    '"low ~ age + offset(lwt / 100)", births',
    '"race ~ age + offset(cbind(smoke, ht, ui))", births',
]


@pytest.fixture(scope="module")
def both(R, tmp_path_factory):
    """Runs a call on both sides. Returns our fit and a function that evaluates R code on R's."""
    scope, path = R("new.env()"), tmp_path_factory.mktemp("nnet") / "inputs.rds"

    def in_r(code):
        value = R["eval"](R["parse"](text=code), scope)
        return list(value) if R["is.character"](value)[0] else np.array(value)

    in_r(f"{DATA}list2env(inputs, environment()); saveRDS(inputs, '{path.as_posix()}'); 0")
    names = {**r.read_rds(path), "TRUE": True, "nnet": nnet, "multinom": multinom}

    def run(call, seed=1):
        code = call.replace('"', "")
        in_r(f"set.seed({seed}); trace <- capture.output(fit <- {code}); 0")
        r.set_seed(seed)
        return eval(call, names), in_r

    run.names = names
    return run


def assert_same_fit(fit, in_r, trace):
    assert trace.splitlines() == in_r("trace")
    np.testing.assert_array_equal(fit.wts, in_r("fit$wts"))
    assert (fit.value, fit.convergence) == tuple(in_r("c(fit$value, fit$convergence)"))
    np.testing.assert_array_equal(fit.fitted_values, in_r("drop(fit$fitted.values)"), strict=True)
    np.testing.assert_array_equal(fit.residuals, in_r("drop(fit$residuals)"), strict=True)
    assert r.runif(1) == in_r("runif(1)")


def assert_close(ours, theirs, rtol):
    assert np.shape(ours) == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=rtol * np.nan_to_num(abs(theirs)).max())


def data_of(call):
    return re.sub(r'^".*?", (data=)?', "", call).split(",")[0]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("call", NNET)
def test_nnet_has_rs_bits(both, capsys, call, seed):
    fit, in_r = both(f"nnet({call})", seed)
    assert_same_fit(fit, in_r, capsys.readouterr().out)


@pytest.mark.parametrize("call", NNET)
def test_nnets_fields_and_methods(both, call):
    fit, in_r = both(f"nnet({call}, Hess=TRUE)")
    for name in ("n", "nunits", "nsunits", "conn", "nconn", "entropy", "softmax", "censored"):
        np.testing.assert_array_equal(getattr(fit, name), in_r(f"as.numeric(fit${name})"))
    assert list(fit.coef().index) == in_r("names(coef(fit))")
    assert str(fit).splitlines() == in_r("capture.output(fit)")
    assert str(fit.summary()).splitlines() == in_r("capture.output(summary(fit))")
    # Only the order of sums differs: the largest deviation measured is 4e-15.
    assert_close(fit.Hessian, in_r("fit$Hessian"), 1e-12)
    data = data_of(call)
    assert_close(fit.predict(both.names[data]), in_r(f"drop(predict(fit, {data}))"), 0)
    if fit.lev and not (fit.entropy and fit.n[2] > 1):
        classes = fit.predict(both.names[data], type="class").fillna("?").tolist()
        assert classes == in_r(
            f"p <- predict(fit, {data}, type='class'); replace(p, is.na(p), '?')"
        )
        assert r.runif(1) == in_r("runif(1)")


@pytest.mark.parametrize("call", MULTINOM + OFFSETS)
def test_multinom_has_rs_bits(both, capsys, call):
    fit, in_r = both(f"multinom({call})")
    assert_same_fit(fit, in_r, capsys.readouterr().out)
    np.testing.assert_array_equal(fit.coef(), in_r("coef(fit)"))
    ours = [fit.deviance, fit.AIC, fit.edf, fit.rank, fit.logLik()]
    assert ours == list(in_r("c(deviance(fit), AIC(fit), fit$edf, fit$rank, logLik(fit))"))
    # The call is left out: Python cannot know the data's name.
    assert (
        str(fit).split("\n\n", 1)[1] == "\n".join(in_r("capture.output(fit)")).split("\n\n", 1)[1]
    )


@pytest.mark.parametrize("call", MULTINOM)
def test_multinoms_errors_and_predictions(both, call):
    fit, in_r = both(f"multinom({call}, Hess=TRUE)")
    assert list(fit.vcov().index) == in_r("rownames(vcov(fit))")
    assert_close(fit.Hessian, in_r("fit$Hessian"), 1e-13)
    # The inverse magnifies rounding by up to 2**26; the largest deviation measured is 5e-9.
    assert_close(fit.vcov(), in_r("vcov(fit)"), 1e-6)
    assert_close(fit.summary().standard_errors, in_r("summary(fit)$standard.errors"), 1e-6)
    data = data_of(call)
    probs = fit.predict(both.names[data], type="probs")
    assert_close(probs, in_r(f"predict(fit, {data}, type='probs')"), 0)
    classes = fit.predict(both.names[data])
    assert list(classes.cat.categories) == in_r(f"p <- predict(fit, {data}); levels(p)")
    np.testing.assert_array_equal(classes.cat.codes + 1, in_r("pmax(c(unclass(p)), 0, na.rm=TRUE)"))
    assert r.runif(1) == in_r("runif(1)")


@pytest.mark.parametrize("wald", [False, True])
@pytest.mark.parametrize("call", [MULTINOM[k] for k in (3, 4, 5, 8)])
def test_multinoms_summary_prints_as_in_r(both, call, wald):
    fit, in_r = both(f"multinom({call})")
    theirs = "\n".join(in_r(f"capture.output(summary(fit, Wald.ratios={str(wald).upper()}))"))
    assert repr(fit.summary(Wald_ratios=wald)).split("\n\n", 1)[1] == theirs.split("\n\n", 1)[1]


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ('nnet("Species ~ .", flowers, size=2)', 5.950499358884094),
        ('nnet("Species ~ .", flowers, size=0, skip=TRUE)', 5.949273406968187),
        ('nnet("Class ~ .", ordered_cancer, size=10, decay=0.5)', 65.6844922409459),
        ('multinom("cbind(ncases, ncontrols) ~ agegp + alcgp", ordered_esoph)', 363.7080768525423),
    ],
)
def test_stable_fits_reach_rs_values_even_with_ordered_factors(both, call, value):
    fit, in_r = both(call)
    assert fit.value == pytest.approx(in_r("fit$value")[0], rel=1e-11)
    assert fit.value == pytest.approx(value, rel=1e-6)  # one bit in the start moves it by 8e-8


def test_confint(both):
    fit, in_r = both(f"multinom({MULTINOM[8]})")
    assert list(fit.confint(0.9).columns) == in_r("colnames(confint(fit, level=0.9))")
    assert_close(fit.confint(0.9), in_r("confint(fit, level=0.9)"), 1e-9)  # measured: 2e-11


@pytest.mark.parametrize("function", ["nnet", "multinom"])
def test_an_empty_class_is_dropped_as_in_r_but_not_mislabelled(both, capsys, function):
    both.names["later"] = both.names["flowers"].iloc[50:]
    both("0")[1]("later <- flowers[51:150, ]; 0")
    with pytest.warns(UserWarning, match="'setosa'"):
        fit, in_r = both(f'{function}("Species ~ .", later{", size=2" * (function == "nnet")})')
    assert_same_fit(fit, in_r, capsys.readouterr().out)
    classes = fit.predict(type="class").astype(str)
    assert (classes == both.names["later"]["Species"].astype(str)).mean() > 0.95


@pytest.mark.parametrize("function", ["nnet", "multinom"])
@pytest.mark.parametrize(("width", "in_python"), [("0", 0), ("TRUE", True)])
def test_what_r_refuses_to_predict_is_refused(both, function, width, in_python):
    term = "log(Petal.Width)" if width == "0" else "Petal.Width"
    fit, in_r = both(f'{function}("Species ~ {term}", flowers{", size=2" * (function == "nnet")})')
    attempt = f"try(predict(fit, data.frame(Petal.Width = {width})), silent = TRUE)"
    assert in_r(f"class({attempt})") == ["try-error"]
    with pytest.raises((TypeError, ValueError), match=r"Petal\.Width"):
        fit.predict({"Petal.Width": [in_python]})
