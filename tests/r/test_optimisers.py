import math
import tracemalloc

import numpy as np
import pytest

from rnnport import costFunction, gradFunction, r, rand_Weights, unroll
from tests.standard_problems import PROBLEMS

pytestmark = pytest.mark.filterwarnings("ignore:the objective gave NaN")

# R's optim: counts and convergence. R's nlminb: iterations, counts and code.
IN_R = {
    "Rosenbrock": ((110, 43, 0), (35, 43, 36, 3)),
    "Wood": ((117, 44, 0), (76, 91, 77, 3)),
    "Powell": ((162, 100, 1), (150, 156, 151, 10)),
    "Beale": ((33, 21, 0), (16, 18, 17, 3)),
    "Freudenstein": ((26, 9, 0), (10, 12, 11, 4)),
    "Brown": ((88, 16, 0), (11, 66, 12, 3)),
    "logarithmic": ((42, 15, 0), (14, 25, 15, 4)),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_optim_takes_rs_steps(name):
    fit = r.optim(*PROBLEMS[name], "BFGS")
    assert (*fit.counts, fit.convergence) == IN_R[name][0]


@pytest.mark.parametrize("name", PROBLEMS)
def test_nlminb_takes_rs_steps(name):
    fit, (*counts, code) = r.nlminb(*PROBLEMS[name]), IN_R[name][1]
    assert fit.message.endswith(f"({code})")
    # Rounding alone moves Wood's run by one iteration either way.
    assert [fit.iterations, *fit.evaluations] == pytest.approx(counts, abs=name == "Wood")


def test_a_negative_fnscale_maximises():
    fit = r.optim([0], lambda x, top: 5 - (x - top) ** 2, control={"fnscale": -1}, top=2)
    assert (fit.par[0], fit.value) == pytest.approx((2, 5))


def test_functions_may_scribble_on_their_arrays():
    start, f, g = PROBLEMS["Rosenbrock"]
    reused = np.empty(2)

    def careless(x):
        reused[:], x[:] = g(x), 0
        return reused

    for optimiser in (r.optim, r.nlminb):
        assert optimiser(start, f, careless).par.tolist() == optimiser(start, f, g).par.tolist()


@pytest.mark.parametrize(("optimiser", "limit"), [(r.optim, "maxit"), (r.nlminb, "iter.max")])
def test_100_000_weights_train_in_linear_memory(optimiser, limit):
    stream = r.Stream(1)
    start = unroll(rand_Weights(1000, 100, stream), rand_Weights(100, 2, stream))
    X = stream.rnorm(20_000).reshape(20, -1)
    args = {"n_input": 1000, "n_hidden": 100, "n_class": 2, "X": X, "y": [1, 2] * 10, "lambda_": 0}
    tracemalloc.start()
    fit = optimiser(start, costFunction, gradFunction, control={limit: 10}, **args)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert costFunction(fit.par, **args) < costFunction(start, **args) / 10
    assert peak < 150 * start.nbytes


def square(x):
    return (x**2).sum()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.optim([1], square, lambda x: [math.nan]), "gradient has a missing value"),
        (lambda: r.optim([1], lambda x: math.inf), "at the starting point"),
        (lambda: r.optim([1], lambda x: 0 if x == 1 else math.nan, abs), "every point tried"),
        (lambda: r.optim([1], square, lambda x: [1, 2]), "2 values for 1"),
        (lambda: r.optim([1, 2], lambda x: x), "one number"),
        (lambda: r.optim([1, 2], square, control={"ndeps": 1}), "must hold 2"),
        (lambda: r.nlminb([1], lambda x: math.inf, abs), "at the start"),
        (lambda: r.nlminb([math.nan], square, abs), "start has a missing value"),
        (lambda: r.nlminb([1], square, abs, {"rel.tol": 1}), "rel.tol"),
    ],
)
def test_what_r_would_call_convergence_is_an_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.optim([1], square, method="Nelder-Mead"),
        lambda: r.optim([1], square, lower=0),
        lambda: r.optim([1], square, hessian=True),
        lambda: r.optim([1], square, control={"factr": 1}),
        lambda: r.nlminb([1], square),
        lambda: r.nlminb([1], square, abs, upper=[3]),
        lambda: r.nlminb([1], square, abs, hessian=abs),
    ],
)
def test_what_is_not_implemented_says_what_to_use(call):
    with pytest.raises(NotImplementedError, match=r"not implement.*; (use|pass)"):
        call()
