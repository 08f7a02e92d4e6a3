"""The R lab's functions: one hidden layer of sigmoids, a flat column-major theta, labels from 1."""

import operator
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array, whole_number
from rnnport.lab import arguments
from rnnport.net import objective
from rnnport.net.activations import logistic
from rnnport.net.inference import Predictor
from rnnport.net.initial import xavier
from rnnport.net.losses import best_class
from rnnport.net.rows import Rows
from rnnport.r.random import stream

REMEMBERED_VALUES = 2**18
_recent = threading.local()


class Mapped(NamedTuple):
    y_map: Array
    classes: list[str]


class Classed(NamedTuple):
    y_class: Array
    classes: list[Any]


@np.errstate(over="ignore")
def sigmoid(x: ArrayLike) -> Any:
    """1 / (1 + exp(-x)), in the shape of `x`.

    >>> sigmoid([0, -800]).tolist()
    [0.5, 0.0]
    """
    z = arguments.as_floats(x, "x")
    logistic(operator.call, z, np.array(1.0), out := np.empty_like(z))
    return out[()]


def sigmoid_grad(x: ArrayLike) -> Any:
    """The sigmoid's derivative, to full relative precision in both tails."""
    small = sigmoid(-np.abs(arguments.as_floats(x, "x")))
    return small * (1 - small)


def _objective(
    n_input: int, n_hidden: int, n_class: int, X: Any, y: Any, lambda_: float, calls: int = 0
) -> objective.Objective:
    """`calls` is as for `BlockSum`. Data that will be used again are copied."""
    network = arguments.lab_network(n_input, n_hidden, n_class)
    matrix = arguments.features(X, network.sizes[0])
    codes = arguments.labels(y, network.sizes[-1])
    if len(codes) != len(matrix):
        raise ValueError(f"y has {len(codes)} labels, but X has {len(matrix)} rows")
    rows = Rows(matrix.copy("K") if calls != 1 else matrix, codes, network.sizes[-1])
    summer = objective.BlockSum(network, rows, calls)
    return objective.Objective(summer, arguments.penalty(lambda_) / len(rows))


def _recent_objective(*args: Any) -> objective.Objective | None:
    """The objective for small data, made anew only if a value differs from the last call's.

    A port calls costFunction and gradFunction in turn on the same rows, and setting up takes
    longer than the pass. Values are compared, never identities, as callers change arrays in place.
    """
    *sizes, X, y, lambda_ = args
    matrix = arguments.as_floats(X, "X", arguments.ENCODE)
    if matrix.size > REMEMBERED_VALUES:
        return None
    labels = arguments.as_floats(y, "y", arguments.MAP)
    # X's bytes are compared where they lie, so their order is part of the key.
    flat = matrix.ravel("K")
    key = (repr((sizes, lambda_)), matrix.shape, matrix.strides, labels.shape, labels.tobytes())
    last = vars(_recent)
    if last.get("key") != key or not last["X"].startswith(flat):
        last.update(key=key, X=flat.tobytes(), objective=_objective(*args))
    return last["objective"]


def costFunction(
    vec_thetas: ArrayLike,
    n_input: int,
    n_hidden: int,
    n_class: int,
    X: ArrayLike,
    y: ArrayLike,
    lambda_: float,
) -> float:
    """The mean cross-entropy of the rows, plus lambda / (2 m) times the squared non-bias weights.

    >>> round(costFunction([0] * 6, 1, 1, 2, [[1.0], [2.0]], [1, 2], lambda_=1), 6)
    1.386294
    """
    data = (n_input, n_hidden, n_class, X, y, lambda_)
    cost = (recent := _recent_objective(*data)) or _objective(*data, calls=1)
    # A remembered objective finds the gradient too, for the call that is likely to come next.
    return cost(arguments.flat_weights(vec_thetas, cost.summer.network), recent is not None)[0]


def gradFunction(
    vec_thetas: ArrayLike,
    n_input: int,
    n_hidden: int,
    n_class: int,
    X: ArrayLike,
    y: ArrayLike,
    lambda_: float,
) -> Array:
    """The gradient of `costFunction`, unrolled as `vec_thetas` is."""
    data = (n_input, n_hidden, n_class, X, y, lambda_)
    cost = _recent_objective(*data) or _objective(*data, calls=1)
    return cost.gradient(arguments.flat_weights(vec_thetas, cost.summer.network)).copy()


