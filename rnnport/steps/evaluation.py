"""The formula evaluator on a table of arrays, with the conversions that recipes use."""

import numpy as np
import pandas as pd

from rnnport.r.formula import operators
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.syntax import Call, Name, Node, deparse
from rnnport.r.formula.values import TIMES, WORDS, Value
from rnnport.r.times import durations, instants, time_zone
from rnnport.steps.table import (
    Column,
    Columns,
    LabelColumn,
    column_of,
    numbers_of,
    series_of,
    to_frame,
)

NO_COLUMNS = pd.DataFrame()


class ColumnEvaluator(Evaluator):
    """Computes on new rows as R does. What would depend on the other rows is refused."""

    def __init__(self, columns: Columns) -> None:
        # Dates and the like are read from a frame, as a formula reads them.
        rest = {name: column for name, column in columns.items() if isinstance(column, pd.Series)}
        super().__init__(to_frame(rest) if rest else NO_COLUMNS, like_r=True, kinds={})
        self._arrays = {name: columns[name] for name in columns if name not in rest}

    def column(self, node: Node, n_rows: int) -> Column:
        """The expression's value in each row. A constant is repeated."""
        try:
            value = self._value(node)
            if value.is_matrix:
                raise ValueError("it gives several columns")
        except ValueError as error:
            raise ValueError(f"{deparse(node):.80}: {error}") from None
        if value.kind == "number" and not value.is_constant:
            return value.numbers
        series = _series(value)
        return column_of(series.repeat(n_rows) if value.is_constant else series)

    def _computed(self, node: Node) -> Value:
        match node:
            case Name(name) if name in self._arrays:
                return _value_of(self._arrays[name], name)
            case Call("as.Date", (x,)):
                return _as_date(self._value(x))
            case Call("as.character", (x,)):
                texts = operators.texts(self._context().column(x))
                return Value("text", column=pd.Series(texts, dtype=object))
            case Call("as.numeric", (Call("as.character", (_,)) as text,)):
                numbers = pd.to_numeric(self._value(text).series(), errors="coerce")
                return Value("number", numbers.to_numpy(float))
        return super()._computed(node)


def _value_of(column: Column, name: str) -> Value:
    if isinstance(column, LabelColumn):
        return Value("text" if column.is_text else "factor", column=series_of(column, name))
    kind = "logical" if column.dtype == bool else "number"
    return Value(kind, numbers_of(column), integer=column.dtype.kind in "iu")


def _as_date(value: Value) -> Value:
    """Text that does not begin with year-month-day gives a missing date."""
    if value.kind == "date":
        return value
    if value.kind not in WORDS and not value.missing().all():  # R's bare NA is a logical
        raise ValueError(f"as.Date takes text or dates here; got a {value.kind}")
    texts = pd.Series(operators.texts(value), dtype="str").str.replace("/", "-")
    written = texts.str.extract(r"^(\d{4}-\d\d?-\d\d?)", expand=False)
    dates = pd.to_datetime(written, format="%Y-%m-%d", errors="coerce")
    days = Value.of_column(dates, "date", "days").numbers
    return Value("date", days[0] if value.is_constant else days, unit="days")


def _series(value: Value) -> pd.Series:
    if value.column is not None or value.kind not in TIMES:
        return value.series()
    numbers = np.atleast_1d(value.numbers)
    if value.kind == "duration":
        return pd.Series(durations(numbers, value.unit or "secs"))
    zone = time_zone("UTC") if value.kind == "time" else None
    return pd.Series(instants(numbers, value.unit, zone))
