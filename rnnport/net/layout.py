"""The shape of a network, and where each weight lies in the flat vector."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from rnnport.arrays import Array

CACHE_LINE = 64


@dataclass(frozen=True)
class Network:
    sizes: tuple[int, ...]  # inputs, hidden layers, classes
    activations: tuple[str, ...]  # one for each hidden layer
    output: str

    @cached_property
    def edges(self) -> tuple[int, ...]:
        """Bounds of the flat vector's runs: biases, other weights, biases, other weights..."""
        edges = [0]
        for n_in, n_out in pairwise(self.sizes):
            edges += [edges[-1] + n_out, edges[-1] + n_out * (1 + n_in)]
        return tuple(edges)

    @cached_property
    def n_weights(self) -> int:
        return self.edges[-1]

    def matrices(self, flat: Array) -> list[Array]:
        """Each layer as a (1 + n_in, n_out) view: the transpose of R's column-major matrix."""
        spans = zip(pairwise(self.edges[::2]), self.sizes[1:], strict=True)
        return [flat[start:stop].reshape(-1, n_out) for (start, stop), n_out in spans]


class Weights:
    """A flat vector with a (bias, matrix) pair of views for each layer."""

    def __init__(self, network: Network, flat: Array) -> None:
        self.flat = flat
        self.layers = [(matrix[:1], matrix[1:]) for matrix in network.matrices(flat)]
        self.penalised = [matrix.ravel() for _, matrix in self.layers]

    @classmethod
    def zeros(cls, network: Network, dtype: DTypeLike) -> "Weights":
        flat = aligned(network.n_weights, dtype)
        flat.fill(0)
        return cls(network, flat)

    def squared_norm(self) -> float:
        """The sum of squares of the weights that are penalised: all but the biases."""
        return float(sum([run.dot(run) for run in self.penalised]))


def matrix_buffer(n_rows: int, width: int, dtype: DTypeLike, by_column: bool) -> Array:
    flat = aligned(n_rows * width, dtype)
    return flat.reshape(width, n_rows).T if by_column else flat.reshape(n_rows, width)


def aligned(size: int, dtype: DTypeLike) -> Array:
    """An empty vector that starts on a cache line, where wide loads are fastest."""
    raw = np.empty(size + CACHE_LINE, dtype)
    start = -raw.ctypes.data % CACHE_LINE // raw.itemsize
    return raw[start : start + size]
