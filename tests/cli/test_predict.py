import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rnnport import NetClassifier, NetRegressor, nnet, r
from rnnport.cli import main
from rnnport.tables import records

FIXTURES = Path(__file__).parents[2] / "fixtures"
HEADER = "Sepal.Length,Sepal.Width,Petal.Length,Petal.Width,grade\n"


@pytest.fixture(scope="module")
def table():
    frame = r.data("iris")
    frame["Species"] = frame["Species"].cat.rename_categories({"setosa": "=setosa"})
    frame["grade"] = r.factor(np.resize(["01", "02", "10"], 150), ordered=True)
    frame["Sepal.Width"] = frame["Sepal.Width"].mask(frame.index == 7)
    return frame.assign(id=np.arange(150) * 3, unit="cm")


@pytest.fixture(scope="module")
def model(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    r.write_rds(table, folder / "t.rds")
    run("train", folder / "t.rds", "--target", "species", "--out", folder / "m")
    return folder / "m"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*args, status=0):
    done = CliRunner().invoke(main, [*map(str, args)], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def predict(model, text, *options, status=0):
    Path("new.csv").write_text(text, "utf-8")
    return run("predict", model, "new.csv", *options, status=status)


def trained_on(text, *options):
    Path("old.csv").write_text(text, "utf-8")
    run("train", "old.csv", "--target", "y", "--out", "m", "--test-size", 0, *options)
    return "m"


def answers(done):
    return pd.read_csv(io.StringIO(done.stdout))


def labels(done):
    return [line.split(",")[1] for line in done.stdout.splitlines()[1:]]


def test_predictions_are_the_models_whatever_the_file(model, table):
    expected = NetClassifier.load(model).predict_proba(table)
    messy = table.iloc[:, ::-1].rename(columns=lambda name: name.upper().replace(".", " "))
    messy.to_csv("t.csv", sep=";", decimal=",")
    messy.astype({"GRADE": int}).to_excel("t.xlsx")
    for name in ("t.csv", "t.xlsx"):
        found = answers(run("predict", model, name, "--proba"))
        np.testing.assert_allclose(found.iloc[:, 2:], expected, rtol=1e-12)
        assert found["prediction"].iloc[0] == "'=setosa"
    assert labels(run("predict", model, "t.csv", "--raw"))[0] == "=setosa"


def test_only_gaps_are_filled_in(model):
    rows = ["5,,1,0.2,01", "", "5,3,1,0.2,07", "4.9,3.0,1.4 cm,0.2 cm,01", "5,3,1,01"]
    rows += ["5,3,1,0.2,#REF!", "7,Inf,6,2.3,10", ",,,,", "7,3,6,2.3,10"]
    done = predict(model, HEADER + "\n".join(rows), "--raw")
    assert labels(done) == ["=setosa", "=setosa", "", "", "", "", "", "virginica"]
    assert done.stderr.splitlines()[:7] == [
        "row 2 (line 4), column 'grade': the level '07' was not seen in training; "
        "it counts as the average",
        "row 3 (line 5), column 'Petal.Length': '1.4 cm' is not a number",
        "row 3 (line 5), column 'Petal.Width': '0.2 cm' is not a number",
        "row 4 (line 6): the header has 5 fields, but it has 4",
        "row 5 (line 7), column 'grade': '#REF!' is not a value",
        "row 6 (line 8), column 'Sepal.Width': the value is infinite",
        "row 7 (line 9): every input is missing, and training had no such row",
    ]
    assert "Filled in 1 cell of 'Sepal.Width' with the mean, 3.0" in done.stderr
    assert "5 of 8 rows could not be scored" in done.stderr


@pytest.mark.parametrize("row", ["a,b,c,d,e", ",,,,", "NA,NA,NA,NA,NA"])
def test_it_fails_if_no_row_has_an_answer(model, row):
    done = predict(model, HEADER + f"{row}\n" * 3, status=1)
    assert set(labels(done)) == {""}
    assert "no row of new.csv could be scored" in done.stderr


def test_an_empty_row_has_an_answer_if_training_had_one():
    model = trained_on("x,z,y\n" + "1,2,a\n9,8,b\n,,c\n" * 9)
    assert labels(predict(model, "x,z\n,\n1,2\n")) == ["c", "a"]


def test_a_formula_without_a_value_gives_no_answer():
    Path("old.csv").write_text("x,z,y\n" + "1,1,a\n9,2,b\n" * 9)
    run("train", "old.csv", "--formula", "y ~ log(x) + z", "--out", "m")
    done = predict("m", "x,z\n0,\n-1,1\n9,2\n")
    assert labels(done) == ["", "", "b"]
    assert "row 1 (line 2), column log(x): the value is infinite" in done.stderr
    refused = run("train", "old.csv", "--formula", "y ~ log(9 - x)", "--out", "m", status=1)
    assert "line 3: log(9 - x): the value is infinite" in refused.stderr


def test_a_row_that_overflows_costs_only_itself():
    NetRegressor(random_state=0).fit({"x": [0.1, 0.2, 0.3]}, [1, 2, 3]).save("m")
    done = predict("m", "x\n0.1\n1e308\n0.3\n")
    assert answers(done)["prediction"].isna().tolist() == [False, True, False]
    assert "row 2 (line 3): the model's result is not a finite number" in done.stderr


@pytest.mark.parametrize("library", ["nnet", "estimator"])
def test_a_model_of_a_matrix_says_that_it_goes_by_position(library):
    iris = r.data("iris")
    X, y = iris.iloc[:, 2:4].to_numpy(), iris["Sepal.Length"].to_numpy()
    if library == "nnet":
        fit = nnet(X, y, size=0, skip=True, linout=True, trace=False)
        fit.to_rds("m")
    else:
        fit = NetRegressor((), alpha=0).fit(X, y)
        fit.save("m")
    done = predict("m", "b,a\n4,1\n")
    assert "takes these by position: b, a" in done.stderr
    np.testing.assert_allclose(answers(done)["prediction"], fit.predict(np.array([[4.0, 1]])))
    assert "takes 2 columns by position" in predict("m", "a,b,c\n1,2,3\n", status=1).stderr
    assert "by position" in " ".join(run("predict", "--help").stdout.split())


def test_a_workflow_says_whose_probabilities_it_gives():
    model = FIXTURES / "iris-workflow.rds"
    parsnips = run("predict", model, "iris", "--proba")
    own = run("predict", model, "iris", "--own-probabilities")
    assert "--own-probabilities" in parsnips.stderr
    assert (labels(own), own.stderr) == (labels(parsnips), "")
    assert answers(parsnips).iloc[0, 2] < 0.6 < 0.9 < answers(own).iloc[0, 2]


@pytest.mark.parametrize(
    ("text", "n"),
    [
        ("brand,x\nBP,1\n,\nShell,2\nTotal,3\n", 4),
        ("brand,x\n,\nBP,1\n,\n\n", 3),
        ("name,brand,x\na,BP,1\nb,BP,2\nc,BP,4\nTotal,BP,3\n", 4),
        ("brand,x,z\nBP,1,1\nBP,2,1\nBP,4,1\nTotal,7,3\n\nSource: a survey\n", 3),
    ],
)
def test_a_row_for_each_row(text, n):
    model = trained_on("brand,x,y\n" + "BP,1,a\nShell,2,a\nTotal,3,b\n" * 5)
    found = answers(predict(model, text))
    assert found["row"].tolist() == [*range(1, n + 1)]
    assert found["prediction"].count() == n - text.splitlines().count(",")


def test_a_blank_line_is_a_row_of_a_single_column():
    model = trained_on("x,y\n" + "1,a\n9,b\n" * 9)
    assert labels(predict(model, "x\n1\n\n9\n\n"))[::2] == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "options", "new", "same"),
    [
        ("x,y\n1,a\n9,b\n-999,b\n", "--na -999", "x\n-999.0\n", "x\nNA\n"),
        ("x;y\n1,5;a\n9.000;b\n", "--decimal ,", "x\n9.500\n", "x\n9500\n"),
        ("x;y\n1,5;a\n9.000;b\n", "", "x;z\n9.500;1\n", "x\n9500\n"),
        ("x;y\n1,5;a\n9.000;b\n", "--decimal ,", "x\n9.500\n2.5\n", "x\n9,5\n2,5\n"),
        ("x,y\n01/02/2020,a\n13/02/2020,b\n", "", "x\n03/02/2020\n", "x\n2020-02-03\n"),
        (
            "x,y\n02/01/20,a\n02/09/20,b\n",
            "--date-format %m/%d/%y",
            "x\n02/03/20\n",
            "x\n2020-02-03\n",
        ),
        ("x,y\nNA,a\nUS,b\n", "--not-na NA", "x\nNA\n", 'x\n"NA"\n'),
        ("x:y\n1:a\n9:b\n", "--sep :", "x:z\n2:1\n", "x\n2\n"),
        ("x,y\n1,a\n2,b\n", "--factor x", "x\n2.0\n", "x\n2\n"),
    ],
)
def test_the_model_remembers_how_its_table_was_read(old, options, new, same):
    header, _, rows = old.partition("\n")
    model = trained_on(f"{header}\n{rows * 9}", *options.split())
    done, expected = (predict(model, text, "--proba") for text in (new, same))
    assert (done.stdout, done.stderr) == (expected.stdout, expected.stderr)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_model_remembers_the_encoding(encoding):
    Path("old.csv").write_text("x,y\n" + "Zürich,a\nGenève,b\n" * 9, encoding)
    run("train", "old.csv", "--target", "y", "--out", "m", "--encoding", encoding)
    done = run("predict", "m", "old.csv")
    assert (labels(done)[:2], done.stderr) == (["a", "b"], "")
    assert labels(predict("m", "x\nGenève\n", "--encoding", "utf-8")) == ["b"]
    other = CliRunner().invoke(main, "predict m new.csv")
    assert (encoding in other.stderr, "--encoding" in other.stderr) == (True, True)


