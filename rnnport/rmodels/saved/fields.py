"""The parts of a saved R list, as plain Python values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, level_text

Saved = Mapping[str, Any]  # a file can hold anything; read_model reports what does not fit


def texts(vector: object) -> list[str]:
    values = [] if vector is None else np.asarray(vector, object).ravel().tolist()
    return [NA_LEVEL if pd.isna(value) else level_text(value) for value in values]


def floats(vector: object) -> Array:
    return np.asarray(vector, float)


def flag(saved: Saved, name: str) -> bool:
    return bool(floats(saved[name]).item())


def column_names(matrix: object) -> list[str] | None:
    named = isinstance(matrix, pd.DataFrame) and not isinstance(matrix.columns, pd.RangeIndex)
    return texts(matrix.columns) if named and isinstance(matrix, pd.DataFrame) else None
