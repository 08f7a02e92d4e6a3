"""R's dates, date-times and time differences, to pandas and back."""

import datetime
import io
import struct
import zoneinfo
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from rnnport.arrays import Array

SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MOST_SECONDS = 9e12  # 290,000 years, in microseconds of 64 bits
_MOST_FINE_SECONDS = 9e9  # 285 years, in nanoseconds
_LAST_SECOND = 253402300799  # of the year 9999 in UTC
_EPOCH = datetime.datetime(1970, 1, 1)


def durations(values: Array, units: str) -> Array:
    """timedelta64 in microseconds, or in nanoseconds where that keeps more of the digits.

    What pandas cannot hold is NaT.
    """
    held = np.abs(values) <= _MOST_SECONDS / SECONDS[units]
    seconds = np.where(held, values, 0.0) * SECONDS[units]
    result = _ticks(seconds, "us")
    loses_digits = not np.array_equal(counted(result, "secs"), seconds)
    if loses_digits and np.abs(seconds).max() <= _MOST_FINE_SECONDS:
        result = _ticks(seconds, "ns")
    result[~held] = "NaT"
    return result


def _ticks(seconds: Array, unit: str) -> Array:
    """The whole seconds are counted apart, so that their fractions keep their digits."""
    whole = np.floor(seconds)
    ticks = whole.astype(np.int64) * _TICKS[unit]
    ticks += np.rint((seconds - whole) * _TICKS[unit]).astype(np.int64)
    return ticks.view(f"m8[{unit}]")


def counted(times: Array, units: str) -> Array:
    """timedelta64, or datetime64 from 1970, as floats."""
    per_second = _TICKS[np.datetime_data(times.dtype)[0]]
    whole, part = np.divmod(times.view(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, (whole + part / per_second) / SECONDS[units])


def instants(
    values: Array, units: str, zone: datetime.tzinfo | None = None
) -> pd.arrays.DatetimeArray:
    """Times from 1970, shown in `zone`. What pandas cannot hold is NaT."""
    if isinstance(zone, zoneinfo.ZoneInfo):  # whose rules reach only the years 1 to 9999
        first = datetime.datetime(1, 1, 2, tzinfo=zone).timestamp()
        last = datetime.datetime(9999, 12, 31, 23, 59, 59, tzinfo=zone).timestamp()
        values = np.where((values >= first) & (values <= min(last, _LAST_SECOND)), values, np.nan)
    spans = durations(values, units)
    times = pd.array(spans.view(spans.dtype.str.replace("m8", "M8")))
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


@lru_cache(maxsize=100)
def time_zone(name: str) -> datetime.tzinfo | None:
    """The zone that R means by a name or a POSIX string, or None if there is none.

    >>> print(time_zone("UTC+3"))
    UTC-03:00
    """
    if name.upper() in ("", "UTC"):
        return datetime.UTC
    try:
        return zoneinfo.ZoneInfo(name)
    except LookupError, ValueError, OSError:
        pass
    # A zone file may end in a POSIX rule, so zoneinfo can read one from a file with nothing else.
    block = b"TZif2" + bytes(15) + struct.pack(">6i", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"
    # Summer time without dates has those of the United States.
    for rule in (name, f"{name},M3.2.0,M11.1.0"):
        try:
            zone = zoneinfo.ZoneInfo.from_file(io.BytesIO(block * 2 + f"\n{rule}\n".encode()))
        except ValueError:
            continue
        offset = zone.utcoffset(_EPOCH) or datetime.timedelta()
        return zone if "," in rule else datetime.timezone(offset)
    return None


def for_pandas(zone: datetime.tzinfo | None) -> datetime.tzinfo:
    """pandas cannot follow a POSIX rule for summer time, so that becomes UTC."""
    is_rule = isinstance(zone, zoneinfo.ZoneInfo) and zone.key is None
    return datetime.UTC if zone is None or is_rule else zone


def zone_name(zone: datetime.tzinfo) -> str:
    """R's name for a zone. A fixed offset that has no name becomes UTC: the same instants."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # of zoneinfo, or of pytz
    if name:
        return str(name)
    hours = (zone.utcoffset(None) or datetime.timedelta()) / datetime.timedelta(hours=1)
    return f"Etc/GMT{-int(hours):+d}" if hours and hours.is_integer() else "UTC"


def from_fields(
    fields: Mapping[str, Array], abbreviations: Sequence[object], zone: datetime.tzinfo | None
) -> Array:
    """The seconds from 1970 of a POSIXlt, whose fields are a clock time in `zone`."""
    clock = _clock_seconds(fields)
    if zone is None:
        return clock
    usable = for_pandas(zone)
    local = instants(clock, "secs", usable).tz_convert(None)
    placed = local.tz_localize(usable, "NaT", "NaT").tz_convert(None)
    seconds = clock - np.nan_to_num(counted((local - placed).to_numpy(), "secs"))
    unplaced = ~local.isna() & (placed.isna() | (usable is not zone))
    for i in np.flatnonzero(unplaced).tolist():
        is_summer = fields["isdst"][i] > 0
        seconds[i] = _placed(clock[i], zone, abbreviations[i], fields["gmtoff"][i], is_summer)
    return seconds


def _clock_seconds(fields: Mapping[str, Array]) -> Array:
    """The seconds from 1970, if the clock were in UTC."""
    months = (fields["year"] - 70) * 12 + fields["mon"]
    first_days = np.nan_to_num(months).astype("M8[M]").astype("M8[D]").astype(float)
    days = np.where(np.isnan(months), np.nan, first_days) + fields["mday"] - 1
    clock = days * 86400 + fields["hour"] * 3600 + fields["min"] * 60 + fields["sec"]
    return np.where(np.isinf(fields["sec"]), fields["sec"], clock)


def _placed(
    clock: float, zone: datetime.tzinfo, abbreviation: object, offset: float, is_summer: bool
) -> float:
    """A time in an hour in which the clocks may change: the reading that R's fields bear out."""

    def agreement(time: datetime.datetime) -> tuple[bool, ...]:
        return (
            time.tzname() == abbreviation,
            time.timestamp() + offset == clock,
            bool(time.dst()) == is_summer,  # last, since Ireland's flag marks the winter
        )

    naive = _EPOCH + datetime.timedelta(seconds=clock)
    readings = [naive.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    return max(readings, key=agreement).timestamp()
