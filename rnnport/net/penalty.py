"""From summed losses to the cost: the division by m, and the L2 penalty. decay is alpha / m."""

from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Network, Weights


def mean_cost(mean_loss: float, weights: Weights, decay: float) -> float:
    return mean_loss + decay / 2 * weights.squared_norm() if decay else mean_loss


def mean_gradient(summed: Any, theta: Any, share: Any, decay: Any) -> Any:
    """The cost's gradient, for arrays or for one weight. `decay` is 0 on biases."""
    return summed * share + theta * decay


def decay_vector(network: Network, decay: float, dtype: Any) -> Array:
    vector = np.full(network.n_weights, decay, dtype)
    for matrix in network.matrices(vector):
        matrix[0] = 0
    return vector
