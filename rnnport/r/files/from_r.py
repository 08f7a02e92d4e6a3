"""R objects as Python ones. docs/r-data.md has the table of forms."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files import matrix_package, row_order
from rnnport.r.files.bare import Values, atomic, floats
from rnnport.r.files.from_arrays import columns_of, frame_of, read_array, read_names, read_shape
from rnnport.r.files.from_times import is_compound_time
from rnnport.r.files.from_vectors import is_encoded, read_vector
from rnnport.r.files.limits import MAX_ITEMS
from rnnport.r.files.nodes import (
    ATOMIC,
    NULL_SLOT,
    Attributes,
    Node,
    altered,
    inherited,
    length,
    listed,
    require_read,
    strings,
    without,
    words,
)
from rnnport.r.files.notes import (
    S4,
    Note,
    RDict,
    RList,
    column_keys,
    digest,
    keep,
    to_notes,
    with_attrs,
)
from rnnport.r.files.place import Place
from rnnport.r.files.placeholders import KINDS, RObject
from rnnport.r.files.recursion import collector_paused, deep_recursion
from rnnport.r.files.time_series import is_series, read_index, ts_index

# A file can hold any attribute with any value, so that an object is not what its class says.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_PLAIN_TYPES = ATOMIC - {"raw"}  # without attributes, these need only `atomic`
MAX_FRAME_NESTING = 100  # of frames as columns, since pandas copies the notes of all at each level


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
    if isinstance(error, KeyError):
        cause = f"it lacks {error}"
    elif isinstance(error, RecursionError):
        cause = "it is nested too deep"
    else:
        cause = str(error)
    # Text in another encoding is for the caller to mend, and seldom comes alone.
    if not is_part or isinstance(error, UnicodeError):
        raise Unconvertible(f"cannot read {place}: {cause}") from None
    place.warn(f"cannot be read, and arrives as a placeholder: {cause}")
    return placeholder(node)


def _object(node: Node, place: Place) -> object:
    kind = node.type
    attributes = node.attributes
    if kind == "list" and attributes.keys() <= {"names"}:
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
        form = matrix_package.form_of(node)
        return matrix_package.read_matrix(node, form) if form else _slots(node, place)
    if kind not in ATOMIC and kind != "list":
        require_read(node)
        return placeholder(node)
    classes = inherited(attributes)
    if is_encoded(classes):
        place.warn(f"has the R class {classes[-1]!r}, and arrives as a placeholder")
        return placeholder(node)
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
    names = words(node.attributes["names"])
    if len(names) != length(node):
        raise ValueError(f"it has {len(names)} names for {length(node)} items")
    return names


def _list(node: Node, names: Sequence[str] | None, attrs: dict[str, Note], place: Place) -> object:
    items = _items(node, names, place)
    if names is None:
        return with_attrs(RList(items), attrs) if attrs else items
    named = dict(zip(names, items, strict=True))
    if len(named) == len(items) and None not in named:
        return with_attrs(RDict(named), attrs) if attrs else named
    series = pd.Series(_objects(items), read_names(strings(names)), dtype=object)
    return with_attrs(series, attrs or {"r_vector": {"type": "list", "attributes": {}}})


def _items(node: Node, names: Sequence[str] | None, place: Place) -> list[object]:
    items: list[object] = []
    for k, item in enumerate(node.items):
        if item.type in _PLAIN_TYPES and not item.attributes:
            items.append(atomic(item))
        else:
            label = names[k] if names else ""
            items.append(_guarded(item, place.part(label or k)))
    return items


def _slots(node: Node, place: Place) -> S4:
    slots = without(node.attributes, "class")
    values = _items(listed(slots.values()), list(slots), place._replace(in_model=True))
    note = Note(type="S4", attributes=to_notes(without(node.attributes, *slots)))
    return with_attrs(S4(zip(slots, values, strict=True)), {"r_vector": note})


def _objects(items: list[object]) -> Array:
    return np.fromiter(items, object, len(items))


def _attrs(key: str, note: Note, attributes: Attributes) -> dict[str, Note]:
    """What write_rds could not tell from the values alone."""
    needed = attributes or len(note) > 1 or note["type"] == "raw"
    return {key: note | {"attributes": to_notes(attributes)}} if needed else {}


def _flat(node: Node, place: Place) -> tuple[Values, Note, Attributes]:
    """A flat array of the values, a note on them, and the attributes that its type leaves over."""
    note = Note(type=node.type)
    attributes = dict(node.attributes)
    if node.type == "list" and not is_compound_time(node):
        return _objects(_items(node, None, place)), note, attributes
    require_read(node)
    return read_vector(node, attributes, place, note), note, attributes


def _vector(node: Node, place: Place, as_pandas: bool = False) -> object:
    """`as_pandas` asks for a pandas object even where an array would do."""
    values, note, attributes = _flat(node, place)
    if "dim" in attributes:
        return read_array(values, attributes, note, as_pandas)
    index = read_names(attributes.pop("names", None))
    if "tsp" in attributes and index is None:
        index = ts_index(attributes["tsp"], len(values))
    attrs = _attrs("r_vector", note, attributes)
    if index is None and not attrs and not as_pandas and values.dtype.kind not in "mM":
        return values
    return with_attrs(pd.Series(values, index, dtype=values.dtype, copy=False), attrs)


def _time_series(node: Node, place: Place) -> pd.Series | pd.DataFrame:
    """zoo or xts: a vector or matrix, whose own class is in `oclass`, with an index."""
    own = ("class", "index", "frequency")
    inner = without(node.attributes, *own, "oclass")
    if "oclass" in node.attributes:
        inner["class"] = node.attributes["oclass"]
    series: pd.Series | pd.DataFrame = _vector(altered(node, inner), place, as_pandas=True)
    index = read_index(node.attributes, place)
    names = [] if isinstance(series.index, pd.RangeIndex) else series.index.tolist()
    stored = listed([node.attributes["index"], strings(None if pd.isna(n) else n for n in names)])
    series.index = index
    attributes = {key: node.attributes[key] for key in own if key in node.attributes}
    note = {"attributes": to_notes(without(attributes, "index")), "index": keep(stored, index)}
    return with_attrs(series, series.attrs | {"r_series": note})


def _row_names(node: Node) -> pd.Index:
    if node.type in ("integer", "double") and length(node) in (0, 2):
        first, count = [*floats(node), np.nan, 0][:2]
        if np.isnan(first):  # R's short form of 1:n
            return pd.RangeIndex(1, abs(int(count)) + 1)
    if node.type == "NULL":
        raise ValueError("its row names are NULL")
    return read_names(node)


def _frame(
    node: Node, place: Place, index: pd.Index | None = None, nesting: int = 0
) -> pd.DataFrame:
    """A frame that is a column gets the outer one's `index`, and lies within `nesting` others."""
    if nesting > MAX_FRAME_NESTING:
        raise RecursionError
    index = _row_names(node.attributes["row.names"]) if index is None else index
    labels = _names(node) or [f"V{i + 1}" for i in range(length(node))]
    attributes = without(node.attributes, "row.names", "names")
    if inherited(attributes) == ["data.frame"]:
        del attributes["class"]
    names = []
    columns = []
    unread_cells = 0
    notes: dict[str, Note] = {}
    for label, key, column in zip(labels, column_keys(labels), node.items, strict=True):
        try:
            parts, note = _column(column, label, index, place.part(label), nesting)
        except _MALFORMED as error:
            unread_cells += len(index)  # which the file need not hold, so they are limited
            whole = _unreadable(column, place.part(label), error, unread_cells <= MAX_ITEMS)
            parts = [(label, np.full(len(index), whole))]
            note = {"unread": digest(index)}
        for part, values in parts:
            names.append(part)
            columns.append(values)
        if note:
            notes[key] = note if key == label else note | {"label": label}
    frame = frame_of(columns, read_names(strings(names)), len(index), index)
    rows = row_order.fingerprint(frame, attributes)
    attrs = {"r_frame": to_notes(attributes), "r_columns": notes, "r_rows": rows}
    return with_attrs(frame, {key: value for key, value in attrs.items() if value})


