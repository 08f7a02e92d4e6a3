"""Gradient descent, an epoch at a time: on the full batch, or on mini-batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rnnport.net.batches import chunks
from rnnport.net.dropout import draw_masks
from rnnport.net.layout import Network, Weights
from rnnport.net.objective import Dropout, Summer, count_correct, mean_cost
from rnnport.net.propagation import Masks, Passes, layer_buffer
from rnnport.net.rows import BLOCK_BYTES, Block, Rows
from rnnport.net.threads import prefetched
from rnnport.net.updates import Updater

# A cost this many times the first one seen has diverged, though it has yet to overflow.
EXPLOSION = 1e4

Epochs = Iterator[tuple[float, float]]  # cost and accuracy, as met during each epoch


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
    updater: Updater,
    plan: Descent,
    n_epochs: int,
    rng: np.random.Generator,
) -> Epochs:
    step, m = updater.stepper(plan, plan.decay, n_epochs), summer.total_weight
    for epoch in range(n_epochs):
        dropout = Dropout(plan.keep, (int(rng.integers(2**62)),)) if plan.drops else None
        sums = summer(weights, True, dropout)
        cost = mean_cost(sums.loss / m, weights, plan.decay)
        if epoch == 0:
            first_cost = cost
        step(weights.flat, sums.gradient, 1 / m)
        plan.require_stable(cost, first_cost, weights)
        yield cost, sums.correct / m


def mini_batch_epochs(
    network: Network,
    rows: Rows,
    batch_size: int,
    weights: Weights,
    updater: Updater,
    plan: Descent,
    n_epochs: int,
    rng: np.random.Generator,
) -> Epochs:
    """Batches are read, and scored for the history, several at a time: a chunk."""
    n_rows, m, dtype = len(rows), rows.total_weight(), rows.dtype
    step = updater.stepper(plan, plan.decay, n_epochs * -(-n_rows // batch_size))
    passes, gradient = Passes(network, dtype), Weights.zeros(network, dtype)
    row_bytes = (sum(network.sizes) + 8) * weights.flat.itemsize
    chunk_size = batch_size * max(1, 2 * BLOCK_BYTES // (row_bytes * batch_size))
    all_logits = layer_buffer(min(chunk_size, n_rows), network.sizes[-1], dtype)
    first_cost = None

    def read() -> Iterator[tuple[Block, Masks]]:
        for where in chunks(n_rows, chunk_size, rng if plan.shuffle else None):
            block = rows.read(where)
            yield block, draw_masks(network, plan.keep, len(block.X), dtype, rng)

    for _ in range(n_epochs):
        loss = correct = 0.0
        for block, masks in prefetched(read()) if n_rows > chunk_size else read():
            X, _, targets, row_weights = block
            logits, drops = all_logits[: len(X)], plan.drops
            for start in range(0, len(X), batch_size):
                at = slice(start, start + batch_size)
                batch, hot = X[at], targets[at]
                net, weighting = (
                    passes[len(batch)],
                    None if row_weights is None else row_weights[at],
                )
                dropped = [None if k is None else k[at] for k in masks] if drops else None
                logits[at] = net.forward(weights, batch, dropped)
                # Dividing by the weight expected of a batch, not by its own, is unbiased.
                share = n_rows / (m * len(batch))
                if first_cost is None:
                    first_loss = net.output.loss(logits[at], hot, weighting) * share
                    first_cost = mean_cost(first_loss, weights, plan.decay)
                net.backward(weights, hot, weighting, gradient)
                step(weights.flat, gradient.flat, share)
            loss += net.output.loss(logits, targets, row_weights)
            correct += count_correct(logits, block)
        cost = mean_cost(loss / m, weights, plan.decay)
        plan.require_stable(cost, first_cost or 0.0, weights)
        yield cost, correct / m
