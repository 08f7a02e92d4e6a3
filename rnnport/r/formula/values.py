"""A column, a constant or a matrix, with the type that R would give it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files import months
from rnnport.r.times import SECONDS, counted

TIMES = ("date", "time", "duration")
WORDS = ("text", "factor")
_DTYPES = {"f": "number", "i": "number", "u": "number", "b": "logical", "m": "duration"}
_INFERRED = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "empty"), "number"),
    **dict.fromkeys(("timedelta64", "timedelta"), "duration"),
    "boolean": "logical",
    "string": "text",
    "date": "date",
    "datetime": "time",
}


def kind_of(values: pd.Series) -> str:
    """One of number, logical, text, factor, date, time and duration."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "factor"
    if values.dtype.kind == "M":
        naive = values.dt.tz is None
        return "date" if naive and values.equals(values.dt.normalize()) else "time"
    if values.dtype.kind in _DTYPES:
        return _DTYPES[values.dtype.kind]
    if isinstance(values.dtype, pd.PeriodDtype) and months.class_of(values.dtype):
        return "number"  # zoo's yearmon and yearqtr count years
    found = pd.api.types.infer_dtype(values, skipna=True)
    if found not in _INFERRED:
        raise ValueError(
            f"column {values.name!r} holds {found} values; it must hold only numbers, "
            "only logicals, only text or only dates"
        )
    return _INFERRED[found]


@dataclass
class Value:
    kind: str
    # NaN where missing. A constant has no axis, and a matrix of several columns has one a row.
    numbers: Array = field(default_factory=lambda: np.empty(0))
    column: pd.Series | None = None  # text, a factor, or any column as the frame holds it
    # What dates (from 1970), times and durations count. A duration whose unit in R is not
    # known has none, and holds seconds.
    unit: str = ""
    names: list[str] | None = None  # a matrix's column names, "" where it has none
    integer: bool = False  # R writes the integer 100000 as "100000", and the double as "1e+05"
    undefined: bool = False  # a step such as log(-1) gave R's NaN, which is not its NA

    @classmethod
    def of_column(cls, column: pd.Series, kind: str, unit: str = "") -> Value:
        if kind in WORDS:
            return cls(kind, column=column)
        if kind in ("date", "time"):
            numbers = counted(pd.to_datetime(column, utc=True).dt.tz_convert(None).to_numpy(), unit)
        elif kind == "duration":
            numbers = counted(pd.to_timedelta(column).to_numpy(), unit or "secs")
        elif isinstance(column.dtype, pd.PeriodDtype):
            numbers = months.years(column.array, str(months.class_of(column.dtype)))
        elif isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
            numbers = np.asarray(column.array, float)
        else:
            numbers = column.to_numpy(float, na_value=np.nan)
        return cls(kind, numbers, column, unit, integer=column.dtype.kind in "iu")

    @classmethod
    def of_constant(cls, constant: float | str | None) -> Value:
        if isinstance(constant, str):
            return cls("text", np.array(np.nan), pd.Series([constant]))
        kind = "logical" if constant is None or isinstance(constant, bool) else "number"
        return cls(kind, np.array(constant, float), integer=type(constant) is int)

    @property
    def is_constant(self) -> bool:
        return self.numbers.ndim == 0

    @property
    def is_matrix(self) -> bool:
        return self.numbers.ndim > 1

    @property
    def is_ordered(self) -> bool:
        return self.kind == "factor" and bool(self.series().cat.ordered)

    @property
    def is_whole(self) -> bool:
        """Whether R's arithmetic takes it as an integer."""
        return self.integer or self.kind == "logical"

    def series(self) -> pd.Series:
        """The value as pandas would hold it, to make levels from."""
        if self.column is not None:
            return self.column
        if self.is_matrix or self.kind in TIMES:
            what = "a matrix" if self.is_matrix else f"a computed {self.kind}"
            raise ValueError(f"{what} cannot be taken as text or levels")
        if self.undefined and self.kind == "number" and np.isnan(self.numbers).any():
            raise ValueError('it gives NaN, which R would take as the text "NaN"; drop those rows')
        numbers = pd.Series(np.atleast_1d(self.numbers), copy=False)
        if self.kind == "logical":
            return numbers.astype("boolean")
        return numbers.astype("Int64") if self.integer else numbers

    def missing(self) -> Array:
        return self.series().isna().to_numpy() if self.kind in WORDS else np.isnan(self.numbers)

    def floats(self, times: bool = False) -> Array:
        """The numbers. Dates, times and durations count as numbers only if `times`."""
        if self.kind in WORDS:
            present = self.series().dropna()
            if len(present):
                raise ValueError(f"it must hold numbers; got text such as {present.iloc[0]!r}")
            return np.full(len(self.series()), np.nan)
        if self.kind in TIMES and not times:
            raise ValueError(f"it needs numbers, and got a {self.kind}; use as.numeric()")
        if self.kind == "duration" and not self.unit:
            raise ValueError('R would need its unit; write as.numeric(x, units = "days") or so')
        return self.numbers

    def vector(self, times: bool = False) -> Array:
        """As `floats`, for a function that takes one column."""
        if self.is_matrix:
            raise ValueError("it needs one column, and got a matrix")
        return self.floats(times)

    def seconds(self) -> Array:
        return self.numbers * SECONDS[self.unit or "secs"]

    def rows(self) -> Array:
        """The numbers of a column or matrix, one column a row."""
        numbers = self.floats(times=True)
        return numbers[None] if numbers.ndim == 1 else numbers


def matrix_names(*values: Value) -> list[str] | None:
    """The column names of a result that is worked out cell by cell."""
    names = [value.names for value in values if value.names is not None]
    if len({len(some) for some in names}) > 1:
        raise ValueError("its matrices differ in width")
    return next(filter(any, names), names[0]) if names else None
