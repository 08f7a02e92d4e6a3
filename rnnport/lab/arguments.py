"""Checking what callers give the lab's functions. Nothing here changes its argument."""

from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import numeric, require_finite, whole_number
from rnnport.net.layout import Network

ENCODE = "; turn factors and text into numbers with r.model_matrix"
MAP = "; get labels from map_y(y).y_map"


def lab_network(n_input: int, n_hidden: int, n_class: int) -> Network:
    sizes = (
        whole_number(n_input, "n_input"),
        whole_number(n_hidden, "n_hidden"),
        whole_number(n_class, "n_class"),
    )
    return Network(sizes, ("logistic",), "logistic")


def features(X: ArrayLike, n_input: int) -> Array:
    matrix = numeric(X, "X", ENCODE)
    if matrix.ndim == 1:  # one feature, or the one row that indexing leaves flat
        matrix = matrix[:, None] if n_input == 1 or not matrix.size else matrix[None]
    if matrix.ndim != 2:
        raise ValueError(f"X must be a matrix; got {matrix.ndim} dimensions")
    if len(matrix) == 0:
        raise ValueError(f"X has no rows: its shape is {matrix.shape}; expected (m, {n_input})")
    if matrix.shape[1] != n_input:
        intercept = matrix.shape[1] == n_input + 1 and (matrix[:, 0] == 1).all()
        advice = "; drop the intercept column, as the network adds its own" if intercept else ""
        raise ValueError(f"X has {matrix.shape[1]} columns, but n_input is {n_input}{advice}")
    require_finite(matrix, "X", getattr(X, "columns", None))
    return matrix


def is_integers(y: object) -> TypeGuard[Array]:
    return type(y) is np.ndarray and y.dtype.kind == "i"


def labels(y: ArrayLike, n_class: int, name: str = "y") -> Array:
    """Labels from 1, as codes from 0."""
    given = y if is_integers(y) else numeric(y, name, MAP)
    if given.ndim != 1:
        if given.size != max(given.shape, default=1):
            raise ValueError(f"{name} must be a vector; got the shape {given.shape}{MAP}")
        given = given.ravel()
    whole = given.dtype.kind == "i" or (given == np.floor(given)).all()
    if given.size and not (whole and given.min() >= 1 and given.max() <= n_class):
        at = np.argmax(~np.isin(given, np.arange(1, n_class + 1)))
        raise ValueError(
            f"{name} must hold whole numbers from 1 to {n_class}; "
            f"got {given[at]:g} at position {at + 1}{MAP}"
        )
    return given.astype(np.intp, copy=False) - 1


def flat_weights(vec_thetas: ArrayLike, network: Network) -> Array:
    theta = numeric(vec_thetas, "vec_thetas")
    if theta.shape[1:] == (1,):
        theta = theta[:, 0]
    if theta.shape != (network.n_weights,):
        got = f"{theta.size} values" if theta.ndim == 1 else f"the shape {theta.shape}"
        raise ValueError(
            f"vec_thetas has {got}, but layers of {network.sizes} units need a flat vector of "
            f"{network.n_weights}"
        )
    require_finite(theta, "vec_thetas")
    return theta


def layer_weights(theta_h: ArrayLike, theta_out: ArrayLike) -> tuple[Network, Array]:
    """The network that two matrices describe, and their flat vector."""
    layers = []
    for name, given in (("theta_h", theta_h), ("theta_out", theta_out)):
        layers.append(matrix := numeric(given, name))
        if matrix.ndim != 2 or matrix.shape[0] < 1 or matrix.shape[1] < 2:
            raise ValueError(f"{name} must have the shape (units, 1 + inputs); got {matrix.shape}")
        require_finite(matrix, name)
    hidden, out = layers
    if out.shape[1] != len(hidden) + 1:
        raise ValueError(
            f"theta_out has {out.shape[1]} columns, but the {len(hidden)} rows of theta_h "
            f"call for {len(hidden) + 1}"
        )
    network = lab_network(hidden.shape[1] - 1, len(hidden), len(out))
    return network, np.concatenate([hidden.ravel("F"), out.ravel("F")])
