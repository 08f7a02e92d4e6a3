"""A table as a dict of arrays, which is how rows pass from step to step.

pandas takes about a tenth of a millisecond for any call. With a DataFrame between the steps, a
workflow's prediction for one row takes about ten times as long.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.r.factors import distinct, from_codes, level_text
from rnnport.steps.inputs import column_labels, without_attrs


@dataclass(frozen=True, eq=False)
class LabelColumn:
    """A factor or a column of text."""

    codes: Array  # positions among the levels, or -1 where missing
    levels: Sequence[str]
    ordered: bool = False
    is_text: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def to_pandas(self) -> ExtensionArray:
        factor = from_codes(self.codes, self.levels, self.ordered)
        return pd.array(factor, dtype="str") if self.is_text else factor


# An array holds numbers, or logicals without gaps. A Series holds whatever else a frame may.
type Column = Array | LabelColumn | pd.Series
type Columns = dict[str, Column]


def to_columns(frame: pd.DataFrame, names: Collection[str]) -> Columns:
    """The columns `names`. Each must be there once."""
    frame = without_attrs(frame, names)
    labels = column_labels(frame, names)
    return {name: column_of(frame[label]) for name, label in zip(names, labels, strict=True)}


def column_of(series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return series.to_numpy()
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.inferred_type == "string":
        return LabelColumn(series.array.codes, dtype.categories.tolist(), dtype.ordered)
    return series


def to_frame(columns: Columns, index: pd.Index | None = None) -> pd.DataFrame:
    frame = pd.DataFrame({name: _values(column) for name, column in columns.items()}, index)
    for column in columns.values():
        if isinstance(column, pd.Series) and column.attrs:
            frame.attrs = column.attrs
    return frame


def series_of(column: Column, name: str) -> pd.Series:
    return pd.Series(_values(column), name=name, copy=False)


def _values(column: Column) -> Array | ExtensionArray:
    if isinstance(column, LabelColumn):
        return column.to_pandas()
    return column.array if isinstance(column, pd.Series) else column


def some(columns: Columns, names: Collection[str]) -> Columns:
    return {name: columns[name] for name in names}


def without(columns: Columns, names: Collection[str]) -> Columns:
    unwanted = set(names)
    return {name: column for name, column in columns.items() if name not in unwanted}


def from_matrix(names: Sequence[str], matrix: Array) -> Columns:
    """As in R, a name that two columns have stands for the first."""
    columns: Columns = {}
    for name, column in zip(names, matrix.T, strict=True):
        columns.setdefault(name, column)
    return columns


def to_matrix(columns: Columns, names: Collection[str]) -> Array:
    """(rows, names) of doubles, with NaN where missing."""
    return np.array([numbers_of(columns[name]) for name in names]).T


def numbers_of(column: Column) -> Array:
    """Doubles, with NaN where missing."""
    if isinstance(column, np.ndarray):
        return column.astype(float, copy=False)
    values = column.to_pandas() if isinstance(column, LabelColumn) else column.array
    return values.to_numpy(float, na_value=np.nan)


def labels_of(column: Column) -> LabelColumn:
    """Anything but a factor becomes text, as R's ``as.character`` writes it."""
    if isinstance(column, LabelColumn):
        return column
    codes, found = distinct(column)
    return LabelColumn(codes, [level_text(value) for value in found], is_text=True)


def missing_rows(column: Column) -> Array:
    """For each row, whether it has no value."""
    return column.codes < 0 if isinstance(column, LabelColumn) else np.asarray(pd.isna(column))
