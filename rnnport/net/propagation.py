"""The forward pass and the backward pass. Every array here is (rows, units)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.net import Do
from rnnport.net.activations import ACTIVATIONS, Layer
from rnnport.net.layout import Network, Weights, matrix_buffer
from rnnport.net.losses import OUTPUTS
from rnnport.net.operations import product

# A layer narrower than this is stored by column, so that inner loops run along the long axis.
NARROW = 16

# For each hidden layer: 0 for a dropped unit and 1 / keep_prob for a kept one, or None.
Masks = Sequence[Array | None]


class Pass:
    """Propagation of blocks with a fixed number of rows, through buffers that are reused."""

    def __init__(self, network: Network, n_rows: int, dtype: DTypeLike, pieces: int = 1) -> None:
        def layer(width: int, by_column: bool) -> Layer:
            return Layer(*(matrix_buffer(n_rows, width, dtype, by_column) for _ in range(3)))

        self.activations = [ACTIVATIONS[name] for name in network.activations]
        self.output, self.pieces = OUTPUTS[network.output], pieces
        self.hidden = [layer(width, width < NARROW) for width in network.sizes[1:-1]]
        self.last = layer(network.sizes[-1], True)
        self.ones = np.ones((1, n_rows), dtype)

    def forward(self, do: Do, weights: Weights, X: Array, masks: Masks, logits: Array) -> None:
        """Fill `logits`. `masks` is empty where there is no dropout."""
        self.inputs = inputs = [X]
        for i, layer in enumerate(self.hidden):
            bias, matrix = weights.layers[i]
            product(do, inputs[i], matrix, layer.value, self.pieces)
            do(np.add, layer.value, bias, layer.value)
            self.activations[i].forward(do, layer)
            if masks and masks[i] is not None:
                # The backward pass is done with the dropped values before it needs `delta`.
                do(np.multiply, layer.value, masks[i], layer.delta)
                inputs.append(layer.delta)
            else:
                inputs.append(layer.value)
        bias, matrix = weights.layers[-1]
        product(do, inputs[-1], matrix, logits, self.pieces)
        do(np.add, logits, bias, logits)

    def backward(
        self,
        do: Do,
        weights: Weights,
        masks: Masks,
        logits: Array,
        targets: Array,
        row_weights: Array | None,
        gradient: Weights,
    ) -> None:
        """Fill `gradient` for the summed, unpenalised loss of the block last sent forward."""
        delta = self.last.delta
        self.output.value(do, logits, self.last, delta)
        do(np.subtract, delta, targets, delta)
        if row_weights is not None:
            do(np.multiply, delta, row_weights[:, None], delta)
        for i in range(len(self.hidden), -1, -1):
            bias_gradient, matrix_gradient = gradient.layers[i]
            do(np.matmul, self.ones, delta, bias_gradient)
            product(do, self.inputs[i].T, delta, matrix_gradient, self.pieces)
            if i > 0:
                layer = self.hidden[i - 1]
                product(do, delta, weights.layers[i][1].T, layer.delta, self.pieces)
                delta = layer.delta
                self.activations[i - 1].backward(do, layer)
                if masks and masks[i - 1] is not None:
                    do(np.multiply, delta, masks[i - 1], delta)


class Passes(dict[int, Pass]):
    """A pass for each number of rows met: in practice a full block and a short last one."""

    def __init__(self, network: Network, dtype: DTypeLike, pieces: int = 1) -> None:
        self.network, self.dtype, self.pieces = network, dtype, pieces

    def __missing__(self, n_rows: int) -> Pass:
        self[n_rows] = Pass(self.network, n_rows, self.dtype, self.pieces)
        return self[n_rows]
