"""Steps that turn one column into several: dummy variables, splines and polynomials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula import polynomials
from rnnport.steps.columns import listed
from rnnport.steps.labels import LevelSet
from rnnport.steps.table import Column, Columns, from_matrix, numbers_of


class Expansion(NamedTuple):
    column: str
    names: Sequence[str]
    compute: Callable[[Column], Array]  # gives (rows, names)


@dataclass(frozen=True, eq=False)
class Expand:
    """Add each expansion's columns. The columns that they come from stay."""

    expansions: Sequence[Expansion]
    action: str

    @property
    def columns(self) -> list[str]:
        return [expansion.column for expansion in self.expansions]

    def __call__(self, columns: Columns) -> Columns:
        expanded = dict(columns)
        for column, names, compute in self.expansions:
            expanded |= from_matrix(names, compute(columns[column]))
        return expanded

    def sources(self, name: str) -> Sequence[str]:
        return [each.column for each in self.expansions if name in each.names] or [name]

    def __str__(self) -> str:
        return f"{self.action} {listed(self.columns)}"


def dummies(column: Column, levels: LevelSet, contrasts: Array) -> Array:
    """Each label's column of `contrasts`, as a row. An unseen or missing label gives NaN."""
    codes = levels.codes(column)
    values = contrasts.take(codes, axis=1, mode="clip")
    values[:, codes < 0] = np.nan
    return values.T


def on_numbers(column: Column, basis: Callable[[Array], Array]) -> Array:
    return basis(numbers_of(column))


def orthogonal_polynomials(x: Array, coefs: polynomials.Coefs) -> Array:
    return polynomials.evaluated(x, coefs).T


def plain_powers(x: Array, degree: int) -> Array:
    return polynomials.powers(x, degree)[1:].T
