"""Rows held in Dask arrays. Each partition is summed by the same code as rows in memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
lazy from typing import TypeIs

import numpy as np
from numpy.typing import DTypeLike
lazy from dask import delayed
lazy from dask.array import Array as Lazy

from rnnport.arrays import Array
from rnnport.engine.interface import Sums
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.training.blocks import NumpyLoss
from rnnport.training.rows import Features, Rows, Scaling, require_finite_rows

FAN_IN = 8

Work = Callable[[Rows, int], Array]  # takes a partition and the number of its first row


def is_dask(X: object) -> TypeIs[Lazy]:
    return type(X).__module__.startswith("dask.array")


def by_rows(X: Lazy) -> Lazy:
    """Chunks of known size that each hold whole rows."""
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    return X.rechunk({1: -1}) if X.ndim == 2 else X


@dataclass(frozen=True)
class Partitions:
    """Like `Rows`. The answers and weights are chunked as X is."""

    X: Lazy
    y: Lazy
    n_outputs: int
    dtype: DTypeLike
    weights: Lazy | None = None
    scaling: Scaling | None = None

    def __len__(self) -> int:
        return len(self.X)

    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum().compute())

    def total(self, work: Work) -> Array:
        """The sum of `work` over the partitions."""

        task = delayed(partial(_on_partition, work, self.n_outputs, self.dtype, self.scaling))
        parts = [task(*partition) for partition in self._partitions]
        while len(parts) > 1:  # a tree, so that no worker holds every gradient at once
            parts = [delayed(sum)(parts[k : k + FAN_IN]) for k in range(0, len(parts), FAN_IN)]
        return parts[0].compute()

    @cached_property
    def _partitions(self) -> list[tuple[object, ...]]:
        sizes = self.X.chunks[0]
        columns = [
            [None] * len(sizes) if array is None else array.to_delayed().ravel()
            for array in (self.X, self.y, self.weights)
        ]
        partitions = zip(*columns, accumulate(sizes, initial=0), strict=False)
        return [partition for partition, size in zip(partitions, sizes, strict=True) if size]

    def require_finite(self) -> None:
        self.total(_check)


type Data = Rows | Partitions


def _on_partition(
    work: Work,
    n_outputs: int,
    dtype: DTypeLike,
    scaling: Scaling | None,
    X: Features,
    y: Array,
    weights: Array | None,
    start: int,
) -> Array:
    return work(Rows(X, y, n_outputs, dtype, weights, scaling), start)


def _check(rows: Rows, start: int) -> Array:
    require_finite_rows(rows.X, start)
    return np.zeros(1)


def _sums(
    network: Network,
    theta: Array,
    with_gradient: bool,
    dropout: Dropout | None,
    rows: Rows,
    start: int,
) -> Array:
    dropout = dropout and replace(dropout, first_row=start)
    sums = NumpyLoss(network, rows, score=True, keep=False)(theta, with_gradient, dropout)
    return np.concatenate([sums[:2], sums.gradient])


class PartitionedLoss:
    def __init__(self, network: Network, data: Partitions) -> None:
        self.network, self.data = network, data
        self.dtype, self.total_weight = data.dtype, data.total_weight()

    def __call__(self, theta: Array, with_gradient: bool, dropout: Dropout | None = None) -> Sums:
        total = self.data.total(partial(_sums, self.network, theta.copy(), with_gradient, dropout))
        return Sums(float(total[0]), float(total[1]), total[2:].astype(self.dtype))
