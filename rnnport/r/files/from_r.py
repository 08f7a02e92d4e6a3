"""R objects as Python ones. docs/r-data.md has the table of forms."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import times
from rnnport.r.factors import NA_LEVEL, from_codes
from rnnport.r.files.nodes import (
    ATOMIC,
    NA_INTEGER,
    RObject,
    Type,
    attributes_of,
    make,
    pairs,
    resolved,
    words,
)
from rnnport.r.files.notes import RDict, RList, to_notes

Attributes = dict[str, RObject]

_FORMLESS = {
    **dict.fromkeys([Type.CLO, Type.BUILTIN, Type.SPECIAL, Type.BCODE], "a function"),
    **dict.fromkeys([Type.LANG, Type.SYM, Type.EXPR], "R code, such as a formula"),
    Type.PROM: "made by R code at the moment it is used",
    **dict.fromkeys([Type.ENV, Type.GLOBALENV, Type.BASEENV, Type.EMPTYENV], "an environment"),
    Type.S4: "an S4 object",
    Type.EXTPTR: "an external pointer",
}


class Unconvertible(ValueError):
    """Carries the name of the innermost object at fault."""


def to_python(node: RObject, name: str) -> Any:
    try:
        return _object(resolved(node), name)
    except Unconvertible:
        raise
    except MemoryError:
        raise Unconvertible(f"{name} is too large for the memory available") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise Unconvertible(f"cannot read {name}: {error}") from None


def _object(node: RObject, name: str) -> Any:
    if node.info.type is Type.NILVALUE:
        return None
    attributes = attributes_of(node)
    if node.info.type is Type.LIST:
        tags, items = zip(*pairs(node), strict=True)
        names = {"names": make(Type.STR, tags)} if any(tags) else {}
        node, attributes = make(Type.VEC, list(items)), attributes | names
    if "data.frame" in words(attributes.get("class")):
        return _frame(node, attributes, name)
    if node.info.type is Type.RAW and not attributes:
        return node.value.tobytes()
    values, note = _vector(node, attributes, name)
    if "dim" in attributes:
        return _array(values, attributes, note)
    index = _index(attributes.pop("names", None))
    if "tsp" in attributes and index is None:
        index = _time_index(attributes["tsp"], len(values))
    attrs = _attrs("r_vector", note, attributes)
    if note["type"] == "VEC" and values.dtype == object:
        if index is None:
            return _with_attrs(RList(values), attrs) if attrs else list(values)
        if index.is_unique and not index.hasnans:
            named = dict(zip(index, values, strict=True))
            return _with_attrs(RDict(named), attrs) if attrs else named
        attrs = attrs or {"r_vector": note | {"attributes": {}}}
    if index is None and not attrs and values.dtype.kind not in "mM":
        return values
    return _with_attrs(pd.Series(values, index, dtype=values.dtype, copy=False), attrs)


def _with_attrs(value: Any, attrs: dict[str, Any]) -> Any:
    value.attrs = attrs
    return value


def _attrs(key: str, note: dict[str, Any], attributes: Attributes) -> dict[str, Any]:
    """What write_rds could not tell from the values alone."""
    needed = attributes or note["type"] == "RAW"
    return {key: note | {"attributes": to_notes(attributes)}} if needed else {}


def _vector(node: RObject, attributes: Attributes, name: str) -> tuple[Any, dict[str, Any]]:
    """A flat array of the values. Takes from `attributes` those that the array's type implies."""
    kind, classes = node.info.type, words(attributes.get("class"))
    if kind not in ATOMIC and kind is not Type.VEC:
        what = _FORMLESS.get(kind, "an internal R object")
        raise Unconvertible(f"{name} is {what}, which has no Python form")
    note = {"type": kind.name}
    if "POSIXlt" in classes:
        fields = zip(words(attributes.pop("names")), node.value, strict=True)
        numbers = {key: _floats(part) for key, part in fields if key != "zone"}
        zone = [*words(attributes.get("tzone")), ""][0]
        attributes.clear()
        return times.from_fields(numbers, zone), {"type": "REAL"}
    if kind is Type.VEC:
        names = words(attributes.get("names")) or [""] * len(node.value)
        labels = [f"{name}${n}" if n else f"{name}[[{i + 1}]]" for i, n in enumerate(names)]
        items = [to_python(item, label) for item, label in zip(node.value, labels, strict=True)]
        return np.fromiter(items, object, len(items)), note
    if "factor" in classes:
        if classes in (["factor"], ["ordered", "factor"]):
            del attributes["class"]
        levels = [NA_LEVEL if level is None else level for level in words(attributes.pop("levels"))]
        return _factor(node.value, levels, "ordered" in classes), note
    if "Date" in classes:
        values = times.instants(_floats(node), "days")
        if classes == ["Date"] and kind is Type.REAL and not (_floats(node) % 1 > 0).any():
            del attributes["class"]
        return values, note
    if "POSIXct" in classes:
        zone = [*words(attributes.get("tzone")), ""][0]
        if classes == ["POSIXct", "POSIXt"] and kind is Type.REAL and zone:
            del attributes["class"], attributes["tzone"]
        return times.instants(_floats(node), "secs", zone), note
    if "difftime" in classes:
        return pd.array(times.durations(_floats(node), words(attributes["units"])[0])), note
    if "integer64" in classes:
        values = node.value.view(np.int64)
        return pd.arrays.IntegerArray(values, values == -(2**63)), note
    return _atomic(node), note


