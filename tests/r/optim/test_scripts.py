"""Whole R scripts beside their ports. Each side has its own function and its own data."""

import numpy as np
import pytest

from rnnport import r


def test_a_likelihood_with_named_parameters_and_standard_errors(R):
    expected = R("""set.seed(3); x <- runif(80, 0, 4); y <- 1 + 2 * x + rnorm(80, sd = 0.5)
        likelihood <- function(p, x, y)
            sum(-p["s"] - (y - p["a"] - p["b"] * x)^2 / (2 * exp(2 * p["s"])))
        fit <- optim(c(a = 0, b = 0, s = 0), likelihood, x = x, y = y, hessian = TRUE,
                     control = list(fnscale = -1))
        c(fit$par, sqrt(diag(solve(-fit$hessian))), fit$counts[1])""")
    r.set_seed(3)
    x = r.runif(80, 0, 4)
    y = 1 + 2 * x + r.rnorm(80, sd=0.5)

    def likelihood(p, x, y):
        return (-p["s"] - (y - p["a"] - p["b"] * x) ** 2 / (2 * np.exp(2 * p["s"]))).sum()

    start = {"a": 0, "b": 0, "s": 0}
    fit = r.optim(start, likelihood, x=x, y=y, hessian=True, control={"fnscale": -1})
    errors = np.sqrt(np.diag(np.linalg.inv(-fit.hessian)))
    # R adds in extended precision, and second differences magnify that by 1e6.
    assert [*fit.par, *errors, fit.counts.function] == pytest.approx(list(expected), rel=1e-8)


def test_25_bounded_parameters(R):
    expected = R("""chain <- function(x) sum((x - sqrt(1:25))^4) + 3 * sum(diff(x)^2)
        fit <- optim(rep(3, 25), chain, method = "L-BFGS-B", lower = 2, upper = rep(4, 25))
        c(fit$par, fit$value, fit$counts)""")

    def chain(x):
        return ((x - np.sqrt(np.arange(1, 26))) ** 4).sum() + 3 * (np.diff(x) ** 2).sum()

    fit = r.optim([3] * 25, chain, method="L-BFGS-B", lower=2, upper=[4] * 25)
    assert (fit.par[0], fit.par[-1]) == (2, 4)
    assert [*fit.par, fit.value, *fit.counts] == pytest.approx(list(expected), rel=1e-8)


def test_annealing_a_seating_plan_with_moves_that_draw(R):
    expected = R("""set.seed(7); dislike <- matrix(sample(99, 144, TRUE), 12)
        friction <- function(seats) sum(dislike[cbind(seats[-12], seats[-1])])
        swap <- function(seats) { two <- sample(12, 2); seats[two] <- seats[rev(two)]; seats }
        fit <- optim(1:12, friction, swap, method = "SANN", control = list(maxit = 3000, temp = 80))
        c(fit$par, fit$value, runif(1))""")
    r.set_seed(7)
    dislike = r.sample(99, 144, True).reshape(12, 12, order="F")

    def friction(seats):
        seats = seats.astype(int) - 1
        return dislike[seats[:-1], seats[1:]].sum()

    def swap(seats):
        two = r.sample(12, 2) - 1
        seats[two] = seats[two[::-1]]
        return seats

    fit = r.optim(range(1, 13), friction, swap, method="SANN", control={"maxit": 3000, "temp": 80})
    assert [*fit.par, fit.value, *r.runif(1)] == list(expected)


@pytest.mark.parametrize("reseed", [False, True])
def test_annealing_a_function_that_draws_now_and_then(R, reseed):
    expected = R(f"""set.seed(2)
        noisy <- function(x) {{
            if (x[1] > 0.5) return(sum(x * x))
            if ({int(reseed)}) set.seed(5)
            x[1] * x[1] + rnorm(1)
        }}
        c(optim(c(3, 0), noisy, method = "SANN", control = list(maxit = 400))$par, runif(1))""")
    r.set_seed(2)

    def noisy(x):
        if x[0] > 0.5:
            return x @ x
        if reseed:
            r.set_seed(5)
        return x[0] * x[0] + r.rnorm(1)

    fit = r.optim([3, 0], noisy, method="SANN", control={"maxit": 400})
    assert [*fit.par, *r.runif(1)] == list(expected)


def test_annealing_a_rough_curve_and_then_polishing(R):
    expected = R("""set.seed(4); rough <- function(x) abs(x) / 4 + cos(x * x / 3)
        rough_fit <- optim(30, rough, method = "SANN", control = list(maxit = 2000, parscale = 10))
        c(rough_fit$par, optim(rough_fit$par, rough, method = "BFGS")$par,
          optim(1, rough, method = "Brent", lower = 2, upper = 4)$par)""")
    r.set_seed(4)

    def rough(x):
        return abs(x) / 4 + np.cos(x * x / 3)

    rough_fit = r.optim(30, rough, method="SANN", control={"maxit": 2000, "parscale": 10})
    polished = r.optim(rough_fit.par, rough, method="BFGS")
    brent = r.optim(1, rough, method="Brent", lower=2, upper=4)
    assert [*rough_fit.par, *polished.par, *brent.par] == pytest.approx(list(expected), rel=1e-8)


def test_annealing_a_function_that_seeds_the_stream_at_every_call(R):
    """The stream then ends each call in the same state, and R's copy goes back there each time."""
    theirs = R("""set.seed(2)
        common <- function(p) { set.seed(9); (p[1] - runif(1))^2 + p[2]^2 }
        optim(c(3, 1), common, method = "SANN", control = list(maxit = 50))$par""")

    def common(p):
        r.set_seed(9)
        return (p[0] - r.runif(1)[0]) ** 2 + p[1] ** 2

    r.set_seed(2)
    fit = r.optim([3, 1], common, method="SANN", control={"maxit": 50})
    np.testing.assert_array_equal(fit.par, np.array(theirs))
