"""The operations on whole matrices that the passes are made of.

These are NumPy's. Each needs a compiled twin in `rnnport.engine.operations`.
"""

from collections.abc import Callable

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Layer

# A narrower result is stored by column, so that NumPy's inner loops run along the long axis.
NARROW = 16


def product(a: Array, b: Array) -> Array:
    if b.shape[1] < NARROW and isinstance(a, np.ndarray) and len(a) > 1:
        return b.T.dot(a.T).T
    return a.dot(b)


def affine(x: Array, layer: Layer) -> Array:
    z = product(x, layer.weights)
    z += layer.bias
    return z


def affine_gradient(x: Array, delta: Array, gradient: Layer, adding: bool) -> None:
    """Given `delta`, the derivative in affine(x, layer), set or add to that in the layer."""
    bias = np.add.reduce(delta)
    weights = x.T.dot(delta)
    gradient.bias[:] = gradient.bias + bias if adding else bias
    gradient.weights[:] = gradient.weights + weights if adding else weights


def apply_unary(function: Callable[[Array], Array], a: Array) -> Array:
    """An elementwise function of a matrix, in the matrix's precision."""
    return function(a).astype(a.dtype, copy=False)


def apply_binary(function: Callable[[Array, Array], Array], a: Array, b: Array) -> Array:
    return function(a, b).astype(a.dtype, copy=False)


def times(a: Array, b: Array) -> Array:
    return a * b


def total(a: Array) -> float:
    return float(np.add.reduce(a, None))


def transpose(a: Array) -> Array:
    return a.T


def log_normalised(z: Array) -> Array:
    """Each column shifted so that its exponentials sum to 1."""
    z = z - np.maximum.reduce(z)
    return z - np.log(np.add.reduce(np.exp(z)))
