"""Running both sides from one place in the random stream, and seeing where each ends."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.crosscheck import locks
from rnnport.crosscheck.comparison import Discrepancy
from rnnport.r.random import SHARED, Stream

BLOCK = 624  # the Mersenne Twister's state is renewed after this many draws
MOST_BLOCKS = 20_000


class SeededCall(NamedTuple):
    result: object
    start: Array  # as .Random.seed: the kind, the position in the block, and the block
    end: Array


def seeded(function: Callable[[], object], seed: float) -> SeededCall:
    """Call after ``set.seed(seed)``, and then put the caller's stream back."""
    with locks.PROOF.lock:
        before = SHARED.state
        try:
            SHARED.set_seed(seed)
            start = SHARED.state
            return SeededCall(function(), start, SHARED.state)
        finally:
            SHARED.state = before


def stream_fault(in_r: SeededCall, in_python: SeededCall) -> Discrepancy | None:
    if in_r.end[0] != in_python.end[0] and not np.array_equal(in_python.start, in_python.end):
        side = "R" if in_r.end[0] < in_python.end[0] else "Python"
        cause = (
            f'only {side} samples as R did before 3.6; see r.set_seed\'s sample_kind="Rounding".'
        )
        return Discrepancy(np.inf, "the random streams are of different kinds.", cause)
    if np.array_equal(in_r.end[1:], in_python.end[1:]):
        return None
    theirs, ours = _count(in_r), _count(in_python)
    text = "the random streams end at different places."
    if theirs is None or ours is None:
        return Discrepancy(
            np.inf, text, "a different number of random draws, or a seed set on the way."
        )
    cause = f"a different number of random draws: R took {theirs} uniforms, and Python {ours}."
    advice = " A normal draw takes two." if ours else " Draw with rnnport.r, not with NumPy."
    return Discrepancy(np.inf, text, cause + advice)


def _count(run: SeededCall) -> int | None:
    """How many uniforms the call drew, if the stream gets from its start to its end."""
    stream = Stream()
    stream.state = run.start
    for blocks in range(MOST_BLOCKS):
        if np.array_equal(stream.state[2:], run.end[2:]):
            return int(blocks * BLOCK + run.end[1] - run.start[1])
        stream.runif(BLOCK)
    return None
