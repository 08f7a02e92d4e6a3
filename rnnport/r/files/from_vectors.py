"""R's flat vectors as NumPy's and pandas' arrays, by what their class says that they mean."""

import datetime
from typing import TypeAlias

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import times
from rnnport.r.factors import NA_LEVEL, from_codes
from rnnport.r.files import periods
from rnnport.r.files.nodes import (
    NA_INTEGER,
    NULL,
    Attributes,
    Node,
    altered,
    inherited,
    length,
    listed,
    require_read,
    strings,
    vector,
    words,
)
from rnnport.r.files.notes import Note, keep
from rnnport.r.files.place import Place

Values: TypeAlias = Array | pd.api.extensions.ExtensionArray

MAX_CODES = 1000  # a labelled column with more distinct values is a measurement
TEXT = pd.StringDtype(na_value=np.nan)
_ONE_STRING = pd.array([""], pd.StringDtype("python", np.nan))
_TIME_UNITS = {"Date": "days", "POSIXct": "secs", "Duration": "secs", "ITime": "secs"}
# The classes whose numbers mean just what they say.
_PLAIN_CLASSES = {
    *("AsIs", "array", "matrix", "numeric", "double", "integer", "logical", "noquote", "table"),
    *(
        "xtabs",
        "ts",
        "mts",
        "msts",
        "labelled",
        "labelled_spss",
        "haven_labelled",
        "haven_labelled_spss",
    ),
    *("vctrs_vctr", "Surv", "poly", "basis", "bs", "ns", "logLik", "omit", "exclude"),
}