def _bind(gradient: Any, args: dict[str, Any]) -> tuple[Any, Any] | None:
    """Let r.optim and r.nlminb check the data once, and get cost and gradient from one pass."""
    if gradient is not gradFunction or args.keys() != _DATA_ARGUMENTS:
        return None
    cost = _objective(**args)
    return lambda x: cost.cost(arguments.flat_weights(x, cost.summer.network)), cost.gradient


_DATA_ARGUMENTS = {"n_input", "n_hidden", "n_class", "X", "y", "lambda_"}
# The function is named, so that a wrapper that copies this attribute is still called.
costFunction.binder = (costFunction, _bind)  # type: ignore[attr-defined]


class Objective:
    """Cost and gradient from one pass, as ``scipy.optimize.minimize(jac=True)`` wants them.

    The data are checked and copied once. Buffers are reused, so give each thread its own.

    >>> cost, gradient = Objective(1, 1, 2, [[1.0], [2.0]], [1, 2], lambda_=1)([0] * 6)
    >>> round(cost, 6), gradient.shape
    (1.386294, (6,))
    """

    def __init__(
        self, n_input: int, n_hidden: int, n_class: int, X: ArrayLike, y: ArrayLike, lambda_: float
    ) -> None:
        self._cost = _objective(n_input, n_hidden, n_class, X, y, lambda_, calls=2)
        self._lambda = lambda_

    def __reduce__(self) -> tuple[Any, ...]:
        # Its buffers are views of one another, which copying would cut apart.
        summer: Any = self._cost.summer
        rows = summer.rows
        return Objective, (*summer.network.sizes, rows.X, rows.labels + 1, self._lambda)

    def __call__(self, vec_thetas: ArrayLike) -> tuple[float, Array]:
        return self._cost(arguments.flat_weights(vec_thetas, self._cost.summer.network))  # type: ignore[return-value]


def rand_Weights(n_prev: int, n_next: int, rng: stream.Stream | None = None) -> Array:
    """An (n_next, 1 + n_prev) matrix, uniform within ±sqrt(6 / (n_prev + n_next)).

    It draws from the stream that ``r.set_seed`` seeds, or from `rng`.
    """
    n_prev, n_next = whole_number(n_prev, "n_prev"), whole_number(n_next, "n_next")
    if rng is not None and not isinstance(rng, stream.Stream):
        raise TypeError(f"rng must be an r.Stream, such as r.Stream(1); got {rng!r}")
    return xavier(n_prev, n_next, (rng or stream).runif).reshape(-1, n_next).T


def predict(theta_h: ArrayLike, theta_out: ArrayLike, X: ArrayLike) -> Array:
    """The class of each row, from 1: the largest logit, and the first of any that tie."""
    network, theta = arguments.layer_weights(theta_h, theta_out)
    return Predictor(network, theta)(arguments.features(X, network.sizes[0]), best_class) + 1


def unroll(theta_h: ArrayLike, theta_out: ArrayLike) -> Array:
    """Both matrices as one vector, each column by column.

    >>> unroll([[1, 3], [2, 4]], [[5, 6, 7]]).tolist()
    [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]
    """
    return arguments.layer_weights(theta_h, theta_out)[1]


def roll(vec_thetas: ArrayLike, n_input: int, n_hidden: int, n_class: int) -> tuple[Array, Array]:
    """(theta_h, theta_out) from the flat vector: the inverse of `unroll`."""
    network = arguments.lab_network(n_input, n_hidden, n_class)
    hidden, out = network.matrices(arguments.flat_weights(vec_thetas, network).copy())
    return hidden.T, out.T


def map_y(y: Any) -> Mapped:
    """Number the labels from 1, in the order of the levels that R's ``factor`` gives them.

    >>> map_y(["b", "A", "a", "b"])
    Mapped(y_map=array([3, 2, 1, 3]), classes=['a', 'A', 'b'])
    """
    from rnnport.r.factors import as_factor

    levels = as_factor(y)
    if (missing := levels.codes < 0).any():
        raise ValueError(
            f"y has a missing value (NA) at position {missing.argmax() + 1}; "
            "drop such rows with r.complete_cases"
        )
    return Mapped(levels.codes.astype(np.int64) + 1, list(levels.categories))


def class_y(y_map: ArrayLike, classes: Sequence[Any]) -> Classed:
    """The class that each number stands for: the inverse of `map_y`."""
    if isinstance(classes, str):
        raise TypeError(f"classes must be a sequence of classes; got the string {classes!r}")
    names = list(classes)
    codes = arguments.labels(y_map, len(names), "y_map")
    return Classed(np.fromiter(names, object)[codes], names)
