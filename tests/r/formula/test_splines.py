import numpy as np
import pytest

from rnnport import r
from rnnport.r.formula import splines
from tests.r.calls import generators, literal, pick

X = np.array([-40, -1.5, 0, 0.1, 1 / 3, 2, 2.7, 6.1, 9.3, 9.4, 25, np.nan])
INSIDE = slice(2, 9)
KNOTS = [[], [2], [6.1, 0.7, 2], [2, 2, 5]]


def in_r(R, function, knots, options):
    x = ", ".join(map(repr, X.tolist())).replace("nan", "NA")
    arguments = f"knots = as.numeric(c({str(knots)[1:-1]})), Boundary.knots = c(0, 9.3), {options}"
    return np.array(R(f"suppressWarnings(splines::{function}(c({x}), {arguments}))"))


def assert_close(ours, theirs):
    """Within a few roundings of the row's largest value, since far rows are sums that cancel."""
    size = np.abs(np.nan_to_num(theirs)).max(axis=1, keepdims=True, initial=1)
    theirs = np.where(np.isnan(theirs), np.nan, theirs)  # arithmetic on R's NA warns
    np.testing.assert_allclose(ours / size, theirs / size, rtol=0, atol=2e-14)


@pytest.mark.parametrize("knots", KNOTS)
@pytest.mark.parametrize(("degree", "intercept"), [(1, False), (2, True), (3, False), (5, False)])
def test_bs(R, knots, degree, intercept):
    ours = splines.bs(X, knots, [0, 9.3], degree, intercept)
    theirs = in_r(R, "bs", knots, f"degree = {degree}, intercept = {int(intercept)}")
    np.testing.assert_array_equal(ours[INSIDE], theirs[INSIDE])
    assert_close(ours, theirs)


@pytest.mark.parametrize("knots", KNOTS)
@pytest.mark.parametrize("intercept", [False, True])
def test_ns(R, knots, intercept):
    theirs = in_r(R, "ns", knots, f"intercept = {int(intercept)}")
    assert_close(splines.ns(X, knots, [0, 9.3], intercept), theirs)


@pytest.mark.parametrize("basis", [splines.bs, splines.ns])
def test_knots_must_lie_inside_a_real_boundary(basis):
    with pytest.raises(ValueError, match="strictly between 0 and 2"):
        basis(X, [2], [0, 2])
    with pytest.raises(ValueError, match="two different, finite"):
        basis(X, [], [0, np.inf])


def _has_knot_on_boundary(R, term, x):
    basis = f"attributes(suppressWarnings(local({{x <- {literal(x)}; {term}}})))"
    return R(f"with({basis}, any(knots %in% Boundary.knots))")[0]


def test_knots_are_learned_from_tied_values_as_in_r(R):
    n_equal = 0
    for rng in generators(100):
        x = rng.choice(rng.normal(size=rng.integers(2, 7)), 12).tolist()
        term = f"splines::{pick(rng, 'ns', 'bs')}(x, {rng.integers(1, 9)})"
        theirs = R(f"(try(suppressWarnings(model.matrix(~ {term}, list(x = {literal(x)}))), TRUE))")
        # If all knots fall on the boundary, R's bs goes on with them there.
        if R["inherits"](theirs, "try-error")[0] or _has_knot_on_boundary(R, term, x):
            with pytest.raises(ValueError, match="knots"):
                r.model_matrix(f"~ {term}", {"x": x})
        else:
            assert_close(r.model_matrix(f"~ {term}", {"x": x}).to_numpy(), np.array(theirs))
            n_equal += 1
    assert n_equal > 80
