import numpy as np
import pandas as pd
import pytest

from rnnport import neuralnet, r

IRIS = r.data("iris")
LINE = "Petal.Width ~ Petal.Length + Sepal.Width"


def seeded(formula=LINE, data=IRIS, **options):
    r.set_seed(1)
    return neuralnet(formula, data, **{"threshold": 0.5, **options})


def test_rs_values():
    fit = seeded("Species ~ .", hidden=3, linear_output=False, threshold=0.01)
    error, _, steps, first = fit.result_matrix[1].iloc[:4]
    assert (steps, first) == (12025, -5.049830832331599)
    assert error == pytest.approx(1.0019390752575374, rel=1e-13)


def test_outputs_are_named_for_the_classes_that_they_stand_for():
    fit = seeded("Species ~ .", IRIS[::-1], hidden=3, linear_output=False)
    assert (fit.predict(IRIS).idxmax(axis=1) == IRIS["Species"].astype(str)).mean() > 0.95


def test_columns_go_by_name_and_arrays_by_position():
    fit, columns = seeded(), IRIS[["Petal.Length", "Sepal.Width"]]
    expected = fit.predict(IRIS).to_numpy()
    for data in (columns.iloc[:, ::-1], columns.to_numpy(), pd.DataFrame(columns.to_numpy())):
        np.testing.assert_allclose(fit.predict(data), expected, 1e-14)
    with pytest.raises(ValueError, match=r"no column 'Sepal\.Width'"):
        fit.predict(IRIS[["Petal.Length", "Sepal.Length"]])
    assert fit.predict(columns.where(columns < 6.8)).isna().sum().item() == 1
    assert [units.shape[1:] for units in fit.predict(IRIS, all_units=True)] == [(2,), (1,), ()]


def test_a_lone_column_needs_no_name():
    fit = seeded("Petal.Width ~ Petal.Length")
    assert fit.predict({"x": IRIS["Petal.Length"]}).equals(fit.predict(IRIS))


def test_excluded_weights_are_zero_so_the_fit_predicts():
    fit = seeded(exclude=[3])
    assert fit.weights[0][0][2, 0] == 0
    assert fit.predict(IRIS).notna().all(axis=None)


def test_a_fit_can_start_another():
    first = seeded(hidden=(2, 2))
    assert seeded(hidden=(2, 2), startweights=first.weights).result_matrix.loc["steps", 1] == 1


def test_repetitions_that_converge_are_kept():
    steps = seeded(rep=3).result_matrix.loc["steps"]
    with pytest.warns(UserWarning, match="2 of 3"):
        assert list(seeded(rep=3, stepmax=steps.min()).result_matrix.loc["steps"]) == [steps.min()]
    with pytest.warns(UserWarning, match="1 of 1"):
        failed = seeded(stepmax=2)
    with pytest.raises(ValueError, match="did not converge"):
        failed.predict(IRIS)


def test_lifesign(capsys):
    steps = seeded(lifesign="full", lifesign_step=10).result_matrix.loc["steps", 1]
    assert len(capsys.readouterr().err.splitlines()) == (steps - 1) // 10 + 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hiden": 2}, "hiden"),
        ({"rng": np.random.default_rng(0)}, r"r\.Stream"),
        ({"hidden": (2, 0)}, "hidden"),
        ({"algorithm": "rprop"}, "one of"),
        ({"algorithm": "backprop"}, "learningrate"),
        ({"algorithm": "backprop", "learningrate": 10}, "no longer finite"),
        ({"act_fct": np.tanh}, "by name"),
        ({"err_fct": "ce"}, "0 and 1"),
        ({"startweights": [1, 2]}, "needs 5 values"),
        ({"exclude": [0]}, "counting from 1"),
        ({"exclude": [1], "constant_weights": [1, 2]}, "2 constant_weights"),
        ({"learningrate_factor": {"plus": 1.2, "minus": 0.5}}, "smaller first"),
        ({"formula": "Petal.Width ~ ."}, "Species"),
        ({"formula": "Petal.Width ~ log(Sepal.Width)"}, "plain columns"),
        ({"formula": "Petal.Width ~ Sepal.Width + Petal.Width"}, "both sides"),
        ({"formula": "Species + Petal.Width ~ Sepal.Width"}, "stand alone"),
        ({"data": IRIS.iloc[:, :4].replace(6.9, np.nan)}, "missing value"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises((TypeError, ValueError, NotImplementedError), match=message):
        seeded(**options)


def test_response_holds_the_targets_as_in_r():
    fit = seeded(exclude=[2])
    assert fit.model_list == (["Petal.Width"], ["Petal.Length", "Sepal.Width"])
    assert fit.response.equals(IRIS["Petal.Width"])
    assert fit.exclude.tolist() == [2]
