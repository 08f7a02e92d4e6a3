"""A frame's columns, as the values that a formula computes with."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula.measures import r_attributes
from rnnport.r.formula.values import TIMES, WORDS, Value, kind_of
from rnnport.r.text import suggestion

# pandas takes longer to hand over a short column than to copy it, so the doubles of a frame that is
# wide and small are taken together.
WIDE_COLUMNS = 12
SMALL_CELLS = 2**18


class InputColumns:
    """Reads columns by name, and holds each to the kind and the unit that it had in training.

    A column that `kinds` and `units` lack is taken as it comes, and added to them.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        like_r: bool,
        kinds: Mapping[str, str] | None,
        units: Mapping[str, str] | None,
    ) -> None:
        self.frame = frame
        self.like_r = like_r
        self.learning = kinds is None
        self.kinds = dict(kinds or {})
        self.units = dict(units or {})
        self.labels: dict[str, list[object]] = {}  # the frame's own, which need not be text
        for label in frame.columns.tolist():
            self.labels.setdefault(str(label), []).append(label)
        # pandas would copy the attrs for each column that it hands out.
        self._bare = pd.DataFrame(frame, copy=False) if frame.attrs else frame
        is_wide_and_small = frame.shape[1] >= WIDE_COLUMNS and frame.size <= SMALL_CELLS
        self._floats = _float_columns(self._bare) if is_wide_and_small else {}

    def __contains__(self, name: str) -> bool:
        """Whether the name stands for a column, in these rows or in training."""
        return name in self.labels or name in self.kinds

    def read(self, name: str) -> Value:
        label = self._label(name)
        if name in self._floats and self.kinds.setdefault(name, "number") == "number":
            return Value("number", self._floats[name])
        column = self._bare[label]
        kind = kind_of(column)
        trained = self.kinds.setdefault(name, kind)
        if kind in TIMES:
            return self._times(name, column, kind, trained)
        if kind != trained and self._is_refused(kind, trained) and column.notna().any():
            raise _changed_kind(name, trained, kind)
        if trained not in TIMES:
            return Value.of_column(column, kind)
        if column.isna().all():
            return Value(trained, np.full(len(column), np.nan), column, self.units[name])
        if kind == "number":  # as R would, count them in the unit of training
            return replace(Value.of_column(column, kind), kind=trained, unit=self.units[name])
        return Value.of_column(column, kind)

    def _label(self, name: str) -> object:
        labels = self.labels.get(name, [])
        if not labels:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, self.labels)}")
        if len(labels) > 1:
            raise ValueError(f"the data have {len(labels)} columns named {name!r}")
        return labels[0]

    def _is_refused(self, kind: str, trained: str) -> bool:
        """R takes neither a logical for a number nor the reverse. The estimators take 0 and 1."""
        if kind == "logical":
            return trained not in WORDS
        return self.like_r and (kind, trained) == ("number", "logical")

    def _times(self, name: str, column: pd.Series, kind: str, trained: str) -> Value:
        if trained in WORDS:  # its levels are dates as text
            return Value("text", column=column)
        if {kind, trained} == {"date", "time"}:  # a few rows may all fall at midnight
            kind = trained
        if kind != trained:
            raise _changed_kind(name, trained, kind)
        if name not in self.units:
            self.units[name] = self._unit(name, column, kind)
        return Value.of_column(column, kind, self.units[name])

    def _unit(self, name: str, column: pd.Series, kind: str) -> str:
        if kind == "date":
            return "days"
        if kind == "time":
            if not (self.learning or isinstance(column.dtype, pd.DatetimeTZDtype)):
                raise ValueError(f"column {name!r} has no time zone, and the model kept none")
            return "secs"
        match r_attributes(self.frame, name):
            case {"units": [str(unit)]}:
                return unit
        return "" if self.like_r else "secs"


def _float_columns(frame: pd.DataFrame) -> dict[str, Array]:
    positions = np.flatnonzero(frame.dtypes.to_numpy() == np.dtype(float))
    floats = frame if len(positions) == frame.shape[1] else frame.take(positions, axis=1)
    return dict(zip(map(str, floats.columns.tolist()), floats.to_numpy().T, strict=True))


def _changed_kind(name: str, trained: str, kind: str) -> ValueError:
    return ValueError(f"column {name!r} held a {trained} in training; got a {kind}")
