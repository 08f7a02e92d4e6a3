"""The default classifier of a small table is three fits in one network."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from rnnport import NetClassifier, NetRegressor
from rnnport.estimators import blending


def logits(member, inputs):
    hidden = np.maximum(member.hidden[0] + inputs @ member.hidden[1:], 0)
    return member.output[0] + hidden @ member.output[1:]


@pytest.fixture
def members(monkeypatch):
    found, make = [], blending.Member
    monkeypatch.setattr(blending, "Member", lambda *parts: found.append(make(*parts)) or found[-1])
    return found


def test_the_logits_are_an_average_that_favours_the_lowest_loss(iris, members):
    model = NetClassifier(random_state=0).fit(*iris)
    assert model.network_.sizes == (4, 32 + 6 + 100, 3)
    parts = np.stack([logits(m, model.model_.inputs(iris[0])).ravel() for m in members], 1)
    whole = model.decision_function(iris[0]).ravel()
    shares = np.linalg.lstsq(parts, whole)[0]
    np.testing.assert_allclose(parts @ shares, whole, rtol=0, atol=1e-10)
    assert shares.sum() == pytest.approx(0.96)
    assert np.argsort(-shares).tolist() == np.argsort([m.loss for m in members]).tolist()


def test_each_member_predicts_on_the_models_own_inputs(members):
    """Two are trained on another scale, which rare 0/1 columns show."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(5, 3, 400), rng.random((400, 4)) < 0.08]
    y = X[:, 1:].any(1) ^ (rng.random(400) < 0.02)
    inputs = NetClassifier(random_state=0).fit(X, y).model_.inputs(X)
    for member in members:
        chance = 1 / (1 + np.exp(-np.diff(logits(member, inputs))))
        assert log_loss(y, chance) < member.loss  # on rows that it has seen


def test_the_linear_member_passes_over_idle_columns(members):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 41))
    NetClassifier(random_state=0).fit(X, X[:, 0] + rng.normal(0, 0.5, 200) > 0)
    sizes = abs(members[1].hidden[1:, 0])
    assert sizes[1:].sum() < sizes[0]  # under a squared penalty they sum to over twice as much


def test_a_column_that_never_varied_sways_no_member(iris):
    X = np.c_[iris[0], np.zeros(150)]
    model = NetClassifier(random_state=0).fit(X, iris[1])
    expected = model.predict_proba(X)
    X[:, -1] = 5
    np.testing.assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"alpha": 1},
        {"hidden_layer_sizes": 32},
        {"activation": "tanh"},
        {"solver": "lbfgs"},
        {"init": "he"},
        {"max_iter": 50},
        {"keep_prob": 0.9},
        {"standardize": True},
        {"early_stopping": True},
        {"output": "logistic"},
    ],
    ids=str,
)
def test_a_setting_gives_one_plain_fit(iris, settings):
    assert NetClassifier(random_state=0, **settings).fit(*iris).network_.sizes == (4, 32, 3)


def test_other_data_give_one_plain_fit(iris):
    X, y = iris
    for model in (
        NetClassifier().fit(X[::4], y[::4]),
        NetClassifier().fit(np.tile(X, (7, 1)), np.tile(y, 7)),
        NetClassifier().fit(sparse.csr_array(X), y),
        NetRegressor().fit(X[:, 1:], X[:, 0]),
    ):
        assert model.network_.sizes[1] == 32


def test_rows_without_weight_reach_no_member(iris):
    X, y = iris[0].copy(), iris[1]
    weights = np.arange(150) % 5 > 0
    first = NetClassifier(random_state=0).fit(X, y, weights)
    X[~weights] = 1e3
    np.testing.assert_array_equal(
        NetClassifier(random_state=0).fit(X, y, weights).theta_, first.theta_
    )


def test_a_blend_can_be_saved_and_trained_further(iris, tmp_path):
    model = NetClassifier(random_state=0).fit(*iris)
    model.save(tmp_path / "m")
    expected = model.predict_proba(iris[0])
    opened = NetClassifier.load(tmp_path / "m")
    np.testing.assert_array_equal(opened.predict_proba(iris[0]), expected)
    assert model.partial_fit(*iris).score(*iris) > 0.95


def test_ctrl_c_keeps_the_penalised_network(iris, monkeypatch):
    def interrupt(*given, **named):
        raise KeyboardInterrupt

    monkeypatch.setattr(blending, "summed_loss", interrupt)
    with pytest.warns(UserWarning, match="interrupted"):
        model = NetClassifier(random_state=0).fit(*iris)
    assert model.interrupted_
    assert model.network_.sizes == (4, 32, 3)
    assert model.score(*iris) > 0.95
