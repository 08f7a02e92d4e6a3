"""The engine's way through a long job. It mirrors `blocks`, and agrees with it to rounding."""

from functools import partial
from itertools import chain, pairwise

import numpy as np

from rnnport.arrays import Array
from rnnport.engine import tasks
from rnnport.engine.kernels import FIRST, FORMULAS, GRADIENTS, SECOND, THETA
from rnnport.engine.operations import CACHE_LINE, Sparse, empty, pitch
from rnnport.engine.tasks import ADD_GRADIENT, LOSS, SET_GRADIENT, UPDATE
from rnnport.engine.threads import CORES, share
from rnnport.engine.vectors import VECTOR_BYTES
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.net.propagation import Formulas
from rnnport.net.updates import RULES, Descent
from rnnport.training.batches import CHUNK_WORK, UPDATE_ROWS, row_work
from rnnport.training.blocks import KEEP_BYTES, Mover, Sums
from rnnport.training.rows import Rows, Scaling, read_features, spans

# Less work than this, in multiplications of a forward pass, is not worth waking a thread for.
TASK_WORK = 2 * 10**6
BLOCK_BYTES = 2**18
MIN_BLOCK_ROWS = 144
# Dense rows with a smaller share of values that are not 0 go faster through the sparse kernels.
SPARSE_SHARE = 0.3


