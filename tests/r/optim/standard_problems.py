"""Test functions of Moré, Garbow and Hillstrom (1981), with their gradients and usual starts."""

import math

import numpy as np


def _squares(residuals):
    """f = the sum of squared residuals; its gradient comes exactly from a complex step."""

    def f(x):
        return float(sum(e * e for e in residuals(*x)))

    def g(x):
        steps = x + 2.0**-200 * 1j * np.eye(len(x))
        return np.array([sum(e * e for e in residuals(*z)).imag * 2.0**200 for z in steps])

    return f, g


def rosenbrock(x):
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def rosenbrock_gradient(x):
    bend = x[1:] - x[:-1] ** 2
    return np.append(-400 * x[:-1] * bend - 2 * (1 - x[:-1]), 0) + np.append(0, 200 * bend)


def logarithmic(x):
    return x[0] - math.log(x[0]) + 10 * x[1] - math.log(x[1]) if min(x) > 0 else math.nan


def _wood(a, b, c, d):
    return (
        *(10 * (b - a * a), 1 - a, 90**0.5 * (d - c * c), 1 - c),
        *(10**0.5 * (b + d - 2), (b - d) / 10**0.5),
    )


def _powell(a, b, c, d):
    return a + 10 * b, 5**0.5 * (c - d), (b - 2 * c) ** 2, 10**0.5 * (a - d) ** 2


def _beale(x, y):
    return 1.5 - x * (1 - y), 2.25 - x * (1 - y * y), 2.625 - x * (1 - y**3)


def _freudenstein(x, y):
    return -13 + x + ((5 - y) * y - 2) * y, -29 + x + ((y + 1) * y - 14) * y


PROBLEMS = {
    "Rosenbrock": ([-1.2, 1], rosenbrock, rosenbrock_gradient),
    "Wood": ([-3, -1, -3, -1], *_squares(_wood)),
    "Powell": ([3, -1, 0, 1], *_squares(_powell)),
    "Beale": ([1, 1], *_squares(_beale)),
    "Freudenstein": ([0.5, -2], *_squares(_freudenstein)),
    "Brown": ([1, 1], *_squares(lambda x, y: (x - 1e6, y - 2e-6, x * y - 2))),
    "logarithmic": ([5, 3], logarithmic, lambda x: np.array([1 - 1 / x[0], 10 - 1 / x[1]])),
}


def seeded_problem(rng):
    """A start, a function and its gradient: smooth, kinked, wavy or stepped; 1 to 9 variables."""
    n = int(rng.integers(1, 9))
    X, y = rng.normal(size=(30, n)), rng.random(30) < 0.5
    families = [
        *(PROBLEMS[name] for name in ("Wood", "Powell", "Beale", "Freudenstein", "logarithmic")),
        (rng.normal(size=n + 1), rosenbrock, rosenbrock_gradient),
        (np.ones(n), lambda x: abs(x - 0.3).sum(), lambda x: np.sign(x - 0.3)),
        (
            np.ones(n),
            lambda x: (np.sin(3 * x) + x * x / 10).sum(),
            lambda x: 3 * np.cos(3 * x) + x / 5,
        ),
        (
            np.zeros(n),
            lambda b: (np.logaddexp(0, X @ b) - y * (X @ b)).sum(),
            lambda b: X.T @ (0.5 + np.tanh(X @ b / 2) / 2 - y),
        ),
        (np.ones(n), lambda b: ((X @ b - y) ** 2).sum().round(1), lambda b: 2 * X.T @ (X @ b - y)),
    ]
    start, f, g = families[rng.integers(len(families))]
    return start * rng.uniform(0.6, 1.4, len(start)), f, g
