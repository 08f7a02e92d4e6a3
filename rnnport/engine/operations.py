"""Compiled twins of `rnnport.net.operations`, on padded matrices.

With these, Numba compiles `rnnport.net.propagation` as it stands. An operation that has no twin
stops the compile with its name.
"""

# A constant is wrapped in np.intp, or Numba would compile the callee again just for it.
# mypy: disable-error-code="arg-type, call-overload"

import inspect
from collections.abc import Callable

import numpy as np
from numba import njit, types
from numba.extending import overload, register_jitable

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.formulas import MULTIPLY
from rnnport.engine.vectors import VECTOR_BYTES
from rnnport.net import operations, propagation
from rnnport.net.layout import Layer

CACHE_LINE = 64
LANES = 16  # the most that a vector has
# So many rows of a product's right side, one tile wide, fit in the fastest cache.
DEPTH = 128

_OPTIONS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
# For compiled callers only. The few functions that Python calls too are `register_jitable`.
compiled = njit(**_OPTIONS)
# A caller optimises all its callees again, so a shallow tree of calls compiles faster.
inlined = njit(inline="always")

for _, function in inspect.getmembers(propagation, inspect.isfunction):
    if function.__module__ == propagation.__name__:
        register_jitable(**_OPTIONS)(function)


def twin_of(original: Callable, first: type[types.Type] = types.Type) -> Callable:
    """Compiled code runs the decorated function for `original`, given such a first argument."""

    def register(twin: Callable) -> Callable:
        @overload(original, jit_options=_OPTIONS, strict=False)
        def choose(*kinds: types.Type) -> Callable | None:
            return twin if isinstance(kinds[0], first) else None

        return original

    return register


@register_jitable
def pitch(columns: int, itemsize: int) -> int:
    """A padded row's length: a whole number of vectors."""
    size = (columns * itemsize + VECTOR_BYTES - 1) // VECTOR_BYTES * VECTOR_BYTES
    if size > 256 and size % 256 == 0:  # rows a round number of bytes apart would evict each other
        size += CACHE_LINE
    return size // itemsize


@register_jitable
def padded(rows: int, columns: int, like: Array) -> Array:
    """An empty matrix that starts on a cache line, with its padding in view."""
    width = pitch(columns, like.itemsize)
    flat = np.empty(rows * width + CACHE_LINE, like.dtype)
    start = -np.intp(flat.ctypes.data) % CACHE_LINE // like.itemsize
    return flat[start : start + rows * width].reshape((rows, width))


@compiled
def empty(rows: int, columns: int, like: Array) -> Array:
    """The same, with its padding out of view."""
    return padded(rows, columns, like)[:, :columns]


@compiled
def multiply(out: Array, a: Array, b: Array, start: Array) -> None:
    """out = start + a @ b. `start` has as many rows as `out`, or one for all, or none."""
    # A narrow `b` is little to fetch, and it is better that the rows of `a` stream unbroken.
    depth = DEPTH if b.strides[0] > 2 * CACHE_LINE else 8 * DEPTH
    for k in range(0, max(1, len(b)), depth):
        kernels.dense_product(out, a[:, k : k + depth], b[k : k + depth], out if k else start)


@inlined
def copy(out: Array, start: Array) -> None:
    """As a product with no terms, which needs no kernel of its own."""
    multiply(out, out[:, :0], out[:0], start)


@twin_of(operations.transpose)
def transpose(a: Array) -> Array:
    out = empty(a.shape[1] + LANES, len(a), a)
    kernels.transpose(out, a)
    return out[: a.shape[1]]


@twin_of(operations.product)
def product(a: Array, b: Array) -> Array:
    out = empty(len(a), b.shape[1], a)
    # The passes give a transposed view as b, and the kernel needs its rows unbroken.
    multiply(out, a, transpose(b.T), out[:0])
    return out


@twin_of(operations.affine, first=types.Array)  # that of the first layer is in `first_layer`
def affine(x: Array, layer: Layer) -> Array:
    z = empty(len(x), layer.weights.shape[1], x)
    multiply(z, x, layer.weights, layer.bias)
    return z


@twin_of(operations.affine_gradient, first=types.Array)
def affine_gradient(x: Array, delta: Array, gradient: Layer, adding: bool) -> None:
    bias, weights = gradient
    kernels.column_sums(bias, delta, bias if adding else bias[:0])
    multiply(weights, x.T, delta, weights if adding else weights[:0])


@twin_of(operations.apply_unary)
def apply_unary(number: int, a: Array) -> Array:
    out = empty(len(a), a.shape[1], a)
    kernels.unary(out, number, a)
    return out


@twin_of(operations.apply_binary)
def apply_binary(number: int, a: Array, b: Array) -> Array:
    out = empty(len(a), a.shape[1], a)
    kernels.binary(out, number, a, b)
    return out


@twin_of(operations.times)
def times(a: Array, b: Array) -> Array:
    return apply_binary(np.intp(MULTIPLY), a, b)


@twin_of(operations.total)
def total(a: Array) -> float:
    sums = empty(np.intp(1), a.shape[1], a)
    kernels.column_sums(sums, a, sums[:0])
    result = 0.0
    for j in range(a.shape[1]):
        result += sums[0, j]
    return result


@twin_of(operations.log_normalised)
def log_normalised(z: Array) -> Array:
    out = empty(len(z), z.shape[1], z)
    kernels.log_normalise(out, z)
    return out
