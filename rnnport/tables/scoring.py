"""A model's answers for the rows of a table, with a fault for each row that has none."""

from typing import Any

import numpy as np
import pandas as pd

from rnnport.r.factors import level_text
from rnnport.r.formula.encoding import Encoding, Fault
from rnnport.r.formula.syntax import Name
from rnnport.tables.conforming import conform
from rnnport.tables.table import Part


class Scorer:
    def __init__(self, model: Any, probabilities: bool) -> None:
        if not hasattr(model, "feature_names_in_"):
            raise ValueError(
                "this model was fitted on an array, so it has no column names to match; "
                "fit it on a DataFrame"
            )
        self.model, self.probabilities = model, probabilities
        self.encoding = model.encoding_ or Encoding.fit(
            "~ .", pd.DataFrame(columns=model.feature_names_in_, dtype=float)
        )
        self.kinds = self.encoding.inputs
        self.levels = {
            variable.node.text: variable.levels
            for variable in self.encoding.variables
            if isinstance(variable.node, Name) and variable.levels
        }

    def score(self, part: Part, first_row: int) -> tuple[pd.DataFrame, list[Fault]]:
        frame, unread = conform(part, self.kinds, self.levels)
        # A cell that could not be read is missing too, but its first fault says more.
        faults = {(f.row, f.column): f for f in [*self.encoding.faults(frame), *unread]}
        faults = {k: f for k, f in faults.items() if not (f.row in part.ragged and f.column)}
        good = np.ones(len(frame), bool)
        good[[row for row, _ in faults]] = False
        predicted = np.full(len(frame), None)
        chances = np.full((len(frame), len(self.model.classes_)), np.nan)
        if good.any():
            rows = frame if good.all() else frame[good]
            predicted[good] = self.model.predict(rows)
            if self.probabilities:
                chances[good] = self.model.predict_proba(rows)
        answers = {"row": np.arange(len(frame)) + first_row + 1, "prediction": predicted}
        if self.probabilities:
            names = [f"prob_{level_text(label)}" for label in self.model.classes_]
            answers |= dict(zip(names, chances.T, strict=True))
        return pd.DataFrame(answers), sorted(faults.values())
