"""The R lab's functions, in its order, and then three that a port to Python needs.

The network has one hidden layer of sigmoid units, and one sigmoid output for each class. A layer's
weights are a (units, 1 + inputs) matrix with the biases first. Classes count from 1, and so do the
rows and columns in error messages. No function changes its arguments.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rnnport import checks
from rnnport.arrays import Array
from rnnport.lab import arguments
from rnnport.lab.saturation import note_saturation
from rnnport.net.activations import ACTIVATIONS, logistic
from rnnport.net.initial import xavier
from rnnport.net.losses import OUTPUTS, best_class, binary_delta, binary_entropy, one_hot
from rnnport.net.propagation import Formulas, backward, forward
from rnnport.r.random import stream
from rnnport.r.random.stream import Stream
from rnnport.training.backends import choose_backend, summed_loss
from rnnport.training.cost import Cost
from rnnport.training.inference import ForwardPass
from rnnport.training.rows import Rows
lazy from rnnport.frames import TableLike, to_series
lazy from rnnport.r.factors import as_factor

SIGMOIDS = Formulas.of([ACTIVATIONS["logistic"]], OUTPUTS["logistic"])


@np.errstate(over="ignore")
def sigmoid(x: ArrayLike) -> Array:
    """The logistic function, 1 / (1 + exp(-x)).

    Parameters
    ----------
    x : array_like
        A number, a vector or a matrix.

    Returns
    -------
    ndarray
        Values from 0 to 1, in the shape of `x`.

    Examples
    --------
    >>> sigmoid([0, -800]).tolist()
    [0.5, 0.0]
    """
    return logistic(checks.numeric(x, "x"))


def sigmoid_grad(x: ArrayLike) -> Array:
    """The sigmoid's derivative, sigmoid(x) * (1 - sigmoid(x)).

    Parameters
    ----------
    x : array_like
        A number, a vector or a matrix.

    Returns
    -------
    ndarray
        Values from 0 to 0.25, in the shape of `x`.

    Examples
    --------
    >>> sigmoid_grad([0, 800]).tolist()
    [0.25, 0.0]
    """
    # The derivative is symmetric, and on the negative side the subtraction loses no digits.
    a = sigmoid(-np.abs(checks.numeric(x, "x")))
    return a * (1 - a)


@np.errstate(all="ignore")  # an overflow is either harmless or shows in the cost
def costFunction(
    vec_thetas: ArrayLike,
    n_input: int,
    n_hidden: int,
    n_class: int,
    X: ArrayLike | TableLike,
    y: ArrayLike,
    lambda_: float,
) -> float:
    """The network's cost: its cross-entropy on the m rows of `X`, plus a penalty.

    The binary cross-entropy is summed over the outputs and averaged over the rows. The penalty is
    lambda / (2 m) times the sum of the squared weights, without the biases.

    Parameters
    ----------
    vec_thetas : array_like
        The hidden layer's weights and then the output layer's, as `unroll` gives them.
    n_input, n_hidden, n_class : int
        The numbers of features, hidden units and classes.
    X : array_like or table of shape (m, n_input)
        The features, without a column of ones. A table's columns are taken in their order.
    y : array_like of shape (m,)
        Each row's class, from 1 to `n_class`, as `map_y` gives it.
    lambda_ : float
        The strength of the penalty, 0 or more.

    Returns
    -------
    float
        The cost.

    Examples
    --------
    >>> round(costFunction([0] * 6, 1, 1, 2, [[1.0], [2.0]], [1, 2], lambda_=1), 6)
    1.386294
    """
    network = arguments.lab_network(n_input, n_hidden, n_class)
    layers = network.layers(arguments.flat_weights(vec_thetas, network))
    X, classes = arguments.training_set(X, y, network)
    lambda_ = checks.number(lambda_, "lambda_")
    m = len(X)
    Y = one_hot(classes, network.sizes[-1])

    _, z_out = forward(SIGMOIDS, layers, X)
    note_saturation(z_out)

    entropy = binary_entropy(z_out, Y).sum() / m
    penalty = lambda_ / (2 * m) * sum((layer.weights**2).sum() for layer in layers)
    return float(entropy + penalty)


@np.errstate(all="ignore")
def gradFunction(
    vec_thetas: ArrayLike,
    n_input: int,
    n_hidden: int,
    n_class: int,
    X: ArrayLike | TableLike,
    y: ArrayLike,
    lambda_: float,
) -> Array:
    """The gradient of `costFunction`, by backpropagation.

    Parameters
    ----------
    vec_thetas : array_like
        The hidden layer's weights and then the output layer's, as `unroll` gives them.
    n_input, n_hidden, n_class : int
        The numbers of features, hidden units and classes.
    X : array_like or table of shape (m, n_input)
        The features, without a column of ones. A table's columns are taken in their order.
    y : array_like of shape (m,)
        Each row's class, from 1 to `n_class`, as `map_y` gives it.
    lambda_ : float
        The strength of the penalty, 0 or more.

    Returns
    -------
    ndarray
        The cost's derivative in each weight, in the order of `vec_thetas`.

    Examples
    --------
    >>> gradFunction([0] * 6, 1, 1, 2, [[1.0], [2.0]], [1, 1], lambda_=1).tolist()
    [0.0, 0.0, -0.5, 0.5, -0.25, 0.25]
    """
    network = arguments.lab_network(n_input, n_hidden, n_class)
    layers = network.layers(arguments.flat_weights(vec_thetas, network))
    X, classes = arguments.training_set(X, y, network)
    lambda_ = checks.number(lambda_, "lambda_")
    m = len(X)
    Y = one_hot(classes, network.sizes[-1])

    a_hidden, z_out = forward(SIGMOIDS, layers, X)
    delta_out = binary_delta(z_out, Y)
    gradient = np.empty(network.n_weights)
    gradient_layers = network.layers(gradient)
    backward(SIGMOIDS, layers, X, a_hidden, delta_out, gradient_layers)

    for layer, gradient_layer in zip(layers, gradient_layers, strict=True):
        gradient_layer.weights[:] += lambda_ * layer.weights
    return gradient / m


def rand_Weights(n_prev: int, n_next: int, rng: Stream | None = None) -> Array:
    """A layer's starting weights, uniform within ±sqrt(6 / (n_prev + n_next)).

    Parameters
    ----------
    n_prev, n_next : int
        The numbers of the layer's inputs and of its units.
    rng : r.Stream, optional
        Where the draws come from. The default is the stream that ``r.set_seed`` seeds.

    Returns
    -------
    ndarray of shape (n_next, 1 + n_prev)
        The weights, with the biases in the first column.

    Examples
    --------
    >>> from rnnport import r
    >>> r.set_seed(1)
    >>> rand_Weights(2, 1).round(4).tolist()
    [[-0.6632, -0.3617, 0.2061]]
    """
    n_prev = checks.whole_number(n_prev, "n_prev")
    n_next = checks.whole_number(n_next, "n_next")
    if rng is not None and not isinstance(rng, Stream):
        raise TypeError(f"rng must be an r.Stream, such as r.Stream(1); got {rng!r}")
    weights = xavier(n_prev, n_next, (rng or stream).runif)
    return weights.reshape((n_next, 1 + n_prev), order="F")


def predict(theta_h: ArrayLike, theta_out: ArrayLike, X: ArrayLike | TableLike) -> Array:
    """The class of each row: that of the largest output, and the first of any that tie.

    Parameters
    ----------
    theta_h : array_like of shape (n_hidden, 1 + n_input)
        The hidden layer's weights, with the biases first.
    theta_out : array_like of shape (n_class, 1 + n_hidden)
        The output layer's weights, with the biases first.
    X : array_like or table of shape (m, n_input)
        The features. A table's columns are taken in their order, not by name.

    Returns
    -------
    ndarray of shape (m,)
        Classes from 1. `class_y` gives their names.

    Examples
    --------
    >>> predict([[0, 1]], [[1, -2], [-1, 2]], [[-3], [3]]).tolist()
    [1, 2]
    """
    network, theta = arguments.layer_weights(theta_h, theta_out)
    X = arguments.features(X, network.sizes[0])
    return ForwardPass(network, theta)(X, best_class) + 1


class MappedLabels(NamedTuple):
    """What `map_y` returns.

    Attributes
    ----------
    y_map : ndarray
        Each label's number, from 1.
    classes : list of str
        The label that each number stands for.

    Examples
    --------
    >>> map_y(["yes", "no"]).classes
    ['no', 'yes']
    """

    y_map: Array
    classes: list[str]


def map_y(y: ArrayLike) -> MappedLabels:
    """Number the labels from 1, in the order of the levels that R's ``factor`` gives them.

    Parameters
    ----------
    y : array_like
        A factor, or any labels. None may be missing. A factor keeps its unused levels.

    Returns
    -------
    MappedLabels
        The pair `y_map` and `classes`.

    Examples
    --------
    >>> map_y(["b", "A", "a", "b"])
    MappedLabels(y_map=array([3, 2, 1, 3]), classes=['a', 'A', 'b'])
    """
    factor = as_factor(to_series(y))
    missing = factor.codes < 0
    if missing.any():
        raise ValueError(
            f"y has a missing value (NA) at position {missing.argmax() + 1}; "
            "drop such rows with r.complete_cases"
        )
    return MappedLabels(factor.codes.astype(np.int64) + 1, list(factor.categories))


class NamedLabels[Label](NamedTuple):
    """What `class_y` returns.

    Attributes
    ----------
    y_class : ndarray
        The label for each number.
    classes : list
        The classes that were given.

    Examples
    --------
    >>> class_y([2], ["no", "yes"]).y_class.tolist()
    ['yes']
    """

    y_class: Array
    classes: list[Label]


def class_y[Label](y_map: ArrayLike, classes: Sequence[Label]) -> NamedLabels[Label]:
    """The label that each number stands for: the inverse of `map_y`.

    Parameters
    ----------
    y_map : array_like
        Numbers from 1, as `map_y` and `predict` give them.
    classes : sequence
        The labels, in the order of their numbers.

    Returns
    -------
    NamedLabels
        The pair `y_class` and `classes`.

    Examples
    --------
    >>> class_y([2, 1, 2], ["no", "yes"]).y_class.tolist()
    ['yes', 'no', 'yes']
    """
    if isinstance(classes, str):
        raise TypeError(f"classes must be a sequence of classes; got the string {classes!r}")
    names = list(classes)
    positions = arguments.labels(y_map, "y_map", len(names))
    return NamedLabels(np.fromiter(names, object)[positions], names)


def unroll(theta_h: ArrayLike, theta_out: ArrayLike) -> Array:
    """Both layers as one vector, each column by column, as R's ``c(theta.h, theta.out)``.

    Parameters
    ----------
    theta_h : array_like of shape (n_hidden, 1 + n_input)
        The hidden layer's weights, with the biases first.
    theta_out : array_like of shape (n_class, 1 + n_hidden)
        The output layer's weights, with the biases first.

    Returns
    -------
    ndarray
        The vector that `costFunction` and `gradFunction` take as `vec_thetas`.

    Examples
    --------
    >>> unroll([[1, 3], [2, 4]], [[5, 6, 7]]).tolist()
    [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]
    """
    _, theta = arguments.layer_weights(theta_h, theta_out)
    return theta


def roll(vec_thetas: ArrayLike, n_input: int, n_hidden: int, n_class: int) -> tuple[Array, Array]:
    """Both layers' matrices, from their vector: the inverse of `unroll`.

    Parameters
    ----------
    vec_thetas : array_like
        The weights, such as the `par` that ``r.optim`` returns.
    n_input, n_hidden, n_class : int
        The numbers of features, hidden units and classes.

    Returns
    -------
    theta_h : ndarray of shape (n_hidden, 1 + n_input)
        The hidden layer's weights.
    theta_out : ndarray of shape (n_class, 1 + n_hidden)
        The output layer's weights.

    Examples
    --------
    >>> theta_h, theta_out = roll([1, 2, 3, 4, 5, 6, 7], 1, 2, 1)
    >>> theta_h.tolist()
    [[1.0, 3.0], [2.0, 4.0]]
    """
    network = arguments.lab_network(n_input, n_hidden, n_class)
    theta = arguments.flat_weights(vec_thetas, network).copy()
    hidden, out = network.matrices(theta)
    return hidden.T, out.T


class Objective:
    """`costFunction` and `gradFunction` from one pass: the fast way to train the lab's network.

    It checks and copies the data once. It suits ``scipy.optimize.minimize(jac=True)``. Each thread
    needs an Objective of its own.

    Parameters
    ----------
    n_input, n_hidden, n_class : int
        The numbers of features, hidden units and classes.
    X : array_like or table of shape (m, n_input)
        The features, without a column of ones. A table's columns are taken in their order.
    y : array_like of shape (m,)
        Each row's class, from 1 to `n_class`, as `map_y` gives it.
    lambda_ : float
        The strength of the penalty, 0 or more.
    calls : int, default 10000
        How often you expect to call it. If that makes over half a second's work, as it does for
        the lab's own problem, compiled code is used. That takes about half a second to load, and
        some seconds the first time after installing. For one short fit give 0, which never
        compiles.

    Examples
    --------
    >>> from scipy.optimize import minimize
    >>> from rnnport import r
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [1, 2, 2, 1]
    >>> objective = Objective(2, 4, 2, X, y, lambda_=0.001, calls=0)
    >>> fit = minimize(objective, r.Stream(1).rnorm(22), jac=True)
    >>> predict(*roll(fit.x, 2, 4, 2), X).tolist()
    [1, 2, 2, 1]
    """

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        n_class: int,
        X: ArrayLike | TableLike,
        y: ArrayLike,
        lambda_: float,
        calls: int = 10_000,
    ) -> None:
        network = arguments.lab_network(n_input, n_hidden, n_class)
        X, classes = arguments.training_set(X, y, network)
        self._network = network
        self._rows = Rows(X.copy(), classes, network.sizes[-1])
        self._lambda = checks.number(lambda_, "lambda_")
        self._calls = checks.whole_number(calls, "calls", least=0)
        backend = choose_backend(network, self._rows, self._calls)
        loss = summed_loss(network, self._rows, backend, score=False)
        self._cost = Cost(loss, self._lambda / len(X))

    def __call__(self, vec_thetas: ArrayLike) -> tuple[float, Array]:
        """The cost and its gradient.

        Parameters
        ----------
        vec_thetas : array_like
            The hidden layer's weights and then the output layer's, as `unroll` gives them.

        Returns
        -------
        cost : float
            As from `costFunction`.
        gradient : ndarray
            As from `gradFunction`.

        Examples
        --------
        >>> cost, gradient = Objective(1, 1, 2, [[1.0], [2.0]], [1, 2], 1, calls=0)([0] * 6)
        >>> round(cost, 6), gradient.shape
        (1.386294, (6,))
        """
        return self._cost(arguments.flat_weights(vec_thetas, self._network))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Its buffers are views of one another, which copying would cut apart.
        data = (self._rows.X, self._rows.y + 1)
        return Objective, (*self._network.sizes, *data, self._lambda, self._calls)
