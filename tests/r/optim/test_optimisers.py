import math
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest

from rnnport import costFunction, gradFunction, r, rand_Weights, unroll
from rnnport.r.optim.problem import caveat
from tests.r.optim.standard_problems import PROBLEMS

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
def test_bfgs_takes_rs_steps(name):
    fit = r.optim(*PROBLEMS[name], "BFGS")
    assert (*fit.counts, fit.convergence) == IN_R[name][0]


@pytest.mark.parametrize("name", PROBLEMS)
def test_nlminb_takes_rs_steps(name):
    fit, (*counts, code) = r.nlminb(*PROBLEMS[name]), IN_R[name][1]
    assert fit.message.endswith(f"({code})")
    # Rounding alone moves Wood's run by one iteration either way.
    assert [fit.iterations, *fit.evaluations] == pytest.approx(counts, abs=name == "Wood")


def banana(x):
    a, b = x
    return 100 * ((b - a * a) * (b - a * a)) + (1 - a) * (1 - a)


def banana_gradient(x):
    a, b = x
    return -400 * a * (b - a * a) - 2 * (1 - a), 200 * (b - a * a)


START = [-1.2, 1]
BOX = {"lower": [-2.5, 1.25], "upper": 2}
bfgs = partial(r.optim, method="BFGS")


@pytest.mark.parametrize(
    ("method", "control", "value", "counts", "code"),
    [
        ("Nelder-Mead", {}, 8.8252410967227472e-08, (195, None), 0),
        ("CG", {}, 3.1065787964981539, (402, 101), 1),
        ("CG", {"type": 2}, 3.1237772697252244e-05, (385, 101), 1),
        ("CG", {"type": 3}, 0.010044747270534799, (355, 101), 1),
        ("SANN", {}, 0.00047737608363853631, (10000, None), 0),
    ],
)
def test_rs_values_to_the_bit(method, control, value, counts, code):
    r.set_seed(1)
    fit = r.optim(START, banana, None if method == "SANN" else banana_gradient, method, control)
    assert (fit.value, fit.counts, fit.convergence) == (value, counts, code)


@pytest.mark.parametrize(
    ("start", "more", "value", "count", "code"),
    [
        (START, {}, 2.2675773074879826e-13, 47, 0),
        (START, {"control": {"maxit": 3}}, 4.1155747257486262, 6, 1),
        (START, BOX, 4.477079701507173, 12, 0),  # SciPy's version takes 11
        ([-0.4, 2.1], BOX, 4.4770797015071748, 18, 0),  # 19 if the tables never went stale
    ],
)
def test_lbfgsb_takes_rs_steps(start, more, value, count, code):
    fit = r.optim(start, banana, banana_gradient, "L-BFGS-B", **more)
    assert (fit.counts, fit.convergence) == ((count, count), code)
    assert fit.value == pytest.approx(value, abs=1e-8)


def test_rs_hessian_and_searches_in_one_dimension():
    assert r.optimHess(START, banana).tolist() == [
        [1330.0008000003345, 480.00000000047646],
        [480.00000000047646, 200.00000000397478],
    ]
    assert r.optimize(lambda x, k: math.exp(x) - k * x, [3, 0], 2).minimum == 0.69316574865623704
    fit = r.optim(math.nan, lambda p: math.exp(p[0]) - 2 * p[0], method="Brent", lower=0, upper=3)
    assert (fit.par.tolist(), fit.counts) == ([0.69314718151705534], (None, None))


def test_nlminb_without_a_gradient():
    fit, short = r.nlminb(START, banana), r.nlminb(START, banana, control={"iter_max": 5})
    assert short.evaluations == (9, 12)
    # R's own counts move by up to 4 when the start moves by a few rounding units.
    assert (fit.iterations, *fit.evaluations) == pytest.approx((35, 44, 74), abs=4)
    assert (fit.objective, short.objective) == pytest.approx((0, 2.7399409597020155), abs=1e-8)


def test_the_default_is_nelder_mead_even_with_a_gradient():
    def wavy(p):
        return math.sin(3 * p[0]) + math.cos(3 * p[1]) + p @ p / 10

    assert r.optim([2, 2], wavy, pytest.fail).value == pytest.approx(-0.793198, abs=5e-7)


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_names_reach_the_function_and_the_results(kind):
    start = kind({"b": -1.2, "a": 1})

    def by_name(p):
        return banana([p["b"], p["a"]])

    for optimiser in (r.optim, bfgs, r.nlminb):
        found = optimiser(START, banana).par
        assert optimiser(start, by_name).par.to_dict() == {"b": found[0], "a": found[1]}
    assert r.optim(start, by_name, hessian=True).hessian.columns.tolist() == ["b", "a"]
    assert r.optimHess(start, by_name).loc["a", "a"] == pytest.approx(200)


