"""One table, saved in many ways."""

import csv
import gzip
import re
import unicodedata
from itertools import accumulate

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport import r
from rnnport.tables import records
from rnnport.tables.columns import read_column
from rnnport.tables.options import Options
from rnnport.tables.table import open_table
from rnnport.tables.training_set import Choices, read_training_set
from rnnport.tables.writing import csv_bytes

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
    "a padded remark": CLEAN + ",,,,\nSource: a survey,,,,\n",
    "quoted gaps": each_line(lambda line, _: quoted(line).replace("NA", '"NA"')),
    "aligned": each_line(lambda line, _: "  " + quoted(line, "   ") + " "),
    "a total": CLEAN + "Total,,,,\nSource: a survey\n",
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", choices=None, formula=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        target, choices = None if formula else "kind", Choices(**choices or {})
        return read_training_set(str(tmp_path / name), Options(**options), target, formula, choices)

    return read


def gaps(data):
    return {name: n for name, n in data.X.isna().sum().items() if n}


def assert_same(data, clean):
    pd.testing.assert_frame_equal(data.X, clean.X)
    assert (data.y.tolist(), gaps(data)) == (clean.y.tolist(), gaps(clean))


def test_the_clean_file(read):
    data = read(CLEAN)
    assert data.X["size"].fillna(0).tolist() == [1200.5, 2.25, 0, 4, 5.5]
    assert data.X["town"].tolist() == ["Zürich", "New York", "Zürich", "New York", "Zürich"]
    assert data.X["ok"].tolist() == [True, False, True, True, False]
    assert data.X["day"].iloc[1] == pd.Timestamp(2020, 2, 1)
    assert (data.y.tolist(), gaps(data)) == (list("ababa"), {"size": 1})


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
        (CLEAN.replace("2.25,", "2,25,"), "line 3: the header has 5 fields, but it has 6"),
        (CLEAN.replace("2.25,", ""), "line 3: .* but it has 4"),
        (CLEAN.replace(",b\n", ',"b\n', 1), "line 3: a quote is opened"),
        (CLEAN.replace("2.25", "Inf"), "line 3: column 'size' is infinite"),
        (CLEAN.replace("kind", "kinds"), "no column 'kind'; did you mean 'kinds'"),
        (CLEAN.replace("ok", "town"), "'town' and 'town'"),
        (CLEAN.replace(",b", ",a"), "at least 2 classes"),
        ("x,kind\n" + "".join(f"{k % 7},c{k}\n" for k in range(30)), "an identifier"),
        ("x,kind\n" + "".join(f"{k % 7},c{k % 1001}\n" for k in range(3003)), "limit is 1,000"),
        ("x,kind\n$5,a\n$6,b\n", "Remove the units"),
        ("x,kind\n1,?\n" + "".join(f"{k},{k % 20}.5\n" for k in range(99)), r"--na '\?'"),
        (CLEAN + '1,a,TRUE,2020-01-01,"b', "line 7: a quote is opened"),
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


@pytest.mark.parametrize(
    "labels",
    ["007 7", "1.1 1.10 1.2", "1.0 2.0", "None 1_0", "true false", "1e5 100000", "-ve +ve"],
)
def test_labels_keep_their_spelling(read, labels):
    rows = [f"{k}.5,{label}\n" for k, label in enumerate(labels.split() * 2)]
    assert read("x,kind\n" + "".join(rows)).y.tolist() == labels.split() * 2


@pytest.mark.parametrize(
    "codes", ["01234 1234", "9007199254740993 9007199254740992", "1.2.10 1.2.11"]
)
def test_codes_stay_text(read, codes):
    assert read("x,kind\n{},a\n{},b\n".format(*codes.split())).X["x"].tolist() == codes.split()


