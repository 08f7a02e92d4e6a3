"""Gradient descent, an epoch at a time: on the full batch, or on mini-batches."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net import Do
from rnnport.net.batches import chunks
from rnnport.net.dropout import draw_masks
from rnnport.net.layout import Network, Weights, matrix_buffer
from rnnport.net.losses import OUTPUTS
from rnnport.net.objective import Dropout, Summer, count_correct
from rnnport.net.penalty import mean_cost
from rnnport.net.propagation import Masks, Passes
from rnnport.net.rows import Block, Rows
from rnnport.net.sweep import Sweep, worth_compiling
from rnnport.net.threads import read_ahead, read_together, serial_blas
from rnnport.net.updates import State, Update

CHUNK_BYTES = 2**22
# Rows times weights in a step, for each thread that shares it.
WORK_FOR_A_LANE = 2 * 10**6
MAX_LANES = 8

# A cost this many times the first one seen has diverged, though it has yet to overflow.
EXPLOSION = 1e4

Epochs = Generator[tuple[float, float], None, None]  # cost and accuracy, as met in each epoch


@dataclass(frozen=True)
class Descent:
    solver: str  # "sgd" or "adam"
    rate: float
    decay: float  # alpha / m
    keep: tuple[float, ...]
    shuffle: bool = True
    momentum: float = 0.0
    nesterov: bool = False
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8

    @property
    def drops(self) -> bool:
        return any(p < 1 for p in self.keep)

    def require_stable(self, cost: float, first_cost: float, weights: Weights) -> None:
        if not (cost <= EXPLOSION * (1 + first_cost) and np.isfinite(weights.squared_norm())):
            raise ValueError(
                f"training diverged (the cost reached {cost:.3g}) with the learning rate "
                f"{self.rate:g}; lower learning_rate_init"
            )


def full_batch_epochs(
    summer: Summer,
    weights: Weights,
    state: State,
    plan: Descent,
    n_epochs: int,
    rng: np.random.Generator,
) -> Epochs:
    update, m = Update(summer.network, state, plan), summer.total_weight
    for epoch in range(n_epochs):
        dropout = Dropout(plan.keep, (int(rng.integers(2**62)),)) if plan.drops else None
        sums = summer(weights, True, dropout)
        cost = mean_cost(sums.loss / m, weights, plan.decay)
        if epoch == 0:
            first_cost = cost
        update(weights.flat, sums.gradient, update.schedule(np.array([1 / m]))[0])
        plan.require_stable(cost, first_cost, weights)
        yield cost, sums.correct / m


class MiniBatches:
    """Batches are read, and scored for the history, many at a time: a chunk."""

    def __init__(
        self, network: Network, rows: Rows, size: int, weights: Weights, state: State, plan: Descent
    ) -> None:
        self.network, self.rows, self.size = network, rows, size
        self.weights, self.plan, self.update = weights, plan, Update(network, state, plan)
        self.gradient, self.m = Weights.zeros(network, rows.dtype), rows.total_weight()
        read = network.sizes if plan.drops else (network.sizes[0], network.sizes[-1])
        batch_bytes = (sum(read) + 2 * network.sizes[-1] + 8) * weights.flat.itemsize * size
        self.chunk_size = size * max(1, CHUNK_BYTES // batch_bytes)
        self.logits = matrix_buffer(
            min(self.chunk_size, len(rows)), network.sizes[-1], rows.dtype, True
        )
        self.loss = OUTPUTS[network.output].loss

    def step(
        self, do: Do, scalars: Array, X: Array, logits: Array, targets: Array, w: Any, *masks: Any
    ) -> None:
        net = self.passes[len(X)]
        net.forward(do, self.weights, X, masks, logits)
        net.backward(do, self.weights, masks, logits, targets, w, self.gradient)
        do(self.update, self.weights.flat, self.gradient.flat, scalars)

    def epochs(self, n_epochs: int, rng: np.random.Generator) -> Epochs:
        rows, network = self.rows, self.network
        compiled = worth_compiling(network, self.size, n_epochs * -(-len(rows) // self.size))
        penalty, first_cost = mean_cost(0, self.weights, self.plan.decay), None
        with serial_blas() as threads, ThreadPoolExecutor(MAX_LANES) as pool:
            lanes = min(threads, MAX_LANES, self.size * network.n_weights // WORK_FOR_A_LANE or 1)
            self.passes = Passes(network, rows.dtype, lanes)
            sweep = Sweep(self.step, self.size, lanes)
            train = partial(sweep.replay, pool=pool) if compiled else sweep.run
            reading: Any = partial(read_together, n=lanes)
            if compiled and lanes < threads and len(rows) > self.chunk_size:
                reading = read_ahead
            for _ in range(n_epochs):
                loss = correct = 0.0
                for chunk, masks in reading(self._read, self._orders(rng)):
                    logits = self.logits[: len(chunk.X)]
                    # Dividing by the weight expected of a batch, not by its own, is unbiased.
                    batch_rows = np.minimum(self.size, np.arange(len(logits), 0, -self.size))
                    shares = len(rows) / self.m / batch_rows
                    arrays = [chunk.X, logits, chunk.targets, chunk.weights, *masks]
                    train(arrays, self.update.schedule(shares))
                    if first_cost is None:
                        first: Any = (a if a is None else a[: self.size] for a in arrays[1:4])
                        first_cost = penalty + self.loss(*first) * shares[0]
                    loss += self.loss(logits, chunk.targets, chunk.weights)
                    correct += count_correct(logits, chunk)
                cost = mean_cost(loss / self.m, self.weights, self.plan.decay)
                self.plan.require_stable(cost, first_cost or 0.0, self.weights)
                yield cost, correct / self.m

    def _orders(self, rng: np.random.Generator) -> Iterator[tuple[Array | slice, int]]:
        """Each chunk's rows and the seed of its masks, so that any thread may read it."""
        for where in chunks(len(self.rows), self.chunk_size, rng if self.plan.shuffle else None):
            yield where, int(rng.integers(2**62)) if self.plan.drops else 0

    @np.errstate(all="ignore")
    def _read(self, order: tuple[Array | slice, int]) -> tuple[Block, Masks]:
        chunk, dtype = self.rows.read(order[0]), self.rows.dtype
        return chunk, draw_masks(self.network, self.plan.keep, len(chunk.X), dtype, order[1])
