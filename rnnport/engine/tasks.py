"""The compiled functions that Python calls: two that read rows, and `run`, which trains.

Each is compiled once for each precision, whatever the network, and kept on disk.
"""

# In compiled code a formula is a number.
# mypy: disable-error-code="arg-type, call-arg, var-annotated"

import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rnnport.arrays import Array
from rnnport.engine import kernels, operations
from rnnport.engine.caching import cached
from rnnport.engine.crew import Crew, add, meet
from rnnport.engine.kernels import GRADIENTS, THETA
from rnnport.engine.operations import (
    LANES,
    WIDE_BYTES,
    Input,
    Sparse,
    compiled,
    empty,
    inlined,
    input_forward,
    input_product,
    pitch,
    transposed,
    turned,
)
from rnnport.engine.vectors import borrowed
from rnnport.net import propagation
from rnnport.net.layout import Layer
from rnnport.net.propagation import Formulas

# A task is (kind, start, stop, k, step), for a run of rows. The first three kinds propagate them
# into part k of the gradient. UPDATE moves piece k of the weights by those rows' gradient.
LOSS, SET_GRADIENT, ADD_GRADIENT, UPDATE, IDLE = range(5)
# So many weights' gradient stays in this core's cache until it is used.
TILE = 2**15


def _with_compiled_operations() -> Callable:
    """The source of `propagation`, with the name of each operation bound to its compiled twin."""
    names = vars(propagation).copy()
    for name in ("each", "log_normalised", "product", "times", "total", "turned"):
        names[name] = getattr(operations, name)
    for name, value in vars(propagation).items():
        if isinstance(value, FunctionType) and value.__module__ == propagation.__name__:
            names[name] = inlined(FunctionType(value.__code__, names, name, value.__defaults__))
    return names["propagate"]


propagate = _with_compiled_operations()


class FirstLayer(NamedTuple):
    """A large first layer is left to the update, so that each piece stays with one thread."""

    inputs: int
    units: int
    early: Array  # each piece's share of the batch's result, flat; or none, if X is sparse
    later: Array  # the batch's deltas; or none, if the layer is not large
    columns: Sparse  # room for the batch's transpose, if X is dense but mostly zeros


class Model(NamedTuple):
    sizes: Array
    formulas: tuple[Array, Array, int, int, bool]  # `Formulas`, by their positions in FORMULAS
    memory: Array  # padded weights and their like, one set in each row
    totals: Array  # each part's loss and right answers
    score: bool  # whether to count the right answers
    block: int  # about so many rows to propagate at once
    first: FirstLayer
    decay: Array  # of biases and of weights
    pieces: int = 1  # of an update
    rule: int = 0


class Feed(NamedTuple):
    """Rows to work on: X, which is padded, or `sparse` if X has no rows.

    If `source` has an order, X has room for just one batch, and each task reads its own into it.
    """

    source: tuple[Array, Array, Array]  # as `gather` takes it
    X: Array
    sparse: Sparse
    shift: Array
    y: Array  # (outputs, rows), or one row of classes
    classes: bool
    weights: Array  # one row, or none
    draws: Array
    keep: Array


@register_jitable
def matrices(sizes: Array, flat: Array) -> list[Array]:
    """Views of a row of a model's memory."""
    views, stop = [], 0
    for i in range(len(sizes) - 1):
        width = pitch(sizes[i + 1], flat.itemsize)
        start, stop = stop, stop + (1 + sizes[i]) * width
        views.append(flat[start:stop].reshape((1 + sizes[i], width))[:, : sizes[i + 1]])
    return views


@compiled
def layers(sizes: Array, flat: Array) -> list[Layer]:
    return [Layer(matrix[:1], matrix[1:]) for matrix in matrices(sizes, flat)]


