"""Pickles and copies of estimators."""

import copy
import datetime
import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from rnnport import NetClassifier, NetRegressor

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


class Annotated(NetClassifier):
    def __init__(self, note="", alpha=1):
        super().__init__(4, alpha=alpha, max_iter=5, random_state=0)
        self.note = note


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def test_a_pickle_names_no_class_of_the_package_but_the_estimator(dated):
    model = NetClassifier(4, alpha=1, max_iter=3).fit(*dated)
    texts = [arg for _, arg, _ in pickletools.genops(pickle.dumps(model)) if isinstance(arg, str)]
    assert [t for t in texts if t.startswith("rnnport.")] == ["rnnport.estimators.estimator"]


@pytest.mark.parametrize("copied", [through_pickle, copy.deepcopy])
def test_a_copy_goes_on_as_the_original_does(holed, copied):
    X, y = holed
    model = NetClassifier(4, keep_prob=0.8, batch_size=16, random_state=0)
    for _ in range(102):  # more than a model file keeps of the history
        model.partial_fit(X[::8], y[::8], y.cat.categories)
    twin = copied(model)
    assert twin.history_ == model.history_
    with pytest.warns(UserWarning, match="not seen"):
        twin.predict(X.assign(text="new"))
    np.testing.assert_array_equal(twin.partial_fit(X, y).theta_, model.partial_fit(X, y).theta_)


def test_parameters_keep_their_types(iris):
    start = np.zeros(5)
    model = NetRegressor([], init=start, alpha=1, random_state=np.random.default_rng(0))
    model.fit(iris[0], iris[0][:, 0]).set_params(alpha=2)
    twin = through_pickle(model)
    assert (twin.hidden_layer_sizes, twin.alpha, twin.alpha_) == ([], 2, 1)
    np.testing.assert_array_equal(twin.init, start, strict=True)
    assert twin.random_state.random() == model.random_state.random()


def test_a_subclass_keeps_its_own_state(iris):
    model = Annotated("mine").fit(*iris)
    model.extra_ = [1]
    twin = through_pickle(model)
    assert (type(twin), twin.note, twin.extra_) == (Annotated, "mine", [1])
    np.testing.assert_array_equal(twin.theta_, model.theta_)
    assert clone(model).get_params() == {"alpha": 1, "note": "mine"}
    assert not hasattr(clone(model), "model_")


@pytest.mark.parametrize(
    "labels",
    [[datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)], pd.to_timedelta([1, 2], "D")],
)
def test_any_labels_are_pickled(labels):
    model = NetClassifier(2, class_weight=None).fit([[0], [1]], labels)
    np.testing.assert_array_equal(through_pickle(model).classes_, model.classes_, strict=True)
