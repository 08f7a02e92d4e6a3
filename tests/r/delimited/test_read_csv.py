"""read_csv beside R's read.csv. R's frame comes back through an RDS file."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnport import r
from rnnport.r.delimited import read_csv
from tests.r.files.saving import goes_back


def in_r(R, path, **arguments):
    """What read.csv gives for the same arguments."""
    vectors = {
        name.replace("_", "."): pd.Series(value) if isinstance(value, list | dict) else value
        for name, value in arguments.items()
    }
    r.write_rds({"file": str(path)} | vectors, exchange := path.with_suffix(".rds"))
    R("function(p) saveRDS(suppressWarnings(do.call(read.csv, readRDS(p))), p)")(str(exchange))
    frame = r.read_rds(exchange)
    # read_rds keeps a single string in another of pandas' storages.
    for k in np.flatnonzero(frame.dtypes.map(str) == "str"):
        frame.isetitem(k, pd.array(frame.iloc[:, k].tolist(), "str"))
    return frame.set_axis(frame.columns.tolist(), axis=1).set_axis(
        frame.index.tolist() if len(frame) == 1 else frame.index
    )


def assert_as_in_r(R, path, content, **arguments):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    ours = read_csv(path, **arguments)
    pd.testing.assert_frame_equal(ours, in_r(R, path, **arguments), check_exact=True)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("csv") / "table.csv"


WORDS = [
    *(" 1", "1 ", " NA", "NA", '"NA"', "T", " T", "true", "True", "TRUE", "1e", "1d2", "1E+2"),
    *("0x1A", "0x1.8p1", "0x", "inf", "-Infinity", "NaN", "-NA", "1L", ".", "+.5", "5.", "007"),
    *("1i", "1.5-2i", "1 +2i", "2147483647", "-2147483648", "000000000012", " ", "1e400", "1e-400"),
    *("0e99999999999", "-0.0", "1_000", "\u0663", '"1"', '"a ""b"", c"', 'x"y,z"w', "None", "N/A"),
]


@pytest.mark.parametrize("other", ["", "NA", "2", "2.5", "F", "b"])
def test_types(R, path, other):
    names = ",".join(f"c{k}" for k in range(len(WORDS)))
    assert_as_in_r(R, path, f"{names}\n{','.join(WORDS)}\n{','.join([other] * len(WORDS))}\n")


PLAIN = "id,size,kind\n10,1.5,b\n2,,A\n3,NA,a\n"
CASES = [
    (PLAIN, {}),
    ('"",a b,2nd,if,a b,a.b,_x,é,NA, pad ,"q ",%\n' + "1," * 11 + "1\n", {}),
    ('a, a ,"b ",\n1,2,3,4\n', {"check_names": False}),
    (PLAIN, {"header": False}),
    (PLAIN, {"stringsAsFactors": True}),
    ("a,b\n,x\nx,NA\n", {"stringsAsFactors": True}),
    ("a,b\nx,y\n", {"as_is": 1}),
    ("a,b\nx,y\n", {"as_is": "b"}),
    ("a,b,c\nx,y,z\n", {"as_is": [False, True]}),
    (PLAIN, {"row_names": 1}),
    (PLAIN, {"row_names": "kind"}),
    (PLAIN, {"row_names": ["x", "y", "z"]}),
    ("a,b\n1.50,2\n3,4\n", {"row_names": 1}),
    ("a,b\n01,1,2\n3,3,4\n", {}),
    ("a,b\n01,1,2\n3,3,4\n", {"row_names": None}),
    ("a,b\n1,2,\n3,4,\n", {"row_names": 1}),
    (PLAIN, {"col_names": ["x y", "z", "z"]}),
    ("1,2\n", {"header": False, "col_names": ["x", "y", "z"]}),
    ("a,b,c\nNA,2, ?\n1,?,-9\n", {"na_strings": ["?", "-9"]}),
    ("a,b\n,x\n-9,\n", {"na_strings": -9}),
    ("a,b\n,x\ny,\n", {"na_strings": ""}),
    ('a,b,c\n " x " , y , ?\n', {"strip_white": True, "na_strings": "?"}),
    (PLAIN, {"colClasses": "character"}),
    (PLAIN, {"colClasses": ["numeric", "NULL", None]}),
    (PLAIN, {"colClasses": {"id": "factor"}}),
    ("a,b\n 1 ,true\n, NA\n", {"colClasses": ["integer", "logical"]}),
    ("a,b\n2020-01-02,2020/1/3 10:00\n,NA\n", {"colClasses": "Date"}),
    (PLAIN, {"nrows": 2}),
    (PLAIN, {"nrows": 0}),
    ('A "title\n\n' + PLAIN, {"skip": 1}),
    ("a;b\n1,5;1.5\n", {"sep": ";", "dec": ","}),
    ("a\tb\nx y\t\n\t2\n", {"sep": "\t"}),
    ('a  b\n "x\\"y" it"s\n\n"C:\\d" "p\nq"\n', {"sep": ""}),
    ("a,b\n'x,\"y',\"it's\"\n", {"quote": "\"'"}),
    ('a,b\n5",2\n', {"quote": ""}),
    ('#top\na,b\n1,2 #c\n#d\n  #e\n"#",4\n', {"comment_char": "#"}),
    ("a,b\n1\n2,x\n  \n", {}),
    ("a,b\n1,2\n\n3,x\n", {"blank_lines_skip": False}),
    ('a\n""\n1\n', {}),
    ("a,b\n" + "1,2\n" * 5 + "3,4,\n", {}),
    ("a,b\n" + "1,2\n" * 5 + "3,4,5\n", {"flush": True}),
    ("a,b\n", {}),
    ("a,b\nNAN,1.5\n1.5,NAN\n", {}),
    ('a,b\r\n"x\r\ny",1\r\nz,2', {}),
    ("a,b\r1,2\r", {}),
    ("a,b\nT,\nF,\n", {"tryLogical": False}),
    ("a,b\n12345678901234567890,1.5\n", {"numerals": "no.loss"}),
    (b"a,b\n1\x002,3\n", {"skipNul": True}),
    (gzip.compress(PLAIN.encode(), mtime=0), {}),
    ("\ufeffa\né\n", {"fileEncoding": "UTF-8-BOM"}),
    ("a\né\n".encode("latin-1"), {"fileEncoding": "latin1"}),
    ("a\nxé\n".encode("latin-1"), {"encoding": "latin1"}),
]


@pytest.mark.parametrize(("content", "arguments"), CASES, ids=lambda x: repr(x)[:40])
def test_arguments(R, path, content, arguments):
    assert_as_in_r(R, path, content, **arguments)


CELL = st.sampled_from([*WORDS, "", "", "2", "3.25", "x", '"p\nq"', '""', "it's"])


@settings(max_examples=60)
@given(st.lists(st.lists(CELL, min_size=1, max_size=3), max_size=8), st.booleans(), st.booleans())
def test_any_cells(R, path, rows, strip_white, factors):
    content = "a,b,c\n" + "".join(",".join(row) + "\n" for row in rows)
    assert_as_in_r(R, path, content, strip_white=strip_white, stringsAsFactors=factors)


def test_numbers_have_rs_last_bit(R, path):
    rng = np.random.default_rng(1)

    def digits(most):
        return "".join(map(str, rng.integers(10, size=rng.integers(1, most))))

    words = [f"{digits(12)}.{digits(25)}e{rng.integers(-345, 310)}" for _ in range(10_000)]
    words += [f"{x:.{k}g}" for k in (7, 15, 17) for x in rng.normal(size=15_000)]
    assert_as_in_r(R, path, "x\n" + "\n".join(words))
    assert (read_csv(path)["x"] != list(map(float, words))).sum() >= 5  # Python's would not do


def test_nan_and_na_go_back_as_they_were(R):
    assert goes_back(R, read_csv(text="x\nNaN\nNA\n1"), "data.frame(x = c(NaN, NA, 1))")


def test_open_files_and_lines():
    expected = read_csv(text=PLAIN)
    assert read_csv(text=PLAIN.splitlines()).equals(expected)
    assert read_csv(io.StringIO(PLAIN)).equals(expected)
    assert read_csv(io.BytesIO(PLAIN.encode("utf-8-sig"))).equals(expected)
    with pytest.warns(UserWarning, match="more digits"):
        read_csv(text="x\n12345678901234567890", numerals="warn")


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", {}, "no lines"),
        ('a,b\n1,"x\n2,y\n', {}, "quote is opened in '1,'"),
        ('a,b\n5" nail,1\n3" nail,2\n', {}, "R would lose rows"),
        ("a,b\n" + "1,2\n" * 5 + "3,4,5\n", {}, "row 6 has 3 fields.*flush=True"),
        ("a,b\n1\n", {"fill": False}, "row 1 has 1 fields"),
        ("a,b\n1,2,3,4\n", {}, "4 columns, but only 2 names"),
        ("a,b\n1,2,\n3,4,\n", {}, "ends in a separator"),
        ("a,b\n1,2\n1,3\n", {"row_names": 1}, "cannot repeat"),
        (PLAIN, {"row_names": 0}, "position from 1"),
        (PLAIN, {"row_names": ["x", "y"]}, "2 row names for 3 rows"),
        (PLAIN, {"colClasses": {"Id": "factor"}}, "colClasses has 'Id'"),
        (PLAIN, {"colClasses": "POSIXct"}, "colClasses must be one of"),
        (PLAIN, {"colClasses": "integer"}, "column 'size', '1.5' is not"),
        ("a\n01/02/2020\n", {"colClasses": "Date"}, "not of the class Date"),
        (PLAIN, {"header": "FALSE"}, "True or False"),
        (PLAIN, {"sep": ", "}, "one or none"),
        (PLAIN, {"allowEscapes": True}, "not supported"),
        (b"a\n\xe9\n", {}, "fileEncoding='latin1'"),
        (PLAIN.encode("utf-16-le"), {}, "UTF-16"),
        (PLAIN, {"fileEncoding": "none"}, "unknown encoding"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], {}, "cannot read"),
    ],
    ids=lambda x: repr(x)[:30],
)
def test_refusals(content, arguments, message):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with pytest.raises((ValueError, NotImplementedError), match=message):
        read_csv(file, **arguments)
