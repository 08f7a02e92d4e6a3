"""The compiled functions that Python calls: two that read rows, and `run`, which trains.

Each is compiled once for each precision, whatever the network, and kept on disk.
"""

# mypy: disable-error-code="arg-type, call-arg, var-annotated"

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.caching import cached
from rnnport.engine.first_layer import FirstLayer, block_input, forward_early, update_late
from rnnport.engine.inputs import Feed, Gather, Sparse, append_nonzero
from rnnport.engine.kernels import GRADIENTS, THETA
from rnnport.engine.operations import compiled, empty, inlined, pitch, times, total, transpose
from rnnport.engine.phases import Phases, barrier, claim, finish
from rnnport.engine.vectors import borrowed
from rnnport.engine.workspace import Update, Workspace, layers, move, piece_range
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.propagation import propagate

# The kinds of task. The first three propagate a part's rows. UPDATE moves a piece of the weights.
LOSS, SET_GRADIENT, ADD_GRADIENT, UPDATE, IDLE = range(5)


class Task[Number](NamedTuple):
    """A row of a table of tasks."""

    kind: Number
    start: Number  # of its rows in the feed
    stop: Number
    owner: Number  # the number of its part, or of its piece
    batch: Number


def task_table(tasks: Task[Array | int]) -> Array:
    """The fields are broadcast together, and become the last axis."""
    return np.stack(np.broadcast_arrays(*tasks), axis=-1, dtype=np.int64)


def part_tasks(kind: int, starts: Array, stops: Array, n_parts: int) -> Task[Array | int]:
    """A (batches, parts) grid of tasks, which share out each batch's rows."""
    parts = np.arange(n_parts)
    edges = starts[:, None] + (stops - starts)[:, None] * np.arange(n_parts + 1) // n_parts
    return Task(kind, edges[:, :-1], edges[:, 1:], parts, 0)


@compiled
def read_answers(y: Array, n_outputs: int, one_hot: bool) -> Array:
    out = empty(n_outputs, y.shape[1], y)
    kernels.read_answers(out, y, one_hot)
    return out


@compiled
def read_masks(space: Workspace, feed: Feed, start: int, stop: int) -> list[Array]:
    masks = []
    first_unit = 0
    for i in range(len(feed.keep)):
        masks.append(empty(stop - start, space.sizes[i + 1], space.memory[:, :0]))
        kernels.read_mask(masks[i], feed.draws[start:, first_unit:], feed.keep[i:])
        first_unit += space.sizes[i + 1]
    return masks


@inlined
def count_correct(logits: Array, classes: Array, row_weights: list[Array]) -> float:
    right = empty(np.intp(1), len(logits), logits)
    kernels.right_answers(right, transpose(logits), classes)
    return total(times(right, row_weights[0]) if len(row_weights) else right)


@inlined
def propagate_part(space: Workspace, feed: Feed, first: FirstLayer, task: Task) -> None:
    sizes = space.sizes
    weights = layers(sizes, space.memory[THETA])
    gradient = layers(
        sizes[:0] if task.kind == LOSS else sizes, space.memory[GRADIENTS + task.owner]
    )
    n_rows = task.stop - task.start
    n_blocks = max(1, round(n_rows / space.block_rows))  # even no rows must clear the gradient
    for block in range(n_blocks):
        start = task.start + n_rows * block // n_blocks
        stop = task.start + n_rows * (block + 1) // n_blocks
        X = block_input(space, feed, first, start, stop)
        y = feed.y[:, start:stop]
        targets = read_answers(y, sizes[-1], feed.has_classes)
        masks = read_masks(space, feed, start, stop)
        row_weights = masks[:0]  # an empty list of the right type
        if len(feed.weights):
            row_weights.append(
                read_answers(feed.weights[:, start:stop], sizes[-1], np.bool_(False))
            )
        adding = task.kind == ADD_GRADIENT or block > 0
        loss, logits = propagate(
            space.formulas, weights, X, targets, row_weights, masks, gradient, adding
        )
        space.totals[task.owner, 0] += loss
        if space.score:
            space.totals[task.owner, 1] += count_correct(logits, y, row_weights)


@inlined
def update_piece(
    space: Workspace, feed: Feed, first: FirstLayer, update: Update, task: Task
) -> None:
    """Move one piece of every layer. The last piece has the biases."""
    sizes = space.sizes
    piece = task.owner
    layer_start = 0
    for i in range(len(sizes) - 1):
        width = pitch(sizes[i + 1], space.memory.itemsize)
        weights_start = layer_start + width
        if piece == update.n_pieces - 1:
            memory = space.memory[:, layer_start:weights_start]
            move(memory, memory[GRADIENTS:], update, task.batch, np.bool_(True))
        if i == 0 and len(first.deltas):
            update_late(space, feed, first, update, task.start, task.stop, piece, task.batch)
        else:
            low, high = piece_range(sizes[i], piece, update.n_pieces)
            memory = space.memory[:, weights_start + low * width : weights_start + high * width]
            move(memory, memory[GRADIENTS:], update, task.batch, np.bool_(False))
        layer_start = weights_start + sizes[i] * width


def _version() -> str:
    """A digest of all the source that goes into the compiled code."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(" ".join(ACTIVATIONS).encode())
    for path in sorted([*package.glob("net/*.py"), *package.glob("engine/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _entry_points(version: str) -> tuple[Callable, Callable, Callable]:
    """Numba's cache watches only a function's own file and its closure, so each holds `version`."""

    @cached
    def gather(out: Array, rows: Gather) -> None:
        _ = version
        kernels.read_rows(out, rows.X, rows.order, rows.scaling)

    @cached
    def compress(out: Sparse, rows: Gather) -> None:
        """As `gather`, but only the values that are not 0. `out` has room for eight more."""
        _ = version
        bounds, indices, values = borrowed(out)
        X, order, scaling = borrowed(rows)
        row = empty(np.intp(1), X.shape[1], scaling[:, :0])
        for i in range(len(order)):
            kernels.read_rows(row, X, order[i:], scaling)
            append_nonzero(Sparse(bounds[i:], indices, values), row)

    @cached
    def run(
        space: Workspace, feed: Feed, first: FirstLayer, update: Update, phases: Phases, thread: int
    ) -> None:
        _ = version
        space, feed, first, update, phases = borrowed((space, feed, first, update, phases))
        n_phases, n_threads = phases.tasks.shape[:2]
        for phase in range(n_phases):
            if phase > 0 and n_threads > 1:
                barrier(phases, phase - 1, thread)
            for turn in range(n_threads):  # its own task, then any that a late thread has left
                column = (thread + turn) % n_threads
                if not claim(phases, phase, column):
                    continue
                row = phases.tasks[phase, column]
                task = Task(row[0], row[1], row[2], row[3], row[4])
                if task.kind == UPDATE:
                    if task.start < task.stop:
                        update_piece(space, feed, first, update, task)
                    if len(first.results) and task.stop < feed.y.shape[1]:
                        forward_early(space, feed, first, task.stop, task.owner, update.n_pieces)
                elif task.kind != IDLE:
                    propagate_part(space, feed, first, task)
                finish(phases, phase)

    return gather, compress, run


gather, compress, run = _entry_points(_version())
