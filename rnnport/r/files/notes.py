"""What has no place in pandas, kept in `attrs` so that write_rds can restore it.

Notes are plain JSON, because pandas copies and compares `attrs` and writes them to Parquet.
"""

import base64
import io
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict, cast

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files.nodes import (
    NA_INTEGER,
    NULL,
    Attributes,
    Node,
    length,
    listed,
    strings,
    vector,
)
from rnnport.r.files.parser import parse_stream
from rnnport.r.files.unparser import unparse

type Notes = dict[str, object]  # JSON, by the name of an attribute or a key of `attrs`


class Kept(TypedDict):
    """An R object, which holds only for as long as the Python values have this digest."""

    serialized: str
    digest: int


class Note(TypedDict, total=False):
    """What one vector, array, list or column was in R."""

    type: str
    attributes: Notes  # those that the Python type does not imply
    cells: Kept  # the rows and values of cells that pandas holds otherwise than R
    period: Kept  # the fields of lubridate's periods
    whole: Kept  # the object itself, for a class that is not one number a value
    slots: Kept  # empty: an S4 vector's slots may hold something for each value
    index: Kept  # a zoo or xts series' index and names
    codes: list[float] | list[str]  # those that occur in a labelled column
    rank: int  # of an array
    titles: list[str]  # the names of its dimnames
    levels: list[str | None]  # of a factor with three dimensions or more
    ordered: bool  # whether that factor is
    label: str  # a column's name, where several have the same
    parts: list[str]  # the pandas columns that a column was spread over
    frame: Notes  # the attrs of a column that is itself a frame
    rows: int  # the order of a column whose cells have names
    unread: int  # the digest of the frame's index, for a column that is a placeholder


# pandas copies a note item by item, so a larger or deeper one is kept as one serialised string.
MAX_PLAIN = 10_000
MAX_PLAIN_DEPTH = 10
_TYPES = {str: "character", bool: "logical", int: "integer", float: "double"}


class RList(list[object]):
    """A list that had attributes in R, such as a class."""

    attrs: dict[str, Note]


class RDict(dict[str, object]):
    """A named list that had attributes in R, such as a class."""

    attrs: dict[str, Note]


class S4(RDict):
    """An S4 object's slots."""


def with_attrs[Holder: pd.Series | pd.DataFrame | RList | RDict](
    value: Holder, attrs: Mapping[str, object]
) -> Holder:
    value.attrs = cast(dict[str, Note], attrs)
    return value


def to_notes(attributes: Mapping[str, Node], depth: int = 0) -> Notes:
    return {name: _note(node, depth) for name, node in attributes.items()}


def from_notes(notes: Notes) -> Attributes:
    return {name: _node(note) for name, note in notes.items()}


def column_keys(labels: Iterable[object]) -> list[str]:
    """The key of each column's note. Columns of one name are told apart by their order."""
    keys = list(map(str, labels))
    totals = Counter(keys)
    seen = Counter[str]()
    for position, name in enumerate(keys):
        if totals[name] > 1:
            seen[name] += 1
            keys[position] = f"{name} ({seen[name]} of {totals[name]})"
    return keys


def series_note(values: pd.Series) -> Note:
    """The note of a vector, or of a column that was taken from a data frame."""
    attrs = values.attrs
    return attrs.get("r_vector") or attrs.get("r_columns", {}).get(values.name, {})


def noted_attribute(values: pd.Series, name: str) -> Node:
    return _node(series_note(values).get("attributes", {}).get(name))


def noted_columns(frame: pd.DataFrame) -> Iterator[pd.Series]:
    """Each column with its own note alone. pandas would copy all the notes for every column."""
    notes = frame.attrs.get("r_columns", {})
    keys = column_keys(frame.columns)
    for key, (_, column) in zip(keys, pd.DataFrame(frame).items(), strict=True):
        column.attrs = {"r_vector": notes.get(key, {})}
        yield column


def keep(node: Node, values: object) -> Kept:
    return {"serialized": _serialized(node), "digest": digest(values)}


def kept(note: Kept | None, values: object) -> Node | None:
    return _node(note) if note and note["digest"] == digest(values) else None


def keep_cells(node: Node, rows: Array, values: object) -> Kept:
    """A note of the cells that `values` do not hold as R had them."""
    if node.type == "character":
        cells = strings(node.words[row] for row in rows)
    else:
        cells = vector(node.type, node.values[rows])
    return keep(listed([vector("integer", rows), cells]), values)


def digest(values: object) -> int:
    if isinstance(getattr(values, "dtype", None), pd.IntervalDtype):  # pandas would hash its text
        spans = pd.IntervalIndex(values)
        values = spans.left.append(spans.right)
    hashes = pd.util.hash_pandas_object(pd.Series(values), index=False, categorize=False)
    return zlib.crc32(hashes.to_numpy().tobytes())


def _serialized(node: Node) -> str:
    buffer = io.BytesIO()
    unparse(node, buffer.write, environments=False)
    return base64.b64encode(buffer.getvalue()).decode()


def _plain(node: Node) -> list[object] | None:
    """The values as JSON, if it can hold them."""
    kind = node.type
    values = node.values
    if kind not in _TYPES.values() or not 0 < length(node) <= MAX_PLAIN:
        return None
    if kind == "character":
        return list(node.words) if all(isinstance(word, str) for word in node.words) else None
    is_ordinary = np.isfinite(values) if kind == "double" else values != NA_INTEGER
    if not is_ordinary.all():
        return None
    return (values != 0 if kind == "logical" else values).tolist()


def _note(node: Node, depth: int) -> object:
    if node.type == "NULL":
        return None
    if depth < MAX_PLAIN_DEPTH:
        if node.type == "list" and length(node) <= MAX_PLAIN:
            items = [_note(item, depth + 1) for item in node.items]
            return {"items": items, "attributes": to_notes(node.attributes, depth + 1)}
        values = _plain(node)
        if values is not None:
            attributes = to_notes(node.attributes, depth + 1)
            return {"values": values, "attributes": attributes} if attributes else values
    return {"serialized": _serialized(node)}


def _node(note: object) -> Node:
    match note:
        case {"serialized": str(text)}:
            return parse_stream(io.BytesIO(base64.b64decode(text)), "an attribute")[0]
        case {"items": list(items), "attributes": dict(attributes)}:
            return listed(map(_node, items), from_notes(attributes))
        case {"values": values, "attributes": dict(attributes)}:
            node = _node(values)
            node.attributes = from_notes(attributes)
            return node
        case list(values):
            kind = _TYPES[type(values[0])]
            return strings(values) if kind == "character" else vector(kind, values)
    return NULL
