"""The shape of one of nnet's networks, where its weights lie, and its outputs without Numba."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from rnnport.arrays import Array

# "logistic" and "linout" are fitted by least squares.
type Mode = Literal["logistic", "linout", "entropy", "softmax", "censored"]
MODES = get_args(Mode.__value__)

# Beyond this, nnet's logistic function is exactly 0 or 1. Numba's cache of kernels.py holds a copy.
CUT_OFF = 15.0
BLOCK_VALUES = 2**15


@dataclass(frozen=True)
class Wiring:
    """Unit 0 is the constant 1; then come the inputs, the hidden units and the outputs.

    Each hidden unit and output has a run of weights: its bias, then the layer before it, and for
    an output with `skip`, then the inputs.
    """

    n: tuple[int, int, int]  # inputs, hidden units, outputs
    skip: bool
    mode: Mode

    @property
    def entropy(self) -> bool:
        return self.mode == "entropy"

    @property
    def softmax(self) -> bool:
        return self.mode in ("softmax", "censored")

    @property
    def censored(self) -> bool:
        return self.mode == "censored"

    @property
    def nunits(self) -> int:
        return 1 + sum(self.n)

    @property
    def nsunits(self) -> int:
        """How many units come before the first that is linear or softmax."""
        return self.nunits - self.n[2] * (self.mode not in ("logistic", "entropy"))

    @property
    def n_weights(self) -> int:
        p, h, q = self.n
        return h * (1 + p) + q * (1 + h + p * self.skip)

    @cached_property
    def conn(self) -> Array:
        """The unit that each weight comes from."""
        p, h, q = self.n
        to_output = [0, *range(1 + p, 1 + p + h), *range(1, 1 + p * self.skip)]
        return np.array([*range(1 + p)] * h + to_output * q, np.int64)

    @cached_property
    def nconn(self) -> Array:
        """Unit u receives the weights from nconn[u] up to nconn[u + 1]."""
        p, h, q = self.n
        return np.cumsum([0] * (2 + p) + [1 + p] * h + [1 + h + p * self.skip] * q)

    def weight_names(self) -> list[str]:
        p, h, q = self.n
        units = ["b", *(f"i{k + 1}" for k in range(p)), *(f"h{k + 1}" for k in range(h))]
        units += [f"o{k + 1}" for k in range(q)] if q > 1 else ["o"]
        receivers = np.repeat(units, np.diff(self.nconn))
        return [f"{units[u]}->{to}" for u, to in zip(self.conn, receivers, strict=True)]

    def layers(self, wts: Array) -> tuple[Array, Array]:
        """Views of the hidden units' weights and the outputs', one unit a row."""
        p, h, q = self.n
        return wts[: h * (1 + p)].reshape(h, 1 + p), wts[h * (1 + p) :].reshape(q, -1)

    @np.errstate(all="ignore")
    def forward(self, wts: Array, x: Array) -> tuple[Array, Array]:
        """The hidden units and the outputs for the rows of x, each (rows, units)."""
        first, second = self.layers(wts)
        inputs = np.ascontiguousarray(x.T)
        hidden = _logistic(_sums(first, [*inputs], len(x)))
        out = _sums(second, [*hidden, *inputs] if self.skip else [*hidden], len(x))
        if self.softmax:
            out = exp(out - out.max(0))
            out /= sum(out)  # from first to last, as NumPy's own sum does not promise
        elif self.mode != "linout":
            out = _logistic(out)
        return hidden.T, out.T

    def outputs(self, wts: Array, x: Array) -> Array:
        """(rows, outputs), to R's last bit. A row that is not finite gives NaN."""
        out = np.empty((len(x), self.n[2]))
        step = max(256, BLOCK_VALUES // max(self.n[1:]))  # blocks that stay in the cache
        for start in range(0, len(x), step):
            out[start : start + step] = self.forward(wts, x[start : start + step])[1]
        out[~np.isfinite(x).all(axis=1)] = np.nan
        return out


def _sums(weights: Array, sources: list[Array], n_rows: int) -> Array:
    # One source at a time, as in R: on unscaled data a matrix product rounds visibly otherwise.
    total = np.repeat(weights[:, :1], n_rows, 1)
    term = np.empty_like(total)
    for column, source in zip(weights.T[1:, :, None], sources, strict=True):
        total += np.multiply(column, source, term)
    return total


def _logistic(a: Array) -> Array:
    return np.where(np.abs(a) > CUT_OFF, a > 0, 1 / (1 + exp(-a)))


def exp(x: Array) -> Array:
    """The C library's exp for x up to 709, four times as fast as `r.arithmetic.c_library`.

    NumPy's own exp of real numbers differs in the last bit, but it hands complex ones to C.
    """
    return np.exp(x.astype(complex)).real
