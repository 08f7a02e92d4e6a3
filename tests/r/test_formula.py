import pickle

import numpy as np
import pandas as pd
import pytest

from rnnport import r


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
    with pytest.raises(TypeError, match="x must hold numbers"):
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
        ("y ~ x s", "cannot read"),
        ("y ~ 2 * x", "inside I"),
        ("y ~ x^s", "power"),
        ("y ~ poly(x, 2)", "not allowed"),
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
