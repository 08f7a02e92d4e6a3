"""Rows held in Dask arrays. Each partition is summed by the same code as rows in memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, batched
from typing import TypeIs

import numpy as np
from numpy.typing import DTypeLike
lazy import dask.array
lazy from dask import delayed
lazy from dask.core import flatten
lazy from dask.delayed import Delayed
lazy from dask.highlevelgraph import HighLevelGraph

from rnnport.arrays import Array
from rnnport.engine.interface import Sums
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network
from rnnport.training.blocks import NumpyLoss
from rnnport.training.rows import FeatureMatrix, Rows, Scaling, require_finite_rows

FAN_IN = 8

# A dataclass reads its annotations, and an alias keeps Dask unloaded.
type DaskArray = dask.array.Array
type PartitionWork = Callable[[Rows, int], Array]  # takes the number of its first row too


def is_dask(X: object) -> TypeIs[DaskArray]:
    return type(X).__module__.startswith("dask.array")


def in_memory[T](values: T | DaskArray) -> T | Array:
    """A Dask array computed, which `np.asarray` does not do under query planning."""
    return values.compute() if is_dask(values) else values


def by_rows(X: DaskArray) -> DaskArray:
    """Chunks of known size that each hold whole rows."""
    if np.isnan(X.shape).any():
        if not hasattr(X, "compute_chunk_sizes"):
            raise ValueError(
                "the Dask array's chunk sizes are unknown, and Dask cannot find them while "
                "array.query-planning is on; turn that setting off"
            )
        X = X.copy().compute_chunk_sizes()
    return X.rechunk({1: -1}) if X.ndim == 2 else X


def _delayed_chunks(array: DaskArray) -> list[Delayed]:
    if hasattr(array, "to_delayed"):
        return list(array.to_delayed().ravel())
    # Under query planning an array lacks that method, but follows Dask's collection protocol.
    layer = f"chunks-of-{array.name}"
    graph = HighLevelGraph.from_collections(layer, dict(array.__dask_graph__()))
    return [Delayed(key, graph, layer=layer) for key in flatten(array.__dask_keys__())]


def _fetch(array: DaskArray, wanted: Array) -> Array:
    """array[wanted], which Dask cannot do under query planning."""
    shape = (-1, 1)[: array.ndim]
    marks = dask.array.from_array(wanted.reshape(shape), (array.chunks[0], -1)[: array.ndim])
    return array.map_blocks(lambda x, mark: x[mark.ravel()], marks, dtype=array.dtype).compute()


@dataclass(frozen=True)
class Partitions:
    """Like `Rows`. The answers and weights are chunked as X is."""

    X: DaskArray
    y: DaskArray
    n_outputs: int
    dtype: DTypeLike
    weights: DaskArray | None = None
    scaling: Scaling | None = None

    def __len__(self) -> int:
        return len(self.X)

    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum().compute())

    def total(self, work: PartitionWork) -> Array:
        """The sum of `work` over the partitions."""
        task = delayed(partial(_on_partition, work, self.n_outputs, self.dtype, self.scaling))
        sums = [task(*partition) for partition in self._partitions]
        while len(sums) > 1:  # a tree, so that no worker holds every gradient at once
            sums = [delayed(sum)(group) for group in batched(sums, FAN_IN, strict=False)]
        return sums[0].compute()

    def fetch(self, rows: Array) -> Rows:
        """These rows in memory, in ascending order."""
        wanted = np.zeros(len(self), bool)
        wanted[rows] = True
        weights = None if self.weights is None else _fetch(self.weights, wanted)
        X, y = _fetch(self.X, wanted), _fetch(self.y, wanted)
        return Rows(X, y, self.n_outputs, self.dtype, weights, self.scaling, np.arange(len(y)))

    def require_finite(self) -> None:
        self.total(_check)

    @cached_property
    def _partitions(self) -> list[tuple[object, ...]]:
        """X, y, the weights and the first row's number, for each chunk that has rows."""
        sizes = self.X.chunks[0]
        weights = [None] * len(sizes) if self.weights is None else _delayed_chunks(self.weights)
        starts = accumulate(sizes[:-1], initial=0)
        chunks = zip(_delayed_chunks(self.X), _delayed_chunks(self.y), weights, starts, strict=True)
        return [chunk for chunk, size in zip(chunks, sizes, strict=True) if size]


type Data = Rows | Partitions


def _on_partition(
    work: PartitionWork,
    n_outputs: int,
    dtype: DTypeLike,
    scaling: Scaling | None,
    X: FeatureMatrix,
    y: Array,
    weights: Array | None,
    start: int,
) -> Array:
    return work(Rows(X, y, n_outputs, dtype, weights, scaling), start)


def _check(rows: Rows, start: int) -> Array:
    require_finite_rows(rows.X, start)
    return np.zeros(1)


class PartitionedLoss:
    """A `SummedLoss`."""

    def __init__(self, network: Network, data: Partitions) -> None:
        self.network = network
        self.data = data
        self.total_weight = data.total_weight()

    def __call__(self, theta: Array, with_gradient: bool, dropout: Dropout | None = None) -> Sums:
        total = self.data.total(partial(_sums, self.network, theta.copy(), with_gradient, dropout))
        return Sums(float(total[0]), float(total[1]), total[2:].astype(self.data.dtype))


def _sums(
    network: Network,
    theta: Array,
    with_gradient: bool,
    dropout: Dropout | None,
    rows: Rows,
    start: int,
) -> Array:
    """A partition's `Sums` as one vector, which Dask can add to another."""
    if dropout is not None:
        dropout = replace(dropout, first_row=start)
    sums = NumpyLoss(network, rows, score=True, keep=False)(theta, with_gradient, dropout)
    return np.concatenate([[sums.loss, sums.correct], sums.gradient])
