"""The rows as compiled code holds them, dense or sparse, and their products with the first layer.

Compiled code has no None, so a part that is not in use is an array without rows.
"""

# mypy: disable-error-code="arg-type, call-overload"

from typing import NamedTuple

import numpy as np
from numba import uintp
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.operations import compiled, copy, empty, multiply
from rnnport.engine.vectors import VECTOR_BYTES
from rnnport.net.layout import Layer

# Past this width of the first layer, it pays to sort a block's sparse values by column.
WIDE_BYTES = 4 * VECTOR_BYTES


class Sparse(NamedTuple):
    """A CSR matrix."""

    bounds: Array
    indices: Array
    values: Array


def empty_sparse(n_bounds: int, n_values: int, dtype: DTypeLike) -> Sparse:
    """Pages that are never written take no memory."""
    bounds = np.zeros(n_bounds, np.int64)
    return Sparse(bounds, np.empty(n_values, np.int32), np.empty(n_values, dtype))


class Gather(NamedTuple):
    """Dense rows that have yet to be read: (X[order] - scaling[0]) * scaling[1]."""

    X: Array
    order: Array
    scaling: Array


class Feed(NamedTuple):
    """A chunk of rows. Their features are `dense` if that has rows, or else `sparse` plus `shift`.

    If `unread` has an order, an early first layer reads it, and `dense` has room for one batch.
    """

    unread: Gather
    dense: Array  # padded
    sparse: Sparse
    shift: Array  # (1, inputs), or (0, inputs)
    y: Array  # (outputs, rows), or one row of classes
    has_classes: bool
    weights: Array  # one row, or none
    draws: Array  # for dropout: (rows, hidden units)
    keep: Array  # for each hidden layer; or none, without dropout


class Input(NamedTuple):
    """The features of a block of rows, held as in `Feed`."""

    dense: Array
    sparse: Sparse
    transposed: Sparse  # of `sparse`; or one without values
    shift: Array


@compiled
def read_input(feed: Feed, start: int, stop: int, n_inputs: int, by_column: bool) -> Input:
    """`by_column` asks for the transpose of sparse rows too."""
    bounds, indices, values = feed.sparse
    sparse = transposed = Sparse(bounds[:1], indices, values[:0])
    top = 0
    if len(feed.dense):
        top = start % len(feed.dense)
    else:
        sparse = Sparse(bounds[start : stop + 1], indices, values)
        if by_column:
            transposed = sparse_transpose(sparse, n_inputs)
    return Input(feed.dense[top : top + stop - start, :n_inputs], sparse, transposed, feed.shift)


@compiled
def sparse_transpose(a: Sparse, columns: int) -> Sparse:
    """By a counting sort. Unsigned positions spare Numba the test for counting from the end."""
    bounds = np.zeros(columns + 2, np.int64)
    for p in range(uintp(a.bounds[0]), uintp(a.bounds[-1])):
        bounds[uintp(a.indices[p] + 2)] += 1
    for j in range(columns):
        bounds[j + 2] += bounds[j + 1]
    size = a.bounds[-1] - a.bounds[0]
    indices = np.empty(size, np.int32)
    values = np.empty(size, a.values.dtype)
    for i in range(len(a.bounds) - 1):
        for p in range(uintp(a.bounds[i]), uintp(a.bounds[i + 1])):
            j = uintp(a.indices[p] + 1)
            place = bounds[j]
            indices[uintp(place)] = i
            values[uintp(place)] = a.values[p]
            bounds[j] = place + 1
    return Sparse(bounds, indices, values)


@compiled
def append_nonzero(out: Sparse, a: Array) -> None:
    """Append the rows of `a` to `out`, which has room for eight values more."""
    bounds, indices, values = out
    for i in range(len(a)):
        kernels.find_values(a[i:], bounds[i:], indices, kernels.SET_BITS)
        for p in range(uintp(bounds[i]), uintp(bounds[i + 1])):
            values[p] = a[i, uintp(indices[p])]


@compiled
def multiply_sparse(out: Array, a: Sparse, b: Array, start: Array) -> None:
    kernels.sparse_product(out, a.bounds, a.indices, a.values, b, start)


@compiled
def scatter(out: Array, a: Sparse, b: Array) -> None:
    """out += a.T @ b"""
    kernels.scatter(out, a.bounds, a.indices, a.values, b)


@compiled
def input_affine(z: Array, x: Input, layer: Layer) -> None:
    """z = layer.bias + x @ layer.weights"""
    if len(x.dense):
        multiply(z, x.dense, layer.weights, layer.bias)
        return
    start = layer.bias
    if len(x.shift):
        start = empty(len(x.shift), z.shape[1], z)
        multiply(start, x.shift, layer.weights, layer.bias)
    only_transposed = len(x.sparse.bounds) <= len(z)
    # If each row of weights serves several values, it is better to fetch it once.
    reused = len(x.transposed.values) > 2 * len(layer.weights) and z.strides[0] > WIDE_BYTES
    if only_transposed or reused:
        copy(z, start)
        scatter(z, x.transposed, layer.weights)
    else:
        multiply_sparse(z, x.sparse, layer.weights, start)


@compiled
def input_gradient(out: Array, x: Input, first: int, delta: Array, start: Array) -> None:
    """out = start + x.T @ delta, for the columns of x from `first` on."""
    last = first + len(out)
    if len(x.dense):
        multiply(out, x.dense[:, first:last].T, delta, start)
        return
    by_column = len(x.transposed.values) > 0
    sums = empty(len(x.shift), delta.shape[1], delta)
    if len(x.shift):
        kernels.column_sums(sums, delta, sums[:0])
    must_clear = not by_column and len(start) == 0  # since `scatter` only adds
    if len(x.shift) or must_clear:
        multiply(out, x.shift[:, first:last].T, sums, start)
        start = out
    if by_column:
        bounds, indices, values = x.transposed
        multiply_sparse(out, Sparse(bounds[first:], indices, values), delta, start)
    else:
        scatter(out, x.sparse, delta)
