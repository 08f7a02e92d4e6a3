import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from rnnport.estimators import assessment_metrics as metrics
from rnnport.estimators.assessment_importance import importance
from rnnport.estimators.fitting import fit
from rnnport.estimators.settings import Settings


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_of_classes_are_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    actual = rng.integers(n_classes, size=200)
    answers = rng.integers(1, 4, (200, n_classes)) + np.eye(n_classes)[actual]  # with many ties
    answers /= answers.sum(1, keepdims=True)
    predicted = answers.argmax(1)
    assert metrics.scores(actual, answers) == pytest.approx(
        {
            "log_loss": reference.log_loss(actual, answers),
            "auc": reference.roc_auc_score(np.eye(n_classes)[actual], answers),
            "accuracy": reference.accuracy_score(actual, predicted),
        }
    )
    assert metrics.class_scores(metrics.confusion(actual, predicted, n_classes)) == {
        "recall": list(reference.recall_score(actual, predicted, average=None)),
        "precision": list(reference.precision_score(actual, predicted, average=None)),
    }


def test_scores_of_numbers_are_scikit_learns():
    pair = np.random.default_rng(0).normal(size=(2, 50))
    functions = reference.root_mean_squared_error, reference.mean_absolute_error, reference.r2_score
    assert list(metrics.scores(*pair).values()) == pytest.approx([f(*pair) for f in functions])


def test_scores_that_do_not_exist():
    assert metrics.scores(np.ones(2), np.zeros(2))["r2"] is None
    assert metrics.scores(np.zeros(2, int), np.full((2, 2), 0.5))["auc"] is None
    assert metrics.class_scores(np.array([[2, 0], [1, 0]]))["precision"] == [2 / 3, None]


@pytest.mark.parametrize("hidden", [(), (8, 4)])
def test_importance_is_that_of_shuffling_the_raw_column(hidden):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=100), "f": rng.choice(list("uvw"), 100)})
    y = (X["a"] + (X["f"] == "u")).to_numpy()
    X.loc[::9, "a"] = np.nan
    model = fit(Settings(hidden, formula="~ .", random_state=0), X, y, task="regression")
    found = importance(model, X, y, 100, np.random.default_rng(1))
    rng = np.random.default_rng(1)
    rows, donors = rng.permutation(100), rng.permutation(100)
    X, y = X.iloc[rows], y[rows]
    for name in X:
        shuffled = X.assign(**{name: X[name].to_numpy()[donors]})
        rise = metrics.loss(y, model.predict(shuffled)) - metrics.loss(y, model.predict(X))
        assert found[name] == pytest.approx(rise, rel=1e-9)
