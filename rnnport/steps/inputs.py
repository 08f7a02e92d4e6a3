"""The columns that a model reads, checked against the kinds that they had in training."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula.values import kind_of
from rnnport.r.text import suggestion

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


def take_columns(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The columns `names` alone, in that order. Each must be there once."""
    frame = without_attrs(frame, names)
    if frame.columns.tolist() == list(names):
        return frame
    return frame[column_labels(frame, names)].set_axis(list(names), axis=1)


def read_numbers(frame: pd.DataFrame, names: Collection[str]) -> Array:
    """(rows, names) of doubles, with NaN where missing. It may be a view, so never change it."""
    return take_columns(frame, names).to_numpy(float, na_value=np.nan)


def without_attrs(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """pandas copies attrs at every call. Only R's notes on `names` stay, such as their units."""
    if not frame.attrs:
        return frame
    notes = frame.attrs.get("r_columns", {})
    bare = pd.DataFrame(frame, copy=False)
    if not notes.keys().isdisjoint(names):
        bare.attrs = {"r_columns": {name: notes[name] for name in names if name in notes}}
    return bare


def column_labels(frame: pd.DataFrame, names: Collection[str]) -> list[object]:
    """The frame's own label for each name, which need not be text."""
    labels: dict[str, list[object]] = {}
    for label in frame.columns.tolist():
        labels.setdefault(str(label), []).append(label)
    for name in names:
        if name not in labels:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, labels)}")
        if len(labels[name]) > 1:
            raise ValueError(f"the data have {len(labels[name])} columns named {name!r}")
    return [labels[name][0] for name in names]


def check_kinds(frame: pd.DataFrame, kinds: Mapping[str, str]) -> None:
    """Refuse a column of another kind than in `kinds`, unless it is wholly missing."""
    for name, dtype in frame.dtypes.items():
        kind = kinds.get(name)
        if kind is None or (kind == "number" and dtype.kind in "iuf"):
            continue
        check_kind(frame[name], kind_of(frame[name]), kind)


def check_kind(column: pd.Series, found: str, kind: str) -> None:
    if found not in ACCEPTED[kind] and column.notna().any():
        raise ValueError(f"column {column.name!r} held a {kind} in training; got a {found}")
