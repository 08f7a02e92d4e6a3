"""One iteration's quadratic model, and its double dogleg steps (Dennis and Mei, 1979)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.curvature import PairedFactor, TriangularFactor


@dataclass
class Candidate:
    step: Array
    length: float
    slope: float
    predicted: float  # the fall in f that the model expects
    newton: bool
    value: float = math.nan  # f there, once evaluated


class QuadraticModel:
    """g's + s'Hs/2 around the current point. Scalars are NumPy's, so that 0/0 does not raise."""

    def __init__(self, g: Array, scale: Array, factor: TriangularFactor | PairedFactor) -> None:
        self.factor = factor
        self.p, self.q = factor.newton(g)
        self.newton_length = norm(scale * self.p)
        self.u = g / scale / scale
        self.gamma = norm(g / scale)

    @cached_property
    def kappa(self) -> float:
        """The curvature along the gradient, which a Newton step never needs."""
        return norm(self.factor.transposed_times(self.u)) ** 2

    @np.errstate(all="ignore")
    def candidate(self, radius: float) -> Candidate:
        p, q = self.p, self.q
        N = self.newton_length
        gamma = self.gamma
        if radius >= N:
            return Candidate(-p, N, -q, q / 2, newton=True)
        c = gamma**2 / self.kappa
        eta = 0.2 + 0.8 * c * gamma**2 / q
        newton = False
        if eta * N <= radius:
            a, b = 0.0, radius / N
            newton = (b - eta) / (1 - eta) == 1  # R cannot tell the two apart when this rounds to 1
        elif c * gamma >= radius:
            a, b = radius / gamma, 0.0
        else:
            A = c * eta * q - (c * gamma) ** 2
            B = radius**2 - (c * gamma) ** 2
            E = (eta * N) ** 2 - 2 * c * eta * q + (c * gamma) ** 2
            tau = B / (A + np.sqrt(A * A + E * B))
            a, b = (1 - tau) * c, tau * eta
        predicted = a * gamma**2 * (1 - b) + b * (1 - b / 2) * q - a * a * self.kappa / 2
        return Candidate(-a * self.u - b * p, radius, -a * gamma**2 - b * q, predicted, newton)


def norm(x: Array) -> float:
    return np.sqrt(x.dot(x))
