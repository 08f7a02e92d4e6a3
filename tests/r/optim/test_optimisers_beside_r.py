"""R calls the same Python functions, so any difference lies in the optimisers."""

import numpy as np
import pytest

from rnnport import r
from tests.r.optim.standard_problems import (
    PROBLEMS,
    rosenbrock,
    rosenbrock_gradient,
    seeded_problem,
)

pytestmark = pytest.mark.filterwarnings("ignore:the objective gave NaN", "ignore:Nelder-Mead is")


@pytest.fixture(scope="module")
def in_r(R):
    from rpy2 import rinterface, robjects

    def wrap(function):
        if function is None:
            return robjects.NULL
        return rinterface.rternalize(
            lambda x: robjects.FloatVector(np.atleast_1d(function(np.array(x))))
        )

    call = R("""function(name, ...) {
        trace <- capture.output(fit <- suppressWarnings(get(name)(...)))
        c(fit, list(trace = trace))
    }""")

    def plain(value):
        return value if isinstance(value, str | bool) else robjects.FloatVector(np.ravel(value))

    def run(name, start, f, g, control, **more):
        control = R["list"](**{k: plain(v) for k, v in control.items()})
        more = {k: plain(v) for k, v in more.items()}
        fit = call(name, plain(start), wrap(f), wrap(g), control=control, **more)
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
def test_bfgs_is_equal_to_the_last_bit(in_r, name, numeric, control):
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


def seeded_call(seed, method):
    """A problem, and some of the method's controls."""
    rng = np.random.default_rng(seed)
    start, f, g = seeded_problem(rng)
    n, uniform = len(start), rng.uniform
    controls = {
        "parscale": uniform(0.3, 3, n),
        "fnscale": uniform(0.3, 30),
        "ndeps": uniform(1e-5, 1e-3, n),
        "maxit": rng.integers(1, 40),
        "REPORT": rng.integers(1, 4),
        "type": rng.integers(1, 4),
        "lmm": rng.integers(1, 9),
        "alpha": uniform(0.8, 1.3),
        "beta": uniform(0.3, 0.7),
        "gamma": uniform(1.5, 2.5),
        "temp": uniform(1, 20),
        "tmax": rng.integers(1, 12),
    }
    if method != "L-BFGS-B":
        controls |= {"reltol": 10.0 ** -rng.integers(2, 16), "abstol": 1}
    control = {"maxit": 150} if method == "SANN" else {}
    control |= {name: value for name, value in controls.items() if rng.random() < 0.4}
    return rng, start, f, g if rng.random() < 0.6 and method != "SANN" else None, control


@pytest.mark.parametrize("method", ["Nelder-Mead", "BFGS", "CG", "SANN"])
def test_every_point_the_hessian_and_the_trace_are_equal(R, in_r, capsys, method):
    for seed in range(40):
        _, start, f, g, control = seeded_call(seed, method)
        control["trace"], ours, theirs = 1, [], []
        r.set_seed(seed)
        R["set.seed"](seed)
        fit = r.optim(start, recording(f, ours), g, method, control, hessian=True)
        trace = capsys.readouterr().out.splitlines()
        expected = in_r(
            "optim", start, recording(f, theirs), g, control, method=method, hessian=True
        )
        np.testing.assert_array_equal(ours, theirs, f"seed {seed}")
        for name in ("par", "value", "convergence", "hessian"):
            np.testing.assert_array_equal(getattr(fit, name), expected[name], f"seed {seed}")
        assert fit.counts.function == expected["counts"][0]
        assert trace == expected["trace"].tolist()
        assert r.runif(1)[0] == R["runif"](1)[0]


def agree(a, b):
    return a["counts"].tolist() == list(b["counts"]) and abs(a["par"] - b["par"]).max() < 1e-6


