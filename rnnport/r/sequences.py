"""R's ways to lay out values: ``seq``, ``matrix`` and ``expand.grid``."""

import math
import numbers
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import bare, count, flag, number, real, require_joined, single
lazy from rnnport.frames import is_table

LONGEST = 2**31 - 1
# A last step that falls short by no more than this still counts.
SLACK_OF_STEPS = 1e-10
SLACK_OF_COLON = float(np.finfo(np.float32).eps)


def seq(
    from_: ArrayLike | None = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: ArrayLike | None = None,
) -> Array:
    """R's ``seq``, which includes its end point. ``seq(a, b)`` is also R's ``a:b``.

    Parameters
    ----------
    from_ : number, default 1
        The first value. Given alone, n stands for 1 to n, and a vector for its positions.
    to : number, default 1
        The value not to pass.
    by : number, optional
        The step. By default it is 1 or -1, or whatever `length_out` calls for.
    length_out : number, optional
        How many values to give.
    along_with : vector, optional
        Give as many values as this has.

    Returns
    -------
    numpy.ndarray
        Integers if the start and the step are, and otherwise doubles.

    Examples
    --------
    >>> seq(1, 9, by=2).tolist(), seq(0, 1, length_out=3).tolist(), seq(3).tolist()
    ([1, 3, 5, 7, 9], [0.0, 0.5, 1.0], [1, 2, 3])
    """
    is_alone = to is None and by is None and length_out is None and along_with is None
    if from_ is not None and is_alone:
        if isinstance(single(from_), numbers.Real) and np.ndim(from_) < 2:
            return _colon(1, _finite(from_, "from_"))
        return np.arange(1, _length(from_) + 1)
    start = None if from_ is None else _finite(from_, "from_")
    end = None if to is None else _finite(to, "to")
    step = None if by is None else _finite(by, "by")
    if along_with is not None:
        return _of_length(start, end, step, _length(along_with))
    if length_out is not None:
        return _of_length(start, end, step, math.ceil(number(length_out, "length_out")))
    start = 1 if start is None else start
    end = 1 if end is None else end
    return _colon(start, end) if step is None else _by_steps(start, end, step)


def _finite(value: object, name: str) -> float:
    """An integer stays one."""
    if not math.isfinite(real(value, name)):
        raise ValueError(f"{name} must be a finite number; got {value!r}")
    item = single(value)
    return int(item) if isinstance(item, numbers.Integral) else real(value, name)


def _length(x: ArrayLike) -> int:
    """R's ``length``, which counts a frame's columns."""
    return np.shape(x)[1] if isinstance(x, pd.DataFrame) else int(np.size(x))


def _counting(n: float) -> Array:
    """0, 1 and so on: n values."""
    if n > LONGEST:
        raise ValueError(f"the sequence would have {n:.3g} values; the limit is {LONGEST:,}")
    return np.arange(int(n))


def _colon(start: float, end: float) -> Array:
    steps = _counting(abs(end - start) + 1 + SLACK_OF_COLON)
    if start % 1 == 0 and abs(start) <= LONGEST:
        start = int(start)
    return start + steps if start <= end else start - steps


def _by_steps(start: float, end: float, step: float) -> Array:
    span = end - start
    if span == 0:
        return np.array([start])
    if step == 0 or span / step < 0:
        raise ValueError(f"steps of {step} do not lead from {start} to {end}")
    if abs(span) / max(abs(start), abs(end)) < 100 * np.finfo(float).eps:
        return np.array([start])
    values = start + _counting(np.floor(span / step + SLACK_OF_STEPS) + 1) * step
    has_passed = values[-1] > end if step > 0 else values[-1] < end
    return np.append(values[:-1], end) if has_passed else values


def _of_length(start: float | None, end: float | None, step: float | None, n: int) -> Array:
    steps = _counting(n)
    if end is None and step is not None:
        return (1 if start is None else start) + steps * step
    if start is None and end is not None and step is not None:
        return end - steps[::-1] * step
    if step is not None:
        raise ValueError("give no more than three of from_, to, by and length_out")
    if start is None:
        start = 1 if end is None else end - (n - 1)
    if end is None:
        end = start + (n - 1)
    if n < 3:
        return np.array([start, end][:n])
    step = (end - start) / (n - 1)
    if isinstance(start, int) and step.is_integer() and abs(step) <= LONGEST:
        return start + steps * int(step)
    return np.append(start + steps[:-1] * step, end)


