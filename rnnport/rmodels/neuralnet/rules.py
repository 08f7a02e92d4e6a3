"""How neuralnet's five algorithms move the weights, given the gradient g.

Riedmiller and Braun (1993) for rprop; Anastasiadis, Magoulas and Vrahatis (2005) for sag and slr.
"""

import numpy as np

from rnnport.arrays import Array

ALGORITHMS = ("rprop+", "rprop-", "sag", "slr", "backprop")
FIRST_RATE = 0.1


class Resilient:
    """Each weight has a rate, which grows while its gradient keeps its sign and else shrinks."""

    def __init__(
        self, algorithm: str, n: int, limits: tuple[float, float], factors: tuple[float, float]
    ) -> None:
        self.algorithm = algorithm
        self.limits = limits
        self.rates = np.full(n, FIRST_RATE)
        self.signs = np.zeros(n)
        # Looked up by the product of the last two signs: 0, 1 or -1.
        self.factors = np.array([1, factors[1], factors[0]])
        self.floors = np.array([-np.inf, -np.inf, limits[0]])
        self.caps = np.array([np.inf, limits[1], np.inf])

    def __call__(self, g: Array) -> Array:
        """What to subtract from the weights."""
        signs = np.sign(g)
        before = self.rates
        trend = (signs * self.signs).astype(np.intp)
        capped = np.minimum(before * self.factors[trend], self.caps[trend])
        self.rates = np.maximum(capped, self.floors[trend])
        self.signs = signs
        if self.algorithm == "rprop+":  # a weight that overshot takes its last move back
            overshot = trend < 0
            move = signs * np.where(overshot, before, self.rates)
            signs[overshot] = 0
            return move
        if self.algorithm != "rprop-":
            self._balance(g)
        return signs * self.rates

    def _balance(self, g: Array) -> None:
        """Set one rate against all the others."""
        sizes = np.abs(g) if self.algorithm == "sag" else self.rates
        j = np.where(g != 0, sizes, np.inf).argmin()
        self.rates[j] = 0
        others = float(np.add.reduce(self.rates * g, dtype=np.longdouble))  # as R's sum
        self.rates[j] = min(max(-(others + 1e-6) / g[j], self.limits[0]), self.limits[1])
