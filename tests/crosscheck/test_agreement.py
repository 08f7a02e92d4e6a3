"""What counts as agreement, and how a failure is explained. Python stands in for R's side."""

from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rnnport import r
from rnnport.crosscheck import assert_agrees

M = r.Stream(1).rnorm(12).reshape(3, 4)
V = M.ravel()
ONE = np.array([1.5])
FRAME = pd.DataFrame({"a.b": [1.5, np.nan], "f": r.factor(["x", "y"])}, index=[1, 2])
NOON = pd.to_datetime(["2020-02-29 12:00", None])
GROUPS = pd.Series([1, 2], ["4", "6"])
Fit = namedtuple("Fit", "cost n_hidden")


@dataclass
class Result:
    cost: float


def failure(in_r, in_python, **options):
    with pytest.raises(AssertionError) as caught:
        assert_agrees(lambda: in_r, lambda: in_python, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("in_r", "in_python"),
    [
        (V[:, None], V),
        (V[:, None], V[:, None]),
        (ONE[:, None], 1.5),
        (V, list(V * (1 + 1e-13))),
        (np.array([1, -2, 1e-17]), [1, -2, -2e-17]),
        (np.array([1, 2, 0.1 + 0.2 - 0.3]), [1, 2, 0]),
        (np.array([1.0, 2, 0]), [1, 2, 0.1 + 0.2 - 0.3]),
        (np.array([[1, 1e-5], [-1, 2]]), [[1, 1e-5 + 1e-16], [-1, 2]]),
        (FRAME, pl.DataFrame({"a_b": [1.5, None], "f": ["x", "y"]})),
        (FRAME, pa.table({"a_b": [1.5, None], "f": ["x", "y"]})),
        (FRAME, [{"a_b": 1.5, "f": "x"}, {"a_b": None, "f": "y"}]),
        (FRAME, {"f": ["x", "y"], "a_b": [1.5, None]}),
        (r.factor(["b", "a"]), pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"]))),
        (np.array([np.nan, np.inf, 1]), [None, np.inf, 1]),
        (pd.array([1, None], "Int64"), [1, np.nan]),
        (np.ma.masked_equal([[1, 0], [2, 3]], 0), [[1, None], [2, 3]]),
        (np.array([True]), True),
        (pd.array(["a", None], "string"), ["a", None]),
        (r.factor(["b", "a"]), ["b", "a"]),
        (pd.Series([1.0, 2.0], ["a.b", "c"]), {"c": 2, "a_b": 1}),
        (pd.Series([1.0, 2.0], ["a", "b"]), [1, 2]),
        ({"cost": ONE, "n.hidden": np.array([3])}, Fit(1.5, 3)),
        ({"cost": ONE, "n.hidden": np.array([3])}, (1.5, 3)),
        ({"cost": ONE}, Result(1.5)),
        ({"a": [M, {"b": None, "c": ONE}]}, {"a": (M.tolist(), {"c": 1.5, "b": None})}),
        (FRAME, FRAME.reset_index(drop=True).rename(columns={"a.b": "a_b"})),
        (pd.DataFrame(M, columns=list("abcd")), M),
        (sparse.csc_array(M), M),
        (np.array(["2020-02-29"], "M8[s]"), pd.Timestamp("2020-02-29").date()),
        (np.array([1 + 2j]), 1 + 2j),
        (pd.array([None], "boolean"), None),
        ({"cost": ONE}, SimpleNamespace(cost=1.5)),
        (NOON.tz_localize("UTC"), NOON),
        (NOON.tz_localize("Asia/Tokyo"), NOON - pd.Timedelta(hours=9)),
        (pd.to_timedelta(["1D", None]), [np.timedelta64(24, "h"), None]),
        (GROUPS, pd.Series([1, 2], [4, 6])),
        (GROUPS, pd.Series([1, 2], [3, 5])),  # rows, numbered from 0
        (GROUPS, pd.Series([1, 2])),
        ([ONE, ONE + 1], np.array([1.5, 2.5])),
    ],
)
def test_right_results_are_not_blamed(in_r, in_python):
    assert_agrees(lambda: in_r, lambda: in_python)


@pytest.mark.parametrize(
    ("in_r", "in_python", "words"),
    [
        (np.array([np.nan]), 1.5, "R has nan, and Python 1.5"),
        (ONE, np.nan, "R has 1.5, and Python nan"),
        (np.array([np.inf]), -np.inf, "R has inf, and Python -inf"),
        (np.array([np.inf, 1]), [np.inf, 2], "result[2]: R has 1.0, and Python 2"),
        (np.array([1e6, 1e-9]), [1e6, 2e-9], "result[2]"),
        (np.array([2**60]), 2**60 + 2**30, "a difference of 1.1e+09"),
        (np.ones(3), 1.0, "R has a vector of length 3, and Python a vector of length 1"),
        (V[None], V, "R has a 1 x 12 matrix"),
        (M, M.ravel("F"), "in another shape"),
        (None, None, "nothing was compared"),
        (np.array([]), [], "nothing was compared"),
        ({"a": []}, {"a": []}, "nothing was compared"),
        (ONE, None, "and Python None"),
        (None, np.nan, "R has NULL"),
        (np.array([np.nan, np.nan]), None, "and Python None"),
        (NOON.tz_localize("Asia/Tokyo"), NOON, "R has 2020-02-29 03:00:00"),
        (GROUPS, pd.Series([1, 2], [6, 4]), "R has '4', and Python '6'"),
        (GROUPS, pd.DataFrame({"n": [1, 2]}, ["6", "4"]), "R has '4', and Python '6'"),
        (ONE, object(), "and Python object"),
        (ONE, (x for x in ONE), "and Python generator"),
        (np.array([1]), "1", "A factor's levels are text"),
        ({"a": ONE, "b": ONE}, {"a": 1.5}, "R has the names a, b; Python has a"),
        ({"a": ONE}, {"a": 1.5, "b": 2}, "R has the names a; Python has a, b"),
        ([ONE, ONE], [1.5], "R has 2 items, and Python 1"),
        ({"a": [ONE, M]}, {"a": [1.5, M + (M[1, 2] == M)]}, "result$a[[2]][2, 3]: R has"),
        (pd.Series([1, 1], ["a", "b"]), pd.Series([1, 1], ["a", "c"]), "names(result)[2]"),
        (r.factor(["a", "B"]), pd.Categorical(["a", "B"]), "levels(result)"),
        (FRAME, FRAME.assign(f=["x", "z"]), "result$f[2]: R has 'y', and Python 'z'"),
        (pd.DataFrame(M, columns=[*"abcd"]), pl.DataFrame(M, [*"abdc"]), "colnames(result)[3]"),
        (FRAME, FRAME.iloc[:, ::-1], "names(result)[1]"),
        (FRAME.set_axis(["u", "v"]), FRAME.set_axis(["v", "u"]), "R has 'u', and Python 'v'"),
    ],
)
def test_wrong_results_never_pass(in_r, in_python, words):
    assert words in failure(in_r, in_python)


@pytest.mark.parametrize("shape", [(3, 4), (5, 5), (40, 3), (30, 200)])
def test_causes_at_any_size(shape):
    a, b = r.Stream(2).rnorm(2 * shape[0] * shape[1]).reshape(2, *shape)
    layers = np.r_[a.ravel("F"), b[1:].ravel("F")]
    assert "row-major" in failure(layers, np.r_[a.ravel(), b[1:].ravel()])
    for axis in (0, 1):
        assert "another order: positions are off by one" in failure(a, np.roll(a, 1, axis))
    assert "another order." in failure(list(layers[:, None]), layers[::-1])


@pytest.mark.parametrize("n", [3, 1000, 10**6])
def test_n_against_n_less_1_is_not_taken_for_single_precision(n):
    x = r.Stream(1).rnorm(n)
    assert f"is {n - 1}/{n}" in failure(x.var(ddof=1), x.var())
    assert f"root of {n - 1}/{n}" in failure(x.std(ddof=1), x.std())


@given(st.integers(0, 2**31 - 1), st.integers(1, 6), st.integers(1, 6))
def test_unrelated_numbers_get_no_cause(seed, rows, columns):
    in_r, in_python = r.Stream(seed).rnorm(2 * rows * columns).reshape(2, rows, columns)
    assert "cause" not in failure(in_r, in_python)


def test_tolerances():
    assert_agrees(lambda: V, lambda: V * 1.0001, rtol=1e-3)
    assert_agrees(lambda: V, lambda: V + 1e-4, atol=1e-3)
    assert "result[3]" in failure(np.array([1, 1, 1e-4]), [1, 1, 0], rtol=1e-3)
    assert "rounding" in failure(V, np.nextafter(V, 9), rtol=0)
    for bad in ({"rtol": np.nan}, {"atol": np.inf}, {"rtol": -1}):
        with pytest.raises(ValueError, match="rtol must be"):
            assert_agrees(lambda: V, lambda: -V, **bad)
    with pytest.raises(TypeError, match="args must be a tuple"):
        assert_agrees(np.sum, np.sum, V)


@given(st.integers(0, 2**31 - 1), st.sampled_from([(5000, 1), (100, 50), (3, 500)]))
def test_sums_in_another_order_agree(seed, shape):
    rows, columns = shape
    stream = r.Stream(seed)
    a = stream.rnorm(rows * 30).reshape(rows, 30)
    b = stream.rnorm(30 * columns).reshape(30, columns)
    assert_agrees(lambda: a @ b / 7, lambda: a[:, ::-1] / 7 @ b[::-1])


STAMPED = {"cost": ONE, "run.time": NOON, "fit": {"cost": ONE, "run.time": ONE}}


@pytest.mark.parametrize(
    ("in_r", "in_python", "ignore"),
    [
        (STAMPED, {"cost": 1.5, "fit": {"cost": 1.5}}, "run.time"),
        (STAMPED, {"cost": 1.5, "run_time": 0, "fit": Result(1.5)}, ["run_time", "absent"]),
        (STAMPED, (1.5, "now", (1.5,)), {"run.time"}),
        (STAMPED, {"cost": 1.5, "run_time": NOON, "fit": Result(1.5)}, "fit$run.time"),
        ([STAMPED], [{"cost": 1.5, "own": 1}], ["run.time", "fit", "own"]),
        (FRAME, FRAME[["f"]], "a.b"),
        (pd.DataFrame(M, columns=[*"abcd"]), M[:, :3], "d"),
        (pd.DataFrame(M, columns=[*"abcd"]), M * [1, 1, 1, 2], "d"),
        (pd.Series([1.0, 2.0], ["cost", "elapsed"]), [1, 9], "elapsed"),
    ],
)
def test_ignored_parts_are_left_out(in_r, in_python, ignore):
    assert_agrees(lambda: in_r, lambda: in_python, ignore=ignore)
    failure(in_r, in_python)


def test_ignore_leaves_out_nothing_else():
    ours = {"cost": 1.5, "fit": {"cost": 1.5, "run_time": 2}}
    assert "result$fit$run.time: R has 1.5" in failure(STAMPED, ours, ignore="result$run.time")
    assert "R has the names" in failure(STAMPED, ours, ignore="time")
    assert "nothing was compared" in failure(STAMPED, ours, ignore=["cost", "run.time"])
    with pytest.raises(TypeError, match="ignore must hold names"):
        assert_agrees(lambda: V, lambda: V, ignore=[1])


def test_the_callers_stream_is_put_back():
    r.set_seed(7)
    assert_agrees(r.rnorm, r.rnorm, (3,), seed=1)
    assert r.runif(1) == r.Stream(7).runif(1)
