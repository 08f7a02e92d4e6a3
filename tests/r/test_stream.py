"""Values that R gives after set.seed(1)."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport import r
from rnnport.r.random.sampling import Source, _from_pool


def test_uniform_and_normal():
    r.set_seed(1, "Rejection")
    assert r.runif(3).tolist() == [0.26550866314209998, 0.37212389963679016, 0.57285336335189641]
    r.set_seed(1.9)
    assert r.rnorm(3).tolist() == [-0.62645381074233242, 0.18364332422208224, -0.83562861241004716]


@pytest.mark.parametrize(
    ("kind", "args", "start"),
    [
        ("Rejection", (10,), [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]),
        ("Rounding", (10,), [3, 4, 5, 7, 2, 8, 9, 6, 10, 1]),
        ("Rejection", (683, 546.4), [679, 129, 509, 471, 299, 270]),
        ("Rejection", (range(683), 546.4), [678, 128, 508]),
        ("Rejection", (10, 5, True), [9, 4, 7, 1, 2]),
        ("Rejection", (2e7, 3), [10938497, 17633234, 12201267]),
        ("Rejection", (5, None, False, [1] * 5), [3, 4, 5, 1, 2]),
        ("Rejection", (4, 8, True, [1, 2, 2, 5]), [4, 4, 3, 1, 4, 2, 1, 3]),
        ("Rejection", (201, 5, True, range(101, 302)), [68, 129, 43, 187, 85]),
        ("Rounding", (201, 5, True, range(101, 302)), [54, 75, 116, 183, 41]),
        ("Rejection", (0, 1), [0]),
        ("Rejection", (list("abcdefghij"), 2), ["i", "d"]),
        ("Rejection", (pd.Series(range(10), range(10, 0, -1)), 2), [8, 3]),
    ],
)
def test_sample(kind, args, start):
    assert r.Stream(1, kind).sample(*args).tolist()[: len(start)] == start


@given(st.integers(0, 999), st.integers(1, 60), st.floats(0.01, 1))
def test_the_pool_is_emptied_as_a_loop_would(seed, n, share):
    size, pool, expected = max(1, int(n * share)), list(range(n)), []
    for slot in Source(r.Stream(seed).runif, False).shrinking_indices(n, size):
        expected.append(pool[slot])
        pool[slot] = pool[-1]
        pool.pop()
    assert _from_pool(Source(r.Stream(seed).runif, False), n, size).tolist() == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.sample(3, 4), "replace=True"),
        (lambda: r.sample(2.5), "whole number"),
        (lambda: r.sample(3, 2, prob=[1, 0, 0]), "1 positive"),
        (lambda: r.sample(3, prob=[1, 2]), "each of 3"),
        (lambda: r.sample(2, prob=[1, np.nan]), "finite"),
        (lambda: r.runif(-1), "at least 0"),
        (lambda: r.runif(1, 2, 1), "exceed"),
        (lambda: r.rnorm(1, sd=-1), "negative"),
        (lambda: r.Stream(2**31), "seed"),
        (lambda: r.Stream(1, "Round"), "sample_kind"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
