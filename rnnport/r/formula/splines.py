"""The bases of R's ``splines`` package, as plain functions of numbers.

The B-splines come from de Boor's recurrence (A Practical Guide to Splines, 1978). SciPy's rounds
its denominators otherwise than R, and a fit by nnet magnifies a difference in the last bit.
"""

import math
from collections.abc import Sequence

import numpy as np

from rnnport.arrays import Array

MAX_DEGREE = 100


def bs(
    x: Array,
    knots: Sequence[float] | Array,
    boundary: Sequence[float] | Array,
    degree: int = 3,
    intercept: bool = False,
) -> Array:
    """R's ``bs``, with a row for each of `x`. Beyond the boundary, the last polynomial continues.

    >>> bs(np.array([0, 1, 3, np.nan]), knots=[1], boundary=[0, 2], degree=1).tolist()
    [[0.0, 0.0], [1.0, 0.0], [-1.0, 2.0], [nan, nan]]
    """
    if not 1 <= degree <= MAX_DEGREE:
        raise ValueError(f"the degree must be from 1 to {MAX_DEGREE}; got {degree}")
    basis = _continued(x, _all_knots(knots, boundary, degree), degree, outer_degree=degree)
    return basis if intercept else basis[:, 1:]


def ns(
    x: Array,
    knots: Sequence[float] | Array,
    boundary: Sequence[float] | Array,
    intercept: bool = False,
) -> Array:
    """R's ``ns``, with a row for each of `x`: cubic splines that are straight beyond the boundary.

    >>> ns(np.array([0.0, 1, 2]), knots=[], boundary=[0, 1]).round(4).tolist()
    [[0.0], [0.8018], [1.6036]]
    """
    every = _all_knots(knots, boundary, 3)
    first = 0 if intercept else 1
    basis = _continued(x, every, 3, outer_degree=1)[:, first:]
    curvatures = _b_splines(every[[0, -1]], every, 3, derivative=2)[:, first:]
    # All but two columns of Q are at right angles to the curvatures at the two ends.
    Q = np.linalg.qr(curvatures.T, mode="complete").Q
    return basis @ Q[:, 2:]


def _all_knots(
    knots: Sequence[float] | Array, boundary: Sequence[float] | Array, degree: int
) -> Array:
    """The interior knots in order, between degree + 1 copies of each boundary knot."""
    ends, interior = np.sort(boundary), np.sort(knots)
    if len(ends) != 2 or not -math.inf < ends[0] < ends[1] < math.inf:
        raise ValueError(f"it needs two different, finite boundary knots; got {ends.tolist()}")
    low, high = ends
    if not ((low < interior) & (interior < high)).all():
        raise ValueError(f"each knot must lie strictly between {low:g} and {high:g}")
    return np.concatenate([[low] * (degree + 1), interior, [high] * (degree + 1)], dtype=float)


@np.errstate(invalid="ignore", over="ignore")
def _continued(x: Array, knots: Array, degree: int, outer_degree: int) -> Array:
    """The B-splines, continued beyond each end by their Taylor polynomials of `outer_degree`."""
    nearest = np.clip(x, knots[0], knots[-1])
    basis = _b_splines(nearest, knots, degree)
    outside = np.flatnonzero((x < nearest) | (x > nearest))
    if len(outside):
        distance = (x - nearest)[outside, None]
        for order in range(1, outer_degree + 1):
            slopes = _b_splines(nearest[outside], knots, degree, derivative=order)
            basis[outside] += slopes * distance**order / math.factorial(order)
    basis[np.isnan(x)] = np.nan
    return basis


def _b_splines(x: Array, knots: Array, degree: int, derivative: int = 0) -> Array:
    """(x, splines), for x within the knots. At the last knot it is the limit from the left."""
    n_splines = len(knots) - degree - 1
    piece = np.minimum(knots.searchsorted(x, side="right"), n_splines) - 1
    values = [np.ones(len(x))]  # of the splines that are not 0 on that piece
    for step in range(1, degree + 1):
        raised = [np.zeros(len(x))]
        for k, value in enumerate(values, 1):
            ahead = knots[piece + k] - x
            behind = x - knots[piece + k - step]
            share = value / (ahead + behind)
            if step > degree - derivative:
                ahead, behind = -step, step
            raised[-1] += ahead * share
            raised.append(behind * share)
        values = raised
    basis = np.zeros((len(x), n_splines))
    rows = np.arange(len(x))
    for k, value in enumerate(values):
        basis[rows, piece - degree + k] = value
    return basis
