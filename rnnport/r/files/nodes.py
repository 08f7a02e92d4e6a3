"""Helpers for rdata's tree of R objects.

Unlike rdata's own, a character vector here holds an object array of str and None, and integer
and logical vectors hold R's raw 32-bit values.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from rdata.parser import RObject, RObjectInfo
from rdata.parser import RObjectType as Type

NA_INTEGER = -(2**31)
NA_REAL = np.uint64(0x7FF00000000007A2).view(np.float64)
MAX_DEPTH = 100
ATOMIC = {
    Type.LGL: np.int32,
    Type.INT: np.int32,
    Type.REAL: np.float64,
    Type.CPLX: np.complex128,
    Type.STR: object,
    Type.RAW: np.uint8,
}

__all__ = ["RObject", "Type"]


def make(kind: Type, value: Any = None, attributes: Mapping[str, RObject] | None = None) -> RObject:
    if kind in ATOMIC:
        value = np.asarray(value, ATOMIC[kind])
    info = RObjectInfo(kind, "class" in (attributes or {}), bool(attributes), False, 0, 0)
    return RObject(info, value, pairlist(attributes.items()) if attributes else None)


NULL = make(Type.NILVALUE)


def strings(*words: str | None) -> RObject:
    return make(Type.STR, words)


def pairlist(items: Iterable[tuple[str, RObject]]) -> RObject:
    rest = NULL
    for name, value in reversed(list(items)):
        rest = make(Type.LIST, (value, rest))
        rest.info.tag, rest.tag = True, make(Type.SYM, make(Type.CHAR, name))
    return rest


def resolved(node: RObject) -> RObject:
    return node.referenced_object or node


def pairs(node: RObject | None) -> Iterator[tuple[str, RObject]]:
    """The names and values of a pairlist."""
    while node is not None and node.info.type is Type.LIST:
        tag = resolved(node.tag or NULL)
        yield tag.value.value if tag.info.type is Type.SYM else "", resolved(node.value[0])
        node = node.value[1]


def attributes_of(node: RObject) -> dict[str, RObject]:
    return dict(pairs(node.attributes))


def words(node: RObject | None) -> list[Any]:
    return [] if node is None or node.info.type is not Type.STR else node.value.tolist()
