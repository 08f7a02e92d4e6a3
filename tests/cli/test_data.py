"""rnnport data on text files and spreadsheets."""

import datetime
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from rnnport import read_model
from rnnport.cli import main
from rnnport.tables import records


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, ["data", *arguments], catch_exceptions=False)


def converted(text=None, name="t.csv"):
    if text is not None:
        Path(name).write_text(text)
    done = run(name, "--csv", "-")
    assert done.exit_code == 0, done.stderr
    return done.stdout


def sheet(rows, merged=(), name="t.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(name)
    return converted(name=name)


def test_one_column_from_write_csv(R, tmp_path):
    R("function(p) write.csv(data.frame(speed = c(4, 7, 9)), p)")(str(tmp_path / "t.csv"))
    assert converted() == ",speed\n1,4\n2,7\n3,9\n"
    assert "3 obs." in run("t.csv").stdout


@pytest.mark.parametrize(
    "text",
    [
        ",town\na,Bern\nb,Oslo\n",
        ",,x\na,p,1\na,q,2\n",
        "a,b\n1,2\nNA,NA\n3,4\n",
        "x,x,kind\na,b,c\nd,e,f\n",
        "a,,c\n?,y,?\n1,z,2\n3,w,4\n",
    ],
)
def test_a_plain_table_stays_as_it_is(text):
    assert converted(text) == text


def test_a_title_is_still_no_header():
    assert converted(",,Page one\na,b,c\n1,2,3\n4,5,6\n") == "a,b,c\n1,2,3\n4,5,6\n"


def test_a_row_of_empty_cells_is_a_row():
    assert converted("a,b\n1,2\n,\n\n3,4\n") == "a,b\n1,2\nNA,NA\n3,4\n"
    assert "3 obs." in run("t.csv").stdout


@pytest.mark.parametrize("corner", [{}, {"startrow": 2, "startcol": 1}])
def test_merged_cells_all_hold_the_value(corner):
    index = pd.MultiIndex.from_product([["north", "south"], [1, 2]], names=["site", "plot"])
    frame = pd.DataFrame({"x": [5, 6, 7, 8]}, index)
    frame.to_excel("t.xlsx", **corner)
    assert converted(name="t.xlsx") == frame.to_csv()


def test_a_merged_title_and_remark_are_no_rows():
    rows = [["Survey"], ["a", "b", "c"], [1, 2, 3], [4, None, 5], [6, 7, 8], ["From a survey"]]
    assert sheet(rows, ["A1:C1", "A4:B4", "A6:C6"]) == "a,b,c\n1,2,3\n4,4,5\n6,7,8\n"


def test_merged_cells_in_opendocument():
    def cell(text, extra=""):
        start = f'<table:table-cell office:value-type="string" {extra}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("site") + cell("x"),
        cell("north", 'table:number-rows-spanned="2"') + cell(1),
        "<table:covered-table-cell/>" + cell(2),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="one">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert converted(name="t.ods") == "site,x\nnorth,1\nnorth,2\n"


def test_two_header_rows():
    columns = pd.MultiIndex.from_product([["Leaf", "Stem"], ["len", "wid"]])
    frame = pd.DataFrame([[1, 2, 3, 4], [5, 6, 7, 8]], columns=columns)
    expected = ",Leaf len,Leaf wid,Stem len,Stem wid\n0,1,2,3,4\n1,5,6,7,8\n"
    frame.to_excel("t.xlsx")
    assert converted(name="t.xlsx") == converted(frame.to_csv()) == expected


@pytest.mark.parametrize(
    ("upper", "lower", "merged", "names"),
    [
        ("kind,Leaf,,Stem,", ",a,b,a,b", "A1:A2 B1:C1 D1:E1", "kind,Leaf a,Leaf b,Stem a,Stem b"),
        (",Leaf,,Stem,", "kind,a,b,c,d", "B1:C1 D1:E1", "kind,a,b,c,d"),
        ("kind,x,y,Leaf,", ",,,a,b", "A1:A2 B1:B2 C1:C2 D1:E1", "kind,x,y,a,b"),
    ],
)
def test_a_header_of_groups(upper, lower, merged, names):
    body = "p,1,2,3,4\nq,5,6,7,8\nr,1,2,3,4\n"
    text = f"{upper}\n{lower}\n{body}"
    rows = [[cell or None for cell in line.split(",")] for line in text.splitlines()]
    assert sheet(rows, merged.split()) == converted(text) == f"{names}\n{body}"


def test_r_reads_the_times_of_a_sheet(R):
    times = [datetime.datetime(2020, 1, 16, 3, 39, 43), datetime.datetime(2020, 1, 17)]
    text = sheet([["at", "day"], *([time, time.date()] for time in times)])
    assert text == "at,day\n2020-01-16 03:39:43,2020-01-16\n2020-01-17 00:00:00,2020-01-17\n"
    read = R('function(text) format(as.POSIXct(read.csv(text = text)$at, "UTC"), "%H:%M")')
    assert list(read(text)) == ["03:39", "00:00"]


def test_the_apostrophe_of_csv_output_is_taken_off_again():
    once = converted("=x,y\n-ve,'tis\n''-ve,'1\n")
    assert once == converted(once) == "'=x,y\n'-ve,'tis\n''-ve,'1\n"
    assert run("t.csv", "--csv", "-", "--raw").stdout == "=x,y\n-ve,'tis\n'-ve,'1\n"


def test_standard_output_keeps_its_place_in_a_file():
    command = f"{{ {sys.executable} -m rnnport data t.csv --csv /dev/stdout; echo end; }} > f"
    Path("t.csv").write_text("a,b\n1,2\n")
    subprocess.run(command, shell=True, check=True)
    assert Path("f").read_text() == "a,b\n1,2\nend\n"


@pytest.mark.parametrize(
    "cell", ["x" * 17_000_000, '"' + ("x" * 999 + "\n") * 17_000 + '"'], ids=["line", "lines"]
)
def test_a_cell_past_the_limit(cell):
    Path("t.csv").write_text(f"a,b\n1,{cell}\n2,y\n")
    assert f"a line of more than {records.MAX_LINE:,} characters" in run("t.csv").stderr


def test_counting_separators_gives_what_parsing_gives(monkeypatch):
    text = 'a,b,c\n1,"x ""y""",\n4,5\n"",,,\n'
    counted = records._split(text, ",")
    monkeypatch.setattr(records, "_counted_widths", lambda *_: None)
    assert counted.equals(records._split(text, ","))


WORKFLOW = Path(__file__).parents[2] / "fixtures/iris-workflow.rds"


def test_a_saved_model_is_described_as_it_prints():
    assert run(str(WORKFLOW)).stdout == f"{read_model(WORKFLOW)}\n"


def test_models_among_other_objects(R, tmp_path):
    R("""function(path, folder) {
        fit <- readRDS(path); n <- 2; broken <- structure(list(n = 1), class = "nnet")
        save(fit, n, broken, file = file.path(folder, "all.RData"))
        saveRDS(list(first = fit, n = n), file.path(folder, "list.rds"))
    }""")(str(WORKFLOW), str(tmp_path))
    text = f"{read_model(WORKFLOW)}\n"
    done = run("all.RData")
    assert done.stdout.startswith(f"fit: {text}n: num [1:1] 2\nbroken: List of 1 of class 'nnet'")
    assert done.stderr.startswith("Note: ")
    assert run("all.RData", "--object", "fit").stdout == text
    assert run("list.rds", "--object", "first").stdout == text
