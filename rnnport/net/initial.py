"""Starting weights. Each rule gives one layer, flat, from a source of random numbers."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Network

GAUSSIAN_SD = 0.1
RULES = ("gaussian", "he", "xavier")


def xavier(n_in: int, n_out: int, uniform: Callable[[int], Array]) -> Array:
    """The lab's rule, which draws the biases too."""
    # The order of operations is the lab's, so that the result is equal to the last bit.
    bound = math.sqrt(6) / math.sqrt(n_in + n_out)
    return uniform(n_out * (1 + n_in)) * 2 * bound - bound


def initial_weights(network: Network, rule: str, rng: np.random.Generator) -> Array:
    layers = []
    for n_in, n_out in pairwise(network.sizes):
        if rule == "xavier":
            layers.append(xavier(n_in, n_out, rng.random))
        else:
            sd = math.sqrt(2 / n_in) if rule == "he" else GAUSSIAN_SD
            layers += [np.zeros(n_out), rng.normal(0, sd, n_in * n_out)]
    return np.concatenate(layers)