@compiled
def share_of(rows: int, piece: int, pieces: int) -> tuple[int, int]:
    """A piece's run of a layer's inputs: whole vectors of them, if there are enough."""
    unit = LANES if rows >= LANES * pieces else 1
    whole = -(-rows // unit)
    return whole * piece // pieces * unit, min(rows, whole * (piece + 1) // pieces * unit)


@compiled
def read_input(feed: Feed, layer: FirstLayer, start: int, stop: int, low: int, high: int) -> Input:
    """Some rows, for the inputs from `low` to `high`."""
    (inputs, units, early, later, columns), (bounds, indices, values) = layer, feed.sparse
    dense = feed.X[start % max(1, len(feed.X)) :][: stop - start, low:high]
    sparse = Sparse(bounds[:1] if len(feed.X) else bounds[start : stop + 1], indices, values)
    flipped = Sparse(bounds, indices, values[:0])
    if len(columns.values):
        dense, flipped = dense[:0], columns
    elif len(sparse.bounds) > 1 and (len(later) or units * values.itemsize > WIDE_BYTES):
        flipped = transposed(sparse, inputs)
    # In `columns`, neighbouring pieces cannot share a bound.
    at, first = start % max(1, len(later)), low * (2 if len(columns.values) else 1)
    return Input(
        dense,
        sparse,
        Sparse(flipped.bounds[first:], flipped.indices, flipped.values),
        feed.shift[:, low:high],
        early[:, at * later.shape[1] :],
        later[at : at + stop - start, :units],
    )


@compiled
def read_answers(y: Array, outputs: int, classes: bool) -> Array:
    out = empty(outputs, y.shape[1], y)
    kernels.read_answers(out, y, classes)
    return out


@compiled
def count_correct(logits: Array, y: Array, weights: Array) -> float:
    correct = 0.0
    for i in range(len(logits)):
        best, top = 0, logits[i, 0]
        for j in range(1, logits.shape[1]):
            best, top = (j if logits[i, j] > top else best), max(top, logits[i, j])
        correct += (weights[0, i] if len(weights) else 1) * (best == y[0, i])
    return correct


@inlined
def add_rows(model: Model, feed: Feed, kind: int, first: int, last: int, part: int) -> None:
    sizes, like = model.sizes, model.memory[:, :0]
    f, weights = Formulas(*model.formulas), layers(sizes, model.memory[THETA])
    gradient = layers(sizes[: 0 if kind == LOSS else len(sizes)], model.memory[GRADIENTS + part])
    # A part with no rows has yet to clear its gradient.
    n, blocks = last - first, max(1, round((last - first) / model.block))
    for b in range(blocks):
        start, stop = first + n * b // blocks, first + n * (b + 1) // blocks
        masks, unit = [], 0
        for i in range(len(feed.keep)):
            masks.append(empty(stop - start, sizes[i + 1], like))
            kernels.read_mask(masks[i], feed.draws[start:, unit:], feed.keep[i:])
            unit += sizes[i + 1]
        y, cases, row_weights = feed.y[:, start:stop], feed.weights[:, start:stop], masks[:0]
        targets = read_answers(y, sizes[-1], feed.classes)
        if len(cases):
            row_weights.append(read_answers(cases, sizes[-1], np.bool_(False)))
        X = read_input(feed, model.first, start, stop, np.intp(0), sizes[0])
        adding = kind == ADD_GRADIENT or b > 0
        unread, order, scaling = feed.source
        if len(order) and not len(X.early):
            kernels.read_rows(X.dense, unread, order[start:], scaling)
        loss, z = propagate(f, weights, X, targets, row_weights, masks, gradient, adding)
        model.totals[part, 0] += loss
        if model.score:
            model.totals[part, 1] += count_correct(z, y, cases)


@inlined
def update(model: Model, feed: Feed, first: int, last: int, piece: int, step: Array) -> None:
    """Move one piece of every layer, by the gradient of the rows from `first` to `last`."""
    sizes, memory, stop = model.sizes, model.memory, 0
    low, high = share_of(sizes[0], piece, model.pieces)
    x = read_input(feed, model.first, first, last if len(model.first.later) else first, low, high)
    for k in range(2 * len(sizes) - 2):  # biases, weights, biases, weights...
        rows, units = sizes[k // 2] if k % 2 else 1, sizes[k // 2 + 1]
        width = pitch(units, step.itemsize)
        start, stop = stop, stop + rows * width
        low, high = share_of(rows, piece, model.pieces)
        late = k == 1 and len(x.later) > 0
        tile = max(1, TILE // width // 24) * 24 if late else rows
        for row in range(low, high, tile):
            size, at = min(tile, high - row), start + row * width
            parts = memory[GRADIENTS:, at : at + size * width]
            if late:
                flat = memory[GRADIENTS, start + low * width :][: size * width]
                out, parts = flat.reshape((size, width))[:, :units], flat.reshape((1, len(flat)))
                input_product(out, x, row - low, x.later, out[:0])
            weights = memory[:, at : at + size * width]
            kernels.update(weights, parts, model.rule, step, model.decay[k % 2 :])


@inlined
def begin_batch(model: Model, feed: Feed, first: int, piece: int) -> None:
    """Send a batch through one piece of the first layer, which is still in this core's cache."""
    bias, weights = layers(model.sizes, model.memory[THETA])[0]
    (unread, order, scaling), (size, width) = feed.source, model.first.later.shape
    low, high = share_of(len(weights), piece, model.pieces)
    x = read_input(feed, model.first, first, min(first + size, len(order)), low, high)
    dense = feed.X[: len(x.later), low:high]
    kernels.read_rows(dense, unread[:, low:high], order[first:], scaling[:, low:])
    if len(x.flipped.values):
        x.flipped.bounds[0] = low * (size + 1)  # which leaves each piece room to spare
        operations.compress(x.flipped, turned(dense))
    z = model.first.early[piece].reshape((size, width))[: len(dense), : weights.shape[1]]
    # The last piece has the biases.
    input_forward(z, x, Layer(bias[: int(high == len(weights))], weights[low:high]))


def _entry_points() -> list[Callable]:
    # Numba's cache watches only this file and the closure, so the closure stands for the rest.
    package = Path(__file__).parent.parent
    sources = sorted([*package.glob("net/*.py"), *package.glob("engine/*.py")])
    names = str([formula.__name__ for formula in kernels.FORMULAS]).encode()
    version = hashlib.sha256(b"".join([names, *map(Path.read_bytes, sources)])).hexdigest()

    def gather(out: Array, X: Array, order: Array, scaling: Array) -> None:
        _ = version
        kernels.read_rows(out, X, order, scaling)

    def compress(out: Sparse, X: Array, order: Array, scaling: Array) -> None:
        """As `gather`, but only the values that are not 0. `out` has room for eight more."""
        _ = version
        (bounds, indices, values), X, order, scaling = borrowed((out, X, order, scaling))
        row = empty(np.intp(1), X.shape[1], scaling[:, :0])
        for i in range(len(order)):
            kernels.read_rows(row, X, order[i:], scaling)
            operations.compress(Sparse(bounds[i:], indices, values), row)

    def run(model: Model, feed: Feed, steps: Array, crew: Crew, me: int) -> None:
        _ = version
        model, feed, (tasks, board, beds) = borrowed((model, feed, crew))
        for phase in range(len(tasks)):
            if phase and len(beds) > 1:
                meet(board[phase - 1], beds, me)
            for turn in range(len(beds)):  # its own task, then any that a late thread has left
                t = (me + turn) % len(beds)
                if add(board[phase], t, 1):
                    continue
                task = tasks[phase, t]
                kind, start, stop, k = task[0], task[1], task[2], task[3]
                if kind < UPDATE:
                    add_rows(model, feed, kind, start, stop, k)
                if kind == UPDATE and start < stop:
                    update(model, feed, start, stop, k, steps[task[4]])
                if kind == UPDATE and len(model.first.early) and stop < feed.y.shape[1]:
                    begin_batch(model, feed, stop, k)
                add(board[phase], len(beds), 1)

    return [*map(cached, (gather, compress, run))]


gather, compress, run = _entry_points()
