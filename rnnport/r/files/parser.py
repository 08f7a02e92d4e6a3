"""R's serialisation format, as the manual "R Internals" describes it, read into nodes.

Each record starts with an integer that holds its type and flags. Nothing here runs R code.
"""

import os
import re
from collections.abc import Callable
from typing import IO, NamedTuple

import numpy as np

from rnnport.r.compression import DAMAGE, decompressed
from rnnport.r.files import altrep
from rnnport.r.files.bytecode import BytecodeReader
from rnnport.r.files.limits import Refusal, SizeTally
from rnnport.r.files.nodes import (
    ASCII_MARK,
    BYTES_MARK,
    CELLS,
    CODES,
    DTYPES,
    HAS_ATTRIBUTES,
    HAS_TAG,
    LATIN1_MARK,
    NAMED_ENVIRONMENTS,
    NO_VALUES,
    NULL,
    UTF8_MARK,
    Attributes,
    Node,
    Word,
    altered,
    pairs,
    strings,
    symbol,
    symbol_name,
)
from rnnport.r.files.recursion import MAX_DEPTH, collector_paused, deep_recursion
from rnnport.r.files.source import Binary, Text

type PathOrFile = str | os.PathLike[str] | IO[bytes]

BULK_FROM = 128  # strings; fewer are quicker to read one by one

_CELL_CODES = {CODES[kind] for kind in CELLS}
_CONSTANTS = {kind: Node(kind, {}) for kind in (*NAMED_ENVIRONMENTS, "unbound")}
_CONSTANTS |= {"NULL": NULL, "missing": symbol("")}
# An environment's parent, frame and hash table; what a pointer protects, and its tag.
_SHARED_PARTS = {"environment": 3, "externalptr": 2, "weakref": 0}


def file_name(file: PathOrFile | IO[str]) -> str:
    """What a message calls the file."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "the file"


def parse_file(file: PathOrFile, encoding: str | None = None) -> tuple[Node, bool]:
    """As `parse_stream`, for a path or a binary file. An open file is left open."""
    if isinstance(file, str | os.PathLike):
        with open(os.path.expanduser(file), "rb") as opened:
            return parse_stream(opened, file_name(file), encoding)
    if not hasattr(file, "read") or not isinstance(file.read(0), bytes):
        raise TypeError(
            "expected a path, or a file opened in binary mode such as open(path, 'rb') or "
            f"io.BytesIO(data); got {type(file).__name__}"
        )
    return parse_stream(file, file_name(file), encoding)


def parse_stream(file: IO[bytes], name: str, encoding: str | None = None) -> tuple[Node, bool]:
    """Return the tree, and whether it is a workspace made by save()."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None
    try:
        source, is_workspace = _opened(decompressed(file))
        with deep_recursion(), collector_paused():
            node = _NodeReader(source, encoding).item()
        if not source.ended():  # this also makes the decompressor check its checksum
            raise ValueError("it has bytes after its last object")
        return node, is_workspace
    except Refusal as error:
        cause = str(error)
    except EOFError:
        cause = "is truncated: it ends inside an object"
    except MemoryError:
        cause = "is too large for the memory available"
    except RecursionError:
        cause = f"is nested more than {MAX_DEPTH:,} deep, which is the limit"
    except (ValueError, OverflowError, *DAMAGE) as error:
        cause = f"is corrupt: {error}"
    raise ValueError(f"{name} {cause}")


def _opened(stream: IO[bytes]) -> tuple[Binary | Text, bool]:
    line = stream.readline(6)
    is_workspace = bool(re.fullmatch(rb"RD[XAB][23]\r?\n", line))
    if is_workspace:
        line = stream.readline(3)
    if not re.fullmatch(rb"[XAB]\r?\n", line):
        is_old = line[:4] in (b"RDX1", b"RDA1", b"RDB1")
        raise Refusal("is from R before 1.4" if is_old else "is not an R data file")
    if line.startswith(b"A"):
        return Text(stream), is_workspace
    return Binary(stream, ">" if line.startswith(b"X") else "<"), is_workspace


class _SeenAttributes(NamedTuple):
    data: bytes
    attributes: Attributes
    values: int  # what they count towards the limits
    items: int


