"""Steps that compute on numeric columns. Each array has an item for each of `columns`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rnnport.arrays import Array
from rnnport.r.arithmetic import c_library
from rnnport.steps.columns import listed
from rnnport.steps.table import Columns, from_matrix, to_matrix, without

# Nearer to 0 than this, a power transformation is its limit, the logarithm.
NEGLIGIBLE_POWER = 0.001


def row_sums(x: Array) -> Array:
    """R's ``sum`` of each row: from first to last, in extended precision."""
    sums = np.zeros(len(x), np.longdouble)
    for column in x.T:
        sums += column
    return sums


def row_means(x: Array) -> Array:
    """R's ``mean`` of each row, which corrects a first estimate by the mean deviation from it."""
    estimates = row_sums(x) / x.shape[1]
    return (estimates + row_sums(x - estimates[:, None]) / x.shape[1]).astype(float)


@dataclass(frozen=True, eq=False)
class NumericStep:
    """A step that replaces `columns` by `compute` of their (rows, columns) matrix."""

    columns: Sequence[str]
    verb: ClassVar[str]

    def compute(self, x: Array) -> Array:
        raise NotImplementedError

    def __call__(self, columns: Columns) -> Columns:
        return columns | from_matrix(self.columns, self.compute(to_matrix(columns, self.columns)))

    def __str__(self) -> str:
        return f"{self.verb} {listed(self.columns)}"


@dataclass(frozen=True, eq=False)
class Center(NumericStep):
    means: Array
    verb = "centre"

    def compute(self, x: Array) -> Array:
        return x - self.means


@dataclass(frozen=True, eq=False)
class Scale(NumericStep):
    deviations: Array
    verb = "scale"

    def compute(self, x: Array) -> Array:
        return x / self.deviations


@dataclass(frozen=True, eq=False)
class Range(NumericStep):
    """Map each column's training range, `lows` to `highs`, onto `bounds`."""

    lows: Array
    highs: Array
    bounds: tuple[float, float] = (0.0, 1.0)
    clip: bool = False
    verb = "rescale the range of"

    def compute(self, x: Array) -> Array:
        lower, upper = self.bounds
        scaled = (x - self.lows) / ((self.highs - self.lows) / (upper - lower)) + lower
        return scaled.clip(lower, upper) if self.clip else scaled


def box_cox(x: Array, power: float) -> Array:
    """Box and Cox's (1964) transformation of positive numbers."""
    if abs(power) < NEGLIGIBLE_POWER:
        return c_library("log", x)
    # float_power is the C library's pow, as R's ^ is. NumPy's power may round otherwise.
    raised = x * x if power == 2 else np.float_power(x, power)
    return (raised - 1) / power


def yeo_johnson(x: Array, power: float) -> Array:
    """Yeo and Johnson's (2000) transformation of any numbers."""
    result = np.empty_like(x)
    negative = x < 0
    result[~negative] = box_cox(x[~negative] + 1, power)
    result[negative] = -box_cox(1 - x[negative], 2 - power)
    return result


@dataclass(frozen=True, eq=False)
class BoxCox(NumericStep):
    lambdas: Array
    verb = "Box-Cox transform"

    def compute(self, x: Array) -> Array:
        return np.array(list(map(box_cox, x.T, self.lambdas, strict=True))).T


@dataclass(frozen=True, eq=False)
class YeoJohnson(NumericStep):
    lambdas: Array
    verb = "Yeo-Johnson transform"

    def compute(self, x: Array) -> Array:
        return np.array(list(map(yeo_johnson, x.T, self.lambdas, strict=True))).T


@dataclass(frozen=True, eq=False)
class FillNumbers(NumericStep):
    """Fill each column's missing values with a constant, such as its median in training."""

    values: Array
    verb = "fill missing values of"

    def compute(self, x: Array) -> Array:
        return np.where(np.isnan(x), self.values, x)


@dataclass(frozen=True, eq=False)
class SpatialSign(NumericStep):
    """Divide each row by its length, which leaves missing values out."""

    verb = "take the spatial sign of"

    def compute(self, x: Array) -> Array:
        squares = np.where(np.isnan(x), 0, x * x)
        lengths = np.sqrt(row_sums(squares).astype(float))[:, None]
        return np.where(lengths > np.finfo(float).eps, x / lengths, 0 * x)


@dataclass(frozen=True, eq=False)
class Rotate:
    """Multiply `columns` by the matrix `rotation`, which gives the columns `names`."""

    columns: Sequence[str]
    rotation: Array
    names: Sequence[str]
    center: Array | float = 0.0
    scale: Array | float = 1.0
    keep_inputs: bool = False

    def compute(self, x: Array) -> Array:
        standardised = (x - self.center) / self.scale
        # Column by column, as R holds matrices, so that the same BLAS gives the same bits.
        return (np.ascontiguousarray(self.rotation.T) @ np.ascontiguousarray(standardised.T)).T

    def __call__(self, columns: Columns) -> Columns:
        components = self.compute(to_matrix(columns, self.columns))
        others = columns if self.keep_inputs else without(columns, self.columns)
        return others | from_matrix(self.names, components)

    def __str__(self) -> str:
        return f"take {len(self.names)} principal components of {listed(self.columns)}"
