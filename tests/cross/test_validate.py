import os
import re

import pytest

from tests.cross.conftest import REFERENCE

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
