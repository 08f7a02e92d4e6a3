"""When the first layer's two products are done. A large layer moves them into the update.

Threads share out a batch by rows, so each would read all the layer's weights and write all their
gradient. With many weights and few rows, that traffic takes longer than the arithmetic. The update
shares out the weights instead, and a piece of them stays in one core's cache. So:

- *Late*: the backward pass only stores its deltas, and the update finds each piece's gradient just
  before it moves that piece.
- *Early*, for dense rows: the update then sends the next batch through its piece, and the forward
  pass only adds up the pieces' results.

On two cores, with 784 inputs, 256 units and batches of 32, the two save 30% to 45% of the time.
Late alone saves a quarter on sparse text.
"""

# mypy: disable-error-code="arg-type, call-overload"

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.inputs import (
    WIDE_BYTES,
    Feed,
    Input,
    Sparse,
    append_nonzero,
    empty_sparse,
    input_affine,
    input_gradient,
    read_input,
)
from rnnport.engine.kernels import GRADIENTS, THETA
from rnnport.engine.operations import LANES, compiled, copy, inlined, padded, transpose, twin_of
from rnnport.engine.workspace import Update, Workspace, layers, move, piece_range
from rnnport.net import operations
from rnnport.net.layout import Layer

# A layer with so many weights is late, if each of them meets so few values in a batch.
LATE_WEIGHTS = 2**16
LATE_VALUES = 100
# So many weights' gradient stays in this core's cache until it is used.
TILE_WEIGHTS = 2**15
TILE_UNIT = 24  # rows; a multiple of every height of the product's own tiles


class FirstLayer(NamedTuple):
    """What the passes and the update hand to each other."""

    deltas: Array  # if late: (batch, padded units)
    results: Array  # if early: each piece's share of the batch's z, flat
    columns: Sparse  # if early, and the rows are mostly zeros: the batch's transpose


class FirstInput(NamedTuple):
    """What the passes get as X: a block's features, and its rows of `FirstLayer`'s arrays."""

    features: Input
    n_rows: int
    deltas: Array
    results: Array


def plain(dtype: DTypeLike) -> FirstLayer:
    """Neither late nor early."""
    nothing = np.empty((0, 0), dtype)
    return FirstLayer(nothing, nothing, empty_sparse(0, 0, dtype))


def scheduled(
    space: Workspace, n_pieces: int, batch_size: int, density: float, is_dense: bool
) -> FirstLayer:
    """`density` is the share of a row's values that are multiplied."""
    n_inputs, units = space.sizes[:2]
    first = plain(space.memory.dtype)
    if n_inputs * units < LATE_WEIGHTS or batch_size * density > LATE_VALUES:
        return first
    first = first._replace(deltas=padded(batch_size, units, space.memory))
    if not is_dense or n_inputs < LANES * n_pieces:
        return first
    results = padded(n_pieces * batch_size, units, space.memory).reshape(n_pieces, -1)
    n_values = (batch_size + 1) * (n_inputs + LANES) if density < 1 else 0
    columns = empty_sparse(2 * n_inputs, n_values, space.memory.dtype)
    return first._replace(results=results, columns=columns)


@compiled
def block_input(
    space: Workspace, feed: Feed, first: FirstLayer, start: int, stop: int
) -> FirstInput:
    n_inputs, units = space.sizes[0], space.sizes[1]
    batch_size, width = first.deltas.shape
    is_late = batch_size > 0
    is_wide = units * space.memory.itemsize > WIDE_BYTES
    features = read_input(feed, start, stop, n_inputs, is_late or is_wide)
    top = start % batch_size if is_late else 0
    deltas = first.deltas[top : top + stop - start, :units]
    return FirstInput(features, stop - start, deltas, first.results[:, top * width :])


@twin_of(operations.affine, first=types.BaseNamedTuple)
def affine(x: FirstInput, layer: Layer) -> Array:
    units = layer.weights.shape[1]
    z = padded(x.n_rows, units, x.deltas)
    if len(x.results):
        kernels.column_sums(z.reshape((1, z.size)), x.results, x.results[:0])
    else:
        input_affine(z[:, :units], x.features, layer)
    return z[:, :units]


@twin_of(operations.affine_gradient, first=types.BaseNamedTuple)
def affine_gradient(x: FirstInput, delta: Array, gradient: Layer, adding: bool) -> None:
    bias, weights = gradient
    kernels.column_sums(bias, delta, bias if adding else bias[:0])
    if x.deltas.shape[1]:
        copy(x.deltas, delta)
    else:
        input_gradient(weights, x.features, np.intp(0), delta, weights if adding else weights[:0])


@compiled
def piece_input(feed: Feed, first: FirstLayer, start: int, stop: int, low: int, high: int) -> Input:
    """A batch's features, for the inputs from `low` to `high`."""
    n_inputs = feed.shift.shape[1]
    x = read_input(feed, start, stop, n_inputs, np.bool_(True))
    dense = x.dense[:, low:high]
    bounds, indices, values = x.transposed
    first_bound = low
    if len(first.columns.values):
        dense = dense[:0]
        bounds, indices, values = first.columns
        first_bound = 2 * low  # the pieces fill it separately, so neighbours cannot share a bound
    return Input(
        dense, x.sparse, Sparse(bounds[first_bound:], indices, values), x.shift[:, low:high]
    )


@inlined
def update_late(
    space: Workspace,
    feed: Feed,
    first: FirstLayer,
    update: Update,
    start: int,
    stop: int,
    piece: int,
    batch: int,
) -> None:
    """Find the gradient of a piece's weights for the rows from `start` to `stop`, and move them."""
    n_inputs, units = space.sizes[0], space.sizes[1]
    width = first.deltas.shape[1]
    low, high = piece_range(n_inputs, piece, update.n_pieces)
    x = piece_input(feed, first, start, stop, low, high)
    deltas = first.deltas[: stop - start, :units]
    scratch = space.memory[GRADIENTS, (1 + low) * width :]  # the biases are the layer's first row
    tile_rows = max(1, TILE_WEIGHTS // width // TILE_UNIT) * TILE_UNIT
    for row in range(low, high, tile_rows):
        n_rows = min(tile_rows, high - row)
        flat = scratch[: n_rows * width]
        gradient = flat.reshape((n_rows, width))[:, :units]
        input_gradient(gradient, x, row - low, deltas, gradient[:0])
        memory = space.memory[:, (1 + row) * width : (1 + row + n_rows) * width]
        move(memory, flat.reshape((1, len(flat)))[:, :], update, batch, np.bool_(False))


@inlined
def forward_early(
    space: Workspace, feed: Feed, first: FirstLayer, start: int, piece: int, n_pieces: int
) -> None:
    """Read a piece's columns of the batch that begins at `start`, and multiply them."""
    X, order, scaling = feed.unread
    batch_size, width = first.deltas.shape
    n_rows = min(batch_size, len(order) - start)
    bias, weights = layers(space.sizes, space.memory[THETA])[0]
    low, high = piece_range(len(weights), piece, n_pieces)
    dense = feed.dense[:n_rows, low:high]
    kernels.read_rows(dense, X[:, low:high], order[start:], scaling[:, low:])
    x = piece_input(feed, first, start, start + n_rows, low, high)
    if len(first.columns.values):
        x.transposed.bounds[0] = low * (batch_size + 1)  # which leaves each piece room to spare
        append_nonzero(x.transposed, transpose(dense))
    z = first.results[piece].reshape((batch_size, width))[:n_rows, : weights.shape[1]]
    has_bias = piece == n_pieces - 1
    input_affine(z, x, Layer(bias[: int(has_bias)], weights[low:high]))
