"""The compiled back end's mini-batch steps.

A step has two phases: the threads share out the batch's rows to find the gradient, and then the
weights to move them. Meanwhile another thread shuffles and reads the next chunk of batches.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.engine import first_layer, tasks
from rnnport.engine.feeding import Feeder
from rnnport.engine.formulas import UPDATES
from rnnport.engine.inputs import Feed
from rnnport.engine.interface import Chunk, RowSource
from rnnport.engine.kernels import FIRST, SECOND, THETA
from rnnport.engine.phases import run_phases
from rnnport.engine.tasks import (
    ADD_GRADIENT,
    IDLE,
    SET_GRADIENT,
    UPDATE,
    Task,
    part_tasks,
    task_table,
)
from rnnport.engine.threads import CORES, read_ahead
from rnnport.engine.work import CALL_WORK, row_work, step_work
from rnnport.engine.workspace import Mirror, Update, count_parts, new_workspace
from rnnport.net.layout import Network
from rnnport.net.updates import Optimizer

# The least work that is worth a thread, when compiled code wakes it.
THREAD_WORK = 10**6


class PreparedChunk(NamedTuple):
    feed: Feed
    update: Update
    table: Array


class CompiledSteps:
    """A `MiniBatchSteps`. It works on copies of the optimiser's arrays, written back each epoch."""

    def __init__(
        self, network: Network, rows: RowSource, batch_size: int, optimizer: Optimizer
    ) -> None:
        self.batch_size = batch_size
        self.feeder = Feeder(network, rows)
        self.rule = UPDATES.number(optimizer.rule)
        self.decay = np.array([0, optimizer.descent.decay], rows.dtype)

        self.n_parts = count_parts(network, rows, batch_size, CORES, THREAD_WORK)
        # Threads are woken one by one, so the best number grows only as the root of the work.
        worth = math.isqrt(2 * step_work(network, rows, batch_size) // THREAD_WORK)
        self.n_pieces = max(self.n_parts, min(CORES, worth))
        # A huge batch takes several rounds, so that Ctrl-C is felt between them.
        self.n_rounds = batch_size * row_work(network, rows) // CALL_WORK + 1

        self.space = new_workspace(network, rows, self.n_parts, score=True)
        self.first = first_layer.plain(rows.dtype)
        if self.n_rounds == 1:
            self.first = first_layer.scheduled(
                self.space, self.n_pieces, batch_size, self.feeder.density, self.feeder.is_dense
            )
        self.mirrors = [
            Mirror(network, optimizer.theta, self.space, THETA),
            Mirror(network, optimizer.state.first, self.space, FIRST),
            Mirror(network, optimizer.state.second, self.space, SECOND),
        ]
        for mirror in self.mirrors:
            mirror.copy_in()

    def epochs(self, chunks: Iterator[Chunk], per_epoch: int) -> Iterator[tuple[float, float]]:
        prepared = map(self._prepare, chunks, cycle((0, 1)))
        ready: list[PreparedChunk] = []
        while True:
            self.space.totals.fill(0)
            try:
                read_ahead(prepared, self._run, ready, per_epoch)
            finally:  # so that Ctrl-C keeps the weights reached
                for mirror in self.mirrors:
                    mirror.copy_out()
            loss, correct = self.space.totals.sum(axis=0).tolist()
            yield loss, correct

    def _prepare(self, chunk: Chunk, buffer: int) -> PreparedChunk:
        if len(self.first.results):  # an early first layer reads its own columns
            feed = self.feeder.read_later(chunk.order, buffer, self.batch_size)
        else:
            feed = self.feeder.read(chunk.order, buffer)
        return PreparedChunk(
            self.feeder.with_dropout(feed, chunk.dropout),
            Update(self.rule, self.decay, chunk.steps, self.n_pieces),
            self._table(len(chunk.order)),
        )

    def _table(self, n_rows: int) -> Array:
        """The tasks for a chunk: each batch has a phase for each round, and one for its update."""
        starts = np.arange(0, n_rows, self.batch_size)
        stops = np.minimum(starts + self.batch_size, n_rows)
        n_batches, n_fields = len(starts), len(Task._fields)
        pieces = np.arange(self.n_pieces)

        shares = part_tasks(ADD_GRADIENT, starts, stops, self.n_rounds * self.n_parts)
        rounds, parts = np.divmod(shares.owner, self.n_parts)
        shares = shares._replace(
            kind=np.where(rounds == 0, SET_GRADIENT, ADD_GRADIENT), owner=parts
        )
        batches = np.arange(n_batches)
        updates: Task[Array | int] = Task(
            UPDATE, starts[:, None], stops[:, None], pieces, batches[:, None]
        )

        table = np.full((n_batches, self.n_rounds + 1, self.n_pieces, n_fields), IDLE)
        table[:, rounds, parts] = task_table(shares)
        table[:, -1] = task_table(updates)
        # An update of no rows comes first, for an early first layer to begin the first batch.
        opening = task_table(Task(UPDATE, 0, 0, pieces, 0))
        return np.vstack([opening[None], table.reshape(-1, self.n_pieces, n_fields)])

    def _run(self, chunk: PreparedChunk) -> None:
        run = partial(tasks.run, self.space, chunk.feed, self.first, chunk.update)
        if self.n_rounds == 1:
            run_phases(run, chunk.table)
            return
        for phase in chunk.table:
            run_phases(run, phase[None])
