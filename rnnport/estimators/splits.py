"""Dividing rows at random. `strata` are class codes, which are kept in proportion, or zeros."""

import numpy as np

from rnnport.arrays import Array


def _shuffled(strata: Array, rng: np.random.Generator) -> Array:
    order = rng.permutation(len(strata))
    return order[np.argsort(strata[order], kind="stable")]


def split(strata: Array, fraction: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rows to train on and rows to hold out. Every class keeps a row to train on."""
    order = _shuffled(strata, rng)
    counts = np.bincount(strata)
    # Rounding the running total keeps the whole share right when the classes are small.
    taken = np.diff(np.rint(np.cumsum(counts) * fraction), prepend=0)
    rank = np.arange(len(strata)) - np.repeat(np.cumsum(counts) - counts, counts)
    held = rank < np.repeat(np.minimum(taken, counts - 1), counts)
    if not held.any():
        raise ValueError(f"{len(strata)} rows are too few to hold out a share of {fraction:g}")
    return np.sort(order[~held]), np.sort(order[held])


def folds(strata: Array, k: int, rng: np.random.Generator) -> Array:
    """Each row's fold, from 0 to k - 1."""
    fold = np.empty(len(strata), np.intp)
    fold[_shuffled(strata, rng)] = np.arange(len(strata)) % k
    return fold
