"""NumPy's and pandas' flat arrays as R's vectors: the way back from from_vectors."""

import datetime

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import times
from rnnport.r.factors import NA_LEVEL, level_text
from rnnport.r.files import months, periods
from rnnport.r.files.nodes import (
    NA_INTEGER,
    NA_REAL,
    Attributes,
    Node,
    altered,
    first_word,
    inherited,
    length,
    strings,
    vector,
    without,
    words,
)
from rnnport.r.files.notes import Note, from_notes, kept

_TIME_CLASSES = {"Date", "POSIXct", "difftime", "Duration", "ITime", "Period", *months.FREQUENCIES}
_OBJECT_DTYPES = {
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "float64",
    "mixed-integer-float": "float64",
    "complex": "complex128",
    "date": "M8[s]",
}


class NotAtomic(TypeError):
    """The values are Python objects of several kinds, which only a list can hold."""


def plain_vector(values: Array, name: object, missing: Array | None = None) -> Node:
    """Booleans or numbers. `missing` marks the NAs among those that have no NaN."""
    kind = values.dtype.kind
    if kind == "c":
        return vector("complex", _doubles(values.astype(complex).view(float)).view(complex))
    if kind in "iu" and len(values):
        largest = max(-int(values.min()), int(values.max()))
        if largest > 2**53:
            raise ValueError(f"{name} holds an integer too large for R to keep exactly: {largest}")
        kind = "f" if largest >= 2**31 else kind
    if kind == "f":
        numbers = values.astype(float, copy=False)
        if missing is not None:
            numbers = np.where(missing, np.nan, numbers)
        return vector("double", _doubles(numbers))
    whole = values.astype(np.int32)
    if missing is not None:
        whole[missing] = NA_INTEGER
    return Node("logical" if kind == "b" else "integer", {}, whole)


