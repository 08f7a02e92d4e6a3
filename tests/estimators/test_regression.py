import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from rnnport import NetClassifier, NetRegressor


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    return X, np.rint(2e5 + 5e4 * (X[:, 0] + abs(X[:, 1]) + rng.normal(0, 0.1, 400)), dtype=float)


@pytest.mark.parametrize(
    "settings",
    [{}, {"keep_prob": 0.9}, {"solver": "sgd", "learning_rate_init": 0.05}]
    + [{"solver": solver, "max_iter": 40} for solver in ("bfgs", "nlminb")],
    ids=str,
)
def test_each_solver_predicts_in_the_targets_units(houses, settings):
    X, y = houses
    model = NetRegressor(16, alpha=0.1, random_state=0, **settings).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95  # a straight line reaches 0.75
    assert list(model.history_) == ["cost"]


def test_without_a_hidden_layer_it_is_weighted_ridge_regression(houses):
    X, y = houses
    Y, weights = np.c_[y, X[:, 2] * 1e-6], 1 + np.arange(400) % 3
    model = NetRegressor((), alpha=50, standardize=False, solver="nlminb", random_state=0)
    model.fit(X, Y, weights)
    errors = model.predict(X) - Ridge(50).fit(X, Y, weights).predict(X)
    # nlminb stops at a relative fall in cost of 1e-10, which is 1e-5 in the weights.
    assert (abs(errors) < 1e-4 * Y.std(0)).all()


def test_the_targets_units_do_not_matter(houses):
    X, y = houses
    model = NetRegressor(4, "tanh", max_iter=10, random_state=0)
    expected = model.fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(X, y * 1e-9 + 5).predict(X), expected * 1e-9 + 5, 1e-12)
    assert model.fit(X, y[:, None]).predict(X).shape == (400, 1)


def test_partial_fit(houses):
    X, y = houses
    model = NetRegressor(learning_rate_init=0.01, random_state=0)
    for rows in np.split(np.arange(400), 4) * 15:
        model.partial_fit(X[rows], y[rows], n_samples=400)
    assert model.score(X, y) > 0.95


def test_each_estimator_names_the_other(houses):
    X, y = houses
    for prices in (y, y.astype(int), y / 7):
        with pytest.raises(ValueError, match="NetRegressor"):
            NetClassifier().fit(X, prices)
    with pytest.raises(ValueError, match="NetClassifier"):
        NetRegressor().fit(X, np.where(y > 2e5, "dear", "cheap"))
    quick = NetClassifier(2, alpha=1, max_iter=1)
    for codes in (pd.Categorical(y), np.arange(400), np.arange(400) % 40 * 100):
        assert len(quick.fit(X, codes).classes_) == len(set(codes))


def test_a_gap_in_the_target_is_named(houses):
    X, y = houses
    y[4] = np.nan
    with pytest.raises(ValueError, match=r"y has a missing value.*position 5"):
        NetRegressor().fit(X, y)
