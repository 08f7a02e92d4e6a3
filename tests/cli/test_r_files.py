"""rnnport data, train and predict on the files that R users send."""

import pytest
from click.testing import CliRunner

from rnnport.cli import main

pytestmark = pytest.mark.r

DAY = "1970-01-01T00:00:00+00:00/1970-01-02T00:00:00+00:00"


@pytest.fixture(scope="module")
def workspace(R, tmp_path_factory):
    path = tmp_path_factory.mktemp("sent") / "all.RData"
    R("""function(path) {
        fit <- lm(mpg ~ wt, mtcars); form <- y ~ x; twice <- function(x) 2 * x
        counts <- Matrix::sparseMatrix(1:2, 2:1, x = c(3, 4), dimnames = list(NULL, c("a", "b")))
        prices <- zoo::zoo(cbind(gold = c(1.5, 2)), as.Date(c("1977-12-30", "1978-01-02")))
        months <- zoo::zoo(1:2, zoo::as.yearmon(2020 + 0:1 / 12))
        steps <- zoo::zoo(c(5, 6))
        survey <- tibble::tibble(
            q = haven::labelled_spss(c(1, 99), c(Yes = 1, Refused = 99), na_values = 99),
            start = lubridate::hm("10:30"), end = .Date(c(0, Inf)))
        nested <- tibble::tibble(n = 1L, fit = list(fit)); empty <- iris[0, 4:5]
        tally <- table(c(1, 2, 2))
        spans <- data.frame(p = lubridate::period(1, "month"), m = zoo::as.yearmon(2020),
            i = lubridate::interval(.Date(0), .Date(1)), b = `Encoding<-`("\\xe9", "bytes"))
        old <- data.frame(word = rawToChar(as.raw(c(0x63, 0x61, 0x66, 0xe9))))
        flowers <- iris
        flowers$Species <- haven::labelled_spss(c(9, as.numeric(iris$Species)[-1]),
            c(setosa = 1, versicolor = 2, virginica = 3, unknown = 9), na_values = 9)
        for (name in c("form", "twice")) eval(bquote(environment(.(as.name(name))) <- globalenv()))
        rm(name)
        save(list = setdiff(ls(), "path"), file = path, version = 2)
    }""")(str(path))
    return path


def rnnport(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_everything_is_described(workspace):
    done = rnnport("data", workspace)
    for line in [
        "fit: List of 12 of class 'lm'",
        "language lm(formula = mpg ~ wt, data = mtcars)",
        "form: formula y ~ x",
        "twice: function(x) 2 * x",
        "counts: 'dgCMatrix' num [1:2, 1:2] sparse, with 2 stored: 4 3",
        " - time: 1977-12-30 to 1978-01-02",
        '1 NA  (1 missing)  labels: 1 = "Yes", 99 = "Refused"',
        "'Period' difftime  0 days 10:30:00",
        "old: cannot read old$word",
    ]:
        assert line in done.stdout
    assert "survey$end is infinite or too far from 1970 in row 2" in done.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("prices", "time,gold\n1977-12-30,1.5\n1978-01-02,2.0\n"),
        ("months", "time,x\n2020-01,1\n2020-02,2\n"),
        ("steps", "time,x\n1,5.0\n2,6.0\n"),
        ("counts", "a,b\n0.0,3.0\n4.0,0.0\n"),
        ("survey", "q,start,end\n1.0,0 days 10:30:00,1970-01-01\nNA,0 days 10:30:00,NA\n"),
        ("empty", "Petal.Width,Species\n"),
        ("tally", ",x\n1,1\n2,2\n"),
        ("spans", f"p,m,i,b\n1 months,2020-01,{DAY},\\xe9\n"),
        ("old", "word\ncafé\n"),
    ],
)
def test_csv(workspace, name, text):
    done = rnnport("data", workspace, "--object", name, "--csv", "-", "--encoding", "latin-1")
    assert done.stdout == text


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("twice", "not a table"),
        ("fit", "a list"),
        ("nested", "'fit' is a list"),
        ("old", "--encoding"),
    ],
)
def test_what_is_no_table_is_named(workspace, name, cause):
    done = rnnport("data", workspace, "--object", name, "--csv", "-")
    assert done.exit_code == 1
    assert cause in done.stderr


def test_csv_says_that_codes_have_labels_and_can_write_them(workspace):
    convert = ("data", workspace, "--object", "survey", "--csv", "-", "--drop", "start,end")
    assert "q is written as codes; --labels" in rnnport(*convert).stderr
    done = rnnport(*convert, "--labels")
    assert done.stdout == "q\nYes\nNA\n"
    assert "codes" not in done.stderr


def test_a_list_column_can_be_left_out(workspace):
    done = rnnport("data", workspace, "--object", "nested", "--csv", "-", "--drop", "fit")
    assert done.stdout == "n\n1\n"


def test_a_fit_is_not_taken_for_the_one_table_in_it(R, tmp_path):
    R("function(p) saveRDS(arima(lh, c(1, 0, 0)), p)")(str(path := tmp_path / "fit.rds"))
    assert "'Arima', not a table" in rnnport("data", path, "--csv", "-").stderr
    assert rnnport("data", path, "--csv", "-", "--object", "var.coef").stdout.startswith(",ar1,")


def test_a_labelled_target_predicts_its_labels(workspace, tmp_path):
    source, model = (workspace, "--object", "flowers"), tmp_path / "m.model"
    assert rnnport("train", *source, "--target", "Species", "--out", model).exit_code == 0
    predicted = rnnport("predict", model, *source).stdout
    assert predicted.splitlines()[1].split(",").count("setosa") == 1
    assert "unknown" not in predicted


def test_a_data_set_that_r_code_makes():
    assert "--run-r" in rnnport("data", "Matrix::KNex").stderr
    assert "[1:1850, 1:712] sparse" in rnnport("data", "Matrix::KNex", "--run-r").stdout


def test_another_object_of_a_data_file(R, tmp_path):
    (tmp_path / "pair" / "data").mkdir(parents=True)
    (tmp_path / "pair" / "DESCRIPTION").write_text("Package: pair\n")
    R("function(p) { m <- 1; n <- 2; save(m, n, file = p) }")(str(tmp_path / "pair/data/m.rda"))
    done = rnnport("data", "pair::m", "--object", "n", "--lib-loc", tmp_path)
    assert done.stdout == "num [1:1] 2\n"


def test_a_tilde_that_is_no_home_folder():
    assert "there is no file ~$book.rds" in rnnport("data", "~$book.rds").stderr
