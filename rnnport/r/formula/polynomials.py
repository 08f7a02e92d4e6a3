"""Orthogonal polynomials, for ``poly`` and for the contrasts of ordered factors."""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import blas

from rnnport.arrays import Array
from rnnport.r.arithmetic import refined_mean, total
from rnnport.r.formula.operators import power

MOST_ROUNDED = 22  # levels; beyond them R's table of powers loses rank


class Coefs(NamedTuple):
    """R's constants for the three-term recurrence."""

    alpha: list[float]
    norm2: list[float]


def powers(x: Array, degree: int) -> Array:
    """x to the powers 0 to `degree`, one a row, rounded as R's ^ rounds."""
    return np.array([power(x, np.array(k)) for k in range(degree + 1)])


def fitted(x: Array, degree: int) -> tuple[Array, Coefs]:
    """The polynomials of degree 1 to `degree` that are orthonormal on x, one a row."""
    if not np.isfinite(x).all():
        raise ValueError("it cannot be fitted to missing or infinite values; drop those rows first")
    if degree >= len(np.unique(x)):
        raise ValueError(f"its degree must be less than the {len(np.unique(x))} distinct values")
    mean = refined_mean(x)
    centred = x - mean
    basis = _orthogonal(powers(centred, degree))
    norm2 = np.array([total(row * row) for row in basis], float)
    alpha = np.array([total(centred * (row * row)) for row in basis], float) / norm2 + mean
    return (basis / np.sqrt(norm2)[:, None])[1:], Coefs(alpha[:-1].tolist(), [1.0, *norm2.tolist()])


def _orthogonal(rows: Array) -> Array:
    """Each row less its part along the earlier ones, by Householder's reflections.

    The steps are single calls of BLAS, as in R's QR, so that the rounding is R's too.
    """

    def reflect(mirror: Array, vector: Array) -> None:
        vector[:] = blas.daxpy(mirror, vector, a=-blas.ddot(mirror, vector) / mirror[0])

    lengths = [blas.dnrm2(row) for row in rows]
    basis = np.zeros_like(rows)
    steps = min(len(rows), rows.shape[1] - 1)
    for k in range(len(rows)):
        mirror = rows[k, k:]
        length = np.copysign(blas.dnrm2(mirror), mirror[0])
        # R reorders a power that has all but vanished, which is harmless only for the last.
        least = 1e-7 * lengths[k] if k + 1 < len(rows) else 0
        if not least < abs(length) < np.inf:
            raise ValueError("its degree is too high for these values, whose powers lose rank")
        basis[k, k] = -length if k < steps else mirror[0]
        if k < steps:
            mirror *= 1 / length
            mirror[0] += 1
            for later in rows[k + 1 :]:
                reflect(mirror, later[k:])
        for j in reversed(range(min(k + 1, steps))):
            reflect(rows[j, j:], basis[k, j:])
    return basis


def evaluated(x: Array, coefs: Coefs) -> Array:
    """Fitted polynomials at new values, one a row."""
    alpha, norm2 = coefs
    rows = [np.ones_like(x), x - alpha[0]]
    for k in range(1, len(alpha)):
        rows.append((x - alpha[k]) * rows[k] - (norm2[k + 1] / norm2[k]) * rows[k - 1])
    return np.array(rows[1:]) / np.sqrt(norm2[2:])[:, None]


def contrasts(n: int, like_r: bool) -> Array:
    """``contr.poly``: orthonormal polynomials of degree 1 to n - 1 on n even steps, one a row."""
    x = np.arange(n) - (n - 1) / 2
    if like_r and 1 < n <= MOST_ROUNDED:
        return fitted(x, n - 1)[0]
    # R's table of powers loses digits as n grows. This recurrence does not.
    basis = np.full((n, n), n**-0.5)
    for degree in range(1, n):
        row = x * basis[degree - 1]
        for _ in range(2):
            row -= (basis[:degree] @ row) @ basis[:degree]
        basis[degree] = row / np.linalg.norm(row)
    return basis[1:]
