import json
import os
import pty
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rnnport import NetClassifier, NetRegressor, r
from rnnport.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def train(table, *options, out="m"):
    """In this process, which saves the imports."""
    if isinstance(table, pd.DataFrame):
        table.to_csv("t.csv", index=False)
        table = "t.csv"
    return CliRunner().invoke(main, ["train", table, "--out", out, *options])


def report(table, *options):
    done = train(table, "--json", *options)
    assert done.exit_code == 0, (done.output, done.exception)
    return json.loads(done.stdout, parse_constant=pytest.fail)


def features(n_rows, n_columns=3):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, n_columns))).add_prefix("x")


def test_the_report_on_classes(folder):
    table = r.data("iris").assign(id=np.arange(150) * 3, unit="cm")
    table.loc[table.index[7], "Sepal.Width"] = table.loc[table.index[9], "Species"] = np.nan
    found = report(table, "--target", "species", "--plot", "p.png")
    assert (found["task"], found["rows"], found["rows_dropped"]) == ("classification", 150, 1)
    assert (found["missing"], found["rows_train"], found["rows_test"]) == (
        {"Sepal.Width": 1},
        119,
        30,
    )
    assert found["filled"]["Sepal.Width"].startswith("the mean")
    assert found["columns_left_out"] == {"id": "an identifier", "unit": "constant"}
    assert found["accuracy"] == np.trace(found["confusion_matrix"]) / 30 > 0.85
    assert found["scores"]["network"]["recall"] == list(np.diag(found["confusion_matrix"]) / 10)
    constant = found["scores"]["constant"]
    assert (constant["accuracy"], constant["auc"]) == (1 / 3, 0.5)
    assert constant["log_loss"] == pytest.approx(np.log(3), abs=1e-3)
    assert next(iter(found["importance"])).startswith("Petal")
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")


def test_prices_are_regressed_on_and_the_report_says_so():
    table = features(600).eval("price = 200000 + 30000 * x0 ** 2 + 5000 * x1").round({"price": 0})
    done = train(table, "--target", "price", "--plot", "p.svg")
    assert done.stdout.startswith("Task: regression of price, since it is a measurement")
    for words in ("RMSE", "MAE", "R-squared", "is better than a linear model"):
        assert words in done.stdout
    assert NetRegressor.load("m").score(table, table["price"]) > 0.95
    assert list(report(table, "--target", "price")["importance"]) == ["x0", "x1", "x2"]


def test_the_task_can_be_chosen():
    table = features(100).assign(y=[1, 2, 3, 4] * 25)
    assert report(table, "--target", "y")["task"] == "classification"
    assert report(table, "--target", "y", "--task", "regression")["task"] == "regression"


@pytest.mark.parametrize("options", [(), ("--cv", "3"), ("--alpha", "0.01")])
def test_the_score_is_honest_on_noise(options):
    found = report(features(400, 40).assign(y=[0, 1] * 200), "--target", "y", *options)
    assert found["accuracy"] < 0.65
    assert "no better than the constant answer" in found["verdict"]


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [("x0 + x1 > x2", "no better than a linear model"), ("x0 * x1 > 0", "is better than a linear")],
)
def test_the_verdict(rule, verdict):
    table = features(500).eval(f"y = {rule}").drop(columns="x2")
    assert verdict in train(table, "--target", "y").stdout


def test_cross_validation_scores_every_row_and_saves_a_model_of_all():
    table = features(61).assign(y=["a", "b"] * 30 + ["rare"])
    found = report(table, "--target", "y", "--cv", "4", "--plot", "p.pdf")
    assert (found["rows_train"], found["rows_test"], len(found["fold_losses"])) == (61, 61, 4)
    assert np.sum(found["confusion_matrix"], 1).tolist() == [30, 30, 1]
    report(table, "--target", "y", "--test-size", "0", "--out", "all")
    assert (NetClassifier.load("m").theta_ == NetClassifier.load("all").theta_).all()
    assert train(table, "--target", "y", "--cv", "4", "--test-size", "0.2").exit_code == 2


@pytest.mark.parametrize("options", [(), ("--early-stopping", "--solver", "adam")])
def test_a_plot_changes_nothing_else(options):
    plain = report("iris", "--target", "Species", *options)
    for _ in range(2):  # the second replaces the first
        assert report("iris", "--target", "Species", "--plot", "p.jpg", *options) == plain


def test_a_formula_and_the_settings():
    settings = "--hidden 6,5 --activation tanh,relu --keep-prob 0.9 --epochs 4 --no-standardize"
    settings += " --alpha auto"
    done = train("iris", "--formula", "SPECIES ~ log(petal.width) * Sepal.Width", *settings.split())
    assert "Held-out accuracy" in done.stdout, done.stderr
    model = NetClassifier.load("m")
    assert (model.network_.sizes, model.activation) == ((3, 6, 5, 3), ("tanh", "relu"))
    assert (model.keep_prob, model.n_iter_, model.standardize) == (0.9, 4, False)


@pytest.mark.parametrize("out", ["t.csv", "notes.txt"])
def test_only_a_model_is_replaced(folder, monkeypatch, out):
    monkeypatch.setenv("HOME", str(folder))
    r.data("iris").to_csv("t.csv")
    (folder / "notes.txt").write_text("keep")
    before = (folder / out).read_bytes()
    assert train("~/t.csv", "--target", "Species", out=out).exit_code == 1
    assert (folder / out).read_bytes() == before


def test_the_limit_on_classes_is_named():
    table = features(3003).assign(y=[f"c{k}" for k in range(1001)] * 3)
    assert "the limit is 1,000" in train(table, "--target", "y").stderr


def test_a_report_in_cp1252_and_without_heavy_libraries():
    features(60).assign(y=["Łódź", "Bern"] * 30).to_csv("t.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "rnnport"]
    done = subprocess.run(
        [*command, "train", "t.csv", "--target", "y", "--out", "m"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        check=True,
    )
    assert "\\u0141ód\\u017a" in done.stdout
    assert not {"sklearn", "numba", "matplotlib"} & set(done.stderr.split())


def test_a_kill_while_saving_leaves_the_old_model(folder):
    train("iris", "--target", "Species", "--seed", "2")
    old = (folder / "m").read_bytes()
    killed = """
import os, signal, zipfile
from rnnport.cli import main
write = zipfile.ZipFile.writestr
def write_and_die(archive, *member):
    write(archive, *member)
    archive.fp.flush()
    os.kill(os.getpid(), signal.SIGKILL)
zipfile.ZipFile.writestr = write_and_die
main("train iris --target Species --out m".split())
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -signal.SIGKILL
    assert (folder / "m").read_bytes() == old


def test_progress_on_a_terminal_and_ctrl_c():
    line = "train iris --target Species --out m --batch-size 8 --epochs 10000000 --alpha 1"
    terminal, stderr = pty.openpty()
    command = [sys.executable, "-m", "rnnport", *line.split()]
    size = os.environ | {"TQDM_NCOLS": "120", "TQDM_NROWS": "20"}
    # A background job ignores Ctrl-C, and its children would inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=stderr, stdout=stderr, env=size, preexec_fn=listen
    ) as process:
        os.close(stderr)
        shown = b""
        while b"cost=" not in shown:
            shown += os.read(terminal, 999)
        process.send_signal(signal.SIGINT)
    os.close(terminal)
    assert process.returncode == 130
    assert 0 < NetClassifier.load("m").n_iter_ < 10_000_000
