"""Hidden-unit activations, each beside its derivative. Both work in a pass's own buffers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.net import Do
from rnnport.net.operations import gate, larger

LEAK = 0.01


class Layer:
    """One layer's buffers, all (rows, units), and constants of their type."""

    def __init__(self, value: Array, delta: Array, spare: Array) -> None:
        self.value, self.delta, self.spare = value, delta, spare
        # A full array, since NumPy's maximum against a scalar is three times as slow.
        self.zeros = np.zeros(value.shape, value.dtype, "C" if value.flags.c_contiguous else "F")
        self.one, self.leak, self.rest = (np.array(x, value.dtype) for x in (1, LEAK, 1 - LEAK))
        self.ones = np.ones((value.shape[1], 1), value.dtype)


class Activation(NamedTuple):
    forward: Callable[[Do, Layer], None]  # turns `value` from z into the activation
    backward: Callable[[Do, Layer], None]  # multiplies `delta` by the slope, found from `value`


def logistic(do: Do, z: Array, one: Array, out: Array) -> None:
    # exp overflows to inf below -709, which rightly gives 0. Callers silence the warning.
    do(np.negative, z, out)
    do(np.exp, out, out)
    do(np.add, out, one, out)
    do(np.divide, one, out, out)


def logistic_forward(do: Do, x: Layer) -> None:
    logistic(do, x.value, x.one, x.value)


def logistic_backward(do: Do, x: Layer) -> None:
    do(np.subtract, x.one, x.value, x.spare)
    do(np.multiply, x.spare, x.value, x.spare)
    do(np.multiply, x.delta, x.spare, x.delta)


def relu_forward(do: Do, x: Layer) -> None:
    do(larger, x.value, x.zeros, x.value)


def relu_backward(do: Do, x: Layer) -> None:
    do(gate, x.delta, x.value)


def leaky_relu_forward(do: Do, x: Layer) -> None:
    do(np.multiply, x.value, x.leak, x.spare)
    do(larger, x.value, x.spare, x.value)


def leaky_relu_backward(do: Do, x: Layer) -> None:
    do(np.multiply, x.delta, x.leak, x.spare)
    do(gate, x.delta, x.value)
    do(np.multiply, x.delta, x.rest, x.delta)
    do(np.add, x.delta, x.spare, x.delta)


def tanh_forward(do: Do, x: Layer) -> None:
    do(np.tanh, x.value, x.value)


def tanh_backward(do: Do, x: Layer) -> None:
    do(np.multiply, x.value, x.value, x.spare)
    do(np.subtract, x.one, x.spare, x.spare)
    do(np.multiply, x.delta, x.spare, x.delta)


def unchanged(do: Do, x: Layer) -> None:
    """The identity, in either direction."""


ACTIVATIONS = {
    "logistic": Activation(logistic_forward, logistic_backward),
    "relu": Activation(relu_forward, relu_backward),
    "leaky_relu": Activation(leaky_relu_forward, leaky_relu_backward),
    "tanh": Activation(tanh_forward, tanh_backward),
    "identity": Activation(unchanged, unchanged),
}
