import datetime
from collections import namedtuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rnnport import r
from tests.r.files.saving import goes_back, listed, saved

NOON = pd.Timestamp("2020-06-01 12:00")
VECTORS = {
    "freeny$y[1:2]": [8.79236, 8.79137],
    'as.Date(c("2020-02-29", NA, "1066-10-14"))': [
        pd.Timestamp("2020-02-29"),
        None,
        pd.Timestamp("1066-10-14"),
    ],
    "structure(18321L, class = 'Date')": [pd.Timestamp("2020-02-29")],
    'as.POSIXct("2020-06-01 12:00", tz = "UTC")': [NOON.tz_localize("UTC")],
    'as.POSIXct("2020-06-01 12:00", tz = "Asia/Tokyo") + c(0.25, NA)': [
        NOON.tz_localize("Asia/Tokyo") + pd.Timedelta("250ms"),
        None,
    ],
    "as.difftime(c(1.5, NA), units = 'hours')": [pd.Timedelta("90min"), None],
    "as.character(c(100000L, NA))": ["100000", None],
    "as.character(c(0.1 + 0.2, 1e5, NA, NaN, -Inf, 1/3))": [
        *("0.3", "1e+05", None, "NaN", "-Inf", "0.333333333333333")
    ],
    "c(1L, NA)": [1, None],
    "c(TRUE, NA, FALSE)": [True, None, False],
    "c(1.5, NA, NaN, Inf)": [1.5, None, None, np.inf],
    "5:1": [5, 4, 3, 2, 1],
    "as.numeric(1:3)": [1, 2, 3],
    "sort(c(3, 1, 2))": [1, 2, 3],
    "c(1+2i, NA)": [1 + 2j, None],
    "character()": [],
    'c("NA", NA, "", "a b\\n?")': ["NA", None, "", "a b\n?"],
    'rep(c("é", NA, "", "123456789", iconv("ü", "UTF-8", "latin1"), "中"), 50)': [
        *("é", None, "", "123456789", "ü", "中")
    ]
    * 50,
    'addNA(factor(c("a", NA)))': ["a", "<NA>"],
    'factor(c("b", NA), c("z", "b", "a"), ordered = TRUE)': ["b", None],
    "as.raw(c(0, 255))": [0, 255],
}

OTHERS = [
    "NULL",
    "list()",
    "list(1, 'a', NULL, list(b = 2L))",
    "list(a = 1, a = 2, 3)",
    "structure(list(a = 1), class = 'mine')",
    "c(a = 1, b = NA)",
    "structure(1:2, levels = c(u = 'a', v = 'b'), class = 'factor')",
    "setNames(data.frame(1, 2), c('a', NA))",
    "matrix(c(1:5, NA), 2)",
    "matrix(c(letters[1:3], NA), 2)",
    "matrix(c(TRUE, NA), 1, dimnames = list(NULL, c('a', 'b')))",
    "array(c(1:7, NA), c(2, 2, 2))",
    "scale(matrix(1:6, 3))",
    "table(a = c(1, 1, 2))",
    "table(mtcars$cyl, mtcars$am)",
    "ts(c(1L, NA, 3L), start = 2000, frequency = 4)",
    ".POSIXct(1591012800.1234567)",
    ".POSIXct(1591012800, '')",
    "structure(1:2, label = 'Age', labels = c(young = 1L, old = 2L))",
    "data.frame()",
    "iris[0, ]",
    "iris[, 0]",
    "iris[c(5, 3), ]",
    "data.frame(a = 1, a = 'x', check.names = FALSE)",
    "data.frame(d = .Date(20000), t = .POSIXct(1.7e9 + 1/3), s = I('x'), l = I(list(1:2)))",
    "within(data.frame(x = 1:2), { m <- diag(2); s <- scale(x); f <- iris[1:2, 4:5] })",
    "structure(list(x = 1:2, l = list(1, 'a')), class = c('tbl_df', 'tbl', 'data.frame'),"
    " row.names = c(NA, -2L))",
    "data.frame(a = structure(1, u = 'm'), a = structure(2, u = 's'), a = 3, check.names = FALSE)",
    "as.difftime(c(1/3, 1e-12, NA), units = 'weeks')",
    "structure(c(3600L, NA), class = 'ITime')",
    "matrix(list(1, 'a', NULL, sum), 2)",
    "matrix(0L, 0, 2, dimnames = list(NULL, c('a', 'b')))",
    "matrix(0, 2, 0, dimnames = list(c('a', 'b'), NULL))",
    "setNames(as.list(1:3000), paste0('n', 1:3000))",
]


@pytest.mark.parametrize("options", ["", "version = 2", "ascii = TRUE", "ascii = NA"])
@pytest.mark.parametrize("code", VECTORS)
def test_vectors_arrive_right(R, code, options):
    assert listed(r.read_rds(saved(R, code, options))) == VECTORS[code]


@pytest.mark.parametrize("code", [*VECTORS, *OTHERS])
def test_a_round_trip_is_identical(R, code):
    assert goes_back(R, r.read_rds(saved(R, code)), code)


