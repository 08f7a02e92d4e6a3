"""How the optimisers store their quasi-Newton matrices.

Small problems hold a matrix, as R does, since that follows R's rounding best where a problem is
ill-conditioned. Larger ones keep every update as a pair of vectors: the same method, in memory
proportional to iterations times parameters.
"""

import numpy as np
lazy from scipy.linalg import qr_update
lazy from scipy.linalg.blas import dtrsv

from rnnport.arrays import Array

DENSE_UP_TO = 50
PAGE_VALUES = 2**20


class Pairs:
    """A sum of outer products u v', held in pages so that growing never copies."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.count = 0
        self.page_pairs = min(128, 1 + PAGE_VALUES // (2 * n))
        self.pages: list[Array] = []
        self.filled: list[Array] = []  # each (2 k, n): u and v in alternate rows

    def add(self, u: Array, v: Array) -> None:
        page, k = divmod(self.count, self.page_pairs)
        if page == len(self.pages):
            self.pages.append(np.empty((2 * self.page_pairs, self.n)))
        rows = self.pages[page]
        rows[2 * k], rows[2 * k + 1] = u, v
        self.filled[page:] = [rows[: 2 * k + 2]]
        self.count += 1

    def times(self, x: Array, start: Array) -> Array:
        """start + sum of u (v . x)"""
        return sum(((rows[1::2] @ x) @ rows[::2] for rows in self.filled), start)

    def transposed_times(self, x: Array, start: Array) -> Array:
        """start + sum of v (u . x)"""
        return sum(((rows[::2] @ x) @ rows[1::2] for rows in self.filled), start)

    def symmetric_times(self, x: Array, start: Array) -> Array:
        """Both of the above, in two products instead of four."""
        for rows in self.filled:
            start = start + rows.dot(x).reshape(-1, 2)[:, ::-1].ravel().dot(rows)
        return start


class DenseInverse:
    """BFGS's inverse Hessian W. Sums run left to right, so that rounding is R's to the bit."""

    def __init__(self, n: int) -> None:
        self.matrix = np.eye(n)
        self.lower = np.tri(n, dtype=bool)

    def reset(self) -> None:
        self.matrix.fill(0)
        np.fill_diagonal(self.matrix, 1)

    def dot(self, a: Array, b: Array) -> float:
        return np.add.accumulate(a * b).item(-1)

    def times(self, x: Array) -> Array:
        return (self.matrix * x).cumsum(1)[:, -1]

    def update(self, s: Array, y: Array, rho: float, g: Array, old_direction: Array) -> Array:
        """Take in a step, and return the next direction."""
        w = self.times(y)
        cross = np.outer(w, s)
        change = (np.outer((1 + self.dot(w, y) / rho) * s, s) - cross - cross.T) / rho
        self.matrix += np.where(self.lower, change, change.T)
        return -self.times(g)


class PairedInverse:
    """W = I + sum of (s v' + v s')."""

    def __init__(self, n: int) -> None:
        self.pairs = Pairs(n)

    def reset(self) -> None:
        self.pairs = Pairs(self.pairs.n)

    def dot(self, a: Array, b: Array) -> float:
        return float(a.dot(b))

    def update(self, s: Array, y: Array, rho: float, g: Array, old_direction: Array) -> Array:
        # One product serves twice: W y = W g - W g_old, and the old direction was -W g_old.
        Wg = self.pairs.symmetric_times(g, g)
        w = Wg + old_direction
        v = (1 + self.dot(w, y) / rho) / (2 * rho) * s - w * (1 / rho)
        self.pairs.add(s, v)
        return -self.dot(v, g) * s - self.dot(s, g) * v - Wg


class TriangularFactor:
    """nlminb's Hessian H = J J', with J lower triangular."""

    def __init__(self, scale: Array) -> None:
        self.matrix = np.diag(scale)

    def times(self, x: Array) -> Array:
        return self.matrix @ x

    def transposed_times(self, x: Array) -> Array:
        return x @ self.matrix

    def newton(self, g: Array) -> tuple[Array, float]:
        """Return p = H^-1 g and g . p."""
        half = dtrsv(self.matrix, g, lower=1)
        return dtrsv(self.matrix, half, lower=1, trans=1), half @ half

    def update(self, v: Array, w: Array) -> None:
        """J becomes J + v w'."""
        self.matrix = qr_update(np.eye(len(v)), self.matrix.T, w, v, check_finite=False)[1].T


class PairedFactor:
    """J = D + sum of v w', with its inverse kept beside it by Sherman and Morrison's formula."""

    def __init__(self, scale: Array) -> None:
        self.scale = scale
        self.pairs, self.inverse = Pairs(len(scale)), Pairs(len(scale))

    def times(self, x: Array) -> Array:
        return self.pairs.times(x, self.scale * x)

    def transposed_times(self, x: Array) -> Array:
        return self.pairs.transposed_times(x, self.scale * x)

    def newton(self, g: Array) -> tuple[Array, float]:
        half = self.inverse.times(g, g / self.scale)
        return self.inverse.transposed_times(half, half / self.scale), half.dot(half)

    def update(self, v: Array, w: Array) -> None:
        z = self.inverse.times(v, v / self.scale)
        self.inverse.add(z, self.inverse.transposed_times(w, w / self.scale) / -(1 + w @ z))
        self.pairs.add(v, w)
