"""R's default random stream: Mersenne Twister, with normal draws by inversion."""

import math
import numbers
import secrets
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array, whole_number
from rnnport.r.random import sampling
from rnnport.r.random.normal import quantiles

SAMPLE_KINDS = ("Rejection", "Rounding")
BATCH = 2**14
SMALLEST_UNIFORM = 0.5 * 2.328306437080797e-10


class Stream:
    """A private stream, in the state that R has after ``set.seed(seed)``.

    >>> Stream(1).sample(10).tolist()
    [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]
    """

    def __init__(self, seed: float | None = None, sample_kind: str = "Rejection") -> None:
        self._bits = np.random.MT19937(0)
        self.sample_kind = sample_kind
        self.set_seed(seed, sample_kind)

    def set_seed(self, seed: float | None, sample_kind: str | None = None) -> None:
        """Start again from `seed`, or from a fresh one if it is None.

        As in R, the sample kind stays as it is unless one is given.
        "Rounding" is the `sample` of R before 3.6.
        """
        if seed is None:
            seed = secrets.randbits(31)
        if not isinstance(seed, numbers.Real) or not abs(float(seed)) < 2**31:
            raise ValueError(f"seed must be a number within ±2147483647; got {seed!r}")
        if sample_kind is not None:
            if sample_kind not in SAMPLE_KINDS:
                raise ValueError(f"sample_kind must be one of {SAMPLE_KINDS}; got {sample_kind!r}")
            self.sample_kind = sample_kind
        z = int(seed)
        words = [z := (69069 * z + 1) % 2**32 for _ in range(675)]
        key = np.array(words[-624:], np.uint32)
        self._bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}

    def _uniform(self, n: int) -> Array:
        u = self._bits.random_raw(n) * 2.0**-32
        return np.maximum(u, SMALLEST_UNIFORM, out=u)

    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> Array:
        """`n` uniform draws. The bounds are recycled."""
        n = _count(n, "n")
        low, high = _recycled(min, n, "min"), _recycled(max, n, "max")
        if (low > high).any():
            raise ValueError(f"min must not exceed max; got min={min!r}, max={max!r}")
        return _spread(self._uniform, n, low, high - low)

    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Array:
        """`n` normal draws. `mean` and `sd` are recycled."""
        n = _count(n, "n")
        spread = _recycled(sd, n, "sd")
        if (spread < 0).any():
            raise ValueError(f"sd must not be negative; got {sd!r}")
        return _spread(self._normal, n, _recycled(mean, n, "mean"), spread)

    def _normal(self, n: int) -> Array:
        values = np.empty(n)
        for start in range(0, n, BATCH):  # in pieces that stay in the cache
            u = self._uniform(2 * min(BATCH, n - start))
            values[start : start + BATCH] = quantiles((np.floor(u[::2] * 2**27) + u[1::2]) / 2**27)
        return values

    def sample(
        self,
        x: Any,
        size: float | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Any:
        """Sample 1..x if `x` is a number, and otherwise the items of `x` by position.

        ``sample(range(m), k)`` gives the zero-based rows of R's ``sample(1:m, k)``.
        A Series or a factor keeps its type; all else comes back as an array.
        """
        if isinstance(x, numbers.Real):
            x = range(1, whole_number(x, "a number x") + 1) if float(x) >= 1 else [x]
        if isinstance(x, str | set | dict) or getattr(x, "ndim", 1) != 1:
            raise TypeError(f"x must be a number or a flat sequence; got a {type(x).__name__}")
        n = len(x)
        size = n if size is None else _count(size, "size")
        rounding = self.sample_kind == "Rounding"
        at = sampling.positions(sampling.Source(self._uniform, rounding), n, size, replace, prob)
        if isinstance(x, range):
            return x.start + x.step * at
        if hasattr(x, "take"):
            return x.take(at)
        mixed = len(set(map(type, x))) > 1 and not all(isinstance(v, numbers.Real) for v in x)
        return np.array(x, object if mixed else None)[at]


def _count(value: Any, name: str) -> int:
    """R truncates a fractional count: 0.8 * 683 rows are 546."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a number of at least 0; got {value!r}")
    return int(float(value))


def _recycled(value: ArrayLike, n: int, name: str) -> Array:
    array = np.asarray(value, float).ravel()
    if array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers; got {value!r}")
    return array if array.size == 1 else np.resize(array, n)


def _spread(draw: Any, n: int, origin: Array, width: Array) -> Array:
    """origin + width * draw. R draws nothing where the width is 0."""
    if width.all():
        values = draw(n)
    else:
        live = np.broadcast_to(width != 0, n)
        values = np.zeros(n)
        values[live] = draw(np.count_nonzero(live))
    values *= width
    values += origin
    return values


_stream = Stream()
set_seed, runif, rnorm, sample = _stream.set_seed, _stream.runif, _stream.rnorm, _stream.sample
