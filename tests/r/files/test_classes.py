"""The classes that carry data: Matrix's, zoo's, lubridate's, haven's, and R's own times."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rnnport import NetClassifier, r
from rnnport.r.files import attributes
from rnnport.r.files.labels import labelled, value_labels
from tests.r.files.saving import goes_back, in_r, listed, saved

pytestmark = pytest.mark.filterwarnings("error")


def there_and_back(R, code):
    R(f"original <- {code}")
    value = r.read_rds(saved(R, "original"))
    assert goes_back(R, value, "original")
    return value


SQUARE = "Matrix::Matrix(c(2, 0, 3, 4, 5, 0, 7, NA, 9), 3, dimnames = list(NULL, letters[1:3]))"
SHAPES = [
    "m",
    "m[, 1:2]",
    "Matrix::forceSymmetric(m)",
    "Matrix::forceSymmetric(m, 'L')",
    "Matrix::triu(m)",
    "Matrix::tril(m)",
    "local({ u <- Matrix::triu(m, 1); u@diag <- 'U'; u })",
]
STORAGES = ["unpacked", "packed", "Csparse", "Rsparse", "Tsparse"]
MATRICES = [
    *(
        f"local({{ m <- {SQUARE}; as(as({shape}, '{kind}Matrix'), '{storage}Matrix') }})"
        for shape in SHAPES
        for kind in "dln"
        for storage in STORAGES
        if storage != "packed" or shape not in SHAPES[:2]
    ),
    "Matrix::sparseMatrix(c(1, 1, 2), c(2, 2, 1), x = c(1, 2, 0), repr = 'T')",
    "Matrix::Diagonal(2)",
    "Matrix::Diagonal(x = c(TRUE, FALSE))",
    "as(c(2L, 3L, 1L), 'pMatrix')",
    "Matrix::t(as(c(2L, 2L, 1L), 'indMatrix'))",
    "Matrix::Hilbert(3)",
    "as(Matrix::Hilbert(3), 'corMatrix')",
    "Matrix::pack(as(Matrix::Hilbert(3), 'corMatrix'))",
    "Matrix::chol(Matrix::Hilbert(3))",
]


@pytest.mark.parametrize("code", MATRICES, ids=range(len(MATRICES)))
def test_matrices(R, code):
    R("loadNamespace('Matrix')")
    matrix = there_and_back(R, code)
    assert sparse.issparse(matrix) == R("is(original, 'sparseMatrix')")[0]
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    expected = r.read_rds(saved(R, "unname(as.matrix(original)) + 0"))
    np.testing.assert_array_equal(dense.astype(float), expected)
    assert matrix.dimnames == [list(n) if n else None for n in R("dimnames(original)")]


def test_a_dense_matrix_computes_as_any_array(R):
    matrix = r.read_rds(saved(R, "Matrix::Hilbert(2)"))
    assert (type(matrix.sum()), type(matrix + 1)) == (np.float64, np.ndarray)


def test_a_changed_matrix_goes_back_as_it_now_is(R):
    matrix = there_and_back(R, "Matrix::sparseMatrix(1, 2, x = 3, symmetric = TRUE)")
    matrix[0, 1] = 5
    matrix.dimnames = [["a", "b"], None]
    code = "Matrix::sparseMatrix(1:2, 2:1, x = c(5, 3), dimnames = list(c('a', 'b'), NULL))"
    assert goes_back(R, matrix, code)


DAYS = pd.to_datetime(["1977-12-30", "1978-01-02"])
DATES = "as.Date(c('1977-12-30', '1978-01-02'))"
SERIES = {
    f"zoo::zoo(c(a = 1, b = 2), {DATES})": DAYS,
    f"zoo::zoo(matrix(1:4, 2), {DATES})": DAYS,
    f"zoo::zoo(factor(c('u', 'v')), {DATES})": DAYS,
    f"xts::xts(cbind(a = 1:2, b = 3:4), {DATES})": DAYS,
    f"xts::xts(1:2, as.POSIXct(format({DATES}), 'Asia/Tokyo'))": DAYS.tz_localize("Asia/Tokyo"),
    "xts::xts(1:2, zoo::as.yearmon(2020 + 0:1 / 12))": pd.period_range(
        "2020-01", "2020-02", freq="M"
    ),
    "zoo::zooreg(1:2, 2000, frequency = 4)": pd.period_range("2000Q1", "2000Q2", freq="Q"),
    "zoo::zoo(1:2, zoo::as.yearmon(1969 + 1:2 / 12))": pd.period_range(
        "1969-02", "1969-03", freq="M"
    ),
    "zoo::zoo(c(a = 1L, b = 2L), as.difftime(1:2, units = 'secs'))": pd.to_timedelta([1, 2], "s"),
    "zoo::zoo(1:2, c(0.5, 7))": [0.5, 7],
}


@pytest.mark.parametrize("code", SERIES)
def test_time_series(R, code):
    series = there_and_back(R, code)
    assert list(series.index) == list(SERIES[code])
    same = "isTRUE(all.equal(zoo::index(x), zoo::index(original[2, ]))) && all(x == original[2, ])"
    assert in_r(R, series.iloc[1:], same)[0]
    assert in_r(R, series.iloc[::-1], "all(zoo::coredata(x) == zoo::coredata(original))")[0]


SPANS = {
    "lubridate::hm(c('10:30', '0:90', NA), quiet = TRUE)": [
        *pd.to_timedelta(["10.5h", "90min"]),
        None,
    ],
    "lubridate::period(c(1, 2), c('month', 'day')) * c(1, NA)": [
        pd.DateOffset(months=1, days=2),
        None,
    ],
    "lubridate::dhours(c(1.5, NA))": [pd.Timedelta("90min"), None],
    "-lubridate::days(1:2) + lubridate::seconds(0.5)": list(
        pd.to_timedelta([-86399.5, -172799.5], "s")
    ),
}


@pytest.mark.parametrize("code", SPANS)
def test_periods_and_durations(R, code):
    assert listed(there_and_back(R, code)) == SPANS[code]
    frame = there_and_back(R, f"data.frame(x = {code})")
    assert listed(frame["x"]) == SPANS[code]
    same = "is(x$x, class(original$x)) && identical(as.numeric(x$x), as.numeric(original$x)[n:1])"
    same = f"n <- nrow(x); {same}"
    assert in_r(R, frame.iloc[::-1], same)[0]


TOKYO = list(pd.to_datetime(["2020-01-01 09:00", "2020-01-02 09:00"]).tz_localize("Asia/Tokyo"))
TIMES = {
    "zoo::as.yearmon(c(1969.5, NA, 2020))": [pd.Period("1969-07"), None, pd.Period("2020-01")],
    "zoo::as.yearqtr(c(1969.5, NA, 2020))": [pd.Period("1969Q3"), None, pd.Period("2020Q1")],
    "lubridate::interval(.Date(c(18262, 0)), .Date(c(18263, NA)), 'Asia/Tokyo')": [
        pd.Interval(*TOKYO, "both"),
        None,
    ],
    "timeDate::timeDate(c('2020-01-01', '2020-01-02'), NULL, 'GMT', 'Asia/Tokyo')": TOKYO,
}


@pytest.mark.parametrize("code", TIMES)
def test_months_intervals_and_time_dates(R, code):
    assert listed(there_and_back(R, code)) == TIMES[code]
    frame = there_and_back(
        R, f"local({{ d <- data.frame(n = seq_along(v <- {code})); d$x <- v; d }})"
    )
    assert listed(frame["x"]) == TIMES[code]
    numbers = (
        "as.numeric(as.POSIXct(original$x))" if "timeDate" in code else "as.numeric(original$x)"
    )
    assert in_r(R, frame.iloc[::-1], f"identical(as.numeric(x$x), rev({numbers}))")[0]
    assert in_r(R, frame.iloc[::-1], "isS4(x$x)")[0] == ("interval" in code)
    assert listed(r.read_rds(in_r(R, frame.iloc[::-1], "path")[0])["x"]) == TIMES[code][::-1]


@pytest.mark.parametrize("code", list(TIMES)[:2])
def test_months_count_years_in_a_formula(R, code):
    frame = there_and_back(R, f"data.frame(x = {code})")
    assert list(r.model_matrix("~ x", frame)["x"]) == list(R("model.matrix(~ x, original)[, 2]"))


def test_a_series_indexed_by_time_dates(R):
    series = there_and_back(R, f"zoo::zoo(1:2, {list(TIMES)[-1]})")
    assert list(series.index) == TOKYO


ROWS = "g = factor(c('a', 'b', 'b')), x = c(3, 1, 2)"


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.iloc[::-1].reset_index(drop=True),
        lambda d: d.iloc[1:],
        lambda d: d.assign(g=d["g"].cat.reorder_categories(["b", "a"])),
        lambda d: d.assign(g=pd.Categorical(["b", "a", "b"])),
    ],
)
def test_keys_and_groups_do_not_outlive_their_rows(R, change):
    keyed = f"data.table::data.table({ROWS}, key = 'g')"
    indexed = f"data.table::setindexv(data.table::data.table({ROWS}), 'g')"
    grouped = f"dplyr::group_by(tibble::tibble({ROWS}), g)"
    for code, has in {
        keyed: "data.table::haskey(x)",
        indexed: "!is.null(data.table::indices(x))",
        grouped: "dplyr::is_grouped_df(x) || !is.null(attr(x, 'groups'))",
    }.items():
        frame = r.read_rds(saved(R, code))
        assert in_r(R, frame.assign(x=0), has)[0]
        assert not in_r(R, change(frame), has)[0]


@pytest.mark.parametrize("kind", ["c", "list"])
def test_the_names_of_cells_do_not_outlive_their_order(R, kind):
    frame = there_and_back(R, f"tibble::tibble(x = {kind}(a = 1, b = 2))")
    assert in_r(R, frame.iloc[::-1], "is.null(names(x$x))")[0]


@pytest.mark.parametrize("code", ["AirPassengers", "cbind(mdeaths, fdeaths)"])
def test_a_ts_goes_back_with_the_times_that_it_now_has(R, code):
    series = there_and_back(R, code)
    later = "window(original, start(original) + c(1, 0))"
    assert in_r(R, series.iloc[12:], f"isTRUE(all.equal(x, {later}))")[0]
    moved = series.set_axis(series.index + 1)
    assert in_r(R, moved, "identical(start(x), start(original) + c(1, 0))")[0]
    assert not in_r(R, series.iloc[::-1], "is.ts(x) || !is.null(tsp(x))")[0]


def test_bytes_among_text_go_back(R):
    there_and_back(R, r"data.frame(x = `Encoding<-`(c('caf\xe9', 'b', NA), 'bytes'))")


def test_objects_with_the_same_names_share_nothing(R):
    first, second = r.read_rds(saved(R, "list(c(a = 1), c(a = 2))"))
    first.index.name = "changed"
    assert second.index.name is None


LABELLED = {
    "c(1, 2, 99), c(Yes = 1, Refused = 99), na_values = 99": [1, 2, None],
    "c(1L, 2L, 98L), c(Yes = 1L), na_range = c(90, Inf)": [1, 2, None],
    "c('1', '2', 'x'), c(Yes = '1'), na_values = 'x'": ["1", "2", None],
    "c(1, 2, haven::tagged_na('a')), c(Yes = 1, Away = haven::tagged_na('a'))": [1, 2, None],
}


@pytest.mark.parametrize("arguments", LABELLED)
def test_labelled_columns(R, arguments):
    frame = there_and_back(R, f"tibble::tibble(q = haven::labelled_spss({arguments}))")
    assert listed(frame["q"]) == LABELLED[arguments]
    assert listed(labelled(frame["q"])) == ["Yes", "2", None]
    assert listed(labelled(frame["q"], partly=False)) == LABELLED[arguments]
    assert value_labels(frame["q"])[LABELLED[arguments][0]] == "Yes"
    assert "Yes" in attributes(frame["q"])["labels"].index
    assert list(in_r(R, frame.iloc[::-1], "is.na(x$q)")) == [True, False, False]


def test_labels_do_not_outlive_their_codes(R):
    frame = there_and_back(R, "data.frame(y = haven::labelled(c(1, 2), c(a = 1, b = 2)))")
    assert list(labelled(frame["y"] - 1)) == [0, 1]
    assert list(labelled(frame["y"] > 0)) == [True, True]


def test_stata_keeps_its_kinds_of_missing(R):
    values = there_and_back(R, "haven::tagged_na('a', 'z')")
    assert list(in_r(R, values[::-1], "haven::na_tag(x)")) == ["z", "a"]


def test_user_missing_is_missing_in_a_formula(R):
    code = "data.frame(q = haven::labelled_spss(c(1, 2, 99), c(Refused = 99), na_values = 99))"
    assert list(r.model_matrix("~ q", r.read_rds(saved(R, code)))["q"]) == [1, 2]


@pytest.mark.parametrize(
    "code",
    [
        "structure(1:2, class = 'units')",
        "zoo::zoo(1:2, 3:4)",
        "xts::xts(order.by = .Date(1:2))",
        "lubridate::interval(.Date(c(0, 9)), .Date(5))",  # which runs backwards
    ],
)
def test_an_unknown_class_is_announced(R, code):
    with pytest.warns(UserWarning, match=r"\$x has the R class '(units|zoo|xts|Interval)'"):
        there_and_back(R, f"list2DF(list(x = {code}))")


def test_a_long_list_gives_few_warnings(R):
    with pytest.warns(UserWarning, match="R class 'units'") as caught:
        r.read_rds(saved(R, "rep(list(structure(1, class = 'units')), 1000)"))
    assert len(caught) == 20


def test_a_labelled_target_predicts_its_labels(R):
    code = "haven::labelled(as.numeric(Species), c(setosa = 1, versicolor = 2, virginica = 3))"
    frame = r.read_rds(saved(R, f"transform(iris, Species = {code})"))
    X, y = frame.drop(columns="Species"), frame["Species"]
    model = NetClassifier(random_state=1).fit(X, y)
    assert model.predict(X)[0] == "setosa"
    assert model.score(X, y) > 0.9


def test_a_record_is_spread_out(R):
    with pytest.warns(UserWarning, match="a column for each field"):
        frame = there_and_back(R, "tibble::tibble(x = vctrs::new_rcrd(list(a = 1:2, b = 3:4)))")
    assert frame.to_dict("list") == {"x.a": [1, 2], "x.b": [3, 4]}


@pytest.mark.parametrize(
    "code",
    [
        ".Date(c(0, Inf, -Inf))",
        ".POSIXct(c(0, Inf, 1e12), 'Europe/London')",
        ".difftime(c(0, Inf, 1e300), 'days')",
    ],
)
def test_times_that_pandas_cannot_hold_are_named(R, code):
    with pytest.warns(UserWarning, match=r"\$end is infinite .* rows 2, 3,"):
        frame = there_and_back(R, f"data.frame(n = 1:3, end = {code})")
    assert list(frame["end"].isna()) == [False, True, True]


ZONES = ["UTC+3", "JST-9", "utc", "<+0530>-5:30", "GMT"]
# Every half hour about the changes of 2020 in Europe and the United States.
INSTANTS = "c(outer(-6:6 * 1800, c(1585443600, 1603587600, 1583650800, 1604210400), '+'))"


@pytest.mark.parametrize("zone", [*ZONES, "Europe/Dublin", "Europe/Paris", "America/New_York"])
def test_zones(R, zone):
    code = f".POSIXct({INSTANTS}, '{zone}')"
    exact = pickle.loads(pickle.dumps(there_and_back(R, code)))
    assert [time.timestamp() for time in exact] == list(R(INSTANTS))
    assert list(exact.dt.strftime("%H:%M")) == list(R(f"format({code}, '%H:%M')"))
    assert list(r.read_rds(saved(R, f"as.POSIXlt({code})"))) == list(exact)
    typed = f"strptime(format({code}), '%F %T', '{zone}')"
    found = r.read_rds(saved(R, f"original <<- {typed}"))
    assert [time.timestamp() for time in found] == list(R("as.numeric(as.POSIXct(original))"))


@pytest.mark.parametrize(
    "zone", ["CET-1CEST,M3.5.0,M10.5.0/3", "EST5EDT,M3.2.0,M11.1.0", "Mars/Base"]
)
def test_a_zone_that_pandas_lacks_keeps_its_instants(R, zone):
    code = f".POSIXct({INSTANTS}, '{zone}')"
    with pytest.warns(UserWarning, match="shown in UTC"):
        found = [there_and_back(R, code), r.read_rds(saved(R, f"as.POSIXlt({code})"))]
    for times in found:
        assert [time.timestamp() for time in times] == list(R(INSTANTS))
