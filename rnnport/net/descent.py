"""Gradient descent, an epoch at a time: on the full batch, or on mini-batches."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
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
from rnnport.net.threads import serial_blas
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
        n_steps = n_epochs * -(-len(self.rows) // self.size)
        compiled = worth_compiling(self.network, self.size, n_steps)
        with serial_blas() as threads, ThreadPoolExecutor(threads) as pool:
            lanes = max(
                1, min(threads, MAX_LANES, self.size * self.network.n_weights // WORK_FOR_A_LANE)
            )
            self.passes = Passes(self.network, self.rows.dtype, lanes)
            sweep, first_cost = Sweep(self.step, self.size, lanes), None
            penalty = mean_cost(0, self.weights, self.plan.decay)
            for _ in range(n_epochs):
                loss = correct = 0.0
                for chunk, logits in self._trained_chunks(sweep, pool if compiled else None, rng):
                    if first_cost is None:
                        first = (a if a is None else a[: self.size] for a in chunk[2:])
                        share = len(self.rows) / self.m / self.size
                        first_cost = penalty + self.loss(logits[: self.size], *first) * share
                    loss += self.loss(logits, chunk.targets, chunk.weights)
                    correct += count_correct(logits, chunk)
                cost = mean_cost(loss / self.m, self.weights, self.plan.decay)
                self.plan.require_stable(cost, first_cost or 0.0, self.weights)
                yield cost, correct / self.m

    def _read(self, rng: np.random.Generator) -> Iterator[tuple[Block, Masks]]:
        rows, plan = self.rows, self.plan
        for where in chunks(len(rows), self.chunk_size, rng if plan.shuffle else None):
            chunk = rows.read(where)
            yield chunk, draw_masks(self.network, plan.keep, len(chunk.X), rows.dtype, rng)

    def _trained_chunks(
        self, sweep: Sweep, pool: Any, rng: np.random.Generator
    ) -> Iterator[tuple[Block, Array]]:
        """Take the steps of one epoch. With a pool, each chunk is read while the last one trains."""
        reading = self._read(rng)
        coming = next(reading, None)
        while coming is not None:
            chunk, masks = coming
            n, logits = len(chunk.X), self.logits[: len(chunk.X)]
            arrays = [chunk.X, logits, chunk.targets, chunk.weights, *masks]
            # Dividing by the weight expected of a batch, not by its own, is unbiased.
            batch_rows = np.minimum(self.size, np.arange(n, 0, -self.size))
            scalars = self.update.schedule(len(self.rows) / self.m / batch_rows)
            if pool is None:
                sweep.run(arrays, scalars)
                coming = next(reading, None)
            else:
                with sweep.replaying(pool, arrays, scalars):
                    coming = next(reading, None)
            yield chunk, logits
