"""The five ways in which R's `sample` turns uniform draws into positions, here from 0."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array

HASH_ABOVE = 10**7
ALIAS_ABOVE = 200
LARGEST_POPULATION = 4.5e15
LARGEST_SIZE = 2**31 - 1
BATCH = 2**13


class Source(NamedTuple):
    """Draws are made in bulk, but never more than R would surely use, so the streams stay level."""

    uniform: Callable[[int], Array]
    rounding: bool

    def attempts(self, count: int, bits: int) -> Array:
        """Rejection's candidates: 16 bits from each uniform, cut to `bits`."""
        width = bits // 16 + 1
        digits = (self.uniform(count * width) * 65536).astype(np.int64).reshape(count, width)
        value = digits[:, 0]
        for column in range(1, width):
            value = value << 16 | digits[:, column]
        return value & (1 << bits) - 1

    def indices(self, n: int, count: int) -> Array:
        """Independent positions below n."""
        if self.rounding:
            if n < 2**31:
                return (n * self.uniform(count)).astype(np.int64)
            u = self.uniform(2 * count)
            return (n * ((np.floor(u[::2] * 2**25) + u[1::2]) / 2**25)).astype(np.int64)
        found = []
        while count:
            tried = self.attempts(count, (n - 1).bit_length())
            found.append(tried[tried < n])
            count -= len(found[-1])
        return np.concatenate(found)

    def shrinking_indices(self, n: int, count: int) -> Array:
        """A position below n, then one below n - 1, and so on."""
        if self.rounding:
            return (np.arange(n, n - count, -1) * self.uniform(count)).astype(np.int64)
        found, last = [], n - count
        while n > last:
            bits = (n - 1).bit_length()
            # Stop before n falls to the next power of two, where the number of bits changes.
            tried = self.attempts(min(n - max(last, (1 << bits) // 2), BATCH), bits)
            # An attempt's bound depends on those before it. Each round settles at least one more.
            taken, before = tried < n, None
            while before is None or (taken != before).any():
                before, taken = taken, tried < n - taken.cumsum() + taken
            found.append(tried[taken])
            n -= len(found[-1])
        return np.concatenate(found)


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
        if replace:
            return source.indices(n, size)
        return (_discarding if n > HASH_ABOVE and size <= n / 2 else _from_pool)(source, n, size)
    if replace and np.count_nonzero(n * p > 0.1) > ALIAS_ABOVE:
        return _by_alias(source, p, size)
    return _by_inversion(source, p, size, replace)


def _normalised(prob: ArrayLike, n: int, needed: int) -> Array:
    weights = np.asarray(prob, float)
    if weights.shape != (n,):
        raise ValueError(f"prob must hold one weight for each of {n} items; got {weights.size}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("prob must hold finite weights that are not negative")
    if (positive := np.count_nonzero(weights)) < max(needed, 1):
        raise ValueError(f"prob has {positive} positive weights; {max(needed, 1)} are needed")
    return weights / weights.cumsum()[-1]  # cumsum adds left to right, as R does; sum does not


def _from_pool(source: Source, n: int, size: int) -> Array:
    """Step i takes the item in a slot, and moves the item in slot n - 1 - i into the hole.

    So a slot holds itself at first, and later what the last step to empty it moved there.
    """
    slots, steps = source.shrinking_indices(n, size), np.arange(size)
    # Sorted by slot and then by step, the steps that used one slot stand together.
    keys = np.sort(slots.astype(np.uint64) << 32 | steps.view(np.uint64))
    slot, step = (keys >> 32).view(np.int64), (keys & 2**32 - 1).view(np.int64)
    again = np.flatnonzero(slot[1:] == slot[:-1])
    # origin[i] is the step that last filled the slot from which step i moves an item.
    mover = n - 1 - slot
    fills = np.flatnonzero((step < mover) & (mover < size))
    fills = fills[np.diff(mover[fills], append=-1) != 0]
    origin = steps
    origin[mover[fills]] = step[fills]
    waiting = mover[fills]
    while len(waiting):
        further = origin[origin[waiting]]
        moved = further != origin[waiting]
        origin[waiting], waiting = further, waiting[moved]
    slots[step[again + 1]] = n - 1 - origin[step[again]]
    return slots


def _discarding(source: Source, n: int, size: int) -> Array:
    seen: dict[int, None] = {}
    while len(seen) < size:
        seen.update(dict.fromkeys(source.indices(n, size - len(seen)).tolist()))
    return np.fromiter(seen, np.int64, size)


def _by_inversion(source: Source, p: Array, size: int, replace: bool) -> Array:
    items = _decreasing_order(p)
    p, draws = p[items], source.uniform(size)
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
        t = n * source.uniform(size)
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
        for u in source.uniform(1 + (left - 1) * (width + 1)).tolist():
            if len(indices) > len(uniforms):
                uniforms.append(u)
                continue
            value, digits = value << 16 | int(u * 65536), digits + 1
            if digits == width:
                if value & mask < n:
                    indices.append(value & mask)
                value = digits = 0
    return np.array(indices), np.array(uniforms)
