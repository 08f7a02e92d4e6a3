"""optim's default method: the simplex of Nelder and Mead (1965), in the form of Nash (1990)."""

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.controls import Controls
from rnnport.r.optim.problem import (
    Counts,
    MethodResult,
    Value,
    big_if_not_finite,
    require_finite_start,
)


def nelder_mead(value: Value, x: Array, c: Controls) -> MethodResult:
    f = value(x)
    if c.maxit <= 0:
        return MethodResult(x, f, Counts(0, None), 0)
    require_finite_start(f)
    tolerance = c.reltol * (abs(f) + c.reltol)
    edge = 0.1 * abs(x).max() or 0.1
    if c.trace:
        print("  Nelder-Mead direct search function minimizer")
        print(f"function value for initial parameters = {f:f}")
        print(f"  Scaled convergence tolerance is {tolerance:g}")
        print(f"Stepsize computed as {edge:f}")
    simplex = _Simplex(big_if_not_finite(value), x, f, edge)
    move = "BUILD"
    code = 0
    while True:
        if move in ("BUILD", "SHRINK"):
            simplex.evaluate()
        low, high = simplex.rank()
        if high <= low + tolerance or low <= c.abstol:
            break
        if c.trace:
            print(f"{move:16}{simplex.count:4d} {high:f} {low:f}")
        move = simplex.replace_worst(c.alpha, c.beta, c.gamma)
        if move == "SHRINK" and not simplex.shrink(c.beta):
            code = 10
            if c.trace:
                print("Polytope size measure not decreased in shrink")
        if code or simplex.count > c.maxit:
            break
    if simplex.count > c.maxit:
        code = 1
    if c.trace:
        print("Exiting from Nelder Mead minimizer")
        print(f"    {simplex.count} function evaluations used")
    # As in R, a run that is cut off ignores a better point from its last move.
    best = simplex.best
    return MethodResult(
        simplex.vertices[best], simplex.values[best], Counts(simplex.count, None), code
    )


class _Simplex:
    def __init__(self, value: Value, x: Array, f: float, edge: float) -> None:
        n = len(x)
        # A spare first row lets one sum give the centroid, with its terms in R's order.
        self.terms = np.tile(x, (n + 2, 1))
        self.vertices = self.terms[1:]
        self.vertices[1:][np.diag_indices(n)] += edge
        self.value = value
        self.values = [f] * (n + 1)
        self.count = 1
        self.size = 10 * n * edge
        self.best = self.worst = 0

    def evaluate(self) -> None:
        for i, vertex in enumerate(self.vertices):
            if i != self.best:
                self.values[i] = self.value(vertex)
                self.count += 1

    def rank(self) -> tuple[float, float]:
        """Find the best and the worst vertex, and return their values."""
        values = self.values
        low, high = min(values), max(values)
        self.worst = self.best if values[self.best] == high else values.index(high)
        if values[self.best] != low:
            self.best = values.index(low)
        return low, high

    def replace_worst(self, alpha: float, beta: float, gamma: float) -> str:
        """Try two points on the line through the others' centroid, and name the move."""
        worst, high = self.vertices[self.worst], self.values[self.worst]
        self.terms[0] = -worst
        centre = np.add.reduce(self.terms) / len(worst)
        point = (1 + alpha) * centre - alpha * worst
        f = self.value(point)
        self.count += 2
        if f < high:
            worst[:], self.values[self.worst] = point, f
        if f < self.values[self.best]:
            point = gamma * point + (1 - gamma) * centre
            moves = ("EXTENSION", "REFLECTION")
        else:
            point = (1 - beta) * worst + beta * centre
            moves = ("LO-REDUCTION",) * 2 if f < high else ("HI-REDUCTION", "SHRINK")
        f = self.value(point)
        if f < self.values[self.worst]:
            worst[:], self.values[self.worst] = point, f
            return moves[0]
        return moves[1]

    def shrink(self, beta: float) -> bool:
        """Draw all vertices toward the best, and say whether the simplex became smaller."""
        best = self.vertices[self.best].copy()
        self.vertices[:] = beta * (self.vertices - best) + best
        before = self.size
        self.size = abs(self.vertices - best).cumsum()[-1]
        return self.size < before
