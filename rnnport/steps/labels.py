"""Steps on columns of labels: factors and text. Labels always match by their text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.r.factors import as_factor, from_codes
from rnnport.r.formula.syntax import Name
from rnnport.r.formula.values import Value
from rnnport.r.formula.variables import MISSING, UNSEEN, Variable
from rnnport.steps.columns import listed
from rnnport.steps.inputs import with_columns


def label_codes(column: pd.Series, levels: Sequence[str]) -> Array:
    """Each label's position among `levels`, or else MISSING or UNSEEN, as a formula reads it."""
    variable = Variable("", Name(""), "factor", list(levels))
    return variable.read(Value("factor", column=column))


def with_labels(column: pd.Series, rows: Array, labels: Sequence[str | None]) -> ExtensionArray:
    """A copy of the text or factor, with `labels` in `rows`. A factor gains any new ones."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        changed = column.astype("str").array.copy()
    else:
        changed = as_factor(column)
        new = set(labels) - {None, *changed.categories}
        changed = changed.add_categories(sorted(new))
    changed[rows] = labels
    return changed


@dataclass(frozen=True, eq=False)
class LevelSet:
    """A factor's levels, and those that stand for an unseen label and for a missing one."""

    levels: Sequence[str]
    ordered: bool = False
    for_unseen: str | None = None
    for_missing: str | None = None

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return from_codes(np.empty(0, int), self.levels, self.ordered).dtype

    def factor(self, codes: Array) -> pd.Categorical:
        """The factor for what `label_codes` gave."""
        places = np.arange(len(self.levels) + 2)
        places[UNSEEN] = self._place(self.for_unseen)
        places[MISSING] = self._place(self.for_missing)
        return pd.Categorical.from_codes(places[codes], dtype=self._dtype, validate=False)

    def _place(self, level: str | None) -> int:
        return MISSING if level is None else self.levels.index(level)


@dataclass(frozen=True, eq=False)
class Relabel:
    """Make each column a factor with fixed levels."""

    level_sets: Mapping[str, LevelSet]
    action: str

    @property
    def columns(self) -> list[str]:
        return list(self.level_sets)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        factors = {
            name: known.factor(label_codes(frame[name], known.levels))
            for name, known in self.level_sets.items()
        }
        return with_columns(frame, factors)

    def __str__(self) -> str:
        return f"{self.action} {listed(self.columns)}"


@dataclass(frozen=True, eq=False)
class FillLabels:
    """Fill each column's missing labels with one, such as the commonest in training."""

    labels: Mapping[str, str]

    @property
    def columns(self) -> list[str]:
        return list(self.labels)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        filled = {}
        for name, label in self.labels.items():
            rows = np.flatnonzero(frame[name].isna())
            if len(rows):
                filled[name] = with_labels(frame[name], rows, [label] * len(rows))
        return with_columns(frame, filled)

    def __str__(self) -> str:
        return f"fill missing labels of {listed(self.columns)}"


@dataclass(frozen=True, eq=False)
class LabelTable:
    """A number for each label."""

    labels: Sequence[str]
    numbers: Array
    for_unseen: float
    for_missing: float

    def look_up(self, column: pd.Series) -> Array:
        numbers = np.append(self.numbers, [np.nan, np.nan])
        numbers[UNSEEN] = self.for_unseen
        numbers[MISSING] = self.for_missing
        return numbers[label_codes(column, self.labels)]


@dataclass(frozen=True, eq=False)
class LookUp:
    """Replace each column's labels by numbers."""

    tables: Mapping[str, LabelTable]

    @property
    def columns(self) -> list[str]:
        return list(self.tables)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        numbers = {name: table.look_up(frame[name]) for name, table in self.tables.items()}
        return with_columns(frame, numbers)

    def __str__(self) -> str:
        return f"look up a number for each label of {listed(self.columns)}"
