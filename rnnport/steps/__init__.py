"""What is done to new rows before a model: centre, impute, rotate, encode.

caret's ``preProcess`` and a tidymodels recipe are both a list of these steps, already fitted.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array

# A table, as its columns by name. A DataFrame would cost more for each column that a step sets
# than the step's arithmetic on a few rows. Doubles are a NumPy array with NaN where missing.
type Column = Array | ExtensionArray
type Columns = dict[str, Column]

MOST_LISTED = 6


class Step(ABC):
    """A fitted function from a table to a table with the same rows. It pickles."""

    @abstractmethod
    def apply(self, columns: Columns) -> Columns:
        """A new dict. Neither `columns` nor any array in it is changed.

        A value that cannot be computed is NaN; the caller silences NumPy's warnings about it.
        """

    @abstractmethod
    def __str__(self) -> str:
        """One line that says what it does, such as ``centre a, b``."""

    def sources(self, name: str) -> Sequence[str]:
        """The columns from which its column `name` comes. A step that makes new ones says so."""
        return [name]


def to_columns(frame: pd.DataFrame) -> Columns:
    """A frame's columns. Those that have a NumPy type of numbers or logicals are arrays."""
    # Without attrs, which pandas copies for each column.
    frame = pd.DataFrame(frame, copy=False)
    return {str(name): column_of(series) for name, series in frame.items()}


def column_of(series: pd.Series) -> Column:
    is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufO"
    return series.to_numpy() if is_plain else series.array


def to_frame(columns: Columns, index: pd.Index | None = None) -> pd.DataFrame:
    return pd.DataFrame(columns, index)


def numbers(columns: Columns, name: str) -> Array:
    """A column of numbers or logicals as doubles, with NaN where missing."""
    column = columns[name]
    if column.dtype.kind not in "biuf":
        raise ValueError(f"column {name!r} must hold numbers; got {column.dtype.name}")
    if isinstance(column, np.ndarray):
        return column.astype(float, copy=False)
    return column.to_numpy(float, na_value=np.nan)


def listed(names: Iterable[object]) -> str:
    """The first few names, for the line that describes a step."""
    texts = [str(name) for name in names]
    if len(texts) <= MOST_LISTED:
        return ", ".join(texts) or "no column"
    return f"{', '.join(texts[: MOST_LISTED - 1])} and {len(texts) - MOST_LISTED + 1} more"


def apply_steps(steps: Iterable[Step], columns: Columns) -> Columns:
    with np.errstate(all="ignore"):
        for step in steps:
            columns = step.apply(columns)
    return columns
