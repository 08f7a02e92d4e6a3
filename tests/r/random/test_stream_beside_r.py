import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport import r

seeds = st.integers(-(2**31) + 1, 2**31 - 1)
kinds = st.sampled_from(["Rejection", "Rounding"])


@pytest.fixture(scope="module")
def same(R):
    def check(seed, kind, code, draw):
        """The draws are equal, and both streams stand at the same place afterwards."""
        stream = r.Stream(seed, kind)
        theirs = R(f"""suppressWarnings(set.seed({seed}, sample.kind = "{kind}"))
            drawn <- c({code}, runif(1)); RNGkind(sample.kind = "Rejection"); drawn""")
        np.testing.assert_array_equal([*draw(stream), *stream.runif(1)], np.array(theirs))

    return check


@given(seed=seeds, n=st.integers(0, 1500))
def test_uniform_and_normal(same, seed, n):
    same(seed, "Rejection", f"runif({n}, -2, 3.5)", lambda s: s.runif(n, -2, 3.5))
    same(seed, "Rejection", f"rnorm({n}, 1, 3)", lambda s: s.rnorm(n, 1, 3))


def test_recycling_and_zero_width(same):
    same(1, "Rejection", "runif(7, c(0, 1, 2), 2)", lambda s: s.runif(7, [0, 1, 2], 2))
    same(1, "Rejection", "rnorm(7, 1:2, c(1, 0, 2))", lambda s: s.rnorm(7, [1, 2], [1, 0, 2]))


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    ("n", "size"),
    [
        (1, 1),
        (2, 2),
        (683, 546.4),
        (1024, 1024),
        (32769, 40),
        (70000, 70000),
        (2e7, 9e3),
        (5e9, 50),
    ],
)
def test_equal_probabilities(same, kind, replace, n, size):
    code = f"sample({n}, {size}, {str(replace).upper()})"
    same(5, kind, code, lambda s: s.sample(n, size, replace))


@given(
    seed=seeds, kind=kinds, n=st.integers(2, 500), replace=st.booleans(), top=st.integers(1, 999)
)
def test_weights_with_ties(same, seed, kind, n, replace, top):
    prob = np.random.default_rng(abs(seed)).integers(1, top + 1, n)
    code = f"sample({n}, {n}, {str(replace).upper()}, c({', '.join(map(str, prob))}))"
    same(seed, kind, code, lambda s: s.sample(n, n, replace, prob))


def test_alias_method_with_two_uniforms_an_attempt(same):
    prob = np.arange(1, 40001)
    same(3, "Rejection", "sample(4e4, 99, TRUE, 1:4e4)", lambda s: s.sample(40000, 99, True, prob))
