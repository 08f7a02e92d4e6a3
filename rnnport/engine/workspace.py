"""The weights, the optimiser's moments and the gradients, padded as the kernels need them."""

# mypy: disable-error-code="arg-type"

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rnnport.arrays import Array
from rnnport.engine import kernels
from rnnport.engine.formulas import numbered
from rnnport.engine.interface import RowSource
from rnnport.engine.kernels import GRADIENTS
from rnnport.engine.operations import LANES, compiled, padded, pitch
from rnnport.engine.threads import CORES
from rnnport.engine.work import row_work, update_work
from rnnport.net.layout import Layer, Network
from rnnport.net.propagation import Formulas

# A block and its activations should stay in one core's cache between the two passes.
BLOCK_BYTES = 2**18
MIN_BLOCK_ROWS = 216


class Workspace(NamedTuple):
    """Threads share out a batch's rows in *parts*, and the weights to update in *pieces*."""

    sizes: Array
    formulas: Formulas  # numbered
    memory: Array  # with the rows that `kernels` names
    totals: Array  # each part's loss and right answers
    score: bool  # whether to count the right answers
    block_rows: int  # about so many are propagated at once


class Update(NamedTuple):
    """How the weights are moved."""

    rule: int  # numbered
    decay: Array  # of the biases, and of the other weights
    steps: Array  # a row of constants for each batch
    n_pieces: int


def count_parts(network: Network, rows: RowSource, n_rows: int, most: int, least_work: int) -> int:
    """Into how many parts to cut `n_rows`, if `least_work` is the least that is worth a thread."""
    # A part's arithmetic must also outweigh the writing and adding of its gradient.
    worth = n_rows * row_work(network, rows) // max(least_work, update_work(network))
    parts = max(1, min(most, worth))
    return parts if parts <= CORES else parts // CORES * CORES


def new_workspace(network: Network, rows: RowSource, n_parts: int, score: bool) -> Workspace:
    sizes = network.sizes
    like = np.empty(0, rows.dtype)
    length = sum((1 + n_in) * pitch(n_out, like.itemsize) for n_in, n_out in pairwise(sizes))
    memory = padded(GRADIENTS + n_parts, length, like)
    memory.fill(0)
    by_cache = BLOCK_BYTES // ((rows.row_values + 3 * sum(sizes[1:])) * like.itemsize)
    # Every block writes the whole gradient, so a sparse one has as many values as columns.
    by_columns = sizes[0] // rows.row_values
    return Workspace(
        sizes=np.array(sizes, np.int64),
        formulas=numbered(Formulas.named_by(network)),
        memory=memory,
        totals=np.zeros((n_parts, 2)),
        score=score and rows.y.ndim == 1,
        block_rows=max(by_cache, by_columns, MIN_BLOCK_ROWS),
    )


class Mirror:
    """A flat vector, and the row of a workspace's memory that holds its padded copy."""

    def __init__(self, network: Network, flat: Array, space: Workspace, row: int) -> None:
        copies = matrices(space.sizes, space.memory[row])
        self._pairs = list(zip(network.matrices(flat), copies, strict=True))

    def copy_in(self) -> None:
        for original, copy in self._pairs:
            copy[:] = original

    def copy_out(self) -> None:
        for original, copy in self._pairs:
            original[:] = copy


@register_jitable
def matrices(sizes: Array, flat: Array) -> list[Array]:
    """As `Network.matrices`, for a row of a workspace's memory."""
    views = []
    start = 0
    for i in range(len(sizes) - 1):
        width = pitch(sizes[i + 1], flat.itemsize)
        stop = start + (1 + sizes[i]) * width
        views.append(flat[start:stop].reshape((1 + sizes[i], width))[:, : sizes[i + 1]])
        start = stop
    return views


@compiled
def layers(sizes: Array, flat: Array) -> list[Layer]:
    return [Layer(matrix[:1], matrix[1:]) for matrix in matrices(sizes, flat)]


@compiled
def piece_range(n_inputs: int, piece: int, n_pieces: int) -> tuple[int, int]:
    """A piece's run of a layer's inputs: whole vectors of them, if there are enough."""
    unit = LANES if n_inputs >= LANES * n_pieces else 1
    n_units = (n_inputs + unit - 1) // unit
    low = n_units * piece // n_pieces * unit
    high = n_units * (piece + 1) // n_pieces * unit
    return low, min(high, n_inputs)


@compiled
def move(memory: Array, gradients: Array, update: Update, batch: int, is_bias: bool) -> None:
    """One step on some columns of the memory. Their gradient is the sum of `gradients`' rows."""
    decay = update.decay[0 if is_bias else 1 :]
    kernels.update(memory, gradients, update.rule, update.steps[batch], decay)
