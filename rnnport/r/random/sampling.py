"""The five ways in which R's `sample` turns uniform draws into positions, here from 0."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.linalg.lapack import dlaswp

from rnnport.arrays import Array
from rnnport.checks import vector
from rnnport.r.random.twister import BATCH, Twister

HASH_ABOVE = 10**7
ALIAS_ABOVE = 200
LARGEST_POPULATION = 4.5e15
LARGEST_SIZE = 2**31 - 1
FEW = 16  # up to here a plain loop beats NumPy
MANY = 4096  # from here LAPACK repays loading SciPy


class Source(Twister):
    """Random positions. `rounding` is the method of R before 3.6."""

    rounding = False

    def index(self, n: int) -> int:
        """A position below n."""
        if self.rounding or n > 2**15:
            return int(self.indices(n, 1)[0])
        mask = (1 << (n - 1).bit_length()) - 1
        while (tried := self.bits.random_raw() >> 16 & mask) >= n:
            pass
        return tried

    def attempts(self, count: int, bits: int) -> Array:
        """Rejection's candidates: 16 bits from each word, cut to `bits`."""
        width = bits // 16 + 1
        digits = (self.words(count * width) >> 16).reshape(count, width)
        value = digits[:, 0]
        for column in range(1, width):
            value = value << 16 | digits[:, column]
        return value & (1 << bits) - 1

    def indices(self, n: int, count: int) -> Array:
        """Independent positions below n."""
        if self.rounding:
            if n < 2**31:
                return (n * self.uniforms(count)).astype(np.int64)
            u = self.uniforms(2 * count)
            return (n * ((np.floor(u[::2] * 2**25) + u[1::2]) / 2**25)).astype(np.int64)
        found = []
        while count:
            tried = self.attempts(min(count, BATCH), (n - 1).bit_length())
            found.append(tried.compress(tried < n))
            count -= len(found[-1])
        return np.concatenate(found)

    def shrinking_indices(self, n: int, count: int) -> Array:
        """A position below n, then one below n - 1, and so on."""
        if self.rounding:
            return (np.arange(n, n - count, -1) * self.uniforms(count)).astype(np.int64)
        found, last = [], n - count
        while n > last:
            bits = (n - 1).bit_length()
            # Stop before n falls to the next power of two, where the number of bits changes.
            room = min(n - max(last, (1 << bits) // 2), BATCH)
            if room <= 8 * FEW and n <= 2**15:
                found.append(np.array([self.index(n - i) for i in range(room)]))
            else:
                found.append(_accepted(self.attempts(room, bits), n))
            n -= len(found[-1])
        return np.concatenate(found)


def _accepted(tried: Array, n: int) -> Array:
    """The attempts that are below a bound which starts at n and falls by one with each of them."""
    taken = tried < n - len(tried)
    unsure = np.flatnonzero((tried < n) & ~taken)
    room = n - taken.cumsum()[unsure] - tried[unsure]
    # Those near the bound depend on one another. Each round settles at least one more.
    fits, before = room > 0, None
    while before is None or (fits != before).any():
        before, fits = fits, room > fits.cumsum() - fits
    taken[unsure] = fits
    return tried.compress(taken)


def positions(source: Source, n: int, size: int, replace: bool, prob: ArrayLike | None) -> Array:
    if size > n and (n == 0 or not replace):
        advice = "; pass replace=True to allow repeats" if n else ""
        raise ValueError(f"cannot take {size} items from a population of {n}{advice}")
    if n > LARGEST_POPULATION or size > LARGEST_SIZE:
        raise ValueError(
            f"the limits are {LARGEST_SIZE} items from {LARGEST_POPULATION:g}; got {size} from {n}"
        )
    p = None if prob is None else _normalised(prob, n, 1 if replace else size)
    if size == 0:
        return np.empty(0, np.int64)
    if p is None:
        if replace and size <= FEW:
            return np.array([source.index(n) for _ in range(size)])
        if replace:
            return source.indices(n, size)
        return (_discarding if n > HASH_ABOVE and size <= n / 2 else _from_pool)(source, n, size)
    if replace and np.count_nonzero(n * p > 0.1) > ALIAS_ABOVE:
        return _by_alias(source, p, size)
    return _by_inversion(source, p, size, replace)


def _normalised(prob: ArrayLike, n: int, needed: int) -> Array:
    weights = vector(prob, "prob")
    if weights.shape != (n,):
        raise ValueError(f"prob must hold one weight for each of {n} items; got {weights.size}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("prob must hold finite weights that are not negative")
    if (positive := np.count_nonzero(weights)) < max(needed, 1):
        raise ValueError(f"prob has {positive} positive weights; {max(needed, 1)} are needed")
    return weights / weights.cumsum()[-1]  # cumsum adds left to right, as R does; sum does not


def _from_pool(source: Source, n: int, size: int) -> Array:
    """Each step takes the item in a slot, and moves the pool's last item into the hole."""
    if size >= MANY:
        # With the pool reversed, the steps are the row exchanges of an LU factorisation.
        pool = np.arange(n - 1.0, -1, -1)[:, None]
        exchanges = n - 1 - source.shrinking_indices(n, size)
        return dlaswp(pool, exchanges, overwrite_a=True)[:size, 0].astype(np.int64)
    lengths = range(n, n - size, -1)
    few = size <= FEW and n <= 2**15
    slots = map(source.index, lengths) if few else source.shrinking_indices(n, size).tolist()
    moved: dict[int, int] = {}
    taken = []
    for length, slot in zip(lengths, slots, strict=False):
        taken.append(moved.get(slot, slot))
        moved[slot] = moved.get(length - 1, length - 1)
    return np.array(taken)


def _discarding(source: Source, n: int, size: int) -> Array:
    seen: dict[int, None] = {}
    while len(seen) < size:
        seen.update(dict.fromkeys(source.indices(n, size - len(seen)).tolist()))
    return np.fromiter(seen, np.int64, size)


def _by_inversion(source: Source, p: Array, size: int, replace: bool) -> Array:
    items = _decreasing_order(p)
    p, draws = p[items], source.uniforms(size)
    if replace:
        return items[p.cumsum()[:-1].searchsorted(draws)]
    taken, mass = np.empty(size, np.int64), 1.0
    for k, u in enumerate(draws):
        last = len(p) - k - 1
        at = p[:last].cumsum().searchsorted(mass * u)
        taken[k], mass = items[at], mass - p[at]
        items[at:last], p[at:last] = items[at + 1 : last + 1], p[at + 1 : last + 1]
    return taken


def _decreasing_order(p: Array) -> Array:
    """Ties must fall as they do in R's unstable heapsort."""
    order = np.argsort(-p)
    if np.diff(p[order]).all():
        return order
    key, heap = p.tolist(), list(range(len(p)))

    def sink(node: int, end: int) -> None:
        item = heap[node]
        while (child := 2 * node + 1) < end:
            if child + 1 < end and key[heap[child + 1]] < key[heap[child]]:
                child += 1
            if not key[heap[child]] < key[item]:
                break
            heap[node], node = heap[child], child
        heap[node] = item

    for node in reversed(range(len(heap) // 2)):
        sink(node, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sink(0, end)
    return np.array(heap)


def _by_alias(source: Source, p: Array, size: int) -> Array:
    """Walker's method (1977)."""
    n = len(p)
    q, alias = (n * p).tolist(), np.arange(n)
    short = deque(i for i in range(n) if q[i] < 1)
    donors = [i for i in range(n) if q[i] >= 1]
    while short and donors:
        i, donor = short.popleft(), donors[-1]
        alias[i] = donor
        q[donor] += q[i] - 1
        if q[donor] < 1:
            short.append(donors.pop())
    if source.rounding:
        t = n * source.uniforms(size)
        k = t.astype(np.int64)
    else:
        k, u = _index_uniform_pairs(source, n, size)
        t = k + u
    return np.where(t < np.array(q)[k] + k, k, alias[k])


def _index_uniform_pairs(source: Source, n: int, size: int) -> tuple[Array, Array]:
    """A position by rejection, then one uniform, `size` times over."""
    bits = (n - 1).bit_length()
    width, mask = bits // 16 + 1, (1 << bits) - 1
    indices: list[int] = []
    uniforms: list[float] = []
    value = digits = 0
    while (left := size - len(uniforms)) > 0:
        for u in source.uniforms(1 + (left - 1) * (width + 1)).tolist():
            if len(indices) > len(uniforms):
                uniforms.append(u)
                continue
            value, digits = value << 16 | int(u * 65536), digits + 1
            if digits == width:
                if value & mask < n:
                    indices.append(value & mask)
                value = digits = 0
    return np.array(indices), np.array(uniforms)
