"""Compiled twins of `rnnport.net.operations`, on padded matrices and on sparse inputs."""

# A constant is wrapped in np.intp, or Numba would compile the callee again just for it.
# mypy: disable-error-code="arg-type, call-overload"

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit, types, uintp
from numba.extending import overload, register_jitable

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.vectors import VECTOR_BYTES
from rnnport.net import operations
from rnnport.net.layout import Layer

CACHE_LINE = 64
LANES = 16  # the most that a vector has
# So many rows of a product's right side, one tile wide, fit in the fastest cache.
DEPTH = 128
# Past this width of the first layer, it pays to sort a block's sparse values by column.
WIDE_BYTES = 4 * VECTOR_BYTES

# For compiled callers only. The few functions that Python calls too are `register_jitable`.
compiled = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
# A caller optimises all its callees again, so a shallow tree of calls compiles faster.
inlined = njit(inline="always")


class Sparse(NamedTuple):
    """A CSR matrix."""

    bounds: Array
    indices: Array
    values: Array


class Input(NamedTuple):
    """The first layer's input: `dense` if that has rows, or else `sparse` plus `shift`."""

    dense: Array
    sparse: Sparse
    flipped: Sparse  # the transpose of `sparse`, if the layer is wide
    shift: Array  # a row, or none
    early: Array  # if it has rows, their sum is the layer's result, flat
    later: Array  # if it has columns, `delta` is left here and the weights' gradient is put off


