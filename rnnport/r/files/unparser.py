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
    UTF8_MARK,
    Attributes,
    Node,
    Word,
    require_read,
)
from rnnport.r.files.recursion import deep_recursion

_R_3_5 = 0x030500
_HEADER = b"X\n" + struct.pack(">4i", 3, _R_3_5, _R_3_5, 5) + b"UTF-8"
_END = struct.pack(">i", CODES["NULL"])  # of a pairlist
_STORED = {kind: dtype.newbyteorder(">") for kind, dtype in DTYPES.items()}
_ATTRIBUTES_FIRST = ("closure", "promise")
_WRITTEN_ONCE = ("environment", "namespace", "package", "externalptr", "weakref")
_one_integer = struct.Struct(">i").pack
_two_integers = struct.Struct(">2i").pack


def unparse(node: Node, write: Callable[[bytes], object], environments: bool = True) -> None:
    """Without `environments`, the global one stands for each, which may hold any amount."""
    write(_HEADER)
    with deep_recursion():
        _NodeWriter(write, environments).item(node)


class _NodeWriter:
    def __init__(self, write: Callable[[bytes], object], environments: bool) -> None:
        self.write = write
        self.environments = environments
        self.references: dict[Word | Node, bytes] = {}  # the record that refers to each

    def item(self, node: Node) -> None:
        kind = node.type
        if kind == "symbol":
            return self.symbol(node.words[0])
        if kind in CELLS:
            return self.cells(node)
        if kind == "persistent" or (kind == "environment" and not self.environments):
            return self.item(GLOBAL)
        if kind in _WRITTEN_ONCE and self.refer(node):
            return None
        if kind == "fault":
            raise ValueError(f"cannot write a part that could not be read: {node.words[0]!s}")
        require_read(node)
        return self.record(node)

    def refer(self, key: Word | Node) -> bool:
        """Write a reference if the object was written before. Otherwise note it for later."""
        if key in self.references:
            self.write(self.references[key])
            return True
        self.references[key] = _one_integer((len(self.references) + 1) << 8 | CODES["reference"])
        return False

    def symbol(self, name: Word) -> None:
        if not self.refer(name):
            self.write(_one_integer(CODES["symbol"]) + _string(name))

    def record(self, node: Node) -> None:
        kind = node.type
        flags = _flags(node)
        if kind in DTYPES:
            self.write(_two_integers(flags, len(node.values)))
            self.write(node.values.astype(_STORED[kind]).tobytes())
        elif kind == "character":
            self.write(_two_integers(flags, len(node.words)))
            self.write(b"".join(map(_string, node.words)))
        elif kind in ("list", "expression"):
            self.write(_two_integers(flags, len(node.items)))
        elif kind == "environment":
            is_locked = int(node.values[0])
            self.write(_two_integers(CODES[kind], is_locked))
        elif kind in ("namespace", "package"):
            self.write(_one_integer(flags) + _two_integers(0, len(node.words)))
            self.write(b"".join(map(_string, node.words)))
        elif kind in ("builtin", "special"):
            name = str(node.words[0]).encode()
            self.write(_two_integers(flags, len(name)) + name)
        elif kind in _ATTRIBUTES_FIRST:
            self.write(_one_integer(flags | HAS_TAG))
            self.attributes(node.attributes)
        else:
            self.write(_one_integer(flags))

        for item in node.items:
            self.item(item)
        if kind == "environment" and not node.attributes:
            self.write(_END)
        elif kind not in _ATTRIBUTES_FIRST:
            self.attributes(node.attributes)

    def attributes(self, attributes: Attributes) -> None:
        for name, item in attributes.items():
            self.cell(CODES["pairlist"], {}, name, item)
        if attributes:
            self.write(_END)

    def cells(self, node: Node) -> None:
        """The first cell has the type and the attributes of the whole."""
        flags = _flags(node)
        attributes = node.attributes
        marks = () if node.values is None else node.values.tolist()
        for name, item, mark in zip_longest(node.words, node.items, marks):
            self.cell(flags | (mark or 0) << 12, attributes, name, item)
            flags = CODES["pairlist"]
            attributes = {}
        self.write(_END)

    def cell(self, flags: int, attributes: Attributes, name: Word, item: Node) -> None:
        self.write(_one_integer(flags | HAS_TAG if name else flags))
        if attributes:
            self.attributes(attributes)
        if name:
            self.symbol(name)
        self.item(item)


def _flags(node: Node) -> int:
    flags = CODES[node.type]
    if node.attributes:
        flags |= HAS_ATTRIBUTES
    if "class" in node.attributes:
        flags |= IS_OBJECT
        if "package" in node.attributes["class"].attributes:
            flags |= IS_S4
    return flags


def _string(text: Word) -> bytes:
    if text is None:
        return _two_integers(CODES["char"], -1)
    if isinstance(text, bytes):
        data = text
        mark = BYTES_MARK
    else:
        data = text.encode()
        mark = ASCII_MARK if text.isascii() else UTF8_MARK
    if 0 in data:
        raise ValueError(f"R's strings cannot hold a NUL character; got {text!r:.60}")
    return _two_integers(mark | CODES["char"], len(data)) + data
