"""nnet's objective and its minimisation."""

import math
from functools import partial

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.bfgs import bfgs
from rnnport.r.optim.curvature import DenseInverse
from rnnport.rmodels.nnet.wiring import MODES, Wiring
lazy from rnnport.rmodels.nnet import kernels

BLOCK_ROWS = 256
STRIDE = 32  # the compiled loops take so many values a turn, and are slow on any left over


class CompiledInverse(DenseInverse):
    """The same sums in the same order, fast enough for thousands of weights."""

    def __init__(self, n: int) -> None:
        self.matrix, vectors = _zeros(n, _padded(n)), _zeros(5, _padded(n))
        self.s, self.y, self.g, _, self.direction = vectors[:, :n]
        self.dot_loop = partial(kernels.dot, self.s, self.y)
        self.update_loop = partial(kernels.update, self.matrix, np.arange(n), *vectors)
        self.reset()

    def dot(self, a: Array, b: Array) -> float:
        self.s[...], self.y[...] = a, b
        return self.dot_loop()

    def update(self, s: Array, y: Array, rho: float, g: Array, old_direction: Array) -> Array:
        self.s[...], self.y[...], self.g[...] = s, y, g
        self.update_loop(rho)
        return self.direction.copy()


class Objective:
    """The penalised loss as a function of the free weights. The others stay as in `start`."""

    def __init__(
        self,
        wiring: Wiring,
        x: Array,
        y: Array,
        cases: Array,
        decay: Array,
        start: Array,
        mask: Array,
    ) -> None:
        self.wts, self.n_rows = start.copy(), len(x)
        self.free = ... if mask.all() else np.flatnonzero(mask)
        self.units = _in_blocks(x, wiring.nunits, 1)
        self.units[:, 0] = 1
        self.n_outputs = wiring.n[2]
        self.latest, self.ceiling, self.margin = math.nan, math.inf, math.inf
        arrays = (
            *(self.wts, decay, wiring.conn, wiring.nconn),
            *(self.units, _in_blocks(y, self.n_outputs, 0), cases),
            np.array([1 + wiring.n[0], MODES.index(wiring.mode)]),
            _zeros(2 + self.n_outputs, self.units.shape[2]),
        )
        self.slope = np.empty_like(self.wts)
        self.value_loop = partial(kernels.value, *arrays)
        self.gradient_loop = partial(kernels.gradient, *arrays, self.slope)

    def value(self, free: Array) -> float:
        self.wts[self.free] = free
        self.latest = self.value_loop(self.ceiling)
        return self.latest

    def gradient(self, free: Array) -> Array:
        """BFGS asks for this only at the point whose value it has just had."""
        # Most trial steps are far too long. One that passes this is refused whatever its value.
        self.ceiling = self.latest + self.margin * (abs(self.latest) + self.margin)
        self.gradient_loop()
        return self.slope[self.free].copy()

    @np.errstate(all="ignore")  # BFGS refuses a step that overflows
    def minimise(self, maxit: int, reltol: float, abstol: float, trace: bool) -> tuple[float, int]:
        """Move `wts` to the minimum. Returns the value and R's convergence code."""
        start, self.margin = self.wts[self.free].copy(), max(0.01, 2 * reltol)
        end = bfgs(
            self.value, self.gradient, start, maxit, reltol, abstol, 10 * trace, CompiledInverse
        )
        self.ceiling = math.inf
        self.value(end.x)  # the last step may have been too small to evaluate
        return end.value, end.convergence

    def outputs(self) -> Array:
        """(rows, outputs) at the last point evaluated."""
        blocks = self.units[:, -self.n_outputs :]
        return blocks.swapaxes(1, 2).reshape(-1, self.n_outputs)[: self.n_rows].copy()


def _padded(n: int) -> int:
    return -(-n // STRIDE) * STRIDE


def _zeros(*shape: int) -> Array:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    spare = np.zeros(size + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(shape)


def _in_blocks(matrix: Array, height: int, first: int) -> Array:
    """(blocks, height, rows of a block), with the matrix's columns from `first` and 0 elsewhere."""
    n_rows, n_columns = matrix.shape
    n_blocks = -(-n_rows // BLOCK_ROWS)
    width = _padded(-(-n_rows // n_blocks))
    blocks = _zeros(-(-n_rows // width), height, width)
    for b, block in enumerate(blocks):
        rows = matrix[b * width : (b + 1) * width]
        block[first : first + n_columns, : len(rows)] = rows.T
    return blocks