@pytest.mark.parametrize("width", [np.inf, 0.3, 2])
def test_lbfgsb_follows_r_as_r_follows_itself(in_r, width):
    """R's own run changes when its start moves by one rounding unit."""
    missed = self_missed = 0
    for seed in range(60):
        rng, start, f, g, control = seeded_call(seed, "L-BFGS-B")
        if np.isnan(f(-start)):  # L-BFGS-B refuses a function with gaps
            continue
        spans = width * rng.uniform(0.1, 1, (2, len(start)))
        spans[rng.random(spans.shape) < 0.15] = np.inf
        more = {"method": "L-BFGS-B", "lower": start - spans[0], "upper": start + spans[1]}
        ours, theirs = [], []
        fit = r.optim(start, recording(f, ours), g, control=control, **more)
        expected = in_r("optim", start, recording(f, theirs), g, control, **more)
        early = min(len(ours), len(theirs), 10)
        np.testing.assert_allclose(ours[:early], theirs[:early], 1e-8, 1e-8, err_msg=f"seed {seed}")
        missed += not (agree(expected, vars(fit)) and fit.message == expected["message"])
        moved = in_r("optim", np.nextafter(start, np.inf), f, g, control, **more)
        self_missed += not agree(expected, moved)
    # Either count varies by about 2 from one set of seeds to another.
    assert missed <= self_missed + 3


@pytest.mark.parametrize(
    "control", [{"REPORT": 5}, {"maxit": 20}, {"pgtol": 1e-2}, {"factr": 1e12}]
)
def test_lbfgsbs_trace_and_its_stops(in_r, capsys, control):
    problem, control = PROBLEMS["Rosenbrock"], control | {"trace": 1}
    fit = r.optim(*problem, "L", control)
    expected = in_r("optim", *problem, control, method="L")
    assert capsys.readouterr().out.splitlines() == expected["trace"].tolist()
    assert (fit.convergence, fit.message) == (expected["convergence"], expected["message"])


@pytest.mark.filterwarnings("ignore:the value")
@pytest.mark.parametrize("maximum", [False, True])
def test_optimize_asks_for_the_same_points(R, in_r, recent_r, maximum):
    R("optimize_like_optim <- function(ends, f, g, control, ...) optimize(f, ends, ...)")
    for seed in range(60):
        rng = np.random.default_rng(seed)
        a, b = rng.normal(size=2)
        # R 4.2 takes either infinity for the worst value.
        gap = [np.nan, np.inf, -np.inf, 0.0][seed % 4] if recent_r else [np.nan, 0.0][seed % 2]

        def f(x, a=a, b=b, gap=gap):
            return np.where(x > 2, gap, np.sin(a * x) + b * x * x / 10)

        ends, ours, theirs = rng.normal(size=2) * 3, [], []
        more = {"maximum": maximum} | ({"tol": 1e-9} if seed % 3 else {})
        fit = r.optimize(recording(f, ours), ends, **more)
        expected = in_r("optimize_like_optim", ends, recording(f, theirs), None, {}, **more)
        np.testing.assert_array_equal(ours, np.ravel(theirs), f"seed {seed}")
        for name, value in vars(fit).items():
            np.testing.assert_array_equal(value, expected[name])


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
    {"maxit": 4},
    {"eval": 6, "scale.init": 3},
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


def test_nlminb_without_a_gradient(in_r):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        start, f, _ = seeded_problem(rng)
        control = {"iter.max": 4} | ({} if seed % 3 else {"diff.g": 1e-8})
        scale = 1 if seed % 2 else rng.uniform(0.5, 2, len(start))
        fit = r.nlminb(start, f, control=control, scale=scale)
        expected = in_r("nlminb", start, f, None, control, scale=scale)
        assert list(fit.evaluations) == expected["evaluations"].tolist(), seed
        # Differences magnify the rounding in f by 1e8.
        np.testing.assert_allclose(fit.par, expected["par"], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "control", [{"trace": 1, "iter.max": 3}, {"trace": 10}, {"trace": 3, "eval.max": 5}]
)
def test_nlminbs_trace(in_r, capsys, control):
    r.nlminb(*PROBLEMS["Rosenbrock"], control)
    expected = in_r("nlminb", *PROBLEMS["Rosenbrock"], control)["trace"]
    assert capsys.readouterr().out.splitlines() == expected.tolist()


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
