"""The cost and gradient of a whole data set: blocks added up, penalised once, and divided."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from rnnport.arrays import Array
from rnnport.net import Do
from rnnport.net.dropout import draw_masks
from rnnport.net.layout import CACHE_LINE, Network, Weights, matrix_buffer
from rnnport.net.losses import OUTPUTS, best_class
from rnnport.net.penalty import decay_vector, mean_cost, mean_gradient
from rnnport.net.propagation import NARROW, Passes
from rnnport.net.rows import Block, Rows, block_rows, spans
from rnnport.net.sweep import Sweep, worth_compiling
from rnnport.net.threads import in_lanes

# Converted rows are kept between evaluations up to this size, and read afresh beyond it.
KEEP_BYTES = 2**30
CHUNK_BYTES = 2**23
MIN_CHUNKS = 4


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
    right = best_class(logits) == block.labels
    return float(np.count_nonzero(right) if block.weights is None else block.weights @ right)


class _Lane:
    """One thread's buffers, and its step on a block."""

    def __init__(self, owner: "BlockSum", weights: Weights, slope: bool) -> None:
        network, dtype = owner.network, owner.dtype
        self.weights, self.slope, self.alone = weights, slope, owner.n_blocks == 1
        self.passes, self.sweep = Passes(network, dtype), Sweep(self.step, owner.block_rows)
        self.logits = matrix_buffer(owner.spans[0].stop, network.sizes[-1], dtype, True)
        self.calls: list[Callable[[], Any]] = []
        self.total = Weights.zeros(network, dtype)
        self.part = self.total if self.alone else Weights.zeros(network, dtype)

    def step(self, do: Do, X: Array, logits: Array, targets: Array, w: Any, *masks: Any) -> None:
        net = self.passes[len(X)]
        net.forward(do, self.weights, X, masks, logits)
        if self.slope:
            net.backward(do, self.weights, masks, logits, targets, w, self.part)
            if not self.alone:
                do(np.add, self.total.flat, self.part.flat, self.total.flat)

    def repeat(self, arrays: list[Any]) -> None:
        """The step on arrays that are the same each time, so that its views are made once."""
        if not self.calls:
            calls: list[Callable[[], Any]] = []
            self.step(lambda f, *operands: calls.append(partial(f, *operands)), *arrays)
            self.calls = calls
        for call in self.calls:
            call()


