"""Every kind of table that a caller may give, as a pandas DataFrame with pandas' own types."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, TypeGuard

import numpy as np
import pandas as pd
lazy import narwhals as nw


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
    if is_table(data):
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
    return to_pandas(data) if is_table(data) else None


def is_table(data: object) -> bool:
    """Whether `data` has named columns. A Series may be a row or a column, so it does not count."""
    if isinstance(data, pd.DataFrame | dict):
        return True
    if isinstance(data, list | tuple):
        return len(data) > 0 and isinstance(data[0], Mapping)
    return hasattr(data, "__arrow_c_stream__") and nw.dependencies.is_into_dataframe(data)


def to_pandas(data: object) -> pd.DataFrame:
    """The DataFrame for anything of which `is_table` holds. The caller's is never changed."""
    if isinstance(data, pd.DataFrame):
        return _without_arrow_types(data)
    if isinstance(data, dict):
        return _from_columns(data)
    if isinstance(data, list | tuple):
        return _with_numeric_types(pd.DataFrame(list(data)))
    table = nw.from_native(data, eager_only=True)  # type: ignore[call-overload]
    return pd.DataFrame({column.name: _from_narwhals(column) for column in table.iter_columns()})


def to_series(column: object) -> object:
    """A column of polars or Arrow as a Series with pandas' own types; anything else as it is."""
    if isinstance(column, pd.Series):
        if not isinstance(column.dtype, pd.ArrowDtype):
            return column
        converted = _from_narwhals(nw.from_native(column, series_only=True))
        return converted.set_axis(column.index).rename(column.name)
    if hasattr(column, "__arrow_c_stream__") and nw.dependencies.is_into_series(column):
        return _from_narwhals(nw.from_native(column, series_only=True))
    return column


def _has_text_labels(data: object) -> TypeGuard[pd.Series]:
    return isinstance(data, pd.Series) and data.index.inferred_type == "string"


def _one_row(row: pd.Series) -> pd.DataFrame:
    index = None if row.name is None else [row.name]
    return _with_numeric_types(pd.DataFrame([row.tolist()], index, row.index))


def _from_columns(columns: dict[object, object]) -> pd.DataFrame:
    if not any(map(pd.api.types.is_list_like, columns.values())):  # one record
        return _with_numeric_types(pd.DataFrame([columns]))
    converted = {name: to_series(column) for name, column in columns.items()}
    return _with_numeric_types(_without_arrow_types(pd.DataFrame(converted)))


def _with_numeric_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Python's None makes a column of objects. Numbers and logicals get their types back."""
    for position in np.flatnonzero(frame.dtypes == np.dtype(object)).tolist():
        column = frame.iloc[:, position]
        kind = pd.api.types.infer_dtype(column)
        if kind == "boolean":
            frame.isetitem(position, column.astype("boolean"))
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
    dtype = column.dtype
    has_gaps = column.null_count() > 0
    if dtype.is_integer() and has_gaps:
        return pd.Series(column.to_list(), dtype="Int64", name=column.name)
    if dtype.is_integer():
        return pd.Series(column.to_numpy(), name=column.name)
    if dtype.is_numeric() or (dtype == nw.Unknown and column.null_count() == len(column)):
        return pd.Series(column.cast(nw.Float64).to_numpy(), name=column.name)
    if dtype == nw.Boolean:
        return pd.Series(column.to_list(), dtype="boolean" if has_gaps else bool, name=column.name)
    if dtype == nw.String:
        return pd.Series(column.to_list(), dtype="str", name=column.name)
    if dtype == nw.Date:
        return pd.Series(column.to_list(), dtype="datetime64[s]", name=column.name)
    if dtype in (nw.Categorical, nw.Enum):
        return pd.Series(_factor(column), name=column.name)
    return pd.Series(column.to_list(), name=column.name)


def _factor(column: nw.Series) -> pd.Categorical:
    native = column.to_native()
    if isinstance(native, pd.Series) or column.implementation.is_pyarrow():
        # An Arrow dictionary has its own levels, and knows whether they are ordered.
        return column.to_arrow().to_pandas().array
    levels = column.dtype.categories if isinstance(column.dtype, nw.Enum) else None
    return pd.Categorical(column.to_list(), levels)
