"""The one shape in which the command and the scikit-learn face see any fitted model."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula import Fault


class Predictor(Protocol):
    """What a fit's ``predictor()`` returns. It pickles, and threads may share it."""

    @property
    def kinds(self) -> Mapping[str, str]:
        """The columns that the model reads, in order, each with its kind in training."""

    @property
    def levels(self) -> Mapping[str, Sequence[str]]:
        """The levels that each column had in training. `faults` says if another is refused."""

    @property
    def by_position(self) -> bool:
        """Whether it was fitted without column names, so that those in `kinds` are made up."""

    @property
    def classes(self) -> Sequence[object] | None:
        """The classes, or None if the model predicts numbers."""

    @property
    def output_names(self) -> Sequence[str]:
        """A name for each column of the outputs."""

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Why rows get no answer. A gap that the model fills is no fault."""

    def outputs(self, frame: pd.DataFrame) -> Array:
        """(rows, outputs): numbers, or a probability for each class. It draws no random number.

        Every row keeps its place, and one with a fault is all NaN.
        """

    def choose(self, outputs: Array) -> Array:
        """The position in `classes` of each row's class. A tie goes to the first."""
