"""Any vector, matrix or single value as a plain array, so that the two sides can be compared."""

import datetime
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array

NUMBERS = (int, float, complex, np.number, np.bool_)
TIMES = (datetime.date, np.datetime64)
DURATIONS = (datetime.timedelta, np.timedelta64)


def plain_array(value: object) -> Array | None:
    """Numbers with NaN for NA, or else objects with None for NA. None if `value` is no data."""
    if hasattr(value, "toarray"):  # sparse
        value = value.toarray()
    elif isinstance(value, bytes):
        value = np.frombuffer(value, np.uint8)
    elif isinstance(value, np.ma.MaskedArray):
        value = np.where(value.mask, np.array(None), value.data)
    try:
        # NumPy would turn a list of numbers and text into text.
        array = np.atleast_1d(np.asarray(value, object if isinstance(value, Sequence) else None))
    except ValueError:  # rows of different shapes
        return None
    if array.dtype.kind in "biufc":
        return array
    flat = _typed(array.ravel())
    return None if flat is None else flat.reshape(array.shape)


def _typed(items: Array) -> Array | None:
    missing = pd.isna(items)
    types = set(map(type, items[~missing]))

    def are(kinds: tuple[type, ...]) -> bool:
        return all(issubclass(kind, kinds) for kind in types)

    if not types:
        return np.full(len(items), np.nan)
    # R holds times as seconds in a double, which is good to a microsecond. A time without a zone
    # is sent to R as UTC, so it counts as that here too.
    if are(TIMES):
        times = pd.to_datetime(items, utc=True).tz_localize(None)
        return times.round("us").to_numpy("M8[us]").astype(object)
    if are(DURATIONS):
        return pd.to_timedelta(items).round("us").to_numpy("m8[us]").astype(object)
    if are(NUMBERS):
        return np.array(np.where(missing, np.nan, items).tolist())
    if are((str, *NUMBERS, *TIMES, *DURATIONS)):
        return np.where(missing, np.array(None), items)
    return None
