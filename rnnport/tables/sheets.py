"""A spreadsheet's rows as records of tab-separated text."""

import datetime
import io
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from rnnport.tables.grid import MAX_TITLE_ROWS
from rnnport.tables.options import Names, Options, name_key
from rnnport.tables.writing import quoted

MAX_WORKBOOK_BYTES = 2**31


def sheet_records(path: Path, options: Options, wanted: Sequence[str]) -> pd.DataFrame:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise ValueError(f"{path} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes")
        sheet = _choose(path, options.sheet, wanted)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged or is not a spreadsheet: {error}") from None
    rows = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    texts = ["\t".join(_text(value, options.decimal or ".") for value in row) for row in rows]
    records = pd.DataFrame({"text": texts, "width": sheet.width}, dtype=object)
    return records.set_axis(records.index + 1).iloc[options.skip :]


def _choose(path: Path, chosen: str | None, wanted: Sequence[str]) -> CalamineSheet:
    """The sheet that was chosen, or else the only one that has the wanted names."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if chosen is not None:
        return load(book.sheet_names[Names(book.sheet_names, str(path)).find(chosen, "sheet")])
    keys, sheets = set(map(name_key, wanted)), [*map(load, book.sheet_names)]
    tops = [(s, s.to_python(nrows=MAX_TITLE_ROWS)) for s in sheets if s.height]
    named = [s for s, top in tops if any(keys <= {*map(name_key, map(str, row))} for row in top)]
    fitting = named or [sheet for sheet, _ in tops] or sheets[:1]
    if len(fitting) > 1:
        listed = ", ".join(sheet.name for sheet in fitting)
        raise ValueError(f"{path} has the sheets {listed}; choose one with --sheet")
    return fitting[0]


def _text(value: object, mark: str) -> str:
    match value:
        case float():
            return repr(value).removesuffix(".0").replace(".", mark)
        case bool():
            return str(value).upper()
        case datetime.date():
            return value.isoformat()
        case CellError():
            return value.value
    return quoted(str(value))
