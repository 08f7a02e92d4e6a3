"""The columns that a model reads, checked against the kinds that they had in training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnport.r.formula.values import kind_of
from rnnport.r.text import suggestion
from rnnport.steps import Column, Columns, column_of

# What may stand for each kind. Numbers may be labels, since a CSV reader takes "4" for a number.
ACCEPTED = {
    "number": ("number",),
    "logical": ("logical",),
    "text": ("text", "factor", "number", "logical"),
    "factor": ("text", "factor", "number", "logical"),
    "date": ("date", "time"),
    "time": ("date", "time"),
    "duration": ("duration",),
}


def read_inputs(frame: pd.DataFrame, kinds: Mapping[str, str | None]) -> Columns:
    """The columns in `kinds`. One whose kind is None may be of any kind."""
    frame = pd.DataFrame(frame, copy=False)  # without attrs, which pandas copies for each column
    labels = {str(label): label for label in frame.columns.tolist()}
    columns = {}
    for name, kind in kinds.items():
        if name not in labels:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, labels)}")
        series = frame[labels[name]]
        if isinstance(series, pd.DataFrame):
            raise ValueError(f"the data have {series.shape[1]} columns named {name!r}")
        columns[name] = column_of(series) if kind is None else _checked(series, kind)
    return columns


def _checked(series: pd.Series, kind: str) -> Column:
    found = kind_of(series)
    if found not in ACCEPTED[kind] and series.notna().any():
        raise ValueError(f"column {series.name!r} held a {kind} in training; got a {found}")
    if kind == "number" and series.dtype.kind not in "iuf":
        return series.astype(object).to_numpy(float, na_value=np.nan)
    return column_of(series)
