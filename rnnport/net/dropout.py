"""Masks for inverted dropout."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.net.layout import Network
from rnnport.net.propagation import NARROW, Masks


def draw_masks(
    network: Network,
    keep: Sequence[float],
    n_rows: int,
    dtype: DTypeLike,
    seed: int | Sequence[int],
) -> Masks:
    """One mask for each hidden layer. The input and the output are never dropped."""
    if all(p == 1 for p in keep):
        return []
    rng = np.random.default_rng(seed)
    layers = zip(network.sizes[1:-1], keep, strict=True)
    return [None if p == 1 else _mask(n_rows, width, p, dtype, rng) for width, p in layers]


def _mask(n_rows: int, width: int, p: float, dtype: DTypeLike, rng: np.random.Generator) -> Array:
    # 16 bits settle a unit to within 1e-5 of p, and one draw from the generator serves four.
    size = n_rows * width
    draws = rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
    mask = (draws < round(p * 2**16)).astype(dtype)
    mask *= 1 / p
    return mask.reshape(width, n_rows).T if width < NARROW else mask.reshape(n_rows, width)
