"""R's dates, date-times and time differences, to pandas and back."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array

SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def durations(values: Array, units: str) -> Array:
    """timedelta64 in microseconds, or in nanoseconds where that keeps more of the digits."""
    seconds, missing = values * SECONDS[units], np.isnan(values)
    seconds[missing] = 0
    largest = np.abs(seconds).max(initial=0)
    if largest > 9e12:
        raise ValueError("pandas cannot hold a time that is infinite or 290,000 years away")
    whole = np.floor(seconds)
    for unit in ("us", "ns"):
        ticks = whole.astype(np.int64) * _TICKS[unit]
        ticks += np.rint((seconds - whole) * _TICKS[unit]).astype(np.int64)
        result = ticks.view(f"m8[{unit}]")
        if largest > 9e9 or np.array_equal(counted(result, "secs"), seconds):
            break
    result[missing] = np.timedelta64("NaT", "s")
    return result


def counted(times: Array, units: str) -> Array:
    """timedelta64, or datetime64 from 1970, as floats."""
    per_second = _TICKS[np.datetime_data(times.dtype)[0]]
    whole, part = np.divmod(times.view(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, (whole + part / per_second) / SECONDS[units])


def instants(values: Array, units: str, zone: str | None = None) -> Any:
    spans = durations(values, units)
    times = pd.array(spans.view(spans.dtype.str.replace("m8", "M8")))
    return times if zone is None else times.tz_localize("UTC").tz_convert(_zone(zone))


def _zone(name: str) -> Any:
    import zoneinfo

    try:
        return "UTC" if name in ("", "UTC") else zoneinfo.ZoneInfo(name)
    except (LookupError, ValueError):
        raise ValueError(f"its time zone {name!r} is unknown") from None


def zone_name(zone: Any) -> str:
    """R's name for a zone. A fixed offset that has no name becomes UTC: the same instants."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    hours = (zone.utcoffset(None) or datetime.timedelta()) / datetime.timedelta(hours=1)
    return f"Etc/GMT{-int(hours):+d}" if hours and hours.is_integer() else "UTC"


def from_fields(fields: Mapping[str, Array], zone: str) -> Any:
    """POSIXlt. Without a zone its clock times stay as they are, with none."""
    months = (fields["year"] - 70) * 12 + fields["mon"]
    days = np.nan_to_num(months).astype("M8[M]").astype("M8[D]").astype(float) + fields["mday"] - 1
    clock = fields["hour"] * 3600 + fields["min"] * 60 + fields["sec"]
    times = instants(days * 86400 + clock + 0 * months, "secs")
    summer = np.broadcast_to(fields["isdst"] > 0, len(times))
    return times.tz_localize(_zone(zone), ambiguous=summer) if zone else times
