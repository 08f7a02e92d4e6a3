"""A record made by version 0.4.0 replays for good.

The record was made by running these tests at commit 90a701d, with replay=False. It finds a call
by the bytes of its arguments. So if one is "never recorded", `r.files.serialize` has changed, and
users' records have broken too: mend the code, and never this file or the record.
"""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rnnport import r
from rnnport.crosscheck import RError, assert_agrees, source

FIXTURES = Path(__file__).parents[2] / "fixtures"
MATRIX = np.arange(6).reshape(2, 3) / 7
NOON = pd.to_datetime(["2020-02-29 12:00", None])
ARGUMENTS = {
    "float": 0.1,
    "int": 3,
    "large int": 2**40,
    "bool": True,
    "complex": 1 + 2j,
    "text": "café",
    "bytes": b"\x00\xff",
    "NumPy scalar": np.float64(2.5),
    "doubles": np.array([0.1, np.nan, np.inf, -0.0]),
    "singles": np.array([0.5, 2], np.float32),
    "integers": np.arange(5),
    "small integers": np.arange(5, dtype=np.int8),
    "logicals": np.array([True, False]),
    "texts": np.array(["a", "é", ""]),
    "objects": np.array(["a", None], object),
    "matrix": MATRIX,
    "matrix by column": np.asfortranarray(MATRIX + 1),
    "integer matrix": np.eye(2, dtype=int),
    "logical matrix": MATRIX > 0.3,
    "array": np.arange(24.0).reshape(2, 3, 4),
    "integer array": np.arange(8).reshape(2, 2, 2),
    "masked": np.ma.masked_equal([[1, 0], [2, 3]], 0),
    "sparse": sparse.csc_array(MATRIX),
    "integers with NA": pd.array([1, None], "Int64"),
    "logicals with NA": pd.array([True, None], "boolean"),
    "texts with NA": pd.array(["a", None], "string"),
    "factor": pd.Categorical(["b", None, "a"]),
    "ordered factor": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
    "series": pd.Series([1.5, 2.5]),
    "named vector": pd.Series([1.5, 2.5], ["a", "b"]),
    "date": datetime.date(2020, 2, 29),
    "dates": np.array(["2020-02-29"], "M8[D]"),
    "times": pd.Series(NOON),
    "times in a zone": pd.Series(NOON.tz_localize("Asia/Tokyo")),
    "durations": pd.Series(pd.to_timedelta(["1D", "90s"])),
    "list": [1.5, "a", None, np.zeros(0)],
    "tuple": (1, 2),
    "layers": [MATRIX, MATRIX.T],
    "dict": {"n.hidden": 3, "inner": {"w": MATRIX}},
    "frame": pd.DataFrame(
        {"x": [0.5, np.nan], "n": [1, 2], "l": [True, False], "s": ["a", None], "t": NOON}
    ),
    "frame with row names": pd.DataFrame(MATRIX, ["u", "v"], ["a", "b", "c"]),
    "iris": r.data("iris"),
    "some rows of iris": r.data("iris").iloc[[100, 3, 50]],
    "a column of iris": r.data("iris")["Species"],
    "BreastCancer": r.data("BreastCancer", "mlbench").head(30),
}


@pytest.fixture
def recorded():
    return source(FIXTURES / "record-1.R", FIXTURES / "record-1.jsonl", replay=True)


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_each_kind_of_argument_is_found(recorded, kind):
    assert_agrees(recorded.same, lambda x: x, (ARGUMENTS[kind],))


def test_keywords_and_no_arguments(recorded):
    assert recorded.shrink_by(np.array([8, np.nan]), n_times=2, lambda_=2.0, na_rm=True) == 2
    assert recorded.nothing() == 1
    assert recorded.same(None) is None


def test_draws(recorded):
    assert_agrees(recorded.draw, r.rnorm, (400,), seed=1)
    r.set_seed(None)
    assert [*recorded.own_seed(), *r.runif(1)] == r.Stream(5).runif(2).tolist()


def test_errors_and_warnings(recorded):
    with pytest.raises(RError, match="no such layer"):
        recorded.broken()
    with pytest.raises(RError, match="R quit"):
        recorded.leave()
    with pytest.warns(UserWarning, match="NaNs produced"):
        recorded.root(-1.0)


def test_a_result_that_is_passed_back(recorded):
    fit = recorded.fit(r.data("iris"))
    assert recorded.same(fit["coefficients"])["(Intercept)"] == pytest.approx(5.006)


def test_global_variables(recorded):
    assert recorded.times(10) == 10
    recorded.set_rate(2)
    assert recorded.times(10) == 20
