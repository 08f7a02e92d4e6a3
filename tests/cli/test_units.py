"""Durations, time zones and units, from R's files through train and predict."""

import io
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rnnport.cli import main

pytestmark = pytest.mark.r

TABLES = """
n <- seq(0.5, 10, by = 0.25)
days <- data.frame(x = as.difftime(n, units = "days"), y = 2 * n)
saveRDS(days, "days.rds")
write.csv(days, "days.csv")
saveRDS(data.frame(x = as.difftime(24 * n, units = "hours")), "hours.rds")
for (zone in c("", "America/New_York")) {
  times <- data.frame(x = as.POSIXct("2021-06-01", tz = zone) + 3600 * n, y = 2 * n)
  saveRDS(times, if (zone == "") "local.rds" else "zoned.rds")
}
write.csv(times, "times.csv")
saveRDS(data.frame(x = units::set_units(n, "km"), y = 2 * n), "km.rds")
saveRDS(data.frame(x = units::set_units(1000 * n, "m")), "m.rds")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    in_new_york = os.environ | {"TZ": "America/New_York"}
    subprocess.run(
        ["Rscript", "-"], input=TABLES, text=True, cwd=folder, env=in_new_york, check=True
    )
    return folder


@pytest.fixture(autouse=True)
def in_new_york(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TZ", "America/New_York")


def predicted(old, new):
    line = f"train {old} --target y --out m --test-size 0 --hidden= --alpha 0"
    trained = CliRunner().invoke(main, line, catch_exceptions=False)
    assert trained.exit_code == 0, trained.stderr
    return CliRunner().invoke(main, f"predict m {new}", catch_exceptions=False)


def assert_right(done):
    assert done.exit_code == 0, done.stderr
    found = pd.read_csv(io.StringIO(done.stdout))["prediction"]
    np.testing.assert_allclose(found, np.arange(1, 20.5, 0.5), atol=0.01)  # L-BFGS stops at 1e-4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("days.rds", "days.csv"),
        ("days.rds", "hours.rds"),
        ("zoned.rds", "times.csv"),
        ("zoned.rds", "local.rds"),
        ("km.rds", "km.rds"),
    ],
)
def test_new_rows_are_read_in_the_units_of_training(old, new):
    assert_right(predicted(old, new))


def test_durations_that_rnnport_wrote_are_read_back():
    assert CliRunner().invoke(main, "data days.rds --csv written.csv").exit_code == 0
    assert_right(predicted("days.rds", "written.csv"))
    assert_right(predicted("written.csv", "hours.rds"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("local.rds", "times.csv", "time zone"),
        ("times.csv", "local.rds", "time zone"),
        ("km.rds", "m.rds", "in km in training"),
    ],
)
def test_what_cannot_be_read_in_them_is_refused(old, new, cause):
    done = predicted(old, new)
    assert done.exit_code == 1
    assert cause in done.stderr