def test_a_decimal_mark_found_in_another_kind_of_file_is_not_assumed():
    model = trained_on("x;y\n" + "1,5;a\n9.000;b\n" * 9)
    assert "--decimal" in predict(model, "x,z\n9.500,1\n", status=1).stderr


def test_labels_and_codes_come_back_as_they_were():
    model = trained_on("x,y\n" + '1.1,1.1\n1.2,1.10\n01,"NA"\n' * 20, "--factor", "x")
    done = predict(model, "x,z\n1.1,\n1.2,\n01,\n1.10,\n")
    assert labels(done)[:3] == ["1.1", "1.10", '"NA"']
    assert "the level '1.10' was not seen" in done.stderr


def test_a_missing_column_is_named_and_nothing_is_written(model, tmp_path):
    Path("out.csv").write_text("old")
    assert "no column 'grade'" in run("predict", model, "iris", "--out", "out.csv", status=1).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_model_and_the_table_swapped():
    assert "not an rnnport model" in predict("new.csv", HEADER, status=1).stderr


def test_a_file_of_many_blocks(model, table, monkeypatch):
    text = pd.concat([table] * 10).to_csv(index=False) + "5,3,1,x,,01,1,cm\nSource: a survey\n"
    whole = predict(model, text)
    monkeypatch.setattr(records, "BLOCK", 5000)
    done = predict(model, text)
    assert (done.stdout, done.stderr) == (whole.stdout, whole.stderr)
    assert answers(done)["row"].tolist() == list(range(1, 1502))
    assert "row 1501 (line 1502), column 'Petal.Width'" in done.stderr


