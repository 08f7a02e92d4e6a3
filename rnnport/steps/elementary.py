"""Steps that take a logarithm or a root."""

import math
from dataclasses import dataclass

import numpy as np

from rnnport.arrays import Array
from rnnport.steps.numeric import NumericStep


@dataclass(frozen=True, eq=False)
class Logarithm(NumericStep):
    base: float = math.e
    offset: float = 0.0
    signed: bool = False  # the logarithm of the size, with the sign, and 0 between -1 and 1
    verb = "take the logarithm of"

    def compute(self, x: Array) -> Array:
        if self.signed:
            return np.sign(x) * np.log(np.maximum(np.abs(x), 1)) / np.log(self.base)
        return np.log(x + self.offset) / np.log(self.base)


@dataclass(frozen=True, eq=False)
class SquareRoot(NumericStep):
    verb = "take the square root of"

    def compute(self, x: Array) -> Array:
        return np.sqrt(x)
