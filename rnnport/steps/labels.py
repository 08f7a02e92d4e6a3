"""Steps on columns of labels: factors and text. Labels always match by their text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula.variables import MISSING, UNSEEN
from rnnport.r.text import number_text
from rnnport.steps.columns import listed
from rnnport.steps.table import Column, Columns, LabelColumn, labels_of, missing_rows

ROUND_NUMBER = re.compile(r"-?(\d{1,10}0000|\d(\.\d+)?e\+0\d)")


@dataclass(frozen=True, eq=False)
class LevelSet:
    """A factor's levels, and those that stand for an unseen label and for a missing one."""

    levels: Sequence[str]
    ordered: bool = False
    for_unseen: str | None = None
    for_missing: str | None = None

    @cached_property
    def _positions(self) -> dict[str, int]:
        positions = {level: position for position, level in enumerate(self.levels)}
        # R writes the integer 100000 so, and the double as 1e+05. New rows may hold either.
        for level in filter(ROUND_NUMBER.fullmatch, self.levels):
            for spelling in (f"{float(level):.0f}", number_text(float(level))):
                positions.setdefault(spelling, positions[level])
        return positions

    def codes(self, column: Column) -> Array:
        """Each label's position among the levels, or else MISSING or UNSEEN."""
        return self._recoded(labels_of(column), UNSEEN, MISSING)

    def factor(self, column: Column) -> LabelColumn:
        unseen = MISSING if self.for_unseen is None else self._positions[self.for_unseen]
        missing = MISSING if self.for_missing is None else self._positions[self.for_missing]
        codes = self._recoded(labels_of(column), unseen, missing)
        return LabelColumn(codes, self.levels, self.ordered)

    def _recoded(self, labels: LabelColumn, unseen: int, missing: int) -> Array:
        positions = [self._positions.get(label, unseen) for label in labels.levels]
        return np.array([*positions, missing]).take(labels.codes)  # the code -1 takes the last


def with_labels(column: Column, rows: Array, labels: Sequence[str]) -> LabelColumn:
    """A copy of the text or factor, with `labels` in `rows`. It gains any new ones as levels."""
    old = labels_of(column)
    levels = list(dict.fromkeys([*old.levels, *labels]))
    positions = {level: position for position, level in enumerate(levels)}
    codes = LevelSet(levels).codes(old)
    codes[rows] = [positions[label] for label in labels]
    return replace(old, codes=codes, levels=levels)


@dataclass(frozen=True, eq=False)
class Relabel:
    """Make each column a factor with fixed levels."""

    level_sets: Mapping[str, LevelSet]
    action: str

    @property
    def columns(self) -> list[str]:
        return list(self.level_sets)

    def __call__(self, columns: Columns) -> Columns:
        return columns | {name: to.factor(columns[name]) for name, to in self.level_sets.items()}

    def __str__(self) -> str:
        return f"{self.action} {listed(self.columns)}"


@dataclass(frozen=True, eq=False)
class FillLabels:
    """Fill each column's missing labels with one, such as the commonest in training."""

    labels: Mapping[str, str]

    @property
    def columns(self) -> list[str]:
        return list(self.labels)

    def __call__(self, columns: Columns) -> Columns:
        filled = dict(columns)
        for name, label in self.labels.items():
            rows = np.flatnonzero(missing_rows(columns[name]))
            if len(rows):
                filled[name] = with_labels(columns[name], rows, [label])
        return filled

    def __str__(self) -> str:
        return f"fill missing labels of {listed(self.columns)}"


@dataclass(frozen=True, eq=False)
class LabelTable:
    """A number for each label."""

    labels: LevelSet
    numbers: Array
    for_unseen: float
    for_missing: float

    def look_up(self, column: Column) -> Array:
        numbers = np.append(self.numbers, [np.nan, np.nan])
        numbers[UNSEEN] = self.for_unseen
        numbers[MISSING] = self.for_missing
        return numbers[self.labels.codes(column)]


@dataclass(frozen=True, eq=False)
class LookUp:
    """Replace each column's labels by numbers."""

    tables: Mapping[str, LabelTable]

    @property
    def columns(self) -> list[str]:
        return list(self.tables)

    def __call__(self, columns: Columns) -> Columns:
        return columns | {name: table.look_up(columns[name]) for name, table in self.tables.items()}

    def __str__(self) -> str:
        return f"look up a number for each label of {listed(self.columns)}"