class _NodeReader:
    """Reads the header when it is made. `item` then reads one object, with all that it holds."""

    def __init__(self, source: Binary | Text, encoding: str | None) -> None:
        self.source = source
        self.integer = source.integer
        self.binary = source if isinstance(source, Binary) else None
        self.tally = SizeTally()
        self.depth = 0
        self.references: list[Node] = []  # symbols and environments, which are written once
        self.seen: dict[tuple[int, int], _SeenAttributes] = {}  # by a vector's flags and length
        self.undecoded: str | None = None  # why a string of the present vector is unreadable
        native = self.header()
        self.encoding = encoding or native

    def header(self) -> str:
        """Returns the encoding of text that has no mark of one."""
        version = self.integer()
        self.integer()  # the R that wrote it
        self.integer()  # the oldest R that can read it
        if version not in (2, 3):
            raise ValueError(f"its format has the version {version}, and R's are 2 and 3")
        native = self.source.text(self.length()).decode() if version == 3 else "UTF-8"
        # In the C locale R passes the bytes of UTF-8 text through.
        return "UTF-8" if native in ("ANSI_X3.4-1968", "ASCII") else native

    def item(self, flags: int | None = None) -> Node:
        if flags is None:
            flags = self.integer()
        try:
            reader, kind = _READERS[flags & 0xFF]
        except KeyError:
            raise ValueError(f"it has a record of the unknown type {flags & 0xFF}") from None
        if self.depth > MAX_DEPTH:
            raise RecursionError
        self.depth += 1
        node = reader(self, kind, flags)
        self.depth -= 1
        return node

    def length(self) -> int:
        length = self.integer()
        if length == 1:
            return 1  # the limit on items covers these
        if length == -1:
            length = self.integer() << 32 | self.integer() & 0xFFFFFFFF
        return self.tally.add_values(length)

    def attributes(self, flags: int, length: int = 0) -> Attributes:
        """In a list of like things, each has the very bytes of the last one's attributes."""
        if not flags & HAS_ATTRIBUTES:
            return {}
        if self.binary is None:
            return dict(pairs(self.item()))
        tally = self.tally
        seen = self.seen.get((flags, length))
        if seen and self.binary.skip(seen.data):
            tally.add_values(seen.values)
            tally.add_items(seen.items)
            return seen.attributes
        start = self.binary.position()
        values, items = tally.values, tally.items
        n_references = len(self.references)
        attributes = dict(pairs(self.item()))
        data = self.binary.since(start)
        if data and n_references == len(self.references):
            counts = (tally.values - values, tally.items - items)
            self.seen[flags, length] = _SeenAttributes(data, attributes, *counts)
        return attributes

    def constant(self, kind: str, flags: int) -> Node:
        return _CONSTANTS[kind]

    def numbers(self, kind: str, flags: int) -> Node:
        length = self.length()
        values = self.source.array(kind, length)
        return Node(kind, self.attributes(flags, length), values)

    def string(self, flags: int) -> Word:
        if flags & 0xFF != CODES["char"]:
            raise ValueError("a character vector holds something other than strings")
        size = self.integer()
        if size == -1:
            return None
        if not 0 <= size < 100:  # the length of their vector covers short ones
            self.tally.add_values(size)
        data = self.source.text(size)
        return data.decode() if data.isascii() else self.decode(data, flags)

    def decode(self, data: bytes, flags: int) -> Word:
        if flags & BYTES_MARK:
            return data
        marked = None
        if flags & LATIN1_MARK:
            marked = "cp1252"  # as R reads it
        elif flags & (UTF8_MARK | ASCII_MARK):
            marked = "UTF-8"
        try:
            return data.decode(marked or self.encoding)
        except UnicodeError, LookupError:
            advice = "name its encoding with encoding= (--encoding), such as 'latin-1'"
            self.undecoded = (
                f"the string {data!r:.60} is not valid {marked or self.encoding}; "
                f"{'mend its Encoding() in R' if marked else advice}"
            )
            return data.decode("ascii", "backslashreplace")

    def strings(self, length: int) -> list[Word]:
        if length < BULK_FROM or self.binary is None:
            return [self.string(self.integer()) for _ in range(length)]
        found: list[Word] = []
        while len(found) < length:
            left = length - len(found)
            many = self.binary.many_strings(left, self.decode)
            found += many or [self.string(self.integer()) for _ in range(min(left, 1000))]
        return found

    def character(self, kind: str, flags: int) -> Node:
        self.undecoded = None
        length = self.length()
        words = self.strings(length)
        if self.undecoded:
            kind = "undecoded"
            words = [self.undecoded]
        return Node(kind, self.attributes(flags, length), NO_VALUES, (), words)

    def lone_string(self, kind: str, flags: int) -> Node:
        return strings([self.string(flags)])

    def s4(self, kind: str, flags: int) -> Node:
        return Node(kind, self.attributes(flags))

    def symbol(self, kind: str, flags: int) -> Node:
        name = self.string(self.integer()) or ""
        node = symbol(name if isinstance(name, str) else repr(name))
        self.references.append(node)
        return node

    def reference(self, kind: str, flags: int) -> Node:
        position = flags >> 8 or self.integer()
        if not 0 < position <= len(self.references):
            raise ValueError("it refers to an object that it does not hold")
        return self.references[position - 1]

    def generic(self, kind: str, flags: int) -> Node:
        length = self.tally.add_items(self.length())
        items = [self.item() for _ in range(length)]
        return Node(kind, self.attributes(flags, length), NO_VALUES, items)

    def cells(self, kind: str, flags: int) -> Node:
        """A linked list, read by a loop: it is long, not deep."""
        node = Node(kind, {})
        names = []
        items: list[Node] = []
        marks = []  # in an environment: locked and active bindings
        while flags & 0xFF in _CELL_CODES:
            self.tally.add_items(1)
            marks.append(flags >> 12)
            if flags & HAS_ATTRIBUTES:
                attributes = dict(pairs(self.item()))
                if not items:
                    node.attributes = attributes
            names.append(symbol_name(self.item()) if flags & HAS_TAG else "")
            items.append(self.item())
            flags = self.integer()
        if flags != CODES["NULL"]:  # a pair, which ALTREP uses
            names.append("")
            items.append(self.item(flags))
        node.words, node.items = names, items
        if any(marks):
            node.values = np.array(marks)
        return node

    def closure(self, kind: str, flags: int) -> Node:
        """An environment, then a function's arguments and body, or a promise's value and code."""
        attributes = self.attributes(flags)
        environment = self.item() if flags & HAS_TAG else NULL
        self.tally.add_items(3)
        return Node(kind, attributes, items=[environment, self.item(), self.item()])

    def named_environment(self, kind: str, flags: int) -> Node:
        self.integer()
        node = Node(kind, {}, words=self.strings(self.length()))
        self.references.append(node)
        return node

    def shared(self, kind: str, flags: int) -> Node:
        """An object that its own parts may refer to."""
        node = Node(kind, {})
        self.references.append(node)
        if kind == "environment":
            node.values = np.array([self.integer() != 0])  # whether it is locked
            flags = HAS_ATTRIBUTES  # they are written even if there are none
        node.items = [self.item() for _ in range(self.tally.add_items(_SHARED_PARTS[kind]))]
        node.attributes = self.attributes(flags)
        return node

    def primitive(self, kind: str, flags: int) -> Node:
        name = self.source.text(self.length()).decode()
        return Node(kind, self.attributes(flags), words=[name])

    def altrep(self, kind: str, flags: int) -> Node:
        self.tally.add_items(3)
        description = self.item()
        state = self.item()
        attributes = dict(pairs(self.item()))
        try:
            node = altrep.expand(symbol_name(description.items[0]), state, self.tally)
        except LookupError, TypeError:
            raise ValueError("a vector in a special form is malformed") from None
        return altered(node, attributes)

    def bytecode(self, kind: str, flags: int) -> Node:
        code = BytecodeReader(self.integer, self.item, self.tally).source_code()
        self.attributes(flags)
        return code


_TYPES_READ: dict[Callable[[_NodeReader, str, int], Node], tuple[str, ...]] = {
    _NodeReader.constant: tuple(_CONSTANTS),
    _NodeReader.numbers: tuple(DTYPES),
    _NodeReader.character: ("character",),
    _NodeReader.lone_string: ("char",),
    _NodeReader.s4: ("S4",),
    _NodeReader.symbol: ("symbol",),
    _NodeReader.reference: ("reference",),
    _NodeReader.generic: ("list", "expression"),
    _NodeReader.cells: CELLS,
    _NodeReader.closure: ("closure", "promise"),
    _NodeReader.named_environment: ("namespace", "package", "persistent"),
    _NodeReader.shared: tuple(_SHARED_PARTS),
    _NodeReader.primitive: ("builtin", "special"),
    _NodeReader.altrep: ("altrep",),
    _NodeReader.bytecode: ("bytecode",),
}
_READERS = {CODES[kind]: (read, kind) for read, kinds in _TYPES_READ.items() for kind in kinds}
