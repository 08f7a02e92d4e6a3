"""Missing values and unseen levels."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV

from rnnport import NetClassifier
from rnnport.estimators import origins


def net(**settings):
    return NetClassifier(**{"alpha": 1, "max_iter": 30, "random_state": 0} | settings)


def test_every_row_of_a_raw_frame_is_used_and_scored(holed):
    X, y = holed
    before = X.copy()
    model = net().fit(X, y)
    features = model.model_.features
    assert list(features.gap_counts.values()) == [15] * 4
    assert features.inputs[-4:] == [f"is.na({n})" for n in ("Sepal.Width", "text", "size", "wide")]
    assert origins.fillings(features)["Sepal.Width"] == f"the mean, {X['Sepal.Width'].mean():.6g}"
    read = [features.inputs[k] for k in origins.inputs_by_column(features)["text"]]
    assert read == ["texta", "textA", "textb", "is.na(text)"]
    assert (model.model_.run.n_rows, features.faults(X)) == (150, [])
    assert model.score(X, y) > 0.95
    pd.testing.assert_frame_equal(X, before)
    # A row's answer does not depend on the rows beside it, even where a whole column is empty.
    alone = [model.predict_proba(X.iloc[[k]].astype(object).infer_objects()) for k in range(5)]
    np.testing.assert_allclose(np.vstack(alone), model.predict_proba(X)[:5], rtol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix, pd.DataFrame])
def test_the_network_sees_which_values_were_missing(form):
    y = np.arange(200) % 2
    X = np.c_[np.where(y, np.nan, 3.0), np.random.default_rng(0).normal(size=200)]
    assert net().fit(form(X), y).score(form(X), y) == 1
    assert np.isnan(X).sum() == 100


def test_a_column_that_is_one_word_or_empty_still_tells():
    X = pd.DataFrame({"comment": ["late", None] * 50})
    assert net().fit(X, [1, 0] * 50).score(X, [1, 0] * 50) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_first_gap_becomes_the_training_mean(iris, form):
    X, y = iris
    model = net().fit(form(X), y)
    holed, filled = X.copy(), X.copy()
    holed[::3, 2], filled[::3, 2] = np.nan, X[:, 2].mean()
    found, expected = (model.predict_proba(form(rows)) for rows in (holed, filled))
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_a_level_without_a_training_row_is_unseen(mixed):
    X, y = mixed
    X["text"] = pd.Categorical(X["text"], ["unused", "a", "A", "b", "weightless"])
    X.loc[X.index[0], "text"] = "weightless"
    model = net().fit(X, y, np.arange(150) > 0)
    expected = model.predict_proba(X.assign(text=None))
    for level in ("unused", "weightless", "new"):
        with pytest.warns(UserWarning, match=f"column 'text': the level '{level}' was not seen"):
            found = model.predict_proba(X.assign(text=level))
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("value", [np.nan, 7.0])
def test_a_column_that_never_varied_cannot_sway_a_prediction(iris, value):
    X, y = iris
    model = net(solver="adam", alpha=0).fit(np.c_[X, np.full(150, value)], y)
    low, high = (model.predict_proba(np.c_[X, np.full(150, x)]) for x in (0, 1000))
    np.testing.assert_array_equal(low, high)


def test_rows_held_out_teach_neither_means_nor_levels():
    X = pd.DataFrame({"x": [np.nan, *2.0 ** np.arange(19)], "id": list("abcdefghijklmnopqrst")})
    features = (
        net(validation_fraction=0.2, formula="~ x + id").fit(X, np.arange(20) % 2).model_.features
    )
    trained = X["id"].isin(features.encoder.levels["id"])
    assert trained.sum() == 16
    assert features.filler.means[0] == pytest.approx(X["x"][trained].mean(), rel=1e-15)


@pytest.mark.filterwarnings("ignore:.*not seen in training")
def test_a_search_survives_a_rare_level(mixed):
    X, y = mixed
    X.loc[X.index[7], "text"] = "once"
    search = GridSearchCV(net(), {"alpha": [1e4, 1]}, cv=3, error_score="raise").fit(X, y)
    assert search.best_params_ == {"alpha": 1}


def test_partial_fit_learns_a_level_that_comes_later():
    X = pd.DataFrame({"g": pd.Categorical(list("ab" * 10 + "c" * 10))})
    y, model = X["g"] == "c", net(learning_rate_init=0.05, alpha=0)
    model.partial_fit(X[:20], y[:20], [False, True])
    for _ in range(30):
        model.partial_fit(X, y)
    assert model.score(X, y) == 1


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("levels", ["abz", "zab"])
def test_in_partial_fit_a_level_is_unseen_until_it_comes(levels, ordered, tmp_path):
    X = pd.DataFrame({"g": pd.Categorical(list("ab" * 10), list(levels), ordered)})
    net().partial_fit(X, X["g"] == "a", [False, True]).save(tmp_path / "m")
    model, new = NetClassifier.load(tmp_path / "m"), pd.DataFrame({"g": ["z", "new", "a"]})
    with pytest.warns(UserWarning, match="'z' was not seen.*'new' was not seen"):
        declared, unseen, seen = model.predict_proba(new)[:, 0]
    assert declared == pytest.approx(unseen, abs=1e-15) != seen
    model.partial_fit(new[:1], [True])
    with pytest.warns(
        UserWarning, match="^column 'g': the level 'new' was not seen in training\\."
    ):
        declared, unseen, _ = model.predict_proba(new)[:, 0]
    assert declared != pytest.approx(unseen)


def test_infinity_is_no_gap(mixed):
    X, y = mixed
    with pytest.raises(ValueError, match=r"row 10, column log.*: the value is infinite"):
        net(formula="~ log(Petal.Width - 0.1) + text").fit(X, y)
    model = net().fit(X, y)
    X.loc[X.index[2], "Sepal.Width"] = -np.inf
    for refused in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match=r"row 3, column 'Sepal\.Width': the value is infin"):
            refused(X)


def test_the_labs_weights_refuse_a_gap():
    model = NetClassifier.from_weights(np.ones((2, 3)), np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"missing value.*row 2, column 1"):
        model.predict([[1, 1], [np.nan, 1]])
