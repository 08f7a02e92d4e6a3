"""How much a file may declare. A few compressed bytes can stand for any amount."""

MAX_LENGTH = 200_000_000  # of one vector or string
MAX_VALUES = 1_000_000_000  # in one file
MAX_ITEMS = 10_000_000  # of all its lists, since each becomes several Python objects


class Refusal(ValueError):
    """A fault in a file that can be named. The message follows the file's name."""


class SizeTally:
    """What one file has declared so far."""

    def __init__(self) -> None:
        self.values = 0
        self.items = 0

    def add_values(self, length: int) -> int:
        self.values += length
        if length < 0:
            raise ValueError(f"it declares a length of {length}")
        if length > MAX_LENGTH:
            raise Refusal(f"declares a length of {length:,}; the limit is {MAX_LENGTH:,}")
        if self.values > MAX_VALUES:
            raise Refusal(f"declares more values than the limit of {MAX_VALUES:,}")
        return length

    def add_items(self, count: int) -> int:
        self.items += count
        if self.items > MAX_ITEMS:
            raise Refusal(f"declares more list items than the limit of {MAX_ITEMS:,}")
        return count