def test_a_matrix_goes_in_by_column_and_comes_back_whole():
    fit = bfgs(np.zeros((2, 2)), lambda x: ((x - [1, 2, 3, 4]) ** 2).sum())
    np.testing.assert_allclose(fit.par, [[1, 3], [2, 4]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.optim([1], square), "unreliable with one parameter"),
        (lambda: r.optim(START, banana, control={"maxiter": 1}), "unknown control 'maxiter'"),
        (lambda: r.nlminb(START, banana, control={"step": 2}), "unknown control 'step'"),
        (lambda: r.optim(START, banana, None, "L", {"reltol": 1}), "ignores reltol"),
        (lambda: r.optimize(lambda x: math.nan if x > 2 else x, [0, 4]), "replaced"),
    ],
)
def test_rs_warnings(call, message):
    with pytest.warns(Warning, match=message):
        call()


def test_bounds_turn_any_method_into_lbfgsb():
    with pytest.warns(UserWarning, match="L-BFGS-B is used"):
        assert r.optim(START, banana, banana_gradient, **BOX).counts == (12, 12)


@pytest.mark.parametrize("method", ["Nelder-Mead", "BFGS", "CG", "L-BFGS-B", "SANN", "nlminb"])
def test_a_caveat_warns_once_and_only_of_a_point_that_is_taken(recwarn, method):
    def doubtful(x, where):
        if where(value := banana(x)):
            caveat("beware")
        return value

    optimiser = r.nlminb if method == "nlminb" else partial(r.optim, method=method)
    optimiser(START, doubtful, where=lambda value: value > 25)
    assert not recwarn
    warnings.simplefilter("always")
    optimiser(START, doubtful, where=lambda value: value < 20)
    assert [str(warning.message) for warning in recwarn] == ["beware"]


def test_a_negative_fnscale_maximises():
    fit = bfgs([0], lambda x, top: 5 - (x - top) ** 2, control={"fnscale": -1}, top=2)
    assert (fit.par[0], fit.value) == pytest.approx((2, 5))


def test_functions_may_scribble_on_their_arrays():
    start, f, g = PROBLEMS["Rosenbrock"]
    reused = np.empty(2)

    def careless(x):
        reused[:], x[:] = g(x), 0
        return reused

    for optimiser in (bfgs, partial(r.optim, method="L"), r.nlminb):
        assert optimiser(start, f, careless).par.tolist() == optimiser(start, f, g).par.tolist()


@pytest.mark.parametrize(
    ("optimiser", "limit"),
    [(bfgs, "maxit"), (partial(r.optim, method="L", lower=-1), "maxit"), (r.nlminb, "iter.max")],
)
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
        (lambda: bfgs([1], square, lambda x: [math.nan]), "gradient has a missing value"),
        (lambda: bfgs([1], lambda x: math.inf), "at the starting point"),
        (lambda: bfgs([1], lambda x: 0 if x == 1 else math.nan, abs), "every point tried"),
        (lambda: bfgs([1], square, lambda x: [1, 2]), "2 values for 1"),
        (lambda: r.optim([1, 2], lambda x: x), "one number"),
        (lambda: bfgs([1, 2], square, control={"ndeps": 1}), "must hold 2"),
        (lambda: r.nlminb([1], lambda x: math.inf, abs), "at the start"),
        (lambda: r.nlminb([math.nan], square, abs), "start has a missing value"),
        (lambda: r.nlminb([1], square, abs, {"rel.tol": 1}), "rel.tol"),
        (lambda: r.optim(START, banana, method="B"), "must be one of"),
        (lambda: r.optim(START, banana, method="bfgs"), "must be one of"),
        (lambda: r.optim(START, banana, control={"parscale": 2}), "must hold 2"),
        (lambda: r.optim(START, banana, control={"maxit": math.inf}), "one finite number"),
        (lambda: r.optim({"a": [1, 2]}, banana), "one number"),
        (lambda: r.optim(START, banana, method="L", lower=1, upper=0), "lower exceeds upper"),
        (lambda: r.optim(START, banana, method="L", lower=1, upper=1), "needs gr"),
        (lambda: r.optim([1], lambda x: math.nan, method="L"), "needs finite values"),
        (lambda: r.optim(START, banana, method="Brent", lower=0, upper=1), "one parameter"),
        (lambda: r.optim(1, square, method="Brent"), "must be finite"),
    ],
)
def test_bad_input_is_an_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.nlminb([1], square, abs, abs),
        lambda: r.nlminb([1], square, abs, upper=[3]),
        lambda: r.nlminb([1], square, abs, hessian=abs),
    ],
)
def test_what_is_not_implemented_says_what_to_use(call):
    with pytest.raises(NotImplementedError, match=r"not implement.*; (use|pass)"):
        call()


@pytest.mark.parametrize("optimiser", [r.optim, r.nlminb])
def test_data_given_by_position_as_in_r_is_an_error(optimiser):
    for arguments in ([np.ones(3)], [None, np.ones(3)]):
        with pytest.raises(TypeError, match="by name"):
            optimiser(START, banana, *arguments)
