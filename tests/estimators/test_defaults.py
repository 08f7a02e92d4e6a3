"""What "auto" chooses. How well it chooses is measured by benchmarks/accuracy.py."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from rnnport import NetClassifier
from rnnport.estimators import search
from rnnport.net.layout import Network
from rnnport.training.rows import Rows


@pytest.mark.parametrize("n_rows", [400, 6000])
def test_noise_is_not_learned(n_rows):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows + 5000, 20)), rng.random(n_rows + 5000) < 0.2
    train, test = slice(n_rows), slice(n_rows, None)
    chosen, weak = (
        log_loss(y[test], model.fit(X[train], y[train]).predict_proba(X[test]))
        for model in (NetClassifier(32, alpha=alpha, random_state=0) for alpha in ("auto", 0.1))
    )
    base_rate = log_loss(y[test], np.full(5000, y[train].mean()))
    assert chosen < 1.01 * base_rate < weak


def test_a_sharp_boundary_gets_a_light_penalty_and_the_choice_can_be_given():
    X = np.random.default_rng(0).uniform(-1, 1, (1300, 2))
    y = X[:, 0] * X[:, 1] > 0
    model = NetClassifier(random_state=0).fit(X[:300], y[:300])
    assert model.alpha_ < 1
    assert model.score(X[300:], y[300:]) > 0.96
    given = NetClassifier(alpha=model.alpha_, random_state=0).fit(X[:300], y[:300])
    np.testing.assert_array_equal(
        given.coefs_[0], model.coefs_[0][:, :32]
    )  # the rest is blended in
    assert (model.alpha, given.alpha_, given.alpha_losses_) == ("auto", model.alpha_, {})


@pytest.mark.parametrize("best", [0.001, 0.02, 2, 10, 50, 3000])
def test_the_walk_finds_the_bottom_of_a_curve(best):
    losses = {}

    def loss_at(step):
        alpha = search.ALPHAS[step]
        return losses.setdefault(alpha, 1 + np.log(alpha / best) ** 2)

    search._walk(loss_at)
    assert search._lowest(losses) == best


def test_validation_data_is_only_watched(iris):
    X, y = iris
    alone = NetClassifier(4, random_state=0).fit(X[::2], y[::2])
    watched = NetClassifier(4, random_state=0).fit(X[::2], y[::2], None, (X[1::2], y[1::2]))
    np.testing.assert_array_equal(watched.theta_, alone.theta_)
    assert "validation_cost" in watched.history_


def test_a_rate_that_is_given_stays_constant(iris):
    def fitted(**settings):
        return NetClassifier(alpha=1, max_iter=5, random_state=0, **settings).fit(*iris).theta_

    np.testing.assert_array_equal(fitted(learning_rate_init=0.001), fitted(solver="adam"))
    assert not np.array_equal(fitted(batch_size=150), fitted(solver="adam"))


def test_rare_columns_are_not_blown_up():
    rare = np.arange(100) < 2
    X = np.c_[np.arange(100) * 3.0, rare, rare * 0.2, rare * 500]
    y = np.arange(100) % 2

    def scaling(X, **settings):
        return NetClassifier(4, alpha=1, max_iter=1, **settings).fit(X, y).scaling_

    np.testing.assert_allclose(scaling(X), [X.mean(0), [X[:, 0].std(), 2 / 3, 0.2, 500]])
    np.testing.assert_allclose(scaling(X, standardize=True), [X.mean(0), X.std(0)])
    np.testing.assert_allclose(scaling(sparse.csr_array(X[:, 1:])), [[0, 0, 0], [1, 1, 500]])
    grades = pd.DataFrame({"g": pd.Categorical(np.arange(100) % 5, ordered=True)})
    assert scaling(grades).scale.tolist() == [2 / 3] * 4


def test_no_level_is_favoured_for_coming_first():
    """With a first level as the baseline, the penalty would put `a` and `b` 0.02 apart."""
    X = pd.DataFrame({"g": ["a", "b", "c"] * 20})
    y = np.repeat(np.arange(20), 3) < np.tile([16, 16, 4], 20)
    model = NetClassifier(alpha=1, random_state=0).fit(X, y)
    assert model.model_.features.inputs == ["ga", "gb", "gc"]
    a, b, c = model.predict_proba(X[:3])[:, 1]
    assert abs(a - b) < 0.002
    assert c < 0.5 < a


@pytest.mark.parametrize(
    "settings", [{"hidden_layer_sizes": 32}, {"formula": "~ g"}, {"init": np.ones(162)}], ids=str
)
def test_rs_columns_stay_where_the_user_counts_on_them(settings):
    X, y = pd.DataFrame({"g": ["a", "b", "c"] * 4}), [0, 1] * 6
    assert NetClassifier(max_iter=1, **settings).fit(X, y).model_.features.inputs == ["gb", "gc"]


@pytest.mark.parametrize(
    ("n_rows", "fits", "held"), [(200, 5, 200), (1200, 3, 1200), (6000, 1, 1200)]
)
def test_a_smaller_table_gets_more_folds(n_rows, fits, held):
    rows = Rows(np.zeros((n_rows, 4)), np.arange(n_rows) % 2, 2)
    network = Network((4, 32, 2), ("relu",), "softmax")
    pairs = search.make_folds(rows, network, np.random.default_rng(0)).pairs
    assert len(pairs) == fits
    assert len({row for _, scored in pairs for row in scored.subset}) == held
    for train, scored in pairs:
        assert sorted([*train.subset, *scored.subset]) == [*range(n_rows)]
