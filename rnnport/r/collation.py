"""The order in which R sorts text in an English locale: Unicode's collation, with CLDR's weights.

Texts are compared by their letters, then by their accents, then by their case. collation.npz gives
each character its weights at those three levels; scripts/collation_table.py writes it, and
collation-licence.txt has its licence.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from unicodedata import combining

import numpy as np


class _Weights:
    """Its rows are the characters, then the contractions, then one for all unlisted characters.

    A contraction is several characters that sort as one, such as и with a breve.
    """

    def __init__(self) -> None:
        with np.load(Path(__file__).with_suffix(".npz")) as file:
            self.points = file["point_steps"].cumsum()
            self.starts = np.r_[0, file["lengths"].cumsum(dtype=int)]
            self.weights = file["weight_steps"].cumsum(axis=1, dtype=np.int32)
            joined = file["contractions"].tolist()
        self.contractions = {text: row for row, text in enumerate(joined, len(self.points))}
        self.may_contract = re.compile(f"[{''.join({text[-1] for text in joined})}]").search
        self.longest = max(map(len, joined))
        self.levels = [_LevelWeights(self, level) for level in range(3)]

    def row(self, row: int, level: int) -> str:
        """Weights as characters, which Python compares quickly. 0 means none at this level."""
        weights = self.weights[level, self.starts[row] : self.starts[row + 1]]
        return "".join(map(chr, filter(None, weights.tolist())))

    def units(self, text: str) -> Iterator[str]:
        """Characters and contractions. A contraction's accent may stand behind other accents."""
        left = list(reversed(text))
        while left:
            starts = ("".join(left[: -size - 1 : -1]) for size in range(self.longest, 1, -1))
            unit = next((start for start in starts if start in self.contractions), left[-1])
            del left[-len(unit) :]
            passed = 0
            for at in reversed(range(max(0, len(left) - 30), len(left))):  # Unicode's longest run
                height = combining(left[at])
                if not height:
                    break
                if height > passed and unit + left[at] in self.contractions:
                    unit += left.pop(at)
                else:
                    passed = height
            yield unit


class _LevelWeights(dict[int, str]):
    """The weights of each character at one level, looked up when it is first met."""

    def __init__(self, table: _Weights, level: int) -> None:
        self.table = table
        self.level = level

    def __missing__(self, point: int) -> str:
        table = self.table
        row = int(table.points.searchsorted(point))
        if row < len(table.points) and table.points[row] == point:
            return self.setdefault(point, table.row(row, self.level))
        unlisted = table.row(len(table.starts) - 2, self.level)
        return self.setdefault(point, unlisted if self.level else unlisted + chr(point))

    def of(self, unit: str) -> str:
        if len(unit) == 1:
            return self[ord(unit)]
        return self.table.row(self.table.contractions[unit], self.level)


_table = cache(_Weights)


def sort_key(text: str) -> str:
    """A string that Python orders as R orders `text`."""
    table = _table()
    if text.isascii() or not table.may_contract(text):
        return "\0".join(map(text.translate, table.levels))
    units = list(table.units(text))
    return "\0".join("".join(map(level.of, units)) for level in table.levels)


def collated(words: Iterable[str]) -> list[str]:
    """R's ``sort``, whatever this process's locale is.

    >>> collated(["B", "b", "é", "_z", "10", "9", "f"])
    ['_z', '10', '9', 'b', 'B', 'é', 'f']
    """
    return sorted(words, key=sort_key)