def _column(
    node: Node, label: str, index: pd.Index, place: Place, nesting: int
) -> tuple[list[tuple[str, Values]], Note]:
    """The pandas columns for one of R's. A matrix or a frame is spread out as R prints it."""
    classes = inherited(node.attributes)
    if is_encoded(classes):
        raise ValueError(f"only its own R package can read the class {classes[-1]!r}")
    if "data.frame" in classes or "vctrs_rcrd" in classes:
        if "vctrs_rcrd" in classes:
            place.warn(f"has the R class {classes[0]!r}, and arrives as a column for each field")
        inner = _frame(node, place, index, nesting + 1)
        parts = [(f"{label}.{part}", values.array) for part, values in inner.items()]
        return parts, {"parts": [part for part, _ in parts], "frame": inner.attrs}
    values, note, attributes = _flat(node, place)
    shape = read_shape(attributes["dim"], len(values)) if "dim" in attributes else [len(values)]
    if shape[0] != len(index):
        raise ValueError(f"it has {shape[0]} rows, not {len(index)}")
    if len(shape) == 1:
        if "names" in attributes:
            note["rows"] = row_order.order(values, index)
        return [(label, values)], _attrs("column", note, attributes).get("column", {})
    columns = columns_of(values, shape)
    given = words(attributes["dimnames"].items[1]) if "dimnames" in attributes else []
    suffixes = given if len(given) == len(columns) else range(1, len(columns) + 1)
    names = [label] if len(columns) == 1 else [f"{label}.{suffix}" for suffix in suffixes]
    note |= {"parts": names, "attributes": to_notes(attributes)}
    return list(zip(names, columns, strict=True)), note
