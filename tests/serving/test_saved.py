"""Models that R saved, opened without R. r_reference/saved_models.R made the file."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from rnnport import r, read_model
from rnnport.cli import main
from rnnport.serving import Served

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
]
SPECIES = ["setosa", "versicolor", "virginica"]


@pytest.fixture(scope="module")
def saved():
    return r.load(FILE, ["new", "expected"])


@pytest.mark.parametrize("name", NAMES)
def test_predictions_are_rs(saved, name):
    served = Served(read_model(FILE, name), columns=["x", "z"])
    labels, numbers = served.answer(saved["new"])
    np.testing.assert_allclose(numbers, saved["expected"][name], rtol=0, atol=1e-12)
    if name in ("nnet", "multinom", "train", "classes"):
        assert served.classes == SPECIES
        assert list(labels[[0, 1, 5]]) == SPECIES  # three flowers that are easy to tell
    else:
        assert labels is None


def test_neuralnets_outputs_and_repetitions(saved):
    assert read_model(FILE, "numbers").model_list.response == ["b", "a"]
    assert read_model(FILE, "logicals").model_list.response == ["high", "low"]
    assert read_model(FILE, "written").model_list.response == [
        'y == "virginica"',
        'y != "virginica"',
    ]
    second = read_model(FILE, "repeated").predict(saved["new"], rep=2)
    np.testing.assert_allclose(second, saved["expected"]["second_repetition"], rtol=0, atol=1e-12)


def test_a_model_says_what_it_needs(saved):
    encoding = Served(read_model(FILE, "nnet")).encoding
    assert encoding.inputs == {"x": "number", "f": "factor", "k": "text"}
    assert encoding.levels == {"f": ["p q", "r"], "k": ["1", "2", "3"]}
    new = saved["new"].head(2).assign(x=[None, 1], k=[1, 4])
    assert [fault[:2] for fault in encoding.faults(new)] == [(0, "'x'"), (1, "factor(k)")]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("own_function", "act.fct is R code"),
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
