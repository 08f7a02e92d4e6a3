"""The engine's way through a long job. It mirrors `blocks`, and agrees with it to rounding."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rnnport.arrays import Array
from rnnport.engine import tasks
from rnnport.engine.kernels import FIRST, FORMULAS, GRADIENTS, SECOND, THETA
from rnnport.engine.operations import CACHE_LINE, Sparse, empty, pitch
from rnnport.engine.tasks import ADD_GRADIENT, LOSS, SET_GRADIENT, UPDATE
from rnnport.engine.threads import CORES, read_ahead, share
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.net.propagation import Formulas
from rnnport.net.updates import RULES, Descent
from rnnport.training.batches import CHUNK_WORK, UPDATE_ROWS, Chunk, row_work
from rnnport.training.blocks import KEEP_BYTES, Mover, Sums
from rnnport.training.rows import Rows, Scaling, read_features, spans

# Less work than this, in multiplications of a forward pass, is not worth waking a thread for.
TASK_WORK = 2 * 10**6
BLOCK_BYTES = 2**18
MIN_BLOCK_ROWS = 144
LATE_WEIGHTS = 2**16
# Dense rows with a smaller share of values that are not 0 go faster through the sparse kernels.
SPARSE_SHARE = 0.3


# Rows, the constants of their steps, and tables of tasks that threads may share, one after another.
Work = tuple[tasks.Feed, Array, Array | list[Array]]


def _sparse(dtype: DTypeLike, bounds: ArrayLike, indices: ArrayLike, values: ArrayLike) -> Sparse:
    return Sparse(*map(np.require, (bounds, indices, values), (np.int64, np.int32, dtype), "WWW"))


def _padded(rows: int, columns: int, like: Array) -> Array:
    """As `empty`, but with the padding in view."""
    width = pitch(columns, like.itemsize)
    return empty(1, rows * width, like).reshape(rows, width)


class _Reader:
    """Prepares rows for the engine, which reads the usual kind of array where it lies."""

    def __init__(self, network: Network, rows: Rows) -> None:
        self.rows, self.dtype, self.units = rows, np.dtype(rows.dtype), sum(network.sizes[1:-1])
        X, n = rows.X, network.sizes[0]
        self.dense = isinstance(X, np.ndarray)
        self.direct = (
            self.dense and X.dtype == self.dtype and X.flags.c_contiguous and X.flags.aligned
        )
        mean, scale = rows.scaling or (np.zeros(n), np.ones(n))
        # Centring would fill the zeros in, so where it costs no digits it is left to `shift`.
        centre = np.where(abs(mean) > scale, mean, 0) if self.dense else 0 * mean
        sample = X[:: len(X) // 64 + 1] if self.dense else None
        self.compress = bool(self.dense and n >= 64 and np.mean(sample != centre) < SPARSE_SHARE)
        centre = mean if self.dense and not self.compress else centre
        self.shift = ((centre - mean) / scale).astype(self.dtype)[None][
            : int((centre != mean).any())
        ]
        # Values that lose digits on conversion are centred before it.
        exact = self.dense and np.can_cast(X.dtype, self.dtype)
        self.early = None if exact else rows.scaling and Scaling(centre, scale)
        self.scaling = np.zeros((2, n + CACHE_LINE), self.dtype)
        self.scaling[:, :n] = (centre, 1 / scale) if exact else [[0], [1]]

    def __call__(self, positions: Array, batch: int = 0) -> tasks.Feed:
        """With a `batch` size, dense rows are left for the tasks to read."""
        rows, dtype, where = self.rows, self.dtype, np.asarray(self.rows.locate(positions))
        return tasks.Feed(
            *self._features(where, batch),
            self.shift,
            rows.y.take(where, 0).astype(dtype, "C").reshape(len(where), -1),
            rows.y.ndim == 1,
            np.ones(1, dtype) if rows.weights is None else rows.weights[where].astype(dtype),
            np.empty((0, 0), np.uint16),
            np.empty(0, dtype),
        )

    def _features(self, where: Array, batch: int) -> tuple[tasks.Source, Array, Sparse]:
        X, n, dtype, csr = self.rows.X, len(where), self.dtype, partial(_sparse, self.dtype)
        if not self.direct:
            X, where = read_features(X, where, dtype, self.early), np.arange(n)
        dense, sparse = np.empty((0, 0), dtype), csr([0], [], [])
        if not self.dense:
            X, sparse = dense, csr(X.indptr, X.indices, X.data)
        # Numba compiles anew for a read-only array, so the caller's is always made so.
        X = np.require(X, dtype, "CAE").view()
        X.flags.writeable = False
        source = tasks.Source(X, where.astype(np.int64), self.scaling, self.compress)
        if self.dense and batch:
            return source, _padded(batch, X.shape[1], X), sparse
        if self.compress:
            room = n * X.shape[1] + 8  # pages that are never written take no memory
            sparse = csr(np.zeros(n + 1), np.empty(room, np.int32), np.empty(room, dtype))
            tasks.compress(sparse, source)
        elif self.dense:
            tasks.gather(dense := _padded(n, X.shape[1], X), source)
        return source._replace(X=np.broadcast_to(dense[:0, :0].copy(), (0, 0)), order=np.empty(0, np.int64)), dense, sparse

    def dropping(self, feed: tasks.Feed, dropout: Dropout | None, start: int = 0) -> tasks.Feed:
        if dropout is None:
            return feed
        # The spare rows are there for the last vector to overhang into.
        draws = dropout.draws(slice(start, start + len(feed.y) + CACHE_LINE), self.units)
        return feed._replace(draws=draws, keep=np.array(dropout.keep, self.dtype))


class _Job:
    def __init__(self, network: Network, rows: Rows, size: int, most_parts: int) -> None:
        """A batch of `size` rows is cut into parts, each with a gradient of its own."""
        self.network, self.read, self.dtype = network, _Reader(network, rows), rows.dtype
        sizes, like = network.sizes, np.empty(0, rows.dtype)
        # A part's arithmetic must outweigh the writing and adding of its gradient.
        least = max(TASK_WORK, UPDATE_ROWS * network.n_weights)
        self.parts = min(most_parts, size * row_work(network, rows) // least) or 1
        length = sum((1 + n_in) * pitch(n_out, like.itemsize) for n_in, n_out in pairwise(sizes))
        self.memory = _padded(GRADIENTS + self.parts, length, like)
        self.memory.fill(0)
        self.views = [tasks.layers(sizes, row) for row in self.memory]
        f = Formulas.named_by(network)
        values, chains = (np.array([*map(FORMULAS.index, fs)], np.int64) for fs in f[:2])
        f = Formulas(values, chains, FORMULAS.index(f.loss), FORMULAS.index(f.delta), f.normalised)
        block = BLOCK_BYTES // ((rows.row_values + 3 * sum(sizes[1:])) * like.itemsize)
        block = max(block // 24 * 24, MIN_BLOCK_ROWS, sizes[0] // rows.row_values)
        later = np.empty((0, 0), rows.dtype)
        totals, decay = np.zeros((self.parts, 2)), np.zeros(2, rows.dtype)
        self.model = tasks.Model(
            np.array(sizes, np.int64), f, self.memory, totals, block, later, 1, 0, decay
        )

    def put(self, row: int, flat: Array) -> None:
        for padded, layer in zip(self.views[row], self.network.layers(flat), strict=True):
            padded.bias[:], padded.weights[:] = layer

    def get(self, row: int, flat: Array) -> Array:
        for padded, layer in zip(self.views[row], self.network.layers(flat), strict=True):
            layer.bias[:], layer.weights[:] = padded
        return flat

    def perform(self, work: Work) -> None:
        feed, steps, phases = work
        run = partial(tasks.run, self.model, feed, steps)
        if self.parts == self.model.pieces == 1:
            run(np.reshape(phases, (-1, 5)))
        else:
            share(*([partial(run, task) for task in phase[:, None]] for phase in phases))


def _tasks(kind: int, starts: Array, stops: Array, pieces: int) -> Array:
    """A table (runs, pieces, 5) of tasks. Updates share out the weights, and the others the rows."""
    k, step = np.arange(pieces), np.arange(len(starts))[:, None]
    first, last = starts[:, None], stops[:, None]
    if kind != UPDATE:
        first, last = (first + (last - first) * n // pieces for n in (k, k + 1))
    return np.stack(np.broadcast_arrays(kind, first, last, k, step), -1, dtype=np.int64)


class CompiledSum(_Job):
    """As `BlockSum`."""

    def __init__(self, network: Network, rows: Rows) -> None:
        values = rows.row_values + sum(network.sizes[1:])
        most = max(MIN_BLOCK_ROWS, min(CHUNK_WORK // row_work(network, rows), 2**23 // values))
        self.spans = spans(len(rows), -(-len(rows) // -(-len(rows) // most)))
        # With parts to spare, a thread that starts late or is held up just takes fewer.
        super().__init__(network, rows, self.spans[0].stop, 4 * CORES)
        self.total_weight, self.gradient = (
            rows.total_weight(),
            np.empty(network.n_weights, self.dtype),
        )
        held = len(rows) * (8 + rows.row_values) * self.gradient.itemsize
        self.kept = [*map(self._feed, self.spans)] if held <= KEEP_BYTES else None
        stops = np.array([span.stop - span.start for span in self.spans])
        self.tasks = [_tasks(k, 0 * stops, stops, self.parts) for k in (LOSS, ADD_GRADIENT)]
        self.tasks[1][0, :, 0] = SET_GRADIENT
        self.no_steps = np.empty((0, 0), self.dtype)

    def _feed(self, span: slice) -> tasks.Feed:
        return self.read(np.arange(span.start, span.stop))

    def __call__(self, theta: Array, slope: bool, dropout: Dropout | None = None) -> Sums:
        self.put(THETA, theta)
        self.model.totals.fill(0)
        feeds = zip(self.kept or map(self._feed, self.spans), self.spans, strict=True)
        chunks = (
            (self.read.dropping(feed, dropout, span.start), self.no_steps, table[None])
            for (feed, span), table in zip(feeds, self.tasks[slope], strict=True)
        )
        if self.kept and not dropout:
            for chunk in chunks:
                self.perform(chunk)
        else:
            read_ahead(chunks, self.perform)
        if slope:
            for part in self.memory[GRADIENTS + 1 :]:
                self.memory[GRADIENTS] += part
            self.get(GRADIENTS, self.gradient)
        loss, correct = np.add.reduce(self.model.totals).tolist()
        return Sums(loss, correct, self.gradient)


class CompiledSteps(_Job):
    """As `BlockSteps`, but the weights and the state are its own during an epoch."""

    def __init__(self, network: Network, rows: Rows, size: int, move: Mover, plan: Descent) -> None:
        super().__init__(network, rows, size, CORES)
        update = UPDATE_ROWS * network.n_weights
        pieces = CORES if self.parts > 1 or update > 4 * TASK_WORK else 1
        # A large first layer's gradient is best found a tile at a time, just as it is used.
        late = math.prod(network.sizes[:2]) >= LATE_WEIGHTS
        self.size, self.model = (
            size,
            self.model._replace(
                later=_padded(size * late, network.sizes[1], move.theta),
                pieces=pieces,
                rule=[*RULES].index(plan.rule),
                decay=np.array([0, plan.decay], rows.dtype),
            ),
        )
        self.originals = {THETA: move.theta, FIRST: move.state.first, SECOND: move.state.second}
        for row, flat in self.originals.items():
            self.put(row, flat)

    def _prepare(self, chunk: Chunk) -> Work:
        order, steps, dropout = chunk
        starts = np.arange(0, len(order), self.size)
        stops = np.minimum(starts + self.size, len(order))
        passes = _tasks(SET_GRADIENT, starts, stops, self.parts)
        updates = _tasks(UPDATE, starts, stops, self.model.pieces)
        phases = [*chain(*zip(passes, updates, strict=True))]
        # Where the steps leave a core free, it reads the rows ahead of them.
        feed = self.read.dropping(self.read(order, self.size * (self.parts > 1)), dropout)
        return feed, steps, np.array(phases) if self.parts == self.model.pieces else phases

    def __call__(self, chunks: Iterator[Chunk]) -> Array:
        self.model.totals.fill(0)
        try:
            read_ahead(map(self._prepare, chunks), self.perform)
        finally:
            for row, flat in self.originals.items():
                self.get(row, flat)
        return self.model.totals.sum(axis=0)
