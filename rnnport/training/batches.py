"""The order in which mini-batch training meets the rows."""

from collections.abc import Iterator

import numpy as np

from rnnport.arrays import Array
from rnnport.engine.work import CALL_WORK, step_work
from rnnport.net.layout import Network
from rnnport.training.rows import Rows

PILE_ROWS = 2**16  # the most that are shuffled at once
CACHE_VALUES = 2**20
FEW_BATCHES = 32


def chunk_rows(network: Network, rows: Rows, batch_size: int) -> int:
    """How many rows a back end gets at a time: a whole number of batches.

    They should stay in cache. If that means few batches, they may take four times the room.
    """
    batch_values = batch_size * (rows.row_values + sum(network.sizes[1:]) // 2 + 8)
    by_cache = max(CACHE_VALUES // batch_values, FEW_BATCHES)
    by_memory = 4 * CACHE_VALUES // batch_values
    by_time = CALL_WORK // step_work(network, rows, batch_size)
    return batch_size * max(1, min(by_cache, by_memory, by_time))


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
