"""R's matrices and arrays as NumPy's, pandas' or xarray's, and R's names as an index."""

import math
from functools import lru_cache

import numpy as np
import pandas as pd
lazy import xarray

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL
from rnnport.r.files.bare import RawArray, Values, atomic
from rnnport.r.files.from_vectors import MAX_CACHED
from rnnport.r.files.nodes import Attributes, Node, Word, strings, words
from rnnport.r.files.notes import Note, to_notes, with_attrs
from rnnport.r.files.time_series import ts_index

MAX_EMPTY_COLUMNS = 100_000  # of a matrix without rows, whose width costs its file nothing


def read_names(names: Node | None, title: str = "") -> pd.Index | None:
    if names is None or names.type == "NULL":
        return None
    if names.type == "character" and len(names.words) <= MAX_CACHED:
        return _short_index(tuple(names.words)).copy(title or None, deep=True)
    return pd.Index(atomic(names), name=title or None, copy=False)


@lru_cache
def _short_index(names: tuple[Word, ...]) -> pd.Index:
    return pd.Index(atomic(strings(names)))


def read_shape(dim: Node, length: int) -> list[int]:
    shape = [int(side) for side in dim.values]
    if math.prod(shape) != length or min(shape) < 0:
        raise ValueError(f"it has {length} values for the dimensions {shape}")
    return shape


def read_array(values: Values, attributes: Attributes, note: Note, as_pandas: bool) -> object:
    """A NumPy array if that holds everything, and unless `as_pandas`."""
    shape = read_shape(attributes.pop("dim"), len(values))
    dimnames = attributes.pop("dimnames", None)
    fits_numpy = values.dtype.kind not in "mM" and not isinstance(values, pd.Categorical)
    if dimnames is None and not attributes and fits_numpy and len(shape) > 1 and not as_pandas:
        array = _reshaped(values, shape)
        return array.view(RawArray) if note["type"] == "raw" else array

    axes: list[pd.Index | None] = [None] * len(shape)
    if dimnames is not None:
        note["titles"] = list(words(dimnames.attributes.get("names")))
        titles = note["titles"] or [""] * len(shape)
        axes = [read_names(*pair) for pair in zip(dimnames.items, titles, strict=True)]
    if "tsp" in attributes and axes[0] is None:
        axes[0] = ts_index(attributes["tsp"], shape[0])
    note["rank"] = len(shape)
    note["attributes"] = to_notes(attributes)
    if len(shape) > 2:
        return _data_array(values, shape, axes, note)
    if len(shape) == 1:
        result = pd.Series(values, axes[0], dtype=values.dtype)
    elif isinstance(values, np.ndarray) and values.size:
        result = pd.DataFrame(_reshaped(values, shape), *axes, dtype=values.dtype, copy=False)
    else:
        result = frame_of(columns_of(values, shape), axes[1], shape[0], axes[0])
    return with_attrs(result, {"r_array": note})


def _data_array(
    values: Values, shape: list[int], axes: list[pd.Index | None], note: Note
) -> xarray.DataArray:
    """xarray has no factors, and no missing integers. The note says what they were."""
    cells = _reshaped(values, shape)
    if isinstance(values, pd.Categorical):
        note["levels"] = [None if level is NA_LEVEL else level for level in values.categories]
        note["ordered"] = values.ordered
    elif isinstance(values, pd.arrays.IntegerArray) and note["type"] == "double":  # integer64
        cells = values.to_numpy(object, na_value=None).reshape(shape, order="F")
    titles = ["" if axis is None else axis.name for axis in axes]
    dims = [
        title if title and titles.count(title) == 1 else f"dim_{k}"
        for k, title in enumerate(titles)
    ]
    coords = {
        dim: axis.to_numpy(object) for dim, axis in zip(dims, axes, strict=True) if axis is not None
    }
    return xarray.DataArray(cells, coords, dims, attrs={"r_array": note})


def _reshaped(values: Values, shape: list[int]) -> Array:
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        values = np.ma.array(values.to_numpy(values.dtype.type, na_value=0), mask=values.isna())
    elif not isinstance(values, np.ndarray):
        values = values.to_numpy(object, na_value=None)
    return values.reshape(shape, order="F")


def columns_of(values: Values, shape: list[int]) -> list[Values]:
    height = shape[0]
    width = math.prod(shape[1:])
    if width > max(len(values), MAX_EMPTY_COLUMNS):
        raise ValueError(
            f"it has no rows and {width:,} columns; the limit for that is {MAX_EMPTY_COLUMNS:,}"
        )
    return [values[k * height : (k + 1) * height] for k in range(width)]


def frame_of(
    columns: list[Values], names: pd.Index | None, n_rows: int, index: pd.Index | None
) -> pd.DataFrame:
    # pandas would infer another type for an array of objects.
    typed = [pd.Series(c, dtype=object) if c.dtype == object else c for c in columns]
    # Numbered first, so that columns of one name are all kept.
    frame = pd.DataFrame(dict(enumerate(typed)), pd.RangeIndex(n_rows))
    frame.columns = pd.RangeIndex(len(columns)) if names is None else names
    if index is not None:
        frame.index = index
    return frame
