import io
import json
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rnnport import NetClassifier, r


@pytest.fixture(scope="module")
def table():
    frame = r.data("iris")
    frame["Species"] = frame["Species"].cat.rename_categories({"setosa": "=setosa"})
    frame["grade"] = r.factor(np.resize(["01", "02", "10"], 150), ordered=True)
    frame["Sepal.Width"] = frame["Sepal.Width"].mask(frame.index == 7)
    return frame.assign(id=np.arange(150) * 3, unit="cm")


@pytest.fixture(scope="module")
def trained(cli, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    r.write_rds(table, folder / "t.rds")
    line = "train t.rds --target species --out m --json --plot p.png"
    return folder, json.loads(cli(*line.split(), cwd=folder, check=True).stdout)


def predicted(done):
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def test_the_report(trained):
    folder, report = trained
    assert (report["rows"], report["rows_dropped"], report["missing"]) == (
        150,
        1,
        {"Sepal.Width": 1},
    )
    assert (report["rows_train"], report["rows_test"]) == (119, 30)
    assert report["columns_left_out"] == {"id": "an identifier", "unit": "constant"}
    assert report["accuracy"] == np.trace(report["confusion_matrix"]) / 30 > 0.85
    assert report["baseline_accuracy"] == 1 / 3
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")


def test_the_score_is_honest_on_noise(cli, tmp_path):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.normal(size=(400, 40))).add_prefix("x").assign(y=[0, 1] * 200).to_csv(
        tmp_path / "t.csv"
    )
    done = cli("train", "t.csv", "--target", "y", "--out", "m", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["accuracy"] < 0.7
    assert NetClassifier.load(tmp_path / "m").history_["accuracy"][-1] > 0.95


def test_a_formula_and_the_settings(cli, tmp_path):
    settings = "--hidden 6,5 --activation tanh,relu --keep-prob 0.9 --epochs 4 --no-standardize"
    formula = ("--formula", "SPECIES ~ log(petal.width) * Sepal.Width")
    done = cli("train", "iris", *formula, "--out", tmp_path / "m", *settings.split())
    assert "Held-out accuracy" in done.stdout, done.stderr
    model = NetClassifier.load(tmp_path / "m")
    assert (model.network_.sizes, model.activation) == ((3, 6, 5, 3), ("tanh", "relu"))
    assert (model.keep_prob, model.n_iter_, model.scaling_) == (0.9, 4, None)


def test_predictions_are_the_models_whatever_the_file(cli, trained, table, tmp_path):
    rows = table.dropna()
    expected = NetClassifier.load(trained[0] / "m").predict_proba(rows)
    messy = rows.iloc[:, ::-1].rename(columns=lambda name: name.upper().replace(".", " "))
    messy.to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    messy.astype({"GRADE": int}).to_excel(tmp_path / "t.xlsx")
    for name in ("t.csv", "t.xlsx"):
        answers = predicted(cli("predict", trained[0] / "m", tmp_path / name, "--proba"))
        np.testing.assert_allclose(answers.iloc[:, 2:], expected, rtol=1e-12)
        assert answers["prediction"].iloc[0] == "'=setosa"


def test_rows_that_cannot_be_scored_keep_their_place(cli, trained, tmp_path):
    (tmp_path / "t.csv").write_text(
        "Sepal.Length,Sepal.Width,Petal.Length,Petal.Width,grade\n"
        "5,3,1,0.2,01\n5,,1,0.2,01\n\n5,3,1,0.2,07\nfive,3,1,0.2,01\n5,3,1,01\nNA,NA,NA,NA,NA\n"
        "7,3,6,2.3,10\n"
    )
    done = cli("predict", trained[0] / "m", tmp_path / "t.csv")
    assert done.stdout == "row,prediction\n1,'=setosa\n2,\n3,\n4,\n5,\n6,\n7,virginica\n"
    assert done.stderr.splitlines()[:4] == [
        "row 2 (line 3), column 'Sepal.Width': the value is missing (NA or NaN)",
        "row 3 (line 5), column 'grade': the level '07' was not seen in training",
        "row 4 (line 6), column 'Sepal.Length': 'five' is not a number",
        "row 5 (line 7): it has 4 fields, but the header has 5",
    ]
    assert "5 of 7 rows could not be scored" in done.stderr


def test_a_missing_column_is_named_and_nothing_is_written(cli, trained, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    done = cli("predict", trained[0] / "m", "iris", "--out", tmp_path / "out.csv")
    assert (done.returncode, "no column 'grade'" in done.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_of_many_chunks(cli, trained, table, tmp_path):
    pd.concat([table] * 1500).to_csv(tmp_path / "t.csv", index=False)
    done = cli("predict", trained[0] / "m", tmp_path / "t.csv")
    answers = predicted(done)
    assert answers["row"].tolist() == list(range(1, 225_001))
    assert (
        answers["prediction"].fillna("").to_numpy().reshape(-1, 150)
        == answers["prediction"].fillna("")[:150].to_numpy()
    ).all()
    assert "row 224857 (line 224858), column 'Sepal.Width'" in done.stderr


def test_a_model_from_python(cli, tmp_path):
    iris = r.data("iris")
    model = NetClassifier(random_state=0).fit(iris.iloc[:, :4], iris["Species"].cat.codes)
    model.save(tmp_path / "m")
    answers = predicted(cli("predict", tmp_path / "m", "iris"))
    assert answers["prediction"].tolist() == model.predict(iris.iloc[:, :4]).tolist()


def test_a_kill_while_saving_leaves_the_old_model(trained, tmp_path):
    (tmp_path / "m").write_bytes(old := (trained[0] / "m").read_bytes())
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
    assert (
        subprocess.run([sys.executable, "-c", killed], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert (tmp_path / "m").read_bytes() == old


def test_progress_on_a_terminal_and_ctrl_c(tmp_path):
    line = "train iris --target Species --out m --batch-size 8 --epochs 10000000"
    terminal, stderr = pty.openpty()
    command = [sys.executable, "-m", "rnnport", *line.split()]
    size = os.environ | {"TQDM_NCOLS": "120", "TQDM_NROWS": "20"}
    with subprocess.Popen(command, cwd=tmp_path, stderr=stderr, stdout=stderr, env=size) as process:
        os.close(stderr)
        shown = b""
        while b"cost=" not in shown:
            shown += os.read(terminal, 999)
        process.send_signal(signal.SIGINT)
    os.close(terminal)
    assert process.returncode == 130
    assert 0 < NetClassifier.load(tmp_path / "m").n_iter_ < 10_000_000
