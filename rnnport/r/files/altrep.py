"""Vectors that R stores lazily, such as 1:n and as.character(x), written out in full."""

from collections.abc import Callable

import numpy as np

from rnnport.r.files.nodes import NA_INTEGER, RObject, Type, attributes_of, make, resolved
from rnnport.r.text import number_text


def expand(
    info: RObject, state: RObject, attributes: RObject, admit: Callable[[int], int]
) -> RObject:
    name = resolved(info.value[0]).value.value
    if name in ("compact_intseq", "compact_realseq"):
        n, start, step = state.value.tolist()
        kind = Type.INT if name == "compact_intseq" else Type.REAL
        values = np.arange(admit(int(n)), dtype=np.int32 if kind is Type.INT else float)
        values *= int(step)
        values += int(start)
        node = make(kind, values)
    elif name == "deferred_string":
        numbers, scipen = state.value[0], int(state.value[1].value[0])
        admit(len(numbers.value))
        node = make(Type.STR, _as_character(numbers, scipen))
    elif name.startswith("wrap_"):
        node = make(state.value[0].info.type, state.value[0].value)
    else:
        raise NotImplementedError(f"it holds a vector of the special class {name!r}")
    if attributes.info.type is Type.LIST:
        node.attributes, node.info.attributes = attributes, True
        node.info.object = "class" in attributes_of(node)
    return node


def _as_character(numbers: RObject, scipen: int) -> list[str | None]:
    if numbers.info.type is Type.INT:
        return [None if x == NA_INTEGER else str(x) for x in numbers.value.tolist()]
    bits, codes = np.unique(numbers.value.view(np.uint64), return_inverse=True)
    texts = [
        None if x != x and low == 1954 else number_text(x, scipen=scipen)
        for x, low in zip(bits.view(float).tolist(), (bits & 0xFFFFFFFF).tolist(), strict=True)
    ]
    return np.array(texts, object)[codes].tolist()
