"""R's square brackets, for rows."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.checks import bare, numeric, require_joined
from rnnport.r.named import Named, with_names


def rows(x: ArrayLike, i: ArrayLike) -> pd.DataFrame | Array | ExtensionArray:
    """R's ``x[i, ]`` or ``x[i]``: positions from 1, negative ones to leave out, a mask or names.

    >>> rows([10, 20, 30], [3, 1]).tolist(), rows([10, 20, 30], -1).tolist()
    ([30, 10], [20, 30])

    A Series comes back without its index. pandas would match rows by it, and so
    undo the selection in ``rows(x, -1) - rows(x, -n)`` or in an assignment to the frame.
    """
    if isinstance(x, Named) and x.names:
        x = pd.Series(np.asarray(x), list(x.names))
    if isinstance(x, pd.DataFrame | pd.Series):
        at = _positions(i, len(x), x.index)
        if x.ndim == 2:
            return x.take(at)
        taken = bare(x)[at]
        is_named = x.name is None and x.index.inferred_type == "string"  # and not a frame's column
        return (
            with_names(taken, tuple(x.index[at]))
            if is_named and isinstance(taken, np.ndarray)
            else taken
        )
    if hasattr(x, "tocsr"):
        x = x.tocsr()
    elif isinstance(x, list) and all(isinstance(row, list) and len(row) == len(x[0]) for row in x):
        x = np.array(x)
    values = x if getattr(x, "ndim", 0) > 1 else bare(x)
    return values[_positions(i, values.shape[0], pd.Index([]))]  # type: ignore[index, union-attr]


def _positions(i: object, n: int, names: pd.Index) -> Array:
    """From 0."""
    require_joined(i, "i")
    if isinstance(i, pd.Index) and i.dtype.kind != "b":  # R's row names, even if they are numbers
        return _named(i.astype(str).to_numpy(object), names)
    index = bare(i.to_numpy() if isinstance(i, pd.DataFrame) else i).ravel("F")
    if isinstance(index, pd.Categorical):
        raise TypeError("i is a factor; pass its codes plus 1, or its labels as text")
    if pd.isna(index).any() or np.ma.is_masked(index):
        raise ValueError("i has missing values, for which R would make rows of NA; leave them out")
    kind = pd.api.types.infer_dtype(index)
    if kind == "string":
        return _named(np.asarray(index, object), names)
    if kind == "boolean":
        if len(index) > n:
            raise IndexError(f"the mask has {len(index)} values for {n} rows")
        mask = np.asarray(index, bool)
        return np.flatnonzero(mask if len(mask) == n else np.resize(mask, n))
    at = np.trunc(numeric(index, "i"))
    if (at < 0).any():
        if (at > 0).any():
            raise ValueError("i must not mix positive and negative positions")
        return np.delete(np.arange(n), -at[(at < 0) & (at >= -n)].astype(np.int64) - 1)
    if (at > n).any():
        raise IndexError(f"there is no row {at.max():.0f} among {n}")
    if at.any() and not at.all():
        warnings.warn("positions count from 1, so 0 selects no row", stacklevel=3)
    return at[at > 0].astype(np.int64) - 1


def _named(wanted: Array, names: pd.Index) -> Array:
    names = names.astype(str)
    first = np.flatnonzero(~names.duplicated())
    at = names[first].get_indexer(wanted)
    if (at < 0).any():
        raise IndexError(
            f"there is no row named {wanted[at.argmin()]!r}. Text and a pandas Index stand for "
            "row names; give positions as a list or an array"
        )
    return first[at]
