"""Rows held in Dask arrays. Each partition is summed by the same code as rows in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net.layout import Network, Weights
from rnnport.net.objective import BlockSum, Dropout, Sums
from rnnport.net.rows import Rows, Scaling
from rnnport.net.scaling import moments, require_finite_rows, scaling_from

FAN_IN = 8

Work = Callable[[Rows, int], Array]  # takes a partition and the number of its first row


def is_dask(X: Any) -> bool:
    return type(X).__module__.startswith("dask.array")


def by_rows(X: Any) -> Any:
    """Chunks of known size that each hold whole rows."""
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    return X.rechunk({1: -1}) if X.ndim == 2 else X


@dataclass(frozen=True)
class Partitions:
    """Like `Rows`. The labels and weights are chunked as X is."""

    X: Any
    labels: Any
    n_classes: int
    dtype: Any
    weights: Any = None
    scaling: Scaling | None = None

    def __len__(self) -> int:
        return len(self.X)

    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum().compute())

    def total(self, work: Work) -> Array:
        from dask import delayed

        task = delayed(partial(_on_partition, work, self.n_classes, self.dtype, self.scaling))
        parts = [task(*partition) for partition in self._partitions]
        while len(parts) > 1:  # a tree, so that no worker holds every gradient at once
            parts = [delayed(sum)(parts[k : k + FAN_IN]) for k in range(0, len(parts), FAN_IN)]
        return parts[0].compute()

    @cached_property
    def _partitions(self) -> list[tuple[Any, ...]]:
        sizes = self.X.chunks[0]
        columns = [
            [None] * len(sizes) if array is None else array.to_delayed().ravel()
            for array in (self.X, self.labels, self.weights)
        ]
        partitions = zip(*columns, accumulate(sizes, initial=0), strict=False)
        return [partition for partition, size in zip(partitions, sizes, strict=True) if size]

    def require_finite(self) -> None:
        self.total(_check)

    def fit_scaling(self) -> Scaling:
        origin = self.X[0].compute().astype(float)
        sums = self.total(partial(_moments, origin))
        return scaling_from(sums, origin, self.total_weight(), self.dtype)


def _on_partition(
    work: Work, n_classes: int, dtype: Any, scaling: Any, X: Any, labels: Any, w: Any, start: int
) -> Array:
    return work(Rows(X, labels, n_classes, dtype, w, scaling), start)


def _check(rows: Rows, start: int) -> Array:
    require_finite_rows(rows.X, start)
    return np.zeros(1)


def _moments(origin: Array, rows: Rows, _: int) -> Array:
    return moments(rows, origin)


def _sums(
    network: Network, theta: Array, slope: bool, dropout: Dropout | None, rows: Rows, start: int
) -> Array:
    dropout = dropout and Dropout(dropout.keep, (*dropout.seed, start))
    sums = BlockSum(network, rows, calls=1, score=True)(Weights(network, theta), slope, dropout)
    return np.concatenate([sums[:2], sums.gradient])


class PartitionSum:
    def __init__(self, network: Network, data: Partitions) -> None:
        self.network, self.data = network, data
        self.dtype, self.total_weight = data.dtype, data.total_weight()

    def __call__(self, weights: Weights, slope: bool, dropout: Dropout | None = None) -> Sums:
        total = self.data.total(partial(_sums, self.network, weights.flat.copy(), slope, dropout))
        return Sums(float(total[0]), float(total[1]), total[2:].astype(self.dtype))
