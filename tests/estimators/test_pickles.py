"""Pickles and copies of estimators."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures"
ROWS = slice(None, None, 7)


def released(name):
    """An estimator that version 0.4.0 pickled. These files must never be made again."""
    return pickle.loads((FIXTURES / f"estimator-0.4.0.{name}.pickle").read_bytes())


def assert_as_recorded(found, name):
    expected = json.loads((FIXTURES / "estimator-0.4.0.json").read_text())[name]
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-13)


@pytest.fixture
def dated(holed):
    X, y = holed
    days = pd.to_timedelta(np.arange(150) * 7 % 61, "D")
    return X.assign(day=pd.Timestamp("2020-01-01") + days), y


def test_a_released_classifier_with_a_formula(dated):
    model = released("formula")
    assert_as_recorded(model.predict_proba(dated[0][ROWS]), "formula")
    assert (model.class_weight, model.activation) == ({"setosa": 2}, ("tanh", "relu"))
    assert (model.alpha_, model.n_iter_) == (0.5, len(model.loss_curve_))


def test_a_released_blend(iris):
    model = released("blended")
    assert_as_recorded(model.predict_proba(iris[0][ROWS] * 3), "blended")
    assert len(model.alpha_losses_) > 2


def test_a_released_regressor_still_compresses_outliers(dated):
    rows = dated[0].drop(columns="Sepal.Length")[ROWS]
    rows["Petal.Width"] *= 50
    assert_as_recorded(released("regressor").predict(rows), "regressor")


def test_a_released_estimator_goes_on_with_partial_fit(dated):
    X, y = dated
    model = released("streaming")
    assert_as_recorded(model.predict_proba(X[ROWS]), "streaming")
    model.partial_fit(X, y)
    assert_as_recorded(model.predict_proba(X[ROWS]), "streaming, one epoch later")


def test_a_released_estimator_that_was_not_fitted(iris):
    model = released("unfitted")
    assert model.random_state.randint(100) == np.random.RandomState(3).randint(100)
    assert model.fit(iris[0][:, 1:], iris[0][:, 0]).network_.sizes == (3, 3, 2, 1)
