"""The forward pass and the backward pass. Every array here is (rows, units)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.layout import Network, Weights, aligned
from rnnport.net.losses import OUTPUTS

NARROW = 16

# For each hidden layer: 0 for a dropped unit and 1 / keep_prob for a kept one, or None.
Masks = Sequence[Array | None]


def layer_buffer(n_rows: int, width: int, dtype: DTypeLike) -> Array:
    """Narrow layers are stored by column, so that NumPy's inner loops run along the long axis."""
    order = "F" if width < NARROW else "C"
    return aligned(n_rows * width, dtype).reshape((n_rows, width), order=order)  # type: ignore[call-overload]


class Pass:
    """Propagation of blocks with a fixed number of rows, through buffers that are reused."""

    def __init__(self, network: Network, n_rows: int, dtype: DTypeLike) -> None:
        self.activations = [ACTIVATIONS[name] for name in network.activations]
        self.output = OUTPUTS[network.output]
        widths = network.sizes[1:]
        self.values = [layer_buffer(n_rows, width, dtype) for width in widths]
        self.deltas = [layer_buffer(n_rows, width, dtype) for width in widths]
        self.slopes = [layer_buffer(n_rows, width, dtype) for width in widths[:-1]]
        self.ones = np.ones(n_rows, dtype)
        self.no_masks: Masks = [None] * len(self.activations)
        self.masks: Masks = self.no_masks
        self.inputs: list[Array] = []

    def forward(self, weights: Weights, X: Array, masks: Masks | None = None) -> Array:
        """Return the logits, in a buffer that the next call overwrites."""
        self.masks = masks = masks or self.no_masks
        self.inputs = inputs = [X]
        for i, (bias, matrix) in enumerate(weights.layers):
            z = np.matmul(inputs[i], matrix, self.values[i])
            z += bias
            if i < len(masks):
                a = self.activations[i].value(z, z)
                inputs.append(a if masks[i] is None else a * masks[i])
        return z

    def backward(
        self, weights: Weights, targets: Array, row_weights: Array | None, gradient: Weights
    ) -> None:
        """Fill `gradient` for the summed, unpenalised loss of the block last sent forward."""
        delta = self.output.value(self.values[-1], self.deltas[-1])
        delta -= targets
        if row_weights is not None:
            delta *= row_weights[:, None]
        for i in range(len(self.masks), -1, -1):
            bias_gradient, matrix_gradient = gradient.layers[i]
            np.dot(self.ones, delta, bias_gradient)
            np.matmul(self.inputs[i].T, delta, matrix_gradient)
            if i > 0:
                delta = np.matmul(delta, weights.layers[i][1].T, self.deltas[i - 1])
                delta *= self.activations[i - 1].slope(self.values[i - 1], self.slopes[i - 1])
                if self.masks[i - 1] is not None:
                    delta *= self.masks[i - 1]


class Passes(dict[int, Pass]):
    """A pass for each number of rows met: in practice a full block and a short last one."""

    def __init__(self, network: Network, dtype: DTypeLike) -> None:
        self.network, self.dtype = network, dtype

    def __missing__(self, n_rows: int) -> Pass:
        self[n_rows] = Pass(self.network, n_rows, self.dtype)
        return self[n_rows]
