"""The NumPy back end: the passes of `rnnport.net`, called on one block of rows after another."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.engine.interface import KEEP_BYTES, Chunk, Sums
from rnnport.engine.threads import CORES, run_tasks, serial_blas
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Layer, Network
from rnnport.net.losses import best_class, one_hot
from rnnport.net.operations import NARROW
from rnnport.net.propagation import Formulas, propagate
from rnnport.net.updates import Optimizer
from rnnport.training.rows import FeatureMatrix, Rows, block_rows, spans


class RowBlock(NamedTuple):
    X: FeatureMatrix
    y: Array
    targets: Array  # (outputs, rows): numbers as they are, and classes one-hot
    weights: list[Array]  # a vector, or none


class _NumpyPass:
    def __init__(self, network: Network, rows: Rows, score: bool) -> None:
        self.network = network
        self.rows = rows
        self.formulas = Formulas.named_by(network)
        self.score = score and rows.y.ndim == 1

    def read(self, positions: slice | Array) -> RowBlock:
        rows = self.rows
        where = rows.locate(positions)
        y = rows.y[where]
        targets = y if y.ndim == 2 else one_hot(y, rows.n_outputs)
        return RowBlock(
            rows.features(where, rows.scaling),
            y,
            targets.T.astype(rows.dtype, "C" if rows.n_outputs < NARROW else "F"),  # as the logits
            [] if rows.weights is None else [rows.weights[where].astype(rows.dtype)],
        )

    def masks(self, dropout: Dropout | None, span: slice) -> list[Array]:
        if dropout is None:
            return []
        return dropout.masks(span, self.network.sizes[1:-1], self.rows.dtype)

    def propagate(
        self,
        layers: Sequence[Layer],
        block: RowBlock,
        masks: Sequence[Array],
        gradient: Sequence[Layer],
        adding: bool = False,
    ) -> tuple[float, float]:
        """The block's summed loss and its right answers."""
        X, y, targets, weights = block
        loss, logits = propagate(
            self.formulas, layers, X, targets, weights, masks, gradient, adding
        )
        if not self.score:
            return loss, 0.0
        right = best_class(logits) == y
        return loss, float(right @ weights[0] if weights else np.count_nonzero(right))


class NumpyLoss(_NumpyPass):
    """A `SummedLoss`."""

    def __init__(self, network: Network, rows: Rows, *, score: bool, keep: bool) -> None:
        super().__init__(network, rows, score)
        self.total_weight = rows.total_weight()
        itemsize = np.dtype(rows.dtype).itemsize
        by_cache = block_rows((rows.row_values + 3 * sum(network.sizes[1:])) * itemsize)
        # Every block writes the whole gradient, so a sparse one has as many values as columns.
        by_columns = network.sizes[0] // rows.row_values
        self.spans = spans(len(rows), max(by_cache, by_columns))
        fits = len(rows) * (rows.row_values + rows.n_outputs) * itemsize <= KEEP_BYTES
        self.kept = [self.read(span) for span in self.spans] if keep and fits else None

        # Each part has its own run of blocks and its own gradient, so that sums are repeatable.
        n_blocks = len(self.spans)
        n_parts = max(1, min(CORES, n_blocks // 2))
        edges = [n_blocks * part // n_parts for part in range(n_parts + 1)]
        self.parts = [range(edges[part], edges[part + 1]) for part in range(n_parts)]
        self.theta = np.zeros(network.n_weights, rows.dtype)
        self.layers = network.layers(self.theta)
        self.gradients = np.zeros((n_parts, network.n_weights), rows.dtype)
        self.gradient_layers = [network.layers(gradient) for gradient in self.gradients]

    def __call__(self, theta: Array, with_gradient: bool, dropout: Dropout | None = None) -> Sums:
        self.theta[:] = theta
        if len(self.parts) == 1:
            return self._sum_part(0, with_gradient, dropout)
        totals = np.zeros((len(self.parts), 2))

        def add(part: int) -> None:
            sums = self._sum_part(part, with_gradient, dropout)
            totals[part] = sums.loss, sums.correct

        with serial_blas():
            run_tasks([partial(add, part) for part in range(len(self.parts))])
        loss, correct = totals.sum(axis=0).tolist()
        return Sums(loss, correct, self.gradients.sum(axis=0))

    @np.errstate(all="ignore")  # overflow is either harmless or shows in the cost
    def _sum_part(self, part: int, with_gradient: bool, dropout: Dropout | None) -> Sums:
        gradient = self.gradient_layers[part] if with_gradient else []
        loss = correct = 0.0
        for i in self.parts[part]:
            block = self.kept[i] if self.kept else self.read(self.spans[i])
            masks = self.masks(dropout, self.spans[i])
            adding = i > self.parts[part].start
            block_loss, block_correct = self.propagate(self.layers, block, masks, gradient, adding)
            loss += block_loss
            correct += block_correct
        return Sums(loss, correct, self.gradients[part])


class NumpySteps(_NumpyPass):
    """A `MiniBatchSteps`."""

    def __init__(self, network: Network, rows: Rows, batch_size: int, optimizer: Optimizer) -> None:
        super().__init__(network, rows, score=True)
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.layers = network.layers(optimizer.theta)
        self.gradient = np.zeros_like(optimizer.theta)
        self.gradient_layers = network.layers(self.gradient)

    def epochs(self, chunks: Iterator[Chunk], per_epoch: int) -> Iterator[tuple[float, float]]:
        while True:
            totals = np.zeros(2)
            for order, steps, dropout in islice(chunks, per_epoch):
                for span, constants in zip(spans(len(order), self.batch_size), steps, strict=True):
                    block = self.read(order[span])
                    masks = self.masks(dropout, span)
                    totals += self.propagate(self.layers, block, masks, self.gradient_layers)
                    self.optimizer.step(self.gradient, constants)
            loss, correct = totals.tolist()
            yield loss, correct
