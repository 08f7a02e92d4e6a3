"""R objects as Python ones. docs/r-data.md has the table of forms."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import cast

import numpy as np
import pandas as pd
lazy import xarray

from rnnport.arrays import Array
from rnnport.r.files import matrix_package, row_caches
from rnnport.r.files.bare import Values, atomic, floats
from rnnport.r.files.from_times import is_compound_time
from rnnport.r.files.from_vectors import MAX_CACHED, read_vector
from rnnport.r.files.limits import MAX_ITEMS
from rnnport.r.files.nodes import (
    ATOMIC,
    NULL_SLOT,
    Attributes,
    Node,
    Word,
    altered,
    inherited,
    length,
    listed,
    require_read,
    strings,
    without,
    words,
)
from rnnport.r.files.notes import S4, Note, Notes, RDict, RList, column_keys, digest, keep, to_notes
from rnnport.r.files.place import Place
from rnnport.r.files.placeholders import KINDS, RObject
from rnnport.r.files.recursion import collector_paused, deep_recursion
from rnnport.r.files.time_series import is_series, read_index, ts_index

# A file can hold any attribute with any value, so that an object is not what its class says.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_QUICK = ATOMIC - {"raw"}


class Unconvertible(ValueError):
    """Carries the name of the innermost object at fault."""


def to_python(node: Node, name: str, is_part: bool = False) -> object:
    """A malformed object is an error, but a placeholder if it is a part of something larger."""
    try:
        with deep_recursion(), collector_paused():
            return _guarded(node, Place(name, []), is_part)
    except MemoryError:
        raise Unconvertible(f"{name} is too large for the memory available") from None
    except RecursionError:
        raise Unconvertible(f"{name} is nested too deep") from None


def placeholder(node: Node) -> RObject:
    return KINDS.get(node.type, RObject)(node, to_python)


def _guarded(node: Node, place: Place, is_part: bool = True) -> object:
    try:
        return _object(node, place)
    except _MALFORMED as error:
        return _unreadable(node, place, error, is_part)


def _unreadable(node: Node, place: Place, error: Exception, is_part: bool = True) -> RObject:
    if isinstance(error, Unconvertible):
        raise error
    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    cause = "it is nested too deep" if isinstance(error, RecursionError) else cause
    # Text in another encoding is for the caller to mend, and seldom comes alone.
    if not is_part or isinstance(error, UnicodeError):
        raise Unconvertible(f"cannot read {place}: {cause}") from None
    place.warn(f"cannot be read, and arrives as a placeholder: {cause}")
    return placeholder(node)


def _object(node: Node, place: Place) -> object:
    kind, attributes = node.type, node.attributes
    if kind == "list" and attributes.keys() <= {"names"}:  # by far the commonest
        return _list(node, _names(node), {}, place)
    if kind == "NULL" or (kind == "symbol" and node.words == NULL_SLOT.words):
        return None
    if kind == "promise" and node.items[1].type != "unbound":
        return _object(node.items[1], place)  # R has its value already
    if kind in ("pairlist", "..."):
        names = {"names": strings(node.words)} if any(node.words) else {}
        return _object(listed(node.items, attributes | names), place)
    if is_compound_time(node):
        return _vector(node, place)
    if kind == "S4":
        if form := matrix_package.form_of(node):
            return matrix_package.read_matrix(node, form)
        return _slots(
            node, to_notes({key: attributes[key] for key in attributes.keys() & {"class"}}), place
        )
    if kind not in ATOMIC and kind != "list":
        require_read(node)
        return placeholder(node)
    classes = inherited(attributes)
    if "data.frame" in classes and kind == "list":
        return _frame(node, place._replace(in_model=False))
    if "zoo" in classes and is_series(node):
        return _time_series(node, place)
    if kind == "list" and "dim" not in attributes:
        attrs = _attrs("r_vector", {"type": kind}, without(attributes, "names"))
        return _list(node, _names(node), attrs, place._replace(in_model=True) if classes else place)
    if kind == "raw" and not attributes:
        return node.values.tobytes()
    return _vector(node, place)


def _names(node: Node) -> list[str] | None:
    if "names" not in node.attributes:
        return None
    if len(names := words(node.attributes["names"])) != length(node):
        raise ValueError(f"it has {len(names)} names for {length(node)} items")
    return names


def _list(node: Node, names: Sequence[str] | None, attrs: dict[str, Note], place: Place) -> object:
    items = []
    for k, item in enumerate(node.items):
        if item.type in _QUICK and not item.attributes:
            items.append(atomic(item))
        else:
            items.append(_guarded(item, place.part(names[k] or k if names else k)))
    if names is None:
        return _with_attrs(RList(items), attrs) if attrs else items
    named = dict(zip(names, items, strict=True))
    if len(named) == len(items) and None not in named:
        return _with_attrs(RDict(named), attrs) if attrs else named
    series = pd.Series(_objects(items), _index(strings(names)), dtype=object)
    return _with_attrs(series, attrs or {"r_vector": {"type": "list", "attributes": {}}})


def _slots(node: Node, notes: Notes, place: Place) -> object:
    slots = without(node.attributes, "class")
    named = _list(listed(slots.values()), list(slots), {}, place._replace(in_model=True))
    return _with_attrs(S4(named), {"r_vector": {"type": "S4", "attributes": notes}})  # type: ignore[call-overload]


def _objects(items: list[object]) -> Array:
    return np.fromiter(items, object, len(items))


def _with_attrs[Holder: (pd.Series, pd.DataFrame, RList, RDict)](
    value: Holder, attrs: Mapping[str, object]
) -> Holder:
    value.attrs = cast("dict[str, Note]", attrs)
    return value


def _attrs(key: str, note: Note, attributes: Attributes) -> dict[str, Note]:
    """What write_rds could not tell from the values alone."""
    needed = attributes or len(note) > 1 or note["type"] == "raw"
    return {key: note | {"attributes": to_notes(attributes)}} if needed else {}


def _flat(node: Node, place: Place) -> tuple[Values, Note, Attributes]:
    """A flat array of the values, a note on them, and the attributes that its type leaves over."""
    note, attributes = Note(type=node.type), dict(node.attributes)
    if node.type != "list" or is_compound_time(node):
        require_read(node)
        return read_vector(node, attributes, place, note), note, attributes
    return _objects(_list(node, None, {}, place)), note, attributes  # type: ignore[arg-type]


def _vector(node: Node, place: Place, labelled: bool = False) -> object:
    """`labelled` asks for a pandas object even where an array would do."""
    values, note, attributes = _flat(node, place)
    if "dim" in attributes:
        return _array(values, attributes, note, labelled)
    index = _index(attributes.pop("names", None))
    if "tsp" in attributes and index is None:
        index = ts_index(attributes["tsp"], len(values))
    attrs = _attrs("r_vector", note, attributes)
    if index is None and not attrs and not labelled and values.dtype.kind not in "mM":
        return values
    return _with_attrs(pd.Series(values, index, dtype=values.dtype, copy=False), attrs)


def _time_series(node: Node, place: Place) -> pd.Series | pd.DataFrame:
    """zoo or xts: a vector or matrix, whose own class is in `oclass`, with an index."""
    own = ("class", "index", "frequency")
    inner = without(node.attributes, *own, "oclass")
    if "oclass" in node.attributes:
        inner["class"] = node.attributes["oclass"]
    series: pd.Series | pd.DataFrame = _vector(altered(node, inner), place, labelled=True)
    index = read_index(node.attributes, place)
    names = [] if isinstance(series.index, pd.RangeIndex) else series.index.tolist()
    stored = listed([node.attributes["index"], strings(n if n == n else None for n in names)])
    series.index = index
    attributes = {key: node.attributes[key] for key in own if key in node.attributes}
    note = {"attributes": to_notes(without(attributes, "index")), "index": keep(stored, index)}
    return _with_attrs(series, series.attrs | {"r_series": note})


def _index(names: Node | None, title: str | None = None) -> pd.Index | None:
    if names is None or names.type == "NULL":
        return None
    if names.type == "character" and len(names.words) <= MAX_CACHED:
        return _short_index(tuple(names.words)).copy(title or None, deep=True)
    return pd.Index(atomic(names), name=title or None, copy=False)


@lru_cache
def _short_index(names: tuple[Word, ...]) -> pd.Index:
    return pd.Index(atomic(strings(names)))


def _shape(dim: Node, n: int) -> list[int]:
    shape = [int(side) for side in dim.values]
    if math.prod(shape) != n or min(shape) < 0:
        raise ValueError(f"it has {n} values for the dimensions {shape}")
    return shape


def _array(values: Values, attributes: Attributes, note: Note, labelled: bool) -> object:
    shape = _shape(attributes.pop("dim"), len(values))
    axes: list[pd.Index | None] = [None] * len(shape)
    if (dimnames := attributes.pop("dimnames", None)) is not None:
        note["titles"] = list(words(dimnames.attributes.get("names")))
        titles = note["titles"] or [""] * len(shape)
        axes = [_index(*pair) for pair in zip(dimnames.items, titles, strict=True)]
    if "tsp" in attributes and axes[0] is None:
        axes[0] = ts_index(attributes["tsp"], shape[0])
    plain = values.dtype.kind not in "mM" and not isinstance(values, pd.Categorical)
    if dimnames is None and not attributes and plain and len(shape) > 1 and not labelled:
        return _reshaped(values, shape)
    attrs = {"r_array": note | {"rank": len(shape), "attributes": to_notes(attributes)}}
    if len(shape) == 1:
        return _with_attrs(pd.Series(values, axes[0], dtype=values.dtype), attrs)
    if len(shape) == 2:
        if isinstance(values, np.ndarray) and values.size:
            frame = pd.DataFrame(_reshaped(values, shape), *axes, dtype=values.dtype, copy=False)
        else:
            frame = _joined(_split(values, shape), axes[1], shape[0], axes[0])
        return _with_attrs(frame, attrs)

    titles = ["" if axis is None else axis.name for axis in axes]
    dims = [t if t and titles.count(t) == 1 else f"dim_{i}" for i, t in enumerate(titles)]
    coords = {d: a.to_numpy(object) for d, a in zip(dims, axes, strict=True) if a is not None}
    return xarray.DataArray(_reshaped(values, shape), coords, dims, attrs=attrs)


def _reshaped(values: Values, shape: list[int]) -> Array:
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        values = np.ma.array(values.to_numpy(values.dtype.type, na_value=0), mask=values.isna())
    elif not isinstance(values, np.ndarray):
        values = values.to_numpy(object, na_value=None)
    return values.reshape(shape, order="F")


def _split(values: Values, shape: list[int]) -> list[Values]:
    if (width := math.prod(shape[1:])) > max(len(values), 10**5):
        raise ValueError(f"it has no rows and {width:,} columns; the limit for that is 100,000")
    return [values[k * shape[0] : (k + 1) * shape[0]] for k in range(width)]


def _joined(
    columns: list[Values], names: pd.Index | None, n_rows: int, index: pd.Index | None
) -> pd.DataFrame:
    # Numbered first, so that columns of one name are all kept.
    typed = [pd.Series(c, dtype=object) if c.dtype == object else c for c in columns]
    # A copy gathers columns of one type into a block, from which rows are much quicker to take.
    gather = len(columns) > 4 and n_rows * len(columns) <= 2**18
    frame = pd.DataFrame(dict(enumerate(typed)), pd.RangeIndex(n_rows), copy=gather)
    frame.columns = pd.RangeIndex(len(columns)) if names is None else names
    if index is not None:
        frame.index = index
    return frame


def _row_names(node: Node) -> pd.Index:
    if node.type in ("integer", "double") and length(node) in (0, 2):
        first, count = [*floats(node), np.nan, 0][:2]
        if np.isnan(first):  # R's short form of 1:n
            return pd.RangeIndex(1, abs(int(count)) + 1)
    return pd.Index(atomic(node))


def _frame(node: Node, place: Place, index: pd.Index | None = None) -> pd.DataFrame:
    index = _row_names(node.attributes["row.names"]) if index is None else index
    labels = _names(node) or [f"V{i + 1}" for i in range(length(node))]
    attributes = without(node.attributes, "row.names", "names")
    if inherited(attributes) == ["data.frame"]:
        del attributes["class"]
    names, columns, unread_cells = [], [], 0
    notes: dict[str, Note] = {}
    for label, key, column in zip(labels, column_keys(labels), node.items, strict=True):
        try:
            parts, note = _column(column, label, index, place.part(label))
        except _MALFORMED as error:
            unread_cells += len(index)  # which the file need not hold, so they are limited
            whole = _unreadable(column, place.part(label), error, unread_cells <= MAX_ITEMS)
            parts, note = [(label, np.full(len(index), whole))], {"unread": digest(index)}
        for part, values in parts:
            names.append(part)
            columns.append(values)
        if note:
            notes[key] = note if key == label else note | {"label": label}
    frame = _joined(columns, _index(strings(names)), len(index), index)
    rows = row_caches.fingerprint(frame, attributes)
    attrs = {"r_frame": to_notes(attributes), "r_columns": notes, "r_rows": rows}
    return _with_attrs(frame, {key: value for key, value in attrs.items() if value})


def _column(
    node: Node, label: str, index: pd.Index, place: Place
) -> tuple[list[tuple[str, Values]], Note]:
    """The pandas columns for one of R's. A matrix or a frame is spread out as R prints it."""
    classes = inherited(node.attributes)
    if "data.frame" in classes or "vctrs_rcrd" in classes:
        if "vctrs_rcrd" in classes:
            place.warn(f"has the R class {classes[0]!r}, and arrives as a column for each field")
        inner = _frame(node, place, index)
        parts = [(f"{label}.{part}", values.array) for part, values in inner.items()]
        return parts, {"parts": [part for part, _ in parts], "frame": inner.attrs}
    values, note, attributes = _flat(node, place)
    shape = _shape(attributes["dim"], len(values)) if "dim" in attributes else [len(values)]
    if shape[0] != len(index):
        raise ValueError(f"it has {shape[0]} rows, not {len(index)}")
    if len(shape) == 1:
        if "names" in attributes:
            note["rows"] = row_caches.order(values, index)
        return [(label, values)], _attrs("column", note, attributes).get("column", {})
    columns = _split(values, shape)
    given = words(attributes["dimnames"].items[1]) if "dimnames" in attributes else []
    suffixes = given if len(given) == len(columns) else range(1, len(columns) + 1)
    names = [label] if len(columns) == 1 else [f"{label}.{suffix}" for suffix in suffixes]
    note |= {"parts": names, "attributes": to_notes(attributes)}
    return list(zip(names, columns, strict=True)), note
