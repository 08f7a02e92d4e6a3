"""The engine's way through a long job. It mirrors `blocks`, and agrees with it to rounding."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import cycle, pairwise

import numpy as np

from rnnport.arrays import Array
from rnnport.engine import crew, tasks
from rnnport.engine.interface import KEEP_BYTES, Chunk, Sums
from rnnport.engine.kernels import FIRST, FORMULAS, GRADIENTS, SECOND, THETA
from rnnport.engine.operations import LANES, padded, pitch
from rnnport.engine.tasks import ADD_GRADIENT, IDLE, LOSS, SET_GRADIENT, UPDATE
from rnnport.engine.threads import CORES, read_ahead
from rnnport.engine.work import CALL_WORK, UPDATE_ROWS, row_work, step_work
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.net.propagation import Formulas
from rnnport.net.updates import RULES, Optimizer
from rnnport.training.feeding import Feeder
from rnnport.training.rows import Rows, spans

# The least work that is worth a thread: in a sum, which Python hands out, and in a step.
SUM_WORK, STEP_WORK = 2 * 10**6, 10**6
BLOCK_BYTES = 2**18
MIN_BLOCK_ROWS = 216
SUMMED_VALUES = 2**23
# A first layer this large is left to the update, if each weight meets so few values in a batch.
LATE_WEIGHTS, LATE_VALUES = 2**16, 100

# Rows, the constants of their steps, and a table of tasks.
Work = tuple[tasks.Feed, Array, Array]


def _tasks(kind: int, starts: Array, stops: Array, pieces: int) -> Array:
    """A table (runs, pieces, 5). An update shares out the weights, and any other task the rows."""
    k, step = np.arange(pieces), np.arange(len(starts))[:, None]
    first, last = starts[:, None], stops[:, None]
    if kind != UPDATE:
        first, last = (first + (last - first) * n // pieces for n in (k, k + 1))
    return np.stack(np.broadcast_arrays(kind, first, last, k, step), -1, dtype=np.int64)


class _Job:
    rounds, least_work = 1, SUM_WORK

    def __init__(self, network: Network, rows: Rows, size: int, parts: int, score: bool) -> None:
        """A batch of `size` rows is cut into at most so many parts, each with its own gradient."""
        self.network, self.feeder, self.dtype = network, Feeder(network, rows), rows.dtype
        sizes, self.none = network.sizes, np.empty((0, 0), rows.dtype)
        # A part's arithmetic must outweigh the writing and adding of its gradient.
        least, itemsize = max(self.least_work, UPDATE_ROWS * network.n_weights), self.none.itemsize
        self.parts = min(parts, size * row_work(network, rows) // least) or 1
        self.parts -= self.parts % CORES * (self.parts > CORES)
        length = sum((1 + n_in) * pitch(n_out, itemsize) for n_in, n_out in pairwise(sizes))
        self.memory = padded(GRADIENTS + self.parts, length, self.none)
        self.memory.fill(0)
        f, number = Formulas.named_by(network), FORMULAS.index
        values, chains = (np.array([*map(number, fs)], np.int64) for fs in (f.values, f.chains))
        block = BLOCK_BYTES // ((rows.row_values + 3 * sum(sizes[1:])) * itemsize)
        self.model = tasks.Model(
            sizes=np.array(sizes, np.int64),
            formulas=(values, chains, number(f.loss), number(f.delta), f.normalised),
            memory=self.memory,
            totals=np.zeros((self.parts, 2)),
            score=score and rows.y.ndim == 1,
            block=max(block, MIN_BLOCK_ROWS, sizes[0] // rows.row_values),
            first=tasks.FirstLayer(
                sizes[0], sizes[1], self.none, self.none, self.feeder.room(0, 0)
            ),
            decay=np.zeros(2, rows.dtype),
        )

    def twins(self, row: int, flat: Array) -> list[tuple[Array, Array]]:
        """Views of the same weights: in a row of the engine's memory, and in a flat vector."""
        ours = tasks.matrices(self.model.sizes, self.memory[row])
        return [*zip(ours, self.network.matrices(flat), strict=True)]

    def perform(self, work: Work) -> None:
        feed, steps, table = work
        # A huge batch goes a phase at a time, so that Ctrl-C is felt.
        for phases in table[:, None] if self.rounds > 1 else [table]:
            crew.perform(partial(tasks.run, self.model, feed, steps), phases)