def _frozen(array: Array) -> Array:
    """Numba compiles anew for a read-only array, so all of the caller's are made so."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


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

    def __call__(self, positions: Array) -> tasks.Feed:
        rows, dtype, where = self.rows, self.dtype, np.asarray(self.rows.locate(positions))
        X, order = rows.X, where
        if not self.direct:
            X, order = read_features(X, where, dtype, self.early), np.arange(len(where))
        csr = [[0], [], []] if self.dense else [X.indptr, X.indices, X.data]
        return tasks.Feed(
            _frozen(np.require(X, dtype, "CA") if self.dense else np.empty((0, 0), dtype)),
            np.array(order, np.int64),
            self.scaling,
            self.compress,
            Sparse(*map(np.array, csr, (np.int64, np.int32, dtype))),
            self.shift,
            rows.y.take(where, 0).astype(dtype, "C").reshape(len(where), -1),
            rows.y.ndim == 1,
            np.ones(1, dtype) if rows.weights is None else rows.weights[where].astype(dtype),
            np.empty((0, 0), np.uint16),
            np.empty(0, dtype),
        )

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
        length = pitch(length, like.itemsize)
        self.memory = empty(1, (GRADIENTS + self.parts) * length, like).reshape(-1, length)
        self.memory.fill(0)
        self.views = [tasks.layers(sizes, row) for row in self.memory]
        f = Formulas.named_by(network)
        values, chains = (np.array([*map(FORMULAS.index, fs)], np.int64) for fs in f[:2])
        f = Formulas(values, chains, FORMULAS.index(f.loss), FORMULAS.index(f.delta), f.normalised)
        block = BLOCK_BYTES // ((rows.row_values + 3 * sum(sizes[1:])) * like.itemsize)
        block = max(block // 24 * 24, MIN_BLOCK_ROWS, sizes[0] // rows.row_values)
        totals, decay = np.zeros((self.parts, 2)), np.zeros(2, rows.dtype)
        self.model = tasks.Model(np.array(sizes, np.int64), f, self.memory, totals, block, 0, decay)

    def put(self, row: int, flat: Array) -> None:
        for padded, layer in zip(self.views[row], self.network.layers(flat), strict=True):
            padded.bias[:], padded.weights[:] = layer

    def get(self, row: int, flat: Array) -> Array:
        for padded, layer in zip(self.views[row], self.network.layers(flat), strict=True):
            layer.bias[:], layer.weights[:] = padded
        return flat

    def perform(self, feed: tasks.Feed, phases: list[Array], steps: Array) -> None:
        """Run each table of tasks in turn, sharing its rows between threads."""
        run = partial(tasks.run, self.model, feed, steps)
        share(*([partial(run, task) for task in phase[:, None]] for phase in phases))


def _cut(kind: int, starts: Array, stops: Array, pieces: int, unit: int = 1) -> Array:
    """Tasks (runs, pieces, 4) that cut each run into pieces, at multiples of `unit`."""
    lengths = (stops - starts)[:, None] // unit
    edges = starts[:, None] + lengths * np.arange(pieces + 1) // pieces * unit
    table = np.empty((len(starts), pieces, 4), np.int64)
    for k, column in enumerate((kind, edges[:, :-1], edges[:, 1:], np.arange(pieces))):
        table[..., k] = column
    return table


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
        held = len(rows) * (8 if self.read.direct else rows.row_values) * self.gradient.itemsize
        self.kept = [*map(self._feed, self.spans)] if held <= KEEP_BYTES else None
        stops = np.array([span.stop - span.start for span in self.spans])
        self.tasks = [_cut(k, 0 * stops, stops, self.parts) for k in (LOSS, ADD_GRADIENT)]
        self.tasks[1][0, :, 0] = SET_GRADIENT
        self.no_steps = np.empty((0, 0), self.dtype)

    def _feed(self, span: slice) -> tasks.Feed:
        return self.read(np.arange(span.start, span.stop))

    def __call__(self, theta: Array, slope: bool, dropout: Dropout | None = None) -> Sums:
        self.put(THETA, theta)
        self.model.totals.fill(0)
        for i, span in enumerate(self.spans):
            feed = self.kept[i] if self.kept else self._feed(span)
            feed, table = self.read.dropping(feed, dropout, span.start), self.tasks[slope][i]
            if self.parts == 1:
                tasks.run(self.model, feed, self.no_steps, table)
            else:
                self.perform(feed, [table], self.no_steps)
        if slope:
            for part in self.memory[GRADIENTS + 1 :]:
                self.memory[GRADIENTS] += part
            self.get(GRADIENTS, self.gradient)
        loss, correct = np.add.reduce(self.model.totals).tolist()
        return Sums(loss, correct, self.gradient)


class CompiledSteps(_Job):
    """As `BlockSteps`, but the weights and the state are its own until they are settled."""

    def __init__(self, network: Network, rows: Rows, size: int, move: Mover, plan: Descent) -> None:
        super().__init__(network, rows, size, CORES)
        self.size, self.pieces = size, min(2 * CORES, UPDATE_ROWS * network.n_weights // TASK_WORK)
        self.pieces = self.pieces if self.parts > 1 or self.pieces > 3 else 1
        decay = np.array([0, plan.decay], rows.dtype)
        self.model = self.model._replace(rule=[*RULES].index(plan.rule), decay=decay)
        self.originals = {THETA: move.theta, FIRST: move.state.first, SECOND: move.state.second}
        for row, flat in self.originals.items():
            self.put(row, flat)

    def __call__(self, order: Array, steps: Array, dropout: Dropout | None) -> Array:
        feed, starts = (
            self.read.dropping(self.read(order), dropout),
            np.arange(0, len(order), self.size),
        )
        passes = _cut(SET_GRADIENT, starts, np.minimum(starts + self.size, len(order)), self.parts)
        ends, line = np.full_like(starts, self.memory.shape[1]), VECTOR_BYTES // steps.itemsize
        updates = _cut(UPDATE, 0 * starts, ends, self.pieces or 1, line)
        updates[..., 3] = np.arange(len(steps))[:, None]
        self.model.totals.fill(0)
        if self.parts == 1 and self.pieces == 1:
            tasks.run(self.model, feed, steps, np.hstack([passes, updates]).reshape(-1, 4))
        else:
            self.perform(feed, [*chain(*zip(passes, updates, strict=True))], steps)
        return self.model.totals.sum(axis=0)

    def settle(self) -> None:
        for row, flat in self.originals.items():
            self.get(row, flat)
