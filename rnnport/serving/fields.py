"""The parts of a saved R list, as plain Python values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, level_text

Saved = Mapping[str, object]  # a file can hold anything; read_model reports what does not fit


def sublist(saved: Saved, name: str) -> Saved:
    value = saved[name]
    if not isinstance(value, Mapping):
        raise TypeError(f"{name} is not a list with names")
    return value


def items(value: object) -> list[object]:
    if not isinstance(value, list):
        raise TypeError(f"it has a {type(value).__name__} in place of a list")
    return value


def by_name(vector: object) -> dict[str, float]:
    return dict(zip(texts(pd.Series(vector).index), floats(vector).tolist(), strict=True))


def texts(vector: object) -> list[str]:
    values = [] if vector is None else np.asarray(vector, object).ravel().tolist()
    return [NA_LEVEL if pd.isna(value) else level_text(value) for value in values]


def floats(vector: object) -> Array:
    return np.asarray(vector, float)


def flag(saved: Saved, name: str) -> bool:
    return bool(floats(saved[name]).item())


def column_names(matrix: object) -> list[str] | None:
    if isinstance(matrix, pd.DataFrame) and not isinstance(matrix.columns, pd.RangeIndex):
        return texts(matrix.columns)
    return None


def optional_table(saved: Saved, name: str) -> pd.DataFrame:
    """Empty if it is not there. People often take tables out to make the file smaller."""
    table = saved.get(name)
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame()
