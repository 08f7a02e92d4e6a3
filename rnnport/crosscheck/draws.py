"""Running both sides from one place in the random stream, and seeing where each ends."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.crosscheck.comparison import Fault
from rnnport.r.random import SHARED, Stream

BLOCK = 624  # the Mersenne Twister's state is renewed after this many draws
MOST_BLOCKS = 20_000


class Run(NamedTuple):
    result: object
    start: Array  # as .Random.seed: the kind, the position in the block, and the block
    end: Array


def seeded(function: Callable[[], object], seed: float) -> Run:
    """Call after ``set.seed(seed)``, and then put the caller's stream back."""
    before = SHARED.state
    try:
        SHARED.set_seed(seed)
        start = SHARED.state
        return Run(function(), start, SHARED.state)
    finally:
        SHARED.state = before


def stream_fault(in_r: Run, in_python: Run) -> Fault | None:
    if in_r.end[0] != in_python.end[0] and not np.array_equal(in_python.start, in_python.end):
        side = "R" if in_r.end[0] < in_python.end[0] else "Python"
        cause = (
            f'only {side} samples as R did before 3.6; see r.set_seed\'s sample_kind="Rounding".'
        )
        return Fault(np.inf, "the random streams are of different kinds.", cause)
    if np.array_equal(in_r.end[1:], in_python.end[1:]):
        return None
    theirs, ours = _count(in_r), _count(in_python)
    text = "the random streams end at different places."
    if theirs is None or ours is None:
        return Fault(np.inf, text, "a different number of random draws, or a seed set on the way.")
    cause = f"a different number of random draws: R took {theirs} uniforms, and Python {ours}."
    advice = " A normal draw takes two." if ours else " Draw with rnnport.r, not with NumPy."
    return Fault(np.inf, text, cause + advice)


def _count(run: Run) -> int | None:
    stream = Stream()
    stream.state = run.start
    for blocks in range(MOST_BLOCKS):
        if np.array_equal(stream.state[2:], run.end[2:]):
            return int(blocks * BLOCK + run.end[1] - run.start[1])
        stream.runif(BLOCK)
    return None