class CompiledLoss(_Job):
    """As `BlockSum`."""

    def __init__(self, network: Network, rows: Rows, *, score: bool, keep: bool) -> None:
        values, n = rows.row_values + sum(network.sizes[1:]), len(rows)
        most = max(
            MIN_BLOCK_ROWS, min(CALL_WORK // row_work(network, rows), SUMMED_VALUES // values)
        )
        self.spans = spans(n, n // (n // most + 1) + 1)
        # With parts to spare, a thread that starts late or is held up just takes fewer.
        super().__init__(network, rows, self.spans[0].stop, 2 * CORES, score)
        self.total_weight = rows.total_weight()
        self.theta, self.gradient = np.empty((2, network.n_weights), rows.dtype)
        self.given, self.found = self.twins(THETA, self.theta), self.twins(GRADIENTS, self.gradient)
        stops = np.array([span.stop - span.start for span in self.spans])
        self.tasks = [
            _tasks(k, 0 * stops, stops, self.parts)[:, None] for k in (LOSS, ADD_GRADIENT)
        ]
        self.tasks[1][0, ..., 0] = SET_GRADIENT
        self.kept: list[tasks.Feed] = []
        if keep and n * (8 + rows.row_values) * self.theta.itemsize <= KEEP_BYTES:
            self.kept = [self._read(span, i) for i, span in enumerate(self.spans)]

    def _read(self, span: slice, buffer: int) -> tasks.Feed:
        return self.feeder(np.arange(span.start, span.stop), buffer)

    def _chunks(self, with_gradient: bool, dropout: Dropout | None) -> Iterator[Work]:
        for i, span in enumerate(self.spans):
            feed = self.kept[i] if self.kept else self._read(span, i % 2)
            yield (
                self.feeder.dropping(feed, dropout, span.start),
                self.none,
                self.tasks[with_gradient][i],
            )

    def __call__(self, theta: Array, with_gradient: bool, dropout: Dropout | None = None) -> Sums:
        self.theta[:] = theta
        for ours, theirs in self.given:
            ours[:] = theirs
        self.model.totals.fill(0)
        if self.kept and not dropout:
            for work in self._chunks(with_gradient, None):
                self.perform(work)
        else:
            read_ahead(self._chunks(with_gradient, dropout), self.perform, [], len(self.spans))
        if with_gradient:
            for part in range(1, self.parts):
                self.memory[GRADIENTS] += self.memory[GRADIENTS + part]
            for ours, theirs in self.found:
                theirs[:] = ours
        loss, correct = map(sum, self.model.totals.T.tolist())
        return Sums(loss, correct, self.gradient)


class CompiledSteps(_Job):
    """As `BlockSteps`, but the weights and the state are its own during an epoch."""

    least_work = STEP_WORK

    def __init__(self, network: Network, rows: Rows, size: int, move: Optimizer) -> None:
        plan = move.descent
        super().__init__(network, rows, size, CORES, True)
        # A huge batch takes several rounds, so that Ctrl-C is felt between them.
        self.size, self.rounds = size, size * row_work(network, rows) // CALL_WORK + 1
        # Threads are woken one by one, so the best number grows only as the root of the work.
        worth = math.isqrt(2 * step_work(network, rows, size) // STEP_WORK)
        pieces = max(self.parts, min(CORES, worth))
        self.model = self.model._replace(
            first=self._first_layer(pieces),
            pieces=pieces,
            rule=[*RULES].index(plan.rule),
            decay=np.array([0, plan.decay], rows.dtype),
        )
        flats = {THETA: move.theta, FIRST: move.state.first, SECOND: move.state.second}
        self.views = [pair for row, flat in flats.items() for pair in self.twins(row, flat)]
        for ours, theirs in self.views:
            ours[:] = theirs

    def _first_layer(self, pieces: int) -> tasks.FirstLayer:
        first, size, feeder = self.model.first, self.size, self.feeder
        small = first.inputs * first.units < LATE_WEIGHTS
        if small or size * feeder.density > LATE_VALUES or self.rounds > 1:
            return first
        first = first._replace(later=padded(size, first.units, self.none))
        if not isinstance(feeder.rows.X, np.ndarray) or first.inputs < LANES * pieces:
            return first
        room = (size + 1) * (first.inputs + LANES) * feeder.mostly_zeros
        return first._replace(
            early=padded(pieces * size, first.units, self.none).reshape(pieces, -1),
            columns=feeder.room(2 * first.inputs, room),
        )

    def _prepare(self, chunk: Chunk, buffer: int) -> Work:
        order, steps, dropout = chunk
        starts = np.arange(0, len(order), self.size)
        stops = np.minimum(starts + self.size, len(order))
        passes = _tasks(ADD_GRADIENT, starts, stops, self.rounds * self.parts)
        passes[..., 3] %= self.parts
        passes[:, : self.parts, 0] = SET_GRADIENT
        pieces, none = self.model.pieces, np.zeros(1, int)
        table = np.full((len(starts), self.rounds + 1, pieces, 5), IDLE)
        table[:, :-1, : self.parts] = passes.reshape(-1, self.rounds, self.parts, 5)
        table[:, -1] = _tasks(UPDATE, starts, stops, pieces)
        # An update of no rows just begins the first batch.
        table = np.vstack([_tasks(UPDATE, none, none, pieces), table.reshape(-1, pieces, 5)])
        # Where the steps keep every core busy, reading ahead would only hold one of them up.
        lazy = len(self.model.first.early) > 0 or (self.parts > 1 and not self.feeder.mostly_zeros)
        feed = self.feeder.dropping(self.feeder(order, buffer, self.size * lazy), dropout)
        return feed, steps, table

    def epochs(self, chunks: Iterator[Chunk], in_epoch: int) -> Iterator[Array]:
        works, ready = map(self._prepare, chunks, cycle((0, 1))), list[Work]()
        while True:
            self.model.totals.fill(0)
            try:
                read_ahead(works, self.perform, ready, in_epoch)
            finally:
                for ours, theirs in self.views:
                    theirs[:] = ours
            yield self.model.totals.sum(axis=0).tolist()
