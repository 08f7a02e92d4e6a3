"""R's default random stream, and its functions' arguments."""

import copy
import math
import numbers
import secrets
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
lazy from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.checks import (
    bare,
    choice,
    count,
    flag,
    numeric,
    single,
    unwrapped,
    vector,
    whole_number,
)
from rnnport.r.random import binomial, sampling
from rnnport.r.random.exponential import exponential, exponentials
from rnnport.r.random.normal import normal, normals

# The first number of .Random.seed, for Mersenne-Twister with Inversion.
KIND_CODES = {"Rejection": 10403, "Rounding": 403}
_PLAIN = (int, float)


class Stream:
    """A private stream, in the state that R has after ``set.seed(seed)``.

    >>> Stream(1).sample(10).tolist()
    [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]
    """

    def __init__(self, seed: float | None = None, sample_kind: str = "Rejection") -> None:
        self._source = sampling.Source()
        self.uses = 0  # grows with each call that may move the stream, which tells who else draws
        self.set_seed(seed, sample_kind)

    def set_seed(
        self,
        seed: float | None,
        sample_kind: str | None = None,
        *,
        kind: str | None = None,
        normal_kind: str | None = None,
    ) -> None:
        """Start again from `seed`, or from a fresh one if it is None.

        As in R, the sample kind stays as it is unless one is given.
        "Rounding" is the `sample` of R before 3.6. The other two kinds can only be R's defaults.
        """
        choice(kind or "default", "kind", ("Mersenne-Twister", "default"), partial=True)
        choice(normal_kind or "default", "normal_kind", ("Inversion", "default"), partial=True)
        value = secrets.randbits(31) if seed is None else single(seed)
        if not isinstance(value, numbers.Real) or not abs(float(value)) < 2**31:
            raise ValueError(f"seed must be a number within ±2147483647; got {seed!r}")
        if sample_kind is not None:
            kind = choice(sample_kind, "sample_kind", [*KIND_CODES, "default"], partial=True)
            self._source.rounding = kind == "Rounding"
        self.uses += 1
        self._source.seed(int(float(value)))

    @property
    def sample_kind(self) -> str:
        return "Rounding" if self._source.rounding else "Rejection"

    @property
    def state(self) -> Array:
        """R's ``.Random.seed``: the kind's code, a position and 624 words. It can be assigned."""
        state = self._source.bits.state["state"]
        return np.r_[KIND_CODES[self.sample_kind], state["pos"], state["key"]].astype(np.int32)

    @state.setter
    def state(self, value: ArrayLike) -> None:
        # The word -2^31 is R's NA.
        seed = np.nan_to_num(numeric(value, "state"), nan=-(2**31)).astype(np.int64)
        if seed.size and seed.flat[0] not in KIND_CODES.values():
            raise ValueError(
                f"the state has the kind {seed.flat[0]}; only R's default generator, "
                "Mersenne-Twister with Inversion (10403 or 403), is implemented"
            )
        if seed.shape != (626,) or not 0 < seed[1] <= 624 or not seed[2:].any():
            raise ValueError("the state must be the 626 integers of R's .Random.seed")
        self._source.rounding = seed[0] == KIND_CODES["Rounding"]
        self._source.restore(int(seed[1]), seed[2:])
        self.uses += 1

    def assign(self, other: Stream) -> None:
        """Go to where `other` stands. It is quicker than assigning `state`."""
        state = other._source.bits.state["state"]
        self._source.rounding = other._source.rounding
        self._source.restore(state["pos"], state["key"])
        self.uses += 1

    def copy(self) -> Self:
        """A stream that goes on from the same place, independently."""
        return copy.deepcopy(self)

    def runif(self, n: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1) -> Array:
        """`n` uniform draws. The bounds are recycled."""
        self.uses += 1
        if type(n) is int and isinstance(min, _PLAIN) and isinstance(max, _PLAIN):
            width = float(max) - min  # loops call this often, so plain numbers skip the arrays
            if 0 < width < math.inf:
                if n == 1:
                    return np.array([min + width * self._source.uniform()])
                return _spread(self._source.uniforms(count(n, "n")), min, width)
        n = _how_many(n)
        low, high = _recycled(min, n, "min"), _recycled(max, n, "max")
        if (low > high).any():
            raise ValueError(f"min must not exceed max; got min={min!r}, max={max!r}")
        return _spread(_where(high != low, self._source.uniforms, n), low, high - low)

    def rnorm(self, n: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Array:
        """`n` normal draws. `mean` and `sd` are recycled."""
        self.uses += 1
        if type(n) is int and isinstance(mean, _PLAIN) and isinstance(sd, _PLAIN) and sd > 0:
            if n == 1 and math.isfinite(mean + sd):
                return np.array([mean + sd * normal(self._source)])
            if 0 < n <= 64 and math.isfinite(mean + sd):
                return np.array([mean + sd * normal(self._source) for _ in range(n)])
        n = _how_many(n)
        center, spread = _recycled(mean, n, "mean"), _recycled(sd, n, "sd")
        if (spread < 0).any():
            raise ValueError(f"sd must not be negative; got {sd!r}")
        return _spread(_where(spread != 0, partial(normals, self._source), n), center, spread)

    def rexp(self, n: ArrayLike, rate: ArrayLike = 1) -> Array:
        """`n` exponential draws, with mean 1 / `rate`. `rate` is recycled."""
        self.uses += 1
        if type(n) is int and n == 1 and isinstance(rate, _PLAIN) and 0 < rate < math.inf:
            return np.array([1 / rate * exponential(self._source)])
        n, rates = _how_many(n), vector(rate, "rate")
        if not (rates > 0).all():
            raise ValueError(f"rate must be above 0; got {rate!r}")
        mean = _recycled(1 / rates, n, "rate")
        return mean * _where(mean != 0, partial(exponentials, self._source), n)

    def rbinom(self, n: ArrayLike, size: ArrayLike, prob: ArrayLike) -> Array:
        """`n` counts of successes in `size` trials. `size` and `prob` are recycled."""
        self.uses += 1
        one = type(n) is int and n == 1
        if one and type(size) is int and isinstance(prob, float) and 0 < prob < 1 <= size < 2**30:
            drawn = next(binomial.draws(self._source, size, min(prob, 1 - prob)))
            return np.array([size - drawn if prob > 0.5 else drawn])
        n = _how_many(n)
        trials, p = _recycled(size, n, "size"), _recycled(prob, n, "prob")
        if ((trials < 0) | (trials > binomial.LARGEST_SIZE) | (trials != trials.round())).any():
            limit = f"{binomial.LARGEST_SIZE:,}"
            raise ValueError(f"size must hold whole numbers from 0 to {limit}; got {size!r}")
        if ((p < 0) | (p > 1)).any():
            raise ValueError(f"prob must be from 0 to 1; got {prob!r}")
        return binomial.binomials(self._source, n, trials.astype(np.int64), p)

    def sample(
        self,
        x: ArrayLike,
        size: float | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Array | ExtensionArray:
        """Sample 1..x if `x` is one number, and otherwise the items of `x`.

        A Series gives its values without its index, by which pandas would put them back in order.
        An Index stays one, so that `rows` takes it for row names.
        """
        self.uses += 1
        items = range(1, x + 1) if type(x) is int and x >= 1 else _population(x)
        n = len(items)
        size = n if size is None else count(size, "size")
        replace = replace if type(replace) is bool else flag(replace, "replace")
        at = sampling.positions(self._source, n, size, replace, prob)
        if isinstance(items, range):
            return (at if items.step == 1 else at * items.step) + items.start
        return items.take(at)


def _population(x: object) -> range | Array | ExtensionArray:
    if hasattr(x, "columns"):
        raise TypeError("x must be a number or a vector; for a frame's rows, use r.rows")
    if (isinstance(x, range) and len(x) != 1) or hasattr(x, "get_indexer"):  # or a pandas Index
        return x  # type: ignore[return-value]
    items = bare(x).ravel("F")
    if len(items) == 1 and items.dtype.kind in "iuf":
        value = numeric(items, "x").item()
        if 1 <= value < math.inf:
            return range(1, whole_number(value, "a number x") + 1)
    return items


def _how_many(n: object) -> int:
    """As in R, a longer vector asks for as many draws as it has items."""
    if hasattr(n, "columns"):
        raise TypeError("n must be a number or a vector; got a frame")
    length = 1 if isinstance(n, int | float) else np.size(np.asarray(unwrapped(n)))
    return count(n, "n") if length == 1 else length


def _recycled(value: object, n: int, name: str) -> Array:
    array = vector(value, name)
    if (n and not array.size) or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers; got {value!r}")
    return array if array.size in (1, n) else np.resize(array, n)


def _where(live: Array, draw: Callable[[int], Array], n: int) -> Array:
    """R draws nothing for a value that has no spread."""
    if live.all():
        return draw(n)
    values, live = np.zeros(n), np.broadcast_to(live, n)
    values[live] = draw(int(live.sum()))
    return values


def _spread(draws: Array, origin: ArrayLike, width: ArrayLike) -> Array:
    draws *= width
    draws += origin
    return draws


SHARED = Stream()
"""The stream that ``r.set_seed`` seeds."""
set_seed, sample = SHARED.set_seed, SHARED.sample
runif, rnorm, rexp, rbinom = SHARED.runif, SHARED.rnorm, SHARED.rexp, SHARED.rbinom
