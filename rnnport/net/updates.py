"""Update rules. Each maps the weights, their gradient and two moments to the next three."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.net.layout import Network
from rnnport.net.penalty import decay_vector, mean_gradient

# A moment that decays past this is zeroed, since arithmetic on denormal numbers is very slow.
TINY = 1e-16

type Moved = tuple[Array, Array, Array]


class StepConstants(NamedTuple):
    """The constants of one step."""

    share: Array  # turns the batch's summed gradient into a mean
    rate: Array
    momentum: Array  # or Adam's beta_1
    forgetting: Array  # 1 - beta_2, which single precision holds better than beta_2
    epsilon: Array


def flushed(x: Array) -> Array:
    return x * (abs(x) > TINY)


def sgd(theta: Array, g: Array, velocity: Array, unused: Array, step: StepConstants) -> Moved:
    velocity = flushed(step.momentum * velocity - step.rate * g)
    return theta + velocity, velocity, unused


def nesterov(theta: Array, g: Array, velocity: Array, unused: Array, step: StepConstants) -> Moved:
    velocity = flushed(step.momentum * velocity - step.rate * g)
    return theta + (step.momentum * velocity - step.rate * g), velocity, unused


def adam(theta: Array, g: Array, mean: Array, square: Array, step: StepConstants) -> Moved:
    """Kingma and Ba (2015), with the bias corrections folded into the rate."""
    g = flushed(g)
    mean = flushed(step.momentum * mean + (1 - step.momentum) * g)
    square = (1 - step.forgetting) * square + (step.forgetting * g * g + TINY**2)
    return theta - step.rate * mean / (np.sqrt(square) + step.epsilon), mean, square


RULES = {"sgd": sgd, "nesterov": nesterov, "adam": adam}


class State:
    """What a rule remembers between steps."""

    def __init__(self, network: Network, dtype: DTypeLike) -> None:
        self.steps = 0
        self.first = np.zeros(network.n_weights, dtype)
        self.second = np.zeros(network.n_weights, dtype)


@dataclass(frozen=True)
class Descent:
    """The settings of gradient descent."""

    solver: str  # "sgd" or "adam"
    rate: float
    decay: float  # alpha / m
    keep: tuple[float, ...]  # the share of each hidden layer's units that dropout keeps
    shuffle: bool = True
    momentum: float = 0.0
    nesterov: bool = False
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    anneal: Callable[[int], float] | None = None  # the rate's factor in each epoch, from 0

    @property
    def rule(self) -> str:
        return "nesterov" if self.solver == "sgd" and self.nesterov else self.solver


class Optimizer:
    """Moves `theta` and `state` in place, as `descent` says."""

    def __init__(self, network: Network, theta: Array, state: State, descent: Descent) -> None:
        self.theta = theta
        self.state = state
        self.descent = descent
        self.rule = RULES[descent.rule]
        self.decay = decay_vector(network, descent.decay, theta.dtype)

    def schedule(self, epoch: int, shares: Array) -> Array:
        """A row of `StepConstants` for each share. The state counts those steps as taken."""
        descent = self.descent
        t = self.state.steps + np.arange(1, len(shares) + 1)
        self.state.steps += len(shares)
        rate = np.full(len(t), descent.rate * (descent.anneal(epoch) if descent.anneal else 1))
        momentum = descent.momentum
        if descent.solver == "adam":
            rate *= np.sqrt(1 - descent.beta_2**t) / (1 - descent.beta_1**t)
            momentum = descent.beta_1
        constants = np.empty((len(t), len(StepConstants._fields)), self.state.first.dtype)
        for k, column in enumerate((shares, rate, momentum, 1 - descent.beta_2, descent.epsilon)):
            constants[:, k] = column
        return constants

    def step(self, summed_gradient: Array, constants: Array) -> None:
        """One step, with one row of the schedule."""
        step = StepConstants(*constants)
        theta, first, second = self.theta, self.state.first, self.state.second
        g = mean_gradient(summed_gradient, theta, step.share, self.decay)
        theta[:], first[:], second[:] = self.rule(theta, g, first, second, step)
