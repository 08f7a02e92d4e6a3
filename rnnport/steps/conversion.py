"""A workflow's first step: new rows are given the types of the training rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from rnnport.r.formula.syntax import Name
from rnnport.r.formula.values import WORDS, Value, kind_of
from rnnport.r.formula.variables import UNSEEN, Variable
from rnnport.r.times import counted
from rnnport.steps.columns import listed
from rnnport.steps.inputs import check_kind
from rnnport.steps.labels import LevelSet
from rnnport.steps.table import (
    Column,
    Columns,
    LabelColumn,
    labels_of,
    numbers_of,
    series_of,
)


@dataclass(frozen=True, eq=False)
class ConvertTypes:
    """Numbers and logicals may stand for each other, as may dates and date-times."""

    kinds: Mapping[str, str]
    factors: Mapping[str, LevelSet]  # in these an unseen label becomes missing; in others it stays
    zones: Mapping[str, tzinfo | str]  # of each date-time
    units: Mapping[str, str]  # in which each duration is counted

    @property
    def columns(self) -> Sequence[str]:
        return list(self.kinds)

    def __call__(self, columns: Columns) -> Columns:
        return {name: self._converted(name, columns[name]) for name in self.kinds}

    def _converted(self, name: str, column: Column) -> Column:
        kind = self.kinds[name]
        if kind in WORDS:
            return self._labels(name, column)
        if kind == "number" and not isinstance(column, LabelColumn) and column.dtype.kind in "biuf":
            return numbers_of(column)
        if isinstance(column, np.ndarray) and kind == "logical" and column.dtype == bool:
            return column
        series = series_of(column, name)
        found = kind_of(series)
        if not {kind, found} <= {"number", "logical"}:
            check_kind(series, found, kind)
        if series.isna().all():
            series = pd.Series(np.nan, series.index, name=name)
        match kind:
            case "number":
                return series.to_numpy(float, na_value=np.nan)
            case "logical":
                return _logicals(series)
            case "date":
                return _dates(series)
            case "time":
                return _times(series, self.zones[name])
        return counted(pd.to_timedelta(series).to_numpy(), self.units[name])

    def _labels(self, name: str, column: Column) -> LabelColumn:
        labels = labels_of(column)
        known = self.factors.get(name)
        if known is None:
            return replace(labels, is_text=self.kinds[name] == "text")
        is_unseen = known.codes(labels) == UNSEEN
        if is_unseen.any() and isinstance(column, np.ndarray):
            labels = _matched_as_numbers(labels, known.levels)
            is_unseen = known.codes(labels) == UNSEEN
        if is_unseen.any():
            unseen = [repr(labels.levels[code]) for code in np.unique(labels.codes[is_unseen])]
            warnings.warn(
                f"column {name!r} has levels that training did not have: {listed(unseen)}; "
                f"as in R, they count as {'no known level' if known.for_unseen else 'missing'}",
                stacklevel=2,
            )
        return known.factor(labels)

    def __str__(self) -> str:
        return "convert the columns to their types in training"


def _matched_as_numbers(labels: LabelColumn, levels: Sequence[str]) -> LabelColumn:
    """A CSV reader takes the label 01 for the number 1. Match it as a formula would."""
    variable = Variable("", Name(""), "factor", list(levels))
    codes = variable.read(Value("text", column=pd.Series(labels.levels)))
    pairs = zip(labels.levels, codes, strict=True)
    return replace(labels, levels=[own if code < 0 else levels[code] for own, code in pairs])


def _logicals(column: pd.Series) -> pd.Series:
    numbers = column.to_numpy(float, na_value=np.nan)
    if not np.isin(numbers[~np.isnan(numbers)], [0, 1]).all():
        raise ValueError(f"column {column.name!r} held a logical in training; got a number")
    return pd.Series(numbers).astype("boolean")


def _dates(column: pd.Series) -> pd.Series:
    dates = pd.DatetimeIndex(column).tz_localize(None)
    if not dates.dropna().is_normalized:
        raise ValueError(f"column {column.name!r} held dates in training; got times of day")
    return pd.Series(dates)


def _times(column: pd.Series, zone: tzinfo | str) -> pd.Series:
    """Times without a zone are on the clock of training's zone."""
    times = pd.DatetimeIndex(column)
    return pd.Series(times.tz_convert(zone) if times.tz else times.tz_localize(zone))
