"""The cost of a whole data set, for the optimisers that take the full batch."""

import numpy as np

from rnnport.arrays import Array
from rnnport.engine.interface import SummedLoss
from rnnport.net.penalty import decay_vector, mean_cost, mean_gradient


class Cost:
    """The mean loss, plus decay / 2 times the squared non-bias weights. `decay` is alpha / m.

    `value` and `accuracy` are those of the last weights that it was given.
    """

    def __init__(self, loss: SummedLoss, decay: float) -> None:
        self.loss = loss
        self.decay = decay_vector(loss.network, decay, np.float64)
        self.value = 0.0
        self.accuracy = 0.0
        self._theta = np.empty(0)
        self._gradient = np.empty(0)

    def __call__(self, theta: Array) -> tuple[float, Array]:
        """The cost and its gradient."""
        sums = self.loss(theta, with_gradient=True)
        share = 1 / self.loss.total_weight
        self.value = mean_cost(sums.loss, theta, share, self.decay)
        self.accuracy = sums.correct * share
        self._theta = theta.copy()
        self._gradient = mean_gradient(sums.gradient, theta, share, self.decay)
        return self.value, self._gradient

    def cost(self, theta: Array) -> float:
        """It finds the gradient too, since an optimiser nearly always asks for that next."""
        return self(theta)[0]

    def gradient(self, theta: Array) -> Array:
        return self._gradient if np.array_equal(theta, self._theta) else self(theta)[1]