def test_forms(R):
    frame = r.read_rds(
        saved(R, "data.frame(x = c(1L, NA), x = 3:4, m = I(diag(2)), check.names = F)")
    )
    assert list(frame.columns) == ["x", "x", "m.1", "m.2"]
    assert list(map(str, frame.dtypes)) == ["Int64", "int64", "float64", "float64"]
    assert r.read_rds(saved(R, "freeny"))["y"].iloc[:2].tolist() == [8.79236, 8.79137]
    assert r.read_rds(saved(R, "matrix(1:6, 2)")).tolist() == [[1, 3, 5], [2, 4, 6]]
    assert r.read_rds(saved(R, "state.x77")).loc["Alaska", "Income"] == 6315
    assert r.read_rds(saved(R, "Titanic")).loc["Crew", "Male", "Adult", "No"] == 670
    assert r.read_rds(saved(R, "AirPassengers")).loc[1950.0] == 115
    assert r.read_rds(saved(R, "pairlist(a = 1)"))["a"] == [1]
    clock = r.read_rds(saved(R, "as.POSIXlt(c('2020-06-01 12:00', NA), 'Europe/Paris')"))
    assert listed(clock) == [NOON.tz_localize("Europe/Paris"), None]


def test_many_strings_of_every_length(R):
    words = r.read_rds(saved(R, "c(strrep('x', 0:2500), strrep('y', 3e6), strrep('z', 1:40))"))
    assert [len(word) for word in words] == [*range(2501), 3_000_000, *range(1, 41)]


@pytest.mark.parametrize("word", ["\t", " \tab", "123456789", "\t" * 2304, "é\t"])
def test_strings_that_look_like_headers(R, word):
    words = r.read_rds(saved(R, f"rep(c('{word}', '', NA), 500)"))
    assert listed(words) == [word, "", None] * 500


def test_native_byte_order(R, tmp_path):
    R("function(p) writeBin(serialize(iris, NULL, xdr = FALSE), p)")(str(tmp_path / "x.rds"))
    assert r.read_rds(tmp_path / "x.rds").equals(r.data("iris"))


PYTHON = [
    (1.5, "1.5"),
    ("é", '"é"'),
    (np.array([1, 2**40]), "c(1, 2^40)"),
    (np.array([np.nan, 1]), "c(NA, 1)"),
    (np.arange(6).reshape(2, 3), "matrix(0:5, 2, byrow = TRUE)"),
    ({"a": [True, None], "b": b"\x01"}, "list(a = list(TRUE, NULL), b = as.raw(1))"),
    (namedtuple("Fit", "par n")(np.float32(0.5), range(2)), "list(par = 0.5, n = 0:1)"),
    (sparse.coo_matrix([[0, 3], [4, 0]]), "Matrix::sparseMatrix(1:2, 2:1, x = c(3, 4))"),
    (pd.Series([1, 2], ["x", "y"]), "c(x = 1L, y = 2L)"),
    (datetime.date(2020, 2, 29), "as.Date('2020-02-29')"),
    (
        datetime.datetime(2020, 6, 1, 12, tzinfo=ZoneInfo("Asia/Tokyo")),
        "as.POSIXct('2020-06-01 12:00', tz = 'Asia/Tokyo')",
    ),
    (
        pd.DataFrame(
            {
                "i": pd.array([1, None]),
                "b": [True, None],
                "s": ["a", None],
                "f": pd.Categorical([2, None], [3, 2], ordered=True),
                "x": np.float32([0.5, np.nan]),
                "d": pd.to_datetime(["2020-02-29", None]),
            }
        ),
        "data.frame(i = c(1L, NA), b = c(TRUE, NA), s = c('a', NA), f = ordered(c(2, NA), 3:2),"
        " x = c(0.5, NA), d = as.Date(c('2020-02-29', NA)))",
    ),
]


@pytest.mark.parametrize(("value", "code"), PYTHON, ids=[code for _, code in PYTHON])
def test_python_objects_as_r_reads_them(R, value, code):
    assert goes_back(R, value, code)


def test_attributes_that_no_longer_fit_are_not_written(R):
    assert goes_back(R, r.data("freeny").iloc[:13], "freeny[1:13, ]")


def test_unmarked_text_needs_its_encoding(R, tmp_path):
    path = tmp_path / "old.RData"
    R("""function(path) {
        word <- rawToChar(as.raw(c(0x63, 0x61, 0x66, 0xe9)))
        many <- rep(word, 100); nested <- list(structure(1L, levels = word, class = "factor"))
        marked <- "Łódź"; clean <- 1
        save(word, many, nested, marked, clean, file = path, version = 2)
    }""")(str(path))
    for name in ("word", "many", "nested"):
        with pytest.raises(ValueError, match=rf"cannot read {name}.*encoding="):
            r.load(path, [name, "clean"])
    assert r.load(path, ["clean"]) == {"clean": [1]}
    found = r.load(path, encoding="latin-1")
    assert {*found["word"], *found["many"], *found["nested"][0]} == {"café"}
    assert list(found["marked"]) == ["Łódź"]
