"""Every kind of table that a caller may give, as a pandas DataFrame with pandas' own types."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, TypeGuard, cast

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
lazy import narwhals as nw
lazy import pyarrow as pa  # used only on columns that it already holds

from rnnport.arrays import Array


class ArrowTable(Protocol):
    """A table of polars, PyArrow or another library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


type TableLike = (
    pd.DataFrame | pd.Series | ArrowTable | Mapping[str, object] | Sequence[Mapping[str, object]]
)


def as_frame(data: object, name: str = "data") -> pd.DataFrame:
    """A table, a dict of columns, a list of records or one row's Series, as a DataFrame."""
    if _has_text_labels(data):
        return _one_row(data)
    if is_table(data) or _labels_of_rows(data):
        return to_pandas(data)
    raise TypeError(
        f"{name} must be a table with named columns: a pandas, polars or Arrow table, a dict of "
        f"columns, a list of records or one row's Series; got {type(data).__name__}"
    )


def frame_or_none(data: object, columns: Collection[object] = ()) -> pd.DataFrame | None:
    """As `as_frame`, for a caller that takes arrays too. Those give None.

    `columns` are the ones that a model reads. Unless there are several, a Series that lacks their
    label is one column with row names, and so it gives None too.
    """
    if _has_text_labels(data):
        is_row = len(columns) > 1 or any(column in data.index for column in columns)
        return _one_row(data) if is_row else None
    labels = _labels_of_rows(data)
    if labels and (not columns or any(label in columns for label in labels)):
        return to_pandas(data)
    return to_pandas(data) if is_table(data) else None


def is_table(data: object) -> bool:
    """Whether `data` has named columns. A Series may be a row or a column, so it does not count."""
    if isinstance(data, pd.DataFrame):
        return True
    if isinstance(data, dict):
        return not hasattr(data, "tocsr")  # one of SciPy's sparse formats is a dict of cells
    if isinstance(data, list | tuple):
        return len(data) > 0 and isinstance(data[0], Mapping)
    if isinstance(data, pd.Series) or not hasattr(data, "__arrow_c_stream__"):
        return False
    if hasattr(data, "dims"):  # xarray's arrays can pose as tables of their coordinates
        return False
    return not nw.dependencies.is_into_series(data)


def to_pandas(data: object) -> pd.DataFrame:
    """The DataFrame for anything of which `is_table` holds. The caller's is never changed."""
    if isinstance(data, pd.DataFrame):
        return _without_arrow_types(data)
    if isinstance(data, dict):
        return _from_columns(data)
    if isinstance(data, list | tuple):
        return _with_own_types(pd.DataFrame(list(data)))
    if nw.dependencies.is_into_dataframe(data):
        table = nw.from_native(data, eager_only=True)
    else:  # such as a record batch, or the result of a query
        table = nw.from_arrow(cast(ArrowTable, data), backend="pyarrow")
    return pd.DataFrame({column.name: _from_narwhals(column) for column in table.iter_columns()})


def to_series(column: object) -> object:
    """A column of polars or Arrow as a Series with pandas' own types; anything else as it is."""
    if isinstance(column, pd.Series):
        if not isinstance(column.dtype, pd.ArrowDtype):
            return column
        chunks = pa.chunked_array(pa.array(column))
        converted = _from_narwhals(nw.from_native(chunks, series_only=True))
        return converted.set_axis(column.index).rename(column.name)
    if hasattr(column, "__arrow_c_array__") and hasattr(column, "null_count"):  # a single chunk
        column = pa.chunked_array([column])
    if hasattr(column, "__arrow_c_stream__") and nw.dependencies.is_into_series(column):
        return _from_narwhals(nw.from_native(column, series_only=True))
    return column


def _has_text_labels(data: object) -> TypeGuard[pd.Series]:
    return isinstance(data, pd.Series) and data.index.inferred_type == "string"


