"""What `rnnport.training` asks of a back end, and what it hands over.

A back end is a `SummedLoss` and a `MiniBatchSteps`. The compiled pair is in `loss` and `steps`
here, and NumPy's is in `rnnport.training.blocks`. They agree to rounding.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from numpy.typing import DTypeLike

from rnnport.arrays import Array
from rnnport.net.dropout import Dropout
from rnnport.net.layout import Network

# Converted rows are kept between calls up to this size, and read afresh beyond it.
KEEP_BYTES = 2**29

type DenseOrSparse = Any  # an array or a CSR matrix; SciPy has no types


class Sums(NamedTuple):
    """Totals over rows, unpenalised. The gradient may be a buffer that the next call reuses."""

    loss: float
    correct: float
    gradient: Array


class SummedLoss(Protocol):
    """A network's loss on a data set, as a function of its weights."""

    network: Network
    total_weight: float

    def __call__(
        self, theta: Array, with_gradient: bool, dropout: Dropout | None = None
    ) -> Sums: ...


class Chunk(NamedTuple):
    """A run of mini-batches."""

    order: Array  # their rows
    steps: Array  # a row of `StepConstants` for each
    dropout: Dropout | None


class MiniBatchSteps(Protocol):
    """Moves the weights and the state of the `Optimizer` that it was made with."""

    def epochs(self, chunks: Iterator[Chunk], per_epoch: int) -> Iterator[tuple[float, float]]:
        """Train on `per_epoch` chunks at a time, and yield their summed loss and right answers."""


class RowSource(Protocol):
    """What the engine uses of `rnnport.training.rows.Rows`, which describes each part."""

    @property
    def X(self) -> DenseOrSparse: ...
    @property
    def y(self) -> Array: ...
    @property
    def weights(self) -> Array | None: ...
    @property
    def scaling(self) -> tuple[Array, Array] | None: ...
    @property
    def dtype(self) -> DTypeLike: ...
    @property
    def row_values(self) -> int: ...
    def __len__(self) -> int: ...
    def total_weight(self) -> float: ...
    def locate(self, where: slice | Array) -> slice | Array: ...
    def features(self, where: Array, scaling: tuple[Array, Array] | None) -> DenseOrSparse: ...
