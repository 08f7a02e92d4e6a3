"""Counting rows: by their levels, and by whether they are complete."""

import math
from collections.abc import Sequence, Sized

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from xarray import DataArray

from rnnport.arrays import Array
from rnnport.checks import choice, unwrapped
from rnnport.frames import is_table, to_pandas, to_series
from rnnport.r.factors.levels import NA_LEVEL, as_factor, factor, level_texts
from rnnport.r.factors.vectors import flattened

_UNSET = np.empty(0)  # None is R's NULL, which means something else


def complete_cases(frame: ArrayLike, *others: ArrayLike) -> Array:
    """R's ``complete.cases``: for each row, whether none of its values is missing.

    Parameters
    ----------
    frame, *others : frames, matrices or vectors
        They must have equally many rows.

    Returns
    -------
    numpy.ndarray
        A mask.

    Examples
    --------
    >>> complete_cases([1, None, 3], ["a", "b", None]).tolist()
    [True, False, False]
    """
    whole = [_as_table(x).notna().to_numpy(bool).all(axis=1) for x in (frame, *others)]
    _require_one_length(whole)
    return np.all(whole, axis=0)


def _as_table(x: object) -> pd.DataFrame:
    return to_pandas(x) if is_table(x) else pd.DataFrame(unwrapped(to_series(x)))


def table(
    *vectors: ArrayLike,
    exclude: ArrayLike | None = _UNSET,
    useNA: str | None = None,
    dnn: Sequence[str] | None = None,
    **named: ArrayLike,
) -> pd.Series | pd.DataFrame | DataArray:
    """R's ``table``: how many rows have each level, or each combination of levels.

    Parameters
    ----------
    *vectors : vectors, or one frame
        A frame stands for its columns. To count all its cells together, pass ``frame.to_numpy()``.
    exclude : vector or None, optional
        Levels to leave out. None counts missing values too.
    useNA : {"no", "ifany", "always"}, optional
        Whether to count missing values. By default they are left out.
    dnn : list of str, optional
        A name for each axis.
    **named : vectors
        More vectors, whose keywords name their axes.

    Returns
    -------
    pandas.Series, pandas.DataFrame or xarray.DataArray
        For one, two or more vectors. A factor's unused levels are kept.

    Examples
    --------
    >>> table(truth=["a", "a", "b"], guess=["a", "b", "b"]).to_dict("index")
    {'a': {'a': 1, 'b': 1}, 'b': {'a': 0, 'b': 1}}
    """
    given = [(getattr(x, "name", None), x) for x in vectors] + list(named.items())
    if len(given) == 1 and is_table(given[0][1]):
        given = list(to_pandas(given[0][1]).items())
    if not given:
        raise TypeError("table needs at least one vector")
    names = [name for name, _ in given] if dnn is None else level_texts(dnn)
    if len(names) != len(given):
        raise ValueError(f"dnn must hold a name for each of {len(given)} axes; got {len(names)}")
    if useNA is None:
        keeps = exclude is None or (exclude is not _UNSET and NA_LEVEL not in level_texts(exclude))
        useNA = "ifany" if keeps else "no"
    use_na = choice(useNA, "useNA", ("no", "ifany", "always"), partial=True)
    factors = [_axis(values, exclude, use_na) for _, values in given]
    _require_one_length(factors)
    counts = _counts(factors)
    axes = [f.categories.rename(name) for f, name in zip(factors, names, strict=True)]
    if len(axes) == 1:
        return pd.Series(counts, *axes)
    if len(axes) == 2:
        return pd.DataFrame(counts, *axes)
    dims = [n if n and names.count(n) == 1 else f"Var{i}" for i, n in enumerate(names, 1)]
    return DataArray(counts, [(d, a.to_numpy(object)) for d, a in zip(dims, axes, strict=True)])


def _axis(values: object, exclude: ArrayLike | None, use_na: str) -> pd.Categorical:
    result = as_factor(flattened(values))
    if exclude is _UNSET and use_na == "no":
        return result
    levels = list(result.categories)
    dropped = [] if exclude is None or exclude is _UNSET else level_texts(exclude)
    if use_na != "no" and NA_LEVEL in dropped:
        raise ValueError(f"exclude leaves out the missing values that useNA={use_na!r} counts")
    if NA_LEVEL not in levels and (use_na == "always" or (use_na != "no" and result.isna().any())):
        levels.append(NA_LEVEL)
    return factor(result, levels, exclude=dropped)


def _counts(factors: list[pd.Categorical]) -> Array:
    shape = [len(f.categories) for f in factors]
    size = math.prod(shape)
    if size >= 2**31:
        raise ValueError(f"the table would have {size:,} cells; the limit is {2**31 - 1:,}")
    cells = factors[0].codes.astype(np.intp)
    whole = factors[0].codes >= 0
    for f, n in zip(factors[1:], shape[1:], strict=True):
        cells *= n
        cells += f.codes
        whole &= f.codes >= 0
    return np.bincount(cells if whole.all() else cells[whole], minlength=size).reshape(shape)


def _require_one_length(vectors: Sequence[Sized]) -> None:
    if len({len(vector) for vector in vectors}) > 1:
        lengths = " and ".join(str(len(vector)) for vector in vectors)
        raise ValueError(f"all arguments must be equally long; got {lengths}")
