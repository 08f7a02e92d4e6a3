"""Prediction, in memory bounded by the block size. It never starts Numba."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rnnport.arrays import Array
from rnnport.checks import surely_finite
from rnnport.engine.threads import run_tasks, serial_blas
from rnnport.net.layout import Network
from rnnport.net.propagation import Formulas, forward
from rnnport.training.rows import (
    FeatureMatrix,
    Scaling,
    block_rows,
    read_features,
    require_finite_rows,
    row_values,
    spans,
    stored_values,
)

type Answer = Callable[[Array], Array]  # from a block's logits


class ForwardPass:
    """Sends rows forward, without dropout. Threads may share one."""

    def __init__(self, network: Network, theta: Array, scaling: Scaling | None = None) -> None:
        self.network = network
        self.theta = theta
        self.scaling = scaling
        self.formulas = Formulas.named_by(network)
        self.layers = network.layers(theta)

    def __reduce__(self) -> tuple[type, tuple[Network, Array, Scaling | None]]:
        # Pickled as they stand, the views of theta would become copies.
        return ForwardPass, (self.network, self.theta, self.scaling)

    def __call__(self, X: FeatureMatrix, answer: Answer, first_row: int = 0) -> Array:
        """Join answer(logits) over the blocks of X."""
        n_rows = X.shape[0]
        step = block_rows((row_values(X) + sum(self.network.sizes[1:])) * self.theta.itemsize)
        if n_rows <= step:
            return self._block(X, slice(0, n_rows), answer, first_row)
        sample = answer(np.zeros((1, self.network.sizes[-1]), self.theta.dtype))
        result = np.empty((n_rows, *sample.shape[1:]), sample.dtype)

        def fill(span: slice) -> None:
            result[span] = self._block(X, span, answer, first_row)

        with serial_blas():
            run_tasks([partial(fill, span) for span in spans(n_rows, step)])
        return result

    @np.errstate(all="ignore")
    def _block(self, X: FeatureMatrix, span: slice, answer: Answer, first_row: int) -> Array:
        block = read_features(X, span, self.theta.dtype, self.scaling)
        _, logits = forward(self.formulas, self.layers, block)
        # An activation that saturates would hide an infinite feature.
        if not (surely_finite(stored_values(block)) and surely_finite(logits)):
            require_finite_rows(X[span], first_row + span.start)
            is_finite = np.isfinite(logits).all(axis=1)
            if not is_finite.all():
                row = first_row + span.start + is_finite.argmin() + 1
                raise ValueError(f"row {row} of X is so large that the network overflows")
        return answer(logits)


Predictor = ForwardPass  # the name under which estimators pickled by 0.4.0 hold one
