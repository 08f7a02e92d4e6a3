"""The forward pass and the backward pass, on a block of rows. Every matrix is (rows, units).

`masks` has a matrix for each hidden layer under dropout, and is otherwise empty.

Numba compiles these functions too, so all work on matrices goes through `rnnport.net.operations`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from rnnport.arrays import Array
from rnnport.net.activations import ACTIVATIONS, Activation
from rnnport.net.layout import Layer, Network
from rnnport.net.losses import OUTPUTS, Output
from rnnport.net.operations import (
    affine,
    affine_gradient,
    apply_binary,
    apply_unary,
    log_normalised,
    product,
    times,
    total,
    transpose,
)


class Formulas(NamedTuple):
    """A network's elementwise functions: two for each hidden layer, and two for the output."""

    values: Sequence[Callable[[Array], Array]]
    chains: Sequence[Callable[[Array, Array], Array]]
    slope_takes_z: Sequence[bool]
    loss: Callable[[Array, Array], Array]
    delta: Callable[[Array, Array], Array]
    normalised: bool

    @classmethod
    def of(cls, hidden: Sequence[Activation], output: Output) -> Self:
        return cls(
            values=[activation.value for activation in hidden],
            chains=[activation.chain for activation in hidden],
            slope_takes_z=[activation.slope_takes_z for activation in hidden],
            loss=output.loss,
            delta=output.delta,
            normalised=output.normalised,
        )

    @classmethod
    def named_by(cls, network: Network) -> Self:
        return cls.of([ACTIVATIONS[name] for name in network.activations], OUTPUTS[network.output])


def scaled(a: Array, factors: Sequence[Array], i: int) -> Array:
    """`a` times factors[i], if there are any factors."""
    return times(a, factors[i]) if len(factors) else a


def forward(
    f: Formulas, layers: Sequence[Layer], X: Array, masks: Sequence[Array] = ()
) -> tuple[list[Array], Array]:
    """Each hidden layer's values, and the logits."""
    values = []
    z = affine(X, layers[0])
    for i in range(len(layers) - 1):
        values.append(apply_unary(f.values[i], z))
        z = affine(scaled(values[i], masks, i), layers[i + 1])
    return values, z


def weighted_input(
    layers: Sequence[Layer], X: Array, values: Sequence[Array], masks: Sequence[Array], i: int
) -> Array:
    """Layer i's z, once more. Few activations need it, so the forward pass does not keep it."""
    if i == 0:
        return affine(X, layers[0])
    return affine(scaled(values[i - 1], masks, i - 1), layers[i])


def backward(
    f: Formulas,
    layers: Sequence[Layer],
    X: Array,
    values: Sequence[Array],
    delta: Array,
    gradient: Sequence[Layer],
    masks: Sequence[Array] = (),
    adding: bool = False,
) -> None:
    """From `delta`, the loss's derivative in the logits, set `gradient` or add to it."""
    for i in range(len(values) - 1, -1, -1):
        affine_gradient(scaled(values[i], masks, i), delta, gradient[i + 1], adding)
        upstream = scaled(product(delta, layers[i + 1].weights.T), masks, i)
        at = weighted_input(layers, X, values, masks, i) if f.slope_takes_z[i] else values[i]
        delta = apply_binary(f.chains[i], at, upstream)
    affine_gradient(X, delta, gradient[0], adding)


def propagate(
    f: Formulas,
    layers: Sequence[Layer],
    X: Array,
    targets: Array,
    row_weights: Sequence[Array],
    masks: Sequence[Array],
    gradient: Sequence[Layer],
    adding: bool,
) -> tuple[float, Array]:
    """The block's summed, unpenalised loss and its logits. An empty `gradient` is not wanted.

    Outputs are few and rows are many, so the loss is quicker on matrices of (outputs, rows), as
    `targets` is. `row_weights` has one such matrix, or none.
    """
    values, logits = forward(f, layers, X, masks)
    z = transpose(logits)
    z = log_normalised(z) if f.normalised else z
    if len(gradient):
        delta = transpose(scaled(apply_binary(f.delta, z, targets), row_weights, 0))
        backward(f, layers, X, values, delta, gradient, masks, adding)
    return total(scaled(apply_binary(f.loss, z, targets), row_weights, 0)), logits
