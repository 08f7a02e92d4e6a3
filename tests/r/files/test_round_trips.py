"""Objects that NumPy and pandas cannot hold as R does, and tables that pandas did not make."""

import datetime
import gc
import io
import os
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rnnport import r
from rnnport.r import files
from rnnport.r.files import bare, from_arrays, from_r, from_vectors, parser, source
from tests.r.files.saving import goes_back, in_r, listed, saved

NAMES = 'list(NULL, c("p", "q"), NULL)'
CUBE = "local({{ x <- {}; dim(x) <- c(1, 2, 2); dimnames(x) <- " + NAMES + "; x }})"


@pytest.mark.parametrize(
    "code",
    [
        "matrix(as.raw(1:4), 2)",
        "array(as.raw(1:8), c(2, 2, 2))",
        'structure(factor(c("b", NA, "a", "b"), c("b", "a", "z")), dim = c(1, 2, 2))',
        *map(CUBE.format, ["ordered(4:1)", 'addNA(factor(c("a", NA, "a", "b")))', "as.raw(1:4)"]),
        *map(CUBE.format, ["c(1L, NA, 3L, 4L)", "c(TRUE, NA, FALSE, NA)", 'c("a", NA, "b", "c")']),
        *map(CUBE.format, [".Date(c(1, NA, 3, 4))", '.POSIXct(c(1, NA, 3, 4), "Asia/Tokyo")']),
        CUBE.format('bit64::as.integer64(c("9007199254740993", NA, 1, 2))'),
        "ts(c(a = 1, b = 2), start = 2000)",
        'structure(ts(matrix(1:4, 2)), dimnames = list(c("a", "b"), c("x", "y")))',
        'addNA(factor(c("<NA>", NA)))',
        'data.frame(f = addNA(factor(c("<NA>", NA, "a"))))',
        "bit::as.bit(c(TRUE, FALSE, TRUE, TRUE))",
    ],
)
def test_it_goes_back_identical(R, code):
    assert goes_back(R, r.read_rds(saved(R, code)), code)


def test_the_level_na_is_not_the_text_na(R):
    assert listed(r.read_rds(saved(R, 'addNA(factor(c("<NA>", NA)))'))) == ["<NA>", None]


def test_a_changed_cube_goes_back_as_it_now_is(R):
    cube = r.read_rds(saved(R, CUBE.format("c(1L, NA, 3L, 4L)")))
    cube[0, 0, 0] = 0.5
    assert goes_back(R, cube, CUBE.format("c(0.5, NA, 3, 4)"))
    cube = r.read_rds(saved(R, CUBE.format("factor(1:4)")))
    cube[0, 0, 0] = "new"
    assert goes_back(R, cube, CUBE.format('c("new", 2:4)'))
    assert in_r(R, np.ones((2, 2), np.uint8), "typeof(x)")[0] == "integer"


def test_packed_bits_are_logicals(R):
    code = "bit::as.bit(1:70 %% 3 == 2)"
    expected = [k % 3 == 2 for k in range(1, 71)]
    bits = r.read_rds(saved(R, code))
    assert bits.tolist() == expected
    assert goes_back(R, ~bits, "1:70 %% 3 != 2")
    frame = f'structure(list(b = {code}), class = "data.frame", row.names = 1:70)'
    assert r.read_rds(saved(R, frame))["b"].tolist() == expected


@pytest.mark.parametrize("code", ["bit::as.bitwhich(c(TRUE, FALSE, TRUE))", "bit::ri(2, 3, 9)"])
def test_other_encodings_are_placeholders(R, code):
    with pytest.warns(UserWarning, match="placeholder"):
        found = r.read_rds(saved(R, code))
    assert isinstance(found, files.RObject)
    assert goes_back(R, found, code)


ARROW = pa.table(
    {
        "day": [datetime.date(2020, 1, 2), None],
        "ok": [True, None],
        "n": [None, 2],
        "kind": pa.array(["b", "a"]).dictionary_encode(),
        "word": ["x", None],
        "at": pa.array([1_000_000, None], pa.timestamp("us", "Asia/Tokyo")),
        "wait": pa.array([2_000_000, None], pa.duration("us")),
    }
)
IN_R = """data.frame(day = as.Date(c("2020-01-02", NA)), ok = c(TRUE, NA), n = c(NA, 2L),
    kind = factor(c("b", "a"), c("b", "a")), word = c("x", NA),
    at = .POSIXct(c(1, NA), "Asia/Tokyo"), wait = .difftime(c(2, NA), "secs"))"""


def test_arrow_and_polars_tables(R):
    backed = ARROW.to_pandas(types_mapper=pd.ArrowDtype)
    polars = pl.from_arrow(ARROW).cast({"kind": pl.String}).cast({"kind": pl.Enum(["b", "a"])})
    for table in (ARROW, backed, polars):
        assert goes_back(R, table, IN_R)
        assert goes_back(R, {"inner": table["day"]}, f"list(inner = {IN_R}$day)")
    assert goes_back(R, backed["ok"].array, "c(TRUE, NA)")


def test_open_files_and_pipes(tmp_path):
    r.write_rds(2.5, tmp_path / "x.rds")
    data = (tmp_path / "x.rds").read_bytes()
    file = io.BytesIO(b"before" + data)
    file.seek(6)
    assert (r.read_rds(file).item(), file.closed) == (2.5, False)
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert r.read_rds(pipe).item() == 2.5
    with pytest.raises(TypeError, match="binary mode"):
        r.read_rds(io.StringIO("text"))


def test_the_interpreter_is_left_as_it_was():
    before = sys.getrecursionlimit(), gc.isenabled()
    with pytest.raises(ValueError, match="truncated"):
        files.unserialize(files.serialize([[1.0]])[:-1])
    assert (sys.getrecursionlimit(), gc.isenabled()) == before


def test_the_quick_ways_read_what_the_plain_ways_do(R, monkeypatch):
    words = 'sample(c("a", "é", "", NA, strrep("x", 265)), 500, TRUE)'
    code = f"lapply(1:9, function(i) list(i, 'w', iris[i, ], c(a = i), {words}))"
    path = saved(R, code)
    quick = r.read_rds(path)
    monkeypatch.setattr(parser, "BULK_FROM", 10**9)
    monkeypatch.setattr(source.Binary, "since", lambda *_: b"")
    monkeypatch.setattr(from_arrays, "MAX_CACHED", -1)
    monkeypatch.setattr(from_vectors, "MAX_CACHED", -1)
    monkeypatch.setattr(from_r, "_PLAIN_TYPES", ())
    monkeypatch.setattr(bare, "_text", lambda node: pd.array(node.words, "str"))
    assert files.serialize(quick) == files.serialize(r.read_rds(path))


def test_frames_nested_past_the_limit_become_a_placeholder(R):
    nest = 'function(inner, k) structure(list(a = inner), class = "data.frame", row.names = 1L)'
    with pytest.warns(UserWarning, match="nested too deep"):
        frame = r.read_rds(saved(R, f"Reduce({nest}, 1:200, 5)"))
    assert isinstance(frame.iloc[0, 0], files.RObject)


@pytest.mark.parametrize("values", [[True, False], [1, 2], [1, 2**40], [1.5, np.nan], []])
def test_an_array_is_written_as_its_series_is(values):
    array = np.array(values)
    assert files.serialize(array) == files.serialize(pd.Series(array))
