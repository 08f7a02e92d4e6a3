"""The cost and gradient of a whole data set: blocks added up, penalised once, and divided."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from rnnport.arrays import Array
from rnnport.net.dropout import draw_masks
from rnnport.net.layout import Network, Weights
from rnnport.net.propagation import Passes
from rnnport.net.rows import Block, Rows, spans
from rnnport.net.threads import in_lanes

# Converted blocks are kept between evaluations up to this size, and read afresh beyond it.
KEEP_BYTES = 2**30


class Dropout(NamedTuple):
    keep: Sequence[float]
    seed: tuple[int, ...]


class Sums(NamedTuple):
    """Totals over rows, unpenalised. The gradient may be a buffer that the next call reuses."""

    loss: float
    correct: float
    gradient: Array


class Summer(Protocol):
    network: Network
    dtype: Any
    total_weight: float

    def __call__(self, weights: Weights, slope: bool, dropout: Dropout | None = None) -> Sums: ...


def count_correct(logits: Array, block: Block) -> float:
    right = logits.argmax(1) == block.labels
    return float(np.count_nonzero(right) if block.weights is None else block.weights @ right)


class _Lane:
    """What one thread writes to."""

    def __init__(self, network: Network, dtype: Any) -> None:
        self.passes = Passes(network, dtype)
        self.total = Weights.zeros(network, dtype)
        self.part = Weights.zeros(network, dtype)


class BlockSum:
    """Adds up the passes over rows in memory. `score` counts the right answers as well."""

    def __init__(self, network: Network, rows: Rows, score: bool = False, keep: bool = True):
        self.network, self.dtype, self.score = network, rows.dtype, score
        self.lanes: dict[int, _Lane] = {}
        self.rows, self.total_weight = rows, rows.total_weight()
        sizes, itemsize = self.network.sizes, np.dtype(self.dtype).itemsize
        self.spans = spans(len(rows), (sizes[0] + 3 * sum(sizes[1:])) * itemsize)
        keep = keep and len(rows) * (sizes[0] + sizes[-1]) * itemsize <= KEEP_BYTES
        self.blocks = [rows.read(span) for span in self.spans] if keep else None

    def __call__(self, weights: Weights, slope: bool, dropout: Dropout | None = None) -> Sums:
        @np.errstate(all="ignore")  # overflow is either harmless or shows in the cost
        def add_run(k: int, run: Sequence[int]) -> Sums:
            if k not in self.lanes:
                self.lanes[k] = _Lane(self.network, self.dtype)
            lane, loss, correct = self.lanes[k], 0.0, 0.0
            for i in run:
                block = self.blocks[i] if self.blocks else self.rows.read(self.spans[i])
                n_rows, masks = len(block.X), None
                if dropout:
                    # Seeded by block, so that the masks do not depend on the number of threads.
                    rng = np.random.default_rng((*dropout.seed, i))
                    masks = draw_masks(self.network, dropout.keep, n_rows, self.dtype, rng)
                net = lane.passes[n_rows]
                logits = net.forward(weights, block.X, masks)
                loss += net.output.loss(logits, block.targets, block.weights)
                if self.score:
                    correct += count_correct(logits, block)
                if slope:
                    into = lane.total if i == run[0] else lane.part
                    net.backward(weights, block.targets, block.weights, into)
                    if into is lane.part:
                        lane.total.flat += into.flat
            return Sums(loss, correct, lane.total.flat)

        return add_sums(*in_lanes(add_run, range(len(self.spans))))


def add_sums(*parts: Sums) -> Sums:
    return parts[0] if len(parts) == 1 else Sums(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]


def mean_gradient(summed: Any, theta: Any, share: Any, decay: Any) -> Any:
    """The cost's gradient, for arrays or for one weight. `decay` is 0 on biases."""
    return summed * share + theta * decay


def mean_cost(mean_loss: float, weights: Weights, decay: float) -> float:
    return mean_loss + decay / 2 * weights.squared_norm() if decay else mean_loss


def decay_vector(network: Network, decay: float, dtype: Any) -> Array:
    vector = np.full(network.n_weights, decay, dtype)
    for matrix in network.matrices(vector):
        matrix[0] = 0
    return vector


class Objective:
    """Mean loss plus alpha / (2 m) times the squared non-bias weights."""

    def __init__(self, summer: Summer, alpha: float) -> None:
        self.summer = summer
        self.weights = Weights.zeros(summer.network, summer.dtype)
        self.decay = alpha / summer.total_weight
        self.decays = decay_vector(summer.network, self.decay, summer.dtype)
        # The cost, accuracy and gradient at `weights`, from the last call.
        self.value = self.accuracy = 0.0
        self.latest: Array | None = None

    def __call__(self, theta: Array, slope: bool = True) -> tuple[float, Array | None]:
        self.weights.flat[:] = theta
        m = self.summer.total_weight
        sums = self.summer(self.weights, slope)
        self.accuracy = sums.correct / m
        self.latest = None
        if slope:
            self.latest = mean_gradient(sums.gradient, self.weights.flat, 1 / m, self.decays)
        self.value = mean_cost(sums.loss / m, self.weights, self.decay)
        return self.value, self.latest

    def cost(self, theta: Array) -> float:
        """For optimisers that ask for the cost and then, nearly always, the gradient there."""
        return self(theta)[0]

    def gradient(self, theta: Array) -> Array:
        if self.latest is None or theta.tobytes() != self.weights.flat.tobytes():
            self(theta)
        assert self.latest is not None
        return self.latest
