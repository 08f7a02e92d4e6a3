"""scikit-learn's tools on models that R saved."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from rnnport import r, read_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
WORKFLOWS = r.read_rds(FIXTURES / "r-workflows.rds")
ROWS = WORKFLOWS["training"]

pytestmark = pytest.mark.filterwarnings("ignore:.*(second softmax|levels that training)")


def workflow(name):
    return read_model(io.BytesIO(WORKFLOWS["cases"][name]["file"]))


def plain(name):
    return read_model(FIXTURES / "r-models.RData", name)


def flowers():
    iris = r.data("iris").set_axis(["a", "b", "x", "z", "y"], axis=1)
    return iris.assign(f=np.resize(["p q", "r"], 150))


@pytest.fixture(params=["workflow", "caret", "neuralnet"])
def case(request):
    """A classifier, its rows, their classes, and a column that matters."""
    if request.param == "workflow":
        return (
            workflow("three classes").to_sklearn(),
            ROWS[["a", "b", "f", "s"]],
            ROWS["three"],
            "b",
        )
    if request.param == "caret":
        return plain("train").to_sklearn(), flowers()[["x", "f"]], flowers()["y"], "x"
    return plain("classes").to_sklearn(), flowers()[["x", "z"]], flowers()["y"], "z"


def test_it_is_a_fitted_classifier(case):
    model, X, y, _ = case
    assert is_classifier(model)
    assert list(model.feature_names_in_) == list(X.columns)
    assert list(model.classes_) == sorted(set(y))
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert list(model.predict(X)) == list(model.classes_[probabilities.argmax(axis=1)])
    assert model.score(X, y) > 0.6
    assert log_loss(y, probabilities) < np.log(3)  # so the columns are in scikit-learn's order


def test_a_pipeline(case):
    model, X, y, _ = case
    pipeline = make_pipeline(FunctionTransformer(lambda X: X.rename(columns=str.lower)), model)
    shouted = X.rename(columns=str.upper)
    assert list(clone(pipeline).fit(shouted, y).predict(shouted)) == list(model.predict(X))


def test_permutation_importance(case):
    model, X, y, column = case
    result = permutation_importance(model, X, y, n_repeats=3, random_state=0)
    assert result.importances_mean[list(X).index(column)] > 0.05


def test_partial_dependence(case):
    model, X, _, column = case
    result = partial_dependence(model, X, [column], grid_resolution=3)
    at_first = model.predict_proba(X.assign(**{column: result["grid_values"][0][0]}))
    np.testing.assert_allclose(result["average"][:, 0], at_first.mean(axis=0))


def test_partial_dependence_on_a_factor():
    model, X = workflow("impute").to_sklearn(), ROWS[["a", "b", "k", "f", "o"]]
    result = partial_dependence(model, X, ["f"], categorical_features=["f"])
    expected = [model.predict(X.assign(f=level)).mean() for level in result["grid_values"][0]]
    np.testing.assert_allclose(result["average"][0], expected)


@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda model: model])
def test_calibration(case, wrap):
    model, X, y, _ = case
    assert CalibratedClassifierCV(wrap(model)).fit(X, y).score(X, y) > 0.6


def test_two_classes_whose_levels_are_not_sorted():
    model = workflow("two classes").to_sklearn()
    assert list(model.classes_) == ["no", "yes"]
    assert roc_auc_score(ROWS["two"], model.predict_proba(ROWS)[:, 1]) > 0.8


def test_pickling_and_four_threads(case):
    model, X, _, _ = case
    copy = pickle.loads(pickle.dumps(model))
    parts = [X.iloc[start::8] for start in range(8)] * 3
    with ThreadPoolExecutor(4) as pool:
        for part, found in zip(parts, pool.map(copy.predict_proba, parts), strict=True):
            np.testing.assert_array_equal(found, model.predict_proba(part))


def test_it_keeps_every_row():
    model = plain("train").to_sklearn()
    X = pd.DataFrame({"x": [1.4, np.nan, np.inf, 1.4], "f": ["r", "r", "r", "unseen"]})
    assert list(model.predict(X)) == ["setosa", None, None, None]
    assert np.isnan(model.predict_proba(X)).all(axis=1).tolist() == [False, True, True, True]


def test_it_draws_no_random_number():
    model = workflow("impute_knn").to_sklearn()
    assert is_regressor(model)
    r.set_seed(1)
    first = r.runif(1)
    r.set_seed(1)
    model.predict(WORKFLOWS["new"])
    assert r.runif(1) == first


def test_arrays_go_by_position_and_tables_by_name(case):
    model, X, _, _ = case
    expected = model.predict_proba(X)
    for given in (X.to_numpy(), X.to_numpy().tolist(), X.iloc[:, ::-1], X.to_dict("records")):
        np.testing.assert_array_equal(model.predict_proba(given), expected)
    with pytest.raises(ValueError, match="X has 1 columns, and the model takes"):
        model.predict(X.to_numpy()[:, :1])
    with pytest.raises(ValueError, match="no column"):
        model.predict(X.rename(columns=str.upper))


def test_a_fit_to_matrices_has_no_feature_names():
    model = plain("matrices").to_sklearn()
    assert not hasattr(model, "feature_names_in_")
    assert model.predict(flowers()[["x", "z"]]).shape == (150,)
