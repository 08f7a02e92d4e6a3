import json
import os
import re

import pytest

from tests.conftest import REFERENCE

pytestmark = pytest.mark.r

MISTAKES = {
    "row-major unrolling": ("nrow = units)", "nrow = units, byrow = TRUE)", "costFunction"),
    "a penalised bias": ("cbind(0, layer[, -1, drop = FALSE])", "layer", "gradFunction"),
    "a wrong constant": ("sqrt(6)", "sqrt(6.000001)", "rand.Weights"),
    "labels from 0": ("y_class = classes[y_map]", "y_class = classes[y_map - 1]", "class_y"),
}


def edited(tmp_path, old, new):
    text = REFERENCE.read_text()
    assert old in text
    path = tmp_path / 'it\'s "my" lab.R'
    path.write_text(text.replace(old, new))
    return path


def test_agreement(cli, source):
    done = cli("validate", source)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.match(r"function +case +largest difference +tolerance +verdict\n", done.stdout)
    assert done.stdout.endswith("All 44 cases agree.\n")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_subtle_mistake_is_caught(cli, tmp_path, mistake):
    old, new, function = MISTAKES[mistake]
    done = cli("validate", edited(tmp_path, old, new))
    assert done.returncode == 1, done.stderr
    assert re.search(rf"^{function} .*DIFFERS$", done.stdout, re.MULTILINE)
    assert re.search(r"^sigmoid .*ok$", done.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("predict <- ", "other <- ", "does not define predict"),
        ("plogis(as.matrix(x))", "stop('out of order')", "sigmoid: out of order"),
        ("sigmoid <- ", "sigmoid <- )", "unexpected"),
        ("sigmoid <- ", "quit(status = 0)\nsigmoid <- ", "R quit"),
    ],
)
def test_what_cannot_run_exits_2(cli, tmp_path, old, new, cause):
    done = cli("validate", edited(tmp_path, old, new))
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_no_r_and_no_file(cli, tmp_path):
    bare = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    done = cli("validate", REFERENCE, env=bare | {"PATH": str(tmp_path)})
    assert (done.returncode, "R was not found" in done.stderr) == (2, True)
    done = cli("validate", tmp_path / "absent.R")
    assert (done.returncode, "no file" in done.stderr) == (2, True)


PORT = """
import numpy as np
from rnnport import class_y, map_y, rand_Weights, roll, sigmoid, sigmoid_grad

def forward(hidden, out, X):
    first = np.c_[np.ones(len(X)), X]
    middle = np.c_[np.ones(len(X)), np.tanh(first @ hidden.T)]
    return first, middle, middle @ out.T

def costFunction(theta, n_input, n_hidden, n_class, X, y, lambda_):
    print("a line of debugging")
    layers = roll(theta, n_input, n_hidden, n_class)
    z = forward(*layers, X)[2]
    loss = np.logaddexp(0, np.where(np.eye(n_class)[y - 1], -z, z)).sum()
    return (loss + lambda_ / 2 * sum((w[:, 1:] ** 2).sum() for w in layers)) / len(X)

def gradFunction(theta, n_input, n_hidden, n_class, X, y, lambda_):
    hidden, out = roll(theta, n_input, n_hidden, n_class)
    first, middle, z = forward(hidden, out, X)
    miss = sigmoid(z) - np.eye(n_class)[y - 1]
    blame = (miss @ out * (1 - middle**2))[:, 1:]
    hidden[:, 0] = out[:, 0] = 0
    slopes = blame.T @ first + lambda_ * hidden, miss.T @ middle + lambda_ * out
    return np.concatenate([slope.ravel("F") for slope in slopes]) / len(X)

def predict(hidden, out, X):
    return forward(hidden, out, X)[2].argmax(axis=1) + 1
"""
TANH_SLOPE = ("pass$middle * (1 - pass$middle)", "(1 - pass$middle^2)")


@pytest.fixture
def against(cli, tmp_path):
    """Validate the lab with tanh in its hidden layer, after an edit to either side."""

    def run(*options, in_r=TANH_SLOPE, in_python=("", "")):
        file = edited(tmp_path, "cbind(1, plogis(", "cbind(1, tanh(")
        file.write_text(file.read_text().replace(*in_r))
        assert in_python[0] in PORT
        (port := tmp_path / "port.py").write_text(PORT.replace(*in_python))
        return cli("validate", file, "--against", port, *options)

    return run


def test_a_changed_network_agrees_with_its_own_port(against):
    done = against("--json")
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    assert (result["agrees"], len(result["cases"]), result["not_compared"]) == (True, 52, [])


def test_a_mistake_on_both_sides_is_caught_by_finite_differences(against):
    done = against("--json", in_r=("", ""), in_python=("(1 - middle**2)", "middle * (1 - middle)"))
    wrong = {case["function"] for case in json.loads(done.stdout)["cases"] if not case["agrees"]}
    assert done.returncode == 1
    assert {"R's gradient", "Python's gradient"} <= wrong
    assert "gradFunction" not in wrong


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("argmax(axis=1) + 1", "argmax(axis=1)", 1, "Likely cause: off by one"),
        ("hidden[:, 0] = out[:, 0] = 0", "", 1, "each layer starts with its bias"),
        ("predict(hidden, out, X)", "predict(a, b, c, X)", 2, "assert_agrees"),
        (" map_y, rand_Weights,", "", 2, "does not define rand_Weights, map_y"),
        ("def costFunction", "def cost_function", 0, "All 52 cases agree"),
        ('slope.ravel("F")', "slope.ravel()", 1, "Likely cause: row-major"),
        ('print("a line of debugging")', "raise SystemExit(0)", 2, "quit"),
    ],
)
def test_a_wrong_port(against, old, new, status, words):
    done = against(in_python=(old, new))
    assert done.returncode == status
    assert words in done.stdout + done.stderr


def test_json_says_why_it_could_not_run(against):
    done = against("--json", in_python=('print("a line of debugging")', "1 / 0"))
    result = json.loads(done.stdout)
    assert (done.returncode, result["agrees"]) == (2, False)
    assert re.search(r"ZeroDivisionError in costFunction.*port\.py, line 11", result["error"])


def test_other_signatures_are_pointed_to_assert_agrees(cli, tmp_path):
    done = cli("validate", edited(tmp_path, "n.hidden, n.class, X", "n.hidden, n.more, n.class, X"))
    assert (done.returncode, "assert_agrees" in done.stderr) == (2, True)
