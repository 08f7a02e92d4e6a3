"""R's serialisation format, as the manual "R Internals" describes it, read into nodes.

Each record starts with an integer that holds its type and flags. Nothing here runs R code.
"""

import gc
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import numpy as np

from rnnport.r.compression import DAMAGE, decompressed
from rnnport.r.files import altrep
from rnnport.r.files.nodes import (
    ASCII_MARK,
    BYTES_MARK,
    CELLS,
    CODES,
    DTYPES,
    HAS_ATTRIBUTES,
    HAS_TAG,
    LATIN1_MARK,
    MAX_DEPTH,
    MAX_LENGTH,
    NAMED_ENVIRONMENTS,
    NO_VALUES,
    NULL,
    UTF8_MARK,
    Attributes,
    Node,
    Steps,
    Word,
    altered,
    pairs,
    strings,
    symbol,
    unwind,
)
from rnnport.r.files.source import Binary, Text

type PathOrFile = str | os.PathLike[str] | IO[bytes]

MAX_VALUES = 1_000_000_000  # in one file
MAX_ITEMS = 10_000_000  # of all its lists, since each becomes several Python objects
BULK_FROM = 32  # strings

_TYPES = {code: kind for kind, code in CODES.items()}
_BARE = {kind: Node(kind, {}) for kind in (*NAMED_ENVIRONMENTS, "unbound")}
_BARE |= {"NULL": NULL, "missing": symbol("")}
# Byte code writes its calls in records of its own, so that it can share them.
_SHARED_CALL, _FIRST_OF_SHARED = 243, 244
_COMPILED_CELLS = {2: "pairlist", 6: "language", 239: "pairlist", 240: "language"}


class Refusal(ValueError):
    """A fault in the file that can be named."""


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python would search the growing tree for garbage again and again, for half of the time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def file_name(file: PathOrFile) -> str:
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
        with collector_paused():
            node = unwind((parser := _Parser(source, encoding)).item())
        parser.readers.clear()  # its methods refer to it, which would keep the tree in memory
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
    if is_workspace := bool(re.fullmatch(rb"RD[XAB][23]\r?\n", line)):
        line = stream.readline(3)
    if not re.fullmatch(rb"[XAB]\r?\n", line):
        old = line[:4] in (b"RDX1", b"RDA1", b"RDB1")
        raise Refusal("is from R before 1.4" if old else "is not an R data file")
    if line.startswith(b"A"):
        return Text(stream), is_workspace
    return Binary(stream, ">" if line.startswith(b"X") else "<"), is_workspace


class _Attributes(NamedTuple):
    data: bytes
    attributes: Attributes
    values: int  # what they count towards the limits
    items: int


