"""Gradient descent, an epoch at a time: on the full batch, or on mini-batches."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np

from rnnport.arrays import Array
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.net.penalty import mean_cost
from rnnport.net.updates import Descent, State
from rnnport.training.batches import Chunk, chunk_rows, chunks
from rnnport.training.blocks import BlockSteps, Mover
from rnnport.training.objective import Objective, is_long, summer
from rnnport.training.partitions import Data
from rnnport.training.rows import Rows
lazy from rnnport.training.compiled import CompiledSteps

# A cost this many times the first one has diverged, though it has yet to overflow.
EXPLOSION = 1e4

Scores = Iterator[tuple[float, float]]  # each epoch's cost and accuracy, trained as it is drawn


def epochs(
    network: Network,
    data: Data,
    theta: Array,
    state: State,
    plan: Descent,
    batch_size: int,
    n_epochs: int,
    rng: np.random.Generator,
    passes: int | None = None,
) -> Scores:
    """Move `theta` and `state` in place, and yield the cost and accuracy met in each epoch.

    `passes` is as for `summer`, where the job is longer than these epochs.
    """
    move, passes = Mover(network, theta, state, plan), n_epochs if passes is None else passes
    sample, start = data, theta.copy()
    if isinstance(data, Rows) and batch_size < len(data):
        run = _mini_batches(network, data, move, plan, batch_size, n_epochs, rng, passes)
        sample = replace(data, subset=np.asarray(data.locate(np.arange(batch_size))))
    else:
        run = _full_batch(network, data, move, plan, rng, passes)

    @cache
    def first_cost() -> float:
        rows = sample if sample.total_weight() else data
        return Objective(summer(network, rows, 0), plan.decay)(start, False)[0]

    for _ in range(n_epochs):
        with np.errstate(all="ignore"):
            cost, accuracy = next(run)
            stable = cost <= EXPLOSION or cost <= EXPLOSION * (1 + first_cost())
        if not (stable and np.isfinite(theta).all()):
            raise ValueError(
                f"training diverged (the cost reached {cost:.3g}) with the learning rate "
                f"{plan.rate:g}; lower learning_rate_init"
            )
        yield cost, accuracy


def _dropout(plan: Descent, rng: np.random.Generator) -> Dropout | None:
    return Dropout(plan.keep, int(rng.integers(2**62))) if min(plan.keep, default=1) < 1 else None


def _full_batch(
    network: Network, data: Data, move: Mover, plan: Descent, rng: np.random.Generator, passes: int
) -> Scores:
    total = summer(network, data, passes)
    share = 1 / total.total_weight
    for epoch in count():
        sums = total(move.theta, True, _dropout(plan, rng))
        cost = mean_cost(sums.loss, move.theta, share, move.decay)
        move(sums.gradient, plan.schedule(move.state, epoch, np.array([share]))[0])
        yield cost, sums.correct * share


def _mini_batches(
    network: Network,
    rows: Rows,
    move: Mover,
    plan: Descent,
    size: int,
    n_epochs: int,
    rng: np.random.Generator,
    passes: int,
) -> Scores:
    train: Callable[[Iterator[Chunk], int], Iterator[Array]]
    if is_long(network, rows, passes, size):
        train = CompiledSteps(network, rows, size, move, plan)
    else:
        train = BlockSteps(network, rows, size, move)
    share, chunk = 1 / rows.total_weight(), chunk_rows(network, rows, size)

    def planned() -> Iterator[Chunk]:
        for epoch in range(n_epochs):
            for order in chunks(len(rows), chunk, rng if plan.shuffle else None):
                # Dividing by the weight expected of a batch, not by its own, is unbiased.
                shares = len(rows) * share / np.minimum(size, np.arange(len(order), 0, -size))
                yield Chunk(order, plan.schedule(move.state, epoch, shares), _dropout(plan, rng))

    for totals in train(planned(), -(-len(rows) // chunk)):
        loss, correct = totals.tolist()
        yield mean_cost(loss, move.theta, share, move.decay), correct * share
