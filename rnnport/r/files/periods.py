"""lubridate's periods, which hold years, months, days, hours, minutes and seconds apart."""

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import times

SLOTS = ("year", "month", "day", "hour", "minute")  # the vector itself holds the seconds
_KEYWORDS = ("years", "months", "days", "hours", "minutes", "seconds")
_SECONDS = np.array([86400, 3600, 60, 1])


def read(fields: list[Array]) -> Array | pd.arrays.TimedeltaArray:
    """Time differences or, since months and years have no fixed length, pandas' date offsets."""
    table = np.column_stack(fields)
    known = np.isfinite(table).all(axis=1)
    if not table[known, :2].any():
        seconds = np.full(len(table), np.nan)
        seconds[known] = table[known, 2:] @ _SECONDS
        return pd.array(times.durations(seconds, "secs"))
    rows, codes = np.unique(table[known], axis=0, return_inverse=True)
    offsets = np.full(len(table), None)
    offsets[known] = np.array([_offset(row) for row in rows.tolist()])[codes.ravel()]
    return offsets


def _offset(row: list[float]) -> pd.DateOffset:
    given = {
        key: int(x) if x.is_integer() else x for key, x in zip(_KEYWORDS, row, strict=True) if x
    }
    return pd.DateOffset(**given or {"days": 0})


def text(offset: pd.DateOffset) -> str:
    """As lubridate's `period` reads it.

    >>> text(pd.DateOffset(months=1, days=2))
    '1 months 2 days'
    """
    return " ".join(
        f"{offset.n * offset.kwds[key]} {key}" for key in _KEYWORDS if key in offset.kwds
    )


def fields(values: pd.Series) -> Array | None:
    """The way back, a row for each field, or None if the values are periods no longer."""
    if values.dtype.kind == "m":
        seconds = times.counted(values.to_numpy(), "secs")
        left = np.abs(seconds)
        parts = [0 * seconds, 0 * seconds]  # years and months
        for size in _SECONDS[:-1]:
            whole, left = np.divmod(left, size)
            parts.append(whole)
        return np.array([*parts, left]) * np.where(seconds < 0, -1, 1) + 0.0
    known = values.notna().to_numpy()
    if not all(type(x) is pd.DateOffset and x.kwds.keys() <= {*_KEYWORDS} for x in values[known]):
        return None
    table = np.full((len(values), len(_KEYWORDS)), np.nan)
    for row, offset in zip(np.flatnonzero(known), values[known], strict=True):
        table[row] = [offset.n * offset.kwds.get(key, 0) for key in _KEYWORDS]
    return table.T
