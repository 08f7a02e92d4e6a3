import json
import pickle

import numpy as np
import pandas as pd
import pytest

from rnnport import r
from rnnport.r.formula import inputs


@pytest.fixture
def frame():
    return pd.DataFrame(
        {"y": [1, 2, 3, 4], "x": [1.0, 3, None, 8], "s": list("bAab"), "k": [100000, 2, 2, 2]},
        index=list("pqrs"),
    )


@pytest.mark.parametrize("dtype", [object, "string", "str", "category"])
def test_every_kind_of_text_column_is_encoded(frame, dtype):
    matrix = r.model_matrix("y ~ s", frame.astype({"s": dtype}))
    assert list(matrix.columns)[1:] == (["sa", "sb"] if dtype == "category" else ["sA", "sb"])


def test_new_rows_use_what_was_learned(frame):
    formula = "y ~ scale(x) * s + factor(k)"
    fitted, expected = r.Encoding.fit(formula, frame), r.model_matrix(formula, frame)
    new = frame.drop(columns="y").iloc[[3, 0], ::-1].astype({"k": float})
    assert list(expected.index) == ["p", "q", "s"]
    for encoding in (r.Encoding.from_json(fitted.to_json()), pickle.loads(pickle.dumps(fitted))):
        pd.testing.assert_frame_equal(encoding.transform(new), expected.loc[["s", "p"]])
    with pytest.raises(ValueError, match="row s, column 's': the level 'z' was not seen"):
        fitted.transform(new.assign(s="z"))
    with pytest.raises(ValueError, match=r"scale\(x.*must hold numbers"):
        fitted.transform(new.assign(x="1"))


@pytest.mark.parametrize(
    "term",
    [
        "I(open('ran', 'w'))",
        "I(__import__('os').mkdir('ran'))",
        "{open('ran', 'w')}",
        "log(x.to_csv('ran'))",
        "I([open('ran', 'w') for _ in x])",
        "np.save('ran', x)",
        "I(x).tofile('ran')",
        "system('touch ran')",
    ],
)
def test_a_formula_cannot_run_code(frame, term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"formula|no column"):
        r.model_matrix(f"y ~ {term}", frame)
    assert list(tmp_path.iterdir()) == []


def test_any_column_name_stays_text():
    names = ["open('ran')", "a`b", "1", "x y", "~", "back\\slash", ".", "lambda", "in"]
    frame = pd.DataFrame(np.eye(len(names)), columns=names)
    stored = r.Encoding.from_json(r.Encoding.fit("~ . - 1", frame).to_json())
    np.testing.assert_array_equal(stored.transform(frame), frame)


def test_columns_taken_together_are_those_taken_one_by_one(frame, monkeypatch):
    formula = "~ x * s + factor(x) + I(x > k) + y"
    one_by_one = r.model_matrix(formula, frame)
    monkeypatch.setattr(inputs, "WIDE_COLUMNS", 0)
    pd.testing.assert_frame_equal(r.model_matrix(formula, frame), one_by_one)