def read_vector(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """Takes from `attributes` those that the array's type implies, and adds to `note`."""
    classes = inherited(attributes)
    if "factor" in classes:
        if words(attributes["class"]) in (["factor"], ["ordered", "factor"]):
            del attributes["class"]
        levels = attributes.get("levels", NULL)
        if not levels.attributes:  # such as names
            attributes.pop("levels", None)
        return _factor(node, words(levels), "ordered" in classes)
    if "labels" in attributes or "na_values" in attributes or "na_range" in attributes:
        node = _labelled(node, attributes, note)
    if node.type in ("integer", "double", "logical"):
        if "difftime" in classes or _TIME_UNITS.keys() & classes:
            return _times(node, attributes, place, note)
        if "integer64" in classes and node.type == "double":
            whole = node.values.view(np.int64)
            return pd.arrays.IntegerArray(whole, whole == -(2**63))
        if "Period" in classes and attributes.keys() >= set(periods.SLOTS):
            slots = {slot: attributes.pop(slot) for slot in periods.SLOTS}
            values = periods.read([floats(part) for part in (*slots.values(), node)])
            note["period"] = keep(altered(node, slots), values)
            return values
    values = atomic(node)
    if node.type != "character" and (unknown := [c for c in classes if c not in _PLAIN_CLASSES]):
        if not place.in_model:
            place.warn(
                f"has the R class {unknown[0]!r}, and arrives as the numbers that R stores; "
                "r.attributes gives the rest"
            )
        if "package" in attributes.get("class", node).attributes:
            note["slots"] = keep(listed([]), values)  # which may hold something for each value
    return values


def atomic(node: Node) -> Values:
    """The values alone, whatever the attributes."""
    kind, values = node.type, node.values
    if kind == "character":
        return _text(node)
    if kind in ("double", "complex"):
        parts = values if kind == "double" else values.view(float)
        if parts[0] == parts[0] if len(parts) == 1 else not np.isnan(parts).any():
            return values
        # pandas has one missing value, so the sign bit keeps R's NaN apart from its NA.
        # NA keeps its other bits, where haven puts Stata's .a to .z, but is made a quiet NaN.
        gaps, bits = np.isnan(parts), parts.view(np.uint64).copy()
        is_na = bits[gaps] & 0xFFFFFFFF == 1954
        quiet = bits[gaps] & 0x7FFFFFFFFFFFFFFF | 1 << 51
        bits[gaps] = np.where(is_na, quiet, np.uint64(0xFFF8 << 48))
        return bits.view(values.dtype)
    if kind in ("integer", "logical"):
        # 64 bits, because NumPy's 32-bit arithmetic overflows in silence where R's gives NA.
        wide = values.astype(np.int64 if kind == "integer" else bool)
        if values.item() != NA_INTEGER if len(values) == 1 else NA_INTEGER not in values:
            return wide
        nullable = pd.arrays.IntegerArray if kind == "integer" else pd.arrays.BooleanArray
        return nullable(wide, values == NA_INTEGER)
    require_read(node)
    if kind != "raw":
        raise ValueError(f"it has a {kind} where a vector should be")
    return values


def _text(node: Node) -> Values:
    if len(node.words) == 1 and type(node.words[0]) is str:
        one = _ONE_STRING.copy()  # a tenth of the time that pandas takes to make one
        np.asarray(one)[0] = node.words[0]
        return one
    values = np.fromiter(node.words, object, len(node.words))
    if pd.api.types.infer_dtype(values) not in ("string", "empty") and bytes in map(type, values):
        return values
    return pd.array(values, TEXT, copy=False)


@np.errstate(invalid="ignore")
def floats(node: Node) -> Array:
    if node.type == "double":
        return node.values + 0.0
    if node.type not in ("integer", "logical"):
        raise ValueError(f"it has a {node.type} where numbers should be")
    return np.where(node.values == NA_INTEGER, np.nan, node.values)


def _factor(node: Node, levels: list[str], ordered: bool) -> pd.Categorical:
    if node.type != "integer":
        raise ValueError(f"a factor's codes are of the type {node.type}")
    codes = np.where(node.values == NA_INTEGER, 0, node.values) - 1
    if codes.min(initial=0) < -1 or codes.max(initial=-1) >= len(levels) or 0 in node.values:
        raise ValueError("a factor has a code that is none of its levels")
    levels = [NA_LEVEL if level is None else level for level in levels]
    if len(set(levels)) < len(levels):  # R allowed this before 3.4, and shows them as one
        merged, distinct = pd.factorize(np.array(levels, object))
        codes, levels = np.append(merged, -1)[codes], list(distinct)
    return from_codes(codes, levels, ordered)


def _cells(node: Node, rows: Array, values: Values) -> Note:
    """A note of cells that `values` do not hold as R had them."""
    if node.type == "character":
        cells = strings(node.words[row] for row in rows)
    else:
        cells = vector(node.type, node.values[rows])
    return keep(listed([vector("integer", rows), cells]), values)


def _labelled(node: Node, attributes: Attributes, note: Note) -> Node:
    """haven's labelled vector, with NA for the codes that stand for a missing answer."""
    if node.type not in ("integer", "double", "character"):
        return node
    values = pd.Series(atomic(node))
    missing = np.zeros(len(values), bool)
    if "na_values" in attributes:
        missing |= values.isin(pd.Series(atomic(attributes["na_values"])).dropna()).to_numpy(bool)
    if "na_range" in attributes:
        missing |= values.between(*atomic(attributes["na_range"])).to_numpy(bool, na_value=False)
    if missing.any():
        stored = node
        if node.type == "character":
            node = strings(np.where(missing, None, np.array(node.words, object)))  # type: ignore[call-overload]
        else:
            gap = (
                NA_INTEGER if node.type == "integer" else np.uint64(0x7FF80000000007A2).view(float)
            )
            node = vector(node.type, np.where(missing, gap, node.values))
        note["cells"] = _cells(stored, np.flatnonzero(missing), atomic(node))
    codes = values[~missing].dropna().drop_duplicates()
    if len(codes) <= MAX_CODES and not codes.isin([np.inf, -np.inf]).any():
        note["codes"] = sorted(codes.tolist())
    return node


def zone_of(attribute: Node | None, place: Place) -> datetime.tzinfo:
    name = [*words(attribute), ""][0] or ""
    if (zone := times.time_zone(name)) is not times.for_pandas(zone):
        place.warn(f"has the time zone {name!r}, which pandas does not know; it is shown in UTC")
    return times.for_pandas(zone)


def _times(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    classes, numbers = inherited(attributes), floats(node)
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
    changed = np.flatnonzero(
        (times.counted(plain.to_numpy(), units) != numbers) & ~pd.isna(numbers)
    )
    if changed.size:
        note["cells"] = _cells(node, changed, values)
    if (lost := changed[values.isna()[changed]] + 1).size:
        rows = ", ".join(map(str, lost[:10])) + f" and {lost.size - 10} more" * (lost.size > 10)
        place.warn(
            f"is infinite or too far from 1970 in row{'s' * (lost.size > 1)} {rows}, counting "
            "from 1; pandas cannot hold such a time, so it is missing (NaT)"
        )
    return values


def read_clock_times(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """POSIXlt, which is a list of fields. Without a zone its clock times stay as they are."""
    fields = dict(zip(words(attributes["names"]), node.items, strict=True))
    n = max(map(length, node.items))
    abbreviations = np.resize(np.array(words(fields.pop("zone", None)) or [""], object), n)
    numbers = {"gmtoff": np.full(n, np.nan)}
    numbers |= {key: np.resize(floats(part), n) for key, part in fields.items()}
    name = [*words(attributes.get("tzone")), ""][0]
    seconds = times.from_fields(numbers, abbreviations.tolist(), times.time_zone(name))
    attributes.clear()
    attributes |= {"class": strings(["POSIXct", "POSIXt"]), "tzone": strings([name or "UTC"])}
    note["type"] = "double"
    values: pd.arrays.DatetimeArray = _times(vector("double", seconds), attributes, place, note)
    return values if name else values.tz_convert(None)
