"""What is done to new rows before a model: centre, impute, rotate, encode.

caret's ``preProcess`` and a tidymodels recipe are both a list of these steps, already fitted.
"""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import pandas as pd


class Step(Protocol):
    """A fitted function from a frame to a frame with the same rows. It pickles."""

    @property
    def columns(self) -> Sequence[str]:
        """The columns that it reads."""

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame after the step; the one given is not changed. What has no value is NaN."""

    def __str__(self) -> str:
        """One line that says what it does, such as ``centre a, b``."""


@runtime_checkable
class HasSources(Protocol):
    """A step whose new columns each come from only some of those that it reads."""

    def sources(self, name: str) -> Sequence[str]:
        """The columns from which its column `name` comes."""
