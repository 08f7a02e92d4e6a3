"""The operations that the passes need beyond NumPy's own ufuncs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net import Do
from rnnport.net.threads import has_small_kernels

# With AVX-512, OpenBLAS multiplies up to this size without first repacking: a third faster.
SMALL_PRODUCT = 10**6
TILE_COLUMNS = 64


def gated(x: Any, by: Any) -> Any:
    return x * (by > 0)


def gate(x: Array, by: Array) -> None:
    """Zero x wherever `by` is not positive."""
    x[...] = gated(x, by)


def larger(a: Array, b: Array, out: Array) -> None:
    np.maximum(a, b, out=out)  # this one ufunc takes `out` only by name


def row_max(z: Array, out: Array) -> None:
    np.maximum.reduce(z, 1, out=out, keepdims=True)


def product(do: Do, a: Array, b: Array, out: Array, pieces: int = 1) -> None:
    """out = a @ b, as a stack of tiles that suit BLAS and that `pieces` threads can share."""
    (m, k), n = a.shape, b.shape[1]
    if m * k * n <= SMALL_PRODUCT:
        do(np.matmul, a, b, out)
        return
    rows, columns = -(-m // pieces), n
    most = SMALL_PRODUCT // (k * min(n, TILE_COLUMNS))
    # Measured: tiles lose where b is transposed, or where a is and its columns are long.
    suits = b.strides[1] == b.itemsize and (a.strides[1] == a.itemsize or k <= 128 or n < 16)
    if suits and most >= 8 and has_small_kernels():
        rows, columns = min(rows, 1 << most.bit_length() - 1), min(n, TILE_COLUMNS)
    for down, r in _cuts(m, rows):
        for across, c in _cuts(n, columns):
            tiles = out[down, across]
            do(
                np.matmul,
                a[down].reshape(-1, 1, r, k),
                b[:, across].reshape(1, k, -1, c).swapaxes(1, 2),
                tiles.reshape(len(tiles) // r, r, -1, c).swapaxes(1, 2),
            )


def _cuts(length: int, size: int) -> Iterator[tuple[slice, int]]:
    """The span that whole tiles cover, and then what is left."""
    whole = length - length % size
    yield slice(whole), size
    if whole < length:
        yield slice(whole, length), length - whole
