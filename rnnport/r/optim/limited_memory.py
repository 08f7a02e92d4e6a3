"""L-BFGS-B's model of the Hessian, in the compact form of Byrd, Nocedal and Schnabel (1994).

The rows of S are the latest steps, and those of Y the changes that they made in the gradient.
With W = [Y; theta S] the Hessian is B = theta I - W' M^-1 W, for a small matrix M.
"""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs

from rnnport.arrays import Array
from rnnport.r.optim.problem import EPS


class Saddle:
    """The matrix [-E, C'; C, G], factored. LinAlgError if it is not that of a convex model."""

    def __init__(self, E: Array, C: Array, G: Array) -> None:
        self.upper_left = _cholesky(E)
        self.side = dtrtrs(self.upper_left, C.T, trans=1)[0]
        self.lower_right = _cholesky(G + self.side.T.dot(self.side))

    def solve(self, v: Array) -> Array:
        k = len(self.side)
        half = dtrtrs(self.upper_left, v[:k], trans=1)[0]
        second = dpotrs(self.lower_right, v[k:] + self.side.T.dot(half))[0]
        return np.concatenate([dtrtrs(self.upper_left, self.side.dot(second) - half)[0], second])


def _cholesky(matrix: Array) -> Array:
    factor, failed = dpotrf(matrix)
    if failed:
        raise np.linalg.LinAlgError
    return factor


class CompactHessian:
    """B, from the latest `capacity` steps."""

    def __init__(self, n: int, capacity: int) -> None:
        self.capacity = capacity
        self.S = self.Y = np.empty((0, n))
        self.rho = np.empty(0)  # s . y of each pair
        self.free = np.ones(n, bool)  # at the last Cauchy point
        # Y Y' over the free parameters, S S' over the held ones, and the mixed products C.
        self.tables = np.zeros((3, capacity, capacity))
        self.below = np.tri(capacity, k=-1, dtype=bool)
        self.forget()

    @property
    def size(self) -> int:
        return len(self.rho)

    def forget(self) -> None:
        self.S, self.Y, self.rho = self.S[:0], self.Y[:0], self.rho[:0]
        self.theta = 1.0
        self.stored = self.dropped = False

    def learn(self, s: Array, y: Array, rho: float, useful: bool) -> None:
        self.stored = useful
        self.dropped = useful and self.size == self.capacity
        if useful:
            old = slice(int(self.dropped), None)
            self.S = np.concatenate([self.S[old], [s]])
            self.Y = np.concatenate([self.Y[old], [y]])
            self.rho = np.append(self.rho[old], rho)
            self.theta = y.dot(y) / rho
            self.W = np.concatenate([self.Y, self.theta * self.S])
            self.D = np.diag(self.rho)
            self._middle: Saddle | None = None

    @property
    def middle(self) -> Saddle:
        """M."""
        if self._middle is None:
            k = self.size
            products = self.S.dot(self.W.T)
            self._middle = Saddle(self.D, products[:, :k] * self.below[:k, :k], products[:, k:])
        return self._middle

    def times(self, v: Array) -> Array:
        """B v."""
        if not self.size:
            return v
        return self.theta * v - self.middle.solve(self.W.dot(v)).dot(self.W)

    def descend(self, moving: Array, d: Array, breakpoints: Array) -> tuple[int, float]:
        """Follow `d`, minus the gradient, to the model's first minimum.

        The parameters `moving` stop in turn, each when the multiple of `d` reaches its breakpoint.
        Returns how many have stopped, and the multiple. All segments are judged at once.
        """
        segments = min(len(d), int(breakpoints.searchsorted(math.inf)) + 1)
        starts = np.append(0, breakpoints[: segments - 1])
        lengths = breakpoints[:segments] - starts
        squares = (d * d)[::-1].cumsum()[::-1][:segments]
        slopes = squares * (self.theta * starts - 1)
        curvatures = self.theta * squares
        if self.size:
            Wd = (self.W[:, moving] * d)[:, ::-1].cumsum(1)[:, ::-1][:, :segments]
            solved = self.middle.solve(Wd)
            travelled = (Wd[:, :-1] * lengths[:-1]).cumsum(1)
            slopes[1:] -= (travelled * solved[:, 1:]).sum(0)
            curvatures -= (Wd * solved).sum(0)
        curvatures[1:] = np.maximum(curvatures[1:], EPS * self.theta * squares[0])
        minima = -slopes / curvatures
        inside = minima < lengths
        if not inside.any():
            return len(d), 0.0
        j = inside.argmax()
        return j, starts[j] + max(0, minima[j])

    def newton(self, r: Array, free: Array | None) -> Array:
        """Solve B p = r among the `free` parameters, or among all. The rest of p is 0."""
        self.middle  # noqa: B018 (R starts afresh if M cannot be factored, though it is not needed)
        k = self.size
        theta = self.theta
        self._revise_tables(self.free if free is None else free)
        P, Q, C = self.tables[:, :k, :k]
        K = Saddle(self.D + P / theta, C, theta * Q)
        r = r * self.free
        return (r + K.solve(self.W.dot(r)).dot(self.W) / theta) / theta * self.free

    def _revise_tables(self, free: Array) -> None:
        """Bring the tables up to date with the last iteration alone.

        After an iteration in which no parameter was free they are therefore stale, as R's are.
        """
        k = self.size
        S, Y = self.S, self.Y
        if self.dropped:
            self.tables[:, :-1, :-1] = self.tables[:, 1:, 1:]
        P, Q, C = self.tables[:, :k, :k]
        changed = free != self.free
        if changed.any():
            s, y = S[:, changed], Y[:, changed]
            freed = np.where(free[changed], 1, -1)
            P += (y * freed).dot(y.T)
            Q -= (s * freed).dot(s.T)
            C -= (s * freed).dot(y.T)
        if self.stored:
            s, y = S[-1] * ~free, Y[-1] * free
            P[-1] = P[:, -1] = Y.dot(y)
            Q[-1] = Q[:, -1] = S.dot(s)
            C[-1], C[:, -1] = Y.dot(s), -S.dot(y)
        self.free = free