@register_jitable
def pitch(columns: int, itemsize: int) -> int:
    """A padded row's length. Rows a round number of bytes apart would evict each other."""
    size = -(-columns * itemsize // VECTOR_BYTES) * VECTOR_BYTES
    return (size + CACHE_LINE * (size > 256 and size % 256 == 0)) // itemsize


@register_jitable
def padded(rows: int, columns: int, like: Array) -> Array:
    """An empty matrix that starts on a cache line, with its padding in view."""
    width = pitch(columns, like.itemsize)
    flat = np.empty(rows * width + CACHE_LINE, like.dtype)
    start = -np.intp(flat.ctypes.data) % CACHE_LINE // like.itemsize
    return flat[start : start + rows * width].reshape((rows, width))


@compiled
def empty(rows: int, columns: int, like: Array) -> Array:
    return padded(rows, columns, like)[:, :columns]


@compiled
def multiply(out: Array, a: Array, b: Array, start: Array) -> None:
    # A narrow `b` is little to fetch, and it is better that the rows of `a` stream unbroken.
    depth = DEPTH if b.strides[0] > 2 * CACHE_LINE else 8 * DEPTH
    for k in range(0, max(1, len(b)), depth):
        kernels.dense_product(out, a[:, k : k + depth], b[k : k + depth], out if k else start)


@inlined
def copy(out: Array, start: Array) -> None:
    multiply(out, out[:, :0], out[:0], start)


@compiled
def multiply_sparse(out: Array, a: Sparse, b: Array, start: Array) -> None:
    kernels.sparse_product(out, a.bounds, a.indices, a.values, b, start)


@compiled
def scatter(out: Array, a: Sparse, b: Array) -> None:
    kernels.scatter(out, a.bounds, a.indices, a.values, b)


@compiled
def transposed(a: Sparse, columns: int) -> Sparse:
    """By a counting sort. Unsigned positions spare Numba the test for counting from the end."""
    bounds, size = np.zeros(columns + 2, np.int64), a.bounds[-1] - a.bounds[0]
    for p in range(uintp(a.bounds[0]), uintp(a.bounds[-1])):
        bounds[uintp(a.indices[p] + 2)] += 1
    for j in range(columns):
        bounds[j + 2] += bounds[j + 1]
    indices, values = np.empty(size, np.int32), np.empty(size, a.values.dtype)
    for i in range(len(a.bounds) - 1):
        for p in range(uintp(a.bounds[i]), uintp(a.bounds[i + 1])):
            j = uintp(a.indices[p] + 1)
            place = bounds[j]
            indices[uintp(place)], values[uintp(place)], bounds[j] = i, a.values[p], place + 1
    return Sparse(bounds, indices, values)


@compiled
def compress(out: Sparse, a: Array) -> None:
    """Append the values that are not 0. `out` has room for eight more."""
    bounds, indices, values = out
    for i in range(len(a)):
        kernels.find_values(a[i:], bounds[i:], indices, kernels.SET_BITS)
        for p in range(uintp(bounds[i]), uintp(bounds[i + 1])):
            values[p] = a[i, uintp(indices[p])]


@compiled
def turned(a: Array) -> Array:
    out = empty(a.shape[1] + LANES, len(a), a)
    kernels.transpose(out, a)
    return out[: a.shape[1]]


@inlined
def product(a: Array, b: Array) -> Array:
    out = empty(len(a), b.shape[1], a)
    multiply(out, a, turned(b.T), out[:0])  # the passes give a transposed b, with broken rows
    return out


def dense_affine(x: Array, layer: Layer) -> Array:
    z = empty(len(x), layer.weights.shape[1], x)
    multiply(z, x, layer.weights, layer.bias)
    return z


@compiled
def input_forward(z: Array, x: Input, layer: Layer) -> None:
    if len(x.dense):
        multiply(z, x.dense, layer.weights, layer.bias)
        return
    start = layer.bias
    if len(x.shift):
        start = empty(len(x.shift), z.shape[1], z)
        multiply(start, x.shift, layer.weights, layer.bias)
    few = len(x.flipped.values) <= 2 * len(layer.weights) or z.strides[0] <= WIDE_BYTES
    if few and len(x.sparse.bounds) > len(z):  # a piece has only the transpose
        multiply_sparse(z, x.sparse, layer.weights, start)
    else:  # each row of weights serves several values, so fetch it once
        copy(z, start)
        scatter(z, x.flipped, layer.weights)


def input_affine(x: Input, layer: Layer) -> Array:
    units = layer.weights.shape[1]
    z = padded(max(len(x.dense), len(x.sparse.bounds) - 1, len(x.later)), units, x.dense)
    if len(x.early):
        kernels.column_sums(z.reshape((1, z.size)), x.early, x.early[:0])
    else:
        input_forward(z[:, :units], x, layer)
    return z[:, :units]


def dense_gradient(x: Array, delta: Array, gradient: Layer, adding: bool) -> None:
    bias, weights = gradient
    kernels.column_sums(bias, delta, bias if adding else bias[:0])
    multiply(weights, x.T, delta, weights if adding else weights[:0])


def input_gradient(x: Input, delta: Array, gradient: Layer, adding: bool) -> None:
    bias, weights = gradient
    kernels.column_sums(bias, delta, bias if adding else bias[:0])
    if x.later.shape[1]:
        copy(x.later, delta)
    else:
        input_product(weights, x, np.intp(0), delta, weights if adding else weights[:0])


@compiled
def input_product(out: Array, x: Input, first: int, delta: Array, start: Array) -> None:
    """out = start + x.T @ delta, for the columns of x from `first` on."""
    last, sums = first + len(out), empty(len(x.shift), delta.shape[1], delta)
    if len(x.dense):
        multiply(out, x.dense[:, first:last].T, delta, start)
        return
    if len(x.shift):
        kernels.column_sums(sums, delta, sums[:0])
    if len(x.shift) or not (len(x.flipped.values) or len(start)):  # to shift, or just to clear
        multiply(out, x.shift[:, first:last].T, sums, start)
        start = out
    if len(x.flipped.values):
        bounds, indices, values = x.flipped
        multiply_sparse(out, Sparse(bounds[first:], indices, values), delta, start)
    else:
        scatter(out, x.sparse, delta)


@overload(operations.affine, strict=False)
def affine(x: types.Type, layer: types.Type) -> Callable:
    return dense_affine if isinstance(x, types.Array) else input_affine


@overload(operations.affine_gradient, strict=False)
def affine_gradient(x: types.Type, *others: types.Type) -> Callable:
    return dense_gradient if isinstance(x, types.Array) else input_gradient


@compiled
def mapped(which: int, a: Array, b: Array) -> Array:
    out = empty(len(a), a.shape[1], a)
    kernels.elementwise(out, which, a, b)
    return out


@inlined
def each(function: int, a: Array, b: Array | None = None) -> Array:
    return mapped(function, a, a if b is None else b)


@inlined
def times(a: Array, b: Array) -> Array:
    return mapped(np.intp(0), a, b)


@compiled
def total(a: Array) -> float:
    sums, result = empty(np.intp(1), a.shape[1], a), 0.0
    kernels.column_sums(sums, a, sums[:0])
    for j in range(a.shape[1]):
        result += sums[0, j]
    return result


@compiled
def log_normalised(z: Array) -> Array:
    out = empty(len(z), z.shape[1], z)
    kernels.log_normalise(out, z)
    return out
