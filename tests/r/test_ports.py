"""Lines of R beside the ports that come naturally: the same numbers, and the same stream after."""

import numpy as np
import pandas as pd
import pytest

from rnnport import r

k, half = np.array([5.0]), np.array([0.5])  # as r.load gives them
SETUP = "k <- 5; half <- 0.5; bowl <- function(p) (sum(p) - 3)^2 + sum(p^4); set.seed(7)"


def bowl(p):
    return (p.sum() - 3) ** 2 + (p**4).sum()


def valley(p):
    return (100 * (p[1:] - p[:-1] ** 2) ** 2 + (1 - p[:-1]) ** 2).sum()


def poisson(rate, counts):
    return -(counts * np.log(rate) - rate).sum()


def power_law(p, d):
    p = p.copy()
    p["a"] = abs(p[0])
    return ((d["mpg"] - np.exp(p)["a"] * d["wt"] ** p.b) ** 2).sum()


PORTS = {
    """optim(c(a = -1, b = 1, c = 0.5),
        function(p) sum(100 * (p[-1] - p[-3]^2)^2 + (1 - p[-3])^2))$par""": lambda d: (
        r.optim({"a": -1, "b": 1, "c": half}, valley).par
    ),
    """optim(c(rate = 1), function(rate) -sum(mtcars$carb * log(rate) - rate),
        method = "BFGS")$par""": lambda d: (
        r.optim({"rate": 1}, poisson, method=pd.array(["BFGS"]), counts=d["carb"]).par
    ),
    """optim(c(a = 3, b = 0), function(p) sum((mtcars$mpg - exp(abs(p[1])) * mtcars$wt^p[2])^2),
        control = c(maxit = 40))$par""": lambda d: (
        r.optim(pd.Series({"a": 3, "b": 0}), power_law, d=d, control=pd.Series({"maxit": 40})).par
    ),
    "optim(c(k, 1), bowl, control = list(parscale = c(k, 1)))$par": lambda d: (
        r.optim([k, 1], bowl, control={"parscale": [k, 1]}).par
    ),
    "optim(mtcars[1, 8:9], bowl)$par": lambda d: r.optim(r.rows(d[["vs", "am"]], 1), bowl).par,
    "optimize(bowl, c(0, k))$minimum": lambda d: r.optimize(bowl, [0, k]).minimum,
    "rnorm(c(k, 1), c(k, 1), c(1, half))": lambda d: r.rnorm([k, 1], [k, 1], [1, half]),
    "sample(c(k, 7), 9, TRUE, c(half, 0.2))": lambda d: r.sample([k, 7], 9, True, [half, 0.2]),
    "table(replicate(20, sample(3, 1)))": lambda d: r.table([r.sample(3, 1) for _ in range(20)]),
    "factor(c(5, 1, 5), c(k, 1))": lambda d: r.factor([5, 1, 5], [k, 1]).codes + 1,
    "scale(mtcars[1:2], TRUE, c(k, 2))": lambda d: r.scale(d.iloc[:, :2], True, [k, 2]),
    "table(as.matrix(mtcars[8:9]), scale(mtcars[1:2]) > 0)": lambda d: r.table(
        d[["vs", "am"]], r.scale(d.iloc[:, :2].to_numpy()) > 0
    ),
    "mtcars$mpg[c(k, 1)]": lambda d: r.rows(d["mpg"], [k, 1]),
    "mtcars[caTools::sample.split(mtcars, 0.7), 1]": lambda d: r.rows(d, r.sample_split(d, 0.7))[
        "mpg"
    ],
    "model.matrix(~ wt, mtcars)": lambda d: r.model_matrix(pd.array(["~ wt"]), d),
    "rexp(50000)": lambda d: r.rexp(50000),
    "rbinom(50000, c(0, 1, 40), runif(50000))": lambda d: r.rbinom(
        50000, [0, 1, 40], r.runif(50000)
    ),
}


@pytest.mark.parametrize("line", PORTS)
def test_a_port_gives_rs_numbers(R, line):
    expected = R(f"local({{ {SETUP}; c(as.double({line}), runif(1)) }})")
    r.set_seed(7, kind="Mersenne-Twister", normal_kind="Inversion")
    found = np.r_[np.ravel(PORTS[line](r.data("mtcars")), "F"), r.runif(1)]
    # R's sum has extended precision, and the differences of BFGS magnify that by 1,000.
    np.testing.assert_allclose(found, expected, rtol=1e-10)
