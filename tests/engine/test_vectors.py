"""NumPy's functions on SIMD vectors, as a new activation might use them."""

import numpy as np
import pytest
from numba import njit
from scipy.special import erf

from rnnport.engine.vectors import kernel


def in_place(x):
    y = x + 1
    y *= 1 - x**2
    return y


FUNCTIONS = [
    *(np.exp, np.expm1, np.tanh, np.log, np.log1p, np.sqrt, np.arctan, np.sign),
    lambda x: np.where((x > 0) & ~(x > 2), x, 0.5 * np.expm1(np.minimum(x, 0))),
    lambda x: np.logaddexp(0, x),
    lambda x: np.clip(x, -1, 1) + (x >= 0) * 2.0,
    lambda x: x.clip(0, None) + np.clip(x, max=0) + (x > 1).astype(x.dtype),
    lambda x: abs(x) ** 0.3,
    in_place,
]


@kernel
def all_functions(code, out, x):
    for j in code.loop(0, x.shape[1], code.lanes):
        for i, function in enumerate(FUNCTIONS):
            out[i, j] = function(x[0, j])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_are_numpys(dtype):
    sizes = np.geomspace(1e-12, 80, 1021)
    x = np.array([[*sizes, *-sizes, 0, 1e4, -1e4, np.inf, -np.inf, np.nan]], dtype)
    found = np.empty((len(FUNCTIONS), x.size), dtype)
    njit(lambda out, x: all_functions(out, x))(found, x)
    with np.errstate(all="ignore"):
        for function, row in zip(FUNCTIONS[:-1], found, strict=False):
            # Measured: at most 3 rounding units.
            np.testing.assert_allclose(row, function(x[0]), rtol=4 * np.finfo(dtype).eps)
        np.testing.assert_allclose(found[-1], in_place(x[0]), rtol=1e-5)  # a fused 1 - x * x


def test_a_function_that_numba_lacks_is_named():
    @kernel
    def with_scipy(code, out):
        out[0, 0] = erf(out[0, 0])

    with pytest.raises(TypeError, match="uses erf"):
        njit(lambda out: with_scipy(out))(np.zeros((1, 16)))
