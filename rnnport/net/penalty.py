"""From summed losses to the cost: the division by m rows, and the L2 penalty.

`decay` is alpha / m for each weight, and 0 for each bias.
"""

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array, inner
from rnnport.net.layout import Network


def mean_cost(summed: float, theta: Array, share: float, decay: Array) -> float:
    """`share` turns a sum over rows into a mean."""
    return summed * share + inner(theta * decay, theta) / 2


def mean_gradient(summed: Array, theta: Array, share: Array | float, decay: Array) -> Array:
    return summed * share + theta * decay


def decay_vector(network: Network, decay: float, dtype: DTypeLike) -> Array:
    vector = np.full(network.n_weights, decay, dtype)
    for layer in network.layers(vector):
        layer.bias[:] = 0
    return vector
