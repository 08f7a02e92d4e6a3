import numpy as np
import pandas as pd
import pytest

from rnnport.r.formula.syntax import parse
from rnnport.steps.evaluation import ColumnEvaluator
from rnnport.steps.table import series_of

COLUMNS = {"x": np.array([1e5, 2]), "day": pd.Series(pd.to_datetime(["2020-01-01", None]))}


def computed(code):
    return series_of(ColumnEvaluator(COLUMNS).column(parse(code), 2), code).tolist()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("factor(x)", ["1e+05", "2"]),
        ("day + 1", [pd.Timestamp("2020-01-02"), pd.NaT]),
        ('as.Date("2020/1/2")', [pd.Timestamp("2020-01-02")] * 2),
        ('"a"', ["a", "a"]),
    ],
)
def test_an_expression_gives_a_column(code, expected):
    assert computed(code) == expected


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("scale(x)", "needs the centre"),
        ("as.numeric(factor(x))", "needs the order of levels"),
        ("x - mean(x)", "mean is not allowed"),
        ("cbind(x, x)", "several columns"),
        ("as.Date(x)", "takes text or dates"),
    ],
)
def test_what_gives_no_sure_column_is_refused(code, cause):
    with pytest.raises(ValueError, match=cause):
        computed(code)
