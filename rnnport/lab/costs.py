"""The lab's cost on one data set, and the work that costFunction and gradFunction share."""

import threading
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rnnport import checks
from rnnport.arrays import Array
from rnnport.lab import arguments
from rnnport.r.optim.problem import caveat
from rnnport.training.inference import Predictor
from rnnport.training.objective import Objective, summer
from rnnport.training.rows import Rows

# Larger data are neither copied nor held after the call.
REMEMBERED_VALUES = 2**24
# Beyond these logits a double's sigmoid is exactly 0 or 1, so R's lab code takes log(0).
LOWEST_LOGIT, HIGHEST_LOGIT = -np.log(np.finfo(float).max), 53 * np.log(2)
SATURATED = (
    "an output unit has saturated: its sigmoid is exactly 0 or 1 for some row. The lab's R code "
    "gives a NaN or infinite cost there, so R's optimiser stops short of this point, while rnnport "
    "goes on with the true cost. Expect other numbers than R's; a larger lambda avoids it"
)

_recent = threading.local()


class Cost:
    """`passes` is as for `summer`. Unless it is 1, the features are a copy, held in `values`."""

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        n_class: int,
        X: ArrayLike,
        y: ArrayLike,
        lambda_: float,
        passes: int,
    ) -> None:
        self.network = network = arguments.lab_network(n_input, n_hidden, n_class)
        matrix = arguments.features(X, network.sizes[0])
        codes = arguments.labels(y, network.sizes[-1])
        if len(codes) != len(matrix):
            raise ValueError(f"y has {len(codes)} labels, but X has {len(matrix)} rows")
        self.once = passes == 1
        if not self.once:
            order = _order(matrix)
            self.values = matrix.tobytes(order)
            matrix = np.frombuffer(self.values).reshape(matrix.shape, order=order)
        self.rows = Rows(matrix, codes, network.sizes[-1])
        total = summer(network, self.rows, passes, score=False)
        self.objective = Objective(total, checks.number(lambda_, "lambda_") / len(codes))

    def value(self, vec_thetas: ArrayLike) -> float:
        theta = arguments.flat_weights(vec_thetas, self.network)
        if self._saturates(theta):
            caveat(SATURATED)
        # The gradient is found too, for the call that is likely to come next.
        return self.objective(theta, not self.once)[0]

    def gradient(self, vec_thetas: ArrayLike) -> Array:
        theta = checks.numeric(vec_thetas, "vec_thetas")
        if theta.ndim != 1 or not self.objective.is_at(theta):
            self.objective(arguments.flat_weights(theta, self.network))
        return self.objective.slope.copy()

    def _saturates(self, theta: Array) -> bool:
        _, n_hidden, n_class = self.network.sizes
        # Hidden values lie within (0, 1), so small output weights settle it without a pass.
        out = theta[-(1 + n_hidden) * n_class :]
        if (1 + n_hidden) * out.dot(out) < HIGHEST_LOGIT**2:
            return False
        logits = Predictor(self.network, theta)(self.rows.X, np.positive)
        return logits.min() < LOWEST_LOGIT or logits.max() > HIGHEST_LOGIT


def _order(matrix: Array) -> Literal["C", "F"]:
    return "F" if matrix.flags.f_contiguous else "C"


def recent_cost(
    n_input: int, n_hidden: int, n_class: int, X: ArrayLike, y: ArrayLike, lambda_: float
) -> Cost:
    """This thread's last `Cost`, made anew if any value differs from the last call's.

    A port calls costFunction and gradFunction in turn on the same rows, and setting up takes
    longer than the pass. Values are compared, never identities, as callers change arrays in place.
    """
    matrix = checks.numeric(X, "X", arguments.ENCODE)
    if matrix.size > REMEMBERED_VALUES:
        return Cost(n_input, n_hidden, n_class, X, y, lambda_, 1)
    labels = y if arguments.is_integers(y) else checks.numeric(y, "y", arguments.MAP)
    order, numbers = _order(matrix), (n_input, n_hidden, n_class, lambda_)
    # Types count, since True equals 1 and is refused, and an array compares by element.
    key = (
        *map(type, numbers),
        numbers,
        matrix.shape,
        order,
        labels.shape,
        labels.dtype,
        labels.tobytes(),
    )
    last = vars(_recent)
    if last.get("key") != key or not last["cost"].values.startswith(matrix.ravel(order)):
        last.update(cost=Cost(n_input, n_hidden, n_class, X, y, lambda_, 0), key=key)
    return last["cost"]