@pytest.mark.parametrize(
    ("labels", "choices", "task"),
    [
        ([0, 1] * 20, {}, "classification"),
        ([*range(26)] * 5, {}, "classification"),
        ([f"1.{k}" for k in range(1, 13)] * 2, {}, "classification"),
        ([*range(15), *[7] * 30], {}, "regression"),
        ([k / 4 for k in range(9)] * 9, {}, "regression"),
        ([120, 135, 150, 180, 210], {}, "regression"),
        ([0, 1] * 20, {"task": "regression"}, "regression"),
        ([*range(40)] * 3, {"factor": ["kind"]}, "classification"),
    ],
)
def test_the_task(read, labels, choices, task):
    rows = [f"{k % 3},{label}\n" for k, label in enumerate(labels)]
    data = read("x,kind\n" + "".join(rows), choices=choices)
    expected = [*map(float if task == "regression" else str, labels)]
    assert (data.task, data.y.tolist()) == (task, expected)


def test_only_a_row_without_a_target_is_dropped(read):
    data = read("x,kind\n1,a\n2,b\nNA,c\n4,\n-999.0,a\n", na=["-999"])
    assert (data.n_rows, data.y.tolist(), gaps(data)) == (5, list("abca"), {"x": 2})


def test_only_a_bare_na_is_missing(read):
    text = '"x","kind"\n"NA","NA"\n"say ""NA""","US"\nNA,"US"\n"NA",NA\n'
    data = read(text)
    assert (data.y.tolist(), gaps(data)) == (["NA", "US", "US"], {"x": 1})
    assert data.X["x"][:2].tolist() == ["NA", 'say "NA"']
    assert read(text, not_na=["NA"]).y.tolist() == ["NA", "US", "US", "NA"]
    assert read(text + '"b","UK"\n', na=["NA"]).y.tolist() == ["US", "US", "UK"]


@pytest.mark.parametrize("sep", " ,\t")
def test_write_tables_backslashes(read, sep):
    rows = ['"x"|"kind"', r'"1"|"a \"b\" c"|"a"', r'"2"|"C:\dir"|"b"', r'"3"|"\"q\""|"b"']
    cells = read("\n".join(rows).replace("|", sep)).X["x"].tolist()
    assert cells == ['a "b" c', r"C:\dir", '"q"']


@pytest.mark.parametrize("row_names", [True, False])
def test_write_tables_unquoted_times(read, row_names):
    rows = ['2020-01-02 10:30:00 "at 2020-01-02 10:30" "a"', '2020-01-03 "\\"x\\"" "b"']
    lines = [f'"{k + 1}" ' * row_names + row for k, row in enumerate(rows)]
    assert read("\n".join(['"when" "x" "kind"', *lines])).X.to_numpy().tolist() == [
        [pd.Timestamp("2020-01-02 10:30"), "at 2020-01-02 10:30"],
        [pd.Timestamp("2020-01-03"), '"x"'],
    ]


def test_write_tables_date_beside_a_time_of_day(read):
    text = '"day" "at" "kind"\n"1" 2020-01-02 10:30:00 "a"\n"2" 2020-01-03 11:00:00 "b"\n'
    assert read(text).X["at"].tolist() == ["10:30:00", "11:00:00"]


def test_write_table_with_a_comma_in_every_row(read):
    text = '"x" "kind"\n"1" "Doe, J" "a"\n"2" "Roe, R" "b"\n"3" "Poe, E" "b"\n'
    assert read(text).X["x"].tolist() == ["Doe, J", "Roe, R", "Poe, E"]


def test_write_table_with_one_column(tmp_path):
    (path := tmp_path / "t.txt").write_text('"x"\n"1" "a \\"b\\" c"\n"2" "d"\n')
    with open_table(str(path), Options()) as table:
        assert list(table.whole().words(table.names.find("x"))) == ['a "b" c', "d"]


def test_a_column_of_lists_is_left_out(read, tmp_path):
    frame = pd.DataFrame({"x": [1, 2], "films": [["p"], ["p", "q"]], "kind": ["a", "b"]})
    r.write_rds(frame, tmp_path / "t.rds")
    assert read(None, "t.rds").left_out == {"films": "a list"}


