import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from rnnport import NetClassifier, NetRegressor, r
from rnnport.lab.experiment import Experiment


def expected_failures(model):
    reason = "a repeated row draws its own dropout mask, and a weighted row draws only one"
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(names, reason) if model.keep_prob < 1 else {}


@estimator_checks.parametrize_with_checks(
    [
        NetClassifier(),
        NetRegressor(),
        NetClassifier(keep_prob=0.9, alpha=1, max_iter=50),
        NetClassifier(8, "logistic", solver="bfgs", alpha=1),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    for model in (NetClassifier(max_iter=5), NetRegressor(max_iter=5)):
        estimator_checks.check_dataframe_column_names_consistency(type(model).__name__, model)


@pytest.mark.parametrize(
    ("solver", "cost"), [("bfgs", 0.1638300519533747), ("nlminb", 0.1638596230770884)]
)
def test_configured_as_the_lab_it_is_the_lab(solver, cost):
    lab = Experiment.prepare(r.data("BreastCancer", "mlbench"), "Class", ["Id"])
    model = NetClassifier(10, "logistic", output="logistic", solver=solver, alpha=1)
    model.set_params(init=lab.start, max_iter=100, standardize=False)
    model.fit(lab.X[lab.train], lab.y[lab.train])
    assert model.loss_ == pytest.approx(cost, abs=1e-13)
    assert model.n_iter_ == 100
    assert model.score(lab.X[lab.test], lab.y[lab.test]) == 131 / 137


def test_in_scikit_learns_tools(mixed, iris):
    assert cross_val_score(NetClassifier(random_state=0), *mixed, cv=3).min() > 0.85
    pipeline = make_pipeline(StandardScaler(), NetClassifier(8, random_state=0))
    search = GridSearchCV(pipeline, {"netclassifier__alpha": [1e4, 1]}, cv=3).fit(*iris)
    assert search.best_params_ == {"netclassifier__alpha": 1}
    copy = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(copy.predict_proba(iris[0]), search.predict_proba(iris[0]))


def test_frames_go_through_model_matrix(mixed):
    X, y = mixed
    model = NetClassifier(8, standardize=True, alpha=1, max_iter=20, random_state=0)
    matrix = r.model_matrix("~ .", X).to_numpy()[:, 1:]
    # R's polynomial contrasts are rounded otherwise.
    np.testing.assert_allclose(model.fit(matrix, y).theta_, model.fit(X, y).theta_, atol=1e-10)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])
    with pytest.raises(TypeError, match="fitted on a DataFrame"):
        model.predict(matrix)


def test_a_formula_picks_its_columns_by_name(mixed):
    X, y = mixed
    model = NetClassifier(8, formula="~ log(Petal.Width) * wide", random_state=0).fit(X, y)
    assert model.network_.sizes[0] == 3
    np.testing.assert_array_equal(model.predict(X[["wide", "Petal.Width"]]), model.predict(X))


@pytest.mark.parametrize(
    "labels", [[-1, 7], [False, True], ["b", "a"], [2.0, 1.0], pd.Categorical([5, 3], [5, 4, 3])]
)
@pytest.mark.parametrize("output", ["logistic", "softmax"])
def test_labels_come_back_as_given(labels, output):
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), pd.Series(labels).repeat(20)
    model = NetClassifier(4, output=output, random_state=0).fit(X, y)
    assert [(p, type(p)) for p in model.predict(X).tolist()] == [(v, type(v)) for v in y.tolist()]
    np.testing.assert_allclose(model.predict_proba(X * 1e6).sum(axis=1), 1, rtol=1e-15)


def test_scale_and_offset_do_not_matter(iris):
    X, y = iris
    model = NetClassifier(8, "tanh", max_iter=10, random_state=0)
    expected = model.fit(np.c_[X, np.zeros(150)], y).predict_proba(np.c_[X, np.zeros(150)])
    moved = np.c_[X * [1e-6, 1, 1e6, 1] + [0, 1e6, 0, 0], np.full(150, 0.1)]
    # An offset of 1e6 rounds the data themselves by 1e-10.
    np.testing.assert_allclose(model.fit(moved, y).predict_proba(moved), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"solver": s, "keep_prob": 0.5}, "cost random") for s in ("bfgs", "nlminb", "lbfgs")),
        ({"activation": "sigmoid"}, "'logistic'.*got 'sigmoid'"),
        ({"activation": ["relu", "tanh"]}, "2 values for 1 hidden"),
        ({"keep_prob": 0}, r"keep_prob must be a number in \(0, 1\]"),
        ({"hidden_layer_sizes": (4, 0)}, "hidden_layer_sizes"),
        ({"hidden_layer_sizes": (10**5, 10**5)}, "limit"),
        ({"alpha": -1}, "alpha"),
        ({"max_iter": "many"}, "max_iter"),
        ({"standardize": "yes"}, "standardize"),
        ({"output": "linear"}, "output"),
        ({"early_stopping": True, "validation_fraction": 0}, "validation_fraction above 0"),
        ({"batch_size": 0}, "batch_size"),
        ({"init": [0.0]}, "flat vector of 259"),
        ({"class_weight": {"Setosa": 2}}, "Setosa"),
        ({"formula": "~ ."}, "DataFrame"),
    ],
)
def test_bad_settings_leave_the_fitted_model_as_it_was(iris, settings, message):
    model = NetClassifier(alpha=1, max_iter=5).fit(*iris)
    before = model.predict_proba(iris[0])
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(**settings).fit(*iris)
    np.testing.assert_array_equal(model.predict_proba(iris[0]), before)


def test_column_names_that_fit_takes_are_taken_by_predict(mixed):
    X, y = mixed
    renamed = X.rename(columns={"Sepal.Length": 0})
    model = NetClassifier(4, alpha=1, max_iter=5, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(model.fit(renamed, y).predict_proba(renamed), expected)
