"""How a step reads and writes columns, and the steps that need nothing more.

pandas is slow for each call and quick for each cell, so a step handles all its columns at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array


def read_numbers(frame: pd.DataFrame, columns: Sequence[str]) -> Array:
    """(rows, columns) of doubles, with NaN where missing. It may be a view, so never change it."""
    present = frame.columns.tolist()
    if present != list(columns):
        positions = {name: position for position, name in enumerate(present)}
        for name in columns:
            if name not in positions:
                raise ValueError(f"the data has no column {name!r}")
        frame = frame.take([positions[name] for name in columns], axis=1)
    return frame.to_numpy(float, na_value=np.nan)


def without_columns(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The frame less those of `columns` that it has."""
    unwanted = set(columns)
    kept = [
        position for position, name in enumerate(frame.columns.tolist()) if name not in unwanted
    ]
    return frame if len(kept) == frame.shape[1] else frame.take(kept, axis=1)


def with_numbers(frame: pd.DataFrame, columns: Sequence[str], values: Array) -> pd.DataFrame:
    """A new frame in which `values` are the last columns, in place of any of the same names."""
    if frame.columns.tolist() == list(columns):
        return pd.DataFrame(values, frame.index, frame.columns, copy=False)
    new = pd.DataFrame(values, frame.index, list(columns), copy=False)
    others = without_columns(frame, columns)
    return pd.concat([others, new], axis=1) if others.shape[1] else new


def listed(columns: Sequence[str], most: int = 6) -> str:
    """Column names for a step's one-line description."""
    if len(columns) <= most:
        return ", ".join(columns)
    return f"{', '.join(columns[: most - 1])} and {len(columns) - most + 1} more"


@dataclass(frozen=True, eq=False)
class DropColumns:
    """Leave columns out."""

    columns: Sequence[str]

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        return without_columns(frame, self.columns)

    def __str__(self) -> str:
        return f"drop {listed(self.columns)}"