def test_a_column_of_months_is_kept(read, tmp_path):
    months = pd.period_range("2020-01", periods=12, freq="M")
    r.write_rds(pd.DataFrame({"x": months, "kind": list("ab") * 6}), tmp_path / "t.rds")
    assert read(None, "t.rds").X["x"].tolist() == months.tolist()


def test_a_formula_computes_with_padded_numbers(read):
    data = read("hour,zip,kind\n07,01234,a\n11,01235,b\n", formula="kind ~ sin(hour) + zip")
    assert data.X.to_numpy().tolist() == [[7, "01234"], [11, "01235"]]


def test_accountants_negatives(read):
    data = read('x,note,kind\n"(1,200.5)",(1),a\n2.5-,(2),b\n3,(1),a\n')
    assert (data.X["x"].tolist(), data.X["note"][0]) == ([-1200.5, -2.5, 3], "(1)")


def test_a_path_that_ends_in_a_backslash(read):
    assert read('x,kind\n"C:\\",a\n"D:\\",b\n').X["x"].tolist() == ["C:\\", "D:\\"]


def test_a_long_cell_in_a_dropped_column(read):
    text = 'x,note,kind\n1,"{}",a\n2,"one, two,\nthree, four",b\n'.format("word, " * 40_000)
    assert read(text, choices={"drop": ["note"]}).X["x"].tolist() == [1, 2]


def test_a_total_is_told_from_a_brand(read):
    text = "kind,x,z\nBP,1,5\nShell,2,7\nBP,4,6\nTotal,{}\n"
    assert read(text.format("7,18")).y.tolist() == ["BP", "Shell", "BP"]
    assert read(text.format("3,8")).y.tolist() == ["BP", "Shell", "BP", "Total"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_spreadsheets_errors_are_missing_and_reported(read, tmp_path, name):
    frame = pd.DataFrame({"x": [1.5, "#DIV/0!", 3], "kind": list("aba")})
    (frame.to_csv if name == "t.csv" else frame.to_excel)(tmp_path / name, index=False)
    data = read(None, name)
    assert gaps(data) == {"x": 1}
    assert "line 3: #DIV/0! in column 'x' is missing" in data.notes[0]


@pytest.mark.parametrize(
    ("formula", "features", "columns"),
    [
        ("KIND ~ .", "~ .", "day ok size town"),
        ("kind ~ . - day - size + log(Size)", "~ . - size + log(size)", "ok size town"),
        ("factor(kind) ~ ok * I(size / pi)", "~ ok + I(size/pi) + ok:I(size/pi)", "ok size"),
    ],
)
def test_a_formula(read, formula, features, columns):
    data = read(CLEAN, formula=formula)
    assert (data.formula, list(data.X)) == (features, columns.split())


CELL = st.text('ab ,;"\n1', min_size=1, max_size=6).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=30), st.sampled_from(",; "))
def test_any_cells_come_back_with_their_lines_whatever_the_block(tmp_path_factory, rows, sep):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=sep).writerows([("a", "b", "c"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "BLOCK", 16)
        with open_table(str(path), Options(sep=sep, skip=0)) as table:
            parts = list(table.parts(()))
    assert [row for part in parts for row in zip(*map(part.words, range(3)), strict=True)] == rows
    starts = accumulate(("".join(row).count("\n") + 1 for row in rows[:-1]), initial=2)
    assert [line for part in parts for line in part.lines] == list(starts)


def test_a_label_that_csv_output_guarded_is_the_label(read):
    frame = pd.DataFrame({"x": [1.5, 2.5, 4], "kind": ["-ve", "+ve", "'-ve"]})
    assert read(csv_bytes(frame)).y.tolist() == frame["kind"].tolist()


def test_the_hint_that_a_column_is_numeric_changes_nothing(tmp_path):
    (path := tmp_path / "t.csv").write_text(CLEAN)

    def size(numeric):
        with open_table(str(path), Options()) as table:
            return read_column(table.whole(numeric), 0)

    assert size({0, 1}).equals(size(()))
