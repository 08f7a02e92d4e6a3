"""The order in which mini-batch training meets the rows."""

from collections.abc import Iterator

import numpy as np

from rnnport.arrays import Array

PILE_ROWS = 2**16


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
        pile = starts + (offsets + turn) % n_piles
        yield rng.permutation(pile[pile < n_rows])


def chunks(n_rows: int, size: int, rng: np.random.Generator | None) -> Iterator[Array | slice]:
    """Runs of `size` rows and a short last one: shuffled, or in order if `rng` is None."""
    if rng is None:
        yield from (slice(start, start + size) for start in range(0, n_rows, size))
        return
    waiting = np.empty(0, np.intp)
    for pile in _piles(n_rows, rng):
        waiting = np.concatenate([waiting, pile])
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
    if len(waiting):
        yield waiting
