"""Rows in the forms that the engine takes."""

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.engine import tasks
from rnnport.engine.operations import CACHE_LINE, Sparse, padded
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.training.rows import Centred, Rows, Scaling, read_features

# Dense rows with a smaller share of values that are not 0 go faster through the sparse kernels.
SPARSE_SHARE = 0.3
SPARSE_COLUMNS = 64

Source = tuple[Array, Array, Array]


class Feeder:
    def __init__(self, network: Network, rows: Rows) -> None:
        self.rows, self.dtype, self.units = rows, np.dtype(rows.dtype), sum(network.sizes[1:-1])
        X, n, dense = rows.X, network.sizes[0], isinstance(rows.X, np.ndarray)
        mean, scale = rows.scaling or (np.zeros(n), np.ones(n))
        # Centring would fill the zeros in, so where it costs no digits it is left to `shift`.
        centre = np.where(dense & (abs(mean) > scale), mean, 0)
        self.density = rows.row_values / n
        if dense and n >= SPARSE_COLUMNS:
            share = float(np.mean(X[:: len(X) // 64 + 1] != centre))
            self.density = share if share < SPARSE_SHARE else 1
        self.mostly_zeros = dense and self.density < 1
        centre = mean if dense and not self.mostly_zeros else centre
        shift = ((centre - mean) / scale).astype(self.dtype)
        self.shift = shift[None] if shift.any() else np.empty((0, n), self.dtype)
        # The engine scales as it reads, but values that lose digits are centred before conversion.
        exact = dense and np.can_cast(X.dtype, self.dtype)
        self.early = None if exact else rows.scaling and Scaling(centre, scale)
        self.scaling = np.zeros((2, n + CACHE_LINE), self.dtype)
        self.scaling[:, :n] = (centre, 1 / scale) if exact else [[0], [1]]
        self.in_place = exact and X.dtype == self.dtype and X.flags.c_contiguous and X.flags.aligned
        self.dense: dict[int, Array] = {}
        self.compressed: dict[int, Sparse] = {}

    def __call__(self, positions: Array, buffer: int, batch: int = 0) -> tasks.Feed:
        """With a `batch` size, dense rows are left for the tasks to read.

        Fresh memory is slow, so each `buffer` is used again, for no more rows than at first.
        """
        rows, dtype, where = self.rows, self.dtype, np.asarray(self.rows.locate(positions))
        return tasks.Feed(
            *self._features(where, buffer, batch),
            shift=self.shift,
            y=np.array(rows.y[where].T, dtype, order="C", ndmin=2),
            classes=rows.y.ndim == 1,
            weights=np.array(
                np.empty((0, 0)) if rows.weights is None else [rows.weights[where]], dtype
            ),
            draws=np.empty((0, 0), np.uint16),
            keep=np.empty(0, dtype),
        )

    def dropping(self, feed: tasks.Feed, dropout: Dropout | None, start: int = 0) -> tasks.Feed:
        if dropout is None:
            return feed
        # The spare rows are there for the last vector to overhang into.
        draws = dropout.draws(slice(start, start + feed.y.shape[1] + CACHE_LINE), self.units)
        return feed._replace(draws=draws, keep=np.array(dropout.keep, self.dtype))

    def room(self, bounds: int, values: int) -> Sparse:
        """Pages that are never written take no memory."""
        return self._sparse(
            np.zeros(bounds), np.empty(values, np.int32), np.empty(values, self.dtype)
        )

    def _features(self, where: Array, buffer: int, batch: int) -> tuple[Source, Array, Sparse]:
        X, n, none = self.rows.X, len(where), np.empty((0, 0), self.dtype)
        if not self.in_place:
            X, where = read_features(X, where, self.dtype, self.early), np.arange(n)
        done = self._source(none, where[:0])
        if not isinstance(X, np.ndarray):
            X = X.sparse if isinstance(X, Centred) else X
            return done, none, self._sparse(X.indptr, X.indices, X.data)
        source, no_values = self._source(X, where), self._sparse([0], [], [])
        if batch or not self.mostly_zeros:
            if buffer not in self.dense:
                self.dense[buffer] = padded(batch or n, X.shape[1], none)
            dense = self.dense[buffer][: batch or n]
            if not batch:
                tasks.gather(dense, *source)
            return source if batch else done, dense, no_values
        if buffer not in self.compressed:
            self.compressed[buffer] = self.room(n + 1, n * X.shape[1] + 8)
        tasks.compress(self.compressed[buffer], *source)
        return done, none, self.compressed[buffer]

    def _source(self, X: Array, order: Array) -> Source:
        # Numba compiles anew for a read-only array, so the caller's is always made so.
        X = np.asarray(np.require(X, self.dtype, ["C", "A"])).view()
        X.flags.writeable = False
        return X, order.astype(np.int64), self.scaling

    def _sparse(self, *arrays: ArrayLike) -> Sparse:
        kinds = zip(arrays, (np.int64, np.int32, self.dtype), strict=True)
        return Sparse(*(np.require(np.asarray(a, kind), None, ["C", "W"]) for a, kind in kinds))