def test_a_model_from_python():
    iris = r.data("iris")
    model = NetClassifier(random_state=0).fit(iris.iloc[:, :4], iris["Species"].cat.codes)
    model.save("m")
    found = answers(run("predict", "m", "iris"))
    assert found["prediction"].tolist() == model.predict(iris.iloc[:, :4]).tolist()


@pytest.mark.parametrize(
    ("targets", "headings"),
    [
        ("Petal.Width", ["prediction"]),
        (["Petal.Width", "Petal.Length"], ["prediction_Petal.Width", "prediction_Petal.Length"]),
    ],
)
def test_regression(targets, headings):
    iris = r.data("iris")
    X = iris[["Sepal.Length", "Species"]]
    model = NetRegressor(random_state=0, alpha=1).fit(X, iris[targets])
    model.save("m")
    found = answers(run("predict", "m", "iris"))
    np.testing.assert_allclose(found[headings], model.predict(X).reshape(150, -1), rtol=1e-12)
    assert "predicts numbers" in run("predict", "m", "iris", "--proba", status=1).stderr


def test_rs_models_fill_nothing_in():
    iris = r.data("iris").assign(side=r.factor(["left", "right"] * 75))
    r.set_seed(1)
    fit = nnet("Species ~ Petal.Width + side", iris, size=2, trace=False)
    fit.to_rds("fit.model")
    done = predict("fit.model", "side,petal width\nleft,0.2\nleft,\nup,1\nright,2.4\n", "--proba")
    assert labels(done) == ["setosa", "", "", "virginica"]
    expected = fit.predict(pd.DataFrame({"side": ["left", "right"], "Petal.Width": [0.2, 2.4]}))
    np.testing.assert_allclose(answers(done).iloc[[0, 3], 2:], expected, atol=1e-12)
    assert "row 2 (line 3), column 'Petal.Width': the value is missing" in done.stderr
    assert "row 3 (line 4), column 'side': the level 'up' was not seen" in done.stderr


def test_a_model_of_format_1_predicts_as_it_did():
    frame = r.data("iris").assign(text=np.resize(["b", "A", "a"], 150))
    frame = frame.assign(size=frame["Petal.Length"].round(), wide=frame["Sepal.Width"] > 3)
    text = frame.to_csv(index=False) + "5,3,1,,setosa,b,1,False\n"
    done = predict(FIXTURES / "format-1.model", text, "--proba")
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    assert labels(done) == [*expected["classes"], ""]
    np.testing.assert_allclose(answers(done).iloc[:150, 2:], expected["probabilities"], atol=1e-13)
    assert "row 151 (line 152), column 'Petal.Width': the value is missing" in done.stderr


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "UTC-03:00"])
def test_times_without_a_zone_are_in_that_of_training(cli, tmp_path, zone):
    times = pd.Series(pd.date_range("2021-03-01", periods=60, freq="h", tz=zone))
    r.write_rds(pd.DataFrame({"at": times, "hours": np.arange(60) + 0.5}), tmp_path / "t.rds")
    times.dt.tz_localize(None).to_frame("at").to_csv(tmp_path / "local.csv", index=False)
    times.dt.tz_convert("UTC").to_frame("at").to_csv(tmp_path / "utc.csv", index=False)
    assert cli("train", "t.rds", "--target", "hours", "--out", "m", cwd=tmp_path).returncode == 0
    answers = [
        cli("predict", "m", name, cwd=tmp_path) for name in ("t.rds", "local.csv", "utc.csv")
    ]
    assert [done.stdout for done in answers] == [answers[0].stdout] * 3
    assert answers[0].stdout.count("\n") == 61
