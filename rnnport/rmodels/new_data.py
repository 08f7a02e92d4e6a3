"""How a network reads the rows that it predicts, and how its outputs are labelled."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import matrix
from rnnport.frames import TableLike, frame_or_none, to_series
from rnnport.r.formula.measures import Measure, conformed
from rnnport.r.text import suggestion

type Rows = TableLike | ArrayLike
# Several outputs are a DataFrame. One is a Series if the rows have an index, and else flat.
type Outputs = pd.DataFrame | pd.Series | Array


def table_or_array(
    rows: Rows, inputs: Sequence[str] = (), measures: Mapping[str, Measure] | None = None
) -> pd.DataFrame | ArrayLike:
    """Any kind of table as a DataFrame. A Series that names the `inputs` is one row.

    A column in another unit than that of `measures` is refused.
    """
    frame = frame_or_none(rows, inputs)
    if frame is not None:
        return conformed(frame, measures or {})
    if isinstance(rows, pd.Series) and measures:
        conformed(rows.to_frame(), measures)  # a lone input's column
    return to_series(rows)


def column_names(rows: object) -> list[str] | None:
    """None for an array, and for a frame whose columns are only numbered."""
    if isinstance(rows, pd.DataFrame) and not isinstance(rows.columns, pd.RangeIndex):
        return [str(name) for name in rows.columns]
    return None


def row_index(rows: object, n_inputs: int = 1) -> pd.Index | None:
    """The labels of the rows. For a network of several inputs a Series is one row, and has none."""
    if isinstance(rows, pd.DataFrame) or (isinstance(rows, pd.Series) and n_inputs == 1):
        return rows.index
    return None


def columns_named(frame: pd.DataFrame, names: Sequence[str], advice: str = "") -> Array:
    """The numbers in those columns. `advice` ends the message about an absent one."""
    known = [str(name) for name in frame.columns]
    for name in names:
        if name not in known:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, known)}{advice}")
        if known.count(name) > 1:
            raise ValueError(f"the data have {known.count(name)} columns named {name!r}")
    return matrix(frame.iloc[:, [known.index(name) for name in names]], "data")


def by_name(frame: pd.DataFrame, names: Sequence[str]) -> Array:
    return columns_named(frame, names, " (to take the columns by position, pass an array)")


def by_position(rows: pd.DataFrame | ArrayLike, n_inputs: int) -> Array:
    """A vector is one row, unless there is only one input."""
    x = matrix(rows, "newdata")
    if np.ndim(rows) == 1 and n_inputs > 1:
        x = x.T
    if x.shape[1] != n_inputs:
        raise ValueError(
            f"the model takes its {n_inputs} columns by position; newdata has {x.shape[1]}"
        )
    return x


def labelled(outputs: Array, index: pd.Index | None, names: Sequence[str] | None) -> Outputs:
    """The outputs as users get them. One column is a vector, or `y - outputs` would broadcast."""
    if outputs.shape[1] > 1:
        return pd.DataFrame(outputs, index, names, copy=False)
    if index is None:
        return outputs[:, 0]
    return pd.Series(outputs[:, 0], index, name=names[0] if names else None, copy=False)


def as_columns(outputs: Outputs) -> Array:
    """The reverse of `labelled`: a new (rows, outputs) array."""
    return matrix(outputs, "the outputs").copy()
