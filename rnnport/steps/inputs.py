"""The columns that a model reads, checked against the kinds that they had in training."""

from collections.abc import Collection, Mapping

import pandas as pd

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
    notes = frame.attrs.get("r_columns", {})  # such as a duration's unit in R
    frame = pd.DataFrame(frame, copy=False)  # without attrs, which pandas copies at every call
    if not notes.keys().isdisjoint(names):
        frame.attrs = {"r_columns": {name: notes[name] for name in names if name in notes}}
    labels = frame.columns.tolist()
    if labels == list(names):
        return frame
    positions: dict[str, list[int]] = {}
    for position, label in enumerate(labels):
        positions.setdefault(str(label), []).append(position)
    for name in names:
        if name not in positions:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, positions)}")
        if len(positions[name]) > 1:
            raise ValueError(f"the data have {len(positions[name])} columns named {name!r}")
    taken = frame.take([positions[name][0] for name in names], axis=1)
    if taken.columns.inferred_type != "string":
        taken.columns = pd.Index(list(names))
    return taken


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


def with_columns(frame: pd.DataFrame, columns: Mapping[str, object]) -> pd.DataFrame:
    """A new frame with these arrays as columns, in place of any of the same names."""
    frame = frame.copy(deep=False)
    for name, values in columns.items():
        frame[name] = values
    return frame
