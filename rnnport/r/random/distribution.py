"""What defines a distribution, and how its arguments are read and its values drawn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnnport.arrays import Array
from rnnport.checks import count, unwrapped, vector
from rnnport.r.random.twister import Twister
lazy from rnnport.frames import is_table

FEW = 32  # up to here, drawing one by one is quicker than making arrays


@dataclass(frozen=True)
class Distribution:
    """`one` is the definition. `many` is optional, and gives the same values faster.

    Both must take just the uniforms that R takes, since the stream is never rewound. R takes none
    for a value that cannot vary, as with a scale of 0. For R's last bit, use `math.log` and the
    like, not NumPy's.
    """

    parameters: tuple[str, ...]  # R's names, in R's order
    is_valid: Callable[..., bool | Array]  # gets numbers or arrays, so use & for `and`
    requirement: str  # `is_valid` in words
    one: Callable[..., float]  # of the source and the parameters
    many: Callable[..., Array] | None = None  # of the source, n, and arrays of 1 or n values
    dtype: type = np.float64

    def draw(self, source: Twister, n: object, *given: object) -> Array:
        """`n` values, with the parameters recycled."""
        # Simulations draw a value at a time, so plain numbers skip the arrays.
        if type(n) is int and 0 <= n <= FEW and _are_plain(given) and self.is_valid(*given):
            return np.array([self.one(source, *given) for _ in range(n)], self.dtype)

        n = _how_many(n)
        named = dict(zip(self.parameters, given, strict=True))
        arrays = [_recycled(value, name, n) for name, value in named.items()]
        with np.errstate(invalid="ignore"):
            are_valid = np.all(self.is_valid(*arrays))
        if not are_valid:
            got = ", ".join(f"{name}={value!r:.60}" for name, value in named.items())
            raise ValueError(f"{self.requirement}; got {got}")
        if self.many and n > FEW:
            return self.many(source, n, *arrays)
        columns = [np.full(n, array).tolist() for array in arrays]
        return np.array([self.one(source, *row) for row in zip(*columns, strict=True)], self.dtype)


def drawn_where(varies: Array, draw: Callable[[int], Array], n: int) -> Array:
    """`n` values, of which those that cannot vary are 0. R draws nothing for those."""
    if varies.all():
        return draw(n)
    varies = np.broadcast_to(varies, n)
    values = np.zeros(n)
    values[varies] = draw(int(varies.sum()))
    return values


def _are_plain(parameters: tuple[object, ...]) -> bool:
    return {int, float, np.float64}.issuperset(map(type, parameters))


def _how_many(n: object) -> int:
    """As in R, a longer vector asks for as many draws as it has items."""
    if isinstance(n, int | float):
        return count(n, "n")
    if is_table(n):
        raise TypeError("n must be a number or a vector; got a frame")
    length = np.size(np.asarray(unwrapped(n)))
    return count(n, "n") if length == 1 else length


def _recycled(value: object, name: str, n: int) -> Array:
    array = vector(value, name)
    if n and not array.size:
        raise ValueError(f"{name} must hold at least one number")
    return array if array.size in (1, n) else np.resize(array, n)
