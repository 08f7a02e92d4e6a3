"""R's many classes of dates, times and lengths of time, as pandas' arrays."""

import datetime

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import times
from rnnport.r.files import months, periods
from rnnport.r.files.bare import Values, floats
from rnnport.r.files.nodes import (
    Attributes,
    Node,
    altered,
    inherited,
    length,
    strings,
    vector,
    words,
)
from rnnport.r.files.notes import Note, keep, keep_cells
from rnnport.r.files.place import Place

_TIME_UNITS = {"Date": "days", "POSIXct": "secs", "Duration": "secs", "ITime": "secs"}


def is_compound_time(node: Node) -> bool:
    """Whether it stands for a vector of times, though it is a list or an S4 object."""
    name = {"list": "POSIXlt", "S4": "timeDate"}.get(node.type)
    return name is not None and name in inherited(node.attributes)


def read_times(node: Node, attributes: Attributes, place: Place, note: Note) -> Values | None:
    """As `read_vector`, or None if the class is not one of times."""
    if is_compound_time(node):
        read = _clock_times if node.type == "list" else _time_date
        return read(node, attributes, place, note)
    classes = inherited(attributes)
    if node.type not in ("integer", "double", "logical") or not classes:
        return None
    if "difftime" in classes or _TIME_UNITS.keys() & classes:
        return _counted_times(node, attributes, place, note)
    if classes[0] in months.FREQUENCIES:
        values = months.read(floats(node), classes[0])
        _note_changes(node, months.years(values, classes[0]), values, place, note)
        return values
    if "Period" in classes and attributes.keys() >= set(periods.SLOTS):
        slots = {slot: attributes.pop(slot) for slot in periods.SLOTS}
        values = periods.read([floats(part) for part in (*slots.values(), node)])
        note["period"] = keep(altered(node, slots), values)
        return values
    if "Interval" in classes and attributes.keys() >= {"start", "tzone"}:
        return _intervals(node, attributes, place, note)
    return None


def zone_of(attribute: Node | None, place: Place) -> datetime.tzinfo:
    """The zone that a `tzone` names. R's local time, which has no name, is shown in UTC."""
    name = _zone_name(attribute)
    zone = times.time_zone(name)
    if zone is not times.for_pandas(zone):
        place.warn(f"has the time zone {name!r}, which pandas does not know; it is shown in UTC")
    return times.for_pandas(zone)


def _zone_name(attribute: Node | None) -> str:
    names = words(attribute)
    return names[0] if names and names[0] else ""


def _counted_times(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """Attributes that the pandas type implies are taken out of `attributes`."""
    classes = inherited(attributes)
    numbers = floats(node)
    units = next((_TIME_UNITS[name] for name in classes if name in _TIME_UNITS), None)
    units = units or words(attributes["units"])[0]
    is_double = node.type == "double"
    if "Date" in classes:
        plain = values = times.instants(numbers, units)
        if classes == ["Date"] and is_double and not (np.floor(numbers) < numbers).any():
            del attributes["class"]
    elif "POSIXct" in classes:
        zone = zone_of(attributes.get("tzone"), place)
        values = times.instants(numbers, units, zone)
        plain = values.tz_convert(None)
        is_named = words(attributes.get("tzone")) == [times.zone_name(zone)]
        if classes == ["POSIXct", "POSIXt"] and is_double and is_named:
            del attributes["class"], attributes["tzone"]
    else:
        plain = values = pd.array(times.durations(numbers, units))
    _note_changes(node, times.counted(plain.to_numpy(), units), values, place, note)
    return values


def _note_changes(node: Node, back: Array, values: Values, place: Place, note: Note) -> None:
    """`back` are the numbers that `values` would give R."""
    numbers = floats(node)
    changed = np.flatnonzero((back != numbers) & ~np.isnan(numbers))
    if not changed.size:
        return
    note["cells"] = keep_cells(node, changed, values)
    lost = changed[pd.isna(values)[changed]] + 1
    if not lost.size:
        return
    rows = ("row " if lost.size == 1 else "rows ") + ", ".join(map(str, lost[:10]))
    if lost.size > 10:
        rows += f" and {lost.size - 10} more"
    place.warn(
        f"is infinite or too far from 1970 in {rows}, counting from 1; "
        "pandas cannot hold such a time, so it is missing (NaT)"
    )


def _intervals(node: Node, attributes: Attributes, place: Place, note: Note) -> Values | None:
    """lubridate's intervals are seconds from a start. pandas has none that run backwards."""
    seconds = floats(node)
    end = floats(attributes["start"]) + seconds
    start = np.where(np.isnan(end), np.nan, floats(attributes["start"]))
    zone = zone_of(attributes["tzone"], place)
    sides = [times.instants(side, "secs", zone) for side in (start, end)]
    if (seconds < 0).any() or any((side.isna() != np.isnan(end)).any() for side in sides):
        return None
    values = pd.arrays.IntervalArray.from_arrays(
        *(side.as_unit("us") for side in sides), closed="both"
    )
    note["whole"] = keep(node, values)
    attributes.clear()
    return values


def _time_date(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """timeDate's class, which holds instants and the place whose clocks show them."""
    zone = zone_of(attributes["FinCenter"], place)
    values = times.instants(floats(attributes["Data"]), "secs", zone)
    note["type"] = "double"
    note["whole"] = keep(node, values)
    attributes.clear()
    return values


def _clock_times(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """POSIXlt, which is a list of fields. Without a zone its clock times stay as they are."""
    fields = dict(zip(words(attributes["names"]), node.items, strict=True))
    n = max(map(length, node.items))
    abbreviations = np.resize(np.array(words(fields.pop("zone", None)) or [""], object), n)
    numbers = {"gmtoff": np.full(n, np.nan)}
    numbers |= {key: np.resize(floats(part), n) for key, part in fields.items()}
    name = _zone_name(attributes.get("tzone"))
    seconds = times.from_fields(numbers, abbreviations.tolist(), times.time_zone(name))
    attributes.clear()
    attributes |= {"class": strings(["POSIXct", "POSIXt"]), "tzone": strings([name or "UTC"])}
    note["type"] = "double"
    values: pd.arrays.DatetimeArray = _counted_times(
        vector("double", seconds), attributes, place, note
    )
    return values if name else values.tz_convert(None)
