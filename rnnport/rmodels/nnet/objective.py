"""nnet's objective and its minimisation. Importing this loads Numba."""

import math

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.bfgs import bfgs
from rnnport.r.optim.curvature import DenseInverse
from rnnport.rmodels.nnet import kernels
from rnnport.rmodels.nnet.wiring import MODES, Wiring

BLOCK_ROWS = 256
STRIDE = 32  # the compiled loops take so many values a turn, and are slow on any left over
REPORT_EVERY = 10


class CompiledInverse(DenseInverse):
    """The same sums in the same order, fast enough for thousands of weights."""

    def dot(self, a: Array, b: Array) -> float:
        return kernels.dot(a, b)

    def update(self, s: Array, y: Array, rho: float, g: Array, old_direction: Array) -> Array:
        return kernels.update(self.matrix, s, y, rho, g)


class NnetObjective:
    """The penalised loss as a function of the weights in `mask`. The others stay as in `start`."""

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
        n_inputs, _, self.n_outputs = wiring.n
        self.n_rows = len(x)
        self.wts = start.copy()
        self.free = slice(None) if mask.all() else np.flatnonzero(mask)
        self.units = _in_blocks(x, height=wiring.nunits, first=1)
        self.units[:, 0] = 1
        targets = _in_blocks(y, height=self.n_outputs, first=0)
        network = (self.wts, decay, wiring.conn, wiring.nconn, self.units)
        self.arguments = (*network, targets, cases, 1 + n_inputs, MODES.index(wiring.mode))
        self.latest = math.nan
        # Most trial steps are far too long. One whose loss passes the ceiling is refused whatever
        # its value, so the remaining rows are skipped.
        self.ceiling = math.inf
        self.margin = math.inf

    def value(self, free: Array) -> float:
        self.wts[self.free] = free
        self.latest = kernels.value(*self.arguments, self.ceiling)
        return self.latest

    def gradient(self, free: Array) -> Array:
        """BFGS asks for this only at the point whose value it has just had."""
        self.ceiling = self.latest + self.margin * (abs(self.latest) + self.margin)
        return kernels.gradient(*self.arguments)[self.free]

    @np.errstate(all="ignore")  # BFGS refuses a step that overflows
    def minimise(self, maxit: int, reltol: float, abstol: float, trace: bool) -> tuple[float, int]:
        """Move `wts` to the minimum. Returns the value and R's convergence code."""
        self.margin = max(0.01, 2 * reltol)
        start = self.wts[self.free].copy()
        report = REPORT_EVERY if trace else 0
        end = bfgs(self.value, self.gradient, start, maxit, reltol, abstol, report, CompiledInverse)
        self.ceiling = math.inf
        self.value(end.x)  # the last step may have been too small to evaluate
        return end.value, end.convergence

    def outputs(self) -> Array:
        """(rows, outputs) at the last point evaluated."""
        blocks = self.units[:, -self.n_outputs :]
        return blocks.swapaxes(1, 2).reshape(-1, self.n_outputs)[: self.n_rows].copy()


def _in_blocks(matrix: Array, height: int, first: int) -> Array:
    """(blocks, height, rows of a block), with the matrix's columns from `first` and 0 elsewhere."""
    n_rows, n_columns = matrix.shape
    even_share = n_rows / math.ceil(n_rows / BLOCK_ROWS)
    width = STRIDE * math.ceil(even_share / STRIDE)
    blocks = np.zeros((math.ceil(n_rows / width), height, width))
    for b, block in enumerate(blocks):
        rows = matrix[b * width : (b + 1) * width]
        block[first : first + n_columns, : len(rows)] = rows.T
    return blocks
