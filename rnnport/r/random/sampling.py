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


class Sampler(Twister):
    """Random positions. `rounding` is the method of R before 3.6."""

    rounding = False

    def index(self, n: int) -> int:
        """One position below n. This is the definition; the methods below do it in bulk."""
        if self.rounding:
            return int(self.indices(n, 1)[0])
        bits = (n - 1).bit_length()
        while True:
            tried = 0
            for _ in range(bits // 16 + 1):
                tried = tried << 16 | self.bits.random_raw() >> 16
            tried &= (1 << bits) - 1
            if tried < n:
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
        found = []
        last = n - count
        while n > last:
            bits = (n - 1).bit_length()
            # Stop before n falls to the next power of two, where the number of bits changes.
            batch = min(n - max(last, (1 << bits) // 2), BATCH)
            if batch <= 8 * FEW:
                found.append(np.array([self.index(n - i) for i in range(batch)]))
            else:
                found.append(_accepted(self.attempts(batch, bits), n))
            n -= len(found[-1])
        return np.concatenate(found)


def _accepted(tried: Array, n: int) -> Array:
    """The attempts that are below a bound which starts at n and falls by one with each of them."""
    taken = tried < n - len(tried)
    unsure = np.flatnonzero((tried < n) & ~taken)
    margin = n - taken.cumsum()[unsure] - tried[unsure]
    # Those near the bound depend on one another. Each round settles at least one more.
    fits = margin > 0
    while True:
        revised = margin > fits.cumsum() - fits
        if np.array_equal(revised, fits):
            break
        fits = revised
    taken[unsure] = fits
    return tried.compress(taken)


def positions(source: Sampler, n: int, size: int, replace: bool, prob: ArrayLike | None) -> Array:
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
        if n > HASH_ABOVE and size <= n / 2:
            return _discarding(source, n, size)
        return _from_pool(source, n, size)
    if replace and np.count_nonzero(n * p > 0.1) > ALIAS_ABOVE:
        return _by_alias(source, p, size)
    return _by_inversion(source, p, size, replace)


def _normalised(prob: ArrayLike, n: int, needed: int) -> Array:
    weights = vector(prob, "prob")
    if weights.shape != (n,):
        raise ValueError(f"prob must hold one weight for each of {n} items; got {weights.size}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("prob must hold finite weights that are not negative")
    positive = np.count_nonzero(weights)
    if positive < max(needed, 1):
        raise ValueError(f"prob has {positive} positive weights; {max(needed, 1)} are needed")
    return weights / weights.cumsum()[-1]  # cumsum adds left to right, as R does; sum does not


def _from_pool(source: Sampler, n: int, size: int) -> Array:
    """Each step takes the item in a slot, and moves the pool's last item into the hole."""
    if size >= MANY:
        # With the pool reversed, the steps are the row exchanges of an LU factorisation.
        pool = np.arange(n - 1.0, -1, -1)[:, None]
        exchanges = n - 1 - source.shrinking_indices(n, size)
        return dlaswp(pool, exchanges, overwrite_a=True)[:size, 0].astype(np.int64)
    lengths = range(n, n - size, -1)
    slots = (
        map(source.index, lengths) if size <= FEW else source.shrinking_indices(n, size).tolist()
    )
    moved: dict[int, int] = {}
    taken = []
    for length, slot in zip(lengths, slots, strict=False):
        taken.append(moved.get(slot, slot))
        moved[slot] = moved.get(length - 1, length - 1)
    return np.array(taken)


def _discarding(source: Sampler, n: int, size: int) -> Array:
    seen: dict[int, None] = {}
    while len(seen) < size:
        seen.update(dict.fromkeys(source.indices(n, size - len(seen)).tolist()))
    return np.fromiter(seen, np.int64, size)


def _by_inversion(source: Sampler, p: Array, size: int, replace: bool) -> Array:
    items = _decreasing_order(p)
    p = p[items]
    draws = source.uniforms(size)
    if replace:
        return items[p.cumsum()[:-1].searchsorted(draws)]
    taken = np.empty(size, np.int64)
    mass = 1.0
    for k, u in enumerate(draws):
        last = len(p) - k - 1
        at = p[:last].cumsum().searchsorted(mass * u)
        taken[k] = items[at]
        mass -= p[at]
        items[at:last] = items[at + 1 : last + 1]
        p[at:last] = p[at + 1 : last + 1]
    return taken


def _decreasing_order(p: Array) -> Array:
    """Ties must fall as they do in R's unstable heapsort."""
    order = np.argsort(-p)
    if np.diff(p[order]).all():
        return order
    key = p.tolist()
    heap = list(range(len(p)))

    def sink(node: int, end: int) -> None:
        item = heap[node]
        while 2 * node + 1 < end:
            child = 2 * node + 1
            if child + 1 < end and key[heap[child + 1]] < key[heap[child]]:
                child += 1
            if not key[heap[child]] < key[item]:
                break
            heap[node] = heap[child]
            node = child
        heap[node] = item

    for node in reversed(range(len(heap) // 2)):
        sink(node, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sink(0, end)
    return np.array(heap)


def _by_alias(source: Sampler, p: Array, size: int) -> Array:
    """Walker's method (1977)."""
    n = len(p)
    q = (n * p).tolist()
    alias = np.arange(n)
    short = deque(i for i in range(n) if q[i] < 1)
    donors = [i for i in range(n) if q[i] >= 1]
    while short and donors:
        i = short.popleft()
        donor = donors[-1]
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


def _index_uniform_pairs(source: Sampler, n: int, size: int) -> tuple[Array, Array]:
    """A position by rejection, then one uniform, `size` times over."""
    indices = np.empty(size, np.int64)
    uniforms = np.empty(size)
    for k in range(size):
        indices[k] = source.index(n)
        uniforms[k] = source.uniform()
    return indices, uniforms
