"""Inverted dropout of hidden units. The input and the output are never dropped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array


def mask(draws: Array, keep: Array) -> Array:
    """0 for a dropped unit, and 1 / keep for a kept one. 16 bits meet `keep` to within 2e-5."""
    return (draws < keep * 2**16) * (1 / keep)


@dataclass(frozen=True)
class Dropout:
    """The dropout of one pass over the data."""

    keep: tuple[float, ...]  # for each hidden layer
    seed: int
    first_row: int = 0

    def draws(self, rows: slice, units: int) -> Array:
        """16 random bits for each row and hidden unit, however the pass is cut into blocks."""
        words = math.ceil(units / 4)  # of 64 bits, for one row
        bits = np.random.PCG64(self.seed).advance((self.first_row + rows.start) * words)
        return bits.random_raw((rows.stop - rows.start, words)).view(np.uint16)

    def masks(self, rows: slice, hidden: Sequence[int], dtype: DTypeLike) -> list[Array]:
        """A (rows, units) mask for each hidden layer, whose sizes `hidden` holds."""
        draws = self.draws(rows, sum(hidden))
        layers = zip(hidden, accumulate(hidden), np.array(self.keep, dtype), strict=True)
        return [mask(draws[:, end - units : end], keep) for units, end, keep in layers]
