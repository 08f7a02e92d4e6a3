"""Where the commands write, and what they refuse to write over."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from rnnport.cli import main

TABLE = "x,y\n" + "1,Łódź\n9,-ve\n" * 9


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("t.csv").write_text(TABLE, "utf-8")
    Path("notes.png").write_text("mine")
    os.symlink("t.csv", "link.csv")
    os.link("t.csv", "twin.csv")
    assert CliRunner().invoke(main, "train t.csv --target y --out m").exit_code == 0
    shutil.copy("m", "other")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train ~/t.csv --target y --out t.csv", "uses that file"),
        ("train t.csv --target y --out ~/t.csv", "uses that file"),
        ("train t.csv --target y --out notes.png", "not an rnnport model"),
        ("train t.csv --target y --out m --plot notes.png", "not an earlier plot"),
        ("predict m ~/t.csv --out link.csv", "uses that file"),
        ("predict m t.csv --out twin.csv", "uses that file"),
        ("predict ~/m t.csv --out m", "uses that file"),
        ("predict m t.csv --out other", "it is a model"),
        ("train ~nouser/t.csv --target y --out m", "no file ~nouser/t.csv"),
        ("predict m t.csv --out ~nouser/p.csv", "no folder ~nouser"),
        ("data ~/t.csv --csv t.csv", "uses that file"),
    ],
)
def test_nothing_is_lost(tmp_path, line, cause):
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    done = CliRunner().invoke(main, line)
    assert (done.exit_code, cause in done.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*")} == before


def test_train_replaces_its_own_model_and_plot():
    for _ in range(2):
        done = CliRunner().invoke(main, "train t.csv --target y --out m --plot p.svg")
        assert done.exit_code == 0, done.stderr


def appended(line, path):
    with open(path, "ab") as file:
        command = [sys.executable, "-m", "rnnport", *line.split()]
        return subprocess.run(command, stdout=file, stderr=subprocess.PIPE).returncode


def test_standard_output_is_appended_to():
    assert appended("predict m t.csv --out /dev/stdout", "notes.png") == 0
    assert Path("notes.png").read_text("utf-8").startswith("minerow,prediction\n1,Łódź\n2,'-ve\n")
    assert appended("predict m t.csv", "t.csv") == 1
    assert Path("t.csv").read_text("utf-8") == TABLE


def test_a_terminal_that_lacks_a_letter():
    done = CliRunner(charset="cp1252").invoke(main, "train t.csv --target y --out m")
    assert (done.exit_code, "\\u0141ód\\u017a" in done.stdout) == (0, True)


def test_converting_changes_no_code():
    text = 'zip,big,long,v,country\n01234,9007199254740993,12345678901234567890,1.10,"NA"\n'
    text += "00501,NA,12345678901234567891,1.1,NA\n"
    Path("codes.csv").write_text(text)
    assert CliRunner().invoke(main, "data codes.csv --csv -").stdout == text


@pytest.mark.parametrize("line", ["predict m t.csv", "predict m absent.csv"])
def test_the_garbage_collector_is_left_as_it_was(line):
    before = gc.get_threshold()
    CliRunner().invoke(main, line)
    assert gc.get_threshold() == before != (500_000, *before[1:])


def test_a_bug_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr("rnnport.tables.table.text_records", lambda *_: {}["a bug"])
    assert isinstance(CliRunner().invoke(main, "predict m t.csv").exception, KeyError)