def _doubles(values: Array) -> Array:
    """NaN becomes NA, unless it was R's NaN or is an NA already."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    is_tagged = np.ascontiguousarray(values).view(np.uint64) & 0xFF_FFFFFFFF > 1954
    return np.where(gaps & ~np.signbit(values) & ~is_tagged, NA_REAL, values)


def write_vector(values: pd.Series, note: Note, name: object) -> Node:
    """A vector, with the attributes that it had in R if they still fit it."""
    unchanged = kept(note.get("whole"), values)
    if unchanged:
        return unchanged
    noted = from_notes(note.get("attributes", {}))
    stored = note.get("type")
    if "period" in note:
        period = kept(note["period"], values) or _period(values)
        if period:
            return restored(period, noted)
    if stored == "raw" and values.dtype == np.uint8:
        return restored(vector("raw", values), noted)
    if stored == "list" and values.dtype == object:
        raise NotAtomic
    node = _typed(values, noted, name)
    is_time = values.dtype.kind in "mM" or isinstance(values.dtype, pd.PeriodDtype)
    if is_time and stored in ("integer", "logical"):
        whole = np.where(np.isnan(node.values), NA_INTEGER, node.values)
        if (whole % 1 == 0).all() and (np.abs(whole) <= 2**31).all():
            node = vector(stored, whole, node.attributes)
    was_time = bool(_TIME_CLASSES.intersection(inherited(noted)))
    if node.type != stored or (was_time and not is_time and stored != "character"):
        return node
    if "slots" in note and kept(note["slots"], values) is None:
        return node
    exceptions = kept(note.get("cells"), values)
    if exceptions:
        rows, cells = exceptions.items
        node = _patched(node, rows.values, cells)
    return restored(node, noted)


def _patched(node: Node, rows: Array, cells: Node) -> Node:
    is_text = node.type == "character"
    values = np.array(node.words, object) if is_text else node.values.copy()
    values[rows] = cells.words if is_text else cells.values
    return strings(values, node.attributes) if is_text else Node(node.type, node.attributes, values)


def restored(node: Node, noted: Attributes) -> Node:
    """Leaves out what described another length, since rows may have been taken out in Python."""
    n = length(node)
    implied = node.attributes
    if "tsp" in noted and "dim" not in noted:
        start, end, frequency = noted["tsp"].values
        if n % (round((end - start) * frequency) + 1):
            noted = without(noted, "tsp", "class")
    if "names" in noted and length(noted["names"]) != n:
        noted = without(noted, "names")
    if "dim" in noted and noted["dim"].values.prod() != n:
        noted = without(noted, "dim", "dimnames")
    if "index" in noted and "zoo" in inherited(noted) and n:  # a series as a column
        rows = noted["dim"].values[0] if "dim" in noted else n
        noted = noted if length(noted["index"]) == rows else without(noted, "index", "class")
    if "class" in implied and inherited(implied)[0] in inherited(noted):
        implied = without(implied, "class")
        # R's own local time arrives as UTC, and a POSIX string as an offset that has no name.
        before = times.for_pandas(times.time_zone(first_word(noted.get("tzone"))))
        if words(implied.get("tzone")) == [times.zone_name(before)]:
            del implied["tzone"]
    return altered(node, noted | implied)


def _period(values: pd.Series) -> Node | None:
    fields = periods.fields(values)
    if fields is None:
        return None
    *slots, seconds = (plain_vector(field, "a period") for field in fields)
    return altered(seconds, dict(zip(periods.SLOTS, slots, strict=True)))


def _typed(values: pd.Series, noted: Attributes, name: object) -> Node:
    classes = inherited(noted)
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = strings(None if v is NA_LEVEL else level_text(v) for v in values.cat.categories)
        if words(noted.get("levels")) == levels.words != []:
            levels = noted["levels"]
        kinds = strings(["ordered", "factor"] if values.cat.ordered else ["factor"])
        codes = values.cat.codes.to_numpy(np.int32)
        attributes = {"levels": levels, "class": kinds}
        return vector("integer", np.where(codes < 0, NA_INTEGER, codes + 1), attributes)
    if values.dtype == object:
        values = _inferred(values, name)
    calendar = months.class_of(values.dtype) if isinstance(values.dtype, pd.PeriodDtype) else None
    if calendar:
        years = _doubles(months.years(values.array, calendar))
        return vector("double", years, {"class": strings([calendar])})
    if isinstance(values.dtype, pd.IntervalDtype) and values.dtype.subtype.kind == "M":
        return _intervals(values.array)
    match values.dtype.kind:
        case "i" | "u" if "integer64" in classes:
            return vector("double", values.to_numpy(np.int64, na_value=-(2**63)).view(float))
        case "b" | "i" | "u":
            whole = values.to_numpy(getattr(values.dtype, "numpy_dtype", None), na_value=0)
            return plain_vector(whole, name, values.isna().to_numpy())
        case "f":
            return plain_vector(values.astype(float).to_numpy(), name)
        case "c":
            return plain_vector(values.to_numpy(), name)
        case "m":
            unit = first_word(noted.get("units")) if "difftime" in classes else ""
            node = plain_vector(times.counted(values.to_numpy(), unit or "secs"), name)
            implied = {"class": strings(["difftime"]), "units": strings([unit or "secs"])}
            return node if {"Duration", "ITime"} & set(classes) else altered(node, implied)
        case "M":
            return _times(values, classes)
    if values.dtype == object or pd.api.types.is_string_dtype(values.dtype):
        return strings(values.to_numpy(object, na_value=None).tolist())
    raise TypeError(f"{name} has the dtype {values.dtype}, which has no R form")


def _inferred(values: pd.Series, name: object) -> pd.Series:
    found = pd.api.types.infer_dtype(values, skipna=True)
    if found in ("datetime", "timedelta"):
        values = values.infer_objects()
    elif found in _OBJECT_DTYPES:
        try:
            values = values.where(values.notna(), None).astype(_OBJECT_DTYPES[found])
        except OverflowError, TypeError:
            raise ValueError(f"{name} holds an integer too large for R") from None
    # Only the strings that are not ASCII can have R's mark "bytes", so the two come mixed.
    if found == "mixed" and all(isinstance(x, str | bytes) for x in values.dropna()):
        return values
    if values.dtype == object and found not in ("string", "bytes", "empty"):
        raise NotAtomic
    return values


def _times(values: pd.Series, classes: list[str]) -> Node:
    if values.dt.tz is None and ("Date" in classes or values.equals(values.dt.normalize())):
        days = times.counted(values.to_numpy(), "days")
        return vector("double", _doubles(days), {"class": strings(["Date"])})
    return _instants(values)


def _intervals(values: pd.arrays.IntervalArray) -> Node:
    start, end = _instants(pd.Series(values.left)), _instants(pd.Series(values.right))
    lubridate = strings(["Interval"], {"package": strings(["lubridate"])})
    slots = {"start": start, "tzone": start.attributes["tzone"], "class": lubridate}
    with np.errstate(invalid="ignore"):
        return vector("double", _doubles(end.values - start.values), slots)


def _instants(values: pd.Series) -> Node:
    zone = values.dt.tz
    utc = values if zone is None else values.dt.tz_convert(None)
    attributes = {
        "class": strings(["POSIXct", "POSIXt"]),
        "tzone": strings([times.zone_name(zone or datetime.UTC)]),
    }
    return vector("double", _doubles(times.counted(utc.to_numpy(), "secs")), attributes)
