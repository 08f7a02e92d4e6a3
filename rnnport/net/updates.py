"""Update rules. Each is pure arithmetic that serves whole vectors and single weights alike.

NumPy needs a trip through memory for each operation. Once there is enough work to repay the wait,
Numba compiles the same functions into one trip, with results that are equal to the last bit.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Network, Weights
from rnnport.net.objective import decay_vector, mean_gradient

# A moment that decays past this is zeroed, since arithmetic on denormal numbers is very slow.
TINY = 1e-16
COMPILE_AFTER = 30_000_000  # updates of a single weight, in this process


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


@cache
def compiled(rule: Callable[..., Any]) -> Callable[..., None]:
    import numba

    for function in (flushed, mean_gradient, rule):
        numba.extending.register_jitable(error_model="numpy")(function)

    @numba.njit(nogil=True, error_model="numpy")
    def sweep(theta, summed, first, second, edges, scalars):  # type: ignore[no-untyped-def]
        share, c = scalars[0], scalars[3:]
        constants = (c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])
        for run in range(len(edges) - 1):
            at, decay = slice(edges[run], edges[run + 1]), scalars[1 + run % 2]
            w, s, a, b = theta[at], summed[at], first[at], second[at]
            for i in range(len(w)):
                g = mean_gradient(s[i], w[i], share, decay)
                w[i], a[i], b[i] = rule(w[i], g, a[i], b[i], constants)

    return sweep


class Updater:
    """A rule's state between steps."""

    planned = 0  # single-weight updates that this process has been asked for

    def __init__(self, network: Network, dtype: Any) -> None:
        self.network, self.steps = network, 0
        self.first = Weights.zeros(network, dtype).flat
        self.second = Weights.zeros(network, dtype).flat

    def stepper(self, settings: Any, decay: float, n_steps: int) -> Callable[..., None]:
        """Return step(theta, summed gradient, the share of it that makes the mean)."""
        rule = adam if settings.solver == "adam" else sgd
        first, second, dtype = self.first, self.second, self.first.dtype
        Updater.planned += n_steps * len(first)
        sweep = compiled(rule) if Updater.planned > COMPILE_AFTER else None
        edges = np.array(self.network.edges)
        decays = None if sweep else decay_vector(self.network, decay, dtype)

        def step(theta: Array, summed: Array, share: float) -> None:
            self.steps += 1
            scalars = np.array((share, 0, decay, TINY, *_constants(settings, self.steps)), dtype)
            if sweep:
                sweep(theta, summed, first, second, edges, scalars)
            else:
                g = mean_gradient(summed, theta, scalars[0], decays)
                theta[:], first[:], second[:] = rule(theta, g, first, second, scalars[3:])

        return step


def _constants(s: Any, step: int) -> tuple[float, ...]:
    if s.solver == "sgd":
        look_ahead = (s.momentum, s.rate) if s.nesterov else (1, 0)
        return s.rate, s.momentum, *look_ahead, 0, 0, 0
    root = (1 - s.beta_2**step) ** 0.5
    rate = s.rate * root / (1 - s.beta_1**step)
    return rate, s.beta_1, 1 - s.beta_1, s.beta_2, 1 - s.beta_2, s.epsilon * root, TINY**2
