"""The cost and gradient of a whole data set: blocks added up, penalised once, and divided."""

from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.net.penalty import decay_vector, mean_cost, mean_gradient
from rnnport.training.batches import UPDATE_ROWS, row_work
from rnnport.training.blocks import BlockSum, Sums
from rnnport.training.partitions import Data, Partitions, PartitionSum
from rnnport.training.rows import Rows
lazy from rnnport.training.compiled import CompiledSum

# Numba takes about this long to start, once its code is cached.
COMPILE_SECONDS = 0.5
# NumPy's time for the calls of one pass, and for each byte of a weight times a row.
CALL_SECONDS, BYTE_SECONDS = 35e-6, 1.3e-11


class Summer(Protocol):
    network: Network
    dtype: DTypeLike
    total_weight: float

    def __call__(self, theta: Array, slope: bool, dropout: Dropout | None = None) -> Sums: ...


def is_long(network: Network, rows: Rows, passes: int, batch_size: int) -> bool:
    """Whether to compile: a rough estimate of NumPy's time, from the job's sizes alone."""
    steps = -(-len(rows) // batch_size)
    work = len(rows) * row_work(network, rows) + steps * UPDATE_ROWS * network.n_weights
    seconds = steps * CALL_SECONDS + work * np.dtype(rows.dtype).itemsize * BYTE_SECONDS
    # Mini-batches also gather their rows and move the weights, which doubles the time.
    return passes * seconds * min(steps, 2) > COMPILE_SECONDS


def summer(network: Network, data: Data, passes: int, score: bool = True) -> Summer:
    """`passes` is how often the whole job expects to sum such rows. At 0 it is never compiled."""
    if isinstance(data, Partitions):
        return PartitionSum(network, data)
    if is_long(network, data, passes, len(data)):
        return CompiledSum(network, data, score)
    return BlockSum(network, data, passes != 1, score)


class Objective:
    """Mean loss plus decay / 2 times the squared non-bias weights. decay is alpha / m."""

    def __init__(self, summer: Summer, decay: float) -> None:
        self.summer, self.decay = summer, decay_vector(summer.network, decay, np.float64)
        # From the last call.
        self.value = self.accuracy = 0.0
        self.slope = np.empty(0)
        self._point: bytes | None = None

    def __call__(self, theta: Array, slope: bool = True) -> tuple[float, Array]:
        sums, share = self.summer(theta, slope), 1 / self.summer.total_weight
        self.accuracy = sums.correct * share
        self.value = mean_cost(sums.loss, theta, share, self.decay)
        if slope:
            self.slope = mean_gradient(sums.gradient, theta, share, self.decay)
        self._point = theta.tobytes() if slope else None
        return self.value, self.slope

    def cost(self, theta: Array) -> float:
        """For optimisers that ask for the cost and then, nearly always, the gradient there."""
        return self(theta)[0]

    def is_at(self, theta: Array) -> bool:
        """Whether `slope` is the gradient there."""
        return theta.tobytes() == self._point

    def gradient(self, theta: Array) -> Array:
        return self.slope if self.is_at(theta) else self(theta)[1]
