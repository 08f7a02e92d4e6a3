"""R's default random stream, and the functions that draw from it."""

import copy
import math
import numbers
import secrets
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd
lazy from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.checks import bare, choice, count, flag, numeric, single, whole_number
from rnnport.r.random import sampling
from rnnport.r.random.binomial import BINOMIAL
from rnnport.r.random.exponential import EXPONENTIAL
from rnnport.r.random.normal import NORMAL
from rnnport.r.random.uniform import UNIFORM
lazy from rnnport.frames import is_table, to_series

# The first number of .Random.seed, for Mersenne-Twister with Inversion.
KIND_CODES = {"Rejection": 10403, "Rounding": 403}


class Stream:
    """A private random stream, in the state that R has after ``set.seed(seed)``.

    ``r.set_seed``, ``r.runif`` and the rest are these same methods, of one shared stream.

    Parameters
    ----------
    seed : int, optional
        By default a fresh one.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" is the `sample` of R before 3.6.

    Attributes
    ----------
    state : ndarray
        R's ``.Random.seed``: the kind's code, a position and 624 words. It can be assigned.
    sample_kind : str
        The kind in use.

    Examples
    --------
    >>> Stream(1).sample(10).tolist()
    [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]
    """

    def __init__(self, seed: float | None = None, sample_kind: str = "Rejection") -> None:
        self._sampler = sampling.Sampler()
        self.set_seed(seed, sample_kind)

    @property
    def _source(self) -> sampling.Sampler:
        """The generator, for anything that draws or seeds. Taking it is what `was_used` sees."""
        self._was_used = True
        return self._sampler

    def was_used(self) -> bool:
        """Whether anything drew or seeded since this was last asked.

        Comparing states would not tell, since a function may seed and so end where it ended before.

        Returns
        -------
        bool

        Examples
        --------
        >>> stream = Stream(1)
        >>> stream.was_used(), stream.was_used()
        (True, False)
        """
        answer = self._was_used
        self._was_used = False
        return answer

    def set_seed(
        self,
        seed: float | None,
        sample_kind: str | None = None,
        *,
        kind: str | None = None,
        normal_kind: str | None = None,
    ) -> None:
        """R's ``set.seed``: start the stream again.

        Parameters
        ----------
        seed : int or None
            None takes a fresh seed.
        sample_kind : {"Rejection", "Rounding"}, optional
            "Rounding" is the `sample` of R before 3.6. As in R, the kind stays unless one is given.
        kind, normal_kind : str, optional
            Only R's defaults are implemented: "Mersenne-Twister" and "Inversion".

        Examples
        --------
        >>> from rnnport import r
        >>> r.set_seed(1)
        >>> r.runif(1)
        array([0.26550866])
        """
        choice(kind or "default", "kind", ("Mersenne-Twister", "default"), partial=True)
        choice(normal_kind or "default", "normal_kind", ("Inversion", "default"), partial=True)
        value = secrets.randbits(31) if seed is None else single(seed)
        if not isinstance(value, numbers.Real) or not abs(float(value)) < 2**31:
            raise ValueError(f"seed must be a number within ±2147483647; got {seed!r}")
        if sample_kind is not None:
            chosen = choice(sample_kind, "sample_kind", [*KIND_CODES, "default"], partial=True)
            self._source.rounding = chosen == "Rounding"
        self._source.seed(int(float(value)))

    @property
    def sample_kind(self) -> str:
        return "Rounding" if self._sampler.rounding else "Rejection"

    @property
    def state(self) -> Array:
        state = self._sampler.bits.state["state"]
        head = [KIND_CODES[self.sample_kind], state["pos"]]
        return np.concatenate([head, state["key"]]).astype(np.int32)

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

    def assign(self, other: Stream) -> None:
        """Go to where another stream stands.

        Parameters
        ----------
        other : Stream

        Examples
        --------
        >>> stream = Stream()
        >>> stream.assign(Stream(1))
        >>> stream.runif(1)
        array([0.26550866])
        """
        state = other._sampler.bits.state["state"]
        self._source.rounding = other._sampler.rounding
        self._source.restore(state["pos"], state["key"])

    def copy(self) -> Self:
        """A stream that goes on from the same place, independently.

        Returns
        -------
        Stream

        Examples
        --------
        >>> stream = Stream(1)
        >>> stream.copy().runif(1) == stream.runif(1)
        array([ True])
        """
        return copy.deepcopy(self)

    def runif(self, n: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1) -> Array:
        """R's ``runif``: uniform draws.

        Parameters
        ----------
        n : int or vector
            How many. A vector asks for as many as it has items.
        min, max : number or vector
            The bounds, recycled.

        Returns
        -------
        ndarray of shape (n,)

        Examples
        --------
        >>> Stream(1).runif(2, -1, 1)
        array([-0.46898267, -0.2557522 ])
        """
        return UNIFORM.draw(self._source, n, min, max)

    def rnorm(self, n: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Array:
        """R's ``rnorm``: normal draws.

        Parameters
        ----------
        n : int or vector
            How many. A vector asks for as many as it has items.
        mean, sd : number or vector
            The mean and the standard deviation, recycled.

        Returns
        -------
        ndarray of shape (n,)

        Examples
        --------
        >>> Stream(1).rnorm(2)
        array([-0.62645381,  0.18364332])
        """
        return NORMAL.draw(self._source, n, mean, sd)

    def rexp(self, n: ArrayLike, rate: ArrayLike = 1) -> Array:
        """R's ``rexp``: exponential draws.

        Parameters
        ----------
        n : int or vector
            How many. A vector asks for as many as it has items.
        rate : number or vector
            One over the mean, recycled.

        Returns
        -------
        ndarray of shape (n,)

        Examples
        --------
        >>> Stream(1).rexp(2)
        array([0.75518183, 1.18164278])
        """
        return EXPONENTIAL.draw(self._source, n, rate)

    def rbinom(self, n: ArrayLike, size: ArrayLike, prob: ArrayLike) -> Array:
        """R's ``rbinom``: counts of successes.

        Parameters
        ----------
        n : int or vector
            How many. A vector asks for as many as it has items.
        size : int or vector
            The number of trials, recycled.
        prob : number or vector
            The probability of success in each, recycled.

        Returns
        -------
        ndarray of shape (n,)

        Examples
        --------
        >>> Stream(1).rbinom(5, 20, 0.3)
        array([5, 5, 6, 9, 4])
        """
        return BINOMIAL.draw(self._source, n, size, prob)

    @overload
    def sample(
        self,
        x: float | range | list | Array,
        size: float | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Array: ...
    @overload
    def sample(
        self,
        x: ArrayLike,
        size: float | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Array | ExtensionArray | pd.Index: ...
    def sample(
        self,
        x: ArrayLike,
        size: float | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Array | ExtensionArray | pd.Index:
        """R's ``sample``: a random sample, or a shuffle.

        Parameters
        ----------
        x : int or vector
            One number stands for 1 to `x`. Otherwise the items to choose from.
        size : int, optional
            How many to take; by default all. As in R, a fraction is cut off.
        replace : bool
            Whether an item may be taken again.
        prob : vector, optional
            A weight for each item.

        Returns
        -------
        array or Index
            A Series gives its values without its index, by which pandas would put them back in
            order. An Index stays one, so that ``r.rows`` takes it for row names.

        Examples
        --------
        >>> Stream(1).sample(["a", "b", "c"], 4, replace=True).tolist()
        ['a', 'c', 'a', 'b']
        """
        items = _population(x)
        size = len(items) if size is None else count(size, "size")
        at = sampling.positions(self._source, len(items), size, flag(replace, "replace"), prob)
        if isinstance(items, range):
            return items.start + items.step * at
        return items.take(at)


def require_stream(rng: object) -> None:
    """Other libraries take a seed or a NumPy generator as `rng`. Neither gives R's draws."""
    if not isinstance(rng, Stream):
        raise TypeError(f"rng must be a stream, such as r.Stream(1); got {rng!r:.60}")


def _population(x: object) -> range | Array | ExtensionArray | pd.Index:
    if type(x) is int and x >= 1:
        return range(1, x + 1)
    if (isinstance(x, range) and len(x) != 1) or isinstance(x, pd.Index):
        return x
    if is_table(x):
        raise TypeError("x must be a number or a vector; for a frame's rows, use r.rows")
    items = bare(to_series(x)).ravel("F")
    if len(items) == 1 and items.dtype.kind in "iuf":
        value = numeric(items, "x").item()
        if 1 <= value < math.inf:
            return range(1, whole_number(value, "a number x") + 1)
    return items


SHARED = Stream()
"""The stream that ``r.set_seed`` seeds."""
set_seed = SHARED.set_seed
sample = SHARED.sample
runif = SHARED.runif
rnorm = SHARED.rnorm
rexp = SHARED.rexp
rbinom = SHARED.rbinom
