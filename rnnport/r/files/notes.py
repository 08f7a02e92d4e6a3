"""R attributes that have no place in pandas, kept in `attrs` so that write_rds can restore them.

They are plain JSON, because pandas copies and compares `attrs` and writes them to Parquet.
"""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from rnnport.r.files.nodes import NA_INTEGER, NULL, RObject, Type, attributes_of, make, resolved
from rnnport.r.files.parser import parse_stream
from rnnport.r.files.unparser import unparse

MAX_PLAIN = 10_000
_TYPES = {str: Type.STR, bool: Type.LGL, int: Type.INT, float: Type.REAL}


class RList(list[Any]):
    """A list that had attributes in R, such as a class."""

    attrs: dict[str, Any]


class RDict(dict[str, Any]):
    """A named list that had attributes in R, such as a class."""

    attrs: dict[str, Any]


def to_notes(attributes: Mapping[str, RObject]) -> dict[str, Any]:
    return {name: _note(node) for name, node in attributes.items()}


def from_notes(notes: Mapping[str, Any]) -> dict[str, RObject]:
    return {name: _node(note) for name, note in notes.items()}


def _plain(node: RObject) -> list[Any] | None:
    kind, values = node.info.type, node.value
    if kind not in _TYPES.values() or not 0 < len(values) <= MAX_PLAIN:
        return None
    if kind is Type.STR:
        whole = all(isinstance(value, str) for value in values)
    else:
        whole = bool((np.isfinite(values) if kind is Type.REAL else values != NA_INTEGER).all())
    return (values != 0 if kind is Type.LGL else values).tolist() if whole else None


def _note(node: RObject) -> Any:
    node = resolved(node)
    if node.info.type is Type.NILVALUE:
        return None
    if node.info.type is Type.VEC:
        items = [_note(item) for item in node.value]
        return {"items": items, "attributes": to_notes(attributes_of(node))}
    if (values := _plain(node)) is not None:
        attributes = to_notes(attributes_of(node))
        return {"values": values, "attributes": attributes} if attributes else values
    unparse(node, buffer := io.BytesIO())
    return {"serialized": base64.b64encode(buffer.getvalue()).decode()}


def _node(note: Any) -> RObject:
    match note:
        case None:
            return NULL
        case {"serialized": text}:
            return parse_stream(io.BytesIO(base64.b64decode(text)), "an attribute")[0]
        case {"items": items, "attributes": attributes}:
            return make(Type.VEC, [_node(item) for item in items], from_notes(attributes))
        case {"values": values, "attributes": attributes}:
            return make(_TYPES[type(values[0])], values, from_notes(attributes))
    return make(_TYPES[type(note[0])], note)
