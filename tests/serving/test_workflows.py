"""Saved tidymodels networks predict as they do in R. r_reference/workflows.R makes the cases."""

import io
import pickle
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rnnport import r, read_model
from rnnport.plots import plot_network

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "fixtures" / "r-workflows.rds"
RECORDED = r.read_rds(FIXTURE)
NEW = RECORDED["new"]

pytestmark = pytest.mark.filterwarnings("ignore:.*(second softmax|levels that training)")


@pytest.fixture(scope="module")
def live(R, r_has, tmp_path_factory):
    """The cases as the R here makes them, or the recorded ones if it lacks a package."""
    if not all(map(r_has, ("parsnip", "workflows", "tune", "tailor", "butcher"))):
        return RECORDED
    path = tmp_path_factory.mktemp("workflows") / "cases.rds"
    script = ROOT / "r_reference" / "workflows.R"
    subprocess.run([Path(R("R.home('bin')")[0]) / "Rscript", script, path], check=True)
    return r.read_rds(path)


@pytest.fixture(params=["recorded", pytest.param("live", marks=pytest.mark.r)])
def made(request):
    return RECORDED if request.param == "recorded" else request.getfixturevalue("live")


def described(factor):
    return list(factor.cat.categories), factor.cat.ordered, list(factor.cat.codes)


@pytest.mark.parametrize("name", RECORDED["cases"])
def test_predictions_are_rs(made, name):
    case = made["cases"][name]
    model = opened(case["file"])
    new = made["new"].loc[case["rows"]]
    for type, theirs in case["answers"].items():
        r.set_seed(1)
        ours = model.predict(new, type=type)
        assert theirs.notna().all(axis=1).sum() > len(new) / 2
        assert list(ours.columns) == list(theirs.columns)
        assert ours.index.equals(new.index)
        if type == "class":
            assert described(ours[".pred_class"]) == described(theirs[".pred_class"])
        else:
            np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("cause", RECORDED["refusals"])
def test_what_cannot_be_reproduced_is_named(made, cause):
    with pytest.raises(ValueError, match=cause):
        read_model(io.BytesIO(made["refusals"][cause]))


@cache
def opened(content):
    return read_model(io.BytesIO(content))


def recorded(name):
    return opened(RECORDED["cases"][name]["file"])


@pytest.mark.parametrize("name", RECORDED["cases"])
def test_each_row_without_an_answer_has_a_cause_in_its_own_columns(name):
    predictor = pickle.loads(pickle.dumps(recorded(name))).predictor()
    unanswered = np.flatnonzero(np.isnan(predictor.outputs(NEW)).any(axis=1))
    faults = predictor.faults(NEW)
    assert {fault.row for fault in faults} == set(unanswered)
    assert all(any(column in fault.column for column in predictor.kinds) for fault in faults)
    assert predictor.outputs(NEW.iloc[:0]).shape == (0, len(predictor.output_names))


@pytest.mark.parametrize("name", RECORDED["cases"])
def test_the_predictor_gives_what_predict_gives(name):
    """They reach the network by different ways: through a DataFrame, and without one."""
    model = recorded(name)
    rows = NEW.tail(11)
    theirs = model.predict(rows, "prob" if model.predictor().classes else "numeric")
    np.testing.assert_allclose(model.predictor().outputs(rows), theirs, rtol=1e-14)


@pytest.mark.parametrize(
    ("name", "row", "column", "cause"),
    [
        ("pca", 1, "'b'", "the value is missing (NA or NaN)"),
        ("dummy", 8, "'f'", "the level 'never seen' was not seen in training"),
        ("dummy", 9, "'s'", "the level 'z' was not seen in training"),
        ("log and sqrt", 12, "'a'", "the step 'take the logarithm of a' has no value for it"),
        ("date", 7, "'day'", "the value is missing (NA or NaN)"),
    ],
)
def test_a_fault_is_traced_through_the_steps(name, row, column, cause):
    faults = recorded(name).predictor().faults(NEW)
    assert [(fault.column, fault.cause) for fault in faults if fault.row == row] == [
        (column, cause)
    ]


def test_two_classes_of_multinom_reg_get_a_column_each():
    """R gives one long row."""
    model = recorded("two-class multinom_reg")
    rows = RECORDED["training"]
    probabilities = model.predict(rows, type="prob")
    assert list(probabilities) == [".pred_yes", ".pred_no"]
    chosen = np.where(probabilities[".pred_yes"] > 0.5, "yes", "no")
    assert list(chosen) == list(model.predict(rows)[".pred_class"])


def test_the_second_softmax_is_announced_and_can_be_left_out():
    model = recorded("three classes")
    assert "second softmax" in str(model)
    with pytest.warns(UserWarning, match="second softmax"):
        model.predict(NEW.tail(), type="prob")
    own = model.without_second_softmax()
    assert "second softmax" not in str(own)
    for ours in (own.predict(NEW, type="prob"), model.predict(NEW, type="raw")):
        np.testing.assert_allclose(ours, RECORDED["own_probabilities"], rtol=0, atol=1e-12)


