"""What the model functions check alike: numbers, switches, matrices and the rows of a formula."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag, matrix, real, require_finite
from rnnport.r.formula import ModelFrame, model_frame
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.indexing import rows
from rnnport.r.text import suggestion


def require_switches(**switches: object) -> None:
    """In Python the text "FALSE" would be true."""
    for name, value in switches.items():
        flag(value, name)


def by_position(newdata: ArrayLike, n_inputs: int) -> Array:
    """New rows for a network. A vector is one row, unless there is only one input."""
    x = matrix(newdata, "newdata")
    if np.ndim(newdata) == 1 and n_inputs > 1:
        x = x.T
    if x.shape[1] != n_inputs:
        raise ValueError(f"newdata must have the model's {n_inputs} columns; got {x.shape[1]}")
    return x


def column_names(values: object) -> list[str] | None:
    return [str(name) for name in values.columns] if isinstance(values, pd.DataFrame) else None


def row_names(values: object) -> pd.Index | None:
    return values.index if isinstance(values, pd.DataFrame) else None


def columns_named(data: pd.DataFrame, names: list[str]) -> Array:
    known = list(map(str, data.columns))
    for name in names:
        if name not in known:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, known)}")
        if known.count(name) > 1:
            raise ValueError(f"the data have {known.count(name)} columns named {name!r}")
    return matrix(data.iloc[:, [known.index(name) for name in names]], "data")


def vector(values: ArrayLike, length: int, name: str, each: str) -> Array:
    """A new array of `length` finite numbers. A matrix is read by column, as in R."""
    flat = matrix(values, name).flatten("F")
    if len(flat) != length:
        raise ValueError(f"{name} must have {length} values, one for each {each}; got {len(flat)}")
    require_finite(flat, name)
    return flat


def weighted_frame(
    formula: str,
    data: pd.DataFrame,
    weights: str | ArrayLike | None,
    subset: ArrayLike | None,
    na_action: str,
    contrasts: Mapping[str, Contrasts] | None,
) -> tuple[ModelFrame, Array | None]:
    """The rows that R would fit, and their case weights. A missing weight drops its row."""
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"a formula needs data, as a DataFrame; got {data!r:.60}")
    chosen = np.arange(len(data))
    if subset is not None:
        if isinstance(getattr(subset, "dtype", None), pd.BooleanDtype):
            subset = pd.array(subset).fillna(False)  # R makes a row of NA, and then drops it
        chosen = np.asarray(rows(pd.Series(chosen, data.index), subset))
    if isinstance(weights, str):
        weights = columns_named(data, [weights])
    cases = None
    if weights is not None:
        cases = matrix(weights, "weights").ravel()
        if len(cases) != len(data):
            raise ValueError(f"there are {len(cases)} weights for the {len(data)} rows of data")
        if na_action != "na.fail":
            chosen = chosen[~np.isnan(cases[chosen])]
    whole = subset is None and len(chosen) == len(data)
    frame = model_frame(formula, data, contrasts, None if whole else chosen, na_action)
    if frame.response is None:
        raise ValueError(f"the formula {formula!r} needs a response before its ~")
    if not len(frame.rows):
        raise ValueError("no row is left to fit: there are none, or each has a missing value")
    return frame, None if cases is None else cases[frame.rows]


def indicators(factor: pd.Categorical, MaxNWts: float) -> tuple[Array, list[str]]:
    """A column of 0 and 1 for each level that some row has, and those levels."""
    levels = np.array(factor.categories, object)
    used = np.bincount(factor.codes, minlength=len(levels)) > 0
    if used.sum() > real(MaxNWts, "MaxNWts"):  # known before the columns fill the memory
        raise ValueError(f"the response has {used.sum()} classes: too many for MaxNWts={MaxNWts}")
    if not used.all():
        empty = ", ".join(map(repr, levels[~used]))
        warnings.warn(f"no row has the class {empty:.200}, so it is left out", stacklevel=4)
    return (factor.codes[:, None] == np.flatnonzero(used)).astype(float), levels[used].tolist()
