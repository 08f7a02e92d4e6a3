"""Output layers and their cross-entropies, all from logits of shape (rows, classes).

For both outputs the derivative of the loss in the logits is `value(logits) - targets`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.net.activations import logistic


class Output(NamedTuple):
    value: Callable[[Array, Array], Array]
    loss: Callable[[Array, Array, Array | None], float]  # summed over rows, with their weights
    log_scores: Callable[[Array], Array]  # logarithms of the class probabilities, up to a shift


def softmax(z: Array, out: Array) -> Array:
    np.exp(np.subtract(z, np.maximum.reduce(z, 1, keepdims=True), out), out)
    return np.divide(out, np.add.reduce(out, 1, keepdims=True), out)


def categorical_entropy(z: Array, targets: Array, weights: Array | None) -> float:
    shifted = z - np.maximum.reduce(z, 1, keepdims=True)
    losses = np.log(np.add.reduce(np.exp(shifted), 1)) - np.add.reduce(shifted * targets, 1)
    return _total(losses, weights)


def binary_entropy(z: Array, targets: Array, weights: Array | None) -> float:
    wrongness = z * (1.0 - 2.0 * targets)
    total = _total(np.log1p(np.exp(wrongness)), weights)
    # logaddexp cannot overflow, but takes five times as long.
    return total if math.isfinite(total) else _total(np.logaddexp(0.0, wrongness), weights)


def log_logistic(z: Array) -> Array:
    return -np.logaddexp(0.0, -z)


def _total(losses: Array, weights: Array | None) -> float:
    return float(np.add.reduce(losses if weights is None else weights @ losses, None))


OUTPUTS = {
    "logistic": Output(logistic, binary_entropy, log_logistic),
    "softmax": Output(softmax, categorical_entropy, np.positive),
}
