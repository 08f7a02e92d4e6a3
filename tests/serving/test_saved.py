"""Models that R saved, opened without R. r_reference/saved_models.R made the file."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from rnnport import r, read_model
from rnnport.cli import main

FILE = Path(__file__).parents[2] / "fixtures" / "r-models.RData"
NAMES = [
    "nnet",
    "multinom",
    "matrices",
    "train",
    "classes",
    "numbers",
    "logicals",
    "written",
    "repeated",
    "own_function",
]
SPECIES = ["setosa", "versicolor", "virginica"]


@pytest.fixture(scope="module")
def saved():
    return r.load(FILE, ["new", "expected"])


@pytest.mark.parametrize("name", NAMES)
def test_predictions_are_rs(saved, name):
    predictor = read_model(FILE, name).predictor()
    new = saved["new"]
    if predictor.by_position:
        new = new[["x", "z"]].set_axis(list(predictor.kinds), axis=1)
    numbers = predictor.outputs(new)
    np.testing.assert_allclose(numbers, saved["expected"][name], rtol=0, atol=1e-12)
    if name in ("nnet", "multinom", "train", "classes"):
        assert list(predictor.classes) == SPECIES
        assert list(predictor.choose(numbers)[[0, 1, 5]]) == [0, 1, 2]  # flowers easy to tell
    else:
        assert predictor.classes is None


def test_neuralnets_outputs_and_repetitions(saved):
    assert read_model(FILE, "numbers").model_list.response == ["b", "a"]
    assert read_model(FILE, "logicals").model_list.response == ["high", "low"]
    assert read_model(FILE, "written").model_list.response == [
        'y == "virginica"',
        'y != "virginica"',
    ]
    second = read_model(FILE, "repeated").predict(saved["new"], rep=2)
    expected = np.ravel(saved["expected"]["second_repetition"])
    np.testing.assert_allclose(second, expected, rtol=0, atol=1e-12)


def test_a_model_says_what_it_needs():
    assert str(read_model(FILE, "nnet")).splitlines()[:10] == [
        "fit of nnet",
        "Columns:",
        "  x  number",
        "  f  factor: p q, r",
        "  k  text: 1, 2, 3",
        "Steps:",
        "  1. make the model matrix of poly(x, 2), f, factor(k)",
        "Network:",
        "a 5-2-3 network with 21 weights",
        "inputs: poly(x, 2)1 poly(x, 2)2 fr factor(k)2 factor(k)3 ",
    ]
    assert "by position" in str(read_model(FILE, "matrices"))
    assert "Activation: function(x) log(1 + exp(x))" in str(read_model(FILE, "own_function"))


@pytest.mark.parametrize("name", NAMES)
def test_every_model_prints_its_parts_and_pickles(name):
    model = read_model(FILE, name)
    assert re.search("(?s)Columns:.*Steps:.*Network:", str(model))
    assert str(pickle.loads(pickle.dumps(model))) == str(model)


def test_an_open_file(saved):
    with FILE.open("rb") as file:
        model = read_model(file, "multinom")
    assert model.predict(saved["new"]).iloc[0] == "setosa"


@pytest.mark.parametrize("name", ["nnet", "multinom", "train", "classes", "own_function"])
def test_an_infinite_value_gets_no_answer(saved, name):
    predictor = read_model(FILE, name).predictor()
    new = saved["new"].head(2).assign(x=[np.inf, 1])
    assert np.isnan(predictor.outputs(new)).all(axis=1).tolist() == [True, False]
    assert [fault.row for fault in predictor.faults(new)] == [0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("two_expressions", "act.fct must have one argument and one expression"),
        ("unfinished", "did not converge"),
        ("new", "holds no model 'new'"),
        (None, "several models"),
    ],
)
def test_refusals(name, message):
    with pytest.raises(ValueError, match=message):
        read_model(FILE, name)


def test_the_command_reports_row_by_row(tmp_path):
    (table := tmp_path / "new.csv").write_text("k,f,x\n1,r,1.4\n2,z,1.4\n3,r,\n1.0,p q,6.5\n")
    done = CliRunner().invoke(main, ["predict", str(FILE), str(table), "--fit", "nnet"])
    assert done.stdout.split() == ["row,prediction", "1,setosa", "2,", "3,", "4,virginica"]
    assert "row 2 (line 3), column 'f': the level 'z' was not seen" in done.stderr
    assert "row 3 (line 4), column 'x': the value is missing" in done.stderr


def test_the_command_gives_a_matrix_fit_its_columns_by_position(saved, tmp_path):
    saved["new"][["x", "z"]].to_csv(table := tmp_path / "new.csv")
    done = CliRunner().invoke(main, ["predict", str(FILE), str(table), "--fit", "matrices"])
    numbers = [[float(line.split(",")[1])] for line in done.stdout.split()[1:]]
    np.testing.assert_allclose(numbers, saved["expected"]["matrices"], rtol=0, atol=1e-12)


def test_predicting_loads_nothing_heavy():
    script = f"""if True:
        import sys, rnnport
        new = rnnport.r.load({str(FILE)!r}, "new")["new"]
        for name in ("nnet", "multinom", "train", "classes"):
            rnnport.read_model({str(FILE)!r}, name).predict(new)
        print(sorted(sys.modules.keys() & {{"numba", "rpy2", "sklearn", "scipy"}}))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
