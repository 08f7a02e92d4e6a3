"""From a table's columns to numbers. Arrays and memory maps pass uncopied."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import numeric
from rnnport.estimators.inputs import Design, Inputs
from rnnport.prediction.levels import matched
from rnnport.prediction.rows import SPREADSHEET_ERRORS, described, logical_faults
from rnnport.r.formula import Encoding, Fault, UnusableValue
from rnnport.r.formula.measures import measures_of
from rnnport.r.formula.values import WORDS

FEW_LEVELS = 50  # among more, the first hardly matters


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    n_columns: int
    names: list[str] | None = None
    encoding: Encoding | None = None  # None if every column holds numbers or logicals
    logicals: list[str] = field(default_factory=list)  # without an encoding: which those are
    unmet: Mapping[str, list[str]] = field(default_factory=dict)  # see declared_levels.py
    left_out: Mapping[str, str] = field(default_factory=dict)  # column: reason

    @classmethod
    def learn(
        cls, X: Inputs, formula: str | None, left_out: Mapping[str, str], rows: Array | None = None
    ) -> ColumnEncoder:
        """The columns of X, with the levels met in `rows`."""
        if not isinstance(X, pd.DataFrame):
            if formula is not None:
                raise TypeError(f"a formula needs X to be a DataFrame; got a {type(X).__name__}")
            return cls(X.shape[1])
        is_text = [isinstance(label, str) for label in X.columns]
        names = list(X.columns) if all(is_text) else None
        is_partly_named = names is None and any(is_text)  # only an encoding can find such columns
        if formula is None and not left_out and not is_partly_named and holds_plain_numbers(X):
            logicals = [str(name) for name, dtype in X.dtypes.items() if dtype.kind == "b"]
            return cls(X.shape[1], names, logicals=logicals)
        used = X.drop(columns=[label for label in X.columns if str(label) in left_out])
        if rows is not None:
            used = used.iloc[rows]
        encoding = Encoding.fit(formula or "~ .", used, strict=False)
        return cls(X.shape[1], names, encoding, left_out=left_out)

    def with_first_levels(self) -> ColumnEncoder:
        """Give a factor's first level an input too, or the penalty would pull the others to it."""
        if self.encoding is None:
            return self
        variables = [replace(variable) for variable in self.encoding.variables]
        for variable in variables:
            n_levels = len(variable.levels or ())
            if 2 < n_levels <= FEW_LEVELS and not (variable.ordered or variable.contrasts):
                indicators = pd.DataFrame(np.eye(n_levels), columns=variable.suffixes(False))
                variable.set_contrasts(indicators)
        return replace(self, encoding=replace(self.encoding, variables=variables))

    @cached_property
    def as_encoding(self) -> Encoding:
        """The encoding, or one that describes a table of plain columns."""
        if self.encoding is not None:
            return self.encoding
        return Encoding.fit("~ .", pd.DataFrame(columns=list(self.kinds), dtype=float), False)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each column that is read. Those of an array are called x1, x2 and so on."""
        if self.encoding is not None:
            return self.encoding.inputs
        if self.names is None:
            return {f"x{k + 1}": "number" for k in range(self.n_columns)}
        return dict.fromkeys(self.names, "number") | dict.fromkeys(self.logicals, "logical")

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        return {} if self.encoding is None else self.encoding.levels

    @property
    def by_position(self) -> bool:
        return self.names is None and self.encoding is None

    @property
    def width(self) -> int:
        """The number of columns in the design."""
        if self.encoding is None:
            return self.n_columns
        return len(self.encoding.columns) - self.encoding.intercept

    def read_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Those that the model reads, in the frame's order."""
        if self.by_position:
            return frame
        is_read = [str(label) in self.kinds for label in frame.columns]
        return frame if all(is_read) or not any(is_read) else frame.loc[:, is_read]

    def with_matched_levels(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with each column of words as a factor, spelled as in training."""
        frame = frame.copy(deep=False)
        for position, name in self._word_columns(frame):
            column = frame.iloc[:, position]
            is_text = column.dtype.kind == "O"
            frame.isetitem(position, matched(column, self.levels[name], exact_decimals=is_text))
        return frame

    def _word_columns(self, frame: pd.DataFrame) -> list[tuple[int, str]]:
        named = enumerate(map(str, frame.columns))
        return [(k, name) for k, name in named if name in self.levels and self.kinds[name] in WORDS]

    def _without_unmet(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = self.with_matched_levels(frame)
        for position, name in self._word_columns(frame):
            if name in self.unmet:
                column = frame.iloc[:, position]
                frame.isetitem(position, column.mask(column.isin(self.unmet[name])))
        return frame

    def design(self, X: Inputs, first_row: int = 0) -> Design:
        """A missing value and a new level both give a gap."""
        if self.encoding is not None:
            return self._encoded(self.encoding, X, first_row)
        if isinstance(X, pd.DataFrame):
            X = self._numbers(X)
        if X.shape[1] != self.n_columns:
            raise ValueError(f"X has {X.shape[1]} columns; expected {self.n_columns}")
        return Design(X)

    def _numbers(self, frame: pd.DataFrame) -> Array:
        if self.names and list(frame.columns) != self.names:
            for name in self.names:
                if name not in frame:
                    raise ValueError(f"X has no column {name!r}")
            frame = frame[self.names]
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes):
            return frame.to_numpy()
        return numeric(frame, "X")

    def _encoded(self, encoding: Encoding, X: Inputs, first_row: int) -> Design:
        if not isinstance(X, pd.DataFrame):
            raise TypeError(
                "this model was fitted on a DataFrame with the columns "
                f"{list(encoding.inputs)}, and needs one; got a {type(X).__name__}"
            )
        try:
            matrix, gaps = encoding.design_and_gaps(self._without_unmet(X))
        except UnusableValue as error:
            raise ValueError(described(error.fault, first_row)) from None
        number_types = {dtype for dtype in X.dtypes if dtype.kind in "fiu"}
        if number_types == {np.dtype(np.float32)}:
            matrix = matrix.astype(np.float32)
        return Design(matrix, gaps)

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Every missing value, new level and unusable number, by row."""
        if self.encoding is None:
            numbers = pd.DataFrame(self.design(frame).matrix, columns=list(self.kinds))
            return sorted(self.as_encoding.faults(numbers) + self._logical_faults(frame))
        frame = self.with_matched_levels(frame)
        logicals = {repr(name) for name, kind in self.kinds.items() if kind == "logical"}
        faults = [
            Fault(fault.row, fault.column, "the value is not TRUE or FALSE", "unreadable")
            if fault.kind == "unseen" and fault.column in logicals
            else fault
            for fault in self.encoding.faults(frame)
        ]
        errors = [fault for fault in self._unknown_words(frame) if fault.kind == "unreadable"]
        return sorted(faults + errors)

    def unknown_values(self, frame: pd.DataFrame) -> list[Fault]:
        """The cells whose values `design` lets pass, although they are not like training's."""
        if self.encoding is None:
            return sorted(self._logical_faults(frame))
        frame = self.with_matched_levels(frame)
        found = set(self._unknown_words(frame))
        if _has_other_levels(self.encoding, frame):
            found.update(f for f in self.faults(frame) if f.kind in ("unseen", "unreadable"))
        return sorted(found)

    def _unknown_words(self, frame: pd.DataFrame) -> list[Fault]:
        """The new levels and spreadsheets' errors in a frame whose levels are matched."""
        faults = []
        for position, name in self._word_columns(frame):
            words = frame.iloc[:, position].array
            is_new = words.codes >= len(self.levels[name])
            if name in self.unmet:
                is_new |= words.isin(self.unmet[name])
            rows = np.flatnonzero(is_new)
            for row, word in zip(rows.tolist(), words[rows], strict=True):
                if word in SPREADSHEET_ERRORS:
                    faults.append(Fault(row, repr(name), f"{word!r} is not a value"))
                else:
                    cause = f"the level {word!r} was not seen in training"
                    faults.append(Fault(row, repr(name), cause, "unseen"))
        return faults

    def _logical_faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Without an encoding, nothing else keeps logicals and numbers apart."""
        if self.names is None:
            return []
        faults = []
        for position, (name, dtype) in enumerate(frame.dtypes.items()):
            kind = self.kinds.get(name)
            if kind == "logical" or (kind == "number" and dtype.kind in "bO"):
                faults += logical_faults(name, frame.iloc[:, position], kind)
        return faults


def _has_other_levels(encoding: Encoding, frame: pd.DataFrame) -> bool:
    """Whether a column that is not one of words may give a new level, as in factor(x)."""
    kinds_of_type = {str(label): dtype.kind for label, dtype in frame.dtypes.items()}
    for variable in encoding.variables:
        name = variable.source
        if name is None:
            return True
        are_logicals = variable.kind == "logical" and kinds_of_type.get(name) == "b"
        if variable.levels and encoding.inputs[name] not in WORDS and not are_logicals:
            return True
    return False


def holds_plain_numbers(frame: pd.DataFrame) -> bool:
    """Whether each column holds logicals, or numbers without a unit."""
    return all(dtype.kind in "fiub" for dtype in frame.dtypes) and not measures_of(frame)
