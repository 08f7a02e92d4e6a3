"""A workflow's first step: new rows are given the types of the training rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.r.factors import as_factor
from rnnport.r.formula.values import kind_of
from rnnport.r.formula.variables import UNSEEN
from rnnport.r.times import counted
from rnnport.steps.columns import listed
from rnnport.steps.inputs import check_kind, with_columns
from rnnport.steps.labels import LevelSet, label_codes


@dataclass(frozen=True, eq=False)
class ConvertTypes:
    """Numbers and logicals may stand for each other, as may dates and date-times."""

    kinds: Mapping[str, str]
    # The columns in which an unseen label becomes missing. In the others it stays.
    factors: Mapping[str, LevelSet] = field(default_factory=dict)
    zones: Mapping[str, tzinfo | str] = field(default_factory=dict)  # of each date-time
    units: Mapping[str, str] = field(default_factory=dict)  # in which each duration is counted

    @property
    def columns(self) -> Sequence[str]:
        return list(self.kinds)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        converted = {}
        for name, dtype in frame.dtypes.items():
            kind = self.kinds[name]
            if not (kind == "number" and dtype.kind in "iuf"):
                converted[name] = self._converted(frame[name], kind)
        return with_columns(frame, converted)

    def _converted(self, column: pd.Series, kind: str) -> Array | ExtensionArray:
        name = str(column.name)
        found = kind_of(column)
        if {kind, found} == {"number", "logical"}:
            column = column.astype("Float64")
        else:
            check_kind(column, found, kind)
        if name in self.factors:
            return self._factor(column, self.factors[name])
        match kind:
            case "number":
                return column.astype("Float64").to_numpy(float, na_value=np.nan)
            case "logical":
                return _logicals(column)
            case "date":
                return _dates(column)
            case "time":
                return _times(column, self.zones[name])
            case "duration":
                return counted(pd.to_timedelta(column).to_numpy(), self.units[name])
            case "text":
                labels = column if found == "text" else pd.Series(as_factor(column))
                return labels.astype("str").array
        return as_factor(column)

    def _factor(self, column: pd.Series, known: LevelSet) -> pd.Categorical:
        codes = label_codes(column, known.levels)
        if (codes == UNSEEN).any():
            labels = listed([repr(str(label)) for label in column[codes == UNSEEN].unique()])
            warnings.warn(
                f"column {column.name!r} has levels that training did not have: {labels}; "
                "as in R, they count as missing",
                stacklevel=2,
            )
        return known.factor(codes)

    def __str__(self) -> str:
        return "convert the columns to their types in training"


def _logicals(column: pd.Series) -> pd.arrays.BooleanArray:
    if column.dtype.kind == "f" and not column.dropna().isin([0, 1]).all():
        raise ValueError(f"column {column.name!r} held a logical in training; got a number")
    return pd.array(column, dtype="boolean")


def _dates(column: pd.Series) -> pd.arrays.DatetimeArray:
    dates = pd.DatetimeIndex(column).tz_localize(None)
    if not dates.dropna().is_normalized:
        raise ValueError(f"column {column.name!r} held dates in training; got times of day")
    return dates.array


def _times(column: pd.Series, zone: tzinfo | str) -> pd.arrays.DatetimeArray:
    """Times without a zone are on the clock of training's zone."""
    times = pd.DatetimeIndex(column)
    return (times.tz_convert(zone) if times.tz else times.tz_localize(zone)).array
