"""The compiled back end's loss and gradient of a whole data set."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rnnport.arrays import Array
from rnnport.engine import first_layer, tasks
from rnnport.engine.feeding import Feeder
from rnnport.engine.inputs import Feed
from rnnport.engine.interface import KEEP_BYTES, RowSource, Sums
from rnnport.engine.kernels import GRADIENTS, THETA
from rnnport.engine.phases import run_phases
from rnnport.engine.tasks import ADD_GRADIENT, LOSS, SET_GRADIENT, part_tasks, task_table
from rnnport.engine.threads import CORES, read_ahead
from rnnport.engine.work import CALL_WORK, row_work
from rnnport.engine.workspace import MIN_BLOCK_ROWS, Mirror, Update, count_parts, new_workspace
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network

# The least work that is worth a thread, when Python must wake it.
THREAD_WORK = 2 * 10**6
CHUNK_VALUES = 2**23


class CompiledLoss:
    """A `SummedLoss`. It goes through the rows in chunks, and each chunk is one phase of tasks."""

    def __init__(self, network: Network, rows: RowSource, *, score: bool, keep: bool) -> None:
        self.network = network
        self.total_weight = rows.total_weight()
        self.feeder = Feeder(network, rows)
        size = _chunk_rows(network, rows)
        self.starts = np.arange(0, len(rows), size)
        self.lengths = np.minimum(size, len(rows) - self.starts)

        # With parts to spare, a thread that starts late or is held up just takes fewer.
        n_parts = count_parts(network, rows, size, 2 * CORES, THREAD_WORK)
        self.loss_tasks = self._tasks(LOSS, n_parts)
        self.gradient_tasks = self._tasks(ADD_GRADIENT, n_parts)
        self.gradient_tasks[0] = self._tasks(SET_GRADIENT, n_parts)[0]

        self.space = new_workspace(network, rows, n_parts, score)
        self.theta = np.empty(network.n_weights, rows.dtype)
        self.gradient = np.empty_like(self.theta)
        self.theta_mirror = Mirror(network, self.theta, self.space, THETA)
        self.gradient_mirror = Mirror(network, self.gradient, self.space, GRADIENTS)
        self.first = first_layer.plain(rows.dtype)
        self.no_update = Update(0, np.empty(0, rows.dtype), np.empty((0, 0), rows.dtype), 0)

        self.kept: list[Feed] = []
        if keep and len(rows) * (8 + rows.row_values) * self.theta.itemsize <= KEEP_BYTES:
            self.kept = [self._read(chunk, buffer=chunk) for chunk in range(len(self.starts))]

    def __call__(self, theta: Array, with_gradient: bool, dropout: Dropout | None = None) -> Sums:
        self.theta[:] = theta
        self.theta_mirror.copy_in()
        self.space.totals.fill(0)
        tables = self.gradient_tasks if with_gradient else self.loss_tasks
        chunks = zip(self._feeds(dropout), tables, strict=True)
        if self.kept and not dropout:  # there is nothing to read ahead
            for chunk in chunks:
                self._run(chunk)
        else:
            read_ahead(chunks, self._run, [], len(tables))
        if with_gradient:
            summed, *others = self.space.memory[GRADIENTS:]
            for other in others:
                summed += other
            self.gradient_mirror.copy_out()
        loss, correct = self.space.totals.sum(axis=0).tolist()
        return Sums(loss, correct, self.gradient)

    def _tasks(self, kind: int, n_parts: int) -> Array:
        """For each chunk, a table of one phase."""
        starts = np.zeros_like(self.lengths)
        return task_table(part_tasks(kind, starts, self.lengths, n_parts))[:, None]

    def _read(self, chunk: int, buffer: int) -> Feed:
        return self.feeder.read(self.starts[chunk] + np.arange(self.lengths[chunk]), buffer)

    def _feeds(self, dropout: Dropout | None) -> Iterator[Feed]:
        for chunk, start in enumerate(self.starts.tolist()):
            feed = self.kept[chunk] if self.kept else self._read(chunk, buffer=chunk % 2)
            yield self.feeder.with_dropout(feed, dropout, start)

    def _run(self, chunk: tuple[Feed, Array]) -> None:
        feed, table = chunk
        run_phases(partial(tasks.run, self.space, feed, self.first, self.no_update), table)


def _chunk_rows(network: Network, rows: RowSource) -> int:
    """The size of about equal chunks, none of which takes much time or memory."""
    by_time = CALL_WORK // row_work(network, rows)
    by_memory = CHUNK_VALUES // (rows.row_values + sum(network.sizes[1:]))
    n_chunks = len(rows) // max(MIN_BLOCK_ROWS, min(by_time, by_memory)) + 1
    return min(len(rows), len(rows) // n_chunks + 1)
