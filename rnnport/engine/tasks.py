"""The compiled functions that Python calls: two that read rows, and `run`, which trains.

Each is compiled once for each precision, whatever the network, and kept on disk.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit, uintp

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.kernels import GRADIENTS, THETA
from rnnport.engine.operations import Input, Sparse, compiled, empty, pitch, transposed
from rnnport.engine.vectors import VECTOR_BYTES
from rnnport.net import propagation
from rnnport.net.layout import Layer
from rnnport.net.propagation import Formulas, propagate

# A task is (kind, start, stop, k). The first three kinds take rows, and part k of the gradient.
# The last takes a run of weights, and step k.
LOSS, SET_GRADIENT, ADD_GRADIENT, UPDATE = range(4)

for function in ("dropped", "weighted", "forward", "backward", "propagate"):
    compiled(getattr(propagation, function))


class Model(NamedTuple):
    sizes: Array
    formulas: Formulas  # with each function as its position in FORMULAS
    memory: Array  # padded weights and their like, one set in each row
    totals: Array  # each part's loss and right answers
    block: int  # the most rows to propagate at once
    rule: int
    decay: Array  # of biases and of weights


class Feed(NamedTuple):
    """Rows to work on: X, which is padded, or `sparse` if X has no rows."""

    X: Array
    sparse: Sparse
    shift: Array
    y: Array
    classes: bool
    weights: Array
    draws: Array
    keep: Array


@compiled
def layers(sizes: Array, flat: Array) -> list[Layer]:
    """Views of a row of a model's memory."""
    views, stop = [], 0
    for i in range(len(sizes) - 1):
        width = pitch(sizes[i + 1], flat.itemsize)
        start, stop = stop, stop + (1 + sizes[i]) * width
        matrix = flat[start:stop].reshape((1 + sizes[i], width))[:, : sizes[i + 1]]
        views.append(Layer(matrix[:1], matrix[1:]))
    return views


@compiled
def read_input(feed: Feed, start: int, stop: int, units: int) -> Input:
    n, (bounds, indices, values) = feed.shift.shape[1], feed.sparse
    sparse = Sparse(bounds[:1] if len(feed.X) else bounds[start : stop + 1], indices, values)
    # Scattering rewrites a row of the gradient for each value, which pays only if rows are short.
    wide = not len(feed.X) and units * values.itemsize > 4 * VECTOR_BYTES
    flipped = transposed(sparse, n) if wide else Sparse(bounds, indices, values[:0])
    return Input(feed.X[start:stop, :n], sparse, flipped, feed.shift[:, :n])


@compiled
def count_correct(logits: Array, y: Array, weights: Array) -> float:
    correct = 0.0
    for i in range(len(logits)):
        best, top = 0, logits[i, 0]
        for j in range(1, logits.shape[1]):
            best, top = (j if logits[i, j] > top else best), max(top, logits[i, j])
        correct += weights[i, 0] * (best == y[i, 0])
    return correct


@compiled
def add_rows(model: Model, feed: Feed, kind: int, first: int, last: int, part: int) -> None:
    sizes, like = model.sizes, feed.X
    weights = layers(sizes, model.memory[THETA])
    gradient = layers(sizes[: 0 if kind == LOSS else len(sizes)], model.memory[GRADIENTS + part])
    # A part with no rows has yet to clear its gradient.
    for start in range(first, max(last, first + 1), model.block):
        stop = min(start + model.block, last)
        masks, unit = [], 0
        for i in range(len(feed.keep)):
            masks.append(empty(stop - start, sizes[i + 1], like))
            kernels.read_mask(masks[i], feed.draws[start:, unit:], feed.keep[i:])
            unit += sizes[i + 1]
        y, w = feed.y[start:], feed.weights[min(start, len(feed.weights) - 1) :]
        targets, w_rows = empty(stop - start, sizes[-1], like), empty(stop - start, sizes[-1], like)
        kernels.read_answers(targets, w_rows, y, w, feed.classes)
        X, adding = read_input(feed, start, stop, sizes[1]), kind == ADD_GRADIENT or start > first
        loss, z = propagate(model.formulas, weights, X, targets, w_rows, masks, gradient, adding)
        model.totals[part, 0] += loss
        if feed.classes:
            model.totals[part, 1] += count_correct(z, y, w_rows)


@compiled
def update(model: Model, step: Array, first: int, last: int) -> None:
    stop = 0
    for k in range(2 * len(model.sizes) - 2):  # biases, weights, biases, weights...
        rows = model.sizes[k // 2] if k % 2 else 1
        start, stop = stop, stop + rows * pitch(model.sizes[k // 2 + 1], step.itemsize)
        low, high = max(start, first), min(stop, last)
        kernels.update(model.memory, low, high, model.rule, step, model.decay[k % 2 :])


def _entry_points() -> list[Callable]:
    # Numba's cache watches only this file and the closure, so the closure stands for the rest.
    package = Path(__file__).parent.parent
    sources = sorted([*package.glob("net/*.py"), *package.glob("engine/*.py")])
    names = str([formula.__name__ for formula in kernels.FORMULAS]).encode()
    version = hashlib.sha256(b"".join([names, *map(Path.read_bytes, sources)])).hexdigest()

    def gather(out: Array, X: Array, order: Array, scaling: Array) -> None:
        _ = version
        kernels.read_rows(out, X, order, scaling)

    def compress(X: Array, order: Array, scaling: Array, out: Sparse) -> None:
        """As `gather`, but only the values that are not 0."""
        _ = version
        row = np.empty((1, scaling.shape[1]), X.dtype)
        for i in range(len(order)):
            kernels.read_rows(row, X, order[i:], scaling)
            kernels.find_values(row[:, : X.shape[1]], out.bounds[i:], out.indices, kernels.SET_BITS)
            # Unsigned positions spare Numba the test for counting from the end.
            for p in range(uintp(out.bounds[i]), uintp(out.bounds[i + 1])):
                out.values[p] = row[0, uintp(out.indices[p])]

    def run(model: Model, feed: Feed, steps: Array, tasks: Array) -> None:
        _ = version
        for t in range(len(tasks)):
            kind, start, stop, k = tasks[t, 0], tasks[t, 1], tasks[t, 2], tasks[t, 3]
            if kind == UPDATE:
                update(model, steps[k], start, stop)
            else:
                add_rows(model, feed, kind, start, stop, k)

    functions = [njit(f, nogil=True, no_cfunc_wrapper=True) for f in (gather, compress, run)]
    for function in functions:
        with suppress(RuntimeError):  # raised if no folder can be written to, even the user's own
            function.enable_caching()
    return functions


gather, compress, run = _entry_points()