def _labels_of_rows(data: object) -> Sequence[str]:
    """The columns of a list of named tuples or of rows' Series. NumPy would drop their names."""
    if not isinstance(data, list | tuple) or not data:
        return ()
    first = data[0]
    return first.index.tolist() if _has_text_labels(first) else getattr(first, "_fields", ())


def _one_row(row: pd.Series) -> pd.DataFrame:
    index = None if row.name is None else [row.name]
    frame = _with_own_types(pd.DataFrame([row.tolist()], index, row.index))
    if "r_columns" in row.attrs:  # which hold the units of the frame that the row came from
        frame.attrs["r_columns"] = row.attrs["r_columns"]
    return frame


def _from_columns(columns: dict[object, object]) -> pd.DataFrame:
    if not any(map(pd.api.types.is_list_like, columns.values())):  # one record
        return _with_own_types(pd.DataFrame([columns]))
    converted = {name: to_series(column) for name, column in columns.items()}
    return _with_own_types(_without_arrow_types(pd.DataFrame(converted)))


def _with_own_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Python's None makes a column of objects. Numbers, logicals and dates get pandas' types."""
    for position in np.flatnonzero(frame.dtypes == np.dtype(object)).tolist():
        column = frame.iloc[:, position]
        kind = pd.api.types.infer_dtype(column)
        if kind == "boolean":
            frame.isetitem(position, column.astype("boolean"))
        elif kind == "date":
            frame.isetitem(position, column.astype("datetime64[s]"))
        elif kind in ("integer", "floating", "mixed-integer-float") or column.isna().all():
            frame.isetitem(position, column.to_numpy(float, na_value=np.nan))
    return frame


def _without_arrow_types(frame: pd.DataFrame) -> pd.DataFrame:
    positions = [k for k, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.ArrowDtype)]
    if positions:
        frame = frame.copy(deep=False)
    for position in positions:
        frame.isetitem(position, to_series(frame.iloc[:, position]))
    return frame


def _from_narwhals(column: nw.Series) -> pd.Series:
    """Column by column, because polars' own conversion needs PyArrow, which users may lack."""
    return pd.Series(_values(column), name=column.name)


def _values(column: nw.Series) -> Array | ExtensionArray | list[object]:
    dtype = column.dtype
    n_gaps = column.null_count()
    if dtype in (nw.Categorical, nw.Enum):
        return _factor(column)
    if dtype.is_integer():
        return pd.array(column.to_list(), "Int64") if n_gaps else column.to_numpy()
    if dtype.is_numeric():
        return column.to_numpy() if dtype.is_float() else column.cast(nw.Float64).to_numpy()
    if dtype == nw.Boolean:
        return pd.array(column.to_list(), "boolean") if n_gaps else column.to_numpy()
    if dtype == nw.String:
        return pd.array(column.to_list(), "str")
    if dtype == nw.Date:
        return pd.array(column.to_list(), "datetime64[s]")
    if isinstance(dtype, nw.Datetime):
        return _times(column, dtype)
    if isinstance(dtype, nw.Duration):
        return pd.array(column.to_numpy(), f"timedelta64[{dtype.time_unit}]")
    return np.full(len(column), np.nan) if n_gaps == len(column) else column.to_list()


def _times(column: nw.Series, dtype: nw.Datetime) -> ExtensionArray:
    # With a zone, each library gives NumPy the time in UTC.
    times = pd.array(column.to_numpy(), f"datetime64[{dtype.time_unit}]")
    return times.tz_localize("UTC").tz_convert(dtype.time_zone) if dtype.time_zone else times


def _factor(column: nw.Series) -> pd.Categorical:
    if column.implementation.is_pyarrow():
        # An Arrow dictionary has its own levels, and knows whether they are ordered.
        return column.to_arrow().to_pandas().array
    levels = column.dtype.categories if isinstance(column.dtype, nw.Enum) else None
    return pd.Categorical(column.to_list(), levels)
