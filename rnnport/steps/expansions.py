"""Steps that turn one column into several: dummy variables, splines and polynomials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula import polynomials
from rnnport.steps.columns import listed, with_numbers
from rnnport.steps.labels import label_codes


class Expansion(NamedTuple):
    column: str
    names: Sequence[str]
    compute: Callable[[pd.Series], Array]  # gives (rows, names)


@dataclass(frozen=True, eq=False)
class Expand:
    """Add each expansion's columns. The columns that they come from stay."""

    expansions: Sequence[Expansion]
    action: str

    @property
    def columns(self) -> list[str]:
        return [expansion.column for expansion in self.expansions]

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = [name for expansion in self.expansions for name in expansion.names]
        with np.errstate(all="ignore"):
            blocks = [each.compute(frame[each.column]).T for each in self.expansions]
        return with_numbers(frame, names, np.concatenate(blocks).T)

    def sources(self, name: str) -> Sequence[str]:
        return [each.column for each in self.expansions if name in each.names] or [name]

    def __str__(self) -> str:
        return f"{self.action} {listed(self.columns)}"


def dummies(column: pd.Series, levels: Sequence[str], contrasts: Array) -> Array:
    """Each label's column of `contrasts`, as a row. An unseen or missing label gives NaN."""
    codes = label_codes(column, levels)
    values = contrasts.take(codes, axis=1, mode="clip")
    values[:, codes < 0] = np.nan
    return values.T


def on_numbers(column: pd.Series, basis: Callable[[Array], Array]) -> Array:
    return basis(column.to_numpy(float, na_value=np.nan))


def orthogonal_polynomials(x: Array, coefs: polynomials.Coefs) -> Array:
    return polynomials.evaluated(x, coefs).T


def plain_powers(x: Array, degree: int) -> Array:
    return polynomials.powers(x, degree)[1:].T