def test_a_threshold_gives_the_same_classes_without_the_second_softmax():
    model = recorded("threshold")
    assert model.without_second_softmax().predict(NEW).equals(model.predict(NEW))
    classes = model.predict(NEW.tail(14))[".pred_class"]
    assert list(model.to_sklearn().predict(NEW.tail(14))) == list(classes)


def test_probabilities_from_an_unknown_function_are_refused():
    model = read_model(io.BytesIO(RECORDED["unknown_rescaling"]))
    with pytest.raises(ValueError, match="cannot be reproduced"):
        model.predict(NEW, type="prob")
    assert model.predict(NEW).equals(recorded("two classes").predict(NEW))


def test_an_unseen_level_that_a_step_fills_is_named():
    with pytest.warns(UserWarning, match="column 'f' has levels .* 'never seen'"):
        assert recorded("impute").predict(NEW.iloc[[8]]).notna().all(axis=None)


def test_printing():
    assert str(recorded("other")).splitlines()[:10] == [
        "tidymodels workflow of mlp",
        "Columns:",
        "  f  factor: 2x, dark blue, if, Łódź",
        "  s  text: u, v, w",
        "  o  factor: low, mid, high",
        "Steps:",
        "  1. pool the rare labels of f, s",
        "  2. make dummy variables of f",
        "Network:",
        repr(recorded("other").network).splitlines()[0],
    ]


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda rows: rows.to_dict("list"),
        lambda rows: rows.to_dict("records"),
        lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: rows.astype(object).iloc[:, ::-1],
        lambda rows: pd.read_csv(io.StringIO(rows.to_csv()), parse_dates=["day"]),
        lambda rows: rows.assign(s=rows["s"].astype("category"), l=rows["l"].astype(float)),
    ],
)
def test_every_kind_of_table(convert):
    rows = pd.DataFrame(NEW.drop(columns="time"))
    for name in ("formula", "mutate", "impute_knn", "dates left to the network"):
        model = recorded(name)
        type = "prob" if model.predictor().classes else "numeric"
        r.set_seed(1)
        expected = model.predict(rows.drop(index=10), type)
        r.set_seed(1)
        # The CSV file keeps 15 to 17 digits.
        np.testing.assert_allclose(
            model.predict(convert(rows.drop(index=10)), type), expected, 1e-12
        )


@pytest.mark.parametrize("name", ["mutate", "mutate with dplyr", "mutate with conversions"])
def test_a_row_alone_gets_its_answer_in_the_batch(name):
    """The type of an expression, such as ifelse, can depend on the rows."""
    model = recorded(name)
    alone = pd.concat([model.predict(NEW.iloc[[row]]) for row in range(13)])
    np.testing.assert_allclose(alone, model.predict(NEW.head(13)), rtol=1e-14)


def test_one_rows_series():
    model = recorded("three classes")
    assert model.predict(NEW.iloc[20], "prob").equals(model.predict(NEW.iloc[[20]], "prob"))


def test_times_without_a_zone_are_on_the_clock_of_training():
    clock = NEW["time"].dt.tz_convert("America/New_York").dt.tz_localize(None)
    assert recorded("date").predict(NEW.assign(time=clock)).equals(recorded("date").predict(NEW))


def test_an_id_is_not_demanded_and_a_fraction_may_stand_for_an_integer():
    assert "id" not in recorded("filters").predictor().kinds
    assert recorded("center and scale").predict({"a": 1, "b": 1, "k": 1.5}).notna().all(axis=None)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("pca", {"a": np.inf}, "column 'a': the value is infinite"),
        ("log and sqrt", {"c": 0}, "column 'c': the step 'take the logarithm of c' makes it inf"),
        ("pca", {"a": "1.5 cm"}, "column 'a' held a number in training; got a text"),
        ("formula", {"l": 2}, "column 'l' held a logical"),
        ("date", {"day": "2020-01-01"}, "column 'day' held a date"),
        ("date", {"day": pd.Timestamp("2020-01-01 12:00")}, "got times of day"),
        ("parsnip formula", {"s": "z"}, "column 's': the level 'z' was not seen"),
    ],
)
def test_where_r_stops_the_cause_is_named(name, change, message):
    with pytest.raises(ValueError, match=message):
        recorded(name).predict(NEW.tail(2).assign(**change))


def test_an_absent_column_and_a_wrong_type():
    with pytest.raises(ValueError, match="no column 'a'; did you mean 'A'"):
        recorded("pca").predict(NEW.rename(columns={"a": "A"}))
    with pytest.raises(ValueError, match="type must be one of 'numeric', 'raw'"):
        recorded("pca").predict(NEW, type="prob")


def test_a_workflows_network_can_be_drawn():
    labels = [text.get_text() for text in plot_network(recorded("ordered classes")).axes[0].texts]
    assert labels[-5:] == ["a", "b", "low", "mid", "high"]


def test_predicting_loads_neither_r_nor_scikit_learn_nor_numba():
    script = f"""if True:
        import io, sys, rnnport
        made = rnnport.r.read_rds({str(FIXTURE)!r})
        for name in ("three classes", "formula with bases", "splines", "impute_knn", "date"):
            rnnport.read_model(io.BytesIO(made["cases"][name]["file"])).predict(made["new"])
        print(sorted(sys.modules.keys() & {{"numba", "rpy2", "sklearn"}}))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
