"""What all three kinds of fit promise about new rows."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.inspection import permutation_importance

from rnnport import multinom, neuralnet, nnet, r

IRIS = r.data("iris")
INPUTS = ["Petal.Length", "Sepal.Width"]
X = IRIS[INPUTS]
Y = IRIS["Petal.Width"]
LINE = "Petal.Width ~ Petal.Length + Sepal.Width"
CLASSES = "Species ~ Petal.Length + Sepal.Width"

# Each takes the training table and a stream.
REGRESSIONS = {
    "nnet": lambda d, rng: nnet(LINE, d, size=2, linout=True, trace=False, rng=rng),
    "neuralnet": lambda d, rng: neuralnet(LINE, d, threshold=0.5, rng=rng),
    "matrix": lambda d, rng: nnet(X, Y, size=2, linout=True, trace=False, rng=rng),
}
CLASSIFIERS = {
    "nnet classes": lambda d, rng: nnet(CLASSES, d, size=2, decay=0.01, trace=False, rng=rng),
    "multinom": lambda d, rng: multinom(CLASSES, d, trace=False),
    "neuralnet classes": lambda d, rng: neuralnet(
        CLASSES, d, hidden=2, linear_output=False, threshold=0.3, rng=rng
    ),
}
FITS = REGRESSIONS | CLASSIFIERS
TABLES = {
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "columns": lambda frame: {name: frame[name].array for name in frame},
    "records": lambda frame: frame.to_dict("records"),
    "rows": lambda frame: [row for _, row in frame.iterrows()],
}


def fitted(kind, data=IRIS):
    return FITS[kind](data, r.Stream(1))


@pytest.mark.parametrize("kind", REGRESSIONS)
def test_one_output_is_a_vector_on_the_rows_index(kind):
    fit = fitted(kind)
    rows = IRIS.iloc[::-3]
    errors = rows["Petal.Width"] - fit.predict(rows[INPUTS])
    assert isinstance(errors, pd.Series)
    assert errors.index.equals(rows.index)
    assert errors.abs().mean() < 0.3


def test_fitted_values_and_residuals_are_vectors():
    for fit in (fitted("nnet"), fitted("matrix")):
        pd.testing.assert_series_equal(Y - fit.fitted_values, fit.residuals, check_names=False)
        pd.testing.assert_series_equal(fit.predict(), fit.fitted_values)
    two = multinom("Petal.Width > 1.5 ~ Sepal.Length", IRIS, trace=False)
    assert two.fitted_values.shape == two.residuals.shape == (150,)
    deep = fitted("neuralnet")
    assert (deep.response - deep.net_result[0]).shape == (150,)
    pd.testing.assert_series_equal(deep.compute(IRIS).net_result, deep.net_result[0])


def test_arrays_give_flat_arrays():
    x = X.to_numpy()
    fit = nnet(x, Y.to_numpy(), size=1, linout=True, trace=False)
    deep = fitted("neuralnet")
    results = [fit.fitted_values, fit.residuals, fit.predict(), fit.predict(x), deep.predict(x)]
    for values in [*results, deep.compute(x).net_result]:
        assert type(values) is np.ndarray
        assert values.shape == (150,)


def test_a_series_is_the_rows_of_a_lone_input():
    cars = pd.Series([1.0, 2.0, 3.0], ["a", "b", "c"], name="speed")
    fit = nnet(cars, cars / 4, size=1, trace=False)
    assert fit.predict(cars).index.equals(cars.index)
    assert fit.residuals.index.equals(cars.index)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("kind", FITS)
def test_any_table_is_read_by_name(kind, table):
    expected = fitted(kind).outputs(X)
    fit = fitted(kind, TABLES[table](IRIS) if kind != "nnet classes" else IRIS)
    np.testing.assert_array_equal(fit.outputs(TABLES[table](X.iloc[:, ::-1])), expected)


def test_a_matrix_fit_takes_any_table():
    expected = fitted("matrix").wts
    for convert in TABLES.values():
        fit = nnet(convert(X), pl.Series(Y), size=2, linout=True, trace=False, rng=r.Stream(1))
        np.testing.assert_array_equal(fit.wts, expected)
        assert list(fit.predictor().kinds) == INPUTS


@pytest.mark.parametrize("kind", FITS)
def test_one_rows_series_is_read_by_name(kind):
    fit = fitted(kind)
    np.testing.assert_array_equal(fit.outputs(IRIS.iloc[70, ::-1]), fit.outputs(IRIS.iloc[[70]]))


@pytest.mark.parametrize("kind", FITS)
def test_columns_with_other_names_are_refused(kind):
    with pytest.raises(ValueError, match=r"Petal\.Length"):
        fitted(kind).predict(X.iloc[:, ::-1].rename(columns=str.lower))


@pytest.mark.parametrize("kind", FITS)
def test_an_infinite_input_gets_no_answer(kind):
    fit = fitted(kind)
    rows = pd.DataFrame({"Petal.Length": [4, np.inf, np.nan], "Sepal.Width": 3})
    with pytest.raises(ValueError, match="infinite"):
        fit.predict(rows[:2])
    predictor = fit.predictor()
    assert np.isnan(predictor.outputs(rows)).all(axis=1).tolist() == [False, True, True]
    faults = [(fault.row, fault.column, fault.kind) for fault in predictor.faults(rows)]
    assert faults == [(1, "'Petal.Length'", "infinite"), (2, "'Petal.Length'", "missing")]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("Species ~ log(Petal.Width)", 0),
        ("Species ~ Petal.Width:Petal.Length", 1e200),
        ("Petal.Width > 1 ~ Petal.Length + offset(log(Petal.Width))", 0),
    ],
)
def test_a_formula_that_computes_an_infinite_value_gets_no_answer(formula, value):
    fits = [multinom(formula, IRIS, trace=False)]
    if "offset" not in formula:
        fits.append(nnet(formula, IRIS, size=2, trace=False))
    row = pd.DataFrame({"Petal.Width": [value], "Petal.Length": [value]})
    for fit in fits:
        with np.errstate(over="ignore"):
            with pytest.raises(ValueError, match="infinite"):
                fit.predict(row, type="class")
            assert np.isnan(fit.predictor().outputs(row)).all()
            assert len(fit.predictor().faults(row)) == 1


@pytest.mark.parametrize("kind", ["multinom", "nnet classes"])
def test_a_logical_is_not_taken_for_a_number(kind):
    with pytest.raises((TypeError, ValueError), match=r"Sepal\.Width"):
        fitted(kind).predict(X.assign(**{"Sepal.Width": True}))


@pytest.mark.parametrize("kind", FITS)
def test_a_private_stream_gives_the_shared_streams_fit_and_leaves_it_alone(kind):
    r.set_seed(1)
    expected = FITS[kind](IRIS, r.random.SHARED).outputs(X)
    before = r.random.SHARED.state
    np.testing.assert_array_equal(fitted(kind).outputs(X), expected)
    np.testing.assert_array_equal(r.random.SHARED.state, before)


def test_ties_between_classes_draw_from_the_stream_given():
    for fit in (fitted("multinom"), fitted("nnet classes")):
        tied = replace(fit, wts=np.zeros_like(fit.wts))
        r.set_seed(5)
        expected = tied.predict(X, type="class")
        before = r.random.SHARED.state
        assert expected.nunique() == 3
        assert tied.predict(X, type="class", rng=r.Stream(5)).equals(expected)
        assert set(tied.to_sklearn().predict(X)) == {"setosa"}
        np.testing.assert_array_equal(r.random.SHARED.state, before)


@pytest.mark.parametrize("kind", FITS)
def test_scikit_learns_tools_work_on_a_fit(kind):
    fit = fitted(kind)
    np.testing.assert_array_equal(fit.predictor().outputs(X), fit.outputs(X))
    model = pickle.loads(pickle.dumps(fit.to_sklearn()))
    truth = Y if kind in REGRESSIONS else IRIS["Species"]
    assert model.feature_names_in_.tolist() == INPUTS
    assert model.score(X, truth) > 0.9
    found = permutation_importance(model, X, truth, n_repeats=1, random_state=0)
    assert found.importances_mean.argmax() == 0


def test_two_classes_have_a_probability_each():
    fit = multinom("Petal.Width > 1.5 ~ Sepal.Length", IRIS, trace=False)
    second = fit.predict(IRIS, type="probs")
    assert fit.predictor().classes == ["FALSE", "TRUE"]
    np.testing.assert_array_equal(fit.predictor().outputs(IRIS).T, [1 - second, second])


def test_a_new_level_is_an_error_in_predict_and_a_fault_in_the_predictor():
    fit = nnet("Petal.Width ~ Species", IRIS, size=1, linout=True, trace=False)
    rows = pd.DataFrame({"Species": ["setosa", "rose"]})
    with pytest.raises(ValueError, match="rose"):
        fit.predict(rows)
    assert np.isnan(fit.predictor().outputs(rows)).ravel().tolist() == [False, True]
    assert [fault.row for fault in fit.predictor().faults(rows)] == [1]


def test_a_fit_without_names_says_that_it_goes_by_position():
    assert nnet(X.to_numpy(), Y, size=1, trace=False).predictor().by_position
    assert not fitted("matrix").predictor().by_position


def test_a_neuralnet_may_hold_an_activation_of_its_own():
    fit = fitted("neuralnet")
    own = pickle.loads(pickle.dumps(replace(fit, act_fct=np.sign)))
    first, second = fit.weights[0]
    expected = second[0] + np.sign(first[0] + X.to_numpy() @ first[1:]) @ second[1:]
    np.testing.assert_allclose(own.outputs(X), expected, 1e-15)


def test_named_tuples_are_read_by_name():
    rows = X.set_axis(["a", "b"], axis=1)
    fit = nnet(rows, Y, size=2, linout=True, trace=False, rng=r.Stream(1))
    backwards = list(rows[["b", "a"]].itertuples(index=False))
    np.testing.assert_array_equal(fit.predict(backwards), fit.predict(rows))
    np.testing.assert_array_equal(fit.predictor().outputs(backwards), fit.outputs(rows))


def test_a_neuralnet_knows_its_logical_inputs():
    rows = {"y": [0, 1, 1], "on": [True, False, True], "x": [1, 2, 3]}
    fit = neuralnet("y ~ on + x", rows, threshold=100)
    assert fit.predictor().kinds == {"on": "logical", "x": "number"}
    np.testing.assert_array_equal(fit.to_sklearn().predict(rows), fit.predict(rows))
