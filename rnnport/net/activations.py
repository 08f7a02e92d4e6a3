"""Hidden-unit activations, each beside its derivative."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array

LEAK = 0.01


class Activation(NamedTuple):
    """Both functions fill and return `out`. The slope is found from the activation, not from z."""

    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]


def logistic(z: Array, out: Array) -> Array:
    # exp overflows to inf below -709, which rightly gives 0. Callers silence the warning.
    np.exp(np.negative(z, out), out)
    return np.reciprocal(np.add(out, 1.0, out), out)


def logistic_slope(a: Array, out: Array) -> Array:
    return np.multiply(np.subtract(1.0, a, out), a, out)


def relu(z: Array, out: Array) -> Array:
    return np.maximum(z, 0.0, out=out)


def relu_slope(a: Array, out: Array) -> Array:
    return np.greater(a, 0.0, out)


def leaky_relu(z: Array, out: Array) -> Array:
    return np.maximum(z, z * LEAK, out=out)


def leaky_relu_slope(a: Array, out: Array) -> Array:
    return np.maximum(relu_slope(a, out), LEAK, out=out)


def tanh_slope(a: Array, out: Array) -> Array:
    return np.subtract(1.0, np.square(a, out), out)


def identity_slope(a: Array, out: Array) -> Array:
    out.fill(1.0)
    return out


ACTIVATIONS = {
    "logistic": Activation(logistic, logistic_slope),
    "relu": Activation(relu, relu_slope),
    "leaky_relu": Activation(leaky_relu, leaky_relu_slope),
    "tanh": Activation(np.tanh, tanh_slope),
    "identity": Activation(np.positive, identity_slope),
}
