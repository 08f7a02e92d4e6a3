"""Which record is the header, how many columns there are, and what they are called."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rnnport.r.delimited.dialect import Dialect

_FIRST_LINES = 5  # from which R takes the number of columns


class Layout(NamedTuple):
    names: list[str]
    columns: list[tuple[str, ...]]  # the fields, still in their quotes
    has_row_names: bool  # a first column, called row.names, that the header does not name


def lay_out(
    records: Iterator[list[str]],
    dialect: Dialect,
    header: bool,
    names: list[str] | None,
    nrows: int,
    fill: bool,
    flush: bool,
) -> Layout:
    """The arguments are those of ``read.table``."""
    rows = list(islice(records, header + nrows if nrows > 0 else None))
    if not rows and names is None:
        raise ValueError("there are no lines to read")
    width = max(map(len, rows[:_FIRST_LINES]), default=0)
    heading = dialect.words(rows.pop(0), is_header=True) if header and rows else None
    has_row_names = heading is not None and len(heading) == width - 1
    if names is None:
        names = [f"V{k + 1}" for k in range(width)] if heading is None else heading
    if has_row_names:
        names = ["row.names", *names]
    if width > len(names):
        raise ValueError(f"there are {width} columns, but only {len(names)} names")

    width = len(names)
    for k, row in enumerate(rows):
        if len(row) != width:
            rows[k] = _fitted(row, k + 1, width, fill, flush)
    columns: list[tuple[str, ...]] = list(zip(*rows, strict=True))
    return Layout(names, columns or [()] * width, has_row_names)


def _fitted(row: list[str], number: int, width: int, fill: bool, flush: bool) -> list[str]:
    if len(row) > width and (flush or row[width:] == [""]):
        return row[:width]
    if len(row) < width and fill:
        return row + [""] * (width - len(row))
    fault = f"row {number} has {len(row)} fields, and the table has {width} columns"
    if len(row) > width:
        fault += ". R would wrap it into a further row; mend it, or pass flush=True to cut it short"
    raise ValueError(fault)
