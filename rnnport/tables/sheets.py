"""A spreadsheet's rows as records of tab-separated text."""

import datetime
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
)

from rnnport.tables.grid import MAX_TITLE_ROWS
from rnnport.tables.merged import fill_merged, ods_spans
from rnnport.tables.options import Names, Options, name_key
from rnnport.tables.records import require_short
from rnnport.tables.writing import quoted

MAX_WORKBOOK_BYTES = 2**31


def sheet_records(path: Path, options: Options, wanted: Sequence[str]) -> pd.DataFrame:
    """One block of records, as `records` describes it."""
    try:
        _require_small(path)
        sheet = _choose(path, options.sheet, wanted)
        rows = _rows(path, sheet)
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise ValueError(f"{path} is damaged or is not a spreadsheet: {error}") from None
    mark = options.decimal or "."
    texts = ["\t".join(_text(value, mark) for value in row) for row in rows]
    require_short(max(map(len, texts), default=0), str(path))
    records = pd.DataFrame({"text": texts, "width": sheet.width}, dtype=object)
    return records.set_axis(records.index + 1).iloc[options.skip :]


def _require_small(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise ValueError(f"{path} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes")


def _choose(path: Path, chosen: str | None, wanted: Sequence[str]) -> CalamineSheet:
    """The sheet that was chosen, or else the only one that has the wanted names."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    if chosen is not None:
        position = Names(book.sheet_names, str(path)).find(chosen, "sheet")
        return _sheet(book, book.sheet_names[position])
    sheets = [_sheet(book, name) for name in book.sheet_names]
    filled = [sheet for sheet in sheets if sheet.height]
    fitting = [sheet for sheet in filled if _has_names(sheet, wanted)] or filled or sheets[:1]
    if len(fitting) > 1:
        listed = ", ".join(sheet.name for sheet in fitting)
        raise ValueError(f"{path} has the sheets {listed}; choose one with --sheet")
    return fitting[0]


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument, whose merged cells `_rows` finds itself
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _has_names(sheet: CalamineSheet, wanted: Sequence[str]) -> bool:
    keys = set(map(name_key, wanted))
    top = sheet.to_python(nrows=MAX_TITLE_ROWS)
    return any(keys <= {name_key(str(cell)) for cell in row} for row in top)


def _rows(path: Path, sheet: CalamineSheet) -> list[list[object]]:
    """From the sheet's first row, and its first column that has a value."""
    if sheet.start is None:
        return []
    rows: list[list[object]] = [list(row) for row in sheet.iter_rows(preserve_errors=True)]
    try:
        spans = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        spans = ods_spans(path, sheet.name)
    fill_merged(rows, spans, origin=(0, sheet.start[1]))
    _restore_midnights(rows)
    return rows


def _restore_midnights(rows: list[list[object]]) -> None:
    """Midnight arrives as a date. Given one such, R would drop the times of its whole column."""
    timed = {k for row in rows for k, cell in enumerate(row) if type(cell) is datetime.datetime}
    for row in rows:
        for k in timed:
            cell = row[k]
            if type(cell) is datetime.date:
                row[k] = datetime.datetime.combine(cell, datetime.time())


def _text(value: object, mark: str) -> str:
    match value:
        case float():
            return repr(value).removesuffix(".0").replace(".", mark)
        case bool():
            return str(value).upper()
        case CellError():
            return value.value
    return quoted(str(value))
