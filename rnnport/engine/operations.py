"""Compiled twins of `rnnport.net.operations`, on padded matrices and on sparse inputs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types, uintp
from numba.extending import overload, register_jitable

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.vectors import VECTOR_BYTES
from rnnport.net import operations
from rnnport.net.layout import Layer

CACHE_LINE = 64
# So many rows of a product's right side, one tile wide, fit in the fastest cache.
DEPTH = 128

compiled = register_jitable(no_cfunc_wrapper=True, error_model="numpy")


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


def twin(operation: Callable) -> Callable[[Callable], Callable]:
    def register(function: Callable) -> Callable:
        overload(operation, strict=False)(lambda *kinds: function)
        return function

    return register


@compiled
def pitch(columns: int, itemsize: int) -> int:
    """A padded row's length. Long rows are an odd number of lines, lest they evict each other."""
    size = -(-columns * itemsize // VECTOR_BYTES) * VECTOR_BYTES
    return (size if size % (4 * CACHE_LINE) or size == 256 else size + CACHE_LINE) // itemsize


@compiled
def empty(rows: int, columns: int, like: Array) -> Array:
    """A padded matrix that starts on a cache line."""
    width = pitch(columns, like.itemsize)
    flat = np.empty(rows * width + CACHE_LINE, like.dtype)
    start = -np.intp(flat.ctypes.data) % CACHE_LINE // like.itemsize
    return flat[start : start + rows * width].reshape((rows, width))[:, :columns]


@compiled
def multiply(out: Array, a: Array, b: Array, start: Array) -> None:
    for k in range(0, max(1, len(b)), DEPTH):
        kernels.dense_product(out, a[:, k : k + DEPTH], b[k : k + DEPTH], out if k else start)


@compiled
def multiply_sparse(out: Array, a: Sparse, b: Array, start: Array) -> None:
    kernels.sparse_product(out, a.bounds, a.indices, a.values, b, start)


@compiled
def scatter(out: Array, a: Sparse, b: Array) -> None:
    kernels.scatter(out, a.bounds, a.indices, a.values, b)


@compiled
def transposed(a: Sparse, columns: int) -> Sparse:
    """By a counting sort."""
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


@twin(operations.product)
def product(a: Array, b: Array) -> Array:
    out, copy = empty(len(a), b.shape[1], a), empty(len(b) + VECTOR_BYTES // 4, b.shape[1], a)
    kernels.transpose(copy, b.T)  # the passes give a transposed b, whose rows are not vectors
    multiply(out, a, copy[: len(b)], out[:0])
    return out


@compiled
def dense_affine(x: Array, layer: Layer) -> Array:
    z = empty(len(x), layer.weights.shape[1], x)
    multiply(z, x, layer.weights, layer.bias)
    return z


def input_affine(x: Input, layer: Layer) -> Array:
    if len(x.dense):
        return dense_affine(x.dense, layer)
    z = empty(len(x.sparse.bounds) - 1, layer.weights.shape[1], x.dense)
    start = dense_affine(x.shift, layer) if len(x.shift) else layer.bias
    if len(x.flipped.values) > 2 * len(layer.weights):
        # Each row of weights serves several values, so fetch it once.
        multiply(z, z[:, :0], z[:0], start)
        scatter(z, x.flipped, layer.weights)
    else:
        multiply_sparse(z, x.sparse, layer.weights, start)
    return z


@compiled
def dense_gradient(x: Array, delta: Array, gradient: Layer, adding: bool) -> None:
    bias, weights = gradient
    kernels.column_sums(bias, delta, bias if adding else bias[:0])
    multiply(weights, x.T, delta, weights if adding else weights[:0])


def input_gradient(x: Input, delta: Array, gradient: Layer, adding: bool) -> None:
    if len(x.dense):
        dense_gradient(x.dense, delta, gradient, adding)
        return
    (bias, weights), sums = gradient, empty(1, delta.shape[1], delta)
    kernels.column_sums(sums, delta, sums[:0])
    kernels.column_sums(bias, sums, bias if adding else bias[:0])
    narrow, start = len(x.flipped.values) == 0, weights if adding else weights[:0]
    if len(x.shift) or (narrow and not adding):
        multiply(weights, x.shift.T, sums[: len(x.shift)], start)
        start = weights
    if narrow:
        scatter(weights, x.sparse, delta)
    else:
        multiply_sparse(weights, x.flipped, delta, start)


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


@twin(operations.each)
def each(function: int, a: Array, b: Array | None = None) -> Array:
    return mapped(function, a, a if b is None else b)


@twin(operations.times)
def times(a: Array, b: Array) -> Array:
    return mapped(np.intp(0), a, b)


@twin(operations.total)
def total(a: Array) -> float:
    sums, result = empty(1, a.shape[1], a), 0.0
    kernels.column_sums(sums, a, sums[:0])
    for j in range(a.shape[1]):
        result += sums[0, j]
    return result


@twin(operations.log_normalised)
def log_normalised(z: Array) -> Array:
    out = empty(len(z), z.shape[1], z)
    kernels.log_normalise(out, z)
    return out
