"""Nodes written in R's serialisation format: version 3, binary, with text in UTF-8."""

import struct
from collections.abc import Callable
from itertools import zip_longest

from rnnport.r.files.nodes import (
    ASCII_MARK,
    BYTES_MARK,
    CELLS,
    CODES,
    DTYPES,
    GLOBAL,
    HAS_ATTRIBUTES,
    HAS_TAG,
    IS_OBJECT,
    IS_S4,
    NULL,
    UTF8_MARK,
    Attributes,
    Node,
    Word,
    length,
    require_read,
    symbol,
)

_R_3_5 = 0x030500
_HEADER = b"X\n" + struct.pack(">4i", 3, _R_3_5, _R_3_5, 5) + b"UTF-8"
_WRITTEN_ONCE = ("symbol", "environment", "namespace", "package", "externalptr", "weakref")
_one, _two = struct.Struct(">i").pack, struct.Struct(">2i").pack


def unparse(node: Node, write: Callable[[bytes], object], environments: bool = True) -> None:
    """Without `environments`, the global one stands for each, which may hold any amount."""
    places: dict[object, int] = {}
    pending: list[Node | bytes] = [node, _HEADER]
    while pending:
        part = pending.pop()
        if isinstance(part, bytes):
            write(part)
            continue
        if part.type == "persistent" or (part.type == "environment" and not environments):
            part = GLOBAL
        if part.type in _WRITTEN_ONCE:
            key = part.words[0] if part.type == "symbol" else part
            if key in places:
                write(_one(places[key] << 8 | CODES["reference"]))
                continue
            places[key] = len(places) + 1
        pending += reversed(_record(part))


def _record(node: Node) -> list[Node | bytes]:
    """An object's bytes, with the objects that it holds in their places."""
    if node.type == "fault":
        raise ValueError(f"cannot write a part that could not be read: {node.words[0]!s}")
    require_read(node)
    kind, flags = node.type, CODES[node.type]
    attributes = [_pairlist(node.attributes)] if node.attributes else []
    flags |= HAS_ATTRIBUTES * bool(attributes)
    if (classes := node.attributes.get("class")) is not None:
        flags |= IS_OBJECT | IS_S4 * ("package" in classes.attributes)
    if kind in DTYPES:
        data = node.values.astype(DTYPES[kind].newbyteorder(">")).tobytes()
        return [_two(flags, length(node)), data, *attributes]
    if kind in CELLS:
        return _cells(node, flags, attributes)
    match kind:
        case "character":
            return [_two(flags, length(node)), b"".join(map(_string, node.words)), *attributes]
        case "list" | "expression":
            return [_two(flags, length(node)), *node.items, *attributes]
        case "symbol":
            return [_one(flags) + _string(node.words[0])]
        case "closure" | "promise":
            return [_one(flags | HAS_TAG), *attributes, *node.items]
        case "environment":
            return [_two(CODES[kind], int(node.values[0])), *node.items, *(attributes or [NULL])]
        case "namespace" | "package":
            return [_one(flags), _two(0, length(node)), *map(_string, node.words)]
        case "builtin" | "special":
            name = str(node.words[0]).encode()
            return [_two(flags, len(name)), name, *attributes]
    return [_one(flags), *node.items, *attributes]


def _pairlist(attributes: Attributes) -> Node:
    return Node("pairlist", {}, items=list(attributes.values()), words=list(attributes))


def _cells(node: Node, flags: int, attributes: list[Node]) -> list[Node | bytes]:
    parts: list[Node | bytes] = []
    levels = () if node.values is None else node.values.tolist()
    for name, item, level in zip_longest(node.words, node.items, levels):
        tag = [symbol(str(name))] if name else []
        parts += [_one(flags | HAS_TAG * bool(name) | (level or 0) << 12), *attributes, *tag, item]
        flags, attributes = CODES["pairlist"], []
    return [*parts, _one(CODES["NULL"])]


def _string(text: Word) -> bytes:
    if text is None:
        return _two(CODES["char"], -1)
    if isinstance(text, bytes):
        data, mark = text, BYTES_MARK
    else:
        data, mark = text.encode(), ASCII_MARK if text.isascii() else UTF8_MARK
    if 0 in data:
        raise ValueError(f"R's strings cannot hold a NUL character; got {text!r:.60}")
    return _two(mark | CODES["char"], len(data)) + data
