import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnnport import NetClassifier, NetRegressor
from rnnport.estimators import storage

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_of_format_1_opens_whole(mixed, tmp_path, saved_again):
    """These two files must never be made again."""
    model = NetClassifier.load(FIXTURES / "format-1.model")
    if saved_again:
        model.save(tmp_path / "m")
        model = NetClassifier.load(tmp_path / "m")
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    np.testing.assert_allclose(model.predict_proba(mixed[0]), expected["probabilities"], atol=1e-13)
    assert model.predict(mixed[0]).tolist() == expected["classes"]
    assert (model.keep_prob, model.class_weight) == ((0.9, 1.0), {"setosa": 2})
    assert (model.n_iter_, len(model.history_)) == (30, 4)
    assert (model.alpha_, model.model_.run.n_rows, model.standardize) == (2, 160, True)
    with pytest.raises(ValueError, match="row 1, column 'text': the level 'new' was not seen"):
        model.predict(mixed[0].assign(text="new"))


def test_models_of_format_2_open_whole(holed):
    """These three files must never be made again."""
    X, expected = holed[0], json.loads((FIXTURES / "format-2.json").read_text())
    model = NetClassifier.load(FIXTURES / "format-2.model")
    np.testing.assert_allclose(model.predict_proba(X), expected["probabilities"], atol=1e-13)
    assert (model.predict(X).tolist(), model.alpha_) == (expected["classes"], expected["alpha"])
    assert (model.model_.reading["na"], model.n_iter_) == (["-999"], 20)
    assert len(model.alpha_losses_) > 2
    assert model.model_.features.tails is not None
    regressor = NetRegressor.load(FIXTURES / "format-2.regressor.model")
    found = regressor.predict(X.drop(columns=regressor.model_.target.names))
    np.testing.assert_allclose(found, expected["numbers"], rtol=1e-13)


def test_a_model_of_format_3_opens_whole(holed):
    """These two files must never be made again."""
    X = holed[0].assign(at=pd.date_range("2021-03-01", periods=150, freq="h", tz="Asia/Tokyo"))
    expected = json.loads((FIXTURES / "format-3.json").read_text())
    model = NetClassifier.load(FIXTURES / "format-3.model")
    assert model.columns_left_out_ == {"name": "an identifier"}
    for rows in (X, X.assign(at=X["at"].dt.tz_localize(None))):
        np.testing.assert_allclose(model.predict_proba(rows), expected["probabilities"], atol=1e-13)
    empty = X[:0].reindex(["empty"])
    np.testing.assert_allclose(model.predict_proba(empty), expected["empty"], atol=1e-13)


def test_an_older_model_refuses_an_empty_row_that_training_cannot_have_had(holed):
    model = NetClassifier.load(FIXTURES / "format-2.model")
    with pytest.raises(ValueError, match="every input is missing"):
        model.predict(holed[0][:0].reindex(["empty"]))


@pytest.mark.parametrize(
    "labels",
    [np.uint8([1, 2, 3]), [True, False, True], ["é", "b", "1"], pd.date_range("2020", periods=3)],
    ids=["bytes", "logicals", "text", "dates"],
)
@pytest.mark.parametrize("form", ["float32", "frame"])
def test_round_trip(mixed, tmp_path, labels, form):
    X = mixed[0] if form == "frame" else mixed[0].iloc[:, :4].to_numpy(np.float32)
    model = NetClassifier((5, 4), ("tanh", "relu"), solver="adam", max_iter=np.int64(5))
    model.fit(X, np.repeat(np.asarray(labels), 50)).save(tmp_path / "m")
    loaded = NetClassifier.load(tmp_path / "m")
    for method in ("predict", "predict_proba"):
        np.testing.assert_array_equal(
            getattr(loaded, method)(X), getattr(model, method)(X), strict=True
        )
    assert (loaded.get_params(), loaded.history_) == (model.get_params(), model.history_)
    assert loaded.partial_fit(X, model.predict(X)).n_iter_ == 6


def test_damage_never_gives_another_model(mixed, tmp_path):
    data, path = (FIXTURES / "format-1.model").read_bytes(), tmp_path / "m"
    expected, refused = NetClassifier.load(FIXTURES / "format-1.model").predict_proba(mixed[0]), 0
    for at in range(0, len(data), 37):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :]):
            path.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(
                    NetClassifier.load(path).predict_proba(mixed[0]), expected
                )
            except ValueError as error:
                refused += "is damaged or is not an rnnport model" in str(error)
    assert refused > 1.9 * len(data) / 37


def test_a_newer_format_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", json.dumps({"kind": "rnnport model", "format": 99}))
    with pytest.raises(ValueError, match="format 99, from a newer rnnport"):
        NetClassifier.load(tmp_path / "m")


def test_a_regressor_keeps_all_that_it_learned(holed, tmp_path):
    X, _ = holed
    y = pd.DataFrame({"a": np.arange(150.0), "b": X.pop("Petal.Width")})
    model = NetRegressor(4, max_iter=5).fit(X, y)
    storage.write(replace(model.model_, reading={"na": ["-999"]}), tmp_path / "first")
    NetRegressor.load(tmp_path / "first").save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    loaded = NetRegressor.load(tmp_path / "second")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert (loaded.model_.run, loaded.get_params()) == (model.model_.run, model.get_params())
    assert (loaded.model_.reading, loaded.model_.target.names) == ({"na": ["-999"]}, ["a", "b"])
    with pytest.raises(ValueError, match=r"open it with NetRegressor\.load"):
        NetClassifier.load(tmp_path / "first")


def test_a_model_is_fitted_and_used_without_scikit_learn_or_numba(tmp_path):
    code = """import sys, pandas as pd
sys.modules.update(sklearn=None, numba=None)
from rnnport.estimators import fitting, settings, storage
X = pd.DataFrame({"x": range(500), "g": ["a", None] * 250})
storage.write(fitting.fit(settings.Settings(), X, X.x > 100), "m")
assert storage.read("m").predict(X[::499]).tolist() == [False, True]"""
    root = {"PYTHONPATH": str(FIXTURES.parent)}
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path, env=os.environ | root)


def test_only_a_lab_shaped_model_goes_to_r(iris, tmp_path):
    with pytest.raises(ValueError, match="one hidden layer of 'logistic'"):
        NetClassifier(4).fit(*iris).to_rds(tmp_path / "m.rds")
    model = NetClassifier(4, "logistic", output="logistic").fit(*iris)
    model.to_rds(tmp_path / "m.rds")
    back = NetClassifier.from_rds(tmp_path / "m.rds")
    np.testing.assert_allclose(
        back.predict_proba(iris[0]), model.predict_proba(iris[0]), atol=1e-13
    )