def _atomic(node: RObject) -> Any:
    kind, values = node.info.type, node.value
    if kind is Type.STR:
        has_bytes = pd.api.types.infer_dtype(values) not in ("string", "empty") and any(
            isinstance(value, bytes) for value in values
        )
        return values if has_bytes else pd.array(values, pd.StringDtype(na_value=np.nan), False)
    if kind in (Type.REAL, Type.CPLX):
        # pandas has one missing value, so the sign bit keeps R's NaN apart from its NA.
        parts = values.view(float)
        if (gaps := np.flatnonzero(np.isnan(parts))).size:
            is_na = parts.view(np.uint64)[gaps] & 0xFFFFFFFF == 1954
            parts[gaps] = np.where(is_na, np.nan, -np.nan)
    if kind not in (Type.INT, Type.LGL):
        return values
    missing = values == NA_INTEGER
    # 64 bits, because NumPy's 32-bit arithmetic overflows in silence where R's gives NA.
    values = values.astype(np.int64 if kind is Type.INT else bool)
    nullable = pd.arrays.IntegerArray if kind is Type.INT else pd.arrays.BooleanArray
    return nullable(values, missing) if missing.any() else values


@np.errstate(invalid="ignore")
def _floats(node: RObject) -> Array:
    if node.info.type is Type.REAL:
        return node.value + 0.0
    return np.where(node.value == NA_INTEGER, np.nan, node.value)


def _factor(stored: Array, levels: list[str], ordered: bool) -> pd.Categorical:
    known = stored != NA_INTEGER
    if (known & ((stored < 1) | (stored > len(levels)))).any():
        raise ValueError("a factor has a code that is none of its levels")
    return from_codes(np.where(known, stored, 0) - 1, levels, ordered)


def _index(names: RObject | None, title: str | None = None) -> pd.Index | None:
    if names is None or names.info.type is Type.NILVALUE:
        return None
    return pd.Index(_atomic(names), name=title or None)


def _time_index(tsp: RObject, n: int) -> pd.Index:
    start, _, frequency = tsp.value
    return pd.Index(start + np.arange(n) / frequency, name="time")


def _array(values: Any, attributes: Attributes, note: dict[str, Any]) -> Any:
    shape = [int(n) for n in attributes.pop("dim").value]
    if math.prod(shape) != len(values):
        raise ValueError(f"it has {len(values)} values for the dimensions {shape}")
    axes: list[Any] = [None] * len(shape)
    if (dimnames := attributes.pop("dimnames", None)) is not None:
        titles = words(attributes_of(dimnames).get("names"))
        note = note | {"titles": titles}
        axes = [_index(*pair) for pair in zip(dimnames.value, titles or axes, strict=True)]
    if "tsp" in attributes and axes[0] is None:
        axes[0] = _time_index(attributes["tsp"], shape[0])
    plain = values.dtype.kind not in "mM" and not isinstance(values, pd.Categorical)
    if dimnames is None and not attributes and plain and len(shape) > 1:
        return _reshaped(values, shape)
    attrs = {"r_array": note | {"rank": len(shape), "attributes": to_notes(attributes)}}
    if len(shape) == 1:
        return _with_attrs(pd.Series(values, axes[0], dtype=values.dtype), attrs)
    if len(shape) == 2:
        if isinstance(values, np.ndarray):
            frame = pd.DataFrame(_reshaped(values, shape), *axes, dtype=values.dtype)
        else:
            frame = _joined(_split(values, shape), axes[1], shape[0], axes[0])
        return _with_attrs(frame, attrs)
    import xarray

    titles = [getattr(axis, "name", None) for axis in axes]
    dims = [t if t and titles.count(t) == 1 else f"dim_{i}" for i, t in enumerate(titles)]
    coords = {d: a.to_numpy(object) for d, a in zip(dims, axes, strict=True) if a is not None}
    return xarray.DataArray(_reshaped(values, shape), coords, dims, attrs=attrs)


