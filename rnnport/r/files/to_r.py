"""Python objects as R ones: the way back from from_r."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray

from rnnport.arrays import Array
from rnnport.r import times
from rnnport.r.factors import NA_LEVEL, level_text
from rnnport.r.files.nodes import MAX_DEPTH, NA_INTEGER, NA_REAL, NULL, RObject, Type, make, strings
from rnnport.r.files.notes import from_notes

Attributes = dict[str, RObject]
Vector = tuple[Type, Any, Attributes]

_SCALARS = (str, bool, int, float, complex, np.generic, datetime.date, datetime.timedelta)
_OBJECT_DTYPES = {
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "float64",
    "mixed-integer-float": "float64",
    "complex": "complex128",
    "date": "M8[s]",
}


def to_node(obj: Any, name: str, depth: int = 0) -> RObject:
    if depth > MAX_DEPTH - 10:
        raise ValueError(f"{name:.80} is nested more than {MAX_DEPTH - 10} deep, or holds itself")
    if obj is None:
        return NULL
    if isinstance(obj, bytes):
        return make(Type.RAW, np.frombuffer(obj, np.uint8))
    attrs = getattr(obj, "attrs", {})
    if isinstance(obj, pd.DataFrame):
        is_matrix = attrs.get("r_array", {}).get("rank") == 2 and obj.dtypes.nunique() <= 1
        return _matrix(obj, name, depth) if is_matrix else _frame(obj, name, depth)
    if isinstance(obj, xarray.DataArray):
        axes = [obj.indexes.get(dim, pd.RangeIndex(0)).rename(dim) for dim in obj.dims]
        return _array(obj.values.ravel("F"), obj.shape, axes, attrs.get("r_array"), name, depth)
    if isinstance(obj, np.ndarray) and obj.ndim > 1:
        return _array(obj.ravel("F"), obj.shape, [], None, name, depth)
    if isinstance(obj, pd.Series) and attrs.get("r_array", {}).get("rank") == 1:
        return _array(obj, obj.shape, [obj.index], attrs["r_array"], name, depth)
    note, names = attrs.get("r_vector"), None
    if isinstance(obj, Mapping | list | tuple):
        keys = [level_text(key) for key in obj] if isinstance(obj, Mapping) else None
        items = obj.values() if isinstance(obj, Mapping) else obj
        kind, values, attributes = _list(items, name, depth, keys)
        attributes |= from_notes(note["attributes"]) if note else {}
        names = None if keys is None else strings(*keys)
    else:
        kind, values, attributes = _vector(_series(obj, name), note, name, depth)
        names = _labels(obj.index, "tsp" in attributes) if isinstance(obj, pd.Series) else None
    return make(kind, values, attributes | ({"names": names} if names else {}))


def _series(obj: Any, name: str) -> pd.Series:
    if isinstance(obj, np.ma.MaskedArray):
        return pd.Series(pd.array(obj.data.ravel())).mask(np.ma.getmaskarray(obj).ravel())
    if isinstance(obj, np.ndarray):
        return pd.Series(obj.ravel(), dtype=object if obj.dtype == object else None)
    if isinstance(obj, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | range):
        return pd.Series(obj)
    if obj is pd.NA or isinstance(obj, _SCALARS):
        return pd.Series([obj], dtype="boolean" if obj is pd.NA else None)
    raise TypeError(f"{name} is a {type(obj).__name__}, which has no R form")


def _list(items: Any, name: str, depth: int, keys: list[str] | None = None) -> Vector:
    labels = (f"{name}${keys[i]}" if keys else f"{name}[[{i + 1}]]" for i in range(len(items)))
    return Type.VEC, [to_node(x, n, depth + 1) for x, n in zip(items, labels, strict=True)], {}


def _vector(values: pd.Series, note: dict[str, Any] | None, name: str, depth: int) -> Vector:
    """A vector, with the attributes that it had in R if they still fit it."""
    noted = (note or {}).get("attributes", {})
    stored = Type[note["type"]] if note else None
    if values.dtype == object and stored is Type.VEC:
        kind, data, attributes = _list(values, name, depth)
    elif values.dtype == np.uint8 and stored is Type.RAW:
        kind, data, attributes = Type.RAW, values, {}
    else:
        kind, data, attributes = _typed(values, noted, name, depth)
    is_time = {"Date", "POSIXct", "difftime"} & set(noted.get("class", ()))
    if is_time and values.dtype.kind in "mM" and stored is Type.INT:
        whole = np.where(np.isnan(data), NA_INTEGER, data)
        if (whole % 1 == 0).all() and (np.abs(whole) <= 2**31).all():
            kind, data = Type.INT, whole
    if kind is not stored or (is_time and values.dtype.kind not in "mM"):
        return kind, data, attributes
    return kind, data, _still_true(noted, len(values), attributes) | attributes


def _still_true(noted: dict[str, Any], n: int, implied: Attributes) -> Attributes:
    """Drop what described another length, since rows may have been taken out in Python."""
    noted = dict(noted)
    if "tsp" in noted and "dim" not in noted:
        start, end, frequency = noted["tsp"]
        if n % (round((end - start) * frequency) + 1):
            noted = {key: value for key, value in noted.items() if key not in ("tsp", "class")}
    restored = from_notes(noted)
    if "names" in restored and len(restored["names"].value) != n:
        del restored["names"]
    if "dim" in restored and restored["dim"].value.prod() != n:
        restored = {key: node for key, node in restored.items() if not key.startswith("dim")}
    if "class" in restored and "class" in implied:
        if set(implied["class"].value) <= set(restored["class"].value):
            del implied["class"]
        zone = implied.get("tzone")
        if zone and zone.value[0] == "UTC":
            del implied["tzone"]  # R's own local time arrives as UTC
    return restored


def _typed(values: pd.Series, noted: dict[str, Any], name: str, depth: int) -> Vector:
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = [None if v is NA_LEVEL else level_text(v) for v in values.cat.categories]
        classes = ["ordered", "factor"] if values.cat.ordered else ["factor"]
        codes = values.cat.codes.to_numpy(np.int32)
        attributes = {"levels": strings(*levels), "class": strings(*classes)}
        return Type.INT, np.where(codes < 0, NA_INTEGER, codes + 1), attributes
    if values.dtype == object:
        found = pd.api.types.infer_dtype(values, skipna=True)
        if found in ("datetime", "timedelta"):
            values = values.infer_objects()
        elif found in _OBJECT_DTYPES:
            try:
                values = values.where(values.notna(), None).astype(_OBJECT_DTYPES[found])
            except (OverflowError, TypeError):
                raise ValueError(f"{name} holds an integer too large for R") from None
        if values.dtype == object and found not in ("string", "bytes", "empty"):
            return _list(values, name, depth)
    match values.dtype.kind:
        case "b":
            return Type.LGL, _integers(values), {}
        case "i" | "u":
            return _whole_numbers(values, noted, name)
        case "f":
            return Type.REAL, _doubles(values.astype(float).to_numpy()), {}
        case "c":
            return Type.CPLX, _doubles(values.to_numpy(complex, True).view(float)).view(complex), {}
        case "m":
            units = noted.get("units", ["secs"])[0]
            attributes = {"class": strings("difftime"), "units": strings(units)}
            return Type.REAL, _doubles(times.counted(values.to_numpy(), units)), attributes
        case "M":
            return _times(values, "Date" in noted.get("class", ()))
    if values.dtype == object or pd.api.types.is_string_dtype(values.dtype):
        return Type.STR, values.to_numpy(object, na_value=None), {}
    raise TypeError(f"{name} has the dtype {values.dtype}, which has no R form")


def _integers(values: pd.Series) -> Array:
    return np.where(values.isna(), NA_INTEGER, values.to_numpy(np.int32, na_value=0))


def _doubles(values: Array) -> Array:
    return np.where(np.isnan(values) & ~np.signbit(values), NA_REAL, values)


def _whole_numbers(values: pd.Series, noted: dict[str, Any], name: str) -> Vector:
    if "integer64" in noted.get("class", ()):
        return Type.REAL, values.to_numpy(np.int64, na_value=-(2**63)).view(float), {}
    known = values.dropna()
    largest = max(-int(known.min()), int(known.max())) if len(known) else 0
    if largest < 2**31:
        return Type.INT, _integers(values), {}
    if largest > 2**53:
        raise ValueError(f"{name} holds an integer too large for R to keep exactly: {largest}")
    return Type.REAL, _doubles(values.to_numpy(float, na_value=np.nan)), {}


def _times(values: pd.Series, was_date: bool) -> Vector:
    zone = values.dt.tz
    if zone is None and (was_date or values.equals(values.dt.normalize())):
        days = times.counted(values.to_numpy(), "days")
        return Type.REAL, _doubles(days), {"class": strings("Date")}
    utc = values if zone is None else values.dt.tz_convert(None)
    attributes = {
        "class": strings("POSIXct", "POSIXt"),
        "tzone": strings("UTC" if zone is None else times.zone_name(zone)),
    }
    return Type.REAL, _doubles(times.counted(utc.to_numpy(), "secs")), attributes


def _is_automatic(index: pd.Index) -> bool:
    """Whether the labels only count the rows, from 0 or from 1."""
    if index.dtype.kind not in "iu":
        return False
    return any(index.equals(pd.RangeIndex(start, start + len(index))) for start in (0, 1))


def _labels(index: pd.Index, is_time: bool = False) -> RObject | None:
    if isinstance(index, pd.MultiIndex):
        raise TypeError("a MultiIndex has no R form; call reset_index() first")
    if is_time or _is_automatic(index):
        return None
    return strings(*(None if pd.isna(label) else level_text(label) for label in index))


def _array(
    flat: Any, shape: Any, axes: list[pd.Index], note: Any, name: str, depth: int
) -> RObject:
    kind, values, attributes = _vector(_series(flat, name), note, name, depth)
    attributes = {"dim": make(Type.INT, shape)} | attributes
    labels = [_labels(axis, k == 0 and "tsp" in attributes) for k, axis in enumerate(axes)]
    if any(labels) or "titles" in (note or {}):
        titles = (note or {}).get("titles", [str(axis.name or "") for axis in axes])
        named = {"names": strings(*titles)} if any(titles) or (note and titles) else {}
        attributes["dimnames"] = make(Type.VEC, [label or NULL for label in labels], named)
    return make(kind, values, attributes)


def _stacked(frame: pd.DataFrame) -> pd.Series:
    columns = [column for _, column in pd.DataFrame(frame).items()]
    return pd.concat(columns, ignore_index=True) if columns else pd.Series([], dtype=float)


def _matrix(frame: pd.DataFrame, name: str, depth: int) -> RObject:
    axes = [frame.index, frame.columns]
    return _array(_stacked(frame), frame.shape, axes, frame.attrs["r_array"], name, depth)


def _row_names(index: pd.Index, name: str) -> RObject:
    if len(index) == 0:
        return make(Type.INT, [])
    if _is_automatic(index):
        return make(Type.INT, [NA_INTEGER, -len(index)])
    labels = _labels(index)
    if index.hasnans or not index.is_unique:
        raise ValueError(f"R's row names cannot repeat or be missing; reset the index of {name}")
    small = index.dtype.kind in "iu" and np.abs(index).max() < 2**31
    return make(Type.INT, index) if small else labels or NULL


def _frame(frame: pd.DataFrame, name: str, depth: int) -> RObject:
    if isinstance(frame.columns, pd.MultiIndex):
        raise TypeError(f"the columns of {name} are a MultiIndex, which has no R form")
    notes, bare = frame.attrs.get("r_columns", {}), pd.DataFrame(frame)
    spread = {note["parts"][0]: label for label, note in notes.items() if note.get("parts")}
    given = [level_text(label) for label in frame.columns]
    names, columns, at = [], [], 0
    while at < len(given):
        label = spread.get(given[at], given[at])
        note = notes.get(label, {})
        parts = note.get("parts", [label])
        if given[at : at + len(parts)] != parts or not parts:
            label, note, parts = given[at], {}, [given[at]]
        columns.append(_column(bare.iloc[:, at : at + len(parts)], label, note, name, depth + 1))
        names.append(label)
        at += len(parts)
    attributes = {"names": strings(*names), "class": strings("data.frame")}
    attributes |= from_notes(frame.attrs.get("r_frame", {}))
    return make(Type.VEC, columns, attributes | {"row.names": _row_names(frame.index, name)})


def _column(part: pd.DataFrame, label: str, note: dict[str, Any], name: str, depth: int) -> RObject:
    name = f"{name}${label}"
    if "frame" in note:
        inner = part.rename(columns=lambda column: column.removeprefix(f"{label}."))
        inner.attrs = note["frame"]
        return _frame(inner, name, depth)
    kind, values, attributes = _vector(_stacked(part), note or None, name, depth)
    if "parts" in note and "dim" not in attributes:
        attributes["dim"] = make(Type.INT, part.shape)
    return make(kind, values, attributes)
