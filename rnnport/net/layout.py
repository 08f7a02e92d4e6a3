"""The shape of a network, and where each weight lies in the flat vector."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rnnport.arrays import Array


class Layer(NamedTuple):
    bias: Array  # (1, units)
    weights: Array  # (inputs, units)


@dataclass(frozen=True)
class Network:
    sizes: tuple[int, ...]  # inputs, hidden layers, outputs
    activations: tuple[str, ...]  # one for each hidden layer
    output: str

    @cached_property
    def n_weights(self) -> int:
        return sum((1 + n_in) * n_out for n_in, n_out in pairwise(self.sizes))

    def matrices(self, flat: Array) -> list[Array]:
        """Each layer as a (1 + inputs, units) view: the transpose of R's column-major matrix."""
        views = []
        start = 0
        for n_in, n_out in pairwise(self.sizes):
            stop = start + (1 + n_in) * n_out
            views.append(flat[start:stop].reshape(-1, n_out))
            start = stop
        return views

    def layers(self, flat: Array) -> list[Layer]:
        return [Layer(matrix[:1], matrix[1:]) for matrix in self.matrices(flat)]