def test_thousands_of_terms():
    frame = pd.DataFrame(np.eye(2, 3000)).add_prefix("v")
    assert r.model_matrix("~ " + " + ".join(frame), frame).shape == (2, 3001)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ X", "no column 'X'; did you mean 'x'"),
        ("x + s", "needs a ~"),
        ("y ~ x +", "cannot read"),
        ("y ~ (x", "cannot read"),
        ("y ~ x + `s", "never closed"),
        ("y ~ x s", "cannot read"),
        ("y ~ 2 * x", "inside I"),
        ("y ~ x^s", "power"),
        ("y ~ lag(x, 2)", "lag is not allowed"),
        ("y ~ other::ns(x, 2)", "other::ns is not allowed"),
        ("y ~ ns(x, knots = 8)", "strictly between 1 and 8"),
        ("y ~ ns(x, 1e9)", "1000 knots"),
        ("y ~ bs(k, 4)", "all its knots fall on 2"),
        ("y ~ cut(x, c(1, 1, 9))", "must all differ"),
        ("y ~ cut(x, c(1, NaN, 9))", "none may be NaN"),
        ("y ~ cut(x, 1:9, dig.lab = -1)", "from 1 to 50"),
        ("y ~ ns(x, df = NULL)", "leave that argument out"),
        ("y ~ cut(x, quantile(x))", "written out"),
        ("y ~ cut(x, 1:3, c('a'))", "a label for each of its 2"),
        ("y ~ I(x %in% c(1:90000, 1:90000))", "100000 values"),
        ("y ~ cut(x, seq(0, 1, by = 1e-9))", "100000 values"),
        ("y ~ poly(x, 2)", "missing or infinite"),
        ("y ~ poly(k, 2)", "less than the 2 distinct"),
        ("y ~ poly(y, 1e9, raw = TRUE)", "at most"),
        ("~ relevel(s, 'a')", "needs a factor"),
        ("~ relevel(factor(s), 'z')", "ref must be a level"),
        ("~ scale(x, centre = 1)", "not the argument centre"),
        ("~ scale(x, k)", "k must be written out"),
        ("~ factor(s, exclude = 'a')", "exclude"),
        ("~ I(s > 'a')", "== and !="),
        ("~ offset(x):s", "by itself"),
        ("a$y ~ b$x", "the tables a and b"),
        ("~ frame[, 1]", "name each column"),
        ("y ~ factor(y > 0)", "has 1 level"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nested"),
        ("y ~ " + "I(" * 500 + "x" + ")" * 500, "nested"),
        ("y ~ (" + " + ".join(f"I(x + {k})" for k in range(40)) + ")^9", "100000 terms"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_formulas(frame, formula, message):
    with pytest.raises(ValueError, match=message):
        r.model_matrix(formula, frame)


def test_an_identifier_is_refused_before_it_fills_memory():
    frame = pd.DataFrame({"id": np.arange(90_000).astype(str)})
    with pytest.raises(ValueError, match="id has 90000 levels"):
        r.model_matrix("~ .", frame)


def test_thousands_of_long_names():
    frame = pd.DataFrame(np.eye(2, 4000)).add_prefix("a long name " * 9)
    formula = "~ " + " + ".join(f"`{name}`" for name in frame)
    assert r.model_matrix(formula, frame).shape == (2, 4001)


def test_a_column_comes_before_rs_constants():
    frame = pd.DataFrame({"x": [1.0, 2], "T": [5.0, 6]})
    encoding = r.Encoding.fit("~ I(x * T + pi * F)", frame)
    assert list(encoding.inputs) == ["x", "T"]
    assert encoding.design(frame.assign(F=1)).tolist() == [[5], [12]]


def test_new_rows_keep_the_unit_of_time_and_the_codes_of_a_factor():
    start = pd.to_datetime(["2020-01-01 09:00"] * 2)
    frame = pd.DataFrame({"a": start, "b": start + pd.to_timedelta([4, 7], "D")})
    frame["f"] = r.factor(["u", "v"])
    encoding = r.Encoding.fit("~ I(b - a + 1) + as.numeric(f) + relevel(f, 'v')", frame)
    new = pd.DataFrame({"a": start[:1], "b": start[:1] + pd.Timedelta(hours=6), "f": ["v"]})
    assert encoding.design(new).tolist() == [[1.25, 2, 0]]


def test_a_duration_without_a_unit_serves_only_where_none_is_needed():
    hours = pd.to_timedelta([24, 0.5], "h")
    frame = pd.DataFrame({"h": hours[:1], "m": hours[1:], "d": pd.Timestamp(0)})
    sure = "~ I(h > m) + I(d + h) + I(h/m) + as.numeric(2 * h - m, units = 'hours') - 1"
    assert r.model_matrix(sure, frame).iloc[0].tolist() == [0, 1, 1, 48, 47.5]
    for term in ("h", "I(h + m)", "I(h > 1)", "I(d + (h + 1))", "scale(h)", "as.numeric(h)"):
        with pytest.raises(ValueError, match="need its unit"):
            r.model_matrix(f"~ {term}", frame)
    assert r.Encoding.fit("~ h", frame, strict=False).design(frame).tolist() == [[86400]]


def test_incomplete_rows_stay_in_place(frame):
    encoding = r.Encoding.fit("~ poly(x, 2) + s + y:s", frame, strict=False)
    new = frame.assign(s=["b", "new", "a", None])
    matrix, gaps = encoding.design_and_gaps(new)
    empty = [np.isnan(matrix[:, span]).all(axis=1).tolist() for span in encoding.spans]
    assert empty == [[0, 0, 1, 0], [0, 1, 0, 1], [0, 1, 0, 1]]
    assert [rows.tolist() for rows in gaps] == [[2], [1, 3], []]
    assert [fault[:2] for fault in encoding.faults(new)] == [(1, "'s'"), (2, "'x'"), (3, "'s'")]
    with pytest.raises(ValueError, match="'new' was not seen"):
        encoding.design(new)


def test_an_estimators_encoding_knows_only_the_levels_that_occur():
    frame = pd.DataFrame({"f": pd.Categorical(["a", "c"], list("abc")), "none": [None, None]})
    encoding = r.Encoding.fit("~ .", frame.astype({"none": "string"}), strict=False)
    assert encoding.columns == ["(Intercept)", "fc"]
    assert np.isnan(encoding.design(frame.assign(f="b"), unseen="missing")).all()


@pytest.mark.parametrize(
    ("label", "then"),
    [
        ("I(b - a)", 345600),
        ("I(h + m)", 54),
        ("I(d + h)", 18263 + 24),
        ("log(x, 10)", np.log(1000) / np.log(10)),
        ("scale(x, scale = FALSE, 5)", (1000 - 369.5) / 5),
    ],
)
def test_format_1_means_what_it_meant(label, then):
    a, hours = pd.to_datetime(["2020-01-01 09:00"]), pd.to_timedelta([24, 0.5], "h")
    frame = pd.DataFrame({"a": a, "b": a + pd.Timedelta(days=4), "h": hours[:1], "m": hours[1:]})
    frame = frame.assign(x=1000, d=pd.Timestamp("2020-01-02"))
    kinds = {"a": "time", "b": "time", "h": "duration", "m": "duration", "d": "date", "x": "number"}
    stored = {
        "format": 1,
        "variables": [{"label": label, "levels": None, "ordered": False, "contrasts": None}],
        "terms": [[0]],
        "intercept": True,
        "inputs": kinds,
        "units": {"a": "secs", "b": "secs", "h": "hours", "m": "mins", "d": "days"},
        "scales": {"scale(x, scale = FALSE, 5)": [369.5, 5.0]},
    }
    opened = r.Encoding.from_json(json.dumps(stored))
    for encoding in (opened, r.Encoding.from_json(opened.to_json())):
        assert encoding.transform(frame)[label].tolist() == [then]


@pytest.mark.parametrize("term", ['I(log(x - 2) == "0")', "factor(sqrt(x - 2))"])
def test_a_computed_nan_is_not_taken_for_missing_text(frame, term):
    with pytest.raises(ValueError, match='the text "NaN"'):
        r.model_matrix(f"~ {term}", frame)
    assert r.model_matrix(f"~ {term}", frame[1:]).index.tolist() == ["q", "s"]
