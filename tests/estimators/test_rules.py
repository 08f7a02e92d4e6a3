"""Which rows get an answer, how levels match and which columns are left out."""

import pickle
import zipfile

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from rnnport import NetClassifier, NetRegressor, r

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def quick(kind=NetRegressor, **settings):
    return kind(**{"alpha": 1, "max_iter": 30, "random_state": 0} | settings)


@pytest.fixture(scope="module")
def petals():
    X = r.data("iris").assign(wide=lambda iris: iris["Sepal.Width"] > 3)
    y = X.pop("Petal.Length")
    return quick().fit(X, y), X, y


@pytest.mark.parametrize("spelling", ["Setosa", "setosa ", " SETOSA"])
def test_a_level_matches_in_another_case_or_spacing(petals, spelling):
    model, X, _ = petals
    assert model.predict(X[:1].assign(Species=spelling)) == model.predict(X[:1])


def test_a_word_that_fits_two_levels_is_new():
    model = quick().fit({"g": ["Aa", "AA", "007"] * 5}, [1, 2, 3] * 5)
    assert model.predict({"g": [7]}) == model.predict({"g": ["007"]})
    with pytest.warns(UserWarning, match="'aa' was not seen") as caught:
        model.predict({"g": ["aa"]})
    assert caught[0].filename == __file__


def test_a_new_level_of_a_computed_factor_is_named():
    model = quick(formula="~ factor(n)").fit({"n": [4, 6, 8] * 5}, [1, 2, 3] * 5)
    with pytest.warns(UserWarning, match="the level .?5.? was not seen"):
        assert model.predict({"n": [5]}) == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *(("Petal.Width", value) for value in ("0.2 cm", np.inf, True)),
        ("wide", "yes"),
        ("wide", 7),
        ("Species", "#DIV/0!"),
    ],
)
def test_an_unreadable_cell_is_an_error(petals, column, value):
    model, X, _ = petals
    with pytest.raises(ValueError, match=column):
        model.predict(X[:1].assign(**{column: value}))


def test_a_spreadsheets_error_is_no_level(petals):
    model, X, _ = petals
    rows = X[:2].assign(Species=["#REF!", "setosa"])
    assert np.isnan(model.predictor().outputs(rows)).ravel().tolist() == [True, False]
    assert [fault.cause for fault in model.predictor().faults(rows)] == ["'#REF!' is not a value"]


@pytest.mark.parametrize(("column", "value"), [("Petal.Width", True), ("wide", 7)])
def test_logicals_and_numbers_are_kept_apart_in_a_table_without_factors(petals, column, value):
    X = petals[1][["Petal.Width", "wide"]]
    model = quick().fit(X, petals[2])
    rows = X[:2].to_dict("records")
    rows[1][column] = value
    with pytest.raises(ValueError, match=f"row 2, column '{column}'"):
        model.predict(rows)
    assert np.isnan(model.predictor().outputs(rows)).ravel().tolist() == [False, True]
    assert [fault.row for fault in model.predictor().faults(rows)] == [1]
    np.testing.assert_array_equal(model.predict(X.astype(float)), model.predict(X))


def test_several_targets_are_matched_by_name(petals):
    X, Y = petals[1].iloc[:, :1], petals[1].iloc[:, 1:3]
    backwards = Y.iloc[:, ::-1]
    model = quick().fit(X, Y, validation_data=(X, backwards))
    assert model.history_ == quick().fit(X, Y, validation_data=(X, Y)).history_
    assert model.score(X, backwards) == model.score(X, pl.from_pandas(backwards))
    assert model.score(X, backwards) == model.score(X, Y)


@pytest.mark.parametrize("x", [0, -1])
def test_a_formula_without_a_value_is_an_error(x):
    model = quick(formula="~ log(x)").fit({"x": [1, 2, 4]}, [0, 1, 2])
    with pytest.raises(ValueError, match=r"row 2, column log\(x\)"):
        model.predict({"x": [1, x]})


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, da.from_array, pd.DataFrame])
def test_an_empty_row_needs_one_in_training(iris, form):
    X, y = iris
    X[0, :3] = X[1, 1:] = np.nan
    new = X[:3].copy()
    new[2] = np.nan
    model = quick(NetClassifier, max_iter=3).fit(form(X), y)
    with pytest.raises(ValueError, match="row 3: every input is missing"):
        np.asarray(model.predict(form(new)))
    X[9] = np.nan
    model = pickle.loads(pickle.dumps(model.fit(form(X), y)))
    assert np.isfinite(np.asarray(model.predict_proba(form(new)))).all()


