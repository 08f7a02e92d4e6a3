"""Output layers and their cross-entropies, all from logits of shape (rows, classes).

For both outputs the derivative of the loss in the logits is `value(logits) - targets`.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.net import Do
from rnnport.net.activations import Layer, logistic
from rnnport.net.operations import row_max


class Output(NamedTuple):
    value: Callable[[Do, Array, Layer, Array], None]  # (do, logits, buffers, out)
    loss: Callable[[Array, Array, Array | None], float]  # summed over rows, with their weights
    log_scores: Callable[[Array], Array]  # logarithms of the class probabilities, up to a shift


def softmax(do: Do, z: Array, layer: Layer, out: Array) -> None:
    column = layer.spare[:, :1]
    do(row_max, z, column)
    do(np.subtract, z, column, out)
    do(np.exp, out, out)
    do(np.matmul, out, layer.ones, column)
    do(np.divide, out, column, out)


def sigmoids(do: Do, z: Array, layer: Layer, out: Array) -> None:
    logistic(do, z, layer.one, out)


def probabilities(log_scores: Array) -> Array:
    out = np.empty(log_scores.shape, log_scores.dtype, "F")
    softmax(operator.call, log_scores, Layer(out, out, np.empty_like(out[:, :1])), out)
    return out


def categorical_entropy(z: Array, targets: Array, weights: Array | None) -> float:
    shifted = z - np.maximum.reduce(z, 1, keepdims=True)
    losses = np.log(np.add.reduce(np.exp(shifted), 1)) - np.add.reduce(shifted * targets, 1)
    return _total(losses, weights)


def binary_entropy(z: Array, targets: Array, weights: Array | None) -> float:
    wrongness = z * targets
    wrongness = z - wrongness - wrongness  # z where the target is 0, and -z where it is 1
    total = _total(np.log1p(np.exp(wrongness)), weights)
    # logaddexp cannot overflow, but takes five times as long.
    return total if math.isfinite(total) else _total(np.logaddexp(0.0, wrongness), weights)


def log_logistic(z: Array) -> Array:
    return -np.logaddexp(0.0, -z)


def best_class(logits: Array) -> Array:
    """The position of each row's largest logit, and the first of any that tie."""
    if logits.shape[1] == 2:  # argmax is slow along so short an axis
        return (logits[:, 1] > logits[:, 0]).astype(np.intp)
    return logits.argmax(1)


def _total(losses: Array, weights: Array | None) -> float:
    return float(np.add.reduce(losses if weights is None else weights @ losses, None))


OUTPUTS = {
    "logistic": Output(sigmoids, binary_entropy, log_logistic),
    "softmax": Output(softmax, categorical_entropy, np.positive),
}
