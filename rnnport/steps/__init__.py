"""What is done to new rows before a model: centre, impute, rotate, encode.

caret's ``preProcess`` and a tidymodels recipe are both a list of these steps, already fitted.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from rnnport.steps.table import Columns


class Step(Protocol):
    """A fitted function from a table to a table with the same rows. It pickles."""

    @property
    def columns(self) -> Sequence[str]:
        """The columns that it reads."""

    def __call__(self, columns: Columns) -> Columns:
        """A new table. Neither the one given nor any of its arrays is changed."""

    def __str__(self) -> str:
        """One line that says what it does, such as ``centre a, b``."""


@runtime_checkable
class HasSources(Protocol):
    """A step whose new columns each come from only some of those that it reads."""

    def sources(self, name: str) -> Sequence[str]:
        """The columns from which its column `name` comes."""


@np.errstate(all="ignore")  # as in R, a value out of range becomes NaN or infinite
def run_steps(steps: Iterable[Step], columns: Columns) -> Columns:
    for step in steps:
        columns = step(columns)
    return columns
