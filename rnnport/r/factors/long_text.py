"""Two short cuts to the distinct values of a long column of text.

Each gives a code for every row and an example row for every code, or None if it cannot help. They
take about a fifth of the time of ``pd.factorize``, which needs over a second for ten million rows.
"""

import numpy as np
import pandas as pd

from rnnport.arrays import Array

LONG = 1000  # rows; below this the short cuts do not pay


def by_checksum(texts: Array) -> tuple[Array, Array] | None:
    """For NumPy's own text. A checksum of the letters spares making Python strings."""
    letters = np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1)
    factors = np.random.default_rng(0).integers(2**32, size=letters.shape[1], dtype=np.uint32)
    codes, examples = _grouped(np.einsum("ij,j->i", letters, factors | 1))
    no_collision = (letters[examples].take(codes, axis=0) == letters).all()
    return (codes, examples) if no_collision else None


def by_identity(objects: Array) -> tuple[Array, Array] | None:
    """For Python's strings. Equal ones are mostly one object, and addresses compare quickly."""
    if len(set(map(id, objects[:LONG]))) > 0.9 * LONG:
        return None
    return _grouped(np.frombuffer(objects.tobytes(), np.intp))


def _grouped(keys: Array) -> tuple[Array, Array]:
    """A code for each key, in order of appearance, and for each code a position that has it."""
    codes, found = pd.factorize(keys, size_hint=LONG)
    early = codes[: 100 * len(found)]
    seen = early if early.max() == len(found) - 1 else codes
    examples = np.empty(len(found), np.intp)
    examples[seen] = np.arange(len(seen))
    return codes, examples