class BlockSum:
    """Adds up the passes over rows in memory. Blocks are read and scored a few at a time: a chunk.

    `score` counts the right answers too. `calls` is how often the caller expects to call: at 1
    no rows are kept, and at 0 they are kept but Numba is never started.
    """

    def __init__(self, network: Network, rows: Rows, calls: int, score: bool = False) -> None:
        self.network, self.rows, self.score = network, rows, score
        self.dtype, self.total_weight = rows.dtype, rows.total_weight()
        self.loss = OUTPUTS[network.output].loss
        sizes, itemsize = network.sizes, np.dtype(self.dtype).itemsize
        row_bytes = (sizes[0] + 3 * sum(sizes[1:])) * itemsize
        self.block_rows = block_rows(row_bytes)
        input_heavy = sizes[0] >= 256 and network.n_weights * itemsize <= 2**18
        if calls > 1 and input_heavy and len(rows) > 4 * self.block_rows:
            self.block_rows = 64  # short enough for the first layer's gradient to be tiled
        self.n_blocks = -(-len(rows) // self.block_rows)
        in_chunk = min(
            CHUNK_BYTES // (self.block_rows * row_bytes), -(-self.n_blocks // MIN_CHUNKS)
        )
        self.spans = spans(len(rows), self.block_rows * max(1, in_chunk))
        keep = calls != 1 and len(rows) * (sizes[0] + sizes[-1]) * itemsize <= KEEP_BYTES
        self.chunks = [self._kept(rows.read(span)) for span in self.spans] if keep else None
        self.calls, self.compiled = calls if calls > 1 else 0, False
        self.lanes: dict[tuple[int, Weights, bool], _Lane] = {}

    def _kept(self, chunk: Block) -> Block:
        if self.network.sizes[1] >= NARROW:
            return chunk
        # A narrow first layer is twice as fast on features stored by column, as it is itself.
        # Each column starts on a cache line, and they are an odd number of lines apart.
        n_rows, line = len(chunk.X), CACHE_LINE // chunk.X.itemsize
        padded = (-(-n_rows // line) | 1) * line
        X = matrix_buffer(padded, chunk.X.shape[1], self.dtype, True)[:n_rows]
        X[:] = chunk.X
        return chunk._replace(X=X)

    def __call__(self, weights: Weights, slope: bool, dropout: Dropout | None = None) -> Sums:
        if len(self.spans) == 1:
            return self._add_run(weights, slope, dropout, 0, (0,))
        if self.calls and not self.compiled:
            self.compiled = worth_compiling(
                self.network, self.block_rows, self.calls * self.n_blocks
            )
            self.calls = 1  # any call past those foreseen counts as it comes
        work = partial(self._add_run, weights, slope, dropout)
        return add_sums(*in_lanes(work, range(len(self.spans))))

    @np.errstate(all="ignore")  # overflow is either harmless or shows in the cost
    def _add_run(
        self, weights: Weights, slope: bool, dropout: Dropout | None, k: int, run: Sequence[int]
    ) -> Sums:
        if (lane := self.lanes.get((k, weights, slope))) is None:
            lane = self.lanes[k, weights, slope] = _Lane(self, weights, slope)
        if not lane.alone:
            lane.total.flat.fill(0)
        loss = correct = 0.0
        for i in run:
            chunk = self.chunks[i] if self.chunks else self.rows.read(self.spans[i])
            logits = lane.logits[: len(chunk.X)]
            arrays = [chunk.X, logits, chunk.targets, chunk.weights]
            if dropout:
                # Seeded by chunk, so that the masks do not depend on the number of threads.
                seed = (*dropout.seed, i)
                arrays += draw_masks(self.network, dropout.keep, len(logits), self.dtype, seed)
            if lane.alone and self.chunks and not dropout:
                lane.repeat(arrays)
            else:
                (lane.sweep.replay if self.compiled else lane.sweep.run)(arrays)
            loss += self.loss(logits, chunk.targets, chunk.weights)
            if self.score:
                correct += count_correct(logits, chunk)
        return Sums(loss, correct, lane.total.flat)


def add_sums(*parts: Sums) -> Sums:
    return parts[0] if len(parts) == 1 else Sums(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]


class Objective:
    """Mean loss plus decay / 2 times the squared non-bias weights. decay is alpha / m."""

    def __init__(self, summer: Summer, decay: float) -> None:
        self.summer = summer
        self.weights = Weights.zeros(summer.network, summer.dtype)
        self.decay = decay
        self.decays = decay_vector(summer.network, self.decay, summer.dtype)
        # The cost, accuracy and gradient at `weights`, from the last call.
        self.value = self.accuracy = 0.0
        self.latest: Array | None = None

    def __call__(self, theta: Array, slope: bool = True) -> tuple[float, Array | None]:
        self.latest = None
        self.weights.flat[:] = theta
        m = self.summer.total_weight
        sums = self.summer(self.weights, slope)
        self.accuracy = sums.correct / m
        self.value = mean_cost(sums.loss / m, self.weights, self.decay)
        if slope:
            self.latest = mean_gradient(sums.gradient, self.weights.flat, 1 / m, self.decays)
        return self.value, self.latest

    def cost(self, theta: Array) -> float:
        """For optimisers that ask for the cost and then, nearly always, the gradient there."""
        return self(theta)[0]

    def gradient(self, theta: Array) -> Array:
        if self.latest is None or theta.tobytes() != self.weights.flat.tobytes():
            self(theta)
        assert self.latest is not None
        return self.latest
