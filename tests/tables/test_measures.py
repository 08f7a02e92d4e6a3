"""The commands read a table in the units and time zones of training, or refuse it."""

import io
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rnnport.cli import main
from rnnport.tables import values

pytestmark = pytest.mark.r

# Each table is saved both ways. y is twice the days or km, or the hours from the first time.
TABLES = """x <- seq(0.5, 12, by = 0.25)
    at <- function(zone) as.POSIXct("2020-01-01", zone) + 3600 * x
    tables <- list(
        days = as.difftime(x, units = "days"), hours = as.difftime(24 * x, units = "hours"),
        km = units::set_units(x, "km"), m = units::set_units(1000 * x, "m"),
        local = at(""), named = at("America/New_York"), offsets = format(at(""), "%F %T%z"),
        formatted = format(as.difftime(24 * x, units = "hours")))
    for (name in names(tables)) {
        d <- data.frame(x = tables[[name]], y = 2 * x)
        saveRDS(d, paste0(name, ".rds")); write.csv(d, paste0(name, ".csv"))
    }"""
Y = 2 * np.arange(0.5, 12.1, 0.25)


def run(*args):
    return CliRunner().invoke(main, [str(arg) for arg in args])


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measures")
    zone = os.environ | {"TZ": "America/New_York"}
    subprocess.run(["Rscript", "-e", TABLES], cwd=folder, env=zone, check=True, capture_output=True)
    for name in ("days", "local"):
        assert (
            run("data", folder / f"{name}.rds", "--csv", folder / f"our_{name}.csv").exit_code == 0
        )

    def train_and_predict(trained, new):
        model = folder / f"{trained}.model"
        if not model.exists():
            done = run("train", folder / trained, "--target", "y", "--out", model)
            assert done.exit_code == 0, done.output
        return run("predict", model, folder / new)

    return train_and_predict


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        *(("days.rds", new) for new in ("days.csv", "hours.rds", "our_days.csv", "formatted.csv")),
        ("our_days.csv", "hours.rds"),
        ("km.rds", "km.csv"),
        *(("named.rds", new) for new in ("named.csv", "local.rds", "offsets.csv")),
        *(("local.rds", new) for new in ("named.rds", "offsets.csv", "our_local.csv")),
        ("offsets.csv", "local.rds"),
    ],
)
def test_the_same_rows_in_another_form_get_the_same_answers(predict, trained, new):
    done = predict(trained, new)
    assert done.exit_code == 0, done.output
    assert done.stdout == predict(trained, trained).stdout
    # The network follows the line to well within a step of five hours, which is 10 in y.
    np.testing.assert_allclose(pd.read_csv(io.StringIO(done.stdout))["prediction"], Y, atol=2)


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        ("km.rds", "m.rds", "was in km in training, and is now in m"),
        ("our_days.csv", "days.csv", "no unit that numbers could be read in"),
        ("local.rds", "local.csv", "that of training had no name"),
        ("offsets.csv", "local.csv", "that of training had no name"),
        ("local.csv", "local.rds", "had no time zone in training"),
        ("local.csv", "offsets.csv", "had no time zone in training"),
    ],
)
def test_rows_that_could_mean_something_else_are_refused(predict, trained, new, message):
    done = predict(trained, new)
    assert done.exit_code == 1
    assert message in done.stderr


def test_durations_as_r_and_pandas_write_them():
    spans = pd.to_timedelta([172800, -3600, 5400.25, 1209600], "s")
    assert values.durations(spans.astype(str).tolist()).tolist() == spans.tolist()
    in_r = ["2 days", "-01:00:00", "5400.25 secs", "2 weeks"]
    assert values.durations(in_r).tolist() == spans.tolist()
    assert values.durations(["2", "2 months", "10:61:00"]).isna().all()


def test_r_reads_the_clock_of_every_time_that_is_copied_to_csv(R, tmp_path):
    (tmp_path / "in.csv").write_text("at\n2020-01-16T03:39:43\n2020-01-17\n2020-01-18 03:39\n")
    out = tmp_path / "out.csv"
    assert run("data", tmp_path / "in.csv", "--csv", out).exit_code == 0
    clocks = R(f"format(as.POSIXct(read.csv('{out.as_posix()}')$at, 'UTC'), '%T')")
    assert list(clocks) == ["03:39:43", "00:00:00", "03:39:00"]
