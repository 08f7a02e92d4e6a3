import re
import subprocess
import sys

import pandas as pd
import pytest

from rnnport import r
from rnnport.cli import COMMANDS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_loads_no_heavy_library(command):
    line = [sys.executable, "-X", "importtime", "-m", "rnnport", *command.split(), "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert re.search(rf"Examples?:\n +rnnport {command}", done.stdout)
    assert not re.search(r"\| +(numpy|pandas|sklearn)", done.stderr)


def test_version(cli):
    assert re.fullmatch(r"rnnport, version \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lab irs --target y", "did you mean 'iris'"),
        ("lab iris --drop nothing", "no column 'nothing'"),
        ("lab --hidden 0", "--hidden"),
        ("data nowhere::x", "install.packages"),
        ("data junk.rds", "not an R data file"),
        ("train iris --out m", "--target"),
        ("train absent.csv --target y --out m", "no file absent.csv"),
        ("train iris --target Species --out no/m", "no folder no"),
        ("train junk.rds --target y --out junk.rds", "uses that file already"),
        ("train iris --target Species --out m --plot p.txt", "must end in"),
        ("train iris --target Species --out m --solver bfgs --keep-prob 0.5", "dropout"),
        ("train iris --formula Species~exec(Petal.Width) --out m", "not allowed"),
        ("predict junk.rds iris", "not an R data file"),
        ("predict absent iris", "absent: No such file"),
    ],
)
def test_errors_are_short(cli, tmp_path, line, cause):
    (tmp_path / "junk.rds").write_text("junk")
    done = cli(*line.split(), cwd=tmp_path)
    assert (done.returncode > 0, done.stdout) == (True, "")
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert [path.name for path in tmp_path.iterdir()] == ["junk.rds"]


def test_data_lists_and_describes(cli):
    assert re.search(r"^datasets::iris", cli("data").stdout, re.MULTILINE)
    described = cli("data", "mlbench::BreastCancer").stdout
    assert described.startswith("'data.frame': 699 obs. of 11 variables:")
    assert re.search(r'Cell.size +: Ord.factor w/ 10 levels "1"<"2"', described)
    assert "(16 missing)" in described


def test_data_converts_and_text_stays_text(cli, tmp_path):
    frame = pd.DataFrame(
        {"=x": ["=1+1", "\x1b[31m", None], "n": [-1.5, 2, 3]}, index=["a", "b", "@c"]
    )
    r.write_rds(frame, tmp_path / "t.rds")
    assert "\x1b" not in cli("data", tmp_path / "t.rds").stdout
    cli("data", tmp_path / "t.rds", "--csv", tmp_path / "t.csv", check=True)
    expected = ",'=x,n\na,'=1+1,-1.5\nb,\x1b[31m,2.0\n'@c,NA,3.0\n"
    assert (tmp_path / "t.csv").read_text() == expected
