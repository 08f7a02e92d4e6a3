"""One repetition of neuralnet's training, on the project's own forward and backward pass."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from rnnport.arrays import Array
from rnnport.net.activations import ACTIVATIONS, Activation
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS, Output, squared_error
from rnnport.net.propagation import Formulas, backward, forward
from rnnport.rmodels.neuralnet.fit import ACT_FCTS


def formulas(network: Network, act_fct: str, err_fct: str, linear_output: bool) -> Formulas:
    last = ACTIVATIONS["identity"] if linear_output else ACT_FCTS[act_fct]
    if err_fct == "sse":
        output = squared_error(last)
    else:
        output = OUTPUTS["logistic"] if last is ACTIVATIONS["logistic"] else _entropy_of(last)
    return Formulas.of([ACT_FCTS[act_fct]] * (len(network.sizes) - 2), output)


def _entropy_of(last: Activation) -> Output:
    """Cross-entropy of outputs that may leave (0, 1), where it is NaN. R allows that."""

    def loss(z: Array, t: Array) -> Array:
        o = last.value(z)
        return -(t * np.log(o) + (1 - t) * np.log(1 - o))

    def delta(z: Array, t: Array) -> Array:
        o = last.value(z)
        return last.chain(o, (1 - t) / (1 - o) - t / o)

    return Output(loss, delta)


def steps(
    network: Network,
    f: Formulas,
    x: Array,
    y: Array,
    theta: Array,
    free: Array,
    rule: Callable[[Array], Array],
) -> Iterator[float]:
    """Yield the largest derivative in theta[free], then move those weights in place, for ever."""
    gradient = np.empty_like(theta)
    layers, slopes = network.layers(theta), network.layers(gradient)
    while True:
        values, z = forward(f, layers, x)
        backward(f, layers, x, values, f.delta(z, y), slopes)
        g = gradient[free]
        sizes = np.abs(g)
        largest = float(sizes[sizes.argmax()])  # a third of the time of max, and it finds NaN too
        if not math.isfinite(largest):
            raise ValueError(
                "the gradient is no longer finite; lower learningrate or scale the data"
            )
        yield largest
        theta[free] -= rule(g)
