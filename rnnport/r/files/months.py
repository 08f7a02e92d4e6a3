"""zoo's yearmon and yearqtr, which count years from the year 0, as pandas' periods."""

import numpy as np
import pandas as pd

from rnnport.arrays import Array

FREQUENCIES = {"yearmon": "M", "yearqtr": "Q"}
_PER_YEAR = {"yearmon": 12, "yearqtr": 4}


def class_of(dtype: object) -> str | None:
    return next((name for name, step in FREQUENCIES.items() if dtype == pd.PeriodDtype(step)), None)


def read(years: Array, name: str) -> pd.arrays.PeriodArray:
    steps = np.rint((years - 1970) * _PER_YEAR[name])
    ordinals = np.where(np.abs(steps) < 1e9, steps, pd.NaT.value).astype(np.int64)
    return pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(FREQUENCIES[name]))


def years(periods: pd.arrays.PeriodArray, name: str) -> Array:
    steps = periods.astype(np.int64) + 1970 * _PER_YEAR[name]
    return np.where(periods.isna(), np.nan, steps / _PER_YEAR[name])
