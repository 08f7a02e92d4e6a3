"""Which rows get an answer, for the estimators and the command.

Only a real gap is filled. A row gets no answer if a cell is unreadable or infinite, or if all its
inputs are missing and training had no such row.
"""

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from rnnport.arrays import Array
from rnnport.r.formula import Fault

# What a spreadsheet writes for a formula that failed. It is neither a level nor a gap.
SPREADSHEET_ERRORS = frozenset(
    {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}
)


def empty_rows(X: pd.DataFrame | Array | csr_array) -> Array:
    """The positions of the rows in which every value is missing."""
    if isinstance(X, pd.DataFrame):
        suspects = np.flatnonzero(X.iloc[:, 0].isna())
        return suspects[X.iloc[suspects].isna().all(axis=1)] if len(suspects) else suspects
    if isinstance(X, np.ndarray):
        suspects = np.flatnonzero(np.isnan(X[:, 0]))
        return suspects[np.isnan(X[suspects]).all(axis=1)]
    row_of_each_gap = np.searchsorted(X.indptr, np.flatnonzero(np.isnan(X.data)), "right") - 1
    return np.flatnonzero(np.bincount(row_of_each_gap) == X.shape[1])


def empty_row_faults(X: pd.DataFrame | Array | csr_array) -> list[Fault]:
    cause = "every input is missing, and training had no such row"
    return [Fault(row, "", cause, "missing") for row in empty_rows(X).tolist()]


def infinite_faults(name: str, column: pd.Series) -> list[Fault]:
    if column.dtype.kind != "f":
        return []
    rows = np.flatnonzero(np.isinf(column.to_numpy(float, na_value=np.nan)))
    return [Fault(row, repr(name), "the value is infinite", "infinite") for row in rows.tolist()]


def logical_faults(name: str, column: pd.Series, kind: str) -> list[Fault]:
    """Logicals in a column whose `kind` was "number", and numbers but 0 and 1 in a logical one."""
    if kind == "logical":
        cause = "the value is not TRUE or FALSE"
        is_wrong = column.notna() & ~column.astype(object).isin([0, 1])
    else:
        cause = "the value is a logical, and training had numbers"
        is_wrong = column.astype(object).map(pd.api.types.is_bool)
    return [Fault(row, repr(name), cause) for row in np.flatnonzero(is_wrong).tolist()]


def described(fault: Fault, first_row: int = 0, line: int | None = None) -> str:
    """The fault as a message. Its rows count from 1, as the command's do."""
    place = f"row {first_row + fault.row + 1}"
    if line is not None:
        place += f" (line {line})"
    if fault.column:
        place += f", column {fault.column}"
    return f"{place}: {fault.cause}"
