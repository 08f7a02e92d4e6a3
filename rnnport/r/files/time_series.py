"""The time index of R's ts, and of zoo's and xts's series."""

import math

import numpy as np
import pandas as pd

from rnnport.r import times
from rnnport.r.files import months
from rnnport.r.files.bare import floats
from rnnport.r.files.from_times import is_compound_time, zone_of
from rnnport.r.files.from_vectors import read_vector
from rnnport.r.files.nodes import (
    ATOMIC,
    NULL,
    Attributes,
    Node,
    inherited,
    length,
    strings,
    vector,
    without,
    words,
)
from rnnport.r.files.notes import Note, from_notes, to_notes
from rnnport.r.files.place import Place
from rnnport.r.files.to_vectors import write_vector

TIME = "time"  # the index's name


def ts_index(tsp: Node, n: int) -> pd.Index:
    start, _, frequency = floats(tsp).tolist()
    return pd.Index(start + np.arange(n) / (frequency or math.nan), name=TIME)


def retimed(note: Note, index: pd.Index) -> Note:
    """The note of a ts, with the times that it now has. If they are irregular it is no ts."""
    if "tsp" not in note.get("attributes", {}) or index.name != TIME:
        return note
    noted = from_notes(note["attributes"])
    start, end, frequency = floats(noted["tsp"]).tolist()
    is_whole = len(index) == round((end - start) * frequency) + 1
    if is_whole and index.equals(ts_index(noted["tsp"], len(index))):
        return note
    if len(index) and index.dtype.kind in "if" and np.allclose(np.diff(index) * frequency, 1):
        noted["tsp"] = vector("double", [index[0], index[-1], frequency])
    else:
        noted = without(noted, "tsp", "class")
    return note | {"attributes": to_notes(noted)}


def is_series(node: Node) -> bool:
    """Whether it has a vector or a matrix of values, and an index that pandas can hold."""
    index = node.attributes.get("index", NULL)
    has_values = length(node) > 0 or "dim" in node.attributes
    return has_values and (index.type in ATOMIC or is_compound_time(index))


def read_index(attributes: Attributes, place: Place) -> pd.Index:
    node = attributes["index"]
    if "xts" in inherited(attributes):
        # xts stores seconds, and what they stand for. Older versions put that on the series.
        given = {"tclass": attributes.get(".indexCLASS"), "tzone": attributes.get(".indexTZ")}
        given |= attributes | node.attributes
        index = pd.Index(times.instants(floats(node), "secs", zone_of(given["tzone"], place)))
        for name in words(given["tclass"]):
            if name in months.FREQUENCIES:
                index = index.tz_localize(None).to_period(months.FREQUENCIES[name])
            elif name == "Date":
                index = index.tz_localize(None)
    else:
        index = pd.Index(read_vector(node, dict(node.attributes), place.part("index"), {}))
    return index.rename(TIME)


def write_index(index: pd.Index, is_xts: bool, name: str) -> Node:
    if isinstance(index, pd.PeriodIndex) and not months.class_of(index.dtype):
        index = index.to_timestamp()
    node = write_vector(pd.Series(index), {}, name)
    if not is_xts:
        return node
    index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if not isinstance(index, pd.DatetimeIndex):
        raise TypeError(f"{name} is an xts series, whose index must hold times; got {index.dtype}")
    seconds = times.counted((index.tz_convert(None) if index.tz else index).to_numpy(), "secs")
    zone = node.attributes.get("tzone", strings(["UTC"]))
    return vector("double", seconds, {"tzone": zone, "tclass": node.attributes["class"]})
