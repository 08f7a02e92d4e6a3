"""The step that drops columns, and how any step names its columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from rnnport.steps.table import Columns, without


def listed(columns: Sequence[str], most: int = 6) -> str:
    """Column names for a step's one-line description."""
    if len(columns) <= most:
        return ", ".join(columns)
    return f"{', '.join(columns[: most - 1])} and {len(columns) - most + 1} more"


@dataclass(frozen=True, eq=False)
class DropColumns:
    """Leave columns out."""

    columns: Sequence[str]

    def __call__(self, columns: Columns) -> Columns:
        return without(columns, self.columns)

    def __str__(self) -> str:
        return f"drop {listed(self.columns)}"
