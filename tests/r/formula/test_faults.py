"""A value that a model has no answer for never passes for a number or for a gap."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rnnport
from rnnport import r
from rnnport.r.formula import UnusableValue, model_frame

TRAINING = pd.DataFrame({"x": [1.0, 2, 3, 4], "s": list("abab"), "l": [True, False] * 2})


@pytest.mark.parametrize(
    ("term", "cell", "kind"),
    [
        ("x", np.nan, "missing"),
        ("log(x)", np.nan, "missing"),
        ("ifelse(x < 0, NA, x)", -1, "missing"),
        ("x", -np.inf, "infinite"),
        ("log(x)", 0, "infinite"),
        ("I(1/x):s", 0, "infinite"),
        ("exp(x)", 1000, "infinite"),
        ("x:I(x + 1)", 1e200, "infinite"),
        ("I(x > 2)", np.inf, "infinite"),
        ("sqrt(x)", -1, "undefined"),
        ("cut(x, c(0, 2, 4))", 5, "undefined"),
        ("factor(x)", 5, "unseen"),
        ("factor(x, 1:4)", 5, "unseen"),
        ("as.numeric(factor(x))", 5, "unseen"),
    ],
)
def test_each_fault_has_its_kind(term, cell, kind):
    encoding = r.Encoding.fit(f"~ {term}", TRAINING, strict=False)
    new = pd.DataFrame({"x": [2, cell], "s": "a"})
    assert [(fault.row, fault.kind) for fault in encoding.faults(new)] == [(1, kind)]
    design = encoding.design(new, unseen="missing")
    assert np.isfinite(design[0]).all()
    assert np.isnan(design[1]).all()
    if kind in ("missing", "unseen"):
        assert encoding.design_and_gaps(new)[1][0].tolist() == [1]
    else:
        with pytest.raises(UnusableValue, match="row 1, column") as refusal:
            encoding.design_and_gaps(new)
        assert pickle.loads(pickle.dumps(refusal.value)).fault.kind == kind


@pytest.mark.parametrize(
    ("term", "cells", "message"),
    [
        ("log(x)", "0", "infinite"),
        ("x", "Inf", "infinite"),
        ("x", "TRUE", "held a number in training; got a logical"),
        ("l", "1", "held a logical in training; got a number"),
    ],
)
def test_where_rs_predict_stops(R, term, cells, message):
    rows = "data.frame(y = gl(2, 2), x = 1:4, l = c(TRUE, FALSE))"
    fit = f"nnet::multinom(y ~ {term}, {rows}, trace = FALSE)"
    new = f"data.frame(x = {cells}, l = {cells})"
    assert R(f"inherits(try(predict({fit}, {new}), TRUE), 'try-error')")[0]
    ours = rnnport.multinom(f"y ~ {term}", TRAINING.assign(y=list("uuvv")), trace=False)
    value = True if cells == "TRUE" else float(cells)
    with pytest.raises(ValueError, match=message):
        ours.predict(pd.DataFrame({"x": [value], "l": [value]}))


def test_an_estimators_encoding_of_format_2_still_takes_log_0_for_a_gap():
    stored = json.loads(r.Encoding.fit("~ log(x)", TRAINING, strict=False).to_json())
    for name in ("measures", "all_levels", "undefined_is_gap"):
        del stored[name]
    opened = r.Encoding.from_json(json.dumps(stored | {"format": 2}))
    for encoding in (opened, r.Encoding.from_json(opened.to_json())):
        assert encoding.design_and_gaps({"x": [1, 0, -1]})[1][0].tolist() == [1, 2]


def test_the_model_matrix_keeps_infinity_as_r_does():
    encoding = r.Encoding.fit("~ log(x) - 1", TRAINING)
    assert encoding.transform({"x": [0, -1]}).to_dict("list") == {"log(x)": [-np.inf]}


def test_a_column_of_gaps_may_have_any_type():
    encoding = r.Encoding.fit("~ x + l", TRAINING)
    new = pd.DataFrame({"x": pd.array([None], "boolean"), "l": [np.nan]})
    assert np.isnan(encoding.design(new)).all()


def test_rows_with_gaps_can_be_kept(R):
    frame = pd.DataFrame(
        {"y": [True, None, False, True], "x": [1, 2, None, 4], "s": ["a", None, "b", "c"]}
    )
    theirs = R("""model.matrix(y ~ x * s, model.frame(y ~ x * s, na.action = na.pass,
        data.frame(y = c(TRUE, NA, FALSE, TRUE), x = c(1, 2, NA, 4), s = c("a", NA, "b", "c"))))""")
    ours = model_frame("y ~ x * s", frame, na_action="na.pass")
    np.testing.assert_array_equal(ours.x, theirs)
    assert ours.response.isna().tolist() == [False, True, False, False]


def test_a_column_for_every_level_but_for_ordered_factors():
    frame = TRAINING.assign(o=r.factor([1, 2, 3, 3], ordered=True))
    encoding = r.Encoding.fit("~ s * l + o", frame).with_all_levels()
    assert encoding.columns[1:8] == ["sa", "sb", "lFALSE", "lTRUE", "o.L", "o.Q", "sa:lFALSE"]
    assert encoding.design(frame[:1])[0, :4].tolist() == [1, 0, 0, 1]


ARROW = pa.table(
    {
        "x": [1.5, 2, 3, 4],
        "l": [True, None, False, True],
        "f": pa.array(list("baba")).dictionary_encode(),
        "day": pa.array([18262, 18263, 18264, 18270], pa.int32()).cast(pa.date32()),
    }
)


@pytest.mark.parametrize(
    "table",
    [
        ARROW,
        ARROW.to_pandas(types_mapper=pd.ArrowDtype),
        pl.from_arrow(ARROW).cast({"f": pl.Enum(["b", "a"])}),
        ARROW.to_pydict() | {"f": pd.Categorical(list("baba"), ["b", "a"])},
    ],
    ids=["arrow", "arrow-backed", "polars", "dict"],
)
def test_any_table_is_read_by_name(table):
    expected = pd.DataFrame(
        [[1, 1.5, 1, 0, 18262], [1, 3, 0, 0, 18264], [1, 4, 1, 1, 18270]],
        [0, 2, 3],
        ["(Intercept)", "x", "lTRUE", "fa", "day"],
        float,
    )
    pd.testing.assert_frame_equal(r.model_matrix("~ .", table), expected)
    encoding = r.Encoding.fit("~ .", table)
    pd.testing.assert_frame_equal(encoding.transform(table), expected)
    assert [fault.row for fault in encoding.faults(table)] == [1]
    last = dict(reversed(ARROW.to_pylist()[-1].items()))
    for row in (last, [last], pd.Series(last)):
        assert encoding.design(row).tolist() == [[4, 1, 1, 18270]]
