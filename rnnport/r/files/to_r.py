"""Python objects as R ones: the way back from from_r."""

import datetime
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard

import numpy as np
import pandas as pd
lazy from xarray import DataArray

from rnnport import frames
from rnnport.r.factors import NA_LEVEL, from_codes, level_text, recoded
from rnnport.r.files import row_order
from rnnport.r.files.bare import RawArray
from rnnport.r.files.matrix_package import DenseMatrix, is_sparse, write_matrix
from rnnport.r.files.nodes import (
    NA_INTEGER,
    NULL,
    NULL_SLOT,
    Node,
    altered,
    inherited,
    listed,
    strings,
    vector,
    without,
    words,
)
from rnnport.r.files.notes import S4, Note, column_keys, digest, from_notes, kept
from rnnport.r.files.place import Place
from rnnport.r.files.placeholders import RObject
from rnnport.r.files.recursion import MAX_DEPTH, collector_paused, deep_recursion
from rnnport.r.files.time_series import TIME, retimed, write_index
from rnnport.r.files.to_vectors import NotAtomic, plain_vector, restored, write_vector

_SCALARS = (str, bool, int, float, complex, np.generic, datetime.date, datetime.timedelta)


def to_node(obj: object, name: str) -> Node:
    try:
        with deep_recursion(), collector_paused():
            return _object(obj, Place(name, []))
    except RecursionError:
        raise ValueError(
            f"{name} holds itself, or is nested more than {MAX_DEPTH:,} deep"
        ) from None


def is_data_array(obj: object) -> TypeGuard[DataArray]:
    return "xarray" in sys.modules and isinstance(obj, sys.modules["xarray"].DataArray)


def _object(obj: object, place: Place) -> Node:
    if obj is None:
        return NULL
    if isinstance(obj, str):
        return strings([obj])
    if isinstance(obj, bytes | bytearray):
        return vector("raw", np.frombuffer(obj, np.uint8))
    if isinstance(obj, RObject):
        return obj.node
    if type(obj) in (np.ndarray, bool, int, float):  # without pandas, for lists of small things
        values = np.asarray(obj)
        if values.ndim <= 1 and values.dtype.kind in "biuf":
            return plain_vector(values.ravel(), place)
    if isinstance(obj, pd.arrays.StringArray):
        return strings(word if isinstance(word, str) else None for word in np.asarray(obj))
    if is_sparse(obj) or (isinstance(obj, DenseMatrix) and obj.r_node):
        return write_matrix(obj)
    if isinstance(obj, Mapping | list | tuple):
        return _list(obj, place)
    if not is_data_array(obj):  # which speaks Arrow too, as a long table
        obj = frames.to_pandas(obj) if frames.is_table(obj) else frames.to_series(obj)
    attrs = getattr(obj, "attrs", {})
    if isinstance(obj, pd.Series | pd.DataFrame) and "r_series" in attrs and obj.index.name == TIME:
        return _time_series(obj, place)
    if isinstance(obj, pd.DataFrame):
        is_matrix = attrs.get("r_array", {}).get("rank") == 2 and obj.dtypes.nunique() <= 1
        return _matrix(obj, place) if is_matrix else _frame(obj, place)
    if is_data_array(obj):
        axes = [obj.indexes.get(dim, pd.RangeIndex(0)).rename(dim) for dim in obj.dims]
        note = attrs.get("r_array", {})
        return _array(_cells(obj, note), obj.shape, axes, note, place)
    if isinstance(obj, RawArray) and obj.ndim > 1:
        return _array(obj.ravel("F"), obj.shape, [], {"type": "raw"}, place)
    if isinstance(obj, np.ndarray) and obj.ndim > 1:
        return _array(obj.ravel("F"), obj.shape, [], {}, place)
    if isinstance(obj, pd.Series) and attrs.get("r_array", {}).get("rank") == 1:
        return _array(obj, obj.shape, [obj.index], attrs["r_array"], place)
    values = _series(obj, place)
    node = _vector(values, retimed(attrs.get("r_vector", {}), values.index), place)
    names = _labels(obj.index, "tsp" in node.attributes) if isinstance(obj, pd.Series) else None
    return altered(node, node.attributes | {"names": names}) if names else node