class _Parser:
    def __init__(self, source: Binary | Text, encoding: str | None) -> None:
        self.source, self.integer = source, source.integer
        self.binary = source if isinstance(source, Binary) else None
        self.values = self.items = 0
        self.last_attributes: dict[tuple[int, int], _Attributes] = {}  # by flags and length
        self.references: list[Node] = []  # symbols and environments, which are written once
        self.undecoded: str | None = None
        version, _, _ = self.integer(), self.integer(), self.integer()
        if version not in (2, 3):
            raise ValueError(f"its format has the version {version}, and R's are 2 and 3")
        native = source.text(self.length()).decode() if version == 3 else "UTF-8"
        # In the C locale R passes the bytes of UTF-8 text through.
        self.encoding = encoding or ("UTF-8" if native in ("ANSI_X3.4-1968", "ASCII") else native)
        readers: dict[str, Callable[[str, int], Node | Steps[Node]]] = {
            **dict.fromkeys(DTYPES, self.numbers),
            **dict.fromkeys(_BARE, lambda kind, _: _BARE[kind]),
            **dict.fromkeys(CELLS, self.cells),
            **dict.fromkeys(("list", "expression"), self.generic),
            **dict.fromkeys(("closure", "promise"), self.closure),
            **dict.fromkeys(("namespace", "package", "persistent"), self.named_environment),
            **dict.fromkeys(("environment", "externalptr", "weakref"), self.shared),
            **dict.fromkeys(("builtin", "special"), self.primitive),
            "character": self.character,
            "char": lambda _, flags: strings([self.string(flags)]),
            "S4": lambda kind, flags: self.finished(Node(kind, {}), flags),
            "symbol": self.symbol,
            "reference": self.reference,
            "altrep": self.altrep,
            "bytecode": self.bytecode,
        }
        self.readers = {CODES[kind]: (reader, kind) for kind, reader in readers.items()}

    def item(self, flags: int | None = None) -> Node | Steps[Node]:
        if flags is None:
            flags = self.integer()
        try:
            reader, kind = self.readers[flags & 0xFF]
        except KeyError:
            raise ValueError(f"it has a record of the unknown type {flags & 0xFF}") from None
        return reader(kind, flags)

    def admit(self, length: int) -> int:
        self.values += length
        if length < 0:
            raise ValueError(f"it declares a length of {length}")
        if length > MAX_LENGTH:
            raise Refusal(f"declares a length of {length:,}; the limit is {MAX_LENGTH:,}")
        if self.values > MAX_VALUES:
            raise Refusal(f"declares more values than the limit of {MAX_VALUES:,}")
        return length

    def admit_items(self, count: int) -> int:
        self.items += count
        if self.items > MAX_ITEMS:
            raise Refusal(f"declares more list items than the limit of {MAX_ITEMS:,}")
        return count

    def length(self) -> int:
        length = self.integer()
        if length == 1:
            return 1  # the limit on items covers these
        if length == -1:
            length = self.integer() << 32 | self.integer() & 0xFFFFFFFF
        return self.admit(length)

    def finished(self, node: Node, flags: int, size: int = 0) -> Node | Steps[Node]:
        """The node with its attributes, which in a list of like things are the last one's."""
        if not flags & HAS_ATTRIBUTES:
            return node
        last = self.last_attributes.get((flags, size))
        if last and self.binary and self.binary.skip(last.data):
            self.admit(last.values)
            self.admit_items(last.items)
            node.attributes = last.attributes
            return node
        return self.attributed(node, (flags, size))

    def attributed(self, node: Node, kind: tuple[int, int]) -> Steps[Node]:
        start = self.binary.position() if self.binary else 0
        values, items, references = self.values, self.items, len(self.references)
        node.attributes = dict(pairs((yield self.item())))
        if (
            self.binary
            and references == len(self.references)
            and (data := self.binary.since(start))
        ):
            counts = self.values - values, self.items - items
            self.last_attributes[kind] = _Attributes(data, node.attributes, *counts)
        return node

    def numbers(self, kind: str, flags: int) -> Node | Steps[Node]:
        node = Node(kind, {}, self.source.array(kind, n := self.length()))
        return self.finished(node, flags, n) if flags & HAS_ATTRIBUTES else node

    def string(self, flags: int) -> Word:
        if flags & 0xFF != CODES["char"]:
            raise ValueError("a character vector holds something other than strings")
        if (size := self.integer()) == -1:
            return None
        data = self.source.text(size if 0 <= size < 100 else self.admit(size))
        return data.decode() if data.isascii() else self.decode(data, flags)

    def decode(self, data: bytes, flags: int) -> Word:
        if flags & BYTES_MARK:
            return data
        # R reads what is marked Latin-1 as Windows-1252.
        is_utf8 = flags & (UTF8_MARK | ASCII_MARK)
        marked = "cp1252" if flags & LATIN1_MARK else "UTF-8" if is_utf8 else None
        try:
            return data.decode(marked or self.encoding)
        except UnicodeError, LookupError:
            advice = "name its encoding with encoding= (--encoding), such as 'latin-1'"
            self.undecoded = (
                f"the string {data!r:.60} is not valid {marked or self.encoding}; "
                f"{'mend its Encoding() in R' if marked else advice}"
            )
            return data.decode("ascii", "backslashreplace")

    def strings(self, n: int) -> list[Word]:
        found: list[Word] = []
        while left := n - len(found):
            many = self.binary and left >= BULK_FROM and self.binary.many_strings(left, self.decode)
            found += many or [self.string(self.integer()) for _ in range(min(left, 1000))]
        return found

    def character(self, kind: str, flags: int) -> Node | Steps[Node]:
        self.undecoded = None
        n = self.length()
        found = [self.string(self.integer())] if n == 1 else self.strings(n)
        node = Node(kind, {}, NO_VALUES, (), found)
        if self.undecoded:
            node = Node("undecoded", {}, words=[self.undecoded])
        return self.finished(node, flags, n) if flags & HAS_ATTRIBUTES else node

    def symbol(self, kind: str, flags: int) -> Node:
        name = self.string(self.integer()) or ""
        self.references.append(symbol(name if isinstance(name, str) else repr(name)))
        return self.references[-1]

    def reference(self, kind: str, flags: int) -> Node:
        place = flags >> 8 or self.integer()
        if not 0 < place <= len(self.references):
            raise ValueError("it refers to an object that it does not hold")
        return self.references[place - 1]

    def generic(self, kind: str, flags: int) -> Steps[Node]:
        items = []
        for _ in range(self.admit_items(self.length())):
            item = self.item()
            items.append(item if type(item) is Node else (yield item))
        node = Node(kind, {}, NO_VALUES, items)
        return (yield self.finished(node, flags, len(items))) if flags & HAS_ATTRIBUTES else node

    def cells(self, kind: str, flags: int) -> Steps[Node]:
        """A linked list, read by a loop: it is long, not deep."""
        attributes, names, items, levels = [], [], [], []
        while _TYPES.get(flags & 0xFF) in CELLS:
            self.admit_items(1)
            levels.append(flags >> 12)  # in an environment: locked and active bindings
            attributes.append((yield self.item()) if flags & HAS_ATTRIBUTES else NULL)
            names.append(_name((yield self.item())) if flags & HAS_TAG else "")
            items.append((yield self.item()))
            flags = self.integer()
        if (end := (yield self.item(flags))) is not NULL:  # a pair, which ALTREP uses
            names.append("")
            items.append(end)
        node = Node(kind, dict(pairs(attributes[0])), items=items, words=names)
        if any(levels):
            node.values = np.array(levels)
        return node

    def closure(self, kind: str, flags: int) -> Steps[Node]:
        """An environment, then a function's arguments and body, or a promise's value and code."""
        attributes = dict(pairs((yield self.item()))) if flags & HAS_ATTRIBUTES else {}
        environment = (yield self.item()) if flags & HAS_TAG else NULL
        self.admit_items(3)
        return Node(kind, attributes, items=[environment, (yield self.item()), (yield self.item())])

    def named_environment(self, kind: str, flags: int) -> Node:
        self.integer()
        self.references.append(Node(kind, {}, words=self.strings(self.length())))
        return self.references[-1]

    def shared(self, kind: str, flags: int) -> Steps[Node]:
        """An object that its own parts may refer to."""
        self.references.append(node := Node(kind, {}))
        if kind == "environment":
            node.values = np.array([self.integer() != 0])  # whether it is locked
            flags = HAS_ATTRIBUTES
        items = []
        # An environment's parent, frame and hash table, or what a pointer protects, and its tag.
        for _ in range(self.admit_items({"environment": 3, "externalptr": 2}.get(kind, 0))):
            items.append((yield self.item()))
        node.items = items
        return (yield self.finished(node, flags))

    def primitive(self, kind: str, flags: int) -> Node | Steps[Node]:
        name = self.source.text(self.length()).decode()
        return self.finished(Node(kind, {}, words=[name]), flags)

    def altrep(self, kind: str, flags: int) -> Steps[Node]:
        self.admit_items(3)
        info, state, attributes = (yield self.item()), (yield self.item()), (yield self.item())
        try:
            node = altrep.expand(_name(info.items[0]), state, self.admit)
        except LookupError, TypeError:
            raise ValueError("a vector in a special form is malformed") from None
        return altered(node, dict(pairs(attributes)))

    def bytecode(self, kind: str, flags: int) -> Steps[Node]:
        """Byte code stands for the code that it was compiled from, and only that is kept."""
        self.integer()  # how many calls are shared
        code = yield self.compiled({})
        if flags & HAS_ATTRIBUTES:
            yield self.item()
        # Shared calls could make a tree far larger than the file, so it is counted in full.
        unseen = [code]
        while unseen:
            if (node := unseen.pop()).type in (*CELLS, "list", "expression", "closure", "promise"):
                unseen += node.items
            unseen += node.attributes.values() if node.type != "environment" else ()
            self.admit_items(1)
        return code

    def compiled(self, shared: dict[int, Node]) -> Steps[Node]:
        yield self.item()  # the instructions
        constants = []
        for _ in range(self.admit_items(self.length())):
            code = self.integer()
            is_compiled = code == CODES["bytecode"]
            step = self.compiled(shared) if is_compiled else self.constant(code, shared)
            constants.append((yield step))
        return constants[0] if constants else NULL

    def constant(self, code: int, shared: dict[int, Node]) -> Steps[Node]:
        names: list[Word] = []
        items: list[Node] = []
        starts = []  # of the whole list, and of each tail of it that is shared
        while code in _COMPILED_CELLS or code == _FIRST_OF_SHARED:
            self.admit_items(1)
            key = None
            if code == _FIRST_OF_SHARED:
                key, code = self.integer(), self.integer()
            attributes = dict(pairs((yield self.item()))) if code in (239, 240) else {}
            if key is not None or not items:
                starts.append((key, len(items), _COMPILED_CELLS.get(code, "language"), attributes))
            names.append(_name((yield self.item())))
            items.append((yield self.constant(self.integer(), shared)))
            code = self.integer()
        end = shared.get(self.integer()) if code == _SHARED_CALL else (yield self.item())
        if end is None:
            raise ValueError("its byte code refers to a call that it does not hold")
        for name, item in pairs(end) if items else ():
            names.append(name)
            items.append(item)
        for key, start, kind, attributes in reversed(starts):
            self.admit_items(len(items) - start)
            end = Node(kind, attributes, items=items[start:], words=names[start:])
            if key is not None:
                shared[key] = end
        return end


def _name(tag: Node) -> str:
    return str(tag.words[0]) if tag.type == "symbol" else ""
