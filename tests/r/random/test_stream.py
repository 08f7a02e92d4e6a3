"""Values that R gives after set.seed(1)."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnnport import r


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


def test_exponential_and_binomial():
    assert r.Stream(1).rexp(3).tolist() == [
        0.75518183312834519,
        1.181642779107106,
        0.14570672670379281,
    ]
    assert r.Stream(1).rbinom(10, 1, 0.8).tolist() == [1, 1, 1, 0, 1, 0, 0, 1, 1, 1]
    assert r.Stream(1).rbinom(5, 20, 0.3).tolist() == [5, 5, 6, 9, 4]
    assert r.Stream(1).rbinom(5, 1000, 0.6).tolist() == [600, 602, 619, 635, 573]


def test_a_shuffled_column_stays_shuffled():
    iris = r.data("iris")
    shuffled = iris.assign(Species=r.Stream(1).sample(iris["Species"]))
    assert round(100 * (shuffled["Species"] == iris["Species"]).mean()) == 37


@pytest.mark.parametrize("five", [[5], np.array([5.0]), pd.Series([5]), pd.array([5]), range(5, 6)])
def test_a_vector_of_one_number_is_that_number(five):
    drawn = r.Stream([1]).sample(five, np.array([10]), np.array([True]))
    assert drawn.tolist() == [1, 4, 1, 2, 5, 3, 2, 3, 3, 1]


@pytest.mark.parametrize("x", [None, {1, 2}, {1: 2}.keys(), iter([1]), pd.DataFrame({"a": [1]})])
def test_what_is_no_vector_is_not_sampled(x):
    with pytest.raises(TypeError, match="a number or a vector"):
        r.sample(x)


def test_copies_go_on_from_the_same_place():
    stream = r.Stream(1, "Rounding")
    stream.runif(700)
    copies = [stream.copy(), pickle.loads(pickle.dumps(stream)), r.Stream(), r.Stream()]
    copies[-2].assign(stream)
    copies[-1].state = stream.state
    expected = stream.sample(50).tolist()
    assert [other.sample(50).tolist() for other in copies] == [expected] * 4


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
        (lambda: r.Stream(1, "R"), "sample_kind"),
        (lambda: r.sample(3, 2, [0.2, 0.3, 0.5]), "replace must be"),
        (lambda: r.rexp(1, 0), "above 0"),
        (lambda: r.rbinom(1, 2.5, 0.5), "whole numbers"),
        (lambda: r.rbinom(1, 2, 1.5), "from 0 to 1"),
        (lambda: setattr(r.Stream(), "state", [10407, 1, 2, 3, 4, 5, 6]), "kind 10407"),
        (lambda: setattr(r.Stream(), "state", [10403, 624]), "626 integers"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("draw", "parameters"),
    [
        ("runif", [(-2, 3.5), (1, 1), (0, 1e-3)]),
        ("rnorm", [(1, 3), (2, 0), (0, 1)]),
        ("rexp", [(2,), (np.inf,), (0.1,)]),
        ("rbinom", [(20, 0.3), (0, 0.5), (7, 0.9), (5, 1)]),
        ("rbinom", [(1000, 0.6), (3, 0.5)]),
    ],
)
def test_drawing_in_bulk_is_drawing_one_by_one(draw, parameters):
    for rows in (parameters[:1], parameters):
        bulk, single = r.Stream(1), r.Stream(1)
        drawn = getattr(bulk, draw)(3000, *np.transpose(rows))
        expected = [getattr(single, draw)(1, *rows[k % len(rows)]) for k in range(3000)]
        np.testing.assert_array_equal(drawn, np.concatenate(expected), strict=True)
        np.testing.assert_array_equal(bulk.state, single.state)


@pytest.mark.parametrize("n", [300, 70_000])
def test_sampling_in_bulk_is_sampling_one_by_one(n):
    single = r.Stream(1)
    pool, taken = list(range(1, n + 1)), []
    for _ in range(min(n, 5000)):
        at = single.sample(len(pool), 1).item() - 1
        taken.append(pool[at])
        pool[at] = pool[-1]
        pool.pop()
    assert r.Stream(1).sample(n, len(taken)).tolist() == taken


def test_a_polars_column_is_sampled_and_no_table_is():
    assert r.Stream(1).sample(pl.Series(list("abcdefghij")), 2).tolist() == ["i", "d"]
    with pytest.raises(TypeError, match=r"r\.rows"):
        r.sample(pl.DataFrame({"a": [1, 2]}))
