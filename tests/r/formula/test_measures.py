"""A model reads new rows in the units and time zones of training, or refuses them."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

import rnnport
from rnnport import r

pytestmark = pytest.mark.filterwarnings("ignore:.*has the R class 'units'")

COLUMNS = """saveRDS(lapply(list(
    days = as.difftime(c(2, 5), units = "days"), hours = as.difftime(c(48, 120), units = "hours"),
    km = units::set_units(c(2, 5), "km"), m = units::set_units(c(2000, 5000), "m"),
    speed = units::set_units(c(2, 5), "km/h"),
    new_york = as.POSIXct(c("2020-01-01 09:00", "2020-07-01 09:00"), "America/New_York"),
    utc = as.POSIXct(c("2020-01-01 14:00", "2020-07-01 13:00"), "UTC"),
    local = .POSIXct(c(1577887200, 1593608400))), function(x) data.frame(x, y = c(4, 10))), '{}')"""
CLOCK = pd.to_datetime(["2020-01-01 09:00", "2020-07-01 09:00"])
INSTANTS = [1577887200, 1593608400]
IN_PYTHON = {
    "numbers": [2, 5],
    "timedelta": pd.to_timedelta([2, 5], "D"),
    "timedelta objects": pd.Series([datetime.timedelta(2), datetime.timedelta(5)], dtype=object),
    "clock": CLOCK,
    "clock objects": pd.Series(CLOCK.to_pydatetime(), dtype=object),
    "tokyo": CLOCK.tz_localize("America/New_York").tz_convert("Asia/Tokyo"),
    "offsets": pd.Series(
        map(pd.Timestamp, ["2020-01-01 09:00-05:00", "2020-07-01 09:00-04:00"]), dtype=object
    ),
    "repeated hour": pd.to_datetime(["2020-11-01 01:30"] * 2),
}


@pytest.fixture(scope="module")
def frames(R, tmp_path_factory):
    path = tmp_path_factory.mktemp("measures") / "frames.rds"
    R(COLUMNS.format(path.as_posix()))
    made = {name: pd.DataFrame({"x": x, "y": [4, 10]}) for name, x in IN_PYTHON.items()}
    return r.read_rds(path) | made


def stored(frame, strict, formula="~ x"):
    return r.Encoding.from_json(r.Encoding.fit(formula, frame, strict).to_json())


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        *(("days", new, [2, 5]) for new in ("hours", "numbers", "timedelta", "timedelta objects")),
        ("km", "km", [2, 5]),
        ("km", "numbers", [2, 5]),
        *(("new_york", new, INSTANTS) for new in ("clock", "clock objects", "utc", "local")),
        *(("local", new, INSTANTS) for new in ("local", "new_york", "tokyo", "offsets")),
        ("clock", "clock objects", [1577869200, 1593594000]),
        ("utc", "clock", [1577869200, 1593594000]),
    ],
)
def test_new_rows_are_read_as_in_training(frames, trained, new, expected, strict):
    assert stored(frames[trained], strict).design(frames[new]).ravel().tolist() == expected


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        ("km", "m", "was in km in training, and is now in m"),
        ("km", "speed", "is now in km/h"),
        ("km", "days", "is now a duration"),
        ("days", "km", "was a duration"),
        ("timedelta", "numbers", "no unit that numbers could be read in"),
        ("numbers", "days", "held a number in training"),
        ("local", "clock", "that of training had no name"),
        ("offsets", "clock", "that of training had no name"),
        ("clock", "local", "had no time zone in training"),
        ("clock objects", "new_york", "had no time zone in training"),
        ("new_york", "repeated hour", "skip or repeat 2020-11-01 01:30"),
    ],
)
def test_what_cannot_be_read_so_is_refused(frames, trained, new, message):
    with pytest.raises(ValueError, match=message):
        stored(frames[trained], strict=False).design(frames[new])


def test_times_that_are_levels_are_spelled_in_the_zone_of_training(frames):
    encoding = stored(frames["new_york"], True, "~ factor(x)")
    assert encoding.design(frames["tokyo"]).tolist() == [[0], [1]]


def test_the_callers_rows_are_not_changed(frames):
    stored(frames["new_york"], True).design(frames["clock"])
    assert frames["clock"]["x"].dt.tz is None


def test_format_2_takes_new_rows_as_it_did(frames):
    fields = json.loads(r.Encoding.fit("~ x", frames["new_york"]).to_json()) | {"format": 2}
    del fields["measures"]
    design = r.Encoding.from_json(json.dumps(fields)).design(frames["clock"])
    assert design.ravel().tolist() == [1577869200, 1593594000]


def fit_regressor(frame):
    return rnnport.NetRegressor(random_state=0).fit(frame[["x"]], frame["y"])


def fit_nnet(frame):
    rnnport.r.set_seed(1)
    return rnnport.nnet("y ~ x", frame, size=0, skip=True, linout=True, trace=False)


def fit_neuralnet(frame):
    rnnport.r.set_seed(1)
    return rnnport.neuralnet("y ~ x", frame, threshold=100)


@pytest.mark.parametrize("fit", [fit_regressor, fit_nnet, fit_neuralnet])
def test_each_model_refuses_another_unit(frames, fit):
    model = fit(frames["km"].iloc[[0, 1] * 10])
    np.testing.assert_array_equal(
        model.predict(frames["numbers"][["x"]]), model.predict(frames["km"][["x"]])
    )
    in_metres = frames["m"][["x"]]
    for rows in (in_metres, in_metres.iloc[0]):
        with pytest.raises(ValueError, match="is now in m"):
            model.predict(rows)


def test_a_lone_column_keeps_its_unit(frames):
    with pytest.raises(ValueError, match="is now in m"):
        fit_neuralnet(frames["km"]).predict(frames["m"]["x"])


def test_a_fit_keeps_its_unit_through_rs_file(frames, tmp_path):
    fit = fit_nnet(frames["days"])
    fit.to_rds(tmp_path / "fit.rds")
    predicted = rnnport.read_model(tmp_path / "fit.rds").predict(frames["hours"])
    assert predicted.tolist() == fit.predict(frames["days"]).tolist()
    assert predicted.round().tolist() == [4, 10]