def test_only_the_columns_that_are_read_make_a_row_empty(petals):
    _, X, y = petals
    model = quick(formula="~ Species + Petal.Width").fit(X, y)
    empty = X[:1].assign(**{"Species": None, "Petal.Width": np.nan})
    with pytest.raises(ValueError, match="every input is missing"):
        model.predict(empty)
    quick(formula="~ Species + Petal.Width").fit(X, y, validation_data=(empty, [3]))
    assert np.isfinite(model.set_params(solver="adam").partial_fit(empty, [3]).predict(empty))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_identifiers_are_left_out_and_not_saved(petals, tmp_path, method):
    _, X, y = petals
    names = [f"Person {k}" for k in range(150)]
    named = X.assign(name=names, patient_id=np.arange(150) * 7, n=np.arange(150))
    with pytest.warns(UserWarning, match=r"'name' \(an identifier\), 'patient_id'"):
        model = getattr(quick(), method)(named, y)
    model.save(tmp_path / "m")
    assert b"Person" not in zipfile.ZipFile(tmp_path / "m").read("model.json")
    assert NetRegressor.load(tmp_path / "m").columns_left_out_ == {
        "name": "an identifier",
        "patient_id": "an identifier",
        "n": "row numbers",
    }
    expected = getattr(quick(), method)(X, y).predict(X)
    np.testing.assert_array_equal(model.predict(named), expected)
    np.testing.assert_array_equal(model.predict(X), expected)


def test_a_count_is_kept_if_it_is_named_or_alone():
    X = pd.DataFrame({"t": np.arange(20), "z": np.arange(20) % 3})
    assert quick(formula="~ . + t").fit(X, X["t"]).network_.sizes[0] == 2
    assert quick().fit(X[["t"]], X["t"]).columns_left_out_ == {}
    with pytest.raises(ValueError, match="no column is left"):
        quick().fit(X[["t"]].astype(str), X["t"])


@pytest.mark.parametrize(
    "form",
    [pl.from_pandas, pa.table, lambda X: X.to_dict("list"), lambda X: X.to_dict("records")],
    ids=["polars", "arrow", "columns", "records"],
)
@pytest.mark.parametrize("columns", [slice(None), slice(3)], ids=["mixed", "numbers"])
def test_every_kind_of_table_is_read_by_name(petals, form, columns):
    X, y = petals[1].iloc[:, columns].reset_index(drop=True), petals[2]
    expected = quick().fit(X, y).predict(X)
    model = quick().fit(form(X), pl.Series(y.to_numpy()))
    np.testing.assert_allclose(model.predict(form(X.iloc[:, ::-1])), expected, rtol=1e-9)
    np.testing.assert_allclose(model.predict(X.iloc[70][::-1]), expected[[70]], rtol=1e-9)


def test_columns_of_which_only_some_have_names_are_not_taken_by_position(petals):
    X = petals[1].iloc[:, :3].set_axis(["length", 0, 1], axis=1)
    model = pickle.loads(pickle.dumps(quick().fit(X, petals[2])))
    np.testing.assert_array_equal(model.predict(X.iloc[:, ::-1]), model.predict(X))


def test_arrow_types_are_as_pandas_own():
    X = pd.DataFrame({"day": pd.date_range("2020", periods=30), "g": pd.Categorical([*"abc"] * 10)})
    X["flag"] = pd.array([True, None, False] * 10)
    arrow = pa.table(X).to_pandas(types_mapper=pd.ArrowDtype).astype({"day": "date32[pyarrow]"})
    y = np.arange(30) % 7
    np.testing.assert_array_equal(
        quick().fit(arrow, y).predict(arrow), quick().fit(X, y).predict(X)
    )


def test_duplicate_entries_of_a_sparse_matrix_are_summed():
    words = np.random.default_rng(0).integers(5, size=(40, 30))
    counts = sparse.csr_array((np.ones(words.size), words.ravel(), np.arange(41) * 30))
    y = (words == 0).sum(axis=1)
    found = quick().fit(counts, y)
    np.testing.assert_allclose(found.predict(counts), found.predict(counts.toarray()), rtol=1e-12)
    holed = sparse.csr_array(([1, np.nan, np.nan, 2], [0, 0, 0, 1], [0, 4]), (1, 5))
    np.testing.assert_allclose(found.predict(holed), found.predict(holed.toarray()), rtol=1e-12)
    assert counts.nnz == words.size
    counts.sum_duplicates()
    np.testing.assert_array_equal(found.theta_, quick().fit(counts, y).theta_)


def test_a_pipeline_transforms_the_validation_rows(iris):
    X, y = iris
    with sklearn.config_context(enable_metadata_routing=True):
        net = quick(NetClassifier).set_fit_request(X_val=True, y_val=True)
        pipeline = Pipeline([("scale", StandardScaler()), ("net", net)], transform_input=["X_val"])
        pipeline.fit(X, y, X_val=X, y_val=y)
    assert net.history_["validation_accuracy"][-1] == pytest.approx(pipeline.score(X, y))
    with pytest.raises(ValueError, match="both X_val and y_val"):
        net.fit(X, y, X_val=X)


@pytest.mark.parametrize("kind", [NetClassifier, NetRegressor])
def test_an_unknown_parameter_is_an_error_about_the_estimator(kind):
    with pytest.raises(TypeError, match=f"^{kind.__name__}.*warm_start"):
        kind(warm_start=True)
