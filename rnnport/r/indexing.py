"""R's square brackets, for rows."""

from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.checks import bare, numeric, require_joined
from rnnport.frames import TableLike, is_table, to_pandas, to_series
from rnnport.r.named import Named, with_names


# Without pandas' stubs, mypy takes a frame for anything, and the first form for the only one.
@overload
def rows(x: pd.DataFrame, i: ArrayLike) -> pd.DataFrame: ...
@overload
def rows(x: ArrayLike, i: ArrayLike) -> Array: ...  # type: ignore[overload-cannot-match]
@overload
def rows(x: TableLike, i: ArrayLike) -> pd.DataFrame: ...  # type: ignore[overload-cannot-match]
def rows(x: ArrayLike | TableLike, i: ArrayLike) -> pd.DataFrame | Array | ExtensionArray:
    """R's ``x[i, ]`` for a frame or a matrix, and ``x[i]`` for a vector.

    Parameters
    ----------
    x : frame, matrix or vector
    i : positions, mask or names
        Positions count from 1, and negative ones leave rows out. A mask that is too short is
        repeated. Text and a pandas Index stand for row names, even if they look like numbers.

    Returns
    -------
    pandas.DataFrame, numpy.ndarray or pandas.Categorical
        A frame keeps its row names, and a matrix stays a matrix even with one row. A Series comes
        back without its index: pandas would match rows by it, and so undo the selection in
        ``rows(x, -1) - rows(x, -n)``. The array from a named vector still takes ``x["a"]``.

    Raises
    ------
    IndexError
        For the position 0, which R would pass over, and for one past the end.

    Examples
    --------
    >>> rows([10, 20, 30], [3, 1]).tolist(), rows([10, 20, 30], -1).tolist()
    ([30, 10], [20, 30])
    """
    if is_table(x):
        frame = to_pandas(x)
        return frame.take(_positions(i, len(frame), frame.index))
    if isinstance(x, Named) and x.names:
        x = pd.Series(np.asarray(x), list(x.names))
    given = to_series(x)
    if isinstance(given, pd.Series):
        return _of_series(given, i)
    if hasattr(given, "tocsr"):
        values = given.tocsr()
    elif _is_list_of_rows(given):
        values = np.array(given)
    else:
        values = given if getattr(given, "ndim", 0) > 1 else bare(given)
    return values[_positions(i, values.shape[0], pd.Index([]))]


def _of_series(x: pd.Series, i: ArrayLike) -> Array | ExtensionArray:
    at = _positions(i, len(x), x.index)
    taken = bare(x)[at]
    # A frame's column has a name of its own, and in R it would have no names for its values.
    has_names = x.name is None and x.index.inferred_type == "string"
    if has_names and isinstance(taken, np.ndarray):
        return with_names(taken, tuple(x.index[at]))
    return taken


def _is_list_of_rows(x: object) -> bool:
    return isinstance(x, list) and all(isinstance(row, list) and len(row) == len(x[0]) for row in x)


def _positions(i: object, n: int, names: pd.Index) -> Array:
    """The rows that `i` picks among `n`, counted from 0."""
    i = to_series(i)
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
    if (at == 0).any():
        raise IndexError("there is no row 0: positions count from 1, so add 1 to NumPy's")
    if (at < 0).any():
        if (at > 0).any():
            raise ValueError("i must not mix positive and negative positions")
        return np.delete(np.arange(n), -at[at >= -n].astype(np.int64) - 1)
    if (at > n).any():
        raise IndexError(f"there is no row {at.max():.0f} among {n}")
    return at.astype(np.int64) - 1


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
