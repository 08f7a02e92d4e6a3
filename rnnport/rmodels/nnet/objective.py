"""nnet's objective and its minimisation. Importing this starts Numba."""

import math

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.bfgs import bfgs
from rnnport.r.optim.curvature import DenseInverse
from rnnport.rmodels.nnet import kernels
from rnnport.rmodels.nnet.wiring import Wiring

BLOCK_ROWS = 256
STRIDE = 32  # the compiled loops take so many values a turn, and are slow on any left over


class CompiledInverse(DenseInverse):
    """The same sums in the same order, fast enough for thousands of weights."""

    dot = staticmethod(kernels.dot)

    def __init__(self, n: int) -> None:
        self.matrix = _zeros(n, _padded(n))
        np.fill_diagonal(self.matrix, 1)

    def update(self, s: Array, y: Array, rho: float, g: Array, old_direction: Array) -> Array:
        return kernels.update(self.matrix, s, y, rho, g)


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
        self.free = slice(None) if mask.all() else np.flatnonzero(mask)
        self.units = _in_blocks(x, wiring.nunits, 1)
        self.units[:, 0] = 1
        self.n_outputs = wiring.n[2]
        self.latest, self.ceiling, self.margin = math.nan, math.inf, math.inf
        self.arguments = (
            *(self.wts, decay, wiring.conn, wiring.nconn),
            *(self.units, _in_blocks(y, self.n_outputs, 0), cases),
            *(1 + wiring.n[0], kernels.MODES.index(wiring.mode)),
        )

    def value(self, free: Array) -> float:
        self.wts[self.free] = free
        self.latest = kernels.value(*self.arguments, self.ceiling)
        return self.latest

    def gradient(self, free: Array) -> Array:
        """BFGS asks for this only at the point whose value it has just had."""
        # Most trial steps are far too long. One that passes this is refused whatever its value.
        self.ceiling = self.latest + self.margin * (abs(self.latest) + self.margin)
        return kernels.gradient(*self.arguments)[self.free]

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
