"""Vectors that R stores lazily, such as 1:n and as.character(x), written out in full."""

import numpy as np

from rnnport.r.files.limits import MAX_LENGTH, SizeTally
from rnnport.r.files.nodes import DTYPES, NA_INTEGER, Node, Word, is_na, length, strings
from rnnport.r.text import number_text


def expand(form: str, state: Node, tally: SizeTally) -> Node:
    if form in ("compact_intseq", "compact_realseq"):
        n, start, step = map(int, state.values)
        if n > MAX_LENGTH:
            return _fault(f"it has a length of {n:,}; the limit is {MAX_LENGTH:,}")
        kind = "integer" if form == "compact_intseq" else "double"
        values = np.arange(tally.add_values(n), dtype=DTYPES[kind])
        values *= step
        values += start
        return Node(kind, {}, values)
    if form == "deferred_string":
        numbers, scipen = state.items
        if numbers.type == "fault":
            return numbers
        tally.add_values(length(numbers))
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
    distinct = bits.view(float)
    texts = np.array([number_text(x, scipen=scipen) for x in distinct.tolist()], object)
    texts[is_na(distinct)] = None
    return texts[codes].tolist()
