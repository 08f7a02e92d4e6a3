"""From a table to the network's inputs, in three steps: encode, fill gaps, compress outliers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.gaps import GapFiller
from rnnport.estimators.inputs import Design, Inputs, Matrix, with_duplicates_summed
from rnnport.estimators.tails import Tails
from rnnport.prediction.rows import described, empty_row_faults, empty_rows
from rnnport.r.formula import Fault
from rnnport.training.partitions import in_memory, is_dask


@dataclass(frozen=True, eq=False)
class Features:
    encoder: ColumnEncoder
    filler: GapFiller | None = None  # None if gaps are refused, as by the lab's weights
    tails: Tails | None = None

    @property
    def gap_counts(self) -> dict[int, int]:
        return {} if self.filler is None else self.filler.counts

    @property
    def width(self) -> int:
        """The number of inputs."""
        return self.encoder.width + len(self.gap_counts)

    @property
    def inputs(self) -> list[str]:
        """The name of each input."""
        encoding = self.encoder.as_encoding
        marks = [f"is.na({encoding.variables[v].label})" for v in self.gap_counts]
        return encoding.columns[encoding.intercept :] + marks

    def matrix(self, X: Inputs, first_row: int = 0) -> Matrix:
        """The inputs for each row of X, before they are standardised."""
        X = with_duplicates_summed(X)
        design = self.encoder.design(X, first_row)
        if self.filler is None:
            if isinstance(X, pd.DataFrame) and any(map(len, design.gaps or ())):
                raise ValueError(described(self.faults(X)[0], first_row))
            return design.matrix
        empty = self._empty_row_faults(X)
        if empty:
            raise ValueError(described(empty[0], first_row))
        return self.complete(design)

    def complete(self, design: Design) -> Matrix:
        matrix = design.matrix if self.filler is None else self.filler.fill(design)
        return matrix if self.tails is None else self.tails.compress(matrix)

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Why rows get no answer."""
        faults = self.encoder.faults(frame)
        if self.filler is None:
            return faults
        unfilled = [fault for fault in faults if fault.kind not in ("missing", "unseen")]
        return sorted(unfilled + self._empty_row_faults(frame))

    def _empty_row_faults(self, X: Inputs) -> list[Fault]:
        if self.filler is None or self.filler.fills_empty_rows:
            return []
        return empty_row_faults(self._read(X))

    def _read(self, X: Inputs) -> Inputs:
        return self.encoder.read_columns(X) if isinstance(X, pd.DataFrame) else X

    def filling_empty_rows(self) -> Features:
        if self.filler is None:
            return self
        return replace(self, filler=replace(self.filler, fills_empty_rows=True))

    def trained_on(self, X: Inputs) -> Features:
        """Once training has had a row with every input missing, such rows get an answer."""
        if is_dask(X):
            has_empty_row = bool(in_memory(np.isnan(X).all(axis=1).any()))
        else:
            has_empty_row = len(empty_rows(self._read(X))) > 0
        return self.filling_empty_rows() if has_empty_row else self
