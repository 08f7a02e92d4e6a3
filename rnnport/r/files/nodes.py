"""R's objects as they are stored: the tree that lies between a file and Python's own types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array

NA_INTEGER = -(2**31)
NA_REAL = np.uint64(0x7FF00000000007A2).view(np.float64)

# Each type's number in a file. The names are those of R's typeof(), where it has one.
CODES = {
    "symbol": 1,
    "pairlist": 2,
    "closure": 3,
    "environment": 4,
    "promise": 5,
    "language": 6,
    "special": 7,
    "builtin": 8,
    "char": 9,
    "logical": 10,
    "integer": 13,
    "double": 14,
    "complex": 15,
    "character": 16,
    "...": 17,
    "list": 19,
    "expression": 20,
    "bytecode": 21,
    "externalptr": 22,
    "weakref": 23,
    "raw": 24,
    "S4": 25,
    "altrep": 238,
    "base": 241,
    "R_EmptyEnv": 242,
    "persistent": 247,
    "package": 248,
    "namespace": 249,
    "namespace:base": 250,
    "missing": 251,
    "unbound": 252,
    "R_GlobalEnv": 253,
    "NULL": 254,
    "reference": 255,
}
# The bits of a record's first integer, above its type. The marks are a string's encoding.
IS_OBJECT = 1 << 8
HAS_ATTRIBUTES = 1 << 9
HAS_TAG = 1 << 10
IS_S4 = 1 << 16
BYTES_MARK = 1 << 13
LATIN1_MARK = 1 << 14
UTF8_MARK = 1 << 15
ASCII_MARK = 1 << 18

DTYPES: dict[str, np.dtype] = {
    "logical": np.dtype(np.int32),
    "integer": np.dtype(np.int32),
    "double": np.dtype(np.float64),
    "complex": np.dtype(np.complex128),
    "raw": np.dtype(np.uint8),
}
ATOMIC = {*DTYPES, "character"}
CELLS = ("pairlist", "language", "...")
NAMED_ENVIRONMENTS = ("R_GlobalEnv", "R_EmptyEnv", "base", "namespace:base")
ENVIRONMENTS = ("environment", "namespace", "package", "persistent", *NAMED_ENVIRONMENTS)

type Word = str | bytes | None  # bytes where R's Encoding() is "bytes", and None for NA
type Attributes = dict[str, Node]
NO_VALUES = cast(Array, None)


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """One R object. Nodes share their parts, so none is changed once it is whole.

    A "fault" stands for an object that could not be read, and "undecoded" for text that could
    not. The one word of each is the reason.
    """

    type: str
    attributes: Attributes
    values: Array = NO_VALUES  # numbers, with R's own bits for NA
    items: Sequence[Node] = ()  # what a list, call, function or environment holds
    words: Sequence[Word] = ()  # strings, a symbol's name, or the names of a call's items


def vector(kind: str, values: ArrayLike, attributes: Attributes | None = None) -> Node:
    return Node(kind, attributes or {}, np.asarray(values, DTYPES[kind]))


def strings(words: Iterable[Word], attributes: Attributes | None = None) -> Node:
    return Node("character", attributes or {}, words=list(words))


def listed(items: Iterable[Node], attributes: Attributes | None = None) -> Node:
    return Node("list", attributes or {}, items=list(items))


def symbol(name: str) -> Node:
    return Node("symbol", {}, words=[name]) if name else Node("missing", {}, words=[""])


def altered(node: Node, attributes: Attributes) -> Node:
    return Node(node.type, attributes, node.values, node.items, node.words)


def without(attributes: Mapping[str, Node], *names: str) -> Attributes:
    return {name: node for name, node in attributes.items() if name not in names}


NULL = Node("NULL", {})
GLOBAL = Node("R_GlobalEnv", {})
NULL_SLOT = symbol("\x01NULL\x01")  # an attribute cannot be NULL, so an S4 slot holds this


def length(node: Node) -> int:
    return len(node.values) if node.type in DTYPES else len(node.items or node.words)


def is_na(doubles: Array) -> Array:
    """R's NA is the NaN whose lower half is 1954."""
    return np.isnan(doubles) & (doubles.view(np.uint64) & 0xFFFFFFFF == 1954)


def require_read(node: Node) -> None:
    if node.type in ("fault", "undecoded"):
        error = ValueError if node.type == "fault" else UnicodeError
        raise error(node.words[0])


def words(node: Node | None) -> list[str]:
    """The strings of a character vector, or none for anything else."""
    if node is None:
        return []
    require_read(node)
    return cast(list[str], node.words) if node.type == "character" else []


def first_word(node: Node | None) -> str:
    """The first string of a character vector, or "" if there is none."""
    found = words(node)
    return (found[0] or "") if found else ""


def pairs(node: Node) -> Iterator[tuple[str, Node]]:
    """The names and items of a pairlist or call. An item without a name has ""."""
    if node.type not in CELLS:
        return iter(())
    return zip(cast(list[str], node.words), node.items, strict=True)


def inherited(attributes: Mapping[str, Node]) -> list[str]:
    """The class, and the S3 classes that an S4 class extends."""
    return words(attributes.get("class")) + words(attributes.get(".S3Class"))


def symbol_name(node: Node) -> str:
    return str(node.words[0]) if node.type == "symbol" else ""
