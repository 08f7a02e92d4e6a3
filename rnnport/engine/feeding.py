"""Turning the caller's rows into the forms that compiled code takes."""

import numpy as np

from rnnport.arrays import Array
from rnnport.engine import tasks
from rnnport.engine.inputs import Feed, Gather, Sparse, empty_sparse
from rnnport.engine.interface import RowSource
from rnnport.engine.operations import CACHE_LINE, padded
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network

# Dense rows with a smaller share of values that are not 0 go faster through the sparse kernels.
SPARSE_SHARE = 0.3
SPARSE_COLUMNS = 64
SAMPLE_ROWS = 64  # from which that share is estimated


class Feeder:
    """Fresh memory is slow, so it reuses numbered buffers, each for no more rows than at first."""

    def __init__(self, network: Network, rows: RowSource) -> None:
        self.rows = rows
        self.dtype = np.dtype(rows.dtype)
        self.hidden_units = sum(network.sizes[1:-1])
        self.is_dense = isinstance(rows.X, np.ndarray)
        X = rows.X
        n_inputs = network.sizes[0]
        mean, scale = rows.scaling or (np.zeros(n_inputs), np.ones(n_inputs))

        # Centring would fill the zeros in, so where it costs no digits it is left to `shift`.
        centre = np.where(self.is_dense & (abs(mean) > scale), mean, 0)
        self.density = rows.row_values / n_inputs
        if self.is_dense and n_inputs >= SPARSE_COLUMNS:
            share = float(np.mean(X[:: len(X) // SAMPLE_ROWS + 1] != centre))
            self.density = share if share < SPARSE_SHARE else 1
        self.mostly_zeros = self.is_dense and self.density < 1
        if self.is_dense and not self.mostly_zeros:
            centre = mean
        shift = ((centre - mean) / scale).astype(self.dtype)
        self.shift = shift[None] if shift.any() else np.empty((0, n_inputs), self.dtype)

        # The kernels scale as they read. Values that would lose digits are scaled by NumPy first.
        exact = self.is_dense and np.can_cast(X.dtype, self.dtype)
        self.numpy_scaling = None if exact or rows.scaling is None else (centre, scale)
        self.kernel_scaling = np.zeros((2, n_inputs + CACHE_LINE), self.dtype)
        self.kernel_scaling[:, :n_inputs] = (centre, 1 / scale) if exact else [[0], [1]]
        self.in_place = exact and X.dtype == self.dtype and X.flags.c_contiguous and X.flags.aligned

        self.dense_buffers: dict[int, Array] = {}
        self.sparse_buffers: dict[int, Sparse] = {}
        nothing = np.empty((0, 0), self.dtype)
        self.empty_feed = Feed(
            unread=self._gather(nothing, np.empty(0)),
            dense=nothing,
            sparse=empty_sparse(1, 0, self.dtype),
            shift=self.shift,
            y=nothing,
            has_classes=rows.y.ndim == 1,
            weights=nothing,
            draws=np.empty((0, 0), np.uint16),
            keep=np.empty(0, self.dtype),
        )

    def read(self, positions: Array, buffer: int) -> Feed:
        where = np.asarray(self.rows.locate(positions))
        feed = self._answers(where)
        if not self.is_dense:
            return feed._replace(sparse=self._sparse_rows(where))
        if self.mostly_zeros:
            if buffer not in self.sparse_buffers:
                most = len(where) * self.rows.X.shape[1] + 8
                self.sparse_buffers[buffer] = empty_sparse(len(where) + 1, most, self.dtype)
            tasks.compress(self.sparse_buffers[buffer], self._dense_rows(where))
            return feed._replace(sparse=self.sparse_buffers[buffer])
        dense = self._dense_buffer(buffer, len(where))
        tasks.gather(dense, self._dense_rows(where))
        return feed._replace(dense=dense)

    def read_later(self, positions: Array, buffer: int, batch_size: int) -> Feed:
        """As `read`, for dense rows. It leaves the features for an early first layer to read."""
        where = np.asarray(self.rows.locate(positions))
        dense = self._dense_buffer(buffer, batch_size)
        return self._answers(where)._replace(unread=self._dense_rows(where), dense=dense)

    def with_dropout(self, feed: Feed, dropout: Dropout | None, first_row: int = 0) -> Feed:
        if dropout is None:
            return feed
        # The spare rows are there for the last vector to overhang into.
        span = slice(first_row, first_row + feed.y.shape[1] + CACHE_LINE)
        draws = dropout.draws(span, self.hidden_units)
        return feed._replace(draws=draws, keep=np.array(dropout.keep, self.dtype))

    def _answers(self, where: Array) -> Feed:
        y = np.array(self.rows.y[where].T, self.dtype, order="C", ndmin=2)
        if self.rows.weights is None:
            return self.empty_feed._replace(y=y)
        weights = np.array(self.rows.weights[where], self.dtype, ndmin=2)
        return self.empty_feed._replace(y=y, weights=weights)

    def _dense_buffer(self, buffer: int, n_rows: int) -> Array:
        if buffer not in self.dense_buffers:
            self.dense_buffers[buffer] = padded(n_rows, self.rows.X.shape[1], self.shift)
        return self.dense_buffers[buffer][:n_rows]

    def _dense_rows(self, where: Array) -> Gather:
        if self.in_place:
            return self._gather(self.rows.X, where)
        return self._gather(self.rows.features(where, self.numpy_scaling), np.arange(len(where)))

    def _gather(self, X: Array, order: Array) -> Gather:
        # Numba compiles anew for a read-only array, so the caller's is always made so.
        X = np.asarray(np.require(X, self.dtype, ["C", "A"])).view()
        X.flags.writeable = False
        return Gather(X, order.astype(np.int64, copy=False), self.kernel_scaling)

    def _sparse_rows(self, where: Array) -> Sparse:
        block = self.rows.features(where, self.numpy_scaling)
        return Sparse(
            np.require(block.indptr, np.int64, ["C", "W"]),
            np.require(block.indices, np.int32, ["C", "W"]),
            np.require(block.data, self.dtype, ["C", "W"]),
        )
