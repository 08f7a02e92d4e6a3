"""Columns that only name their rows, which the estimators and the command leave out.

A network would learn such a column by heart, and its file would hold every name.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from rnnport.r.formula.values import kind_of

IDENTIFIER = "an identifier"
ROW_NAMES = "row names"
ROW_NUMBERS = "row numbers"

LEAST_ROWS = 10  # fewer may all differ, or count up, by chance
FEW_LEVELS = 20  # so many are plausible categories in a table of any size
_ID_HEADING = re.compile(r"(?i:(.*[\W_])?(id|uuid)([\W_].*)?)|.*[a-z](Id|ID)")
_ROW_NAMES_HEADING = re.compile(r"|Unnamed: 0|\.\.\.1|row[._ ]?names?", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]")


def identifiers(frame: pd.DataFrame, keep: Collection[str] = ()) -> dict[str, str]:
    """The columns to leave out, each with the reason.

    >>> identifiers(pd.DataFrame({"patient_id": [17, 4, 9], "age": [61, 45, 70]}))
    {'patient_id': 'an identifier'}
    """
    reasons = {}
    for position, (label, column) in enumerate(frame.items()):
        name = str(label)
        if name in keep:
            continue
        reason = shown_by_heading(name, position, column) or shown_by_values(column)
        if reason:
            reasons[name] = reason
    if len(reasons) == frame.shape[1]:  # with nothing else to learn from, 1, 2, 3 is a measurement
        return {name: reason for name, reason in reasons.items() if reason != ROW_NUMBERS}
    return reasons


def has_suspect_heading(name: str, position: int) -> bool:
    """Whether `shown_by_heading` has any need to look at the column."""
    return bool(_ID_HEADING.fullmatch(name)) or _heads_row_names(name, position)


def shown_by_heading(name: str, position: int, column: pd.Series) -> str | None:
    """The reason, if a heading such as patient_id is borne out by the column's values."""
    if _ID_HEADING.fullmatch(name):
        return IDENTIFIER if 2 * column.nunique() > column.count() else None
    if not _heads_row_names(name, position) or column.nunique() < len(column):
        return None
    is_measurement = position > 0 and any(_FRACTION.match(str(value)) for value in column)
    return None if is_measurement else ROW_NAMES


def _heads_row_names(name: str, position: int) -> bool:
    return not name or (position == 0 and bool(_ROW_NAMES_HEADING.fullmatch(name)))


def shown_by_values(column: pd.Series) -> str | None:
    """The reason, if the column is text that differs in most rows, or counts the rows."""
    if column.dtype.kind in "iuf":
        return ROW_NUMBERS if _counts_rows(column) else None
    if kind_of(column) not in ("text", "factor"):
        return None
    n_levels = column.nunique()
    n_known = column.count()
    all_differ = n_levels == n_known >= LEAST_ROWS
    return IDENTIFIER if all_differ or n_levels > max(FEW_LEVELS, n_known / 2) else None


def _counts_rows(column: pd.Series) -> bool:
    if len(column) < LEAST_ROWS:
        return False
    numbers = column.to_numpy(float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers)
    if column.name == "X":  # write.csv's row names, once read again. Rows may have been removed
        return bool((steps > 0).all() and (numbers % 1 == 0).all())
    return numbers[0] in (0, 1) and bool((steps == 1).all())
