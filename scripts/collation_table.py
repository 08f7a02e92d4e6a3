"""Write rnnport/r/collation.npz from the ICU library that R sorts with.

python scripts/collation_table.py /usr/lib/x86_64-linux-gnu/libicui18n.so.78
"""

import ctypes
import re
import sys
from pathlib import Path

import numpy as np

LIBRARY = Path(sys.argv[1]).resolve()
ICU, VERSION = ctypes.CDLL(str(LIBRARY)), re.findall(r"\d+", LIBRARY.name)[1]
POINTER, STATUS = ctypes.c_void_p, ctypes.pointer(ctypes.c_int(0))
Weights = list[tuple[int, int, int]]


def call(name: str, *args: object, returns: type = ctypes.c_int) -> int:
    function = getattr(ICU, f"{name}_{VERSION}")
    function.restype = returns
    result = function(*args, STATUS)
    assert STATUS.contents.value <= 0, f"{name} failed"
    return result


ROOT = POINTER(call("ucol_open", b"", returns=POINTER))
READER = POINTER(call("ucol_openElements", ROOT, b"", 0, returns=POINTER))


def weights(text: str) -> Weights:
    """ICU hands out an element in one or two halves, and marks the second with 0xC0."""
    units = text.encode("utf-16-le", "surrogatepass")
    call("ucol_setText", READER, units, len(units) // 2)
    elements: Weights = []
    while (half := call("ucol_next", READER, returns=ctypes.c_uint32)) != 0xFFFFFFFF:
        letter, accent, case = half >> 16, half >> 8 & 0xFF, half & 0x3F
        if half & 0xC0 == 0xC0:
            first = elements.pop()
            elements.append((first[0] | letter, first[1] | accent, first[2] | case))
        else:
            elements.append((letter << 16, accent << 8, case << 8))
    return elements


def contractions() -> list[str]:
    found = POINTER(call("uset_openEmpty", returns=POINTER))
    call("ucol_getContractionsAndExpansions", ROOT, found, None, 1)
    texts, buffer, unused = [], ctypes.create_string_buffer(64), ctypes.pointer(ctypes.c_int())
    for i in range(call("uset_getItemCount", found)):
        length = call("uset_getItem", found, i, unused, unused, buffer, 32)
        texts.append(buffer.raw[: 2 * length].decode("utf-16-le"))
    return sorted(text for text in texts if text[0] != "\ufdd1")  # ICU's marks for itself


def main() -> None:
    # Unassigned and private characters have weights that start with 0xFE, in their own order.
    table = {c: w for c in map(chr, range(0x110000)) if (w := weights(c))[0][0] >> 24 != 0xFE}
    joined = contractions()
    rows = [*table.values(), *map(weights, joined), [(0xFE << 24, *table["a"][0][1:])]]
    levels = np.array([element for row in rows for element in row]).T
    ranks = np.array([np.unique(level, return_inverse=True)[1] for level in levels], np.int32)
    np.savez_compressed(
        Path(__file__).parents[1] / "rnnport/r/collation.npz",
        point_steps=np.diff([*map(ord, table)], prepend=0).astype(np.int32),
        contractions=np.array(joined),
        lengths=np.array([*map(len, rows)], np.uint8),
        weight_steps=np.diff(ranks, prepend=0).astype(np.int32),
    )


if __name__ == "__main__":
    main()
