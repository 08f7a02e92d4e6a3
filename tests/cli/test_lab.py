import re

import pytest

from rnnport import r

NUMBERS = "0.1638301 99.45055 95.62044 0.1638596 99.45055 95.62044 0.6549467 98.33333 93.33333"
MATRICES = "345 2 1 198 94 3 3 37 39 0 0 0 36 2 0 0 43 11 0 0 0 12 0 0 2 5"


def assert_prints_the_lab(output):
    assert re.findall(r"\d+\.\d+", output) == NUMBERS.split()
    rows = re.findall(r"^(?:benign|malignant|setosa|versicolor|virginica)([ \d]+)$", output, re.M)
    assert " ".join(rows).split() == MATRICES.split()


def test_the_labs_numbers(cli):
    done = cli("lab")
    assert (done.returncode, done.stderr) == (0, "")
    assert_prints_the_lab(done.stdout)
    assert "X is 683 x 80: 546 rows to train on, 137 to test" in done.stdout


@pytest.mark.parametrize(
    "option", ["--seed 2", "--hidden 3", "--lambda 0.5", "--iterations 9", "--optimizer nlminb"]
)
def test_each_option_takes_effect(cli, option):
    done = cli("lab", "iris", *option.split())
    assert "cost" in done.stdout
    assert "0.6549467" not in done.stdout


def test_a_file_and_bad_scaling(cli, tmp_path):
    iris = r.data("iris")
    iris.to_csv(tmp_path / "iris.csv")
    assert "0.6549467" in cli("lab", tmp_path / "iris.csv", "--target", "species").stdout
    iris["Sepal.Length"] *= 1000
    r.write_rds(iris, tmp_path / "big.rds")
    command = ("lab", tmp_path / "big.rds", "--target", "Species")
    assert re.search(r"badly scaled \(Sepal.Length\).*--standardize", cli(*command).stderr)
    assert cli(*command, "--standardize").stderr == ""


def test_no_penalty_warns_that_r_would_stop_short(cli):
    done = cli("lab", "iris", "--lambda", "0", "--iterations", "1000")
    assert done.stderr.startswith("Warning: an output unit has saturated")
    assert "cost" in done.stdout
