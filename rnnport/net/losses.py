"""Output layers. Each loss stands beside its derivative in the logits z; t is the target.

Both are taken one output at a time, so z, t and the results have one shape.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.net.activations import ACTIVATIONS, Activation, logistic
from rnnport.net.operations import log_normalised


class Output(NamedTuple):
    loss: Callable[[Array, Array], Array]
    delta: Callable[[Array, Array], Array]
    normalised: bool = False  # whether the two take log-probabilities in place of z
    log_scores: Callable[[Array], Array] = np.positive  # log-probabilities, up to a shift


def categorical_entropy(log_p: Array, t: Array) -> Array:
    return -t * log_p


def categorical_delta(log_p: Array, t: Array) -> Array:
    return np.exp(log_p) - t


def binary_entropy(z: Array, t: Array) -> Array:
    """-t log(p) - (1 - t) log(1 - p) with p = logistic(z), in a form that cannot overflow."""
    return np.maximum(z, 0.0) - z * t + np.log1p(np.exp(-abs(z)))


def binary_delta(z: Array, t: Array) -> Array:
    return logistic(z) - t


def squared_error(activation: Activation) -> Output:
    def loss(z: Array, t: Array) -> Array:
        return (activation.value(z) - t) ** 2 / 2

    def delta(z: Array, t: Array) -> Array:
        a = activation.value(z)
        return activation.chain(z if activation.slope_takes_z else a, a - t)

    return Output(loss, delta)


def log_logistic(z: Array) -> Array:
    return -np.logaddexp(0.0, -z)


OUTPUTS = {
    "logistic": Output(binary_entropy, binary_delta, log_scores=log_logistic),
    "softmax": Output(categorical_entropy, categorical_delta, normalised=True),
    "linear": squared_error(ACTIVATIONS["identity"]),
}
CLASS_OUTPUTS = ("logistic", "softmax")


def one_hot(classes: Array, n_classes: int) -> Array:
    """(rows, classes): 1 at each row's class, and 0 elsewhere. It is stored by column."""
    return (np.arange(n_classes)[:, None] == classes).astype(float).T


def probabilities(log_scores: Array) -> Array:
    return np.exp(log_normalised(log_scores.T)).T


def best_class(logits: Array) -> Array:
    """The position of each row's largest logit, and the first of any that tie."""
    if logits.shape[1] == 2:  # argmax is slow along so short an axis
        return (logits[:, 1] > logits[:, 0]).astype(np.intp)
    return logits.argmax(1)
