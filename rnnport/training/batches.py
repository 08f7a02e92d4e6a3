"""The order in which mini-batch training meets the rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.training.rows import Rows

PILE_ROWS = 2**16
# A chunk of batches is trained on in one call, which must be short enough for Ctrl-C to be felt.
CHUNK_WORK = 2 * 10**9
CHUNK_VALUES = 2**20
# Updating a weight takes as long as this many rows' arithmetic with it.
UPDATE_ROWS = 30
# A unit's activation and slope take as long as this many of its weights.
UNIT_WORK = 25


class Chunk(NamedTuple):
    order: Array  # its rows
    steps: Array  # a row of constants for each batch
    dropout: Dropout | None


def row_work(network: Network, rows: Rows) -> int:
    """The cost of one row, in the multiplications of a forward pass."""
    unused = (network.sizes[0] - rows.row_values) * network.sizes[1]
    return network.n_weights - unused + UNIT_WORK * sum(network.sizes[1:])


def step_work(network: Network, rows: Rows, size: int) -> int:
    return size * row_work(network, rows) + UPDATE_ROWS * network.n_weights


def chunk_rows(network: Network, rows: Rows, size: int) -> int:
    """The rows of a chunk: whole batches, few enough to stay in cache unless that is very few."""
    values = size * (rows.row_values + sum(network.sizes[1:]) // 2 + 8)
    steps = min(CHUNK_WORK // step_work(network, rows, size), max(32, CHUNK_VALUES // values))
    return size * max(1, min(steps, 4 * CHUNK_VALUES // values))


def _piles(n_rows: int, rng: np.random.Generator) -> Iterator[Array]:
    """Every row once, shuffled, without an index as long as the data.

    The rows are cut into short runs, and each pile takes one row at random from every run. So a
    pile spans the whole data, however they are sorted. One pile is a plain permutation.
    """
    n_piles = -(-n_rows // PILE_ROWS)
    if n_piles == 1:
        yield rng.permutation(n_rows)
        return
    starts = np.arange(0, n_rows, n_piles)
    offsets = rng.integers(n_piles, size=len(starts))
    for turn in rng.permutation(n_piles):
        # (offsets + turn) % n_piles, from a table, since NumPy's remainder is slow.
        pile = starts + np.roll(np.arange(n_piles), -turn)[offsets]
        yield rng.permutation(pile[pile < n_rows])


def chunks(n_rows: int, size: int, rng: np.random.Generator | None) -> Iterator[Array]:
    """Runs of `size` rows and a short last one: shuffled, or in order if `rng` is None."""
    if rng is None:
        yield from (np.arange(k, min(k + size, n_rows)) for k in range(0, n_rows, size))
        return
    waiting = np.empty(0, np.intp)
    for pile in _piles(n_rows, rng):
        waiting = np.concatenate([waiting, pile])
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
    if len(waiting):
        yield waiting
