"""What a fit is trained on: the rows that a formula keeps, their weights and their classes."""

import warnings
from collections.abc import Mapping
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import matrix, real, require_finite
from rnnport.frames import as_frame, to_series
from rnnport.r.formula import ModelFrame, model_frame
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.indexing import rows
from rnnport.rmodels.new_data import columns_named


def one_for_each(values: ArrayLike, name: str, length: int, item: str) -> Array:
    """A new array of `length` finite numbers. A matrix is read by column, as in R."""
    flat = matrix(values, name).flatten("F")
    if len(flat) != length:
        raise ValueError(f"{name} must have {length} values, one for each {item}; got {len(flat)}")
    require_finite(flat, name)
    return flat


def weighted_frame(
    formula: str,
    data: object,
    weights: str | ArrayLike | None,
    subset: ArrayLike | None,
    na_action: str,
    contrasts: Mapping[str, Contrasts] | None,
) -> tuple[ModelFrame, Array | None]:
    """The rows that R would fit, and their case weights. A missing weight drops its row."""
    table = as_frame(data)
    chosen = _subset_positions(table, subset)
    cases = None if weights is None else _case_weights(table, weights)
    if cases is not None and na_action != "na.fail":
        chosen = chosen[~np.isnan(cases[chosen])]
    takes_all = subset is None and len(chosen) == len(table)
    frame = model_frame(formula, table, contrasts, None if takes_all else chosen, na_action)
    if frame.response is None:
        raise ValueError(f"the formula {formula!r} needs a response before its ~")
    if not len(frame.rows):
        raise ValueError("no row is left to fit: there are none, or each has a missing value")
    return frame, None if cases is None else cases[frame.rows]


def _subset_positions(table: pd.DataFrame, subset: ArrayLike | None) -> Array:
    positions = np.arange(len(table))
    if subset is None:
        return positions
    wanted = cast(ArrayLike, to_series(subset))
    if isinstance(getattr(wanted, "dtype", None), pd.BooleanDtype):
        wanted = pd.array(wanted).fillna(False)  # R makes a row of NA, and then drops it
    return np.asarray(rows(pd.Series(positions, table.index), wanted))


def _case_weights(table: pd.DataFrame, weights: str | ArrayLike) -> Array:
    values = columns_named(table, [weights]) if isinstance(weights, str) else weights
    cases = matrix(values, "weights").ravel()
    if len(cases) != len(table):
        raise ValueError(f"there are {len(cases)} weights for the {len(table)} rows of data")
    return cases


def indicators(factor: pd.Categorical, MaxNWts: float) -> tuple[Array, list[str]]:
    """A column of 0 and 1 for each level that some row has, and those levels."""
    levels = np.array(factor.categories, object)
    used = np.bincount(factor.codes, minlength=len(levels)) > 0
    if used.sum() > real(MaxNWts, "MaxNWts"):  # known before the columns fill the memory
        raise ValueError(f"the response has {used.sum()} classes: too many for MaxNWts={MaxNWts}")
    if not used.all():
        empty = ", ".join(map(repr, levels[~used]))
        warnings.warn(f"no row has the class {empty:.200}, so it is left out", stacklevel=4)
    columns = factor.codes[:, None] == np.flatnonzero(used)
    return columns.astype(float), levels[used].tolist()
