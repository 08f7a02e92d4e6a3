"""The weight of each row: its sample weight times that of its class."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import numeric
from rnnport.training.partitions import Data, in_memory
from rnnport.training.rows import Rows


def sample_weights(given: ArrayLike | None, n_rows: int) -> Array | None:
    if given is None:
        return None
    weights = numeric(in_memory(given), "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}; expected {(n_rows,)}")
    _require_sound(weights, "sample_weight")
    return weights


def with_class_weights(
    weights: Array | None, given: Mapping[Hashable, float] | str | None, codes: Array, labels: Array
) -> Array | None:
    if given is None:
        return weights
    if isinstance(given, Mapping):
        classes = labels.tolist()
        # A class may be absent from one fold, but a stray key beside an unweighted class is a slip.
        stray = given.keys() - set(classes)
        if stray and set(classes) - given.keys():
            raise ValueError(
                f"class_weight names {sorted(stray, key=str)}, but the classes are {classes}"
            )
        factors = np.array([given.get(label, 1) for label in classes], float)
    elif isinstance(given, str) and given == "balanced":
        totals = np.bincount(codes, weights, len(labels))
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    else:
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {given!r}")
    product = factors[codes] if weights is None else factors[codes] * weights
    _require_sound(product, "class_weight")
    return product


def _require_sound(weights: Array, name: str) -> None:
    if not (weights.min() >= 0 and weights.max() < np.inf):
        raise ValueError(f"{name} must hold finite numbers that are not negative")
    if not weights.any():
        raise ValueError(f"{name} leaves the weights all zero; at least one must be non-zero")


def counted_rows(data: Data) -> float:
    """The penalty's m. A weight of 2 is two rows, but weights that sum to 1 are not one row."""
    if data.weights is None:
        return len(data)
    weights = in_memory(data.weights)
    used = weights[data.locate(slice(None))] if isinstance(data, Rows) else weights
    return max(float(used.sum()), int(np.count_nonzero(used)))
