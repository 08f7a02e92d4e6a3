"""Running one step on block after block of rows: from Python, or from a tape."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Network

# Numba takes about a second to start. It does so once this process has been asked for this much
# work, by the estimate below. The results are the same either way.
COMPILE_AFTER_SECONDS = 0.5
MIN_STEPS = 8


class Demand:
    seconds = 0.0


def worth_compiling(network: Network, block_rows: int, n_steps: int) -> bool:
    if n_steps < MIN_STEPS:  # recording would take longer than running
        return False
    Demand.seconds += n_steps * (60e-6 + network.n_weights * (block_rows + 50) * 5e-11)
    if Demand.seconds < COMPILE_AFTER_SECONDS:
        return False
    from rnnport.net.tape import can_replay

    return can_replay()


class Sweep:
    """Calls step(do, *block) on each `size` rows of some arrays. An array may be None."""

    def __init__(self, step: Callable[..., None], size: int, lanes: int = 1) -> None:
        self.step, self.size, self.lanes = step, size, lanes
        self.tapes: dict[tuple[Any, ...], Any] = {}

    def _block(self, arrays: Sequence[Any], per_step: Array | None, k: int) -> list[Any]:
        rows = slice(k * self.size, (k + 1) * self.size)
        block = [None if array is None else array[rows] for array in arrays]
        return block if per_step is None else [per_step[k], *block]

    def run(self, arrays: Sequence[Any], per_step: Array | None = None) -> None:
        """`per_step` has a row for each block, which the step gets as its first array."""
        for k in range(-(-len(arrays[0]) // self.size)):
            self.step(operator.call, *self._block(arrays, per_step, k))

    def replay(
        self, arrays: Sequence[Any], per_step: Array | None = None, pool: Any = None
    ) -> None:
        """As `run`. This thread is the first lane, and `pool` has a free thread for each other."""
        from rnnport.net import native, tape

        n_full, rest = divmod(len(arrays[0]), self.size)
        moves = [0] if per_step is None else [0, per_step.strides[0]]
        moves += [0 if array is None else self.size * array.strides[0] for array in arrays]
        for first, count in ((0, n_full), (n_full, min(rest, 1))):
            if count:
                block = self._block(arrays, per_step, first)
                key = tuple(None if a is None else (a.shape, a.strides) for a in block)
                if key not in self.tapes:
                    self.tapes[key] = tape.Tape(self.step, block, self.lanes)
                starts = [0, *(0 if a is None else a.ctypes.data for a in block)]
                native.run(self.tapes[key].tables, np.array([starts, moves]), count, pool)
