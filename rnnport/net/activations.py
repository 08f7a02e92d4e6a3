"""Hidden-unit activations, each beside its derivative.

To add one, write its value and its slope, and name them in ACTIVATIONS. Then
`pytest tests/net tests/engine -k NAME` checks it. List it for users in both docstrings of
estimators/estimator.py. It starts from Xavier's weights, unless `start` in estimators/plans.py
names it for He's.

The slope is written in terms of the value a. If a does not determine it, as for z * logistic(z),
write it in terms of the weighted input z, and give `slope_takes_z=True`.

The engine runs these functions on SIMD vectors. So they may use arithmetic, comparisons, NumPy's
ufuncs, `np.where`, `clip` and `astype`, but not SciPy or `if`, and must not change their argument.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array

LEAK = 0.01


class Activation(NamedTuple):
    value: Callable[[Array], Array]  # a, from a unit's weighted input z
    slope: Callable[[Array], Array]  # da/dz, from a
    slope_takes_z: bool = False  # which costs a second product in the backward pass

    def chain(self, at: Array, upstream: Array) -> Array:
        """The chain rule: from the loss's derivative in a to its derivative in z."""
        return upstream * self.slope(at)


def logistic(z: Array) -> Array:
    # exp overflows to inf below -709, which rightly gives 0. Callers silence the warning.
    return 1.0 / (1.0 + np.exp(-z))


def logistic_slope(a: Array) -> Array:
    return a * (1.0 - a)


def relu(z: Array) -> Array:
    return z.clip(0.0, np.inf)  # four times as fast as np.maximum(z, 0)


def relu_slope(a: Array) -> Array:
    return a > 0


def leaky_relu(z: Array) -> Array:
    return np.maximum(z, LEAK * z)


def leaky_relu_slope(a: Array) -> Array:
    return LEAK + (1 - LEAK) * (a > 0)


def tanh_slope(a: Array) -> Array:
    return 1 - a**2


ACTIVATIONS = {
    "logistic": Activation(logistic, logistic_slope),
    "relu": Activation(relu, relu_slope),
    "leaky_relu": Activation(leaky_relu, leaky_relu_slope),
    "tanh": Activation(np.tanh, tanh_slope),
    "identity": Activation(np.positive, np.ones_like),
}
