"""Vectors that R stores lazily, such as 1:n and as.character(x), written out in full."""

from collections.abc import Callable

import numpy as np

from rnnport.r.files.nodes import DTYPES, MAX_LENGTH, NA_INTEGER, Node, Word, length, strings
from rnnport.r.text import number_text


def expand(form: str, state: Node, admit: Callable[[int], int]) -> Node:
    if form in ("compact_intseq", "compact_realseq"):
        n, start, step = map(int, state.values)
        if n > MAX_LENGTH:
            return _fault(f"it has a length of {n:,}; the limit is {MAX_LENGTH:,}")
        kind = "integer" if form == "compact_intseq" else "double"
        values = np.arange(admit(n), dtype=DTYPES[kind])
        values *= step
        values += start
        return Node(kind, {}, values)
    if form == "deferred_string":
        numbers, scipen = state.items
        if numbers.type == "fault":
            return numbers
        admit(length(numbers))
        return strings(_as_character(numbers, int(scipen.values[0])))
    if form.startswith("wrap_"):
        return state.items[0]
    return _fault(f"it is stored in the form {form!r}, which only its own R package can read")


def _fault(reason: str) -> Node:
    return Node("fault", {}, words=[reason])


def _as_character(numbers: Node, scipen: int) -> list[Word]:
    if numbers.type == "integer":
        return [None if x == NA_INTEGER else str(x) for x in numbers.values.tolist()]
    if numbers.type != "double":
        raise TypeError
    bits, codes = np.unique(numbers.values.view(np.uint64), return_inverse=True)
    texts = [
        None if x != x and low == 1954 else number_text(x, scipen=scipen)
        for x, low in zip(bits.view(float).tolist(), (bits & 0xFFFFFFFF).tolist(), strict=True)
    ]
    return np.array(texts, object)[codes].tolist()
