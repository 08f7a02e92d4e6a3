"""Prediction, in memory bounded by the block size."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rnnport.arrays import Array, require_finite, surely_finite
from rnnport.net.layout import Network, Weights
from rnnport.net.propagation import Passes
from rnnport.net.rows import Scaling, block_rows, read_features, spans
from rnnport.net.threads import in_lanes

SPARE_ROWS = 64


class Predictor:
    """Sends rows forward, without dropout. Threads may share one."""

    def __init__(self, network: Network, theta: Array, scaling: Scaling | None = None) -> None:
        self.network, self.theta, self.scaling = network, theta, scaling
        self.weights = Weights(network, theta)
        self.row_bytes = sum(network.sizes) * theta.itemsize
        # Buffers for a few rows cost more to make than to use, so they wait here between calls.
        self.spare: dict[int, Passes] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickled as they stand, the views of theta would become copies.
        return Predictor, (self.network, self.theta, self.scaling)

    def __call__(self, X: Any, answer: Callable[[Array], Array], first_row: int = 0) -> Array:
        """Join answer(logits) over the blocks of X. `answer` must return a new array."""
        n_rows = X.shape[0]
        if n_rows <= SPARE_ROWS:
            passes = self.spare.pop(n_rows, None) or Passes(self.network, self.theta.dtype)
            result = self._block(X, slice(0, n_rows), passes, answer, first_row)
            self.spare = {n_rows: passes}
            return result
        sample = answer(np.zeros((1, self.network.sizes[-1]), self.theta.dtype))
        result = np.empty((n_rows, *sample.shape[1:]), sample.dtype)

        def fill(_: int, run: Sequence[slice]) -> None:
            passes = Passes(self.network, self.theta.dtype)
            for span in run:
                result[span] = self._block(X, span, passes, answer, first_row)

        in_lanes(fill, spans(n_rows, block_rows(self.row_bytes)))
        return result

    @np.errstate(all="ignore")
    def _block(
        self, X: Any, span: slice, passes: Passes, answer: Callable[[Array], Array], first_row: int
    ) -> Array:
        block = read_features(X, span, self.theta.dtype, self.scaling)
        net = passes[len(block)]
        logits = net.last.value
        net.forward(operator.call, self.weights, block, (), logits)
        if not (surely_finite(block) and surely_finite(logits)):
            first_row += span.start
            require_finite(read_features(X, span, np.float64, None), "X", None, first_row)
            if not (fine := np.isfinite(logits).all(1)).all():
                row = first_row + fine.argmin() + 1
                raise ValueError(f"row {row} of X is so large that the network overflows")
        return answer(logits)
