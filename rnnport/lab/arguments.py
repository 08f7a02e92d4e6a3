"""What the lab's functions ask of their arguments, beyond `rnnport.checks`."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from rnnport import checks
from rnnport.arrays import Array
from rnnport.net.layout import Network
lazy from rnnport.frames import TableLike, as_frame, frame_or_none

USE_MODEL_MATRIX = "; turn factors and text into numbers with r.model_matrix"
USE_MAP_Y = "; get labels from map_y(y).y_map"


def lab_network(n_input: int, n_hidden: int, n_class: int) -> Network:
    sizes = (
        checks.whole_number(n_input, "n_input"),
        checks.whole_number(n_hidden, "n_hidden"),
        checks.whole_number(n_class, "n_class"),
    )
    return Network(sizes, ("logistic",), "logistic")


def training_set(X: ArrayLike | TableLike, y: ArrayLike, network: Network) -> tuple[Array, Array]:
    """The features, and each row's class from 0."""
    n_input, _, n_class = network.sizes
    matrix = features(X, n_input)
    classes = labels(y, "y", n_class)
    if len(classes) != len(matrix):
        raise ValueError(f"y has {len(classes)} labels, but X has {len(matrix)} rows")
    return matrix, classes


def features(X: ArrayLike | TableLike, n_input: int) -> Array:
    """An (m, n_input) matrix. The lab has no column names, so a table is read by position."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    if isinstance(first, Mapping):  # a dict of columns, or a list of records
        X = as_frame(X, "X")
    matrix = checks.numeric(X, "X", USE_MODEL_MATRIX)
    if matrix.ndim == 1:
        is_column = n_input == 1 or matrix.size == 0  # otherwise, a row that indexing left flat
        matrix = matrix[:, None] if is_column else matrix[None]
    if matrix.ndim != 2:
        raise ValueError(f"X must be a matrix; got {matrix.ndim} dimensions")
    if len(matrix) == 0:
        raise ValueError(f"X has no rows: its shape is {matrix.shape}; expected (m, {n_input})")
    if matrix.shape[1] != n_input:
        intercept = matrix.shape[1] == n_input + 1 and (matrix[:, 0] == 1).all()
        advice = "; drop the intercept column, as the network adds its own" if intercept else ""
        raise ValueError(f"X has {matrix.shape[1]} columns, but n_input is {n_input}{advice}")
    if not math.isfinite(np.einsum("ij->", matrix)):  # the quickest sum, as this is in every call
        frame = frame_or_none(X)
        checks.require_finite(matrix, "X", None if frame is None else list(frame.columns))
    return matrix


def labels(y: ArrayLike, name: str, n_class: int) -> Array:
    """Labels from 1, as positions from 0."""
    is_integers = type(y) is np.ndarray and y.dtype.kind == "i"
    given = np.asarray(y) if is_integers else checks.numeric(y, name, USE_MAP_Y)
    if given.size != max(given.shape, default=1) and given.size > 0:
        raise ValueError(f"{name} must be a vector; got the shape {given.shape}{USE_MAP_Y}")
    given = given.ravel()
    is_whole = is_integers or (given == np.floor(given)).all()
    if given.size and not (is_whole and given.min() >= 1 and given.max() <= n_class):
        at = np.isin(given, np.arange(1, n_class + 1)).argmin()
        raise ValueError(
            f"{name} must hold whole numbers from 1 to {n_class}; "
            f"got {given[at]:g} at position {at + 1}{USE_MAP_Y}"
        )
    return given.astype(np.intp, copy=False) - 1


def flat_weights(vec_thetas: ArrayLike, network: Network) -> Array:
    theta = checks.numeric(vec_thetas, "vec_thetas")
    if theta.shape[1:] == (1,):
        theta = theta[:, 0]
    if theta.shape != (network.n_weights,):
        got = f"{theta.size} values" if theta.ndim == 1 else f"the shape {theta.shape}"
        raise ValueError(
            f"vec_thetas has {got}, but layers of {network.sizes} units need a flat vector of "
            f"{network.n_weights}"
        )
    checks.require_finite(theta, "vec_thetas")
    return theta


def layer_weights(theta_h: ArrayLike, theta_out: ArrayLike) -> tuple[Network, Array]:
    """The network that two matrices describe, and their flat vector."""
    hidden = _layer(theta_h, "theta_h")
    out = _layer(theta_out, "theta_out")
    if out.shape[1] != len(hidden) + 1:
        raise ValueError(
            f"theta_out has {out.shape[1]} columns, but the {len(hidden)} rows of theta_h "
            f"call for {len(hidden) + 1}"
        )
    network = lab_network(hidden.shape[1] - 1, len(hidden), len(out))
    return network, np.concatenate([hidden.ravel("F"), out.ravel("F")])


def _layer(weights: ArrayLike, name: str) -> Array:
    matrix = checks.numeric(weights, name)
    if matrix.ndim != 2 or matrix.shape[0] < 1 or matrix.shape[1] < 2:
        raise ValueError(f"{name} must have the shape (units, 1 + inputs); got {matrix.shape}")
    checks.require_finite(matrix, name)
    return matrix