def _cells(array: DataArray, note: Note) -> object:
    """The flat values, in R's type if xarray could not hold that and they still fit it."""
    cells = array.values.ravel("F")
    if "levels" in note and cells.dtype == object:
        levels = [NA_LEVEL if level is None else level for level in note["levels"]]
        codes, texts = pd.factorize(cells)
        codes = recoded(codes, texts, levels)
        if np.array_equal(codes < 0, pd.isna(cells)):
            return from_codes(codes, levels, note["ordered"])
    if cells.dtype.kind != "f" or not np.isnan(cells).any():
        return cells
    known = cells[~np.isnan(cells)]
    if note.get("type") == "integer" and (np.abs(known) < 2**31).all() and (known % 1 == 0).all():
        return pd.array(cells, "Int64")
    if note.get("type") == "logical" and np.isin(known, (0, 1)).all():
        return pd.array(cells, "boolean")
    return cells


def _series(obj: object, place: Place) -> pd.Series:
    if isinstance(obj, np.ma.MaskedArray):
        return pd.Series(pd.array(obj.data.ravel())).mask(np.ma.getmaskarray(obj).ravel())
    if isinstance(obj, np.ndarray):
        return pd.Series(np.asarray(obj).ravel(), dtype=object if obj.dtype == object else None)
    if isinstance(obj, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | range):
        return frames.to_series(pd.Series(obj))
    if obj is pd.NA or isinstance(obj, _SCALARS):
        return pd.Series([obj], dtype="boolean" if obj is pd.NA else None)
    raise TypeError(f"{place} is a {type(obj).__name__}, which has no R form")


def _list(obj: Mapping[object, object] | Iterable[object], place: Place) -> Node:
    if place.depth > MAX_DEPTH:
        raise RecursionError
    keys = obj.keys() if isinstance(obj, Mapping) else getattr(obj, "_fields", None)
    names = None if keys is None else [level_text(key) for key in keys]
    items = []
    for k, item in enumerate(obj.values() if isinstance(obj, Mapping) else obj):
        items.append(_object(item, place.part(names[k] if names else k)))
    noted = from_notes(getattr(obj, "attrs", {}).get("r_vector", {}).get("attributes", {}))
    if isinstance(obj, S4):
        slots = (NULL_SLOT if item is NULL else item for item in items)
        return Node("S4", dict(zip(obj, slots, strict=True)) | noted)
    return listed(items, noted if names is None else {"names": strings(names)} | noted)


def _vector(values: pd.Series, note: Note, place: Place) -> Node:
    try:
        return write_vector(values, note, place)
    except NotAtomic:
        noted = note.get("attributes", {}) if note.get("type") == "list" else {}
        return restored(_object(values.tolist(), place), from_notes(noted))


def _time_series(series: pd.Series | pd.DataFrame, place: Place) -> Node:
    note = series.attrs["r_series"]
    own = from_notes(note["attributes"])
    is_xts = "xts" in inherited(own)
    stored = kept(note["index"], series.index)
    if stored:
        index = stored.items[0]
        names = words(stored.items[1])
    else:
        series = series.sort_index(kind="stable")  # zoo relies on it
        index = write_index(series.index, is_xts, str(place))
        names = []
    series = series.set_axis(names or pd.RangeIndex(len(series)))
    if is_xts and isinstance(series, pd.Series):
        series = series.to_frame()
    node = _object(series, place)
    if "data.frame" in inherited(node.attributes):
        raise TypeError(f"{place} is a time series, whose columns must be of one type")
    inner = {"oclass" if key == "class" else key: item for key, item in node.attributes.items()}
    return altered(node, inner | own | {"index": index})


def _is_automatic(index: pd.Index) -> bool:
    """Whether the labels only count the rows, from 0 or from 1."""
    if index.dtype.kind not in "iu":
        return False
    return any(index.equals(pd.RangeIndex(start, start + len(index))) for start in (0, 1))


def _text(label: object) -> str | None:
    return None if pd.isna(label) else level_text(label)


def _labels(index: pd.Index, is_time: bool = False) -> Node | None:
    """R's names. The index of a ts, for which `is_time`, holds its times unless it is text."""
    if isinstance(index, pd.MultiIndex):
        raise TypeError("a MultiIndex has no R form; call reset_index() first")
    if _is_automatic(index) or (is_time and index.inferred_type != "string"):
        return None
    return strings(map(_text, index))


