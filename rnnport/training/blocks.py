"""NumPy's way through a job: the passes of `rnnport.net`, called on one block after another."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.engine.threads import CORES, serial_blas, share
from rnnport.net.dropout import Dropout, mask
from rnnport.net.layout import Layer, Network
from rnnport.net.losses import best_class
from rnnport.net.operations import NARROW
from rnnport.net.penalty import decay_vector, mean_gradient
from rnnport.net.propagation import Formulas, propagate
from rnnport.net.updates import RULES, Descent, State, Step
from rnnport.training.batches import Chunk
from rnnport.training.rows import Features, Rows, block_rows, read_features, spans

# Converted rows are kept between passes up to this size, and read afresh beyond it.
KEEP_BYTES = 2**29


class Sums(NamedTuple):
    """Totals over rows, unpenalised. The gradient may be a buffer that the next call reuses."""

    loss: float
    correct: float
    gradient: Array


class Block(NamedTuple):
    X: Features
    y: Array
    targets: Array  # (outputs, rows): numbers as they are, and classes one-hot
    weights: list[Array]  # a vector, or none


def read_block(rows: Rows, where: slice | Array) -> Block:
    where = rows.locate(where)
    y = rows.y[where]
    targets = y.T if y.ndim == 2 else np.arange(rows.n_outputs)[:, None] == y
    return Block(
        read_features(rows.X, where, rows.dtype, rows.scaling),
        y,
        targets.astype(rows.dtype, "C" if rows.n_outputs < NARROW else "F"),
        [] if rows.weights is None else [rows.weights[where].astype(rows.dtype)],
    )


class _Passes:
    def __init__(self, network: Network, rows: Rows, score: bool = True) -> None:
        self.network, self.rows, self.formulas = network, rows, Formulas.named_by(network)
        self.score = score and rows.y.ndim == 1

    def masks(self, dropout: Dropout | None, span: slice) -> list[Array]:
        if dropout is None:
            return []
        edges = list(accumulate(self.network.sizes[1:-1], initial=0))
        draws = dropout.draws(span, edges[-1])
        keep = np.array(dropout.keep, self.rows.dtype)
        return [mask(draws[:, a:b], p) for (a, b), p in zip(pairwise(edges), keep, strict=True)]

    def add(
        self,
        layers: Sequence[Layer],
        block: Block,
        masks: Sequence[Array],
        gradient: Sequence[Layer],
        adding: bool = False,
    ) -> tuple[float, float]:
        """The block's loss and its right answers."""
        X, y, targets, weights = block
        loss, logits = propagate(
            self.formulas, layers, X, targets, weights, masks, gradient, adding
        )
        if not self.score:
            return loss, 0.0
        right = best_class(logits) == y
        return loss, float(right @ weights[0] if weights else np.count_nonzero(right))


class BlockSum(_Passes):
    """Sums over all the rows. `keep` holds them converted; `score` counts the right answers."""

    def __init__(self, network: Network, rows: Rows, keep: bool, score: bool = True) -> None:
        super().__init__(network, rows, score)
        self.dtype, self.total_weight = rows.dtype, rows.total_weight()
        itemsize, hidden = np.dtype(rows.dtype).itemsize, sum(network.sizes[1:])
        # Every block writes the whole gradient, so a sparse one has as many values as columns.
        step = block_rows((rows.row_values + 3 * hidden) * itemsize)
        self.spans = spans(len(rows), max(step, network.sizes[0] // rows.row_values))
        keep &= len(rows) * (rows.row_values + rows.n_outputs) * itemsize <= KEEP_BYTES
        # A narrow first layer's products are so quick that its bias is worth a column of ones.
        self.narrow = keep and isinstance(rows.X, np.ndarray) and network.sizes[1] < NARROW
        self.kept = [*map(self._to_keep, self.spans)] if keep else None
        # Each part has its own run of blocks and its own gradient, so that sums are repeatable.
        n, parts = len(self.spans), min(CORES, len(self.spans) // 2) or 1
        self.parts = [range(n * k // parts, n * (k + 1) // parts) for k in range(parts)]
        self.theta = np.zeros(network.n_weights, rows.dtype)
        self.gradients = np.zeros((parts, network.n_weights), rows.dtype)
        self.layers, *self.slopes = map(self._layers, (self.theta, *self.gradients))

    def _to_keep(self, span: slice) -> Block:
        block = read_block(self.rows, span)
        if not self.narrow:
            return block
        # By column, as the layer's result is, which is a third faster.
        X = np.ones((len(block.y), 1 + self.network.sizes[0]), self.dtype, "F")
        X[:, 1:] = block.X
        return block._replace(X=X)

    def _layers(self, flat: Array) -> list[Layer]:
        first, layers = self.network.matrices(flat)[0], self.network.layers(flat)
        return [Layer(first[:0], first), *layers[1:]] if self.narrow else layers

    def __call__(self, theta: Array, slope: bool, dropout: Dropout | None = None) -> Sums:
        self.theta[:] = theta
        if len(self.parts) == 1:
            return self._add_part(slope, dropout, 0)
        found: dict[int, Sums] = {}

        def add(k: int) -> None:
            found[k] = self._add_part(slope, dropout, k)

        with serial_blas():
            share([partial(add, k) for k in range(len(self.parts))])
        losses, rights, _ = zip(*(found[k] for k in sorted(found)), strict=True)
        return Sums(sum(losses), sum(rights), np.add.reduce(self.gradients))

    @np.errstate(all="ignore")  # overflow is either harmless or shows in the cost
    def _add_part(self, slope: bool, dropout: Dropout | None, k: int) -> Sums:
        gradient, loss, correct = self.slopes[k] if slope else [], 0.0, 0.0
        for n, i in enumerate(self.parts[k]):
            block = self.kept[i] if self.kept else read_block(self.rows, self.spans[i])
            masks = self.masks(dropout, self.spans[i])
            more, right = self.add(self.layers, block, masks, gradient, n > 0)
            loss, correct = loss + more, correct + right
        return Sums(loss, correct, self.gradients[k])


class Mover:
    """Moves `theta` and `state` in place, by one step of the plan's rule."""

    def __init__(self, network: Network, theta: Array, state: State, plan: Descent) -> None:
        self.theta, self.state, self.rule = theta, state, RULES[plan.rule]
        self.decay = decay_vector(network, plan.decay, theta.dtype)

    def __call__(self, summed: Array, constants: Array) -> None:
        theta, first, second, step = (
            self.theta,
            self.state.first,
            self.state.second,
            Step(*constants),
        )
        g = mean_gradient(summed, theta, step.share, self.decay)
        theta[:], first[:], second[:] = self.rule(theta, g, first, second, step)


class BlockSteps(_Passes):
    """Mini-batch steps."""

    def __init__(self, network: Network, rows: Rows, size: int, move: Mover) -> None:
        super().__init__(network, rows)
        self.size, self.move, self.gradient = size, move, np.zeros_like(move.theta)
        self.layers, self.slopes = network.layers(move.theta), network.layers(self.gradient)

    def __call__(self, chunks: Iterator[Chunk], in_epoch: int) -> Iterator[Array]:
        """Step through so many chunks at a time, and yield their loss and right answers."""
        while True:
            totals = np.zeros(2)
            for order, steps, dropout in islice(chunks, in_epoch):
                for span, step in zip(spans(len(order), self.size), steps, strict=True):
                    block, masks = read_block(self.rows, order[span]), self.masks(dropout, span)
                    totals += self.add(self.layers, block, masks, self.slopes)
                    self.move(self.gradient, step)
            yield totals
