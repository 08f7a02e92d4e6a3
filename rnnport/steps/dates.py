"""The step that takes a date apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.r.formula.variables import MISSING
from rnnport.steps.columns import listed
from rnnport.steps.labels import LevelSet
from rnnport.steps.table import Column, Columns, LabelColumn


def _decimal_year(dates: pd.DatetimeIndex) -> pd.Index:
    """By elapsed time, so that a change to summer time counts."""
    years = dates.tz_localize(None).to_numpy().astype("datetime64[Y]")
    start = pd.DatetimeIndex(years).tz_localize(dates.tz)
    end = pd.DatetimeIndex(years + np.timedelta64(1, "Y")).tz_localize(dates.tz)
    return dates.year + (dates - start) / (end - start)


# Each counts from 1.
FEATURES: dict[str, Callable[[pd.DatetimeIndex], pd.Index]] = {
    "year": lambda dates: dates.year,
    "doy": lambda dates: dates.day_of_year,
    "mday": lambda dates: dates.day,
    "week": lambda dates: (dates.day_of_year - 1) // 7 + 1,
    "decimal": _decimal_year,
    "quarter": lambda dates: dates.quarter,
    "semester": lambda dates: (dates.quarter + 1) // 2,
    "dow": lambda dates: (dates.day_of_week + 1) % 7 + 1,  # R's week starts on Sunday
    "month": lambda dates: dates.month,
}


@dataclass(frozen=True, eq=False)
class DateFeatures:
    """Add ``x_year`` and so on for each column x. A feature that has `labels` is a factor."""

    columns: Sequence[str]
    features: Sequence[str]
    labels: Mapping[str, LevelSet]

    def __call__(self, columns: Columns) -> Columns:
        added = dict(columns)
        for name in self.columns:
            dates = pd.DatetimeIndex(columns[name])
            for feature in self.features:
                added[f"{name}_{feature}"] = self._feature(dates, feature)
        return added

    def _feature(self, dates: pd.DatetimeIndex, feature: str) -> Column:
        numbers = FEATURES[feature](dates).to_numpy(float)
        if feature not in self.labels:
            return numbers
        codes = np.nan_to_num(numbers - 1, nan=MISSING).astype(int)
        return LabelColumn(codes, self.labels[feature].levels, self.labels[feature].ordered)

    def sources(self, name: str) -> Sequence[str]:
        column, _, feature = name.rpartition("_")
        return [column if column in self.columns and feature in self.features else name]

    def __str__(self) -> str:
        return f"add the {', '.join(self.features)} of {listed(self.columns)}"