def matrix(
    data: ArrayLike = math.nan,
    nrow: float | None = None,
    ncol: float | None = None,
    byrow: bool = False,
    dimnames: Sequence[ArrayLike | None] | None = None,
) -> Array | pd.DataFrame:
    """R's ``matrix``, which fills by column. NumPy's ``reshape`` fills by row.

    Parameters
    ----------
    data : value, vector or matrix
        The cells. They are repeated as needed, with R's warning if they do not fit evenly.
    nrow, ncol : number, optional
        The shape. One follows from the other, and with neither there is one column.
    byrow : bool
        Fill by row.
    dimnames : pair, optional
        The names of the rows and of the columns. Either may be None.

    Returns
    -------
    numpy.ndarray, or pandas.DataFrame with `dimnames`
        Numbers are doubles, so that ``matrix(0, 2, 2)`` can take fractions later.

    Examples
    --------
    >>> matrix([1, 2, 3, 4, 5, 6], nrow=2).tolist()
    [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]
    """
    cells = _cells(data)
    shape = _shape(len(cells), nrow, ncol)
    size = math.prod(shape)
    if len(cells) > 1 and (size % len(cells) or not size):
        warnings.warn(
            f"{len(cells)} values do not fill a {shape[0]} x {shape[1]} matrix evenly", stacklevel=2
        )
    repeated = np.resize(cells if len(cells) else math.nan, size)
    result = repeated.reshape(shape, order="C" if flag(byrow, "byrow") else "F")
    if dimnames is None:
        return result
    if isinstance(dimnames, str | dict) or len(dimnames) > 2:
        raise TypeError("dimnames must be a list of the rows' names and the columns' names")
    row_names, column_names = [*dimnames, None, None][:2]
    return pd.DataFrame(
        result, _names(row_names, shape[0], "rows"), _names(column_names, shape[1], "columns")
    )


def _cells(data: ArrayLike) -> Array:
    require_joined(data, "data")
    if not isinstance(data, np.ndarray | numbers.Real) and is_table(data):
        raise TypeError("R's matrix makes no numbers of a data frame; pass frame.to_numpy()")
    if isinstance(data, list) and data and isinstance(data[0], list):
        data = np.array(data)
    cells = np.asarray(bare(data)).ravel("F")
    if cells.dtype.kind in "iuf":
        return cells.astype(float)
    if cells.dtype == object and not any(isinstance(cell, str) for cell in cells):
        return pd.Series(cells).to_numpy(float, na_value=np.nan)
    # NumPy's own text has a fixed width, and would cut short what is assigned later.
    return cells.astype(object) if cells.dtype.kind == "U" else cells


def _shape(n_cells: int, nrow: float | None, ncol: float | None) -> tuple[int, int]:
    if nrow is not None and ncol is not None:
        return count(nrow, "nrow"), count(ncol, "ncol")
    name = "ncol" if nrow is None else "nrow"
    given = count(1 if ncol is None else ncol, name) if nrow is None else count(nrow, name)
    if given == 0 and n_cells:
        raise ValueError(f"{name} is 0, which leaves no room for {n_cells} values")
    other = math.ceil(n_cells / given) if given else 0
    return (other, given) if nrow is None else (given, other)


def _names(names: ArrayLike | None, n: int, what: str) -> pd.Index:
    if names is None:
        return pd.RangeIndex(1, n + 1)
    index = pd.Index(bare(names))
    if len(index) != n:
        raise ValueError(f"dimnames has {len(index)} names for {n} {what}")
    return index


def expand_grid(
    *vectors: ArrayLike | dict[str, ArrayLike],
    KEEP_OUT_ATTRS: bool = True,
    stringsAsFactors: bool = True,
    **named: ArrayLike,
) -> pd.DataFrame:
    """R's ``expand.grid``: every combination, with the first column varying fastest.

    Parameters
    ----------
    *vectors : vectors, or one dict of them
        Those without a name are called Var1, Var2 and so on.
    KEEP_OUT_ATTRS : bool
        Has no effect, since the result has no "out.attrs".
    stringsAsFactors : bool
        Turn text into factors, whose levels are in the order given.
    **named : vectors
        The columns, by name.

    Returns
    -------
    pandas.DataFrame
        Its rows are numbered from 1.

    Examples
    --------
    >>> expand_grid(size=[1, 3], decay=[0.1, 1])
       size  decay
    1     1    0.1
    2     3    0.1
    3     1    1.0
    4     3    1.0
    """
    flag(KEEP_OUT_ATTRS, "KEEP_OUT_ATTRS")
    as_factors = flag(stringsAsFactors, "stringsAsFactors")
    if len(vectors) == 1 and isinstance(vectors[0], dict | pd.DataFrame):
        given = dict(vectors[0].items()) | named
    else:
        given = {f"Var{k}": values for k, values in enumerate(vectors, 1)} | named
    columns = {name: _grid_values(values, name, as_factors) for name, values in given.items()}
    n_rows = math.prod(map(len, columns.values())) if columns else 0
    rows = _counting(n_rows)
    grid = {}
    repeats = 1
    for name, values in columns.items():
        grid[name] = values.array.take(rows // repeats % len(values) if n_rows else rows)
        repeats *= len(values)
    return pd.DataFrame(grid, pd.RangeIndex(1, n_rows + 1))


def _grid_values(given: object, name: str, as_factors: bool) -> pd.Series:
    require_joined(given, name)
    values = bare(given)
    column = pd.Series(values.ravel("F").tolist() if isinstance(values, np.ndarray) else values)
    if as_factors and column.dtype == "str":
        return column.astype(pd.CategoricalDtype(column.dropna().unique()))
    return column
