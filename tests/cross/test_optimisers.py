"""R calls the same Python functions, so any difference lies in the optimisers."""

import numpy as np
import pytest

from rnnport import r
from tests.standard_problems import PROBLEMS, rosenbrock, rosenbrock_gradient

pytestmark = pytest.mark.filterwarnings("ignore:the objective gave NaN")


@pytest.fixture(scope="module")
def in_r(R):
    from rpy2 import rinterface, robjects

    def wrap(function):
        if function is None:
            return robjects.NULL
        return rinterface.rternalize(
            lambda x: robjects.FloatVector(np.atleast_1d(function(np.array(x))))
        )

    def run(name, start, f, g, control, **more):
        control = R["list"](
            **{k: robjects.FloatVector(np.atleast_1d(v)) for k, v in control.items()}
        )
        quiet = R(f"function(...) suppressWarnings({name}(...))")
        fit = quiet(robjects.FloatVector(start), wrap(f), wrap(g), control=control, **more)
        return {
            k: np.array(v) for k, v in zip(fit.names, fit, strict=True) if v is not robjects.NULL
        }

    return run


def recording(function, points):
    def recorded(x):
        points.append(x.copy())
        return function(x)

    return recorded


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(
    "control",
    [{}, {"maxit": 0}, {"maxit": 1}, {"maxit": 500, "reltol": 1e-14}, {"abstol": 1}, "scaled"],
    ids=str,
)
def test_optim_is_equal_to_the_last_bit(in_r, name, numeric, control):
    start, f, g = PROBLEMS[name]
    if control == "scaled":
        steps = np.arange(1, len(start) + 1)
        control = {"fnscale": 3, "parscale": steps / 3, "ndeps": steps * 1e-5}
    g = None if numeric else g
    ours, theirs = (
        r.optim(start, f, g, "BFGS", control=control),
        in_r("optim", start, f, g, control, method="BFGS"),
    )
    np.testing.assert_array_equal(ours.par, theirs["par"])
    assert (ours.value, ours.convergence) == (theirs["value"], theirs["convergence"])
    assert list(ours.counts) == theirs["counts"].tolist()


NLMINB_CONTROLS = [
    {"iter.max": 12},
    {"eval.max": 7},
    {"iter.max": 0},
    {"rel.tol": 1e-2},
    {"abs.tol": 6},
    {"x.tol": 1e-2},
    {"step.min": 1e-3, "iter.max": 10},
    {"step.min": 100, "iter.max": 10},
    {"sing.tol": 1e-2},
    {"sing.tol": 1e-2, "step.max": 1e-3},
    {"xf.tol": 0.1},
]


@pytest.mark.parametrize("name", [name for name in PROBLEMS if name != "Brown"])
@pytest.mark.parametrize("control", NLMINB_CONTROLS, ids=str)
def test_nlminb_asks_for_the_same_points(in_r, name, control):
    start, f, g = PROBLEMS[name]
    control = {"iter.max": 20} | control
    ours, theirs = [], []
    fit = r.nlminb(start, recording(f, ours), g, control)
    expected = in_r("nlminb", start, recording(f, theirs), g, control)
    assert (fit.message, fit.iterations) == (expected["message"], expected["iterations"])
    assert list(fit.evaluations) == expected["evaluations"].tolist()
    # R's last call is not counted. Rounding grows to at most 2e-10 over these twenty steps.
    np.testing.assert_allclose(ours, theirs[:-1], rtol=0, atol=1e-8)


@pytest.mark.parametrize("scale", [1, 0.3])
def test_the_storage_for_many_parameters(in_r, scale):
    start, problem = np.tile([-1.2, 1], 40), (rosenbrock, rosenbrock_gradient)
    ours = r.optim(start, *problem, "BFGS", control={"maxit": 15, "fnscale": scale})
    theirs = in_r("optim", start, *problem, {"maxit": 15, "fnscale": scale}, method="BFGS")
    assert list(ours.counts) == theirs["counts"].tolist()
    np.testing.assert_allclose(ours.par, theirs["par"], rtol=0, atol=1e-8)
    ours = r.nlminb(start, *problem, {"iter.max": 15}, scale=scale)
    theirs = in_r("nlminb", start, *problem, {"iter.max": 15}, scale=scale)
    assert list(ours.evaluations) == theirs["evaluations"].tolist()
    np.testing.assert_allclose(ours.par, theirs["par"], rtol=0, atol=1e-8)
