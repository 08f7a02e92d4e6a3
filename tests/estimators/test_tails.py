"""The default classifier compresses outliers, and the regressor does not."""

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from rnnport import NetClassifier, NetRegressor
from rnnport.estimators import tails


def test_skewed_columns_are_learned_better():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(3300, 4))
    X, y = np.exp(2 * logs), logs.sum(1) + rng.logistic(size=3300) / 2 > 0
    default, plain = (
        log_loss(y[300:], model.fit(X[:300], y[:300]).predict_proba(X[300:]))
        for model in (NetClassifier(layers, random_state=0) for layers in ("auto", 32))
    )
    assert default < 0.95 * plain


def test_the_regressor_follows_a_trend():
    x = np.linspace(0, 10, 200)[:, None]
    model = NetRegressor(random_state=0).fit(x, 3 * x[:, 0])
    near, far, farther = model.predict([[20], [1000], [2000]])
    assert near == pytest.approx(60, rel=0.15)  # as near as MLPRegressor, which gives 52 to 54
    assert farther == pytest.approx(2 * far, rel=0.01)


def test_tails_come_from_the_weighted_known_values_of_measurements():
    X = np.array([[1, 0, 1], [2, 1, 2], [6, 1, 3], [np.nan, 0, 4], [1e9, 5, 5]])
    found = tails.learn(X, np.array([1, 1, 3, 1, 0]), np.array([False, False, True]))
    np.testing.assert_allclose(found, [[0], [6], [6], [(5 + 4) / 5]])


def test_light_tails_start_at_the_ends_of_the_training_range():
    found = tails.learn(np.arange(9.0)[:, None], None, np.array([False]))
    np.testing.assert_array_equal(found, [[0], [0], [8], [2]])


@pytest.mark.parametrize(
    "given", [{"hidden_layer_sizes": ()}, {"activation": "tanh"}, {"standardize": True}]
)
def test_a_network_or_scaling_that_is_given_gets_the_plain_columns(iris, given):
    model = NetClassifier(alpha=1, max_iter=2, **given).fit(*iris).model_
    np.testing.assert_array_equal(model.features.matrix(iris[0]), iris[0])


def test_every_form_of_rows_is_compressed_alike_and_none_is_changed(iris, tmp_path):
    X, y = iris
    X.flags.writeable = False
    fitted = NetClassifier(alpha=1, max_iter=20).fit(X, y)
    fitted.save(tmp_path / "m")
    model = NetClassifier.load(tmp_path / "m")
    for rows in (X, sparse.csr_array(X), da.from_array(X, chunks=(40, 4))):
        np.testing.assert_allclose(model.predict_proba(rows), fitted.predict_proba(X), atol=1e-13)
    with pytest.raises(ValueError, match="row 2"):
        model.predict([[1, 1, 1, 1], [1, np.inf, 1, 1]])
