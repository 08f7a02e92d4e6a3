"""Gradient descent, an epoch at a time: on the full batch, or on mini-batches."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rnnport.arrays import Array
from rnnport.engine.interface import Chunk
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.net.penalty import mean_cost
from rnnport.net.updates import Descent, Optimizer, State
from rnnport.training.backends import Backend, mini_batch_steps, summed_loss
from rnnport.training.batches import chunk_rows, chunks
from rnnport.training.cost import Cost
from rnnport.training.partitions import Data
from rnnport.training.rows import Rows

# A cost this many times the first one has diverged, though it has yet to overflow.
EXPLOSION = 1e4

type Scores = Iterator[tuple[float, float]]  # each epoch's cost and accuracy


def epochs(
    network: Network,
    data: Data,
    theta: Array,
    state: State,
    descent: Descent,
    batch_size: int,
    n_epochs: int,
    rng: np.random.Generator,
    backend: Backend,
) -> Scores:
    """Move `theta` and `state` in place, and yield the cost and accuracy met in each epoch."""
    optimizer = Optimizer(network, theta, state, descent)
    start = theta.copy()
    sample = data
    if isinstance(data, Rows) and batch_size < len(data):
        scores = _mini_batches(network, data, optimizer, batch_size, n_epochs, rng, backend)
        sample = replace(data, subset=np.asarray(data.locate(np.arange(batch_size))))
    else:
        scores = _full_batch(network, data, optimizer, n_epochs, rng, backend)

    @cache
    def first_cost() -> float:
        rows = sample if sample.total_weight() else data
        loss = summed_loss(network, rows, Backend.NUMPY, keep=False)
        return Cost(loss, descent.decay).cost(start)

    for _ in range(n_epochs):
        with np.errstate(all="ignore"):
            cost, accuracy = next(scores)
            stable = cost <= EXPLOSION or cost <= EXPLOSION * (1 + first_cost())
        if not (stable and np.isfinite(theta).all()):
            raise ValueError(
                f"training diverged (the cost reached {cost:.3g}) with the learning rate "
                f"{descent.rate:g}; lower learning_rate_init"
            )
        yield cost, accuracy


def _dropout(descent: Descent, rng: np.random.Generator) -> Dropout | None:
    if all(keep == 1 for keep in descent.keep):
        return None
    return Dropout(descent.keep, int(rng.integers(2**62)))


def _full_batch(
    network: Network,
    data: Data,
    optimizer: Optimizer,
    n_epochs: int,
    rng: np.random.Generator,
    backend: Backend,
) -> Scores:
    loss = summed_loss(network, data, backend, keep=n_epochs > 1)
    share = 1 / loss.total_weight
    for epoch in range(n_epochs):
        sums = loss(optimizer.theta, with_gradient=True, dropout=_dropout(optimizer.descent, rng))
        cost = mean_cost(sums.loss, optimizer.theta, share, optimizer.decay)
        (constants,) = optimizer.schedule(epoch, np.array([share]))
        optimizer.step(sums.gradient, constants)
        yield cost, sums.correct * share


def _mini_batches(
    network: Network,
    rows: Rows,
    optimizer: Optimizer,
    batch_size: int,
    n_epochs: int,
    rng: np.random.Generator,
    backend: Backend,
) -> Scores:
    steps = mini_batch_steps(network, rows, backend, batch_size, optimizer)
    share = 1 / rows.total_weight()
    chunk_size = chunk_rows(network, rows, batch_size)
    shuffler = rng if optimizer.descent.shuffle else None

    def every_chunk() -> Iterator[Chunk]:
        for epoch in range(n_epochs):
            for order in chunks(len(rows), chunk_size, shuffler):
                batch_sizes = np.minimum(batch_size, np.arange(len(order), 0, -batch_size))
                # Dividing by the weight expected of a batch, not by its own, is unbiased.
                constants = optimizer.schedule(epoch, len(rows) * share / batch_sizes)
                yield Chunk(order, constants, _dropout(optimizer.descent, rng))

    for loss, correct in steps.epochs(every_chunk(), math.ceil(len(rows) / chunk_size)):
        yield mean_cost(loss, optimizer.theta, share, optimizer.decay), correct * share
