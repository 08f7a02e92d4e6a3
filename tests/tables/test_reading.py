"""One table, saved in many ways."""

import gzip
import re
import unicodedata

import pandas as pd
import pytest

from rnnport.tables.options import Options
from rnnport.tables.table import open_table
from rnnport.tables.training_set import Choices, training_set

CLEAN = """size,town,ok,day,kind
1200.5,Zürich,TRUE,2020-01-13,a
2.25,New York,FALSE,2020-02-01,b
,Zürich,TRUE,2020-03-02,a
4,New York,TRUE,2020-04-03,b
5.5,Zürich,FALSE,2020-05-04,a
"""
LINES = CLEAN.splitlines()
SEMICOLONS = re.sub(r"(\d)\.", r"\1,", CLEAN.replace(",", ";"))


def each_line(change):
    return "".join(change(line, k) + "\n" for k, line in enumerate(LINES))


def quoted(line, sep=","):
    return sep.join(f'"{cell}"' if cell else "NA" for cell in line.split(","))


SAME = {
    "write.csv": each_line(lambda line, k: f'"{k or ""}",{quoted(line)}'),
    "write.csv2": SEMICOLONS,
    "write.table": each_line(lambda line, k: f'"{k}" ' * bool(k) + quoted(line, " ")),
    "tabs": CLEAN.replace(",", "\t"),
    "Excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("a\n", "a\n\n  \n,,,,\n"),
    "a title": "Survey of 2020, by kind\nExported:,today\n\n" + CLEAN,
    "a padded title": "kind,,,,\n,,,,\n" + CLEAN,
    "a title over semicolons": "One, two, three\n" + SEMICOLONS,
    "a separator line": "sep=;\n" + SEMICOLONS,
    "spaces": CLEAN.replace(",", " , "),
    "a doubled space": CLEAN.replace("New York", "New  York", 1),
    "a no-break space": CLEAN.replace("New York", "New\u00a0York", 1),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": each_line(lambda line, k: line + "," * bool(k)),
    "columns reversed": each_line(lambda line, _: ",".join(line.split(",")[::-1])),
    "the target's case": CLEAN.replace("kind", "KIND"),
    "logicals' case": CLEAN.replace("TRUE", "true").replace("FALSE", "False"),
    "split accents": unicodedata.normalize("NFD", CLEAN),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands with points": SEMICOLONS.replace("1200,5", "1.200,5"),
    "thousands with spaces": SEMICOLONS.replace("1200,5", "1\u00a0200,5"),
    "day first": re.sub(r"2020-(..)-(..)", r"\2/\1/2020", CLEAN),
    "month first": re.sub(r"2020-(..)-(..)", r"\1/\2/2020", CLEAN),
    "a total": CLEAN + "Total,,,,\nSource: a survey\n",
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", choices=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(str(tmp_path / name), Options(**options), ["kind"]) as table:
            return training_set(table.whole(), "kind", Choices(**choices or {}))

    return read


def assert_same(data, clean):
    pd.testing.assert_frame_equal(data.X, clean.X)
    assert (data.y.tolist(), data.missing) == (clean.y.tolist(), clean.missing)


def test_the_clean_file(read):
    data = read(CLEAN)
    assert data.X["size"].tolist() == [1200.5, 2.25, 4, 5.5]
    assert data.X["town"].tolist() == ["Zürich", "New York", "New York", "Zürich"]
    assert data.X["ok"].tolist() == [True, False, True, False]
    assert data.X["day"].iloc[1] == pd.Timestamp(2020, 2, 1)
    assert (data.y.tolist(), data.missing) == (list("abba"), {"size": 1})


@pytest.mark.parametrize("way", SAME)
def test_the_same_table(read, way):
    assert_same(read(SAME[way]), read(CLEAN))


def test_compressed_and_encoded(read):
    assert_same(read(gzip.compress(CLEAN.encode()), "t.csv.gz"), read(CLEAN))
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(ValueError, match=f"--encoding {encoding}"):
            read(CLEAN.encode(encoding))
        assert_same(read(CLEAN.encode(encoding), encoding=encoding), read(CLEAN))


def test_a_workbook(read, tmp_path):
    clean = read(CLEAN)
    frame = pd.read_csv(tmp_path / "t.csv", parse_dates=["day"])
    with pd.ExcelWriter(tmp_path / "t.XLSX", "openpyxl") as book:
        pd.DataFrame({"About": ["a survey"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="One", index=False, startrow=2, startcol=1)
    assert_same(read(None, "t.XLSX"), clean)
    with pd.ExcelWriter(tmp_path / "t.XLSX", "openpyxl", mode="a") as book:
        frame.to_excel(book, sheet_name="Two")
    with pytest.raises(ValueError, match="sheets One, Two; choose one with --sheet"):
        read(None, "t.XLSX")
    assert_same(read(None, "t.XLSX", sheet="two"), clean)


@pytest.mark.parametrize(
    ("text", "message", "settled"),
    [
        (CLEAN.replace("2.25", "?"), r"(?s)line 3: column 'size'.*--na '\?'", {"na": ["?"]}),
        (CLEAN.replace("2.25", "2 cm"), "--factor 'size'", {"choices": {"factor": ["size"]}}),
        ("x;kind\n1.234;a\n5;b\n", "--decimal", {"decimal": ","}),
        ('x,kind\n"1,234",a\n5,b\n', "--decimal", {"decimal": "."}),
        ("x,kind\n01/02/2020,a\n03/04/2020,b\n", "--date-format", {"date_format": "%d/%m/%Y"}),
        ("x,kind\n1,no.\n2,yes\n3,no\n", "--case merge", {"choices": {"case": "merge"}}),
        ("x,kind\n1,a b\n2,a  b\n3,a  B\n4,c\n", "and 'a  B'", {"choices": {"case": "merge"}}),
        ("x,kind\n1,Yes\n2,yes\n3,no\n", "--case merge", {"choices": {"case": "merge"}}),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, text, message, settled):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **settled).y.nunique() == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (LINES[0], "no rows"),
        (CLEAN.replace("2.25,", "2,25,"), "line 3: it has 6 fields"),
        (CLEAN.replace("2.25,", ""), "line 3: it has 4 fields"),
        (CLEAN.replace(",b\n", ',"b\n', 1), "line 3: a quote is opened"),
        (CLEAN.replace("2.25", "Inf"), "line 3: column 'size' is infinite"),
        (CLEAN.replace("kind", "kinds"), "no column 'kind'; did you mean 'kinds'"),
        (CLEAN.replace("ok", "town"), "'town' and 'town'"),
        (CLEAN.replace(",b", ",a"), "at least 2 classes"),
        ("x,kind\n" + "".join(f"1,{k}.5\n" for k in range(30)), "measurement"),
    ],
    ids=lambda text: text[-12:],
)
def test_broken_tables(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_columns_that_cannot_help_are_left_out(read):
    rows = [f"{k + 1},{900 - 7 * k},p{k},1,,{k % 7},{k % 2}\n" for k in range(30)]
    text = "n,patient_id,name,one,none,width,kind\n" + "".join(rows)
    assert read(text).left_out == {
        "n": "row numbers",
        "patient_id": "an identifier",
        "name": "an identifier",
        "one": "constant",
        "none": "empty",
    }
    assert list(read(text, choices={"keep": ["N"]}).X) == ["n", "width"]


def test_labels_keep_their_spelling(read):
    assert read("x,kind\n1,007\n2,7\n").y.tolist() == ["007", "7"]
    assert read("x,kind\n1,1.0\n2,1\n3,-2\n").y.tolist() == ["1", "1", "-2"]
    assert read("x,kind\n1,None\n2,1_0\n").y.tolist() == ["None", "1_0"]


def test_a_class_without_a_complete_row_is_reported(read):
    assert read("x,kind\n1,a\n2,b\nNA,c\n").lost_classes == ["c"]