def _array(
    flat: object, shape: Sequence[int], axes: list[pd.Index], note: Note, place: Place
) -> Node:
    node = _vector(_series(flat, place), note, place)
    attributes = {"dim": vector("integer", shape)} | node.attributes
    labels = [_labels(axis, k == 0 and "tsp" in attributes) for k, axis in enumerate(axes)]
    if any(labels) or "titles" in note:
        titles = note.get("titles", [str(axis.name or "") for axis in axes])
        named = {"names": strings(titles)} if any(titles) or note.get("titles") else {}
        attributes["dimnames"] = listed([label or NULL for label in labels], named)
    return altered(node, attributes)


def _stacked(frame: pd.DataFrame) -> pd.Series:
    if frame.shape[1] == 1:
        return frame.iloc[:, 0]
    if all(isinstance(dtype, np.dtype) for dtype in frame.dtypes) and frame.dtypes.nunique() == 1:
        return pd.Series(frame.to_numpy().ravel("F"), dtype=frame.dtypes.iloc[0])
    columns = [column for _, column in frame.items()]
    return pd.concat(columns, ignore_index=True) if columns else pd.Series([], dtype=float)


def _matrix(frame: pd.DataFrame, place: Place) -> Node:
    axes = [frame.index, frame.columns]
    note = retimed(frame.attrs["r_array"], frame.index)
    return _array(_stacked(pd.DataFrame(frame)), frame.shape, axes, note, place)


def _row_names(index: pd.Index, place: Place) -> Node:
    if len(index) == 0:
        return vector("integer", [])
    if _is_automatic(index):
        return vector("integer", [NA_INTEGER, -len(index)])
    labels = _labels(index)
    if index.hasnans or not index.is_unique:
        raise ValueError(f"R's row names cannot repeat or be missing; reset the index of {place}")
    if index.dtype.kind in "iu" and np.abs(index).max() < 2**31:
        return vector("integer", index)
    return labels or NULL


def _frame(frame: pd.DataFrame, place: Place) -> Node:
    if isinstance(frame.columns, pd.MultiIndex):
        raise TypeError(f"the columns of {place} are a MultiIndex, which has no R form")
    notes = frame.attrs.get("r_columns", {})
    bare = pd.DataFrame(frame)  # without attrs, which pandas would copy for each column
    names, spans = _r_columns([_text(label) for label in frame.columns], notes)
    columns = [
        _column(bare.iloc[:, span], str(name), notes.get(key, {}), place.part(str(name)))
        for name, key, span in zip(names, column_keys(names), spans, strict=True)
    ]
    attributes = {"names": strings(names), "class": strings(["data.frame"])}
    attributes |= from_notes(frame.attrs.get("r_frame", {}))
    if row_order.fingerprint(frame, attributes) != frame.attrs.get("r_rows", []):
        attributes = row_order.without_caches(attributes)
    return listed(columns, attributes | {"row.names": _row_names(frame.index, place)})


def _r_columns(
    labels: list[str | None], notes: Mapping[str, Note]
) -> tuple[list[str | None], list[slice]]:
    """R's columns, and the span of pandas' columns that each was spread over."""
    by_first_part: dict[str | None, tuple[str, list[str]]] = {
        note["parts"][0]: (note.get("label", key), note["parts"])
        for key, note in notes.items()
        if note.get("parts")
    }
    names = []
    spans = []
    start = 0
    while start < len(labels):
        name, parts = by_first_part.get(labels[start], ("", []))
        is_whole = bool(parts) and labels[start : start + len(parts)] == parts
        stop = start + (len(parts) if is_whole else 1)
        names.append(name if is_whole else labels[start])
        spans.append(slice(start, stop))
        start = stop
    return names, spans


def _column(part: pd.DataFrame, label: str, note: Note, place: Place) -> Node:
    if note.get("parts", list(part.columns)) != list(part.columns):
        note = {}
    if "frame" in note:
        inner = part.rename(columns=lambda column: column.removeprefix(f"{label}."))
        inner.attrs = note["frame"]
        node = _frame(inner, place)
        is_frame = "data.frame" in inherited(node.attributes)
        return node if is_frame else altered(node, without(node.attributes, "row.names"))
    values = _stacked(part)
    if "unread" in note and len(values) and isinstance(values.iloc[0], RObject):
        if note["unread"] != digest(values.index):
            raise ValueError(f"{place} could not be read, so its rows cannot change; drop it")
        return values.iloc[0].node
    node = _vector(values, note, place)
    if "rows" in note and note["rows"] != row_order.order(values, values.index):
        node = altered(node, without(node.attributes, "names"))
    if "parts" in note and "dim" not in node.attributes:
        return altered(node, node.attributes | {"dim": vector("integer", part.shape)})
    return node
