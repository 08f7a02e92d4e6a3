"""Every kind of table becomes the same DataFrame."""

import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal

from rnnport.frames import as_frame, frame_or_none

NOON = datetime.datetime(2020, 1, 2, 12)
COLUMNS = {
    "number": [1.5, None],
    "whole": [1, 2],
    "logical": [True, None],
    "text": ["a", None],
    "date": [NOON.date(), None],
    "time": [NOON, None],
    "duration": [datetime.timedelta(hours=3), None],
}
EXPECTED = pd.DataFrame(COLUMNS).astype({"logical": "boolean", "date": "datetime64[s]"})
MAKERS = {
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "arrow in pandas": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "dict": dict,
    "dict of polars columns": lambda columns: pl.DataFrame(columns).to_dict(),
    "records": lambda columns: pa.table(columns).to_pylist(),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_columns_get_pandas_own_types(kind):
    assert_frame_equal(as_frame(MAKERS[kind](COLUMNS)), EXPECTED)


def test_levels_keep_their_order():
    factor = pd.Categorical(["lo", None], ["lo", "hi"], ordered=True)
    table = pa.table({"f": factor})
    for given in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert as_frame(given)["f"].array.equals(factor)
    enum = pl.DataFrame({"f": ["lo", None]}, {"f": pl.Enum(["lo", "hi"])})
    assert as_frame(enum)["f"].array.equals(factor.as_unordered())
    assert as_frame(enum.cast(pl.Categorical))["f"].dropna().tolist() == ["lo"]


def test_a_time_keeps_its_zone():
    times = pd.DataFrame({"t": pd.to_datetime([NOON, None]).tz_localize("Asia/Tokyo")})
    for given in (pl.from_pandas(times), pa.table(times)):
        assert_frame_equal(as_frame(given), times)


def test_a_column_of_nothing_but_gaps_holds_numbers():
    for make in MAKERS.values():
        assert np.isnan(as_frame(make({"a": [None, None]}))["a"].to_numpy()).all()


def test_the_callers_frame_is_not_changed():
    given = MAKERS["arrow in pandas"](COLUMNS).set_axis(["u", "v"])
    assert as_frame(given).index.tolist() == ["u", "v"]
    assert all(isinstance(dtype, pd.ArrowDtype) for dtype in given.dtypes)


def test_one_row():
    expected = pd.DataFrame({"x": [1.5], "g": ["a"]})
    for row in (expected.iloc[0], {"x": 1.5, "g": "a"}):
        assert_frame_equal(as_frame(row), expected)


def test_a_column_with_row_names_is_no_row():
    column = pd.Series({"Valiant": 3.4, "Duster": 3.6})
    assert frame_or_none(column, ["wt"]) is None
    assert frame_or_none(column, ["wt", "hp"]).shape == (1, 2)
    assert frame_or_none(pd.Series({"wt": 3.4}), ["wt"]).shape == (1, 1)


def test_what_has_no_names_is_no_table():
    assert frame_or_none([[1, 2]]) is None
    assert frame_or_none(xr.DataArray(np.eye(2))) is None
    with pytest.raises(TypeError, match="newdata must be a table with named columns"):
        as_frame(np.eye(2), "newdata")


def test_a_repeated_arrow_column_is_not_lost():
    with pytest.raises(ValueError, match="'a'"):
        as_frame(pa.table([[1], [2]], ["a", "a"]))


def test_polars_needs_no_pyarrow():
    code = """import sys; sys.modules["pyarrow"] = None
import datetime, polars as pl
from rnnport.frames import as_frame
columns = {"n": [1, None], "g": ["a", "b"], "t": [datetime.datetime(2020, 1, 2), None]}
print(*as_frame(pl.DataFrame(columns).cast({"g": pl.Categorical})).dtypes)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.split() == ["Int64", "category", "datetime64[us]"], done.stderr
