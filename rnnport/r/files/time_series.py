"""The time index of zoo's and xts's series."""

import numpy as np
import pandas as pd

from rnnport.r import times
from rnnport.r.files.from_vectors import floats, read_clock_times, read_vector, zone_of
from rnnport.r.files.nodes import (
    ATOMIC,
    NULL,
    Attributes,
    Node,
    inherited,
    length,
    strings,
    vector,
    words,
)
from rnnport.r.files.place import Place
from rnnport.r.files.to_vectors import write_vector

TIME = "time"  # the index's name
_CALENDARS = {"yearmon": ("M", 12), "yearqtr": ("Q", 4)}


def is_series(node: Node) -> bool:
    """Whether it has a vector or a matrix of values, and an index that pandas can hold."""
    index = node.attributes.get("index", NULL)
    has_values = length(node) > 0 or "dim" in node.attributes
    return has_values and (index.type in ATOMIC or "POSIXlt" in inherited(index.attributes))


def read_index(attributes: Attributes, place: Place) -> pd.Index:
    node = attributes["index"]
    classes = inherited(node.attributes)
    if "xts" in inherited(attributes):
        # xts stores seconds, and what they stand for. Older versions put that on the series.
        given = {"tclass": attributes.get(".indexCLASS"), "tzone": attributes.get(".indexTZ")}
        given |= attributes | node.attributes
        index = pd.Index(times.instants(floats(node), "secs", zone_of(given["tzone"], place)))
        for name in words(given["tclass"]):
            if name in _CALENDARS:
                index = index.tz_localize(None).to_period(_CALENDARS[name][0])
            elif name == "Date":
                index = index.tz_localize(None)
    elif calendar := _CALENDARS.get([*classes, ""][0]):
        steps = np.rint((floats(node) - 1970) * calendar[1])
        ordinals = np.where(np.abs(steps) < 1e9, steps, -(2.0**63)).astype(np.int64)
        index = pd.PeriodIndex.from_ordinals(ordinals, freq=calendar[0])
    else:
        read = read_clock_times if "POSIXlt" in classes else read_vector
        index = pd.Index(read(node, dict(node.attributes), place.part("index"), {}))
    return index.rename(TIME)


def write_index(index: pd.Index, is_xts: bool, name: str) -> Node:
    classes = None
    if isinstance(index, pd.PeriodIndex):
        for calendar, (frequency, per_year) in _CALENDARS.items():
            if index.dtype == pd.PeriodDtype(frequency):
                classes = strings([calendar])
                if not is_xts:
                    years = (index.asi8 + 1970 * per_year) / per_year
                    return vector(
                        "double", np.where(index.isna(), np.nan, years), {"class": classes}
                    )
        index = index.to_timestamp()
    node = write_vector(pd.Series(index), {}, name)
    if not is_xts:
        return node
    if not isinstance(index, pd.DatetimeIndex):
        raise TypeError(f"{name} is an xts series, whose index must hold times; got {index.dtype}")
    seconds = times.counted((index.tz_convert(None) if index.tz else index).to_numpy(), "secs")
    zone = node.attributes.get("tzone", strings(["UTC"]))
    return vector("double", seconds, {"tzone": zone, "tclass": classes or node.attributes["class"]})
