"""Update rules. Each is pure arithmetic that serves whole vectors and single weights alike.

NumPy runs them on vectors. On a tape, Numba fuses the same functions into one loop.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Network, Weights
from rnnport.net.penalty import decay_vector, mean_gradient

# A moment that decays past this is zeroed, since arithmetic on denormal numbers is very slow.
TINY = 1e-16


def flushed(x: Any, tiny: Any) -> Any:
    return x * (np.abs(x) > tiny)


def sgd(theta: Any, g: Any, velocity: Any, unused: Any, constants: Any) -> tuple[Any, Any, Any]:
    tiny, rate, momentum, carried, direct, _, _, _ = constants
    velocity = flushed(momentum * velocity - rate * g, tiny)
    return theta + (carried * velocity - direct * g), velocity, unused


def adam(theta: Any, g: Any, mean: Any, square: Any, constants: Any) -> tuple[Any, Any, Any]:
    """Kingma and Ba (2015), with the bias corrections folded into the rate and epsilon."""
    tiny, rate, beta_1, rest_1, beta_2, rest_2, epsilon, floor = constants
    g = flushed(g, tiny)
    mean = flushed(beta_1 * mean + rest_1 * g, tiny)
    square = beta_2 * square + (rest_2 * g * g + floor)
    return theta - rate * mean / (np.sqrt(square) + epsilon), mean, square


class State:
    """What a rule remembers between steps."""

    def __init__(self, network: Network, dtype: Any) -> None:
        self.steps = 0
        self.first = Weights.zeros(network, dtype).flat
        self.second = Weights.zeros(network, dtype).flat


class Update:
    """One step of a rule on all the weights, in place."""

    def __init__(self, network: Network, state: State, plan: Any) -> None:
        self.edges, self.state, self.plan = network.edges, state, plan
        self.rule = adam if plan.solver == "adam" else sgd
        self.decays = decay_vector(network, plan.decay, state.first.dtype)

    def __call__(self, theta: Array, summed: Array, scalars: Array) -> None:
        first, second = self.state.first, self.state.second
        g = mean_gradient(summed, theta, scalars[0], self.decays)
        theta[:], first[:], second[:] = self.rule(theta, g, first, second, scalars[1:])

    def runs(self, theta: Array, summed: Array, scalars: Array) -> Iterator[tuple[Array, ...]]:
        """The operands for each run of weights that share one decay, to be read only once."""
        for start, stop in pairwise(self.edges):
            vectors = [v[start:stop] for v in (theta, summed, self.state.first, self.state.second)]
            fixed = (self.decays[start : start + 1], scalars[:1])
            yield *vectors, *(np.broadcast_to(x, stop - start) for x in fixed)

    def schedule(self, shares: Array) -> Array:
        """The scalars of the next steps, one a row. A share turns a summed gradient into a mean."""
        p, done = self.plan, self.state.steps
        self.state.steps += len(shares)
        if p.solver == "sgd":
            look_ahead = (p.momentum, p.rate) if p.nesterov else (1, 0)
            constants = (p.rate, p.momentum, *look_ahead, 0, 0, 0)
        else:
            step = np.arange(done + 1, self.state.steps + 1)
            root = np.sqrt(1 - p.beta_2**step)
            rate, epsilon = p.rate * root / (1 - p.beta_1**step), p.epsilon * root
            constants = (rate, p.beta_1, 1 - p.beta_1, p.beta_2, 1 - p.beta_2, epsilon, TINY**2)
        table = np.empty((len(shares), 9), self.decays.dtype)
        for k, column in enumerate((shares, TINY, *constants)):
            table[:, k] = column
        return table
