"""The R lab's functions: one hidden layer of sigmoids, a flat column-major theta, labels from 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rnnport import checks
from rnnport.arrays import Array
from rnnport.checks import whole_number
from rnnport.lab import arguments
from rnnport.lab.costs import Cost, recent_cost
from rnnport.net.activations import logistic
from rnnport.net.initial import xavier
from rnnport.net.losses import best_class
from rnnport.r.optim.problem import CHECKED_ONCE
from rnnport.r.random import stream
from rnnport.training.inference import Predictor
lazy from rnnport.r.factors import as_factor


class Mapped(NamedTuple):
    y_map: Array
    classes: list[str]


class Classed[Label](NamedTuple):
    y_class: Array
    classes: list[Label]


@np.errstate(over="ignore")
def sigmoid(x: ArrayLike) -> Array:
    """1 / (1 + exp(-x)), in the shape of `x`.

    >>> sigmoid([0, -800]).tolist()
    [0.5, 0.0]
    """
    return logistic(checks.numeric(x, "x"))


def sigmoid_grad(x: ArrayLike) -> Array:
    """The sigmoid's derivative, to full relative precision in both tails."""
    small = sigmoid(-np.abs(checks.numeric(x, "x")))
    return small * (1 - small)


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
    return recent_cost(n_input, n_hidden, n_class, X, y, lambda_).value(vec_thetas)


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
    return recent_cost(n_input, n_hidden, n_class, X, y, lambda_).gradient(vec_thetas)


CHECKED_ONCE[costFunction] = lambda **data: recent_cost(**data).value
CHECKED_ONCE[gradFunction] = lambda **data: recent_cost(**data).gradient


class Objective:
    """Cost and gradient from one pass, as ``scipy.optimize.minimize(jac=True)`` wants them.

    The data are checked and copied once. Buffers are reused, so give each thread its own.
    `calls` is how often you expect to call it. If that is over half a second's work, it is
    compiled, which takes about as long; with 0 it never is.

    >>> cost, gradient = Objective(1, 1, 2, [[1.0], [2.0]], [1, 2], lambda_=1)([0] * 6)
    >>> round(cost, 6), gradient.shape
    (1.386294, (6,))
    """

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        n_class: int,
        X: ArrayLike,
        y: ArrayLike,
        lambda_: float,
        calls: int = 10_000,
    ) -> None:
        self._lambda, self._calls = lambda_, whole_number(calls, "calls", 0)
        self._cost = Cost(n_input, n_hidden, n_class, X, y, lambda_, self._calls)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Its buffers are views of one another, which copying would cut apart.
        sizes, rows = self._cost.network.sizes, self._cost.rows
        return Objective, (*sizes, rows.X, rows.y + 1, self._lambda, self._calls)

    def __call__(self, vec_thetas: ArrayLike) -> tuple[float, Array]:
        return self._cost.objective(arguments.flat_weights(vec_thetas, self._cost.network))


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


def map_y(y: ArrayLike) -> Mapped:
    """Number the labels from 1, in the order of the levels that R's ``factor`` gives them.

    >>> map_y(["b", "A", "a", "b"])
    Mapped(y_map=array([3, 2, 1, 3]), classes=['a', 'A', 'b'])
    """

    levels = as_factor(y)
    if (missing := levels.codes < 0).any():
        raise ValueError(
            f"y has a missing value (NA) at position {missing.argmax() + 1}; "
            "drop such rows with r.complete_cases"
        )
    return Mapped(levels.codes.astype(np.int64) + 1, list(levels.categories))


def class_y[Label](y_map: ArrayLike, classes: Sequence[Label]) -> Classed[Label]:
    """The class that each number stands for: the inverse of `map_y`."""
    if isinstance(classes, str):
        raise TypeError(f"classes must be a sequence of classes; got the string {classes!r}")
    names = list(classes)
    codes = arguments.labels(y_map, len(names), "y_map")
    return Classed(np.fromiter(names, object)[codes], names)