def _reshaped(values: Any, shape: list[int]) -> Array:
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        values = np.ma.array(values.to_numpy(values.dtype.type, na_value=0), mask=values.isna())
    elif not isinstance(values, np.ndarray):
        values = values.to_numpy(object, na_value=None)
    return values.reshape(shape, order="F")


def _split(values: Any, shape: list[int]) -> list[Any]:
    if math.prod(shape) != len(values) or math.prod(shape[1:]) > max(len(values), 10**6):
        raise ValueError(f"it has {len(values)} values for the dimensions {shape}")
    return [values[k * shape[0] : (k + 1) * shape[0]] for k in range(math.prod(shape[1:]))]


def _joined(columns: list[Any], names: Any, n_rows: int, index: Any) -> pd.DataFrame:
    # Numbered first, so that columns of one name are all kept.
    typed = [pd.Series(c, dtype=object) if c.dtype == object else c for c in columns]
    frame = pd.DataFrame(dict(enumerate(typed)), pd.RangeIndex(n_rows), copy=False)
    frame.columns = pd.RangeIndex(len(columns)) if names is None else names
    if index is not None:
        frame.index = index
    return frame


def _row_names(node: RObject | None) -> pd.Index:
    if node is None:
        raise ValueError("a data frame has no row names")
    if node.info.type is not Type.STR and len(node.value) in (0, 2):
        first, count = [*_floats(node), np.nan, 0][:2]
        if np.isnan(first):  # R's short form of 1:n
            return pd.RangeIndex(1, abs(int(count)) + 1)
    return pd.Index(_atomic(node))


def _frame(node: RObject, attributes: Attributes, name: str) -> pd.DataFrame:
    index = _row_names(attributes.pop("row.names", None))
    labels = words(attributes.pop("names", None)) or [f"V{i + 1}" for i in range(len(node.value))]
    if words(attributes["class"]) == ["data.frame"]:
        del attributes["class"]
    names, columns = [], []
    notes: dict[str, Any] = {}
    for label, column in zip(labels, node.value, strict=True):
        try:
            parts, note = _column(resolved(column), label, f"{name}${label}")
        except Unconvertible:
            raise
        except ValueError as error:
            raise Unconvertible(f"cannot read {name}${label}: {error}") from None
        for part, values in parts:
            if len(values) != len(index):
                raise ValueError(f"column {part!r} has {len(values)} rows, not {len(index)}")
            names.append(part)
            columns.append(values)
        notes |= note
    frame = _joined(columns, pd.Index(names, dtype=str), len(index), index)
    attrs = {"r_frame": to_notes(attributes), "r_columns": notes}
    return _with_attrs(frame, {key: value for key, value in attrs.items() if value})


def _column(node: RObject, label: str, name: str) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
    """The pandas columns for one of R's. A matrix or a frame is spread out as R prints it."""
    attributes = attributes_of(node)
    if "data.frame" in words(attributes.get("class")):
        inner = _frame(node, attributes, name)
        parts = [(f"{label}.{part}", values.array) for part, values in inner.items()]
        return parts, {label: {"parts": [part for part, _ in parts], "frame": inner.attrs}}
    values, note = _vector(node, attributes, name)
    shape = attributes["dim"].value.tolist() if "dim" in attributes else []
    if len(shape) < 2:
        return [(label, values)], _attrs(label, note, attributes)
    columns = _split(values, shape)
    given = words(attributes["dimnames"].value[1]) if "dimnames" in attributes else []
    suffixes = given if len(given) == len(columns) else range(1, len(columns) + 1)
    names = [label] if len(columns) == 1 else [f"{label}.{suffix}" for suffix in suffixes]
    return list(zip(names, columns, strict=True)), _attrs(
        label, note | {"parts": names}, attributes
    )
