"""The units and time zones of a table's columns, which new rows must be read in.

Units come from R's files, whose reader notes them in a frame's `attrs`.
"""

import datetime
import zoneinfo
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype

# A time is a known instant, but the clock that its owner reads is not known. R's times without a
# `tzone` are such: R shows and writes them in the zone of whichever computer it runs on.
UNKNOWN_ZONE = "unknown"


class Measure(NamedTuple):
    """What a column of times, of durations or of R's package ``units`` is measured in."""

    kind: Literal["time", "duration", "quantity"]
    name: str  # of the zone or the unit; empty if the column has none


def r_attributes(frame: pd.DataFrame, column: str) -> Mapping[str, object]:
    """The attributes that a column had in R."""
    return frame.attrs.get("r_columns", {}).get(column, {}).get("attributes", {})


def measures_of(frame: pd.DataFrame, names: Collection[str] | None = None) -> dict[str, Measure]:
    """The measure of each column that has one, or of each such among `names`."""
    found = {}
    labels = map(str, frame.columns.tolist())
    for position, (name, dtype) in enumerate(zip(labels, frame.dtypes.tolist(), strict=True)):
        if names is not None and name not in names:
            continue
        if isinstance(dtype, np.dtypes.ObjectDType):
            dtype = _typed(frame.iloc[:, position]).dtype
        measure = _measure(dtype, r_attributes(frame, name))
        if measure is not None:
            found[name] = measure
    return found


def conformed(frame: pd.DataFrame, measures: Mapping[str, Measure]) -> pd.DataFrame:
    """New rows with their times in the zones of training. What cannot be read so is refused.

    Bare numbers are taken to be in the unit of training, since R's ``write.csv`` writes no other.
    """
    if not measures:
        return frame
    given = measures_of(frame, measures)
    frame = frame.copy(deep=False)
    for position, name in enumerate(map(str, frame.columns.tolist())):
        if name not in measures:
            continue
        column = frame.iloc[:, position]
        if column.isna().all():
            continue
        trained = Measure(*measures[name])
        if name not in given:
            _check_bare(name, trained)
        elif trained.kind == given[name].kind == "time":
            frame.isetitem(position, _in_zone(name, _typed(column), trained.name))
        elif trained != given[name] and not trained.kind == given[name].kind == "duration":
            raise ValueError(
                f"column {name!r} was {_described(trained)} in training, and is now "
                f"{_described(given[name])}; convert it in R, or convert its numbers and clear "
                "the frame's attrs"
            )
    return frame


def _typed(column: pd.Series) -> pd.Series:
    """Python's own dates, times and durations in pandas' types."""
    match pd.api.types.infer_dtype(column):
        case "timedelta":
            return pd.to_timedelta(column)
        case "date":
            return pd.to_datetime(column)
        case "datetime":
            if len({time.tzinfo for time in column.dropna()}) == 1:
                return pd.to_datetime(column)
            unknown = datetime.timezone(datetime.timedelta(), UNKNOWN_ZONE)
            return pd.to_datetime(column, utc=True).dt.tz_convert(unknown)
    return column


def _measure(dtype: np.dtype | ExtensionDtype, attributes: Mapping[str, object]) -> Measure | None:
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Measure("time", _zone_name(dtype.tz, attributes))
    if dtype.kind == "M":
        return Measure("time", "")
    unit = _unit_name(attributes.get("units"))
    if dtype.kind == "m":
        return Measure("duration", unit)
    if unit and dtype.kind in "fiu":
        # A difftime that was turned into numbers in Python keeps its note, but not its unit.
        return None if "difftime" in _words(attributes.get("class")) else Measure("quantity", unit)
    return None


def _words(note: object) -> list[str]:
    return [str(word) for word in note] if isinstance(note, list) else []


def _unit_name(note: object) -> str:
    match note:
        case [str(unit)]:
            return unit
        case {"items": [numerator, denominator]}:  # of the package units
            above = "*".join(sorted(_words(numerator))) or "1"
            return "/".join([above, *sorted(_words(denominator))])
    return ""


def _zone_name(zone: datetime.tzinfo, attributes: Mapping[str, object]) -> str:
    if str(zone) == "UTC" and "POSIXct" in _words(attributes.get("class")):
        # The file reader gives UTC for any zone that it cannot name.
        in_r = _words(attributes.get("tzone"))[:1]
        return "UTC" if in_r in (["UTC"], ["utc"]) else UNKNOWN_ZONE
    return str(zone) if isinstance(zone, zoneinfo.ZoneInfo | datetime.timezone) else UNKNOWN_ZONE


def _described(measure: Measure) -> str:
    return f"in {measure.name}" if measure.kind == "quantity" else f"a {measure.kind}"


def _check_bare(name: str, trained: Measure) -> None:
    if trained == ("duration", ""):
        raise ValueError(
            f"column {name!r} held durations in training, with no unit that numbers could be "
            "read in; give durations, such as 2 days"
        )


def _in_zone(name: str, times: pd.Series, zone: str) -> pd.Series:
    has_zone = times.dt.tz is not None
    if not zone:
        if has_zone:
            raise ValueError(
                f"column {name!r} had no time zone in training, so times with one cannot be "
                "compared; give the clock times, as .dt.tz_localize(None) or R's write.csv does"
            )
        return times
    if has_zone:
        return times.dt.tz_convert("UTC" if zone == UNKNOWN_ZONE else zone)
    if zone == UNKNOWN_ZONE:
        raise ValueError(
            f"column {name!r} has no time zone, and that of training had no name; give times "
            "with a zone, as .dt.tz_localize(zone) or R's format(x, '%F %T%z') does"
        )
    placed = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    unclear = times[placed.isna() & times.notna()]
    if len(unclear):
        raise ValueError(
            f"column {name!r}: the clocks in {zone} skip or repeat {unclear.iloc[0]}; "
            "give times with a zone"
        )
    return placed
