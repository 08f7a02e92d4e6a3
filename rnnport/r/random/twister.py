"""R's uniform draws: one 32-bit word of the Mersenne Twister each."""

import numpy as np

from rnnport.arrays import Array

SMALLEST_UNIFORM = 0.5 * 2.328306437080797e-10
BATCH = 2**14  # large jobs go in pieces that stay in the cache


class Twister:
    """Callers draw in bulk, but never more than R would surely use, so no draw is undone."""

    def __init__(self) -> None:
        self.bits = np.random.MT19937(0)

    def seed(self, z: int) -> None:
        words = []
        for _ in range(675):
            z = (69069 * z + 1) % 2**32
            words.append(z)
        self.restore(624, np.array(words[-624:]))

    def restore(self, position: int, words: Array) -> None:
        state = {"key": words.astype(np.uint32).tolist(), "pos": position}  # a list is quicker
        self.bits.state = {"bit_generator": "MT19937", "state": state}  # type: ignore[typeddict-item]

    def uniform(self) -> float:
        return self.bits.random_raw() * 2.0**-32 or SMALLEST_UNIFORM

    def words(self, n: int) -> Array:
        return self.bits.random_raw(n).view(np.int64)

    def uniforms(self, n: int) -> Array:
        u = np.empty(n)
        for start in range(0, n, BATCH):
            piece = u[start : start + BATCH]
            np.multiply(self.words(len(piece)), 2.0**-32, out=piece)
            if not piece.all():
                piece[piece == 0] = SMALLEST_UNIFORM
        return u
